"""Writes record.json incrementally, one version at a time, to bound memory use."""

import hashlib
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from msgspec.json import decode, encode
from msgspec.structs import replace

from probgen.migrations.sheet_codes import SheetCodeResolver
from probgen.model.codes import compute_hash_code
from probgen.model.output_paths import OutputPaths
from probgen.model.record import RECORD_FORMAT_VERSION, Box, ExamMetadata, Purpose, Version
from probgen.writers.files.filenames import make_data_filename
from probgen.writers.files.output_directory import OutputDirectory

_BOXES_FIELD_PATTERN = re.compile(rb',"boxes":\[[-\d.,\[\]]*\]')


class VersionSummary(NamedTuple):
    """The fields of a written version that are needed to detect changes in a rebuild."""

    id: str
    name: str | None
    code: str
    key_hash: str
    data_files: list[str]


def compute_key_hash(problems: Iterable[object]) -> str:
    """Return the SHA-256 hash of the encoded `problems`, excluding their answer boxes."""
    return hashlib.sha256(_BOXES_FIELD_PATTERN.sub(b"", encode(list(problems)))).hexdigest()


class RecordWriter:
    """A streaming writer of one record file."""

    def __init__(
        self, output_directory: OutputDirectory, metadata: ExamMetadata, seed: str, purpose: Purpose
    ) -> None:
        self.metadata, self.seed = metadata, seed
        self._code_resolver = SheetCodeResolver(metadata)
        self.path, self.scratch_directory = (
            output_directory.stage_file(OutputPaths.get_record_name(purpose)),
            output_directory.scratch_directory,
        )
        self.file = self.path.open("wb")
        self.file.write(
            b'{"format":%d,"seed":%b,"versions":[' % (RECORD_FORMAT_VERSION, encode(seed))
        )
        self.version_summaries: list[VersionSummary] = []

    def add_version(self, version: Version) -> None:
        """Append `version` to the record as one line."""
        self.file.write((b",\n" if self.version_summaries else b"\n") + encode(version))
        data_files = [
            make_data_filename(version.id, problem)
            for problem in version.problems
            if problem.attachment
        ]
        code = self._code_resolver.resolve_code(version)
        key_hash = compute_key_hash(version.problems)
        self.version_summaries.append(
            VersionSummary(version.id, version.name, code, key_hash, data_files)
        )

    def finish_record(self) -> str:
        """Close the record and return the build code, which depends on every version."""
        build_code = self.metadata.build or compute_hash_code(
            self.seed, self.version_summaries, length=6
        )
        self.file.write(b'\n],"exam":%b}\n' % encode(replace(self.metadata, build=build_code)))
        self.file.close()
        return build_code

    def add_answer_boxes(self, boxes: Mapping[str, Sequence[tuple[Box, ...]]]) -> None:
        """Rewrite each version's line with `boxes`, known only after typesetting."""
        if not boxes:
            return
        original_path = self.path.replace(self.scratch_directory / "record-without-boxes")
        with original_path.open("rb") as source_file, self.path.open("wb") as target_file:
            target_file.write(next(source_file))
            for _, line in zip(self.version_summaries, source_file, strict=False):
                content = line.rstrip(b",\n")
                version = decode(content, type=Version)
                updated_version = (
                    version.copy_with_boxes(boxes[version.id]) if version.id in boxes else version
                )
                target_file.write(encode(updated_version) + line[len(content) :])
            target_file.write(source_file.read())

    def close(self) -> None:
        """Close the record file."""
        self.file.close()
