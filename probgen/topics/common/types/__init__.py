"""Problem types that belong to no single topic."""
