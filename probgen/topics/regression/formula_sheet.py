"""The regression lines of the formula sheet, in textbook order and without hints."""

from collections.abc import Iterator, Sequence

from probgen.engine.formulas.graph import Step
from probgen.engine.generation.solved_problem import SolvedProblem
from probgen.engine.solutions.worked_steps import SymbolResolver
from probgen.topics.regression.model.formulas import GRAPH_BY_SLOPE_METHOD

INCLUDED_QUANTITIES = (
    *("x_mean", "y_mean", "sxx", "ss_total", "sxy", "sx", "sy", "r", "slope", "intercept"),
    *("prediction", "residual", "ss_residual", "ss_regression", "r_squared", "adj_r_squared"),
    *("ms_regression", "ms_residual", "s", "slope_sd", "se_slope", "t", "f", "slope_margin"),
    *("distance", "se_mean", "mean_margin", "se_prediction", "prediction_margin", "leverage"),
)
EXCLUDED_FORMULAS = ("slope / t", "r**2")
"""Formulas that are trivial, or valid in one problem but misleading in general."""
SUBTRACTION_FORMULAS = ("ss_total - ss_regression", "ss_total - ss_residual")
INTERVALS = {
    "slope_margin": ("slope", "se_slope", "Slope interval"),
    "mean_margin": ("fitted", "se_mean", "Mean interval"),
    "prediction_margin": ("fitted", "se_prediction", "Prediction interval"),
}
RELATED_STEPS = {
    "y_mean": ("x_mean",),
    "mean_margin": ("se_prediction", "prediction_margin"),
    "prediction_margin": ("se_mean", "mean_margin"),
    "y_recovered": ("residual",),
    "sse_a": ("residual", "ss_residual"),
}
"""Steps to print with each step: its prerequisites, or alternatives that prevent a hint."""
DF_QUANTITIES = {"df", "df_regression", "df_residual", "other_ms_residual"}


def build_formula_lines(problems: Sequence[SolvedProblem]) -> list[str]:
    """Return the TeX formulas that `problems` need, without duplicates, in sheet order."""
    has_multiple_predictors = any(
        problem.question.evaluator.givens.get("k", 1) != 1 for problem in problems
    )
    hides_df = has_multiple_predictors or any(
        DF_QUANTITIES.intersection(problem.answer_decimal_places) for problem in problems
    )
    symbol_overrides = {"r_squared": "R^2"} if has_multiple_predictors else {}
    line_order: dict[str, int] = {}
    for problem in problems:
        q = problem.question
        symbols = SymbolResolver(
            q.evaluator, q.symbols | symbol_overrides | {"at": f"{{{q.symbols['x']}}}^*"}
        )
        for step in (
            step for step in _iter_required_steps(problem) if step.name in INCLUDED_QUANTITIES
        ):
            for line in _format_step_lines(step, symbols, hides_df):
                line_order.setdefault(
                    q.text.apply_glossary(line), INCLUDED_QUANTITIES.index(step.name)
                )
    return sorted(line_order, key=line_order.__getitem__)


def _iter_required_steps(problem: SolvedProblem) -> Iterator[Step]:
    default_steps = GRAPH_BY_SLOPE_METHOD["deviations"].steps
    for step in problem.required_steps:
        yield step
        yield from (default_steps[name] for name in RELATED_STEPS.get(step.name, ()))
        if step.name == "corrected":
            yield from (
                default_step
                for default_step in default_steps.values()
                if default_step.formula.source == step.formula.source
            )


def _format_step_lines(step: Step, symbols: SymbolResolver, hides_df: bool) -> Iterator[str]:
    name, source = step.name, step.formula.source

    def to_tex(formula: str) -> str:
        return symbols.format_step_formula(Step(f"{name} = {formula}")).tex

    if name in INTERVALS:
        centre, error, label = INTERVALS[name]
        yield rf"\text{{{label}: }} {to_tex(centre)} \pm {to_tex(f't_star * {error}')}"
    elif source in SUBTRACTION_FORMULAS:
        yield f"{to_tex('ss_total')} = {to_tex('ss_regression + ss_residual')}"
    elif name in ("ms_residual", "ms_regression"):
        df = f"df_{name[3:]}" if hides_df else "1" if name == "ms_regression" else "(n - 2)"
        yield f"{to_tex(name)} = {to_tex(f'ss_{name[3:]} / {df}')}"
    elif source.lstrip("-") in ("sqrt(r_squared)", "sqrt(f)"):
        # The student must determine the sign.
        yield rf"{to_tex(name)} = \pm {to_tex(source.lstrip('-'))}"
    elif name == "adj_r_squared":
        yield f"{to_tex(name)} = {to_tex('1 - (1 - r_squared) * df_total / df_residual')}"
    elif name == "f" and "r_squared" in step.formula.inputs:
        numerator = f"{to_tex('r_squared')}/{to_tex('df_regression')}"
        denominator = f"({to_tex('1 - r_squared')})/{to_tex('df_residual')}"
        yield rf"{to_tex(name)} = \frac{{{numerator}}}{{{denominator}}}"
    elif name == "prediction":
        yield f"{to_tex(name)} = {to_tex('intercept + slope * x')}"
    elif source not in EXCLUDED_FORMULAS:
        yield f"{to_tex(name)} = {to_tex(source)}"
