"""Describes each answer relative to its student's own key, so that like answers share a group."""
