"""The random values of a problem file: its givens, words and cases."""
