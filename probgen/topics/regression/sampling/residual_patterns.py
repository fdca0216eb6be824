"""Generation of samples whose residuals show exactly one pattern unambiguously.

The pattern is verified on the final rounded data, not inferred from the generator's parameters.
"""

from functools import cache
from statistics import NormalDist
from typing import Literal

import numpy as np
from numpy.random import RandomState

from probgen.engine.builder.quantities import ConstraintError
from probgen.topics.common.base.datasets import BivariateSample
from probgen.topics.common.sampling.arrays import BoolArray, FloatArray
from probgen.topics.regression.model.scenario import RegressionScenario
from probgen.topics.regression.sampling.samples import (
    FloatRange,
    compute_slope_range,
    get_xy_grids,
    orthonormalize_noise,
)

ResidualPattern = Literal["sound", "curved", "fanning", "autocorrelated", "skewed"]
BATCH_SIZE = 60
MAX_ATTEMPTS = 12


@cache
def compute_normal_scores(n: int) -> FloatArray:
    """Return Blom's approximation to the `n` expected normal order statistics."""
    return np.array([NormalDist().inv_cdf((rank - 0.375) / (n + 0.25)) for rank in range(1, n + 1)])


def _generate_errors(
    rng: RandomState, pattern: ResidualPattern, position: FloatArray
) -> FloatArray:
    """Return rows of errors in time order. `position` is x, scaled to the range -1 to 1."""
    n = len(position)
    # Shuffled quantiles look normal far more often than independent random values do.
    scores = compute_normal_scores(n)[np.argsort(rng.uniform(size=(BATCH_SIZE, n)), kind="stable")]
    noise: FloatArray = scores + rng.normal(0, 0.12, (BATCH_SIZE, n))
    if pattern == "curved":
        return noise * 0.8 + position**2 * (3.6 if rng.uniform() < 0.5 else -3.6)
    if pattern == "fanning":
        return np.asarray(np.tanh(noise * 0.9) * (1.22 + position))
    if pattern == "skewed":
        return np.exp(noise * 0.75)
    if pattern == "autocorrelated":
        drift = rng.standard_normal((BATCH_SIZE, n + 8))
        smooth = sum(drift[:, lag : lag + n] * (5 - abs(lag - 4)) for lag in range(9))
        ranks = np.argsort(np.argsort(smooth, kind="stable"), kind="stable")
        return np.asarray(compute_normal_scores(n)[ranks] + noise * 0.2)
    return noise


def has_only_pattern(pattern: ResidualPattern, x: FloatArray, y: FloatArray) -> BoolArray:
    """Return, for each time-ordered row of `y`, whether the residuals show only `pattern`."""
    n, dx = len(x), x - x.mean()
    e = orthonormalize_noise(y, dx)
    z, order, third = e * np.sqrt(n), np.argsort(x, kind="stable"), n // 3
    curvature = abs((e * orthonormalize_noise(dx**2, dx)).sum(axis=1))
    spreads = np.array(
        [e[:, part].std(axis=1) for part in (order[:third], order[third:-third], order[-third:])]
    )
    spread_ratio = spreads.max(axis=0) / spreads.min(axis=0)
    autocorrelation = (e[:, 1:] * e[:, :-1]).sum(axis=1)
    time_trend = abs((e * orthonormalize_noise(np.arange(n, dtype=float), dx)).sum(axis=1))
    skew = abs((z**3).mean(axis=1))
    scores = compute_normal_scores(n)
    normal_correlation = (np.sort(e) * scores).sum(axis=1) / np.sqrt((scores**2).sum())

    present = {
        "curved": curvature > 0.75,
        "fanning": (spreads[2] > 3 * spreads[0]) & (spreads[2] > 1.25 * spreads[1]),
        "autocorrelated": autocorrelation > 0.75,
        "skewed": (skew > 1.4) & (normal_correlation < 0.93),
    }
    absent = {
        "curved": curvature < 0.15,
        "fanning": spread_ratio < (1.6 if pattern == "curved" else 1.35),
        "autocorrelated": (abs(autocorrelation) < 0.17) & (time_trend < 0.2),
        "skewed": (skew < 0.35) & (normal_correlation > 0.985) & (abs(z).max(axis=1) < 2.5),
    }
    tests = [(present if name == pattern else absent)[name] for name in present]
    return np.asarray(np.logical_and.reduce(tests))


def generate_patterned_sample(
    rng: RandomState,
    scenario: RegressionScenario,
    n: int,
    pattern: ResidualPattern,
    r_range: FloatRange = (0.7, 0.76),
) -> BivariateSample:
    """Return a sample in time order whose residuals show only `pattern`.

    Both variables use a tenth of the scenario's resolution, to avoid stripes in large plots.
    """
    x_grid, y_grid = (grid.subdivide_steps() for grid in get_xy_grids(scenario))
    sign = 1 if scenario.direction == "positive" else -1
    for _ in range(MAX_ATTEMPTS):
        fractions = rng.permutation((np.arange(n) + rng.uniform(size=n)) / n)
        x = x_grid.low + np.rint(fractions * x_grid.width).astype(np.int64)
        dx, r = x - x.mean(), rng.uniform(*r_range)
        slope = sign * compute_slope_range(scenario, n, r_range)[0] * rng.uniform(1, 1.25)
        error_norm = abs(slope) * np.sqrt((dx * dx).sum() * (1 / r**2 - 1))
        errors = error_norm * orthonormalize_noise(
            _generate_errors(rng, pattern, 2 * fractions - 1), dx
        )
        y_steps = np.rint(slope * dx + errors).astype(np.int64)
        for dy in y_steps[has_only_pattern(pattern, x.astype(float), y_steps.astype(float))]:
            return BivariateSample(x_grid.to_column(x), y_grid.shift_into_range(rng, dy))
    raise ConstraintError(f"{n} residuals must look {pattern}, and show no other pattern")
