"""The functions available in formulas, with their validation, evaluation and printing."""

import ast
import re
from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any, Literal, Protocol

from msgspec import Struct

from probgen.engine.formulas.printed_expression import (
    Precedence,
    PrintedExpression,
    format_number,
    join_terms,
)
from probgen.engine.numeric import discrete, special_functions, table_lookup
from probgen.engine.numeric.exact import Column, Real, UndefinedValueError, Value
from probgen.engine.numeric.rounding import format_trimmed, round_intermediate, round_value
from probgen.errors import ErrorCode, ProbgenError, format_count

MAX_DECIMAL_PLACES = 60


class ExpressionPrinter(Protocol):
    """The interface through which a formula function prints its arguments."""

    is_numeric: bool

    def format_name(self, name: str, /) -> PrintedExpression | list[PrintedExpression]:
        """Return the symbol or value of `name`, or a list of cells for a column's values."""

    def format_node(self, node: ast.expr) -> PrintedExpression:
        """Return the printed form of `node`."""

    def format_inline(self, node: ast.expr) -> PrintedExpression:
        """Return `node` printed on one line, for a subscript or an exponent."""

    def format_node_value(self, node: ast.expr) -> PrintedExpression:
        """Return the value of `node` if it has at most 6 decimal places, else `node` inline."""


class FormulaFunction(Struct, frozen=True, eq=False):
    """A function that formulas can call, with its implementation and TeX template."""

    name: str
    apply: Callable[..., Value]
    tex: str
    """The TeX template, with #0, #1 and #2 for the arguments."""
    precedence: Precedence = Precedence.ATOM
    is_arithmetic: bool = False
    """Whether its result has a closed form that a basic calculator can verify."""
    is_exact: bool = False
    """Whether its result has a closed form although it is not basic arithmetic."""
    table_variants: tuple[Callable[..., Value], ...] = ()
    """Implementations that give the values which a student reads from a printed table."""

    def validate_arguments(self, arguments: Sequence[ast.expr]) -> None:
        """Raise `ProbgenError` if `arguments` do not match the function's signature."""
        if len(arguments) != (arity := self.tex.count("#")):
            raise ProbgenError(
                "{name}() takes {argument_count}.",
                ErrorCode.INVALID_VALUE,
                name=self.name,
                argument_count=format_count(arity, "argument"),
            )

    def format_argument(self, printer: ExpressionPrinter, node: ast.expr) -> PrintedExpression:
        """Return the printed form of the argument `node`."""
        return (
            printer.format_node(node)
            if self.is_arithmetic or self.is_exact
            else printer.format_inline(node)
        )

    def format_call(
        self, printer: ExpressionPrinter, arguments: Sequence[ast.expr]
    ) -> PrintedExpression:
        """Return the printed form of a call with `arguments`."""
        printed_arguments = [self.format_argument(printer, node) for node in arguments]
        tex = re.sub(r"#(\d)", lambda match: printed_arguments[int(match[1])].tex, self.tex)
        return PrintedExpression(
            tex,
            f"{self.name}({','.join(argument.plain for argument in printed_arguments)})",
            self.precedence,
        )

    def is_substitution_shown(self, has_long_column: bool) -> bool:
        """Return whether the key prints the call with its values substituted."""
        return True


class SumFunction(FormulaFunction, frozen=True):
    """The `sum` function, which is printed as Σ or as the sum of a column's cells."""

    def validate_arguments(self, arguments: Sequence[ast.expr]) -> None:
        super().validate_arguments(arguments)
        if not isinstance(arguments[0], ast.Name):
            raise ProbgenError(
                "sum() takes a column's name, so that the key can print the column. Write "
                '"squares = x**2", then "total = sum(squares)".',
                ErrorCode.INVALID_VALUE,
            )

    def format_call(
        self, printer: ExpressionPrinter, arguments: Sequence[ast.expr]
    ) -> PrintedExpression:
        terms = printer.format_name(ast.unparse(arguments[0]))
        if isinstance(terms, PrintedExpression):
            inner = terms.ensure_precedence(Precedence.PRODUCT)
            return PrintedExpression(
                rf"{{\textstyle\sum}} {inner.tex}", inner.plain, Precedence.PRODUCT
            )
        return _format_sum(terms)

    def is_substitution_shown(self, has_long_column: bool) -> bool:
        return not has_long_column


