"""The regression sampler for an instructor's problem files."""

from typing import Annotated, Literal

from msgspec import Meta

from probgen.engine.builder.question import Question
from probgen.topics.common.base.library import Library
from probgen.topics.common.base.options import DataOptions, PredictionPoint
from probgen.topics.common.base.topic import TopicSampler
from probgen.topics.regression.model.formulas import GRAPH_BY_SLOPE_METHOD
from probgen.topics.regression.sampling import series
from probgen.topics.regression.sampling.options import StrengthOption
from probgen.topics.regression.sampling.strength import R_RANGES
from probgen.topics.regression.sampling.study import Study
from probgen.topics.regression.sampling.x_values import (
    choose_prediction_x,
)

SummaryQuantity = Literal[
    "x_mean", "y_mean", "sx", "sy", "r", "sxx", "sxy", "slope", "intercept", "s",
    "ss_total", "ss_regression", "ss_residual",
]  # fmt: skip


class RegressionSampleOptions(DataOptions, frozen=True, kw_only=True):
    """Options for the regression sample of an instructor's problem file."""

    strength: StrengthOption = "strong"
    at: PredictionPoint = None
    summary: Annotated[
        list[SummaryQuantity],
        Meta(description="Start students from these, rounded, and not the data."),
    ] = []


def _generate_givens(q: Question, options: RegressionSampleOptions, library: Library) -> None:
    study = Study(q, options, library)
    study.draw(R_RANGES[options.strength])
    if options.summary:
        study.summarise(*options.summary)
        series.add_missing_steps(q)
    q.given(at=choose_prediction_x(study), alpha=0.05, confidence=0.95)


GIVENS = ("x", "y", "n", "k", "at", "alpha", "confidence")
SAMPLER = TopicSampler(
    RegressionSampleOptions, (*GIVENS, *GRAPH_BY_SLOPE_METHOD["deviations"].steps), _generate_givens
)
