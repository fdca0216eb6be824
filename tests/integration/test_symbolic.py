"""Tests of the features that use SymPy: exact values, formula proofs and typed equations."""

import json
from pathlib import Path

import pytest
import sympy
from scipy import stats
from support import invariants
from support.helpers import (
    extract_text,
    generate_instances,
    get_parts_by_id,
    write_exam,
    write_file,
)

import probgen
from probgen.engine.formulas.graph import Step
from probgen.engine.formulas.parser import parse_formula
from probgen.engine.generation.symbolic_checks import is_provably_equivalent
from probgen.engine.numeric import exact
from probgen.engine.numeric.exact import Column
from probgen.grading.scoring.autograder import Autograder
from probgen.inputs.record import read_record
from probgen.topics.common.base.datasets import BivariateSample
from probgen.topics.regression.model.formulas import create_sample_evaluator

PROBLEM_TEMPLATE = """title = "Own"
text = "Take {{{{a}}}} and {{{{b}}}}."
givens = {givens}
formulas = {formulas}
part = [{part}]
"""


def write_problem_file(
    formulas, part='{ id = "c", prompt = "Find c." }', givens="{ a = 2, b = 3 }"
):
    return str(
        write_file("own.toml", PROBLEM_TEMPLATE.format(givens=givens, formulas=formulas, part=part))
    )


def test_exact_values_and_record_represent_sum_of_roots_symbolically():
    (problem,) = generate_instances(write_problem_file('{ c = "sqrt(a) + sqrt(4 * b) / 2" }'))
    assert problem["values"]["c"]["exact"] == "sqrt(2) + sqrt(3)"
    assert probgen.exact_values("json")["own"]["c"] == sympy.sqrt(2) + sympy.sqrt(3)


def test_exact_values_returns_sympy_expression_for_every_value():
    (problem,) = generate_instances({"type": "slope-test", "n": 12})
    values = probgen.exact_values("json/teacher/record.json", "A")["slope-test"]
    assert values.keys() == problem["values"].keys()
    for name, value in values.items():
        assert float(value) == pytest.approx(float(problem["values"][name]["value"]), rel=1e-14)
    assert (values["t"] ** 2).is_Rational and str(values["t_critical"]) == "t_upper(1/40, 10)"
    assert float(values["t_critical"]) == pytest.approx(stats.t.isf(0.025, 10))
    with pytest.raises(probgen.ProbgenError, match="no version"):
        probgen.exact_values("json", "Q")


def test_solve_returns_sympy_expressions():
    write_file("data.csv", "x,y\n1,2\n2,5\n4,6\n")
    values = probgen.solve("data.csv", pdf=False).exact()
    assert values["slope"] == sympy.Rational(17, 14) and "p" not in values
    assert sympy.simplify(values["r"] - 17 / sympy.sqrt(364)) == 0


def test_key_simplifies_square_root_of_8_but_not_of_398():
    (small,) = generate_instances(write_problem_file('{ c = "b / sqrt(4 * a)" }'))
    assert r"= \frac{3\sqrt{2}}{4} \approx" in extract_text(small["parts"][0]["solution"])
    invariants.assert_steps_recompute(small)
    (large,) = generate_instances(
        write_problem_file('{ c = "b / sqrt(a)" }', givens="{ a = 398, b = 3 }")
    )
    assert extract_text(large["parts"][0]["solution"]).count("sqrt") == 2


def test_check_detects_error_in_exact_arithmetic(monkeypatch):
    exam = write_exam(write_problem_file('{ c = "sqrt(a) * sqrt(b)" }'))
    assert probgen.check(exam, seeds=2).problems[0].derived == 2
    sound = exact._create_root
    monkeypatch.setattr(exact, "_create_root", lambda f, r, c: sound(f, r + (r == 6), c))
    assert "sympy derives 2.449" in probgen.check(exam, seeds=2).problems[0].failures[0].cause


def check_alternative_formula(key):
    formulas = f'{{ c = {{ formula = "(a + b)**2 / sqrt(a)", {key} }} }}'
    problem = write_problem_file(
        formulas, givens="{ a = { range = [2, 90] }, b = { range = [2, 90] } }"
    )
    return probgen.check(write_exam(problem), seeds=20).problems[0]


def test_check_proves_or_refutes_alternative_formula():
    proved = check_alternative_formula('also = ["sqrt(a) * (a + 2 * b + b**2 / a)"]')
    assert not proved.failures and list(proved.others.values()) == ["proved"]
    assert list(
        check_alternative_formula('also = ["1.001 * (a + b)**2 / sqrt(a)"]').others.values()
    ) == ["near"]
    assert (
        "another value"
        in check_alternative_formula('also = ["(a**2 + b**2) / sqrt(a)"]').failures[0].cause
    )
    assert not check_alternative_formula('methods = ["1.02 * (a + b)**2 / sqrt(a)"]').failures


