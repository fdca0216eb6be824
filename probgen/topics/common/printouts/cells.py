"""Number formats for the cells of a printout."""

import re
from collections.abc import Callable
from typing import NamedTuple

from probgen.engine.numeric.exact import Real
from probgen.engine.numeric.rounding import (
    Numeral,
    compute_decimal_exponent,
    compute_decimal_places,
    format_fixed,
    round_value,
)

MIN_PRINTED_P = 0.001
SMALL_P_TEXT = f"<{MIN_PRINTED_P}"


class OutputCell(NamedTuple):
    """The text of one output cell, and the number that it shows."""

    text: str
    numeral: Numeral | None = None
    """The printed number, or None if the cell shows only a bound such as <0.001."""


CellFormatter = Callable[[Real], OutputCell]


def _to_cell(numeral: Numeral) -> OutputCell:
    return OutputCell(str(numeral), numeral)


def make_fixed_formatter(decimal_places: int, significant_digits: int = 0) -> CellFormatter:
    """Return a formatter that rounds to `decimal_places`, or more for `significant_digits`."""

    def format_value(value: Real) -> OutputCell:
        if not significant_digits:
            return _to_cell(Numeral.from_value(value, decimal_places))
        required_decimal_places = compute_decimal_places(value, significant_digits, decimal_places)
        return _to_cell(Numeral.from_value(value, required_decimal_places))

    return format_value


def make_general_formatter(digits: int, exponent: str = "E") -> CellFormatter:
    """Return a formatter that rounds to `digits` significant digits.

    A nonzero value below 1e-4 in magnitude is formatted in scientific notation, with 3 digits.
    """

    def format_value(value: Real) -> OutputCell:
        if value and compute_decimal_exponent(value) < -4:
            rounded_value = round_value(value, compute_decimal_places(value, 3))
            power = compute_decimal_exponent(rounded_value)
            text = f"{format_fixed(rounded_value * 10**-power, 2)}{exponent}{power:03d}"
            return OutputCell(
                text, Numeral(rounded_value, compute_decimal_places(rounded_value, 3))
            )
        decimal_places = compute_decimal_places(value, digits)
        return _to_cell(
            Numeral.from_value_trimmed(round_value(value, decimal_places), decimal_places)
        )

    return format_value


def format_p_value(value: Real) -> OutputCell:
    """Return a cell with the p-value to 3 decimal places, or a bound if below MIN_PRINTED_P."""
    if value < MIN_PRINTED_P:
        return OutputCell(SMALL_P_TEXT)
    return _to_cell(Numeral.from_value(value, 3))


def omit_leading_zero(text: str) -> str:
    """Return `text` without the zero before a decimal point, as SPSS prints it."""
    return re.sub(r"(?<!\d)0\.", ".", text)


format_integer = make_fixed_formatter(0)
