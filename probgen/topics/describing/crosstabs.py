"""Proportions in a two-way table, and generation of tables with or without association."""

from math import gcd
from typing import Any

import numpy as np

from probgen.engine.formulas.graph import Mistake, Step
from probgen.engine.numeric.exact import Real
from probgen.engine.numeric.random_streams import pick, shuffle_items
from probgen.engine.numeric.rounding import Numeral
from probgen.topics.common.base.option_protocols import HasHypothesisTest
from probgen.topics.common.base.scenario_kinds import Factor, TwoWayScenario
from probgen.topics.common.context.dataset_context import DatasetContext
from probgen.topics.common.sampling import count_tables
from probgen.topics.common.sampling.outcomes import is_significant
from probgen.topics.describing.part_selection import join_with_and

WRONG_GRAND_TOTAL, WRONG_ROW_TOTAL, WRONG_COLUMN_TOTAL = (
    f"divided by the {name} total" for name in ("grand", "row", "column")
)
TABLE_SIZES = (200, 300, 400)
UNAMBIGUOUS_ASSOCIATION_GAP = 0.1
"""The difference in row proportions above which an association is unambiguous."""
THRESHOLD_GAP = 0.05
"""The difference below which the prompt instructs students to treat proportions as equal."""
ROUNDING_MARGIN = 0.01
"""How far a gap can move when a student rounds each proportion to a whole percentage."""
MAX_CHANCE_GAP = 0.03
"""The largest difference in row proportions in a generated table with no association."""


def _build_proportion_step(definition: str, mistakes: dict[str, str]) -> Step:
    return Step(
        definition, *(Mistake(*mistake) for mistake in mistakes.items()), places=3, written=""
    )


STEPS = (
    _build_proportion_step(
        "marginal = column_total / n", {"cell / n": "used one cell for the whole column"}
    ),
    _build_proportion_step(
        "joint = cell / n",
        {"cell / row_total": WRONG_ROW_TOTAL, "cell / column_total": WRONG_COLUMN_TOTAL},
    ),
    _build_proportion_step(
        "conditional = cell / row_total",
        {"cell / n": WRONG_GRAND_TOTAL, "cell / column_total": WRONG_COLUMN_TOTAL},
    ),
    _build_proportion_step(
        "other_conditional = other_cell / other_total",
        {"other_cell / n": WRONG_GRAND_TOTAL, "other_cell / column_total": WRONG_COLUMN_TOTAL},
    ),
    _build_proportion_step(
        "reversed = cell / column_total",
        {"cell / n": WRONG_GRAND_TOTAL, "cell / row_total": WRONG_ROW_TOTAL},
    ),
)


def compute_row_proportions(table: count_tables.CountTable) -> Any:
    """Return each count in `table` divided by its row total."""
    return np.array(table) / np.sum(table, axis=1, keepdims=True)


def compute_max_proportion_difference(table: count_tables.CountTable) -> float:
    """Return the largest difference between two rows' proportions in any column."""
    return round(float(np.ptp(compute_row_proportions(table), axis=0).max()), 12)


def set_cell_givens(
    context: DatasetContext[TwoWayScenario], table: count_tables.CountTable
) -> None:
    """Select the column and two rows whose proportions differ most, and set their givens."""
    q, scenario, proportions = context.q, context.scenario, compute_row_proportions(table)
    gaps = np.ptp(proportions, axis=0).round(12)
    columns = np.flatnonzero(gaps == gaps.max()).tolist()
    column = pick(q.rng, columns) if q.data_policy.can_redraw else columns[0]
    order = np.argsort(proportions[:, column], kind="stable").tolist()
    row, other_row = (
        shuffle_items(q.rng, [order[0], order[-1]])
        if q.data_policy.can_redraw
        else (order[-1], order[0])
    )
    q.given(
        cell=table[row][column],
        other_cell=table[other_row][column],
        row_total=sum(table[row]),
        other_total=sum(table[other_row]),
        column_total=sum(row_counts[column] for row_counts in table),
    )
    q.metadata.facts |= {
        "row": str(row + 1),
        "other_row": str(other_row + 1),
        "column": str(column + 1),
    }
    q.words |= {
        "row": scenario.rows.levels[row].do,
        "other_row": scenario.rows.levels[other_row].do,
        "column": scenario.columns.levels[column].do,
        "down": _format_percentages(
            scenario.rows, [(counts_in_row[column], sum(counts_in_row)) for counts_in_row in table]
        ),
        "across": _format_percentages(
            scenario.columns, [(count, sum(table[0])) for count in table[0]]
        ),
    }
    if not context.series_root:
        q.require("row_total != column_total != other_total", "the margins must differ")


