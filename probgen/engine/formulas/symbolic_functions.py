"""The sympy equivalents of the formula functions. A column is a tuple of expressions."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial
from typing import Any

import sympy

from probgen.engine.formulas.functions import FUNCTIONS
from probgen.engine.numeric.exact import Real, UndefinedValueError


def _flatten_arguments(arguments: Iterable[Any]) -> list[Any]:
    return [
        cell
        for argument in arguments
        for cell in (argument if isinstance(argument, tuple) else [argument])
    ]


def _find_extremum(select: Callable[..., Any], *arguments: Any) -> Any:
    columns = [argument for argument in arguments if isinstance(argument, tuple)]
    scalars = [argument for argument in arguments if not isinstance(argument, tuple)]
    if len(columns) == 1 and scalars:
        return tuple(select(cell, *scalars) for cell in columns[0])
    return select(*_flatten_arguments(arguments))


def _sum_column(column: Any) -> Any:
    if not isinstance(column, tuple):
        raise UndefinedValueError("sum() needs a column of numbers")
    return sympy.Add(*column)


def _build_binomial_pmf(k: Any, n: Any, p: Any) -> Any:
    return sympy.binomial(n, k) * p**k * (1 - p) ** (n - k)


def _build_binomial_cdf(k: Any, n: Any, p: Any) -> Any:
    index = sympy.Dummy(integer=True)
    total = sympy.Sum(_build_binomial_pmf(index, n, p), (index, 0, sympy.Min(sympy.floor(k), n)))
    return total.doit() if k.is_number and n.is_number else total


def _compute_median(cells: Sequence[Any]) -> Any:
    return (sorted(cells)[(len(cells) - 1) // 2] + sorted(cells)[len(cells) // 2]) / 2


def _compute_covariance(x: Sequence[Any], y: Sequence[Any]) -> Any:
    products = sympy.Add(*(a * b for a, b in zip(x, y, strict=True)))
    return (products - _sum_column(x) * _sum_column(y) / len(x)) / (len(x) - 1)


def _round_half_away(value: Any, decimal_places: Any = sympy.S.Zero) -> Any:
    if isinstance(value, tuple):
        return tuple(_round_half_away(cell, decimal_places) for cell in value)
    scale = 10**decimal_places
    return sympy.sign(value) * sympy.floor(abs(value) * scale + sympy.S.Half) / scale


_ELEMENTWISE_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "floor": sympy.floor,
    "ceil": sympy.ceiling,
    "comb": sympy.binomial,
    "binom_pmf": _build_binomial_pmf,
    "binom_cdf": _build_binomial_cdf,
    "sqrt": sympy.sqrt,
    "abs": sympy.Abs,
    "ln": sympy.log,
    "log10": lambda x: sympy.log(x, 10),
    "exp": sympy.exp,
    "z_tail": lambda z: sympy.erfc(z / sympy.sqrt(2)) / 2,
    "z_below": lambda z: sympy.erfc(-z / sympy.sqrt(2)) / 2,
}
_AGGREGATE_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "sum": _sum_column,
    "round": _round_half_away,
    "count": lambda x: sympy.Integer(len(x)),
    "mean": lambda x: _sum_column(x) / len(x),
    "cov": _compute_covariance,
    "var": lambda x: _compute_covariance(x, x),
    "sd": lambda x: sympy.sqrt(_compute_covariance(x, x)),
    "corr": lambda x, y: (
        _compute_covariance(x, y)
        / sympy.sqrt(_compute_covariance(x, x) * _compute_covariance(y, y))
    ),
    "squares": lambda x, centre: sympy.Add(*((cell - centre) ** 2 for cell in x)),
    "min": partial(_find_extremum, sympy.Min),
    "max": partial(_find_extremum, sympy.Max),
}
_NUMERIC_ONLY_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "item": lambda x, k: x[k - 1],
    "ordered": lambda x, k: sorted(x)[k - 1],
    "median": _compute_median,
    "lower_quartile": lambda x: _compute_median(sorted(x)[: len(x) // 2]),
    "upper_quartile": lambda x: _compute_median(sorted(x)[-(len(x) // 2) :]),
    "most_common": lambda x: max(x, key=x.count),
}


@cache
def _create_unevaluated_function(name: str) -> Any:
    """Return a sympy function named `name` that is evaluated only by `evalf`."""

    def evaluate_call(call: Any, precision: int) -> Any:
        result = FUNCTIONS[name].apply(
            *(Real.of(str(argument.evalf(40))) for argument in call.args)
        )
        assert isinstance(result, Real)
        return sympy.Float(sympy.Rational(*result.as_integer_ratio()), precision=precision)

    return type(name, (sympy.Function,), {"_eval_evalf": evaluate_call})


def apply_function(name: str, *arguments: Any) -> Any:
    """Return the sympy expression for the formula function `name` applied to `arguments`."""
    if name in _AGGREGATE_FUNCTIONS:
        return _AGGREGATE_FUNCTIONS[name](*arguments)
    if name in _NUMERIC_ONLY_FUNCTIONS:
        cells = _flatten_arguments(arguments)
        is_known = all(cell.is_number for cell in cells)
        return (
            _NUMERIC_ONLY_FUNCTIONS[name](*arguments) if is_known else sympy.Function(name)(*cells)
        )
    function = _ELEMENTWISE_FUNCTIONS.get(name) or _create_unevaluated_function(name)
    is_column = isinstance(arguments[0], tuple)
    return tuple(map(function, arguments[0])) if is_column else function(*arguments)
