"""The schemas and rendering of a problem file's [[plot]] tables."""

from functools import partial
from math import inf
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, structs

from probgen.engine.builder.printed_values import PlotSummary
from probgen.engine.builder.question import Question
from probgen.engine.content import charts
from probgen.engine.content.coordinate_plots import (
    build_grid_scale,
    coordinate_grid,
    uniform_density,
)
from probgen.engine.content.plot import Axis, Plot
from probgen.engine.formulas.parser import parse_formula
from probgen.engine.numeric import discrete
from probgen.engine.numeric.exact import Column, Real, UndefinedValueError
from probgen.engine.numeric.rounding import find_exact_decimal_places
from probgen.errors import ErrorCode, ProbgenError, prepend_error_location
from probgen.inputs.exam.problem_schema import Parameter
from probgen.inputs.toml_file import SourceLocation, convert_table, normalize_key, resolve_name
from probgen.model.document import Figure, Listing, to_unicode_minus
from probgen.model.plain_text import to_plain_text

BinWidth = Annotated[float, Meta(ge=1e-9, le=1e12)]
LENGTH_LIMITS = Meta(min_length=1, max_length=12)
_TABLE_FIX = "Print the data with table, attach them, or"
HISTOGRAM_SUMMARY = PlotSummary(
    "a histogram",
    f"{_TABLE_FIX} ask for an estimate with a tolerance or options",
    frozenset({"count"}),
)
BOXPLOT_SUMMARY = PlotSummary(
    "a boxplot",
    f"{_TABLE_FIX} ask about the median, the quartiles, min or max",
    frozenset({"median", "lower_quartile", "upper_quartile", "min", "max"}),
    allows_estimates=False,
)
SCATTERPLOT_SUMMARY = HISTOGRAM_SUMMARY._replace(description="a scatterplot", is_lenient=True)
READABLE_INTERVAL_COUNT = 50
"""The number of positions that a student can distinguish along a scatterplot's axis."""
CURVE_SUMMARY = PlotSummary("a normal curve", "Print it, or ask for an estimate with a tolerance")


def _evaluate_scalar(q: Question, formula: Parameter) -> float:
    if not isinstance(formula, str):
        return formula
    parsed = parse_formula(formula)
    value = parsed.compiled(q.evaluator.compute_values(parsed.inputs), None)
    if isinstance(value, Column):
        raise ProbgenError(
            "{formula} is a column, and the plot needs one number there.",
            ErrorCode.INVALID_VALUE,
            formula=formula,
        )
    return float(value)


def _list_formulas(*parameters: Parameter | None) -> list[str]:
    return [parameter for parameter in parameters if isinstance(parameter, str)]


def _list_points(q: Question, x: str, y: str) -> list[tuple[float, float]]:
    xs, ys = (q.quantities.get_column(name).to_floats() for name in (x, y))
    if len(xs) != len(ys):
        raise ProbgenError(
            "{x} and {y} differ in length, so they make no plot.", ErrorCode.INVALID_VALUE, x=x, y=y
        )
    return list(zip(xs, ys, strict=True))


def _summarize_coordinates(q: Question, *names: str) -> dict[str, PlotSummary]:
    """Return a summary of each column in `names` that has more digits than its axis can show."""
    summaries = {}
    for name in names:
        column = q.quantities.get_column(name)
        values, decimal_places = column.to_floats(), find_exact_decimal_places(column, 8)
        resolution = float(max(values) - min(values)) / READABLE_INTERVAL_COUNT
        if decimal_places is None or resolution > 10**-decimal_places:
            summaries[name] = SCATTERPLOT_SUMMARY._replace(resolution=resolution)
    return summaries


def _render_plain_text(q: Question, text: str) -> str:
    return to_plain_text(q.text.render_inline(text))


