"""Symbols for the quantities that a notation does not define."""

from probgen.engine.numeric.rounding import Numeral
from probgen.topics.common.base.notation import Notation

SYMBOL_ALIASES = {
    "prediction": "fitted",
    "fitted_observed": "fitted",
    "at": "x",
    "x_observed": "x",
    "y_observed": "y",
    "residuals": "residual",
    "y_recovered": "y",
    "x_other": "x",
    "fitted_other": "fitted",
    "residual_other": "residual",
}
DEFAULT_SYMBOLS = {
    "confidence": "C",
    "slope_margin": r"\text{margin}",
    "slope_low": r"\text{lower end}",
    "slope_high": r"\text{upper end}",
    "distance": "h^*",
    "se_mean": r"\mathrm{SE}_{\mathrm{mean}}",
    "se_prediction": r"\mathrm{SE}_{\mathrm{pred}}",
    "mean_margin": r"\text{margin}",
    "mean_low": r"\text{lower end}",
    "mean_high": r"\text{upper end}",
    "prediction_margin": r"\text{margin}",
    "prediction_low": r"\text{lower end}",
    "prediction_high": r"\text{upper end}",
    "std_resid": r"\text{standardized residual}",
    "null_slope": r"\text{claimed slope}",
}


def build_symbol_table(notation: Notation) -> dict[str, str]:
    """Return the TeX symbol of every regression quantity in `notation`."""
    symbols = notation.symbols
    symbols = symbols | {"line": symbols["fitted"]} if symbols["line"] == "fitted" else symbols
    derived = {"slope_sd": rf"\mathrm{{SD}}({symbols['slope']})"}
    return (
        DEFAULT_SYMBOLS
        | derived
        | symbols
        | {name: symbols[source_name] for name, source_name in SYMBOL_ALIASES.items()}
    )


def format_linear_expression(intercept: Numeral, slope: Numeral, x: str) -> str:
    """Return TeX for `intercept + slope * x`, omitting zero terms and a unit coefficient."""
    term = x if abs(slope.value) == 1 else f"{abs(slope)}{x}"
    if not slope.value:
        return str(intercept)
    if not intercept.value:
        return f"-{term}" if slope.value < 0 else term
    return f"{intercept} - {term}" if slope.value < 0 else f"{intercept} + {term}"
