"""Jinja templates for the Typst, LaTeX and HTML output."""
