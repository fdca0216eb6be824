"""Builds the cases of a data table from the columns that have been assigned roles."""

from collections import Counter
from collections.abc import Sequence
from decimal import Decimal
from itertools import pairwise
from typing import TypeVar

from msgspec import Struct

from probgen.errors import (
    ErrorCode,
    ProbgenError,
    format_list,
    make_location,
    prepend_error_location,
)
from probgen.inputs.tabular.summary_rows import (
    TOTAL_LABEL_PATTERN,
    find_summary_rows,
    is_summary_row,
    is_total_row,
)
from probgen.inputs.tabular.table import MAX_ROWS, InputRow, InputTable
from probgen.inputs.user_data import patterns
from probgen.inputs.user_data.ambiguity import AmbiguousLayoutError, LayoutInterpretation
from probgen.inputs.user_data.cells import (
    KNOWN_UNIT,
    create_cell_error,
    is_missing,
    make_column_location,
    normalize_unit,
    parse_columns,
    parse_count,
    parse_number,
    split_unit,
)
from probgen.inputs.user_data.columns import (
    MAX_LEVELS,
    MAX_TABLE_CELLS,
    DataColumn,
    find_size_margin,
    find_size_rows,
)
from probgen.inputs.user_data.margins import (
    CategoryCounts,
    get_levels,
    reject_unlabelled_total,
    remove_margins,
    report_unequal_measurement_totals,
    report_unequal_row_totals,
    require_matching_totals,
)
from probgen.inputs.user_data.pool import ColumnPlan
from probgen.inputs.user_data.report import TOTAL_ROW_REASON, DataFileReport, format_row_numbers
from probgen.inputs.user_data.sample_sizes import (
    SampleSizeLevel,
    find_sample_sizes,
    replace_sample_sizes,
)
from probgen.topics.common.base.datasets import BY_COLUMNS
from probgen.topics.common.base.variables import split_heading

MAX_COUNTED_CASES = 1_000_000
ItemT = TypeVar("ItemT")


class CaseColumns(Struct, frozen=True, kw_only=True):
    """Parallel columns with an item for each case: the numeric ones, then the categorical ones."""

    headings: list[str]
    numbers: list[list[Decimal]] = []
    units: list[str] = []
    labels: list[list[str]] = []
    levels: list[list[str]] = []


def build_cases(plan: ColumnPlan, report: DataFileReport, *, is_categorical: bool) -> CaseColumns:
    """Return the cases in the columns of `plan`, and record excluded rows in `report`.

    `is_categorical` means that the layout has only categorical variables.
    """
    if is_categorical:
        return _build_categorical_cases(plan, report)
    if plan.wide:
        return _build_wide_groups(plan.wide, report)
    rows, numbers, units = _read_measurements(plan, report)
    if plan.frequency:
        require_matching_totals([plan.frequency], report)
    else:
        report_unequal_measurement_totals(plan.values, report)
    if plan.subject:
        return _match_pairs(plan, rows, numbers[0], units[0], report)
    labels = [[column.labels[row.number] for row in rows] for column in plan.categories]
    if plan.frequency:
        counts = [_parse_row_count(row, plan.frequency) for row in rows]
        _validate_case_count(report, sum(counts), MAX_ROWS)
        numbers = [_repeat_items(column, counts) for column in numbers]
        labels = [_repeat_items(column, counts) for column in labels]
    return CaseColumns(
        headings=[column.heading for column in (*plan.values, *plan.categories)],
        numbers=numbers,
        units=units,
        labels=labels,
        levels=[list(dict.fromkeys(column)) for column in labels],
    )


def _repeat_items(items: Sequence[ItemT], counts: Sequence[int]) -> list[ItemT]:
    return [item for item, count in zip(items, counts, strict=True) for _ in range(count)]


def _parse_row_count(row: InputRow, column: DataColumn) -> int:
    return parse_count(column.table.source, row, column.index, column.heading)


def _validate_case_count(report: DataFileReport, case_count: int, max_case_count: int) -> None:
    if case_count > max_case_count:
        raise ProbgenError(
            "its counts total {case_count:,}, and may total at most {max_case_count:,}. Use fewer "
            "cases.",
            ErrorCode.LIMIT_EXCEEDED,
            location=report.table.source,
            case_count=case_count,
            max_case_count=max_case_count,
        )


