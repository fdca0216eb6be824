"""Classifies the columns of a data table, and finds them by name."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from decimal import Decimal
from functools import cached_property
from itertools import pairwise

from probgen.errors import (
    ErrorCode,
    PerInterfaceMessage,
    ProbgenError,
    build_unknown_name_error,
    format_list,
)
from probgen.inputs.tabular.summary_rows import is_total_row
from probgen.inputs.tabular.table import InputRow
from probgen.inputs.user_data import patterns
from probgen.inputs.user_data.cells import (
    PREVIEW_ROW_COUNT,
    is_missing,
    is_numeric_column,
    parse_number,
    split_unit,
)
from probgen.inputs.user_data.header import PartitionedTable

MAX_LEVELS = 8
MAX_TABLE_CELLS = (MAX_LEVELS + 2) ** 2
"""The size of the largest table of counts, with its margins."""
_REGION_CODES = {"EU", "AS", "AF", "SA", "OC", "APAC", "EMEA", "LATAM"}
OPTION_LABELS = {
    "x": "the column to study",
    "y": "the response column",
    "by": "the column of groups",
    "frequency": "the column of counts",
    "ignore": "a column to ignore",
}


class DataColumn:
    """A column of a data table, with the properties that determine its possible roles."""

    def __init__(self, table: PartitionedTable, index: int, case_rows: Sequence[InputRow]) -> None:
        """Wrap the column `index` of `table`. `case_rows` excludes the rows of totals."""
        self.table, self.index, self.case_rows = table, index, case_rows
        self.heading = table.headings[index]
        header_cell = table.header_cells[index] if index < len(table.header_cells) else ""
        self.name = re.sub(r"(?i) ?\((f|n|x|count|frequency)\)$", "", header_cell)
        """The heading to match against patterns. Empty if the file has none."""

    def __str__(self) -> str:
        return f'"{self.heading}"'

    def has_heading(self, *candidates: re.Pattern[str]) -> bool:
        """Return whether `name` fully matches any of the patterns `candidates`."""
        return any(pattern.fullmatch(self.name) for pattern in candidates)

    @cached_property
    def is_numeric(self) -> bool:
        """Whether at least half of the first PREVIEW_ROW_COUNT non-missing cells are numbers."""
        cells = (row.get_cell(self.index) for row in self.case_rows)
        present = (cell for cell in cells if not is_missing(cell))
        return is_numeric_column(
            [c for c, _ in zip(present, range(PREVIEW_ROW_COUNT), strict=False)]
        )

    @cached_property
    def numbers(self) -> list[Decimal]:
        """The cells that are numbers, in order."""
        cells = [row.get_cell(self.index) for row in self.case_rows] if self.is_numeric else []
        parsed = {cell: parse_number(cell) for cell in set(cells)}
        return [number for cell in cells if (number := parsed[cell]) is not None]

    @cached_property
    def unit(self) -> str:
        """The unit in the first cell that is a number."""
        cells = (row.get_cell(self.index) for row in self.case_rows[:PREVIEW_ROW_COUNT])
        return next((parts[1] for parts in map(split_unit, cells) if parts), "")

    @cached_property
    def labels(self) -> dict[int, str]:
        """The category of each row that has one, by row number, with spellings unified."""
        cells = {row.number: row.get_cell(self.index) for row in self.table.rows}
        if self.is_merged:
            above = ""
            cells = {number: (above := cell or above) for number, cell in cells.items()}
        distinct = dict.fromkeys(cells.values())
        spellings: dict[object, str] = {}
        normalized = {}
        for cell in distinct:
            if not is_missing(cell) or self._is_category(cell, distinct):
                text = " ".join(cell.split())
                number = parse_number(text) if self.is_numeric and not self.unit else None
                folded = unicodedata.normalize("NFKC", text).casefold().removesuffix(".")
                key = folded if number is None else number
                normalized[cell] = spellings.setdefault(key, text)
        return {number: normalized[cell] for number, cell in cells.items() if cell in normalized}

    def _is_category(self, cell: str, others: Iterable[str]) -> bool:
        """Return whether the missing-value marker `cell` is a category in this column."""
        if self.is_numeric:
            return False
        if cell == "NA":
            return not _REGION_CODES.isdisjoint(others)
        return cell == "Na" or cell.lower() == "none" or (cell in ("-", "–") and "+" in others)

    @cached_property
    def is_merged(self) -> bool:
        """Whether each label appears only in the first row of its block, as in merged cells."""
        if self.index == len(self.table.headings) - 1 or self.index > 1 or self.is_numeric:
            return False
        cells = [row.get_cell(self.index) for row in self.case_rows]
        filled = [cell for cell in cells if cell]
        return (
            bool(cells[0])
            and not self.has_heading(patterns.COMMENT)
            and len(set(filled)) == len(filled) > 1
            and not any(cell and below for cell, below in pairwise([*cells, "end"]))
        )

    @cached_property
    def case_labels(self) -> list[str]:
        """The category of each case row that has one."""
        return [self.labels[row.number] for row in self.case_rows if row.number in self.labels]

    @cached_property
    def level_sizes(self) -> Counter[str]:
        """The number of cases in each category."""
        return Counter(self.case_labels)

    @property
    def is_empty(self) -> bool:
        """Whether every case row has a missing value."""
        return all(is_missing(row.get_cell(self.index)) for row in self.case_rows)

    @cached_property
    def is_nonnegative_integer(self) -> bool:
        """Whether all values are non-negative integers."""
        return self.is_numeric and all(n >= 0 and not n % 1 for n in self.numbers)

    @cached_property
    def is_constant(self) -> bool:
        """Whether the column has fewer than two distinct values."""
        if len({row.get_cell(self.index).lower() for row in self.case_rows}) > PREVIEW_ROW_COUNT:
            return False
        return len(set(self.numbers) if self.is_numeric else self.level_sizes) < 2

    @cached_property
    def is_distinct(self) -> bool:
        """Whether no value occurs twice."""
        values = self.numbers if self.is_numeric else self.case_labels
        return len(set(values)) == len(values)

    @cached_property
    def is_sorted(self) -> bool:
        """Whether the numbers are in ascending or descending order."""
        return self.numbers in (sorted(self.numbers), sorted(self.numbers, reverse=True))

    @cached_property
    def is_evenly_spaced(self) -> bool:
        """Whether consecutive numbers have a constant, nonzero difference."""
        steps = {second - first for first, second in pairwise(self.numbers)}
        return len(steps) == 1 and 0 not in steps

    @cached_property
    def is_row_sequence(self) -> bool:
        """Whether the values are consecutive integers that start at 1."""
        first_values = [parse_number(row.get_cell(self.index)) for row in self.case_rows[:2]]
        return self.is_numeric and first_values == [1, 2] and self.is_evenly_spaced

    @property
    def is_year(self) -> bool:
        """Whether all values are integers from 1800 to 2199."""
        return self.is_nonnegative_integer and all(1800 <= number < 2200 for number in self.numbers)

    @cached_property
    def is_row_index(self) -> bool:
        """Whether the column is a row index written by R or pandas."""
        if not (self.table.header_cells and self.has_heading(patterns.ROW_INDEX)):
            return False
        if self.name:
            return self.is_distinct
        return (
            self.index == 0
            and self.is_nonnegative_integer
            and self.is_distinct
            and not self.is_year
        )

    @cached_property
    def is_identifier(self) -> bool:
        """Whether the heading and values indicate case identifiers."""
        if len(self.table.headings) == 1:
            return False
        if self.is_row_index:
            return True
        if self._has_group_labels():
            return False
        if self.has_heading(patterns.IDENTIFIER):
            return not self.has_heading(patterns.GROUP) and (
                self.is_nonnegative_integer or not self.is_numeric
            )
        if not self.has_heading(patterns.CASE_NOUN):
            return False
        if not self.is_numeric:
            return True
        if self.index > 0 or not self.is_nonnegative_integer:
            return False
        is_sequence = self.is_evenly_spaced and self.numbers[1] - self.numbers[0] == 1
        return is_sequence or self.name.lower() not in ("no", "number", "num", "index", "#")

    def _has_group_labels(self) -> bool:
        """Return whether the column has an identifier heading but holds group labels."""
        if not self.has_heading(patterns.IDENTIFIER, patterns.CASE_NOUN):
            return False
        if len({row.get_cell(self.index) for row in self.case_rows}) > PREVIEW_ROW_COUNT:
            return False
        sizes = self.level_sizes
        if len(sizes) > MAX_LEVELS or len(sizes) * 2 > sizes.total():
            return False
        return len(self.table.headings) == 2 or (
            not self.is_numeric and max(sizes.values(), default=0) > 2
        )

    @cached_property
    def is_categorical(self) -> bool:
        """Whether the column holds repeated text labels."""
        if self.is_numeric or self.is_identifier or self.has_heading(patterns.COMMENT):
            return False
        level_count, case_count = len(self.level_sizes), len(self.case_labels)
        is_small = level_count <= MAX_LEVELS and level_count * 3 <= case_count * 2
        return level_count > 1 and (is_small or level_count * 2 <= case_count)

    @cached_property
    def has_category_codes(self) -> bool:
        """Whether the column repeats from 2 to MAX_LEVELS distinct numbers."""
        preview = {
            parse_number(row.get_cell(self.index)) for row in self.case_rows[:PREVIEW_ROW_COUNT]
        }
        if len(preview - {None}) > MAX_LEVELS:
            return False
        level_count = len(set(self.numbers))
        return 2 <= level_count <= MAX_LEVELS and level_count * 2 <= len(self.numbers)

    @cached_property
    def has_block_order(self) -> bool:
        """Whether the codes occur in contiguous blocks or in a cycle, as in an experiment."""
        if not self.has_category_codes or min(Counter(self.numbers).values()) < 2:
            return False
        period = len(set(self.numbers))
        change_count = sum(first != second for first, second in pairwise(self.numbers))
        return change_count == period - 1 or self.numbers[period:] == self.numbers[:-period]

    @property
    def is_proportion(self) -> bool:
        """Whether the unit or heading indicates relative or cumulative frequencies."""
        return self.is_numeric and (self.unit == "%" or bool(patterns.PROPORTION.search(self.name)))

    @property
    def has_count_heading(self) -> bool:
        """Whether the column is numeric and has a heading such as "Count" or "Frequency"."""
        return self.is_numeric and self.has_heading(patterns.FREQUENCY, patterns.COUNT)

    @property
    def is_count_candidate(self) -> bool:
        """Whether the heading and values are consistent with counts."""
        is_headed = self.has_heading(patterns.SIZE, patterns.POSSIBLE_COUNT)
        return self.has_count_heading or (is_headed and self.is_nonnegative_integer)


def create_columns(table: PartitionedTable) -> list[DataColumn]:
    """Return a DataColumn for each heading of `table`."""
    case_rows = table.rows
    if not find_size_rows(table):
        size_margin = find_size_margin(table)
        case_rows = [row for row in table.rows if not is_total_row(row) and row is not size_margin]
    return [
        DataColumn(table, index, case_rows or table.rows) for index in range(len(table.headings))
    ]


def find_size_margin(table: PartitionedTable) -> InputRow | None:
    """Return the first or last row if it is a margin of sample sizes, or else None.

    The table must have at most MAX_LEVELS + 2 rows. The row must have a label such as "n", and
    numbers that are at least the sums of the other rows, which excludes a row count.
    """
    rows = table.rows
    if len(rows) > MAX_LEVELS + 2:
        return None
    for row in (rows[-1], rows[0]):
        other_labels = [other.cells[0] for other in rows if other is not row]
        label = row.cells[0]
        is_size = label not in other_labels and patterns.is_size_label(label, other_labels)
        if is_size and not is_total_row(row) and _is_at_least_column_sums(row, rows):
            return row
    return None


def _is_at_least_column_sums(row: InputRow, rows: Sequence[InputRow]) -> bool:
    others = [other for other in rows if other is not row and not is_total_row(other)]
    return all(
        number >= sum(parse_number(other.get_cell(index)) or 0 for other in others)
        for index, number in enumerate(map(parse_number, row.cells))
        if number is not None
    )


def find_size_rows(table: PartitionedTable) -> list[InputRow]:
    """Return the rows that hold the sample sizes of a single category, or an empty list.

    An example is "Total" below "Cured". Each such row matches one row of the category in its
    other labels, and differs from that row in its numbers.
    """
    if len(table.rows) > 2 * MAX_LEVELS:
        return []
    for index in range(len(table.headings)):
        labels = list(dict.fromkeys(row.get_cell(index) for row in table.rows))
        if len(labels) != 2 or not all(labels) or any(map(split_unit, labels)):
            continue
        for category, label in (labels, labels[::-1]):
            size_rows = [row for row in table.rows if row.get_cell(index) == label]
            other_rows = [row for row in table.rows if row.get_cell(index) == category]
            if patterns.is_size_label(label, [category]) and _are_paired_rows(
                size_rows, other_rows, index
            ):
                return size_rows
    return []


def _are_paired_rows(
    size_rows: Sequence[InputRow], other_rows: Sequence[InputRow], label_index: int
) -> bool:
    """Return whether `size_rows` and `other_rows` have matching labels but unequal numbers."""
    size_cells, other_cells = (
        [row.cells[:label_index] + row.cells[label_index + 1 :] for row in rows]
        for rows in (size_rows, other_rows)
    )
    if len(size_cells) != len(other_cells) or size_cells == other_cells:
        return False
    if len(size_cells) == 1:
        return True
    # In long form, the counts are in the last column.
    size_keys, other_keys = (
        {tuple(cells[:-1]) for cells in rows} for rows in (size_cells, other_cells)
    )
    return size_keys == other_keys and len(size_keys) == len(size_cells)


def find_column(name: str, columns: Sequence[DataColumn]) -> DataColumn:
    """Return the column that `name` identifies by heading or by 1-based number.

    The heading's unit is optional. Raises ProbgenError unless exactly one column matches.
    """
    expected = " ".join(name.lower().split())
    for forms in (
        [column.heading.lower() for column in columns],
        [column.heading.lower().split(" (")[0] for column in columns],
    ):
        if forms.count(expected) > 1:
            raise ProbgenError(
                'two columns are called "{name}". Rename one.', ErrorCode.CONFLICT, name=name
            )
        if expected in forms:
            return columns[forms.index(expected)]
    if expected.isdecimal() and 1 <= int(expected) <= len(columns):
        return columns[int(expected) - 1]
    raise build_unknown_name_error("column", name, [column.heading for column in columns])


def has_distinct_rows(columns: Sequence[DataColumn]) -> bool:
    """Return whether no combination of the columns' values is listed twice."""
    keys = [
        tuple(column.labels.get(row.number) for column in columns) for row in columns[0].case_rows
    ]
    complete_keys = [key for key in keys if None not in key]
    return len(set(complete_keys)) == len(complete_keys)


def format_column_list(columns: Iterable[DataColumn]) -> str:
    """Return the quoted headings of `columns` for an error message, or "none"."""
    return format_list(columns) or "none"


def build_option_advice(option: str, value: DataColumn | str | None = None) -> PerInterfaceMessage:
    """Return a phrase for an error message that shows how to set `option` to `value`."""
    label = OPTION_LABELS[option]
    if value is None:
        return PerInterfaceMessage(
            '--{option} (in an exam file, {option} = "...")',
            "the field for {label}",
            option=option,
            label=label,
        )
    quoted = str(value) if isinstance(value, DataColumn) else f'"{value}"'
    return PerInterfaceMessage(
        "--{option} {value} (in an exam file, {option} = {setting})",
        "{value} as {label}",
        option=option,
        label=label,
        value=quoted,
        setting=f"[{quoted}]" if option == "ignore" else quoted,
    )
