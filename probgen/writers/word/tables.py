"""Computes table widths and styles for Word, which cannot scale a table."""

from probgen.model.document import Figure, Row, Table
from probgen.writers.markup.text_metrics import (
    DENSE_SCALE,
    TEXT_WIDTH,
    estimate_block_width,
    estimate_column_widths,
    estimate_text_length,
)

WIDTH_FACTOR = 1.12
"""Allows for Word's cell margins, which are wider than those of the PDF engines."""
FIGURE_MARGIN = 4


def _get_items(block: Row | Table) -> tuple[Table | Figure, ...]:
    return block.items if isinstance(block, Row) else (block,)


def compute_column_fractions(table: Table) -> list[float]:
    """Return each column's fraction of the table width; formula columns fit their content."""
    widths = estimate_column_widths(table)
    if table.style == "formulas":
        widths = [
            max(map(estimate_text_length, column)) + 4 for column in zip(*table.rows, strict=True)
        ]
    elif sum(widths) > 2 * TEXT_WIDTH:
        # Word wraps the long cells, which would otherwise leave a short column no width.
        widths = [min(width, TEXT_WIDTH / 2.5) for width in widths]
    return [width / sum(widths) for width in widths]


def select_table_style(block: Row | Table, width: float) -> str:
    """Return the name of the Word table style in which `block` fits `width`."""
    if width >= TEXT_WIDTH and all(
        isinstance(item, Table) and item.is_dense for item in _get_items(block)
    ):
        return "Dense"
    return "Small" if estimate_block_width(block) * WIDTH_FACTOR > width else "Table"


def compute_item_fractions(block: Row | Table, width: float) -> list[float]:
    """Return each item's fraction of `width`. Tables shrink so that figures keep their size."""
    items = _get_items(block)
    scale = WIDTH_FACTOR * (DENSE_SCALE if select_table_style(block, width) == "Dense" else 1)
    figure_width = sum(
        estimate_block_width(item) + FIGURE_MARGIN for item in items if not isinstance(item, Table)
    )
    table_width = sum(estimate_block_width(item) for item in items if isinstance(item, Table))
    scale = min(scale, (width - figure_width) / (table_width or 1))
    item_widths = [
        estimate_block_width(item) * scale
        if isinstance(item, Table)
        else estimate_block_width(item) + FIGURE_MARGIN
        for item in items
    ]
    return [item_width / max(width, sum(item_widths)) for item_width in item_widths]
