"""Reading of a spreadsheet that has a row for each question or flashcard."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from html import unescape
from pathlib import Path

from probgen.errors import ProbgenError, format_list
from probgen.inputs.banks.answer_text import find_points_each
from probgen.inputs.banks.archive import Archive
from probgen.inputs.banks.questions import BankEntry
from probgen.inputs.banks.rejection import describe_unused_text, make_excerpt, reject_question
from probgen.inputs.banks.tables.columns import (
    LAST_CELL,
    Columns,
    Role,
    find_heading_roles,
    infer_columns,
)
from probgen.inputs.banks.tables.flashcards import Card, convert_cards
from probgen.inputs.banks.tables.rows import RowReader, split_category
from probgen.inputs.banks.validation import validate_question_count
from probgen.inputs.tabular.table import (
    MAX_HEADER_ROW,
    InputRow,
    InputTable,
    read_tables,
    strip_text_guard,
)

MAX_COLUMN_COUNT = 200
_ERROR_CELL = re.compile(r"#(?:NAME\?|VALUE!|REF!|DIV/0!|N/A|NUM!|NULL!|ERROR!?)|Err:\d+")
_DATE_CELL = re.compile(r"\d{4}-\d\d-\d\d(?: \d\d:\d\d:\d\d)?|\d\d:\d\d:\d\d")
_MANGLED_CSV_DATE = re.compile(r"\d\d?-(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)")


def _find_superscript_cells(archive: Archive) -> set[str]:
    """Return the text of each xlsx cell with a superscript, which calamine reads as plain text."""
    if "xl/sharedStrings.xml" not in archive.names:
        return set()
    strings = archive.read("xl/sharedStrings.xml").decode(errors="replace").split("</si>")
    return {
        unescape(re.sub(r"<[^<>]*>", "", string)).strip()
        for string in strings
        if 'val="superscript"' in string
        and not re.search(r'"superscript"(?:(?!</t>).){0,400}>(?:st|nd|rd|th)</t>', string)
    }


class _TableReader:
    """A reader of one tab or delimited file."""

    def __init__(self, table: InputTable, superscript_cells: Collection[str]) -> None:
        self._table, self._superscript_cells = table, superscript_cells
        self._prefix = f'tab "{table.tab}", ' if table.tab else ""
        self._rows = [
            InputRow(row.number, [strip_text_guard(cell) for cell in row.cells[:MAX_COLUMN_COUNT]])
            for row in table.rows
        ]
        self._header: Sequence[str] = ()
        self._points_each = find_points_each(table.tab)
        self.notes: list[str] = []
        self.has_flashcards = False

    def _skip_title_rows(self, row_count: int) -> None:
        if titles := self._rows[:row_count]:
            extent = f"{self._prefix}row {titles[0].number}"
            extent += f" to {titles[-1].number}" if row_count > 1 else ""
            self._points_each += find_points_each("; ".join(c for row in titles for c in row.cells))
            self.notes.append(describe_unused_text(extent, " ".join(titles[0].cells)))
        self._rows = self._rows[row_count:]

    def _find_columns(self) -> Columns | None:
        """Return the columns' roles, and remove the header and title from the rows."""
        for index, row in enumerate(self._rows[:MAX_HEADER_ROW]):
            if columns := find_heading_roles(row.cells):
                self._skip_title_rows(index)
                self._header = row.cells
                self._rows = [later for later in self._rows if later.cells != row.cells]
                return columns
        widths = [sum(map(bool, row.cells)) for row in self._rows]
        if max(widths) < 2:
            return None
        self._skip_title_rows(next(index for index, width in enumerate(widths) if width > 1))
        if columns := infer_columns(self._rows):
            answer_column = {(): "marked with *", (LAST_CELL,): "in its last cell"}.get(
                tuple(columns[Role.ANSWER]), "in the cell after the question"
            )
            self.notes.append(
                f"There is no header above {self._prefix}row {self._rows[0].number}, so each row "
                f"was read as a question with options, and the answer {answer_column}."
            )
            return columns
        used = sorted({i for row in self._rows for i, cell in enumerate(row.cells) if cell})
        if len(used) == 2:
            return defaultdict(list, {Role.TERM: used[:1], Role.DEFINITION: used[1:]})
        return None

    def _list_categories(self, columns: Columns) -> list[tuple[str, ...]]:
        """Return each row's category. A name that heads a block of rows applies to all of them."""
        tab_path: tuple[str, ...] = (self._table.tab,) if self._table.tab else ()
        paths = [tab_path] * len(self._rows)
        for column in columns[Role.CATEGORY]:
            cells = [row.get_cell(column) for row in self._rows]
            names = list(filter(None, cells))
            if names and cells[0] and len(set(names)) == len(names) <= len(cells) / 2:
                for index in range(1, len(cells)):
                    cells[index] = cells[index] or cells[index - 1]
                self.notes.append(
                    f'An empty "{self._header[column]}" was read as the one above it.'
                )
            paths = [
                (*path, *split_category(cell)) for path, cell in zip(paths, cells, strict=True)
            ]
        return paths

    def _validate_cells(self, row: InputRow, columns: Sequence[int]) -> None:
        """Raise ProbgenError if the spreadsheet program has changed what was typed in `row`."""
        date_pattern = _MANGLED_CSV_DATE if self._table.delimiter else _DATE_CELL
        for cell in filter(None, map(row.get_cell, columns)):
            if _ERROR_CELL.fullmatch(cell) or date_pattern.fullmatch(cell):
                raise ProbgenError(
                    'the spreadsheet has turned a cell into "{cell}". Type it again with \' first',
                    cell=cell,
                )
            if cell in self._superscript_cells:
                raise ProbgenError(
                    'the superscript in "{cell}" cannot be read. Type it as maths, such as $x^2$',
                    cell=make_excerpt(cell),
                )
        extra_cells = [c for i, c in enumerate(row.cells) if c and i >= len(self._header)]
        if self._header and self._table.delimiter and extra_cells:
            raise ProbgenError(
                "it has more cells than the header. Put quotes around any cell that has "
                '"{delimiter}" in it',
                delimiter=self._table.delimiter,
            )

    def _note_unused_columns(self, columns: Columns, unused_roles: Collection[Role]) -> list[int]:
        """Add a note for the columns that have content but no effect, and return the others."""
        used = {index for role in Role if role not in unused_roles for index in columns[role]}
        filled = {index for row in self._rows for index, cell in enumerate(row.cells) if cell}
        header = InputRow(0, list(self._header))
        if unused := sorted(filled - used - {*columns[Role.NUMBER]}):
            names = (
                f'"{make_excerpt(header.get_cell(i))}"' if header.get_cell(i) else f"column {i + 1}"
                for i in unused
            )
            self.notes.append(f"These columns have no effect: {self._prefix}{format_list(names)}.")
        return sorted(used - {LAST_CELL})

    def read_entries(self) -> list[BankEntry] | None:
        """Return the entries of the table, or None if its layout is not recognized."""
        if not (columns := self._find_columns()):
            return None
        self.has_flashcards = bool(columns[Role.TERM])
        card_roles = {Role.TERM, Role.DEFINITION, Role.CATEGORY}
        unused_roles = set(Role) - card_roles if self.has_flashcards else {Role.UNKNOWN}
        used_columns = self._note_unused_columns(columns, unused_roles)
        # A template's rows have a number, but no question yet.
        content_columns = set(used_columns).difference(columns[Role.NUMBER])
        self._rows = [row for row in self._rows if any(map(row.get_cell, content_columns))]
        reader = RowReader(columns, self._header, self._rows)
        entries: list[BankEntry] = []
        cards: dict[int, Card] = {}
        points = self._points_each[0] if len(set(self._points_each)) == 1 else ""
        for row, category in zip(self._rows, self._list_categories(columns), strict=True):
            position = f"{self._prefix}row {row.number}"
            try:
                self._validate_cells(row, used_columns)
                if self.has_flashcards:
                    front, back = (
                        row.get_cell(columns[role][0]) for role in (Role.TERM, Role.DEFINITION)
                    )
                    cards[len(entries) + len(cards)] = Card(position, front, back, category)
                else:
                    entries.append(reader.read_question(row, position, category, points))
            except ProbgenError as error:
                text = " ".join(reader.get_cells(row, Role.STEM) or row.cells)
                entries.append(reject_question(position, text, error, category))
        for index, entry in zip(cards, convert_cards([*cards.values()], self.notes), strict=True):
            entries.insert(index, entry)
        return entries


def read_spreadsheet(
    path: Path, encoding: str | None, archive: Archive | None, notes: list[str]
) -> tuple[list[BankEntry] | None, bool]:
    """Return the entries in the table at `path`, and whether they are all flashcards.

    `archive` is its content if it is an xlsx or ods file. The entries are None if no tab has a
    recognized layout.
    """
    tables = read_tables(path, encoding, as_displayed=True)
    superscript_cells = _find_superscript_cells(archive) if archive else set()
    entries: list[BankEntry] = []
    readers, table_notes = [], []
    for table in tables:
        validate_question_count(len(entries) + len(table.rows) - MAX_HEADER_ROW)
        reader = _TableReader(table, superscript_cells)
        if (table_entries := reader.read_entries()) is None:
            table_notes.append(
                f'The tab "{table.tab}" has no table of questions, and was not read.'
            )
        else:
            entries += table_entries
            table_notes += reader.notes
            readers.append(reader)
    if not readers:
        return None, False
    notes += dict.fromkeys(table_notes)
    if archive and any(
        name.startswith(("xl/media/", "xl/charts/", "Pictures/")) for name in archive.names
    ):
        notes.append("The spreadsheet's pictures and charts were not read.")
    return entries, all(reader.has_flashcards for reader in readers)
