"""Merges a student's submissions and their later corrections into one answer per part."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import combinations, groupby, takewhile
from typing import NamedTuple

from probgen.grading.matching.sheet_index import IssuedSheet
from probgen.grading.matching.sheet_matcher import find_best_fitting_sheets, is_better_fit
from probgen.grading.matching.student_resolver import SubmissionAttribution
from probgen.model.grading import Submission, SubmissionBatch

MAX_CORRECTION_COUNT = 3
"""A table that changes more answers than this, and most of them, is separate work."""


class AttributedSubmission(NamedTuple):
    """A submission with its batch and its attribution to a student."""

    batch: SubmissionBatch
    submission: Submission
    attribution: SubmissionAttribution
    has_edited_code: bool = False
    """Whether its table's codes come from different builds, so that no one grid supplied them."""


class AnswerCell(NamedTuple):
    """The text of one answer, with the batch that last changed it and its previous text."""

    text: str
    batch_number: int
    """The number of the batch in which the text last changed."""
    previous_text: str = ""


def normalize_answer(answer: str) -> str:
    """Return `answer` without the trailing zeros and whitespace that spreadsheets alter."""
    text = " ".join(answer.split())
    is_plain_decimal = re.fullmatch(r"-?[0-9]{0,15}[.,][0-9]{1,12}", text) and not re.search(
        r",...$", text
    )
    return f"{Decimal(text.replace(',', '.')).normalize():f}" if is_plain_decimal else text


@dataclass(eq=False)
class AnswerSet:
    """One student's answers from one file, in their latest revision."""

    attributed: AttributedSubmission
    sheets: list[IssuedSheet]
    """The candidates that its answers do not rule out."""
    candidates: list[IssuedSheet]
    """The sheet that its printed code names, or else the examinee's sheets to that date."""
    cells: dict[str, AnswerCell]
    origin: tuple[int, str]
    """The batch number and source location of its first revision."""
    is_contradicted: bool = False
    """Whether its answers fit another of the student's sheets better than any candidate."""

    @property
    def is_typed(self) -> bool:
        """Whether the instructor typed the answers."""
        return self.attributed.submission.is_typed_by_teacher

    @property
    def has_printed_code(self) -> bool:
        """Whether the sheet code was printed on the sheet, not taken from a typed table."""
        return self.attributed.attribution.has_code and not self.is_typed

    @property
    def typed_code_sheet(self) -> IssuedSheet | None:
        """The sheet that the code in the instructor's table identifies, or None."""
        attribution = self.attributed.attribution
        return attribution.sheets[0] if attribution.has_code and self.is_typed else None

    def count_shared_and_differing_answers(self, other: "AnswerSet") -> tuple[int, int]:
        """Return the number of parts that both sets answer, and how many of them differ."""
        texts = (
            (cell.text, other.cells[label].text)
            for label, cell in self.cells.items()
            if label in other.cells
        )
        shared_pairs = [(first, second) for first, second in texts if first and second]
        return len(shared_pairs), sum(
            first != second and normalize_answer(first) != normalize_answer(second)
            for first, second in shared_pairs
        )

    def is_independent_submission(self, other: "AnswerSet") -> bool:
        """Return whether `other` differs in too many answers to be a correction."""
        shared_count, different_count = self.count_shared_and_differing_answers(other)
        return different_count > max(MAX_CORRECTION_COUNT, shared_count / 2)


def _create_answer_set(
    attributed: AttributedSubmission, fallback_sheets: Sequence[IssuedSheet]
) -> AnswerSet:
    """Build the answer set of a submission; `fallback_sheets` are the student's other sheets."""
    batch, submission, attribution, _ = attributed
    answers = submission.answers
    cells = {label: AnswerCell(text, batch.number) for label, text in answers.items()}
    if submission.assigned_pages:  # a barcode or the teacher has identified the sheet
        return AnswerSet(
            attributed,
            attribution.sheets,
            attribution.sheets,
            cells,
            (batch.number, submission.source_description),
        )

    def filter_already_issued(sheets: Iterable[IssuedSheet]) -> list[IssuedSheet]:
        return [
            sheet for sheet in sheets if not sheet.record_hashes.isdisjoint(batch.record_hashes)
        ]

    candidates = filter_already_issued(attribution.sheets) or attribution.sheets
    if submission.is_typed_by_teacher:
        candidates = list(
            dict.fromkeys([*candidates, *filter_already_issued(candidates[0].examinee.sheets)])
        )
    other_sheets = [
        sheet for sheet in filter_already_issued(fallback_sheets) if sheet not in candidates
    ]
    best_sheets = find_best_fitting_sheets([*candidates, *other_sheets], answers)
    sheets = [sheet for sheet in best_sheets if sheet in candidates]
    # Only the teacher can confirm that a student used another student's named sheet.
    owner = candidates[0].examinee
    belongs_to_other_student = (
        owner.name and owner is not attribution.submitter and not submission.is_typed_by_teacher
    )
    is_contradicted = not sheets or bool(belongs_to_other_student and other_sheets)
    if is_contradicted:
        alternatives = other_sheets if sheets else best_sheets
        sheets = [*candidates, *alternatives]
    return AnswerSet(
        attributed,
        sheets,
        candidates,
        cells,
        (batch.number, submission.source_description),
        is_contradicted,
    )


