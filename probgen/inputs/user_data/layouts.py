"""Infers the layout of a data table for `probgen solve`."""

from probgen.errors import ErrorCode, ProbgenError
from probgen.inputs.tabular.summary_rows import TOTAL_LABEL_PATTERN
from probgen.inputs.user_data import patterns
from probgen.inputs.user_data.ambiguity import AmbiguousLayoutError, LayoutInterpretation
from probgen.inputs.user_data.cells import PREVIEW_ROW_COUNT
from probgen.inputs.user_data.columns import (
    MAX_LEVELS,
    DataColumn,
    find_size_margin,
    find_size_rows,
    format_column_list,
    has_distinct_rows,
)
from probgen.inputs.user_data.measures import is_measure_column, reject_summary_statistics
from probgen.inputs.user_data.pool import ColumnPool
from probgen.inputs.user_data.roles import find_group_code_columns
from probgen.inputs.user_data.sample_sizes import find_success_column_candidates
from probgen.topics.common.base.datasets import DataLayout


def infer_layout(pool: ColumnPool) -> DataLayout:
    """Return the one layout that the columns suggest.

    Raises AmbiguousLayoutError if several are possible.
    """
    if pool.y:
        return "line"
    reject_summary_statistics(pool, None)
    if pool.x and not pool.x.is_numeric:
        return "table" if pool.by or pool.is_wide else "categories"
    if pool.is_wide:
        return "groups"
    numeric = [pool.x, *pool.numeric] if pool.x else pool.numeric
    if len(numeric) > 2:
        numeric = [column for column in numeric if column is pool.x or not column.is_constant]
    if not pool.x:
        _reject_malformed_numeric_columns(pool)
    if layout := _infer_wide_count_layout(pool) or _infer_count_layout(pool, numeric):
        return layout
    if pool.x and not pool.by and not pool.infers_frequency:
        return "sample"
    if pool.by:
        return "groups" if numeric else "table"
    if not numeric:
        return "table" if len(pool.categorical) > 1 else "categories"
    if len(numeric) > 1:
        return _infer_multivariate_layout(pool, numeric)
    if pool.x or not pool.categorical:
        _reject_ambiguous_counts(pool, numeric[0])
        return "sample"
    if subject := pool.find_subject_column(pool.categorical[0]):
        raise AmbiguousLayoutError(
            f"each value of {subject} has a row in both groups",
            [
                LayoutInterpretation("matched pairs", "pairs"),
                LayoutInterpretation("independent groups", "groups"),
            ],
        )
    return "groups"


def _infer_wide_count_layout(pool: ColumnPool) -> DataLayout | None:
    """Return the layout of a table with a column of counts for each category, or else None."""
    if pool.x:
        return None
    counts = [column for column in pool.all_numeric_columns if not column.is_proportion]
    labels = [pool.by] if pool.by else pool.text
    if find_size_rows(pool.table):
        return "categories" if len(counts) + len(labels) == 2 else "table"
    if len(counts) < 2:
        return None
    row_count = len(counts[0].case_rows)
    if successes := find_success_column_candidates(pool):
        has_text_labels = successes.labels and not successes.labels.is_numeric
        is_requested = pool.by or (
            pool.frequency and (has_text_labels or successes.has_outcome_heading)
        )
        if row_count <= MAX_LEVELS and (is_requested or (row_count == 2 and has_text_labels)):
            return "table"
        if not pool.frequency:
            raise successes.create_layout_error()
    if not all(column.is_nonnegative_integer for column in counts) or row_count > MAX_LEVELS:
        return None
    if row_count == 1:
        return "categories"
    if len(labels) > 1 or (labels and not labels[0].is_distinct):
        return None
    if labels and row_count == 2:  # too few for a line
        return "table"
    if not pool.frequency and not any(column.has_count_heading for column in counts):
        _reject_possible_table(pool, counts, labels[0] if labels else None)
    return None


