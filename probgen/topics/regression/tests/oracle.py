"""Reference answers, recomputed from a problem's printed numbers with third-party libraries.

Nothing is imported from probgen, so an error in probgen's formulas cannot affect the reference.
"""

import math
import re
from contextlib import suppress

import numpy as np
from scipy import stats
from statsmodels.regression.linear_model import OLS
from statsmodels.tools import add_constant

EXPECTED_PHRASES = {
    "negative": "has a negative",
    "positive": "has a positive",
    "less": "less than|falls as",
    "greater": "greater than|rises as",
    "two-sided": "differs from|linearly related",
    "leverage": r"divided by \$\S+ \\sqrt\{1 -",
    "s": r"divided by \$\S+\$",
    "sd": r"divided by \$\S+ \\sqrt\{\(",
}
EQUIVALENT_FORMULAS = {
    "t": ["sqrt(f)", "slope / se_slope", "sqrt(ms_regression / ms_residual)"],
    "f": ["t**2", "ms_regression / ms_residual"],
    "r": ["sqrt(r_squared)", "sxy / sqrt(sxx * ss_total)", "sqrt(ss_regression / ss_total)"],
    "r_squared": ["r**2", "1 - ss_residual / ss_total", "ss_regression / ss_total"],
    "adj_r_squared": ["1 - ms_residual / (ss_total / (n - 1))"],
    "ss_residual": ["ss_total - ss_regression"],
    "ms_residual": ["s**2"],
    "s": ["sqrt(ms_residual)"],
    "slope": ["sxy / sxx", "r * sy / sx"],
}
"""These formulas hold for one predictor, and up to the sign."""


def make_option_index(index):
    """Return the expected value for the option at `index` among unshuffled options."""
    return ("place", int(index))


def get_equivalent_formulas(givens):
    """Return, by part id, other correct formulas whose results must be accepted."""
    is_usual = givens.get("k") == 1 and not givens.get("null_slope")
    return EQUIVALENT_FORMULAS if is_usual else {}


def format_yes_no(condition):
    """Return "Yes" if `condition` is true, else "No"."""
    return "Yes" if condition else "No"


def parse_givens(problem):
    """Return the givens and data of `problem` as floats and arrays."""
    numbers = {**problem["givens"], **problem.get("data", {})}
    return {
        name: np.array(value, dtype=float) if isinstance(value, list) else float(value)
        for name, value in numbers.items()
    }


def fit_ols(y, *xs):
    """Return the statsmodels least-squares fit of `y` on `xs` with an intercept."""
    return OLS(y, add_constant(np.column_stack(xs))).fit()


def compute_regression_values(x, y, at=None, confidence=0.95):
    """Return the simple regression statistics by name, with predictions if `at` is given."""
    fit, n = fit_ols(y, x), len(x)
    values = {
        "n": n,
        "x_mean": x.mean(),
        "y_mean": y.mean(),
        "sx": x.std(ddof=1),
        "sy": y.std(ddof=1),
        "sxx": x.var() * n,
        "sxy": np.cov(x, y)[0, 1] * (n - 1),
        "intercept": fit.params[0],
        "slope": fit.params[1],
        "se_intercept": fit.bse[0],
        "se_slope": fit.bse[1],
        "ss_total": fit.centered_tss,
        "ss_regression": fit.ess,
        "ss_residual": fit.ssr,
        "ms_regression": fit.mse_model,
        "ms_residual": fit.mse_resid,
        "r": stats.pearsonr(x, y).statistic,
        "r_squared": fit.rsquared,
        "adj_r_squared": fit.rsquared_adj,
        "s": math.sqrt(fit.scale),
        "t": fit.tvalues[1],
        "p": fit.pvalues[1],
        "f": fit.fvalue,
        "df": fit.df_resid,
        "reverse_slope": stats.linregress(y, x).slope,
        "rescaled_slope": stats.linregress(x, y * 10).slope,
    }
    values["slope_low"], values["slope_high"] = fit.conf_int(1 - confidence)[1]
    if at is not None:
        predicted = fit.get_prediction([[1, at]])
        values["prediction"] = predicted.predicted_mean[0]
        for name, single in (("mean", False), ("prediction", True)):
            ends = predicted.conf_int(obs=single, alpha=1 - confidence)[0]
            values[f"{name}_low"], values[f"{name}_high"] = ends
    return values


