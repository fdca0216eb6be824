"""Construction of listings and tables, and reduction of blocks to one line of text."""

from collections.abc import Sequence
from typing import NamedTuple

from probgen.engine.content.markdown import MAX_CODE_LINE_COUNT, MAX_CODE_LINE_LENGTH
from probgen.errors import ErrorCode, ProbgenError
from probgen.model.document import (
    Block,
    Blocks,
    Bullets,
    Equation,
    Listing,
    Math,
    Paragraph,
    Picture,
    Span,
    Styled,
    Table,
    Text,
)

MAX_COLUMN_COUNT, MAX_ROW_COUNT = 40, 200


class Cell(NamedTuple):
    """A cell of an HTML table."""

    blocks: Sequence[Block]
    is_header: bool = False
    column_span: int = 1
    row_span: int = 1
    align: str = "c"


def _get_literal_text(span: Span) -> str:
    return span if isinstance(span, str) else span.text if isinstance(span, Styled) else ""


def split_leading_text(blocks: Sequence[Block]) -> tuple[Text, Blocks]:
    """Return the text before the first picture, table or listing as one line, and the rest.

    A semicolon follows each line that does not end in punctuation.
    """
    if len(blocks) == 1 and isinstance(blocks[0], Paragraph):
        return blocks[0].text, ()
    spans: list[Span] = []
    for index, block in enumerate(blocks):
        match block:
            case Paragraph(text):
                lines: tuple[Text, ...] = (text,)
            case Equation(tex):
                lines = ((Math(tex),),)
            case Bullets(items):
                lines = items
            case _:
                return tuple(spans), tuple(blocks[index:])
        for line in lines:
            if spans:
                is_punctuated = _get_literal_text(spans[-1]).endswith(tuple(".,:;?!"))
                spans.append(" " if is_punctuated else "; ")
            spans += line
    return tuple(spans), ()


def require_text(blocks: Sequence[Block], description: str) -> Text:
    """Return `blocks` as one line, or raise ProbgenError, which names them as `description`."""
    text, exhibit = split_leading_text(blocks)
    if exhibit:
        raise ProbgenError(
            "{description} has a {kind}, and can have only text and maths.",
            ErrorCode.INVALID_VALUE,
            description=description,
            kind=type(exhibit[0]).__name__.lower(),
        )
    return text


def build_listing(text: str) -> Blocks:
    """Return the listing of preformatted `text`, or nothing if it is blank."""
    lines = [line.rstrip().expandtabs(8) for line in text.rstrip().lstrip("\r\n").splitlines()]
    if len(lines) > MAX_CODE_LINE_COUNT or any(len(line) > MAX_CODE_LINE_LENGTH for line in lines):
        raise ProbgenError(
            "its preformatted text is over the limit of {line_count} lines of {length} characters.",
            ErrorCode.LIMIT_EXCEEDED,
            line_count=MAX_CODE_LINE_COUNT,
            length=MAX_CODE_LINE_LENGTH,
        )
    return (Listing(tuple(lines)),) if lines else ()


def _is_layout_table(rows: Sequence[Sequence[Cell]]) -> bool:
    """Return whether `rows` only position their content, so that it can be read in sequence."""
    cells = [cell for row in rows for cell in row if cell.blocks]
    if all(len(row) == 1 for row in rows) and len(rows) == 1:
        return True
    has_exhibit = [
        any(isinstance(block, Picture | Table | Listing) for block in cell.blocks) for cell in cells
    ]
    is_linear = len(rows) == 1 or all(len(row) == 1 for row in rows)
    return all(has_exhibit) or (is_linear and any(has_exhibit))


def _build_grid(rows: Sequence[Sequence[Cell]]) -> list[list[Text]]:
    """Return the text at each row and column.

    A heading is repeated over the columns that it spans. Other spanned positions are empty.
    """
    grid: list[dict[int, Text]] = [{} for _ in rows]
    for row_index, row in enumerate(rows):
        column_index = 0
        is_heading_row = row_index == 0 or all(cell.is_header for cell in row)
        for cell in row:
            while column_index in grid[row_index]:
                column_index += 1
            if column_index + cell.column_span > MAX_COLUMN_COUNT or len(rows) > MAX_ROW_COUNT:
                raise ProbgenError(
                    "its table is over the limit of {row_count} rows of {column_count} columns.",
                    ErrorCode.LIMIT_EXCEEDED,
                    row_count=MAX_ROW_COUNT,
                    column_count=MAX_COLUMN_COUNT,
                )
            text = require_text(cell.blocks, "a cell of its table")
            columns = range(column_index, column_index + cell.column_span)
            for spanned_row in grid[row_index : row_index + cell.row_span]:
                spanned_row.update(dict.fromkeys(columns, ()))
            grid[row_index].update(dict.fromkeys(columns if is_heading_row else columns[:1], text))
    column_count = max(max(row, default=0) for row in grid) + 1
    return [[row.get(index, ()) for index in range(column_count)] for row in grid]


def build_table(rows: Sequence[Sequence[Cell]]) -> list[Block]:
    """Return the blocks of the table with `rows`. Raises ProbgenError if it cannot be shown."""
    if _is_layout_table(rows):
        return [block for row in rows for cell in row for block in cell.blocks]
    blocks: list[Block] = []
    first_row = rows[0]
    if len(first_row) == 1 and first_row[0].column_span > 1 and first_row[0].row_span == 1:
        blocks, rows = [*first_row[0].blocks], rows[1:]
    grid = [tuple(row) for row in _build_grid(rows)]
    align = "".join(cell.align for cell in rows[-1])
    if len(align) != len(grid[0]):
        align = "c" * len(grid[0])
    has_header = len(grid) > 1 and all(cell.is_header or not cell.blocks for cell in rows[0])
    header = grid.pop(0) if has_header else ()
    return [*blocks, Table(align, header, tuple(grid), "grid")]
