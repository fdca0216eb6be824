"""Descriptive statistics and data collection."""
