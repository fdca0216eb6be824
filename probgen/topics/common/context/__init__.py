"""Contexts that bind a question to its scenario, notation and data."""
