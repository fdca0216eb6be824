"""The stages of grading: importing responses and scans, and manual grading."""
