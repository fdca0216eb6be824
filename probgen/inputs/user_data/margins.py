"""Finds the totals in a table of counts, and checks rows of totals against the other rows."""

from collections import Counter
from collections.abc import Iterator, Sequence
from math import inf

from probgen.errors import ErrorCode, ProbgenError, make_location
from probgen.inputs.tabular.summary_rows import (
    TOTAL_LABEL_PATTERN,
    is_summary_row,
    is_total_row,
    match_sum_or_mean,
)
from probgen.inputs.tabular.table import InputRow
from probgen.inputs.user_data import patterns
from probgen.inputs.user_data.cells import create_cell_error, parse_count, parse_number, split_unit
from probgen.inputs.user_data.columns import DataColumn
from probgen.inputs.user_data.report import TOTAL_ROW_REASON, DataFileReport, format_row_numbers

CategoryCounts = dict[tuple[str, ...], int]
"""The count of each combination of categories."""
MIN_CONCLUSIVE_CELLS = 6
"""The number of matching cells from which a sum is accepted as a marginal total."""


def get_levels(counts: CategoryCounts, axis: int) -> list[str]:
    """Return the distinct categories on `axis`, in order of first appearance."""
    return list(dict.fromkeys(key[axis] for key in counts))


def remove_margins(
    counts: CategoryCounts, resolved_axes: Sequence[int]
) -> tuple[CategoryCounts, set[tuple[int, str]]]:
    """Return `counts` without its totals, and the axis and label of each total.

    No unlabelled total is sought on `resolved_axes`, whose sample sizes have been removed.
    """
    margins = set[tuple[int, str]]()

    def filter_counts() -> CategoryCounts:
        return {key: count for key, count in counts.items() if margins.isdisjoint(enumerate(key))}

    for axis in range(len(next(iter(counts), ()))):
        levels = get_levels(counts, axis)
        if totals := list(filter(TOTAL_LABEL_PATTERN.fullmatch, levels)):
            margins.update((axis, label) for label in totals)
        elif axis not in resolved_axes and (label := _find_margin(filter_counts(), axis)):
            margins.add((axis, label))
    return filter_counts(), margins


def _find_margin(counts: CategoryCounts, axis: int) -> str | None:
    """Return the level on `axis` whose counts are the sums of the other levels, or None."""
    levels = get_levels(counts, axis)
    vectors = {level: Counter[tuple[str, ...]]() for level in levels}
    for key, count in counts.items():
        vectors[key[axis]][key[:axis] + key[axis + 1 :]] += count
    if len(levels) < 3:
        return None
    for label in levels:
        others = [vectors[level] for level in levels if level != label]
        if not vectors[label] or +vectors[label] != sum(others, Counter()):
            continue
        is_labelled = bool(patterns.POSSIBLE_TOTAL.fullmatch(label))
        is_two_way, cell_count = len(vectors[label]) > 1, sum(map(len, others))
        if is_labelled and (cell_count > 2 or label.lower() not in ("all", "both")):
            return label
        if not is_labelled and not (is_two_way and label in (levels[0], levels[-1])):
            continue
        if cell_count >= MIN_CONCLUSIVE_CELLS and not _is_proportional(others):
            return label
        raise ProbgenError(
            'the counts of "{label}" are the sums of the others. If they are totals, rename it '
            '"Total". If it is a category, {advice} between two others.',
            ErrorCode.AMBIGUOUS_INPUT,
            label=label,
            advice="rename it and move it" if is_labelled else "move it",
        )
    return None


def reject_unlabelled_total(columns: Sequence[DataColumn], rows: Sequence[InputRow]) -> None:
    """Raise ProbgenError if the last of `rows`, which have no labels, is the sum of the others."""
    *others, last = rows
    if len(others) > 1 and all(
        _sum_counts([last], column) == _sum_counts(others, column) for column in columns
    ):
        raise ProbgenError(
            "its counts are the sums of the other rows. If they are totals, delete the row. If it "
            "is a group, move it between two others.",
            ErrorCode.AMBIGUOUS_INPUT,
            location=make_location(columns[0].table.source, row=last.number),
        )


def _is_proportional(vectors: Sequence[Counter[tuple[str, ...]]]) -> bool:
    first = vectors[0]
    return all(
        vector[key] * first.total() == first[key] * vector.total()
        for vector in vectors
        for key in first
    )


