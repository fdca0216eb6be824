"""Formula parsing, evaluation and printing."""