def _describe_missing_cell(row: InputRow, column: DataColumn) -> str:
    cell = row.get_cell(column.index)
    return f'{column} is "{cell}", a missing value' if cell else f"{column} is empty"


def _filter_labeled_rows(columns: Sequence[DataColumn], report: DataFileReport) -> list[InputRow]:
    """Return the rows that have a category in each of `columns`."""
    rows = report.table.rows
    for column in columns:
        _reject_ambiguous_na(column)
        if column.is_merged:
            report.notes.append(f"An empty cell in {column} was read as the label above it.")
        for row in rows:
            if row.number not in column.labels:
                reason = (
                    TOTAL_ROW_REASON if is_total_row(row) else _describe_missing_cell(row, column)
                )
                report.exclude_row(row.number, reason)
        rows = [row for row in rows if row.number in column.labels]
    return rows


def _reject_ambiguous_na(column: DataColumn) -> None:
    """Raise ProbgenError for a repeated "NA" among other two-letter abbreviations."""
    if all(len(label) == 2 and label.isupper() for label in column.level_sizes):
        rows = [row for row in column.case_rows if row.get_cell(column.index) == "NA"]
        if len(rows) > 1 and rows[0].number not in column.labels:
            cause = (
                '"NA" could be a category or a missing value. Spell the category out, or clear '
                "those cells."
            )
            raise create_cell_error(column.table.source, rows[0], column.heading, cause)


def _reject_ambiguous_none(row: InputRow, column: DataColumn, *, is_tabulated: bool) -> None:
    """Raise ProbgenError for a "none" that could mean either 0 or a missing value."""
    cell = row.get_cell(column.index)
    if cell.lower() == "none" and (
        is_tabulated or (column.is_nonnegative_integer and min(column.numbers) in (1, 2))
    ):
        cause = f'"{cell}" could be 0 or a missing value. Write 0, or clear the cell.'
        raise create_cell_error(column.table.source, row, column.heading, cause)


def _read_measurements(
    plan: ColumnPlan, report: DataFileReport
) -> tuple[list[InputRow], list[list[Decimal]], list[str]]:
    """Return the rows that are cases, and the numbers and unit of each column of values."""
    source, columns = report.table.source, plan.values
    rows, incomplete_rows = list[InputRow](), list[InputRow]()
    for row in _filter_labeled_rows(plan.categories, report):
        missing = [column for column in columns if is_missing(row.get_cell(column.index))]
        # Without all its numbers, a row's arithmetic cannot be checked.
        if is_summary_row(row) and (
            not all(split_unit(row.get_cell(column.index)) for column in columns)
            or (plan.frequency and is_total_row(row))
        ):
            report.exclude_row(row.number, TOTAL_ROW_REASON)
        elif missing:
            _reject_ambiguous_none(row, missing[0], is_tabulated=bool(plan.frequency))
            report.exclude_row(row.number, _describe_missing_cell(row, missing[0]))
            incomplete_rows.append(row)
        else:
            rows.append(row)
    numbers, units = parse_columns(
        source, rows, {column.index: column.heading for column in columns}
    )
    if plan.frequency or (len(rows) < 3 and not any(map(is_total_row, rows))):
        return rows, numbers, units
    unpaired = [
        [value for row in incomplete_rows if (value := parse_number(row.get_cell(column.index)))]
        for column in columns
    ]
    _reject_total_as_group(source, rows)
    summaries = find_summary_rows(source, rows, numbers, unpaired)
    for index in summaries:
        report.exclude_row(rows[index].number, TOTAL_ROW_REASON)
    kept_indices = [index for index in range(len(rows)) if index not in summaries]
    size_row = find_size_margin(report.table)
    if size_row and size_row.cells[0] != "N" and any(rows[i] is size_row for i in kept_indices):
        raise ProbgenError(
            '"{label}" labels sample sizes, which are not measurements. For counts, choose a '
            "two-way table. If it is a case, rename it.",
            ErrorCode.INVALID_VALUE,
            location=make_location(source, row=size_row.number),
            label=size_row.cells[0],
        )
    return (
        [rows[index] for index in kept_indices],
        [[column_values[index] for index in kept_indices] for column_values in numbers],
        units,
    )


