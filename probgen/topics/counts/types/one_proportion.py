"""The `one-proportion` problem type: the z test and interval for a proportion."""

from typing import Annotated, ClassVar

from msgspec import Meta

from probgen.engine.builder.problem_type import problem_type
from probgen.engine.builder.question import Question
from probgen.topics.common.base.datasets import DataLayout
from probgen.topics.common.base.library import Library
from probgen.topics.common.base.scenario_kinds import ProportionScenario
from probgen.topics.common.base.variables import format_percent
from probgen.topics.common.context.dataset_context import DatasetContext
from probgen.topics.common.inference.procedure import (
    InferenceProcedure,
    apply_alternative_direction,
)
from probgen.topics.common.inference.procedure_parts import (
    ProcedureDescription,
    ProcedurePartBuilder,
)
from probgen.topics.counts import proportion_samples, proportions

SIZE_DESCRIPTION = "The number of observations. Unless you set it, it varies."
ALTERNATIVE_SIZE_PROMPT = (
    "Suppose instead that the sample size had been {{other_n}}, with about the same proportion. "
    "Would the conditions be met? The other parts keep to the real study."
)


class OneProportionOptions(proportion_samples.ProportionOptions, frozen=True, kw_only=True):
    """Options of the `one-proportion` problem type."""

    scenario_kinds: ClassVar[tuple[str, ...]] = ("share",)
    layout: ClassVar[DataLayout] = "categories"

    n: Annotated[int, Meta(ge=50, le=5000, description=SIZE_DESCRIPTION)] = 200
    null: Annotated[
        Annotated[float, Meta(ge=0.01, le=0.99)] | None,
        Meta(description="The proportion under test. Your own data need it for a test."),
    ] = None

    def accepts_scenario(self, scenario: object, root_options: object) -> bool:
        """Return False if `null` is outside the proportion range of `scenario`, else True."""
        if self.null is None or not isinstance(scenario, ProportionScenario):
            return True
        return min(scenario.share) <= self.null <= max(scenario.share)


@problem_type("One proportion")
def one_proportion(q: Question, options: OneProportionOptions, library: Library) -> None:
    """The conditions, a test and an interval for a proportion."""
    context = DatasetContext(
        q,
        apply_alternative_direction(options),
        library,
        ProportionScenario,
        options.build_one_sample_scenario,
    )
    procedure, scenario = InferenceProcedure(context, "z"), context.scenario
    proportion_samples.set_one_sample_counts(procedure, options)
    proportions.add_inference_steps(
        procedure, proportions.ONE_SAMPLE_TEST_STEPS, proportions.ONE_SAMPLE_INTERVAL_SE, "p_hat"
    )
    context.declare_probabilities("low", "high")
    q.symbols |= {"count": "x", "null": f"{q.symbols['true_share']}_0"}
    q.words["claim"] = lambda: scenario.claim.replace(
        "#", format_percent(q.printed.emit_numeral("null"))
    )

    description = ProcedureDescription(
        method="One-Proportion z Test",
        name="Use a one-proportion $z$ {{job}}.",
        parameter="the true proportion of all {{population}} {{who}} {{do}}",
        symbol="true_share",
        claim="the true proportion of all {{population}} {{who}} {{do}} {{relation}} {{null}}",
        null="the true proportion of all {{population}} {{who}} {{do}} is {{null}}",
        estimate="a sample proportion",
        observed="{{p_hat}}",
        interval_task="The aim is to estimate what proportion {{do}}.",
        conditions=proportions.describe_large_counts_condition(procedure, "null"),
        conditions_rubric_item=proportions.CONDITION_RUBRIC_ITEMS[procedure.task],
        endpoint_remarks=proportions.clip_interval(procedure, "p_hat", 0),
        conditions_hint=proportions.CONDITION_INSTRUCTIONS.get(procedure.task, ""),
    )
    parts = ProcedurePartBuilder(procedure, description)
    has_table = procedure.given == "data" and not context.series_root
    parts.write_opening(
        "" if has_table else "Of the {{n}} {{cases}}, {{count}} {{did}}.",
        "{{claim}}" if procedure.has_test and scenario.claim else "",
    )
    if has_table:
        proportion_samples.show_one_sample_table(procedure)

    parts.ask_hypotheses()
    proportion_names = ["null", "p_hat"] if procedure.has_test else ["p_hat"]
    parts.ask_conditions(
        proportions.build_sample_size_check(procedure, ALTERNATIVE_SIZE_PROMPT, proportion_names)
    )
    parts.ask_number("p_hat", "Find the sample proportion.")
    proportions.ask_standard_error(parts)
    parts.ask_result_parts()
    parts.show_software_output()
