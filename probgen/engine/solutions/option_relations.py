"""Numeric relations between two options that are detectable without solving the problem.

If only the answer and a known mistake have such a relation, the pair reveals the answer.
"""

from collections.abc import Callable
from typing import NamedTuple

from probgen.engine.numeric.exact import Real

MAX_NEAR_MISS_FRACTION = Real.of("0.09")
"""A fraction of the answer. Few fillers are closer than this to an adjacent option."""


class OptionRelation(NamedTuple):
    """An invertible mapping: `forward` maps the answer to the mistake, and `inverse` back."""

    forward: Callable[[Real], Real]
    inverse: Callable[[Real], Real]
    is_near_miss: bool = False


def create_ratio_relation(factor: Real) -> OptionRelation:
    """Return the relation that multiplies by `factor`."""
    return OptionRelation(lambda x: x * factor, lambda x: x / factor)


def _compute_complement(value: Real) -> Real:
    return Real.of(1) - value


def _compute_signed_square(value: Real) -> Real:
    return value * abs(value)


def _compute_signed_root(value: Real) -> Real:
    return value.sqrt() if value >= 0 else -(-value).sqrt()


EXACT_RELATIONS = (
    create_ratio_relation(Real.of(2)),
    create_ratio_relation(Real.of("0.5")),
    OptionRelation(_compute_complement, _compute_complement),
    OptionRelation(_compute_signed_square, _compute_signed_root),
    OptionRelation(_compute_signed_root, _compute_signed_square),
)


def find_relation(answer: Real, mistake: Real, unit: Real) -> OptionRelation | None:
    """Return the visible relation of `mistake` to `answer`, both rounded to `unit`, or None."""
    offset = mistake - answer
    if abs(offset) <= max(unit, abs(answer) * MAX_NEAR_MISS_FRACTION):
        return OptionRelation(lambda x: x + offset, lambda x: x - offset, is_near_miss=True)
    for relation in EXACT_RELATIONS:
        # Rounding is magnified in one direction, so either may show the relation.
        errors = relation.forward(answer) - mistake, relation.inverse(mistake) - answer
        if min(abs(float(error)) for error in errors) < 0.8 * float(unit):
            return relation
    return None
