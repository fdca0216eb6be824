"""Rolls back an interrupted commit whose journal is unreadable, as after a power failure."""

import shutil
from pathlib import Path

from probgen.model.output_paths import OutputPaths
from probgen.writers.files.manifest import hash_file, is_safe_relative_path, read_manifest

ARCHIVE_DIRECTORIES = (OutputPaths.ARCHIVE, OutputPaths.SET_ASIDE)
"""Besides the work directory, a commit moves earlier files to these."""


def roll_back_by_manifests(output_directory: Path, set_aside_directory: Path) -> None:
    """Restore the files of the previous commit, identified by the hashes in its manifest.

    A displaced file that cannot be restored goes to `set_aside_directory`.
    """
    old_directory, new_directory = (
        output_directory / OutputPaths.WORK / name for name in ("old", "new")
    )
    manifest_path = output_directory / OutputPaths.MANIFEST
    # A commit moves the old manifest out before any new file in, and the new manifest in last.
    if not manifest_path.exists() and (old_directory / OutputPaths.MANIFEST).exists():
        (old_directory / OutputPaths.MANIFEST).rename(manifest_path)
    old_hashes = read_manifest(manifest_path).files

    for name, new_hash in read_manifest(new_directory / OutputPaths.MANIFEST).files.items():
        path = output_directory / name
        is_moved_in = is_safe_relative_path(name) and not (new_directory / name).exists()
        is_changed = new_hash != old_hashes.get(name)
        if old_hashes and is_moved_in and is_changed and _has_hash(path, new_hash):
            path.unlink()

    for displaced in _list_files(old_directory):
        name = displaced.relative_to(old_directory).as_posix()
        is_previous = name in old_hashes or name.startswith(ARCHIVE_DIRECTORIES)
        is_restorable = is_previous and not (output_directory / name).exists()
        if not _has_hash(output_directory / name, hash_file(displaced)):
            target = (output_directory if is_restorable else set_aside_directory) / name
            target.parent.mkdir(parents=True, exist_ok=True)
            displaced.rename(target)

    archived = {
        hash_file(path): path
        for directory in ARCHIVE_DIRECTORIES
        for path in _list_files(output_directory / directory)
    }
    for name, old_hash in old_hashes.items():
        path = output_directory / name
        if is_safe_relative_path(name) and old_hash in archived and not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(archived[old_hash], path)


def _has_hash(path: Path, expected_hash: str) -> bool:
    return path.is_file() and hash_file(path) == expected_hash


def _list_files(directory: Path) -> list[Path]:
    return [path for path in directory.rglob("*") if path.is_file()]
