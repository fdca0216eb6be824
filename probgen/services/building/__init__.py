"""The stages of a build: recipients, version generation, rendering and output."""
