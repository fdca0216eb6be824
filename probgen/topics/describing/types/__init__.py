"""The problem types for describing and collecting data, one per module."""
