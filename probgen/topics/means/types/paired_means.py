"""The `paired-means` problem type: the paired t test and interval."""

from typing import Annotated, ClassVar

from msgspec import Meta

from probgen.engine.builder.problem_type import problem_type
from probgen.engine.builder.question import Question
from probgen.topics.common.base.datasets import DataLayout
from probgen.topics.common.base.library import Library
from probgen.topics.common.base.placeholders import define_sentence_placeholder
from probgen.topics.common.base.scenario_kinds import PairedScenario
from probgen.topics.common.context.dataset_context import DatasetContext
from probgen.topics.common.inference.procedure import (
    EstimateOptions,
    InferenceProcedure,
    apply_alternative_direction,
)
from probgen.topics.common.inference.procedure_parts import (
    ProcedureDescription,
    ProcedurePartBuilder,
)
from probgen.topics.common.sampling.measurements import add_subscript, define_difference_filter
from probgen.topics.means.groups import show_measurements
from probgen.topics.means.normality import SAMPLE_SIZE_CHECK, assess_normality
from probgen.topics.means.one_sample import PAIRED_STEPS
from probgen.topics.means.one_sample_data import (
    create_generic_paired_scenario,
    get_endpoint_decimal_places,
    set_paired_givens,
)

SIZE_DESCRIPTION = "The number of pairs. In a summary it varies unless you set it."
PARAMETER = (
    "the true mean difference in {{x.bare}} (“{{first.label}}” minus “{{second.label}}”) for all "
    "{{population}}"
)
SUBTRACTION_ORDER = "Take each difference as “{{first.label}}” minus “{{second.label}}”."
SUMMARY = "The differences have a mean of {{mean|gap}} and a standard deviation of {{sd|gap}}."
SYMBOLS = {"x1": "x_1", "x2": "x_2", "mean": r"\bar{d}", "mu": r"\mu_d", "se": r"\mathrm{SE}"}


class PairedMeansOptions(EstimateOptions, frozen=True, kw_only=True):
    """Options of the `paired-means` problem type."""

    scenario_kinds: ClassVar[tuple[str, ...]] = ("pairs",)
    layout: ClassVar[DataLayout] = "pairs"

    n: Annotated[int, Meta(ge=5, le=200, description=SIZE_DESCRIPTION)] = 10
    y: Annotated[str | None, Meta(description="The data file's column to subtract.")] = None


@problem_type("Comparing two measurements")
def paired_means(q: Question, options: PairedMeansOptions, library: Library) -> None:
    """Differences within pairs, and a test and an interval for their mean."""
    context = DatasetContext(
        q,
        apply_alternative_direction(options),
        library,
        PairedScenario,
        create_generic_paired_scenario,
    )
    procedure, scenario = InferenceProcedure(context, "t", "data"), context.scenario
    context.add_steps(*PAIRED_STEPS)
    set_paired_givens(procedure)
    procedure.add_inference_steps("mean", decimal_places=get_endpoint_decimal_places(context))
    sd = add_subscript(q.symbols["sd"], "d")
    q.symbols |= SYMBOLS | {"sd": sd, "variance": f"{sd}^{{2}}"}
    define_difference_filter(q, scenario.x)

    axis = f"{scenario.first.label} − {scenario.second.label}"
    normality_assessment = assess_normality(procedure, "differences", {"d": ""}, ["n"], axis)
    description = ProcedureDescription(
        method="Paired t Test",
        name="Use a paired $t$ {{job}}.",
        parameter=PARAMETER,
        symbol="mu",
        claim="the true mean {{x.name}} {{first.name}} {{relation}} that {{second.name}}, for "
        "{{population}}",
        null="{{about.parameter}} is 0",
        estimate="a sample mean difference",
        observed="{{mean|gap}}",
        interval_task="The aim is to estimate how much the two measurements differ, on average.",
        sampling="pairs",
        conditions=[normality_assessment.answer],
        conditions_rubric_item=normality_assessment.rubric_item,
        figures=normality_assessment.figures,
        format_end=q.text.get_filter("gap"),
    )
    parts, has_data = ProcedurePartBuilder(procedure, description), "x1" in q.evaluator.givens
    parts.write_opening(
        define_sentence_placeholder(q, "subtraction_order", SUBTRACTION_ORDER),
        "" if has_data else SUMMARY,
        ""
        if has_data
        else define_sentence_placeholder(q, "normality", normality_assessment.statement),
    )
    if has_data:
        show_measurements(procedure, {"x1": scenario.first.label, "x2": scenario.second.label})

    q.written(
        "why_paired",
        "Why must these data not be treated as two independent samples?",
        "They are paired, because {{pairing}}.",
        ["Says what links the two values of a pair"],
        default=False,
    )
    parts.ask_hypotheses()
    parts.ask_conditions(SAMPLE_SIZE_CHECK)
    if has_data:
        parts.ask_number("mean", "Find the mean of the differences.")
        parts.ask_number("sd", "Find the standard deviation of the differences.")
    parts.ask_number("se", "Find the standard error of the mean difference.")
    parts.ask_result_parts()
    parts.show_software_output()
