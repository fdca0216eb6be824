"""The `summary-statistics` problem type: centre, spread, quartiles and outliers."""

from statistics import multimode
from typing import Annotated, ClassVar

from msgspec import Meta

from probgen.engine.builder.problem_type import problem_type
from probgen.engine.builder.question import Question
from probgen.engine.content.interpolation import join_sentences
from probgen.engine.numeric.discrete import sort_column
from probgen.engine.numeric.rounding import format_column
from probgen.model.document import to_unicode_minus
from probgen.topics.common.base.library import Library
from probgen.topics.common.base.omitted_parts import report_omitted_part
from probgen.topics.common.base.options import SIZE_DESCRIPTION, DataFileOptions
from probgen.topics.common.base.scenario_kinds import MeasurementScenario
from probgen.topics.common.context.dataset_context import MAX_PRINTED_VALUES, DatasetContext
from probgen.topics.common.sampling.measurements import create_generic_measurement_scenario
from probgen.topics.describing.part_selection import (
    can_ask_by_default,
    require_answerable,
    set_answer_precision,
)
from probgen.topics.describing.quartiles import (
    FENCE_RULE,
    QUARTILE_INSTRUCTIONS,
    build_order_statistic_steps,
    describe_position,
)
from probgen.topics.describing.samples import generate_summary_statistics_sample
from probgen.topics.describing.summaries import (
    STEPS,
    ask_outlier_effect,
    ask_outliers,
    ask_rescaling,
)
from probgen.topics.describing.topic import Quartiles

QUARTILE_PARTS = ("q1", "q3", "iqr", "lower_fence", "upper_fence", "has_outlier")


class SummaryStatisticsOptions(DataFileOptions, frozen=True, kw_only=True):
    """Options of the `summary-statistics` problem type."""

    scenario_kinds: ClassVar[tuple[str, ...]] = ("measured",)
    unlisted_options = ("direction",)

    n: Annotated[int, Meta(ge=7, le=30, description=SIZE_DESCRIPTION)] = 9
    quartiles: Quartiles = None


@problem_type("Summarizing a sample")
def summary_statistics(q: Question, options: SummaryStatisticsOptions, library: Library) -> None:
    """Center, spread, quartiles and fences; the effect of an outlier or a change of units."""
    context = DatasetContext(
        q, options, library, MeasurementScenario, create_generic_measurement_scenario
    )
    rule = q.metadata.facts["quartiles"] = context.get_convention("quartiles", options.quartiles)
    if context.series_root:
        context.inherit_givens("x", "n")
    else:
        x = (
            context.case_rows.numbers[0]
            if context.case_rows
            else generate_summary_statistics_sample(context, rule)
        )
        q.given(x=x, n=len(x))
    n = int(q["n"])
    context.add_steps(*STEPS, *build_order_statistic_steps(rule, n))
    set_answer_precision(context, "mode", "range")
    if not context.series_root:
        q.require("mean != median and mean != sd", "the mean must differ from the median and SD")
    is_short = n <= MAX_PRINTED_VALUES
    q.words["in_order"] = lambda: ", ".join(
        map(to_unicode_minus, format_column(sort_column(q.quantities.get_column("x")), 8))
    )

    def ask_order_statistic(name: str, prompt: str) -> None:
        """Add a numeric part for `name`. The first such part has working space for sorting."""
        shows_sorted_data = is_short and not any(map(q.parts.is_asked, ("median", "q1")))
        remark = join_sentences(
            describe_position(name, rule, n), "They are {{in_order}}." if shows_sorted_data else ""
        )
        q.number(name, prompt, room=2 if shows_sorted_data else None, remark=remark)

    context.tell(
        QUARTILE_INSTRUCTIONS[rule] if any(map(q.parts.is_requested, QUARTILE_PARTS)) else ""
    )
    context.show_columns({"x": context.scenario.x.heading})
    q.number("mean", "Find the mean.")
    ask_order_statistic("median", "Find the median.")
    has_unique_mode = len(multimode(q.quantities.get_column("x").numerators)) == 1
    require_answerable(
        context, "mode", has_unique_mode, "one value must occur more often than any other"
    )
    has_mode = can_ask_by_default(context, has_unique_mode)
    if has_mode and not is_short:
        report_omitted_part(q, "mode", f"there are over {MAX_PRINTED_VALUES} values to tally")
    q.number("mode", "Find the mode.", default=has_mode and is_short)
    q.number("range", "Find the range.")
    q.number("variance", "Find the sample variance.")
    q.number("sd", "Find the sample standard deviation.")
    ask_order_statistic("q1", "Find the first quartile.")
    ask_order_statistic("q3", "Find the third quartile.")
    q.number("iqr", "Find the interquartile range.", room=None if q.parts.is_asked("q3") else 3)
    q.number("lower_fence", f"Find the lower fence, by {FENCE_RULE}.", default=False)
    q.number("upper_fence", f"Find the upper fence, by {FENCE_RULE}.")
    ask_outliers(context)
    ask_outlier_effect(context)
    ask_rescaling(context)
