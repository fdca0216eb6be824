"""Reading of record.json and of the archived records in an output directory."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

import msgspec

from probgen.errors import ErrorCode, ProbgenError
from probgen.inputs.files import read_bytes
from probgen.migrations.record import migrate_problem, migrate_version
from probgen.migrations.sheet_codes import SheetCodeResolver
from probgen.model.codes import normalize_code
from probgen.model.output_paths import OutputPaths
from probgen.model.record import RECORD_FORMAT_VERSION, ExamMetadata, Problem, Student, Version

MAX_MEGABYTES = 2000


class _RecordFormatHeader(msgspec.Struct):
    """The `format` field of a record, decoded before the rest."""

    format: int


class _RecordEnvelope(msgspec.Struct):
    """The top-level fields of a record, with its versions left as raw JSON."""

    format: int
    seed: str
    exam: ExamMetadata
    versions: list[msgspec.Raw]


class VersionStub(msgspec.Struct):
    """A version whose problems have not been decoded."""

    id: str
    name: str | None
    problems: list[msgspec.Raw]
    code: str = ""
    student: Student | None = None
    large_print: bool = False
    is_code_printed: bool = True
    """Whether the pages show the sheet's own code rather than the build code."""


class StoredRecord(msgspec.Struct, frozen=True, dict=True):
    """A record file whose versions are decoded on demand, to limit memory use."""

    path: Path
    content: bytes
    seed: str
    exam: ExamMetadata
    raw_versions: list[msgspec.Raw]

    @property
    def code(self) -> str:
        """The build code, in a form that is safe in file names."""
        return normalize_code(self.exam.build)

    @cached_property
    def content_hash(self) -> str:
        """The first 8 hexadecimal digits of the file's SHA-256 hash."""
        return hashlib.sha256(self.content).hexdigest()[:8]

    @cached_property
    def _code_resolver(self) -> SheetCodeResolver:
        return SheetCodeResolver(self.exam)

    def decode_version(self, index: int) -> Version:
        """Decode and migrate the version at `index`."""
        with _translate_decode_errors(self.path):
            return migrate_version(msgspec.json.decode(self.raw_versions[index], type=Version))

    def iter_versions(self) -> Iterator[Version]:
        """Return an iterator that decodes each version in order."""
        return map(self.decode_version, range(len(self.raw_versions)))

    def iter_stubs(self) -> Iterator[VersionStub]:
        """Yield a stub for each version, computing its sheet code if none was stored."""
        with _translate_decode_errors(self.path):
            for raw in self.raw_versions:
                stub = msgspec.json.decode(raw, type=VersionStub)
                if not stub.code:
                    version = msgspec.json.decode(raw, type=Version)
                    stub.code = self._code_resolver.resolve_code(version)
                    stub.is_code_printed = False
                yield stub

    def decode_problem(self, raw: msgspec.Raw) -> Problem:
        """Decode and migrate one raw problem of a VersionStub."""
        with _translate_decode_errors(self.path):
            return migrate_problem(msgspec.json.decode(raw, type=Problem))


@contextmanager
def _translate_decode_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except (msgspec.DecodeError, RecursionError, UnicodeError, ArithmeticError, TypeError) as error:
        suggestion = "Name a build's output folder, or the record.json in its teacher folder"
        if path.parent.name == OutputPaths.ARCHIVE_DIRECTORY_NAME:
            suggestion = "Restore it from a copy, or move it out of that folder"
        elif path.parent.name == OutputPaths.TEACHER and path.name.endswith(
            OutputPaths.RECORD_FILE_NAME
        ):
            suggestion = "Restore it from a copy, or build the unchanged exam again"
        elif path.name == OutputPaths.RECORD_FILE_NAME:
            suggestion = "Restore it from a copy"
        raise ProbgenError(
            "it is not a whole probgen record ({error}). {suggestion}.",
            ErrorCode.INVALID_FILE,
            location=path,
            error=error,
            suggestion=suggestion,
        ) from None


def read_record(path: Path) -> StoredRecord:
    """Read the record at `path`. Raises ProbgenError if it is invalid or too new."""
    if path.suffix.lower() == ".toml":
        output_directory = Path("output", path.stem)
        raise ProbgenError(
            "it is an exam file. Name its output folder, such as {output_directory}.",
            ErrorCode.INVALID_VALUE,
            location=path,
            output_directory=output_directory,
        )
    content = read_bytes(path, MAX_MEGABYTES).removeprefix(b"\xef\xbb\xbf")
    with _translate_decode_errors(path):
        if (
            format_version := msgspec.json.decode(content, type=_RecordFormatHeader).format
        ) != RECORD_FORMAT_VERSION:
            raise ProbgenError(
                "its format, {format_version}, is from a newer probgen. Upgrade.",
                ErrorCode.INVALID_FILE,
                location=path,
                format_version=format_version,
            )
        envelope = msgspec.json.decode(content, type=_RecordEnvelope)
        if not envelope.versions:
            raise msgspec.DecodeError("it has no versions")
    return StoredRecord(path, content, envelope.seed, envelope.exam, envelope.versions)


def find_teacher_directory(path: Path) -> Path | None:
    """Return the `teacher/` directory that `path` belongs to, or None for a standalone file."""
    if path.is_dir():
        return (
            path if (path / OutputPaths.RECORD_FILE_NAME).exists() else path / OutputPaths.TEACHER
        )
    if path.parent.name == OutputPaths.ARCHIVE_DIRECTORY_NAME:
        return path.parent.parent
    return path.parent if path.name == OutputPaths.RECORD_FILE_NAME else None


def list_archived_records(teacher_directory: Path, bank: str = "") -> list[Path]:
    """Return the paths of the archived records, newest first.

    The order is by modification time, because a reproducible record cannot store a date.
    """
    paths = (
        path
        for path in (teacher_directory / OutputPaths.ARCHIVE_DIRECTORY_NAME / bank).glob("*.json")
        if path.name[0] != "."
    )
    return sorted(paths, key=lambda path: (path.stat().st_mtime_ns, path.name), reverse=True)


def list_record_paths(path: Path) -> list[Path]:
    """Return every record in the output directory that contains `path`, newest first."""
    teacher_directory = find_teacher_directory(path)
    if teacher_directory is None or not path.exists():
        return [path]
    paths = list_archived_records(teacher_directory)
    if (current_path := teacher_directory / OutputPaths.RECORD_FILE_NAME).exists():
        paths.insert(0, current_path)
    if not paths:
        raise ProbgenError(
            "it holds no record of any sheets. Name the folder that a build wrote them to.",
            ErrorCode.MISSING_FILE,
            location=path,
        )
    return paths
