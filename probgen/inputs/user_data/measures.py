"""Rejects summary statistics and other measures where raw values or counts are required."""

from collections.abc import Sequence

from probgen.errors import ErrorCode, Message, ProbgenError, format_list
from probgen.inputs.tabular.summary_rows import TOTAL_LABEL_PATTERN
from probgen.inputs.user_data import patterns
from probgen.inputs.user_data.ambiguity import AmbiguousLayoutError, LayoutInterpretation
from probgen.inputs.user_data.cells import KNOWN_UNIT, normalize_unit
from probgen.inputs.user_data.columns import MAX_LEVELS, DataColumn, build_option_advice
from probgen.inputs.user_data.pool import ColumnPlan, ColumnPool
from probgen.topics.common.base.datasets import DataLayout
from probgen.topics.common.base.variables import split_heading

_MAX_STATISTIC_ROWS = 16
_RAW_DATA_ADVICE = "The analysis needs the values themselves. Give a file with a row for each case."


def _is_scale_level(label: str, labels: Sequence[str]) -> bool:
    """Return whether `label` is a rating or a region, such as "Average" if `labels` has "Good"."""
    is_homonym = "average" in label.lower() or label in ("SD", "SE")
    return is_homonym and any(map(patterns.SCALE_LEVEL.fullmatch, labels))


def is_measure_column(column: DataColumn) -> bool:
    """Return whether the heading or unit of `column` names a statistic or a measurement."""
    if _is_scale_level(column.name, column.table.headings):
        return False
    if column.name.lower() in ("q1", "q3"):  # also quarters and questions
        return any(map(patterns.CENTRE.fullmatch, column.table.headings))
    unit = column.unit or split_heading(column.name)[1]
    if len(unit) > 1 and KNOWN_UNIT.fullmatch(normalize_unit(unit)):
        return True
    return _has_spread_heading(column) or column.has_heading(
        patterns.CENTRE, patterns.RATE, patterns.STATISTIC, patterns.QUANTITY
    )


def _has_spread_heading(column: DataColumn) -> bool:
    """Return whether the heading of `column` names a measure of spread.

    "S" qualifies only if another heading names a measure of center.
    """
    if column.name.lower() == "s":
        return any(map(patterns.CENTRE.fullmatch, column.table.headings))
    return column.has_heading(patterns.SPREAD)


def _find_summary_columns(pool: ColumnPool) -> list[DataColumn]:
    """Return the columns that indicate summary statistics in each row, or an empty list.

    The first column is the statistic, and the rest are its spreads or sample sizes.
    """
    columns, headings = pool.all_numeric_columns, pool.table.headings
    columns = [column for column in columns if not _is_scale_level(column.name, headings)]
    spreads = [column for column in columns if _has_spread_heading(column)]
    others = [column for column in columns if not column.has_heading(TOTAL_LABEL_PATTERN)]
    sizes = [
        column
        for column in others
        if column.name.lower() == "n" or column.has_heading(patterns.SAMPLE_SIZE)
    ]
    has_group_rows = len(pool.text) == 1 and pool.text[0].is_distinct
    for column in columns:
        if column.has_heading(patterns.CENTRE) or (column.name == "M" and spreads):
            evidence = [*spreads, *sizes]
            if not evidence and column.has_heading(patterns.STATISTIC):
                evidence = [other for other in others if other.has_heading(patterns.ALL_CASES)]
            if evidence:
                return [column, *(other for other in evidence if other is not column)]
            is_short = has_group_rows and len(column.case_rows) <= MAX_LEVELS
            if len(columns) == 1 and is_short and column.has_heading(patterns.STATISTIC):
                return [column] if pool.text[0].has_heading(patterns.GROUP) else []
        is_rate = column.is_proportion or column.has_heading(patterns.RATE)
        is_per_sample = has_group_rows or len(column.case_rows) == 1
        if is_rate and is_per_sample and sizes and len(columns) == 2 and not pool.frequency:
            return [column, *sizes]
    return []


