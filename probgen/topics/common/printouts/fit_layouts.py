"""Each statistical package's layout of a fitted linear model."""

import re
from collections.abc import Callable

from probgen.engine.numeric.exact import Real
from probgen.engine.numeric.rounding import (
    Numeral,
    format_fixed,
)
from probgen.model.document import Block, Listing, Row
from probgen.topics.common.base.notation import Software
from probgen.topics.common.printouts.cells import (
    CellFormatter,
    OutputCell,
    format_integer,
    format_p_value,
    make_fixed_formatter,
    make_general_formatter,
    omit_leading_zero,
)
from probgen.topics.common.printouts.linear_fit import FitPrintoutFormatter
from probgen.topics.common.printouts.tables import CellRows, align_columns, build_output_table


def format_excel_output(printout: FitPrintoutFormatter) -> list[Block]:
    """Return `printout` in the layout of Excel's regression tool."""
    general = make_general_formatter(6)
    names = {
        "multiple_r": "Multiple R",
        "r_squared": "R Square",
        "adj_r_squared": "Adjusted R Square",
        "s": "Standard Error",
        "n": "Observations",
    }
    statistics = [
        [label, printout.format_cell(name, general, label)] for name, label in names.items()
    ]
    anova = printout.format_anova_rows(
        "Residual", general, make_general_formatter(5), make_general_formatter(3)
    )
    coefficients = printout.format_coefficient_rows(
        "Intercept", [general, general, make_general_formatter(5), make_general_formatter(3)]
    )
    return [
        Row(
            (
                build_output_table("Regression Statistics", [], statistics),
                build_output_table(
                    "ANOVA", ["Source", "df", "SS", "MS", "F", "Significance F"], anova
                ),
            )
        ),
        build_output_table(
            "", ["Term", "Coefficients", "Standard Error", "t Stat", "P-value"], coefficients
        ),
    ]


def format_spss_output(printout: FitPrintoutFormatter) -> list[Block]:
    """Return `printout` in the layout of SPSS."""

    def make_spss_formatter(formatter: CellFormatter) -> CellFormatter:
        def format_value(value: Real) -> OutputCell:
            text, numeral = formatter(value)
            return OutputCell(omit_leading_zero(text), numeral)

        return format_value

    three_decimals = make_spss_formatter(make_fixed_formatter(3, 2))
    p = make_spss_formatter(format_p_value)
    names = {
        "multiple_r": "R",
        "r_squared": "R Square",
        "adj_r_squared": "Adjusted R Square",
        "s": "Std. Error of the Estimate",
    }
    summary = [[printout.format_cell(name, three_decimals, label) for name, label in names.items()]]
    anova = [
        [name, ss, df, *rest]
        for name, df, ss, *rest in printout.format_anova_rows(
            "Residual", three_decimals, three_decimals, p
        )
    ]
    coefficients = printout.format_coefficient_rows(
        "(Constant)", [three_decimals, three_decimals, three_decimals, p]
    )
    header = ["Model", "B", "Std. Error", "t", "Sig."]
    # With one predictor, Beta is r itself, which a part may ask for.
    if "r" not in printout.blanks:
        header.insert(3, "Beta")
        for row, coefficient in zip(coefficients, printout.fit.coefficients, strict=True):
            row.insert(3, three_decimals(coefficient.beta).text if coefficient.name else "")
    return [
        build_output_table("Model Summary", list(names.values()), summary, first_alignment="r"),
        build_output_table(
            "ANOVA", ["Model", "Sum of Squares", "df", "Mean Square", "F", "Sig."], anova
        ),
        build_output_table(
            f"Coefficients (Dependent Variable: {printout.response})",
            header,
            coefficients,
        ),
    ]


