"""The regression formula graphs, from which each problem selects its givens and targets."""

from math import isqrt

from probgen.engine.formulas.graph import Evaluator, FormulaGraph, Mistake, Step
from probgen.engine.numeric.exact import Real
from probgen.engine.numeric.rounding import format_ratio
from probgen.topics.common.base.datasets import BivariateSample
from probgen.topics.common.inference.parts import T_STAR, TWO_SIDED_P

SMALL_SAMPLE_CONDITION = "n < 25"
"""In a larger sample, dividing by n, n − 1 or n − 2 gives indistinguishable answers."""

_MEANS = [
    Step("sum_x = sum(x)"),
    Step("sum_y = sum(y)"),
    Step(
        "x_mean = sum_x / n",
        Mistake("sum_x / (n - 1)", "divided by n − 1", SMALL_SAMPLE_CONDITION, fades=True),
    ),
    Step(
        "y_mean = sum_y / n",
        Mistake("sum_y / (n - 1)", "divided by n − 1", SMALL_SAMPLE_CONDITION, fades=True),
    ),
]

_DEVIATIONS = [
    Step("dx = x - x_mean"),
    Step("dy = y - y_mean"),
    Step("dx2 = dx**2"),
    Step("dy2 = dy**2"),
    Step("dxdy = dx * dy"),
    Step("x2 = x**2"),
    Step("y2 = y**2"),
    Step("xy = x * y"),
    Step("sum_x2 = sum(x2)"),
    Step("sum_y2 = sum(y2)"),
    Step("sum_xy = sum(xy)"),
    Step(
        "sxx = sum(dx2)",
        Mistake("sum_x2", "squared x itself, not its deviation", fades=True),
        Mistake("sxx / (n - 1)", "gave the variance", fades=True),
    ),
    Step(
        "sxy = sum(dxdy)",
        Mistake("sum_xy", "multiplied x and y, not their deviations", fades=True),
        Mistake("sxy / (n - 1)", "gave the covariance", fades=True),
        Mistake("-sxy", "lost the sign", "sxy < 0"),
    ),
    Step(
        "ss_total = sum(dy2)",
        Mistake("sum_y2", "squared y itself, not its deviation", fades=True),
        Mistake("ss_total / (n - 1)", "gave the variance", fades=True),
    ),
    Step(
        "sx = sqrt(sxx / (n - 1))",
        Mistake("sqrt(sxx / n)", "divided by n", SMALL_SAMPLE_CONDITION, fades=True),
    ),
    Step(
        "sy = sqrt(ss_total / (n - 1))",
        Mistake("sqrt(ss_total / n)", "divided by n", SMALL_SAMPLE_CONDITION, fades=True),
    ),
]

_LOST_SIGN = Mistake("-slope", "lost the sign", "slope < 0")
_LINE = [
    Step(
        "slope = sxy / sxx",
        Mistake("sxy / ss_total", "swapped x and y"),
        Mistake("sxx / sxy", "turned the fraction upside down"),
        _LOST_SIGN,
    ),
    Step(
        "intercept = y_mean - slope * x_mean",
        Mistake("y_mean + slope * x_mean", "added instead of subtracting"),
        Mistake("x_mean - slope * y_mean", "swapped the two means"),
    ),
    Step(
        "prediction = intercept + slope * at",
        Mistake("slope * at", "left out the intercept"),
        Mistake("slope + intercept * at", "swapped slope and intercept"),
        Mistake("intercept - slope * at", "lost the slope's sign", "slope < 0"),
        also=["y_mean + slope * (at - x_mean)"],
    ),
    Step("fitted_other = intercept + slope * x_other"),
    Step(
        "y_recovered = fitted_other + residual_other",
        Mistake("fitted_other - residual_other", "subtracted the residual"),
        Mistake("fitted_other", "gave the predicted value"),
    ),
    Step("fitted_observed = intercept + slope * x_observed"),
    Step(
        "residual = y_observed - fitted_observed",
        Mistake("fitted_observed - y_observed", "took predicted minus observed"),
        Mistake("fitted_observed", "gave the predicted value"),
    ),
]

