"""Exports and views of a gradebook."""
