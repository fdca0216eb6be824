"""Transactional writes to the output directory.

Files are written to a staging directory, then moved to their targets under a journal. The moves
are rolled back on failure, or by the next build if the process is killed. The manifest lists the
files that probgen wrote and may therefore replace.
"""

import json
import logging
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath
from typing import Any, Literal

import msgspec
from fasteners import InterProcessLock

from probgen.errors import ErrorCode, PerInterfaceMessage, ProbgenError
from probgen.model.output_paths import OutputPaths
from probgen.writers.files.manifest import hash_file, is_safe_relative_path, read_manifest
from probgen.writers.files.recovery import roll_back_by_manifests

logger = logging.getLogger(__name__)

FileMove = tuple[str, str]
StaleFilePolicy = Literal["keep", "replace", "set_aside"]
"""The action for an earlier file that is not rewritten; "set_aside" moves it to set-aside/."""
_locked_directories: set[Path] = set()


def read_manifest_notes(root_directory: Path) -> dict[str, Any]:
    """Return the notes that earlier commits stored in the manifest, or {} on an OSError.

    The error is reported later, when the directory is opened for writing.
    """
    with suppress(OSError):
        return read_manifest(root_directory / OutputPaths.MANIFEST).notes
    return {}


class OutputDirectory:
    """A directory whose staged files are committed atomically."""

    def __init__(self, root_directory: Path) -> None:
        self.root_directory = root_directory
        self.work_directory = root_directory / OutputPaths.WORK
        self.scratch_directory = self.work_directory / "scratch"
        self.displaced_user_files: list[Path] = []
        """New paths of displaced files that the user had created or edited."""
        self.displaced_stale_files: list[Path] = []
        self.set_aside_prefix = self.find_unused_name(
            f"{OutputPaths.SET_ASIDE}/{time.strftime('%Y-%m-%d-%H%M%S')}"
        )
        self._staged_names: dict[str, None] = {}
        self._retained_names: dict[str, None] = {}
        self._journal_path = root_directory / OutputPaths.JOURNAL
        self._roll_back_commit()
        self.scratch_directory.mkdir(parents=True)
        manifest = read_manifest(root_directory / OutputPaths.MANIFEST)
        self._previous_hashes, self.previous_notes = manifest.files, manifest.notes

    def stage_file(self, name: str) -> Path:
        """Return the staging path at which to write the file that is committed as `name`."""
        path = self.work_directory / "new" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        self._staged_names[name] = None
        return path

    def retain_file(self, name: str, content_hash: str) -> bool:
        """Commit the existing file `name` as it is, if it has `content_hash` and is not edited.

        Return whether the file is retained.
        """
        if self._previous_hashes.get(name) != content_hash:
            return False
        path = self.root_directory / name
        if not path.is_file() or hash_file(path) != content_hash:
            return False
        self._retained_names[name] = None
        return True

    def has_staged_file(self, prefix: str) -> bool:
        """Return whether the name of any staged file starts with `prefix`."""
        return any(name.startswith(prefix) for name in self._staged_names)

    def has_previous_file(self, prefix: str) -> bool:
        """Return whether a previously committed file under `prefix` still exists."""
        return any(
            name.startswith(prefix) and (self.root_directory / name).exists()
            for name in self._previous_hashes
        )

    def is_identical_to_staged(self, name: str) -> bool:
        """Return whether the existing file `name` has the same hash as the staged one."""
        return hash_file(self.root_directory / name) == hash_file(
            self.work_directory / "new" / name
        )

    def is_edited(self, name: str) -> bool:
        """Return whether the file `name` exists and its hash differs from the manifest's."""
        path = self.root_directory / name
        return path.is_file() and hash_file(path) != self._previous_hashes.get(name)

    def commit_files(
        self,
        get_stale_policy: Callable[[str], StaleFilePolicy] = lambda _: "keep",
        archive_names: dict[str, str] | None = None,
        notes: dict[str, Any] | None = None,
    ) -> list[Path]:
        """Move the staged files to their targets, and return the paths of the non-private files.

        The paths include those of the retained files.
        `archive_names` maps the names of existing files to the names under which they are archived.
        """
        work_prefix, archive_names = OutputPaths.WORK, archive_names or {}
        staged_hashes = {
            name: hash_file(self.work_directory / "new" / name) for name in self._staged_names
        }
        policies = {
            name: "keep" if name in self._retained_names else get_stale_policy(name)
            for name in self._previous_hashes
            if name not in staged_hashes
        }
        kept_hashes = {
            name: self._previous_hashes[name] for name in policies if policies[name] == "keep"
        }
        moves: list[FileMove] = []
        for name in filter(is_safe_relative_path, {**self._previous_hashes, **staged_hashes}):
            path = self.root_directory / name
            if name in kept_hashes or not path.exists():
                continue
            is_unmodified = path.is_file() and hash_file(path) in (
                self._previous_hashes.get(name),
                staged_hashes.get(name),
            )
            if name in archive_names:
                archive_name = archive_names[name]
                if (self.root_directory / archive_name).exists():
                    moves.append((archive_name, f"{work_prefix}/old/{archive_name}"))
                moves.append((name, archive_name))
            elif is_unmodified and policies.get(name) != "set_aside":
                moves.append((name, f"{work_prefix}/old/{name}"))
            else:
                moves.append((name, f"{self.set_aside_prefix}/{name}"))
                (self.displaced_stale_files if is_unmodified else self.displaced_user_files).append(
                    self.root_directory / self.set_aside_prefix / name
                )
        staged_names = list(staged_hashes)
        self.stage_file(OutputPaths.MANIFEST).write_text(
            json.dumps(
                {"files": kept_hashes | staged_hashes, "notes": self.previous_notes | (notes or {})}
            )
        )
        if (self.root_directory / OutputPaths.MANIFEST).exists():
            moves.append((OutputPaths.MANIFEST, f"{work_prefix}/old/{OutputPaths.MANIFEST}"))
        moves += [
            (f"{work_prefix}/new/{name}", name) for name in (*staged_names, OutputPaths.MANIFEST)
        ]

        logger.info("Committing %d files to %s", len(staged_names), self.root_directory)
        temporary_journal = self._journal_path.with_suffix(".draft")
        temporary_journal.write_text(json.dumps(moves))
        temporary_journal.replace(self._journal_path)
        for source, target in moves:
            self._move_file(source, target)
        self._journal_path.unlink()
        return [
            self.root_directory / name
            for name in self._staged_names | self._retained_names
            if not name.startswith(OutputPaths.PRIVATE)
        ]

    def find_unused_name(self, name: str, identical_file: Path | None = None) -> str:
        """Return `name`, with a numeric suffix if it exists and differs from `identical_file`."""
        path, candidate, suffix_number = PurePosixPath(name), name, 1
        while (self.root_directory / candidate).exists():
            if identical_file and hash_file(identical_file) == hash_file(
                self.root_directory / candidate
            ):
                break
            suffix_number += 1
            candidate = str(path.with_stem(f"{path.stem}-{suffix_number}"))
        return candidate

    def _move_file(self, source: str, target: str) -> None:
        (self.root_directory / target).parent.mkdir(parents=True, exist_ok=True)
        (self.root_directory / source).rename(self.root_directory / target)

    def _roll_back_commit(self) -> None:
        """Roll back any unfinished commit, and delete the staging directory."""
        if self._journal_path.exists():
            logger.info("Rolling back an unfinished commit in %s", self.root_directory)
            try:
                moves = msgspec.json.decode(self._journal_path.read_bytes(), type=list[FileMove])
            except (msgspec.DecodeError, UnicodeError):
                moves = []
                roll_back_by_manifests(
                    self.root_directory, self.root_directory / self.set_aside_prefix
                )
            for source, target in reversed(moves):
                is_moved = (self.root_directory / target).exists() and not (
                    self.root_directory / source
                ).exists()
                if is_moved and is_safe_relative_path(source) and is_safe_relative_path(target):
                    self._move_file(target, source)
            self._journal_path.unlink()
        shutil.rmtree(self.work_directory, ignore_errors=True)


