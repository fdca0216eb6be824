"""Least squares with any number of predictors, in exact arithmetic."""

from collections.abc import Sequence
from typing import Any

from probgen.engine.formulas.graph import Evaluator, Step
from probgen.engine.numeric import special_functions
from probgen.engine.numeric.exact import Column, Real, UndefinedValueError
from probgen.topics.common.printouts.linear_fit import Coefficient, LinearFit
from probgen.topics.regression.model import formulas

_SUMMARY = formulas.GRAPH_BY_SLOPE_METHOD["deviations"].copy_with_steps(
    formulas.MEAN_SQUARE_FROM_DF,
    Step("df = df_residual"),
    Step("multiple_r = sqrt(r_squared)"),
    Step("p_overall = f_tail(f, df_regression, df_residual)"),
)


def _invert_matrix(products: Sequence[Sequence[Any]]) -> list[list[Any]]:
    """Return the inverse of the cross-product matrix, computed with the sweep operator.

    Each pivot is a column's residual sum of squares on the preceding columns.
    """
    rows = [list(row) for row in products]
    for index in range(len(rows)):
        if not (pivot := rows[index][index]):
            raise UndefinedValueError("the predictors are collinear")
        rows[index][index] = 1
        pivot_row = rows[index] = [cell / pivot for cell in rows[index]]
        for row in (row for row in rows if row is not pivot_row):
            factor, row[index] = row[index], 0
            row[:] = [
                cell - factor * pivot_row_cell
                for cell, pivot_row_cell in zip(row, pivot_row, strict=True)
            ]
    return rows


def fit_least_squares(predictors: dict[str, Column], y: Column) -> LinearFit:
    """Return the least-squares fit of `y` on `predictors`, with an intercept."""
    n = len(y)
    design = [Column([1] * n, 1), *predictors.values()]
    column_count = len(design)
    products = [[(a * b).sum().rational for b in design] for a in design]
    inverse = _invert_matrix(products)
    totals = [(column * y).sum().rational for column in design]
    estimates = [Real(sum(a * b for a, b in zip(row, totals, strict=True))) for row in inverse]
    fitted = design[0] * estimates[0]
    for column, value in zip(design[1:], estimates[1:], strict=True):
        fitted += column * value
    givens = {"n": Real.of(n), "k": Real.of(column_count - 1)}
    summary = Evaluator(_SUMMARY, {"y": y, "fitted": fitted, **givens}, {})

    coefficients = []
    for index, (name, value) in enumerate(zip(["", *predictors], estimates, strict=True)):
        se = summary.get_scalar("s") * Real(inverse[index][index]).sqrt()
        sum_of_squares = Real(products[index][index] - products[0][index] ** 2 / n)
        beta = value * (sum_of_squares / summary.get_scalar("ss_total")).sqrt()
        p = special_functions.compute_t_tail(abs(value / se), summary.get_scalar("df")) * 2
        coefficients.append(Coefficient(name, value, se, value / se, p, beta))
    return LinearFit(coefficients, summary, design[1:])
