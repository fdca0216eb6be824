"""Detects which grades and comments in an imported file are new.

Copies of to-mark.csv and marks.csv may be imported repeatedly, renamed, out of order and from
several graders. A value that is not in the row's import history is a change. A value that is in
the history is a change only if its file is newer than the file that replaced that value.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from typing import Literal, NamedTuple

from msgspec import Struct
from msgspec.json import decode, encode

from probgen.engine.numeric.number_parser import parse_unambiguous_number
from probgen.engine.numeric.spreadsheet_dates import is_converted_decimal
from probgen.errors import Message, PerInterfaceMessage, ProbgenError, format_list
from probgen.grading.gradebook import Gradebook
from probgen.grading.matching.attempts import normalize_answer
from probgen.migrations.decisions import was_row_imported
from probgen.model.grading import EditedGradeRow, ExportedRow
from probgen.model.name_matching import compute_id_keys

ChangeStatus = Literal["changed", "unchanged", "outdated"]


class GradeCell(EditedGradeRow, frozen=True, kw_only=True):
    """A cell of an imported copy of marks.csv; `ref` identifies the copy's base revision."""

    student_id: str
    original_grade: str
    """The grade in the revision that the copy was made from."""
    current_grade: str
    """The grade in the latest revision."""
    is_from_copy: bool = True
    """Whether its file matches a revision."""


class GradeChange(NamedTuple):
    """The new grade and comment of `row`. An empty field is unchanged."""

    row: EditedGradeRow
    grade: str
    comment: str


class _ImportedValue(Struct, frozen=True):
    """A value that was entered from a file."""

    value: str
    file_stem: str
    save_time: float


class _RowField(NamedTuple):
    """The grade or the comment of one row, with its import history."""

    value: str
    original: str
    """The value that probgen exported."""
    previous: str | None
    """The value when a file at the same path was last imported."""
    entries: list[_ImportedValue]
    """The values imported from all copies of this row, oldest first."""
    fact_key: tuple[object, ...]
    has_ref: bool
    was_read_before: bool

    @property
    def is_edited(self) -> bool:
        """Whether the value is non-empty and differs from the exported one."""
        return bool(self.value) and not is_same_grade(self.value, self.original)

    @property
    def is_repeated_value(self) -> bool:
        """Whether the same value was imported before."""
        return any(is_same_grade(self.value, entry.value) for entry in self.entries)


@lru_cache(maxsize=4096)
def is_same_grade(typed: str, exported: str) -> bool:
    """Return whether `typed` equals `exported`, allowing for spreadsheet reformatting."""
    if typed == exported:
        return True
    if normalize_answer(typed) == normalize_answer(exported) or is_converted_decimal(
        typed, normalize_answer(exported)
    ):
        return True
    with suppress(ProbgenError):
        return parse_unambiguous_number(typed, "a mark") == parse_unambiguous_number(
            exported, "a mark"
        )
    return False