def _iter_summed_rows(
    total_row: InputRow, columns: Sequence[DataColumn], report: DataFileReport
) -> Iterator[list[InputRow]]:
    """Yield each candidate set of rows for `total_row`: a block, all rows or a group."""
    summary_numbers = set(report.get_excluded_rows(TOTAL_ROW_REASON))
    all_rows = [row for row in report.table.rows if row.number not in summary_numbers]
    excluded_numbers = set(report.get_excluded_rows())
    start = max((number for number in summary_numbers if number < total_row.number), default=0)
    end = min((number for number in summary_numbers if number > total_row.number), default=inf)
    for rows in (all_rows, [row for row in all_rows if row.number not in excluded_numbers]):
        yield [row for row in rows if start < row.number < total_row.number]
        yield rows
        yield [row for row in rows if total_row.number < row.number < end]
        for column in report.roles:
            if column not in columns and (label := column.labels.get(total_row.number)):
                yield [row for row in rows if column.labels.get(row.number) == label]


def _iter_total_rows(report: DataFileReport) -> Iterator[InputRow]:
    """Yield the excluded summary rows, except those that are labelled as means."""
    numbers = set(report.get_excluded_rows(TOTAL_ROW_REASON))
    rows = (row for row in report.table.rows if row.number in numbers)
    return (row for row in rows if is_total_row(row) or not is_summary_row(row))


def _sum_counts(rows: Sequence[InputRow], column: DataColumn) -> int:
    source, index = column.table.source, column.index
    return sum(
        parse_count(source, row, index, column.heading)
        for row in rows
        if split_unit(row.get_cell(index))
    )


def require_matching_totals(columns: Sequence[DataColumn], report: DataFileReport) -> None:
    """Raise ProbgenError for an excluded total that is not the sum of the counts in `columns`."""
    for row in _iter_total_rows(report):
        totals = {
            column: _sum_counts([row], column)
            for column in columns
            if split_unit(row.get_cell(column.index))
        }
        mismatches = (
            [column for column, total in totals.items() if _sum_counts(rows, column) != total]
            for rows in _iter_summed_rows(row, columns, report)
        )
        unequal_columns = min(mismatches, key=len)
        if not unequal_columns:
            continue
        column = unequal_columns[0]
        cause = (
            f"the total {totals[column]} is not the sum of the counts that it covers. Correct the "
            "counts, or add a row for the remaining cases. If the total is wrong, delete its row."
        )
        raise create_cell_error(report.table.source, row, column.heading, cause)


def report_unequal_measurement_totals(
    columns: Sequence[DataColumn], report: DataFileReport
) -> None:
    """Add a note for each excluded total that is neither the sum nor the mean of its column."""

    def is_consistent_total(total_row: InputRow, column: DataColumn) -> bool:
        total = parse_number(total_row.get_cell(column.index))
        if total is None:
            return True
        for rows in _iter_summed_rows(total_row, columns, report):
            cells = (parse_number(row.get_cell(column.index)) for row in rows)
            values = [value for value in cells if value is not None]
            if values and (
                total == sum(values) or match_sum_or_mean(total, values, is_labeled=True)
            ):
                return True
        return False

    total_rows = list(filter(is_total_row, _iter_total_rows(report)))
    for column in columns:
        if numbers := [row.number for row in total_rows if not is_consistent_total(row, column)]:
            report.notes.append(
                f"The total of {column} in {format_row_numbers(numbers)} is not the sum of the "
                "other rows. Check the values."
            )


def report_unequal_row_totals(
    counts: CategoryCounts, keys: dict[int, tuple[str, ...]], report: DataFileReport
) -> None:
    """Add a note for the rows of a two-way table whose total differs from their sum."""
    sums = Counter[tuple[str, ...]]()
    for key, count in counts.items():
        sums[key[1:]] += count
    for column in (column for column, role in report.roles.items() if role == "total"):
        row_numbers = [
            row.number
            for row in report.table.rows
            if (label := keys.get(row.number)) is not None
            and label in sums
            and parse_number(row.get_cell(column.index)) not in (None, sums[label])
        ]
        if row_numbers:
            rows = format_row_numbers(row_numbers)
            report.notes.append(f"{column} is not the sum of the counts in {rows}. Check them.")
