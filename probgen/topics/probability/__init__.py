"""Probability, random variables and sampling distributions."""
