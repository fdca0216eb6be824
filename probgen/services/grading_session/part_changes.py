"""Validates, previews and stores a rubric edit or a class-wide action."""

from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from math import isfinite
from textwrap import shorten

from msgspec import Struct
from msgspec.structs import replace

from probgen.answer_kinds.base import AmbiguousAnswerError
from probgen.answer_kinds.short_text import normalize_short_text
from probgen.errors import ErrorCode, ProbgenError, format_count, format_list
from probgen.grading.decisions import format_current_time
from probgen.grading.gradebook import Gradebook
from probgen.grading.matching.sheet_index import Examinee
from probgen.grading.results import regrade_part
from probgen.grading.rubrics.accepted_answers import parse_accepted_number
from probgen.grading.rubrics.answer_suggestions import describe_typed_answer
from probgen.grading.rubrics.part_rules import build_part_rules
from probgen.grading.rubrics.placeholders import MARKING_POINT, validate_item_text
from probgen.model.document import to_unicode_minus
from probgen.model.grading import (
    BLANK_ANSWERS,
    MAX_QUOTED_LENGTH,
    PartGrade,
    StudentResult,
    format_points,
    to_points,
)
from probgen.model.rubrics import (
    AcceptedAnswer,
    AcceptMistake,
    AcceptNumber,
    AcceptOption,
    AcceptRatio,
    AcceptSpelling,
    AddRubricItem,
    AwardFullPoints,
    DeleteCredits,
    DeleteRubricItem,
    DropPart,
    EditRubricItem,
    PartChange,
    PartChangeEntry,
    PartKey,
    RevertChange,
    RubricEdit,
    RubricItem,
    SetPartPoints,
)
from probgen.services.grading_session.part_settings import ClassPart, get_part_settings
from probgen.services.grading_session.session import GradingSession
from probgen.writers.markup.plain_text import to_plain_text

__all__ = [
    "PartChangeEffect",
    "PartChangeRequest",
    "apply_part_change",
    "get_part_settings",
    "preview_part_change",
]

MIN_PART_POINTS, MAX_PART_POINTS = 0.01, 1000
MAX_RUBRIC_ITEM_COUNT = 26


class PartChangeRequest(Struct):
    """A change to the part with the id `part`, in the problem with the id `problem`."""

    problem: str
    part: str
    change: PartChange


class PartChangeEffect(Struct, kw_only=True):
    """What a change does to the totals of the class."""

    description: str
    student_count: int
    changed_total_count: int
    raised_count: int
    lowered_count: int
    reopened_count: int
    """The number of scripts in which a graded answer becomes pending."""
    summary: str


def preview_part_change(session: GradingSession, request: PartChangeRequest) -> PartChangeEffect:
    """Return the effect that `request` would have, without storing it."""
    with session.open_gradebook() as (gradebook, state):
        part = ClassPart(state, PartKey(request.problem, request.part))
        entry = _create_entry(gradebook, part, request.change)
        rules = build_part_rules((*part.rules.log, entry), part.rules.marking_snapshot)
        class_rules = state.resolver.class_rules | {part.key: rules}
        results = {}
        for examinee, result in state.student_results.items():
            resolved = copy(state.resolver.by_examinee[examinee])
            resolved.class_rules = class_rules
            results[examinee] = regrade_part(resolved, result, part.key, state.mistake_credit)
        return _compare_results(entry.description, state.student_results, results)


def apply_part_change(
    session: GradingSession, request: PartChangeRequest, tab_id: str = ""
) -> PartChangeEffect:
    """Store `request` as one undoable action, regrade the part, and return the effect."""
    with session.open_gradebook() as (gradebook, state):
        part = ClassPart(state, PartKey(request.problem, request.part))
        entry = _create_entry(gradebook, part, request.change)
        if isinstance(entry.change, RubricEdit):
            state.store_marking_snapshot(part.key, gradebook)
        gradebook.add_part_change(entry)
        session.commit_action(gradebook, entry.action_id, tab_id)
        previous_results = dict(state.student_results)
        state.regrade_class(part.key, gradebook)
        return _compare_results(entry.description, previous_results, state.student_results)


