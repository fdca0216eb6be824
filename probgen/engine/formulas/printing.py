"""Printing of a formula, with symbols or substituted values, as TeX and as plain text."""

import ast
import re
from collections.abc import Callable
from contextlib import suppress
from copy import deepcopy

from msgspec.structs import replace

from probgen.engine.formulas.functions import FUNCTIONS
from probgen.engine.formulas.parser import Formula, Values, evaluate_node, parse_formula
from probgen.engine.formulas.printed_expression import (
    Precedence,
    PrintedExpression,
    format_number,
    format_symbol,
    join_terms,
)
from probgen.engine.numeric.exact import Real, UndefinedValueError
from probgen.engine.numeric.rounding import (
    compute_decimal_exponent,
    find_exact_decimal_places,
    format_trimmed,
)

NameFormatter = Callable[[str], PrintedExpression | list[PrintedExpression]]


def format_exact_value(value: Real) -> PrintedExpression:
    """Return `value` as a terminating decimal, a fraction or a root."""
    max_decimal_places = max(0, -compute_decimal_exponent(value)) + 12
    if find_exact_decimal_places(value, max_decimal_places) is not None:
        return format_number(format_trimmed(value, max_decimal_places))
    return format_formula(parse_formula(repr(value)), format_symbol, {})


def format_formula(
    formula: Formula, format_name: NameFormatter, values: Values | None = None
) -> PrintedExpression:
    """Return `formula` with each name printed by `format_name`.

    For a column, `format_name` may return a list of cells. If it prints numbers instead of
    symbols, `values` must contain those numbers.
    """
    return _FormulaPrinter(format_name, values).format_node(formula.tree)


def fold_exponents(formula: Formula, constants: Values) -> Formula:
    """Return `formula` for printing, with exponents such as k - 1 evaluated from `constants`."""
    if "**" not in formula.source:
        return formula
    tree = deepcopy(formula.tree)
    for node in ast.walk(tree):
        match node:
            case ast.BinOp(_, ast.Pow(), ast.BinOp(_, ast.Add() | ast.Sub()) as exponent):
                # A KeyError means that the exponent has a variable.
                with suppress(KeyError, UndefinedValueError):
                    value = evaluate_node(exponent, constants)
                    if (decimal_places := find_exact_decimal_places(value, 6)) is not None:
                        node.right = ast.Constant(format_trimmed(value, decimal_places))
    return replace(formula, tree=tree)


class _FormulaPrinter:
    """The implementation of `ExpressionPrinter`, which traverses a formula's syntax tree."""

    def __init__(
        self, format_name: NameFormatter, values: Values | None, is_inline: bool = False
    ) -> None:
        self.format_name = format_name
        self.values, self.is_numeric = values, values is not None
        self.is_inline = is_inline

    def format_node(self, node: ast.expr) -> PrintedExpression:
        match node:
            case ast.Name(name):
                expression = self.format_name(name)
                assert isinstance(expression, PrintedExpression)
                return expression
            case ast.Constant(text):
                return format_number(str(text))
            case ast.UnaryOp(_, operand):
                inner = self.format_node(operand)
                if self.is_inline and self.is_numeric and re.fullmatch(r"-[\d.]+", inner.plain):
                    return format_number(inner.plain[1:])
                inner = inner.to_right_operand(Precedence.PRODUCT)
                return PrintedExpression(f"-{inner.tex}", f"-{inner.plain}", Precedence.PRODUCT)
            case ast.BinOp(left, ast.Pow(), right):
                base, exponent = (
                    self.format_node(left).ensure_precedence(Precedence.ATOM),
                    self.format_inline(right),
                )
                plain = f"{base.plain}**{exponent.ensure_precedence(Precedence.ATOM).plain}"
                return PrintedExpression(f"{base.tex}^{{{exponent.tex}}}", plain, Precedence.POWER)
            case ast.BinOp(left, ast.Div(), right):
                return self._format_quotient(self.format_node(left), self.format_node(right))
            case ast.BinOp(left, ast.Mult(), right):
                return self._format_product(self.format_node(left), self.format_node(right))
            case ast.BinOp(left, op, right):
                sign = "+" if isinstance(op, ast.Add) else "-"
                return join_terms(self.format_node(left), sign, self.format_node(right))
            case ast.Call(ast.Name(name), arguments):
                return FUNCTIONS[name].format_call(self, arguments)
        raise AssertionError(ast.dump(node))

    def format_inline(self, node: ast.expr) -> PrintedExpression:
        """Return `node` printed on one line, for a subscript or an exponent."""
        return _FormulaPrinter(self.format_name, self.values, is_inline=True).format_node(node)

    def format_node_value(self, node: ast.expr) -> PrintedExpression:
        """Return the value of `node` if it has at most 6 decimal places, else `node` inline."""
        value = evaluate_node(node, self.values or {})
        return (
            self.format_inline(node)
            if find_exact_decimal_places(value, 6) is None
            else format_number(format_trimmed(value, 6))
        )

    def _format_quotient(
        self, numerator: PrintedExpression, denominator: PrintedExpression
    ) -> PrintedExpression:
        left, right = (
            numerator.ensure_precedence(Precedence.PRODUCT),
            denominator.to_right_operand(Precedence.POWER),
        )
        plain = f"{left.plain}/{right.plain}"
        if self.is_inline:
            return PrintedExpression(f"{left.tex}/{right.tex}", plain, Precedence.PRODUCT)
        return PrintedExpression(
            rf"\frac{{{numerator.tex}}}{{{denominator.tex}}}", plain, Precedence.FRACTION
        )

    def _format_product(
        self, left: PrintedExpression, right: PrintedExpression
    ) -> PrintedExpression:
        left, right = (
            left.ensure_precedence(Precedence.PRODUCT),
            right.to_right_operand(Precedence.PRODUCT),
        )
        has_text_symbol = r"\text{" in left.tex + right.tex or r"\mathrm{" in left.tex + right.tex
        needs_sign = self.is_numeric or has_text_symbol or right.tex[0].isdigit()
        sign = r" \times " if needs_sign else r"\," if left.tex[-1] != ")" else ""
        return PrintedExpression(
            left.tex + sign + right.tex, f"{left.plain}*{right.plain}", Precedence.PRODUCT
        )
