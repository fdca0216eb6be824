"""The `one-way-anova` problem type: the F test for several means."""

from typing import Annotated, ClassVar

from msgspec import Meta

from probgen.engine.builder.problem_type import problem_type
from probgen.engine.builder.question import Question
from probgen.topics.common.base.datasets import DataLayout
from probgen.topics.common.base.library import Library
from probgen.topics.common.base.options import GroupColumn
from probgen.topics.common.base.placeholders import define_sentence_placeholder
from probgen.topics.common.base.scenario_kinds import GroupsScenario
from probgen.topics.common.context.dataset_context import DatasetContext
from probgen.topics.common.inference.procedure import HypothesisTestOptions, InferenceProcedure
from probgen.topics.common.inference.procedure_parts import (
    ProcedureDescription,
    ProcedurePartBuilder,
)
from probgen.topics.common.sampling.measurements import (
    create_generic_groups_scenario,
    select_groups,
)
from probgen.topics.means import anova
from probgen.topics.means.groups import (
    assess_group_normality,
    describe_equal_spread_condition,
    get_group_numbers,
    set_group_givens,
    show_group_data,
)
from probgen.topics.means.normality import GROUP_SIZE_CHECK

SIZE_DESCRIPTION = "The size of each group. In a summary they vary unless you set it."
GROUPS_DESCRIPTION = "How many. The built-in scenarios have up to 4."


class OneWayAnovaOptions(HypothesisTestOptions, frozen=True, kw_only=True):
    """Options of the `one-way-anova` problem type."""

    scenario_kinds: ClassVar[tuple[str, ...]] = ("groups",)
    layout: ClassVar[DataLayout] = "groups"

    n: Annotated[int, Meta(ge=3, le=100, description=SIZE_DESCRIPTION)] = 5
    groups: Annotated[int, Meta(ge=2, le=8, description=GROUPS_DESCRIPTION)] = 3
    by: GroupColumn = None

    def accepts_scenario(self, scenario: object, root_options: object) -> bool:
        """Return whether `scenario` has at least `groups` groups."""
        return not isinstance(scenario, GroupsScenario) or len(scenario.groups) >= self.groups


@problem_type("Comparing several groups")
def one_way_anova(q: Question, options: OneWayAnovaOptions, library: Library) -> None:
    """The table from data or group summaries, the F test, η², and what it does not show."""
    context = DatasetContext(q, options, library, GroupsScenario, create_generic_groups_scenario)
    group_count = len(select_groups(context, options.groups))
    procedure = InferenceProcedure(context, "f")
    set_group_givens(procedure, anova.build_sampling_plan(procedure))
    mean, has_data = q.symbols["mean"], "x1" in q.evaluator.givens
    context.add_steps(
        *anova.build_anova_steps(group_count, mean, q.symbols["sd"], has_data=has_data)
    )
    procedure.add_inference_steps()
    q.symbols |= anova.SYMBOLS | {"grand_mean": mean}

    normality_assessment = assess_group_normality(procedure)
    means = " = ".join(
        q.symbols[f"mu{group_number}"] for group_number in get_group_numbers(procedure)
    )
    description = ProcedureDescription(
        method="One-Way ANOVA",
        name=anova.NAMES[group_count > 2],
        claim="the true mean {{x.name}} differs by {{factor}}",
        null="the true mean {{x.name}} is the same for each {{factor}} in the study",
        hypotheses=rf"$H_0\colon {means}$, where each is the true mean {{{{x.name}}}} for one "
        "{{factor}} ({{group_labels}}), among all {{population}}. ${{sym.alternative}}$: "
        f"{anova.ALTERNATIVES[group_count > 2]}.",
        estimate="an $F$ statistic",
        observed="{{f}}",
        sampling="samples",
        conditions=[normality_assessment.answer, describe_equal_spread_condition(procedure)],
        conditions_rubric_item=normality_assessment.rubric_item_with_spreads,
        figures=normality_assessment.figures,
    )
    parts = ProcedurePartBuilder(procedure, description)
    parts.write_opening(
        ""
        if has_data
        else define_sentence_placeholder(q, "normality", normality_assessment.statement)
    )
    show_group_data(procedure)

    parts.ask_hypotheses()
    parts.ask_conditions(GROUP_SIZE_CHECK)
    parts.ask_number("grand_mean", "Find the mean of all {{n}} values.")
    q.number("df_between", "Find the degrees of freedom between groups.")
    q.number("df_within", "Find the degrees of freedom within groups.")
    parts.ask_number("ss_between", "Find the sum of squares between groups.")
    parts.ask_number("ss_within", "Find the sum of squares within groups.")
    q.number("ms_between", "Find the mean square between groups.")
    q.number("ms_within", "Find the mean square within groups.")
    parts.ask_result_parts()
    q.number("eta_squared", r"Find $\eta^2$, the share of the variation that is between groups.")
    anova.ask_limitation(q, is_experiment=context.scenario.design == "experiment")
    if procedure.given == "output":
        q.show(anova.build_anova_table(q))
    elif q.parts.is_asked("f"):
        q.show(key=[lambda: anova.build_anova_table(q, is_filled=True)])
