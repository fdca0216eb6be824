"""A fitted linear model, and the formatting of its values as the cells of a printout."""

from collections.abc import Mapping, Sequence

from msgspec import Struct, field

from probgen.engine.formulas.graph import Evaluator
from probgen.engine.numeric.exact import Column, Real
from probgen.engine.numeric.rounding import Numeral, compute_decimal_places
from probgen.topics.common.printouts.cells import (
    CellFormatter,
    format_integer,
    make_fixed_formatter,
)


class Coefficient(Struct, frozen=True):
    """One estimated coefficient, with its standard error and t test."""

    name: str
    value: Real
    se: Real
    t: Real
    p: Real
    beta: Real
    """The standardized coefficient."""


class LinearFit(Struct, frozen=True):
    """A fitted linear model: its coefficients, summary statistics and predictors."""

    coefficients: Sequence[Coefficient]
    """The coefficients, starting with the intercept."""
    summary: Evaluator
    predictors: Sequence[Column]


class FitPrintoutFormatter(Struct):
    """A formatter of a fit's output that records the printed values for use as givens."""

    fit: LinearFit
    response: str
    x_index: int
    """The index of the coefficient whose cells are named slope, se_slope, t and p."""
    blanks: Mapping[str, str]
    """The replacement text for each hidden quantity."""
    visible: dict[str, Numeral] = field(default_factory=dict)
    labels: dict[str, str] = field(default_factory=dict)
    has_blanks: bool = False

    def format_cell(
        self, name: str, formatter: CellFormatter, label: str = "", value: Real | None = None
    ) -> str:
        """Return the text of the cell for the quantity `name`, and record its printed value."""
        if name in self.blanks:
            self.has_blanks = True
            return self.blanks[name]
        text, numeral = formatter(self.fit.summary.get_scalar(name) if value is None else value)
        if name and numeral:
            self.visible.setdefault(name, numeral)
            self.labels.setdefault(name, label)
        return text

    def format_coefficient_cells(
        self, index: int, formatters: Sequence[CellFormatter]
    ) -> list[str]:
        """Return the estimate, standard error, t and p cells of coefficient `index`."""
        names = {
            0: ("intercept", "se_intercept", "t_intercept", ""),
            self.x_index: ("slope", "se_slope", "t", "p"),
        }.get(index, (f"slope_{index}", "", "", ""))
        coefficient: Coefficient = self.fit.coefficients[index]
        values = (coefficient.value, coefficient.se, coefficient.t, coefficient.p)
        return [
            self.format_cell(name, formatter, value=value)
            for name, formatter, value in zip(names, formatters, values, strict=True)
        ]

    def format_coefficient_rows(
        self, intercept_label: str, formatters: Sequence[CellFormatter]
    ) -> list[list[str]]:
        """Return one labelled row of cells for each coefficient."""
        return [
            [coefficient.name or intercept_label, *self.format_coefficient_cells(index, formatters)]
            for index, coefficient in enumerate(self.fit.coefficients)
        ]

    def format_anova_rows(
        self, error_label: str, squares: CellFormatter, f: CellFormatter, p: CellFormatter
    ) -> list[list[str]]:
        """Return the ANOVA rows: source, df, sum of squares, mean square, F and p."""
        residual = self.fit.summary.get_scalar("ss_residual")
        if residual * 100 < self.fit.summary.get_scalar("ss_total"):
            # With a near-perfect fit, the usual digits would not determine the residual's row.
            squares = make_fixed_formatter(compute_decimal_places(residual, 6))

        def format_df_and_ss(source: str) -> list[str]:
            return [
                self.format_cell(f"df_{source}", format_integer),
                self.format_cell(f"ss_{source}", squares),
            ]

        test = [self.format_cell("f", f), self.format_cell("p_overall", p)]
        return [
            [
                "Regression",
                *format_df_and_ss("regression"),
                self.format_cell("ms_regression", squares),
                *test,
            ],
            [
                error_label,
                *format_df_and_ss("residual"),
                self.format_cell("ms_residual", squares),
                "",
                "",
            ],
            ["Total", *format_df_and_ss("total"), "", "", ""],
        ]
