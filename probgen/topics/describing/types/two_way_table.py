"""The `two-way-table` problem type: joint, marginal and conditional proportions."""

from typing import Annotated, ClassVar

from msgspec import Meta

from probgen.engine.builder.problem_type import problem_type
from probgen.engine.builder.question import Question
from probgen.engine.content import charts
from probgen.engine.content.interpolation import join_sentences
from probgen.topics.common.base.datasets import DataLayout
from probgen.topics.common.base.library import Library
from probgen.topics.common.base.omitted_parts import report_omitted_part
from probgen.topics.common.base.options import SIZE_DESCRIPTION, DataFileOptions, GroupColumn
from probgen.topics.common.base.scenario_kinds import TwoWayScenario
from probgen.topics.common.context.dataset_context import DatasetContext
from probgen.topics.common.sampling import count_tables
from probgen.topics.describing import crosstabs
from probgen.topics.describing.part_selection import (
    build_choices,
    can_ask_by_default,
    require_answerable,
)

EXPLANATIONS = {
    "equal": "Among these {{cases}}, {{columns.name}} is not associated with {{rows.name}}, "
    "because every row has the same percentages: {{across}}.",
    "none": "Among these {{cases}}, {{columns.name}} has little or no association with "
    "{{rows.name}}, because the rows have about the same percentages. For example, the percentage "
    "{{who}} {{column}} hardly differs: {{down}}.",
    "borderline": "Among these {{cases}}, any association between {{columns.name}} and "
    "{{rows.name}} is weak, because the percentage {{who}} {{column}} differs by only about 5 "
    "points: {{down}}. With that reason, either verdict is right.",
    "weak": "Among these {{cases}}, {{columns.name}} is weakly associated with {{rows.name}}, "
    "because the percentage {{who}} {{column}} differs a little from row to row: {{down}}.",
    "plain": "Among these {{cases}}, {{columns.name}} is associated with {{rows.name}}, because "
    "the percentage {{who}} {{column}} differs from row to row: {{down}}.",
}
THRESHOLD_INSTRUCTION = "Take percentages that differ by less than 5 points as about equal."


class TwoWayTableOptions(DataFileOptions, frozen=True, kw_only=True):
    """Options of the `two-way-table` problem type."""

    scenario_kinds: ClassVar[tuple[str, ...]] = ("crossed",)
    unlisted_options = ("direction",)
    layout: ClassVar[DataLayout] = "table"

    n: Annotated[
        int, Meta(ge=100, le=2000, description=f"{SIZE_DESCRIPTION} Unless you set it, it varies.")
    ] = 200
    by: GroupColumn = None


@problem_type("A two-way table")
def two_way_table(q: Question, options: TwoWayTableOptions, library: Library) -> None:
    """Joint, marginal and conditional proportions, association, and a segmented bar chart."""
    context = DatasetContext(
        q, options, library, TwoWayScenario, count_tables.create_generic_two_way_scenario
    )
    scenario = context.scenario
    table = count_tables.load_count_table(
        context, len(scenario.rows.levels)
    ) or crosstabs.generate_count_table(context)
    count_tables.set_table_givens(q, table)
    crosstabs.set_cell_givens(context, table)
    context.add_steps(*crosstabs.STEPS)
    context.declare_probabilities(*(step.name for step in crosstabs.STEPS))
    q.symbols |= {step.name: r"\text{proportion}" for step in crosstabs.STEPS}
    q.solution_style.has_fractions = True

    context.tell()
    if not context.series_root:
        q.show(count_tables.create_scenario_count_table(q, scenario))
    q.number("marginal", "What proportion of all these {{cases}} {{column}}?")
    q.number("joint", "What proportion of all these {{cases}} {{row}} and also {{column}}?")
    q.number("conditional", "Of the {{cases}} {{who}} {{row}}, what proportion {{column}}?")
    q.number(
        "other_conditional", "Of the {{cases}} {{who}} {{other_row}}, what proportion {{column}}?"
    )
    q.number("reversed", "Of the {{cases}} {{who}} {{column}}, what proportion {{row}}?")
    _ask_association(context, crosstabs.compute_max_proportion_difference(table))
    rows = {
        level.label: row_counts
        for level, row_counts in zip(scenario.rows.levels, table, strict=True)
    }
    names = [level.label for level in scenario.columns.levels]
    q.written(
        "draw",
        "Draw a segmented bar chart of {{columns.name}}, with a bar for each row of the table.",
        "Each bar runs to 100%, and shows how {{columns.name}} is distributed in its own row.",
        ["The percentages within each row", "Segments that are named, and fill each bar"],
        room=None,
        exhibit=[lambda: charts.segmented_bars(rows, names, is_blank=True)],
        key=[lambda: charts.segmented_bars(rows, names)],
        default=False,
    )


def _classify_association(gap: float) -> str:
    """Return the EXPLANATIONS key for `gap`, the maximum difference between row proportions."""
    if not gap:
        return "equal"
    if round(abs(gap - crosstabs.THRESHOLD_GAP), 9) < crosstabs.ROUNDING_MARGIN:
        return "borderline"
    if gap < crosstabs.THRESHOLD_GAP:
        return "none"
    return "plain" if gap > crosstabs.UNAMBIGUOUS_ASSOCIATION_GAP else "weak"


def _ask_association(context: DatasetContext[TwoWayScenario], gap: float) -> None:
    q, association = context.q, _classify_association(gap)
    is_deferred_to_test = bool(q.series.follow_up_options) and not q.parts.is_requested(
        "association", default=False
    )
    is_unambiguous = association != "borderline"
    if is_deferred_to_test:
        for part_id in ("association", "explain"):
            report_omitted_part(q, part_id, "the verdict is left to the problem that follows")
    else:
        requirement = (
            "the largest difference between the rows' percentages must not be close to 5 points"
        )
        require_answerable(context, "association", is_unambiguous, requirement)
    q.choice(
        "association",
        join_sentences(
            "Among these {{cases}}, is there an association between {{rows.name}} and "
            "{{columns.name}}?",
            THRESHOLD_INSTRUCTION,
        ),
        build_choices(
            {True: "Yes", False: "No"},
            gap >= crosstabs.THRESHOLD_GAP,
            "Compare the rows' proportions, not counts.",
        ),
        default=not is_deferred_to_test and can_ask_by_default(context, is_unambiguous),
    )
    q.written(
        "explain",
        "Justify your answer, with percentages from every row."
        if q.parts.is_asked("association")
        else join_sentences(
            "Are {{rows.name}} and {{columns.name}} associated? Use percentages to explain.",
            THRESHOLD_INSTRUCTION,
        ),
        EXPLANATIONS[association],
        ["Compares conditional proportions, not counts", "A conclusion that fits them, in context"],
        default=not is_deferred_to_test,
    )
    q.parts.set_prerequisites("association")
