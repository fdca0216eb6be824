"""Matches submissions and scanned pages to students and to their issued sheets."""
