"""Assigns the columns of a data table to the roles that a layout needs."""

from collections.abc import Callable, Sequence

from probgen.errors import ErrorCode, Message, OptionName, PerInterfaceMessage, ProbgenError
from probgen.inputs.tabular.summary_rows import TOTAL_LABEL_PATTERN
from probgen.inputs.user_data import patterns
from probgen.inputs.user_data.ambiguity import AmbiguousLayoutError, LayoutInterpretation
from probgen.inputs.user_data.category_roles import assign_categories, assign_table
from probgen.inputs.user_data.columns import (
    MAX_LEVELS,
    DataColumn,
    build_option_advice,
    format_column_list,
)
from probgen.inputs.user_data.measures import reject_measures_as_counts, reject_summary_statistics
from probgen.inputs.user_data.pool import ColumnPlan, ColumnPool, require_single_column
from probgen.inputs.user_data.sample_sizes import reject_sizes_as_measurements
from probgen.topics.common.base.datasets import BY_COLUMNS, DataLayout


def assign_roles(pool: ColumnPool, layout: DataLayout) -> ColumnPlan:
    """Return the columns for `layout`. Raises ProbgenError if they are ambiguous or missing."""
    is_categorical = layout in ("categories", "table")
    reject_summary_statistics(pool, layout)
    if not is_categorical:
        reject_sizes_as_measurements(pool, layout)
    if layout in ("line", "pairs"):
        plan = _assign_two_variables(pool, layout)
    elif layout == "sample":
        values = pool.x or _select_value_column(pool, pool.numeric)
        plan = ColumnPlan(values=[values], frequency=pool.resolve_frequency_column([values]))
    elif layout == "groups":
        plan = _assign_groups(pool)
    else:
        plan = assign_categories(pool) if layout == "categories" else assign_table(pool)
    if pool.frequency and pool.frequency not in (plan.frequency, plan.sample_size):
        raise ProbgenError(
            "{option} cannot be {frequency}, because the data are not a row for each value or "
            "category. Leave it out.",
            ErrorCode.INVALID_VALUE,
            option=OptionName("frequency"),
            frequency=pool.frequency,
        )
    if is_categorical:
        reject_measures_as_counts(plan)
    return plan


def _narrow_candidates(
    columns: Sequence[DataColumn], count: int, *exclusions: Callable[[DataColumn], bool]
) -> list[DataColumn]:
    """Return `columns` filtered by each of `exclusions` until only `count` remain.

    An exclusion that would leave fewer than `count` columns is skipped.
    """
    remaining = list(columns)
    for is_excluded in exclusions:
        if len(remaining) > count:
            kept = [column for column in remaining if not is_excluded(column)]
            remaining = kept if len(kept) >= count else remaining
    return remaining


def _is_row_number_column(column: DataColumn) -> bool:
    return column.index == 0 and column.is_row_sequence


def _is_row_label_column(column: DataColumn) -> bool:
    """Return whether `column` holds the row numbers or dates of a table in wide form."""
    is_named = column.has_heading(patterns.TIME_OR_SITE)
    is_dated = column.is_year and (is_named or column.is_evenly_spaced)
    is_label = is_dated or (is_named and column.is_sorted and column.is_distinct)
    return _is_row_number_column(column) or (column.index == 0 and is_label)


def _reject_ambiguous_row_numbers(columns: Sequence[DataColumn]) -> None:
    """Raise ProbgenError if a first column of 1, 2, 3... could also be one group's values."""
    if len(columns) < 3 or not _is_row_number_column(first := columns[0]):
        return
    is_similar = all(column.is_nonnegative_integer for column in columns) and any(
        min(column.numbers) <= len(first.numbers) + 1 for column in columns[1:]
    )
    if is_similar and not first.has_heading(patterns.TIME_OR_SITE):
        raise ProbgenError(
            "the column {first} could number the rows, or hold one group's values. If it numbers "
            "them, use {ignore_option}. If each column is a group, use {by_columns_option}.",
            ErrorCode.AMBIGUOUS_INPUT,
            first=first,
            ignore_option=build_option_advice("ignore", first),
            by_columns_option=build_option_advice("by", BY_COLUMNS),
        )


