"""Independent groups of measurements: generated, loaded or inherited."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from probgen.engine.builder.question import Question
from probgen.engine.numeric.rounding import format_trimmed
from probgen.model.document import Table, to_unicode_minus
from probgen.topics.common.inference.procedure import InferenceProcedure
from probgen.topics.common.sampling.measurements import (
    create_sd_steps,
    define_group_symbols,
    replace_data_with_summary,
)
from probgen.topics.common.sampling.samples import (
    MAX_UNIFORM_SHIFT_SIZE,
    generate_deviation_batch,
    shift_to_mean,
)
from probgen.topics.common.sampling.value_grid import ValueGrid
from probgen.topics.means.normality import NormalityAssessment, assess_normality

SUMMARY_QUANTITIES = ("n", "mean", "sd")
MAX_ATTEMPTS = 60
EQUAL_SPREAD_ANSWERS = {
    True: "Equal spread: the largest SD of {{x.bare}}, {{sds.most}}, is under twice the "
    "smallest, {{sds.least}}.",
    False: "Equal spread: the largest SD of {{x.bare}}, {{sds.most}}, is at least twice the "
    "smallest, {{sds.least}}, so the results need caution.",
}


class GroupSamplingPlan(Struct, frozen=True):
    """Parameters for generating groups. Values are in steps of the scenario's resolution."""

    sizes: Sequence[int]
    compute_mean_offsets: Callable[[Any, float], Sequence[float]]
    """Maps the SDs and the step size of the means to each mean's offset from the centre."""
    are_sds_suitable: Callable[[Any], bool]
    """A predicate that accepts or rejects the groups' standard deviations."""


def get_group_numbers(procedure: InferenceProcedure) -> range:
    """Return the 1-based group numbers, which are the suffixes of the groups' quantity names."""
    return range(1, len(procedure.context.groups) + 1)


def set_group_givens(procedure: InferenceProcedure, plan: GroupSamplingPlan) -> None:
    """Set each group's data or summary statistics as givens, generating them if needed."""
    q, context, numbers = procedure.q, procedure.context, get_group_numbers(procedure)
    for group_number in numbers:
        context.add_steps(*create_sd_steps(f"x{group_number}", str(group_number)))
        define_group_symbols(q, group_number, group_number)
    summaries = [f"{name}{group_number}" for group_number in numbers for name in SUMMARY_QUANTITIES]
    if context.case_rows:
        for group_number, x in zip(numbers, context.case_rows.split_by_group(), strict=True):
            _set_givens_for_group(q, group_number, x=x, n=len(x))
        if procedure.given != "data":
            replace_data_with_summary(context, *summaries)
    elif context.has_root_givens("x1"):
        context.inherit_givens(*(f"x{group_number}" for group_number in numbers))
        q.given(
            **{
                f"n{group_number}": len(q.quantities.get_column(f"x{group_number}"))
                for group_number in numbers
            }
        )
    elif context.series_root:
        context.inherit_givens(*summaries)
    elif procedure.given == "data":
        _generate_group_data(procedure, plan)
    else:
        _generate_group_summaries(procedure, plan)
    q.given(n=sum(int(q[f"n{group_number}"]) for group_number in numbers))


def _set_givens_for_group(q: Question, group_number: int, **values: Any) -> None:
    q.given(**{f"{name}{group_number}": value for name, value in values.items()})


def _generate_group_data(procedure: InferenceProcedure, plan: GroupSamplingPlan) -> None:
    q = procedure.q
    is_tidy = procedure.context.is_tidy
    grid = ValueGrid.from_variable(procedure.context.scenario.x)
    sd, centre = max(grid.manual_calculation_sd * 0.75, 3), grid.generate_central_value(q.rng)
    pools = [generate_deviation_batch(q.rng, n, sd, is_tidy=is_tidy) for n in plan.sizes]
    pool_sds = [pool.std(axis=1, ddof=1) for pool in pools]
    for _ in range(MAX_ATTEMPTS):
        indexes = [q.rng.randint(len(pool)) for pool in pools]
        sds = np.array(
            [candidate_sds[index] for candidate_sds, index in zip(pool_sds, indexes, strict=True)]
        )
        if plan.are_sds_suitable(sds):
            break
    rows = [pool[index] for pool, index in zip(pools, indexes, strict=True)]
    offsets = plan.compute_mean_offsets(sds, 1 if plan.sizes[0] <= MAX_UNIFORM_SHIFT_SIZE else 0.1)
    for group_number, (row, offset) in enumerate(zip(rows, offsets, strict=True), 1):
        _set_givens_for_group(
            q,
            group_number,
            x=grid.to_validated_column(shift_to_mean(row, centre + offset)),
            n=len(row),
        )


