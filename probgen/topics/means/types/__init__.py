"""The problem types for means, one per module."""
