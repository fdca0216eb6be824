"""Simple linear regression: its formulas, samples, plots and problem types."""
