"""Base types of all topics: options, scenarios, datasets and the content library."""
