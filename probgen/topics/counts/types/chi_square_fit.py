"""The `chi-square-fit` problem type: the χ² goodness-of-fit test."""

from typing import Annotated, ClassVar

from msgspec import Meta

from probgen.engine.builder.problem_type import problem_type
from probgen.engine.builder.question import Question
from probgen.topics.common.base.datasets import DataLayout
from probgen.topics.common.base.library import Library
from probgen.topics.common.base.scenario_kinds import CategoricalScenario
from probgen.topics.common.context.dataset_context import DatasetContext
from probgen.topics.common.inference.procedure import HypothesisTestOptions, InferenceProcedure
from probgen.topics.common.inference.procedure_parts import (
    ProcedureDescription,
    ProcedurePartBuilder,
)
from probgen.topics.counts import chi_square
from probgen.topics.counts.goodness_of_fit import (
    create_generic_categorical_scenario,
    set_category_counts,
    show_category_table,
)

SIZE_DESCRIPTION = "The number of observations. Unless you set it, it varies."
SHARES_DESCRIPTION = (
    "Each category's share under test, in order. For your own data they are equal by default."
)


class ChiSquareFitOptions(HypothesisTestOptions, frozen=True, kw_only=True):
    """Options of the `chi-square-fit` problem type."""

    scenario_kinds: ClassVar[tuple[str, ...]] = ("categories",)
    unlisted_options = ("direction",)
    layout: ClassVar[DataLayout] = "categories"

    n: Annotated[int, Meta(ge=50, le=5000, description=SIZE_DESCRIPTION)] = 200
    shares: Annotated[
        list[Annotated[float, Meta(ge=0.001, le=0.999)]], Meta(description=SHARES_DESCRIPTION)
    ] = []

    def accepts_scenario(self, scenario: object, root_options: object) -> bool:
        """Return False if `shares` is set and does not have one entry per scenario category."""
        if not (self.shares and isinstance(scenario, CategoricalScenario)):
            return True
        return len(scenario.variable.levels) == len(self.shares)


@problem_type("Testing a distribution")
def chi_square_fit(q: Question, options: ChiSquareFitOptions, library: Library) -> None:
    """Expected counts, contributions, the χ² test of fit, and the largest departure."""
    context = DatasetContext(
        q, options, library, CategoricalScenario, create_generic_categorical_scenario
    )
    procedure = InferenceProcedure(context, "chi2", "data")
    set_category_counts(procedure, options.shares)
    other_cells_text = chi_square.add_test_steps(procedure)

    description = ProcedureDescription(
        method="Chi-Square Goodness-of-Fit Test",
        name="Use a chi-square test of goodness of fit.",
        claim="the true proportions of {{population}}, by {{variable.name}}, differ from {{model}}",
        null="the true proportions of {{population}}, by {{variable.name}}, match {{model}}",
        hypotheses="$H_0$: among all {{population}}, the distribution of {{variable.name}} is "
        "{{proportions}}. ${{sym.alternative}}$: for at least one category, the true "
        "proportion differs from its stated value.",
        estimate=chi_square.ESTIMATE,
        observed="{{chi2}}",
        question="the distribution of {{variable.name}} among {{population}} differs from "
        "{{model}}",
        conditions=[chi_square.describe_large_counts_condition(procedure)],
        conditions_rubric_item=chi_square.CONDITION_RUBRIC_ITEM,
    )
    parts = ProcedurePartBuilder(procedure, description)
    parts.write_opening(after=[other_cells_text])
    if not context.series_root or options.shares:
        show_category_table(procedure)
    chi_square.ask_test_parts(parts, points=2)
