"""Generic scenarios, groups and summary statistics for problems on numeric data."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from probgen.engine.builder.question import Question
from probgen.engine.formulas.graph import Mistake, Step
from probgen.engine.numeric.rounding import (
    Numeral,
    compute_decimal_places,
    is_exactly_representable,
)
from probgen.errors import ErrorCode, ProbgenError
from probgen.topics.common.base.datasets import CaseDataset
from probgen.topics.common.base.heading_phrases import format_factor_name, format_group_name
from probgen.topics.common.base.scenario_kinds import (
    GroupsScenario,
    MeasurementScenario,
    ScenarioGroup,
    join_labels,
)
from probgen.topics.common.base.variables import (
    ScenarioVariable,
    create_generic_variable,
    format_with_unit,
)
from probgen.topics.common.context.dataset_context import DatasetContext

DIVIDED_BY_N_EXPLANATION = "divided by n, and not by n − 1"


def create_generic_measurement_scenario(dataset: CaseDataset) -> MeasurementScenario:
    """Return a generic scenario for the numeric column of `dataset`."""
    x = create_generic_variable(dataset.headings[0])
    return MeasurementScenario(
        x=x,
        direction="positive",
        setting="",
        claim="",
        action="act",
        **DatasetContext.GENERIC_SCENARIO_FIELDS,
    )


def create_generic_groups_scenario(dataset: CaseDataset) -> GroupsScenario:
    """Return a generic scenario for the numeric column of `dataset` and its groups."""
    name, factor = dataset.headings[0], format_factor_name(dataset.headings[1])
    groups = tuple(
        ScenarioGroup(label=label, name=format_group_name(label)) for label in dataset.levels[0]
    )
    x = create_generic_variable(name)
    return GroupsScenario(
        x=x,
        direction="positive",
        factor=factor,
        groups=groups,
        **DatasetContext.GENERIC_SCENARIO_FIELDS,
    )


def select_groups(
    context: DatasetContext[GroupsScenario], group_count: int | None
) -> Sequence[ScenarioGroup]:
    """Return the scenario's first `group_count` groups, or all groups of the data file.

    Also define the given `k` and the placeholders `group1`, `group2` and so on.
    """
    scenario, dataset = context.scenario, context.case_rows
    if context.series_root:
        group_count = int(context.series_root.q["k"])
    if dataset:
        group_count = len(dataset.levels[0])
        groups_by_label = {group.label.casefold(): group for group in scenario.groups}
        generic_groups = create_generic_groups_scenario(dataset).groups
        groups: Sequence[ScenarioGroup] = [
            groups_by_label.get(group.label.casefold(), group) for group in generic_groups
        ]
    else:
        groups = (
            context.series_root.groups if context.series_root else scenario.groups[:group_count]
        )
    if len(groups) < (group_count or 0):
        raise ProbgenError(
            "the scenario has only {group_count} groups. Ask for fewer.",
            ErrorCode.INVALID_VALUE,
            group_count=len(groups),
        )
    context.groups = groups
    label_list = join_labels(groups)
    context.scenario_text = context.scenario_text.replace("{{groups}}", label_list)
    context.q.words |= {
        f"group{number}": {"label": group.label, "name": group.name}
        for number, group in enumerate(groups, 1)
    }
    context.q.words["group_labels"] = label_list
    context.q.given(k=len(groups))
    return groups


def add_subscript(symbol: str, subscript: object) -> str:
    """Return the TeX `symbol` with `subscript` appended."""
    return f"{{{symbol}}}_{{{subscript}}}" if "_" in symbol else f"{symbol}_{{{subscript}}}"


@cache
def create_sd_steps(column: str = "x", suffix: str = "") -> tuple[Step, ...]:
    """Return the steps from `column` to `mean` and `sd`, with `suffix` on each name."""
    n, mean, ss = f"n{suffix}", f"mean{suffix}", f"ss{suffix}"
    return (
        Step(f"total{suffix} = sum({column})"),
        Step(f"{mean} = total{suffix} / {n}"),
        Step(f"{ss} = squares({column}, {mean})"),
        Step(
            f"variance{suffix} = {ss} / ({n} - 1)",
            Mistake(f"{ss} / {n}", DIVIDED_BY_N_EXPLANATION, f"{n} < 25", fades=True),
        ),
        Step(
            f"sd{suffix} = sqrt(variance{suffix})",
            Mistake(f"sqrt({ss} / {n})", DIVIDED_BY_N_EXPLANATION, f"{n} < 25", fades=True),
            Mistake(f"variance{suffix}", "left out the square root", fades=True),
        ),
    )


def define_group_symbols(q: Question, suffix: object, subscript: object) -> None:
    """Define symbols with `subscript` for the quantities whose names end in `suffix`."""
    group_symbols = {
        name: add_subscript(q.symbols[name], subscript) for name in ("x", "n", "mean", "sd", "mu")
    }
    q.symbols |= {f"{name}{suffix}": symbol for name, symbol in group_symbols.items()}
    q.symbols[f"variance{suffix}"] = f"{group_symbols['sd']}^{{2}}"


def define_difference_filter(q: Question, x: ScenarioVariable) -> None:
    """Define the filter `gap`, which formats a difference in `x` with its sign and unit."""
    q.words["gap"] = lambda number: format_with_unit(x.change or x.amount, number)


def replace_data_with_summary(context: DatasetContext[Any], *names: str) -> None:
    """Replace the raw data by the statistics `names`, as givens rounded for printing."""
    q, givens = context.q, dict[str, Any]()
    for name in names:
        decimal_places = compute_decimal_places(q[name], 5 if name.startswith("mean") else 4, 2)
        givens[name] = (
            q[name]
            if is_exactly_representable(q[name], decimal_places)
            else Numeral.from_value(q[name], decimal_places)
        )
    size_givens = {name: q[name] for name in ("k", "n") if name in q.evaluator.givens}
    q.quantities.clear_givens()
    q.given(**size_givens | givens)
