"""Builders of the tables and aligned text listings in software printouts."""

from collections.abc import Sequence
from typing import Literal

from probgen.model.document import Table

CellRows = Sequence[Sequence[str]]


def build_output_table(
    title: str,
    header: Sequence[str],
    rows: CellRows,
    first_alignment: str = "l",
    style: Literal["rules", "grid"] = "rules",
) -> Table:
    """Return a table of plain text. All columns but the first are right-aligned."""
    cells = tuple(tuple((cell,) if cell else () for cell in row) for row in (header, *rows))
    return Table(first_alignment + "r" * (len(rows[0]) - 1), cells[0], cells[1:], style, title)


def align_columns(rows: CellRows, first_alignment: str = "<") -> list[str]:
    """Return `rows` as lines of monospaced text. All columns but the first are right-aligned."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        "  ".join(
            f"{cell:{'>' if index else first_alignment}{width}}"
            for index, (cell, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in rows
    ]
