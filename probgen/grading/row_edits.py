"""Handles edits to a row of to-mark.csv other than a new grade or comment."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from probgen.answer_kinds.base import AmbiguousAnswerError
from probgen.answer_kinds.registry import get_answer_kind
from probgen.engine.numeric.spreadsheet_dates import parse_serial_date
from probgen.errors import format_list
from probgen.grading.decisions import AnswerCorrection, build_common_decision_fields
from probgen.grading.edit_notes import describe_emptied_grades
from probgen.grading.grade_changes import is_same_grade
from probgen.grading.gradebook import Gradebook
from probgen.grading.resolved_submission import ResolvedSubmission
from probgen.grading.results import compute_target_hash, replace_target_answer
from probgen.grading.scoring.answer_parser import (
    check_not_converted_by_spreadsheet,
)
from probgen.model.grading import (
    MAX_CELL_LENGTH,
    MAX_QUOTED_LENGTH,
    SCAN_ANSWER_PREFIX,
    EditedGradeRow,
    ExportedRow,
)


class RowEditImporter:
    """Imports unambiguous answer corrections, and describes every other edit."""

    def __init__(self, gradebook: Gradebook) -> None:
        self._gradebook = gradebook
        self._corrections: list[str] = []
        # Each maps a file's name to its affected cells.
        self._emptied_grades = defaultdict[str, list[str]](list)
        self._emptied_comments = defaultdict[str, list[str]](list)
        self._edited_answers = defaultdict[str, list[str]](list)
        self._edited_maxima = defaultdict[str, list[str]](list)

    def import_row(
        self, row: EditedGradeRow, exported: ExportedRow, resolved: ResolvedSubmission | None
    ) -> None:
        """Compare `row` with its `exported` values, and import or log each difference."""
        file_name, cell = Path(row.file).name, f"{row.label} of {exported.student}"
        if exported.value and not row.value:
            self._emptied_grades[file_name].append(cell)
        if exported.comment and row.has_comment_column and not row.comment:
            self._emptied_comments[file_name].append(cell)
        if not resolved or row.label not in resolved.sheet.parts:
            return
        is_other_max = row.max_points and row.max_points not in resolved.get_possible_max_points(
            row.label
        )
        if is_other_max and exported.target_hash == compute_target_hash(resolved, row.label):
            self._edited_maxima[file_name].append(cell)
        answer = row.answer
        if answer is None or not _is_edited_answer(answer, exported):
            return
        if is_same_grade(answer, resolved.answer_texts.get(row.label, "")):
            return
        if _is_safe_correction(row, exported, resolved):
            fields = build_common_decision_fields(
                exported, self._gradebook.last_batch_number, source_file=file_name
            )
            self._gradebook.add_decision(
                AnswerCorrection(**fields, label=row.label, answer=exported.answer, text=answer)
            )
            self._corrections.append(f'{cell} is now "{answer}", not "{exported.answer}".')
        else:
            self._edited_answers[file_name].append(f'{cell} ("{answer[:40]}")')

    def iter_notes(self) -> Iterator[str]:
        """Yield the notes on ignored edits, then those on imported corrections."""
        for file_name, cells in self._emptied_grades.items():
            yield describe_emptied_grades(file_name, cells)
        for file_name, cells in self._emptied_comments.items():
            yield (
                f"{file_name}: an empty cell changes no comment, so these were kept: "
                f'{format_list(cells)}. Type "-" to delete a comment.'
            )
        for file_name, cells in self._edited_answers.items():
            yield (
                f"{file_name}: these changes to the answer column were not entered: "
                f"{format_list(cells)}. Correct an answer in your table of answers, "
                "such as entry.csv, "
                "and grade that table. Or give the part a mark."
            )
        for file_name, cells in self._edited_maxima.items():
            yield (
                f'{file_name}: the "out of" column was not entered for {format_list(cells)}. '
                "Change a part's points for the whole class in the browser's Mark view, or edit "
                "the exam, build it again and name that paper."
            )
        yield from self._corrections


def _is_converted_by_spreadsheet(text: str) -> bool:
    """Return whether `text` is a date, a date's serial number or a spreadsheet's error value."""
    try:
        check_not_converted_by_spreadsheet(text)
    except AmbiguousAnswerError:
        return True
    return parse_serial_date(text) is not None


def _is_edited_answer(answer: str, exported: ExportedRow) -> bool:
    """Return whether `answer` differs from `exported.answer`, ignoring spreadsheet formatting."""
    if answer.startswith(SCAN_ANSWER_PREFIX):
        return False
    if len(exported.answer) == MAX_QUOTED_LENGTH:
        is_same = replace_target_answer(exported.target_hash, answer) == exported.target_hash
        return not is_same and len(answer) <= MAX_CELL_LENGTH
    return not (is_same_grade(answer, exported.answer) or _is_converted_by_spreadsheet(answer))


def _is_safe_correction(
    row: EditedGradeRow, exported: ExportedRow, resolved: ResolvedSubmission
) -> bool:
    """Return whether `row` only replaces a spreadsheet-converted answer with a plain number.

    A row with a grade or comment is excluded, because the correction would invalidate them.
    """
    return (
        get_answer_kind(resolved.sheet.parts[row.label][1]).is_numeric
        and row.label not in resolved.page_ids
        and not (row.value or row.comment or exported.value or exported.comment)
        and exported.target_hash == compute_target_hash(resolved, row.label)
        and _is_converted_by_spreadsheet(exported.answer)
        and bool(re.fullmatch(r"[-−]?[0-9]{0,15}[.,/]?[0-9]{1,15}", row.answer or ""))
    )