_R_SQUARED_AS_R = Mistake("r**2", "gave r²", fades=True)
_LOST_R_SIGN = Mistake("-r", "lost the sign", "r < 0", fades=True)
_FIT = [
    Step("fitted = intercept + slope * x"),
    Step("residuals = y - fitted"),
    Step("residuals2 = residuals**2"),
    Step("explained = fitted - y_mean"),
    Step("explained2 = explained**2"),
    Step("misses = abs(residuals)"),
    Step(
        "ss_residual = sum(residuals2)",
        Mistake("sum(misses)", "added the residuals' sizes without squaring"),
        Mistake("ss_total", "measured from the mean, not from the line"),
    ),
    Step(
        "ss_regression = ss_total - ss_residual",
        Mistake("ss_residual - ss_total", "subtracted the wrong way round"),
        Mistake("ss_total + ss_residual", "added instead of subtracting"),
        also=["sum(explained2)"],
    ),
    Step(
        "r_squared = ss_regression / ss_total",
        Mistake("ss_residual / ss_total", "gave the unexplained share"),
        Mistake("ss_regression / ss_residual", "divided by the residual sum of squares"),
        places=3,
    ),
    Step("r = sxy / sqrt(sxx * ss_total)", _R_SQUARED_AS_R, _LOST_R_SIGN, places=3),
    Step(
        "adj_r_squared = 1 - (1 - r_squared) * (n - 1) / (n - k - 1)",
        Mistake("r_squared", "gave the unadjusted value"),
        Mistake("1 - (1 - r_squared) * (n - k - 1) / (n - 1)", "turned the fraction upside down"),
        places=3,
    ),
    Step(
        "ms_residual = ss_residual / (n - 2)",
        Mistake("ss_residual / (n - 1)", "divided by n − 1", SMALL_SAMPLE_CONDITION),
        Mistake("ss_residual / n", "divided by n", SMALL_SAMPLE_CONDITION),
    ),
    Step(
        "s = sqrt(ms_residual)", Mistake("ms_residual", "did not take the root of the mean square")
    ),
]

_NO_MULTIPLIER = Mistake("se_slope", "left out the t multiplier")
_INFERENCE = [
    Step(
        "df = n - 2",
        Mistake("n - 1", "used n − 1", fades=True),
        Mistake("n", "used n", fades=True),
        places=0,
    ),
    Step(
        "se_slope = s / sqrt(sxx)",
        Mistake("s / sxx", "did not take the root of the denominator"),
        Mistake("s / sqrt(n)", "divided by the root of n"),
        Mistake("s**2 / sqrt(sxx)", "used the mean square for s"),
        places=3,
    ),
    Step("se_intercept = s * sqrt(1 / n + x_mean**2 / sxx)", places=3),
    Step(
        "t = slope / se_slope",
        Mistake("slope / s", "divided by s, not by the slope's standard error"),
        Mistake("se_slope / slope", "turned the fraction upside down"),
        Mistake("-t", "lost the sign", "t < 0"),
    ),
    Step(
        "t_critical = t_upper(alpha / 2, df)",
        Mistake("t_upper(alpha, df)", "used one tail, and not two"),
        Mistake("t_upper(alpha / 2, df + 1)", "used n − 1 degrees of freedom", "df < 15"),
        Mistake("z_upper(alpha / 2)", "used z", "df < 30"),
        places=3,
    ),
    TWO_SIDED_P,
    T_STAR,
    Step("slope_margin = t_star * se_slope", _NO_MULTIPLIER),
    Step("slope_low = slope - slope_margin"),
    Step("slope_high = slope + slope_margin", also=["2 * slope - slope_low"]),
]

