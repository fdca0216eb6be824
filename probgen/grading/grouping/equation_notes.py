"""Tells the grader whether an equation follows from the student's own earlier coefficients."""

import re
from contextlib import suppress

from probgen.answer_kinds.base import AmbiguousAnswerError
from probgen.engine.numeric.exact import Real, UndefinedValueError
from probgen.engine.numeric.rounding import round_value
from probgen.errors import format_list
from probgen.grading.grouping.student_numbers import StudentNumber, find_earlier_numbers
from probgen.model.document import to_unicode_minus
from probgen.model.grading import BLANK_ANSWERS, PartGrade, StudentResult
from probgen.model.record import ExpressionAnswer

MAX_DECIMAL_PLACES = 6


def _format_expression(key: ExpressionAnswer, numbers: dict[str, StudentNumber]) -> str:
    """Return the key's formula with `numbers`, and the key's own values for other quantities."""
    values = {name: (Real.of(low) + Real.of(high)) / 2 for name, (low, high) in key.bounds}
    values |= {name: number.value for name, number in numbers.items()}

    def format_quantity(match: re.Match[str]) -> str:
        if match[1] not in values:
            return match[0]
        text = f"{float(round_value(values[match[1]], MAX_DECIMAL_PLACES)):.12g}"
        return f"({text}){match[2]}" if match[2] and text[0] == "-" else text + match[2]

    text = re.sub(r"([A-Za-z_]\w*)((?: ?(?:\^|\*\*))?)", format_quantity, key.formula)
    text = re.sub(r"\+ ?-", "- ", re.sub(r"- ?-", "+ ", text))
    return to_unicode_minus(re.sub(r"(?<=\d) ?\* ?(?=[A-Za-z]\b)", "", text))


def _check_follow_through(
    answer: str, key: ExpressionAnswer, wrong_numbers: dict[str, StudentNumber]
) -> bool | None:
    """Return whether `answer` is `key` with `wrong_numbers`, or None if it cannot be parsed."""
    # This imports sympy, which would delay the opening of the grading screen.
    from probgen.grading.scoring.expressions import compare_expression, parse_expression_answer

    ranges = {name: (Real.of(low), Real.of(high)) for name, (low, high) in key.bounds}
    for name, (grade, value) in wrong_numbers.items():
        half_unit = Real.of(10) ** -(grade.part.task.places or 0) / 2
        ranges[name] = value - half_unit, value + half_unit
    with suppress(AmbiguousAnswerError, UndefinedValueError):
        match = compare_expression(parse_expression_answer(answer, key), key, ranges, answer)
        return None if match == "short" else match == "same"
    return None


def describe_equation_follow_through(result: StudentResult, grade: PartGrade) -> str:
    """Return a note on an equation whose coefficients the student got wrong earlier, or ""."""
    key = grade.part.solution.expression
    if not key or grade.verdict == "right" or grade.answer in BLANK_ANSWERS - {""}:
        return ""
    names = dict(key.bounds)
    numbers = {
        name: number
        for name, number in find_earlier_numbers(result, grade).items()
        if name in names
    }
    wrong_numbers = {name: number for name, number in numbers.items() if not number.is_accepted}
    if not wrong_numbers or grade.verdict == "blank":
        return ""
    labels = format_list(number.grade.part.label for number in wrong_numbers.values())
    source = f"the student's own {labels}"
    if any(number.grade.is_unchecked for number in wrong_numbers.values()):
        source += " (as read, and not yet confirmed)"
    expression = _format_expression(key, numbers)
    follows = _check_follow_through(grade.written, key, wrong_numbers) if grade.written else None
    if follows is None:
        return f"It follows from {source} if it is equal to {expression}."
    if follows:
        return f"It follows from {source}: {expression}."
    return f"It does not follow from {source}, which would give {expression}."
