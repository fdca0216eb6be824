"""The application layer: one module and one typed function for each command."""
