"""Option sets and the oracle for the contract tests, excluded from the installed package."""
