"""Tests of formula parsing and evaluation on invalid syntax and undefined values."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from probgen.authoring import Real
from probgen.engine.formulas.parser import parse_formula
from probgen.engine.numeric.exact import UndefinedValueError
from probgen.errors import ProbgenError


@given(st.text("ab019 .,+-*/^()<>=_[]'eE#\\sqrtum", max_size=24), st.booleans())
def test_parse_formula_gives_value_or_error_message_for_any_text(text, condition):
    try:
        formula = parse_formula(text, is_condition=condition)
        values = dict.fromkeys(formula.inputs, Real.of(3))
        result = formula.is_satisfied(values) if condition else formula.evaluate(values)
    except (ProbgenError, UndefinedValueError) as error:
        result = str(error)
    assert isinstance(result, Real | bool) or len(result) > 10


@pytest.mark.parametrize(
    "source",
    [
        "__import__('os')",
        "a.b",
        "[1]",
        "lambda: 1",
        "a if a else a",
        "1e999",
        "(" * 150 + "1" + ")" * 149,
        "-" * 99 + "1",
        "1+" * 300 + "1",
        "open(a)",
    ],
)
def test_parse_formula_raises_for_disallowed_syntax_or_excessive_size(source):
    with pytest.raises(ProbgenError):
        parse_formula(source)


@pytest.mark.parametrize(
    "source",
    ["9**9**9", "((99**99)**99)**99", "exp(9**9)", "1 / (2 - 2)", "sqrt(-1)", "t_upper(2, 5)"],
)
def test_formula_evaluate_raises_for_undefined_or_oversized_value(source):
    with pytest.raises(UndefinedValueError):
        parse_formula(source).evaluate({})
