"""The `one-mean` problem type: the t or z test and interval for a mean."""

from typing import Annotated, ClassVar

from msgspec import Meta

from probgen.engine.builder.problem_type import problem_type
from probgen.engine.builder.question import Question
from probgen.topics.common.base.library import Library
from probgen.topics.common.base.placeholders import define_sentence_placeholder
from probgen.topics.common.base.scenario_kinds import MeasurementScenario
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
from probgen.topics.common.sampling.measurements import create_generic_measurement_scenario
from probgen.topics.means.normality import SAMPLE_SIZE_CHECK, assess_normality
from probgen.topics.means.one_sample import build_mean_steps
from probgen.topics.means.one_sample_data import get_endpoint_decimal_places, set_sample_givens

SIZE_DESCRIPTION = "The number of observations. In a summary it varies unless you set it."
SUMMARIES = {
    "t": "The sample mean is {{mean|x.amount}}, and the sample standard deviation is "
    "{{sd|x.change}}.",
    "z": "The sample mean is {{mean|x.amount}}.",
}
# Keyed by whether a scenario names the population, which a data file does not.
PARAMETERS = {
    True: "the true mean {{x.name}} of all {{population}}",
    False: "the population mean of {{x.bare}}",
}
KNOWN_SIGMA = "The population's standard deviation is known to be {{sigma|x.change}}."


class OneMeanOptions(EstimateOptions, frozen=True, kw_only=True):
    """Options of the `one-mean` problem type."""

    scenario_kinds: ClassVar[tuple[str, ...]] = ("measured",)
    more_parts_with = (("given", "data"), ("sigma", True))

    n: Annotated[int, Meta(ge=5, le=200, description=SIZE_DESCRIPTION)] = 9
    null: Annotated[
        Annotated[float, Meta(ge=-1e9, le=1e9)] | None,
        Meta(description="The mean under test. Your own data need it for a test."),
    ] = None
    sigma: Annotated[
        bool | Annotated[float, Meta(ge=1e-6, le=1e9)],
        Meta(description="Give the population's SD, and so use z. With your own data, the number."),
    ] = False

    def accepts_scenario(self, scenario: object, root_options: object) -> bool:
        """Return whether `null` and a numeric `sigma` are consistent with the scenario's range."""
        if not isinstance(scenario, MeasurementScenario):
            return True
        low, high = scenario.x.range
        if self.null is not None and not low <= self.null <= high:
            return False
        return isinstance(self.sigma, bool) or (high - low) / 20 <= self.sigma <= (high - low) / 3


@problem_type("One mean")
def one_mean(q: Question, options: OneMeanOptions, library: Library) -> None:
    """A test and an interval for a mean, by t or with σ known."""
    context = DatasetContext(
        q,
        apply_alternative_direction(options),
        library,
        MeasurementScenario,
        create_generic_measurement_scenario,
    )
    scenario, statistic = context.scenario, "z" if options.sigma else "t"
    procedure = InferenceProcedure(context, statistic)
    context.add_steps(*build_mean_steps(statistic))
    has_generated_null = procedure.get_null_value() is None
    set_sample_givens(procedure, options.sigma)
    procedure.add_inference_steps(
        "mean",
        decimal_places=get_endpoint_decimal_places(context),
        enforce_outcome=has_generated_null,
    )
    q.symbols |= {"null": r"\mu_0", "sigma": r"\sigma", "se": r"\mathrm{SE}"}
    q.words["claim"] = lambda: scenario.claim.replace(
        "#", scenario.x.format_amount(q.printed.emit_numeral("null"))
    )

    normality_assessment = assess_normality(
        procedure, "sample", {"x": ""}, ["n"], scenario.x.heading
    )
    description = ProcedureDescription(
        method=f"One-Sample {statistic} Test",
        name="Use a one-sample {{about.statistic}} {{job}}.",
        parameter=PARAMETERS[bool(q.metadata.scenario)],
        symbol="mu",
        claim="{{about.parameter}} {{relation}} {{null|x.amount}}",
        null="{{about.parameter}} is {{null|x.amount}}",
        estimate="a sample mean",
        observed="{{mean|x.result}}",
        interval_task="The aim is to estimate the average {{x.name}}.",
        conditions=[normality_assessment.answer],
        conditions_rubric_item=normality_assessment.rubric_item,
        figures=normality_assessment.figures,
        format_end=scenario.x.format_amount,
    )
    parts, has_data = ProcedurePartBuilder(procedure, description), "x" in q.evaluator.givens
    parts.write_opening(
        "" if has_data else SUMMARIES[statistic],
        KNOWN_SIGMA if options.sigma else "",
        ""
        if has_data
        else define_sentence_placeholder(q, "normality", normality_assessment.statement),
        "{{claim}}" if procedure.has_test and scenario.claim else "",
    )
    if has_data:
        context.show_columns({"x": scenario.x.heading})

    parts.ask_hypotheses()
    parts.ask_conditions(SAMPLE_SIZE_CHECK)
    if has_data:
        parts.ask_number("mean", "Find the sample mean.")
        parts.ask_number("sd", "Find the sample standard deviation.", default=not options.sigma)
    parts.ask_number("se", "Find the standard error of the mean.")
    parts.ask_result_parts()
    parts.show_software_output()
