"""Tests of formulas that use Python keywords, or the syntax of R and spreadsheets."""

import pytest

from probgen.engine.formulas.parser import parse_formula
from probgen.engine.numeric.exact import Column, Real
from probgen.errors import ProbgenError


@pytest.mark.parametrize("name", ["lambda", "in", "is", "return", "True", "or", "not"])
def test_python_keyword_is_a_valid_name(name):
    values = {name: Real.of(3)}
    assert parse_formula(f"1.5 * {name}**2 + abs({name})").evaluate(values) == 16.5
    condition = f"{name} > 5 or not ({name} < 2) and 1 < {name}"
    assert parse_formula(condition, is_condition=True).is_satisfied(values)


@pytest.mark.parametrize(
    ("source", "is_condition", "expected_advice"),
    [
        ("a > 3 && b > 12", True, '"and"'),
        ("a > 3 || b > 12", True, '"or", not |'),
        ("|a - b|", False, "abs(x)"),
        ("a > 3, b > 12", True, "not a comma"),
        ("0,5 * a", False, "with a point"),
        ("a = 3", True, "=="),
        ("a ≥ 3", True, ">="),
        ("TRUE", True, "without quotes"),
        ("a", True, "needs a comparison"),
        ("side != 'less'", True, "[cases]"),
        ("round(a, digits=3)", False, "without their names"),
        ("a[1]", False, "item(column, k)"),
        ("{{a}} + 1", False, "without braces"),
        ("x.bar + 1", False, "dot"),
        ("(a + 1", False, "brackets do not match"),
        ("a if b > 1 else c", False, "when"),
        ("ifelse(a > 1, a, b)", False, "when"),
        ("log(a)", False, "ln(x)"),
        ("pnorm(a, lower.tail=FALSE)", False, "z_below(z)"),
        ("NORM.S.INV(a)", False, "z_quantile(area)"),
        ("sqr(a)", False, '"sqrt"'),
        ("dweibull(a)", False, "z_upper"),
        ("2 a", False, "* for every product"),
    ],
)
def test_error_names_the_cause(source, is_condition, expected_advice):
    with pytest.raises(ProbgenError) as raised:
        parse_formula(source, is_condition=is_condition)
    assert expected_advice in str(raised.value)


def test_extremum_of_a_column_and_a_number_applies_to_each_cell():
    values = {"x": Column.of([-2, 0, 3]), "y": Column.of([7, 1])}
    assert list(parse_formula("max(x, 0)").evaluate(values)) == [0, 0, 3]
    assert list(parse_formula("min(1, x)").evaluate(values)) == [-2, 0, 1]
    assert parse_formula("max(x, y)").evaluate(values) == 7
