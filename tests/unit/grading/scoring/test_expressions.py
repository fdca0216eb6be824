"""Tests of parsing and comparing typed expressions in bounded time and memory."""

import pytest
from support.grading import build_versions_by_id, grade_responses, read_grades, write_csv_rows

from probgen.grading.scoring.answer_parser import AmbiguousAnswerError
from probgen.grading.scoring.expressions import compare_expression, parse_expression_answer
from probgen.model.record import ExpressionAnswer


def create_expression_key(formula):
    return ExpressionAnswer(formula=formula, variables=(("x",),))


@pytest.mark.parametrize(
    "answer",
    [
        "y=2^(x+999999999999)",
        "y=2^((x+99)^12)",
        "y=9^9^9^9",
        "y=x^x^x^x",
        "y=((99999999999^12)^12)^12",
        "y=12^0.999999999999",
        "y=exp(999999999999*ln(2))",
        "y=exp(0.123456789*ln(12))",
        "y=exp(exp(exp(exp(9))))",
        "y=comb(999999999, 99999999)",
        "y=binom_cdf(9999999, 99999999, 0.3)",
        "y=" + "ln(" * 25 + "x" + ")" * 25,
        "y=" + "9" * 110,
        "(" * 3000,
        "2027-10-12",
    ],
)
def test_parse_expression_answer_rejects_oversized_or_malformed_input(answer):
    with pytest.raises(AmbiguousAnswerError):
        parse_expression_answer(answer, create_expression_key("2 * x"))


@pytest.mark.parametrize(
    ("formula", "answer"),
    [
        ("3.2 * 1.05^x", "y = 1.05^x * 3.2"),
        ("2.5 * x^1.2345", "2.5x^1.2345"),
        ("exp(0.512 + 0.03 * x)", "e^(0.512) * e^(0.03x)"),
        ("10^(0.3012 + 0.02 * x)", "10^(0.02x + 0.3012)"),
        ("exp(0.5 + 1.234 * ln(x))", "exp(1.234ln(x) + 0.5)"),
        ("10 * x^2 * (1 - x)^3", "comb(5, 2) * x^2 * (1 - x)^3"),
        ("sqrt(x * (1 - x) / 400)", "sqrt(x(1 - x)/400)"),
    ],
)
def test_compare_expression_accepts_equivalent_powers_and_roots(formula, answer):
    key = create_expression_key(formula)
    assert compare_expression(parse_expression_answer(answer, key), key, {}) == "same"


@pytest.mark.parametrize("answer", ["y=2^(x+999999999999)", "y=z_quantile(12)"])
def test_grade_leaves_unevaluable_expression_ungraded(answer):
    build_versions_by_id({"type": "least-squares", "ask": ["equation"]})
    grade_responses(write_csv_rows("answers.csv", {"id": "A", "1a": answer}))
    assert read_grades()["A"]["1a"] == ""


@pytest.mark.parametrize("answer", ["ln(x)", "2^x + 1", "sqrt(2) + 7x", "abs(x) + x^2"])
def test_compare_expression_raises_for_non_polynomial_or_irrational_term(answer):
    key = create_expression_key("3 + 2 * x")
    with pytest.raises(AmbiguousAnswerError):
        compare_expression(parse_expression_answer(answer, key), key, {})
