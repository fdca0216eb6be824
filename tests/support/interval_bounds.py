"""Outer bounds on correctly rounded answers, computed by interval arithmetic.

An accepted range must lie inside these bounds.
"""

import math
import re
import statistics
from contextlib import suppress
from functools import cache
from itertools import product

from scipy import special, stats

from support.calculator import compile_arithmetic

TABLE_ROWS = (*range(1, 31), 40, 50, 60, 80, 100, 120, 1000)
WRITTEN_ANSWER_DECIMAL_PLACES = {
    "slope": 2,
    "intercept": 2,
    "s": 2,
    "t": 2,
    "f": 2,
    "r": 3,
    "r_squared": 3,
}
MAX_HAND_CALCULATION_ROWS = 40


class UnboundedIntervalError(Exception):
    """Interval arithmetic gives no useful bound for the expression."""


def _shift_past_tie(end, direction):
    return end + direction * 1e-11 * max(abs(end), 1)


class RoundingInterval:
    """A closed interval whose arithmetic includes the rounding of each result."""

    def __init__(self, *values):
        # Rounding a NumPy scalar is many times slower than rounding a float.
        self.low, self.high = float(min(values)), float(max(values))

    def include_rounding(self, get_decimal_places):
        """Return the interval widened to include its rounded endpoints.

        Ties are rounded outward.
        """
        low, high = (
            round(_shift_past_tie(end, direction), get_decimal_places(end))
            for end, direction in ((self.low, -1), (self.high, 1))
        )
        return RoundingInterval(self.low, self.high, low, high)

    def include_intermediate_rounding(self):
        """Return the interval widened for rounding to 2, 3 or 4 decimal places."""
        ends = [self.low, self.high]
        for end, direction in ((self.low, -1), (self.high, 1)):
            min_decimal_places = 2 - math.floor(math.log10(abs(end) or 1))
            shifted_end = _shift_past_tie(end, direction)
            ends += [round(shifted_end, max(count, min_decimal_places)) for count in (2, 3, 4)]
        return RoundingInterval(*ends)

    def _apply_operation(self, other, operation):
        if isinstance(other, list):
            return IntervalColumn(self._apply_operation(interval, operation) for interval in other)
        ends = product((self.low, self.high), (other.low, other.high))
        return RoundingInterval(*(operation(a, b) for a, b in ends)).include_intermediate_rounding()

    def __add__(self, other):
        return self._apply_operation(other, lambda a, b: a + b)

    def __radd__(self, zero):
        return self

    def __sub__(self, other):
        return self._apply_operation(other, lambda a, b: a - b)

    def __mul__(self, other):
        return self._apply_operation(other, lambda a, b: a * b)

    def __truediv__(self, other):
        if other.low <= 0 <= other.high:
            raise UnboundedIntervalError
        return self._apply_operation(other, lambda a, b: a / b)

    def __pow__(self, power):
        return (abs(self) if power.low % 2 == 0 else self)._apply_operation(power, math.pow)

    def __neg__(self):
        return RoundingInterval(-self.low, -self.high)

    def __abs__(self):
        if self.low < 0 < self.high:
            return RoundingInterval(0, -self.low, self.high)
        return RoundingInterval(abs(self.low), abs(self.high))


class IntervalColumn(list):
    """A list of intervals with elementwise arithmetic."""

    def __abs__(self):
        return IntervalColumn(map(abs, self))

    def _apply_operation(self, other, operation):
        others = other if isinstance(other, list) else [other] * len(self)
        return IntervalColumn(getattr(a, operation)(b) for a, b in zip(self, others, strict=True))


for _name in ("__add__", "__sub__", "__mul__", "__truediv__", "__pow__"):
    setattr(
        IntervalColumn, _name, lambda self, other, name=_name: self._apply_operation(other, name)
    )


def compute_hull(intervals):
    """Return the smallest interval that contains all `intervals`."""
    return RoundingInterval(
        *(end for interval in intervals for end in (interval.low, interval.high))
    )


def _wrap_monotonic(function):
    def evaluate_at_endpoints(*intervals):
        values = [function(*ends) for ends in product(*((s.low, s.high) for s in intervals))]
        return RoundingInterval(*values).include_intermediate_rounding()

    return evaluate_at_endpoints


def _wrap_df_lookup(function):
    def evaluate_at_table_rows(*intervals):
        *rest, df = intervals
        below = max(row for row in TABLE_ROWS if row <= df.low)
        above = min(row for row in TABLE_ROWS if row >= df.high)
        return _wrap_monotonic(function)(*rest, RoundingInterval(below, above))

    return evaluate_at_table_rows


def _wrap_column_function(function):
    """Return the interval version of `function`, which must be nondecreasing in each cell."""

    def evaluate_on_column(*intervals):
        cells, positions = (
            (intervals[0], intervals[1:]) if isinstance(intervals[0], list) else (intervals, ())
        )
        ends = ([getattr(cell, end) for cell in cells] for end in ("low", "high"))
        return RoundingInterval(
            *(function(values, *(round(p.low) for p in positions)) for values in ends)
        )

    return evaluate_on_column


def _wrap_table_lookup(function):
    return lambda *spans: _wrap_monotonic(function)(*spans).include_rounding(lambda _: 4)


