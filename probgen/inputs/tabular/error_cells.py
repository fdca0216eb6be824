"""Recovery of the workbook cells that calamine reads as empty: errors and unevaluated formulas.

An empty cell means no answer, so "#NAME?" and an unevaluated "=1/2" must not be read as empty.
"""

import io
import re
import zipfile

_XLSX_ERROR = re.compile(rb'(<c [^<>]*?)t="e"')
_XLSX_UNCALCULATED = re.compile(
    rb'<c ((?:(?!t="str")[^<>])*)><f(?: [^<>]*)?>([^<]*)</f>(?:<v ?/>|<v></v>)?</c>'
)
_ODS_ERROR = re.compile(rb'(?:office:string-value="" )?calcext:value-type="error"')


def _convert_xml_error_cells(name: str, xml: bytes) -> bytes:
    if name == "content.xml":
        return _ODS_ERROR.sub(b"", xml)  # without these attributes, the cell's text is its value

    def convert_formula(match: re.Match[bytes]) -> bytes:
        attributes = re.sub(rb'\bt="\w+"', b"", match[1])
        return b'<c %b t="str"><v>=%b</v></c>' % (attributes, match[2])

    if b"</f>" in xml:
        xml = _XLSX_UNCALCULATED.sub(convert_formula, xml)
    return _XLSX_ERROR.sub(rb'\1t="str"', xml) if b't="e"' in xml else xml


def convert_errors_to_text(content: bytes) -> bytes:
    """Return the xlsx or ods file with its error and uncalculated cells stored as text."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        rewritten = {}
        for name in archive.namelist():
            if name == "content.xml" or name.startswith("xl/worksheets/"):
                xml = archive.read(name)
                if (converted := _convert_xml_error_cells(name, xml)) != xml:
                    rewritten[name] = converted
        if not rewritten:
            return content
        with zipfile.ZipFile(buffer := io.BytesIO(), "w") as copy:
            for name in archive.namelist():
                copy.writestr(name, rewritten.get(name) or archive.read(name))
    return buffer.getvalue()


def find_xls_errors(content: bytes) -> dict[tuple[str, int, int], str]:
    """Return the text of each error cell in an xls file, by tab name, row and column."""
    from xlrd import XL_CELL_ERROR, error_text_from_code, open_workbook

    return {
        (sheet.name, row, column): error_text_from_code.get(cell.value, "#ERROR")
        for sheet in open_workbook(file_contents=content, logfile=io.StringIO()).sheets()
        for row in range(sheet.nrows)
        for column, cell in enumerate(sheet.row(row))
        if cell.ctype == XL_CELL_ERROR
    }
