"""Conversion of Markdown, TeX and plot data to document nodes."""
