"""Separates a table into its title, header, data rows and footnotes."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from msgspec import Struct

from probgen.errors import ErrorCode, ProbgenError, make_location
from probgen.inputs.tabular.table import InputRow, InputTable
from probgen.inputs.user_data import patterns
from probgen.inputs.user_data.cells import (
    KNOWN_UNIT,
    PREVIEW_ROW_COUNT,
    is_missing,
    is_number,
    is_numeric_column,
    normalize_unit,
    parse_number,
    split_unit,
)
from probgen.topics.common.base.datasets import DataRequest

MAX_TITLE_ROWS = 12
MIN_TRANSPOSED_WIDTH = 5
_MEASUREMENT = re.compile(r"[~≈<>]? ?[-−+]?[$£€]?\d[\d.,]*( ?[:/]\d+| [^\d\s]{1,12}( .*)?)?")
_ABSENCE = re.compile(r"(?i)abs(ent)?|exc(used)?|sick|ill|tb[ad]|dn[fs]|pending|unknown|dropped")
_MALFORMED_NUMBER = re.compile(r"#[A-Z/0]+[!?]?|-?[Ii]nf\w*|([a-z.]+ )?[<>~]?-?\d.{0,12}")
_FOOTNOTE = re.compile(
    r"(?i)(source|notes?|key|data from|generated|exported)\b.*[: ].+|[*†]+ ?\w.*"
)


class PartitionedTable(Struct, frozen=True):
    """An input table separated into headings, data rows, title rows and note rows."""

    source: InputTable
    headings: list[str]
    """One heading per column, generated if the file has none for that column."""
    header_cells: list[str]
    """The headings as the file has them. Empty when it has no header."""
    rows: list[InputRow]
    title_rows: list[int]
    """The numbers of the rows above the header."""
    note_rows: list[int]
    """The numbers of comments, footnotes and repeated headers among the data rows."""


def partition_table(table: InputTable, request: DataRequest) -> PartitionedTable:
    """Return `table` partitioned into headings, data rows, title rows and note rows."""
    lines = table.rows
    preview = [line for line in lines[:PREVIEW_ROW_COUNT] if not _is_comment(line)]
    preview = preview[_count_metadata_rows(preview) :]
    if numeric_indexes := _find_numeric_columns(preview):
        header, first_row = _find_header_above_numbers(preview, numeric_indexes, request)
    else:
        header, first_row = _find_header_above_text(table, preview)
    top_row_number = header[0].number if header else first_row
    body = [line for line in lines if line.number >= first_row]
    repeated_headers = [line.cells for line in header] if len(_get_headings(header)) > 1 else []
    rows = [row for row in body if not _is_comment(row) and row.cells not in repeated_headers]
    while len(rows) > 1 and _is_footnote(rows[-1], rows[-2]):
        rows.pop()
    if not rows:
        raise ProbgenError(
            "it has no rows of data. Put them under a row of headings.",
            ErrorCode.MISSING_VALUE,
            location=table,
        )
    names = _get_headings(header)
    width = max(map(_get_row_width, [*header, *rows]))
    if header:
        _reject_cells_without_heading(table, header[0], rows)
    else:
        _reject_transposed_table(table, rows, request)
    defaults = [f"column {index + 1}" for index in range(width)]
    if not header and numeric_indexes == [0, 1] and width == 2:
        defaults = ["x", "y"]
    row_numbers = {row.number for row in rows}
    return PartitionedTable(
        source=table,
        headings=[
            names[index] if index < len(names) and names[index] else default
            for index, default in enumerate(defaults)
        ],
        header_cells=names,
        rows=rows,
        title_rows=[line.number for line in lines if line.number < top_row_number],
        note_rows=[line.number for line in body if line.number not in row_numbers],
    )


def _get_row_width(line: InputRow) -> int:
    if line.cells[-1]:
        return len(line.cells)
    return max(index for index, cell in enumerate(line.cells, 1) if cell)


def _count_filled_cells(line: InputRow) -> int:
    return sum(map(bool, line.cells))


def _is_comment(line: InputRow) -> bool:
    return line.cells[0].startswith(("# ", "```")) and not line.cells[0].startswith("# of ")


def _is_footnote(line: InputRow, previous: InputRow) -> bool:
    text = line.cells[0]
    if not text or any(map(split_unit, line.cells)) or _MEASUREMENT.fullmatch(text):
        return False
    is_separated = line.number > previous.number + 1 and _count_filled_cells(line) == 1
    return bool(_FOOTNOTE.fullmatch(text)) or (is_separated and len(text.split()) > 3)


def _get_headings(header: Sequence[InputRow]) -> list[str]:
    """Return the headings, joined with the row of units if `header` has one."""
    names = [" ".join(cell.split()) for cell in header[0].cells] if header else []
    if len(header) > 1:
        units = (header[1].get_cell(index).strip("()[]") for index in range(len(names)))
        return [
            f"{name} ({unit})" if unit else name for name, unit in zip(names, units, strict=True)
        ]
    return names


def _count_metadata_rows(lines: Sequence[InputRow]) -> int:
    """Return the number of leading rows, such as "Year,2027", before an empty row, or 0."""
    for index, (above, line) in enumerate(pairwise(lines[:MAX_TITLE_ROWS]), 1):
        numbered = [row for row in lines[:index] if any(map(is_number, row.cells))]
        is_header = not any(map(split_unit, line.cells)) and _count_filled_cells(line) >= min(
            2, max(map(_get_row_width, lines[index:]))
        )
        is_metadata = len(numbered) <= 2 and all(
            _count_filled_cells(row) == 1 or not split_unit(row.cells[0]) for row in numbered
        )
        is_repeated = any(row.cells == line.cells for row in lines[:index])
        has_data_below = sum(any(map(split_unit, row.cells)) for row in lines[index:]) > 2
        is_new_block = line.number > above.number + 1 and is_header and not is_repeated
        if numbered and is_new_block and is_metadata and has_data_below:
            return index
    return 0


def _find_numeric_columns(lines: Sequence[InputRow]) -> list[int]:
    columns: dict[int, list[str]] = {}
    for line in lines:
        for index, cell in enumerate(line.cells):
            if not is_missing(cell):
                columns.setdefault(index, []).append(cell)
    number_counts = {}
    for index, cells in columns.items():
        start = next((i for i, cell in enumerate(cells) if split_unit(cell)), len(cells))
        count = sum(bool(split_unit(cell)) for cell in cells)
        if is_numeric_column(cells[start:]) and count * 3 >= len(cells) - 1:
            number_counts[index] = count
    max_number_count = max(number_counts.values(), default=0)
    return sorted(index for index, count in number_counts.items() if count * 2 > max_number_count)


def _find_header_above_numbers(
    lines: Sequence[InputRow], indexes: list[int], request: DataRequest
) -> tuple[list[InputRow], int]:
    """Return the header's rows, and the number of the first row below them."""
    with_units = {
        index
        for index in indexes
        if sum(is_number(line.get_cell(index)) for line in lines) * 2
        < sum(bool(split_unit(line.get_cell(index))) for line in lines)
    }
    number_counts = [
        sum(
            bool(split_unit(line.get_cell(i))) if i in with_units else is_number(line.get_cell(i))
            for i in indexes
        )
        for line in lines
    ]
    first = next(i for i, count in enumerate(number_counts) if count >= min(2, max(number_counts)))
    candidates = [
        line
        for line, count in zip(lines[: first + 1], number_counts, strict=False)
        if count < len(indexes) and _is_header(line, indexes, request, is_top=line is lines[0])
    ]
    if len(candidates) > 1 and _is_unit_row(candidates[-1], indexes):
        return candidates[-2:], candidates[-1].number + 1
    while len(candidates) > 1 and _is_malformed_data_row(
        candidates[-2], candidates[-1], lines[first:], indexes
    ):
        candidates.pop()
    is_title = (
        bool(candidates)
        and _count_filled_cells(candidates[-1]) < _count_filled_cells(lines[first]) - 1
    )
    if (not candidates or is_title or _count_filled_cells(candidates[-1]) == 1 < len(indexes)) and (
        _is_numeric_header(lines[first:], indexes, request)
    ):
        candidates = [lines[first]]
    if candidates:
        return candidates[-1:], candidates[-1].number + 1
    start = next(
        line
        for line, count in zip(lines, number_counts, strict=True)
        if count or _is_measurement_row(line, indexes)
    )
    return [], start.number