def _format_sum(terms: Sequence[PrintedExpression]) -> PrintedExpression:
    return reduce(lambda total, term: join_terms(total, "+", term), terms)


class ColumnFunction(FormulaFunction, frozen=True):
    """A function from a column to a scalar, printed without listing the column's cells."""

    def validate_arguments(self, arguments: Sequence[ast.expr]) -> None:
        super().validate_arguments(arguments)
        if not isinstance(arguments[0], ast.Name):
            raise ProbgenError(
                "{name}() takes a column's name first.", ErrorCode.INVALID_VALUE, name=self.name
            )

    def format_call(
        self, printer: ExpressionPrinter, arguments: Sequence[ast.expr]
    ) -> PrintedExpression:
        cells = printer.format_name(ast.unparse(arguments[0]))
        if isinstance(cells, PrintedExpression):
            return super().format_call(printer, arguments)
        return self.format_substituted_call(printer, cells, arguments)

    def format_substituted_call(
        self,
        printer: ExpressionPrinter,
        cells: list[PrintedExpression],
        arguments: Sequence[ast.expr],
    ) -> PrintedExpression:
        """Return the printed form of a call whose column has the values `cells`."""
        other_arguments = (printer.format_node_value(node).plain for node in arguments[1:])
        cells_by_value = {Real.of(cell.plain): cell for cell in cells}
        value = self.apply(Column.of(cell.plain for cell in cells), *map(Real.of, other_arguments))
        assert isinstance(value, Real)
        return cells_by_value.get(value) or format_number(format_trimmed(value, MAX_DECIMAL_PLACES))

    def is_substitution_shown(self, has_long_column: bool) -> bool:
        return not has_long_column


class SumOfSquaresFunction(ColumnFunction, frozen=True):
    """The `squares` function: the sum of a column's squared deviations from a value."""

    def format_substituted_call(
        self,
        printer: ExpressionPrinter,
        cells: list[PrintedExpression],
        arguments: Sequence[ast.expr],
    ) -> PrintedExpression:
        deviations = (
            join_terms(cell, "-", printer.format_node(arguments[1])).wrap_in_parentheses()
            for cell in cells
        )
        return _format_sum(
            [
                PrintedExpression(f"{deviation.tex}^{{2}}", f"{deviation.plain}**2")
                for deviation in deviations
            ]
        )


class ExtremumFunction(ColumnFunction, frozen=True):
    """The `min` or `max` function, of columns, of scalars, or of each cell and scalars."""

    def validate_arguments(self, arguments: Sequence[ast.expr]) -> None:
        if not arguments or (len(arguments) == 1 and not isinstance(arguments[0], ast.Name)):
            raise ProbgenError(
                "{name}() takes a column's name, or two or more numbers.",
                ErrorCode.INVALID_VALUE,
                name=self.name,
            )

    def format_call(
        self, printer: ExpressionPrinter, arguments: Sequence[ast.expr]
    ) -> PrintedExpression:
        if len(arguments) == 1:
            return super().format_call(printer, arguments)
        terms: list[PrintedExpression] = []
        for node in arguments:
            is_name = isinstance(node, ast.Name)
            term = printer.format_name(ast.unparse(node)) if is_name else printer.format_node(node)
            terms += term if isinstance(term, list) else [term]
        tex, plain, _ = zip(*terms, strict=True)
        return PrintedExpression(
            self.tex.replace("#0", r",\,".join(tex)), f"{self.name}({','.join(plain)})"
        )


