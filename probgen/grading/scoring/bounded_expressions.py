"""Builds a student's expression in sympy, with limits that bound time and memory use.

sympy evaluates eagerly, and expands 2^(x + 999999999999) by computing 2^999999999999. Each
operation's operands are therefore checked before it is applied.
"""

import ast
from collections.abc import Callable
from math import lcm

import sympy

from probgen.answer_kinds.base import AmbiguousAnswerError
from probgen.engine.formulas.symbolic import (
    MAX_EXPANDED_TERM_COUNT,
    Expr,
    convert_node_to_sympy,
    estimate_term_count,
)
from probgen.engine.formulas.symbolic_functions import apply_function

MAX_TERM_COUNT = MAX_EXPANDED_TERM_COUNT // 20
MAX_NUMBER_BITS = 256
MAX_POWER_COUNT = 6
MAX_CONSTANT_EXPONENT = 12
MAX_EXPONENT_COEFFICIENT = 200
MAX_ROOT_BITS = 50_000
"""To take a q-th root of a number of b bits, sympy builds an integer of up to q * b bits."""
MAX_COUNT_ARGUMENT = 100
COUNTING_FUNCTIONS = ("comb", "binom_pmf", "binom_cdf")
ELEMENTARY_FUNCTIONS = ("abs", "ln", "log10")


def _require_within_limit(is_within_limit: object) -> None:
    if not is_within_limit:
        raise AmbiguousAnswerError("it is too large or too deeply nested to compare with the key")


def _count_bits(value: Expr) -> int:
    """Return the bit length of the largest numerator or denominator in `value`."""
    return max((max(abs(n.p), n.q).bit_length() for n in value.atoms(sympy.Rational)), default=0)


def _has_exponential(value: Expr) -> bool:
    return value.has(sympy.exp) or any(not p.exp.is_Rational for p in value.atoms(sympy.Pow))


class BoundedExpressionBuilder:
    """A builder of one expression, which raises AmbiguousAnswerError beyond a limit."""

    def __init__(self, resolve_name: Callable[[str], Expr]) -> None:
        self._resolve_name = resolve_name
        self._power_count = 0
        self._root_degree = 1
        self._radicand_bits = 0

    def build_expression(self, node: ast.expr) -> Expr:
        """Return the sympy expression for `node`, a parsed formula's syntax tree."""
        value = self._evaluate_node(node)
        if value.has(sympy.zoo, sympy.nan, sympy.I, sympy.oo, -sympy.oo):
            raise AmbiguousAnswerError("it has no real value")
        _require_within_limit(
            _count_bits(value) <= MAX_NUMBER_BITS and estimate_term_count(value) <= MAX_TERM_COUNT
        )
        return value

    def _evaluate_node(self, node: ast.expr) -> Expr:
        match node:
            case ast.BinOp(left, ast.Pow(), right):
                return self._raise_to_power(
                    self.build_expression(left), self.build_expression(right)
                )
            case ast.BinOp(left, operator, right):
                operands = {
                    "left": self.build_expression(left),
                    "right": self.build_expression(right),
                }
                operation = ast.BinOp(ast.Name("left"), operator, ast.Name("right"))
                return convert_node_to_sympy(operation, operands.__getitem__)
            case ast.UnaryOp(_, operand):
                return -self.build_expression(operand)
            case ast.Call(ast.Name(name), arguments):
                return self._call_function(name, list(map(self.build_expression, arguments)))
        return convert_node_to_sympy(node, self._resolve_name)

    def _call_function(self, name: str, arguments: list[Expr]) -> Expr:
        if name == "exp":
            return self._raise_to_power(sympy.E, *arguments)
        if name == "sqrt":
            return self._raise_to_power(arguments[0], sympy.S.Half)
        # Each level of nesting multiplies the cost of sympy's sign and range queries.
        calls = (call for argument in arguments for call in argument.atoms(sympy.Function))
        _require_within_limit(
            not any(arg.has(sympy.Function) for call in calls for arg in call.args)
        )
        if name not in ELEMENTARY_FUNCTIONS:
            _require_within_limit(not any(argument.has(sympy.Function) for argument in arguments))
            _require_within_limit(not any(map(_has_exponential, arguments)))
        if name in COUNTING_FUNCTIONS:
            for count in arguments[:2]:
                numbers = count.atoms(sympy.Rational)
                _require_within_limit(
                    all(n.is_Integer and abs(n) <= MAX_COUNT_ARGUMENT for n in numbers)
                )
                is_linear = not count.has(sympy.Pow, sympy.E, sympy.Mul)
                _require_within_limit(count.is_Integer or (is_linear and name != "binom_cdf"))
            _require_within_limit(
                all(_count_bits(p) <= 20 and estimate_term_count(p) == 1 for p in arguments[2:])
            )
        return apply_function(name, *arguments)

    def _raise_to_power(self, base: Expr, exponent: Expr) -> Expr:
        self._power_count += 1
        _require_within_limit(
            self._power_count <= MAX_POWER_COUNT and not _has_exponential(exponent)
        )
        terms = sympy.expand(exponent).as_coefficients_dict()
        is_constant = exponent.is_number and base != sympy.E
        limit = MAX_CONSTANT_EXPONENT if is_constant else MAX_EXPONENT_COEFFICIENT
        _require_within_limit(all(abs(coefficient) <= limit for coefficient in terms.values()))
        _require_within_limit(not exponent.is_number or abs(exponent.evalf(5)) <= limit)
        if not exponent.is_Integer:
            _require_within_limit(not _has_exponential(base))
            self._check_root_size(base, terms)
        return base**exponent

    def _check_root_size(self, base: Expr, exponent_terms: dict[Expr, Expr]) -> None:
        """Raise AmbiguousAnswerError if numeric roots, as in 12^0.123, exceed `MAX_ROOT_BITS`."""
        for term, coefficient in exponent_terms.items():
            logarithms = [log for log in term.atoms(sympy.log) if log.is_number]
            if term == 1 or logarithms:
                bits = max(map(_count_bits, [base, *logarithms]))
                if bits and coefficient.q > 1:
                    self._root_degree = lcm(
                        self._root_degree, coefficient.q * _compute_root_degree(base)
                    )
                    self._radicand_bits += bits
        _require_within_limit(self._root_degree * self._radicand_bits <= MAX_ROOT_BITS)


def _compute_root_degree(base: Expr) -> int:
    """Return the least common multiple of the degrees of the roots in `base`."""
    return lcm(*(power.exp.q for power in base.atoms(sympy.Pow)))
