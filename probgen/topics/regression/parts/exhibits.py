"""The tables and plots that regression problems show."""

from collections.abc import Callable, Mapping, Sequence
from math import sqrt

from probgen.engine.content.plot import Axis, Plot
from probgen.engine.formulas.graph import Evaluator
from probgen.engine.numeric.rounding import format_column
from probgen.engine.solutions.accepted_ranges import MAX_MANUAL_ROW_COUNT
from probgen.engine.solutions.worked_steps import MAX_GIVEN_DECIMAL_PLACES
from probgen.errors import ErrorCode, PartId, ProbgenError
from probgen.model.document import Block, Figure, Row, Table, Text, to_unicode_minus
from probgen.topics.common.base import markdown_tables
from probgen.topics.regression.sampling.study import Study

ANOVA_HEADER = ("Source", "df", "Sum of squares", "Mean square", "$F$")
MAX_SIDE_BY_SIDE_ROWS = 12
MAX_COUNTABLE_POINTS = 30
MAX_HORIZONTAL_VALUES = 9
MAX_LINE_LENGTH = 66


def build_anova_table(study: Study, format_cell: Callable[[str], str]) -> Table:
    """Return the ANOVA table. `format_cell` maps a quantity's name to its Markdown."""
    rows = [
        ["Regression", *map(format_cell, ("df_regression", "ss_regression", "ms_regression", "f"))],
        [
            "{{term.residual_row}}",
            *map(format_cell, ("df_residual", "ss_residual", "ms_residual")),
            "",
        ],
        ["Total", format_cell("df_total"), format_cell("ss_total"), "", ""],
    ]
    return markdown_tables.table(study.q, "lrrrr", ANOVA_HEADER, rows)


def _is_data_printed_earlier(study: Study) -> bool:
    study.require_raw_data()
    return bool(study.series_root)


def _format_data_columns(study: Study) -> list[list[Text]]:
    if len(study.sample.x) > MAX_MANUAL_ROW_COUNT:
        suggestion = (
            "Give each student a sample of them"
            if study.dataset
            else f"Lower n to {MAX_MANUAL_ROW_COUNT} or less"
        )
        raise ProbgenError(
            "this problem prints its data, and {row_count} rows are too many to work by hand. "
            "{suggestion}, or set a data-lab.",
            ErrorCode.LIMIT_EXCEEDED,
            row_count=len(study.sample.x),
            suggestion=suggestion,
        )
    return [
        [(to_unicode_minus(cell),) for cell in study.q.printed.format_cells(name)] for name in "xy"
    ]


def build_vertical_data_table(study: Study, blanks: Sequence[str] = ()) -> Table:
    """Return a table with one row per case, and an empty column for each of `blanks`."""
    header = tuple(
        study.q.text.render_inline(f"{{{{sym.{name}}}}}") for name in ("x", "y", *blanks)
    )
    rows = tuple(
        (*pair, *[()] * len(blanks)) for pair in zip(*_format_data_columns(study), strict=True)
    )
    if blanks:
        return Table("c" * len(header), header, rows, style="form")
    return Table("r" * len(header), header, rows)


def _build_blank_table(study: Study, blanks: Sequence[str]) -> Table:
    """Return a table of the x values, with empty cells for each quantity in `blanks`."""
    xs = [
        (to_unicode_minus(cell),)
        for cell in format_column(study.sample.x, MAX_GIVEN_DECIMAL_PLACES)
    ]
    if len(xs) > MAX_MANUAL_ROW_COUNT:
        raise ProbgenError(
            '{row_count} rows are too many to work by hand. Leave out "{part}".',
            ErrorCode.LIMIT_EXCEEDED,
            part=PartId("table"),
            row_count=len(xs),
        )
    header = tuple(study.q.text.render_inline(f"{{{{sym.{name}}}}}") for name in ("x", *blanks))
    if len(xs) > MAX_HORIZONTAL_VALUES:
        return Table("c" * len(header), header, tuple((x, *[()] * len(blanks)) for x in xs), "form")
    rows = tuple((name, *[()] * len(xs)) for name in header[1:])
    return Table("c" * (len(xs) + 1), (header[0], *xs), rows, "form")


