"""Readers of Moodle's question formats, GIFT and Moodle XML."""
