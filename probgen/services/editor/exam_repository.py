"""The exam files of the served directory, with their output directories and uploads."""

import re
import time
import unicodedata
from contextlib import suppress
from itertools import chain, count
from pathlib import Path, PurePosixPath

from msgspec import Struct, field

from probgen.errors import ErrorCode, ProbgenError, prepend_error_location
from probgen.inputs.banks.reader import BANK_SUFFIXES
from probgen.inputs.exam import image_store
from probgen.inputs.exam.images import open_image
from probgen.inputs.exam.loader import generate_seed
from probgen.inputs.exam.settings import ExamSettings
from probgen.inputs.files import MEGABYTE, resolve_within
from probgen.inputs.responses.assistant_files import has_assistant_marker
from probgen.inputs.responses.moodle_report import LOSSLESS_SUFFIX
from probgen.inputs.tabular.table import MAX_MEGABYTES, SUFFIXES
from probgen.model.gradebook_paths import GradebookPaths
from probgen.model.scans import SCAN_SUFFIXES
from probgen.services.build import get_default_output_directory
from probgen.services.building.alternate_forms import MAX_MAKE_UP_COUNT
from probgen.services.editor.banks.operations import add_or_replace_bank
from probgen.services.editor.edit_session import (
    sanitize_value,
    write_toml_document,
)
from probgen.services.editor.problem_schema import is_bank_problem
from probgen.services.editor.questions.document import (
    ProblemDocument,
    is_problem_file,
    read_editable_document,
)
from probgen.services.editor.questions.operations import NEW_PROBLEM_TEXT
from probgen.services.editor.toml_document import TomlDocument, read_toml_document
from probgen.services.init import render_starter_exam, render_starter_header
from probgen.writers.files.filenames import sanitize_filename

LARGE_UPLOAD_SUFFIXES = (".zip", *SCAN_SUFFIXES)
BANK_PICTURE_SUFFIXES = (".gif", ".bmp", ".webp", ".svg")
UPLOAD_SUFFIXES = (
    *SUFFIXES,
    *BANK_SUFFIXES,
    *BANK_PICTURE_SUFFIXES,
    ".json",
    ".toml",
    *LARGE_UPLOAD_SUFFIXES,
)
MAX_UPLOAD_BYTES = MAX_MEGABYTES * MEGABYTE
MAX_LARGE_UPLOAD_BYTES = 500 * MEGABYTE
TRASH_DIRECTORY = "removed"
PICTURE_DIRECTORY = "pictures"
NEW_PROBLEM_STEM = "own-question"
_GENERATED_DIRECTORIES = (TRASH_DIRECTORY, "output", "answers")
_PICTURE_SUFFIXES = {"JPEG": ".jpg", "MPO": ".jpg"}
_EXAM_FILE_PATTERN = re.compile(r"(?im)^\s*(seed\s*=|\[\[\s*problems?\s*\]\])")


class ExamSummary(Struct):
    """An exam file's name, title, course, problem count and modification time."""

    file: str
    title: str
    course: str = ""
    problem_count: int | None = field(default=None, name="problems")
    """The number of problems, or None if the file cannot be parsed."""
    modified_time: float = field(default=0, name="changed")


