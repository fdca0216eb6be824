"""Finds the numbers that a student gave for the earlier parts of a problem."""

from typing import NamedTuple

from probgen.answer_kinds.base import AmbiguousAnswerError
from probgen.answer_kinds.registry import get_answer_kind
from probgen.engine.numeric.exact import Real
from probgen.grading.scoring.answer_parser import parse_number_answer
from probgen.model.grading import PartGrade, StudentResult
from probgen.model.record import Bounds, Problem


class StudentNumber(NamedTuple):
    """A student's answer to a numeric part, and its value."""

    grade: PartGrade
    value: Real

    @property
    def is_accepted(self) -> bool:
        """Whether the value is in the key's accepted range."""
        return is_within_bounds(self.grade.part.bounds, self.value)


def is_within_bounds(bounds: Bounds | None, value: Real) -> bool:
    """Return whether `bounds` is set and contains `value`."""
    return bounds is not None and Real.of(bounds[0]) <= value <= Real.of(bounds[1])


def get_problem(result: StudentResult, grade: PartGrade) -> Problem:
    """Return the problem of `grade` on the student's sheet."""
    return next(problem for problem in result.version.problems if problem.id == grade.problem)


def parse_value(grade: PartGrade) -> Real | None:
    """Return the value of a numeric part's answer, or None if it is unclear or may be withdrawn."""
    if grade.needs_typed_reading or not get_answer_kind(grade.part).is_numeric:
        return None
    try:
        return parse_number_answer(grade.answer, is_proportion=grade.part.is_proportion).value
    except AmbiguousAnswerError:
        return None


def find_earlier_grades(result: StudentResult, grade: PartGrade) -> dict[str, PartGrade]:
    """Return, by part id, the grades before `grade` in its problem or carried into that."""
    problem = get_problem(result, grade)
    if problem.is_question_list:
        return {}
    series_ids = {
        other.id
        for other in result.version.problems
        if problem.follows and problem.follows in (other.number, other.follows)
    }
    earlier_grades = {}
    for other in result.marks:
        if other.part.label == grade.part.label:
            break
        is_carried = other.problem in series_ids and other.part.id in problem.carried
        if other.problem == problem.id or is_carried:
            earlier_grades[other.part.id] = other
    return earlier_grades


def find_earlier_numbers(result: StudentResult, grade: PartGrade) -> dict[str, StudentNumber]:
    """Return, by part id, the readable numbers among `find_earlier_grades`."""
    return {
        part_id: StudentNumber(earlier, value)
        for part_id, earlier in find_earlier_grades(result, grade).items()
        if (value := parse_value(earlier)) is not None
    }