def _format_percentages(factor: Factor, fractions: list[tuple[int, int]]) -> str:
    percents = (
        Numeral.from_value_trimmed(Real.of(100 * count) / total, 1) for count, total in fractions
    )
    pairs = zip(percents, factor.levels, strict=True)
    return join_with_and([f"{percent}% for “{level.label}”" for percent, level in pairs])


def generate_count_table(context: DatasetContext[TwoWayScenario]) -> count_tables.CountTable:
    """Return a random table of counts whose association is unambiguously present or absent.

    If a hypothesis test follows in the series, the table has that test's target outcome instead.
    """
    q, scenario, n = context.q, context.scenario, context.select_sample_size(TABLE_SIZES)
    if test_options := next(
        (
            options
            for options in q.series.follow_up_options
            if isinstance(options, HasHypothesisTest)
        ),
        None,
    ):
        expected = count_tables.generate_expected_counts(
            q.rng, scenario, n, is_tidy=context.is_tidy
        )
        return count_tables.generate_observed_counts(
            q.rng, expected, test_options.alpha, is_significant(q, test_options.outcome)
        )
    is_associated = q.varied("outcome", (True, False))[0]
    rows, columns = (
        _perturb_proportions(context, factor) for factor in (scenario.rows, scenario.columns)
    )
    unit = gcd(n, 10) if context.is_tidy else 1
    if unit > 1:
        totals = [
            unit * multiple for multiple in count_tables.apportion_total(n // unit, rows.tolist())
        ]
    else:
        totals = q.rng.multinomial(n, rows).tolist()
    q.require(min(totals) > 0, "every cell must hold a few cases")
    # The first row favours the first column, as the scenario implies.
    association_pattern = np.outer(np.linspace(1, -1, len(rows)), np.linspace(1, -1, len(columns)))
    if is_associated:
        proportions = columns * np.exp(association_pattern * q.rng.uniform(0.2, 0.4))
    else:
        # Start from proportions that the smallest row can have exactly.
        columns = np.array(count_tables.apportion_total(min(totals), columns.tolist()))
        proportions = columns * q.rng.uniform(0.97, 1.03, association_pattern.shape)
    proportions /= proportions.sum(axis=1, keepdims=True)
    table = [
        count_tables.apportion_total(*row) for row in zip(totals, proportions.tolist(), strict=True)
    ]
    q.require(min(map(min, table)) > 1, "every cell must hold a few cases")
    # With equal totals, comparing counts would do as well as comparing proportions.
    q.require(totals[0] != totals[-1], "the rows must differ in size")
    gap = compute_max_proportion_difference(table)
    if is_associated:
        q.require(gap > UNAMBIGUOUS_ASSOCIATION_GAP, "an association must be plain")
    else:
        q.require(0 < gap <= MAX_CHANCE_GAP, "with no association, the rows must nearly agree")
    return table


def _perturb_proportions(context: DatasetContext[TwoWayScenario], factor: Factor) -> Any:
    proportions = np.array([level.share for level in factor.levels])
    proportions *= context.q.rng.uniform(0.7, 1.3, len(proportions))
    return proportions / proportions.sum()