class PlotSpec(Struct, frozen=True, kw_only=True):
    """The base class of a problem file's [[plot]] tables."""

    id: str = ""
    kind: str = "scatter"
    alt: str = ""
    key_only: Annotated[bool, Meta(description="Only the key prints it.")] = False

    @property
    def is_blank(self) -> bool:
        """Whether it is empty, for the student to draw on."""
        return False

    def list_formulas(self) -> list[str]:
        """Return the formulas that the plot evaluates."""
        return []

    def find_summarized_inputs(self, q: Question) -> dict[str, PlotSummary]:
        """Return the quantities whose values the plot does not show in full."""
        return {}

    def render_plot(self, q: Question) -> Figure | Listing:
        """Return the plot for the values of `q`."""
        raise NotImplementedError

    def render_block(self, q: Question) -> Figure | Listing:
        """Return the rendered plot with its `alt` text."""
        rendered = self.render_plot(q)
        if not (self.alt and isinstance(rendered, Figure)):
            return rendered
        with q.printed.enter_alt_context():
            return structs.replace(rendered, alt=_render_plain_text(q, self.alt))

    def build_block(self, q: Question) -> Figure | Listing:
        """Return the plot for the sheet, and record its quantities as plotted."""
        names = {name for formula in self.list_formulas() for name in parse_formula(formula).inputs}
        block, summaries = self.render_block(q), self.find_summarized_inputs(q)
        q.printed.plotted_names |= names
        q.printed.fully_plotted_names |= names - summaries.keys()
        for name, summary in summaries.items():
            # Several plots of one column show whatever any of them shows.
            previous = q.printed.plot_summaries.get(name, summary)
            q.printed.plot_summaries[name] = summary._replace(
                functions=summary.functions | previous.functions,
                allows_estimates=summary.allows_estimates or previous.allows_estimates,
                is_lenient=summary.is_lenient or previous.is_lenient,
                resolution=min(filter(None, (summary.resolution, previous.resolution)), default=0),
            )
        return block


class ColumnPlotSpec(PlotSpec, frozen=True, kw_only=True):
    """The base class of plots of the column `x`."""

    x: str
    x_label: str = ""

    def list_formulas(self) -> list[str]:
        return [self.x]

    def get_x_values(self, q: Question) -> list[float]:
        """Return the column `x` as floats."""
        return list(q.quantities.get_column(self.x).to_floats())

    def get_x_label(self, q: Question) -> str:
        """Return `x_label` as plain text, defaulting to the column's name."""
        return _render_plain_text(q, self.x_label or self.x)

    def compute_resolution(self, q: Question) -> float:
        """Return the unit of the last decimal place of the column `x`, at least 1e-8."""
        decimal_places = find_exact_decimal_places(q.quantities.get_column(self.x), 8)
        return float(10 ** -(8 if decimal_places is None else decimal_places))


class ScatterplotSpec(ColumnPlotSpec, frozen=True, kw_only=True):
    """A scatterplot of `y` against `x`, with an optional line."""

    y: str
    y_label: str = ""
    line: tuple[str, str] | None = None
    """The formulas for the line's intercept and slope."""

    def list_formulas(self) -> list[str]:
        return [self.x, self.y, *(self.line or ())]

    def find_summarized_inputs(self, q: Question) -> dict[str, PlotSummary]:
        return _summarize_coordinates(q, self.x, self.y)

    def render_plot(self, q: Question) -> Figure:
        points = _list_points(q, self.x, self.y)
        xs, ys = zip(*points, strict=True)
        x_label, y_label = self.get_x_label(q), _render_plain_text(q, self.y_label or self.y)
        plot = Plot(Axis(x_label, xs, 8), Axis(y_label, ys, 8)).dots(points)
        if self.line:
            plot.line(_evaluate_scalar(q, self.line[0]), _evaluate_scalar(q, self.line[1]))
        return plot.figure(f"Scatterplot of {y_label} against {x_label}.")


