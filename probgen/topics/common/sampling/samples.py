"""Generation of a variable's sample values, as integer multiples of its resolution."""

from collections.abc import Callable
from math import gcd
from typing import Any

import numpy as np
from numpy.random import RandomState

from probgen.engine.builder.quantities import ConstraintError
from probgen.topics.common.sampling.arrays import StepArray

BATCH_SIZE, SMALL_BATCH_SIZE, MAX_BATCH_COUNT = 700, 100, 12
MAX_UNIFORM_SHIFT_SIZE = 16


def generate_deviations(
    rng: RandomState,
    n: int,
    sd: float,
    *,
    is_tidy: bool,
    predicate: Callable[[StepArray], Any] | None = None,
) -> StepArray:
    """Return `n` deviations that satisfy `predicate`, by default `is_approximately_normal`.

    Tidy deviations sum to 0. The SD is not forced to an integer, since versions would then repeat.
    """
    for _ in range(MAX_BATCH_COUNT):
        batch = _generate_batch(
            rng, (BATCH_SIZE if predicate else SMALL_BATCH_SIZE, n), sd, is_tidy=is_tidy
        )
        if len(batch) and len(matches := batch[(predicate or is_approximately_normal)(batch)]):
            return np.asarray(matches[0])
    raise ConstraintError("the sample must have the shape that the problem needs")


def generate_deviation_batch(rng: RandomState, n: int, sd: float, *, is_tidy: bool) -> StepArray:
    """Return candidate rows of `n` deviations, each without outliers or strong skew."""
    batch = _generate_batch(rng, (BATCH_SIZE // 3, n), sd, is_tidy=is_tidy)
    if not len(regular := batch[is_approximately_normal(batch)]):
        raise ConstraintError("the sample must have the shape that the problem needs")
    return np.asarray(regular)


def shift_to_mean(row: StepArray, mean: float, *, allows_fraction: bool = False) -> StepArray:
    """Return `row` shifted by whole grid steps, so that its mean is near `mean`.

    If `row` is longer than MAX_UNIFORM_SHIFT_SIZE, or with `allows_fraction`, some values are
    shifted by an extra step to approximate `mean` more closely.
    """
    if len(row) <= MAX_UNIFORM_SHIFT_SIZE and not allows_fraction:
        return row + round(mean - float(row.mean()))
    # If the size is a multiple of 5, the mean is a multiple of a tenth of a step.
    total_step = len(row) // gcd(len(row), 10) if len(row) % 5 == 0 else 1
    shift, remainder = divmod(
        round(mean * len(row) / total_step) * total_step - int(row.sum()), len(row)
    )
    return np.asarray(row + shift + (np.arange(len(row)) < remainder))


def _generate_batch(
    rng: RandomState, shape: tuple[int, int], sd: float, *, is_tidy: bool
) -> StepArray:
    batch = np.rint(rng.normal(0, sd, shape)).astype(np.int64)
    if is_tidy:
        batch[:, -1] -= batch.sum(axis=1)
    variances = batch.var(axis=1, ddof=1)
    return np.asarray(batch[(variances > (0.6 * sd) ** 2) & (variances < (1.35 * sd) ** 2)])


def compute_skewness(batch: Any) -> Any:
    """Return the moment coefficient of skewness of each row of `batch`."""
    centred = batch - batch.mean(axis=-1, keepdims=True)
    return (centred**3).mean(axis=-1) / np.maximum(centred.std(axis=-1), 1e-12) ** 3


def has_outliers(batch: Any) -> Any:
    """Return whether each row has a value beyond the 1.5 IQR fences.

    Inclusive quartiles give the narrowest IQR, so no other textbook method finds more outliers.
    """
    sorted_values, last_index = np.sort(batch, axis=-1), batch.shape[-1] - 1
    q1, q3 = (
        sorted_values[..., int(position)] * (1 - position % 1)
        + sorted_values[..., min(int(position) + 1, last_index)] * (position % 1)
        for position in (last_index / 4, last_index * 3 / 4)
    )
    fence_distance = 1.5 * (q3 - q1)
    return (sorted_values[..., 0] < q1 - fence_distance) | (
        sorted_values[..., -1] > q3 + fence_distance
    )


def is_approximately_normal(batch: StepArray) -> Any:
    """Return whether each row of `batch` has |skewness| below 0.5 and no outliers."""
    return (np.abs(compute_skewness(batch)) < 0.5) & ~has_outliers(batch)
