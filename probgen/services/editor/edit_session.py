"""Application of edits to an exam file's current content, with detection of conflicts."""

import os
import re
import shutil
import tempfile
import threading
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec import field

from probgen.errors import ErrorCode, ProbgenError, format_list
from probgen.inputs.toml_file import MAX_MEGABYTES
from probgen.services.editor import operations
from probgen.services.editor.attachments import validate_file_and_prune_settings
from probgen.services.editor.banks import operations as bank_operations
from probgen.services.editor.forms.custom_parts import NEW_PARTS
from probgen.services.editor.history import EditHistory, EditStep
from probgen.services.editor.problem_schema import (
    is_bank_problem,
    parse_number_input,
    validate_field_value,
)
from probgen.services.editor.questions import operations as question_operations
from probgen.services.editor.questions.document import ProblemDocument, Row, read_editable_document
from probgen.services.editor.questions.exam_updates import build_exam_steps, compute_row_changes
from probgen.services.editor.questions.values import read_row_values
from probgen.services.editor.side_effects import list_removed_settings
from probgen.services.editor.toml_document import TomlDocument

UNKNOWN_EDIT_MESSAGE = "that is no edit that this page knows. Reload it."
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f]")


class EditRequest(msgspec.Struct):
    """One edit of an exam file or a problem file, as sent by the page."""

    action: Literal[
        "set",
        "ask",
        "choice",
        "draw",
        "add",
        "add-part",
        "remove",
        "move",
        "undo",
        "redo",
        "drop",
        "add-bank",
        "choose",
    ] = field(name="do")
    problem: str | None = None
    """The name of the problem, which unlike its index is stable under reordering.

    In a problem file, the id of a row.
    """
    keys: list[str] = []
    value: Any = None
    is_number: bool = False
    is_pairs: bool = False
    """Whether `value` is a table, given as a list of its keys and values."""
    previous_value: Any = field(default=None, name="was")
    """The value that the field displayed before the edit."""
    group_id: str = field(default="", name="run")
    is_typed: bool = True
    """False for a selected value, whose group's earlier values are not rolled back."""


class EditResult(msgspec.Struct):
    """The state of the edited problem and field after an edit."""

    problem: str | None = None
    """The name of the problem after the edit."""
    value: Any = None
    removed_labels: list[str] = field(default_factory=list, name="removed")
    """The labels of the other settings that the edit removed."""
    notice: str = ""
    """A description of what the edit did, if the form does not show it."""


class EditConflictError(ProbgenError):
    """An error raised when another tab or program has changed the edited field or problem."""


class RejectedValueError(ProbgenError):
    """An error raised when a field's new value is invalid.

    `cause` is the validation error, and `saved` is the field's state after the rollback.
    """

    def __init__(self, cause: ProbgenError, saved: EditResult) -> None:
        super().__init__("{cause}", cause.code, cause=cause)
        self.cause, self.saved = cause, saved


def _require_writable(path: Path) -> None:
    if not os.access(path, os.W_OK):
        raise ProbgenError(
            "it is read-only. Allow changes to it, or edit a copy.",
            ErrorCode.IO_FAILURE,
            location=path,
        )


def write_toml_document(document: TomlDocument) -> None:
    """Write `document` atomically, preserving the file's mode and line endings."""
    path, text = document.path, document.text
    _require_writable(path)
    if len(text.encode()) > MAX_MEGABYTES * 10**6:
        raise ProbgenError(
            "the file may have {max_megabytes} MB. Shorten the text.",
            ErrorCode.LIMIT_EXCEEDED,
            max_megabytes=MAX_MEGABYTES,
        )
    has_crlf = b"\r" in path.read_bytes()
    descriptor, temp_path = tempfile.mkstemp(dir=path.parent, prefix=".", suffix=".draft")
    try:
        with os.fdopen(
            descriptor, "w", encoding="utf-8", newline="\r\n" if has_crlf else "\n"
        ) as file:
            file.write(text)
        shutil.copymode(path, temp_path)
        Path(temp_path).replace(path)
    finally:
        Path(temp_path).unlink(missing_ok=True)


def sanitize_value(value: Any) -> Any:
    """Return `value` with its strings in NFC, and without control characters or None items."""
    if isinstance(value, list):
        return [sanitize_value(item) for item in value if item is not None]
    if isinstance(value, dict):
        return {
            sanitize_value(key): sanitize_value(item)
            for key, item in value.items()
            if item is not None
        }
    if isinstance(value, str):
        return unicodedata.normalize("NFC", _UNPRINTABLE.sub("", value.replace("\u00a0", " ")))
    return value


