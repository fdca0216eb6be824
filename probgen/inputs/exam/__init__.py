"""Loading of an exam file and of the problems, content and assets that it references."""
