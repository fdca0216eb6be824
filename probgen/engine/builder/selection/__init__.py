"""Parts that are answered by selecting options: choice, select-all and matching."""
