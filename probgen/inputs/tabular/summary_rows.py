"""Detection of total and mean rows in a data file, from their labels and values."""

import re
from collections import Counter
from collections.abc import Sequence
from decimal import Decimal
from statistics import median, pstdev, stdev

from probgen.errors import ErrorCode, ProbgenError, make_location
from probgen.inputs.tabular.table import InputRow, InputTable

_TOTAL_WORDS = r"(sub-?)?(totals?|totaux|sums?|summe|gesamt\w*|suma|soma|somme)|overall|Σ"
_MEAN_WORDS = r"means?|averages?|avg|mittelwert|durchschnitt|moyenne|promedio"
_LABEL_TEMPLATE = r"(grand |column |row )?({words})\W*(\(.*\)|n ?= ?\d+)?"
TOTAL_LABEL_PATTERN = re.compile(_LABEL_TEMPLATE.format(words=_TOTAL_WORDS), re.IGNORECASE)
SUMMARY_LABEL_PATTERN = re.compile(
    _LABEL_TEMPLATE.format(words=f"{_TOTAL_WORDS}|{_MEAN_WORDS}"), re.IGNORECASE
)
MEAN_LABEL_PATTERN = re.compile("(.+ )?" + _LABEL_TEMPLATE.format(words=_MEAN_WORDS), re.IGNORECASE)
SUMMARY_HINT_PATTERN = re.compile(
    rf"\b({_TOTAL_WORDS}|{_MEAN_WORDS}|all|class|m[eé]dia)\b", re.IGNORECASE
)
SD_LABEL_PATTERN = re.compile(r"st(d|andard)?\.? ?dev(iation)?\W*", re.IGNORECASE)
STATISTIC_LABEL_PATTERN = re.compile(
    r"median|min(imum)?|max(imum)?|range|sd|var(iance)?|count|n|sample[ _]?size", re.IGNORECASE
)
SUMMARY_CAUSES = {
    1: ("its number is the mean of the other rows", "its number is the sum of the other rows"),
    2: (
        "its numbers are the means of the other rows",
        "its numbers are the sum and mean of the other rows",
        "its numbers are the sums of the other rows",
    ),
}
"""Error text, keyed by the column count and indexed by the number of sum columns."""
MAX_SUMMARY_ROWS = 8
MAX_SUBTOTAL_ROWS = 500
MIN_DATA_ROWS = 3
NumericColumns = Sequence[Sequence[Decimal]]
"""One or two columns of values."""


def is_total_row(row: InputRow) -> bool:
    """Return whether any cell of `row` is a label such as "Total"."""
    return any(map(TOTAL_LABEL_PATTERN.fullmatch, row.cells))


def is_summary_row(row: InputRow) -> bool:
    """Return whether any cell of `row` is a label such as "Total" or "Mean"."""
    return any(map(SUMMARY_LABEL_PATTERN.fullmatch, row.cells))


def find_summary_rows(
    table: InputTable, lines: Sequence[InputRow], numbers: NumericColumns, unpaired: NumericColumns
) -> set[int]:
    """Return the indices of the summary rows. Raises ProbgenError for an ambiguous row.

    `unpaired` holds each column's values from rows where the other column is empty.
    """
    detector = _SummaryRowDetector(lines, numbers, unpaired)
    summary_indices = detector.find_subtotals()
    summary_indices |= detector.find_boundary_summaries(summary_indices, table)
    summary_indices |= detector.find_trailing_statistics(summary_indices)
    for index in set(detector.labeled_rows) - summary_indices:
        label = next(filter(None, lines[index].cells))
        if SUMMARY_LABEL_PATTERN.fullmatch(label) and len(detector.labeled_rows) * 2 < len(lines):
            raise ProbgenError(
                'it is called "{label}", but its numbers are not the sums or means of the other '
                "rows. If it is a summary, delete it. If it is a case, rename it.",
                ErrorCode.INVALID_VALUE,
                location=make_location(table, row=lines[index].number),
                label=label,
            )
    return summary_indices | {
        index
        for index in range(len(lines))[-1:]
        if SD_LABEL_PATTERN.fullmatch(lines[index].cells[0])
    }


def _count_decimal_places(number: Decimal) -> int:
    return max(-int(number.normalize().as_tuple().exponent), 0)


