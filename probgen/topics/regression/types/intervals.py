"""The `intervals` problem type: confidence and prediction intervals at a given x."""

from typing import Annotated, Literal

from msgspec import Meta

from probgen.engine.builder.part_drafts import Option
from probgen.engine.builder.problem_type import VERDICT, problem_type
from probgen.engine.builder.question import Question
from probgen.model.document import Figure
from probgen.topics.common.base.library import Library
from probgen.topics.common.base.markdown_tables import build_summary_table
from probgen.topics.common.base.options import Confidence, DataOptions, PredictionPoint, VariedSize
from probgen.topics.common.inference import parts as inference
from probgen.topics.regression.parts import exhibits
from probgen.topics.regression.sampling.options import StandInOption
from probgen.topics.regression.sampling.study import Study
from probgen.topics.regression.sampling.x_values import (
    choose_prediction_x,
    require_within_y_bounds,
)

AT_INSTRUCTION = "Work at ${{sym.at}} = {{at}}$."
ESTIMATION_TARGETS = {
    "mean": "the average {{y.name}} of all {{cases}} whose {{x.name}} is {{at|x.amount}}",
    "single": "the {{y.name}} of one new {{case}}, when the {{x.name}} is {{at|x.amount}}",
}


class IntervalsOptions(DataOptions, frozen=True, kw_only=True):
    """Options of the `intervals` problem type."""

    n: VariedSize = 12
    at: PredictionPoint = None
    stand_in: StandInOption = False
    confidence: Confidence = 0.95
    need: Annotated[
        Literal["mean", "single"] | None,
        Meta(description="What the first part wants a range for. By default it varies."),
        VERDICT,
    ] = None


@problem_type("Confidence and prediction intervals")
def intervals(q: Question, options: IntervalsOptions, library: Library) -> None:
    """Both intervals at a given x, which one a question needs, and their bands."""
    study = Study(q, options, library)
    study.vary_sample_size()
    study.draw()
    study.summarise("slope", "intercept", "x_mean", "sxx", "s")
    q.given(at=choose_prediction_x(study), confidence=options.confidence)
    q.symbols["at"] = f"{{{q.symbols['x']}}}^*"
    if options.at is None:
        q.require("(at - x_mean)**2 / sxx > 0.4 / n", "the new x must not be close to the mean")
    require_within_y_bounds(study, "prediction_low", "prediction_high")

    # A custom opening may state the value, but it does not define the symbol.
    study.tell(
        "The {{term.line}} is {{line}}.",
        "" if q.opening.is_deferred else AT_INSTRUCTION,
        study.assumption_sentence,
    )
    if q.opening.is_deferred:
        q.show(AT_INSTRUCTION)
    q.show(build_summary_table(q, ("n", "x_mean", "sxx", "s")))
    need = options.need or q.varied("need", list(ESTIMATION_TARGETS))[0]
    q.words["value_to_estimate"] = lambda: q.text.render_inline(ESTIMATION_TARGETS[need])
    q.choice(
        "which",
        "Someone wants a range for {{value_to_estimate}}. Which interval answers that?",
        [
            Option("A confidence interval for the mean", need == "mean", "It covers an average."),
            Option("A prediction interval", need == "single", "It covers one new case."),
            Option("A confidence interval for the slope", why="It covers a rate of change."),
        ],
    )
    q.number("prediction", "Find the predicted value, {{sym.fitted}}, at {{sym.at}}.")
    q.number(
        "t_star",
        "Find the multiplier {{sym.t_star}} for {{confidence|percent}} confidence.",
        default=not (
            q.series.preceding and q.series.preceding.asked_values.get("t_critical") == q["t_star"]
        ),
    )
    q.number(
        "mean_margin",
        "Find the margin of error of the {{confidence|percent}} confidence interval for the mean.",
        default=False,
    )
    inference.ask_interval(q, "mean", "confidence interval for the mean at {{sym.at}}")
    q.number(
        "prediction_margin",
        "Find the margin of error of the {{confidence|percent}} prediction interval.",
        default=False,
    )
    inference.ask_interval(q, "prediction", "prediction interval at {{sym.at}}")
    q.written(
        "wider",
        "Explain why the prediction interval is wider than the confidence interval for the mean.",
        "Both allow for error in the fitted line. The prediction interval is wider because it "
        "also allows for the scatter of individual {{cases}} around the mean.",
        ["One is for a single case, and the other for a mean", "Single cases vary around the mean"],
    )
    q.written(
        "bands",
        "Sketch the confidence band and the prediction band around the line, and label them.",
        "Both curve away from the line and are narrowest at ${{sym.x_mean}} = {{x_mean}}$. The "
        "prediction band (dashed) lies outside the confidence band.",
        ["Curved, and narrowest at the mean", "The prediction band outside"],
        room=None,
        exhibit=[lambda: _render_unscaled_line(study)],
        key=[lambda: exhibits.render_band_plot(study)],
    )


def _render_unscaled_line(study: Study) -> Figure:
    """Return a plot of the line without tick labels, which would reveal the prediction."""
    slope_sign = -1 if study.is_negative else 1
    plot = exhibits.create_unlabelled_plot([-1, 1], [-2, 2], 70).line(0, slope_sign * 0.8)
    plot.curve([(0, plot.y.low), (0, 0)], dashed=True).label((0, -1.8), "mean of x")
    return plot.figure("The fitted line on axes without numbers, with the mean of x marked.")