def _create_entry(gradebook: Gradebook, part: ClassPart, change: PartChange) -> PartChangeEntry:
    change, description = _validate_change(part, change)
    return PartChangeEntry(
        id=gradebook.next_part_change_id,
        problem_id=part.key.problem_id,
        part_id=part.key.part_id,
        change=change,
        max_points=part.max_points,
        description=description,
        decided_at=format_current_time(),
        action_id=gradebook.last_action_id + 1,
        batch=gradebook.last_batch_number,
    )


def _validate_change(part: ClassPart, change: PartChange) -> tuple[PartChange, str]:
    """Return `change` normalized, with a sentence that describes it, or raise ProbgenError."""
    match change:
        case AddRubricItem():
            return _validate_added_item(part, change)
        case EditRubricItem():
            return _validate_item_edit(part, change)
        case DeleteRubricItem():
            return change, f"Delete the item {_quote_item(part, _get_item(part, change.item_id))}."
        case DeleteCredits():
            item_ids = tuple(item.id for item in part.rubric.values() if not item.is_deduction)
            _require_effect(bool(item_ids), "its rubric has no credits")
            return DeleteCredits(item_ids), (
                f"Count down from {format_points(part.max_points)}, and delete "
                f"{format_count(len(item_ids), 'credit')}."
            )
        case SetPartPoints():
            return _validate_part_points(part, change)
        case AwardFullPoints():
            _require_effect(not part.rules.is_full_credit, "everyone already has its points")
            _require_effect(not part.rules.is_dropped, "it is dropped")
            return change, "Give everyone the points."
        case DropPart():
            _require_effect(not part.rules.is_dropped, "it is already dropped")
            _require_other_points(part)
            return change, "Drop the part."
        case RevertChange():
            for entry in part.rules.active_entries:
                if entry.id == change.change_id:
                    return change, f"Undo: {entry.description}"
            raise ProbgenError(
                "that change is no longer in force. Reload the page.", ErrorCode.CONFLICT
            )
    return _validate_accepted_answer(part, change)


def _require_effect(has_effect: bool, reason: str) -> None:
    if not has_effect:
        raise ProbgenError(
            "that would not change this part: {reason}.", ErrorCode.CONFLICT, reason=reason
        )


def _require_other_points(part: ClassPart) -> None:
    results = part.state.student_results
    if any(
        results[resolved.examinee].possible == grade.part.points for resolved, grade in part.answers
    ):
        raise ProbgenError(
            "this part cannot be dropped, because a script would be out of 0. "
            "Give everyone the points instead.",
            ErrorCode.INVALID_VALUE,
        )


def _get_item(part: ClassPart, item_id: str) -> RubricItem:
    if item_id not in part.rubric:
        raise ProbgenError(
            "that item is no longer in the rubric. Reload the page.", ErrorCode.CONFLICT
        )
    return part.rubric[item_id]


def _quote_item(part: ClassPart, item: RubricItem) -> str:
    """Return the item's text with its placeholders, or its number if it has no common text."""
    text = part.get_item_source(item.id)
    if text == f"{{{{{MARKING_POINT}}}}}":
        return f"numbered {list(part.rubric).index(item.id) + 1}"
    return f"“{text}”" if len(text) <= MAX_QUOTED_LENGTH else f"“{text[:MAX_QUOTED_LENGTH]}…”"


def _format_signed_points(points: float) -> str:
    return to_unicode_minus(f"{'+' if points > 0 else ''}{format_points(to_points(points))}")


def _validate_item_points(part: ClassPart, points: float) -> None:
    if not abs(points) <= part.max_points:  # also true for NaN
        raise ProbgenError(
            "a rubric item cannot be worth {points:g}. Give from −{max_points:g} to "
            "{max_points:g}, or change the part's points first.",
            ErrorCode.LIMIT_EXCEEDED,
            points=points,
            max_points=part.max_points,
        )