def _list_changed_documents(steps: Iterable[EditStep]) -> list[TomlDocument]:
    return [step.after for step in steps if step.after != step.before]


class DocumentWriter:
    """A writer of edited files, which also updates the exams that use a problem file."""

    def __init__(self, read_exams: Callable[[], Iterable[TomlDocument]]) -> None:
        self._read_exams = read_exams

    def write_document(
        self,
        current: TomlDocument,
        updated: TomlDocument,
        *,
        is_row_edit: bool = False,
        reverted_steps: Sequence[EditStep] = (),
    ) -> list[EditStep]:
        """Replace `current` with `updated`, and return the steps of the exams that use it."""
        if updated.text == current.text:
            return []
        exam_steps = []
        if isinstance(current, ProblemDocument):
            question = ProblemDocument(updated.path, updated.text)
            changes = compute_row_changes(current, question, is_field_edit=not is_row_edit)
            if any(changes):
                exam_steps = build_exam_steps(self._read_exams(), question, changes, reverted_steps)
        changed_exams = _list_changed_documents(exam_steps)
        for exam in changed_exams:
            _require_writable(exam.path)
        for document in (updated, *changed_exams):
            write_toml_document(document)
        return exam_steps


class EditSession:
    """An editing session that applies edits, with an undo history per file and browser tab.

    `read_exams` returns the exams that an edit of a problem file is propagated to.
    """

    def __init__(self, read_exams: Callable[[], Iterable[TomlDocument]] = tuple) -> None:
        self._writer = DocumentWriter(read_exams)
        self.lock = threading.Lock()
        self.histories = defaultdict[tuple[Path, str], EditHistory](EditHistory)

    def apply_edit(self, path: Path, tab_id: str, edit: EditRequest) -> EditResult:
        """Apply `edit` to the file at `path`, and add it to the history of `tab_id`."""
        with self.lock:
            current, history = read_editable_document(path), self.histories[path, tab_id]
            if edit.action in ("undo", "redo"):
                history.revert_step(
                    current,
                    lambda result, step: self._writer.write_document(
                        current,
                        result,
                        is_row_edit=step.is_row_edit,
                        reverted_steps=step.exam_steps if step.is_row_edit else (),
                    ),
                    is_redo=edit.action == "redo",
                )
                return EditResult()
            # Rebasing can reorder the rows of a problem file, and a group relies on their order.
            can_rebase = not isinstance(current, ProblemDocument)
            group_step = history.resume_group(edit.group_id, current, can_rebase=can_rebase)
            if edit.action == "drop":
                _roll_back_group(self._writer, history, group_step, current)
                return EditResult()
            if isinstance(current, ProblemDocument):
                return _apply_question_edit(self._writer, history, group_step, current, edit)
            if edit.action == "add-bank":
                add = (
                    bank_operations.add_bank
                    if edit.keys == ["again"]
                    else bank_operations.add_or_replace_bank
                )
                change = add(current, str(edit.value))
                return _save_bank_change(history, current, change)
            if edit.problem is not None and edit.problem not in current.problem_names:
                if edit.action == "remove":
                    return EditResult()
                raise EditConflictError(
                    "that problem has been removed or renamed elsewhere.", ErrorCode.CONFLICT
                )
            problem_index = (
                None if edit.problem is None else current.problem_names.index(edit.problem)
            )
            if (
                problem_index is not None
                and edit.keys == ["file"]
                and edit.value
                and is_bank_problem(current, problem_index)
            ):
                change = bank_operations.replace_bank(current, [problem_index], str(edit.value))
                return _save_bank_change(history, current, change)
            if edit.action == "set":
                return _set_field(self._writer, history, group_step, current, problem_index, edit)
            before = group_step.before if group_step else current
            if edit.action == "add":
                after, problem_index = (
                    operations.add_problem(current, str(edit.value)),
                    len(current.problems),
                )
            else:
                after = _apply_problem_operation(before, problem_index or 0, edit)
            _save_step(history, EditStep(before, after, edit.group_id), current, group_step)
            edited_keys = ["multiple_choice"] if edit.action == "choice" else []
            removed_labels = (
                []
                if edit.action in ("choose", "add-part")
                else list_removed_settings(before, after, problem_index, edited_keys)
            )
            if edit.action in ("remove", "move") or problem_index is None:
                return EditResult(edit.problem, removed_labels=removed_labels)
            return EditResult(after.problem_names[problem_index], removed_labels=removed_labels)


