"""The formula sheet and the statistical tables that are appended to an exam."""
