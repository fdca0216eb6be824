"""Reading of CSV, TSV and spreadsheet files, for datasets, rosters and responses."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from probgen.errors import (
    ErrorCode,
    ErrorLocation,
    ProbgenError,
    make_location,
    prepend_error_location,
)
from probgen.inputs.files import decode_with_encoding, read_bytes
from probgen.inputs.tabular import workbook

MAX_MEGABYTES = 50
MAX_ROWS = 250_000
MAX_HEADER_ROW = 12
"""The number of leading rows in which a header is sought."""
DELIMITERS = "\t;,|"
MAX_TITLE_CELLS = 3
"""A first row with more cells than this, and as many as later rows, is a header."""
SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods")


class InputRow(NamedTuple):
    """A row of an input table, with its row number."""

    number: int
    """The 1-based row number, as a spreadsheet or text editor shows it."""
    cells: list[str]

    def get_cell(self, column: int) -> str:
        """Return the cell at index `column`, or "" if the row is shorter."""
        return self.cells[column] if column < len(self.cells) else ""


class InputTable(Struct, frozen=True):
    """The rows of a delimited text file or of one workbook tab."""

    path: Path
    rows: list[InputRow]
    """The rows that are not empty."""
    delimiter: str = ""
    """The field delimiter. Empty for a workbook."""
    encoding: str = ""
    tab: str = ""
    """The tab's name. Empty unless the workbook has several non-empty tabs."""

    @property
    def error_location(self) -> ErrorLocation:
        """The file and tab, as the location of an error."""
        return ErrorLocation(self.path, tab=self.tab)

    def __str__(self) -> str:
        return f'{self.path}, tab "{self.tab}"' if self.tab else str(self.path)


def read_tables(
    path: Path, encoding: str | None = None, *, as_displayed: bool = False
) -> list[InputTable]:
    """Return the file's table, or one table per visible, non-empty workbook tab.

    If `as_displayed`, a number in an xlsx or xls file has the decimals that its format shows.
    """
    content, delimiter = read_bytes(path, MAX_MEGABYTES), ""
    if content.startswith(workbook.SIGNATURES):
        with prepend_error_location(path):
            tabs, encoding = dict(workbook.iter_tabs(content, as_displayed)), ""
    else:
        text, encoding = decode_with_encoding(path, content, encoding)
        with prepend_error_location(path):
            workbook.validate_cell_count(max(map(text.count, DELIMITERS)))
        delimiter, rows = _parse_delimited_text(path, text.replace("\0", ""))
        tabs = {"": rows}
    if sum(map(len, tabs.values())) > MAX_ROWS:
        raise ProbgenError(
            "it has over {max_rows} rows. Use a part of it.",
            ErrorCode.LIMIT_EXCEEDED,
            location=path,
            max_rows=MAX_ROWS,
        )
    non_empty_tabs = {
        name: lines for name, rows in tabs.items() if (lines := _number_non_empty_rows(rows))
    }
    if not non_empty_tabs:
        raise ProbgenError(
            "it is empty. Check that it is the right file.", ErrorCode.MISSING_VALUE, location=path
        )
    return [
        InputTable(path, lines, delimiter, encoding, name if len(non_empty_tabs) > 1 else "")
        for name, lines in non_empty_tabs.items()
    ]


def _number_non_empty_rows(rows: list[list[str]]) -> list[InputRow]:
    stripped = (
        InputRow(number, [cell.strip() for cell in row]) for number, row in enumerate(rows, 1)
    )
    return [line for line in stripped if any(line.cells)]


def strip_text_guard(cell: str) -> str:
    """Return `cell` without the ' prefix or ="…" wrapper that forces spreadsheet text."""
    match = re.fullmatch(r"""="(.*)"|['’](\d\S*|[=+@-].*)""", cell, re.DOTALL)
    return (match[1] or match[2] or "") if match else cell


def _parse_delimited_text(path: Path, text: str) -> tuple[str, list[list[str]]]:
    # Excel writes, and obeys, a first line such as "sep=;".
    declared = re.match(r"sep=(.)(?=[\r\n])", text)
    lines = io.StringIO(text[declared.end() if declared else 0 :], newline="").readlines()

    delimiter = declared[1] if declared else _detect_delimiter(path, lines)
    rows: list[list[str]] = []
    for row, source in islice(_iter_csv_rows(path, lines, delimiter), MAX_ROWS + 1):
        rows.append(row)
        if (len(source) > 1 or source[0] is lines[-1]) and not _has_closed_quotes(
            source, delimiter
        ):
            raise ProbgenError(
                "a quote opens here and is not closed, which would run rows together. Close it or "
                "remove it.",
                ErrorCode.INVALID_SYNTAX,
                location=make_location(path, row=len(rows)),
            )
    return delimiter, rows


def _detect_delimiter(path: Path, lines: list[str]) -> str:
    """Return the delimiter that gives the most rows of equal width.

    csv.Sniffer is not used, since title rows and decimal commas mislead it.
    """
    scores, first_rows, modal_widths = {}, {}, {}
    for delimiter in DELIMITERS:
        widths = [len(row) for row, _ in islice(_iter_csv_rows(path, lines, delimiter), 200)]
        for width, count in Counter(width for width in widths if width > 1).most_common(1):
            scores[delimiter], first_rows[delimiter], modal_widths[delimiter] = (
                count,
                widths.index(width),
                width,
            )
    best = max(scores, key=scores.__getitem__, default=",")

    def is_plausible_delimiter(delimiter: str) -> bool:
        """Return whether `delimiter` has 70% of the best score and splits the header.

        The score alone is unreliable, since commas and semicolons also occur inside cells.
        """
        may_follow_a_title = modal_widths[best] <= min(modal_widths[delimiter], MAX_TITLE_CELLS)
        has_headings = first_rows[delimiter] <= first_rows[best] or may_follow_a_title
        return has_headings and scores[delimiter] >= scores[best] * 0.7

    return next(filter(is_plausible_delimiter, scores), best)


def _iter_csv_rows(
    path: Path, lines: list[str], delimiter: str
) -> Iterator[tuple[list[str], list[str]]]:
    """Yield each parsed row with the source lines that it spans."""
    reader, start = csv.reader(lines, delimiter=delimiter, skipinitialspace=True), 0
    try:
        for row in reader:
            yield row, lines[start : reader.line_num]
            start = reader.line_num
    except csv.Error as error:
        raise ProbgenError(
            "it is not a table ({error}). Close any open quote, or save it as CSV or xlsx.",
            ErrorCode.INVALID_FILE,
            location=make_location(path, row=start + 1),
            error=error,
        ) from None


def _has_closed_quotes(source: list[str], delimiter: str) -> bool:
    """Return whether every quote in the lines `source` is closed.

    A single-line row may have text after a closing quote, as in `"Al" Wu`.
    """
    try:
        next(csv.reader(source, delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        return len(source) == 1 and source[0].count('"') % 2 == 0
    return True
