"""The points of a bank's questions, chosen so that every student has the same total."""

from decimal import Decimal

from probgen.errors import ErrorCode, OptionName, ProbgenError, format_count
from probgen.inputs.exam.bank.drawing import QuestionPool

MIN_SHARED_POINTS = Decimal("0.1")
"""A `points` that leaves less for each question was probably meant as `points_each`."""


def resolve_points_each(pool: QuestionPool) -> float | None:
    """Return the points of every question in `pool`, or None if each keeps the file's points."""
    options = pool.options
    if isinstance(options.points, dict):
        raise ProbgenError(
            "for a bank, {points} is one number, the total. Or set {points_each}.",
            ErrorCode.INVALID_VALUE,
            points=OptionName("points"),
            points_each=OptionName("points_each"),
        )
    if options.points is not None:
        return _divide_total(options.points, options.points_each, pool.count)
    if options.points_each is not None:
        return options.points_each
    return 1 if pool.spare_count and len(collect_file_points(pool)) > 1 else None


def collect_file_points(pool: QuestionPool) -> set[float]:
    """Return the distinct points that the file gives the candidates. The default is 1."""
    file_points = (candidate.question.points for candidate in pool.candidates.values())
    return {1 if points is None else points for points in file_points}


def _divide_total(total: float, points_each: float | None, count: int) -> float:
    share = Decimal(str(total)) / count
    if points_each is not None and share != Decimal(str(points_each)):
        raise ProbgenError(
            "{points} is the total, and {total:g} is not {count} times {points_each}. Remove one.",
            ErrorCode.CONFLICT,
            points=OptionName("points"),
            total=total,
            count=count,
            points_each=OptionName("points_each"),
        )
    if share != round(share, 2) or 0 < share < MIN_SHARED_POINTS:
        raise ProbgenError(
            "{points} is the total, and {total:g} cannot be shared evenly among {question_count}. "
            "Change it, or set {points_each} instead.",
            ErrorCode.UNSATISFIABLE,
            points=OptionName("points"),
            total=total,
            question_count=format_count(count, "question"),
            points_each=OptionName("points_each"),
        )
    return float(share)
