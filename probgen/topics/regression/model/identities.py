"""Alternative formulas, each accepted if the sheet prints or asks for all of its inputs."""

from probgen.engine.formulas.graph import FormulaIdentity

ONE_PREDICTOR = "k == 1"
MODERATE_R_SQUARED_CONDITION = "r_squared < 0.99"
"""Closer to 1, the printed digits of r² do not determine 1 − r² accurately."""


def _build_signed_root_identities(
    name: str, square: str, condition: str = ONE_PREDICTOR
) -> list[FormulaIdentity]:
    return [
        FormulaIdentity(name, f"sqrt({square})", f"{name} > 0 and {condition}"),
        FormulaIdentity(name, f"-sqrt({square})", f"{name} < 0 and {condition}"),
    ]


IDENTITIES = (
    FormulaIdentity("slope", "sxy / sxx"),
    FormulaIdentity("slope", "r * sy / sx"),
    FormulaIdentity("r", "sxy / sqrt(sxx * ss_total)"),
    FormulaIdentity("r", "sxy / (sqrt(sxx) * sqrt(ss_total))"),
    FormulaIdentity("r", "slope * sx / sy"),
    *_build_signed_root_identities("r", "r_squared"),
    *_build_signed_root_identities("r", "ss_regression / ss_total"),
    *_build_signed_root_identities("r", "t**2 / (t**2 + n - 2)"),
    FormulaIdentity("r_squared", "r**2"),
    FormulaIdentity("r_squared", "ss_regression / ss_total"),
    FormulaIdentity("r_squared", "1 - ss_residual / ss_total"),
    FormulaIdentity("r_squared", "sxy**2 / (sxx * ss_total)"),
    FormulaIdentity("r_squared", "slope * sxy / ss_total"),
    FormulaIdentity("adj_r_squared", "1 - ms_residual / (ss_total / (n - 1))"),
    FormulaIdentity("adj_r_squared", "1 - s**2 / (ss_total / (n - 1))"),
    FormulaIdentity("adj_r_squared", "1 - (ss_residual / (n - k - 1)) / (ss_total / (n - 1))"),
    FormulaIdentity("adj_r_squared", "1 - (1 - ss_regression / ss_total) * (n - 1) / (n - k - 1)"),
    FormulaIdentity(
        "adj_r_squared",
        "1 - (1 - multiple_r**2) * (n - 1) / (n - k - 1)",
        MODERATE_R_SQUARED_CONDITION,
    ),
    FormulaIdentity("ss_regression", "slope * sxy"),
    FormulaIdentity("ss_regression", "slope**2 * sxx"),
    FormulaIdentity("ss_residual", "ss_total - ss_regression"),
    FormulaIdentity("ss_residual", "ss_total - slope * sxy"),
    FormulaIdentity("ss_residual", "ss_total * (1 - r_squared)", MODERATE_R_SQUARED_CONDITION),
    FormulaIdentity("ss_residual", "ms_residual * (n - k - 1)"),
    FormulaIdentity("ss_residual", "s**2 * (n - k - 1)"),
    FormulaIdentity("ms_residual", "s**2"),
    FormulaIdentity("ms_residual", "ms_regression / f"),
    FormulaIdentity("se_slope", "sqrt(ms_residual / sxx)"),
    FormulaIdentity("se_slope", "sqrt(ms_residual) / sqrt(sxx)"),
    FormulaIdentity("f", "t**2", ONE_PREDICTOR),
    FormulaIdentity("f", "(slope / se_slope)**2", ONE_PREDICTOR),
    FormulaIdentity("f", "ms_regression / s**2"),
    FormulaIdentity(
        "f", "(r_squared / k) / ((1 - r_squared) / (n - k - 1))", MODERATE_R_SQUARED_CONDITION
    ),
    *_build_signed_root_identities("t", "f"),
    *_build_signed_root_identities("t", "ms_regression / ms_residual"),
    *_build_signed_root_identities(
        "t",
        "r_squared * (n - 2) / (1 - r_squared)",
        f"{ONE_PREDICTOR} and {MODERATE_R_SQUARED_CONDITION}",
    ),
    FormulaIdentity("t", "r * sqrt(n - 2) / sqrt(1 - r**2)", f"{ONE_PREDICTOR} and abs(r) < 0.995"),
    FormulaIdentity("t", "r / sqrt((1 - r**2) / (n - 2))", f"{ONE_PREDICTOR} and abs(r) < 0.995"),
    FormulaIdentity("slope_margin", "t_star * slope / t"),
    FormulaIdentity("se_prediction", "sqrt(s**2 + se_mean**2)"),
    FormulaIdentity("reverse_slope", "r**2 / slope"),
)
