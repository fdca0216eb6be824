"""Parts that are answered by reading the plot of one sample."""

from probgen.engine.content import charts
from probgen.engine.content.interpolation import join_sentences
from probgen.engine.formulas.graph import Mistake, Step
from probgen.engine.numeric.random_streams import pick
from probgen.topics.common.base.scenario_kinds import MeasurementScenario
from probgen.topics.common.context.dataset_context import DatasetContext
from probgen.topics.describing.gaps import describe_gaps
from probgen.topics.describing.part_selection import (
    build_choices,
    can_ask_by_default,
    format_amounts,
    require_answerable,
)
from probgen.topics.describing.quartiles import FENCE_RULE, QUARTILE_INSTRUCTIONS, compute_boxplot
from probgen.topics.describing.shapes import describe_shape
from probgen.topics.describing.univariate_plots import UnivariatePlot

COUNT_STEPS = (
    Step(
        "count = sum(piles)",
        Mistake("n - sum(piles)", "counted the other side", "2 * sum(piles) != n", fades=True),
        places=0,
        written="",
    ),
    Step("percent = 100 * count / n", places=1, written=""),
)
BAR_CHOICE_COUNT = 4
OUTLIERS = (
    f"By {FENCE_RULE}, no {{{{x.name}}}} is an outlier.",
    f"By {FENCE_RULE}, the {{{{x.name}}}} of {{{{strays}}}} is an outlier.",
    f"By {FENCE_RULE}, the outliers in {{{{x.bare}}}} are {{{{strays}}}}.",
)


def ask_count_and_percent(
    context: DatasetContext[MeasurementScenario], display: UnivariatePlot
) -> None:
    """Add parts for the number and percentage of values on one side of a bin edge."""
    q, bin_counts = context.q, display.bin_counts
    side = q.metadata.facts["side"] = q.varied("side", ("at least", "less than"))[0]
    counts_by_edge = {
        edge: [
            count
            for count in (bin_counts[edge:] if side == "at least" else bin_counts[:edge])
            if count
        ]
        for edge in range(1, len(bin_counts))
    }
    # Prefer an edge that needs a sum of several bins and leaves values on both sides.
    suitable_edges = [
        edge_index
        for edge_index, counts in counts_by_edge.items()
        if len(counts) > 1 and 0.15 < sum(counts) / sum(bin_counts) < 0.85
    ]
    edge = pick(q.rng, suitable_edges or list(counts_by_edge))
    q.given(cut=round(display.edges[edge], 8), piles=counts_by_edge[edge])
    context.add_steps(*COUNT_STEPS)
    q.symbols |= {"count": r"\text{count}", "percent": r"\text{percent}"}
    q.words["side"] = side
    condition = "of the {{cases}} is the {{x.name}} {{side}} {{cut|x.amount}}"
    q.number("count", f"For how many {condition}?")
    short_prompt = "What percentage of the {{cases}} is that?"
    q.number(
        "percent",
        short_prompt if q.parts.is_asked("count") else f"For what percentage {condition}?",
    )
    q.parts.set_prerequisites("count")


def ask_median_bar(context: DatasetContext[MeasurementScenario], display: UnivariatePlot) -> None:
    """Add a multiple-choice part that asks which histogram bar contains the median."""
    q = context.q
    (correct_index, upper_index) = display.find_median_bins()
    bar_count = len(display.bin_counts)
    first_index = max(
        min(correct_index - pick(q.rng, range(BAR_CHOICE_COUNT)), bar_count - BAR_CHOICE_COUNT), 0
    )
    choice_indexes = range(bar_count)[first_index : first_index + BAR_CHOICE_COUNT]
    explanation = (
        f"The bars to the left of this one hold {sum(display.bin_counts[:correct_index])} of the "
        "{{n}} values, and those to its right hold "
        f"{sum(display.bin_counts[correct_index + 1 :])}."
    )
    is_answerable = correct_index == upper_index
    require_answerable(context, "median_bar", is_answerable, "the middle values must share a bar")
    q.choice(
        "median_bar",
        "Which interval holds the median?",
        build_choices(
            {
                index: f"{display.format_edge(index)} to {display.format_edge(index + 1)}"
                for index in choice_indexes
            },
            correct_index,
            explanation,
        ),
        shuffle=False,
        default=can_ask_by_default(context, is_answerable),
    )


def ask_distribution_description(
    context: DatasetContext[MeasurementScenario], display: UnivariatePlot, shape: str | None
) -> None:
    """Add a written part that asks for a description of the plotted distribution."""
    q = context.q
    if display.has_individual_values:
        box = _register_boxplot_placeholders(context)
        q.words["ends"] = format_amounts(context, (display.values[0], display.values[-1]))
        centre_text = "The median {{x.name}} is {{median|x.result}}, and the extremes are {{ends}}."
        outlier_text = OUTLIERS[min(len({*box.outliers}), 2)]
    else:
        low, high = display.find_median_bins()
        q.words["median_min"] = format_amounts(context, [display.edges[low]])
        q.words["median_max"] = format_amounts(context, [display.edges[high + 1]])
        q.words["ends"] = format_amounts(context, (display.edges[0], display.edges[-1]))
        centre_text = (
            "The median {{x.name}} is at least {{median_min}} and less than {{median_max}}, and "
            "all the values are between {{ends}}."
        )
        outlier_text = describe_gaps(context, display)
    q.words["shape"] = describe_shape(display.values, shape)
    q.written(
        "describe",
        "Describe the distribution of {{x.bare}} in context.",
        join_sentences(
            "For these {{cases}}, the distribution of {{x.bare}} is {{shape}}.",
            centre_text,
            outlier_text,
        ),
        [
            "The shape, and a fair remark on outliers, which may be judged by eye",
            "A center and a spread, with numbers",
            "The variable, in context",
        ],
    )


def ask_boxplot_sketch(
    context: DatasetContext[MeasurementScenario], display: UnivariatePlot
) -> None:
    """Add an optional part in which the student draws a boxplot of the data."""
    q, values, box = context.q, display.values, _register_boxplot_placeholders(context)
    step = charts.round_step(values[-1] - values[0], 36, display.bin_width / 10)
    scale = charts.ChartScale.from_values(
        values, max(step, display.step), context.scenario.x.heading, padding_steps=1
    )
    q.written(
        "draw",
        join_sentences(
            f"Draw a boxplot of these data, marking any outliers by {FENCE_RULE}.",
            QUARTILE_INSTRUCTIONS[q.metadata.facts["quartiles"]],
        ),
        join_sentences(
            "The box runs from {{q1}} to {{q3}}, with its line at {{median|x.result}}.",
            "The fences are {{lower_fence}} and {{upper_fence}}, so the whiskers "
            "end at {{whiskers}}.",
            "Mark {{strays}} separately." if box.outliers else "",
        ),
        [
            "The median and quartiles",
            "The fences, and any outliers",
            "The box and whiskers, to scale",
        ],
        room=None,
        exhibit=[lambda: charts.boxplots([box], scale, is_blank=True)],
        key=[lambda: charts.boxplots([box], scale)],
        default=False,
    )


def _register_boxplot_placeholders(
    context: DatasetContext[MeasurementScenario],
) -> charts.BoxplotSummary:
    q = context.q
    box = compute_boxplot("", q.quantities.get_column("x"), q.metadata.facts["quartiles"])
    q.words |= {
        "whiskers": format_amounts(context, box.five_numbers[::4]),
        "strays": format_amounts(context, box.outliers),
    }
    return box
