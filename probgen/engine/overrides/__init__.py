"""Validation and application of an instructor's changes to a problem's text and parts."""
