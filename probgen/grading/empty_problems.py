"""Finds problems that are empty in a typed row, and records decisions that they are blank."""

from collections.abc import Collection, Iterable, Iterator
from itertools import product

from probgen.errors import ErrorCode, ProbgenError, format_list
from probgen.grading.decisions import GradeDecision, build_common_decision_fields
from probgen.grading.results import compute_student_result, format_problem_name
from probgen.grading.submission_resolver import SubmissionResolver
from probgen.model.grading import ExportedRow, PartGrade, StudentResult, UnenteredProblem

ALL_SELECTOR = "all"


def list_empty_problems(student_results: Iterable[StudentResult]) -> list[UnenteredProblem]:
    """Return each problem that is empty and pending for some student, by number."""
    problems: dict[int, UnenteredProblem] = {}
    for result in student_results:
        numbers = {number for number, _ in _iter_empty_problem_grades(result)}
        for problem in result.version.problems:
            if (number := problem.number) in numbers:
                name = format_problem_name(problem).capitalize()
                unentered = problems.setdefault(number, UnenteredProblem(number, [], [], name))
                unentered.student_ids.append(result.id)
                unentered.student_names.append(result.name or result.id)
    return [problems[number] for number in sorted(problems)]


def create_blank_decisions(
    selectors: Collection[str], resolver: SubmissionResolver, batch_number: int
) -> list[GradeDecision]:
    """Return a grade of 0 for each pending part of the problems that `selectors` match.

    A selector is "all", a problem number, or "<student>:<problem number>". Each decision stops
    applying when an answer is entered for its part.
    """
    student_results = {
        examinee: compute_student_result(resolved, 0)
        for examinee, resolved in resolver.by_examinee.items()
    }
    numbers = {
        str(problem.number)
        for result in student_results.values()
        for problem in result.version.problems
    }
    selected = set()
    for selector in selectors:
        student, _, number = (part.strip() for part in selector.rpartition(":"))
        examinee = resolver.find_examinee(student) if student else None
        if number not in (ALL_SELECTOR, *numbers) or (student and examinee not in student_results):
            raise ProbgenError(
                '--blank cannot be "{selector}". Give {all_selector}, a problem number '
                "({numbers}), or a student's id and a number, as in A:2.",
                ErrorCode.INVALID_VALUE,
                selector=selector[:60],
                all_selector=ALL_SELECTOR,
                numbers=format_list(sorted(numbers, key=int)),
            )
        selected.add((examinee, number))
    return [
        _create_zero_grade(result.build_exported_row(grade), batch_number)
        for examinee, result in student_results.items()
        for number, grade in _iter_empty_problem_grades(result)
        if not selected.isdisjoint(product((None, examinee), (ALL_SELECTOR, str(number))))
    ]


def _create_zero_grade(target: ExportedRow, batch_number: int) -> GradeDecision:
    fields = build_common_decision_fields(target, batch_number)
    return GradeDecision(**fields, label=target.label, answer=target.answer, grade=0.0)


def _iter_empty_problem_grades(result: StudentResult) -> Iterator[tuple[int, PartGrade]]:
    """Yield (problem number, grade) for each pending part of an empty problem."""
    numbers = {problem.id: problem.number for problem in result.version.problems}
    for grade in result.marks:
        if grade.is_in_empty_problem and grade.points is None:
            yield numbers[grade.problem], grade