class GradeChangeDetector:
    """Compares imported rows with the import history that the gradebook stores."""

    def __init__(
        self,
        gradebook: Gradebook,
        notes: list[str | Message],
        find_current_grade: Callable[[ExportedRow], str],
    ) -> None:
        """Store `gradebook` and `notes`, the list that receives messages on outdated grades.

        `find_current_grade` returns the latest manual grade of a row's target, or "".
        """
        self._gradebook, self._notes = gradebook, notes
        self._find_current_grade = find_current_grade

    def iter_changes(
        self, rows: Sequence[tuple[EditedGradeRow, ExportedRow | None]]
    ) -> Iterator[GradeChange]:
        """Yield and record each change in `rows`, which are (imported, exported) pairs."""
        for file, file_rows in groupby(rows, lambda pair: pair[0].file):
            yield from self._iter_file_changes(Path(file), list(file_rows))

    def _iter_file_changes(
        self, path: Path, rows: Sequence[tuple[EditedGradeRow, ExportedRow | None]]
    ) -> Iterator[GradeChange]:
        stem, save_time = path.stem.casefold(), path.stat().st_mtime
        fields = [(row, self._load_and_record_fields(row, exported)) for row, exported in rows]
        edits = [field for _, pair in fields for field in pair if field.is_edited]
        earlier_stems = {
            entry.file_stem for _, pair in fields for field in pair for entry in field.entries
        }
        # A file is a revision only of the earlier files with which it has an edit in common.
        revised_stems = {other for other in earlier_stems if self._has_any_edit(other, edits)}
        for field in edits:
            self._gradebook.set_fact("edit", stem, *field.fact_key, value=[field.value])
        outdated = []
        for (row, pair), (_, exported) in zip(fields, rows, strict=True):
            values = []
            for field in pair:
                shares_edit = any(entry.file_stem in revised_stems for entry in field.entries)
                status = _classify_field(field, stem, save_time, bool(edits), shares_edit)
                values.append(field.value if status == "changed" else "")
                if status == "changed":
                    entries = [*field.entries, _ImportedValue(field.value, stem, save_time)]
                    self._gradebook.set_fact(*field.fact_key, value=[encode(entries).decode()])
                if (
                    status == "unchanged"
                    and field is pair[0]
                    and self._is_replaced(field, exported)
                ):
                    status = "outdated"
                if field is pair[0] and (name := _describe_outdated_grade(row, status)):
                    outdated.append(name)
            if any(values):
                yield GradeChange(row, *values)
        if outdated:
            self._notes.append(
                Message(
                    "{filename} had older marks for {cells}. They were not taken. To return to "
                    "them, change just those cells in {target}.",
                    filename=path.name,
                    cells=format_list(outdated),
                    target=PerInterfaceMessage(
                        "the book's own marks.csv", "a fresh download of Marks"
                    ),
                )
            )

    def _is_replaced(self, field: _RowField, exported: ExportedRow | None) -> bool:
        """Return whether the grade `field` is an edit that a later decision has replaced."""
        current_grade = self._find_current_grade(exported) if exported and field.is_edited else ""
        return bool(current_grade) and not is_same_grade(field.value.casefold(), current_grade)

    def _has_any_edit(self, file_stem: str, edits: Sequence[_RowField]) -> bool:
        """Return whether an imported file named `file_stem` contained one of `edits`."""
        return any(
            is_same_grade(field.value, value)
            for field in edits
            for value in self._gradebook.get_fact("edit", file_stem, *field.fact_key)
        )

    def _load_and_record_fields(
        self, row: EditedGradeRow, exported: ExportedRow | None
    ) -> list[_RowField]:
        """Return the grade and comment fields of `row`, and store them as its last import."""
        gradebook, values = self._gradebook, [row.value, row.comment]
        originals = [exported.value, exported.comment] if exported else ["", ""]
        if isinstance(row, GradeCell):
            originals[0] = row.original_grade
        row_key = (row.student, row.label, row.ref or row.answer)
        # Each grading run rewrites the gradebook's to-mark.csv, so a row added there is new.
        is_added_in_place = Path(row.file).parent == gradebook.directory.resolve() and not row.ref
        previous = [] if is_added_in_place else gradebook.get_fact("row", row.file, row_key)
        gradebook.set_fact("row", row.file, row_key, value=values)
        was_read_before = bool(row.ref) and was_row_imported(gradebook.get_fact, row_key, values)
        fields = []
        for index, value in enumerate(values):
            fact_key = ("entries", compute_id_keys(row.student)[1], *row_key[1:], index)
            stored = [] if is_added_in_place else gradebook.get_fact(*fact_key)
            fields.append(
                _RowField(
                    value=value,
                    original=originals[index],
                    previous=previous[index] if previous else None,
                    entries=decode(stored[0], type=list[_ImportedValue]) if stored else [],
                    fact_key=fact_key,
                    has_ref=bool(row.ref),
                    was_read_before=was_read_before,
                )
            )
        return fields


def _classify_field(
    field: _RowField, file_stem: str, save_time: float, file_has_edits: bool, shares_edit: bool
) -> ChangeStatus:
    value = field.value
    if not value or (field.previous is not None and is_same_grade(value, field.previous)):
        return "unchanged"
    if not field.entries:
        is_new = field.previous is not None or (field.is_edited and not field.was_read_before)
        return "changed" if is_new else "unchanged"
    if field.is_edited and not field.is_repeated_value:
        return "changed"

    last_entry = field.entries[-1]
    is_saved_later = save_time > last_entry.save_time
    last_of_name = next(
        (entry for entry in reversed(field.entries) if entry.file_stem == file_stem), None
    )
    is_same_as_last_of_name = last_of_name and is_same_grade(value, last_of_name.value)
    if is_same_grade(value, last_entry.value):
        # A row without a ref names no revision, so a newer file of another name is a new decision.
        is_restated = not field.has_ref and is_saved_later and not is_same_as_last_of_name
        return "changed" if is_restated else "unchanged"
    if not is_saved_later or is_same_as_last_of_name:
        return "outdated"
    # The value that probgen wrote is also in every copy where nobody touched the row.
    is_revision = field.previous is not None or shares_edit or (last_of_name and not file_has_edits)
    return "changed" if field.is_edited or is_revision else "outdated"


def _describe_outdated_grade(row: EditedGradeRow, status: ChangeStatus) -> str:
    """Return the part and student of a grade that differs but is not imported, or ""."""
    if isinstance(row, GradeCell):
        is_outdated = status != "changed" and not is_same_grade(row.value, row.current_grade)
        return f"{row.label} of {row.student_id}" if is_outdated else ""
    return f"{row.label} of {row.student}" if status == "outdated" else ""
