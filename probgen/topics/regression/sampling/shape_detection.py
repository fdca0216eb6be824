"""Detection of curvature, outliers, clusters and unequal variance in an instructor's data."""

from typing import Literal

import numpy as np

from probgen.engine.numeric import special_functions
from probgen.engine.numeric.exact import Real
from probgen.topics.common.base.datasets import BivariateSample
from probgen.topics.common.sampling.arrays import FloatArray
from probgen.topics.common.sampling.clusters import has_separate_clusters

DataShape = Literal["linear", "curved", "outlier", "one-point", "clustered", "fanning"]
MIN_SIZE_FOR_CURVATURE = 6
MIN_SIZE_FOR_TESTS = 5
MIN_SIZE_FOR_AUTOCORRELATION, MIN_SIZE_FOR_VARIANCE_TEST = 8, 15
MIN_AUTOCORRELATION = 0.5
MIN_SPREAD_RATIO = 2.5
"""The ratio of the residual standard deviations in the two outer thirds of x."""
SIGNIFICANCE_LEVEL = 0.01
MIN_EXPLAINED_FRACTION = 0.1
"""The fraction of the residual variation that a curve or an outlier must explain."""
CAUTIONS: dict[DataShape, str] = {
    "linear": "",
    "curved": "A plot of the data bends, however, so a straight line does not describe them well.",
    "outlier": "At least one point lies far from the pattern of the others, however, and affects "
    "the fit.",
    "clustered": "The values of {{sym.x}} fall in separate clusters, however, so the data do not "
    "show the pattern between them.",
    "fanning": "The scatter about the line is much wider at one end than at the other, however.",
    "one-point": "That rests on one point far from the other values of {{sym.x}}, however.",
}


def _compute_residuals(y: FloatArray, *predictors: FloatArray) -> FloatArray:
    design = np.column_stack([np.ones(len(y)), *predictors])
    return np.asarray(y - design @ np.linalg.lstsq(design, y, rcond=None)[0])


def _compute_partial_f_p_value(fraction: float, df: int) -> float:
    """Return the partial F test's p-value for a parameter that removes `fraction` of the SSE."""
    f = Real.of(f"{fraction / max(1 - fraction, 1e-9) * df:.6f}")
    return float(special_functions.compute_f_tail(f, Real.of(1), Real.of(df)))


def measure_curvature(sample: BivariateSample) -> float:
    """Return the fraction of the residual sum of squares that a quadratic term removes.

    The result is 0 for a sample smaller than MIN_SIZE_FOR_CURVATURE.
    """
    x, y = (np.array(column.to_floats()) for column in (sample.x, sample.y))
    x = (x - x.mean()) / x.std()
    e, quadratic_residuals = _compute_residuals(y, x), _compute_residuals(y, x, x**2)
    return (
        max(1 - float(quadratic_residuals @ quadratic_residuals) / float(e @ e), 0)
        if len(x) >= MIN_SIZE_FOR_CURVATURE
        else 0
    )


def _measure_polynomial_term(x: FloatArray, y: FloatArray, degree: int) -> float:
    """Return the fraction of the SSE that x**degree removes, or 0 if it is not significant."""
    e, remaining_residuals = _compute_residuals(y, x), _compute_residuals(y, x, x**degree)
    fraction = 1 - float(remaining_residuals @ remaining_residuals) / float(e @ e)
    return (
        fraction
        if fraction > MIN_EXPLAINED_FRACTION
        and _compute_partial_f_p_value(fraction, len(x) - 3) < SIGNIFICANCE_LEVEL
        else 0
    )


def _has_autocorrelation(x: FloatArray, residuals: FloatArray) -> bool:
    """Return whether the mean residuals at neighbouring values of x are strongly correlated."""
    _, indexes, counts = np.unique(x, return_inverse=True, return_counts=True)
    means = np.bincount(indexes, residuals) / counts
    if len(means) < MIN_SIZE_FOR_AUTOCORRELATION or counts @ means**2 < MIN_EXPLAINED_FRACTION * (
        residuals @ residuals
    ):
        return False
    autocorrelation = float(means[1:] @ means[:-1] / (means @ means))
    return autocorrelation > max(MIN_AUTOCORRELATION, 2.5 / len(means) ** 0.5)


def _has_unequal_variance(x: FloatArray, residuals: FloatArray) -> bool:
    """Return whether the residual variance differs between the outer thirds of `x`.

    This is a Goldfeld-Quandt test at SIGNIFICANCE_LEVEL.
    """
    if len(x) < MIN_SIZE_FOR_VARIANCE_TEST:
        return False
    low, high = np.quantile(x, [1 / 3, 2 / 3])
    narrow, wide = sorted((residuals[x <= low], residuals[x >= high]), key=np.var)
    variance_ratio = wide.var(ddof=1) / max(narrow.var(ddof=1), 1e-9 * residuals.var())
    if variance_ratio < MIN_SPREAD_RATIO**2:
        return False
    degrees_of_freedom = Real.of(len(wide) - 1), Real.of(len(narrow) - 1)
    return (
        2
        * float(
            special_functions.compute_f_tail(Real.of(f"{variance_ratio:.6f}"), *degrees_of_freedom)
        )
        < SIGNIFICANCE_LEVEL
    )


def detect_shape(sample: BivariateSample) -> DataShape:
    """Return the most prominent departure from linearity in `sample`, or "linear"."""
    x, y = (np.array(column.to_floats()) for column in (sample.x, sample.y))
    x, y, n = (x - x.mean()) / x.std(), y - y.mean(), len(x)
    e, leverage = _compute_residuals(y, x), (1 + x**2) / n
    sse = float(e @ e)
    if n < MIN_SIZE_FOR_TESTS or sse <= 1e-12 * float(y @ y):
        return "linear"
    if leverage.max() > 0.9:
        return "one-point"
    outlier_fraction = float((e**2 / (1 - leverage)).max()) / sse
    fraction_by_shape: dict[DataShape, float] = {}
    if curvature := _measure_polynomial_term(x, y, 2) or _measure_polynomial_term(x, y, 3):
        fraction_by_shape["curved"] = curvature
    if (
        outlier_fraction > MIN_EXPLAINED_FRACTION
        and _compute_partial_f_p_value(outlier_fraction, n - 3) * n < SIGNIFICANCE_LEVEL
    ):
        fraction_by_shape["outlier"] = outlier_fraction
    if fraction_by_shape:
        return max(fraction_by_shape, key=fraction_by_shape.__getitem__)
    if has_separate_clusters(sample.x.to_floats()):
        return "clustered"
    if _has_autocorrelation(x, e):
        return "curved"
    return "fanning" if _has_unequal_variance(x, e) else "linear"