def _save_step(
    history: EditHistory, step: EditStep, current: TomlDocument, group_step: EditStep | None = None
) -> None:
    if step.after != current:
        write_toml_document(step.after)
    history.push_step(step, group_step)


def _save_bank_change(
    history: EditHistory, current: TomlDocument, change: bank_operations.BankChange
) -> EditResult:
    after, index = change.document, change.problem_index
    _save_step(history, EditStep(current, after), current)
    return EditResult(
        after.problem_names[index], after.get_value(index, "file"), notice=change.notice
    )


def _apply_question_edit(
    writer: DocumentWriter,
    history: EditHistory,
    group_step: EditStep | None,
    current: ProblemDocument,
    edit: EditRequest,
) -> EditResult:
    """Apply `edit` to the problem file `current`, and return the state of the edited row."""
    row = current.find_row(edit.problem or "")
    if edit.problem and not row:
        raise EditConflictError("that has been removed or renamed elsewhere.", ErrorCode.CONFLICT)
    match edit.action, edit.keys:
        case "set", [_]:
            return _set_question_field(writer, history, group_step, current, row, edit)
        case "add", [kind]:
            after, row = question_operations.add_row(current, kind, str(edit.value or ""))
        case "remove", _ if row:
            after, row = question_operations.remove_row(current, row), None
        case "move", [direction] if row:
            after = question_operations.move_row(current, row, -1 if direction == "up" else 1)
        case _:
            raise ProbgenError(UNKNOWN_EDIT_MESSAGE, ErrorCode.UNKNOWN_NAME)
    exam_steps = writer.write_document(current, after, is_row_edit=True)
    history.push_step(EditStep(current, after, is_row_edit=True, exam_steps=exam_steps), None)
    result = EditResult(row.id if row else None)
    if exam_names := format_list(exam.path.name for exam in _list_changed_documents(exam_steps)):
        result.notice = (
            f"That part’s settings were removed from {exam_names} too."
            if edit.action == "remove"
            else f"The new part is asked in {exam_names} too."
        )
    return result


def _set_question_field(
    writer: DocumentWriter,
    history: EditHistory,
    group_step: EditStep | None,
    current: ProblemDocument,
    row: Row | None,
    edit: EditRequest,
) -> EditResult:
    """Write the value of `edit`, even an invalid one, unless the file cannot represent it."""
    (key,) = edit.keys

    def find_row(document: ProblemDocument) -> Row | None:
        """Return the edited row, whose name may differ in `document`."""
        rows = (
            other
            for other in document.rows
            if row and (other.section, other.position) == (row.section, row.position)
        )
        return next(rows, None)

    def read_field(document: ProblemDocument) -> EditResult:
        match = find_row(document)
        return EditResult(match.id if match else None, read_row_values(document, match).get(key))

    # A name is changed from its value before the typing began, so no prefix captures references.
    before = ProblemDocument(current.path, (group_step.before if group_step else current).text)
    try:
        value = _parse_edit_value(edit)
        if msgspec.to_builtins(read_field(current).value) not in (edit.previous_value, value):
            raise EditConflictError("this was changed elsewhere meanwhile.", ErrorCode.CONFLICT)
        after = question_operations.update_field(before, find_row(before), key, value)
        writer.write_document(current, after)
        history.push_step(EditStep(before, after, edit.group_id), group_step)
    except EditConflictError:
        raise
    except ProbgenError as error:
        restored = _roll_back_group(writer, history, group_step, current)
        raise RejectedValueError(
            error, read_field(ProblemDocument(current.path, restored.text))
        ) from None
    result = read_field(after)
    # A rejected list is stored as typed, so it still has its percent signs.
    is_parsed_list = key in ("choose", "values") and "%" not in str(result.value)
    if row and row.section == "givens" and (edit.is_number or is_parsed_list):
        result.notice = _describe_percent_input(edit.value, row.name)
    return result


def _describe_percent_input(value: Any, name: str = "") -> str:
    """Return how a percentage in `value` is stored, and how the given `name` prints it, or ""."""
    match = re.search(r"(?<![\d.,])(?:\d+(?:[.,]\d+)?|\.\d+) ?%", str(value))
    if not match or isinstance(number := parse_number_input(match[0]), str):
        return ""
    notice = f"{match[0]} is stored as {number}."
    return f"{notice} Write {{{{{name}|percent}}}} to print it as {match[0]}." if name else notice


