"""Browsing a question bank, and choosing from it for an exam."""
