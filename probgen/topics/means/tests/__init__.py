"""The topic's option sets and oracle for the contract tests. They are not installed."""
