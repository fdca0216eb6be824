"""The files that an exam file references, and a hash that detects changes to them."""

import hashlib
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from probgen.engine.content.markdown import list_picture_names
from probgen.errors import ProbgenError
from probgen.inputs.files import MEGABYTE, read_prefix
from probgen.inputs.tabular.table import MAX_MEGABYTES
from probgen.inputs.toml_file import iter_strings, normalize_key, read_toml

FILE_KEYS = {
    "roster",
    "scenarios",
    "concepts",
    "templates",
    "preamble",
    "logo",
    "data",
    "type",
    "file",
}


def _iter_file_names(table: dict[str, Any]) -> Iterator[str]:
    for key, text in iter_strings(table):
        if key not in FILE_KEYS:
            yield from list_picture_names(text)
        elif text:
            yield text


def list_referenced_files(table: dict[str, Any], exam_directory: Path) -> list[Path]:
    """Return the existing files that the exam `table` references."""
    paths: list[Path] = []
    for name in dict.fromkeys(_iter_file_names(table)):
        with suppress(OSError, ValueError):
            path = exam_directory / name
            is_template_directory = name in _iter_file_names(
                {key: value for key, value in table.items() if normalize_key(key) == "templates"}
            )
            candidates = (
                sorted([*path.glob("*.*"), *path.glob("*/*.*")])
                if is_template_directory
                else [path]
            )
            paths += filter(Path.is_file, candidates)
    return paths


def compute_source_hash(exam_path: Path, excluded_keys: Collection[str] = ()) -> str:
    """Return a hash of the exam and its referenced files.

    TOML formatting and the keys in `excluded_keys` do not affect the hash.
    """
    table = {
        key: value
        for key, value in read_toml(exam_path)[0].items()
        if normalize_key(key) not in excluded_keys
    }
    hasher = hashlib.sha256(repr(table).encode())
    for path in list_referenced_files(table, exam_path.parent):
        with suppress(ProbgenError):
            hasher.update(read_prefix(path, MAX_MEGABYTES * MEGABYTE))
    return hasher.hexdigest()[:16]