def _is_measurement_row(line: InputRow, indexes: Sequence[int]) -> bool:
    """Return whether the cells at `indexes` are values such as "1 h" or "absent"."""
    return all(
        (_MEASUREMENT.fullmatch(cell) and not patterns.YEAR.match(cell)) or _ABSENCE.fullmatch(cell)
        for cell in map(line.get_cell, indexes)
    )


def _is_header(line: InputRow, indexes: list[int], request: DataRequest, *, is_top: bool) -> bool:
    cells = [line.get_cell(index) for index in indexes]
    if indexes[0] == 0 and not cells[0] and _count_filled_cells(line) > 0:
        # A column of row numbers often has no heading.
        cells = cells[1:] or [cell for cell in line.cells if cell]
    word_count = sum(not is_number(cell) and not is_missing(cell) for cell in cells)
    if _is_measurement_row(line, indexes) and not _has_requested_headings(line, request):
        # Groups and categories may be named by amounts, as in "10 mg, 20 mg".
        return is_top and word_count == len(cells) > 1 and request.layout in ("groups", "table")
    return word_count >= min(2, len(cells)) or (is_top and word_count == 1 and all(cells))


def _has_requested_headings(line: InputRow, request: DataRequest) -> bool:
    return request.x in line.cells and request.y in line.cells


