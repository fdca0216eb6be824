"""Reconstruction of a formula graph and an evaluator from a recorded problem."""

from contextlib import suppress
from functools import lru_cache

from probgen.engine.formulas.graph import Evaluator, FormulaGraph, Step, UnreachableQuantityError
from probgen.engine.numeric.exact import Column, Real, UndefinedValueError
from probgen.model.record import FormulaDefinition, Problem


@lru_cache(maxsize=256)
def build_graph(formulas: tuple[FormulaDefinition, ...]) -> FormulaGraph:
    """Return the graph of a record's `formulas`."""
    return FormulaGraph(
        Step(
            f"{definition.name} = {definition.formula}",
            also=definition.also,
            branches=definition.branches,
        )
        for definition in formulas
    )


def select_branches(evaluator: Evaluator) -> FormulaGraph:
    """Return the graph in which each piecewise step has the branch that `evaluator.values` select.

    A step is omitted if none of its conditions is true, so that it cannot be evaluated.
    """
    graph, steps = evaluator.graph, list(evaluator.graph.steps.values())
    # A condition may use another piecewise step, so each pass resolves at least one more step.
    for _ in range(sum(bool(step.branches) for step in steps)):
        current = Evaluator(graph, evaluator.values, {}, evaluator.cache)
        selected = [step for original in steps if (step := _select_branch(original, current))]
        if selected == list(graph.steps.values()):
            break
        graph = FormulaGraph(selected)
    return graph


def _select_branch(step: Step, evaluator: Evaluator) -> Step | None:
    with suppress(UndefinedValueError, UnreachableQuantityError):
        for branch in step.branches:
            if not branch.condition or evaluator.is_satisfied(branch.condition):
                selected = Step(f"{step.name} = {branch.formula}", also=branch.also)
                return step if selected.formula.source == step.formula.source else selected
    return None if step.branches else step


def build_evaluator(problem: Problem) -> Evaluator:
    """Return an evaluator for the formulas and givens stored in `problem`."""
    givens = {
        name: Real.of(value) if isinstance(value, str) else Column.of(value)
        for name, value in problem.givens.items()
    }
    return Evaluator(build_graph(problem.formulas), givens, problem.printed)