class StatisticFunction(ColumnFunction, frozen=True):
    """A statistic of columns that a calculator gives in one step, so the key shows no working."""

    def validate_arguments(self, arguments: Sequence[ast.expr]) -> None:
        FormulaFunction.validate_arguments(self, arguments)
        if not all(isinstance(argument, ast.Name) for argument in arguments):
            raise ProbgenError(
                "{name}() takes only the names of columns.", ErrorCode.INVALID_VALUE, name=self.name
            )

    def is_substitution_shown(self, has_long_column: bool) -> bool:
        return False


class RoundFunction(FormulaFunction, frozen=True):
    """The `round` function, of a value and optionally its decimal places."""

    def validate_arguments(self, arguments: Sequence[ast.expr]) -> None:
        if len(arguments) not in (1, 2):
            raise ProbgenError(
                "round() takes a value, and then its decimals: round(x, 2).",
                ErrorCode.INVALID_VALUE,
            )

    def format_call(
        self, printer: ExpressionPrinter, arguments: Sequence[ast.expr]
    ) -> PrintedExpression:
        tex, plain, _ = zip(*map(printer.format_node, arguments), strict=True)
        return PrintedExpression(
            self.tex.replace("#0", r",\,".join(tex)), f"round({','.join(plain)})"
        )


class DistributionFunction(FormulaFunction, frozen=True, eq=False):
    """A function of a distribution, whose arguments are a value and then its parameters."""

    table: Literal["t", "f", "z", "z*", "chi2", "binomial"] = "z"


class CriticalValueFunction(DistributionFunction, frozen=True):
    """An inverse distribution function, of a tail area and then the degrees of freedom."""

    def format_argument(self, printer: ExpressionPrinter, node: ast.expr) -> PrintedExpression:
        # Print the area as a table lists it: 0.025, not 0.05/2.
        return (
            printer.format_node_value(node) if printer.is_numeric else printer.format_inline(node)
        )


def vectorize_function(function: Callable[[Real], Real]) -> Callable[[Value], Value]:
    """Return a wrapper that applies `function` to a scalar, or to each cell of a column."""
    return lambda value: value.map(function) if isinstance(value, Column) else function(value)


def restrict_to_scalars(function: Callable[..., Any]) -> Callable[..., Any]:
    """Return a wrapper of `function` that raises `UndefinedValueError` for a column."""

    def apply_to_scalars(*values: Value) -> Any:
        if any(isinstance(value, Column) for value in values):
            raise UndefinedValueError("it needs a single number where it has a column")
        return function(*values)

    return apply_to_scalars


def _sum_column(column: Value) -> Real:
    if not isinstance(column, Column):
        raise UndefinedValueError("sum() needs a column of numbers")
    return column.sum()


def _create_df_table_variants(
    compute_critical: Callable[..., Real],
) -> tuple[Callable[..., Value], ...]:
    return tuple(map(restrict_to_scalars, table_lookup.create_df_lookups(compute_critical)))


def _create_sum_of_squares_function(decimal_places: int | None) -> Callable[[Value, Value], Real]:
    """Return a sum-of-squares function that rounds each term to `decimal_places`, if set."""

    def sum_squares(values: Value, centre: Value) -> Real:
        squares = discrete.compute_squared_deviations(values, centre)
        return _sum_column(
            squares if decimal_places is None else round_intermediate(squares, decimal_places, 3)
        )

    return sum_squares


def _create_rounded_variants(function: Callable[..., Real]) -> tuple[Callable[..., Value]]:
    return (
        restrict_to_scalars(
            lambda *values: round_value(function(*values), table_lookup.AREA_DECIMAL_PLACES)
        ),
    )


def _compute_variance(values: Value, decimal_places: int | None = None) -> Real:
    """Return the sample variance, with the mean and the result rounded to `decimal_places`."""
    variance = discrete.compute_covariance(values, values, decimal_places)
    return variance if decimal_places is None else round_intermediate(variance, decimal_places, 3)


def _compute_sd(values: Value, decimal_places: int | None = None) -> Real:
    return _compute_variance(values, decimal_places).sqrt()


