"""Exact order statistics, integer rounding and binomial probabilities."""

from collections import Counter
from collections.abc import Callable
from functools import lru_cache
from math import comb as choose

from probgen.engine.numeric.exact import Column, Real, UndefinedValueError, Value
from probgen.engine.numeric.rounding import round_intermediate, round_value

MAX_TRIAL_COUNT = 1000


def require_integer(value: Value, minimum: int, maximum: int, description: str) -> int:
    """Return `value` as an int. Raise unless it is an integer from `minimum` to `maximum`."""
    if not isinstance(value, Real) or value != int(value) or not minimum <= value <= maximum:
        raise UndefinedValueError(
            f"{description} must be a whole number from {minimum} to {maximum}"
        )
    return int(value)


def require_column(value: Value) -> Column:
    """Return `value`. Raise `UndefinedValueError` unless it is a column."""
    if not isinstance(value, Column):
        raise UndefinedValueError("it needs a column where it has a single number")
    return value


def floor(value: Real) -> Real:
    """Return the greatest integer that is at most `value`."""
    numerator, denominator = value.as_integer_ratio()
    return Real.of(numerator // denominator)


def ceil(value: Real) -> Real:
    """Return the least integer that is at least `value`."""
    return -floor(-value)


def sort_column(values: Column) -> Column:
    """Return `values` in ascending order."""
    return Column(sorted(values.numerators), values.denominator, values.closed)


def get_column_item(values: Value, position: Value) -> Real:
    """Return the value at the 1-based `position` of the column `values`."""
    return require_column(values)[
        require_integer(position, 1, len(require_column(values)), "a position") - 1
    ]


def get_order_statistic(values: Value, rank: Value) -> Real:
    """Return the value of the 1-based `rank`, in ascending order."""
    return get_column_item(sort_column(require_column(values)), rank)


def compute_median(values: Value) -> Real:
    """Return the median of the column `values`."""
    sorted_values = sort_column(require_column(values))
    return (
        sorted_values[(len(sorted_values) - 1) // 2] + sorted_values[len(sorted_values) // 2]
    ) / 2


def compute_quartile(values: Value, *, is_upper: bool) -> Real:
    """Return the median of the lower or upper half of `values`, excluding an odd middle value."""
    column = sort_column(_require_two_rows(values))
    half_count = len(column) // 2
    start = len(column) - half_count if is_upper else 0
    return compute_median(column.select_rows(range(start, start + half_count)))


def _require_two_rows(values: Value) -> Column:
    if len(column := require_column(values)) < 2:
        raise UndefinedValueError("it needs a column of at least two numbers")
    return column


def compute_mean(values: Value) -> Real:
    """Return the arithmetic mean of the column `values`."""
    return require_column(values).sum() / len(require_column(values))


def compute_covariance(first: Value, second: Value, decimal_places: int | None = None) -> Real:
    """Return the sample covariance, with the means rounded to `decimal_places` if it is set."""

    def compute_deviations(values: Value) -> Column:
        mean = compute_mean(values)
        centre = mean if decimal_places is None else round_intermediate(mean, decimal_places, 3)
        return _require_two_rows(values) + -centre

    products = compute_deviations(first) * compute_deviations(second)
    return products.sum() / (len(products) - 1)


def round_to_places(value: Value, decimal_places: Value | None = None) -> Value:
    """Return `value` rounded to `decimal_places`, which may be negative. The default is 0."""
    count = 0
    if decimal_places is not None:
        count = require_integer(decimal_places, -12, 12, "the decimals of round()")
    scale = Real.of(10) ** count
    return round_value(value * scale, 0) * scale.compute_reciprocal()


def compute_mode(values: Value) -> Real:
    """Return the mode of `values`. Raise `UndefinedValueError` if it is not unique."""
    (numerator, max_count), *rest = Counter(require_column(values).numerators).most_common(2)
    if rest and rest[0][1] == max_count:
        raise UndefinedValueError("no one value is the most common")
    return Real.of(numerator) / require_column(values).denominator


def find_extremum(select: Callable[[list[Real]], Real], *values: Value) -> Value:
    """Apply `select`, which is `min` or `max`, to all scalars and cells in `values`.

    One column with scalars gives a column, in which each cell is compared with the scalars.
    """
    columns = [value for value in values if isinstance(value, Column)]
    scalars = [value for value in values if isinstance(value, Real)]
    if len(columns) == 1 and scalars:
        return columns[0].map(lambda cell: select([cell, *scalars]))
    return select([*scalars, *(cell for column in columns for cell in column)])


def compute_squared_deviations(values: Value, centre: Value) -> Column:
    """Return the squared deviation of each value from `centre`."""
    return (require_column(values) + -centre) ** 2


def count_combinations(n: Real, k: Real) -> Real:
    """Return the binomial coefficient C(n, k)."""
    trial_count = require_integer(n, 0, MAX_TRIAL_COUNT, "the number of trials")
    return Real.of(choose(trial_count, require_integer(k, 0, trial_count, "the number chosen")))


@lru_cache(maxsize=4096)
def compute_binomial_pmf(k: Real, n: Real, p: Real) -> Real:
    """Return P(X = k) for X ~ Binomial(n, p)."""
    if not 0 <= p <= 1:
        raise UndefinedValueError("a probability must be from 0 to 1")
    return count_combinations(n, k) * p ** int(k) * (-p + 1) ** int(n - k)


@lru_cache(maxsize=4096)
def compute_binomial_cdf(k: Real, n: Real, p: Real) -> Real:
    """Return P(X ≤ k) for X ~ Binomial(n, p)."""
    max_successes = min(
        int(floor(k)), require_integer(n, 0, MAX_TRIAL_COUNT, "the number of trials")
    )
    return sum(
        (compute_binomial_pmf(Real.of(successes), n, p) for successes in range(max_successes + 1)),
        Real.of(0),
    )
