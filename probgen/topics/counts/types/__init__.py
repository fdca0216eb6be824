"""The problem types for proportions and counts, one per module."""
