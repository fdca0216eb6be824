"""A problem instance with its accepted ranges, mistake values and solution steps."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property

from msgspec.structs import replace

from probgen.engine.builder.part_drafts import PartDraft
from probgen.engine.builder.question import Question
from probgen.engine.builder.series_context import SeriesContext
from probgen.engine.formulas.graph import Step, UnreachableQuantityError
from probgen.engine.formulas.parser import parse_formula
from probgen.engine.numeric.exact import Column, Real, UndefinedValueError
from probgen.engine.numeric.rounding import (
    format_fixed,
    format_trimmed,
    round_intermediate,
    round_value,
)
from probgen.engine.solutions.accepted_ranges import (
    INTERMEDIATE_DECIMAL_PLACES,
    MAX_MANUAL_ROW_COUNT,
    MIN_INTERMEDIATE_DIGITS,
    compute_accepted_ranges,
    compute_consistent_range,
    compute_software_range,
    compute_tolerance_range,
    is_formula_usable,
    is_range_narrow,
)
from probgen.engine.solutions.distractors import UNBOUNDED
from probgen.engine.solutions.mistakes import iter_mistaken_answers
from probgen.engine.solutions.worked_steps import MAX_GIVEN_DECIMAL_PLACES
from probgen.model.acceptance import compute_answer_bounds
from probgen.model.record import Bounds, ExpressionAnswer


def _add_identities(question: Question) -> None:
    """Add each identity as an alternative formula, if all its inputs are known."""
    evaluator = question.evaluator
    steps = evaluator.list_steps(
        name for part in question.parts.drafts for name in part.target_names
    )
    computed_steps = {
        step.name: step for step in steps if step.name not in evaluator.printed_decimal_places
    }
    known_names = {*evaluator.givens, *evaluator.printed_decimal_places, *computed_steps}
    if series_context := question.series.preceding:
        known_names.update(
            name
            for name in series_context.computed_values
            if series_context.has_computed_value(name, evaluator)
        )
    alternatives = defaultdict[str, list[str]](list)
    for identity in (
        identity for identity in question.quantities.identities if identity.name in computed_steps
    ):
        formula, step = parse_formula(identity.formula), computed_steps[identity.name]
        is_new = formula.source not in (step.formula.source, *step.also)
        if (
            is_new
            and known_names.issuperset(formula.inputs)
            and is_formula_usable(evaluator, identity.name, formula)
        ):
            with suppress(UnreachableQuantityError, UndefinedValueError):
                if question.quantities.is_satisfied(identity.when or True):
                    alternatives[identity.name].append(formula.source)
    if changed_steps := [
        computed_steps[name].copy_with_alternatives(*formulas)
        for name, formulas in alternatives.items()
    ]:
        question.formulas(*changed_steps)
        question.evaluator.values.update(evaluator.values)


class SolvedProblem:
    """A question with its accepted ranges, its mistake values and each part's steps."""

    def __init__(self, question: Question, *, narrow_ranges: bool = False) -> None:
        """Solve `question`. If `narrow_ranges`, recompute wide ranges with stricter assumptions."""
        self.question = question
        _add_identities(question)
        evaluator = question.evaluator
        self.answer_decimal_places = {
            draft.id: draft.task.places or 0
            for draft in question.parts.drafts
            if draft.kind == "number"
        }
        quoted_decimal_places = {
            name: question.quantities.get_decimal_places(name)
            for part in question.parts.drafts
            for name in part.target_names
            if part.kind == "text"
            and name not in evaluator.givens
            and isinstance(evaluator[name], Real)
        }
        required_steps = evaluator.list_steps(
            name for part in question.parts.drafts for name in part.target_names
        )
        self.inputs = {name for step in required_steps for name in step.formula.inputs}
        givens = (evaluator.givens.get(name) for name in self.inputs)
        self.requires_software = any(
            isinstance(given, Column) and len(given) > MAX_MANUAL_ROW_COUNT for given in givens
        )
        self.completed_steps: list[Step] = []
        """The steps that the student has computed in the preceding problems."""
        self.carried_decimal_places: dict[str, int] = {}
        """The decimal places of the preceding problems' answers that apply to this one."""
        self.coefficients: list[str] = []
        """The coefficients of the equations that those problems asked for."""
        if question.series.preceding:
            self._load_preceding_results(question.series.preceding, required_steps)
        self.written_decimal_places = written_decimal_places = {
            **quoted_decimal_places,
            **self.carried_decimal_places,
            **evaluator.printed_decimal_places,
            **self.answer_decimal_places,
        }
        self.ranges = compute_accepted_ranges(
            evaluator,
            self.answer_decimal_places,
            written_decimal_places,
            can_regenerate=question.data_policy.can_redraw,
            is_sensitive=bool(question.data_policy.sensitive_names),
        )
        self.tolerances = {
            draft.id: draft.tolerance for draft in question.parts.drafts if draft.tolerance
        }
        for name, tolerance in self.tolerances.items():
            self.ranges[name] = compute_tolerance_range(
                evaluator.get_scalar(name), tolerance, self.answer_decimal_places[name]
            )
        if narrow_ranges:
            compute_narrow_range = (
                compute_software_range if self.requires_software else compute_consistent_range
            )
            for name in self._find_wide_ranges():
                self.ranges[name] = compute_narrow_range(
                    evaluator, name, written_decimal_places, self.ranges[name]
                )
        self.wide_range_names = self._find_wide_ranges()
        self.steps: dict[str, list[Step]] = {}
        self.mistakes: dict[str, list[tuple[Real, str]]] = {}
        self.collisions: list[str] = []
        completed_names = {step.name for step in self.completed_steps}
        for part in question.parts.drafts:
            self.steps[part.id] = evaluator.list_steps(part.target_names, completed_names)
            evaluator.compute_values(part.target_names)
            completed_names.update(step.name for step in self.steps[part.id])
        for name in self.answer_decimal_places:
            # A mistake in an earlier answer is listed only for that answer.
            part_steps = evaluator.list_steps(
                [name],
                {*self.answer_decimal_places, *(step.name for step in self.completed_steps)}
                - {name},
            )
            self.mistakes[name], collisions = self.compute_wrong_answers(name, part_steps)
            self.collisions += collisions

    def _load_preceding_results(self, preceding: SeriesContext, steps: Sequence[Step]) -> None:
        """Set `completed_steps`, `carried_decimal_places` and `coefficients` from `preceding`."""
        evaluator = self.question.evaluator
        self.completed_steps = [
            step
            for step in steps
            if preceding.has_computed_value(step.name, evaluator)
            and step.name not in self.answer_decimal_places
        ]
        self.carried_decimal_places = {
            name: decimal_places
            for name, decimal_places in preceding.answer_decimal_places.items()
            if preceding.has_computed_value(name, evaluator)
        }
        self.coefficients = [
            name
            for part in preceding.parts
            if part.solution.expression
            for name in parse_formula(part.solution.expression.formula).inputs
            if evaluator.can_compute(name) and isinstance(evaluator[name], Real)
        ]

    def _find_wide_ranges(self) -> list[str]:
        evaluator, decimal_places = self.question.evaluator, self.answer_decimal_places
        return [
            name
            for name in decimal_places
            if name not in self.tolerances
            and not is_range_narrow(
                self.ranges[name], evaluator.get_scalar(name), decimal_places[name]
            )
        ]

    @property
    def required_steps(self) -> list[Step]:
        """The steps that a student must compute."""
        printed_names = self.question.evaluator.printed_decimal_places
        return [
            step
            for part_steps in self.steps.values()
            for step in part_steps
            if step.name not in printed_names
        ]

    @cached_property
    def max_relative_width(self) -> float:
        """The maximum ratio of width to answer among the ranges that are too wide, or 0."""
        evaluator, ranges = self.question.evaluator, self.ranges
        sizes = (
            (float(ranges[name][1] - ranges[name][0]), abs(float(evaluator.get_scalar(name))))
            for name in self.wide_range_names
        )
        return max((width / (size or 1e-9) for width, size in sizes), default=0)

    def find_prerequisite_parts(self, part: PartDraft) -> tuple[str, ...]:
        """Return the ids of the other parts whose steps `part` depends on."""
        required_steps = set(self.question.evaluator.list_steps(part.target_names))
        return tuple(
            part_id
            for part_id, part_steps in self.steps.items()
            if part_id != part.id and required_steps.intersection(part_steps)
        )

    def build_expression_answer(self, part: PartDraft) -> ExpressionAnswer | None:
        """Return the expression answer of `part` with bounds on its coefficients, or None."""
        if not (expression := part.solution.expression):
            return None
        names = (
            name
            for name in parse_formula(expression.formula).inputs
            if name not in expression.variable_names
        )
        return replace(
            expression,
            bounds=tuple((name, self._compute_coefficient_bounds(name)) for name in names),
        )

    def _compute_coefficient_bounds(self, name: str) -> Bounds:
        """Return bounds that contain the exact value of `name` and each valid rounding of it."""
        q = self.question
        if name in q.evaluator.givens:
            candidates = [
                q[name],
                *(
                    round_intermediate(q[name], decimal_places, MIN_INTERMEDIATE_DIGITS)
                    for decimal_places in INTERMEDIATE_DECIMAL_PLACES
                ),
            ]
            return format_trimmed(min(candidates), MAX_GIVEN_DECIMAL_PLACES), format_trimmed(
                max(candidates), MAX_GIVEN_DECIMAL_PLACES
            )
        decimal_places = self.answer_decimal_places.get(name, q.quantities.get_decimal_places(name))
        low, high = (
            self.ranges.get(name)
            or compute_accepted_ranges(
                q.evaluator,
                {name: decimal_places},
                self.written_decimal_places,
                can_regenerate=q.data_policy.can_redraw,
                is_sensitive=bool(q.data_policy.sensitive_names),
            )[name]
        )
        return compute_answer_bounds(
            (format_fixed(low, decimal_places), format_fixed(high, decimal_places)), decimal_places
        )

    def compute_wrong_answers(
        self, name: str, steps: Sequence[Step]
    ) -> tuple[list[tuple[Real, str]], list[str]]:
        """Return the wrong answers to `name` from mistakes in `steps`, and the collisions.

        A wrong answer is a (value, explanation) pair. A collision describes a mistake whose value
        is inside the accepted range.
        """
        evaluator = self.question.evaluator
        low, high = self.ranges[name]
        minimum, maximum = self.question.data_policy.limits.get(name, UNBOUNDED)
        explanations: dict[Real, str] = {}
        collisions = []
        for value, mistake in iter_mistaken_answers(evaluator, name, steps):
            wrong_value, explanation = (
                round_value(value, self.answer_decimal_places[name]),
                self.question.text.format_mistake_explanation(mistake),
            )
            if low <= wrong_value <= high:
                collisions.append(f"{name}: {explanation}")
            elif (
                not minimum <= float(wrong_value) <= maximum
                and mistake not in evaluator.graph.steps[name].mistakes
            ):
                continue  # skip an earlier step's mistake whose result is implausible
            elif explanation not in explanations.get(wrong_value, ""):
                explanations[wrong_value] = (
                    f"{explanations[wrong_value]}, or {explanation}"
                    if wrong_value in explanations
                    else explanation
                )
        return list(explanations.items()), collisions
