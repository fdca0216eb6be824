"""Tests of exact square root arithmetic against SymPy."""

from fractions import Fraction
from itertools import product

import sympy
from hypothesis import given
from hypothesis import strategies as st

from probgen.authoring import Real


@given(*[st.fractions(Fraction(1, 9), 99, max_denominator=9)] * 3)
def test_real_product_and_quotient_of_square_roots_match_sympy(a, b, c):
    actual = Real.of(str(a)).sqrt() * Real.of(str(c)) / Real.of(str(b)).sqrt()
    assert sympy.sympify(actual.format_closed_form()) == sympy.sqrt(a) * sympy.Rational(
        c
    ) / sympy.sqrt(b)
    assert (actual**2).is_rational


def test_simplify_root_matches_sympy():
    for factor, radicand in product(("1", "-3/4", "10/9"), ("2", "12", "7/8", "980/27", "1/1000")):
        value = Real.of(factor) * Real.of(radicand).sqrt()
        outside, radical = sympy.sympify(value.format_closed_form()).as_coeff_Mul()
        assert value.simplify_root() == (outside.p, radical**2, outside.q)
    assert isinstance(value.rational, sympy.QQ.dtype)