def _select_value_column(pool: ColumnPool, candidates: Sequence[DataColumn]) -> DataColumn:
    """Return the one column of measurements among `candidates`."""
    candidates = _narrow_candidates(
        candidates,
        1,
        lambda column: column.is_constant and not column.is_count_candidate,
        lambda column: column.has_heading(patterns.FREQUENCY),
        lambda column: _is_row_number_column(column) and column.has_heading(patterns.TIME_OR_SITE),
    )
    if not any(column.is_count_candidate for column in candidates):
        candidates = _narrow_candidates(candidates, 1, _is_row_number_column)
    elif not any(
        _is_row_number_column(column) or column.has_heading(patterns.TIME_OR_SITE)
        for column in candidates
    ):
        candidates = _narrow_candidates(candidates, 1, lambda column: column.has_count_heading)
    values = require_single_column(candidates, "numbers", "x")
    if not values.is_count_candidate:
        return values
    for column in pool.text:
        if sum(bool(patterns.CLASS_INTERVAL.fullmatch(label)) for label in column.level_sizes) > 1:
            raise ProbgenError(
                "the column {column} holds class intervals, which do not give the values "
                "themselves. Replace each interval with its midpoint.",
                ErrorCode.INVALID_VALUE,
                column=column,
            )
    return values


def _assign_two_variables(pool: ColumnPool, layout: DataLayout) -> ColumnPlan:
    missing_count = [pool.x, pool.y].count(None)
    candidates = pool.numeric
    by_name = {column.heading.lower(): column for column in candidates}
    if missing_count == 2 and by_name.keys() >= {"x", "y"}:
        candidates = [by_name["x"], by_name["y"]]
    candidates = _narrow_candidates(
        candidates,
        missing_count,
        lambda column: column.has_count_heading,
        lambda column: column.is_constant,
        lambda column: layout == "pairs" and _is_row_number_column(column),
    )
    if layout == "pairs" and not pool.y and len(candidates) == missing_count - 1:
        for groups in pool.categorical:
            if subject := pool.find_subject_column(groups):
                return ColumnPlan(
                    values=[pool.x or candidates[0]], categories=[groups], subject=subject
                )
    if missing_count and len(candidates) != missing_count:
        raise _create_variable_choice_error(pool, has_too_few=len(candidates) < missing_count)
    values = [column or candidates.pop(0) for column in (pool.x, pool.y)]
    if layout == "pairs" and not pool.y and values[1].has_heading(patterns.FREQUENCY):
        raise AmbiguousLayoutError(
            f"the column {values[1]} holds counts, and not the second value of each pair",
            [
                LayoutInterpretation("a frequency table of numbers", "sample"),
                LayoutInterpretation(f"pairs of {values[0]} and {values[1]}", "pairs", y=values[1]),
            ],
        )
    return ColumnPlan(values=values, frequency=pool.resolve_frequency_column(values))


def _create_variable_choice_error(pool: ColumnPool, *, has_too_few: bool) -> ProbgenError:
    """Return the error for a file that does not have exactly two numeric variables."""
    numeric = [column for column in (pool.x, pool.y, *pool.numeric) if column]
    identifiers = [column for column in pool.identifiers if column.is_numeric]
    advice: Message = PerInterfaceMessage(
        'Say which two to use, with --x and --y (in an exam file, x = "..." and y = "...").',
        "Choose the predictor and response columns.",
    )
    if identifiers:
        advice = Message(
            "The column {column} identifies the rows. {advice}",
            column=identifiers[0],
            advice=advice,
        )
    elif has_too_few:
        advice = Message("Put the two variables in two columns, with a row for each case.")
    return ProbgenError(
        "the columns that hold numbers are: {columns}. {advice}",
        ErrorCode.MISSING_VALUE if has_too_few else ErrorCode.AMBIGUOUS_INPUT,
        columns=format_column_list(numeric),
        advice=advice,
    )


def find_group_code_columns(columns: Sequence[DataColumn]) -> list[DataColumn]:
    """Return the numeric columns whose heading and values both indicate groups."""
    coded = [column for column in columns if column.has_category_codes]
    # Among ratings, "Control, Treatment" and "Group, Score" differ in the order of their values.
    return [
        column
        for column in coded
        if column.has_heading(patterns.GROUP, patterns.IDENTIFIER, patterns.CASE_NOUN)
        and (column.has_block_order or len(coded) == 1 or column.name.lower() in ("group", "sex"))
    ]


