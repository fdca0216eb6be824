"""Parses the cells of a data file: missing values, numbers with units, and counts."""

import re
from collections import Counter
from collections.abc import Sequence
from decimal import Decimal
from functools import lru_cache

from probgen.engine.numeric.number_parser import DECIMAL_SEPARATORS, DecimalSeparator, parse_numeral
from probgen.errors import ErrorCode, ErrorLocation, ProbgenError
from probgen.inputs.tabular.table import InputRow, InputTable

MISSING_VALUE_MARKERS = {
    "",
    "na",
    "n/a",
    "#n/a",
    "nan",
    "null",
    "none",
    "missing",
    ".",
    "-",
    "–",
    "—",
    "?",
    "*",
}
PREVIEW_ROW_COUNT = 200
"""The number of rows from which a file's structure is inferred."""
MAX_COUNT = 9_999_999
KNOWN_UNIT = re.compile(
    r"[%$£€¥]|°[CF]?|[kcmµμn]?[mgl]|ms|h|hr|hour|min|minute|s|sec|second|day|week|month|year|yr"
    r"|pt|point|lb|pound|oz|ft|feet|in|inch|inches|mi|mile|mph|km/h|gram",
    re.IGNORECASE,
)
_UNIT_SUFFIX = re.compile(
    r"(.*\d) ?(° ?[CF]?|[kcm]?m[23]|[^\W\d_]{1,12}(?:(?:/| per )[^\W\d_]{1,8})?)\.?"
)
_CURRENCY_PREFIX = re.compile(r"(USD|EUR|GBP|CAD|AUD|CHF|INR|Rs\.?|[A-Z]{1,2}\$|[₹₩₽₺]) ?(.+)")
# Ordinals, dates, times of day and class names such as 7B are labels.
_LABEL_SUFFIX = re.compile(
    r"(?i:st|nd|rd|th|[ap]m|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)|[A-JN-UX-Za-f]"
)
_UNIT_SYMBOL = re.compile(r"[%$£€¥]")
_GROUPED_BY_POINT = re.compile(r"\D*[1-9]\d{0,2}\.\d{3}\D*")


def is_missing(cell: str) -> bool:
    """Return whether `cell` is empty or a missing-value marker, ignoring case."""
    return cell.lower() in MISSING_VALUE_MARKERS


def is_number(cell: str) -> bool:
    """Return whether `cell` is a number with either decimal separator and no alphabetic unit."""
    return any(parse_numeral(cell, mark) is not None for mark in DECIMAL_SEPARATORS)


@lru_cache(maxsize=4096)
def split_unit(cell: str) -> tuple[str, str] | None:
    """Return the number text and the unit (possibly "") of `cell`, or None if non-numeric."""
    if is_number(cell):
        symbol = _UNIT_SYMBOL.search(cell)
        return cell, symbol[0] if symbol else ""
    cell = " ".join(cell.split())
    if (match := _CURRENCY_PREFIX.fullmatch(cell)) and is_number(match[2]):
        return match[2], match[1]
    match = _UNIT_SUFFIX.fullmatch(cell)
    if match and is_number(match[1]) and not _LABEL_SUFFIX.fullmatch(match[2]):
        return match[1], match[2]
    return None


def parse_number(cell: str) -> Decimal | None:
    """Return the value of `cell`, or None if it is not a number.

    The decimal separator is inferred from this cell alone, which suffices for classifying
    columns. `parse_columns` infers it from all the cells.
    """
    if (number := parse_numeral(cell, ".")) is not None or not (parts := split_unit(cell)):
        return number
    number = parse_numeral(parts[0], ".")
    return parse_numeral(parts[0], ",") if number is None else number


def normalize_unit(unit: str) -> str:
    """Return `unit` case-folded, without spaces or a plural suffix."""
    unit = unit.casefold().replace(" ", "")
    return unit.removesuffix("s") if len(unit) > 2 else unit


def make_column_location(
    table: InputTable, heading: str, row: InputRow | None = None
) -> ErrorLocation:
    """Return the location of the column `heading`, or of its cell in `row`."""
    fields = (
        table.tab and f'tab "{table.tab}"',
        row and f"row {row.number}",
        f'column "{heading}"',
    )
    return ErrorLocation(table.path, description=", ".join(filter(None, fields)))


def create_cell_error(table: InputTable, row: InputRow, heading: str, cause: str) -> ProbgenError:
    """Return an error that locates the cell by table, row number and column `heading`."""
    location = make_column_location(table, heading, row)
    return ProbgenError(cause, ErrorCode.INVALID_VALUE, location=location)


def parse_count(table: InputTable, row: InputRow, index: int, heading: str) -> int:
    """Return the non-negative integer in column `index` of `row`."""
    cell = row.get_cell(index)
    number_text, unit = split_unit(cell) or ("", "")
    # A count has no decimals, so any separator before three digits groups thousands.
    digits = re.sub(r"(?<=\d)[,\s'’](?=\d{3}\b)", "", number_text)
    if _GROUPED_BY_POINT.fullmatch(digits):
        digits = digits.replace(".", "") if table.delimiter == ";" else ""
    count = parse_number(digits)
    if count is None or count % 1 or not 0 <= count <= MAX_COUNT or _UNIT_SYMBOL.match(unit):
        cause = f'"{cell[:40]}" is not a count. Write a whole number, or 0.'
        raise create_cell_error(table, row, heading, cause)
    return int(count)


