"""The preview and the check of a problem file, as the only problem of a trial exam."""

import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import tomlkit

from probgen.errors import ErrorCode, PartId, ProbgenError
from probgen.inputs.exam.loader import Exam, parse_exam
from probgen.inputs.toml_file import SourceLocation, iter_strings
from probgen.services.building.exam_metadata import generate_sample_problems
from probgen.services.check import run_check
from probgen.services.editor.field_errors import FieldError, WebMessageFormatter, find_field_at_line
from probgen.services.editor.forms.custom_parts import normalize_table_keys
from probgen.services.editor.forms.fields import FormField
from probgen.services.editor.forms.titles import DisplayTitles
from probgen.services.editor.preview import PreviewRenderer, VersionPreview
from probgen.services.editor.questions.check_summary import CheckSummary, summarize_check
from probgen.services.editor.questions.document import PART_SECTION, ProblemDocument
from probgen.services.editor.questions.draft import build_preview_draft
from probgen.services.editor.questions.form import QuestionForm, RowForm, build_question_form
from probgen.services.editor.questions.terms import translate_message

PREVIEW_VERSION_COUNT = 10
CHECK_VERSION_COUNT = 200
TRIAL_PROBLEM_ID = "question"
INHERITED_SETTINGS = ("title", "course", "paper", "notation", "scenarios")
"""The settings that a trial takes from the exam from which the question was opened."""


class _QuestionTitles(DisplayTitles):
    """The letters of a problem file's parts."""

    def __init__(self, document: ProblemDocument) -> None:
        self._document = document

    def get_part_label(self, problem_id: str, part_id: str) -> str:
        row = self._document.find_row(f"{PART_SECTION}:{part_id}")
        return row.label if row else ""


def describe_unfinished_field(form: QuestionForm) -> str:
    """Return the name and the error or requirement of the first field that has one, or ""."""
    return next(
        (
            f"{_format_field_name(row, field)}: {field.error or field.requirement}"
            for row, field in form.iter_fields()
            if field.error or field.requirement
        ),
        "" if any(row.kind for row in form.rows) else "It needs a part.",
    )


def list_field_warnings(form: QuestionForm) -> list[str]:
    """Return the name and the warning of each field that has one."""
    return [
        f"{_format_field_name(row, field)}: {field.warning}"
        for row, field in form.iter_fields()
        if field.warning
    ]


def _format_field_name(row: RowForm | None, field: FormField) -> str:
    if not row:
        return field.label
    return f"{f'Part {row.label}' if row.kind else f'“{row.label}”'} › {field.label}"


