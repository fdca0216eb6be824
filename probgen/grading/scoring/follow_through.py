"""Recomputes a part from a student's earlier answers, with the evaluator that made the key."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache, partial
from itertools import product

from probgen.engine.formulas.graph import Evaluator, FormulaGraph, UnreachableQuantityError
from probgen.engine.formulas.parser import parse_formula
from probgen.engine.formulas.stored_graph import build_evaluator, build_graph, select_branches
from probgen.engine.numeric.exact import Real, UndefinedValueError
from probgen.engine.numeric.rounding import round_outward
from probgen.engine.solutions.accepted_ranges import (
    compute_primary_range,
    compute_tolerance_range,
    iter_alternative_evaluators,
)
from probgen.grading.scoring.grading_cache import active_cache
from probgen.model.codes import compute_hash_code
from probgen.model.record import Part, Problem, format_option_letter


@lru_cache(maxsize=4096)
def _find_ancestors(
    graph: FormulaGraph, names: tuple[str, ...], printed_names: tuple[str, ...]
) -> frozenset[str]:
    """Return `names` and every quantity that any valid formula for them depends on."""
    visited, stack = set(), list(names)
    while stack:
        if (name := stack.pop()) not in visited:
            visited.add(name)
            if name in graph.steps and name not in printed_names:
                step = graph.steps[name]
                stack += [
                    input_name
                    for formula in (step.formula, *map(parse_formula, step.also))
                    for input_name in formula.inputs
                ]
                stack += step.list_branch_inputs()
    return frozenset(visited)


class FollowThroughEvaluator:
    """Evaluates a problem's formulas with a student's answers in place of the key's."""

    def __init__(self, problem: Problem, parts: Iterable[Part]) -> None:
        """Index `parts`, which include those of earlier problems that `problem` depends on."""
        self.problem = problem
        self.decimal_places = {part.id: part.task.places for part in parts}
        self.graph = build_graph(problem.formulas)

    @cached_property
    def _key_evaluator(self) -> Evaluator:
        return build_evaluator(self.problem)

    @cached_property
    def _problem_hash(self) -> str:
        return compute_hash_code(self.problem, length=32)

    def find_part_dependencies(self, part: Part) -> frozenset[str]:
        """Return the quantities that the answer to `part` depends on."""
        conditions = (
            parse_formula(source, is_condition=True)
            for option_conditions in part.solution.conditions
            for source in option_conditions
        )
        names = tuple(name for condition in conditions for name in condition.inputs) or (part.id,)
        return self.find_dependencies(names) - {part.id}

    def find_dependencies(self, names: Sequence[str]) -> frozenset[str]:
        """Return `names` and all the quantities that they depend on."""
        return _find_ancestors(self.graph, tuple(names), tuple(self.problem.printed))

    def get_key_value(self, name: str) -> Real:
        """Return the correct value of the quantity `name`."""
        return Real.of(self.problem.values[name].value)

    def iter_input_values(self, part: Part) -> Iterator[tuple[str, Real]]:
        """Yield the name and correct value of each direct input of the formula of `part`."""
        names = self.graph.steps[part.id].formula.inputs
        return ((name, self.get_key_value(name)) for name in names if name in self.problem.values)

    def _create_evaluator(self, graph: FormulaGraph, values: Mapping[str, Real]) -> Evaluator:
        key_evaluator = self._key_evaluator
        evaluator = Evaluator(
            graph,
            {**key_evaluator.givens, **values},
            key_evaluator.printed_decimal_places,
            key_evaluator.cache,
        )
        evaluator.values.update(
            (name, key_evaluator[name])
            for name in key_evaluator.printed_decimal_places
            if name not in values
        )
        return evaluator

    def _create_student_evaluator(self, values: Mapping[str, Real]) -> Evaluator:
        """Return an evaluator whose piecewise formulas have the branches that `values` select."""
        graph = select_branches(self._create_evaluator(self.graph, values))
        return self._create_evaluator(graph, values)

    def _list_substitutions(
        self, student_values: Mapping[str, Real], wrong_names: Sequence[str]
    ) -> list[dict[str, Real]]:
        """Return substitutions of all answers, of all wrong answers, and of each wrong answer."""
        name_sets = dict.fromkeys(
            [
                tuple(student_values),
                tuple(wrong_names or student_values),
                *((name,) for name in wrong_names),
            ]
        )
        return [{name: student_values[name] for name in names} for names in name_sets]

    def _iter_unrounded_evaluators(
        self, evaluator: Evaluator, values: Mapping[str, Real], wrong_names: Sequence[str]
    ) -> Iterator[Evaluator]:
        """Yield evaluators with wrong answers shifted by ±half a unit, as if unrounded."""
        decimal_places = self.decimal_places
        half_units = {
            name: Real.of(10) ** -(decimal_places[name] or 0) / 2
            for name in [name for name in wrong_names if name in values and decimal_places[name]][
                -3:
            ]
        }
        for signs in product((-1, 1), repeat=len(half_units)):
            shifts = zip(half_units.items(), signs, strict=True)
            yield self._create_evaluator(
                evaluator.graph,
                {
                    **values,
                    **{
                        shifted_name: values[shifted_name] + half_unit * sign
                        for (shifted_name, half_unit), sign in shifts
                    },
                },
            )

    def find_containing_range(
        self,
        part: Part,
        value: Real,
        student_values: Mapping[str, Real],
        wrong_names: Sequence[str],
    ) -> tuple[Real, Real] | None:
        """Return an accepted range derived from `student_values` that contains `value`, or None."""
        compute_range = partial(self._compute_range, part, value, student_values, wrong_names)
        if not (cache := active_cache.get()):
            return compute_range()
        numbers = [
            (name, str(number.rational), str(number.radicand), number.closed)
            for name, number in (("", value), *student_values.items())
        ]
        inputs = self._problem_hash, part, self.decimal_places, numbers, wrong_names
        return cache.get_range(compute_hash_code(*inputs, length=32), compute_range)

    def _compute_range(
        self,
        part: Part,
        value: Real,
        student_values: Mapping[str, Real],
        wrong_names: Sequence[str],
    ) -> tuple[Real, Real] | None:
        decimal_places = part.task.places or 0
        for values in self._list_substitutions(student_values, wrong_names):
            with suppress(UndefinedValueError, UnreachableQuantityError):
                evaluator = self._create_student_evaluator(values)
                # Equivalent formulas diverge on wrong inputs, so each has its own range.
                for alternative in (evaluator, *iter_alternative_evaluators(evaluator, [part.id])):
                    # Most follow-through answers equal the exact result, which is cheap to test.
                    bounds = [
                        *round_outward(
                            exact := alternative.get_scalar(part.id), exact, decimal_places
                        )
                    ]
                    if not bounds[0] <= value <= bounds[1]:
                        bounds = [*compute_primary_range(alternative, part.id, decimal_places)]
                    if not bounds[0] <= value <= bounds[1]:
                        bounds += (
                            shifted.get_scalar(part.id)
                            for shifted in self._iter_unrounded_evaluators(
                                alternative, values, wrong_names
                            )
                        )
                    if part.tolerance:
                        bounds += compute_tolerance_range(exact, part.tolerance, decimal_places)
                    low, high = round_outward(min(bounds), max(bounds), decimal_places)
                    if low <= value <= high:
                        return low, high
        return None

    def iter_recomputed_values(
        self, part: Part, student_values: Mapping[str, Real], wrong_names: Sequence[str]
    ) -> Iterator[Real]:
        """Yield the value of `part` for each plausible subset of `student_values`."""
        for values in self._list_substitutions(student_values, wrong_names):
            with suppress(UndefinedValueError, UnreachableQuantityError):
                yield self._create_student_evaluator(values).get_scalar(part.id)

    def iter_supported_options(
        self, part: Part, student_values: Mapping[str, Real], wrong_names: Sequence[str]
    ) -> Iterator[frozenset[int]]:
        """Yield the indexes of the correct options for each plausible subset of `student_values`.

        An option without a condition that can be evaluated is as correct as it is in the key.
        """
        if not part.solution.conditions:
            return
        for values in self._list_substitutions(student_values, wrong_names):
            evaluator, supported = self._create_student_evaluator(values), set()
            for index, conditions in enumerate(part.solution.conditions):
                outcomes = []
                for condition in conditions:
                    with suppress(UndefinedValueError, UnreachableQuantityError):
                        outcomes.append(evaluator.is_satisfied(condition))
                if any(outcomes or [format_option_letter(index) in part.answer]):
                    supported.add(index)
            yield frozenset(supported)