def _merge_revision(old: AnswerSet, new: AnswerSet) -> None:
    """Copy each cell of `old` into `new`, unless `new` has a different answer for it."""
    # A row that lacks most earlier answers is another copy of the grid; ignore its blanks.
    filled_labels = [label for label, cell in old.cells.items() if cell.text and label in new.cells]
    is_same_row = old.count_shared_and_differing_answers(new)[0] * 2 > len(filled_labels)
    for label, old_cell in old.cells.items():
        new_cell = new.cells.get(label)
        if (
            new_cell is None
            or not (new_cell.text or is_same_row)
            or normalize_answer(new_cell.text) == normalize_answer(old_cell.text)
        ):
            new.cells[label] = old_cell
        else:
            new.cells[label] = new_cell._replace(
                previous_text=old_cell.text or old_cell.previous_text
            )
    new.origin = old.origin
    if not new.is_contradicted:
        new.sheets = [sheet for sheet in new.sheets if sheet in old.sheets] or new.sheets
        if not set(new.sheets).isdisjoint(old.candidates):
            new.candidates = [sheet for sheet in new.candidates if sheet in old.candidates]


def _is_revision(old: AnswerSet, new: AnswerSet) -> bool:
    shared_count, different_count = old.count_shared_and_differing_answers(new)
    is_same_work = shared_count > 2 * different_count or not set(old.sheets).isdisjoint(new.sheets)
    new_submission, old_submission = new.attributed.submission, old.attributed.submission
    is_unrelated_file = (
        new_submission.directory != old_submission.directory and old.is_independent_submission(new)
    )
    return (
        new_submission.has_same_source_file(old_submission)
        and is_same_work
        and not is_unrelated_file
    )


def _is_make_up_attempt(old: AnswerSet, new: AnswerSet) -> bool:
    """Return whether `new` replaces answers of `old` and has the code of a later sheet."""
    sheet = new.typed_code_sheet
    if not sheet or sheet not in new.sheets:
        return False
    answers = {label: cell.text for label, cell in new.cells.items() if cell.text}
    changed_labels = [
        label
        for label, cell in old.cells.items()
        if cell.text
        and normalize_answer(answers.get(label, cell.text)) != normalize_answer(cell.text)
    ]
    return not any(
        sheet.has_same_questions(earlier_sheet, changed_labels)
        or is_better_fit(earlier_sheet, sheet, answers)
        for earlier_sheet in old.candidates
    )


def build_answer_sets(history: Iterable[AttributedSubmission]) -> list[AnswerSet]:
    """Return the latest revision of each answer set in `history`, in order of arrival."""
    answer_sets: list[AnswerSet] = []
    for _, batch_submissions in groupby(history, lambda attributed: attributed.batch.number):
        new_sets = [
            _create_answer_set(
                attributed,
                [
                    *attributed.attribution.sheets[0].examinee.sheets,
                    *attributed.attribution.submitter.sheets,
                ],
            )
            for attributed in batch_submissions
        ]
        superseded = set()
        for new in new_sets:
            if new.typed_code_sheet and any(_is_make_up_attempt(old, new) for old in answer_sets):
                new.sheets = new.candidates = [new.typed_code_sheet]
            if predecessors := [old for old in answer_sets if _is_revision(old, new)]:
                nearest = min(
                    predecessors, key=lambda old: old.count_shared_and_differing_answers(new)[1]
                )
                # If two new rows match one old row, only the closer is its revision.
                successors = [
                    successor for successor in new_sets if _is_revision(nearest, successor)
                ]
                if new is min(
                    successors,
                    key=lambda successor: nearest.count_shared_and_differing_answers(successor)[1],
                ):
                    _merge_revision(nearest, new)
                superseded.update(predecessors)
        answer_sets = [
            answer_set for answer_set in answer_sets if answer_set not in superseded
        ] + new_sets
    return sorted(answer_sets, key=lambda answer_set: answer_set.origin[0])


@dataclass
class SheetAttempt:
    """The answer sets that answer the same sheet."""

    sheets: list[IssuedSheet]
    answer_sets: list[AnswerSet] = field(default_factory=list)

    def list_candidates(self) -> list[IssuedSheet]:
        """Return the sheets that are candidates of every answer set, regardless of fit."""
        sheets = self.answer_sets[0].candidates if self.answer_sets else self.sheets
        return [
            sheet
            for sheet in sheets
            if all(sheet in answer_set.candidates for answer_set in self.answer_sets)
        ] or self.sheets


