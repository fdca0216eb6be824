"""Parses answers and scores them against the key, with follow-through credit."""
