"""Parses a typed equation or expression, and compares it with the answer key in sympy."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import islice, product
from typing import Literal

import sympy

from probgen.answer_kinds.base import AmbiguousAnswerError
from probgen.engine.formulas.functions import FUNCTIONS
from probgen.engine.formulas.parser import parse_formula
from probgen.engine.formulas.symbolic import (
    MAX_EXPANDED_TERM_COUNT,
    Expr,
    convert_node_to_sympy,
    estimate_term_count,
    is_provably_zero,
    to_sympy,
)
from probgen.engine.numeric.exact import Real, UndefinedValueError
from probgen.engine.numeric.number_parser import normalize_number_text
from probgen.engine.numeric.rounding import compute_decimal_exponent, find_exact_decimal_places
from probgen.errors import ProbgenError
from probgen.grading.scoring.answer_parser import (
    check_not_converted_by_spreadsheet,
)
from probgen.grading.scoring.bounded_expressions import BoundedExpressionBuilder
from probgen.model.record import ExpressionAnswer

QuantityRanges = Mapping[str, tuple[Real, Real]]
ExpressionMatch = Literal["same", "short", "other"]
MAX_EXPRESSION_LENGTH, MAX_QUANTITY_COUNT = 120, 4
MAX_SUBSTITUTION_COUNT = 64
_SYMBOL_TRANSLATION = str.maketrans(
    {"·": "*", "⋅": "*", "²": "^2", "³": "^3", "[": "(", "]": ")", "≈": "="}
)
_Y_HAT_PATTERN = re.compile(r"ŷ|y\u0302|\\hat\{y\}|y[ _-]?hat|\^y|y\^(?![\d(])|y'")
_TOKEN_PATTERN = re.compile(r"\d+\.?\d*|\.\d+|[a-z][a-z_]*(?:10)?|\*\*|\S")
_RESPONSE_VARIABLE = "y"
_PARSE_FAILURE_MESSAGE = "it is not an equation or expression that can be read"


def _ends_with_monomial(tokens: list[str], names: Mapping[str, str]) -> bool:
    """Return whether `tokens` end in a variable's integer power, outside a divisor or exponent."""
    match tokens:
        case [*preceding, base, "^" | "**", exponent] if base in names.values():
            is_operand = {"/", "^", "**"}.intersection(preceding[-1:])
            return exponent.isdecimal() and not is_operand
    return False


def _insert_multiplication(side: str, names: Mapping[str, str]) -> str:
    """Return `side` in formula syntax, with explicit products: 1.2x becomes 1.2 * x."""
    tokens: list[str] = []
    for token in _TOKEN_PATTERN.findall(side.removeprefix("+")):
        is_known = token in names or token in FUNCTIONS or not token[0].isalpha()
        symbols = [token] if is_known else list(token)  # np is n times p
        for symbol in symbols:
            if symbol.isalpha() and symbol not in names and symbol not in FUNCTIONS:
                raise AmbiguousAnswerError(_PARSE_FAILURE_MESSAGE)
            previous = tokens[-1] if tokens else "("
            is_after_value = previous not in FUNCTIONS and (
                previous[-1].isalnum() or previous[-1] in ")."
            )
            if is_after_value and (symbol[0].isalpha() or symbol == "("):
                is_new_factor = symbol in FUNCTIONS or symbol == "("
                if tokens[-2:-1] in (["/"], ["^"], ["**"]) and not (
                    is_new_factor and _ends_with_monomial(tokens, names)
                ):
                    raise AmbiguousAnswerError("it needs brackets to be read one way")
                tokens.append("*")
            tokens.append(names.get(symbol, symbol))
    return " ".join(tokens)


