"""Conversion of the printed cells of software output into a question's givens."""

from probgen.engine.formulas.graph import Mistake, Step
from probgen.topics.common.base.notation import Software
from probgen.topics.common.printouts.linear_fit import FitPrintoutFormatter
from probgen.topics.regression.model import formulas
from probgen.topics.regression.sampling.study import Study

FROM_VISIBLE_CELLS = (
    Step("df = df_residual", places=0),
    Step("df_residual = n - k - 1", Mistake("n - k", "forgot the intercept", fades=True), places=0),
    formulas.RESIDUAL_BY_SUBTRACTION,
    formulas.MEAN_SQUARE_FROM_DF,
    Step(
        "se_intercept = intercept / t_intercept",
        Mistake("t_intercept / intercept", "turned the fraction upside down"),
    ),
)
MAX_DECIMAL_PLACES = 42
F_FROM_R_SQUARED = "(r_squared / k) / ((1 - r_squared) / df_residual)"


def set_givens_from_output(
    study: Study, printout: FitPrintoutFormatter, software: Software
) -> None:
    """Replace the question's givens with the values in `printout`, as they are printed."""
    # Exclude values with too many decimal places to compute with, such as a p-value of 3e-65.
    q = study.q
    visible = {n: v for n, v in printout.visible.items() if v.decimal_places <= MAX_DECIMAL_PLACES}
    direct_values = {name: visible[name] for name in ("s", "adj_r_squared") if name in visible}
    sample_size = q.printed.emit_numeral("n")
    q.quantities.clear_givens()
    q.printed.revealed_names.update(visible)
    q.given(**{"n": sample_size} | visible, k=len(printout.fit.predictors))
    q.given(
        sample_y=study.sample.y,
        **{f"sample_x{i}": x for i, x in enumerate(printout.fit.predictors, 1)},
    )
    q.quantities.set_graph(
        formulas.GRAPH_BY_SLOPE_METHOD["deviations"].copy_with_steps(*FROM_VISIBLE_CELLS)
    )
    q.formulas(
        formulas.build_signed_root_step("r", "r_squared", study.is_negative, 3, also="multiple_r")
    )
    q.symbols |= {"t_intercept": "t", "p_overall": "p"}
    if q["k"] > 1:
        q.symbols["r_squared"] = "R^2"
    for name in direct_values:
        q.given(**{f"{name}_cell": direct_values[name]})
        q.symbols[f"{name}_cell"] = rf"\text{{{printout.labels[name]} in the output}}"
        q.symbols[f"read_{name}"] = q.symbols[name]
    q.formulas(
        Step("read_s = s_cell", Mistake("se_slope", "gave the slope's standard error")),
        Step(
            "read_adj_r_squared = adj_r_squared_cell",
            Mistake("r_squared", "gave the unadjusted value"),
            places=3,
        ),
    )
    # Close to 1, the printed digits of r² do not determine 1 − r² accurately.
    if software == "r" and q["r_squared"] >= 0.99 and q["k"] == 1:
        q.formulas(Step("f = t**2"))
    elif software == "r":
        omitted_df = Mistake("r_squared / (1 - r_squared)", "left out the degrees of freedom")
        q.formulas(Step(f"f = {F_FROM_R_SQUARED}", omitted_df))
    if software == "ti-84":
        q.formulas(Step("se_slope = slope / t", places=3))
