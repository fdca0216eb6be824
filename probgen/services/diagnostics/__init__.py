"""Notes on how data files were read, and on exam file keys that have no effect."""
