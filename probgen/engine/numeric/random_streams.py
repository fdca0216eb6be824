"""Random streams seeded only by their names, so that problems are independent of each other."""

import hashlib
import json
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import TypeVar

from numpy.random import PCG64, RandomState

Item = TypeVar("Item")


@lru_cache(maxsize=4096)
def hash_names(*names: str) -> int:
    """Return the SHA-256 hash of `names` as an integer."""
    return int.from_bytes(hashlib.sha256(json.dumps(names).encode()).digest())


def create_rng(*names: str) -> RandomState:
    """Return a random number generator seeded by `names`."""
    # numpy keeps RandomState's output the same across releases, but not Generator's.
    return RandomState(PCG64(hash_names(*names)))


def sort_by_hash(items: Iterable[Item], *names: str) -> list[Item]:
    """Return `items` in a pseudorandom order seeded by `names`.

    Adding an item does not change the relative order of the others.
    """
    return sorted(items, key=lambda item: hash_names(*names, str(item)))


def parse_version_index(version_id: str) -> int | None:
    """Return the 0-based index of `version_id` (A is 0, AA is 26), or None for another format."""
    if not re.fullmatch("[A-Z]{1,2}", version_id):
        return None
    return (
        ord(version_id[-1])
        - ord("A")
        + 26 * (ord(version_id[0]) - ord("A") + 1) * (len(version_id) - 1)
    )


def pick(rng: RandomState, items: Sequence[Item]) -> Item:
    """Return one element of `items`, selected uniformly at random.

    Args:
        rng: The random stream, usually `q.rng`.
        items: A non-empty sequence.

    Returns:
        The selected element.
    """
    return items[int(rng.randint(len(items), dtype="int64"))]


def shuffle_items(rng: RandomState, items: Sequence[Item]) -> list[Item]:
    """Return a new list of `items` in random order."""
    return [items[index] for index in rng.permutation(len(items))]