def group_into_attempts(answer_sets: Iterable[AnswerSet]) -> list[SheetAttempt]:
    """Group `answer_sets` into attempts, joining those that share a possible sheet."""
    attempts: list[SheetAttempt] = []
    for answer_set in answer_sets:
        attempt = next(
            (
                candidate
                for candidate in reversed(attempts)
                if set(candidate.sheets) & set(answer_set.sheets)
            ),
            None,
        )
        if not attempt:
            attempts.append(attempt := SheetAttempt(answer_set.sheets))
        attempt.sheets = [sheet for sheet in attempt.sheets if sheet in answer_set.sheets]
        attempt.answer_sets.append(answer_set)
    return attempts


class MergedAnswer(NamedTuple):
    """The answer to one part after all of a student's answer sets are merged."""

    cell: AnswerCell
    is_typed: bool
    student_cell: AnswerCell | None = None
    """The student's own submission, if the instructor's table overrides it."""
    conflicts: tuple[tuple[AnswerSet, AnswerCell], ...] = ()
    """The conflicting answers, between which the instructor must choose."""
    first_batch_number: int = 0
    """The first batch that had this text, if a later table repeats it."""


def _find_first_batch_number(cells: Sequence[AnswerCell]) -> int:
    """Return the number of the batch that introduced the latest text of `cells`, or 0."""
    latest_first = sorted(cells, key=lambda cell: -cell.batch_number)
    repeats = takewhile(
        lambda candidate: (
            normalize_answer(candidate.text) == normalize_answer(latest_first[0].text)
        ),
        latest_first,
    )
    return min((cell.batch_number for cell in repeats), default=0)


def merge_answer_sets(
    answer_sets: Sequence[AnswerSet], chosen_set: AnswerSet | None = None
) -> dict[str, MergedAnswer]:
    """Merge `answer_sets` into one answer per label.

    An instructor's table overrides a student's file, and a later table overrides an earlier one.
    A blank cell overrides nothing. `chosen_set` resolves any conflict that these rules leave.
    """
    if len(answer_sets) == 1:
        return {
            label: MergedAnswer(cell, answer_sets[0].is_typed)
            for label, cell in answer_sets[0].cells.items()
        }
    unrelated_pairs = set()
    for first, second in combinations(
        [answer_set for answer_set in answer_sets if answer_set.is_typed], 2
    ):
        if first.is_independent_submission(second):
            unrelated_pairs.update([(first, second), (second, first)])
    by_label = defaultdict[str, list[tuple[AnswerSet, AnswerCell]]](list)
    for answer_set in answer_sets:
        for label, cell in answer_set.cells.items():
            by_label[label].append((answer_set, cell))

    answers = {}
    for label, cells in by_label.items():
        student_cells = [
            (source_set, cell)
            for source_set, cell in cells
            if not source_set.is_typed and (cell.text or source_set is chosen_set)
        ]
        typed_cells = [
            (source_set, cell) for source_set, cell in cells if source_set.is_typed and cell.text
        ]
        last_typed = max(typed_cells, key=lambda pair: pair[1].batch_number, default=None)
        contenders = student_cells
        # A student's resubmission after the teacher's table counts as a new answer.
        is_resubmitted = (
            last_typed
            and len({normalize_answer(candidate.text) for _, candidate in student_cells}) > 1
            and student_cells[-1][1].batch_number > last_typed[1].batch_number
        )
        if last_typed and not (
            is_resubmitted and (not chosen_set or chosen_set is student_cells[-1][0])
        ):
            contenders = [
                (source_set, candidate)
                for source_set, candidate in typed_cells
                if candidate.batch_number == last_typed[1].batch_number
                or (source_set, last_typed[0]) in unrelated_pairs
            ]
        contenders = [pair for pair in contenders if pair[0] is chosen_set] or contenders
        # If all cells are blank, prefer the student's blank to an empty table cell.
        answer_set, cell = (
            contenders[0] if contenders else min(cells, key=lambda pair: pair[0].is_typed)
        )
        older_texts = (
            candidate.text
            for _, candidate in typed_cells
            if candidate.batch_number < cell.batch_number
            and normalize_answer(candidate.text) != normalize_answer(cell.text)
        )
        cell = cell._replace(previous_text=cell.previous_text or next(older_texts, ""))
        has_conflict = len({normalize_answer(contender.text) for _, contender in contenders}) > 1
        student_cell = (
            next(
                (candidate for source_set, candidate in student_cells if source_set is chosen_set),
                student_cells[-1][1] if student_cells else None,
            )
            if last_typed
            else None
        )
        first_batch = _find_first_batch_number([candidate for _, candidate in typed_cells])
        conflicts = tuple(contenders) if has_conflict else ()
        answers[label] = MergedAnswer(
            cell, answer_set.is_typed, student_cell, conflicts, first_batch
        )
    return answers