def parse_columns(
    table: InputTable, rows: Sequence[InputRow], headings: dict[int, str]
) -> tuple[list[list[Decimal]], list[str]]:
    """Return the values and the unit of each column in `headings`, which is keyed by index.

    All the columns are read with one decimal mark.
    """
    cells, units = dict[int, list[str]](), []
    for index, heading in headings.items():
        cells[index], unit = _strip_unit(table, rows, index, heading)
        units.append(unit)

    def create_parse_error(position: int, index: int, cause: str) -> ProbgenError:
        cell = rows[position].get_cell(index)[:40]
        return create_cell_error(table, rows[position], headings[index], cause.format(cell))

    values_by_separator: dict[DecimalSeparator, list[list[Decimal]]] = {}
    failures: list[list[tuple[int, int]]] = []
    has_comma = any("," in cell for column in cells.values() for cell in column)
    for separator in DECIMAL_SEPARATORS if has_comma else DECIMAL_SEPARATORS[:1]:
        parsed = [[parse_numeral(cell, separator) for cell in column] for column in cells.values()]
        invalid_cells = [
            (position, index)
            for index, numbers in zip(cells, parsed, strict=True)
            for position, number in enumerate(numbers)
            if number is None
        ]
        if invalid_cells:
            failures.append(invalid_cells)
        else:
            values_by_separator[separator] = [
                [value for value in column if value is not None] for column in parsed
            ]
    if not values_by_separator:
        fewest_failures = min(failures, key=len)
        position, index = min(fewest_failures)
        cause = (
            '"{}" has another decimal mark than the rest. Use one mark throughout.'
            if is_number(cells[index][position])
            else '"{}" is not a number. Correct it, or clear the cell to leave the row out.'
        )
        raise create_parse_error(position, index, cause)
    # In a comma-separated file, a quoted "1,234" is how spreadsheets group thousands.
    if len(values_by_separator) > 1 and table.delimiter != ",":
        raise create_parse_error(
            *min(
                (position, column_index)
                for column_index in cells
                for position, cell in enumerate(cells[column_index])
                if "," in cell
            ),
            'the comma in "{}" could mark decimals or thousands. Save the file as xlsx, or with '
            "decimal points and no thousands separators.",
        )
    for index, column in cells.items():
        if "." in values_by_separator and _is_point_grouping_possible(table, column):
            raise create_parse_error(
                next(position for position, cell in enumerate(column) if "." in cell),
                index,
                'the point in "{}" could mark decimals or thousands. Save the file as xlsx, or '
                "without thousands separators; if it is a decimal point, add a 0 at the end.",
            )
    return next(iter(values_by_separator.values())), units


def _strip_unit(
    table: InputTable, rows: Sequence[InputRow], index: int, heading: str
) -> tuple[list[str], str]:
    """Return the column's cells without their common unit, and that unit."""
    cells = [row.get_cell(index) for row in rows]
    if not re.search(r"[^\d.,+-]", "".join(cells)):
        return cells, ""
    parts = [split_unit(cell) or (cell, "") for cell in cells]
    spellings = Counter(unit for _, unit in parts if unit)
    if not spellings:
        return cells, ""
    unit = spellings.most_common(1)[0][0]
    is_symbol, is_majority = bool(_UNIT_SYMBOL.match(unit)), spellings.total() * 2 > len(cells)
    if not (is_symbol or is_majority):
        return cells, ""
    for row, cell, (number_text, cell_unit) in zip(rows, cells, parts, strict=True):
        if cell_unit:
            is_consistent = normalize_unit(cell_unit) == normalize_unit(unit)
        else:
            # Spreadsheets often format only some cells as currency, but 0.5 may stand for 50%.
            value = parse_number(number_text)
            is_consistent = not value or (is_symbol and (unit != "%" or abs(value) > 1))
        if not is_consistent:
            cause = (
                f'"{cell[:40]}" is not in {unit}, as other cells of the column are. Write every '
                "value in one unit."
            )
            raise create_cell_error(table, row, heading, cause)
    plural = max((name for name in spellings if name.startswith(unit)), key=len)
    return [number_text for number_text, _ in parts], plural if is_majority else ""


def _is_point_grouping_possible(table: InputTable, cells: list[str]) -> bool:
    """Return whether `cells` may come from a locale that writes 1100 as 1.100."""
    cells_with_point = [cell for cell in cells if "." in cell]
    if not cells_with_point or not all(map(_GROUPED_BY_POINT.fullmatch, cells_with_point)):
        return False
    digit_counts = [len(re.sub(r"\D", "", cell)) for cell in cells if "." not in cell]
    if any(count > 3 for count in digit_counts):
        return False
    max_leading = max(len(re.sub(r"\D", "", cell.partition(".")[0])) for cell in cells_with_point)
    if max(digit_counts, default=0) > max_leading and (3 in digit_counts or table.delimiter != ","):
        # A workbook's number has no trailing zero, so there the cell is text.
        return bool(table.delimiter) or any(cell.endswith("0") for cell in cells_with_point)
    preview = (cell for row in table.rows[:PREVIEW_ROW_COUNT] for cell in row.cells)
    numbers = (cell for cell in preview if "." in cell and is_number(cell))
    has_decimal_point = any(parse_numeral(cell, ",") is None for cell in numbers)
    return table.delimiter == ";" and not has_decimal_point


def is_numeric_column(cells: Sequence[str]) -> bool:
    """Return whether at least half of the non-missing `cells` are numbers, with any units."""
    units = [parts[1] for cell in cells if (parts := split_unit(cell))]
    names = Counter(map(normalize_unit, units))
    most_common = max(names, key=names.__getitem__, default="")
    number_count = sum(
        count
        for name, count in names.items()
        if not name or KNOWN_UNIT.fullmatch(name) or (name == most_common and count > 1)
    )
    return number_count > 0 and number_count * 2 >= len(cells)
