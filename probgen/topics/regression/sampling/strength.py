"""Strength labels for a correlation, and the ranges of r that give each test outcome."""

from functools import cache
from typing import Literal

from probgen.engine.numeric.exact import Real
from probgen.topics.common.sampling.outcomes import compute_t_range
from probgen.topics.regression.sampling.samples import FloatRange

Strength = Literal["strong", "moderate", "weak"]
STRENGTH_THRESHOLDS: dict[Strength, FloatRange] = {
    "strong": (0.8, 1),
    "moderate": (0.5, 0.8),
    "weak": (0, 0.5),
}
R_RANGES: dict[Strength, FloatRange] = {
    "strong": (0.84, 0.97),
    "moderate": (0.55, 0.7),
    "weak": (0.25, 0.44),
}
"""The ranges of |r| to generate: far from each threshold, so the label is unambiguous."""


def classify_strength(r: Real) -> Strength:
    """Return the strength label of the correlation `r`."""
    return next(label for label, (low, _) in STRENGTH_THRESHOLDS.items() if abs(r) >= low)


@cache
def compute_r_range_for_test(n: int, alpha: float, tails: int, is_significant: bool) -> FloatRange:
    """Return the range of |r| that gives the outcome, restricted to one strength label."""
    low, high = (
        t / (t * t + n - 2) ** 0.5 for t in compute_t_range(n - 2, alpha, tails, is_significant)
    )
    intersections = [
        (max(low, start + 0.005), min(high, end - 0.005))
        for start, end in STRENGTH_THRESHOLDS.values()
    ]
    return max(intersections, key=lambda interval: interval[1] - interval[0])
