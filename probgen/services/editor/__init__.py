"""Editing and previewing of the exam files in one directory, independent of the web layer."""
