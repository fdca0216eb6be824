"""Generation of a problem file's givens, in an order that satisfies their dependencies."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache

from msgspec.structs import replace
from numpy.random import RandomState

from probgen.engine.builder.quantities import GivenValue, UnintendedDrawError
from probgen.engine.builder.question import Question
from probgen.engine.builder.visibility import find_missing_inputs, find_shown_names
from probgen.engine.formulas.parser import list_condition_inputs, parse_formula
from probgen.engine.formulas.printing import format_formula
from probgen.engine.numeric import discrete
from probgen.engine.numeric.exact import Column, Real, UndefinedValueError, Value
from probgen.engine.numeric.random_streams import create_rng
from probgen.engine.numeric.rounding import (
    Numeral,
    find_exact_decimal_places,
    format_trimmed,
    is_exactly_representable,
    round_value,
)
from probgen.engine.solutions.worked_steps import SymbolResolver
from probgen.errors import ErrorCode, ProbgenError, format_list
from probgen.inputs.exam.problem_schema import MAX_ROW_COUNT, GivenSpec
from probgen.model.document import Math, Paragraph

MAX_COMPUTED_DECIMAL_PLACES = 12
MAX_TRIAL_COUNT = 10**9
MAX_STEP_COUNT = 2**62
SKEWED_GAMMA_SHAPE = 2
"""The shape of the shifted gamma distribution of `skewed`, whose skewness is 1.41."""


class GivenDependencies:
    """The dependency graph of a problem file's givens, which may pass through its formulas."""

    def __init__(
        self,
        givens: Mapping[str, GivenSpec],
        formula_inputs: Mapping[str, Sequence[str]],
        is_shared: Mapping[str, bool],
    ) -> None:
        """`is_shared` has each value of a case or a sample, and whether all versions share it."""
        self._givens, self._is_shared = givens, is_shared
        self._inputs = {**formula_inputs, **{name: given.inputs for name, given in givens.items()}}

    def list_dependencies(self, name: str) -> list[str]:
        """Return the quantities that `name` needs in the order of their generation, then `name`.

        Raise `ProbgenError` for a cycle.
        """
        ordered: dict[str, None] = {}

        def visit_quantity(current: str, path: tuple[str, ...]) -> None:
            if current in path:
                raise ProbgenError(
                    "the {noun} go in a circle: {cycle}. Make one independent.",
                    ErrorCode.CONFLICT,
                    noun="givens" if name in self._givens else "formulas",
                    cycle=" needs ".join((*path, current)),
                )
            if current not in ordered:
                for input_name in self._inputs.get(current, ()):
                    visit_quantity(input_name, (*path, current))
                ordered[current] = None

        visit_quantity(name, ())
        return list(ordered)

    def list_random_sources(self, name: str) -> dict[str, bool]:
        """Return each sampled value that `name` depends on, and whether all versions share it."""
        sampled = {key: given.same for key, given in self._givens.items() if given.is_random}
        sources = {**self._is_shared, **sampled}
        return {key: sources[key] for key in self.list_dependencies(name) if key in sources}

    def validate_shared_given(self, name: str) -> None:
        """Raise `ProbgenError` if `name` has `same`, and depends on a value that varies."""
        varying = [
            key for key, is_shared in self.list_random_sources(name).items() if not is_shared
        ]
        if self._givens[name].same and varying:
            raise ProbgenError(
                "{name} cannot be the same for everyone, since it depends on {varying}. Set same "
                "on that too, or remove it here.",
                ErrorCode.CONFLICT,
                name=name,
                varying=format_list(varying),
            )


@lru_cache(maxsize=256)
def _compute_range_grid(low: Real, high: Real, step: Real, is_computed: bool) -> tuple[Real, int]:
    """Return a range's first value and its step count. A computed `low` is rounded up to `step`."""
    if is_computed:
        low = discrete.ceil(low / step) * step
    return low, int(discrete.floor((high - low) / step + Real.of("0.0000001")))


