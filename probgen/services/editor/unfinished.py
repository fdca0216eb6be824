"""Detection of the blanks in an exam's own parts and problem files, which must not be printed."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from probgen.errors import ErrorCode, ProbgenError
from probgen.inputs.toml_file import normalize_key
from probgen.services.editor.available_parts import find_available_parts
from probgen.services.editor.forms.custom_parts import build_preview_changes, list_part_requirements
from probgen.services.editor.forms.problem import get_problem_title
from probgen.services.editor.problem_schema import get_problem_file_name
from probgen.services.editor.questions.document import ProblemDocument, read_editable_document
from probgen.services.editor.questions.form import build_question_form
from probgen.services.editor.questions.trials import QuestionTrial, list_field_warnings
from probgen.services.editor.toml_document import TomlDocument


def _iter_unfinished_parts(document: TomlDocument, problem_index: int) -> Iterator[tuple[str, Any]]:
    """Yield the id and the table of each of the instructor's parts that has a blank."""
    parts = document.get_value(problem_index, "parts")
    for part_id, table in parts.items() if isinstance(parts, dict) else ():
        if list_part_requirements(table):
            available = find_available_parts(document, problem_index)
            if not available or normalize_key(part_id) not in available.ids:
                yield part_id, table


def build_exam_draft(document: TomlDocument) -> TomlDocument:
    """Return a copy of `document` whose unfinished parts can be previewed."""
    draft = document
    for index in range(len(document.problems)):
        for part_id, table in _iter_unfinished_parts(document, index):
            for key, value in build_preview_changes(table).items():
                draft = draft.replace_value(index, ["parts", part_id, key], value)
    return draft


def find_unfinished_problem(document: TomlDocument, problem_index: int) -> str:
    """Return a description of a problem's first blank, or of its problem file's error, or ""."""
    for _, table in _iter_unfinished_parts(document, problem_index):
        return f"A part is not finished. {next(iter(list_part_requirements(table).values()))}"
    if file_name := get_problem_file_name(document, problem_index):
        with suppress(ProbgenError):
            question = read_editable_document(document.path.parent / file_name)
            if isinstance(question, ProblemDocument):
                return QuestionTrial(
                    document.path.parent, question, document.get_table(None)
                ).describe_error()
    return ""


def iter_question_warnings(document: TomlDocument) -> Iterator[str]:
    """Yield the field warnings of each problem file that the exam `document` uses."""
    for index in range(len(document.problems)):
        if file_name := get_problem_file_name(document, index):
            with suppress(ProbgenError):
                question = read_editable_document(document.path.parent / file_name)
                if isinstance(question, ProblemDocument):
                    for warning in list_field_warnings(build_question_form(question)):
                        yield f"“{question.title}” › {warning}"


def require_finished_problems(document: TomlDocument) -> None:
    """Raise ProbgenError for the first problem of `document` that is not finished."""
    for index in range(len(document.problems)):
        if cause := find_unfinished_problem(document, index):
            raise ProbgenError(
                "“{number}. {title}”: {cause}",
                ErrorCode.MISSING_VALUE,
                number=index + 1,
                title=get_problem_title(document, index),
                cause=cause,
            )
