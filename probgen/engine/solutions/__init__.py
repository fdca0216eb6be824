"""Worked steps, accepted ranges, mistake values and distractors."""