def _parse_equation_side(text: str, names: Mapping[str, str]) -> Expr:
    def resolve_name(name: str) -> Expr:
        return sympy.E if name == "e" and "e" not in names else sympy.Symbol(name)

    try:
        tree = parse_formula(_insert_multiplication(text.strip(), names)).tree
        return BoundedExpressionBuilder(resolve_name).build_expression(tree)
    except (ProbgenError, UndefinedValueError, TypeError):
        raise AmbiguousAnswerError(_PARSE_FAILURE_MESSAGE) from None


def parse_expression_answer(answer: str, key: ExpressionAnswer) -> Expr:
    """Parse `answer` as an expression. An equation is solved for its left side or for y."""
    text = (
        normalize_number_text(answer[: MAX_EXPRESSION_LENGTH + 1])
        .casefold()
        .translate(_SYMBOL_TRANSLATION)
        .strip()
        .rstrip(".")
    )
    check_not_converted_by_spreadsheet(answer)
    if len(answer) > MAX_EXPRESSION_LENGTH or re.search(
        r"[1-9]\d{0,2},\d{3}(?!\d)|\de[-+]?\d", text
    ):
        raise AmbiguousAnswerError(_PARSE_FAILURE_MESSAGE)
    text = re.sub(r"(?<=\d),(?=\d)", ".", _Y_HAT_PATTERN.sub(_RESPONSE_VARIABLE, text)).replace(
        "√", "sqrt"
    )
    text = re.sub(r"(?<![a-z])e ?\^ ?(?=\()", "exp", text)
    names = {name.casefold(): name for name in key.variable_names}
    for name, *aliases in key.variables:
        for alias in sorted(filter(str.strip, aliases), key=len, reverse=True):
            pattern = rf"(?<![a-z]){re.escape(alias.casefold())}(?![a-z])"
            text = re.sub(pattern, f" {name.casefold()} ", text) if not alias.isdecimal() else text
    *left, right = text.split("=")
    if len(left) == 1 and right.strip() == _RESPONSE_VARIABLE and _RESPONSE_VARIABLE not in names:
        left, right = [right], left[0]
    is_left_side_a_name = all(
        re.fullmatch(r"[^\d+*/^]*", left_side) and not {*left_side.split()} <= {*names}
        for left_side in left
    )
    if is_left_side_a_name:
        return _parse_equation_side(right, names)
    y, names = sympy.Symbol(_RESPONSE_VARIABLE), {_RESPONSE_VARIABLE: _RESPONSE_VARIABLE} | names
    difference = sympy.expand(
        _parse_equation_side("=".join(left), names) - _parse_equation_side(right, names)
    )
    factor, constant_term = difference.coeff(y), difference.subs(y, 0)
    if not (factor.is_Rational and factor) or difference != sympy.expand(
        constant_term + factor * y
    ):
        raise AmbiguousAnswerError(_PARSE_FAILURE_MESSAGE)
    return -constant_term / factor


@lru_cache(maxsize=256)
def _parse_key(formula: str, variables: tuple[str, ...]) -> tuple[Expr, dict[Expr, Expr] | None]:
    """Return `formula` as an expression, and its coefficients by term (None if no polynomial)."""
    key_expression = convert_node_to_sympy(parse_formula(formula).tree, sympy.Symbol)
    unknowns = map(sympy.Symbol, variables)
    polynomial = (
        key_expression.as_poly(*unknowns)
        if variables and estimate_term_count(key_expression) <= MAX_EXPANDED_TERM_COUNT
        else None
    )
    if polynomial is None:
        return key_expression, None
    return key_expression, {
        sympy.prod(map(pow, polynomial.gens, powers)): factor
        for powers, factor in polynomial.terms()
    }


