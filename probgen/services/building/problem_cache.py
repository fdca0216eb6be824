"""Reuse of the record's problems when a rebuild changes only the list of recipients."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from probgen.inputs.exam.dependencies import compute_source_hash
from probgen.inputs.exam.loader import Exam
from probgen.model.codes import compute_hash_code
from probgen.model.output_paths import OutputPaths
from probgen.model.record import Problem, Version
from probgen.topics.common.base.options import DataFileOptions
from probgen.writers.files.fingerprint import compute_installation_hash
from probgen.writers.files.record import VersionSummary, compute_key_hash

PROBLEM_CACHE_KEY = "drawn"
"""The manifest key for the cache key and the hashes of the versions generated with it."""
RECIPIENT_SETTINGS = ("roster", "versions", "spares")


class _VersionHeader(msgspec.Struct):
    """A version's id, the only field that is decoded to index a record's versions."""

    id: str


def compute_cache_key(exam: Exam, *extra_inputs: object) -> str:
    """Return a hash of all generation inputs except the recipient, or "" if uncacheable."""
    for entry in exam.entries:
        # A recipient's sampled rows depend on the other recipients.
        is_sampled = isinstance(entry.options, DataFileOptions) and entry.options.sample
        if is_sampled or not entry.problem_type.is_self_contained:
            return ""
    files_hash = compute_source_hash(exam.location.path, excluded_keys=RECIPIENT_SETTINGS)
    return compute_hash_code(
        compute_installation_hash(), files_hash, exam.seed, exam.assets, extra_inputs, length=20
    )


def build_cache_manifest_data(cache_key: str, sheets: Iterable[VersionSummary]) -> dict[str, Any]:
    """Return the manifest data with which a later build validates the cached `sheets`."""
    return {
        PROBLEM_CACHE_KEY: {
            cache_key: [_hash_version(sheet.code, sheet.key_hash) for sheet in sheets]
        }
        if cache_key
        else {}
    }


def _hash_version(sheet_code: str, key_hash: str) -> str:
    return compute_hash_code(sheet_code, key_hash, length=20)


class ProblemCache:
    """The problems in the previous build's record, indexed by version id."""

    def __init__(
        self, output_directory: Path, cache_key: str, manifest_data: Mapping[str, Any]
    ) -> None:
        self.path = OutputPaths(output_directory).record_path
        self.offsets: dict[str, int] = {}
        self.version_hashes = set(manifest_data.get(PROBLEM_CACHE_KEY, {}).get(cache_key, ()))
        if self.version_hashes:
            # Read line by line, since every worker does this and a record can be large.
            with suppress(OSError, ValueError), self.path.open("rb") as file:
                offset = len(file.readline())
                for line in file:
                    self.offsets[
                        msgspec.json.decode(_strip_trailing_comma(line), type=_VersionHeader).id
                    ] = offset
                    offset += len(line)

    def read_problems(self, version_id: str) -> tuple[Problem, ...]:
        """Return the cached problems of `version_id`, or () on a cache miss.

        The caller must validate the resulting version with `is_valid_version`.
        """
        with suppress(OSError, KeyError, ValueError), self.path.open("rb") as file:
            file.seek(self.offsets[version_id])
            return (
                msgspec.json.decode(_strip_trailing_comma(file.readline()), type=Version)
                .copy_with_boxes(())
                .problems
            )
        return ()

    def is_valid_version(self, version: Version) -> bool:
        """Return whether `version` matches a hash stored under the current cache key."""
        return (
            _hash_version(version.code, compute_key_hash(version.problems)) in self.version_hashes
        )


def _strip_trailing_comma(line: bytes) -> bytes:
    return line.rstrip(b",\n")
