"""Sharing the grading among assistants: assignments, their files, and their progress."""
