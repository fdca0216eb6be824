"""A cache of parsed banks, for the editor, which loads an exam again after each keystroke."""

import hashlib
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from probgen.inputs.banks.reader import MAX_MEGABYTES, Bank, read_bank
from probgen.inputs.files import read_bytes

MAX_CACHED_BANKS = 8
_PictureRevisions = list[tuple[int, int] | None]


def load_bank(path: Path, encoding: str | None = None) -> Bank:
    """Return `read_bank(path, encoding)`, which is reused until it or its picture files change."""
    key = path.absolute(), path, encoding, hashlib.sha256(read_bytes(path, MAX_MEGABYTES)).digest()
    bank, revisions = _read_bank_cached(*key)
    if revisions == _list_picture_revisions(bank):
        return bank
    _read_bank_cached.cache_clear()
    return _read_bank_cached(*key)[0]


@lru_cache(maxsize=MAX_CACHED_BANKS)
def _read_bank_cached(
    _absolute_path: Path, path: Path, encoding: str | None, _content_hash: bytes
) -> tuple[Bank, _PictureRevisions]:
    bank = read_bank(path, encoding)
    return bank, _list_picture_revisions(bank)


def _list_picture_revisions(bank: Bank) -> _PictureRevisions:
    return list(map(_get_revision, bank.images.external_paths))


def _get_revision(path: Path) -> tuple[int, int] | None:
    with suppress(OSError):
        status = path.stat()
        return status.st_mtime_ns, status.st_size
    return None