def _compute_correlation(x: Value, y: Value, decimal_places: int | None = None) -> Real:
    x_sd, y_sd = (_compute_sd(values, decimal_places) for values in (x, y))
    if decimal_places is not None:
        x_sd, y_sd = (round_intermediate(sd, decimal_places, 3) for sd in (x_sd, y_sd))
    return discrete.compute_covariance(x, y, decimal_places) / (x_sd * y_sd)


_STATISTICS = (
    *(
        StatisticFunction(
            name,
            implementation,
            tex,
            is_exact=True,
            table_variants=tuple(
                partial(implementation, decimal_places=count) for count in (2, 3, 4)
            ),
        )
        for name, implementation, tex in (
            ("var", _compute_variance, r"\mathrm{var}(#0)"),
            ("sd", _compute_sd, r"\mathrm{sd}(#0)"),
            ("cov", discrete.compute_covariance, r"\mathrm{cov}(#0,\,#1)"),
            ("corr", _compute_correlation, r"\mathrm{corr}(#0,\,#1)"),
        )
    ),
    StatisticFunction("mean", discrete.compute_mean, r"\mathrm{mean}(#0)", is_exact=True),
    ColumnFunction(
        "count",
        lambda values: Real.of(len(discrete.require_column(values))),
        r"\mathrm{count}(#0)",
        is_exact=True,
    ),
    *(
        ColumnFunction(
            name, partial(discrete.compute_quartile, is_upper=is_upper), tex, is_exact=True
        )
        for name, is_upper, tex in (
            ("lower_quartile", False, "Q_1(#0)"),
            ("upper_quartile", True, "Q_3(#0)"),
        )
    ),
)
_EXACT_FUNCTIONS = (
    *_STATISTICS,
    RoundFunction("round", discrete.round_to_places, r"\mathrm{round}(#0)", is_exact=True),
    FormulaFunction(
        "floor", vectorize_function(discrete.floor), r"\lfloor #0 \rfloor", is_exact=True
    ),
    FormulaFunction("ceil", vectorize_function(discrete.ceil), r"\lceil #0 \rceil", is_exact=True),
    FormulaFunction(
        "comb", restrict_to_scalars(discrete.count_combinations), r"\binom{#0}{#1}", is_exact=True
    ),
    ExtremumFunction("min", partial(discrete.find_extremum, min), r"\min(#0)", is_exact=True),
    ExtremumFunction("max", partial(discrete.find_extremum, max), r"\max(#0)", is_exact=True),
    ColumnFunction("item", discrete.get_column_item, "{#0}_{#1}", is_arithmetic=True),
    ColumnFunction("ordered", discrete.get_order_statistic, "{#0}_{(#1)}", is_arithmetic=True),
    ColumnFunction("median", discrete.compute_median, r"\text{median}(#0)", is_exact=True),
    ColumnFunction("most_common", discrete.compute_mode, r"\text{mode}(#0)", is_exact=True),
    SumOfSquaresFunction(
        "squares",
        _create_sum_of_squares_function(None),
        r"{\textstyle\sum} (#0 - #1)^{2}",
        precedence=Precedence.PRODUCT,
        is_arithmetic=True,
        table_variants=tuple(map(_create_sum_of_squares_function, (2, 3, 4))),
    ),
    *(
        DistributionFunction(
            name,
            restrict_to_scalars(implementation),
            tex,
            is_exact=True,
            table_variants=_create_rounded_variants(implementation),
            table="binomial",
        )
        for name, implementation, tex in (
            ("binom_pmf", discrete.compute_binomial_pmf, r"P(\mathrm{Bin}(#1,\,#2) = #0)"),
            ("binom_cdf", discrete.compute_binomial_cdf, r"P(\mathrm{Bin}(#1,\,#2) \le #0)"),
        )
    ),
)
_ALL_FUNCTIONS = (
    *_EXACT_FUNCTIONS,
    FormulaFunction(
        "sqrt", vectorize_function(Real.sqrt), r"\sqrt{#0}", Precedence.POWER, is_arithmetic=True
    ),
    FormulaFunction("abs", abs, r"\left|#0\right|", is_arithmetic=True),
    SumFunction("sum", _sum_column, r"\sum #0", is_arithmetic=True),
    FormulaFunction("ln", vectorize_function(special_functions.ln), r"\ln(#0)"),
    FormulaFunction("log10", vectorize_function(special_functions.log10), r"\log_{10}(#0)"),
    FormulaFunction("exp", vectorize_function(special_functions.exp), r"e^{#0}", Precedence.POWER),
    DistributionFunction(
        "t_tail",
        restrict_to_scalars(special_functions.compute_t_tail),
        r"P(T_{#1} > #0)",
        table="t",
    ),
    DistributionFunction(
        "f_tail",
        restrict_to_scalars(special_functions.compute_f_tail),
        r"P(F_{#1,\,#2} > #0)",
        table="f",
    ),
    DistributionFunction(
        "z_tail",
        restrict_to_scalars(special_functions.compute_z_tail),
        r"P(Z > #0)",
        table_variants=(
            restrict_to_scalars(table_lookup.look_up_z_tail),
            restrict_to_scalars(table_lookup.look_up_clamped_z_tail),
        ),
    ),
    DistributionFunction(
        "z_below",
        restrict_to_scalars(lambda z: special_functions.compute_z_tail(-z)),
        r"P(Z < #0)",
        table_variants=(
            restrict_to_scalars(table_lookup.look_up_z_cdf),
            restrict_to_scalars(table_lookup.look_up_clamped_z_cdf),
        ),
    ),
    CriticalValueFunction(
        "z_cut",
        restrict_to_scalars(special_functions.compute_z_critical),
        r"z_{#0}",
        table_variants=tuple(
            restrict_to_scalars(table_lookup.create_z_critical_lookup(tie_rule))
            for tie_rule in range(3)
        ),
        table="z*",
    ),
    CriticalValueFunction(
        "z_quantile",
        restrict_to_scalars(lambda area: -special_functions.compute_z_critical(area)),
        r"(z \text{ with area } #0 \text{ below it})",
        table_variants=tuple(
            restrict_to_scalars(table_lookup.create_z_quantile_lookup(tie_rule))
            for tie_rule in range(3)
        ),
    ),
    DistributionFunction(
        "chi2_tail",
        restrict_to_scalars(special_functions.compute_chi2_tail),
        r"P(\chi^2_{#1} > #0)",
        table="chi2",
    ),
    CriticalValueFunction(
        "t_upper",
        restrict_to_scalars(special_functions.compute_t_critical),
        r"t_{#0,\,#1}",
        table_variants=_create_df_table_variants(special_functions.compute_t_critical),
        table="t",
    ),
    CriticalValueFunction(
        "f_upper",
        restrict_to_scalars(special_functions.compute_f_critical),
        r"F_{#0,\,#1,\,#2}",
        table_variants=_create_df_table_variants(special_functions.compute_f_critical),
        table="f",
    ),
    CriticalValueFunction(
        "z_upper",
        restrict_to_scalars(special_functions.compute_z_critical),
        r"z_{#0}",
        table_variants=(
            restrict_to_scalars(table_lookup.floor_z_critical),
            restrict_to_scalars(table_lookup.ceil_z_critical),
        ),
    ),
    CriticalValueFunction(
        "chi2_upper",
        restrict_to_scalars(special_functions.compute_chi2_critical),
        r"\chi^2_{#0,\,#1}",
        table_variants=_create_df_table_variants(special_functions.compute_chi2_critical),
        table="chi2",
    ),
    # Records of 0.1.0 have this in their formulas.
    FormulaFunction("table_df", restrict_to_scalars(table_lookup.floor_table_df), "#0"),
)
FUNCTIONS = {function.name: function for function in _ALL_FUNCTIONS}
