"""Conversion of a number part to multiple choice, with options that reveal no other answer."""

from collections.abc import Callable
from contextlib import suppress

from probgen.engine.formulas.functions import CriticalValueFunction
from probgen.engine.formulas.graph import Evaluator, UnreachableQuantityError
from probgen.engine.formulas.parser import parse_formula
from probgen.engine.generation.solved_problem import SolvedProblem
from probgen.engine.numeric.exact import Real, UndefinedValueError
from probgen.engine.numeric.rounding import round_value
from probgen.engine.solutions.distractors import UNBOUNDED, generate_number_options


def generate_part_options(solved: SolvedProblem, name: str) -> tuple[list[tuple[str, str]], int]:
    """Return the (text, explanation) options for the part `name`, and the correct index."""
    question, decimal_places, direct_mistakes = (
        solved.question,
        solved.answer_decimal_places[name],
        dict(solved.mistakes[name]),
    )
    other_answers = {
        abs(round_value(question[other_name], decimal_places))
        for other_name in solved.answer_decimal_places
        if other_name != name
    }
    wrong_answers, _ = solved.compute_wrong_answers(name, question.evaluator.list_steps([name]))
    mistakes = [
        (value, direct_mistakes.get(value) or f"{explanation}, in an earlier step")
        for value, explanation in wrong_answers
        if abs(value) not in other_answers  # a value shared by two parts would reveal an answer
    ]
    limits, changes_verdict = (
        question.data_policy.limits.get(name, UNBOUNDED),
        _create_verdict_predicate(solved, name),
    )
    value, accepted_range = question[name], solved.ranges[name]
    return generate_number_options(
        question.rng, value, decimal_places, accepted_range, mistakes, limits, changes_verdict
    )


def _create_verdict_predicate(solved: SolvedProblem, name: str) -> Callable[[Real], bool] | None:
    """Return a predicate that tests whether a value of `name` changes a choice's answer.

    Return None if no choice depends on `name`, or if `name` is a critical value.
    """
    evaluator, other_names = solved.question.evaluator, solved.answer_decimal_places.keys() - {name}
    if any(
        isinstance(function, CriticalValueFunction)
        for function in evaluator.graph.steps[name].formula.functions
    ):
        return None  # a critical value is the threshold, not the statistic
    choices = (part for part in solved.question.parts.drafts if part.solution.conditions)
    conditions = []
    for condition in (
        condition
        for part in choices
        for index in part.correct_option_indexes
        for condition in part.solution.conditions[index]
    ):
        with suppress(UnreachableQuantityError):
            steps = evaluator.list_steps(
                parse_formula(condition, is_condition=True).inputs, other_names
            )
            if evaluator.graph.steps[name] in steps:
                conditions.append(condition)

    def changes_verdict(value: Real) -> bool:
        changed_evaluator = Evaluator(
            evaluator.graph, {**evaluator.givens, name: value}, evaluator.printed_decimal_places
        )
        try:
            return not all(map(changed_evaluator.is_satisfied, conditions))
        except UndefinedValueError:
            return False

    return changes_verdict if conditions else None
