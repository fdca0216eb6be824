"""Steps and parts for hypothesis tests and confidence intervals."""
