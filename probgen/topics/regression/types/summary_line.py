"""The `summary-line` problem type: fit a line from summary statistics."""

from typing import Annotated, Literal

from msgspec import Meta

from probgen.engine.builder.problem_type import problem_type
from probgen.engine.builder.question import Question
from probgen.topics.common.base.library import Library
from probgen.topics.common.base.markdown_tables import build_summary_table
from probgen.topics.common.base.options import VARIED_SIZE_DESCRIPTION, DataOptions, PredictionPoint
from probgen.topics.regression.model import formulas
from probgen.topics.regression.parts import common
from probgen.topics.regression.sampling.options import ExtrapolatesOption, StrengthOption
from probgen.topics.regression.sampling.strength import R_RANGES
from probgen.topics.regression.sampling.study import Study
from probgen.topics.regression.sampling.summary_statistics import set_summary_statistic_givens

SUMS = ("sum_x", "sum_y", "sum_x2", "sum_y2", "sum_xy")


class SummaryLineOptions(DataOptions, frozen=True, kw_only=True):
    """Options of the `summary-line` problem type."""

    more_parts_with = (("given", "sums"),)

    n: Annotated[int, Meta(ge=8, le=200, description=VARIED_SIZE_DESCRIPTION)] = 20
    extrapolates: ExtrapolatesOption = None
    strength: StrengthOption = "strong"
    at: PredictionPoint = None
    given: Annotated[
        Literal["means", "sums"] | None,
        Meta(description="Means, SDs and r, or the raw sums. By default the notation decides."),
    ] = None


@problem_type("A line from summary statistics")
def summary_line(q: Question, options: SummaryLineOptions, library: Library) -> None:
    """The line from means, SDs and r, or from sums; a prediction, r² and extrapolation."""
    study = Study(q, options, library)
    study.vary_sample_size()
    study.draw(R_RANGES[options.strength])
    uses_sums = (options.given or study.slope_method) == "sums"

    if uses_sums:
        q.symbols["ss_total"] = q.symbols["syy"]
        q.quantities.replace_givens(
            n=q["n"], **{name: study.sample_evaluator.get_scalar(name) for name in SUMS}
        )
        q.formulas(
            *formulas.FROM_SUMS,
            formulas.GRAPH_BY_SLOPE_METHOD["sums"].steps["slope"],
            formulas.GRAPH_BY_SLOPE_METHOD["sums"].steps["r"],
            formulas.R_SQUARED_FROM_R,
        )
        names = SUMS
    else:
        set_summary_statistic_givens(study, R_RANGES[options.strength])
        names = ("x_mean", "sx", "y_mean", "sy", "r")
    study.tell("The {{x.name}} ran from {{x.range}}.")
    q.show(build_summary_table(q, names))

    if uses_sums:
        q.number("sxx", "Find {{sym.sxx}}.")
        q.number("sxy", "Find {{sym.sxy}}.")
    common.ask_fitted_line(study)
    common.ask_prediction(study)
    q.number("r_squared", "Find {{sym.r_squared}}.")
    common.ask_r_squared_meaning(study, default=False)
    common.ask_slope_meaning(study, default=False)
    common.ask_extrapolation(study, options.extrapolates)
