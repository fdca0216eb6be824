"""Interval propagation that finds the range of answers which correct work can produce.

Each quantity has a minimum and a maximum valid value. A step may take any valid value of each
input and use any of its formulas, and its result may be rounded before later steps use it.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from itertools import islice, product
from math import prod

from probgen.engine.formulas.graph import (
    Evaluator,
    RoundingPolicy,
    Step,
    UnreachableQuantityError,
    evaluate_steps,
)
from probgen.engine.formulas.parser import Formula, parse_formula
from probgen.engine.numeric.exact import Column, Real, UndefinedValueError, Value
from probgen.engine.numeric.rounding import (
    compute_decimal_places,
    format_fixed,
    round_intermediate,
    round_outward,
    round_value,
)
from probgen.model.acceptance import compute_tolerance_ranges

INTERMEDIATE_DECIMAL_PLACES = (2, 3, 4)
MIN_INTERMEDIATE_DIGITS = 3
INSTRUCTED_DIGIT_COUNT = 4
"""The decimals and the significant digits that the sheet tells students to keep."""
MAX_MANUAL_ROW_COUNT = 40
"""Longer columns are assumed to be computed by software, which does not round them."""
MAX_RELATIVE_WIDTH, MAX_WIDTH_UNITS = Real.of("0.05"), 4
MAX_INPUT_COMBINATIONS = 64
_DIFFERENCE_PATTERN = re.compile(r"\w+ ?- ?\w+")
Interval = tuple[Real, Real]


@cache
def _create_rounder(decimal_places: int) -> Callable[[Value], Value]:
    return lambda value: round_intermediate(value, decimal_places, MIN_INTERMEDIATE_DIGITS)


def is_range_narrow(interval: Interval, answer: Real, decimal_places: int) -> bool:
    """Return whether `interval` is narrow enough to be the accepted range of `answer`.

    The maximum width is the greater of `MAX_WIDTH_UNITS` in the last decimal place and
    `MAX_RELATIVE_WIDTH` of the answer.
    """
    width = interval[1] - interval[0]
    return (
        width * 10**decimal_places <= MAX_WIDTH_UNITS
        or width <= abs(round_value(answer, decimal_places)) * MAX_RELATIVE_WIDTH
    )


def compute_accepted_ranges(
    evaluator: Evaluator,
    answer_decimal_places: Mapping[str, int],
    written_decimal_places: Mapping[str, int],
    *,
    can_regenerate: bool,
    is_sensitive: bool,
) -> dict[str, Interval]:
    """Return each answer's range over all valid methods, rounded to its decimal places.

    `written_decimal_places` covers every value that is written down or printed, such as an
    equation's coefficients, and `answer_decimal_places` only the answers.
    """
    propagator = _create_full_propagator(evaluator, written_decimal_places)
    ranges = {
        name: propagator.compute_accepted_range(name, decimal_places)
        for name, decimal_places in answer_decimal_places.items()
    }
    if can_regenerate or all(
        is_range_narrow(
            ranges[answer_name],
            evaluator.get_scalar(answer_name),
            answer_decimal_places[answer_name],
        )
        for answer_name in answer_decimal_places
    ):
        return ranges
    # If x is a year, Σx² − n x̄² is inaccurate with a rounded mean. So for fixed data, only
    # the key's formulas allow any rounding; alternatives must keep the digits that are asked for.
    propagator = _IntervalPropagator(evaluator, written_decimal_places)
    propagator.alternative_propagator = precise_propagator = _IntervalPropagator(
        evaluator, written_decimal_places, INTERMEDIATE_DECIMAL_PLACES[-1:]
    )
    for name, decimal_places in answer_decimal_places.items():
        ranges[name] = propagator.compute_accepted_range(name, decimal_places)
        if is_sensitive and not is_range_narrow(
            ranges[name], evaluator.get_scalar(name), decimal_places
        ):
            ranges[name] = precise_propagator.compute_accepted_range(name, decimal_places)
    return ranges


def compute_tolerance_range(value: Real, tolerance: str, decimal_places: int) -> Interval:
    """Return the range at `decimal_places` that an instructor's `tolerance` gives `value`."""
    answer = format_fixed(value, decimal_places)
    (low, high), _ = compute_tolerance_ranges(answer, tolerance, decimal_places)
    return Real.of(low), Real.of(high)


