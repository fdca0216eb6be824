"""Encodes CSV files that spreadsheet programs open safely and in the correct encoding."""

import csv
import io
import re
from collections.abc import Iterable, Sequence


def _escape_formula(cell: str) -> str:
    """Prefix `cell` with an apostrophe if a spreadsheet would evaluate it as a formula."""
    is_formula = re.match(r"\s*[=+@-]|[\t\r]", cell) and not re.fullmatch(r"-\d*\.?\d+", cell)
    return f"'{cell}" if is_formula else cell


def encode_csv(rows: Iterable[Sequence[str]]) -> bytes:
    """Return `rows` as CSV bytes, with formula-like cells escaped."""
    buffer = io.StringIO(newline="")
    csv.writer(buffer).writerows([_escape_formula(cell) for cell in row] for row in rows)
    text = buffer.getvalue()
    # Excel needs a byte order mark to decode UTF-8. It is omitted if the text is ASCII.
    return text.encode("ascii" if text.isascii() else "utf-8-sig")
