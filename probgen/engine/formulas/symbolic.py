"""Conversion of parsed formulas and exact values to sympy expressions.

No text is passed to sympy, whose parser calls `eval`. Importing sympy doubles the startup time,
so a build imports this module only when a value is a sum of roots.
"""

import ast
import operator
from collections.abc import Callable, Mapping
from math import comb, prod
from typing import Any

import sympy

from probgen.engine.formulas.graph import FormulaGraph
from probgen.engine.formulas.parser import parse_generated_formula
from probgen.engine.formulas.symbolic_functions import apply_function
from probgen.engine.numeric.exact import Column, Real, Value

Expr = Any
"""A sympy expression, or a tuple of them for a column."""
MAX_EXPANDED_TERM_COUNT = 4000
_OPERATORS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
}


def convert_node_to_sympy(node: ast.expr, resolve_name: Callable[[str], Expr]) -> Expr:
    """Return the syntax tree `node` as a sympy expression, using `resolve_name` for names."""
    match node:
        case ast.Name(name):
            return resolve_name(name)
        case ast.Constant(digits):
            return to_sympy(Real.of(str(digits)))
        case ast.UnaryOp(_, operand):
            return _apply_elementwise(
                operator.mul, sympy.S.NegativeOne, convert_node_to_sympy(operand, resolve_name)
            )
        case ast.BinOp(left, op, right):
            return _apply_elementwise(
                _OPERATORS[type(op)],
                convert_node_to_sympy(left, resolve_name),
                convert_node_to_sympy(right, resolve_name),
            )
        case ast.Call(ast.Name(name), arguments):
            return apply_function(
                name, *(convert_node_to_sympy(argument, resolve_name) for argument in arguments)
            )
    raise AssertionError(ast.dump(node))


def _apply_elementwise(apply: Callable[[Any, Any], Any], left: Expr, right: Expr) -> Expr:
    if not isinstance(left, tuple):
        is_column = isinstance(right, tuple)
        return tuple(apply(left, cell) for cell in right) if is_column else apply(left, right)
    return tuple(map(apply, left, right if isinstance(right, tuple) else (right,) * len(left)))


def to_sympy(value: Value) -> Expr:
    """Return `value`, which must have a closed form, as a sympy expression."""
    if isinstance(value, Column):
        return tuple(sympy.Rational(numerator, value.denominator) for numerator in value.numerators)
    factor = sympy.QQ.to_sympy(value.rational)
    return factor * sympy.sqrt(sympy.QQ.to_sympy(value.radicand)) if value.radicand else factor


def parse_closed_form(text: str) -> Expr:
    """Parse the `exact` field of a recorded quantity as a sympy expression."""
    return convert_node_to_sympy(parse_generated_formula(text).tree, sympy.Symbol)


class SymbolicEvaluator:
    """An evaluator that derives quantities from the givens using only sympy."""

    def __init__(self, graph: FormulaGraph, givens: Mapping[str, Value]) -> None:
        self.graph, self.givens = graph, givens
        self._values: dict[str, Expr] = {}

    def __getitem__(self, name: str) -> Expr:
        if name not in self._values:
            self._values[name] = (
                to_sympy(self.givens[name])
                if name in self.givens
                else convert_node_to_sympy(self.graph.steps[name].formula.tree, self.__getitem__)
            )
        return self._values[name]


def estimate_term_count(expr: Expr) -> int:
    """Return an upper bound on the terms of `expr` when expanded over one denominator.

    The result is capped at `MAX_EXPANDED_TERM_COUNT + 1`.
    """
    term_counts = [estimate_term_count(argument) for argument in expr.args]
    if expr.is_Add:
        denominator_term_counts = (
            estimate_term_count(factor)
            for factor in expr.atoms(sympy.Pow)
            if factor.exp.is_negative
        )
        return min(sum(term_counts) * prod(denominator_term_counts), MAX_EXPANDED_TERM_COUNT + 1)
    if expr.is_Pow and expr.exp.is_Rational:
        power = min(-(-abs(expr.exp.p) // expr.exp.q), MAX_EXPANDED_TERM_COUNT)
        return min(comb(term_counts[0] + power - 1, power), MAX_EXPANDED_TERM_COUNT + 1)
    return min(prod(term_counts), MAX_EXPANDED_TERM_COUNT + 1)


def is_provably_zero(expr: Expr) -> bool:
    """Return whether `expr` expands to zero. Return False if it is too large to expand."""
    if expr == 0 or estimate_term_count(expr) > MAX_EXPANDED_TERM_COUNT:
        return bool(expr == 0)
    return bool(sympy.expand(sympy.together(expr).as_numer_denom()[0]) == 0)
