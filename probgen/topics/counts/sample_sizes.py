"""Selection of sample sizes whose expected counts are large enough and have two digits."""

from collections.abc import Sequence
from math import ceil
from typing import Any

from probgen.topics.common.context.dataset_context import DatasetContext
from probgen.topics.common.sampling.count_tables import MIN_EXPECTED_COUNT, CountTable

MAX_EXPECTED_COUNT = 88
"""Sufficiently below 100 that every observed count has at most two digits."""


def _filter_sizes(
    default_sizes: Sequence[int], min_proportion: float, max_proportion: float
) -> list[int]:
    return [
        n
        for n in default_sizes
        if n * min_proportion >= MIN_EXPECTED_COUNT and n * max_proportion <= MAX_EXPECTED_COUNT
    ]


def choose_sample_size(
    context: DatasetContext[Any],
    default_sizes: Sequence[int],
    min_proportion: float,
    max_proportion: float,
) -> int:
    """Return a sample size at which every expected count is at least MIN_EXPECTED_COUNT.

    Sizes in `default_sizes` that keep counts within MAX_EXPECTED_COUNT are preferred.
    An explicit `n` option overrides the selection.
    """
    fallback_size = 100 * ceil(1.5 * MIN_EXPECTED_COUNT / min_proportion / 100)
    return context.select_sample_size(
        _filter_sizes(default_sizes, min_proportion, max_proportion)
        or [fallback_size, fallback_size + 100]
    )


def require_two_digit_counts(
    context: DatasetContext[Any], table: CountTable, max_proportion: float
) -> None:
    """Raise ConstraintError unless the largest count of each row of `table` has two digits.

    The check is skipped if `n` is explicit, or if an expected count exceeds MAX_EXPECTED_COUNT.
    """
    is_exempt = (
        "n" in context.q.settings.explicit_options
        or sum(map(sum, table)) * max_proportion > MAX_EXPECTED_COUNT
    )
    has_two_digits = all(10 <= max(row) < 100 for row in table)
    context.q.require(is_exempt or has_two_digits, "each row's largest count must have two digits")
