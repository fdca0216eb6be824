"""Code shared by all topics: scenarios, notations, concept items, sampling and inference."""
