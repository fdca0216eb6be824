"""Validates the rows that an instructor filled in, and stores them as gradebook decisions."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from msgspec.structs import replace

from probgen.engine.numeric.number_parser import parse_unambiguous_number
from probgen.engine.numeric.spreadsheet_dates import is_date_text, parse_serial_date
from probgen.errors import ErrorCode, Message, ProbgenError, prepend_error_location
from probgen.grading.decisions import (
    Decision,
    GradeDecision,
    GradeValue,
    UnreadableGrade,
    build_common_decision_fields,
)
from probgen.grading.grade_changes import GradeChange, GradeChangeDetector
from probgen.grading.gradebook import Gradebook
from probgen.grading.replaced_grades import GradeReplacementLog
from probgen.grading.results import (
    compute_target_hash,
)
from probgen.grading.review_replies import create_review_decision
from probgen.grading.row_edits import RowEditImporter
from probgen.grading.submission_resolver import SubmissionResolver
from probgen.model.codes import normalize_code
from probgen.model.grading import (
    CLASS_REVIEW_KINDS,
    MAX_QUOTED_LENGTH,
    UNASSIGNED_REVIEW_KINDS,
    UNKNOWN_MAX_POINTS,
    DecisionKeyword,
    EditedGradeRow,
    ExportedRow,
    ReviewItemKind,
    find_review_kind,
    format_points,
    format_scan_reference,
)
from probgen.model.name_matching import compute_id_keys


class DecisionImporter:
    """An importer of edited rows as decisions. An invalid row aborts the whole import."""

    def __init__(self, gradebook: Gradebook) -> None:
        self.gradebook = gradebook
        self.notes: list[str | Message] = []
        self._imported_decisions: dict[tuple[str, str, str], tuple[Decision, EditedGradeRow]] = {}

    def import_rows(self, rows: Iterable[EditedGradeRow], resolver: SubmissionResolver) -> bool:
        """Store a decision for each changed row, and return whether any decision was added."""
        initial_count = len(self.gradebook.decisions)
        current_values = {
            _get_target_key(decision): decision.value_text
            for decision in self.gradebook.decisions
            if decision.value_text
        }
        exported_rows = {row: self._find_exported_row(row, resolver) for row in rows}
        self._import_row_edits(exported_rows, resolver)
        filled_rows = [
            (row, exported) for row, exported in exported_rows.items() if row.value or row.comment
        ]
        current_grades = {
            _get_target_key(decision): decision.value_text
            for decision in self.gradebook.decisions
            if isinstance(decision, GradeDecision)
            and decision.value_text
            and not _get_unreadable_text(decision)
        }
        detector = GradeChangeDetector(
            self.gradebook,
            self.notes,
            lambda row: current_grades.get((row.key, row.label, row.target_hash), ""),
        )
        changes = detector.iter_changes(filled_rows)
        replacements = GradeReplacementLog(self.gradebook, resolver.sheet_index)
        for change in changes:
            row = change.row
            with prepend_error_location(row.location):
                decision = self._create_decision(change, exported_rows[row], resolver)
                key = _get_target_key(decision)
                if decision.value_text:
                    _check_no_conflict(
                        decision, *self._imported_decisions.setdefault(key, (decision, row))
                    )
            if unreadable_text := _get_unreadable_text(decision):
                self.notes.append(
                    f"{Path(row.file).name}: your mark for {decision.label} of {decision.student} "
                    f'is "{unreadable_text}", which is not a number, so the part waits for you. '
                    "Spreadsheets turn 1.5 or 1/2 into a date: type it with the spreadsheet's own "
                    "decimal mark."
                )
            elif decision.value_text:
                resolved = resolver.find_submission(decision.key or decision.student)
                previous_value = current_values.get(key, DecisionKeyword.UNDO)
                replacements.add_decision(row, decision, previous_value, resolved)
                if isinstance(decision, GradeDecision):
                    current_grades[key] = decision.value_text
            self.gradebook.add_decision(decision)
        self.notes += replacements.iter_notes()
        return len(self.gradebook.decisions) > initial_count

    def _import_row_edits(
        self,
        exported_rows: Mapping[EditedGradeRow, ExportedRow | None],
        resolver: SubmissionResolver,
    ) -> None:
        row_edits = RowEditImporter(self.gradebook)
        for row, exported in exported_rows.items():
            if exported:
                resolved = resolver.find_submission(exported.key or exported.student)
                row_edits.import_row(row, exported, resolved)
        self.notes += row_edits.iter_notes()

    def _find_exported_row(
        self, row: EditedGradeRow, resolver: SubmissionResolver
    ) -> ExportedRow | None:
        """Return the exported values of `row`, or None if its ref is unknown or another row's."""
        exported = self.gradebook.get_exported_row(normalize_code(row.ref))
        is_same_row = (
            exported and exported.label == row.label and _is_same_student(exported, row, resolver)
        )
        return exported if is_same_row else None

    def _create_decision(
        self, change: GradeChange, exported: ExportedRow | None, resolver: SubmissionResolver
    ) -> Decision:
        """Return the validated decision for the grade, resolution or comment in `change`."""
        row, text, comment = change
        target = exported or _resolve_target(row, resolver)
        fields = build_common_decision_fields(
            target, self.gradebook.last_batch_number, comment, Path(row.file).name
        )
        if kind := find_review_kind(target.label):
            return create_review_decision(kind, fields, text, resolver)
        decision = GradeDecision(**fields, label=target.label, answer=target.answer)
        if not text:
            return decision
        if _is_unreadable_grade(text):
            return replace(decision, grade=UnreadableGrade(text[:MAX_QUOTED_LENGTH]))
        max_points = _resolve_max_points(target, row.max_points, resolver)
        grade = self.parse_grade(
            text, target, resolver, is_exported=bool(exported), max_points=max_points
        )
        return replace(decision, grade=grade, max_points=max_points)

    def parse_grade(
        self,
        text: str,
        target: ExportedRow,
        resolver: SubmissionResolver,
        *,
        is_exported: bool,
        max_points: float | None = None,
    ) -> GradeValue:
        """Parse `text` as a grade for `target`, or raise ProbgenError if it is invalid.

        `max_points` defaults to the part's current maximum. The limit is not enforced for an
        exported row whose answer has since been replaced.
        """
        if text.casefold() == DecisionKeyword.UNDO:
            return DecisionKeyword.UNDO
        points = parse_points(text)
        resolved = resolver.find_submission(target.key or target.student)
        is_current = False
        if resolved and target.label in resolved.sheet.parts:
            is_current = target.target_hash == compute_target_hash(resolved, target.label)
            max_points = max_points or resolved.get_max_points(target.label)
            if points > max_points and (is_current or not is_exported):
                raise ProbgenError(
                    '{label} of "{student}" is marked {points}. Give from 0 to {max_points:g}.',
                    ErrorCode.LIMIT_EXCEEDED,
                    label=target.label,
                    student=target.student,
                    points=format_points(points),
                    max_points=max_points,
                )
        if not is_current:
            self.notes.append(
                f"Your {format_points(points)} for {target.label} of {target.student} was given "
                f'for another answer than the present one: "{target.answer}".'
            )
        return points


