"""The subject-independent engine that computes answers, solutions, ranges and mistakes."""
