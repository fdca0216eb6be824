"""Readers of questions that are typed as a list, in a text file or a Word document."""
