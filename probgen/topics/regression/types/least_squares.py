"""The `least-squares` problem type: fit and use a line from raw data."""

from probgen.engine.builder.problem_type import problem_type
from probgen.engine.builder.question import Question
from probgen.topics.common.base.library import Library
from probgen.topics.common.base.options import DataOptions, PredictionPoint
from probgen.topics.regression.parts import common, exhibits
from probgen.topics.regression.sampling.options import ManualSampleSize, StrengthOption
from probgen.topics.regression.sampling.strength import R_RANGES
from probgen.topics.regression.sampling.study import Study
from probgen.topics.regression.sampling.x_values import select_observation

TABLE_COLUMNS = {
    "deviations": ("dx", "dy", "dx2", "dxdy"),
    "sums": ("x2", "xy"),
    "sd": ("dx2", "dy2", "dxdy"),
}


class LeastSquaresOptions(DataOptions, frozen=True, kw_only=True):
    """Options of the `least-squares` problem type."""

    n: ManualSampleSize = 6
    strength: StrengthOption = "strong"
    at: PredictionPoint = None


@problem_type("The least-squares line")
def least_squares(q: Question, options: LeastSquaresOptions, library: Library) -> None:
    """From raw data to the line, a prediction, a residual, and what the coefficients mean."""
    study = Study(q, options, library)
    study.draw(R_RANGES[options.strength])
    slope_method = study.slope_method
    q.symbols["ss_total"] = q.symbols["syy"]
    columns = [name for name in TABLE_COLUMNS[slope_method] if not study.is_computed_earlier(name)]
    asks_plot = q.parts.is_requested("plot", default=False)

    study.tell()
    empty_grid = exhibits.create_plot(study).figure("Empty axes for the scatterplot.")
    figure = empty_grid if asks_plot else exhibits.render_scatterplot(study)
    q.show(
        *exhibits.lay_out_data_with_figure(
            study, figure, columns if q.parts.is_requested("table", bool(columns)) else ()
        ),
        key=exhibits.lay_out_data_with_figure(
            study, exhibits.render_scatterplot(study, line=True, means=asks_plot)
        ),
    )

    q.number("x_mean", "Find {{sym.x_mean}}, the mean of {{sym.x}}.")
    q.number("y_mean", "Find {{sym.y_mean}}, the mean of {{sym.y}}.")
    q.written(
        "table",
        "Complete the table.",
        "As in the table for these {{n}} {{cases}}.",
        ["The deviations, from the means as they were found", "The squares and products"]
        if slope_method == "deviations"
        else ["The squares", "The products"],
        room=None,
        working=columns,
        default=bool(columns),
    )
    uses_sums = slope_method != "sd"
    q.number("sxx", "Find {{sym.sxx}}.", default=uses_sums)
    q.number("sxy", "Find {{sym.sxy}}.", default=uses_sums)
    q.number("sx", "Find the standard deviation of {{sym.x}}, {{sym.sx}}.", default=not uses_sums)
    q.number("sy", "Find the standard deviation of {{sym.y}}, {{sym.sy}}.", default=not uses_sums)
    q.number("r", "Find the {{term.correlation}}, {{sym.r}}.", default=not uses_sums)
    common.ask_fitted_line(study)
    q.written(
        "plot",
        "Plot the data on the axes, mark the point $({{sym.x_mean}}, {{sym.y_mean}})$, and draw "
        "the line.",
        "As in the plot above. The line {{line}} passes through the ringed point $({{x_mean}}, "
        "{{y_mean}})$.",
        ["The points in place", "A straight line through the point of means, with the right slope"],
        room=None,
        default=False,
    )
    common.ask_prediction(study)
    select_observation(study)
    common.ask_residual(study)
    common.ask_slope_meaning(study)
    common.ask_intercept_meaning(study)
