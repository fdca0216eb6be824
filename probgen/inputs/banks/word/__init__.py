"""Conversion of a Word document to the lines that the list reader parses."""
