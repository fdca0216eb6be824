"""Readers of banks that have a row for each question or flashcard."""
