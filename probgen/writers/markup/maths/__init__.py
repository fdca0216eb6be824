"""Conversion of TeX maths to the syntax of other formats."""