def _reject_total_as_group(source: InputTable, rows: Sequence[InputRow]) -> None:
    """Raise ProbgenError if a row labelled as a total repeats the previous row's labels."""
    for above, row in pairwise(rows):
        labels = [cell for cell in row.cells if cell[:1].isalpha()]
        if labels and all(label in above.cells for label in labels) and is_total_row(row):
            raise ProbgenError(
                "it is labelled as a total, as the row above is. If they are the cases of a "
                "group, rename the group. Otherwise delete both rows.",
                ErrorCode.CONFLICT,
                location=make_location(source, row=row.number),
            )


def _build_wide_groups(columns: Sequence[DataColumn], report: DataFileReport) -> CaseColumns:
    numbers, labels, units, used_rows = list[Decimal](), list[str](), list[str](), set()
    for column in columns:
        rows, (values,), (unit,) = _read_measurements(
            ColumnPlan(values=[column]), DataFileReport(report.table)
        )
        numbers += values
        labels += [column.heading] * len(values)
        units.append(unit)
        used_rows |= {(column, row.number) for row in rows}
    common_unit = get_common_unit(
        [column.heading for column in columns], units, report.table.source
    )
    skipped_cells: dict[DataColumn, list[int]] = {}
    for row in report.table.rows:
        skipped = [column for column in columns if (column, row.number) not in used_rows]
        if len(skipped) == len(columns):
            is_blank = all(is_missing(row.get_cell(column.index)) for column in columns)
            report.exclude_row(
                row.number, "every value is missing" if is_blank else TOTAL_ROW_REASON
            )
            continue
        for column in skipped:
            if row.get_cell(column.index):
                skipped_cells.setdefault(column, []).append(row.number)
    report_unequal_measurement_totals(columns, report)
    report.notes += [
        f"Left out {column} in {format_row_numbers(row_numbers)}: a missing value or a summary."
        for column, row_numbers in skipped_cells.items()
    ]
    headings = [column.heading for column in columns]
    _require_distinct_headings(headings, report)
    return CaseColumns(
        headings=["Value", "Group"],
        numbers=[numbers],
        units=[common_unit],
        labels=[labels],
        levels=[headings],
    )


def get_common_unit(headings: Sequence[str], cell_units: Sequence[str], source: InputTable) -> str:
    """Return the unit of the compared columns. Raises ProbgenError if their units differ."""
    heading_units = [split_heading(heading)[1] for heading in headings]
    # Brackets may also hold a remark, as in "Score (before)".
    units = {
        normalize_unit(unit): (unit, heading)
        for heading, cell_unit, heading_unit in zip(
            headings, cell_units, heading_units, strict=True
        )
        if (unit := cell_unit or heading_unit)
        and (
            cell_unit or len(set(heading_units)) == 1 or KNOWN_UNIT.fullmatch(normalize_unit(unit))
        )
    }
    if len(units) > 1:
        (first_unit, first), (second_unit, second), *_ = units.values()
        raise ProbgenError(
            '"{first}" is in {first_unit}, and "{second}" is in {second_unit}. Write both in one '
            "unit.",
            ErrorCode.CONFLICT,
            location=source,
            first=first,
            first_unit=first_unit,
            second=second,
            second_unit=second_unit,
        )
    return next((unit for unit, _ in units.values()), "")


def _require_distinct_headings(headings: Sequence[str], report: DataFileReport) -> None:
    ((heading, count),) = Counter(map(str.casefold, headings)).most_common(1)
    if count > 1:
        raise ProbgenError(
            'two columns are called "{heading}". Rename one.',
            ErrorCode.CONFLICT,
            location=report.table.source,
            heading=heading,
        )


def _match_pairs(
    plan: ColumnPlan,
    rows: Sequence[InputRow],
    values: Sequence[Decimal],
    unit: str,
    report: DataFileReport,
) -> CaseColumns:
    """Pivot long-form pairs to a column for each of the two conditions."""
    assert plan.subject
    conditions, subjects = plan.categories[0], plan.subject.labels
    pairs: dict[str | None, dict[str, Decimal]] = {}
    for row, value in zip(rows, values, strict=True):
        pairs.setdefault(subjects.get(row.number), {})[conditions.labels[row.number]] = value
    complete = {key: pair for key, pair in pairs.items() if key and len(pair) == 2}
    for row in rows:
        if subjects.get(row.number) not in complete:
            report.exclude_row(row.number, "the other value of its pair is missing")
    levels = list(conditions.level_sizes)
    numbers = [[pair[level] for pair in complete.values()] for level in levels]
    return CaseColumns(headings=levels, numbers=numbers, units=[unit, unit])


