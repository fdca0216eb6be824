"""The state that a question shares with the other problems of its series."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Protocol

from msgspec import Struct, field

from probgen.engine.builder.part_drafts import PartDraft
from probgen.engine.formulas.graph import Evaluator
from probgen.engine.numeric.exact import Column, Real, Value
from probgen.engine.numeric.rounding import Numeral

if TYPE_CHECKING:
    from probgen.engine.builder.problem_type import Options

RELATIVE_TOLERANCE = Real.of("0.01")


def _is_close(first: Value | None, second: Value, relative_tolerance: Real | int = 0) -> bool:
    if isinstance(first, Real) and isinstance(second, Real):
        return abs(first - second) <= abs(first) * relative_tolerance
    return isinstance(first, Column) and isinstance(second, Column) and [*first] == [*second]


def _has_matching_value(
    values: dict[str, Value], name: str, evaluator: Evaluator, relative_tolerance: Real | int
) -> bool:
    """Return whether `values` has `name` with the value that `evaluator` computes."""
    return (
        name in values
        and evaluator.can_compute(name)
        and _is_close(values[name], evaluator[name], relative_tolerance)
    )


class ScenarioSource(Protocol):
    """The object from which follow-up problems take their scenario and data."""

    @property
    def scenario(self) -> object:
        """The scenario, whose class belongs to a topic."""

    @property
    def options(self) -> "Options":
        """The options of the problem that selected the scenario."""


class SeriesContext(Struct):
    """The accumulated state of the preceding problems that share a problem's data.

    Quantities match by both name and value, since t for H0: μ = 0 is not t for H0: μ = 2.
    """

    scenario_context: ScenarioSource | None
    """The scenario context of the first problem."""
    evaluator: Evaluator
    """The evaluator of the most recent problem."""
    asked_values: dict[str, Value] = field(default_factory=dict)
    """The answers to number parts, and the coefficients of asked equations."""
    answer_decimal_places: dict[str, int] = field(default_factory=dict)
    """The decimal places of each number part."""
    computed_values: dict[str, Value] = field(default_factory=dict)
    stated_values: dict[str, Value] = field(default_factory=dict)
    stated_facts: set[str] = field(default_factory=set)
    """The names and sentences that were stated, including non-numeric ones."""
    parts: list[PartDraft] = field(default_factory=list)

    def copy_with_problem(
        self, evaluator: Evaluator, parts: list[PartDraft], stated_facts: Iterable[str]
    ) -> "SeriesContext":
        """Return a copy that also includes the problem with `evaluator` and `parts`."""
        steps = evaluator.list_steps(name for part in parts for name in part.target_names)
        numeric_parts = (
            part for part in parts if part.kind == "number" or part.solution.expression
        )
        names = {
            name
            for part in numeric_parts
            for name in part.target_names
            if name not in evaluator.givens
        }
        decimal_places = {part.id: part.task.places or 0 for part in parts if part.kind == "number"}
        return SeriesContext(
            self.scenario_context,
            evaluator,
            self.asked_values
            | {name: evaluator[name] for name in names - evaluator.printed_decimal_places.keys()},
            self.answer_decimal_places | decimal_places,
            self.computed_values
            | {
                step.name: evaluator[step.name]
                for step in steps
                if step.name not in evaluator.printed_decimal_places
            },
            self.stated_values
            | {name: evaluator[name] for name in stated_facts if evaluator.can_compute(name)},
            self.stated_facts.union(stated_facts),
            self.parts + parts,
        )

    def has_computed_value(self, name: str, evaluator: Evaluator) -> bool:
        """Return whether a preceding problem computed the same value for `name`."""
        return _has_matching_value(self.computed_values, name, evaluator, relative_tolerance=0)

    def has_stated_value(self, name: str, evaluator: Evaluator) -> bool:
        """Return whether a preceding problem printed approximately the same value for `name`."""
        return _has_matching_value(self.stated_values, name, evaluator, RELATIVE_TOLERANCE)

    def has_asked_value(self, name: str, evaluator: Evaluator) -> bool:
        """Return whether a preceding problem asked for approximately the same value of `name`."""
        return _has_matching_value(self.asked_values, name, evaluator, RELATIVE_TOLERANCE)

    def is_quantity_known(self, name: str, evaluator: Evaluator) -> bool:
        """Return whether `name` is a given, or a preceding problem's printed value or answer."""
        is_printed = self.has_stated_value(name, evaluator) or name in evaluator.givens
        return is_printed or (
            name in self.answer_decimal_places and self.has_asked_value(name, evaluator)
        )

    def is_formula_redundant(self, name: str, before: Evaluator, after: Evaluator) -> bool:
        """Return whether a new formula for `name` is unusable or repeats a computed value.

        `before` and `after` are the evaluators without and with that formula.
        """
        if not after.can_compute(name):
            return before.can_compute(name)
        return self.has_computed_value(name, before) and _is_close(
            before[name], after[name], RELATIVE_TOLERANCE
        )

    def is_part_redundant(self, part: PartDraft) -> bool:
        """Return whether `part` duplicates an earlier part, or asks only for printed values."""
        if (
            part.task.room == 0
            and part.target_names
            and self.stated_values.keys() >= {*part.target_names}
        ):
            return True
        signature = part.id, part.task.prompt, part.solution.answer
        return any(
            (earlier_part.id, earlier_part.task.prompt, earlier_part.solution.answer) == signature
            for earlier_part in self.parts
        )


class SeriesState(Struct):
    """A question's links to the preceding and following problems that share its data."""

    preceding: SeriesContext | None = None
    """None for the first problem."""
    follow_up_options: Sequence["Options"] = ()
    """The options of the following problems."""
    scenario_context: ScenarioSource | None = None
    names_to_state: list[str] = field(default_factory=list)
    """The quantities that a follow-up problem states, unless the student computed them."""
    withheld_names: set[str] = field(default_factory=set)
    """The quantities that must not be stated, as they would reveal an earlier answer."""
    substitute_values: dict[str, Numeral] = field(default_factory=dict)
    """The values that the sheet offers to a student who lacks an earlier answer."""
