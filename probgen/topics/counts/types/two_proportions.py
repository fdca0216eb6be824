"""The `two-proportions` problem type: inference for a difference of proportions."""

from typing import Annotated, ClassVar

from msgspec import Meta

from probgen.engine.builder.problem_type import problem_type
from probgen.engine.builder.question import Question
from probgen.topics.common.base.datasets import DataLayout
from probgen.topics.common.base.library import Library
from probgen.topics.common.base.options import GroupColumn
from probgen.topics.common.base.placeholders import define_sentence_placeholder
from probgen.topics.common.base.scenario_kinds import TwoProportionsScenario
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

SIZE_DESCRIPTION = "The size of each group. Unless you set it, they vary and are unequal."
RESULT = (
    "Of the {{n1}} {{group1.name}}, {{count1}} {{did}}, as did {{count2}} of the {{n2}} "
    "{{group2.name}}."
)
SUBTRACTION_ORDER = "Take the difference as “{{group1.label}}” minus “{{group2.label}}”."
ALTERNATIVE_SIZE_PROMPT = (
    "Suppose instead that each group had been of size {{other_n}}, with about the same "
    "proportions. Would the conditions be met? The other parts keep to the real study."
)
SYMBOLS = {"pooled": r"\hat{p}_c"} | {
    f"{name}{tag}": f"{symbol}_{tag}"
    for name, symbol in (("p_hat", r"\hat{p}"), ("count", "x"), ("n", "n"))
    for tag in (1, 2)
}


class TwoProportionsOptions(proportion_samples.ProportionOptions, frozen=True, kw_only=True):
    """Options of the `two-proportions` problem type."""

    scenario_kinds: ClassVar[tuple[str, ...]] = ("two-shares",)
    layout: ClassVar[DataLayout] = "table"

    n: Annotated[int, Meta(ge=50, le=5000, description=SIZE_DESCRIPTION)] = 100
    by: GroupColumn = None


@problem_type("Two proportions")
def two_proportions(q: Question, options: TwoProportionsOptions, library: Library) -> None:
    """The conditions, a test and an interval for a difference of proportions."""
    context = DatasetContext(
        q,
        apply_alternative_direction(options),
        library,
        TwoProportionsScenario,
        options.build_two_sample_scenario,
    )
    procedure, proportion_symbol = InferenceProcedure(context, "z"), q.symbols["true_share"]
    proportion_samples.set_two_sample_counts(procedure, options)
    proportions.add_inference_steps(
        procedure,
        proportions.TWO_SAMPLE_TEST_STEPS,
        proportions.TWO_SAMPLE_INTERVAL_SE,
        "difference",
    )
    q.symbols |= SYMBOLS | {"gap": f"{proportion_symbol}_1 - {proportion_symbol}_2"}

    description = ProcedureDescription(
        method="Two-Proportion z Test",
        name="Use a two-proportion $z$ {{job}}.",
        parameter="the difference in the true proportions {{who}} {{do}} ({{group1.name}} minus "
        "{{group2.name}}), for all {{population}}",
        symbol="gap",
        claim="the true proportion {{who}} {{do}} among {{group1.name}} {{relation}} that among "
        "{{group2.name}}",
        null="the true proportion {{who}} {{do}} is the same for {{group1.name}} as for "
        "{{group2.name}}",
        estimate="a difference in sample proportions",
        observed="{{difference}}",
        interval_task="The aim is to estimate how much the two groups differ.",
        sampling="samples",
        conditions=proportions.describe_large_counts_condition(procedure, "pooled", ("1", "2")),
        conditions_rubric_item=proportions.TWO_SAMPLE_RUBRIC_ITEM,
        endpoint_remarks=proportions.clip_interval(procedure, "difference", -1),
    )
    parts = ProcedurePartBuilder(procedure, description)
    has_table = procedure.given == "data" and not context.series_root
    parts.write_opening(
        "" if has_table else RESULT,
        after=[define_sentence_placeholder(q, "subtraction_order", SUBTRACTION_ORDER)],
    )
    if has_table:
        proportion_samples.show_two_sample_table(procedure)

    parts.ask_hypotheses()
    parts.ask_conditions(
        proportions.build_sample_size_check(
            procedure, ALTERNATIVE_SIZE_PROMPT, ["p_hat1", "p_hat2"]
        )
    )
    parts.ask_number("difference", "Find the difference between the sample proportions.")
    if procedure.has_test:
        parts.ask_number("pooled", "Find the pooled proportion.")
    proportions.ask_standard_error(parts)
    parts.ask_result_parts()
    parts.show_software_output()