def match_sum_or_mean(
    cell: Decimal, others: Sequence[Decimal], *, is_labeled: bool = False
) -> set[str]:
    """Return {"sum"} or {"mean"} if `cell` is that statistic of `others`, or an empty set.

    A mean may be rounded, but to an integer only if `is_labeled`.
    """
    total, unit = sum(others, Decimal(0)), Decimal(1).scaleb(-_count_decimal_places(cell))
    is_integer_column = not any(map(_count_decimal_places, others[:20]))
    # A spreadsheet sums digits that it does not show.
    is_sum = total and abs(cell - total) <= (
        0 if is_integer_column else min(unit, abs(total) / 1000)
    )
    tolerance = unit / 2 if _count_decimal_places(cell) or is_labeled else 0
    return (
        {"sum"} if is_sum else {"mean"} if abs(cell - total / len(others)) <= tolerance else set()
    )


def _matches_descriptive_statistic(cell: Decimal, others: Sequence[Decimal]) -> bool:
    values, tolerance = list(map(float, others)), 0.5001 * 10 ** -_count_decimal_places(cell)
    spreads = [stdev(values), pstdev(values)]
    candidates = [
        *spreads,
        *(spread**2 for spread in spreads),
        median(values),
        min(values),
        max(values),
    ]
    return any(
        abs(float(cell) - candidate) <= tolerance
        for candidate in (*candidates, len(values), max(values) - min(values))
    )