def build_horizontal_data_tables(study: Study) -> list[Block]:
    """Return the data with one column per case, split into tables that fit the page.

    The list is empty if an earlier problem printed the data.
    """
    if _is_data_printed_earlier(study):
        return []
    columns = _format_data_columns(study)
    max_cell_width = max(len(cell) for name in "xy" for cell in study.q.printed.format_cells(name))
    case_count = len(columns[0])
    table_count = -(-case_count // max(1, MAX_LINE_LENGTH // (max_cell_width + 2)))
    chunk_size = -(-case_count // table_count)
    x, y = study.q.text.render_inline("{{sym.x}}"), study.q.text.render_inline("{{sym.y}}")
    chunks = [
        [column[start : start + chunk_size] for column in columns]
        for start in range(0, case_count, chunk_size)
    ]
    return [Table("l" + "r" * len(xs), (), ((x, *xs), (y, *ys)), style="grid") for xs, ys in chunks]


def lay_out_data_with_figure(
    study: Study, figure: Figure, blanks: Sequence[str] = ()
) -> list[Block]:
    """Return the data table and `figure`, side by side if they fit.

    Data that an earlier problem printed are omitted. `blanks` names the columns to fill in.
    """
    if _is_data_printed_earlier(study):
        new_blanks = [name for name in blanks if not study.is_computed_earlier(name)]
        return [_build_blank_table(study, new_blanks), figure] if new_blanks else [figure]
    max_cell_width = max(len(cell[0]) for column in _format_data_columns(study) for cell in column)  # type: ignore[arg-type]
    if len(study.sample.x) <= MAX_SIDE_BY_SIDE_ROWS and max_cell_width < 7:
        return [Row((build_vertical_data_table(study, blanks), figure))]
    return (
        [build_vertical_data_table(study, blanks), figure]
        if blanks
        else [*build_horizontal_data_tables(study), figure]
    )


def create_plot(
    study: Study, *extra_y: float, width: int = 72, height: int = 50, title: str = ""
) -> Plot:
    """Return an empty plot whose axes cover the sample and the values in `extra_y`."""
    x = Axis(study.x.heading, study.sample.x.to_floats(), 8)
    y = Axis(study.y.heading, [*study.sample.y.to_floats(), *extra_y], 8)
    return Plot(x, y, width, height, title)


def create_unlabelled_plot(
    xs: Sequence[float], ys: Sequence[float], size: int, title: str = ""
) -> Plot:
    """Return an empty plot without tick labels, for questions about shape alone."""
    return Plot(Axis("x", xs, 0), Axis("y", ys, 0), size, min(size, 50), title)


def add_interval_bands(study: Study, plot: Plot, evaluator: Evaluator) -> Plot:
    """Add the confidence band (solid) and the prediction band (dashed), and return `plot`."""
    low, high = float(study.sample.x.min()), float(study.sample.x.max())
    xs = [low + (high - low) * index / 20 for index in range(21)]
    for new_case in (0, 1):
        for side in (-1, 1):
            plot.curve(
                ((x, compute_band_limit(evaluator, x, side, new_case)) for x in xs),
                dashed=bool(new_case),
            )
    return plot


def compute_band_limit(evaluator: Evaluator, x: float, side: int, new_case: int) -> float:
    """Return the lower (`side` = -1) or upper (`side` = 1) limit of a band at `x`.

    `new_case` is 1 for the prediction band and 0 for the confidence band.
    """
    b0, b1, mean, sxx, n, s, t = (
        float(evaluator.get_scalar(name))
        for name in ("intercept", "slope", "x_mean", "sxx", "n", "s", "t_star")
    )
    return b0 + b1 * x + side * t * s * sqrt(new_case + 1 / n + (x - mean) ** 2 / sxx)


def render_band_plot(study: Study, width: int = 90) -> Figure:
    """Return a figure of the fitted line with its confidence and prediction bands."""
    evaluator, x = study.q.evaluator, study.sample.x
    band_limits = [
        compute_band_limit(evaluator, float(end), side, 1)
        for end in (x.min(), x.max())
        for side in (-1, 1)
    ]
    plot = add_fitted_line(study, create_plot(study, *band_limits, width=width, height=58))
    alt_text = (
        "The fitted line, between a narrow confidence band and a wide, dashed prediction band."
    )
    return add_interval_bands(study, plot, evaluator).figure(alt_text)


def list_points(study: Study) -> list[tuple[float, float]]:
    """Return the sample's (x, y) pairs, which must be distinct up to MAX_COUNTABLE_POINTS."""
    pairs = list(zip(study.sample.x.to_floats(), study.sample.y.to_floats(), strict=True))
    # If the points are few enough to count, all n must be visible.
    is_valid = len(pairs) > MAX_COUNTABLE_POINTS or len(set(pairs)) == len(pairs)
    study.q.require(is_valid, "no two points of a plot may coincide")
    return pairs


def render_error_dotplots(errors: Mapping[str, Sequence[float]]) -> Figure:
    """Return two dot plots on a common scale, labelled with the keys of `errors`."""
    all_errors = [error for row_errors in errors.values() for error in row_errors]
    plot = Plot(Axis("Observed − predicted", all_errors, 0), Axis("", [0.5, 2.9], 0), 110, 32)
    for height, (name, row_errors) in zip((2, 0.7), errors.items(), strict=True):
        plot.dots(
            ((error, height) for error in row_errors), small=len(row_errors) > MAX_COUNTABLE_POINTS
        )
        plot.label((plot.x.low, height + 0.6), name)
    return plot.figure(f"Two rows of dots on one scale: {', and '.join(errors).lower()}.")


def add_fitted_line(study: Study, plot: Plot) -> Plot:
    """Add the least-squares line to `plot`, and return `plot`."""
    return plot.line(float(study.q["intercept"]), float(study.q["slope"]))


def build_alt_text(study: Study, extra: str = "") -> str:
    """Return alt text that names the variables and `extra`, without revealing the pattern."""
    count, x, y = len(study.sample.x), study.x, study.y
    cases = f"{count} {study.scenario.cases}"
    if extra:
        return (
            f"Scatterplot of {y.name_without_article} against {x.name_without_article} for "
            f"{cases}, with {extra}."
        )
    return f"Scatterplot of {y.name_without_article} against {x.name_without_article} for {cases}."


def render_scatterplot(
    study: Study, *, line: bool = False, means: bool = False, width: int = 72, height: int = 50
) -> Figure:
    """Return the sample's scatterplot, optionally with the fitted line and point of means."""
    plot = create_plot(study, width=width, height=height).dots(list_points(study))
    if line:
        add_fitted_line(study, plot)
    if means:
        plot.dots([(float(study.q["x_mean"]), float(study.q["y_mean"]))], ring=True)
    figure = plot.figure(build_alt_text(study, "the fitted line" if line else ""))
    if study.series_root:
        study.q.text.redundant_blocks.append(figure)
    return figure
