"""Detection of separate clusters and peaks in a sample, which skewness does not show."""

from collections.abc import Sequence
from math import gcd, sqrt

import numpy as np

MAX_GAP_COUNT = 4
MIN_CLUSTER_SIZE, MIN_CLUSTER_SHARE = 3, 0.1
SMALL_SAMPLE_SIZE = 12
"""At this size a gap must be twice as wide as any cluster; narrower gaps arise by chance."""
MIN_GAP_STEPS = 3
"""The minimum gap in resolution steps, so that adjacent integers are not clusters."""
MIN_VALLEY_DEPTH = 2.5
"""The minimum depth, in standard errors of the difference between two bin counts."""
HISTOGRAM_BIN_COUNT = 9
RESOLUTION_SCALE = 10**8


def is_cluster_size(count: int, sample_size: int) -> bool:
    """Return whether `count` values out of `sample_size` are enough to form a cluster."""
    return count >= max(MIN_CLUSTER_SIZE, MIN_CLUSTER_SHARE * sample_size)


def _compute_resolution(distinct_values: Sequence[float]) -> float:
    """Return the largest step that divides every difference between `distinct_values`."""
    steps = (round(float(gap) * RESOLUTION_SCALE) for gap in np.diff(distinct_values))
    return gcd(*steps) / RESOLUTION_SCALE


def has_separate_clusters(values: Sequence[float]) -> bool:
    """Return whether the widest gaps split `values` into clusters narrower than those gaps."""
    ordered = np.sort(values)
    gaps = np.diff(ordered)
    min_gap = (MIN_GAP_STEPS - 0.5) * _compute_resolution(np.unique(ordered).tolist())
    min_ratio = 1 + (SMALL_SAMPLE_SIZE / len(ordered)) ** 2
    widest = np.argsort(-gaps, kind="stable")[:MAX_GAP_COUNT]
    for gap_count, index in enumerate(widest, 1):
        groups = np.split(ordered, np.sort(widest[:gap_count]) + 1)
        if gaps[index] <= max(min_gap, min_ratio * max(map(np.ptp, groups))):
            continue
        sizes = [len(group) for group in groups if is_cluster_size(len(group), len(ordered))]
        if len(sizes) > 1 and not is_cluster_size(len(ordered) - sum(sizes), len(ordered)):
            return True
    return False


def has_multiple_peaks(bin_counts: Sequence[int]) -> bool:
    """Return whether a bin's count is significantly lower than a peak on each side of it."""
    for index in range(1, len(bin_counts) - 1):
        valley = bin_counts[index]
        peak = min(max(bin_counts[:index]), max(bin_counts[index + 1 :]))
        is_deep = peak - valley > MIN_VALLEY_DEPTH * sqrt(peak + valley)
        if is_deep and peak >= 2 * valley and is_cluster_size(peak, sum(bin_counts)):
            return True
    return False


def is_multimodal(values: Sequence[float]) -> bool:
    """Return whether `values` have separate clusters or a histogram with multiple peaks."""
    distinct_values = np.unique(values).tolist()
    if len(distinct_values) < 3 or not (step := _compute_resolution(distinct_values)):
        return False
    # Each bin spans a whole number of steps, or rounding alone would make valleys.
    offsets = np.rint((np.asarray(values) - distinct_values[0]) / step)
    bin_width = np.ceil((offsets.max() + 1) / HISTOGRAM_BIN_COUNT)
    bin_counts = np.bincount((offsets // bin_width).astype(np.int64)).tolist()
    return has_separate_clusters(values) or has_multiple_peaks(bin_counts)
