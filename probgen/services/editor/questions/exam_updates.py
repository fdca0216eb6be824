"""Propagation of a problem file's added, removed and renamed rows to the exams that use it."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from probgen.errors import ProbgenError, prepend_error_location
from probgen.inputs.toml_file import normalize_key
from probgen.services.editor.available_parts import normalize_part_ids
from probgen.services.editor.forms.custom_parts import generate_part_id
from probgen.services.editor.history import EditStep
from probgen.services.editor.operations import remove_part_references
from probgen.services.editor.problem_schema import get_problem_file_name
from probgen.services.editor.questions.document import ProblemDocument
from probgen.services.editor.questions.references import create_renamers, rewrite_sources
from probgen.services.editor.toml_document import TomlDocument

_PART_ID_LISTS = ("ask", "multiple_choice")
_PART_ID_TABLES = ("points", "parts")


class RowChanges(NamedTuple):
    """The changes of a problem file that an exam's settings depend on. Ids are normalized."""

    removed_ids: Sequence[str] = ()
    added_ids: Sequence[str] = ()
    renamed_id: tuple[str, str] | None = None
    """The old and the new id of a part."""
    renamed_name: tuple[str, str] | None = None
    """The old and the new name of a given, a word or a formula."""


def compute_row_changes(
    old: ProblemDocument, new: ProblemDocument, *, is_field_edit: bool
) -> RowChanges:
    """Return the changes from `old` to `new`. Only a field edit renames a row."""

    def list_missing_names(source: ProblemDocument, target: ProblemDocument) -> list[str]:
        return [row.name for row in source.rows if not (row.is_part or target.find_row(row.id))]

    removed_ids = [part_id for part_id in old.part_ids if part_id not in new.part_ids]
    added_ids = [part_id for part_id in new.part_ids if part_id not in old.part_ids]
    if not is_field_edit:
        return RowChanges(removed_ids, added_ids)
    name_pairs = zip(list_missing_names(old, new), list_missing_names(new, old), strict=False)
    return RowChanges(
        renamed_id=next(zip(removed_ids, added_ids, strict=False), None),
        renamed_name=next(name_pairs, None),
    )


def build_exam_steps(
    exams: Iterable[TomlDocument],
    question: ProblemDocument,
    changes: RowChanges,
    reverted_steps: Sequence[EditStep] = (),
) -> list[EditStep]:
    """Return a step for each of `exams` that uses `question`, with its `changes` applied.

    A step may change nothing: it still records which parts were asked, for an undo.
    `reverted_steps` are the exams' steps of the edit that is being undone or redone.
    """
    steps = []
    for exam in exams:
        if not (indexes := _find_problem_indexes(exam, question)):
            continue
        reverted = next((step for step in reverted_steps if step.after.path == exam.path), None)
        updated = exam
        if reverted and reverted.after == exam:
            updated = reverted.before
        else:
            with prepend_error_location(exam.path):
                for index in indexes:
                    updated = _update_problem(updated, index, changes)
                    if reverted and exam.problem_names[index] in reverted.after.problem_names:
                        old_index = reverted.after.problem_names.index(exam.problem_names[index])
                        for part_id in changes.added_ids:
                            updated = _restore_part(
                                updated, index, part_id, reverted.before, old_index
                            )
        steps.append(EditStep(exam, updated))
    return steps


def _find_problem_indexes(exam: TomlDocument, question: ProblemDocument) -> list[int]:
    """Return the indexes of the problems of `exam` whose type is `question`."""
    indexes = []
    with suppress(ProbgenError):
        for index in range(len(exam.problems)):
            with suppress(OSError, ValueError):
                file_name = get_problem_file_name(exam, index)
                if file_name and (exam.path.parent / file_name).samefile(question.path):
                    indexes.append(index)
    return indexes


def _update_problem(exam: TomlDocument, index: int, changes: RowChanges) -> TomlDocument:
    for part_id in changes.removed_ids:
        exam = _remove_part(exam, index, part_id)
    for part_id in changes.added_ids:
        exam = _set_listed(_release_part_id(exam, index, part_id), index, "ask", part_id)
    if changes.renamed_id:
        old_id, new_id = changes.renamed_id
        exam = _rename_part(_release_part_id(exam, index, new_id), index, old_id, new_id)
    if changes.renamed_name:
        exam = _rename_quantity(exam, index, *changes.renamed_name)
    return exam


