"""Grading by assistants: assignments, the import of their grades, and disagreements."""
