"""Reading of the tabs of an xlsx, xls or ods file as rows of text."""

import io
import re
import unicodedata
import zipfile
import zlib
from collections.abc import Iterator
from decimal import ROUND_HALF_UP, Decimal, localcontext
from functools import reduce
from typing import Any

from probgen.errors import ErrorCode, ProbgenError
from probgen.inputs.tabular.error_cells import convert_errors_to_text, find_xls_errors

SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
MAX_CELLS = 10_000_000
BYTES_PER_CELL = 40
CellAddress = tuple[str, int, int]
"""A tab name, a row index and a column index."""
_PERCENT_STYLE = re.compile(rb'numFmtId="(9|10)"|formatCode="[^"]*%')
_DECIMAL_STYLE = re.compile(rb'numFmtId="(2|4|7|8|9|10|39|40)"|formatCode="[^"]*(%|\.0)')
_FIXED_DECIMALS = re.compile(r"[^.;]*0\.(0{1,15})(?![0#?Ee])")
_ODS_PERCENT = re.compile(rb'office:value-type="percentage"([^>]*?) office:value="([-+.\deE]+)"')


def validate_cell_count(cell_count: int) -> None:
    """Raise ProbgenError if `cell_count` exceeds MAX_CELLS."""
    if cell_count > MAX_CELLS:
        raise ProbgenError(
            "it spans over {max_cells} cells. Copy the rows that you need to a new file.",
            ErrorCode.LIMIT_EXCEEDED,
            max_cells=MAX_CELLS,
        )


def iter_tabs(content: bytes, as_displayed: bool = False) -> Iterator[tuple[str, list[list[str]]]]:
    """Yield the name and rows of each visible tab in the workbook `content`.

    If `as_displayed`, a number is rounded to the fixed decimals of its format.
    """
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        if content.startswith(b"PK"):
            _validate_archive_size(content)
            content = _convert_ods_percents_to_text(convert_errors_to_text(content))
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        formats, cell_count = _find_number_formats(content, as_displayed), 0
        errors = {} if content.startswith(b"PK") else find_xls_errors(content)
        for name in (
            metadata.name
            for metadata in workbook.sheets_metadata
            if metadata.visible == SheetVisibleEnum.Visible
        ):
            sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
            validate_cell_count(
                cell_count := cell_count + (sheet.total_height + 1) * (sheet.total_width + 1)
            )
            rows = sheet.to_python(skip_empty_area=False) if sheet.height else []
            yield (
                name,
                [
                    [
                        _format_cell(
                            errors.get((name, row_index, column_index), cell),
                            *formats.get((name, row_index, column_index), ()),
                        )
                        for column_index, cell in enumerate(row)
                    ]
                    for row_index, row in enumerate(rows)
                ],
            )
    except (CalamineError, zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        raise _make_unreadable_error(error) from None


def _make_unreadable_error(error: Exception) -> ProbgenError:
    return ProbgenError(
        "it cannot be opened as a spreadsheet ({error}). Save it as xlsx or CSV, without a "
        "password.",
        ErrorCode.INVALID_FILE,
        error=error,
    )


def _validate_archive_size(content: bytes) -> None:
    """Raise ProbgenError if a sheet exceeds MAX_CELLS, before calamine allocates its cells."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        validate_cell_count(
            sum(member.file_size for member in archive.infolist()) // BYTES_PER_CELL
        )
        for member in archive.infolist():
            if member.filename.startswith("xl/worksheets/"):
                with archive.open(member) as sheet:
                    dimension_match = re.search(
                        rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,7})"', sheet.read(4096)
                    )
                if dimension_match:
                    column_count = reduce(
                        lambda total, letter: total * 26 + letter - 64, dimension_match[1], 0
                    )
                    validate_cell_count(column_count * int(dimension_match[2]))


def _format_cell(cell: Any, is_percent: bool = False, decimal_places: int | None = None) -> str:
    if not isinstance(cell, int | float) or isinstance(cell, bool):
        return unicodedata.normalize("NFC", str(cell))
    # A spreadsheet keeps 15 digits, so these are the decimals that the instructor typed.
    digits = f"{cell:.15g}" if isinstance(cell, float) else str(cell)
    if decimal_places is not None:
        with localcontext(rounding=ROUND_HALF_UP):
            value = Decimal(digits).scaleb(2 * is_percent)
            return f"{value:.{decimal_places}f}{'%' * is_percent}"
    return f"{Decimal(digits).scaleb(2):f}%" if is_percent else digits


# A cell that shows 51.4% holds 0.514, and calamine does not expose number formats.


def _parse_number_format(format_code: str, as_displayed: bool) -> tuple[bool, int | None]:
    """Return whether `format_code` is a percentage, and its fixed decimals if `as_displayed`."""
    # A quoted or escaped sign is only decoration, and does not scale the value.
    code = re.sub(r'".*?"|\\.', "", format_code)
    match = _FIXED_DECIMALS.match(code) if as_displayed else None
    return "%" in code, len(match[1]) if match else None


def _find_number_formats(
    content: bytes, as_displayed: bool
) -> dict[CellAddress, tuple[bool, int | None]]:
    try:
        formats = (
            _iter_xlsx_formats(content, _DECIMAL_STYLE if as_displayed else _PERCENT_STYLE)
            if content.startswith(b"PK")
            else _iter_xls_formats(content)
        )
        return {
            address: _parse_number_format(format_code, as_displayed)
            for address, format_code in formats
            if "%" in format_code or (as_displayed and ".0" in format_code)
        }
    except Exception as error:  # neither library has one class for a file that it cannot read
        raise _make_unreadable_error(error) from None


def _iter_xlsx_formats(
    content: bytes, style_pattern: re.Pattern[bytes]
) -> Iterator[tuple[CellAddress, str]]:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        styles = archive.read("xl/styles.xml") if "xl/styles.xml" in archive.namelist() else b""
    if not style_pattern.search(re.sub(rb"(?s)<cellStyleXfs.*</cellStyleXfs>", b"", styles)):
        return
    from openpyxl import load_workbook

    for sheet in load_workbook(io.BytesIO(content), read_only=True, data_only=True).worksheets:
        sheet.reset_dimensions()  # some programs state them wrongly
        for cell in (cell for row in sheet.iter_rows() for cell in row if cell.value is not None):
            yield (sheet.title, cell.row - 1, cell.column - 1), cell.number_format


def _iter_xls_formats(content: bytes) -> Iterator[tuple[CellAddress, str]]:
    from xlrd import open_workbook

    workbook = open_workbook(file_contents=content, formatting_info=True, logfile=io.StringIO())
    for sheet in workbook.sheets():
        for row in range(sheet.nrows):
            for column, cell in enumerate(sheet.row(row)):
                code = workbook.format_map[workbook.xf_list[cell.xf_index].format_key].format_str
                yield (sheet.name, row, column), code or ""


def _convert_ods_percents_to_text(content: bytes) -> bytes:
    def convert_cell(match: re.Match[bytes]) -> bytes:
        text = _format_cell(float(match[2]), is_percent=True).encode()
        return b'office:value-type="string"%b office:string-value="%b"' % (match[1], text)

    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if "content.xml" not in archive.namelist():
            return content
        with zipfile.ZipFile(copy := io.BytesIO(), "w") as rewritten:
            for name in archive.namelist():
                rewritten.writestr(name, _ODS_PERCENT.sub(convert_cell, archive.read(name)))
    return copy.getvalue()
