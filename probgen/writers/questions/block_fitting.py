"""Rewraps the blocks of a question that would overflow, or be scaled until they are illegible."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain, zip_longest
from math import ceil

from msgspec.structs import replace

from probgen.model.document import (
    Block,
    Blocks,
    Bullets,
    Equation,
    Listing,
    Math,
    Paragraph,
    Picture,
    Styled,
    Table,
    Text,
)
from probgen.writers.markup import text_metrics
from probgen.writers.questions.line_breaking import (
    MAX_WORD_WIDTH,
    measure_line_height,
    measure_text_height,
    measure_text_width,
    prepare_text,
    wrap_text,
)

MIN_SCALE = 0.8
"""The smallest scale at which a table or listing is printed without rewrapping."""
MAX_LINE_COUNT = 24
"""The number of lines above which a paragraph or listing is split, so that a page can end there."""
BULLET_INDENT = 11
PICTURE_GUTTER = 4
MAX_OPTION_PICTURE_HEIGHT = 50
Figures = list[tuple[Text, Picture]]
"""Consecutive pictures, each with its caption."""


@lru_cache(maxsize=4096)
def fit_blocks(blocks: Blocks, width: float) -> Blocks:
    """Return `blocks` as blocks that are each legible at `width`, and shorter than a page."""
    rewrapped = chain.from_iterable(_rewrap_block(block, width) for block in blocks)
    return tuple(text_metrics.split_oversized_blocks(rewrapped, width))


def split_wide_tables(blocks: Blocks, width: float) -> Blocks:
    """Return `blocks` with each table of too many columns split, for a format that wraps cells."""
    result: list[Block] = []
    for block in blocks:
        if isinstance(block, Table) and _wrap_cells(block, width / MIN_SCALE) is block:
            result += _rewrap_block(block, width)
        else:
            result.append(block)
    return tuple(result)


@lru_cache(maxsize=4096)
def measure_block_height(block: Block, width: float) -> float:
    """Return the printed height of a `block` from `fit_blocks`."""
    match block:
        case Paragraph(text):
            return measure_text_height(text, width)
        case Bullets(items):
            return sum(measure_text_height(item, width - BULLET_INDENT) for item in items) + 1
        case Equation(tex):
            line_count = ceil(measure_text_width((Math(tex),)) / width) or 1
            line_height = max(
                text_metrics.estimate_block_height(block), measure_line_height((Math(tex),))
            )
            return line_height * line_count + 1.5
    scale = text_metrics.compute_fit_scale(block, width)
    return round(text_metrics.estimate_block_height(block, width) * scale + 2, 1)


def is_caption(block: Block) -> bool:
    """Return whether `block` is a short paragraph in bold, such as "Figure 2"."""
    match block:
        case Paragraph((Styled(text, "bold"),)):
            return len(text) < 16
    return False


def group_captioned_pictures(blocks: Blocks) -> list[Block | Figures]:
    """Return `blocks` with each run of captions and their pictures as one list."""
    groups: list[Block | Figures] = []
    for block in blocks:
        caption = groups[-1] if groups else None
        if isinstance(block, Picture) and isinstance(caption, Paragraph) and is_caption(caption):
            groups.pop()
            if not (groups and isinstance(figures := groups[-1], list)):
                groups.append(figures := [])
            figures.append((caption.text, block))
        else:
            groups.append(block)
    return groups


def scale_picture(picture: Picture, max_width: float, max_height: float) -> Picture:
    """Return `picture`, reduced if it exceeds `max_width` or `max_height`."""
    scale = min(10 * max_width / picture.width, 10 * max_height / picture.height, 1)
    width, height = (max(int(side * scale), 1) for side in (picture.width, picture.height))
    return replace(picture, width=width, height=height)


def fit_picture_columns(pictures: Sequence[Picture], width: float) -> tuple[int, list[Picture]]:
    """Return the number of columns for `pictures` in `width`, and the pictures sized for them."""
    if len(pictures) == 1:
        return 1, [scale_picture(pictures[0], width, width)]
    natural_width = max(picture.width for picture in pictures) / 10 * MIN_SCALE + PICTURE_GUTTER
    counts = (4, 2) if len(pictures) in (2, 4, 8) else (3, 2)
    column_count = next((count for count in counts if count * natural_width <= width), 2)
    max_width = width / column_count - PICTURE_GUTTER
    return column_count, [
        scale_picture(picture, max_width, MAX_OPTION_PICTURE_HEIGHT) for picture in pictures
    ]


def _rewrap_block(block: Block, width: float) -> Iterator[Block]:
    match block:
        case Paragraph(text):
            lines = wrap_text(text := prepare_text(text), width)
            if len(lines) <= MAX_LINE_COUNT:
                yield replace(block, text=text)
                return
            for start in range(0, len(lines), MAX_LINE_COUNT):
                yield replace(block, text=tuple(chain(*lines[start : start + MAX_LINE_COUNT])))
        case Bullets(items):
            step = MAX_LINE_COUNT // 4
            for start in range(0, len(items), step):
                chunk = items[start : start + step]
                yield replace(block, items=tuple(map(prepare_text, chunk)))
        case Listing():
            yield from _wrap_listing(block, width)
        case Table() if text_metrics.estimate_block_width(block) * MIN_SCALE > width:
            yield from _split_columns(_wrap_cells(block, width / MIN_SCALE), width / MIN_SCALE)
        case _:
            yield block


def _wrap_listing(listing: Listing, width: float) -> Iterator[Listing]:
    max_length = int((width / MIN_SCALE - 5) / text_metrics.FIXED_CHARACTER)
    lines = [
        line[start : start + max_length]
        for line in listing.lines
        for start in range(0, len(line) or 1, max_length)
    ]
    for start in range(0, len(lines), MAX_LINE_COUNT):
        yield Listing(tuple(lines[start : start + MAX_LINE_COUNT]))


def _wrap_cells(table: Table, width: float) -> Table:
    """Return `table` with its widest cells continued on extra rows, to approach `width`."""
    remaining_width, widths = width, sorted(text_metrics.estimate_column_widths(table))
    while len(widths) > 1 and widths[0] * len(widths) <= remaining_width:
        remaining_width -= widths.pop(0)
    # The estimate of a column's width is about a fifth more than the measured width of its text.
    cell_width = max(remaining_width / len(widths) / 1.25 - 4, MAX_WORD_WIDTH / 2)

    def wrap_row(row: tuple[Text, ...]) -> list[tuple[Text, ...]]:
        cells = (wrap_text(prepare_text(cell), cell_width) for cell in row)
        return list(zip_longest(*cells, fillvalue=()))

    header_lines, row_lines = wrap_row(table.header), list(map(wrap_row, table.rows))
    if all(len(lines) <= 1 for lines in (header_lines, *row_lines)):
        return table
    # A blank row separates the wrapped rows, because rules would also separate their lines.
    blank_row: tuple[Text, ...] = ((),) * len(table.align)
    groups = filter(None, (header_lines[1:], *row_lines))
    rows = [line for lines in groups for line in (blank_row, *lines)][1:]
    header = header_lines[0] if header_lines else ()
    return replace(table, header=header, rows=tuple(rows), style="rules")


def _split_columns(table: Table, width: float) -> Iterator[Table]:
    """Yield `table` as tables of at most `width`, each of which repeats a column of row labels."""
    widths = text_metrics.estimate_column_widths(table)
    label_cells = (span for row in table.rows for span in row[0])
    has_labels = any(not isinstance(span, str) or not span[-1:].isdigit() for span in label_cells)
    repeated = [0] if has_labels and len(widths) > 1 else []
    groups = [list(repeated)]
    for index in range(len(repeated), len(widths)):
        group_width = sum(widths[column] for column in groups[-1])
        if len(groups[-1]) > len(repeated) and group_width + widths[index] > width:
            groups.append(list(repeated))
        groups[-1].append(index)
    for columns in groups:
        yield replace(
            table,
            align="".join(table.align[column] for column in columns),
            header=tuple(table.header[column] for column in columns if table.header),
            rows=tuple(tuple(row[column] for column in columns) for row in table.rows),
        )
