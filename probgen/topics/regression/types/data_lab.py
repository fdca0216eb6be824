"""The `data-lab` problem type: analyse a CSV dataset in statistical software."""

from typing import Annotated, ClassVar

from msgspec import Meta

from probgen.engine.builder.problem_type import problem_type
from probgen.engine.builder.question import Question
from probgen.engine.content.interpolation import join_sentences
from probgen.topics.common.base.library import Library
from probgen.topics.common.base.options import (
    Alpha,
    Confidence,
    DataOptions,
    InferenceFlag,
    NumberStyle,
    Outcome,
    PredictionPoint,
)
from probgen.topics.common.inference import parts as inference
from probgen.topics.regression.model import formulas
from probgen.topics.regression.parts import common, exhibits
from probgen.topics.regression.sampling.shape_detection import MIN_SIZE_FOR_CURVATURE
from probgen.topics.regression.sampling.strength import R_RANGES, Strength
from probgen.topics.regression.sampling.study import Study
from probgen.topics.regression.sampling.x_values import (
    require_within_y_bounds,
)

NEGLIGIBLE_R = 0.25
NO_CURVATURE = "The plot shows no clear bend."
TOO_FEW_POINTS = "There are too few points to judge the form."
MEAN_INTERVAL = "confidence interval for the mean when the {{x.name}} is {{at|x.amount}}"
PREDICTION_INTERVAL = "prediction interval when the {{x.name}} is {{at|x.amount}}"


class DataLabOptions(DataOptions, frozen=True, kw_only=True):
    """Options of the `data-lab` problem type."""

    can_follow: ClassVar[bool] = False

    n: Annotated[int, Meta(ge=50, le=500, description="The number of observations.")] = 80
    numbers: NumberStyle = "realistic"
    strength: Annotated[
        Strength,
        Meta(description="How close the fit is. Unset, it is weak where the test must fail."),
    ] = "moderate"
    inference: InferenceFlag = True
    alpha: Alpha = 0.05
    confidence: Confidence = 0.95
    outcome: Outcome = None
    at: PredictionPoint = None


@problem_type("Data lab")
def data_lab(q: Question, options: DataLabOptions, library: Library) -> None:
    """A larger dataset, as a CSV file for each student, to analyse in software."""
    study = Study(q, options, library)
    has_inference, r_range, is_significant = options.inference, R_RANGES[options.strength], None
    if (
        q.parts.is_requested("decision", has_inference)
        or q.parts.is_requested("conclusion", has_inference)
    ) and not study.dataset:
        r_range, is_significant = common.resolve_r_range_and_outcome(
            study, options.strength, options.outcome, options.alpha
        )
    study.draw(r_range)
    q.formulas(formulas.REGRESSION_FROM_SUMS, formulas.RESIDUAL_BY_SUBTRACTION)
    # Without a significant slope, three decimals of r² would be two digits.
    q.formulas(formulas.LARGE_SAMPLE_GRAPH.steps["r_squared"].copy_with_decimal_places(4))
    # Answers derived from a two-digit slope would need a wide tolerance.
    q.formulas(q.evaluator.graph.steps["slope"].copy_with_decimal_places(3))
    q.given(alpha=options.alpha, confidence=options.confidence)
    q.printed.attach_columns(x=study.x.heading, y=study.y.heading)

    study.tell(
        "Use software to fit a line to the data in your file.",
        study.assumption_sentence if has_inference else "",
    )
    q.written(
        "describe",
        join_sentences(
            "Hand in a scatterplot, and describe the relationship's direction, form and strength.",
            common.STRENGTH_DEFINITIONS,
        ),
        join_sentences(
            "The correlation between {{x.bare}} and {{y.bare}} is {{strength}} and {{direction}}.",
            study.model_violation_warning
            or (NO_CURVATURE if len(study.sample.x) >= MIN_SIZE_FOR_CURVATURE else TOO_FEW_POINTS),
        ),
        [
            "{{sym.x}} on the horizontal axis",
            "Direction, form and strength, in context; “little or no association” is right too"
            if abs(q["r"]) < NEGLIGIBLE_R
            else "Direction, form and strength, in context",
        ],
        key=[lambda: exhibits.render_scatterplot(study, line=True)],
    )
    common.ask_fitted_line(study)
    common.ask_slope_meaning(study)
    q.number("r", "Find the {{term.correlation}}.")
    q.number("r_squared", "Find {{sym.r_squared}}.")
    common.ask_r_squared_meaning(study)
    q.number("s", "Find the {{term.s}}, {{sym.s}}.")
    common.ask_prediction(study)
    q.number("se_slope", "Find the slope's standard error.", default=has_inference)
    q.number("t", "Find the slope's $t$ statistic.", default=has_inference)
    if is_significant is not None:
        common.require_unambiguous_outcome(study, is_significant, asks_p=False)
    common.ask_t_decision(study, common.SLOPE_TEST_PHRASE, default=has_inference)
    common.ask_conclusion(study, common.LINEAR_RELATIONSHIP, "t", default=has_inference)
    inference.ask_interval(q, "slope", common.SLOPE_INTERVAL, default=has_inference)
    inference.ask_interval(q, "mean", MEAN_INTERVAL, default=False)
    if q.parts.is_requested("prediction_low", False) or q.parts.is_requested(
        "prediction_high", False
    ):
        require_within_y_bounds(study, "prediction_low", "prediction_high")
    inference.ask_interval(q, "prediction", PREDICTION_INTERVAL, default=False)
    common.ask_causation(study)