def _is_unit_row(line: InputRow, indexes: Sequence[int]) -> bool:
    return all(
        not cell or cell[0] in "([" or KNOWN_UNIT.fullmatch(normalize_unit(cell))
        for cell in map(line.get_cell, indexes)
    )


def _is_malformed_data_row(
    above: InputRow, line: InputRow, rows: Sequence[InputRow], indexes: Sequence[int]
) -> bool:
    """Return whether `line`, which has no valid number, is a data row of the header `above`."""
    cells = [line.get_cell(index) for index in indexes]
    if all(map(_MALFORMED_NUMBER.fullmatch, cells)) and not any(map(patterns.YEAR.match, cells)):
        return True
    if sum(map(bool, cells)) > 1 or _count_filled_cells(above) < max(
        _count_filled_cells(rows[0]), 2
    ):
        return False
    labels = [(i, cell) for i, cell in enumerate(line.cells) if cell and i not in indexes]
    has_known_label = any(row.get_cell(i) == cell for i, cell in labels for row in rows)
    is_mixed_case = "".join(cells).islower() and any(cell[0].isupper() for _, cell in labels)
    is_partial = _count_filled_cells(line) < _count_filled_cells(above) and bool(line.cells[0])
    is_adjacent = line.number == above.number + 1
    return has_known_label or (is_adjacent and (is_mixed_case or is_partial))


def _is_numeric_header(lines: Sequence[InputRow], indexes: list[int], request: DataRequest) -> bool:
    """Return whether the first of `lines` is a header of years, ratings or doses."""
    if len(indexes) < 2 or len(lines) < 2:
        return False
    are_years = [all(patterns.YEAR.fullmatch(line.get_cell(i)) for i in indexes) for line in lines]
    if are_years[0]:
        return _has_requested_headings(lines[0], request) or not any(are_years[1:])
    if not lines[0].cells[0] and indexes[0] > 0 and all(line.cells[0] for line in lines[1:]):
        return True
    values = [parse_number(lines[0].get_cell(index)) or 0 for index in indexes]
    steps = {second - first for first, second in pairwise(values)}
    if len(steps) > 1 or min(steps) <= 0 or request.layout not in ("groups", "table", None):
        return False
    if len(values) == 2:
        return request.layout == "table" and indexes[0] > 0 and values in ([0, 1], [1, 2])
    is_rating_scale = values[0] in (0, 1) and steps == {1}
    has_decimals = any((parse_number(row.get_cell(i)) or 0) % 1 for row in lines for i in indexes)
    return is_rating_scale or (has_decimals and not any(value % 1 for value in values))


