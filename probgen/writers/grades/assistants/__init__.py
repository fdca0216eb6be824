"""Writes the self-contained HTML file in which an assistant grades."""