def _assign_groups(pool: ColumnPool) -> ColumnPlan:
    """Return the plan for grouped values, in long form or with one column per group."""
    if pool.is_wide and pool.x:
        raise ProbgenError(
            'x cannot be set with by = "{by_columns}", which reads every column of numbers as a '
            "group. To leave a column out, use {ignore_option}.",
            ErrorCode.INVALID_VALUE,
            by_columns=BY_COLUMNS,
            ignore_option=build_option_advice("ignore"),
        )
    groups = None if pool.is_wide else pool.by or _find_group_column(pool)
    if groups:
        values = pool.x or _select_value_column(
            pool, [column for column in pool.numeric if column is not groups]
        )
        frequency = pool.resolve_frequency_column([values, groups])
        return ColumnPlan(values=[values], categories=[groups], frequency=frequency)
    columns = pool.numeric
    if not pool.is_wide:
        _reject_ambiguous_row_numbers(columns)
        columns = _narrow_candidates(columns, 2, _is_row_label_column)
        columns = _narrow_candidates(columns, 2, _is_row_statistic)
        _reject_count_column(columns)
        _reject_size_column(columns)
        if row_numbers := next(filter(_is_row_number_column, columns), None):
            raise ProbgenError(
                "no column holds groups, and {column} does not look like one group's "
                "values. Use {by_option} to name the groups. If each column is a group, use "
                "{by_columns_option}.",
                ErrorCode.INVALID_VALUE,
                column=row_numbers,
                by_option=build_option_advice("by"),
                by_columns_option=build_option_advice("by", BY_COLUMNS),
            )
    if not 2 <= len(columns) <= MAX_LEVELS:
        raise ProbgenError(
            "there must be a column of groups, or from 2 to {max_levels} columns of numbers, and "
            "those with numbers are: {columns}. Use {by_option} to name the groups, or "
            "{ignore_option} to leave columns out.",
            ErrorCode.LIMIT_EXCEEDED,
            max_levels=MAX_LEVELS,
            columns=format_column_list(columns),
            by_option=build_option_advice("by"),
            ignore_option=build_option_advice("ignore"),
        )
    return ColumnPlan(wide=columns)


def _reject_count_column(columns: Sequence[DataColumn]) -> None:
    """Raise AmbiguousLayoutError if any of `columns` has a heading such as "Frequency"."""
    if counts := next((column for column in columns if column.has_count_heading), None):
        is_alone = len(columns) == 1
        raise AmbiguousLayoutError(
            f"no column holds groups, and {counts} holds counts",
            [
                LayoutInterpretation("one frequency table", "categories" if is_alone else "sample"),
                LayoutInterpretation("a group in each column", "groups", by=BY_COLUMNS),
            ],
            "To compare groups, add a column of groups, or name the one that holds them.",
        )


def _reject_size_column(columns: Sequence[DataColumn]) -> None:
    """Raise AmbiguousLayoutError if any of `columns` has a sample size heading."""
    for column in columns:
        other_headings = [other.heading for other in columns if other is not column]
        if column.is_nonnegative_integer and patterns.is_size_label(column.heading, other_headings):
            raise AmbiguousLayoutError(
                f"{column} holds sample sizes or totals, which are not one group's values",
                [
                    LayoutInterpretation("a two-way table", "table"),
                    LayoutInterpretation("a group in each other column", "groups", ignore=column),
                ],
            )


def _is_row_statistic(column: DataColumn) -> bool:
    """Return whether `column` holds a total, mean or difference for each row."""
    if column.has_heading(TOTAL_LABEL_PATTERN) or column.name.lower() in (
        "mean",
        "difference",
        "diff",
    ):
        return True
    if not column.has_heading(patterns.MEAN):
        return False
    table = column.table
    others = [DataColumn(table, index, column.case_rows) for index in range(column.index)]
    series = [
        other.numbers for other in others if other.is_numeric and not _is_row_number_column(other)
    ]
    return len(series) > 1 and all(
        abs(mean - sum(values) / len(values)) <= 0.5
        for mean, *values in zip(column.numbers, *series, strict=False)
    )


def _find_group_column(pool: ColumnPool) -> DataColumn | None:
    """Return the column of groups, or None if the data are in wide form."""
    named_codes = find_group_code_columns(pool.numeric)
    if pool.categorical or named_codes:
        return require_single_column([*pool.categorical, *named_codes], "groups", "by")
    coded = [column for column in pool.numeric if column.has_category_codes]
    if pool.x:
        return require_single_column(coded, "groups", "by")
    blocked = [column for column in coded if column.has_block_order]
    if len(coded) == len(blocked) == 1 and _has_low_cardinality(blocked[0], pool.numeric):
        return blocked[0]
    ambiguous_columns = blocked or [
        column
        for column in coded
        if _has_low_cardinality(column, pool.numeric) or column.has_heading(patterns.GROUP)
    ]
    if ambiguous_columns:
        raise ProbgenError(
            "the column {column} could hold the codes of groups, or one group's "
            "values. For codes, use {by_option}. If each column is a group, use "
            "{by_columns_option}.",
            ErrorCode.AMBIGUOUS_INPUT,
            column=ambiguous_columns[0],
            by_option=build_option_advice("by", ambiguous_columns[0]),
            by_columns_option=build_option_advice("by", BY_COLUMNS),
        )
    return None


def _has_low_cardinality(column: DataColumn, numeric: Sequence[DataColumn]) -> bool:
    """Return whether `column` has under half the maximum distinct value count in `numeric`.

    A column with two distinct values also qualifies if that maximum is at least 4.
    """
    level_count = len(set(column.numbers))
    max_level_count = max(len(set(other.numbers)) for other in numeric)
    return level_count * 2 < max_level_count or level_count == 2 < max_level_count - 1