def _generate_group_summaries(procedure: InferenceProcedure, plan: GroupSamplingPlan) -> None:
    q = procedure.q
    is_tidy = procedure.context.is_tidy
    grid = ValueGrid.from_variable(procedure.context.scenario.x)
    centre = grid.generate_central_value(q.rng) + q.rng.randint(10) / 10
    for _ in range(MAX_ATTEMPTS):
        sds = (grid.typical_sd * q.rng.uniform(0.6, 1.05, len(plan.sizes))).round(
            0 if is_tidy else 1
        )
        if plan.are_sds_suitable(sds):
            break
    offsets = plan.compute_mean_offsets(sds, 0.1)
    for group_number, (n, sd, offset) in enumerate(zip(plan.sizes, sds, offsets, strict=True), 1):
        _set_givens_for_group(
            q,
            group_number,
            n=n,
            sd=grid.to_numeral(sd, 1),
            mean=grid.to_numeral(centre + offset, 1),
        )


def _get_column_labels(procedure: InferenceProcedure) -> dict[str, str]:
    return {
        f"x{group_number}": group.label
        for group_number, group in enumerate(procedure.context.groups, 1)
    }


def assess_group_normality(procedure: InferenceProcedure) -> NormalityAssessment:
    """Return the assessment of the normality condition for all groups."""
    sizes = [f"n{group_number}" for group_number in get_group_numbers(procedure)]
    axis = procedure.context.scenario.x.heading
    return assess_normality(procedure, "groups", _get_column_labels(procedure), sizes, axis)


def describe_equal_spread_condition(procedure: InferenceProcedure) -> str:
    """Return the model answer for the equal-spread condition.

    Unless the data are inherited, also require the largest SD to be under twice the smallest.
    """
    q = procedure.q
    sds = [procedure.q[f"sd{group_number}"] for group_number in get_group_numbers(procedure)]
    has_similar_sds = max(sds) < min(sds) * 2
    q.require(
        has_similar_sds or bool(procedure.context.series_root),
        "the groups must have similar spreads",
    )
    q.words["sds"] = {
        "most": format_trimmed(max(sds), 2),
        "least": format_trimmed(min(sds), 2),
    }
    return EQUAL_SPREAD_ANSWERS[has_similar_sds]


def show_group_data(procedure: InferenceProcedure) -> None:
    """Show the groups' raw data, or else a table of their summary statistics."""
    q, context = procedure.q, procedure.context
    if "x1" in q.evaluator.givens:
        show_measurements(procedure, _get_column_labels(procedure))
    elif not context.series_root:
        rows = tuple(
            (
                (f"{group_number}. {group.label}",),
                *(
                    (to_unicode_minus(q.printed.format_quantity(f"{name}{group_number}")),)
                    for name in SUMMARY_QUANTITIES
                ),
            )
            for group_number, group in enumerate(context.groups, 1)
        )
        header = ((context.scenario.x.heading,), ("Size",), ("Mean",), ("SD",))
        q.show(Table("lrrr", header, rows))


def show_measurements(procedure: InferenceProcedure, columns: dict[str, str]) -> None:
    """Show `columns` as a table, titled with the measured variable and its unit."""
    q, context = procedure.q, procedure.context
    table_index = len(q.opening.blocks)
    context.show_columns(columns)
    for blocks in (q.opening.blocks, q.opening.key_blocks):
        if blocks[table_index:] and isinstance(table := blocks[table_index], Table):
            blocks[table_index] = replace(table, title=context.scenario.x.heading)
