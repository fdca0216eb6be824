"""The `sums-of-squares` problem type: residuals, sums of squares, r² and s."""

from typing import Annotated, Literal

from msgspec import Meta

from probgen.engine.builder.problem_type import problem_type
from probgen.engine.builder.quantities import ConstraintError
from probgen.engine.builder.question import Question
from probgen.model.document import Figure
from probgen.topics.common.base.library import Library
from probgen.topics.common.base.options import DataOptions
from probgen.topics.regression.model import formulas
from probgen.topics.regression.parts import common, exhibits
from probgen.topics.regression.sampling.options import (
    ManualSampleSize,
    StandInOption,
    StrengthOption,
)
from probgen.topics.regression.sampling.strength import R_RANGES
from probgen.topics.regression.sampling.study import Study
from probgen.topics.regression.sampling.x_values import (
    select_observation,
)

TABLE_COLUMNS = ("fitted", "residuals", "residuals2")


class SumsOfSquaresOptions(DataOptions, frozen=True, kw_only=True):
    """Options of the `sums-of-squares` problem type."""

    n: ManualSampleSize = 6
    strength: StrengthOption = "strong"
    stand_in: StandInOption = False
    explained_from: Annotated[
        Literal["subtraction", "fitted"],
        Meta(description="Find the explained sum of squares by subtraction, or by its definition."),
    ] = "subtraction"


@problem_type("How well the line fits")
def sums_of_squares(q: Question, options: SumsOfSquaresOptions, library: Library) -> None:
    """Fitted values and residuals, the three sums of squares, r², r and s."""
    study = Study(q, options, library)
    study.draw(R_RANGES[options.strength])
    study.require_raw_data()
    q.formulas(
        formulas.build_signed_root_step("r", "r_squared", study.is_negative, decimal_places=3)
    )
    if study.slope_method == "sd":
        # The line is given, so the slope must not be derived from r.
        q.formulas(formulas.GRAPH_BY_SLOPE_METHOD["deviations"].steps["slope"])

    study.tell("The {{term.line}} is {{close_line}}.")
    figure = exhibits.render_scatterplot(study, line=True)
    q.show(
        *exhibits.lay_out_data_with_figure(
            study, figure, TABLE_COLUMNS if q.parts.is_requested("table") else ()
        ),
        key=exhibits.lay_out_data_with_figure(study, figure),
    )

    q.written(
        "table",
        "Complete the table of fitted values, residuals {{sym.residual}} and squared residuals.",
        "As in the table for these {{n}} {{cases}}, or as one's own line gives."
        if study.is_computed_earlier("slope")
        else "As in the table for these {{n}} {{cases}}, or as near as the printed line gives.",
        ["The fitted values", "The residuals, as observed minus fitted, and their squares"],
        room=None,
        working=TABLE_COLUMNS,
    )
    _ask_residual_sketch(study)
    q.number("ss_residual", "Find the sum of squared residuals, {{sym.ss_residual}}.")
    q.number("ss_total", "Find the total sum of squares, {{sym.ss_total}}.")
    if options.explained_from == "fitted":
        q.formulas(formulas.REGRESSION_FROM_FITTED)
        q.number(
            "ss_regression",
            "From the fitted values, find the sum of squares that the line explains, "
            "{{sym.ss_regression}}.",
        )
    else:
        q.number(
            "ss_regression",
            "Find the sum of squares that the line explains, {{sym.ss_regression}}.",
        )
    q.written(
        "ss_meaning",
        "Say what {{sym.ss_total}} and {{sym.ss_residual}} each measure here.",
        "The first measures how much the {{y.name}} varies around its mean. "
        "The second measures how much it still varies around the line.",
        ["Variation around the mean", "Variation around the line"],
        default=False,
    )
    q.number("r_squared", "Find {{sym.r_squared}}.")
    common.ask_r_squared_meaning(study)
    q.number("r", "Find the {{term.correlation}}, {{sym.r}}.")
    q.number("ms_residual", "Find the {{residual_row}} mean square, {{sym.ms_residual}}.")
    q.number("s", "Find the {{term.s}}, {{sym.s}}.")
    common.ask_residual_sd_meaning(study)


def _ask_residual_sketch(study: Study) -> None:
    q = study.q
    select_observation(study)
    if q.parts.is_requested("gap", default=False) and not q["residual"]:
        raise ConstraintError('for the part "gap", some point must lie off the line')

    def render_annotated_plot() -> Figure:
        x, y, fitted = (float(q[name]) for name in ("x_observed", "y_observed", "fitted_observed"))
        plot = exhibits.add_fitted_line(
            study, exhibits.create_plot(study).dots(exhibits.list_points(study))
        )
        plot.curve([(x, y), (x, fitted)]).dots([(x, y)], ring=True)
        return plot.figure("The scatterplot, with a vertical segment from the point to the line.")

    q.written(
        "gap",
        "On the plot, draw the residual of the point $({{x_observed}}, {{y_observed}})$. "
        "What does its sign tell you?",
        "It is the vertical gap. It is positive: the observed {{y.name}} is above the prediction."
        if q["residual"] > 0
        else "It is the vertical gap. It is negative: the observed {{y.name}} is below the "
        "prediction.",
        ["A vertical segment from the point to the line", "Links the sign to above or below"],
        key=[render_annotated_plot],
        default=False,
    )