def compute_consistent_range(
    evaluator: Evaluator,
    name: str,
    written_decimal_places: Mapping[str, int],
    outer_range: Interval,
) -> Interval:
    """Return `outer_range` narrowed by assuming that a reused quantity is computed only once.

    Errors are then correlated: a high slope gives a low intercept, and they cancel in a prediction.
    """
    steps = evaluator.list_steps([name])
    use_counts = Counter(input_name for step in steps for input_name in step.formula.inputs)
    reused_names = [
        step.name
        for step in steps
        if use_counts[step.name] > 1 and isinstance(evaluator[step.name], Real)
    ]
    if not reused_names:
        return outer_range
    full_propagator, bounds = (
        _create_full_propagator(evaluator, written_decimal_places),
        [evaluator.get_scalar(name)],
    )
    (minimum, maximum), rounding_error = (
        full_propagator.compute_interval(reused_names[-1]),
        full_propagator.compute_max_rounding_error(reused_names[-1]),
    )
    for interval in ((minimum - rounding_error, minimum), (maximum, maximum + rounding_error)):
        propagator = _create_full_propagator(evaluator, written_decimal_places)
        propagator.set_interval(reused_names[-1], interval)
        bounds += propagator.compute_interval(name)
    low, high = round_outward(min(bounds), max(bounds), written_decimal_places[name])
    return max(low, outer_range[0]), min(high, outer_range[1])


def compute_software_range(
    evaluator: Evaluator,
    name: str,
    written_decimal_places: Mapping[str, int],
    outer_range: Interval,
) -> Interval:
    """Return `outer_range` narrowed by assuming that alternative formulas have exact inputs."""
    propagator, software_propagator = (
        _IntervalPropagator(evaluator, written_decimal_places),
        _ExactIntermediatePropagator(evaluator, written_decimal_places),
    )
    propagator.alternative_propagator = software_propagator
    low, high = propagator.compute_accepted_range(name, written_decimal_places[name])
    return max(low, outer_range[0]), min(high, outer_range[1])


def compute_primary_range(evaluator: Evaluator, name: str, decimal_places: int) -> Interval:
    """Return the range of `name` under valid rounding, without alternative formulas."""
    return _IntervalPropagator(
        evaluator, {**evaluator.printed_decimal_places, name: decimal_places}
    ).compute_interval(name)


def compute_instructed_range(evaluator: Evaluator, name: str, decimal_places: int) -> Interval:
    """Return the range of `name` for work that keeps the digits that the sheet asks for."""
    return _InstructedPropagator(
        evaluator, {**evaluator.printed_decimal_places, name: decimal_places}
    ).compute_interval(name)


def iter_alternative_evaluators(
    evaluator: Evaluator, target_names: Iterable[str]
) -> Iterator[Evaluator]:
    """Yield an evaluator for each replacement of one step by an alternative formula."""
    target_names = list(target_names)
    for step in evaluator.list_steps(target_names):
        if step.name in evaluator.printed_decimal_places:
            continue
        for source in step.also:
            graph = evaluator.graph.copy_with_steps(Step(f"{step.name} = {source}"))
            alternative = Evaluator(
                graph, evaluator.givens, evaluator.printed_decimal_places, evaluator.cache
            )
            with suppress(UnreachableQuantityError, UndefinedValueError):
                alternative.values.update(
                    (name, evaluator[name]) for name in evaluator.printed_decimal_places
                )
                alternative.compute_values([step.name, *target_names])
                yield alternative


