"""Computes a hash of the probgen installation, which is part of the output cache key."""

import hashlib
import os
import sys
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from pathlib import Path


def _iter_file_stats(directory: str) -> Iterator[tuple[str, int, int]]:
    for entry in os.scandir(directory):
        if not entry.is_dir():
            yield entry.name, entry.stat().st_size, entry.stat().st_mtime_ns
        elif entry.name != "__pycache__":
            yield from _iter_file_stats(entry.path)


@cache
def compute_installation_hash() -> str:
    """Return a hash that changes with any probgen file, Python or library version."""
    file_stats = (
        file_stat
        for name in ("probgen", "probgen.templates")
        for file_stat in _iter_file_stats(str(files(name)))
    )
    library_names = {
        dist_info.name for path in sys.path for dist_info in Path(path).glob("*.dist-info")
    }
    return hashlib.sha256(
        repr([sys.version, sorted(file_stats), sorted(library_names)]).encode()
    ).hexdigest()
