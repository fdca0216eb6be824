"""The givens and formulas of a question, and the precision of each quantity."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from probgen.engine.builder.question_state import DataPolicy
from probgen.engine.builder.series_context import SeriesState
from probgen.engine.formulas.graph import Evaluator, FormulaGraph, FormulaIdentity, Step
from probgen.engine.formulas.parser import Values
from probgen.engine.numeric.exact import Column, Numeric, Real, Value
from probgen.engine.numeric.rounding import (
    Numeral,
    compute_decimal_places,
    is_exactly_representable,
    round_value,
)
from probgen.engine.solutions.worked_steps import MAX_GIVEN_DECIMAL_PLACES, format_default_symbol
from probgen.errors import ErrorCode, Message, ProbgenError

SENSITIVE_DECIMAL_PLACES = 4
GivenValue = Numeric | Numeral | Column | Sequence[Numeric]


class ConstraintError(Exception):
    """An error for an instance that violates a constraint, and must be generated again.

    `fix` is the advice to give if every instance violates it. The generator has a default.
    """

    def __init__(self, constraint: str | Message, fix: str = "") -> None:
        super().__init__(constraint)
        self.constraint, self.fix = constraint, fix


class UnintendedDrawError(ConstraintError):
    """An error for an instance whose options are unusable. Frequent ones are reported."""


class PromotionSpec(NamedTuple):
    """The specification for converting a printed computed value into a given."""

    decimal_places: int
    inputs: frozenset[str]
    """The givens that it is computed from."""


class QuantityRegistry:
    """A mutable registry of a question's givens, formulas and symbols."""

    def __init__(self, data_policy: DataPolicy, series: SeriesState) -> None:
        self._data_policy = data_policy
        self._series = series
        self.printed_decimal_places: dict[str, int] = {}
        """The decimal places of each computed value that the sheet prints."""
        self.evaluator = Evaluator(FormulaGraph(), {}, self.printed_decimal_places)
        self.numerals: dict[str, Numeral] = {}
        """The givens that keep trailing zeros."""
        self.symbols: dict[str, str] = {}
        self.identities: Sequence[FormulaIdentity] = ()
        self.added_formulas: set[str] = set()
        """The names of the steps that `add_formulas` has added."""
        self.promotions: Mapping[str, PromotionSpec] = {}
        self.promoted: dict[str, bool] = {}
        """The computed values that are now givens, and whether each is printed exactly."""
        self.unrounded_givens: dict[str, Real] = {}
        """The value before rounding of each other given that is a rounded computed value."""

    def _create_evaluator(self, graph: FormulaGraph, givens: Values) -> Evaluator:
        return Evaluator(graph, givens, self.printed_decimal_places, self.evaluator.cache)

    def set_graph(self, graph: FormulaGraph) -> None:
        """Replace all formulas with those of `graph`."""
        self.evaluator = self._create_evaluator(graph, self.evaluator.givens)
        self._apply_promotions()

    def _apply_promotions(self) -> None:
        """Convert each value in `promotions` whose inputs are given into a rounded given."""
        if not self.promotions:
            return
        graph, cache = self.evaluator.graph, self.evaluator.cache
        givens = {
            given_name: value
            for given_name, value in self.evaluator.givens.items()
            if given_name not in self.promoted
        }
        unrounded = Evaluator(graph, dict(givens), {}, cache)
        self.promoted = {}
        for name, (decimal_places, inputs) in self.promotions.items():
            if name not in givens and inputs <= givens.keys() and unrounded.can_compute(name):
                value = unrounded[name]
                givens[name] = round_value(value, decimal_places)
                self.promoted[name] = is_exactly_representable(value, decimal_places)
                self.symbols.setdefault(name, format_default_symbol(name))
                if isinstance(value, Real):
                    self.numerals[name] = Numeral.from_value_trimmed(value, decimal_places)
        self.evaluator = self._create_evaluator(graph, givens)

    def add_formulas(self, formulas: Iterable[Step | str]) -> None:
        """Add `formulas`, replacing any that have the same names."""
        steps = [Step(formula) if isinstance(formula, str) else formula for formula in formulas]
        self.added_formulas.update(step.name for step in steps)
        if preceding := self._series.preceding:
            for step in steps:
                graph = self.evaluator.graph.copy_with_steps(step)
                new_evaluator = self._create_evaluator(graph, self.evaluator.givens)
                # A value that an earlier problem computed keeps its original formula.
                if not preceding.is_formula_redundant(step.name, self.evaluator, new_evaluator):
                    self.evaluator = new_evaluator
                    self._apply_promotions()
        elif steps:
            self.set_graph(self.evaluator.graph.copy_with_steps(*steps))

    def add_givens(self, values: Mapping[str, GivenValue]) -> None:
        """Add `values` to the givens. Raise `ProbgenError` for a non-terminating decimal."""
        givens = dict(self.evaluator.givens)
        for name, value in values.items():
            exact: Value
            if isinstance(value, Column):
                exact = value
            elif isinstance(value, Numeral):
                exact = value.value
            else:
                exact = Real.of(value) if isinstance(value, Numeric) else Column.of(value)
            if not is_exactly_representable(exact, MAX_GIVEN_DECIMAL_PLACES):
                raise ProbgenError(
                    "the given {name} must be rounded to the digits that it prints.",
                    ErrorCode.INVALID_VALUE,
                    name=name,
                )
            givens[name] = exact
            self.promoted.pop(name, None)
            self.numerals.pop(name, None)
            if isinstance(value, Numeral):
                self.numerals[name] = value
            elif isinstance(value, str) and "/" not in value:
                self.numerals[name] = Numeral(Real.of(value), len(value.partition(".")[2]))
        self.evaluator = self._create_evaluator(self.evaluator.graph, givens)
        self._apply_promotions()

    def replace_givens(self, **values: Numeric | Numeral) -> None:
        """Replace all givens with `values`, as when a sheet states only summary statistics.

        A follow-up problem keeps its givens, and adds only values that it cannot compute.
        """
        if self._series.preceding and self.evaluator.givens:
            self._series.names_to_state += values
            for name in (name for name in values if not self.evaluator.can_compute(name)):
                self.add_givens({name: values[name]})
            return
        self.clear_givens()
        self.add_givens(values)

    def clear_givens(self) -> None:
        """Remove all givens and computed values, and keep the formulas."""
        self.evaluator = Evaluator(self.evaluator.graph, {}, self.printed_decimal_places)

    def get_column(self, name: str) -> Column:
        """Return the value of the column `name`."""
        return self.evaluator.get_column(name)

    def is_satisfied(self, condition: bool | str) -> bool:
        """Return whether `condition`, a bool or text such as "p < alpha", is true."""
        return self.evaluator.is_satisfied(condition) if isinstance(condition, str) else condition

    def get_decimal_places(self, name: str) -> int:
        """Return the decimal places to which the quantity `name` is asked or quoted."""
        value, policy = self.evaluator.get_scalar(name), self._data_policy
        decimal_places = self.evaluator.graph.steps[name].places
        if name in policy.sensitive_names:
            decimal_places = max(decimal_places, SENSITIVE_DECIMAL_PLACES)
        if is_exactly_representable(value, decimal_places):
            return decimal_places
        return compute_decimal_places(value, policy.min_significant_digits, decimal_places)

    def is_printed_exactly(self, name: str) -> bool:
        """Return whether the printed value of `name` has no rounding error."""
        if name in self.promoted:
            return self.promoted[name]
        return name in self.evaluator.givens or is_exactly_representable(
            self.evaluator.get_scalar(name), self.get_decimal_places(name)
        )
