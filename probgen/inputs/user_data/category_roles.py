"""Assigns columns to the layouts that count cases: categories and two-way tables."""

from collections.abc import Sequence

from msgspec.structs import replace

from probgen.errors import ErrorCode, Message, ProbgenError
from probgen.inputs.user_data import patterns
from probgen.inputs.user_data.ambiguity import AmbiguousLayoutError, LayoutInterpretation
from probgen.inputs.user_data.columns import (
    MAX_LEVELS,
    DataColumn,
    build_option_advice,
    format_column_list,
    has_distinct_rows,
)
from probgen.inputs.user_data.pool import ColumnPlan, ColumnPool, require_single_column
from probgen.inputs.user_data.sample_sizes import find_success_column_candidates


def _reassign_x_as_frequency(pool: ColumnPool, key_count: int) -> None:
    """Treat an `x` that names the counts of a frequency table as `frequency`."""
    column, keys = pool.x, list(filter(None, [*pool.text, pool.by]))
    if not (column and column.is_nonnegative_integer) or pool.frequency or len(keys) != key_count:
        return
    is_counts = column.is_count_candidate or not (column.has_category_codes or pool.numeric)
    if is_counts and has_distinct_rows(keys):
        pool.x, pool.frequency = None, column


def _find_category_columns(pool: ColumnPool, count: int) -> list[DataColumn]:
    """Return the best candidates for `count` categorical variables, in the file's order."""
    has_counts = bool(pool.frequency or pool.numeric)
    codes = [
        column
        for column in pool.numeric
        if not column.is_count_candidate and not column.is_proportion
    ]
    tiers = (
        pool.categorical,
        [column for column in pool.text if has_counts and len(column.level_sizes) <= MAX_LEVELS],
        [column for column in codes if column.has_category_codes],
        [
            column
            for column in codes
            if column.index == 0 and (pool.frequency or len(pool.numeric) > 1)
        ],
        [column for column in pool.text if not column.is_identifier],
    )
    candidates: list[DataColumn] = []
    for tier in tiers:
        if len(candidates) < count:
            candidates += [column for column in tier if column not in candidates]
    return sorted(candidates, key=lambda column: column.index)


def _find_count_column(pool: ColumnPool, variables: Sequence[DataColumn]) -> DataColumn | None:
    frequency = pool.resolve_frequency_column(variables, is_categorical=True)
    others = [
        column for column in pool.numeric if column is not frequency and column not in variables
    ]
    if pool.frequency or not has_distinct_rows(variables):
        return frequency
    if others and not frequency:
        raise ProbgenError(
            "each category has one row, but {column} does not hold counts. A test needs the "
            "number of cases, and not a percentage or a measurement. Add a column of counts.",
            ErrorCode.MISSING_VALUE,
            column=others[0],
        )
    if len(variables) > 1:
        return frequency
    for column in others:
        is_expected = column.is_proportion or column.name.lower().startswith("exp")
        if is_expected and not column.is_constant:
            raise ProbgenError(
                "the column {column} could hold expected values, which are not read from a file. "
                "In an exam, give them as shares. To leave the column out, use {ignore_option}.",
                ErrorCode.AMBIGUOUS_INPUT,
                column=column,
                ignore_option=build_option_advice("ignore", column),
            )
    return frequency


def find_success_columns(pool: ColumnPool) -> tuple[DataColumn, DataColumn] | None:
    """Return the success and sample size columns, or None unless they are the only counts."""
    named = [column for column in (pool.x, pool.frequency) if column and column.is_numeric]
    columns = [*named, *(column for column in pool.numeric if not column.is_proportion)]
    if len(columns) != 2 or not all(column.is_nonnegative_integer for column in columns):
        return None
    for successes, sizes in (columns, columns[::-1]):
        is_headed = not pool.frequency and patterns.is_size_label(
            sizes.heading, [successes.heading]
        )
        if sizes is not pool.x and (is_headed or sizes is pool.frequency):
            return successes, sizes
    return None


