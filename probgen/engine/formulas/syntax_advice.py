"""Diagnosis of a formula that cannot be parsed, such as one in R or spreadsheet syntax."""

import re

from probgen.engine.formulas.functions import FUNCTIONS
from probgen.errors import ErrorCode, ListMessage, ProbgenError, build_unknown_name_error

_PIECEWISE_EXAMPLE = 'a formula by case, such as { when = { "a < b" = "a", "a >= b" = "b" } }'
_FUNCTION_EQUIVALENTS = {
    "log": "ln(x) for the natural logarithm, as R's log is, or log10(x) for base 10",
    "log2": "ln(x) / ln(2)",
    "pnorm norm.dist normdist norm.s.dist normsdist normalcdf norm.cdf": (
        "z_below(z) for the area below z, or z_tail(z) for the area above it, where z is "
        "(x - mean) / sd"
    ),
    "qnorm norm.inv norminv norm.s.inv normsinv invnorm norm.ppf": (
        "z_quantile(area) for the z with that area below it, or z_upper(area) for above it"
    ),
    "pt t.dist t.dist.rt t.dist.2t tdist tcdf t.cdf": "t_tail(t, df), the area above t",
    "qt t.inv t.inv.2t tinv invt t.ppf": "t_upper(area, df), the t with that area above it",
    "pchisq chisq.dist chisq.dist.rt chidist": "chi2_tail(x, df), the area above x",
    "qchisq chisq.inv chisq.inv.rt chiinv": "chi2_upper(area, df), with that area above it",
    "pf f.dist f.dist.rt fdist": "f_tail(f, df1, df2), the area above f",
    "qf f.inv f.inv.rt finv": "f_upper(area, df1, df2), the F with that area above it",
    "dbinom pbinom binom.dist binomdist binompdf binomcdf": (
        "binom_pmf(k, n, p) for exactly k successes, or binom_cdf(k, n, p) for k or fewer"
    ),
    "choose combin ncr": "comb(n, k)",
    "average avg": "mean(column)",
    "stdev stdev.s std": "sd(column)",
    "var.s variance": "var(column)",
    "cor correl pearson": "corr(x, y)",
    "covariance.s": "cov(x, y)",
    "length len nrow": "count(column)",
    "ceiling roundup": "ceil(x)",
    "int trunc rounddown": "floor(x), which rounds down",
    "pow power": "x**y",
    "pmax": "max(column, number)",
    "pmin": "min(column, number)",
    "mode mode.sngl": "most_common(column)",
    "quantile quartile quartile.inc quartile.exc iqr": (
        "lower_quartile(column) and upper_quartile(column)"
    ),
    "sort small": "ordered(column, k) for the kth least value",
    "if ifelse ifs": _PIECEWISE_EXAMPLE,
    "rnorm runif rbinom rexp sample rand randbetween": (
        "a given with range, normal, skewed, binomial or choose"
    ),
}
"""The replacement for each group of function names from R, spreadsheets and calculators."""
_CALLED_NAME = re.compile(r"(?<![\w.])(?!(?:and|or|not)\b)([A-Za-z][\w.]*) ?\(")
_ADVICE_BY_PATTERN = {
    r"\{\{": "Write a name without braces in a formula",
    r"['\"“‘]": (
        "It cannot compare words. Tie a number to each word in [cases], and compare that number"
    ),
    r"(?i)^(true|false)$": "Write true or false in lower case, without quotes",
    r"&": 'Join conditions with "and", not &',
    r"\|[^|]*\|(?<!\|\|)": 'Write abs(x) for an absolute value, and join conditions with "or"',
    r"\|": 'Join conditions with "or", not |',
    r"\w ?\[": "Write item(column, k) for the kth cell of a column",
    r"[\[\]{}]": "Use only round brackets",
    r", ?[A-Za-z][\w.]* ?=(?!=)": "Give arguments without their names, as in round(x, 3)",
    r"=<|=>|<>|[≤≥≠]": "Write the comparisons as <=, >= and !=",
    r"!(?!=)": 'Write "not" to negate a condition. There is no factorial, but there is comb(n, k)',
    r"\bif\b.*\belse\b|\?": f"Write {_PIECEWISE_EXAMPLE}",
    r"%": "Write a percentage as a decimal, and a remainder as a - b * floor(a / b)",
    r"//": "Write floor(a / b) for integer division",
    r"(?<![\w.])[\d.]+[eE][-+]?\d": "Write a power of ten as in 2 * 10**-3",
    r"\b[A-Za-z_]\w*\.[A-Za-z_]": "A name cannot have a dot. Use _ in its place, as in x_bar",
    r"[^\x00-\x7f]": "Write names with the letters A to Z, and set their symbols in [symbols]",
}


def build_unknown_function_error(name: str) -> ProbgenError:
    """Return the error for the undefined function `name`, with its equivalent if one is known."""
    from difflib import get_close_matches

    for aliases, equivalent in _FUNCTION_EQUIVALENTS.items():
        if name.lower() in aliases.split():
            return ProbgenError(
                'there is no function "{name}". Write {equivalent}.',
                ErrorCode.UNKNOWN_NAME,
                name=name,
                equivalent=equivalent,
            )
    names = sorted(FUNCTIONS.keys() - {"table_df"})
    if get_close_matches(name.lower(), names):
        return build_unknown_name_error("function", name, names)
    return ProbgenError(
        'there is no function "{name}". Choose from: {names}.',
        ErrorCode.UNKNOWN_NAME,
        name=name[:80],
        names=ListMessage(names, len(names)),
    )


def build_syntax_error(source: str, text: str, *, is_condition: bool) -> ProbgenError:
    """Return the error for the unparsable `source`, whose normalized form is `text`."""
    aliases = " ".join(_FUNCTION_EQUIVALENTS).split()
    for name in _CALLED_NAME.findall(text):
        if name.lower() in aliases:
            return build_unknown_function_error(name)
    return ProbgenError(
        'the formula "{source}" cannot be read. {advice}.',
        ErrorCode.INVALID_SYNTAX,
        source=source,
        advice=_select_advice(text, is_condition=is_condition),
    )


def _select_advice(text: str, *, is_condition: bool) -> str:
    for pattern, advice in _ADVICE_BY_PATTERN.items():
        if re.search(pattern, text):
            return advice
    if text.count("(") != text.count(")"):
        return "Its opening and closing brackets do not match"
    if re.search(r"(?<![<>=!])=(?!=)", text):
        return "Write == to test equality" if is_condition else "Write only what follows the ="
    if "," in text and not _CALLED_NAME.search(text):
        return "Write decimals with a point" + (
            ', and join conditions with "and", not a comma' if is_condition else ", not a comma"
        )
    has_comparison = re.search(r"[<>=]", text)
    if is_condition and not has_comparison:
        return 'A condition needs a comparison, such as "p < 0.05"'
    if has_comparison and not is_condition:
        return "A comparison is not a number. Use when for a formula by case"
    example = "p < 0.05 and n > 5" if is_condition else "sqrt(a * b) / (n - 1)"
    return f'Write it like "{example}", with * for every product'
