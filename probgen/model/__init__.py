"""Immutable data structures shared by the engine, the writers and grading."""