@contextmanager
def open_output_directory(root_directory: Path) -> Iterator[OutputDirectory]:
    """Lock `root_directory` and yield it as an OutputDirectory.

    An unfinished commit is rolled back on exit. An OSError is raised again as a ProbgenError.
    """
    try:
        (root_directory / OutputPaths.PRIVATE).mkdir(parents=True, exist_ok=True)
        lock, resolved_directory = (
            InterProcessLock(root_directory / OutputPaths.LOCK),
            root_directory.resolve(),
        )
        if resolved_directory in _locked_directories or not lock.acquire(blocking=False):
            raise ProbgenError(
                "another build is writing there. Wait for it to finish.",
                ErrorCode.CONFLICT,
                location=root_directory,
            )
        _locked_directories.add(resolved_directory)
        try:
            output_directory = OutputDirectory(root_directory)
            try:
                yield output_directory
            finally:
                output_directory._roll_back_commit()
        finally:
            _locked_directories.discard(resolved_directory)
            lock.release()
    except OSError as error:
        raise _build_write_error(error, root_directory) from None


def _build_write_error(error: OSError, root_directory: Path) -> ProbgenError:
    path = Path(error.filename or root_directory)
    remedy: str | PerInterfaceMessage = "Free some space"
    if isinstance(error, PermissionError):
        remedy = "Close it if another program has it open, or allow changes to its folder"
    elif isinstance(error, FileExistsError | NotADirectoryError):
        path = root_directory
        remedy = PerInterfaceMessage(
            "Choose an --out that is a folder", "Move the file of that name"
        )
    return ProbgenError(
        "it cannot be written ({cause}). {remedy}. Earlier output is as it was.",
        ErrorCode.IO_FAILURE,
        location=path,
        cause=error.strerror,
        remedy=remedy,
    )
