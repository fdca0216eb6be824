"""Readers of an instructor's question bank, which all return a `Bank`."""
