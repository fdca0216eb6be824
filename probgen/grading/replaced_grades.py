"""Formats notes on the grades that an instructor's imported files replaced."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from probgen.errors import format_list
from probgen.grading.decisions import UNREADABLE_VALUE, Decision, GradeDecision
from probgen.grading.grade_changes import GradeCell
from probgen.grading.gradebook import Gradebook
from probgen.grading.matching.sheet_index import SheetIndex
from probgen.grading.resolved_submission import ResolvedSubmission
from probgen.grading.results import compute_student_result, compute_target_hash
from probgen.model.grading import (
    DecisionKeyword,
    EditedGradeRow,
    PartGrade,
    format_points,
    to_points,
)

MAX_SEPARATE_NOTES = 5
"""If a file replaces more grades than this, they are listed in a single note."""


class GradeReplacementLog:
    """A log of the grades that imported rows replace, for the summary."""

    def __init__(self, gradebook: Gradebook, sheet_index: SheetIndex) -> None:
        self._mistake_credit = gradebook.get_mistake_credit(sheet_index)
        self._grades: dict[str, dict[str, PartGrade]] = {}
        """The grades before this import, by decision key and label."""
        self._by_file = defaultdict[str, list[tuple[str, str, str]]](list)
        """The (part, old grade, new grade) of each replacement, by file."""
        self._unmatched_files: set[str] = set()
        self._suspended_parts = defaultdict[str, list[str]](list)
        """By file, the graded parts whose points a class-wide action determines."""

    def add_decision(
        self,
        row: EditedGradeRow,
        decision: Decision,
        previous_value: str,
        resolved: ResolvedSubmission | None,
    ) -> None:
        """Log `decision` if it replaces a grade.

        `previous_value` is the value of the last decision on the same target, or the undo keyword.
        """
        old_value, new_value = previous_value, decision.value_text
        is_unmatched = isinstance(row, GradeCell) and not row.is_from_copy
        if (
            isinstance(decision, GradeDecision)
            and decision.points is not None
            and resolved
            and decision.label in resolved.sheet.parts
        ):
            if decision.target_hash != compute_target_hash(resolved, decision.label):
                return
            grade = self._get_grade(resolved, decision.label)
            if grade.is_suspended:
                self._suspended_parts[row.file].append(f"{decision.label} of {decision.student}")
                return
            old_value = format_points(grade.points) or (
                "empty" if is_unmatched else DecisionKeyword.UNDO
            )
            scale = grade.part.points / decision.max_points if decision.max_points else 1
            new_value = format_points(to_points(decision.points * scale))
        if old_value not in (new_value, DecisionKeyword.UNDO, UNREADABLE_VALUE):
            part = f"{decision.label} of {decision.student}"
            self._by_file[row.file].append((part, old_value, new_value))
            if is_unmatched:
                self._unmatched_files.add(row.file)

    def _get_grade(self, resolved: ResolvedSubmission, label: str) -> PartGrade:
        if resolved.decision_key not in self._grades:
            grades = compute_student_result(resolved, self._mistake_credit).marks
            self._grades[resolved.decision_key] = {grade.part.label: grade for grade in grades}
        return self._grades[resolved.decision_key][label]

    def iter_notes(self) -> Iterator[str]:
        """Yield the notes on the logged replacements, file by file."""
        for file, parts in self._suspended_parts.items():
            yield (
                f"{Path(file).name}: these marks are kept, but do not count while their part is "
                f"dropped or everyone has its points: {format_list(parts)}."
            )
        for file, changes in self._by_file.items():
            name = Path(file).name
            details = ", ".join(f"{part} from {old} to {new}" for part, old, new in changes)
            if file in self._unmatched_files:
                yield (
                    f"{name} matches no marks.csv of this exam, and may be another exam's. It "
                    f'changed these marks: {details}. "{DecisionKeyword.UNDO}" in marks.csv '
                    "takes a mark back."
                )
            elif len(changes) > MAX_SEPARATE_NOTES:
                yield f"{name} changed these marks: {details}."
            else:
                for part, old, new in changes:
                    yield f"Your mark for {part} is now {new}, not {old}."