_ANOVA = [
    Step("df_regression = k", Mistake("k + 1", "counted the intercept", fades=True), places=0),
    Step("df_residual = n - k - 1", Mistake("n - k", "forgot the intercept", fades=True), places=0),
    Step(
        "df_total = n - 1",
        Mistake("n", "used n", fades=True),
        places=0,
        also=["df_regression + df_residual"],
    ),
    Step(
        "ms_regression = ss_regression / df_regression",
        Mistake("ss_regression / df_residual", "divided by the wrong degrees of freedom"),
    ),
    Step(
        "f = ms_regression / ms_residual",
        Mistake("ss_regression / ss_residual", "divided sums of squares, not mean squares"),
        Mistake("ms_residual / ms_regression", "turned the fraction upside down"),
    ),
    Step(
        "f_critical = f_upper(alpha, df_regression, df_residual)",
        Mistake("f_upper(alpha, df_residual, df_regression)", "swapped the degrees of freedom"),
        Mistake("f_upper(alpha / 2, df_regression, df_residual)", "halved the significance level"),
    ),
]

_INTERVALS = [
    Step("distance = 1 / n + (at - x_mean)**2 / sxx", places=4),
    Step(
        "se_mean = s * sqrt(distance)",
        Mistake("s * sqrt(1 + distance)", "included the 1 that belongs to a single prediction"),
        Mistake("s / sqrt(n)", "ignored the distance from the mean"),
        places=3,
    ),
    Step(
        "se_prediction = s * sqrt(1 + distance)",
        Mistake("s * sqrt(distance)", "left out the 1 under the root"),
        Mistake("s", "used s alone, with no allowance for the line's own error", "distance > 0.1"),
        places=3,
    ),
    Step("mean_margin = t_star * se_mean", Mistake("se_mean", "left out the t multiplier")),
    Step(
        "prediction_margin = t_star * se_prediction",
        Mistake("se_prediction", "left out the t multiplier"),
    ),
    Step("mean_low = prediction - mean_margin"),
    Step("mean_high = prediction + mean_margin", also=["2 * prediction - mean_low"]),
    Step("prediction_low = prediction - prediction_margin"),
    Step(
        "prediction_high = prediction + prediction_margin", also=["2 * prediction - prediction_low"]
    ),
]

_OUTLIER_DIAGNOSTICS = [
    Step("leverages = 1 / n + dx2 / sxx"),
    Step(
        "leverage = 1 / n + (x_observed - x_mean)**2 / sxx",
        Mistake("(x_observed - x_mean)**2 / sxx", "left out 1/n"),
        Mistake("1 / n", "left out the distance from the mean"),
        Mistake("1 / n + abs(x_observed - x_mean) / sxx", "did not square"),
        places=3,
    ),
    Step(
        "std_resid = residual / (s * sqrt(1 - leverage))",
        Mistake("residual / s", "left out the leverage", "leverage > 0.3"),
        Mistake("residual / s**2", "divided by the mean square"),
        Mistake("-std_resid", "took predicted minus observed"),
    ),
]

_DEVIATION_GRAPH = FormulaGraph(
    [*_MEANS, *_DEVIATIONS, *_LINE, *_FIT, *_INFERENCE, *_ANOVA, *_INTERVALS, *_OUTLIER_DIAGNOSTICS]
)

FROM_SUMS = [
    Step(
        "sxx = sum_x2 - sum_x**2 / n",
        Mistake("sum_x2", "left out the correction term for x²"),
        Mistake("sum_x2 - sum_x / n", "did not square the sum of x"),
        also=["sum_x2 - n * x_mean**2"],
    ),
    Step(
        "sxy = sum_xy - sum_x * sum_y / n",
        Mistake("sum_xy", "left out the correction term for xy"),
        Mistake("sum_xy - sum_x * sum_y", "did not divide the correction term by n"),
        also=["sum_xy - n * x_mean * y_mean"],
    ),
    Step(
        "ss_total = sum_y2 - sum_y**2 / n",
        Mistake("sum_y2", "left out the correction term for y²"),
        also=["sum_y2 - n * y_mean**2"],
    ),
]

