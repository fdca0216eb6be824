"""Converts the option texts that Moodle's report quotes to the letters of those options."""

import html
import re
from collections.abc import Callable, Iterator, Sequence

from probgen.answer_kinds.base import Selection
from probgen.answer_kinds.registry import find_option_kind
from probgen.model.document import Math, Span, Text
from probgen.model.lms_conventions import list_menu_labels
from probgen.model.record import Part, PartTask

MAX_STATE_COUNT = 500
"""The limit on the partial parses of a response, above which it is left for review."""
_Cell = tuple[int, int]
"""The index of a row, and the index of an option that is selected in it."""
_LETTER_LIST_PATTERN = re.compile(r"[\Wa-l]+", re.IGNORECASE)


def convert_response_to_letters(part: Part, response: str) -> str:
    """Return the canonical answer that `response` quotes.

    A response that quotes no options, or fits several selections, is returned for review.
    """
    kind = find_option_kind(part)
    if not kind or not response:
        return response
    quotations = list(_iter_quotations(part.task))
    for normalize in (_remove_spaces, _remove_formatting):
        cell_sets = _split_response(response, quotations, normalize)
        selections = [_to_selection(cells, kind.count_rows(part.task)) for cells in cell_sets]
        if not kind.allows_several:
            selections = [rows for rows in selections if max(map(len, rows)) == 1]
        if len(selections) == 1:
            return kind.format_selection(selections[0])
    # Without quotation marks, a text such as "a" would be taken for a letter.
    return f"“{response}”" if _LETTER_LIST_PATTERN.fullmatch(response) else response


def _remove_spaces(text: str) -> str:
    return "".join(html.unescape(text).replace("−", "-").split())


def _remove_formatting(text: str) -> str:
    return _remove_spaces(text).replace("_", "").casefold()


def _format_reported_span(span: Span) -> str:
    """Return `span` as Moodle's report shows it: bold in capitals, and italics in underscores."""
    if isinstance(span, str):
        return span
    if isinstance(span, Math):
        return rf"\({span.tex}\)"
    return {"bold": span.text.upper(), "italic": f"_{span.text}_"}.get(span.style, span.text)


def _format_reported_text(text: Text) -> str:
    return "".join(map(_format_reported_span, text))


def _iter_quotations(task: PartTask) -> Iterator[tuple[_Cell, str]]:
    """Yield each cell that can be selected, with the text by which the report names it."""
    if not task.premises:
        for index, option in enumerate(task.options):
            yield (0, index), _format_reported_text(option)
    labels = list_menu_labels(task) if task.premises else []
    for row, premise in enumerate(task.premises):
        for index, label in enumerate(labels):
            yield (row, index), f"{_format_reported_text(premise)} -> {label}"


def _split_response(
    response: str, quotations: Sequence[tuple[_Cell, str]], normalize: Callable[[str], str]
) -> set[frozenset[_Cell]]:
    """Return the sets of cells whose quotations, joined by semicolons, form `response`.

    A quotation may itself contain a semicolon.
    """
    text = normalize(response) + ";"
    pieces = [(cell, normalize(quotation) + ";") for cell, quotation in quotations]
    pending: list[tuple[int, frozenset[_Cell]]] = [(0, frozenset())]
    visited, cell_sets = set(pending), set()
    while pending:
        offset, cells = pending.pop()
        if offset == len(text):
            cell_sets.add(cells)
        for cell, piece in pieces:
            if cell in cells or not text.startswith(piece, offset):
                continue
            if (state := (offset + len(piece), cells | {cell})) not in visited:
                visited.add(state)
                pending.append(state)
        if len(visited) > MAX_STATE_COUNT:
            return set()
    return cell_sets


def _to_selection(cells: frozenset[_Cell], row_count: int) -> Selection:
    return tuple(
        tuple(sorted(index for cell_row, index in cells if cell_row == row))
        for row in range(row_count)
    )
