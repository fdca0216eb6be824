"""Computes the group of a pending answer from that answer and its own student's sheet alone."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from probgen.answer_kinds.base import AmbiguousAnswerError
from probgen.answer_kinds.registry import get_answer_kind
from probgen.engine.numeric.exact import Real
from probgen.engine.numeric.rounding import compute_decimal_places, round_value
from probgen.grading.grouping.number_masks import (
    erase_numbers,
    has_compound_number,
    list_magnitudes,
    mask_numbers,
    normalize_answer_text,
)
from probgen.grading.grouping.student_numbers import (
    find_earlier_grades,
    find_earlier_numbers,
    get_problem,
    is_within_bounds,
    parse_value,
)
from probgen.grading.scoring.answer_parser import count_typed_decimals
from probgen.grading.scoring.follow_through import FollowThroughEvaluator
from probgen.model.codes import compute_hash_code
from probgen.model.document import Math, Text, to_unicode_minus
from probgen.model.grading import BLANK_ANSWERS, PartGrade, StudentResult
from probgen.model.record import Part
from probgen.model.scans import UNRECOGNIZED_TEXT

MAX_TITLE_LENGTH = 60
MAX_GROUPED_LENGTH = 2000
"""A longer answer is not grouped, since it does not fit a grid."""
COMMON_FACTORS = ("2", "3", "4", "10", "100", "1000")


class AnswerGroup(NamedTuple):
    """The identity of a group of like answers, and its description."""

    key: str = ""
    """Equal for like answers to one part. It is "" for an answer that has no group."""
    title: str = ""


class _Relation(NamedTuple):
    """What an answer says relative to its key. Like answers have equal `identity`."""

    identity: object
    title: str


_SAME_AS_KEY = _Relation("key", "Same as the key")


def _join_spans(text: Text) -> str:
    return "".join(
        span if isinstance(span, str) else span.tex if isinstance(span, Math) else span.text
        for span in text
    )


def _get_key_text(part: Part) -> str:
    key_text = _join_spans(part.solution.answer) if part.kind == "text" else ""
    return normalize_answer_text((key_text or part.answer).replace("{,}", ","))


def _truncate_title(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= MAX_TITLE_LENGTH else f"{text[: MAX_TITLE_LENGTH - 1]}…"


def _iter_quantities(result: StudentResult, grade: PartGrade) -> Iterator[tuple[str, float]]:
    """Yield the sheet's quantities and known mistakes, and the student's wrong numbers, by name."""
    problem = get_problem(result, grade)
    parts = [grade.part] if problem.is_question_list else problem.parts
    texts = [
        *problem.givens.items(),
        *((name, quantity.value) for name, quantity in problem.values.items()),
        *(
            (f"{part.id} {erase_numbers(mistake.why)}", mistake.answer)
            for part in parts
            for mistake in part.mistakes
        ),
    ]
    for name, text in texts:
        if isinstance(text, str):
            with suppress(ValueError):
                yield name, float(text)
    for name, number in find_earlier_numbers(result, grade).items():
        if not number.is_accepted:
            with suppress(OverflowError):
                yield f"student's {name}", float(number.value)


def _relate_text(result: StudentResult, grade: PartGrade) -> _Relation:
    """Return the masked answer with the masked key, which separates opposite verdicts."""
    part, key_text = grade.part, _get_key_text(grade.part)
    text = normalize_answer_text(grade.answer, is_case_sensitive=part.is_case_sensitive)
    title = f"Like “{_truncate_title(grade.answer)}”"
    if part.task.room is None or part.task.options or has_compound_number(text):
        # These cannot be masked, so they are alike only if the keys are equal.
        return _Relation((text, key_text, part.task, part.solution.working), title)
    key_numbers = list_magnitudes(key_text)
    masked_text = mask_numbers(text, key_numbers, dict(_iter_quantities(result, grade)))
    if get_answer_kind(part).is_numeric:
        # A bound such as "< 0.05" is true of some keys only.
        masked_text += [
            str(number < key) for number in list_magnitudes(text) for key in key_numbers
        ]
    marking = [erase_numbers(_join_spans(rubric_item)) for rubric_item in part.solution.marking]
    return _Relation((masked_text, erase_numbers(key_text), marking), title)


def _iter_common_ratios() -> Iterator[tuple[Real, str]]:
    yield Real.of(-1), "The key with the opposite sign"
    for factor in COMMON_FACTORS:
        yield Real.of(factor), f"{factor} times the key"
        yield Real.of(1) / Real.of(factor), f"The key divided by {factor}"


def _relate_number(part: Part, answer: str, value: Real) -> _Relation | None:
    if is_within_bounds(part.bounds, value):
        return _SAME_AS_KEY
    for mistake in part.mistakes:
        if mistake.why and is_within_bounds(mistake.bounds, value):
            identity = "mistake", erase_numbers(mistake.why), mistake.credit
            return _Relation(identity, f"Known mistake: {mistake.why}")
    key_value = Real.of(part.answer)
    if not value or not key_value:
        return None if value else _Relation("zero", "Zero")
    decimal_places = count_typed_decimals(answer, is_proportion=part.is_proportion)
    if round_value(key_value, decimal_places) == value:
        is_coarse = decimal_places < compute_decimal_places(value, 2)
        title = "The key rounded to one digit" if is_coarse else "The key with too few decimals"
        return _Relation(title, title)
    for ratio, title in _iter_common_ratios():
        if is_within_bounds(part.bounds, value / ratio):
            return _Relation(title, title)
    with suppress(OverflowError):
        title = to_unicode_minus(f"About {float(value / key_value):.3g} times the key")
        return _Relation(title, title)
    return None


def _relate_selection(part: Part, answer: str) -> _Relation | None:
    """Return the selected options, which are identified by content, as letters are shuffled."""
    try:
        assessment = get_answer_kind(part).assess_answer(part, answer)
    except AmbiguousAnswerError:
        return None
    if assessment.credit == 1:
        return _SAME_AS_KEY
    options = list(map(_join_spans, part.task.options))
    rows = [sorted(options[index] for index in row) for row in assessment.selection]
    premises = list(map(_join_spans, part.task.premises)) or [""] * len(rows)
    key_options = sorted(
        options[ord(letter) - ord("A")] for letter in part.answer if letter.isalpha()
    )
    identity = sorted(zip(premises, rows, strict=False)), key_options, assessment.credit
    if part.option_values and assessment.feedback:
        return _Relation(
            erase_numbers(assessment.feedback), f"Known mistake: {assessment.feedback}"
        )
    return _Relation(identity, "The same wrong selection")


def _has_earlier_error(result: StudentResult, grade: PartGrade) -> bool:
    """Return whether an autograded part depends on an answer that is not known to be right."""
    doubtful_ids = {
        part_id
        for part_id, earlier in find_earlier_grades(result, grade).items()
        if earlier.verdict not in ("right", "blank")
    }
    if not doubtful_ids or not get_answer_kind(grade.part).is_autograded:
        return False
    problem = get_problem(result, grade)
    dependencies = FollowThroughEvaluator(problem, problem.parts).find_part_dependencies(grade.part)
    return not doubtful_ids.isdisjoint(dependencies)


def _relate_answer(result: StudentResult, grade: PartGrade) -> _Relation | None:
    part, answer = grade.part, grade.answer
    if result.assigned_pages and not grade.page and not answer:
        return _Relation("missing page", "The page is not among the scans")
    if answer in BLANK_ANSWERS:
        reason = grade.comment.partition(";")[0]
        title = "Blank" if grade.page or not reason else f"Blank: {reason}"
        return _Relation(("blank", erase_numbers(title)), title)
    if not grade.written or len(answer) > MAX_GROUPED_LENGTH:
        return None
    if grade.page and UNRECOGNIZED_TEXT in answer:
        return None
    if (value := parse_value(grade)) is not None:
        relation = _relate_number(part, answer, value)
    else:
        relation = _relate_selection(part, answer) if part.task.options else None
        relation = relation or _relate_text(result, grade)
    if relation and relation is not _SAME_AS_KEY and _has_earlier_error(result, grade):
        title = f"{relation.title} (may follow from an earlier answer)"
        return _Relation((relation.identity, "earlier error"), title)
    return relation


def compute_answer_group(result: StudentResult, grade: PartGrade) -> AnswerGroup:
    """Return the group of `grade`, which is empty unless it is pending and can be compared.

    A scanned answer is grouped by its OCR result, and never with a typed answer. There is no group
    for one that may have been corrected, that graders dispute, or whose script has an open review
    item.
    """
    if grade.points is not None or grade.needs_typed_reading or grade.is_disputed:
        return AnswerGroup()
    if any(not review_item.reply for review_item in result.review_items):
        return AnswerGroup()
    if not (relation := _relate_answer(result, grade)):
        return AnswerGroup()
    is_reading = grade.is_unchecked
    key = compute_hash_code(relation.identity, is_reading, float(grade.part.points), length=12)
    return AnswerGroup(key, f"As read: {relation.title}" if is_reading else relation.title)
