"""Cached reading and validation of the files that an exam file references."""

from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from probgen.errors import ProbgenError
from probgen.inputs.banks.cache import load_bank
from probgen.inputs.banks.questions import BankQuestion, FlashcardAnswer
from probgen.inputs.exam import content_library
from probgen.inputs.exam.image_store import ImageStore
from probgen.inputs.exam.settings import ExamSettings, to_list
from probgen.inputs.exam.template_assets import read_template_assets
from probgen.inputs.tabular.roster import Roster, read_roster
from probgen.inputs.user_data.reader import read_headings
from probgen.services.building.recipients import (
    MAX_LETTERED_VERSIONS,
    Recipient,
    create_lettered_recipients,
)
from probgen.services.editor.problem_schema import get_problem_type, is_bank_problem
from probgen.services.editor.toml_document import TomlDocument
from probgen.topics.common.base.datasets import DataLayout
from probgen.topics.common.base.options import DataFileOptions

COLUMN_KEYS = ("x", "y", "by", "frequency")
MAX_BANK_DETECTION_BYTES = 1_000_000


def get_encoding(document: TomlDocument) -> str | None:
    """Return the text encoding that the exam sets for its files, or None."""
    return str(document.get_value(None, "encoding") or "") or None


@lru_cache(maxsize=4)
def _read_roster_cached(
    path: Path, column_pairs: tuple[tuple[str, str], ...], encoding: str | None, _: object
) -> Roster:
    return read_roster(path, dict(column_pairs), encoding)


def load_roster(document: TomlDocument, name: str) -> Roster:
    """Read the roster file `name` with the column and encoding settings of `document`."""
    path, columns = document.path.parent / name, document.get_value(None, "roster_columns")
    pairs = (
        tuple((role, str(heading)) for role, heading in columns.items())
        if isinstance(columns, dict)
        else ()
    )
    return _read_roster_cached(path, pairs, get_encoding(document), get_file_revision(path))


def list_recipients(document: TomlDocument) -> list[Recipient]:
    """Return the exam's students or lettered versions, or [] if the roster is unreadable."""
    versions, roster = document.get_value(None, "versions"), document.get_value(None, "roster")
    if not roster:
        return create_lettered_recipients(
            min(versions, MAX_LETTERED_VERSIONS) if isinstance(versions, int) else 1
        )
    with suppress(ProbgenError):
        return [
            Recipient(s.id, s.name, s.student) for s in load_roster(document, str(roster)).students
        ]
    return []


def get_file_revision(path: Path) -> tuple[int, int, int] | None:
    """Return the modification time, size and inode of `path`, or None if it is missing."""
    with suppress(OSError, ValueError):
        status = path.stat()
        return status.st_mtime_ns, status.st_size, status.st_ino
    return None


@lru_cache(maxsize=256)
def _has_bank_questions(path: Path, encoding: str | None, _: object) -> bool:
    """Return whether `path` has questions other than flashcards, which any two columns form."""
    with suppress(ProbgenError, OSError):
        return path.stat().st_size <= MAX_BANK_DETECTION_BYTES and any(
            isinstance(entry, BankQuestion) and not isinstance(entry.answer, FlashcardAnswer)
            for entry in load_bank(path, encoding).entries
        )
    return False


def is_bank_file(document: TomlDocument, name: str) -> bool:
    """Return whether the exam uses the file `name` as a bank, or that file has questions."""
    path = document.path.parent / name
    return any(
        is_bank_problem(document, index) and document.get_value(index, "file") == name
        for index in range(len(document.problems))
    ) or _has_bank_questions(path, get_encoding(document), get_file_revision(path))


@lru_cache(maxsize=4)
def _read_headings_cached(
    path: Path, encoding: str | None, layout: DataLayout, _: object
) -> list[str]:
    return read_headings(path, layout, encoding)


def list_data_columns(document: TomlDocument, problem_index: int, name: str) -> list[str]:
    """Return the headings of the columns in the data file `name` that a problem can use."""
    path, definition = document.path.parent / name, get_problem_type(document, problem_index)
    layout: DataLayout = "line"
    if definition and issubclass(definition.options, DataFileOptions):
        layout = definition.options.layout
    return _read_headings_cached(path, get_encoding(document), layout, get_file_revision(path))


def validate_file_and_prune_settings(
    document: TomlDocument, problem_index: int | None, keys: Sequence[str], value: Any
) -> TomlDocument:
    """Validate the file named by `value`, and return `document` without obsolete settings.

    A column setting is obsolete if it does not apply to the new file. Raises ProbgenError if
    the file is invalid.
    """
    exam_directory = document.path.parent
    match problem_index is None, keys:
        case True, ["roster"]:
            try:
                load_roster(document, value)
            except ProbgenError:
                document = document.replace_value(None, ["roster_columns"], None)
                load_roster(document, value)
        case True, ["logo" | "preamble" | "templates" as key]:
            read_template_assets(exam_directory, ExamSettings(**{key: value}))
        case True, ["scenarios"]:
            content_library.load_custom_scenarios(exam_directory / name for name in to_list(value))
        case True, ["concepts"]:
            content_library.load_custom_concept_items(
                (exam_directory / name for name in to_list(value)), ImageStore()
            )
        case False, ["data"] if problem_index is not None:
            columns = [name.lower() for name in list_data_columns(document, problem_index, value)]
            for column_key in COLUMN_KEYS:
                if str(document.get_value(problem_index, column_key)).lower() not in columns:
                    document = document.replace_value(problem_index, [column_key], None)
            ignored = document.get_value(problem_index, "ignore")
            if isinstance(ignored, list):
                kept = [name for name in ignored if str(name).lower() in columns]
                if kept != ignored:
                    document = document.replace_value(problem_index, ["ignore"], kept or None)
    return document