def _build_categorical_cases(plan: ColumnPlan, report: DataFileReport) -> CaseColumns:
    size_rows, keys = find_size_rows(report.table), dict[int, tuple[str, ...]]()
    rows = _filter_labeled_rows(plan.categories, report)
    for row in rows:
        if is_total_row(row) and row not in size_rows:
            report.exclude_row(row.number, TOTAL_ROW_REASON)
        elif plan.has_numbered_groups:
            keys[row.number] = (str(len(keys) + 1),)
        else:
            keys[row.number] = tuple(column.labels[row.number] for column in plan.categories)
    if plan.has_numbered_groups:
        reject_unlabelled_total(plan.wide, plan.wide[0].case_rows)
        report.notes.append("The rows have no labels, so they were read as groups numbered from 1.")
    if not (plan.wide or plan.frequency):
        return _build_raw_categories(plan.categories, list(keys.values()), report)
    counts: CategoryCounts = {}
    for row in (row for row in rows if row.number in keys):
        cells = [((column.heading, *keys[row.number]), column) for column in plan.wide]
        for key, column in [(keys[row.number], plan.frequency)] if plan.frequency else cells:
            counts[key] = counts.get(key, 0) + _parse_row_count(row, column)
    headings = [column.heading for column in plan.categories]
    if plan.wide:
        _require_distinct_headings([column.heading for column in plan.wide], report)
        headings = ["Category"]
        if plan.categories or plan.has_numbered_groups:
            is_named = plan.categories and plan.categories[0].name
            headings.append(plan.categories[0].heading if is_named else "Group")
    sizes: list[SampleSizeLevel] = []
    # A table with too many categories is refused later, so its margins do not matter.
    if len(counts) <= MAX_TABLE_CELLS:
        counts, sizes = _remove_sizes_and_margins(counts, keys, plan, report)
        count_columns = [plan.frequency] if plan.frequency else plan.wide
        require_matching_totals(
            [column for column in count_columns if report.roles[column] != "total"], report
        )
    if plan.wide:
        report_unequal_row_totals(counts, keys, report)
    if len(headings) == 2:
        headings, counts = _orient_table(headings, counts, sizes, plan, report)
    return _expand_counts(headings, counts, report)


def _build_raw_categories(
    columns: Sequence[DataColumn], keys: Sequence[tuple[str, ...]], report: DataFileReport
) -> CaseColumns:
    """Return the cases of a table that has one row per case, with the categories `keys`."""
    source = report.table.source
    labels = [[key[axis] for key in keys] for axis in range(len(columns))]
    levels = [list(dict.fromkeys(axis_labels)) for axis_labels in labels]
    for column, column_levels in zip(columns, levels, strict=True):
        if 1 < len(keys) == len(column_levels) <= MAX_LEVELS:
            raise ProbgenError(
                "each category occurs once, so the rows are not cases. "
                "Give a row for each case, or a column of counts.",
                ErrorCode.INVALID_VALUE,
                location=make_column_location(source, column.heading),
            )
    total_numbers = report.get_excluded_rows(TOTAL_ROW_REASON)
    for row in report.table.rows:
        is_labelled = row.number in total_numbers and all(
            row.number in column.labels for column in columns
        )
        if is_labelled and not any(map(split_unit, row.cells)):
            raise ProbgenError(
                "it is labelled as a total, but has no number. If it is a case, rename its "
                "category. Otherwise delete the row.",
                ErrorCode.MISSING_VALUE,
                location=make_location(source, row=row.number),
            )
    return CaseColumns(
        headings=[column.heading for column in columns], labels=labels, levels=levels
    )


