"""The probability problem types, one per module."""
