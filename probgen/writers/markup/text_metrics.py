"""Estimates the size of text and blocks, in millimetres at the sheet's font size.

The estimates are slightly high, so that both engines can share one layout. Templates access this
module through `template_namespaces.MEASURES`.
"""

import re
from collections.abc import Iterable
from functools import lru_cache
from math import ceil

from msgspec.structs import replace

from probgen.model.document import (
    Block,
    Bullets,
    Equation,
    Figure,
    Listing,
    Math,
    Paragraph,
    Picture,
    Row,
    Span,
    Table,
    Text,
)
from probgen.model.fiducials import PAPER_SIZES, TEXT_AREA_WIDTH
from probgen.model.tex_syntax import count_tex_rows

PAPER = PAPER_SIZES
"""The paper sizes, under the name that templates use."""
TEXT_WIDTH = TEXT_AREA_WIDTH
TOP, BOTTOM = 15, 19
LABEL_WIDTH = 10
LINE = 4.7
MATRIX_ROW = 5.5
RULED_LINE = 7
GAP = 2.2
CHARACTER = 1.74
DIGIT = 1.85
FIXED_CHARACTER = 1.79
CELL_PADDING = 2
TALLEST = 1.2
"""The maximum height of a block, as a multiple of the text width."""
LEAST_ROW_SCALE = 0.8
ROW_GAP = 3
WIDTHS = dict.fromkeys("+-=<>MW", 2.3) | dict.fromkeys("().", 0.8)
"""Widths of maths symbols, relative to an average character."""
_FRACTION_PATTERN = re.compile(r"\\frac" + r"\{((?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*)\}" * 2)
_STACKED_PATTERN = re.compile(
    r"\\(?:[dt]?frac|binom|o?i*int|prod|lim|(?:sum|bigc[au]p)_|(?:under|over)brace|[Bb]igg?[lr]?\b)"
)
GREYS = {"white": 255, "light": 222, "dark": 178}
"""Grey levels that are light enough for text and remain distinct in a photocopy."""
TABLE_ROWS = {"rules": 5.2, "formulas": 12.5, "grid": 5.8, "form": 6.6}
DENSE_ROWS = {"rules": 4.3, "formulas": 11.6}
DENSE_SCALE, LEAST_DENSE_SCALE = 0.8, 0.7


@lru_cache(maxsize=4096)
def _estimate_span_length(span: Span) -> float:
    if isinstance(span, Math):
        scripts = "".join(re.findall(r"[_^](\{(?:[^{}]|\{[^{}]*\})*\}|.)", span.tex))
        return _estimate_tex_length(span.tex) - 0.3 * _estimate_tex_length(scripts)
    text = span if isinstance(span, str) else span.text
    # Capitals are wider than average, and East Asian characters are double width.
    extra_width = sum(
        0.45 if character.isupper() else ord(character) > 0x2E7F for character in text
    )
    return (len(text) + extra_width) * (1 if isinstance(span, str) else 1.15)


def _estimate_tex_length(tex: str) -> float:
    glyphs = re.sub(r"\\[a-z]+\{|[{}_^ ]|\\,|(?<=\\[A-Za-z])[a-z]+", "", tex).replace("\\", "")
    return sum(WIDTHS.get(glyph) or (1.75 if glyph.isupper() else 1.1) for glyph in glyphs)


def estimate_text_length(text: Text) -> float:
    """Return the estimated width of `text`, in average characters."""
    return sum(map(_estimate_span_length, text))


def estimate_text_height(text: Text, width: float, extra_length: int = 0) -> float:
    """Return the height of `text` plus `extra_length` characters, wrapped to `width`."""
    formulas = [span.tex for span in text if isinstance(span, Math)]
    extra_row_count = sum(count_tex_rows(tex) - 1 for tex in formulas)
    line_count = ceil((estimate_text_length(text) + extra_length) * CHARACTER / width)
    is_tall = any("frac" in tex for tex in formulas)
    return LINE * line_count + MATRIX_ROW * extra_row_count + (1.5 if is_tall else 0.0)


@lru_cache(maxsize=64)
def estimate_column_widths(table: Table) -> list[float]:
    """Return each column's width; an empty column of a form is at least 16 mm wide."""
    if table.style == "formulas":
        total_width = TEXT_WIDTH / (DENSE_SCALE if table.is_dense else 1)
        return [round(total_width / max(len(table.align), 2), 1)] * len(table.align)
    columns = zip(*(row for row in (table.header, *table.rows) if row), strict=True)
    padding = 2 * CELL_PADDING - (1 if table.is_dense else 0)
    widths = [max(map(estimate_text_length, column)) * DIGIT + padding for column in columns]
    if table.style == "form":
        widths = [
            width if cell else max(width, 16)
            for width, cell in zip(widths, table.rows[0], strict=True)
        ]
    return [round(width, 1) for width in widths]


def estimate_block_width(block: Block) -> float:
    """Return the natural width of `block`, or 0 if it wraps."""
    match block:
        case Figure() | Picture():
            return block.width / 10
        case Table():
            return max(sum(estimate_column_widths(block)), len(block.title) * 2.05)
        case Listing(lines):
            return max(map(len, lines)) * FIXED_CHARACTER + 5
        case Row(items):
            return sum(map(estimate_block_width, items)) + ROW_GAP * (len(items) - 1)
    return 0