def _reject_statistic_rows(pool: ColumnPool) -> None:
    """Raise ProbgenError if the rows are statistics, such as "n", "Mean" and "SD"."""
    rows = pool.table.rows
    if len(rows) > _MAX_STATISTIC_ROWS or not pool.all_numeric_columns:
        return
    for index in range(len(pool.table.headings)):
        labels = list(dict.fromkeys(row.get_cell(index) for row in rows))
        statistics = [label for label in labels if _is_statistic_label(label, labels)]
        cases = [
            label
            for label in labels
            if label not in statistics
            and label.lower() not in ("s", "count")
            and not patterns.is_size_label(label, [])
        ]
        if not cases and len(labels) > 1 and any(map(patterns.CENTRE.fullmatch, statistics)):
            quoted = format_list(f'"{label}"' for label in labels)
            raise ProbgenError(
                "the rows {quoted} hold summary statistics. {raw_data_advice} If they are "
                "categories, rename them.",
                ErrorCode.INVALID_VALUE,
                quoted=quoted,
                raw_data_advice=_RAW_DATA_ADVICE,
            )


def _is_statistic_label(label: str, labels: Sequence[str]) -> bool:
    is_named = patterns.STATISTIC.fullmatch(label) or patterns.CENTRE.fullmatch(label)
    return bool(is_named) and not _is_scale_level(label, labels)


def reject_summary_statistics(pool: ColumnPool, layout: DataLayout | None) -> None:
    """Raise an error for a table of summary statistics, unless `x` or `frequency` resolves it."""
    _reject_statistic_rows(pool)
    columns = _find_summary_columns(pool)
    if not columns:
        return
    statistic = columns[0]
    is_counted = layout == "categories" and pool.frequency
    if is_counted or (pool.x and not pool.frequency and len(statistic.case_rows) > 2):
        pool.infers_frequency = False
        return
    if statistic.is_proportion or statistic.has_heading(patterns.RATE):
        cause = f"{statistic} holds percentages or rates, and a test needs counts"
        advice = "Replace that column with the number of successes in each sample."
    else:
        cause = f"the file holds summary statistics, in {format_list(columns)}"
        advice = _RAW_DATA_ADVICE
    interpretations = []
    if len(statistic.case_rows) > 2:
        description = f"{statistic} as one value for each row"
        interpretations.append(LayoutInterpretation(description, "sample", x=statistic))
    raise AmbiguousLayoutError(cause, interpretations, advice)


def reject_measures_as_counts(plan: ColumnPlan) -> None:
    """Raise ProbgenError if the label of a count row or column in `plan` names a measure."""
    count_columns = [plan.frequency] if plan.frequency else plan.wide
    measures = [column for column in count_columns if is_measure_column(column)]
    if measures:
        advice = Message("Give a file with counts, or with a row for each case.")
        if len(measures) == 1 and len(count_columns) > 2:
            advice = Message(
                "To leave it out, use {option}.", option=build_option_advice("ignore", measures[0])
            )
        raise ProbgenError(
            "the heading {column} names a measure, and this analysis needs counts of cases. "
            "{advice} If the column does hold counts, rename it.",
            ErrorCode.INVALID_VALUE,
            column=measures[0],
            advice=advice,
        )
    if not count_columns:
        return
    for column in plan.categories:
        labels = list(column.level_sizes)
        for row_number, label in column.labels.items():
            is_percentage = patterns.PERCENTAGE_LABEL.fullmatch(label)
            is_statistic = patterns.STATISTIC.fullmatch(label) and (
                patterns.CENTRE.fullmatch(label) or patterns.SPREAD.fullmatch(label)
            )
            if is_percentage or (is_statistic and not _is_scale_level(label, labels)):
                raise ProbgenError(
                    'the label "{label}" in row {row_number} names a measure, and this analysis '
                    "needs counts of cases. Delete the row or, if it is a category, rename it.",
                    ErrorCode.INVALID_VALUE,
                    label=label,
                    row_number=row_number,
                )
