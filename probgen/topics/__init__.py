"""One package per course topic. Only the `registry` module refers to them by name."""