@pytest.mark.parametrize(
    ("name", "other", "is_true"),
    [
        ("sxx", "sum_x2 - sum_x**2 / n", True),
        ("slope", "r * sy / sx", True),
        ("ms_residual", "s**2", True),
        ("sxx", "sum_x2 - 100 / n", False),  # true of this sample alone
    ],
)
def test_is_provably_equivalent_requires_identity_for_all_data(name, other, is_true):
    work = create_sample_evaluator(
        BivariateSample(Column.of([1, 2, 3, 4]), Column.of([2, 5, 6, 11]))
    )
    step = Step(f"{name} = {work.graph.steps[name].formula.source}")
    assert (
        parse_formula(other).evaluate(work.compute_values(parse_formula(other).inputs))
        == work[name]
    )
    assert is_provably_equivalent(work, step, parse_formula(other), {"n", "k"}) == is_true


def create_verdict_function(problem):
    probgen.build(write_exam(problem), out="out", formats=["json"])
    (frozen,) = next(read_record(Path("out/teacher/record.json")).iter_versions()).problems

    def get_verdict(typed, **earlier):
        answers = {
            p.label: earlier.get(p.id, typed if p.solution.expression else "") for p in frozen.parts
        }
        autograder = Autograder(frozen, answers)
        for part in (part for part in frozen.parts if part.id in earlier):
            autograder.grade_part(part)
        part = next(part for part in frozen.parts if part.solution.expression)
        return autograder.grade_expression(part, part.solution.expression).verdict

    return get_verdict


LINE = "Hours,Score\n1,57\n2,57\n3,60\n4,61\n5,61\n"
EQUATIONS = {
    "right": [
        *(
            "y = 1.2x + 55.6",
            "ŷ=55.6+1.2x",
            "55.6 + 1.2*x",
            "Y-hat = 55,6 + 1,2 X",
            "y^ ≈ 1.20x+55.60",
        ),
        *("predicted score = 55.6 + 1.2(hours)", "y = 278/5 + 6x/5", "y - 59.2 = 1.2(x - 3)"),
        *("5y = 6x + 278", "55.6 + 1.2 × x = y", "y = 55.6 − (−1.2)x."),
    ],
    "wrong": [
        "y = 55.6x + 1.2",
        "x = 1.2y + 55.6",
        "y = 55.6 - 1.2x",
        "y = 1.2x",
        "y = 1.3x + 55.6",
        "y = 55.6 + 1.2x²",
    ],
    "pending": [
        *(
            "y = 1.2x + 56",
            "y = a + bx",
            "see paper",
            "y = 55.6 + 6/5x",
            "y = 1/0",
        ),
        *(
            "9^9^9^9",
            "y = ((x+1)^12+x)^12",
            "__import__('os')",
            "y = 1,200x + 55.6",
            "y = sum(x)",
            "=",
        ),
    ],
}


def test_grade_expression_returns_expected_verdict_for_each_equation():
    write_file("line.csv", LINE)
    verdict = create_verdict_function({"type": "least-squares", "data": "line.csv"})
    expected = {typed: want for want, equations in EQUATIONS.items() for typed in equations}
    assert {typed: verdict(typed) for typed in expected} == expected
    assert verdict("y = 2.5x + 51.7", slope="2.5", intercept="51.7") == "follows"
    assert verdict("y = 2.5x + 40", slope="2.5", intercept="51.7") == "wrong"
    assert verdict("y = 2.5x + 51.7", sxx="4.8") == "pending"


def test_grade_awards_full_points_for_correct_equation_without_review():
    write_file("line.csv", LINE)
    (problem,) = generate_instances(
        {"type": "least-squares", "data": "line.csv", "ask": ["equation"]}
    )
    saved = {"version": "A", "name": "Al", "answers": {"1a": "y = 1.2x + 55.6"}}
    write_file("al.json", json.dumps(saved))
    result = probgen.grade("json", "al.json")
    assert (result.pending, result.scripts[0].total) == (
        0,
        get_parts_by_id(problem)["equation"]["points"],
    )


def test_grade_expression_accepts_equivalent_answer_to_problem_file_part():
    growth = write_problem_file(
        "{}", '{ id = "f", prompt = "Write it.", expression = "a * exp(b * x)" }'
    )
    verdict = create_verdict_function(growth)
    answers = ["2e^(3x)", "y = exp(3 x) * 2", "2exp(4x)"]
    assert list(map(verdict, answers)) == ["right", "right", "pending"]
    part = (
        '{ id = "v", prompt = "Variance?", expression = "n * p * (1 - p)", variables = ["n", "p"] }'
    )
    verdict = create_verdict_function(write_problem_file("{}", part))
    assert list(map(verdict, ["np - np^2", "(1-p)np", "np"])) == ["right", "right", "wrong"]
