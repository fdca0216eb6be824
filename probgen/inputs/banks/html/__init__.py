"""Conversion of a bank's untrusted HTML to document nodes."""
