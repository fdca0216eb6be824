"""Scenarios, notations, concept items and starter exams, as TOML files."""