class GivenGenerator:
    """A generator of one given's value, from the quantities that a question has so far."""

    def __init__(self, q: Question, name: str, spec: GivenSpec, problem_id: str) -> None:
        self.q, self.name, self.spec = q, name, spec
        self.step = Real.of(spec.step or 1)
        self.rng: RandomState = (
            create_rng(q.identity.exam_seed, problem_id, "given", name) if spec.same else q.rng
        )

    def generate_value(self) -> GivenValue:
        """Return the value. Raise `UndefinedValueError` if a parameter is invalid in this draw."""
        spec = self.spec
        if spec.values:
            return spec.values
        try:
            value = self._compute_value() if spec.formula or spec.when else self._sample_value()
        except UndefinedValueError as error:
            raise UndefinedValueError(f"the given {self.name} has no value: {error}") from None
        decimal_places = find_exact_decimal_places(self.step, 9) or 0
        if isinstance(value, Column) or not is_exactly_representable(value, decimal_places):
            return value
        # Every version prints as many decimals as the step has: 2.50, not 2.5.
        return Numeral(value, decimal_places)

    def _evaluate_parameter(self, parameter: float | str) -> Value:
        if not isinstance(parameter, str):
            return Real.of(parameter)
        formula = parse_formula(parameter)
        return formula.evaluate(self.q.evaluator.compute_values(formula.inputs))

    def _round_to_step(self, value: Value) -> Value:
        if self.spec.step:
            return round_value(value * self.step.compute_reciprocal(), 0) * self.step
        if not self.spec.hidden and not is_exactly_representable(
            value, MAX_COMPUTED_DECIMAL_PLACES
        ):
            raise ProbgenError(
                "the given {name} does not always end within {max_places} decimals. Round it "
                "with step, such as step = 0.01.",
                ErrorCode.MISSING_VALUE,
                name=self.name,
                max_places=MAX_COMPUTED_DECIMAL_PLACES,
            )
        return round_value(value, MAX_COMPUTED_DECIMAL_PLACES)

    def _compute_value(self) -> Value:
        formulas = self.spec.when or {"": self.spec.formula}
        formula = self.q.draft_builder.select_by_condition(formulas, f"the given {self.name}")
        parsed, value = parse_formula(formula), self._evaluate_parameter(formula)
        rounded_value = self._round_to_step(value)
        if parsed.lookups and isinstance(value, Real) and value > 0 and rounded_value == 0:
            self.q.printed.bounded_names.add(self.name)
        # A step of 1 or more defines a count or a round number, and is not a printing precision.
        if self.step < 1 and isinstance(value, Real) and not self.spec.hidden:
            self.q.quantities.unrounded_givens[self.name] = value
        if not (self.spec.hidden or self.spec.step or parsed.lookups):
            self.q.authorship.derived_givens[self.name] = parsed
            self.q.authorship.branch_inputs[self.name] = list_condition_inputs(formulas)
        return rounded_value

    def _sample_value(self) -> Value:
        """Return one draw, or a column of draws if `count` is set or a parameter is a column."""
        spec = self.spec
        parameters = list(map(self._evaluate_parameter, spec.parameters))
        lengths = {len(parameter) for parameter in parameters if isinstance(parameter, Column)}
        if spec.count is not None:
            count = self._evaluate_parameter(spec.count)
            lengths.add(discrete.require_integer(count, 1, MAX_ROW_COUNT, "its count"))
        if len(lengths) > 1:
            raise UndefinedValueError("its count and its columns differ in length")
        sample = self._select_sampler()
        cells = [
            sample(*(value[row] if isinstance(value, Column) else value for value in parameters))
            for row in range(max(lengths, default=1))
        ]
        return Column.of(cells) if lengths else cells[0]

    def _select_sampler(self) -> Callable[..., Real]:
        if self.spec.choose:
            return self._sample_choice
        if self.spec.normal or self.spec.skewed:
            return self._sample_by_moments
        return self._sample_binomial if self.spec.binomial else self._sample_range

    def _sample_choice(self, *values: Real) -> Real:
        index = int(self.rng.randint(len(values), dtype="int64"))
        is_formula = isinstance((self.spec.choose or [])[index], str)
        value = self._round_to_step(values[index]) if is_formula else values[index]
        assert isinstance(value, Real)
        return value

    def _sample_by_moments(self, mean: Real, sd: Real) -> Real:
        if sd < 0:
            raise UndefinedValueError("its standard deviation is negative")
        if self.spec.skewed:
            shape = SKEWED_GAMMA_SHAPE
            value = float(mean) + float(sd) * (self.rng.standard_gamma(shape) - shape) / shape**0.5
        else:
            value = self.rng.normal(float(mean), float(sd))
        return self.step * round(float(value) / float(self.step))

    def _sample_binomial(self, trials: Real, probability: Real) -> Real:
        trial_count = discrete.require_integer(trials, 0, MAX_TRIAL_COUNT, "its number of trials")
        if not 0 <= probability <= 1:
            raise UndefinedValueError("its probability is not from 0 to 1")
        return Real.of(int(self.rng.binomial(trial_count, float(probability))))

    def _sample_range(self, low: Real, high: Real) -> Real:
        step, is_computed = self.step, isinstance((self.spec.range or (0,))[0], str)
        low, step_count = _compute_range_grid(low, high, step, is_computed)
        if not 0 <= step_count < MAX_STEP_COUNT:
            raise UnintendedDrawError(
                f"the range of {self.name} must hold a multiple of its step",
                "Widen that range, or set a smaller step.",
            )
        return low + step * int(self.rng.randint(step_count + 1, dtype="int64"))


def _has_hidden_inputs(q: Question, name: str) -> bool:
    """Return whether the given `name` is derived from a hidden given or an unshown column."""
    hidden_names = q.authorship.hidden_givens
    shown_names = find_shown_names(q).difference([name], hidden_names)
    return any(
        input_name in hidden_names or isinstance(q.evaluator[input_name], Column)
        for input_name in find_missing_inputs(q, [name], shown_names)
    )


def append_given_derivations(q: Question) -> None:
    """Append the formula of each unprinted computed given to the first solution that uses it.

    A given is skipped if a plot shows it, or if its formula would reveal how data are generated.
    """
    formulas = {
        name: formula
        for name, formula in q.authorship.derived_givens.items()
        if formula.inputs
        and not q.printed.statement_counts[name]
        and name not in q.printed.plotted_names
        and not _has_hidden_inputs(q, name)
    }
    for draft in q.parts.drafts if formulas else ():
        steps = q.evaluator.list_steps(draft.target_names)
        names = [*draft.target_names, *(name for step in steps for name in step.formula.inputs)]
        symbols = SymbolResolver(q.evaluator, q.symbols)
        for name in names:
            if not (formula := formulas.pop(name, None)):
                continue
            names += formula.inputs
            tex = f"{symbols(name).tex} = {format_formula(formula, symbols).tex}"
            if isinstance(value := q.evaluator[name], Real):
                tex += f" = {format_trimmed(value, MAX_COMPUTED_DECIMAL_PLACES)}"
            working = (Paragraph(("Here ", Math(tex), ".")), *draft.solution.working)
            draft.solution = replace(draft.solution, working=working)
