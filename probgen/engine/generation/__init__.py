"""Generation of problem instances that meet their constraints, and conversion to records."""