class HistogramSpec(ColumnPlotSpec, frozen=True, kw_only=True):
    """A histogram of `x`, with an optional bin `width`."""

    width: BinWidth | None = None

    def _compute_bin_width(self, q: Question) -> float:
        values = self.get_x_values(q)
        return self.width or charts.round_step(
            max(values) - min(values), 9, self.compute_resolution(q)
        )

    def find_summarized_inputs(self, q: Question) -> dict[str, PlotSummary]:
        bin_width = self._compute_bin_width(q)
        if bin_width <= self.compute_resolution(q):
            return {}
        return {self.x: HISTOGRAM_SUMMARY._replace(resolution=bin_width)}

    def render_plot(self, q: Question) -> Figure:
        return charts.histogram(
            self.get_x_values(q), self._compute_bin_width(q), self.get_x_label(q)
        )


class DotplotSpec(ColumnPlotSpec, frozen=True, kw_only=True):
    """A dot plot of the column `x`."""

    def render_plot(self, q: Question) -> Figure:
        return charts.dotplot(self.get_x_values(q), self.compute_resolution(q), self.get_x_label(q))


class StemplotSpec(ColumnPlotSpec, frozen=True, kw_only=True):
    """A stem-and-leaf plot of the column `x`, printed as text."""

    def __post_init__(self) -> None:
        if self.alt:
            raise ValueError("a stemplot is printed as text, so it takes no alt")

    def render_plot(self, q: Question) -> Listing:
        return charts.stemplot(
            self.get_x_values(q), self.compute_resolution(q), self.get_x_label(q)
        )


class BarChartSpec(ColumnPlotSpec, frozen=True, kw_only=True):
    """A bar chart with the heights `x` and the category labels `names`."""

    names: Annotated[list[str], LENGTH_LIMITS]
    y_label: str = "Count"

    def render_plot(self, q: Question) -> Figure:
        heights, names = self.get_x_values(q), [_render_plain_text(q, name) for name in self.names]
        if len(heights) != len(names) or min(heights) < 0:
            raise ProbgenError(
                "{x} must hold a height, of 0 or more, for each bar's name.",
                ErrorCode.INVALID_VALUE,
                x=self.x,
            )
        return charts.bar_chart(
            names, heights, _render_plain_text(q, self.x_label), _render_plain_text(q, self.y_label)
        )


def _summarize_column(column: Column) -> list[float]:
    """Return the whisker ends and quartiles of `column`, then its outliers by the 1.5 IQR rule."""
    q1, q3 = (discrete.compute_quartile(column, is_upper=is_upper) for is_upper in (False, True))
    reach, values = (q3 - q1) * 3 / 2, sorted(column)
    inliers = [value for value in values if q1 - reach <= value <= q3 + reach]
    outliers = [value for value in values if not inliers[0] <= value <= inliers[-1]]
    summary = min(inliers[0], q1), q1, discrete.compute_median(column), q3, max(inliers[-1], q3)
    return [float(value) for value in (*summary, *outliers)]


class BoxplotSpec(PlotSpec, frozen=True, kw_only=True):
    """One or more box plots on a common scale."""

    boxes: Annotated[
        dict[str, Annotated[list[str], Meta(min_length=5, max_length=25)]], Meta(max_length=12)
    ] = {}
    """The formulas for each box's five-number summary, followed by any outliers."""
    columns: Annotated[
        dict[str, str], Meta(max_length=12, description="The column of data for each box.")
    ] = {}
    x_label: str = ""

    def __post_init__(self) -> None:
        if bool(self.boxes) == bool(self.columns):
            raise ValueError("a boxplot needs exactly one of boxes and columns")

    def list_formulas(self) -> list[str]:
        return [formula for box in self.boxes.values() for formula in box] + [
            *self.columns.values()
        ]

    def find_summarized_inputs(self, q: Question) -> dict[str, PlotSummary]:
        summary = BOXPLOT_SUMMARY._replace(is_strict=bool(self.columns))
        return {
            name: summary
            for formula in self.list_formulas()
            for name in parse_formula(formula).inputs
            if isinstance(q.evaluator[name], Column)
        }

    def render_plot(self, q: Question) -> Figure:
        rows = {
            name: [_evaluate_scalar(q, formula) for formula in box]
            for name, box in self.boxes.items()
        } | {
            name: _summarize_column(q.quantities.get_column(column))
            for name, column in self.columns.items()
        }
        if any(row[:5] != sorted(row[:5]) for row in rows.values()):
            raise ProbgenError(
                "a box's five numbers must run from the least to the greatest.",
                ErrorCode.INVALID_VALUE,
            )
        all_values = [value for row in rows.values() for value in row]
        step = charts.round_step(max(all_values) - min(all_values) or 1, 40)
        boxes = [
            charts.BoxplotSummary(_render_plain_text(q, name), row[:5], row[5:])
            for name, row in rows.items()
        ]
        return charts.boxplots(
            boxes,
            charts.ChartScale.from_values(all_values, step, _render_plain_text(q, self.x_label), 1),
        )


