"""Detection of a frequency column, which holds the number of cases per row."""

from collections.abc import Sequence
from decimal import Decimal
from itertools import accumulate
from math import prod

from probgen.errors import ErrorCode, ProbgenError
from probgen.inputs.tabular.summary_rows import TOTAL_LABEL_PATTERN
from probgen.inputs.user_data import patterns
from probgen.inputs.user_data.columns import DataColumn, build_option_advice, has_distinct_rows


def is_derived_from(column: DataColumn, counts: DataColumn) -> bool:
    """Return whether `column` holds the relative or cumulative frequencies of `counts`."""
    if not column.is_proportion or len(column.numbers) != len(counts.numbers):
        return False
    if not (total := sum(counts.numbers, Decimal(0))):
        return False
    return any(
        all(
            abs(value - count * scale) <= _get_last_digit_unit(value)
            for value, count in zip(column.numbers, series, strict=True)
        )
        for series in (counts.numbers, list(accumulate(counts.numbers)))
        for scale in (1, 1 / total, 100 / total)
    )


def _get_last_digit_unit(value: Decimal) -> Decimal:
    return Decimal(1).scaleb(min(int(value.normalize().as_tuple().exponent), 0))


def find_frequency_column(
    variables: Sequence[DataColumn],
    unused: Sequence[DataColumn],
    *,
    is_categorical: bool,
    is_named: bool,
) -> DataColumn | None:
    """Return the column of counts among `unused`, or None if each row is one case.

    `is_categorical` means that no variable is a measurement, and `is_named` that the request names
    every variable. Raises ProbgenError if both interpretations are possible.
    """
    numeric = [
        column
        for column in unused
        if column.is_numeric and not column.is_identifier and not column.is_proportion
    ]
    candidates = (
        [column for column in numeric if column.has_count_heading]
        or [column for column in numeric if column.is_count_candidate]
        or [column for column in numeric if column.is_nonnegative_integer and not column.is_year]
    )
    if not candidates:
        return None
    counts = candidates[-1]
    others = [
        column
        for column in unused
        if column is not counts and not column.is_row_index and not column.is_proportion
    ]
    factors = [
        *variables,
        *(column for column in others if column.is_categorical or column.has_category_codes),
    ]
    has_case_columns = any(
        column.is_identifier
        or (column.is_numeric and not column.is_constant and not column.has_category_codes)
        for column in others
    )
    decide = _detect_category_frequencies if is_categorical else _detect_measurement_frequencies
    is_tabulated = not has_case_columns and has_distinct_rows(factors)
    is_frequency = decide(counts, variables, factors, is_tabulated)
    if is_frequency is None and is_tabulated and is_named and counts.has_count_heading:
        is_frequency = True if len(variables) > 1 and not variables[0].is_year else None
    if is_frequency is None:
        raise ProbgenError(
            "the column {counts} could hold the number of cases in each row. If it does, use "
            "{frequency_option}. If each row is one case, use {ignore_option}.",
            ErrorCode.AMBIGUOUS_INPUT,
            counts=counts,
            frequency_option=build_option_advice("frequency", counts),
            ignore_option=build_option_advice("ignore", counts),
        )
    return counts if is_frequency else None


def _is_cross_classified(factors: Sequence[DataColumn]) -> bool:
    """Return whether the rows cover over half of the combinations of the factors' levels."""
    return len(factors[0].case_labels) * 2 > prod(len(factor.level_sizes) for factor in factors)


def _detect_category_frequencies(
    counts: DataColumn,
    variables: Sequence[DataColumn],
    factors: Sequence[DataColumn],
    is_tabulated: bool,
) -> bool | None:
    """Return whether `counts` holds frequencies of categories, or None if ambiguous."""
    if counts.has_count_heading:
        return True if is_tabulated or has_distinct_rows(variables) else None
    if has_distinct_rows(variables):
        # As cases, the rows would give every cell a count of 1.
        return True if is_tabulated else None
    if is_tabulated and _is_cross_classified(factors):
        return True if counts.is_count_candidate else None
    return None if counts.has_heading(patterns.SIZE) else False


def _detect_measurement_frequencies(
    counts: DataColumn,
    variables: Sequence[DataColumn],
    factors: Sequence[DataColumn],
    is_tabulated: bool,
) -> bool | None:
    """Return whether `counts` holds frequencies of measurements, or None if ambiguous."""
    values = variables[0]
    if not is_tabulated:
        return None if counts.has_count_heading and counts.is_nonnegative_integer else False
    if len(factors) == 1:
        if counts.has_heading(patterns.FREQUENCY):
            return True
        if counts.has_count_heading:
            return True if values.is_sorted or counts.is_sorted else None
        if counts.is_count_candidate and values.is_evenly_spaced:
            return True
        is_possible = values.is_evenly_spaced or (counts.is_count_candidate and values.is_sorted)
        return None if is_possible or counts.has_heading(patterns.SIZE) else False
    if counts.has_count_heading:
        has_default_names = [column.name.lower() for column in variables] == ["x", "y"]
        return True if has_default_names or not (values.is_distinct or values.is_year) else None
    if counts.is_count_candidate and _is_cross_classified(factors):
        return True if counts.has_heading(patterns.SIZE) else None
    return (
        None
        if counts.has_heading(patterns.SIZE) and not counts.has_heading(TOTAL_LABEL_PATTERN)
        else False
    )