def format_minitab_output(printout: FitPrintoutFormatter) -> list[Block]:
    """Return `printout` in the layout of Minitab."""

    def format_percent(value: Real) -> OutputCell:
        return OutputCell(f"{format_fixed(value * 100, 2)}%", Numeral.from_value(value, 4))

    two_decimals, estimate = make_fixed_formatter(2), make_fixed_formatter(2, 4)
    coefficients = printout.format_coefficient_rows(
        "Constant", [estimate, estimate, two_decimals, format_p_value]
    )
    summary = [
        printout.format_cell("s", make_fixed_formatter(2, 6), "S"),
        printout.format_cell("r_squared", format_percent, "R-sq"),
        printout.format_cell("adj_r_squared", format_percent, "R-sq(adj)"),
    ]
    anova = printout.format_anova_rows("Error", estimate, two_decimals, format_p_value)
    lines = [
        "Coefficients",
        *align_columns([["Term", "Coef", "SE Coef", "T-Value", "P-Value"], *coefficients]),
        "",
        "Model Summary",
        *align_columns([["S", "R-sq", "R-sq(adj)"], summary], first_alignment=">"),
        "",
        "Analysis of Variance",
        *align_columns([["Source", "DF", "Adj SS", "Adj MS", "F-Value", "P-Value"], *anova]),
    ]
    return [Listing(tuple(lines))]


def format_r_output(printout: FitPrintoutFormatter) -> list[Block]:
    """Return `printout` in the layout of R's `summary.lm`."""

    def format_r_p_value(value: Real) -> OutputCell:
        return OutputCell("<2e-16") if value < 2e-16 else make_general_formatter(3, "e")(value)

    four_digits, estimate = make_general_formatter(4), make_fixed_formatter(4, 4)
    coefficients = printout.format_coefficient_rows(
        "(Intercept)", [estimate, estimate, make_fixed_formatter(3), format_r_p_value]
    )
    for row in coefficients[1:]:
        row[0] = re.sub(r"\W+", ".", row[0].split(" (")[0]).strip(".")
    df = printout.format_cell("df_residual", format_integer)
    k = printout.format_cell("df_regression", format_integer)
    r_squared = printout.format_cell("r_squared", four_digits, "Multiple R-squared")
    adjusted = printout.format_cell("adj_r_squared", four_digits, "Adjusted R-squared")
    s = printout.format_cell("s", four_digits, "Residual standard error")
    lines = [
        "Coefficients:",
        *align_columns([["", "Estimate", "Std. Error", "t value", "Pr(>|t|)"], *coefficients]),
        "",
        f"Residual standard error: {s} on {df} degrees of freedom",
        f"Multiple R-squared: {r_squared},  Adjusted R-squared: {adjusted}",
        f"F-statistic: {printout.format_cell('f', four_digits)} on {k} and {df} DF,  p-value: "
        f"{printout.format_cell('p_overall', format_r_p_value)}",
    ]
    return [Listing(tuple(lines))]


def format_ti_84_output(printout: FitPrintoutFormatter) -> list[Block]:
    """Return `printout` in the layout of the TI-84's LinRegTTest."""
    ten_digits = make_general_formatter(10)
    intercept, slope = printout.fit.coefficients
    lines = [
        "LinRegTTest",
        "y=a+bx",
        "β≠0 and ρ≠0",
        f"t={printout.format_cell('t', ten_digits, value=slope.t)}",
        f"p={printout.format_cell('p', ten_digits, value=slope.p)}",
        f"df={printout.format_cell('df_residual', format_integer)}",
        f"a={printout.format_cell('intercept', ten_digits, value=intercept.value)}",
        f"b={printout.format_cell('slope', ten_digits, value=slope.value)}",
        f"s={printout.format_cell('s', ten_digits, 's')}",
        f"r²={printout.format_cell('r_squared', ten_digits)}",
        f"r={printout.format_cell('r', ten_digits, value=slope.beta)}",
    ]
    return [Listing(tuple(lines))]


def format_unusual_observations(rows: CellRows) -> Block:
    """Return Minitab's listing of unusual observations."""
    header = ["Obs", "y", "Fit", "Resid", "Std Resid", ""]
    return Listing(
        ("Fits and Diagnostics for Unusual Observations", *align_columns([header, *rows]))
    )


def format_residual_listing(software: Software, rows: CellRows) -> Block:
    """Return a table of predicted values and residuals in the layout of `software`."""
    if software == "excel":
        return build_output_table(
            "Residual Output", ["Observation", "Predicted y", "Residuals"], rows, "r"
        )
    return build_output_table("", ["Observation", "Predicted", "Residual"], rows, "r")


PROGRAMS: dict[Software, tuple[str, Callable[[FitPrintoutFormatter], list[Block]]]] = {
    "excel": ("Excel", format_excel_output),
    "spss": ("SPSS", format_spss_output),
    "minitab": ("Minitab", format_minitab_output),
    "r": ("R", format_r_output),
    "ti-84": ("a TI-84", format_ti_84_output),
}
