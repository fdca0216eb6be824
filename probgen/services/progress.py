"""The progress callback that long-running commands accept."""

from collections.abc import Callable

ProgressCallback = Callable[[int, int], None]
"""A callback that receives the completed count and the total count."""
