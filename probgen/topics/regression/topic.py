"""The registry entry of the regression topic."""

from typing import Annotated, Literal

from msgspec import Meta

from probgen.topics.common.base.topic import Topic
from probgen.topics.regression.analysis import analyze_dataset
from probgen.topics.regression.formula_sheet import build_formula_lines
from probgen.topics.regression.model.formulas import GRAPH_BY_SLOPE_METHOD
from probgen.topics.regression.model.scenario import RegressionScenario
from probgen.topics.regression.sampler import SAMPLER

TYPES = (
    "match-correlation",
    "correlation",
    "least-squares",
    "summary-line",
    "use-the-line",
    "compare-lines",
    "sums-of-squares",
    "sampling-distribution",
    "slope-test",
    "anova-table",
    "intervals",
    "residual-plots",
    "unusual-points",
    "read-output",
    "data-lab",
)
THEMES = ("setup", "model", "correlation", "line", "fit", "inference", "conditions", "output")
SlopeFrom = Annotated[
    Literal["deviations", "sums", "sd"] | None, Meta(description="Overrides the notation's route.")
]

TOPIC = Topic(
    package=__package__,
    types=TYPES,
    scenario_class=RegressionScenario,
    themes=THEMES,
    conventions={"slope_from": SlopeFrom},
    steps={
        step
        for slope_method in GRAPH_BY_SLOPE_METHOD.values()
        for step in slope_method.steps.values()
    },
    list_formulas=build_formula_lines,
    analyze_data=analyze_dataset,
    sampler=SAMPLER,
    title="Regression",
    solutions=dict.fromkeys(("line", "test"), f"{__package__}.parts.find_error:set_up_task"),
)
