"""Generation, loading and formatting of one-way and two-way tables of counts."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.random import RandomState

from probgen.engine.builder.quantities import ConstraintError
from probgen.engine.builder.question import Question
from probgen.engine.numeric import special_functions
from probgen.engine.numeric.exact import Real
from probgen.engine.numeric.rounding import format_trimmed
from probgen.errors import ErrorCode, ProbgenError, format_list
from probgen.model.document import Styled, Table, Text
from probgen.topics.common.base.datasets import CaseDataset
from probgen.topics.common.base.heading_phrases import format_category_predicate, format_heading
from probgen.topics.common.base.scenario_kinds import Factor, FactorLevel, TwoWayScenario
from probgen.topics.common.context.dataset_context import DatasetContext
from probgen.topics.common.sampling.outcomes import compute_p_range, generate_test_statistics

CountTable = list[list[int]]
BATCH_SIZE = 300
MIN_EXPECTED_COUNT = 5


def apportion_total(total: int, proportions: Sequence[float]) -> list[int]:
    """Return integer counts that sum to `total` and approximate `proportions`."""
    boundaries = [round(total * sum(proportions[:index])) for index in range(len(proportions) + 1)]
    return [end - start for start, end in pairwise(boundaries)]


def generate_observed_counts(
    rng: RandomState, expected: Any, alpha: float, significant: bool
) -> CountTable:
    """Return counts with the totals of `expected` and the requested chi-square outcome.

    `expected` has one row for a goodness-of-fit test, or multiple rows for a two-way table.
    """
    row_count, column_count = expected.shape
    df = Real.of(max(row_count - 1, 1) * (column_count - 1))
    areas = (Real.of(round(min(p, 0.8), 6)) for p in compute_p_range(alpha, significant))
    high, low = (float(special_functions.compute_chi2_critical(area, df)) for area in areas)
    noise = rng.normal(size=(BATCH_SIZE, row_count, column_count)) * np.sqrt(expected)
    noise -= noise.mean(axis=2, keepdims=True)
    if row_count > 1:
        noise -= noise.mean(axis=1, keepdims=True)
    noise_statistics = (noise**2 / expected).sum(axis=(1, 2))
    noise *= np.sqrt(
        generate_test_statistics(rng, (low, high), alpha, significant, BATCH_SIZE)
        / noise_statistics
    )[:, None, None]
    tables = np.rint(expected + noise).astype(np.int64)
    tables[:, :, -1] += np.rint(expected.sum(axis=1)).astype(np.int64) - tables.sum(axis=2)
    if row_count > 1:
        tables[:, -1, :] += np.rint(expected.sum(axis=0)).astype(np.int64) - tables.sum(axis=1)
    residuals = tables - expected
    chi2 = (residuals**2 / expected).sum(axis=(1, 2))
    is_valid = (low < chi2) & (chi2 < high) & (tables.min(axis=(1, 2)) > 1)
    if row_count > 1 and significant:
        # The association must be in the scenario's direction.
        is_valid &= (residuals[:, 0, 0] > 1) & (residuals[:, -1, -1] > 1)
    if not is_valid.any() or expected.min() < MIN_EXPECTED_COUNT:
        raise ConstraintError(
            "every expected count must be at least 5, and the test have one outcome"
        )
    counts: CountTable = tables[is_valid][0].tolist()
    return counts


def generate_expected_counts(
    rng: RandomState, scenario: TwoWayScenario, n: int, *, is_tidy: bool
) -> Any:
    """Return the expected counts of a two-way table of `n` cases under independence.

    A proportion of 0.1 may move between two levels, so that the totals differ among versions.
    """
    margins = []
    for factor in (scenario.rows, scenario.columns):
        proportions = [level.share for level in factor.levels]
        source_index, target_index = rng.randint(len(proportions), size=2)
        if proportions[source_index] > 0.25 and (
            factor is scenario.columns or scenario.design != "experiment"
        ):
            proportions[source_index] -= 0.1
            proportions[target_index] += 0.1
        margins.append(
            apportion_total(n, proportions) if is_tidy else rng.multinomial(n, proportions)
        )
    return np.outer(*map(np.array, margins)) / n


def create_factor(heading: str, labels: Sequence[str]) -> Factor:
    """Return a factor with equally likely levels for a categorical data file column."""
    levels = (
        FactorLevel(
            label=label, do=format_category_predicate(heading, label), share=1 / len(labels)
        )
        for label in labels
    )
    return Factor(name=format_heading(heading), levels=tuple(levels))


def create_generic_two_way_scenario(dataset: CaseDataset) -> TwoWayScenario:
    """Return a generic two-way scenario for the two categorical columns of `dataset`."""
    columns, rows = map(create_factor, dataset.headings, dataset.levels)
    return TwoWayScenario(rows=rows, columns=columns, **DatasetContext.GENERIC_SCENARIO_FIELDS)


def set_table_givens(q: Question, counts: CountTable) -> None:
    """Set the givens `n`, `row1`, `row2` and so on from `counts`."""
    q.given(
        n=sum(map(sum, counts)),
        **{f"row{row_number}": row for row_number, row in enumerate(counts, 1)},
    )


def load_count_table(context: DatasetContext[Any], row_count: int) -> CountTable | None:
    """Return the counts of the series root or the data file, or None if there is neither."""
    names = [f"row{index + 1}" for index in range(row_count)]
    if context.series_root:
        context.inherit_givens(*names)
        return [[int(cell) for cell in context.q.quantities.get_column(name)] for name in names]
    if not (dataset := context.case_rows):
        return None
    scenario, table = context.scenario, dataset.count_categories()
    column_indices = find_category_indices(
        dataset.levels[0], [level.label for level in scenario.columns.levels]
    )
    row_indices = find_category_indices(
        dataset.levels[1], [level.label for level in scenario.rows.levels]
    )
    return [[table[row][column] for column in column_indices] for row in row_indices]


def find_category_indices(file_labels: Sequence[str], scenario_labels: Sequence[str]) -> list[int]:
    """Return the index in `file_labels` of each of `scenario_labels`, ignoring case."""
    if list(file_labels) == list(scenario_labels):
        return list(range(len(file_labels)))
    actual, expected = (
        [name.casefold() for name in names] for names in (file_labels, scenario_labels)
    )
    if sorted(actual) != sorted(expected):
        raise ProbgenError(
            "the file's categories ({file_labels}) are not the scenario's ({scenario_labels}). "
            "Rename them, or leave the scenario out.",
            ErrorCode.CONFLICT,
            file_labels=format_list(file_labels),
            scenario_labels=format_list(scenario_labels),
        )
    return [actual.index(name) for name in expected]


def create_two_way_table(
    q: Question,
    row_labels: Sequence[str],
    column_labels: Sequence[str],
    corner_label: str,
    title: str = "",
) -> Table:
    """Return a table of the givens `row1`, `row2` and so on, with row and column totals."""
    cells = [q.printed.format_cells(f"row{index + 1}") for index in range(len(row_labels))]
    counts = [
        [int(cell) for cell in q.quantities.get_column(f"row{index + 1}")]
        for index in range(len(row_labels))
    ]
    total_label: Text = (Styled("Total", "bold"),)
    body = [
        ((name,), *((cell,) for cell in row_cells), (str(sum(row)),))
        for name, row_cells, row in zip(row_labels, cells, counts, strict=True)
    ]
    column_totals = [sum(column) for column in zip(*counts, strict=True)]
    total_row = (total_label, *((str(count),) for count in (*column_totals, sum(column_totals))))
    header = (
        (capitalize_first_letter(corner_label),),
        *((name,) for name in column_labels),
        total_label,
    )
    return Table(
        "l" + "r" * (len(column_labels) + 1),
        header,
        (*body, total_row),
        "grid",
        capitalize_first_letter(title),
    )


def create_scenario_count_table(q: Question, scenario: TwoWayScenario) -> Table:
    """Return the question's two-way table, labeled with the factors of `scenario`."""
    row_labels, column_labels = (
        [level.label for level in factor.levels] for factor in (scenario.rows, scenario.columns)
    )
    return create_two_way_table(
        q, row_labels, column_labels, scenario.rows.name, scenario.columns.name
    )


def capitalize_first_letter(text: str) -> str:
    """Return `text` with its first character in upper case and the rest unchanged."""
    return text[:1].upper() + text[1:]


def format_count_list(counts: Sequence[Real]) -> str:
    """Return `counts` as an English list, such as "1, 2 and 3", for a model answer."""
    *leading, last = (format_trimmed(count, 2) for count in counts)
    return f"{', '.join(leading)} and {last}" if leading else last
