"""The report of each column's role and each excluded row of a data file."""

from collections.abc import Iterable, Sequence

from probgen.errors import format_list
from probgen.inputs.user_data.columns import DataColumn
from probgen.inputs.user_data.header import PartitionedTable
from probgen.topics.common.base.datasets import ColumnAssignment, ColumnRole

MAX_LISTED_ROWS = 40
TOTAL_ROW_REASON = "a total or other summary"
_ROLE_DESCRIPTIONS: dict[ColumnRole, str] = {
    "predictor": "the predictor",
    "response": "the response",
    "first": "the first of each pair",
    "second": "the second of each pair",
    "values": "the values",
    "groups": "the groups",
    "categories": "the categories",
    "frequency": "the number of cases in each row",
    "subject": "what matches the pairs",
    "group_values": "one group's values each",
    "counts": "counts",
    "identifier": "row labels, not used",
    "total": "totals, not used",
    "proportion": "percentages or cumulative counts, not used",
    "ignored": "ignored, as requested",
    "unused": "not used",
}


class DataFileReport:
    """The column roles, excluded rows and notes collected while reading a data file."""

    def __init__(self, table: PartitionedTable) -> None:
        self.table = table
        self.roles: dict[DataColumn, ColumnRole] = {}
        self.notes: list[str] = []
        self._reasons = dict.fromkeys(table.note_rows, "a note or a repeated header")

    def assign_role(self, role: ColumnRole, columns: Iterable[DataColumn | None]) -> None:
        """Assign `role` to each of `columns` that has no role yet."""
        for column in filter(None, columns):
            self.roles.setdefault(column, role)

    def exclude_row(self, row_number: int, reason: str) -> None:
        """Record `row_number` as excluded for `reason`, unless it already has a reason."""
        self._reasons.setdefault(row_number, reason)

    def get_excluded_rows(self, reason: str | None = None) -> tuple[int, ...]:
        """Return the ascending numbers of the rows excluded for `reason`, or for any reason."""
        numbers = (number for number, other in self._reasons.items() if reason in (None, other))
        return tuple(sorted(numbers))

    def get_column_assignments(self) -> tuple[ColumnAssignment, ...]:
        """Return the heading and role of each assigned column, in file order."""
        columns = sorted(self.roles, key=lambda column: column.index)
        return tuple(ColumnAssignment(column.heading, self.roles[column]) for column in columns)

    def format_notes(self) -> list[str]:
        """Return the sentences that describe the column roles and the skipped rows."""
        assignments = self.get_column_assignments()
        clauses = [
            f"{format_list(headings)} ({description})"
            for role, description in _ROLE_DESCRIPTIONS.items()
            if (
                headings := [
                    f'"{assignment.heading}"'
                    for assignment in assignments
                    if assignment.role == role
                ]
            )
        ]
        notes = [f"Columns: {'; '.join(clauses)}."]
        if self.table.title_rows:
            notes.append(f"Skipped {format_row_numbers(self.table.title_rows)}, above the table.")
        if not self.table.header_cells:
            notes.append("There are no headings, so the first row was read as data.")
        rows_by_reason: dict[str, list[int]] = {}
        for row_number, reason in sorted(self._reasons.items()):
            rows_by_reason.setdefault(reason, []).append(row_number)
        notes += [
            f"Left out {format_row_numbers(rows)}: {exclusion_reason}."
            for exclusion_reason, rows in rows_by_reason.items()
        ]
        return notes + self.notes


def format_row_numbers(row_numbers: Sequence[int]) -> str:
    """Return `row_numbers` as a phrase that starts with "row" or "rows"."""
    noun = "row" if len(row_numbers) == 1 else "rows"
    return f"{noun} {format_list(row_numbers, MAX_LISTED_ROWS)}"
