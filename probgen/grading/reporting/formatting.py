"""Formats the tables and statistics that the sections of the class report share."""

import re
from collections.abc import Iterable, Iterator, Sequence

from probgen.grading.reporting.item_analysis import ItemStatistics
from probgen.model.document import Math, Span, Styled, Table, Text, to_unicode_minus

ROWS_PER_TABLE = 24
HARD_ITEM_THRESHOLD, WEAK_DISCRIMINATION_THRESHOLD = 0.3, 0.2
TEX_CHARACTERS_PER_GLYPH = 2


def format_percent(fraction: float | None) -> str:
    """Return `fraction` as a whole percentage, or a dash for None."""
    return "–" if fraction is None else f"{fraction:.0%}"


def format_discrimination(item: ItemStatistics) -> str:
    """Return the discrimination of `item` to two decimals, or a dash."""
    if item.discrimination is None:
        return "–"
    return to_unicode_minus(f"{round(item.discrimination, 2) + 0:.2f}")


def list_item_flags(item: ItemStatistics) -> list[str]:
    """Return the words that describe an unusual difficulty or discrimination of `item`."""
    difficulty, flags = item.compute_difficulty(), []
    if difficulty is not None and difficulty < HARD_ITEM_THRESHOLD:
        flags.append("hard")
    if item.discrimination is not None:
        discrimination = round(item.discrimination, 2)
        if discrimination < WEAK_DISCRIMINATION_THRESHOLD:
            flags.append("weak" if discrimination >= 0 else "reversed")
    return flags


def wrap_text(text: Text, line_length: int, max_line_count: int) -> list[Text]:
    """Return `text` as lines of about `line_length` characters, with an ellipsis if it is cut."""
    lines: list[list[Span]] = [[]]
    free_length = line_length
    for word in _iter_words(text, line_length):
        length = len(word.tex) // TEX_CHARACTERS_PER_GLYPH if isinstance(word, Math) else len(word)
        if length > free_length and lines[-1]:
            if len(lines) == max_line_count:
                lines[-1].append("…")
                break
            lines.append([])
            free_length = line_length
        lines[-1].append(word)
        free_length -= length
    return [_join_strings(line) for line in lines]


def truncate_text(text: Text, max_length: int) -> Text:
    """Return `text` on one line of about `max_length` characters."""
    return wrap_text(text, max_length, 1)[0]


def _iter_words(text: Text, max_length: int) -> Iterator[str | Math]:
    """Yield the maths and the unstyled words of `text`. A word includes any space before it."""
    for span in text:
        if isinstance(span, Math):
            yield span
        else:
            words = re.sub(r"\s+", " ", span if isinstance(span, str) else span.text)
            yield from re.findall(rf" ?\S{{1,{max_length}}}| ", words)


def _join_strings(spans: Iterable[Span]) -> Text:
    joined: list[Span] = []
    for span in spans:
        if isinstance(span, str) and joined and isinstance(joined[-1], str):
            joined[-1] += span
        else:
            joined.append(span.lstrip() if isinstance(span, str) and not joined else span)
    return tuple(joined)


def build_tables(
    align: str,
    header: Sequence[str],
    rows: Iterable[Sequence[str | Text]],
    max_row_count: int = ROWS_PER_TABLE,
) -> Iterator[Table]:
    """Yield `rows` as tables of at most `max_row_count` rows, since a table is never split."""
    cells = [tuple((cell,) if isinstance(cell, str) else cell for cell in row) for row in rows]
    header_cells = tuple((Styled(text, "bold"),) for text in header)
    for start in range(0, len(cells), max_row_count):
        yield Table(align, header_cells, tuple(cells[start : start + max_row_count]))
