"""The fitted model that a software printout reports, and the parts that read it."""
