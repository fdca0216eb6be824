"""Computes each part's difficulty and discrimination, and compares versions by ANOVA."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from statistics import correlation, fmean, median

from probgen.answer_kinds.registry import get_answer_kind
from probgen.engine.numeric import special_functions
from probgen.engine.numeric.exact import Real
from probgen.model.grading import PartGrade, StudentResult
from probgen.model.plain_text import to_plain_text
from probgen.model.record import Problem

MIN_SAMPLE_SIZE = 5
"""The minimum number of students for a correlation or a comparison."""
ALPHA = 0.05
StudentGrade = tuple[StudentResult, PartGrade]


def compute_score_fraction(grades: Iterable[PartGrade]) -> float | None:
    """Return the fraction of points earned on the non-pending `grades`, or None."""
    final_grades = [grade for grade in grades if grade.points is not None]
    max_points = sum(grade.part.points for grade in final_grades)
    return sum(grade.points or 0 for grade in final_grades) / max_points if max_points else None


@dataclass(frozen=True)
class ItemStatistics:
    """The grades and discrimination of one part across the class."""

    problem_id: str
    grades: list[StudentGrade]
    """The grades that are not pending, each with its student's result."""
    discrimination: float | None
    """The correlation between the score on this part and on the student's other parts."""
    rest_scores: list[float | None]
    """For each of `grades`, the fraction of points that its student earned on the other parts."""

    @property
    def is_bank_question(self) -> bool:
        """Whether the part is in a list of independent questions."""
        result, grade = self.grades[0]
        return result.is_bank_question(grade)

    @property
    def common_label(self) -> str:
        """The part's label if it is the same on all sheets, or ""."""
        labels = {grade.part.label for _, grade in self.grades}
        return labels.pop() if len(labels) == 1 else ""

    def compute_difficulty(self, section: str | None = None) -> float | None:
        """Return the fraction of points that `section`, or the whole class, earned."""
        return compute_score_fraction(
            grade for result, grade in self.grades if section in (None, result.section)
        )


def analyze_items(student_results: Sequence[StudentResult]) -> Iterator[ItemStatistics]:
    """Yield the statistics of each part that has at least one grade earned by its answer."""
    by_part = defaultdict[tuple[str, str], list[StudentGrade]](list)
    pairs = defaultdict[tuple[str, str], list[tuple[float, float]]](list)
    rest_scores = defaultdict[tuple[str, str], list[float | None]](list)
    for result in student_results:
        earned = result.total
        max_points = sum(grade.part.points for grade in result.marks if grade.points is not None)
        for grade in result.marks:
            part_grades = by_part[key := (grade.problem, grade.part.id)]
            part_points = grade.part.points
            if grade.points is not None and not grade.is_suspended:
                part_grades.append((result, grade))
                rest_points = max_points - part_points
                rest_score = (earned - grade.points) / rest_points if rest_points > 1e-9 else None
                rest_scores[key].append(rest_score)
                if part_points and rest_score is not None:
                    pairs[key].append((grade.points / part_points, rest_score))
    for key, grades in by_part.items():
        if grades:
            yield ItemStatistics(key[0], grades, _compute_correlation(pairs[key]), rest_scores[key])


def _compute_correlation(pairs: Sequence[tuple[float, float]]) -> float | None:
    item_scores, rest_scores = ([round(pair[index], 9) for pair in pairs] for index in (0, 1))
    is_varied = (
        len(pairs) >= MIN_SAMPLE_SIZE and len(set(item_scores)) > 1 and len(set(rest_scores)) > 1
    )
    return correlation(item_scores, rest_scores) if is_varied else None


@dataclass(frozen=True)
class GroupComparison:
    """A one-way ANOVA of the fraction of points that groups of students earned."""

    description: str
    groups: dict[str, list[float]]
    p: float


def compare_versions(student_results: Sequence[StudentResult]) -> list[GroupComparison]:
    """Return ANOVA comparisons of scores by version, problem set, digit count and verdict.

    The last three also cover versions that only one student took. A bank has neither numbers nor
    verdicts of its own, and the order of its questions is not a difference.
    """
    comparisons = [
        _compare_groups(
            "Total, by version",
            (
                (result.version_id, compute_score_fraction(result.marks))
                for result in student_results
            ),
        ),
        _compare_groups(
            "Total, by problems set",
            (
                (_format_problem_set(result), compute_score_fraction(result.marks))
                for result in student_results
            ),
        ),
    ]
    by_problem = defaultdict[str, list[tuple[Problem, float | None]]](list)
    for result in student_results:
        for problem in result.version.problems:
            if problem.is_question_list:
                continue
            earned = compute_score_fraction(
                grade for grade in result.marks if grade.problem == problem.id
            )
            by_problem[problem.id].append((problem, earned))
    for problem_id, problem_scores in by_problem.items():
        median_digit_count = median(_count_digits(problem) for problem, _ in problem_scores)
        lengths = (
            ("longer" if _count_digits(instance) > median_digit_count else "shorter", earned)
            for instance, earned in problem_scores
        )
        comparisons.append(_compare_groups(f"{problem_id}, by its numbers", lengths))
        comparisons.append(
            _compare_groups(
                f"{problem_id}, by its verdict",
                ((_format_verdicts(instance), score) for instance, score in problem_scores),
            )
        )
    return [comparison for comparison in comparisons if comparison]


def _format_problem_set(result: StudentResult) -> str:
    return ", ".join(sorted(problem.id for problem in result.version.problems))


def _count_digits(problem: Problem) -> int:
    givens = (text for values in problem.givens.values() for text in values)
    answers = (part.answer for part in problem.parts if get_answer_kind(part).is_numeric)
    return sum(len(text.replace(".", "")) for text in (*givens, *answers))


def _format_verdicts(problem: Problem) -> str:
    verdicts = (
        part for part in problem.parts if part.right is not None and len(part.task.options) == 2
    )
    return "; ".join(
        to_plain_text(part.solution.answer).replace("$", "").replace("H_0", "H₀")
        for part in verdicts
    )


def _compare_groups(
    description: str, scores: Iterable[tuple[str, float | None]]
) -> GroupComparison | None:
    scores_by_group = defaultdict[str, list[float]](list)
    for group, score in scores:
        if score is not None:
            scores_by_group[group].append(score)
    groups = {
        name: scores_by_group[name]
        for name in sorted(scores_by_group)
        if len(scores_by_group[name]) > 1
    }
    all_scores = [score for group_scores in groups.values() for score in group_scores]
    df_between, df_within = len(groups) - 1, len(all_scores) - len(groups)
    if not 1 <= df_between <= special_functions.MAX_SERIES_DF or len(all_scores) < MIN_SAMPLE_SIZE:
        return None
    grand_mean = fmean(all_scores)
    means = {name: fmean(group_scores) for name, group_scores in groups.items()}
    ss_between = sum(
        len(group_scores) * (means[name] - grand_mean) ** 2 for name, group_scores in groups.items()
    )
    ss_within = sum(
        (score - means[name]) ** 2
        for name, group_scores in groups.items()
        for score in group_scores
    )
    if ss_within < 1e-12:
        return GroupComparison(description, groups, float(ss_between < 1e-12))
    f_statistic = Real.of(f"{ss_between / df_between / (ss_within / df_within):.9f}")
    return GroupComparison(
        description,
        groups,
        float(
            special_functions.compute_f_tail(f_statistic, Real.of(df_between), Real.of(df_within))
        ),
    )
