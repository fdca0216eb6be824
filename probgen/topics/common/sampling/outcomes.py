"""Selection of a version's test outcome, and generation of statistics that produce it."""

from functools import cache
from math import expm1, log, sqrt
from statistics import NormalDist

import numpy as np
from numpy.random import RandomState

from probgen.engine.builder.question import Question
from probgen.engine.numeric import special_functions
from probgen.engine.numeric.exact import Real
from probgen.topics.common.base.options import Outcome
from probgen.topics.common.sampling.arrays import FloatArray

ValueRange = tuple[float, float]
UNAMBIGUOUS_OUTCOME_CONSTRAINT = (
    "the p-value must give one outcome, and not be within a factor of two of alpha"
)
MIN_APPROXIMATION_DF = 8
"""Below this df, Wallace's approximation to the critical t is too inaccurate."""


def is_significant(q: Question, outcome: Outcome) -> bool:
    """Return whether this version's test must be significant, varying if `outcome` is None."""
    return outcome == "significant" if outcome else q.varied("outcome", (True, False))[0]


def require_unambiguous_outcome(q: Question, significant: bool, *, asks_p: bool = True) -> None:
    """Require p < alpha / 2 if `significant`, or else p > 2 * alpha.

    With `asks_p`, a significant p must also exceed alpha / 15, so that it does not round to 0,
    unless the problem follows another.
    """
    significant_condition = (
        "alpha / 15 < p < alpha / 2" if asks_p and not q.series.preceding else "p < alpha / 2"
    )
    q.require(
        significant_condition if significant else "p > 2 * alpha", UNAMBIGUOUS_OUTCOME_CONSTRAINT
    )


def compute_p_range(alpha: float, significant: bool) -> ValueRange:
    """Return the target p-value range, which avoids values near `alpha` or near 0."""
    return (alpha / 12, alpha / 2.1) if significant else (alpha * 2.1, max(0.35, alpha * 4))


def generate_test_statistics(
    rng: RandomState, value_range: ValueRange, alpha: float, significant: bool, count: int
) -> FloatArray:
    """Return `count` statistics in `value_range` with approximately uniform p-values.

    Uniform statistics would cluster at the smallest p-values, which many versions would then share.
    Within `value_range`, the log of a p-value is nearly linear in t, z, F or chi-square.
    """
    min_p, max_p = compute_p_range(alpha, significant)
    weights = np.log(max_p / rng.uniform(min_p, max_p, count)) / log(max_p / min_p)
    return np.asarray(value_range[0] + weights * (value_range[1] - value_range[0]))


@cache
def compute_t_range(df: int, alpha: float, tails: int, significant: bool) -> ValueRange:
    """Return the approximate range of |t| whose p-values lie in `compute_p_range`."""

    def approximate_critical_t(area: float) -> float:
        if df < MIN_APPROXIMATION_DF:
            return float(special_functions.compute_t_critical(Real.of(area), Real.of(df)))
        return sqrt(df * expm1(NormalDist().inv_cdf(area) ** 2 / (df - 0.5)))

    high, low = (
        approximate_critical_t(min(p / tails, 0.45)) for p in compute_p_range(alpha, significant)
    )
    return low, high
