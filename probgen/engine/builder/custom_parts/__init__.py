"""Validation and construction of the parts that an instructor specifies in TOML."""
