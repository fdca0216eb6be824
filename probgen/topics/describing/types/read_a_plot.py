"""The `read-a-plot` problem type: read a histogram, dotplot, stemplot or boxplots."""

from typing import Annotated, ClassVar, Literal

from msgspec import Meta

from probgen.engine.builder.problem_type import problem_type
from probgen.engine.builder.question import Question
from probgen.errors import ErrorCode, ProbgenError
from probgen.topics.common.base.datasets import DataLayout
from probgen.topics.common.base.library import Library
from probgen.topics.common.base.options import DataFileOptions, GroupColumn
from probgen.topics.common.base.scenario_kinds import GroupsScenario, MeasurementScenario
from probgen.topics.common.context.dataset_context import DatasetContext, get_scenario_class
from probgen.topics.common.sampling.measurements import (
    create_generic_groups_scenario,
    create_generic_measurement_scenario,
)
from probgen.topics.describing import plot_parts
from probgen.topics.describing.boxplots import CANNOT_FOLLOW_MESSAGE, ask_boxplot_parts
from probgen.topics.describing.part_selection import set_answer_precision
from probgen.topics.describing.quartiles import build_order_statistic_steps, describe_position
from probgen.topics.describing.samples import choose_target_shape, generate_plot_sample
from probgen.topics.describing.shapes import ask_shape, classify_shape
from probgen.topics.describing.topic import Quartiles
from probgen.topics.describing.univariate_plots import UnivariatePlot

SIZE_DESCRIPTION = (
    "The number of observations, or of those in each boxplot. Unless you set it, it varies."
)
BIN_CONVENTION = "Each bar of the histogram includes its left end, and not its right."


class ReadAPlotOptions(DataFileOptions, frozen=True, kw_only=True):
    """Options of the `read-a-plot` problem type."""

    scenario_kinds: ClassVar[tuple[str, ...]] = ("measured", "groups")
    unlisted_options = ("direction",)
    more_parts_with = (("plot", "dotplot"), ("plot", "stemplot"), ("plot", "boxplots"))

    n: Annotated[int, Meta(ge=12, le=80, description=SIZE_DESCRIPTION)] = 40
    plot: Annotated[
        Literal["histogram", "dotplot", "stemplot", "boxplots"],
        Meta(description="Boxplots compare two groups."),
    ] = "histogram"
    by: GroupColumn = None
    quartiles: Quartiles = None

    @property
    def data_requirements(self) -> tuple[DataLayout, str | None, str | None]:
        return "groups" if self.plot == "boxplots" or self.by else "sample", self.x, self.by

    @property
    def can_share_data(self) -> bool:
        """Whether a series can share the data. False for boxplots, which have no raw values."""
        return self.data_requirements[0] != "groups"


@problem_type("Reading a plot")
def read_a_plot(q: Question, options: ReadAPlotOptions, library: Library) -> None:
    """Read and describe a histogram, dotplot or stemplot, compare boxplots, and draw one."""
    if q.series.preceding and options.plot == "boxplots":
        raise ProbgenError(CANNOT_FOLLOW_MESSAGE, ErrorCode.CONFLICT)
    default_kind = (
        GroupsScenario if options.data_requirements[0] == "groups" else MeasurementScenario
    )
    has_groups = get_scenario_class(options, library, q, default_kind) is GroupsScenario
    if "plot" in q.settings.explicit_options and has_groups != (options.plot == "boxplots"):
        raise ProbgenError(
            "boxplots need groups, and the other plots need one sample. Change the plot or the "
            "scenario.",
            ErrorCode.CONFLICT,
        )
    q.metadata.facts["plot"] = "boxplots" if has_groups else options.plot
    if has_groups:
        context = DatasetContext(
            q, options, library, GroupsScenario, create_generic_groups_scenario
        )
        ask_boxplot_parts(context, context.get_convention("quartiles", options.quartiles))
    else:
        _ask_one_sample_parts(q, options, library)


def _ask_one_sample_parts(q: Question, options: ReadAPlotOptions, library: Library) -> None:
    context = DatasetContext(
        q, options, library, MeasurementScenario, create_generic_measurement_scenario
    )
    plot, heading = options.plot, context.scenario.x.heading
    rule = q.metadata.facts["quartiles"] = context.get_convention("quartiles", options.quartiles)
    if context.series_root:
        context.inherit_givens("x", "n")
    else:
        x = (
            context.case_rows.numbers[0]
            if context.case_rows
            else generate_plot_sample(context, plot)
        )
        q.given(x=x, n=len(x))
    display = UnivariatePlot.from_values(
        plot, q.quantities.get_column("x").to_floats(), context.compute_resolution("x")
    )
    shape = classify_shape(display.values, display.bin_counts)
    if not context.series_root:
        q.require(shape == choose_target_shape(q), "the shape must be plain in the plot")
    context.add_steps(*build_order_statistic_steps(rule, len(display.values), is_listed=False))
    set_answer_precision(context, "range")

    context.tell("" if display.has_individual_values else BIN_CONVENTION)
    q.show(display.render_figure(heading))
    if q.series.follow_up_options and not display.has_individual_values:
        # The problems that follow need the values.
        context.show_columns({"x": heading})
    plot_parts.ask_count_and_percent(context, display)
    if display.has_individual_values:
        q.number(
            "median",
            "Find the median.",
            remark=describe_position("median", rule, len(display.values)),
        )
        q.number("range", "Find the range.")
    else:
        plot_parts.ask_median_bar(context, display)
    ask_shape(context, shape, "the distribution of {{x.bare}}", display.values)
    plot_parts.ask_distribution_description(context, display, shape)
    if display.has_individual_values:
        plot_parts.ask_boxplot_sketch(context, display)