class _SummaryRowDetector:
    """A detector of rows whose values are statistics of the other rows."""

    def __init__(
        self, lines: Sequence[InputRow], numbers: NumericColumns, unpaired: NumericColumns
    ) -> None:
        self.lines, self.numbers, self.unpaired = lines, numbers, unpaired
        labels = (
            (i, " ".join(cell for cell in line.cells if not cell[:1].isdigit()))
            for i, line in enumerate(lines)
        )
        hint_labels = {
            index: label for index, label in labels if label and SUMMARY_HINT_PATTERN.search(label)
        }
        label_counts = Counter(hint_labels.values())
        self.labeled_rows = list(hint_labels)
        # A label that recurs, such as "Class A" or "Average", names a group, unless every row
        # with that label summarises the block above it.
        subtotals = self.find_subtotals() if len(label_counts) < len(hint_labels) else set()
        group_labels = {
            label
            for index, label in hint_labels.items()
            if label_counts[label] > 1
            and index not in subtotals
            and (label.lower() == "average" or not SUMMARY_LABEL_PATTERN.fullmatch(label))
        }
        self.labeled_rows = [
            index for index, label in hint_labels.items() if label not in group_labels
        ]

    def classify_row(self, row: int, others: Sequence[int]) -> list[set[str]]:
        """Return, for each column, whether `row` holds the sum or the mean of `others`."""
        kinds_by_column = []
        for column, unpaired_values in zip(self.numbers, self.unpaired, strict=True):
            other_values, is_labeled = [column[index] for index in others], row in self.labeled_rows
            kinds = match_sum_or_mean(column[row], other_values, is_labeled=is_labeled)
            kinds_by_column.append(
                kinds
                or match_sum_or_mean(
                    column[row], [*other_values, *unpaired_values], is_labeled=is_labeled
                )
            )
        return kinds_by_column

    def find_subtotals(self) -> set[int]:
        """Return the labelled rows that hold the sums or the means of the block above them."""
        subtotal_rows, start = set[int](), 0
        for row in self.labeled_rows[:MAX_SUBTOTAL_ROWS]:
            block = range(start, row)
            kinds = self.classify_row(row, block) if len(block) > 1 else [set()]
            is_mean = all(kinds) and any(map(MEAN_LABEL_PATTERN.fullmatch, self.lines[row].cells))
            if is_mean or kinds == [{"sum"}] * len(self.numbers):
                subtotal_rows.add(row)
                start = row + 1
        return subtotal_rows

    def find_trailing_statistics(self, known: set[int]) -> set[int]:
        """Return the trailing rows whose label and values are a statistic, such as a median."""
        end = len(self.lines)
        while end and (
            end - 1 in known or STATISTIC_LABEL_PATTERN.fullmatch(self.lines[end - 1].cells[0])
        ):
            end -= 1
        trailing = set(range(end, len(self.lines))) - known
        others = [index for index in range(end) if index not in known] if trailing else []
        if len(others) < MIN_DATA_ROWS:
            return set()
        return {row for row in trailing if self._is_statistic_row(row, others)}

    def find_boundary_summaries(self, known: set[int], table: InputTable) -> set[int]:
        """Return the longest run of trailing, or else leading, rows that summarize the rest."""
        all_rows = range(len(self.lines))
        sizes = range(min(MAX_SUMMARY_ROWS, len(all_rows) - 2), 0, -1)
        for rows in (
            *(all_rows[-size:] for size in sizes),
            *(all_rows[:size] for size in sizes[-3:]),
        ):
            # A summary opens with a total or a mean, and most rows are ruled out by that alone.
            others = [index for index in all_rows if index not in rows and index not in known]
            if len(others) < MIN_DATA_ROWS - (
                rows[0] in self.labeled_rows
            ) or not self._is_summary_start(rows[0], others):
                continue
            kinds = {row: self.classify_row(row, others) for row in rows}
            remaining_rows = (row for row in rows[1:] if not all(kinds[row]))
            if all(
                self._is_statistic_row(row, others) for row in remaining_rows
            ) and self._is_unambiguous_summary(rows, kinds[rows[0]], others, table):
                return set(rows)
        return set()

    def _is_summary_start(self, row: int, others: Sequence[int]) -> bool:
        kinds = self.classify_row(row, others)
        return all(kinds) or (row in self.labeled_rows and {"sum"} in kinds)

    def _is_statistic_row(self, row: int, others: Sequence[int]) -> bool:
        return all(
            _matches_descriptive_statistic(column[row], [column[i] for i in others])
            for column in self.numbers
        )

    def _is_unambiguous_summary(
        self, rows: range, kinds: list[set[str]], others: Sequence[int], table: InputTable
    ) -> bool:
        """Return whether `rows` are a summary. Raises ProbgenError if that is ambiguous."""
        row, sum_count = rows[0], kinds.count({"sum"})
        is_labelled = row in self.labeled_rows and len(self.labeled_rows) * 2 <= len(self.lines)
        if is_labelled or (sum_count == 2 and not self._is_plausible_data(row, others)):
            return True
        if len(self.numbers) == 1 and self._has_common_label(row, others):
            return False
        if len(rows) > 1:
            return self._is_formatted_differently(row, others)
        if sum_count or self._is_formatted_differently(row, others):
            causes = SUMMARY_CAUSES[len(self.numbers)]
            raise ProbgenError(
                "{causes}. If it is a summary, delete it. If it is a case, move it between two "
                "others.",
                ErrorCode.CONFLICT,
                location=make_location(table, row=self.lines[row].number),
                causes=causes[sum_count],
            )
        return False

    def _has_common_label(self, row: int, others: Sequence[int]) -> bool:
        """Return whether a text cell of `row` recurs in the same column of `others`."""
        return any(
            self.lines[index].get_cell(column) == cell
            for column, cell in enumerate(self.lines[row].cells)
            if cell[:1].isalpha()
            for index in others
        )

    def _is_plausible_data(self, row: int, others: Sequence[int]) -> bool:
        """Return whether `row` may equal the sums of `others` by coincidence.

        That is the case if its values are within the range of `others`, or if `others` has
        MIN_DATA_ROWS rows with proportional columns.
        """
        xs, ys = ([column[index] for index in others] for column in self.numbers)
        is_proportional = all(x * ys[-1] == y * xs[-1] for x, y in zip(xs, ys, strict=True))
        pairs = zip(self.numbers, (xs, ys), strict=True)
        is_inside = all(
            min(other_values) <= column[row] <= max(other_values) for column, other_values in pairs
        )
        return is_inside or (len(xs) == MIN_DATA_ROWS and is_proportional)

    def _is_formatted_differently(self, row: int, others: Sequence[int]) -> bool:
        """Return whether `row` differs from `others` in decimals, blanks, spacing or label."""
        lines, line = self.lines, self.lines[row]
        has_more_decimals = any(
            _count_decimal_places(column[row])
            > max(_count_decimal_places(column[index]) for index in others)
            for column in self.numbers
        )
        has_same_filled_cells = tuple(map(bool, line.cells)) in {
            tuple(map(bool, lines[i].cells)) for i in others
        }
        has_gap = abs(line.number - lines[row - 1 if row else 1].number) > 1
        # One value often lies at the mean by chance, so there a name is no evidence.
        has_name = len(self.numbers) > 1 and any(map(str.isalpha, line.cells[0]))
        return has_more_decimals or has_gap or not has_same_filled_cells or has_name
