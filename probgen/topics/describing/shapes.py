"""Classification of a distribution's shape, and the parts that ask for it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from probgen.engine.content.charts import BoxplotSummary
from probgen.topics.common.context.dataset_context import DatasetContext
from probgen.topics.common.sampling.clusters import has_separate_clusters, is_multimodal
from probgen.topics.common.sampling.samples import compute_skewness
from probgen.topics.describing.part_selection import (
    build_choices,
    can_ask_by_default,
    require_answerable,
)

SHAPES = {"right": "skewed to the right", "left": "skewed to the left", "even": "roughly symmetric"}
SHAPE_EXPLANATIONS = {
    "right": "A skew is named for its long tail, which here is on the side of the large values.",
    "left": "A skew is named for its long tail, which here is on the side of the small values.",
    "even": "Neither tail is much longer than the other.",
}
MEAN_COMPARISONS = {
    "right": "It is greater than the median",
    "left": "It is less than the median",
    "even": "It is about equal to the median",
}
SKEWED_MEAN_EXPLANATION = "The mean is pulled toward a long tail, and the median is not."
SYMMETRIC_MEAN_EXPLANATION = "With no long tail to pull the mean, the two are close."
MIN_UNAMBIGUOUS_SKEWNESS, MAX_SYMMETRIC_SKEWNESS = 0.7, 0.2
"""Thresholds for the absolute coefficient of skewness."""
MIN_SKEW_WITHOUT_OUTLIERS = 0.3
MIN_MEAN_SHIFT = 0.1
"""A threshold for skewness times (mean − median), in standard deviations."""
MIN_TAIL_BIN_COUNT, MIN_TAIL_RATIO = 3, 3
MAX_ASYMMETRY = 0.2
MIN_SIZE_FOR_SHAPE = 7
TOO_FEW_VALUES = "based on too few values to show a shape"
AMBIGUOUS_SHAPE = "neither plainly skewed nor plainly symmetric"


def _measure_asymmetry(values: Sequence[float]) -> float:
    """Return the mean distance from the median to the midpoints of opposite order statistics.

    The unit is one standard deviation. Unlike in skewness, opposite deviations do not cancel.
    """
    ordered = np.sort(values)
    distances = np.abs((ordered + ordered[::-1]) / 2 - np.median(ordered))
    return float(distances.mean() / ordered.std())


def _measure_mean_shift(values: Sequence[float]) -> float:
    """Return the mean minus the median, in standard deviations."""
    return float((np.mean(values) - np.median(values)) / max(float(np.std(values)), 1e-12))


def is_mean_toward_tail(values: Sequence[float]) -> bool:
    """Return whether skewness times the standardized mean − median exceeds MIN_MEAN_SHIFT.

    With many ties, the mean of a skewed sample can be on the short tail's side of the median.
    """
    return (
        _measure_mean_shift(values) * float(compute_skewness(np.asarray(values))) > MIN_MEAN_SHIFT
    )


def _has_long_right_tail(bin_counts: Sequence[int]) -> bool:
    """Return whether the non-empty bins to the right of the mode form a non-increasing tail.

    The tail needs MIN_TAIL_BIN_COUNT bins, and MIN_TAIL_RATIO times as many as the left side.
    """
    filled = [count for count in bin_counts if count]
    mode_index = filled.index(max(filled))
    tail = filled[mode_index + 1 :]
    is_long = len(tail) >= max(MIN_TAIL_BIN_COUNT, MIN_TAIL_RATIO * mode_index)
    return is_long and tail == sorted(tail, reverse=True)


def _is_right_skewed_without_outliers(values: Sequence[float], bin_counts: Sequence[int]) -> bool:
    """Return whether `values` remain right-skewed after high outliers are removed.

    An outlier is above both an empty bin and the upper fence. Return True if there is no outlier.
    """
    ordered = np.sort(values)
    q1, q3 = np.quantile(ordered, [0.25, 0.75])
    for index in range(1, len(bin_counts)):
        kept_count = sum(bin_counts[:index])
        is_gap = not bin_counts[index] and 0 < kept_count < len(ordered)
        if is_gap and ordered[kept_count] > q3 + 1.5 * (q3 - q1):
            samples = ordered[:kept_count], np.repeat(np.arange(index), bin_counts[:index])
            return all(
                np.ptp(s) and compute_skewness(s) > MIN_SKEW_WITHOUT_OUTLIERS for s in samples
            )
    return True


def classify_shape(values: Sequence[float], plotted_counts: Sequence[int]) -> str | None:
    """Return "left", "right" or "even", or None if the shape is ambiguous.

    `plotted_counts` are the bin counts that the plot shows.
    """
    if len(values) < MIN_SIZE_FOR_SHAPE or is_multimodal(values):
        return None
    sample = np.asarray(values)
    skew = float(compute_skewness(sample))
    plotted_skew = float(
        compute_skewness(np.repeat(np.arange(len(plotted_counts)), plotted_counts))
    )
    if (
        max(abs(skew), abs(plotted_skew)) < MAX_SYMMETRIC_SKEWNESS
        and abs(_measure_mean_shift(values)) < 0.08
    ):
        return "even" if _measure_asymmetry(values) < MAX_ASYMMETRY else None
    if min(abs(skew), abs(plotted_skew)) <= MIN_UNAMBIGUOUS_SKEWNESS or plotted_skew * skew < 0:
        return None
    # A left skew is reflected, so that the tail is on the right.
    sign = 1 if skew > 0 else -1
    reflected, bin_counts = (sign * sample).tolist(), plotted_counts[::sign]
    has_tail = is_mean_toward_tail(values) or _has_long_right_tail(bin_counts)
    if has_tail and _is_right_skewed_without_outliers(reflected, bin_counts):
        return "right" if skew > 0 else "left"
    return None


def describe_shape(values: Sequence[float], shape: str | None) -> str:
    """Return the phrase that completes "the distribution is", for a `classify_shape` result."""
    if shape:
        return SHAPES[shape]
    if len(values) < MIN_SIZE_FOR_SHAPE:
        return TOO_FEW_VALUES
    if has_separate_clusters(values):
        return "split into separate clusters, with a wide gap between them"
    return "marked by more than one peak" if is_multimodal(values) else AMBIGUOUS_SHAPE


def classify_boxplot_shape(box: BoxplotSummary) -> str | None:
    """Return "left", "right" or "even" for `box`, or None if the shape is ambiguous."""
    left_whisker, left, right, right_whisker = np.diff(box.five_numbers)
    lower_half, upper_half = left_whisker + left, right + right_whisker
    if not left + right:
        return None
    if right_whisker > 1.8 * left_whisker and right >= left and upper_half > 1.25 * lower_half:
        return "right" if all(outlier > box.five_numbers[2] for outlier in box.outliers) else None
    if left_whisker > 1.8 * right_whisker and left >= right and lower_half > 1.25 * upper_half:
        return "left" if all(outlier < box.five_numbers[2] for outlier in box.outliers) else None
    pairs = (left_whisker, right_whisker), (left, right)
    return (
        "even"
        if not box.outliers and all(max(lengths) <= 1.25 * min(lengths) for lengths in pairs)
        else None
    )


def ask_shape(
    context: DatasetContext[Any], shape: str | None, distribution: str, values: Sequence[float] = ()
) -> None:
    """Add parts on the shape and on mean versus median. `values` are the data, if known."""
    q = context.q
    requirement = (
        "the plot must have one cluster that is plainly skewed or symmetric, and outliers alone "
        "do not make a skew"
    )
    require_answerable(context, "shape", bool(shape), requirement)
    q.choice(
        "shape",
        f"What is the shape of {distribution}?",
        build_choices(
            {key: SHAPES[key].capitalize() for key in SHAPES},
            shape,
            SHAPE_EXPLANATIONS[shape or "even"],
        ),
        shuffle=False,
        default=can_ask_by_default(context, bool(shape)),
    )
    if q.parts.is_requested("mean_or_median", default=False):
        require_answerable(context, "mean_or_median", bool(shape), requirement)
        if values and shape != "even":
            requirement = "the mean must be clearly on the long tail's side of the median"
            require_answerable(context, "mean_or_median", is_mean_toward_tail(values), requirement)
    q.choice(
        "mean_or_median",
        f"What would you expect of the mean of {distribution}?",
        build_choices(
            MEAN_COMPARISONS,
            shape,
            SYMMETRIC_MEAN_EXPLANATION if shape == "even" else SKEWED_MEAN_EXPLANATION,
        ),
        shuffle=False,
        default=False,
    )
