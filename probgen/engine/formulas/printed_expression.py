"""A printed expression, with the operator precedence that determines its parentheses."""

import re
from enum import IntEnum
from typing import NamedTuple


class Precedence(IntEnum):
    """The precedence of an expression's outermost operator, from lowest to highest."""

    SUM = 0
    PRODUCT = 1
    FRACTION = 2
    POWER = 3
    ATOM = 4


class PrintedExpression(NamedTuple):
    """An expression as TeX and as plain text, with its precedence."""

    tex: str
    plain: str
    precedence: Precedence = Precedence.ATOM

    def wrap_in_parentheses(self) -> "PrintedExpression":
        """Return the expression in parentheses."""
        has_fraction = r"\frac" in self.tex
        tex = rf"\left({self.tex}\right)" if has_fraction else f"({self.tex})"
        return PrintedExpression(tex, f"({self.plain})")

    def ensure_precedence(self, min_precedence: Precedence) -> "PrintedExpression":
        """Return the expression, in parentheses if its precedence is below `min_precedence`."""
        return self if self.precedence >= min_precedence else self.wrap_in_parentheses()

    def to_right_operand(self, min_precedence: Precedence) -> "PrintedExpression":
        """Return the expression, in parentheses if it is negative or below `min_precedence`."""
        return (
            self.wrap_in_parentheses()
            if self.tex.startswith("-")
            else self.ensure_precedence(min_precedence)
        )


def format_number(text: str) -> PrintedExpression:
    """Return the decimal `text` as an expression, in scientific notation if below 1e-6."""
    match = ".000000" in text and re.fullmatch(r"(-?)0\.(0{6,})([1-9])(\d*)", text)
    if not match:
        return PrintedExpression(
            text, text, Precedence.PRODUCT if text[0] == "-" else Precedence.ATOM
        )
    sign, zeros, first, rest = match.groups()
    digits = f"{first}.{rest}" if rest else first
    tex = rf"{sign}{digits} \times 10^{{-{len(zeros) + 1}}}"
    return PrintedExpression(tex, text, Precedence.SUM)


def format_symbol(tex: str) -> PrintedExpression:
    """Return the TeX symbol `tex` as an expression."""
    return PrintedExpression(
        tex, tex, Precedence.POWER if "^" in tex or r"\text{" in tex else Precedence.ATOM
    )


def join_terms(left: PrintedExpression, sign: str, right: PrintedExpression) -> PrintedExpression:
    """Return the sum or difference of `left` and `right`. `sign` is "+" or "-"."""
    right = right.to_right_operand(Precedence.PRODUCT)
    return PrintedExpression(
        f"{left.tex} {sign} {right.tex}", left.plain + sign + right.plain, Precedence.SUM
    )
