"""Sets the questions of a bank, and select-all and matching parts, for the printed formats."""
