"""Helpers, simulators and reference checks that the test modules share."""