def _roll_back_group(
    writer: DocumentWriter, history: EditHistory, group_step: EditStep | None, current: TomlDocument
) -> TomlDocument:
    """Revert the changes that `group_step` saved, and return the resulting document."""
    if not group_step:
        return current
    writer.write_document(current, group_step.before)
    history.push_step(EditStep(current, current), group_step)
    return group_step.before


def _set_field(
    writer: DocumentWriter,
    history: EditHistory,
    group_step: EditStep | None,
    current: TomlDocument,
    problem_index: int | None,
    edit: EditRequest,
) -> EditResult:
    """Write the value of `edit` to the file, and return the field's new state.

    An invalid value raises RejectedValueError. If it was typed, the intermediate values that its
    edit group saved are rolled back first.
    """

    def read_field(document: TomlDocument) -> EditResult:
        name = None if problem_index is None else document.problem_names[problem_index]
        return EditResult(name, document.get_value(problem_index, *edit.keys))

    if not edit.keys:
        raise ProbgenError("no setting is named.", ErrorCode.MISSING_VALUE)
    before, field_path = (
        group_step.before if group_step else current,
        (problem_index, tuple(edit.keys)),
    )
    # Starting before the field's earlier values restores whatever those had removed.
    origin = history.find_document_before_field_edits(field_path, current) or before
    try:
        value = _parse_edit_value(edit)
        if msgspec.to_builtins(current.get_value(problem_index, *edit.keys)) not in (
            edit.previous_value,
            value,
        ):
            raise EditConflictError("this was changed elsewhere meanwhile.", ErrorCode.CONFLICT)
        after = origin
        if value is not None:
            validate_field_value(current, problem_index, edit.keys, value)
            after = validate_file_and_prune_settings(after, problem_index, edit.keys, value)
        after = operations.update_setting(after, problem_index, edit.keys, value)
        if after != current:
            write_toml_document(after)
    except EditConflictError:
        raise
    except ProbgenError as error:
        restored = (
            _roll_back_group(writer, history, group_step, current) if edit.is_typed else current
        )
        raise RejectedValueError(error, read_field(restored)) from None
    history.push_step(EditStep(before, after, edit.group_id, field_path, origin), group_step)
    result = read_field(after)
    result.removed_labels = list_removed_settings(before, after, problem_index, edit.keys)
    if edit.is_number and not isinstance(result.value, str):
        result.notice = _describe_percent_input(edit.value)
    return result


def _parse_edit_value(edit: EditRequest) -> Any:
    value = sanitize_value(edit.value)
    if value is None:
        return None
    if edit.is_pairs:
        pairs = msgspec.convert(value, list[tuple[str, str]])
        if len(dict(pairs)) < len(pairs):
            raise ProbgenError(
                "two rows have the same formula. Give each row its own.", ErrorCode.CONFLICT
            )
        return dict(pairs)
    if not edit.is_number:
        return value
    if isinstance(value, list):
        return [parse_number_input(str(item)) for item in value]
    number = parse_number_input(str(value))
    # A text `answer` is valid too, but would turn a number part into a written one.
    if isinstance(number, str) and edit.keys[-1] == "answer":
        raise ProbgenError("this must be a number.", ErrorCode.INVALID_VALUE)
    return number


def _apply_problem_operation(
    document: TomlDocument, problem_index: int, edit: EditRequest
) -> TomlDocument:
    match edit.action, edit.keys:
        case "ask", [part]:
            return operations.set_part_asked(
                document, problem_index, part, is_asked=bool(edit.value)
            )
        case "choice", [part]:
            return operations.set_part_multiple_choice(
                document, problem_index, part, is_choice=bool(edit.value)
            )
        case "add-part", [kind] if kind in NEW_PARTS:
            return operations.add_custom_part(document, problem_index, kind)
        case "choose", [kind, *names]:
            return bank_operations.update_choice(
                document, problem_index, kind, names, is_chosen=bool(edit.value)
            )
        case "draw", _:
            return operations.increment_draw_option(document, problem_index)
        case "remove", _:
            return operations.remove_problem(document, problem_index)
        case "move", [direction]:
            return operations.move_problem(document, problem_index, -1 if direction == "up" else 1)
    raise ProbgenError(UNKNOWN_EDIT_MESSAGE, ErrorCode.UNKNOWN_NAME)
