"""Rejection of instances whose answers need more precision than the sheet prints."""

import ast
from collections.abc import Iterator, Sequence
from contextlib import suppress

from probgen.engine.builder.part_drafts import PartDraft
from probgen.engine.builder.printed_givens import PRINTED_NAME_SUFFIX
from probgen.engine.builder.quantities import UnintendedDrawError
from probgen.engine.builder.question import Question
from probgen.engine.formulas.graph import Evaluator
from probgen.engine.formulas.parser import list_condition_inputs, parse_formula
from probgen.engine.numeric.exact import Real, UndefinedValueError

BOUND_FRACTIONS = ("0.000000001", "0.01", *(f"0.{digit}" for digit in range(1, 10)), "0.999999999")
"""The fractions of a printed upper bound at which the conditions are evaluated."""


def require_sufficient_precision(q: Question) -> None:
    """Raise `UnintendedDrawError` if rounding, or a printed bound, leaves an answer ambiguous."""
    authorship = q.authorship
    parts = [
        part for part in q.parts.drafts if authorship.is_authored or part.id in authorship.part_ids
    ]
    if not parts:
        return
    conditions = {condition for part in parts for condition in part.answer_conditions}
    sorted_conditions = sorted(conditions.union(authorship.evaluated_conditions))
    for name in q.printed.statement_counts:
        if bound := q.printed.get_upper_bound(name):
            _require_sufficient_bound(q, name, bound, parts, sorted_conditions)
    _require_stable_conditions(q, sorted_conditions)


def _require_stable_conditions(q: Question, conditions: Sequence[str]) -> None:
    """Raise if rounding moves a value across a threshold, and so changes one of `conditions`."""
    quantities, rounded = q.quantities, q.evaluator
    if not quantities.unrounded_givens and all(quantities.promoted.values()):
        return
    givens = {
        name: quantities.unrounded_givens.get(name, value)
        for name, value in rounded.givens.items()
        if name not in quantities.promoted
    }
    unrounded = Evaluator(rounded.graph, givens, {}, rounded.cache)

    def is_changed(condition: str) -> bool:
        with suppress(UndefinedValueError):
            return rounded.is_satisfied(condition) != unrounded.is_satisfied(condition)
        return False

    for condition in conditions:
        if is_changed(condition) and any(map(is_changed, _iter_inequalities(condition))):
            raise UnintendedDrawError(
                f'rounding a printed value must not change the condition "{condition}"',
                "Print that value with more decimals.",
            )


def _iter_inequalities(condition: str) -> Iterator[str]:
    """Yield the comparisons in `condition` but for == and !=, which refer to printed values."""
    formula = parse_formula(condition, is_condition=True)
    for node in ast.walk(formula.tree):
        if isinstance(node, ast.Compare) and not isinstance(node.ops[0], ast.Eq | ast.NotEq):
            yield formula.source[node.col_offset : node.end_col_offset]


def _list_value_inputs(q: Question, part: PartDraft) -> list[str]:
    """Return the quantities from which the number, expression or spellings of `part` follow."""
    names = []
    if part.kind == "number":
        names = [part.id]
    elif part.solution.expression or part.spellings:
        condition_inputs = list_condition_inputs(part.answer_conditions)
        names = [name for name in q.parts.answer_inputs[part.id] if name not in condition_inputs]
    steps = q.evaluator.list_steps(filter(q.evaluator.can_compute, names))
    return [*names, *(name for step in steps for name in step.formula.inputs)]


def _require_sufficient_bound(
    q: Question, name: str, bound: Real, parts: Sequence[PartDraft], conditions: Sequence[str]
) -> None:
    """Raise if an answer is computed from `name`, or a condition varies below `bound`."""
    evaluator, aliases = q.evaluator, (name, name + PRINTED_NAME_SUFFIX)

    def changes_condition(fraction: str) -> bool:
        givens = {**evaluator.givens, **dict.fromkeys(aliases, bound * Real.of(fraction))}
        alternative = Evaluator(evaluator.graph, givens, {}, evaluator.cache)
        return any(
            alternative.is_satisfied(condition) != evaluator.is_satisfied(condition)
            for condition in conditions
        )

    is_input = any(key in aliases for part in parts for key in _list_value_inputs(q, part))
    if is_input or any(map(changes_condition, BOUND_FRACTIONS)):
        raise UnintendedDrawError(
            f"{name} is printed as an upper bound, so no answer may need its exact value",
            f"Print {name} with more decimals, or keep it above that bound.",
        )