FROM_SDS = [
    Step("r = sxy / ((n - 1) * sx * sy)", _R_SQUARED_AS_R, _LOST_R_SIGN, places=3),
    Step(
        "slope = r * (sy / sx)",
        Mistake("r * sx / sy", "swapped the standard deviations"),
        Mistake("sy / sx", "left out r"),
        _LOST_SIGN,
    ),
]

GRAPH_BY_SLOPE_METHOD = {
    "deviations": _DEVIATION_GRAPH,
    "sums": _DEVIATION_GRAPH.copy_with_steps(*FROM_SUMS),
    "sd": _DEVIATION_GRAPH.copy_with_steps(*FROM_SDS),
}

R_SQUARED_FROM_R = Step(
    "r_squared = r**2",
    Mistake("abs(r)", "did not square r"),
    Mistake("sqrt(abs(r))", "took the square root"),
    Mistake("-r**2", "kept the minus sign", "r < 0"),
    places=3,
)
RESIDUAL_BY_SUBTRACTION = Step(
    "ss_residual = ss_total - ss_regression",
    Mistake("ss_total + ss_regression", "added instead of subtracting"),
)
REGRESSION_FROM_SUMS = Step("ss_regression = sxy**2 / sxx", also=["slope * sxy"])
REGRESSION_FROM_FITTED = Step(
    "ss_regression = sum(explained2)",
    Mistake("ss_residual", "measured the points from the line, not the line from the mean"),
    Mistake("ss_total", "measured the points from the mean"),
    also=["ss_total - ss_residual"],
)
MARGIN_FROM_CRITICAL = Step("slope_margin = t_critical * se_slope", _NO_MULTIPLIER)
MEAN_SQUARE_FROM_DF = Step(
    "ms_residual = ss_residual / df_residual",
    Mistake(
        "ss_residual / df_total", "divided by the total degrees of freedom", SMALL_SAMPLE_CONDITION
    ),
)


LARGE_SAMPLE_GRAPH = _DEVIATION_GRAPH.copy_with_steps(REGRESSION_FROM_SUMS, RESIDUAL_BY_SUBTRACTION)
"""The shortest derivation, for datasets too large to list their residuals."""


def create_sample_evaluator(sample: BivariateSample) -> Evaluator:
    """Return an evaluator of all regression quantities of `sample`, outside any question."""
    givens = {"n": Real.of(len(sample.x)), "k": Real.of(1)}
    return Evaluator(_DEVIATION_GRAPH, {"x": sample.x, "y": sample.y, **givens}, {})


def compute_standardized_residuals(evaluator: Evaluator) -> list[str | None]:
    """Return each residual divided by s√(1 − h), to 18 decimal places, or None if h is 1.

    This computes the step std_resid for all rows, in integer arithmetic for speed.
    """
    e, h = evaluator.get_column("residuals"), evaluator.get_column("leverages")
    mse_numerator, mse_denominator = evaluator.get_scalar("ms_residual").as_integer_ratio()
    numerator_scale = mse_denominator * h.denominator * 10**40
    denominator_scale = mse_numerator * e.denominator**2
    texts: list[str | None] = []
    for residual, leverage in zip(e.numerators, h.numerators, strict=True):
        if divisor := denominator_scale * (h.denominator - leverage):
            scaled_magnitude = isqrt(residual * residual * numerator_scale // divisor)
            texts.append(
                format_ratio(scaled_magnitude if residual > 0 else -scaled_magnitude, 10**20, 18)
            )
        else:
            texts.append(None)
    return texts


def build_signed_root_step(
    name: str, square: str, is_negative: bool, decimal_places: int, also: str = ""
) -> Step:
    """Return a step that derives r from r², or t from F, with the sign of the slope.

    `also` names a quantity that already holds the unsigned root.
    """
    sign = "-" if is_negative else ""
    mistakes = [Mistake(f"{sign}{square}", "forgot the square root")]
    if is_negative:
        mistakes.append(Mistake(f"sqrt({square})", "did not take the slope's sign"))
    return Step(
        f"{name} = {sign}sqrt({square})",
        *mistakes,
        places=decimal_places,
        also=[sign + also] if also else [],
    )
