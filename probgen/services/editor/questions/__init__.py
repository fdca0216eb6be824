"""The form, edits, preview and check of a problem file."""