def compare_expression(
    typed: Expr, key: ExpressionAnswer, ranges: QuantityRanges, answer: str = ""
) -> ExpressionMatch:
    """Compare `typed` with `key`, accepting any value in `ranges` for each quantity.

    The result is "short" if the expression is correct except that it has too few digits.
    `answer` is the source text of `typed`, which preserves trailing zeros.
    """
    key_expression, terms = _parse_key(key.formula, key.variable_names)
    if terms is None:
        if any(
            is_provably_zero(typed - key_expression.xreplace(substitution))
            for substitution in _iter_substitutions(typed, ranges)
        ):
            return "same"
        if ranges or not _is_numerically_different(typed, key_expression):
            raise AmbiguousAnswerError("it is not in the key's form")
        return "other"
    typed_terms = sympy.expand(typed).as_coefficients_dict()
    endpoints = [
        [(sympy.Symbol(name), to_sympy(end)) for end in bounds] for name, bounds in ranges.items()
    ]
    corners = list(map(dict, product(*endpoints[: MAX_QUANTITY_COUNT * 2])))
    # Checked for all terms first, so that the result does not depend on the order of a set.
    for term in {*terms, *typed_terms}:
        if (term not in terms and not term.is_polynomial()) or (term.is_number and term != 1):
            raise AmbiguousAnswerError("it is not in the key's form")
    result: ExpressionMatch = "same"
    for term in {*terms, *typed_terms}:
        values = [terms.get(term, sympy.S.Zero).xreplace(substitution) for substitution in corners]
        low, high, value = min(values), max(values), sympy.S(typed_terms.get(term, 0))
        if not low <= value <= high:
            if not _is_low_precision_match(value, low, high, answer):
                return "other"
            result = "short"
    return result


def extract_coefficients(typed: Expr, key: ExpressionAnswer) -> dict[str, Real]:
    """Return the typed value of each quantity that is an entire coefficient in `key`."""
    _, terms = _parse_key(key.formula, key.variable_names)
    typed_terms = sympy.expand(typed).as_coefficients_dict()
    if terms is None or typed_terms.keys() - terms.keys():
        return {}
    values = {factor: sympy.S(typed_terms.get(term, 0)) for term, factor in terms.items()}
    return {
        str(factor): Real(sympy.QQ.from_sympy(value))
        for factor, value in values.items()
        if factor.is_Symbol and value.is_Rational
    }


def _is_low_precision_match(value: Expr, low: Expr, high: Expr, answer: str) -> bool:
    """Return whether `value` is the midpoint of `low` and `high` with too few digits."""
    real = Real(sympy.QQ.from_sympy(value))
    if not real or (decimal_places := find_exact_decimal_places(real, 12)) is None:
        return False
    for integer_digits, decimals in re.findall(r"([0-9]{0,15})[.,]([0-9]{1,12})", answer):
        if Real.of(f"{integer_digits or 0}.{decimals}") == abs(real):
            decimal_places = max(decimal_places, len(decimals))
    if compute_decimal_exponent(real) + decimal_places < 1:
        return False
    unit, middle = sympy.Rational(1, 10**decimal_places), (low + high) / 2
    return bool(abs(value - middle) < unit and high - low < unit)


def _iter_substitutions(typed: Expr, ranges: QuantityRanges) -> Iterator[dict[Expr, Expr]]:
    """Yield each mapping of quantities to numbers in `typed` that are within their `ranges`."""
    numbers = {sign * number for number in typed.atoms(sympy.Rational) for sign in (1, -1)}
    names = list(ranges)[:MAX_QUANTITY_COUNT]
    candidates = [
        [
            number
            for number in numbers
            if to_sympy(ranges[name][0]) <= number <= to_sympy(ranges[name][1])
        ]
        for name in names
    ]
    for values in islice(product(*candidates), MAX_SUBSTITUTION_COUNT):
        yield dict(zip(map(sympy.Symbol, names), values, strict=True))


def _is_numerically_different(first: Expr, second: Expr) -> bool:
    """Return whether the expressions have different values at a fixed test point."""
    unknowns = sorted(first.free_symbols | second.free_symbols, key=str)
    point = {symbol: sympy.Rational(3 + 2 * index, 11) for index, symbol in enumerate(unknowns)}
    difference = (first - second).evalf(20, subs=point)
    return bool(difference.is_real and abs(difference) > 1e-9)