class ExamRepository:
    """The store of the exam files and uploads in the served directory."""

    def __init__(self, root_directory: Path) -> None:
        self.root_directory = root_directory.resolve()

    def resolve_path(self, name: str | Path) -> Path:
        """Return the path of `name`. Raise ProbgenError if it is outside the root directory."""
        return resolve_within(self.root_directory, self.root_directory / name)

    def get_exam_path(self, name: str) -> Path:
        """Return the path of the exam file `name`. Raise ProbgenError if there is none."""
        if not name.lower().endswith(".toml") or Path(name).name != name:
            raise ProbgenError(
                "it is not an exam file of this folder.",
                ErrorCode.INVALID_VALUE,
                location=Path(name),
            )
        if not self.resolve_path(name).is_file():
            raise ProbgenError(
                "it has been removed or renamed.", ErrorCode.MISSING_FILE, location=Path(name)
            )
        return self.resolve_path(name)

    def get_editable_path(self, name: str) -> Path:
        """Return the path of the exam file `name`, or of a problem file in any subdirectory."""
        if Path(name).name == name or not name.lower().endswith(".toml"):
            return self.get_exam_path(name)
        path = self.resolve_path(name)
        return path if is_problem_file(read_toml_document(path)) else self.get_exam_path(name)

    def get_output_directory(self, name: str, make_up_number: int = 0) -> Path:
        """Return the output directory of the exam `name`, or of one of its make-up exams."""
        return self.resolve_path(
            get_default_output_directory(self.get_exam_path(name).with_name(name), make_up_number)
        )

    def read_toml_files(self) -> dict[str, TomlDocument | None]:
        """Return a mapping from each TOML file name to its document, or None for a non-exam."""
        documents: dict[str, TomlDocument | None] = {}
        for path in sorted(self.root_directory.iterdir()):
            if path.suffix.lower() == ".toml" and not path.name.startswith("."):
                with suppress(ProbgenError):
                    document = read_toml_document(path)
                    documents[path.name] = (
                        document
                        if _EXAM_FILE_PATTERN.search(document.text)
                        and not is_problem_file(document)
                        else None
                    )
        return documents

    def read_problem_files(self) -> dict[str, ProblemDocument]:
        """Return the problem files in the root directory and its subdirectories, by name."""
        documents = {}
        for path in sorted(
            chain(*map(self.root_directory.glob, ("*.[tT][oO][mM][lL]", "*/*.[tT][oO][mM][lL]")))
        ):
            name = path.relative_to(self.root_directory)
            if name.parts[0] in _GENERATED_DIRECTORIES or any(
                part[0] == "." for part in name.parts
            ):
                continue
            with suppress(ProbgenError):
                if isinstance(document := read_editable_document(path), ProblemDocument):
                    documents[name.as_posix()] = document
        return documents

    def list_bank_names(self) -> list[str]:
        """Return the existing bank files that any exam uses."""
        names = set()
        for document in filter(None, self.read_toml_files().values()):
            with suppress(ProbgenError):
                for index in range(len(document.problems)):
                    name = str(document.get_value(index, "file"))
                    if is_bank_problem(document, index) and self.resolve_path(name).is_file():
                        names.add(name)
        return sorted(names)

    def create_problem_file(self) -> str:
        """Create a blank problem file, and return its name."""
        return self._create_exam_file(NEW_PROBLEM_STEM, NEW_PROBLEM_TEXT)

    def create_bank_exam(self, bank_name: str) -> str:
        """Create an exam that draws from the bank `bank_name`, and return its file name."""
        document = self._build_empty_exam()
        return self._create_exam_file(
            "quiz", add_or_replace_bank(document, bank_name).document.text
        )

    def _build_empty_exam(self) -> TomlDocument:
        """Return an exam without problems, and without instructions that were written for some."""
        document = TomlDocument(self.root_directory / "quiz.toml", render_starter_header("Quiz"))
        return document.replace_value(None, ["instructions"], None)

    def list_exams(self) -> list[ExamSummary]:
        """Return a summary of each exam, the most recently modified first."""
        summaries = []
        for name, document in self.read_toml_files().items():
            if document:
                summaries.append(
                    summary := ExamSummary(name, name, modified_time=document.path.stat().st_mtime)
                )
                with suppress(ProbgenError):
                    summary.title = str(document.get_value(None, "title") or ExamSettings().title)
                    summary.course = str(document.get_value(None, "course") or "")
                    summary.problem_count = len(document.problems)
        return sorted(summaries, key=lambda item: -item.modified_time)

    def create_exam(self, name: str | None) -> str:
        """Create an exam file from a starter template, and return its file name.

        `name` is a course, "<course>-final" or "<topic>-quiz". If `name` is empty or None, the
        exam has no problems.
        """
        if not name:
            return self._create_exam_file("quiz", self._build_empty_exam().text)
        if name.endswith("-quiz"):
            return self._create_exam_file(
                name, render_starter_exam(topic=name.removesuffix("-quiz"))
            )
        course = name.removesuffix("-final")
        return self._create_exam_file(name, render_starter_exam(course, final=course != name))

    def copy_exam(self, name: str) -> str:
        """Copy the exam `name` with a new random seed, and return the copy's file name."""
        document = read_toml_document(self.get_exam_path(name))
        copy = document.replace_value(None, ["seed"], generate_seed())
        return self._create_exam_file(
            f"{Path(name).stem}-copy", copy.text, document.path.stat().st_mode
        )

    def rename_exam(self, name: str, title: str) -> str:
        """Set an exam's title, rename its file and directories, and return the file name."""
        document, title = (
            read_toml_document(self.get_exam_path(name)),
            " ".join(sanitize_value(title).split()),
        )
        if not 0 < len(title) <= 200:
            raise ProbgenError("a title has from 1 to 200 characters.", ErrorCode.INVALID_VALUE)
        updated = document.replace_value(None, ["title"], title)
        write_toml_document(updated)
        stem = re.sub(r"[\s-]+", "-", sanitize_filename(title).lower())
        return (
            name
            if stem == Path(name).stem
            else _move_exam(self.root_directory / name, self._find_unused_exam_path(stem))
        )

    def move_exam_to_trash(self, name: str) -> str:
        """Move an exam and its outputs to a new trash subdirectory, and return its name."""
        path = self.get_exam_path(name).with_name(name)
        directory = self._find_unused_path(
            f"{TRASH_DIRECTORY}/{path.stem}-{time.strftime('%Y-%m-%d')}", ""
        )
        _move_exam(self.root_directory / name, directory / name)
        return directory.name

    def restore_exam(self, trash_name: str) -> str:
        """Move an exam back from the trash subdirectory, and return its file name."""
        directory = self.resolve_path(f"{TRASH_DIRECTORY}/{sanitize_filename(trash_name, 250)}")
        for path in directory.glob("*.[tT][oO][mM][lL]"):
            name = _move_exam(path, self._find_unused_exam_path(path.stem))
            for empty_directory in (directory / "output", directory, directory.parent):
                with suppress(OSError):
                    empty_directory.rmdir()
            return name
        raise ProbgenError("that exam is no longer among the removed ones.", ErrorCode.MISSING_FILE)

    def store_upload(self, name: str, content: bytes, subdirectory: str = "") -> str:
        """Store an upload and return its relative path. No file is executed or overwritten."""
        upload_path = PurePosixPath(unicodedata.normalize("NFC", name))
        suffix = upload_path.suffix.lower()
        if subdirectory and suffix not in UPLOAD_SUFFIXES and has_assistant_marker(content):
            suffix = ".json"
        is_moodle_report = bool(subdirectory) and suffix == LOSSLESS_SUFFIX
        if suffix not in UPLOAD_SUFFIXES and not is_moodle_report:
            raise ProbgenError(
                "it is not a table, question bank, PDF, PNG, JPEG, TIFF, zip or saved answers.",
                ErrorCode.INVALID_FILE,
                location=Path(upload_path.name),
            )
        parts = (
            *PurePosixPath(subdirectory).parts,
            *(upload_path.parent.parts if subdirectory else ()),
            upload_path.stem,
        )
        stem = "/".join(sanitize_filename(part) for part in parts if part.strip("./"))
        if suffix == ".toml" and not self._is_file_with_content(
            self.resolve_path(stem + suffix), content
        ):
            path = self._find_unused_exam_path(stem or "exam")
        else:
            path = self._find_unused_path(stem or "file", suffix, content)
        path.parent.mkdir(parents=True, exist_ok=True)
        if not path.exists():
            path.write_bytes(content)
        return path.relative_to(self.root_directory).as_posix()

    def store_picture(self, document_name: str, name: str, content: bytes) -> str:
        """Store a picture for the file `document_name`, and return its path relative to that."""
        if len(content) > image_store.MAX_MEGABYTES * MEGABYTE:
            raise ProbgenError(
                "a picture may have {max_megabytes} MB. Use a smaller one.",
                ErrorCode.LIMIT_EXCEEDED,
                max_megabytes=image_store.MAX_MEGABYTES,
            )
        with prepend_error_location(Path(name)), open_image(content) as image:
            image.load()
            suffix = _PICTURE_SUFFIXES.get(str(image.format), f".{image.format}".lower())
        # The name must need no escaping in Markdown.
        stem = sanitize_filename("-".join(re.findall(r"[^\W_]+", Path(name).stem)) or "picture")
        directory = self.get_editable_path(document_name).parent
        path = self._find_unused_path(str(directory / PICTURE_DIRECTORY / stem), suffix, content)
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content)
        return f"{PICTURE_DIRECTORY}/{path.name}"

    def _is_file_with_content(self, path: Path, content: bytes | None) -> bool:
        return path.is_file() and path.read_bytes() == content

    def _find_unused_path(self, stem: str, suffix: str, content: bytes | None = None) -> Path:
        paths = (self.resolve_path(f"{stem}{f'-{n}' if n > 1 else ''}{suffix}") for n in count(1))
        return next(
            path for path in paths if not path.exists() or self._is_file_with_content(path, content)
        )

    def _find_unused_exam_path(self, stem: str) -> Path:
        """Return an unused exam path whose output directories are also unused.

        Otherwise the new exam would inherit another exam's sheets and grades.
        """
        toml_paths = [self.root_directory / name for name in self.read_toml_files()]
        used_names = {
            directory.name.casefold()
            for path in toml_paths
            for directory in _list_exam_directories(path)
        }
        paths = (self.resolve_path(f"{stem}{f'-{n}' if n > 1 else ''}.toml") for n in count(1))
        return next(
            path
            for path in paths
            if not path.exists()
            and not any(
                directory.exists() or directory.name.casefold() in used_names
                for directory in _list_exam_directories(path)
            )
        )

    def _create_exam_file(self, stem: str, text: str, mode: int = 0o666) -> str:
        path = self._find_unused_exam_path(sanitize_filename(stem))
        path.touch(mode & 0o777 | 0o600, exist_ok=False)
        path.write_text(text, "utf-8")
        return path.name