def _reject_possible_table(
    pool: ColumnPool, columns: list[DataColumn], labels: DataColumn | None
) -> None:
    """Raise AmbiguousLayoutError if the integer `columns` may be a two-way table."""
    numeric_labels = None
    if not labels and len(columns) > 2 and not columns[0].has_heading(patterns.RESPONSE):
        numeric_labels, *columns = columns
    if any(map(is_measure_column, columns)):
        return
    is_too_short = len(columns[0].case_rows) == 2
    has_count_headings = patterns.are_complementary_outcomes(
        [column.heading for column in columns]
    ) or all(column.has_heading(patterns.RESPONSE) for column in columns)
    has_table_labels = labels and (not labels.name or find_size_margin(pool.table))
    if not (is_too_short or has_table_labels or (has_count_headings and pool.table.header_cells)):
        return
    cause = f"{format_column_list(columns)} could hold counts"
    raise AmbiguousLayoutError(
        f"{cause}, and a line needs at least 3 rows" if is_too_short else cause,
        [
            LayoutInterpretation("a two-way table", "table", by=numeric_labels),
            LayoutInterpretation("a line", "line"),
        ],
    )


def _reject_malformed_numeric_columns(pool: ColumnPool) -> None:
    """Raise ProbgenError if a column holds measurements that are not plain numbers."""
    candidates = [
        column for column in pool.text if not column.is_identifier and not column.is_categorical
    ]
    if len(pool.numeric) > 1:
        return
    for column in candidates:
        labels = list(column.level_sizes)[:PREVIEW_ROW_COUNT]
        numeric_like_labels = [
            label
            for label in labels
            if label.lstrip("<>~≈$£€ ")[:1].isdigit()
            and not patterns.DATE.fullmatch(label)
            and not patterns.CLASS_INTERVAL.fullmatch(label)
        ]
        is_frequency_table = column.index == 0 and any(
            other.is_count_candidate for other in pool.numeric
        )
        if len(numeric_like_labels) * 2 > len(labels) and not is_frequency_table:
            example = numeric_like_labels[0][:40]
            advice = "Write them as plain numbers."
            if patterns.FRACTION.fullmatch(example):
                advice = (
                    "For successes out of a sample, put the sample sizes in a second column, "
                    'headed "n". Otherwise write them as plain numbers.'
                )
            if pool.numeric:
                advice += f" To leave the column out, use --ignore {column}."
            raise ProbgenError(
                'the column {column} has values such as "{example}", which are not numbers. '
                "{advice}",
                ErrorCode.INVALID_VALUE,
                column=column,
                example=example,
                advice=advice,
            )


def _infer_count_layout(pool: ColumnPool, numeric: list[DataColumn]) -> DataLayout | None:
    """Return the layout of a frequency table of categories, or None for other data."""
    counts = pool.frequency or next(
        (c for c in numeric if c.has_count_heading or c.has_heading(patterns.SIZE)), None
    )
    labels = [column for column in (pool.by, *pool.text) if column]
    others = [column for column in numeric if column is not counts]
    if not counts or not labels or pool.x or counts.has_heading(TOTAL_LABEL_PATTERN):
        return None
    if pool.frequency:
        return None if others else "table" if len(labels) > 1 else "categories"
    if len(labels) == 1 and len(others) == 1 and others[0].name.lower().startswith("exp"):
        others = []
    factors = [*labels, *others]
    if not has_distinct_rows(factors) or any(len(c.level_sizes) > MAX_LEVELS for c in labels):
        return None
    if not others:
        return "table" if len(labels) > 1 else "categories"
    if len(labels) > 1 and all(column.has_category_codes for column in others):
        return "table"
    if len(others) == 1 and labels[0].is_categorical and not others[0].is_distinct:
        columns = {"x": others[0], "by": labels[0], "frequency": counts}
        raise AmbiguousLayoutError(
            f"{counts} counts the rows by {labels[0]} and {others[0]}",
            [
                LayoutInterpretation(f"the mean of {others[0]} in each group", "groups", **columns),
                LayoutInterpretation("a two-way table", "table", **columns),
            ],
        )
    return None


