"""Tests of rounding and of the decimal exponent of exact numbers."""

from decimal import ROUND_HALF_UP, Decimal

from hypothesis import given
from hypothesis import strategies as st

from probgen.authoring import Real
from probgen.engine.numeric.rounding import compute_decimal_exponent, format_fixed

decimals = st.decimals(-1000, 1000, places=4)


@given(decimals, st.integers(0, 3))
def test_format_fixed_rounds_half_away_from_zero(number, places):
    expected = number.quantize(Decimal(10) ** -places, ROUND_HALF_UP)
    assert format_fixed(Real.of(number), places) == str(expected if expected else abs(expected))


@given(decimals.filter(bool))
def test_compute_decimal_exponent_matches_decimal_adjusted(number):
    assert compute_decimal_exponent(Real.of(number)) == number.adjusted()
