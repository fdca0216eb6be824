"""Readers for CSV files and spreadsheets, and detection of their columns and rows."""