def _resolve_target(row: EditedGradeRow, resolver: SubmissionResolver) -> ExportedRow:
    """Return the target of a `row` without a ref, for its quoted answer or the current answer."""
    kind = find_review_kind(row.label)
    if kind and (target := _find_unassigned_target(kind, row.student, resolver)):
        return target
    resolved = resolver.find_submission(row.student)
    if not resolved or not (kind or row.label in resolved.sheet.parts):
        raise ProbgenError(
            'it marks part "{label}" of "{student}", which is not among the responses. Correct '
            "the row, or clear its mark.",
            ErrorCode.UNKNOWN_NAME,
            label=row.label[:20],
            student=row.student[:40],
        )
    if kind:
        target_hash, answer = resolved.target_hashes.get(kind, ""), ""
    else:
        is_scan_reference = row.label in resolved.unconfirmed_ocr and (
            row.answer == format_scan_reference(resolved.page_ids[row.label])
        )
        quoted_answer = None if is_scan_reference else row.answer
        target_hash = compute_target_hash(resolved, row.label, quoted_answer)
        answer = (
            resolved.answer_texts.get(row.label, "") if quoted_answer is None else quoted_answer
        )
    return ExportedRow(
        student=resolved.examinee.id,
        key=resolved.decision_key,
        label=row.label,
        target_hash=target_hash,
        answer=answer[:MAX_QUOTED_LENGTH],
    )


