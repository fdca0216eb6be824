"""The manifest of an output directory: the hash of each file that probgen wrote there."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec


class OutputManifest(msgspec.Struct):
    """The hashes of the committed files, and the notes that commands store with them."""

    files: dict[str, str] = {}
    """SHA-256 hashes, by path relative to the output directory."""
    notes: dict[str, Any] = {}


def read_manifest(path: Path) -> OutputManifest:
    """Return the manifest at `path`, or an empty manifest if the file is missing or corrupt.

    With an empty manifest, every existing file is treated as user-created and is not deleted.
    """
    with suppress(FileNotFoundError, ValueError, RecursionError, msgspec.ValidationError):
        return msgspec.convert(json.loads(path.read_bytes()), OutputManifest)
    return OutputManifest()


def hash_file(path: Path) -> str:
    """Return the SHA-256 hash of the file at `path`, in hexadecimal."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def is_safe_relative_path(name: str) -> bool:
    """Return whether `name` is a relative path with no ".." component."""
    return not (Path(name).anchor or ".." in Path(name).parts)
