"""Tests of problem generation from a builder function: constraints, mistakes and text."""

import pytest

from probgen.authoring import Mistake, Step
from probgen.engine.generation.freeze import freeze_problem
from probgen.engine.generation.generator import generate_problem
from probgen.engine.generation.problem_config import ProblemConfig
from probgen.errors import ProbgenError
from probgen.model.document import Math, Styled


def generate_frozen_problem(config, purpose):
    return freeze_problem(config, generate_problem(config, purpose), 1)


def generate_problem_from_builder(write, **config_options):
    return generate_frozen_problem(
        ProblemConfig("p", "p", "P", "seed", write, **config_options), "A"
    )


def test_freeze_problem_substitutes_exact_fraction_on_rounding_tie():
    def build_question(q):
        q.given(a=1, b=3, c="0.00015")
        q.formulas("third = a / b", "tie = 1 + third * 3 * (c / 3)")
        q.number("tie", "Find it.")

    step = generate_problem_from_builder(build_question).steps[-1]
    assert "(1/3)" in step.substituted or "1/3" in step.substituted
    assert step.shown == "1.0001"


def test_generate_problem_retries_if_mistake_is_in_accepted_range():
    def build_question(q):
        q.given(a=int(q.rng.randint(2, 4)))
        q.formulas(Step("square = a**2", Mistake("2 * a", "doubled")))
        q.number("square", "Find it.")

    for version in "ABCDEFGH":
        part = generate_frozen_problem(
            ProblemConfig("p", "p", "P", "seed", build_question), version
        ).parts[0]
        assert (part.answer, part.mistakes[0].answer) == ("9", "6.00")


def test_generate_problem_omits_mistake_that_is_always_in_accepted_range():
    def build_question(q):
        q.given(a=5, n=100_000)
        q.formulas(Step("share = a * n / n", Mistake("a * n / (n - 1)", "used n − 1")))
        q.number("share", "Find it.")

    assert generate_problem_from_builder(build_question).parts[0].mistakes == ()


def test_generate_problem_error_names_unsatisfiable_constraint():
    with pytest.raises(ProbgenError, match="pigs must fly"):
        generate_problem_from_builder(lambda q: q.require(False, "pigs must fly"))


def test_generate_problem_raises_if_sheet_prints_asked_value():
    def build_question(q):
        q.given(a=2)
        q.formulas("b = a + 1")
        q.show("It is {{b}}.")
        q.number("b", "Find it.")

    with pytest.raises(ProbgenError, match="would print b"):
        generate_problem_from_builder(build_question)


def test_generate_problem_does_not_parse_placeholder_values_as_markup():
    def build_question(q):
        q.words["name"] = "*a* $b$ {{c}}"
        q.given(c=-3)
        q.written("w", "**{{name}}** costs $5 and $8, or $1 + {{c}}^2$.", "x")

    prompt = generate_problem_from_builder(build_question).parts[0].task.prompt
    assert prompt == (
        Styled("*a* $b$ {{c}}", "bold"),
        " costs $5 and $8, or ",
        Math("1 + (-3)^2"),
        ".",
    )
