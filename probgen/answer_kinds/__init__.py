"""The kinds of answer. Each module owns one kind's display, parsing and credit."""
