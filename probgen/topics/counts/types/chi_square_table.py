"""The `chi-square-table` problem type: the χ² test of independence or homogeneity."""

from typing import Annotated, ClassVar

from msgspec import Meta

from probgen.engine.builder.part_drafts import Option
from probgen.engine.builder.problem_type import problem_type
from probgen.engine.builder.question import Question
from probgen.topics.common.base.datasets import DataLayout
from probgen.topics.common.base.library import Library
from probgen.topics.common.base.options import GroupColumn
from probgen.topics.common.base.placeholders import define_sentence_placeholder
from probgen.topics.common.base.scenario_kinds import TwoWayScenario
from probgen.topics.common.context.dataset_context import DatasetContext
from probgen.topics.common.inference.procedure import HypothesisTestOptions, InferenceProcedure
from probgen.topics.common.inference.procedure_parts import (
    ProcedureDescription,
    ProcedurePartBuilder,
)
from probgen.topics.common.sampling import count_tables
from probgen.topics.counts import chi_square, contingency_table
from probgen.topics.counts.topic import Yates

SIZE_DESCRIPTION = "The number of observations. Unless you set it, it varies."
# These are keyed by the number of samples in the scenario.
NULLS = {
    "one": "{{rows.name}} and {{columns.name}} are independent among all {{population}}",
    "several": "the distribution of {{columns.name}} is the same for every {{rows.name}} among "
    "all {{population}}",
}
CLAIMS = {
    "one": "{{rows.name}} and {{columns.name}} are associated among all {{population}}",
    "several": "the distribution of {{columns.name}} differs by {{rows.name}} among all "
    "{{population}}",
}
QUESTIONS = {
    "one": "{{columns.name}} is related to {{rows.name}} among {{population}}",
    "several": "the distribution of {{columns.name}} varies with {{rows.name}} among "
    "{{population}}",
}
NAMES = {
    "one": "Use a chi-square test of independence.",
    "several": "Use a chi-square test of homogeneity.",
}
TESTS = {
    "one": ("Independence", "That is for one sample, classified in two ways."),
    "several": ("Homogeneity", "That is for separate samples, or treatment groups."),
}
CORRECTIONS = {
    "corrected": "Use Yates's correction for continuity.",
    "uncorrected": "Do not correct for continuity.",
}


class ChiSquareTableOptions(HypothesisTestOptions, frozen=True, kw_only=True):
    """Options of the `chi-square-table` problem type."""

    scenario_kinds: ClassVar[tuple[str, ...]] = ("crossed",)
    unlisted_options = ("direction",)
    layout: ClassVar[DataLayout] = "table"

    n: Annotated[int, Meta(ge=100, le=5000, description=SIZE_DESCRIPTION)] = 200
    by: GroupColumn = None
    yates: Yates = None

    def accepts_scenario(self, scenario: object, root_options: object) -> bool:
        """Return False if Yates's correction is requested and `scenario` is not 2 × 2."""
        if not (self.yates == "corrected" and isinstance(scenario, TwoWayScenario)):
            return True
        return len(scenario.rows.levels) == len(scenario.columns.levels) == 2


@problem_type("Testing a two-way table")
def chi_square_table(q: Question, options: ChiSquareTableOptions, library: Library) -> None:
    """Expected counts, contributions, and the χ² test of independence or homogeneity."""
    context = DatasetContext(
        q, options, library, TwoWayScenario, count_tables.create_generic_two_way_scenario
    )
    procedure, samples = InferenceProcedure(context, "chi2", "data"), context.scenario.samples
    contingency_table.set_table_counts(procedure)
    correction = contingency_table.get_continuity_correction(procedure, options.yates)
    is_corrected = correction == "corrected"
    q.metadata.facts |= {"yates": correction or "uncorrected", "samples": samples}
    other_cells_text = chi_square.add_test_steps(procedure, is_corrected=is_corrected)

    description = ProcedureDescription(
        method="Chi-Square Test with Yates's Correction" if is_corrected else "Chi-Square Test",
        name=NAMES[samples],
        claim=CLAIMS[samples],
        null=NULLS[samples],
        hypotheses="$H_0$: {{about.null}}. ${{sym.alternative}}$: {{about.claim}}.",
        estimate=chi_square.ESTIMATE,
        observed="{{chi2}}",
        question=QUESTIONS[samples],
        sampling="sample" if samples == "one" else "samples",
        conditions=[chi_square.describe_large_counts_condition(procedure)],
        conditions_rubric_item=chi_square.CONDITION_RUBRIC_ITEM,
    )
    parts = ProcedurePartBuilder(procedure, description)
    instruction = ""
    if correction:
        instruction = define_sentence_placeholder(
            q, "continuity_correction", CORRECTIONS[correction]
        )
    parts.write_opening(after=[instruction, other_cells_text])
    if not context.series_root:
        q.show(count_tables.create_scenario_count_table(q, context.scenario))

    tests = [
        Option(name, kind == samples, explanation) for kind, (name, explanation) in TESTS.items()
    ]
    prompt = "Is this a test of independence or of homogeneity?"
    q.choice("which_test", prompt, tests, default=False)
    # Every cell of a 2 × 2 table is as far from its expected count as the others.
    chi_square.ask_test_parts(parts, points=3, has_largest=not correction)
