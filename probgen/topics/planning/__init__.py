"""Sample size, power, and choosing a procedure."""