class TreeNodeSpec(Struct, frozen=True, kw_only=True):
    """A node of a tree diagram, with its label and probability."""

    text: str
    chance: str = ""


class TreeBranchSpec(TreeNodeSpec, frozen=True, kw_only=True):
    """A first-level node of a tree diagram, with its child nodes."""

    then: Annotated[list[TreeNodeSpec], LENGTH_LIMITS]


class TreeDiagramSpec(PlotSpec, frozen=True, kw_only=True):
    """A two-level probability tree diagram."""

    branches: Annotated[list[TreeBranchSpec], LENGTH_LIMITS]

    def render_plot(self, q: Question) -> Figure:
        def render_node(node: TreeNodeSpec) -> tuple[str, str]:
            return _render_plain_text(q, node.text), _render_plain_text(q, node.chance)

        children = [list(map(render_node, branch.then)) for branch in self.branches]
        return charts.tree(list(map(render_node, self.branches)), children)


class NormalCurveSpec(PlotSpec, frozen=True, kw_only=True):
    """A normal curve, optionally shaded between or outside `low` and `high`."""

    mean: str = "0"
    sd: str = "1"
    low: str | None = None
    high: str | None = None
    shade: Literal["between", "outside"] = "between"

    def __post_init__(self) -> None:
        if self.shade == "outside" and not (self.low or self.high):
            raise ValueError("shade needs low or high, the ends of the shading")

    def list_formulas(self) -> list[str]:
        return list(filter(None, (self.mean, self.sd, self.low, self.high)))

    def find_summarized_inputs(self, q: Question) -> dict[str, PlotSummary]:
        labelled_formulas = filter(None, (self.mean, self.low, self.high))
        labelled = {name for formula in labelled_formulas for name in parse_formula(formula).inputs}
        return {
            name: CURVE_SUMMARY for name in parse_formula(self.sd).inputs if name not in labelled
        }

    def render_plot(self, q: Question) -> Figure:
        mean, sd = _evaluate_scalar(q, self.mean), _evaluate_scalar(q, self.sd)
        low = _evaluate_scalar(q, self.low) if self.low else -inf
        high = _evaluate_scalar(q, self.high) if self.high else inf
        if sd <= 0 or low > high:
            raise ProbgenError(
                "a curve needs an sd above 0, and its low below its high.", ErrorCode.INVALID_VALUE
            )
        spans = [(low, high)] if self.shade == "between" else [(-inf, low), (high, inf)]
        tick_values = [value for value in (low, high, mean) if abs(value) < inf]
        labels = [(value, to_unicode_minus(f"{round(value, 4):.10g}")) for value in tick_values]
        return charts.normal_curve(mean, sd, spans if self.low or self.high else [], labels)


