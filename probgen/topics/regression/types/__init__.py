"""The regression problem types, one per module."""
