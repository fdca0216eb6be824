"""Intervals and tests for proportions and tables of counts."""
