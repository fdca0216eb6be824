"""Memoizes the slowest steps of grading between runs, by a hash of all their inputs."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Self, TypeVar

from msgspec import Struct

from probgen.engine.numeric.exact import Real

Range = tuple[Real, Real] | None
Match = TypeVar("Match")


class CacheEntries(Struct):
    """The stored form of a GradingCache."""

    ranges: dict[str, tuple[str, str] | None] = {}
    """The ends of each follow-through range as fractions, or None if there is no range."""
    unmatched_hashes: set[str] = set()
    """The hashes of the answer sets that match no other student's sheet."""


class GradingCache:
    """The entries of an earlier run, and those that this run has used."""

    def __init__(self, stored: CacheEntries) -> None:
        self.stored, self.used = stored, CacheEntries()

    def get_range(self, input_hash: str, compute_range: Callable[[], Range]) -> Range:
        """Return the range that is stored for `input_hash`, or else `compute_range()`."""
        if input_hash in self.stored.ranges:
            ends = self.used.ranges[input_hash] = self.stored.ranges[input_hash]
            return (Real.of(ends[0]), Real.of(ends[1])) if ends else None
        bounds = compute_range()
        if not bounds:
            self.used.ranges[input_hash] = None
        elif all(bound.is_rational for bound in bounds):
            self.used.ranges[input_hash] = str(bounds[0].rational), str(bounds[1].rational)
        return bounds

    def get_matches(self, input_hash: str, find_matches: Callable[[], list[Match]]) -> list[Match]:
        """Return `find_matches()`, without calling it if it was empty for `input_hash`."""
        matches = [] if input_hash in self.stored.unmatched_hashes else find_matches()
        if not matches:
            self.used.unmatched_hashes.add(input_hash)
        return matches

    @contextmanager
    def activate_cache(self) -> Iterator[Self]:
        """Make the sheet matcher and the autograder use this cache within the block."""
        token = active_cache.set(self)
        try:
            yield self
        finally:
            active_cache.reset(token)


active_cache: ContextVar[GradingCache | None] = ContextVar("active_cache", default=None)
