"""Parts in which the student reads and compares two boxplots."""

from collections.abc import Sequence

from probgen.engine.builder.part_drafts import Option
from probgen.engine.content import charts
from probgen.engine.content.interpolation import join_sentences
from probgen.engine.formulas.graph import Mistake, Step
from probgen.engine.numeric.exact import Column, Real
from probgen.engine.numeric.rounding import Numeral, find_exact_decimal_places
from probgen.errors import ErrorCode, ProbgenError
from probgen.topics.common.base.scenario_kinds import GroupsScenario
from probgen.topics.common.context.dataset_context import DatasetContext
from probgen.topics.common.sampling.measurements import select_groups
from probgen.topics.describing.part_selection import (
    build_choices,
    can_ask_by_default,
    require_answerable,
    set_answer_precision,
)
from probgen.topics.describing.quartiles import compute_boxplot
from probgen.topics.describing.samples import generate_boxplots
from probgen.topics.describing.shapes import (
    AMBIGUOUS_SHAPE,
    MIN_SIZE_FOR_SHAPE,
    SHAPES,
    TOO_FEW_VALUES,
    ask_shape,
    classify_boxplot_shape,
)

FIVE_NUMBER_NAMES = ("least", "lower", "middle", "upper", "most")
STEPS = (
    Step(
        "median = middle1",
        Mistake(
            "(least1 + most1) / 2", "took the middle of the range", "2 * middle1 != least1 + most1"
        ),
        written="",
    ),
    Step(
        "iqr = upper2 - lower2",
        Mistake("most2 - least2", "went from one whisker's end to the other's"),
        written="Q_3 - Q_1",
    ),
)
PERCENT_ABOVE = {"upper": 25, "middle": 50, "lower": 75}
QUARTER_TOLERANCE = 0.08
"""The deviation from 25% that ties and outliers may cause in a quarter of a user's data."""
QUARTERS_EXPLANATION = (
    "The quartiles and the median cut the data into four parts with about as many in each."
)
WHISKER_EXPLANATION = (
    "A longer whisker means values that are more spread out, and not more of them."
)
CANNOT_FOLLOW_MESSAGE = "boxplots need data of their own, so they cannot follow a problem."
COMPARISON_PHRASES = {1: "greater than", 0: "the same as", -1: "less than"}


def ask_boxplot_parts(context: DatasetContext[GroupsScenario], quartile_rule: str) -> None:
    """Show the groups' boxplots, and add the parts that read and compare them."""
    q, x = context.q, context.scenario.x
    if context.series_root:
        raise ProbgenError(CANNOT_FOLLOW_MESSAGE, ErrorCode.CONFLICT)
    select_groups(context, 2)
    boxes, grid_step = (
        _compute_dataset_boxplots(context, quartile_rule)
        if context.case_rows
        else generate_boxplots(context)
    )
    for number, box in enumerate(boxes[:2], 1):
        q.given(
            **{
                f"{statistic}{number}": round(statistic_value, 10)
                for statistic, statistic_value in zip(
                    FIVE_NUMBER_NAMES, box.five_numbers, strict=True
                )
            }
        )
    context.add_steps(*STEPS)
    decimal_places = find_exact_decimal_places(Real.of(x.resolution), 3) or 0
    set_answer_precision(context, "median", "iqr", decimal_places=decimal_places)
    q.require("middle1 != middle2 and upper1 - lower1 != upper2 - lower2", "the boxes must differ")

    context.tell("The boxplots show the {{x.name}} in each group.")
    plotted_values = [value for box in boxes for value in (*box.five_numbers, *box.outliers)]
    q.show(
        charts.boxplots(
            boxes,
            charts.ChartScale.from_values(plotted_values, grid_step, x.heading, padding_steps=1),
        )
    )
    for name, prompt in (
        ("median", "Give the median {{x.name}} for {{group1.name}}."),
        ("iqr", "Find the interquartile range for {{group2.name}}."),
    ):
        requirement = "the marks must be on the grid, which those of your own data are not"
        require_answerable(context, name, not context.case_rows, requirement)
        q.number(name, prompt, default=can_ask_by_default(context, not context.case_rows))
    ask_shape(
        context, _classify_group_shape(context, boxes, 0), "the distribution for {{group1.name}}"
    )
    _ask_quartile_parts(context, boxes[1])
    _ask_boxplot_comparison(context, boxes[:2])


