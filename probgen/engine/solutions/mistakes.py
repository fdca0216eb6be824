"""Evaluation of the answers that known mistakes produce."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from probgen.engine.formulas.graph import (
    FULL_PRECISION,
    Evaluator,
    Mistake,
    Step,
    UnreachableQuantityError,
)
from probgen.engine.formulas.parser import parse_formula
from probgen.engine.numeric.exact import Real, UndefinedValueError, Value
from probgen.engine.solutions.accepted_ranges import is_formula_usable


def _evaluate_mistake(evaluator: Evaluator, mistake: Mistake) -> Value | None:
    """Return the value of the mistake's formula, or None if its `when` condition is false.

    Raise if the formula needs a quantity that the problem cannot compute.
    """
    if mistake.when and not evaluator.is_satisfied(mistake.when):
        return None
    formula = parse_formula(mistake.formula)
    return formula.evaluate(evaluator.compute_values(formula.inputs))


def iter_mistaken_answers(
    evaluator: Evaluator, target: str, candidate_steps: Sequence[Step]
) -> Iterator[tuple[Real, Mistake]]:
    """Yield the value of `target` under each mistake in `candidate_steps`, with the mistake."""
    steps = evaluator.list_steps([target])
    for step in reversed(candidate_steps):
        if step.name in evaluator.printed_decimal_places:
            continue
        is_last = step.name == target
        for mistake in step.mistakes:
            with suppress(UnreachableQuantityError, UndefinedValueError):
                if (mistake.fades and not is_last) or (
                    mistaken_value := _evaluate_mistake(evaluator, mistake)
                ) is None:
                    continue
                overrides = {step.name: mistaken_value}
                result = (
                    overrides
                    if is_last
                    else evaluator.reevaluate_steps(steps, FULL_PRECISION, overrides)
                )[target]
                # A later step can cancel a mistake, as squaring cancels a sign error.
                if isinstance(result, Real) and (is_last or result != evaluator[target]):
                    yield result, mistake


def iter_formula_diagnostics(evaluator: Evaluator, step: Step) -> Iterator[tuple[str, str]]:
    """Yield (description, error) for each mistake and alternative formula of `step`.

    The error is "" if the formula has a value in this instance.
    """
    for mistake in step.mistakes:
        description = f'the mistake "{mistake.formula}" of {step.name}'
        try:
            yield (
                description,
                f'"{mistake.when}" does not hold'
                if _evaluate_mistake(evaluator, mistake) is None
                else "",
            )
        except (UnreachableQuantityError, UndefinedValueError) as error:
            yield description, str(error).rstrip(".")
    for source in step.also:
        description, formula = f'the other formula "{source}" of {step.name}', parse_formula(source)
        try:
            formula.evaluate(evaluator.compute_values(formula.inputs))
            yield (
                description,
                ""
                if is_formula_usable(evaluator, step.name, formula)
                else f"it needs {step.name} itself",
            )
        except (UnreachableQuantityError, UndefinedValueError) as error:
            yield description, str(error).rstrip(".")
