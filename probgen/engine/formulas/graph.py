"""The dependency graph of a problem's formulas, and its evaluator."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import lru_cache

from msgspec import Struct, field

from probgen.engine.formulas.parser import Rounder, Values, list_condition_inputs, parse_formula
from probgen.engine.numeric.exact import Column, Real, UndefinedValueError, Value
from probgen.errors import ErrorCode, ProbgenError, build_unknown_name_message
from probgen.model.record import FormulaBranch


class Mistake(Struct, frozen=True):
    """An incorrect formula for a step, which models a common student error.

    Args:
        formula: The incorrect formula.
        why: The explanation that the key and the feedback print.
        when: A condition that limits it to instances in which it is distinguishable.
        fades: Whether its effect on later answers is too small to detect, so that it is
            reported only for its own step.
    """

    formula: str
    why: str
    when: str = ""
    fades: bool = False


class FormulaIdentity(Struct, frozen=True):
    """An equivalent formula for the quantity `name`, valid if the condition `when` holds."""

    name: str
    formula: str
    when: str = ""


class Step:
    """A named formula, with its known mistakes and alternative formulas.

    Args:
        definition: Text of the form `name = formula`.
        *mistakes: The known mistakes in this step.
        places: The decimal places to which the result is asked.
        also: Other formulas for the same value.
        methods: Formulas that give a different but correct value, such as a second quartile rule.
        written: TeX to print instead of the symbolic formula. If it is "", the key shows only
            numbers and the formula sheet omits the step.
        branches: All cases of a piecewise formula, among which follow-through selects again.

    Raises:
        ProbgenError: If `definition` cannot be parsed.
    """

    def __init__(
        self,
        definition: str,
        *mistakes: Mistake,
        places: int = 2,
        also: Sequence[str] = (),
        methods: Sequence[str] = (),
        written: str | None = None,
        branches: tuple[FormulaBranch, ...] = (),
    ) -> None:
        name, _, source = definition.partition("=")
        self.name = name.strip()
        if not (self.name.isidentifier() and self.name.isascii()):
            raise ProbgenError(
                '"{definition}" must read "name = formula".',
                ErrorCode.INVALID_SYNTAX,
                definition=definition,
            )
        self.formula = parse_formula(source.strip())
        self.mistakes, self.branches = mistakes, branches
        self.places, self.written = places, written
        self.also, self.methods = tuple(dict.fromkeys((*also, *methods))), tuple(methods)
        self._equality_key = (
            self.name,
            self.formula.source,
            mistakes,
            places,
            self.also,
            self.methods,
            written,
            branches,
        )
        self._hash = hash(self._equality_key)

    def list_branch_inputs(self) -> list[str]:
        """Return the names that the conditions and the formulas of `branches` use."""
        sources = (source for branch in self.branches for source in (branch.formula, *branch.also))
        names = [name for source in sources for name in parse_formula(source).inputs]
        return names + list_condition_inputs(branch.condition for branch in self.branches)

    def _copy_with_changes(self, decimal_places: int, extra_formulas: Sequence[str]) -> "Step":
        return Step(
            f"{self.name} = {self.formula.source}",
            *self.mistakes,
            places=decimal_places,
            also=(*self.also, *extra_formulas),
            methods=self.methods,
            written=self.written,
            branches=self.branches,
        )

    def copy_with_alternatives(self, *formulas: str) -> "Step":
        """Return a copy with `formulas` appended to `also`."""
        return self._copy_with_changes(self.places, formulas)

    def copy_with_decimal_places(self, decimal_places: int) -> "Step":
        """Return a copy with `places` set to `decimal_places`."""
        return self._copy_with_changes(decimal_places, ())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Step) and self._equality_key == other._equality_key

    def __hash__(self) -> int:
        return self._hash


class UnreachableQuantityError(ProbgenError):
    """An error for a quantity that cannot be derived from the givens."""

    code = ErrorCode.UNKNOWN_NAME


class FormulaGraph:
    """An immutable set of named steps, linked by the inputs of their formulas."""

    def __init__(self, steps: Iterable[Step] = ()) -> None:
        self.steps = {step.name: step for step in steps}

    def copy_with_steps(self, *steps: Step) -> "FormulaGraph":
        """Return a new graph with `steps` added, replacing any steps of the same names."""
        return _extend_graph(self, steps)

    def list_derivation_steps(
        self,
        known_names: Collection[str],
        target_names: Iterable[str],
        printed_names: Collection[str] = (),
    ) -> list[Step]:
        """Return the steps that derive `target_names` from `known_names`, in dependency order.

        A step in `printed_names` is listed without its dependencies.
        """
        return list(
            _sort_steps_topologically(
                self, frozenset(known_names), tuple(target_names), frozenset(printed_names)
            )
        )


# Cached because every version of a problem makes the same calls on its graph.
@lru_cache(maxsize=1024)
def _extend_graph(graph: FormulaGraph, steps: tuple[Step, ...]) -> FormulaGraph:
    return FormulaGraph([*graph.steps.values(), *steps])


@lru_cache(maxsize=16384)
def _sort_steps_topologically(
    graph: FormulaGraph,
    known_names: frozenset[str],
    target_names: tuple[str, ...],
    printed_names: frozenset[str],
) -> tuple[Step, ...]:
    ordered_steps: dict[str, Step] = {}

    def visit_quantity(name: str, path: tuple[str, ...]) -> None:
        if name in known_names or name in ordered_steps:
            return
        if name in path:
            raise UnreachableQuantityError(
                "the formulas go in a circle: {cycle}.",
                ErrorCode.CONFLICT,
                cycle=" needs ".join((*path, name)),
            )
        if name not in graph.steps:
            valid_names = [*sorted(known_names), *graph.steps]
            raise UnreachableQuantityError(
                build_unknown_name_message("given or formula", name, valid_names)
            )
        if name not in printed_names:
            for input_name in graph.steps[name].formula.inputs:
                visit_quantity(input_name, (*path, name))
        ordered_steps[name] = graph.steps[name]

    for target in target_names:
        visit_quantity(target, ())
    return tuple(ordered_steps.values())


class RoundingPolicy(Struct, frozen=True):
    """The rounding that a student applies to results before using them in later steps."""

    rounders: Mapping[str, Rounder] = field(default_factory=dict)
    """The rounding function for each step, by name."""


FULL_PRECISION = RoundingPolicy()
EvaluationCache = dict[tuple[object, ...], tuple[Value, object]]
"""Results keyed by the `id` of their inputs. Inputs are retained so that no `id` is reused."""


def evaluate_steps(
    steps: Iterable[Step],
    givens: Values,
    rounding: RoundingPolicy = FULL_PRECISION,
    overrides: Values | None = None,
    cache: EvaluationCache | None = None,
) -> dict[str, Value]:
    """Return each step's result by name, before `rounding` is applied for later steps.

    `overrides` replace results. Calls that share a `cache` reuse each other's results.
    """
    cache = {} if cache is None else cache
    overrides = overrides or {}
    rounded_values, results = dict(givens), {}
    for step in steps:
        name, formula = step.name, step.formula
        if (result := overrides.get(name)) is None:
            inputs = [rounded_values[input_name] for input_name in formula.inputs]
            key: tuple[object, ...] = (formula, *map(id, inputs))
            if key not in cache:
                cache[key] = _evaluate_step(step, rounded_values), inputs
            result = cache[key][0]
        results[name] = rounded_values[name] = result
        if rounder := rounding.rounders.get(name):
            key = rounder, id(result)
            if key not in cache:
                cache[key] = rounder(result), result
            rounded_values[name] = cache[key][0]
    return results


def _evaluate_step(step: Step, values: Values) -> Value:
    try:
        return step.formula.evaluate(values)
    except UndefinedValueError as error:
        raise UndefinedValueError(
            f"{step.name} = {step.formula.source} has no value: {error}"
        ) from None


class Evaluator:
    """A lazy evaluator of a formula graph for one set of givens.

    `printed_decimal_places` has the decimal places of each computed value that the sheet prints.
    Students start from those values, so their dependencies are not part of the solution.
    """

    def __init__(
        self,
        graph: FormulaGraph,
        givens: Values,
        printed_decimal_places: Mapping[str, int],
        cache: EvaluationCache | None = None,
    ) -> None:
        self.graph = graph
        self.givens = givens
        self.printed_decimal_places = printed_decimal_places
        self.values = dict(givens)
        self.cache: EvaluationCache = {} if cache is None else cache

    def compute_values(self, names: Iterable[str]) -> Values:
        """Compute the quantities in `names`, and return all values computed so far."""
        if missing := [name for name in names if name not in self.values]:
            steps = self.graph.list_derivation_steps(self.values, missing)
            self.values.update(evaluate_steps(steps, self.values, cache=self.cache))
        return self.values

    def __getitem__(self, name: str) -> Value:
        return self.values[name] if name in self.values else self.compute_values([name])[name]

    def can_compute(self, name: str) -> bool:
        """Return whether the quantity `name` is derivable and defined."""
        try:
            return self[name] is not None
        except (UnreachableQuantityError, UndefinedValueError):
            return False

    def get_scalar(self, name: str) -> Real:
        """Return the value of `name`. Raise `ProbgenError` if it is a column."""
        value = self[name]
        if not isinstance(value, Real):
            raise ProbgenError(
                "{name} is a column, but a single number is needed here.",
                ErrorCode.INVALID_VALUE,
                name=name,
            )
        return value

    def get_column(self, name: str) -> Column:
        """Return the value of `name`. Raise `ProbgenError` if it is a scalar."""
        value = self[name]
        if not isinstance(value, Column):
            raise ProbgenError(
                "{name} is a single number, but a column is needed here.",
                ErrorCode.INVALID_VALUE,
                name=name,
            )
        return value

    def list_steps(
        self, target_names: Iterable[str], completed_names: Iterable[str] = ()
    ) -> list[Step]:
        """Return the steps that derive `target_names` from the givens and `completed_names`."""
        return self.graph.list_derivation_steps(
            {*self.givens, *completed_names}, target_names, self.printed_decimal_places
        )

    def has_closed_form(self, name: str) -> bool:
        """Return whether `name` is derived without approximate functions, such as logarithms."""
        steps = self.graph.list_derivation_steps(self.givens, [name])
        return all(
            function.is_arithmetic or function.is_exact
            for step in steps
            for function in step.formula.functions
        )

    def reevaluate_steps(
        self, steps: Iterable[Step], rounding: RoundingPolicy, overrides: Values
    ) -> Values:
        """Return the result of each of `steps` under a student's `rounding` and `overrides`."""
        printed_values = {name: self[name] for name in self.printed_decimal_places}
        return evaluate_steps(
            steps, self.givens, rounding, {**printed_values, **overrides}, self.cache
        )

    def is_satisfied(self, condition: str) -> bool:
        """Return whether `condition`, such as "p < alpha", is true."""
        formula = parse_formula(condition, is_condition=True)
        return formula.is_satisfied(self.compute_values(formula.inputs))
