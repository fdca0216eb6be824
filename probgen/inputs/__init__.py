"""Readers for input files: exams, data files, rosters, responses and stored records."""
