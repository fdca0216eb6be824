"""Readers for students' responses and for manually entered grades."""
