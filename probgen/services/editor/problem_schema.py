"""Lookup of a problem table's type, and validation of values against its schema."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import PurePath
from typing import Any

from probgen.engine.builder.problem_type import Options, ProblemType
from probgen.engine.numeric.number_parser import parse_unambiguous_number
from probgen.errors import ProbgenError
from probgen.inputs.exam.bank.options import BANK_TYPE
from probgen.inputs.exam.image_store import ImageStore
from probgen.inputs.exam.loader import resolve_problem_type
from probgen.inputs.exam.settings import ExamSettings
from probgen.inputs.toml_file import (
    SourceLocation,
    convert_field_value,
    get_struct_fields,
    normalize_key,
    resolve_name,
)
from probgen.services.editor.toml_document import TomlDocument, replace_nested_value


def get_problem_type(document: TomlDocument, problem_index: int) -> ProblemType | None:
    """Return the type of the problem at `problem_index`, or None if it cannot be loaded."""
    with suppress(ProbgenError):
        return resolve_problem_type(
            str(document.get_value(problem_index, "type")),
            SourceLocation(document.path, ()),
            ImageStore(),
        )
    return None


def get_problem_id(document: TomlDocument, problem_index: int) -> str:
    """Return a problem's explicit id, or else the id of its type."""
    if explicit_id := document.get_value(problem_index, "id"):
        return str(explicit_id)
    if file_name := get_problem_file_name(document, problem_index):
        return derive_type_id(file_name)
    return (
        definition.id
        if (definition := get_problem_type(document, problem_index))
        else str(document.get_value(problem_index, "type"))
    )


def derive_type_id(type_name: str) -> str:
    """Return the id of the type `type_name`, which may be the name of a file."""
    return normalize_key(PurePath(type_name).stem).replace("_", "-")


def get_problem_file_name(document: TomlDocument, problem_index: int) -> str:
    """Return the name of the TOML problem file that is a problem's type, or ""."""
    type_name = str(document.get_value(problem_index, "type"))
    return type_name if type_name.lower().endswith(".toml") else ""


def is_bank_problem(document: TomlDocument, problem_index: int) -> bool:
    """Return whether the problem at `problem_index` draws its questions from a bank."""
    return normalize_key(str(document.get_value(problem_index, "type"))) == BANK_TYPE.id


def parse_number_input(text: str) -> int | float | str:
    """Return the number or percentage in `text`, or `text` itself if it is not numeric."""
    with suppress(ProbgenError):
        number = parse_unambiguous_number(text, "it") / (100 if text.strip().endswith("%") else 1)
        return int(number) if number % 1 == 0 else float(number)
    return text


def validate_field_value(
    document: TomlDocument, problem_index: int | None, keys: Sequence[str], value: Any
) -> None:
    """Raise ProbgenError if `value` does not match the schema of the field at `keys`.

    Conflicts with the rest of the exam are reported by the preview instead.
    """
    definition = None if problem_index is None else get_problem_type(document, problem_index)
    fields = get_struct_fields(
        ExamSettings if problem_index is None else definition.options if definition else Options
    )
    field = fields[resolve_name("setting", keys[0], fields)]
    convert_field_value(
        replace_nested_value({}, keys[1:], value), field, SourceLocation(document.path, ())
    )
