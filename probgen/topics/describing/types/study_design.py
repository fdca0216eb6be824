"""The `study-design` problem type: sampling, bias, experiments and confounding."""

from typing import Annotated, ClassVar, Literal

from msgspec import Meta

from probgen.engine.builder.problem_type import problem_type
from probgen.engine.builder.question import Question
from probgen.topics.common.base.library import Library
from probgen.topics.common.base.options import ScenarioOptions
from probgen.topics.common.base.scenario_kinds import ComparisonScenario, SurveyScenario
from probgen.topics.common.context.dataset_context import DatasetContext
from probgen.topics.common.context.kind_resolution import resolve_scenario_kind
from probgen.topics.describing.experiments import ask_comparison_parts
from probgen.topics.describing.surveys import ask_survey_parts


class StudyDesignOptions(ScenarioOptions, frozen=True, kw_only=True):
    """Options of the `study-design` problem type."""

    scenario_kinds: ClassVar[tuple[str, ...]] = ("survey", "comparison")
    unlisted_options = ("direction",)
    more_parts_with = (("study", "comparison"),)

    study: Annotated[
        Literal["survey", "comparison"],
        Meta(description="Sampling and bias, or treatments and what may be concluded."),
    ] = "survey"


@problem_type("Collecting data")
def study_design(q: Question, options: StudyDesignOptions, library: Library) -> None:
    """Population, sampling method and bias; or treatments, confounding and what it shows."""
    q.given(n=q.varied("n", range(120, 420, 20))[0])
    kind = SurveyScenario if options.study == "survey" else ComparisonScenario
    if resolve_scenario_kind(q, options, library, "study", kind) is SurveyScenario:
        ask_survey_parts(DatasetContext(q, options, library, SurveyScenario))
    else:
        ask_comparison_parts(DatasetContext(q, options, library, ComparisonScenario))