def compute_fit_scale(block: Block, width: float) -> float:
    """Return the scale at which `block` fits `width` and a page of that width."""
    natural_width = estimate_block_width(block)
    if not natural_width:
        return 1
    scale = min(
        (width + 0.5) / natural_width, width * TALLEST / estimate_block_height(block, width)
    )
    return min(int(scale * 1000) / 1000, DENSE_SCALE if _has_only_dense_tables(block, width) else 1)


def split_oversized_blocks(blocks: Iterable[Block], width: float) -> list[Block]:
    """Return `blocks` with oversized rows and tables split, so that they need less scaling."""
    result: list[Block] = []
    for block in blocks:
        if isinstance(block, Row) and len(block.items) == 1:
            result += split_oversized_blocks(block.items, width)
        elif (
            isinstance(block, Row)
            and estimate_block_width(block) * _get_min_scale(block, width) > width
        ):
            midpoint = -(-len(block.items) // 2)
            halves = (block.items[:midpoint], block.items[midpoint:])
            result += split_oversized_blocks(map(Row, halves), width)
        elif isinstance(block, Table):
            result += _split_table(block, width)
        else:
            result.append(block)
    return result


def _has_only_dense_tables(block: Block, width: float) -> bool:
    """Return whether `block` has only dense tables and `width` is at least `TEXT_WIDTH`."""
    items = block.items if isinstance(block, Row) else (block,)
    return width >= TEXT_WIDTH and all(isinstance(item, Table) and item.is_dense for item in items)


def _get_min_scale(row: Row, width: float) -> float:
    return LEAST_DENSE_SCALE if _has_only_dense_tables(row, width) else LEAST_ROW_SCALE


def get_row_height(table: Table) -> float:
    """Return the height of one row of `table`."""
    return (DENSE_ROWS if table.is_dense else TABLE_ROWS)[table.style]


def _split_table(table: Table, width: float) -> list[Table]:
    """Split `table` into tables that each fit a page.

    A formula table becomes a single column if `width` is less than `TEXT_WIDTH`.
    """
    if table.style == "formulas" and width < TEXT_WIDTH:
        cells = (cell for column in zip(*table.rows, strict=True) for cell in column if cell)
        table = replace(table, align="l", is_dense=False, rows=tuple((cell,) for cell in cells))
    max_row_count = max(int(width * TALLEST / get_row_height(table)) - 3, 1)
    if len(table.rows) <= max_row_count:
        return [table]
    chunk_size = ceil(len(table.rows) / ceil(len(table.rows) / max_row_count))
    return [
        replace(table, rows=table.rows[start : start + chunk_size])
        for start in range(0, len(table.rows), chunk_size)
    ]


def estimate_block_height(block: Block, width: float = TEXT_WIDTH) -> float:
    """Return the unscaled height of `block` when it is wrapped to `width`."""
    match block:
        case Paragraph(text):
            return estimate_text_height(text, width, 8)
        case Equation(tex):
            row_count = count_tex_rows(tex)
            return 6 * row_count + 4 * min(row_count, len(_STACKED_PATTERN.findall(tex)))
        case Bullets(items, is_nested):
            indent = 11 if is_nested else 6
            return sum(estimate_text_height(item, width - indent) + 1 for item in items)
        case Listing(lines):
            return 3.9 * len(lines) + 5
        case Table():
            row_count = len(block.rows) + bool(block.header) + bool(block.title)
            return row_count * get_row_height(block) + 2
        case Figure() | Picture():
            return block.height / 10 + 1
        case Row(items):
            return max(estimate_block_height(item, width) for item in items)


def estimate_total_height(blocks: Iterable[Block], width: float) -> float:
    """Return the total height of `blocks` after splitting and scaling, including gaps."""
    return sum(
        estimate_block_height(block, width) * compute_fit_scale(block, width) + GAP
        for block in split_oversized_blocks(blocks, width)
    )


def exceeds_unbreakable_height(blocks: Iterable[Block]) -> bool:
    """Return whether `blocks` exceed 90 mm in height, above which a key allows page breaks."""
    return sum(map(estimate_block_height, blocks)) > 90


def has_stacked_notation(tex: str) -> bool:
    """Return whether `tex` contains a fraction, a matrix or other notation of several rows."""
    return r"\begin" in tex or bool(_STACKED_PATTERN.search(tex))


def is_formula_wider_than(tex: str, width: float) -> bool:
    """Return whether the estimated width of the formula `tex` exceeds `width`."""
    if len(tex) < width * 0.6 or r"\begin" in tex:  # an environment cannot wrap
        return False
    flattened_tex = _FRACTION_PATTERN.sub(
        lambda match: max(match.groups(), key=len), tex.replace(r"\sqrt", "MM")
    )
    return _estimate_tex_length(flattened_tex) * CHARACTER > width


def compute_answer_column_width(answer: str, accepted_range: str) -> int:
    """Return the width of the key's right-hand column for one part."""
    return ceil(max(25, len(answer) * 2 + 6, len(accepted_range) * 1.5 + 2))
