"""Stores a gradebook's GradingCache. Deleting the file changes no grade."""

from contextlib import suppress
from pathlib import Path

from msgspec import DecodeError
from msgspec.json import decode, encode

from probgen.grading.scoring.grading_cache import CacheEntries, GradingCache
from probgen.model.codes import compute_hash_code
from probgen.model.output_paths import OutputPaths
from probgen.writers.files.fingerprint import compute_installation_hash

CACHE_NAME = f"{OutputPaths.PRIVATE}/grading-cache.json"


def _compute_checksum(entries: CacheEntries) -> str:
    content = encode(entries, order="deterministic").decode()
    return compute_hash_code(compute_installation_hash(), content, length=20)


def load_grading_cache(gradebook_directory: Path) -> GradingCache:
    """Return the stored cache, or an empty one if it is damaged or from another installation."""
    with suppress(OSError, ValueError, DecodeError):
        content = (gradebook_directory / CACHE_NAME).read_bytes()
        checksum, entries = decode(content, type=tuple[str, CacheEntries])
        if checksum == _compute_checksum(entries):
            return GradingCache(entries)
    return GradingCache(CacheEntries())


def save_grading_cache(gradebook_directory: Path, cache: GradingCache) -> None:
    """Store the entries that `cache` has used, if they differ from the stored ones."""
    if cache.used != cache.stored:
        content = encode((_compute_checksum(cache.used), cache.used), order="deterministic")
        with suppress(OSError):  # The next run computes them again.
            (gradebook_directory / CACHE_NAME).write_bytes(content)