def _set_listed(
    exam: TomlDocument, index: int, key: str, part_id: str, *, is_listed: bool = True
) -> TomlDocument:
    """Add `part_id` to the list at `key`, or remove it. An absent list stays absent."""
    part_ids = exam.get_value(index, key)
    if not isinstance(part_ids, list) or (part_id in normalize_part_ids(part_ids)) == is_listed:
        return exam
    other_ids = [item for item in part_ids if normalize_key(str(item)) != part_id]
    return exam.replace_value(index, [key], other_ids + [part_id] * is_listed)


def _remove_part(exam: TomlDocument, index: int, part_id: str) -> TomlDocument:
    exam = remove_part_references(exam, index, [part_id])
    return _set_listed(exam, index, "ask", part_id, is_listed=False)


def _release_part_id(exam: TomlDocument, index: int, part_id: str) -> TomlDocument:
    """Return `exam` without settings at `part_id`. A part that the exam defines gets a new id."""
    if exam.get_value(index, "parts", part_id, "prompt") is None:
        return _remove_part(exam, index, part_id)
    used_ids = normalize_part_ids(exam.get_value(index, "parts"))
    return _rename_part(exam, index, part_id, generate_part_id(used_ids))


def _set_part_settings(
    exam: TomlDocument, index: int, key: str, part_id: str, settings: Any
) -> TomlDocument:
    """Write `settings` key by key, so that a table of them gets its own header."""
    if not isinstance(settings, dict):
        return exam.replace_value(index, [key, part_id], settings)
    for name, value in settings.items():
        exam = exam.replace_value(index, [key, part_id, name], value)
    return exam


def _rename_part(exam: TomlDocument, index: int, old_id: str, new_id: str) -> TomlDocument:
    for key in _PART_ID_LISTS:
        if isinstance(part_ids := exam.get_value(index, key), list):
            renamed = [new_id if normalize_key(str(item)) == old_id else item for item in part_ids]
            exam = exam.replace_value(index, [key], renamed)
    for key in _PART_ID_TABLES:
        if (settings := exam.get_value(index, key, old_id)) is not None:
            exam = _set_part_settings(exam, index, key, new_id, settings)
            exam = exam.replace_value(index, [key, old_id], None)
    for part_id in normalize_part_ids(exam.get_value(index, "parts")):
        if normalize_key(str(exam.get_value(index, "parts", part_id, "after"))) == old_id:
            exam = exam.replace_value(index, ["parts", part_id, "after"], new_id)
    return exam


def _rename_quantity(exam: TomlDocument, index: int, old_name: str, new_name: str) -> TomlDocument:
    """Rename a quantity in the placeholders and formulas that the exam adds to a problem."""
    renamers = create_renamers(old_name, new_name)
    opening = rewrite_sources(exam.get_value(index, "opening"), *renamers)
    exam = exam.replace_value(index, ["opening"], opening)
    for part_id in normalize_part_ids(exam.get_value(index, "parts")):
        settings = rewrite_sources(exam.get_value(index, "parts", part_id), *renamers)
        exam = _set_part_settings(exam, index, "parts", part_id, settings)
    return exam


def _restore_part(
    exam: TomlDocument, index: int, part_id: str, old_exam: TomlDocument, old_index: int
) -> TomlDocument:
    """Return `exam` with the settings that `part_id` had in a problem of `old_exam`."""
    for key in _PART_ID_TABLES:
        if (settings := old_exam.get_value(old_index, key, part_id)) is not None:
            exam = _set_part_settings(exam, index, key, part_id, settings)
    if isinstance(asked_ids := old_exam.get_value(old_index, "ask"), list):
        is_asked = part_id in normalize_part_ids(asked_ids)
        exam = _set_listed(exam, index, "ask", part_id, is_listed=is_asked)
    if part_id in normalize_part_ids(old_exam.get_value(old_index, "multiple_choice")):
        choice_ids = exam.get_value(index, "multiple_choice") or []
        if isinstance(choice_ids, list):
            exam = exam.replace_value(index, ["multiple_choice"], [*choice_ids, part_id])
    return exam
