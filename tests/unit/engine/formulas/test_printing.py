"""Tests of formula printing with substituted values."""

from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.calculator import evaluate_arithmetic, evaluate_tex

from probgen.authoring import Real
from probgen.engine.formulas import printing
from probgen.engine.formulas.parser import parse_formula
from probgen.engine.numeric.exact import UndefinedValueError

decimals = st.decimals(-1000, 1000, places=4)
formulas = st.recursive(
    st.sampled_from(["a", "b", "2", "0.5"]),
    lambda inner: st.one_of(
        st.builds("({} {} {})".format, inner, st.sampled_from("+-*/"), inner),
        st.builds("(-{})".format, inner),
        st.builds("({}**2)".format, inner),
        st.builds("abs({})".format, inner),
    ),
    max_leaves=8,
)


@given(formulas, decimals, decimals)
def test_format_formula_output_evaluates_to_computed_value(source, a, b):
    values = {"a": a, "b": b}
    try:
        actual = parse_formula(source).evaluate({name: Real.of(v) for name, v in values.items()})
    except UndefinedValueError:
        with pytest.raises(ZeroDivisionError):
            evaluate_arithmetic(source, {name: Fraction(v) for name, v in values.items()})
        return
    line = printing.format_formula(
        parse_formula(source), lambda name: printing.format_number(str(values[name])), {}
    )
    assert (
        evaluate_arithmetic(line.plain)
        == evaluate_tex(line.tex)
        == Fraction(*actual.as_integer_ratio())
    )
    assert "+ -" not in line.tex and "- -" not in line.tex
