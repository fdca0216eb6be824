"""The result of resolving one examinee's submissions."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from probgen.answer_kinds.registry import get_answer_kind
from probgen.grading.decisions import (
    Decision,
    GradeDecision,
    ReviewDecision,
)
from probgen.grading.matching.attempts import (
    MergedAnswer,
    SheetAttempt,
    normalize_answer,
)
from probgen.grading.matching.sheet_index import Examinee, IssuedSheet
from probgen.grading.matching.sheet_matcher import (
    SheetMatch,
)
from probgen.grading.matching.student_resolver import make_sheet_key
from probgen.grading.rubrics.part_rules import NO_RULES, ClassRules, PartRules
from probgen.model.grading import (
    PartGrade,
    ReviewItem,
    ReviewItemKind,
)
from probgen.model.rubrics import PartKey
from probgen.model.scans import AssignedPage

_ReplyT = TypeVar("_ReplyT", bound=ReviewDecision)


class AutomaticGrade(NamedTuple):
    """A part's grade by the key alone, before decisions and class-wide actions."""

    grade: PartGrade
    is_answer_certain: bool
    """Whether its answer is known well enough to be compared with other accepted answers."""


@dataclass
class ResolvedSubmission:
    """One examinee's merged answers, with the selected sheet, decisions and review items."""

    examinee: Examinee
    name: str
    decisions: Sequence[Decision]
    sheets: list[IssuedSheet] = field(default_factory=list)
    """The sheets that the answers may be for, most likely first."""
    candidates: list[IssuedSheet] = field(default_factory=list)
    """Every sheet that was considered."""
    answers: dict[str, MergedAnswer] = field(default_factory=dict)
    ambiguous_labels: set[str] = field(default_factory=set)
    """The labels whose parts differ between `sheets`."""
    hold_reason: str = ""
    """The reason why all grading is held for a class-wide review item, or ""."""
    uncoded_batch_number: int = 0
    """The batch of its answers, if no printed code or decision identifies their sheet."""
    source_file: str = ""
    matches: list[SheetMatch] = field(default_factory=list)
    is_sheet_confirmed: bool = False
    """Whether the instructor has specified the sheet."""
    review_items: list[ReviewItem] = field(default_factory=list)
    target_hashes: dict[ReviewItemKind, str] = field(default_factory=dict)
    """The current target hash for each kind of review item."""
    attempted_sheets: list[IssuedSheet] = field(default_factory=list)
    """One sheet for each attempt."""
    rival_attempts: dict[str, list[SheetAttempt]] = field(default_factory=dict)
    """The alternatives of each `attempt` review item, by its target hash."""
    assigned_pages: tuple[AssignedPage, ...] = ()
    page_ids: dict[str, str] = field(default_factory=dict)
    """The id of the scanned page of each part, by label."""
    unconfirmed_ocr: dict[str, str] = field(default_factory=dict)
    """The OCR warning, or "", of each scanned answer that is unconfirmed, by label."""
    class_rules: ClassRules = field(default_factory=dict)
    """The rubric edits and class-wide actions, which all submissions share."""
    automatic_grades: dict[str, AutomaticGrade] = field(default_factory=dict)
    """By label, the latest autograding, which a change of `class_rules` reuses."""
    list_selections_since: Callable[[int, Decision | None], list[list[IssuedSheet]]] = field(
        init=False
    )
    """See `SubmissionResolver._list_selections_since`."""

    @property
    def sheet(self) -> IssuedSheet:
        """The most likely sheet."""
        return self.sheets[0]

    @property
    def decision_key(self) -> str:
        """The key under which the examinee's decisions are stored.

        A name is preferred to a version id, which several students may share.
        """
        examinee = self.examinee
        if examinee.name:
            return make_sheet_key(examinee.sheets[-1])
        return self.name if self.name and examinee.roster_version else examinee.id

    @property
    def answer_texts(self) -> dict[str, str]:
        """The text of each answer that has no conflict, by label."""
        return {
            label: answer.cell.text
            for label, answer in self.answers.items()
            if not answer.conflicts
        }

    @property
    def migrated_build_code(self) -> str:
        """The build code of the grades that were migrated from CSV files, or ""."""
        grades = (decision for decision in self.decisions if isinstance(decision, GradeDecision))
        return next((grade.build_code for grade in grades if grade.build_code), "")

    def get_part_rules(self, label: str) -> PartRules:
        """Return the rubric edits and class-wide actions on part `label`."""
        if not self.class_rules:
            return NO_RULES
        problem, part = self.sheet.parts[label]
        return self.class_rules.get(PartKey(problem.id, part.id), NO_RULES)

    def get_max_points(self, label: str) -> float:
        """Return the maximum that a grade for part `label` is out of, even if it is dropped."""
        return self.get_part_rules(label).max_points or self.sheet.parts[label][1].points

    def get_possible_max_points(self, label: str) -> set[float]:
        """Return every maximum that part `label` has had, on a sheet or by a class-wide action."""
        return {*self.get_printed_max_points(label), *self.get_part_rules(label).list_max_points()}

    def get_printed_max_points(self, label: str) -> set[float]:
        """Return the maximum points of part `label` on each issued sheet with the same question."""
        sheets = (
            candidate
            for candidate in self.sheet.examinee.sheets
            if candidate.has_same_questions(self.sheet, [label])
        )
        return {sheet.parts[label][1].points for sheet in (self.sheet, *sheets)}

    def describe_corrections(self, batch_number: int) -> Iterator[str]:
        """Yield a message for each answer that the given batch replaced."""
        for label, (cell, _, student_cell, conflicts, _) in self.answers.items():
            is_autograded = (
                label in self.sheet.parts
                and get_answer_kind(self.sheet.parts[label][1]).is_autograded
            )
            previous_text = cell.previous_text or (
                student_cell.text if student_cell and is_autograded else ""
            )
            if (
                cell.batch_number == batch_number
                and previous_text
                and normalize_answer(previous_text) != normalize_answer(cell.text)
                and not conflicts
            ):
                yield (
                    f'{label} of {self.examinee.id} is now "{cell.text[:40]}", '
                    f'not "{previous_text[:40]}".'
                )
            elif (
                cell.batch_number == batch_number
                and student_cell
                and any(
                    decision.label == label and decision.value_text for decision in self.decisions
                )
            ):
                yield f'{label} of {self.examinee.id} is now "{cell.text[:40]}", from your table.'

    def register_target_and_find_decision(
        self, decision_type: type[_ReplyT], target_hash: str
    ) -> _ReplyT | None:
        """Register `target_hash`, and return the latest `decision_type` decision on it.

        The result is None if there is no such decision, or if it was undone.
        """
        self.target_hashes[decision_type.kind] = target_hash
        for decision in reversed(self.decisions):
            if (
                isinstance(decision, decision_type)
                and decision.target_hash in (target_hash, "")
                and decision.resolution is not None
            ):
                return None if decision.is_undo else decision
        return None

    def add_review_item(
        self,
        kind: ReviewItemKind,
        *,
        description: str,
        instructions: str,
        choices: tuple[str, ...],
        reply: str,
    ) -> None:
        """Append a review item for the target hash that is registered for `kind`."""
        self.review_items.append(
            ReviewItem(
                student=self.examinee.id,
                name=self.name,
                kind=kind,
                target_hash=self.target_hashes[kind],
                description=description,
                instructions=instructions,
                choices=choices,
                reply=reply,
                key=self.decision_key,
                revision=sum(decision.label == kind for decision in self.decisions),
            )
        )

    def find_review_item(self, target_hash: str) -> ReviewItem | None:
        """Return the review item with `target_hash`, or None."""
        return next((item for item in self.review_items if item.target_hash == target_hash), None)
