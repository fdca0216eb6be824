"""Keys that identify a dataset's quantities, to detect problems with the same answer."""

from collections.abc import Hashable
from functools import lru_cache

from probgen.topics.common.base.datasets import RegressionDataset

SYMMETRIC_QUANTITIES = ("adj_r_squared", "sxy", "t", "f", "p")
SWAPPED_PAIRS = (
    ("x_mean", "y_mean"),
    ("sx", "sy"),
    ("sxx", "ss_total"),
    ("slope", "reverse_slope"),
)
"""Pairs of quantities that exchange values when x and y are swapped."""
ASYMMETRIC_QUANTITIES = (
    *("intercept", "ss_regression", "ss_residual", "ms_regression", "ms_residual", "s"),
    *("se_slope", "se_intercept", "slope_low", "slope_high"),
)


@lru_cache(maxsize=16)
def compute_quantity_keys(data: RegressionDataset) -> dict[str, Hashable]:
    """Return a key for each quantity. Equal keys denote the same statistic of the same data."""
    xs, ys = data.x.to_floats(), data.y.to_floats()
    forward_hash, reverse_hash = (
        hash(tuple(sorted(zip(a, b, strict=True)))) for a, b in ((xs, ys), (ys, xs))
    )
    unordered_hashes = frozenset((forward_hash, reverse_hash))
    keys: dict[str, Hashable] = {name: (unordered_hashes, name) for name in SYMMETRIC_QUANTITIES}
    keys |= dict.fromkeys(("r", "r_squared"), (unordered_hashes, "r"))  # each determines the other
    keys |= {name: (forward_hash, name) for name in ASYMMETRIC_QUANTITIES}
    for first, second in SWAPPED_PAIRS:
        keys |= {first: (forward_hash, first), second: (reverse_hash, first)}
    return keys
