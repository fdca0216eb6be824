"""Migrations for data that earlier releases stored."""