def _make_z_area_function(sign):
    """Return a z-table lookup function on intervals, which may clamp |z| to 3.49."""

    def look_up_area(z):
        z = z.include_rounding(lambda _: 2)
        z = RoundingInterval(min(z.low, 3.49), max(z.high, -3.49))
        return _wrap_table_lookup(lambda z: special.ndtr(sign * z))(z)

    return look_up_area


def _bound_z_critical(area):
    """Return the interval of critical z values for the upper-tail `area`.

    Near a rounding tie, the interval includes both adjacent table entries.
    """
    z = _wrap_monotonic(lambda area: -special.ndtri(area))(area)
    return compute_hull(
        [z, RoundingInterval(z.low - 0.001, z.high + 0.001).include_rounding(lambda _: 2)]
    )


FUNCTIONS = {
    "floor": _wrap_monotonic(lambda value: math.floor(value + 1e-9)),
    "ceil": _wrap_monotonic(lambda value: math.ceil(value - 1e-9)),
    "comb": _wrap_monotonic(special.comb),
    "min": _wrap_column_function(min),
    "max": _wrap_column_function(max),
    "item": _wrap_column_function(lambda values, position: values[position - 1]),
    "ordered": _wrap_column_function(lambda values, position: sorted(values)[position - 1]),
    "median": _wrap_column_function(statistics.median),
    "most_common": _wrap_column_function(statistics.mode),
    "squares": lambda values, centre: sum((values - centre) ** RoundingInterval(2)),
    "binom_pmf": _wrap_table_lookup(cache(stats.binom.pmf)),
    "binom_cdf": _wrap_table_lookup(cache(stats.binom.cdf)),
    "z_below": _make_z_area_function(1),
    "z_cut": _bound_z_critical,
    "z_quantile": lambda area: -_bound_z_critical(area),
    "chi2_upper": _wrap_df_lookup(lambda area, df: special.chdtri(df, area)),
    "F": lambda digits: RoundingInterval(float(digits)),
    "sqrt": _wrap_monotonic(lambda value: math.sqrt(max(value, 0))),
    "exp": _wrap_monotonic(math.exp),
    "t_tail": _wrap_monotonic(lambda t, df: special.stdtr(df, -t)),
    "f_tail": _wrap_monotonic(lambda f, top, df: special.fdtrc(top, df, f)),
    "chi2_tail": _wrap_monotonic(lambda value, df: special.chdtrc(df, value)),
    "z_tail": _make_z_area_function(-1),
    "t_upper": _wrap_df_lookup(lambda area, df: -special.stdtrit(df, area)),
    "f_upper": _wrap_df_lookup(lambda area, top, df: special.fdtri(top, df, 1 - area)),
    "z_upper": _wrap_monotonic(lambda area: -special.ndtri(area)),
}


def compute_answer_bounds(problem):
    """Yield each number part that can be bounded, with its lower and upper bound."""
    formulas = {item["name"]: item for item in problem["formulas"]}
    answer_decimal_places = {
        p["id"]: p["task"]["places"] for p in problem["parts"] if p["kind"] == "number"
    }
    decimal_places, memo = (
        WRITTEN_ANSWER_DECIMAL_PLACES | problem["printed"] | answer_decimal_places,
        {},
    )

    def evaluate_formula(formula, inputs):
        names = set(re.findall(r"[a-z]\w*", formula)) & {*formulas, *problem["givens"]}
        return eval(compile_arithmetic(formula), FUNCTIONS | {name: inputs(name) for name in names})

    def bound_result(name, alternative_depth):
        if isinstance(given := problem["givens"].get(name), list):
            if len(given) > MAX_HAND_CALCULATION_ROWS:
                raise UnboundedIntervalError
            return IntervalColumn(RoundingInterval(float(item)) for item in given)
        if given or name in problem["printed"]:
            return RoundingInterval(float(given or problem["values"][name]["value"]))
        step = formulas[name]
        primary = evaluate_formula(
            step["formula"], lambda item: bound_intermediate(item, alternative_depth)
        )
        others = list(step.get("methods", ()))
        if alternative_depth:
            others += step.get("also", ())
        spans = []
        for other in others:
            with suppress(NameError):  # the formula uses a value that this sheet lacks
                spans.append(
                    evaluate_formula(
                        other, lambda item: bound_intermediate(item, max(alternative_depth - 1, 0))
                    )
                )
        return (
            compute_hull([primary, *spans])
            if spans and isinstance(primary, RoundingInterval)
            else primary
        )

    def bound_intermediate(name, alternative_depth):
        if (name, alternative_depth) not in memo:
            span = bound_result(name, alternative_depth)
            if isinstance(span, RoundingInterval):
                is_written = name in decimal_places and name not in problem["givens"]
                span = (
                    span.include_rounding(lambda _: decimal_places[name]) if is_written else span
                ).include_intermediate_rounding()
            memo[name, alternative_depth] = span
        return memo[name, alternative_depth]

    for part in (part for part in problem["parts"] if part["kind"] == "number"):
        try:
            span = bound_result(part["id"], 3)
        except UnboundedIntervalError:
            continue
        scale = 10 ** answer_decimal_places[part["id"]]
        # A size that is rounded up is a whole number, with no floating-point error to allow for.
        tolerance = 0 if formulas[part["id"]]["formula"].startswith("ceil(") else 1e-6
        ends = math.floor(span.low * scale - tolerance), math.ceil(span.high * scale + tolerance)
        yield part, ends[0] / scale, ends[1] / scale