def _assign_success_table(pool: ColumnPool) -> ColumnPlan | None:
    """Return the plan for a table with a (successes, sample size) row per group, or None."""
    labels = [
        column
        for column in (pool.by, pool.x)
        if column and (column is pool.by or not column.is_numeric)
    ] or pool.text
    if pool.is_wide or len(labels) != 1 or not labels[0].is_distinct:
        return None
    if not (columns := find_success_columns(pool)):
        return None
    return ColumnPlan(
        categories=labels, wide=columns, sample_size=columns[1], is_transposed=pool.x in labels
    )


def _require_single_sample(pool: ColumnPool, successes: DataColumn, sizes: DataColumn) -> None:
    """Raise ProbgenError if the rows may hold the successes and sizes of several samples."""
    is_bounded = all(
        success_count <= sample_size
        for success_count, sample_size in zip(successes.numbers, sizes.numbers, strict=False)
    )
    has_group_rows = any(column.is_distinct for column in pool.text)
    if is_bounded and (has_group_rows or successes.has_heading(patterns.OUTCOME)):
        labels = next(iter(pool.text), successes)
        raise AmbiguousLayoutError(
            f"{successes} and {sizes} could hold the successes and sizes of several samples",
            [
                LayoutInterpretation("a two-way table", "table"),
                LayoutInterpretation(
                    "a category in each row", "categories", x=labels, frequency=sizes
                ),
            ],
            "For one proportion, keep one row.",
        )


def _reject_two_way_counts(pool: ColumnPool, labels: DataColumn) -> None:
    """Raise AmbiguousLayoutError if the numeric columns may be a two-way table of counts."""
    columns = [column for column in pool.numeric if not column.is_proportion]
    if pool.frequency or len(columns) < 2 or not labels.is_distinct:
        return
    if any(column.is_count_candidate and column.name.lower() != "n" for column in columns):
        return
    others = [column for column in columns if column is not labels]
    if all(column.is_nonnegative_integer for column in columns) and (
        len(others) > 1
        or labels.has_heading(patterns.RESPONSE)
        or not labels.is_sorted
        or len(labels.case_rows) == 2
    ):
        raise AmbiguousLayoutError(
            f"{format_column_list(columns)} could each hold counts",
            [
                LayoutInterpretation("a two-way table", "table"),
                LayoutInterpretation(
                    f"the counts in {others[-1]} alone",
                    "categories",
                    x=labels,
                    frequency=others[-1],
                ),
            ],
        )


def assign_categories(pool: ColumnPool) -> ColumnPlan:
    """Return the plan for one categorical variable, as raw cases or as counts."""
    if columns := find_success_columns(pool):
        if len(columns[0].case_rows) == 1:
            return ColumnPlan(wide=columns, sample_size=columns[1])
        if not (pool.x or pool.frequency):
            _require_single_sample(pool, *columns)
    _reassign_x_as_frequency(pool, 1)
    if not pool.x and len(pool.numeric) > 1 and len(pool.numeric[0].case_rows) == 1:
        return ColumnPlan(wide=pool.numeric)
    column = pool.x or require_single_column(_find_category_columns(pool, 1), "categories", "x")
    if not pool.x:
        _reject_two_way_counts(pool, column)
    return ColumnPlan(categories=[column], frequency=_find_count_column(pool, [column]))


def assign_table(pool: ColumnPool) -> ColumnPlan:
    """Return the plan for a two-way table, in long or wide form."""
    _reassign_x_as_frequency(pool, 2)
    plan = (
        _assign_success_table(pool)
        or _assign_unlabelled_table(pool)
        or _assign_wide_table(pool)
        or _assign_long_table(pool)
    )
    return replace(plan, is_oriented=bool(pool.x or pool.by or pool.is_wide))


