"""Exact arithmetic, rounding, distribution functions, number parsing and random streams."""