class UniformDensitySpec(PlotSpec, frozen=True, kw_only=True):
    """A uniform density, optionally shaded between or outside `low` and `high`."""

    min: Annotated[Parameter, Meta(description="The least possible value.")] = 0
    max: Annotated[Parameter, Meta(description="The greatest possible value.")] = 1
    low: Parameter | None = None
    high: Parameter | None = None
    shade: Literal["between", "outside"] = "between"
    x_label: str = ""
    height: Annotated[str, Meta(description="The text that labels the density's height.")] = ""

    def __post_init__(self) -> None:
        if self.shade == "outside" and self.low is None and self.high is None:
            raise ValueError("shade needs low or high, the ends of the shading")

    def list_formulas(self) -> list[str]:
        return _list_formulas(self.min, self.max, self.low, self.high)

    def render_plot(self, q: Question) -> Figure:
        minimum, maximum = _evaluate_scalar(q, self.min), _evaluate_scalar(q, self.max)
        low = -inf if self.low is None else _evaluate_scalar(q, self.low)
        high = inf if self.high is None else _evaluate_scalar(q, self.high)
        if minimum >= maximum or low > high:
            raise ProbgenError(
                "a uniform density needs its min below its max, and its low below its high.",
                ErrorCode.INVALID_VALUE,
            )
        spans = [(low, high)] if self.shade == "between" else [(-inf, low), (high, inf)]
        return uniform_density(
            minimum,
            maximum,
            [] if self.low is None and self.high is None else spans,
            _render_plain_text(q, self.x_label),
            _render_plain_text(q, self.height),
        )


class GridSpec(PlotSpec, frozen=True, kw_only=True):
    """A coordinate grid, which is blank unless it has a `curve` or the columns `x` and `y`."""

    x_range: Annotated[tuple[Parameter, Parameter], Meta(description="Its ends.")] = (0, 10)
    y_range: Annotated[tuple[Parameter, Parameter], Meta(description="Its ends.")] = (0, 10)
    x_step: BinWidth | None = None
    y_step: BinWidth | None = None
    x_label: str = ""
    y_label: str = ""
    curve: Annotated[str, Meta(description="A formula in x to draw.")] = ""
    x: Annotated[str, Meta(description="A column of points to draw.")] = ""
    y: str = ""

    def __post_init__(self) -> None:
        if bool(self.x) != bool(self.y):
            raise ValueError("points need both of the columns x and y")

    @property
    def is_blank(self) -> bool:
        return not (self.curve or self.x)

    def list_formulas(self) -> list[str]:
        curve_inputs = parse_formula(self.curve).inputs if self.curve else ()
        names = [self.x, self.y, *(name for name in curve_inputs if name != "x")]
        return [*_list_formulas(*self.x_range, *self.y_range), *filter(None, names)]

    def _evaluate_curve(self, q: Question, x: float) -> float | None:
        formula = parse_formula(self.curve)
        values = {name: q.evaluator.get_scalar(name) for name in formula.inputs if name != "x"}
        try:
            result = formula.evaluate({**values, "x": Real.of(f"{x:.9g}")})
            assert isinstance(result, Real)
            return float(result)
        except (UndefinedValueError, OverflowError):
            return None

    def render_plot(self, q: Question) -> Figure:
        x_scale, y_scale = (
            build_grid_scale(
                _evaluate_scalar(q, low),
                _evaluate_scalar(q, high),
                step,
                _render_plain_text(q, label),
            )
            for (low, high), step, label in (
                (self.x_range, self.x_step, self.x_label),
                (self.y_range, self.y_step, self.y_label),
            )
        )
        points = _list_points(q, self.x, self.y) if self.x else []
        function = partial(self._evaluate_curve, q) if self.curve else None
        return coordinate_grid(x_scale, y_scale, points, function)


PLOT_SPEC_CLASSES: dict[str, type[PlotSpec]] = {
    "scatter": ScatterplotSpec,
    "histogram": HistogramSpec,
    "bar": BarChartSpec,
    "dotplot": DotplotSpec,
    "stemplot": StemplotSpec,
    "boxplot": BoxplotSpec,
    "tree": TreeDiagramSpec,
    "curve": NormalCurveSpec,
    "uniform": UniformDensitySpec,
    "grid": GridSpec,
}


def parse_plot_spec(table: dict[str, Any], location: SourceLocation) -> PlotSpec:
    """Return the validated spec for one [[plot]] table, selected by its `kind`."""
    kind = next((value for key, value in table.items() if normalize_key(key) == "kind"), "scatter")
    with prepend_error_location(location):
        spec_class = PLOT_SPEC_CLASSES[resolve_name("kind of plot", str(kind), PLOT_SPEC_CLASSES)]
    return convert_table(table, spec_class, location)