def _find_header_above_text(
    table: InputTable, lines: Sequence[InputRow]
) -> tuple[list[InputRow], int]:
    """Return the header rows of a non-numeric table, and the first data row's number.

    A heading is distinguished from a category by not recurring in its column.
    """
    if not lines:
        return [], table.rows[-1].number + 1
    width = Counter(map(_get_row_width, lines[::-1])).most_common(1)[0][0]
    start = next(i for i, line in enumerate(lines) if _get_row_width(line) >= min(width, 2))
    lines = lines[start:]
    cell_counts_by_column = [
        Counter(line.get_cell(index) for line in lines) for index in range(width)
    ]
    repeating = {
        i: cell_counts
        for i, cell_counts in enumerate(cell_counts_by_column)
        if len(cell_counts) * 3 <= len(lines) * 2 + 3
    }

    def is_unique(line: InputRow) -> bool:
        return all(
            cell_counts[line.get_cell(i)] == 1
            for i, cell_counts in repeating.items()
            if line.get_cell(i)
        )

    top = lines[0]
    if repeating and all(cell_counts[top.get_cell(i)] > 1 for i, cell_counts in repeating.items()):
        copy_count = sum(line.cells == top.cells for line in lines)
        is_isolated = all(
            cell_counts[top.get_cell(i)] == copy_count for i, cell_counts in repeating.items()
        )
        is_named = any(
            patterns.GROUP.fullmatch(cell) or patterns.IDENTIFIER.fullmatch(cell)
            for cell in top.cells
        )
        if is_named or not all(top.cells[:width]) or (is_isolated and len(repeating) > 1):
            return [top], top.number + 1
        if is_isolated and copy_count == 2 and len(lines) > MAX_TITLE_ROWS:
            raise ProbgenError(
                '"{label}" occurs once more, so it could be a heading or a category. Delete the '
                "second heading, or add a heading above it.",
                ErrorCode.AMBIGUOUS_INPUT,
                location=make_location(table, row=top.number),
                label=top.cells[0][:40],
            )
        return [], top.number
    for line in lines[1:MAX_TITLE_ROWS]:
        if not repeating or not is_unique(line) or line is lines[-1]:
            break
        if line.number > top.number + 1 or (len(repeating) > 1 and len(lines) > 6):
            top = line
        elif width == 1 and patterns.TITLE.search(top.cells[0]):
            raise ProbgenError(
                '"{label}" could be a heading under a title, or a category. Delete the title, or '
                "move that row further down.",
                ErrorCode.AMBIGUOUS_INPUT,
                location=make_location(table, row=line.number),
                label=line.cells[0][:40],
            )
        else:
            break
    return [top], top.number + 1


def _reject_cells_without_heading(
    table: InputTable, header: InputRow, rows: Sequence[InputRow]
) -> None:
    """Raise ProbgenError for rows whose cells may have shifted out of their columns."""
    long_rows = [row for row in rows if any(row.cells[len(header.cells) :])]
    if long_rows and table.delimiter and (table.delimiter == "," or len(long_rows) == len(rows)):
        raise ProbgenError(
            "it has more cells than there are headings. Quote any number that has a comma in it, "
            "or add the missing heading.",
            ErrorCode.MISSING_VALUE,
            location=make_location(table, row=long_rows[0].number),
        )


def _reject_transposed_table(
    table: InputTable, rows: Sequence[InputRow], request: DataRequest
) -> None:
    """Raise ProbgenError for a headerless table that has one row per variable."""
    width = max(map(_get_row_width, rows))
    is_labelled = len(rows) == 1 or not any(split_unit(row.cells[0]) for row in rows)
    is_transposed = width >= MIN_TRANSPOSED_WIDTH and len(rows) < width - 1 and is_labelled
    has_numbers = all(split_unit(row.get_cell(1)) for row in rows)
    if is_transposed and has_numbers and request.layout != "table" and request.x is None:
        raise ProbgenError(
            "its values run across the rows. Transpose it, so that each variable or group is a "
            "column under a heading.",
            ErrorCode.INVALID_VALUE,
            location=table,
        )
