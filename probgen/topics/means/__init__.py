"""Intervals and tests for means."""