def _reject_ambiguous_counts(pool: ColumnPool, values: DataColumn) -> None:
    labels = [column for column in pool.text if not column.is_identifier]
    if labels and not pool.x and values.is_count_candidate and len(values.numbers) <= MAX_LEVELS:
        raise AmbiguousLayoutError(
            f"{values} could count the cases in each {labels[0]} category",
            [
                LayoutInterpretation("counts", "categories", x=labels[0], frequency=values),
                LayoutInterpretation("one measurement in each row", "sample"),
            ],
        )


def _infer_multivariate_layout(pool: ColumnPool, numeric: list[DataColumn]) -> DataLayout:
    if len(numeric) > 2:
        return "line"
    first, second = numeric
    if find_group_code_columns([column for column in numeric if column is not pool.x]):
        return "groups"
    if pool.categorical and not pool.x and first.index == 0 and first.is_row_sequence:
        if first.name.lower() != "x":
            groups = pool.categorical[0]
            raise AmbiguousLayoutError(
                f"{first} could number the rows",
                [
                    LayoutInterpretation(
                        f"{second} by {groups}", "groups", by=groups, ignore=first
                    ),
                    LayoutInterpretation(f"{second} on {first}", "line"),
                ],
            )
    elif not pool.x and (
        codes := [column for column in numeric if _is_group_code_candidate(column)]
    ):
        raise AmbiguousLayoutError(
            f"{codes[0]} repeats a few values",
            [
                LayoutInterpretation("a group for each value", "groups", by=codes[0]),
                LayoutInterpretation("a line", "line"),
            ],
        )
    counts, values = (first, second) if first.has_heading(patterns.FREQUENCY) else (second, first)
    if pool.frequency or not _is_frequency_table_candidate(values, counts):
        return "line"
    is_measured = values.is_year or (
        values.has_heading(patterns.WAVE_VARIABLE) and counts.is_sorted
    )
    if counts.has_heading(patterns.FREQUENCY) and not is_measured:
        return "sample"
    raise AmbiguousLayoutError(
        f"{counts} could count the cases with each value of {values}",
        [
            LayoutInterpretation(
                "a frequency table of numbers", "sample", x=values, frequency=counts
            ),
            LayoutInterpretation("counts of categories", "categories", x=values, frequency=counts),
            LayoutInterpretation(f"a line of {counts} on {values}", "line", x=values, y=counts),
        ],
    )


def _is_group_code_candidate(column: DataColumn) -> bool:
    """Return whether `column` may hold group codes: repeated amounts or consecutive integers."""
    if not column.has_category_codes or column.name.lower() in ("x", "y"):
        return False
    if column.unit.isalpha():
        return True
    codes, sizes = sorted(set(column.numbers)), column.level_sizes.values()
    is_numbered = codes in ([0, 1], list(range(1, len(codes) + 1)))
    is_quantity = column.has_heading(patterns.TIME_OR_SITE) or "(" in column.heading
    return is_numbered and column.has_block_order and min(sizes) > 2 and not is_quantity


def _is_frequency_table_candidate(values: DataColumn, counts: DataColumn) -> bool:
    if not (counts.is_count_candidate and counts.is_nonnegative_integer and values.is_distinct):
        return False
    if counts.has_heading(patterns.FREQUENCY):
        return True
    if (
        values.is_year
        or values.has_heading(patterns.TIME_OR_SITE)
        or counts.has_heading(TOTAL_LABEL_PATTERN)
    ):
        return False
    if counts.has_count_heading or counts.has_heading(patterns.SIZE):
        return values.is_sorted
    return values.is_evenly_spaced and values.numbers[1] - values.numbers[0] == 1