def _assign_unlabelled_table(pool: ColumnPool) -> ColumnPlan | None:
    """Return the plan for count columns without row labels, such as `Yes,No`, or None."""
    columns = pool.all_numeric_columns
    if pool.x or pool.by or pool.is_wide or pool.text or len(columns) < 2:
        return None
    row_count = len(columns[0].case_rows)
    if not 2 <= row_count <= MAX_LEVELS or not all(
        column.is_nonnegative_integer for column in columns
    ):
        return None
    if (successes := find_success_column_candidates(pool)) and not successes.labels:
        return ColumnPlan(wide=columns, sample_size=pool.frequency, has_numbered_groups=True)
    if pool.frequency or any(
        column.has_count_heading or column.has_category_codes for column in columns
    ):
        return None
    if columns[0].has_heading(patterns.RESPONSE) or len(columns) == row_count == 2:
        return ColumnPlan(wide=columns, has_numbered_groups=True)
    return None


def _assign_long_table(pool: ColumnPool) -> ColumnPlan:
    """Return the plan for two columns of categories, with or without a column of counts."""
    missing_count = [pool.x, pool.by].count(None)
    candidates = _find_category_columns(pool, missing_count)
    if missing_count == 2 and len(candidates) < 2:
        raise ProbgenError(
            "a two-way table needs two columns of categories, or a column of row labels beside "
            "two or more columns of counts. Add the column that is missing.",
            ErrorCode.INVALID_VALUE,
        )
    if missing_count == 2 and len(candidates) > 2:
        raise ProbgenError(
            "the columns that hold categories are: {candidates}. A two-way table needs two. Use "
            "{x_option} and {by_option} to name them.",
            ErrorCode.MISSING_VALUE,
            candidates=format_column_list(candidates),
            x_option=build_option_advice("x"),
            by_option=build_option_advice("by"),
        )
    groups = pool.by or (
        require_single_column(candidates, "groups", "by") if pool.x else candidates.pop(0)
    )
    variables = [pool.x or require_single_column(candidates, "categories", "x"), groups]
    return ColumnPlan(categories=variables, frequency=_find_count_column(pool, variables))


def _assign_wide_table(pool: ColumnPool) -> ColumnPlan | None:
    """Return the plan for row labels and one count column per category, or None."""
    if (pool.x and pool.by) or (pool.frequency and not pool.is_wide):
        return None
    labels, columns = pool.x or pool.by, pool.numeric
    if not labels:
        first = next((column for column in pool.unassigned if column.index == 0), None)
        is_label_column = first and (
            first.is_year or first.is_row_sequence or not first.name or len(columns) > 2
        )
        if pool.text:
            labels = (
                require_single_column(pool.text, "groups", "by") if pool.is_wide else pool.text[0]
            )
        elif first and is_label_column and first.is_distinct:
            if not (first.is_year or first.is_row_sequence or first.is_row_index):
                advice = [
                    Message("For labels, use {option}.", option=build_option_advice("by", first)),
                    Message("For counts, add a column of row labels before it."),
                ]
                first_advice, second_advice = advice if first.name else advice[::-1]
                raise ProbgenError(
                    "the column {first} could hold row labels or counts. {first_advice} "
                    "{second_advice}",
                    ErrorCode.AMBIGUOUS_INPUT,
                    first=first,
                    first_advice=first_advice,
                    second_advice=second_advice,
                )
            labels = first
    columns = [column for column in columns if column is not labels]
    counts = [column for column in columns if not column.is_proportion]
    has_other_text = any(column is not labels for column in pool.text)
    is_long = any(column.has_count_heading and column.name != "f" for column in counts)
    if not pool.is_wide and (
        not labels
        or len(columns) < 2
        or not labels.is_distinct
        or has_other_text
        or (is_long and any(column.has_category_codes for column in counts))
    ):
        return None
    if not labels or len(counts) < 2:
        raise ProbgenError(
            "a two-way table needs a column of row labels and two or more columns of counts, and "
            "those with counts are: {counts}. Percentages are not counts.",
            ErrorCode.INVALID_VALUE,
            counts=format_column_list(counts),
        )
    return ColumnPlan(categories=[labels], wide=counts, is_transposed=pool.is_wide or bool(pool.x))
