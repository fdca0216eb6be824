"""Computation of the numeric bounds with which the autograder and an LMS match answers."""

from collections.abc import Sequence
from decimal import ROUND_DOWN, Context, Decimal, localcontext

from probgen.model.record import Bounds, WrongAnswer

_EXACT_CONTEXT = Context(prec=5000)
_HALF = Decimal("0.5")
"""Multiplying by this is faster than dividing by 2 at the precision of `_EXACT_CONTEXT`."""
MISTAKE_TOLERANCE_UNITS, MISTAKE_RELATIVE_TOLERANCE = Decimal("1.5"), Decimal("0.002")
"""A mistake's value is computed at full precision, whereas a student rounds."""


def compute_answer_bounds(accepted_range: Bounds, decimal_places: int) -> Bounds:
    """Return `accepted_range` widened by half a unit in the last decimal place.

    A single integer is not widened: 9.6 must not match 10 degrees of freedom.
    """
    if not decimal_places and accepted_range[0] == accepted_range[1]:
        return accepted_range
    half_unit, low, high = Decimal(f"5e{-decimal_places - 1}"), *map(Decimal, accepted_range)
    return (
        f"{_EXACT_CONTEXT.subtract(low, half_unit):f}",
        f"{_EXACT_CONTEXT.add(high, half_unit):f}",
    )


def compute_tolerance_ranges(
    answer: str, tolerance: str, decimal_places: int
) -> tuple[Bounds, Bounds]:
    """Return the accepted range and the bounds of the rounded `answer` under `tolerance`.

    `tolerance` is absolute, or a percentage of `answer`. The range has `decimal_places` decimals.
    The bounds include every number that rounds to `answer`, unless it is an integer.
    """
    with localcontext(_EXACT_CONTEXT):
        value, radius = Decimal(answer), Decimal(tolerance.removesuffix("%"))
        if tolerance.endswith("%"):
            radius = (abs(value) * radius).scaleb(-2)
        unit = Decimal(1).scaleb(-decimal_places)
        whole_units = radius.quantize(unit, ROUND_DOWN)
        radius = max(radius, unit * _HALF) if decimal_places else radius
        low, high = ((value + sign * whole_units).quantize(unit) for sign in (-1, 1))
        return (f"{low:f}", f"{high:f}"), (f"{value - radius:f}", f"{value + radius:f}")


def build_wrong_answers(
    mistakes: Sequence[tuple[str, str]], decimal_places: int
) -> tuple[WrongAnswer, ...]:
    """Return a `WrongAnswer` with bounds for each (answer, explanation) in `mistakes`.

    Bounds never overlap: a number between two mistakes matches the nearer one.
    """
    with localcontext(_EXACT_CONTEXT):
        values = [Decimal(answer) for answer, _ in mistakes]
        min_tolerance, results = MISTAKE_TOLERANCE_UNITS.scaleb(-decimal_places), []
        for value, (answer, explanation) in zip(values, mistakes, strict=True):
            tolerance = (
                max(
                    min_tolerance, (abs(value) * MISTAKE_RELATIVE_TOLERANCE).quantize(min_tolerance)
                )
                if decimal_places
                else 0
            )
            low = max(
                [value - tolerance, *((value + other) * _HALF for other in values if other < value)]
            )
            high = min(
                [value + tolerance, *((value + other) * _HALF for other in values if other > value)]
            )
            results.append(
                WrongAnswer(answer=answer, why=explanation, bounds=(f"{low:f}", f"{high:f}"))
            )
    return tuple(results)
