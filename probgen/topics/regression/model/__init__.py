"""The regression model: formulas, identities, symbols and the scenario class."""
