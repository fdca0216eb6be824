"""An independent evaluator of printed arithmetic, plain or TeX, in exact fractions."""

import math
import re
import statistics
from decimal import Decimal, localcontext
from fractions import Fraction
from functools import lru_cache
from operator import truediv

from scipy import stats

_GUARD_SCALE = 10**30


def _to_decimal(value):
    return Decimal(value.numerator) / value.denominator


def _wrap_decimal_method(method):
    def apply_method(value):
        with localcontext(prec=60):
            return Fraction(getattr(_to_decimal(value), method)())

    return apply_method


def _wrap_float_function(function):
    cached_function = lru_cache(maxsize=1024)(function)
    return lambda *values: Fraction(cached_function(*map(float, values)))


def _compute_binomial_pmf(k, n, p):
    return math.comb(int(n), int(k)) * p ** int(k) * (1 - p) ** int(n - k)


FUNCTIONS = {
    "floor": lambda value: Fraction(math.floor(value)),
    "ceil": lambda value: Fraction(math.ceil(value)),
    "comb": lambda n, k: Fraction(math.comb(int(n), int(k))),
    "min": min,
    "max": max,
    "item": lambda values, position: values[int(position) - 1],
    "ordered": lambda values, position: sorted(values)[int(position) - 1],
    "median": statistics.median,
    "most_common": statistics.mode,
    "squares": lambda values, centre: sum((value - centre) ** 2 for value in values),
    "binom_pmf": _compute_binomial_pmf,
    "binom_cdf": lambda k, n, p: sum(
        _compute_binomial_pmf(count, n, p) for count in range(int(k) + 1)
    ),
    "z_below": _wrap_float_function(stats.norm.cdf),
    "z_cut": _wrap_float_function(stats.norm.isf),
    "z_quantile": _wrap_float_function(stats.norm.ppf),
    "F": lru_cache(maxsize=1024)(Fraction),
    "sqrt": _wrap_decimal_method("sqrt"),
    "exp": _wrap_decimal_method("exp"),
    "t_tail": _wrap_float_function(stats.t.sf),
    "f_tail": _wrap_float_function(stats.f.sf),
    "z_tail": _wrap_float_function(stats.norm.sf),
    "chi2_tail": _wrap_float_function(stats.chi2.sf),
    "t_upper": _wrap_float_function(stats.t.isf),
    "f_upper": _wrap_float_function(stats.f.isf),
    "chi2_upper": _wrap_float_function(stats.chi2.isf),
    "z_upper": _wrap_float_function(stats.norm.isf),
}
_TEX_REPLACEMENTS = [
    (r"\\left\|", "abs("),
    (r"\\right\|", ")"),
    (r"\\left|\\right|\\,", ""),
    (r"\\times", "*"),
    (r"P\(T_\{([\d.]+)\} > (.*)\)$", r"t_tail(\2, \1)"),
    (r"P\(F_\{([\d,]+)\} > (.*)\)$", r"f_tail(\2, \1)"),
    (r"P\(Z < ", "z_below("),
    (r"\(z \\text\{ with area \} (.*) \\text\{ below it\}\)", r"z_quantile(\1)"),
    (r"P\(X = (\d+) \\mid", r"binom_pmf(\1,"),
    (r"P\(X \\le ([^|]+?) \\mid", r"binom_cdf(\1,"),
    (r"\\l(floor|ceil)", r"\1("),
    (r"\\r(floor|ceil)", ")"),
    (r"\\(min|max)", r"\1"),
    (r"\\binom", "comb"),
    (r"\\chi\^2_\{([\d.]+,\d+)\}", r"chi2_upper(\1)"),
    (r"P\(\\chi\^2_\{(\d+)\} > (.*)\)$", r"chi2_tail(\2, \1)"),
    (r"P\(Z > (.*)\)$", r"z_tail(\1)"),
    (r"\b([tFz])_\{([^{}]*)\}", lambda m: f"{m[1].lower()}_upper({m[2]})"),
    (r"\be\^", "exp"),
    (r"(?<=\d)\\sqrt", "*sqrt"),
    (r"\\sqrt", "sqrt"),
    (r"\\frac", "over"),
    (r"\}\{", ","),
    (r"\^", "**"),
    (r"\{", "("),
    (r"\}", ")"),
]
_COMPILED_TEX_REPLACEMENTS = [(re.compile(pattern), text) for pattern, text in _TEX_REPLACEMENTS]


@lru_cache(maxsize=1024)
def compile_arithmetic(expression):
    """Compile `expression`, with each literal replaced by a call of `F` on its digits."""
    source = re.sub(r"(?<![\w.])\d+\.?\d*", lambda number: f"F('{number[0]}')", expression)
    return compile(source.strip(), "<expression>", "eval")


def evaluate_arithmetic(expression, variables=None):
    """Return the value of `expression`, with its literals read as exact fractions."""
    return eval(compile_arithmetic(expression), {"over": truediv, **FUNCTIONS, **(variables or {})})


@lru_cache(maxsize=4096)
def evaluate_tex(tex):
    """Return the value of a TeX expression, or None if it contains symbols."""
    if re.fullmatch(r"-?\d+(\.\d+)?", tex):
        return Fraction(tex)
    for pattern, replacement in _COMPILED_TEX_REPLACEMENTS:
        tex = pattern.sub(replacement, tex.strip())
    unknown = set(re.findall(r"\\|[A-Za-z]\w*", tex)) - {"over", "abs", *FUNCTIONS.keys() - {"F"}}
    return None if unknown else evaluate_arithmetic(tex)


def count_decimal_places(number):
    """Return the number of digits after the decimal point in the string `number`."""
    return len(number.partition(".")[2])


def _divide_half_up(dividend, divisor):
    return (2 * dividend + divisor) // (2 * divisor)


def round_half_up(value, decimal_places):
    """Return `value` rounded half up to `decimal_places`, as a Fraction."""
    numerator, denominator = (
        value if isinstance(value, Fraction) else Fraction(value)
    ).as_integer_ratio()
    scale = 10**decimal_places
    # Round to guard digits first, so that a square root's error cannot break a tie.
    guarded_value = _divide_half_up(abs(numerator) * scale * _GUARD_SCALE, denominator)
    magnitude = _divide_half_up(guarded_value, _GUARD_SCALE)
    return Fraction(-magnitude if numerator < 0 else magnitude, scale)