class QuestionTrial:
    """A trial exam in `root_directory` that has one problem file, and `exam_settings`."""

    def __init__(
        self, root_directory: Path, document: ProblemDocument, exam_settings: dict[str, Any]
    ) -> None:
        self._root_directory, self._document = root_directory, document
        self._form = build_question_form(document)
        settings = normalize_table_keys(exam_settings)
        self._settings = {"title": "Preview"} | {
            key: settings[key] for key in INHERITED_SETTINGS if key in settings
        }

    def render_preview(
        self, renderer: PreviewRenderer, version_index: int, documents: list[str]
    ) -> VersionPreview | FieldError:
        """Return one version of the question, with blanks for what is unfinished, or its error."""
        draft = self._document
        try:
            if describe_unfinished_field(self._form):
                draft = build_preview_draft(self._document, self._form)
            with _create_temporary_file(draft.path.parent, draft.text) as path:
                draft = ProblemDocument(path, draft.text)
                preview = renderer(
                    self._load_exam(path),
                    version_index,
                    documents,
                    has_problem_notes=True,
                )
        except ProbgenError as error:
            return self._locate_error(error, draft)
        preview.notes = [self._format_message(note, draft) for note in preview.notes]
        return preview

    def run_check(self) -> CheckSummary:
        """Generate and validate `CHECK_VERSION_COUNT` versions of the question."""
        document = self._document
        if unfinished := describe_unfinished_field(self._form):
            return CheckSummary(False, "The question is not finished.", [unfinished])
        text = tomlkit.dumps(self._build_exam_table(document.path))
        try:
            with _create_temporary_file(self._root_directory, text) as path:
                # A worker process would not be restricted to the served directory.
                report, notes = run_check(path, CHECK_VERSION_COUNT, 1, None)
        except ProbgenError as error:
            message = self._locate_error(error, document).message
            return CheckSummary(False, "The question cannot be drawn.", [message])
        return summarize_check(
            report.problems[0],
            notes,
            document,
            lambda message: self._format_message(message, document),
        )

    def describe_error(self) -> str:
        """Return why the question cannot be generated by itself, or ""."""
        if unfinished := describe_unfinished_field(self._form):
            return f"This question is not finished. {unfinished}"
        try:
            generate_sample_problems(self._load_exam(self._document.path))
        except ProbgenError as error:
            field_error = self._locate_error(error, self._document)
            row = self._document.find_row(field_error.problem or "")
            return (
                f"“{row.label}”: {field_error.message}"
                if row and not row.is_part
                else field_error.message
            )
        return ""

    def _load_exam(self, problem_path: Path) -> Exam:
        location = SourceLocation(self._root_directory / "preview.toml", ())
        return parse_exam(self._build_exam_table(problem_path), location)

    def _build_exam_table(self, problem_path: Path) -> dict[str, Any]:
        problem = {"type": str(problem_path), "id": TRIAL_PROBLEM_ID}
        return self._settings | {
            "seed": "trial",
            "versions": PREVIEW_VERSION_COUNT,
            "problem": [problem],
        }

    def _format_message(self, message: Any, document: ProblemDocument) -> str:
        """Return `message` for the page, without the names of the trial's files and problem."""
        formatter = WebMessageFormatter(
            self._root_directory, titles=_QuestionTitles(self._document)
        )
        text = formatter.format_value(message)
        text = re.sub(rf'(?:^|: ).*?problem "{TRIAL_PROBLEM_ID}": |^{TRIAL_PROBLEM_ID}: ', "", text)
        text = re.sub(rf"{re.escape(str(document.path))}(?:, line \d+)?: ", "", text)
        text = translate_message(text, [row.name for row in self._document.rows])
        return formatter.format_sentence(text).replace(document.path.name, "this question")

    def _locate_error(self, error: ProbgenError, draft: ProblemDocument) -> FieldError:
        """Return `error` at the field or the row of the form that caused it."""
        for row_form, field in self._form.iter_fields():
            if field.error and not field.undefined_names:
                return FieldError(field.error, row_form.id if row_form else None, (*field.keys,))
        line_number = next(
            (item.line for item in reversed(error.locations) if item.file == draft.path), 0
        )
        part_index, keys = find_field_at_line(draft, line_number)
        part_id = next((item.part for item in error.locations if item.part), "")
        row = draft.find_row(f"{PART_SECTION}:{part_id}")
        if part_index is not None:
            row = next(row for row in draft.rows if row.is_part and row.position == part_index)
        elif len(keys) > 1 and not row:
            row = draft.find_row(f"{keys[0].lower()}:{keys[1]}")
        other_files = (
            item for item in error.locations if item.file and item.file.suffix != ".toml"
        )
        message = self._format_message(error.copy_with_locations(*other_files), draft)
        if row:
            return FieldError(message, row.id, (error.part_key,) if error.part_key else ())
        if keys:
            return FieldError(message, None, (keys[0].lower(),))
        return self._find_quoted_field(message) or FieldError(message, self._find_named_part(error))

    def _find_quoted_field(self, message: str) -> FieldError | None:
        """Return `message` at the field with the longest formula or picture name that it quotes."""
        text = "".join(message.split())
        matches: list[tuple[int, RowForm | None, FormField]] = []
        for row, field in self._form.iter_fields():
            for _, source in iter_strings(field.value):
                quotes = re.findall(r"\]\(<?([^)>]+)", source) if field.takes_pictures else []
                if field.syntax == "formula" and not source.isidentifier():
                    quotes = [source]
                matches += (
                    (len(quote), row, field)
                    for quote in quotes
                    if len(quote) > 2 and "".join(quote.split()) in text
                )
        if not matches:
            return None
        _, row, field = max(matches, key=lambda match: match[0])
        return FieldError(message, row.id if row else None, (*field.keys,))

    def _find_named_part(self, error: ProbgenError) -> str | None:
        """Return the id of the row of the part that `error` names, or None."""
        parameters = getattr(error.message, "parameters", {}).values()
        rows = (
            self._document.find_row(f"{PART_SECTION}:{value}")
            for value in parameters
            if isinstance(value, PartId)
        )
        return next((row.id for row in rows if row), None)


@contextmanager
def _create_temporary_file(directory: Path, text: str) -> Iterator[Path]:
    """Yield a hidden TOML file with `text`. It is in `directory`, which its paths start from."""
    try:
        descriptor, name = tempfile.mkstemp(dir=directory, prefix=".trial-", suffix=".toml")
    except OSError as error:
        raise ProbgenError(
            "the folder cannot be written to ({cause}).", ErrorCode.IO_FAILURE, cause=error.strerror
        ) from None
    try:
        with os.fdopen(descriptor, "w", encoding="utf-8") as file:
            file.write(text)
        yield Path(name)
    finally:
        Path(name).unlink(missing_ok=True)