def _validate_added_item(part: ClassPart, change: AddRubricItem) -> tuple[PartChange, str]:
    if len(part.rubric) >= MAX_RUBRIC_ITEM_COUNT:
        raise ProbgenError(
            "a rubric may have {max_count} items. Delete one first.",
            ErrorCode.LIMIT_EXCEEDED,
            max_count=MAX_RUBRIC_ITEM_COUNT,
        )
    change = replace(change, text=" ".join(change.text.split()))
    validate_item_text(change.text, part.list_student_values())
    _validate_item_points(part, change.points)
    return change, f"Add the item “{change.text}”, worth {_format_signed_points(change.points)}."


def _validate_item_edit(part: ClassPart, change: EditRubricItem) -> tuple[PartChange, str]:
    item, clauses = _get_item(part, change.item_id), []
    text = None if change.text is None else " ".join(change.text.split())
    # An unchanged text must not replace each student's own wording.
    if text is not None and text != " ".join(part.get_item_source(item.id).split()):
        validate_item_text(text, part.list_student_values(item.id))
        clauses.append(f"to read “{text}”")
    else:
        text = None
    points = None if change.points == item.points else change.points
    if points is not None:
        _validate_item_points(part, points)
        old_points, new_points = map(_format_signed_points, (item.points, points))
        clauses.append(f"from {old_points} to {new_points}")
    _require_effect(bool(clauses), "the item already has that text and those points")
    description = f"Change the item {_quote_item(part, item)} {', and '.join(clauses)}."
    return EditRubricItem(item.id, text, points), description


def _validate_part_points(part: ClassPart, change: SetPartPoints) -> tuple[PartChange, str]:
    if not (isfinite(change.points) and MIN_PART_POINTS <= change.points <= MAX_PART_POINTS):
        raise ProbgenError(
            "a part cannot be worth {points:g}. Give from {min_points:g} to {max_points:g}, or "
            "drop the part.",
            ErrorCode.INVALID_VALUE,
            points=change.points,
            min_points=MIN_PART_POINTS,
            max_points=MAX_PART_POINTS,
        )
    points = to_points(change.points)
    _require_effect(
        any(
            resolved.get_max_points(grade.part.label) != points for resolved, grade in part.answers
        ),
        f"it is already worth {format_points(points)}",
    )
    old_points, new_points = map(format_points, (part.max_points, points))
    return SetPartPoints(points), f"Change the points from {old_points} to {new_points}."


def _validate_accepted_answer(part: ClassPart, change: AcceptedAnswer) -> tuple[PartChange, str]:
    if isinstance(change, AcceptMistake | AcceptOption):
        labels = [item.label for item in part.suggestions if item.change == change]
        if not labels:
            raise ProbgenError(
                "this part has no such answer. Reload the page.", ErrorCode.UNKNOWN_NAME
            )
        label = to_plain_text(labels[0])
    else:
        if change.__struct_config__.tag not in part.accept_types:
            raise ProbgenError(
                "a number or a ratio can be accepted only for a numerical part, and a spelling "
                "only for short text. Choose a listed answer, or add a rubric item.",
                ErrorCode.INVALID_VALUE,
            )
        change = _normalize_typed_answer(part, change)
        label = describe_typed_answer(change)
    is_new = all(entry.change != change for entry in part.rules.accepted_entries)
    _require_effect(is_new, "that answer is already accepted")
    return change, f"Accept {label}."


def _normalize_typed_answer(
    part: ClassPart, change: AcceptRatio | AcceptNumber | AcceptSpelling
) -> AcceptRatio | AcceptNumber | AcceptSpelling:
    if isinstance(change, AcceptSpelling):
        return AcceptSpelling(_normalize_spelling(part, change.spelling))
    text = (change.ratio if isinstance(change, AcceptRatio) else change.number).strip()
    try:
        value = parse_accepted_number(text)
    except AmbiguousAnswerError as error:
        raise ProbgenError(
            '"{text}" cannot be accepted: {reason}. Type a number such as -1, 0.05 or 1/2.',
            ErrorCode.INVALID_VALUE,
            text=text[:MAX_QUOTED_LENGTH],
            reason=str(error),
        ) from None
    text = text.replace("−", "-")
    if isinstance(change, AcceptNumber):
        return AcceptNumber(text)
    if not value or value == 1:
        raise ProbgenError(
            "the ratio cannot be {text}. Give another, such as -1 for the opposite sign.",
            ErrorCode.INVALID_VALUE,
            text=text,
        )
    return AcceptRatio(text)