def _find_unassigned_target(
    kind: ReviewItemKind, student: str, resolver: SubmissionResolver
) -> ExportedRow | None:
    """Return the row of the page, submission or class-wide item that `student` names, or None."""
    submission_index = resolver.submission_index
    if kind is ReviewItemKind.PAGE:
        return submission_index.page_assigner.build_page_row(normalize_code(student))
    if kind is ReviewItemKind.STUDENT:
        for review_item in submission_index.review_items.values():
            if compute_id_keys(review_item.student)[1] == compute_id_keys(student)[1]:
                return review_item.exported_row
    if kind in CLASS_REVIEW_KINDS:
        for review_item in resolver.list_class_review_items():
            if review_item.kind is kind:
                return review_item.exported_row
    return None


def _get_unreadable_text(decision: Decision) -> str:
    if isinstance(decision, GradeDecision) and isinstance(decision.grade, UnreadableGrade):
        return decision.grade.text
    return ""


def _check_no_conflict(
    decision: Decision, first_decision: Decision, first_row: EditedGradeRow
) -> None:
    """Raise ProbgenError if two rows of one import give a part different grades."""
    if decision.value_text != first_decision.value_text:
        raise ProbgenError(
            'it gives {label} of {student} the mark "{grade}", but {first_location} gives '
            '"{first_grade}". Make them agree, or clear one, and grade again.',
            ErrorCode.CONFLICT,
            label=decision.label,
            student=decision.student,
            grade=_get_unreadable_text(decision) or decision.value_text,
            first_location=first_row.location,
            first_grade=_get_unreadable_text(first_decision) or first_decision.value_text,
        )


def _resolve_max_points(
    target: ExportedRow, exported_max: float | None, resolver: SubmissionResolver
) -> float | None:
    """Return the maximum points to store with a grade, or None if no sheet is selected.

    `exported_max` is preferred if the part has that maximum on any issued sheet.
    """
    resolved = resolver.find_submission(target.key or target.student)
    if not resolved or target.label not in resolved.sheet.parts:
        return None
    maxima = resolved.get_possible_max_points(target.label)
    if exported_max in maxima:
        return exported_max
    if exported_max is None and resolved.get_part_rules(target.label).max_points:
        return resolved.get_max_points(target.label)
    is_sheet_unknown = resolved.hold_reason or target.label in resolved.ambiguous_labels
    if is_sheet_unknown and len(resolved.get_printed_max_points(target.label)) > 1:
        return None
    if len(maxima) > 1 and exported_max is not None:
        return UNKNOWN_MAX_POINTS
    return resolved.get_max_points(target.label)


def _get_target_key(decision: Decision) -> tuple[str, str, str]:
    return (
        "" if decision.label in UNASSIGNED_REVIEW_KINDS else decision.key,
        decision.label,
        decision.target_hash,
    )


def _is_unreadable_grade(value: str) -> bool:
    """Return whether `value` is neither a number nor a keyword, such as a date."""
    if value.casefold() in ("", DecisionKeyword.UNDO):
        return False
    try:
        parse_unambiguous_number(value, "a mark")
    except ProbgenError:
        return True
    return is_date_text(value) or parse_serial_date(value) is not None


def parse_points(value: str) -> float:
    """Return the non-negative number in `value`, at the precision of the stored text."""
    if (points := parse_unambiguous_number(value, "a mark")) < 0:
        raise ProbgenError(
            "a mark cannot be {points}. Give from 0 to the part's points.",
            ErrorCode.INVALID_VALUE,
            points=points,
        )
    return float(format_points(float(points)))


def _is_same_student(
    exported: ExportedRow, row: EditedGradeRow, resolver: SubmissionResolver
) -> bool:
    """Return whether `row` and `exported` are for the same student.

    An unknown id counts as a match, because spreadsheets round long ids.
    """
    is_same_id = compute_id_keys(exported.student)[1] == compute_id_keys(row.student)[1]
    return (
        is_same_id
        or row.label in UNASSIGNED_REVIEW_KINDS
        or not resolver.find_examinee(row.student)
    )
