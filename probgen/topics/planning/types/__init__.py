"""The problem types for planning inference, one per module."""
