"""The `two-means` problem type: the two-sample t test and interval."""

from typing import Annotated, ClassVar

from msgspec import Meta

from probgen.engine.builder.problem_type import problem_type
from probgen.engine.builder.question import Question
from probgen.errors import ErrorCode, ProbgenError
from probgen.topics.common.base.datasets import DataLayout
from probgen.topics.common.base.library import Library
from probgen.topics.common.base.options import GroupColumn
from probgen.topics.common.base.placeholders import define_sentence_placeholder
from probgen.topics.common.base.scenario_kinds import GroupsScenario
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
from probgen.topics.common.sampling.measurements import (
    create_generic_groups_scenario,
    define_difference_filter,
    select_groups,
)
from probgen.topics.means import two_samples
from probgen.topics.means.groups import (
    assess_group_normality,
    describe_equal_spread_condition,
    set_group_givens,
    show_group_data,
)
from probgen.topics.means.normality import GROUP_SIZE_CHECK
from probgen.topics.means.one_sample_data import get_endpoint_decimal_places
from probgen.topics.means.topic import Variances

SIZE_DESCRIPTION = "The size of each group. In a summary they vary unless you set it."
SUBTRACTION_ORDER = "Take the difference as “{{group1.label}}” minus “{{group2.label}}”."


class TwoMeansOptions(EstimateOptions, frozen=True, kw_only=True):
    """Options of the `two-means` problem type."""

    scenario_kinds: ClassVar[tuple[str, ...]] = ("groups",)
    layout: ClassVar[DataLayout] = "groups"
    more_parts_with = (("given", "data"),)

    n: Annotated[int, Meta(ge=4, le=200, description=SIZE_DESCRIPTION)] = 6
    by: GroupColumn = None
    variances: Variances = None


@problem_type("Comparing two groups")
def two_means(q: Question, options: TwoMeansOptions, library: Library) -> None:
    """Test and interval for a difference of means: Welch, pooled or the smaller df; Cohen's d."""
    context = DatasetContext(
        q,
        apply_alternative_direction(options),
        library,
        GroupsScenario,
        create_generic_groups_scenario,
    )
    if (group_count := len(select_groups(context, 2))) != 2:
        raise ProbgenError(
            "the data have {group_count} groups, and it compares two. Use one-way-anova.",
            ErrorCode.INVALID_VALUE,
            group_count=group_count,
        )
    procedure, scenario = InferenceProcedure(context, "t"), context.scenario
    q.metadata.facts["variances"] = variances = context.get_convention(
        "variances", options.variances
    )
    if variances == "smaller" and procedure.given == "output":
        raise ProbgenError(
            'no software uses the smaller df. Give a summary, or choose "welch".',
            ErrorCode.CONFLICT,
        )
    method = two_samples.METHODS[variances]
    context.add_steps(*two_samples.STEPS, *method.steps)
    set_group_givens(procedure, two_samples.build_sampling_plan(procedure, variances))
    q.given(null=0)
    has_data = "x1" in q.evaluator.givens
    # With so few df, a table and software differ in an endpoint's second decimal place.
    has_low_precision = has_data and variances == "welch" and not context.is_user_data
    procedure.add_inference_steps(
        "difference",
        decimal_places=get_endpoint_decimal_places(context) - (1 if has_low_precision else 0),
    )
    q.symbols |= {"se": r"\mathrm{SE}", "pooled_sd": "s_p", "cohens_d": "d"}
    q.symbols["mu_gap"] = f"{q.symbols['mu1']} - {q.symbols['mu2']}"
    define_difference_filter(q, scenario.x)

    normality_assessment, is_pooled = assess_group_normality(procedure), variances == "pooled"
    description = ProcedureDescription(
        method=method.title,
        name="Use a pooled two-sample $t$ {{job}}."
        if is_pooled
        else "Use a two-sample $t$ {{job}}.",
        parameter="the difference in true mean {{x.name}} ({{group1.name}} minus {{group2.name}}), "
        "for all {{population}}",
        symbol="mu_gap",
        claim="the true mean {{x.name}} for {{group1.name}} {{relation}} that for {{group2.name}}",
        null="{{group1.name}} and {{group2.name}} have the same true mean {{x.name}}",
        estimate="a difference in sample means",
        observed="{{difference|gap}}",
        interval_task="The aim is to estimate how much the two groups differ in {{x.bare}}, "
        "on average.",
        sampling="samples",
        conditions=[
            normality_assessment.answer,
            describe_equal_spread_condition(procedure) if is_pooled else "",
        ],
        conditions_rubric_item=normality_assessment.rubric_item_with_spreads
        if is_pooled
        else normality_assessment.rubric_item,
        figures=normality_assessment.figures,
        format_end=q.text.get_filter("gap"),
    )
    parts = ProcedurePartBuilder(procedure, description)
    parts.write_opening(
        ""
        if has_data
        else define_sentence_placeholder(q, "normality", normality_assessment.statement),
        after=[
            define_sentence_placeholder(q, "subtraction_order", SUBTRACTION_ORDER),
            define_sentence_placeholder(q, "variance_method", method.instruction),
        ],
    )
    show_group_data(procedure)

    parts.ask_hypotheses()
    parts.ask_conditions(GROUP_SIZE_CHECK)
    parts.ask_number(
        "difference", "Find the difference between the sample means.", default=has_data
    )
    if has_data:
        parts.ask_number("sd1", "Find the standard deviation for “{{group1.label}}”.")
        parts.ask_number("sd2", "Find the standard deviation for “{{group2.label}}”.")
    parts.ask_number("pooled_sd", "Find the pooled standard deviation.", default=is_pooled)
    parts.ask_number("se", "Find the standard error of the difference.")
    parts.ask_result_parts(df_points=2 if variances == "welch" else None)
    prompt = "Find Cohen's $d$, with the pooled standard deviation. Keep its sign."
    q.number("cohens_d", prompt, default=context.notation.apa)
    parts.show_software_output()
