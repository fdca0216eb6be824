"""Rubrics and class-wide actions: the rules that the gradebook adds to a part."""