def _normalize_spelling(part: ClassPart, text: str) -> str:
    text = " ".join(text.split())
    if text in BLANK_ANSWERS or len(text) > MAX_QUOTED_LENGTH:
        raise ProbgenError(
            "a spelling needs from 1 to {max_length} characters, other than a dash.",
            ErrorCode.INVALID_VALUE,
            max_length=MAX_QUOTED_LENGTH,
        )
    is_accepted_everywhere = all(
        normalize_short_text(text, key.is_case_sensitive)
        in [normalize_short_text(spelling, key.is_case_sensitive) for spelling in key.spellings]
        for key in (grade.part for _, grade in part.answers)
    )
    _require_effect(not is_accepted_everywhere, "that answer is already accepted")
    return text


def _is_manual_grade_replaced(old: PartGrade, new: PartGrade) -> bool:
    """Return whether a class-wide action gives `new` other points than the manual grade `old`."""
    return (
        old.is_manual
        and not new.is_manual
        and new.points is not None
        and (new.points, new.part.points) != (old.points, old.part.points)
    )


def _describe_replaced_grades(
    result_pairs: Sequence[tuple[StudentResult, StudentResult]],
) -> Iterator[str]:
    """Yield sentences that name each student whose manual grade a change replaces."""
    replaced = [
        (old_result, old)
        for old_result, new_result in result_pairs
        for old, new in zip(old_result.marks, new_result.marks, strict=True)
        if _is_manual_grade_replaced(old, new)
    ]
    if not replaced:
        return
    descriptions = (
        f"{result.name or result.id} ({format_points(grade.points)}"
        f"{grade.grader and f' by {grade.grader}'}"
        f"{grade.remark and f', “{shorten(grade.remark, MAX_QUOTED_LENGTH)}”'})"
        for result, grade in replaced
    )
    yield (
        f"It replaces {format_count(len(replaced), 'mark')} given by hand: "
        f"{format_list(descriptions, len(replaced))}."
    )
    if any(grade.remark for _, grade in replaced):
        yield "Comments are kept."


def _compare_results(
    description: str,
    previous_results: Mapping[Examinee, StudentResult],
    results: Mapping[Examinee, StudentResult],
) -> PartChangeEffect:
    pairs = [(previous_results[examinee], result) for examinee, result in results.items()]
    differences = [new.total - old.total for old, new in pairs]
    raised_count = sum(difference > 0 for difference in differences)
    lowered_count = sum(difference < 0 for difference in differences)
    changed_count = raised_count + lowered_count
    reopened_names = [
        old.name or old.id
        for old, new in pairs
        if any(
            new_grade.points is None and old_grade.points is not None
            for old_grade, new_grade in zip(old.marks, new.marks, strict=True)
        )
    ]
    reopened_count = len(reopened_names)
    directions = f": {raised_count} up and {lowered_count} down" if changed_count else ""
    sentences = [
        f"This changes {changed_count} of {format_count(len(pairs), 'total')}{directions}."
    ]
    maxima = [(old.possible, new.possible) for old, new in pairs]
    if changed_maxima := [pair for pair in maxima if pair[0] != pair[1]]:
        old_max, new_max = map(format_points, changed_maxima[0])
        sentences.append(
            f"The exam is then out of {new_max} instead of {old_max}."
            if len(set(maxima)) == 1
            else f"It changes the maximum of {format_count(len(changed_maxima), 'script')}."
        )
    if reopened_count:
        sentences.append(
            f"{format_count(reopened_count, 'script')} will wait for you again: "
            f"{format_list(reopened_names, reopened_count)}."
        )
    sentences += _describe_replaced_grades(pairs)
    return PartChangeEffect(
        description=description,
        student_count=len(pairs),
        changed_total_count=changed_count,
        raised_count=raised_count,
        lowered_count=lowered_count,
        reopened_count=reopened_count,
        summary=" ".join(sentences),
    )
