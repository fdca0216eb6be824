"""Generation of regression samples, and the Study that binds one to a question."""
