"""The `bank` problem type, which draws questions from an instructor's question bank."""