def is_formula_usable(evaluator: Evaluator, name: str, formula: Formula) -> bool:
    """Return whether `formula` can be evaluated without depending on `name` itself."""
    try:
        is_circular = any(step.name == name for step in evaluator.list_steps(formula.inputs))
        return (
            not is_circular
            and formula.evaluate(evaluator.compute_values(formula.inputs)) is not None
        )
    except (UnreachableQuantityError, UndefinedValueError):
        return False


def _create_full_propagator(
    evaluator: Evaluator, written_decimal_places: Mapping[str, int]
) -> "_IntervalPropagator":
    """Return a propagator that includes alternative formulas at every step."""
    propagator = _IntervalPropagator(evaluator, written_decimal_places)
    propagator.alternative_propagator = propagator
    return propagator


def _compute_enclosing_interval(values: Sequence[Real]) -> Interval:
    distinct = list({id(value): value for value in values}.values())
    return (distinct[0], distinct[0]) if len(distinct) == 1 else (min(distinct), max(distinct))


def _require_scalar(value: Value) -> Real:
    assert isinstance(value, Real)
    return value


class _IntervalPropagator:
    """A calculator of the interval that each quantity can take under valid rounding."""

    def __init__(
        self,
        evaluator: Evaluator,
        written_decimal_places: Mapping[str, int],
        intermediate_decimal_places: Sequence[int] = INTERMEDIATE_DECIMAL_PLACES,
    ) -> None:
        self.evaluator, self.written_decimal_places = evaluator, written_decimal_places
        self.rounders = list(map(_create_rounder, intermediate_decimal_places))
        self.alternative_propagator: _IntervalPropagator | None = None
        """The propagator for the inputs of alternative formulas. None excludes those formulas."""
        self._primary_propagator: _IntervalPropagator | None = None
        self._results: dict[str, Interval | None] = {}
        self._rounded_intervals: dict[str, Interval] = {}
        self._candidate_values: dict[str, list[Real]] = {}

    def compute_interval(self, name: str) -> Interval:
        """Return the interval of `name` before its own result is rounded."""
        evaluator = self.evaluator
        if name in evaluator.givens or name in evaluator.printed_decimal_places:
            return evaluator.get_scalar(name), evaluator.get_scalar(name)
        if name in self._results:
            # Alternative formulas can form a cycle. Break it with the primary formulas.
            self._primary_propagator = self._primary_propagator or _IntervalPropagator(
                evaluator, self.written_decimal_places
            )
            return self._results[name] or self._primary_propagator.compute_interval(name)
        self._results[name] = None
        step = evaluator.graph.steps[name]
        values = [evaluator.get_scalar(name), *self._evaluate_extremes(step.formula)]
        if self.alternative_propagator:
            for formula in map(parse_formula, step.also):
                if is_formula_usable(evaluator, name, formula):
                    values += self.alternative_propagator._evaluate_extremes(formula)
        self._results[name] = interval = _compute_enclosing_interval(values)
        return interval

    def compute_accepted_range(self, name: str, decimal_places: int) -> Interval:
        """Return the interval of `name`, with its bounds rounded to `decimal_places`."""
        low, high = self.compute_interval(name)
        if self.evaluator.graph.steps[name].formula.source in self.evaluator.givens:
            # A copy of a given has no rounding error, so it is not rounded outward.
            return round_value(low, decimal_places), round_value(high, decimal_places)
        return round_outward(low, high, decimal_places)

    def set_interval(self, name: str, interval: Interval) -> None:
        self._results[name] = self._rounded_intervals[name] = interval

    def compute_max_rounding_error(self, name: str) -> Real:
        """Return the maximum difference between two roundings of the result `name`."""
        low, high = self.compute_interval(name)
        min_decimal_places = compute_decimal_places(
            max(abs(low), abs(high)), MIN_INTERMEDIATE_DIGITS, INTERMEDIATE_DECIMAL_PLACES[0]
        )
        total_error = Real.of(0)
        for decimal_places in {
            min_decimal_places,
            self.written_decimal_places.get(name, min_decimal_places),
        }:
            bounds = [round_value(bound, decimal_places) for bound in (low, high)]
            bound_error = max(abs(bounds[0] - low), abs(bounds[1] - high))
            total_error += (
                bound_error if bounds[0] == bounds[1] else Real.of("0.5") / 10**decimal_places
            )
        return total_error

    def _list_roundings(self, name: str, value: Real) -> list[Real]:
        values = [value]
        if name in self.written_decimal_places:
            values.append(round_value(value, self.written_decimal_places[name]))
        # Only a printed value can be rounded twice.
        starts = values if name in self.evaluator.printed_decimal_places else values[:1]
        return values + [
            _require_scalar(rounder(start)) for start in starts for rounder in self.rounders
        ]

    def compute_rounded_interval(self, name: str) -> Interval:
        """Return the interval of `name` including every valid rounding of its result."""
        if name not in self._rounded_intervals:
            low, high = self.compute_interval(name)
            bounds = [low] if low is high else [low, high]
            interval = _compute_enclosing_interval(
                [value for bound in bounds for value in self._list_roundings(name, bound)]
            )
            if self._results.get(name, interval) is None:
                return interval
            self._rounded_intervals[name] = interval
        return self._rounded_intervals[name]

    def _evaluate_extremes(self, formula: Formula) -> list[Real]:
        """Return results of `formula` that include its minimum and maximum."""
        exact = self.evaluator.compute_values(formula.inputs)
        if any(isinstance(exact[name], Column) for name in formula.inputs):
            return list(self._evaluate_column_formula(formula))
        centre = {name: exact[name] for name in formula.inputs}
        # Givens are not rounded before a subtraction, such as of two close sums of squares.
        unrounded_names = (
            self.evaluator.givens if _DIFFERENCE_PATTERN.fullmatch(formula.source) else ()
        )
        intervals = (
            (name, self.compute_rounded_interval(name))
            for name in formula.inputs
            if name not in unrounded_names
        )
        uncertain_inputs = {
            name: interval for name, interval in intervals if interval[0] is not interval[1]
        }
        rounders = (None, *self.rounders) if formula.is_nested else (None,)
        results = []
        for corner in self._find_extreme_inputs(formula, centre, uncertain_inputs):
            for variant in (formula, *formula.table_variants):
                for rounder in rounders:
                    # Rounding may lead to the root of a negative number, and so to no answer.
                    with suppress(UndefinedValueError):
                        results.append(_require_scalar(variant.evaluate(corner, rounder)))
        return results

    def _find_extreme_inputs(
        self, formula: Formula, centre: dict[str, Value], uncertain_inputs: Mapping[str, Interval]
    ) -> list[dict[str, Value]]:
        """Return the inputs that minimize and maximize `formula`.

        The intervals are short enough to assume that it is monotonic in each input.
        """
        if len(uncertain_inputs) < 2:
            return [
                centre | {input_name: bound}
                for input_name, interval in uncertain_inputs.items()
                for bound in interval
            ] or [centre]
        minimizing_inputs, maximizing_inputs = dict(centre), dict(centre)
        for name, (low, high) in uncertain_inputs.items():
            minimizing_inputs[name], maximizing_inputs[name] = low, high
            with suppress(UndefinedValueError):
                result_at_low, result_at_high = (
                    formula.evaluate(centre | {name: bound}) for bound in (low, high)
                )
                if _require_scalar(result_at_low) > _require_scalar(result_at_high):
                    minimizing_inputs[name], maximizing_inputs[name] = high, low
        return [minimizing_inputs, maximizing_inputs]

    def _evaluate_column_formula(self, formula: Formula) -> Iterator[Real]:
        """Yield results of a formula over columns, for combinations of its scalar inputs.

        All rows use the same value of each input, so their errors are not independent.
        """
        evaluator, steps, inputs = self.evaluator, list[Step](), dict[str, None]()

        def visit_quantity(name: str) -> None:
            if isinstance(evaluator[name], Real):
                inputs[name] = None
            elif name not in evaluator.givens and evaluator.graph.steps[name] not in steps:
                for input_name in evaluator.graph.steps[name].formula.inputs:
                    visit_quantity(input_name)
                steps.append(evaluator.graph.steps[name])

        for name in formula.inputs:
            visit_quantity(name)
        roundings = self._list_column_rounding_policies(steps)
        steps.append(Step(f"total_ = {formula.source}"))
        choices = [list(self._list_candidate_values(name)) for name in inputs]
        while (
            prod(map(len, choices)) > MAX_INPUT_COMBINATIONS
            and len(longest := max(choices, key=len)) > 2
        ):
            longest.pop()
        for values in islice(product(*choices), MAX_INPUT_COMBINATIONS):
            givens = {**evaluator.givens, **dict(zip(inputs, values, strict=True))}
            for rounding in roundings:
                with suppress(UndefinedValueError):
                    yield _require_scalar(
                        evaluate_steps(steps, givens, rounding, cache=evaluator.cache)["total_"]
                    )
            if not self._is_computed_manually(formula):
                continue
            for variant in formula.table_variants:
                yield _require_scalar(
                    variant.evaluate({**evaluator.compute_values(formula.inputs), **givens})
                )

    def _is_computed_manually(self, formula: Formula) -> bool:
        values = (self.evaluator[name] for name in formula.inputs)
        return all(
            len(value) <= MAX_MANUAL_ROW_COUNT for value in values if isinstance(value, Column)
        )

    def _list_candidate_values(self, name: str) -> list[Real]:
        """Return valid values of `name`, with the bounds first.

        Interior values are included because a sum of squares has its minimum between the bounds.
        """
        if name not in self._candidate_values:
            exact, (low, high) = self.evaluator.get_scalar(name), self.compute_interval(name)
            interior_values = (
                rounding
                for value in (exact, low, high)
                for rounding in self._list_roundings(name, value)
            )
            self._candidate_values[name] = list(
                dict.fromkeys([*self.compute_rounded_interval(name), *interior_values])
            )
        return self._candidate_values[name]

    def _list_column_rounding_policies(self, steps: Sequence[Step]) -> list[RoundingPolicy]:
        """Return policies that round no column, all columns equally, or only the last."""
        if not steps or len(self.evaluator.get_column(steps[-1].name)) > MAX_MANUAL_ROW_COUNT:
            return [RoundingPolicy()]
        names = [step.name for step in steps]
        uniform_policies = [
            RoundingPolicy(dict.fromkeys(names, rounder)) for rounder in self.rounders
        ]
        return [
            RoundingPolicy(),
            *uniform_policies,
            *(RoundingPolicy({names[-1]: rounder}) for rounder in self.rounders[:2]),
        ]


class _InstructedPropagator(_IntervalPropagator):
    """A propagator whose intermediate results keep `INSTRUCTED_DIGIT_COUNT` digits."""

    def __init__(self, evaluator: Evaluator, written_decimal_places: Mapping[str, int]) -> None:
        super().__init__(evaluator, written_decimal_places)
        self.rounders = [
            lambda value: round_intermediate(value, INSTRUCTED_DIGIT_COUNT, INSTRUCTED_DIGIT_COUNT)
        ]

    def _is_computed_manually(self, formula: Formula) -> bool:
        return False  # the manual variants of a statistic keep fewer digits


class _ExactIntermediatePropagator(_IntervalPropagator):
    """A propagator that rounds only the results in `written_decimal_places`."""

    def compute_interval(self, name: str) -> Interval:
        return self.evaluator.get_scalar(name), self.evaluator.get_scalar(name)

    def compute_rounded_interval(self, name: str) -> Interval:
        return (
            super().compute_rounded_interval(name)
            if name in self.written_decimal_places
            else self.compute_interval(name)
        )