def compute_expected(problem):
    """Return the expected values by name. A choice's value is an option's prefix or index."""
    v = parse_givens(problem)
    facts = problem.get("facts", {})
    is_negative = facts.get("direction") == "negative" or v.get("slope", 0) < 0
    tail = facts.get("tail", "two-sided")
    if "x" in v and "y" in v:
        data_values = compute_regression_values(
            v["x"], v["y"], v.get("at"), v.get("confidence", 0.95)
        )
        if v.get("null_slope") or tail != "two-sided":
            del data_values["t"], data_values["p"]
        v = data_values | v

    def predict_y(x):
        return v["intercept"] + v["slope"] * x

    def compute_margin(extra):
        return (
            v["t_star"]
            * v["s"]
            * math.sqrt(extra + 1 / v["n"] + (v["at"] - v["x_mean"]) ** 2 / v["sxx"])
        )

    def compute_sse(name):
        return ((v["y"] - v[f"intercept_{name}"] - v[f"slope_{name}"] * v["x"]) ** 2).sum()

    def compute_standardized_residual():
        shares = {"leverage": 1 - v["leverage"], "s": 1, "sd": (v["n"] - 2) / (v["n"] - 1)}
        return v["residual"] / v["s"] / math.sqrt(shares[facts["standardize"]])

    sign = -1 if is_negative else 1
    t = stats.t
    rules = [
        ("k", lambda: 1),
        ("df", lambda: v["n"] - v["k"] - 1),
        ("df_residual", lambda: v["df"]),
        ("df_regression", lambda: v["k"]),
        ("df_total", lambda: v["n"] - 1),
        ("x_mean", lambda: v["sum_x"] / v["n"]),
        ("y_mean", lambda: v["sum_y"] / v["n"]),
        ("sxx", lambda: v["sum_x2"] - v["n"] * v["x_mean"] ** 2),
        ("sxy", lambda: v["sum_xy"] - v["n"] * v["x_mean"] * v["y_mean"]),
        ("ss_total", lambda: v["sum_y2"] - v["n"] * v["y_mean"] ** 2),
        ("sxx", lambda: (v["n"] - 1) * v["sx"] ** 2),
        ("ss_total", lambda: (v["n"] - 1) * v["sy"] ** 2),
        ("sxy", lambda: v["slope"] * v["sxx"]),
        ("slope", lambda: v["sxy"] / v["sxx"]),
        ("slope", lambda: v["r"] * v["sy"] / v["sx"]),
        ("intercept", lambda: v["y_mean"] - v["slope"] * v["x_mean"]),
        ("r_squared", lambda: v["sxy"] ** 2 / v["sxx"] / v["ss_total"]),
        ("r_squared", lambda: v["r"] ** 2),
        ("r", lambda: math.copysign(math.sqrt(v["r_squared"]), v["slope"])),
        ("adj_r_squared", lambda: 1 - (1 - v["r_squared"]) * (v["n"] - 1) / v["df"]),
        ("ss_residual", lambda: v["ss_total"] - v["ss_regression"]),
        ("ms_residual", lambda: v["ss_residual"] / v["df"]),
        ("ms_regression", lambda: v["ss_regression"] / v["k"]),
        ("f", lambda: v["ms_regression"] / v["ms_residual"]),
        ("f", lambda: v["r_squared"] * v["df"] / v["k"] / (1 - v["r_squared"])),
        ("s", lambda: math.sqrt(v["ms_residual"])),
        ("ss_regression", lambda: v["slope"] ** 2 * v["sxx"]),
        ("ss_residual", lambda: v["s"] ** 2 * v["df"]),
        ("ss_total", lambda: v["ss_regression"] + v["ss_residual"]),
        ("se_slope", lambda: v["s"] / math.sqrt(v["sxx"])),
        ("se_slope", lambda: v["slope"] / v["t"]),
        ("se_intercept", lambda: v["intercept"] / v["t_intercept"]),
        ("t", lambda: (v["slope"] - v.get("null_slope", 0)) / v["se_slope"]),
        ("t", lambda: sign * math.sqrt(v["f"])),
        (
            "p",
            lambda: {"less": t.cdf(v["t"], v["df"]), "greater": t.sf(v["t"], v["df"])}.get(
                tail, 2 * t.sf(abs(v["t"]), v["df"])
            ),
        ),
        (
            "t_critical",
            lambda: {"less": t.ppf(v["alpha"], v["df"]), "greater": t.isf(v["alpha"], v["df"])}.get(
                tail, t.isf(v["alpha"] / 2, v["df"])
            ),
        ),
        ("f_critical", lambda: stats.f.isf(v["alpha"], v["k"], v["df"])),
        ("t_star", lambda: t.interval(v["confidence"], v["df"])[1]),
        ("slope_low", lambda: t.interval(v["confidence"], v["df"], v["slope"], v["se_slope"])[0]),
        ("slope_high", lambda: t.interval(v["confidence"], v["df"], v["slope"], v["se_slope"])[1]),
        ("prediction", lambda: predict_y(v["at"])),
        ("mean_margin", lambda: compute_margin(0)),
        ("prediction_margin", lambda: compute_margin(1)),
        ("mean_low", lambda: v["prediction"] - compute_margin(0)),
        ("mean_high", lambda: v["prediction"] + compute_margin(0)),
        ("prediction_low", lambda: v["prediction"] - compute_margin(1)),
        ("prediction_high", lambda: v["prediction"] + compute_margin(1)),
        ("residual", lambda: v["y_observed"] - predict_y(v["x_observed"])),
        ("y_recovered", lambda: v["fitted_other"] + v["residual_other"]),
        ("y_recovered", lambda: predict_y(v["x_other"]) + v["residual_other"]),
        ("converted_prediction", lambda: predict_y(v["x_stated"] / v["factor"])),
        ("change", lambda: predict_y(v["x_change"]) - predict_y(0)),
        ("log_prediction", lambda: math.exp(v["log_intercept"] + v["log_slope"] * v["x_log"])),
        ("z_prediction", lambda: v["r"] * v["z"]),
        ("sse_a", lambda: compute_sse("a")),
        ("sse_b", lambda: compute_sse("b")),
        ("true_mean", lambda: v["true_intercept"] + v["true_slope"] * v["x_observed"]),
        ("error", lambda: v["y_observed"] - v["true_mean"]),
        ("slope_mean", lambda: v["true_slope"]),
        ("slope_sd", lambda: v["sigma"] / math.sqrt(v["sxx"])),
        ("probability", lambda: stats.norm.sf(v["cutoff"], v["true_slope"], v["slope_sd"])),
        ("leverage", lambda: 1 / v["n"] + (v["x_observed"] - v["x_mean"]) ** 2 / v["sxx"]),
        ("std_resid", compute_standardized_residual),
        ("slope_without", lambda: v["sxy_without"] / v["sxx_without"]),
        ("read_s", lambda: v["s"]),
        ("read_adj_r_squared", lambda: v["adj_r_squared"]),
        ("corrected", lambda: v["prediction"] if "at" in v else v["t"]),
        ("other_ms_residual", lambda: v["other_ss_residual"] / (v["n"] - v["other_k"] - 1)),
        ("decision", lambda: "Reject" if v["p"] < v["alpha"] else "Do not"),
        ("p_range", lambda: make_option_index(np.searchsorted([0.01, 0.05, 0.1], v["p"], "right"))),
        ("better", lambda: make_option_index(v["sse_b"] < v["sse_a"])),
        ("better_model", lambda: make_option_index(v["other_ms_residual"] < v["ms_residual"])),
        ("residual_side", lambda: "Below" if v["residual"] < 0 else "Above"),
        ("is_outlier", lambda: format_yes_no(abs(v["std_resid"]) > 2)),
        ("has_leverage", lambda: format_yes_no(v["leverage"] > 6 / v["n"])),
        ("is_influential", lambda: format_yes_no(abs(v["slope_without"] / v["slope"] - 1) > 0.25)),
    ]
    for name, rule in rules * 3:
        if name not in v:
            with suppress(KeyError):
                v[name] = rule()
    return v


def check_model_answers(problem, expected, key):
    """Assert that the model answers, whose joined text is `key`, agree with `expected`."""
    if (
        word := re.search(r"\b(?:is|a) (strong|moderate|weak)\b(?!, (curved|roughly))", key)
    ) and "r" in expected:
        size = abs(expected["r"])
        assert word[1] == ("strong" if size >= 0.8 else "moderate" if size >= 0.5 else "weak")


def check_sheet(problem, sheet, solutions):
    """Assert that `sheet` states the key's assumptions. `solutions` maps part ids to text."""
    parts = {part["id"]: part for part in problem["parts"]}
    for name, fact in problem.get("facts", {}).items():
        if name == "task":
            continue
        is_needed = name != "standardize" or parts.keys() & {"std_resid", "is_outlier"}
        assert re.search(EXPECTED_PHRASES[fact], sheet) or not is_needed, fact
    if parts.keys() & {"std_resid", "is_outlier"}:
        assert "residual divided by" in sheet
    for part in (parts[name] for name in ("describe", "r_meaning") if name in parts):
        by_eye = problem["type"] == "match-correlation"
        is_lenient = "strong" in part["answer"] or "is fair too" in solutions[part["id"]]
        assert is_lenient if by_eye else "0.8 or more" in sheet