def _remove_sizes_and_margins(
    counts: CategoryCounts,
    keys: dict[int, tuple[str, ...]],
    plan: ColumnPlan,
    report: DataFileReport,
) -> tuple[CategoryCounts, list[SampleSizeLevel]]:
    """Return `counts` without sample sizes or totals, and the removed sample size levels."""
    size_levels: list[SampleSizeLevel] = []
    with prepend_error_location(report.table.source):
        for axis in range(len(next(iter(counts), ()))):
            is_column = bool(plan.wide) and axis == 0
            size_heading = plan.sample_size.heading if plan.sample_size and is_column else None
            if sizes := find_sample_sizes(counts, axis, size_heading, is_column=is_column):
                counts = replace_sample_sizes(counts, sizes)
                size_levels.append(sizes)
        counts, margins = remove_margins(counts, [sizes.axis for sizes in size_levels])
    for sizes in size_levels:
        if len(sizes.categories) > 1:
            margins.add((sizes.axis, sizes.label))
            continue
        report.notes.append(
            f'"{sizes.label}" was read as the sample size, which includes "{sizes.categories[0]}".'
        )
        for column in plan.wide:
            if (0, column.heading) == (sizes.axis, sizes.label):
                report.roles[column] = "frequency"
    for row_number, key in keys.items():
        if not margins.isdisjoint(enumerate(key, 1 if plan.wide else 0)):
            report.exclude_row(row_number, TOTAL_ROW_REASON)
    report.roles |= {column: "total" for column in plan.wide if (0, column.heading) in margins}
    return counts, size_levels


def _orient_table(
    headings: list[str],
    counts: CategoryCounts,
    size_levels: Sequence[SampleSizeLevel],
    plan: ColumnPlan,
    report: DataFileReport,
) -> tuple[list[str], CategoryCounts]:
    """Return a two-way table's headings and counts, with the groups on axis 1.

    Each sample size belongs to a group, so the axis that holds sample sizes holds the outcomes.
    """
    outcome_axes = [
        sizes.axis
        for sizes in size_levels
        if len(sizes.categories) == 1 or not TOTAL_LABEL_PATTERN.fullmatch(sizes.label)
    ]
    is_transposed = plan.is_transposed
    if not plan.is_oriented:
        is_transposed = outcome_axes[:1] == [1]
        if is_transposed:
            # In wide form, the one column of labels is both the first and the last.
            report.roles[plan.categories[0]] = "groups"
            report.roles[plan.categories[-1]] = "categories"
        elif plan.wide and plan.categories and not outcome_axes:
            _reject_outcomes_in_rows(counts, plan.categories[0])
    if not is_transposed:
        return headings, counts
    if plan.wide:
        is_unnamed = 1 in outcome_axes and not plan.categories[0].name
        headings = ["Group", "Category" if is_unnamed else headings[1]]
    return headings[::-1], {key[::-1]: count for key, count in counts.items()}


def _reject_outcomes_in_rows(counts: CategoryCounts, labels: DataColumn) -> None:
    """Raise AmbiguousLayoutError if the row labels, which default to groups, are outcomes."""
    has_outcome_columns, has_outcome_rows = (
        patterns.are_complementary_outcomes(get_levels(counts, axis)) for axis in (0, 1)
    )
    if (
        has_outcome_rows
        and not has_outcome_columns
        and labels.has_heading(patterns.OUTCOME_VARIABLE)
    ):
        raise AmbiguousLayoutError(
            "the rows are named as outcomes",
            [
                LayoutInterpretation("a group in each column", "table", by=BY_COLUMNS),
                LayoutInterpretation("a group in each row", "table", by=labels),
            ],
        )


def _expand_counts(
    headings: list[str], counts: CategoryCounts, report: DataFileReport
) -> CaseColumns:
    _validate_case_count(report, sum(counts.values()), MAX_COUNTED_CASES)
    axes, sizes = range(len(headings)), list(counts.values())
    levels = [get_levels(counts, axis) for axis in axes]
    observed = {pair for key, count in counts.items() if count for pair in enumerate(key)}
    empty_levels = [
        f'"{level}"' for axis in axes for level in levels[axis] if (axis, level) not in observed
    ]
    if empty_levels and (len(headings) > 1 or not observed):
        raise ProbgenError(
            "there are no cases in {empty_levels}. Delete each row or column that has none.",
            ErrorCode.MISSING_VALUE,
            location=report.table.source,
            empty_levels=format_list(empty_levels),
        )
    labels = [_repeat_items([key[axis] for key in counts], sizes) for axis in axes]
    return CaseColumns(headings=headings, labels=labels, levels=levels)
