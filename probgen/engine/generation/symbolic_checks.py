"""Independent verification of values and alternative formulas with sympy, for `check`."""

from collections.abc import Collection, Iterable, Iterator
from typing import Literal

import sympy

from probgen.engine.formulas.graph import Evaluator, Step
from probgen.engine.formulas.parser import Formula
from probgen.engine.formulas.symbolic import (
    MAX_EXPANDED_TERM_COUNT,
    Expr,
    SymbolicEvaluator,
    convert_node_to_sympy,
    estimate_term_count,
    is_provably_zero,
    to_sympy,
)
from probgen.engine.numeric.exact import Column, Real

Agreement = Literal["equal", "near", "different"]
COMPARISON_DIGITS = 25
RELATIVE_TOLERANCE = Real.of("0.01")
MAX_PROOF_ROW_COUNT = 12


def find_symbolic_mismatches(evaluator: Evaluator, names: Iterable[str]) -> Iterator[str]:
    """Yield a message for each closed-form value in `names` that sympy derives differently."""
    symbolic_evaluator = SymbolicEvaluator(evaluator.graph, evaluator.givens)
    for name in names:
        if isinstance(actual := evaluator[name], Real) and evaluator.has_closed_form(name):
            expected = symbolic_evaluator[name]
            if actual.closed and expected == to_sympy(actual):
                continue
            difference = (expected - sympy.Rational(*actual.as_integer_ratio())).evalf(
                COMPARISON_DIGITS
            )
            if not (
                difference.is_real
                and abs(difference) <= max(abs(float(actual)), 1) / 10**COMPARISON_DIGITS
            ):
                yield f"{name} is {float(actual):.12g}, but sympy derives {expected.evalf(12)}"


def compare_formulas(evaluator: Evaluator, step: Step, alternative: Formula) -> Agreement:
    """Return "equal", "near" or "different" for the values of `step` and `alternative`.

    "near" means within `RELATIVE_TOLERANCE` or one unit in the step's last decimal place, which
    allows for the differences that rounded givens cause between valid formulas.
    """
    primary_value, alternative_value = (
        evaluator[step.name],
        alternative.evaluate(evaluator.compute_values(alternative.inputs)),
    )
    if not (isinstance(primary_value, Real) and isinstance(alternative_value, Real)):
        is_same = (
            isinstance(primary_value, Column)
            and isinstance(alternative_value, Column)
            and [*primary_value] == [*alternative_value]
        )
        return "equal" if is_same else "different"
    difference = abs(primary_value - alternative_value)
    if difference * 10**COMPARISON_DIGITS <= max(abs(primary_value), Real.of(1)):
        return "equal"
    return (
        "near"
        if difference <= abs(primary_value) * RELATIVE_TOLERANCE
        or difference * 10**step.places <= 1
        else "different"
    )


def is_provably_equivalent(
    evaluator: Evaluator, step: Step, alternative: Formula, constants: Collection[str]
) -> bool:
    """Return whether `alternative` equals `step` for all givens other than `constants`.

    Each input is a symbol with the sign that it has in this instance. Inputs are replaced by their
    formulas one at a time, in reverse dependency order, until the difference cancels.
    """
    expanded_steps: dict[str, Step] = {}

    def resolve_name(name: str) -> Expr:
        if name in expanded_steps:
            return convert_node_to_sympy(expanded_steps[name].formula.tree, resolve_name)
        if name in constants:
            return to_sympy(evaluator[name])
        if isinstance(value := evaluator[name], Column):
            return tuple(sympy.Symbol(f"{name}[{row}]", real=True) for row in range(len(value)))
        return sympy.Symbol(name, positive=True) * (-1 if value < 0 else 1)

    pending_steps = evaluator.graph.list_derivation_steps(
        evaluator.givens, [*step.formula.inputs, *alternative.inputs]
    )
    while isinstance(evaluator[step.name], Real):
        primary_expr, alternative_expr = (
            convert_node_to_sympy(formula.tree, resolve_name)
            for formula in (step.formula, alternative)
        )
        # Roots do not cancel, but their squares do, and the signs have been seen to agree.
        if is_provably_zero(primary_expr - alternative_expr) or is_provably_zero(
            primary_expr**2 - alternative_expr**2
        ):
            return True
        if (
            not pending_steps
            or estimate_term_count(primary_expr - alternative_expr) > MAX_EXPANDED_TERM_COUNT
        ):
            break
        latest = pending_steps.pop()
        if any(
            isinstance(value := evaluator[input_name], Column) and len(value) > MAX_PROOF_ROW_COUNT
            for input_name in latest.formula.inputs
        ):
            break
        expanded_steps[latest.name] = latest
    return False