def _list_exam_directories(exam_path: Path) -> list[Path]:
    output_directories = (
        exam_path.parent / get_default_output_directory(exam_path, number)
        for number in range(MAX_MAKE_UP_COUNT + 1)
    )
    return [
        directory.with_name(directory.name + suffix)
        for directory in output_directories
        for suffix in ("", GradebookPaths.DIRECTORY_SUFFIX, GradebookPaths.MOODLE_DIRECTORY_SUFFIX)
    ]


def _move_exam(exam_path: Path, target_path: Path) -> str:
    """Move an exam file and its directories, and return the new file name.

    If any move fails, all moves are rolled back and ProbgenError is raised.
    """
    pairs = zip(
        [exam_path, *_list_exam_directories(exam_path)],
        [target_path, *_list_exam_directories(target_path)],
        strict=True,
    )
    moved: list[tuple[Path, Path]] = []
    try:
        for old_path, new_path in pairs:
            if old_path.exists():
                new_path.parent.mkdir(parents=True, exist_ok=True)
                moved.append((old_path.rename(new_path), old_path))
    except OSError as error:
        for new_path, old_path in moved:
            new_path.rename(old_path)
        raise ProbgenError(
            "it cannot be moved ({strerror}). Close its files elsewhere.",
            ErrorCode.IO_FAILURE,
            location=error.filename,
            strerror=error.strerror,
        ) from None
    return target_path.name
