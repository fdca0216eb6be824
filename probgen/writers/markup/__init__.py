"""Converters from the format-neutral document model to each markup language."""
