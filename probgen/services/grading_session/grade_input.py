"""Converts the input for one answer on the grading page to decisions."""

from collections.abc import Iterator, Sequence

from msgspec import Struct, field
from msgspec.structs import replace

from probgen.answer_kinds.registry import get_answer_kind
from probgen.errors import ErrorCode, ProbgenError
from probgen.grading.decision_importer import DecisionImporter
from probgen.grading.decisions import (
    Decision,
    GradeDecision,
    ScanTranscription,
    build_common_decision_fields,
)
from probgen.grading.matching.sheet_index import Examinee
from probgen.grading.results import (
    replace_target_answer,
)
from probgen.grading.rubrics.items import compute_rubric_points
from probgen.grading.rubrics.part_rules import PartRules
from probgen.model.grading import (
    BLANK_ANSWERS,
    DecisionKeyword,
    PartGrade,
    to_points,
)
from probgen.model.scans import PAGE_KEY_PREFIX
from probgen.services.grading_session.state import GradingState

MAX_COMMENT_LENGTH = 2000


class GradeInput(Struct, frozen=True):
    """The instructor's input for one answer. An empty field makes no change."""

    student_id: str = field(name="student")
    label: str
    target_hash: str = field(name="subject")
    revision: int = field(default=0, name="turn")
    """The number of decisions that the answer had when it was displayed."""
    grade: str = field(default="", name="mark")
    reading: str = ""
    comment: str = ""
    rubric_item_ids: tuple[str, ...] | None = None
    """The ticked items, or None for no change. With `grade`, that number overrides their sum."""
    max_points: float | None = field(default=None, name="out_of")
    """The part's maximum when the answer was displayed, if the caller knows it."""


def create_decisions(
    state: GradingState,
    entry: GradeInput,
    examinee: Examinee,
    part_grade: PartGrade,
    importer: DecisionImporter,
) -> Iterator[Decision]:
    """Yield the decisions that `entry` makes on `part_grade`."""
    if max(len(entry.comment), len(entry.reading)) > MAX_COMMENT_LENGTH:
        raise ProbgenError(
            "a comment may have {max_comment_length} characters. Shorten it.",
            ErrorCode.LIMIT_EXCEEDED,
            max_comment_length=MAX_COMMENT_LENGTH,
        )
    target = state.student_results[examinee].build_exported_row(part_grade)
    target = replace(target, target_hash=entry.target_hash)
    batch_number = importer.gradebook.last_batch_number
    has_comments = any(decision.comment for decision in state.list_decisions(examinee, entry.label))
    comment = entry.comment.strip()
    if reading := entry.reading.strip():
        if not part_grade.page or not get_answer_kind(part_grade.part).is_autograded:
            raise ProbgenError(
                "only a scanned answer that is marked by machine has a reading to correct.",
                ErrorCode.INVALID_VALUE,
            )
        text = "-" if reading in BLANK_ANSWERS else reading
        page_target = replace(target, target_hash=PAGE_KEY_PREFIX + part_grade.page)
        yield ScanTranscription(
            **build_common_decision_fields(page_target, batch_number),
            label=target.label,
            answer=target.answer,
            text=text,
        )
        target = replace(target, target_hash=replace_target_answer(target.target_hash, text))
        # The comment is about the handwriting, so it moves to the corrected transcription.
        if not comment and target.target_hash != entry.target_hash and has_comments:
            comment = part_grade.remark or "-"
    is_graded = bool(entry.grade) or entry.rubric_item_ids is not None
    if is_graded and part_grade.is_suspended:
        raise ProbgenError(
            "{state}, so it takes no marks. Undo that first.",
            ErrorCode.CONFLICT,
            state="this part is dropped"
            if part_grade.verdict == "dropped"
            else "everyone has the points of this part",
        )
    if not (is_graded or comment):
        return
    decision = GradeDecision(
        **build_common_decision_fields(target, batch_number, comment),
        label=target.label,
        answer=target.answer,
    )
    if entry.grade:
        value = importer.parse_grade(entry.grade, target, state.resolver, is_exported=False)
        decision = replace(decision, grade=value, max_points=part_grade.part.points)
    if entry.rubric_item_ids is not None:
        rules = state.resolver.by_examinee[examinee].get_part_rules(entry.label)
        decision = _copy_with_rubric_items(decision, entry.rubric_item_ids, part_grade, rules)
    yield decision


def _copy_with_rubric_items(
    decision: GradeDecision, item_ids: Sequence[str], part_grade: PartGrade, rules: PartRules
) -> GradeDecision:
    """Return `decision` with `item_ids` ticked. With no item and no number, it undoes the grade."""
    ticked_ids = tuple(item.id for item in part_grade.rubric if item.id in item_ids)
    if len(ticked_ids) < len(set(item_ids)):
        raise ProbgenError(
            "the rubric has changed since it was shown. Look at it again.", ErrorCode.CONFLICT
        )
    if decision.points is not None:
        return replace(decision, rubric_item_ids=ticked_ids, is_override=bool(ticked_ids))
    if decision.is_undo or not ticked_ids:
        return replace(decision, grade=DecisionKeyword.UNDO)
    max_points = part_grade.part.points
    decision = replace(decision, max_points=max_points, rubric_item_ids=ticked_ids)
    if (points := _deduct_from_typed_grade(part_grade, ticked_ids)) is not None:
        return replace(decision, grade=points, is_override=True)
    return replace(decision, grade=compute_rubric_points(part_grade, ticked_ids, rules))


def _deduct_from_typed_grade(grade: PartGrade, item_ids: Sequence[str]) -> float | None:
    """Return a typed `grade` less its new deductions, or None if `item_ids` change more."""
    if not grade.is_manual or (grade.rubric_item_ids and not grade.is_override):
        return None
    changed_ids = set(item_ids) ^ set(grade.rubric_item_ids)
    changed_items = [item for item in grade.rubric if item.id in changed_ids]
    if not changed_items or not all(
        item.is_deduction and item.id in item_ids for item in changed_items
    ):
        return None
    return to_points(max((grade.points or 0) + sum(item.points for item in changed_items), 0))