def _compute_dataset_boxplots(
    context: DatasetContext[GroupsScenario], quartile_rule: str
) -> tuple[list[charts.BoxplotSummary], float]:
    assert context.case_rows
    values, columns = context.case_rows.numbers[0].to_floats(), context.case_rows.split_by_group()
    if len(columns) < 2:
        raise ProbgenError(
            "boxplots compare groups, and your data have only one. Use a histogram.",
            ErrorCode.INVALID_VALUE,
        )
    context.q.given(n=len(values))
    boxes = [
        compute_boxplot(group.label, x, quartile_rule)
        for group, x in zip(context.groups, columns, strict=True)
    ]
    return boxes, charts.round_step(max(values) - min(values), 24)


def _classify_group_shape(
    context: DatasetContext[GroupsScenario], boxes: Sequence[charts.BoxplotSummary], index: int
) -> str | None:
    """Return the shape of `boxes[index]`, or None if it is ambiguous or has too few values."""
    if context.case_rows:
        values = context.case_rows.split_by_group()[index].to_floats()
        if len(values) < MIN_SIZE_FOR_SHAPE:
            return None
    return classify_boxplot_shape(boxes[index])


def _has_balanced_quartile_counts(x: Column, box: charts.BoxplotSummary) -> bool:
    values, (minimum, q1, median, q3, maximum) = x.to_floats(), box.five_numbers
    spans = (minimum, q1), (q1, median), (median, q3), (q3, maximum)
    counts = [sum(low <= value <= high for value in values) for low, high in spans]
    return all(abs(count / len(values) - 0.25) <= QUARTER_TOLERANCE for count in counts)


def _ask_quartile_parts(
    context: DatasetContext[GroupsScenario], box: charts.BoxplotSummary
) -> None:
    q, requirement = context.q, "each quarter of the second group must hold about 25% of its values"
    is_answerable = not context.case_rows or _has_balanced_quartile_counts(
        context.case_rows.split_by_group()[1], box
    )
    quartile = q.varied("mark", list(PERCENT_ABOVE))[0]
    q.given(cut=q[f"{quartile}2"])
    require_answerable(context, "share_above", is_answerable, requirement)
    q.choice(
        "share_above",
        "For about what percentage of the {{group2.name}} is the {{x.name}} above "
        "{{cut|x.amount}}?",
        build_choices(
            {name: f"{percent}%" for name, percent in PERCENT_ABOVE.items()},
            quartile,
            QUARTERS_EXPLANATION,
        ),
        shuffle=False,
        default=can_ask_by_default(context, is_answerable),
    )
    require_answerable(context, "whisker", is_answerable, requirement)
    q.choice(
        "whisker",
        "In the boxplot for {{group2.name}}, on which side of the box are there more values?",
        [
            Option("On the left", why=WHISKER_EXPLANATION),
            Option("On the right", why=WHISKER_EXPLANATION),
            Option(
                "About the same number are on each",
                True,
                "About a quarter of the values are on each side.",
            ),
        ],
        default=can_ask_by_default(context, is_answerable),
    )


def _ask_boxplot_comparison(
    context: DatasetContext[GroupsScenario], boxes: Sequence[charts.BoxplotSummary]
) -> None:
    q, group_descriptions = context.q, []
    iqrs = [q[f"upper{n}"] - q[f"lower{n}"] for n in (1, 2)]
    for name, (first, second) in {"centres": (q["middle1"], q["middle2"]), "spreads": iqrs}.items():
        q.words[name] = COMPARISON_PHRASES[(first > second) - (first < second)]
    for number, (box, iqr) in enumerate(zip(boxes, iqrs, strict=True), 1):
        q.words[f"iqr{number}"] = context.scenario.x.format_change(
            Numeral.from_value_trimmed(iqr, 6)
        )
        shape = SHAPES.get(_classify_group_shape(context, boxes, number - 1) or "", AMBIGUOUS_SHAPE)
        if (
            context.case_rows
            and len(context.case_rows.split_by_group()[number - 1]) < MIN_SIZE_FOR_SHAPE
        ):
            shape = TOO_FEW_VALUES
        outlier_phrase = ("no outliers", "one outlier", "outliers")[min(len(box.outliers), 2)]
        group_descriptions.append(
            f"For {{{{group{number}.name}}}} the distribution is {shape}, with {outlier_phrase}."
        )
    q.written(
        "compare",
        "Compare the distributions of {{x.bare}} for {{group1.name}} and {{group2.name}}.",
        join_sentences(
            "The median {{x.name}} for {{group1.name}}, {{middle1|x.amount}}, is {{centres}} that "
            "for {{group2.name}}, {{middle2|x.amount}}.",
            "The IQR for {{group1.name}}, {{iqr1}}, is {{spreads}} that for {{group2.name}}, "
            "{{iqr2}}.",
            *group_descriptions,
        ),
        [
            "Compares the centers, with a word such as “greater”",
            "Compares the spreads likewise",
            "The shapes and outliers, in context",
        ],
    )
