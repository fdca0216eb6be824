"""Conversion of a Word table to lines, if it lays out questions, or else to a table of data."""

import re
from collections.abc import Sequence

from probgen.inputs.banks.lists.source import OBJECT_CHARACTER, RichText, SourceLine, SourceTable
from probgen.inputs.banks.lists.tokens import TokenKind, tokenize_lines

CellLines = list[SourceLine]
_BARE_LETTER = re.compile(r"\*?[A-La-l]")
_BARE_NUMBER = re.compile(r"\d{1,5}")
MIN_STEM_WORD_COUNT = 4


def _punctuate_label(cell: CellLines, pattern: re.Pattern[str]) -> CellLines:
    """Return `cell` with a full stop after it, if it is a label that matches `pattern`."""
    if len(cell) != 1 or not pattern.fullmatch(cell[0].content.text):
        return cell
    return [cell[0].with_content(RichText.join((cell[0].content, RichText(".")), ""))]


def _has_bare_option_labels(rows: Sequence[Sequence[CellLines]]) -> bool:
    """Return whether two-cell rows are labelled "A", "B" and so on, with no header row."""
    labels = "".join(row[0][0].content.text.lstrip("*") if row[0] else "?" for row in rows)
    return len(rows) > 1 and "abcdefghijkl".startswith(labels.lower()) and len(rows[0]) == 2


def _is_layout(rows: Sequence[Sequence[CellLines]]) -> bool:
    if len(rows) == 1 and len(rows[0]) == 1:
        return True
    lines = [line for row in rows for cell in row for line in cell]
    tokens = tokenize_lines(lines)
    letters = {token.label for token in tokens if token.kind is TokenKind.OPTION}
    has_numbered_stem = any(
        token.kind is TokenKind.NUMBER
        and token.body.text.endswith(("?", ".", ":"))
        and len(token.body.text.split()) >= MIN_STEM_WORD_COUNT
        for token in tokens
    )
    has_inline_options = "a" in letters and any(
        re.search(r"\s\*?\(?[Bb][.)]\s", token.body.text) for token in tokens
    )
    has_nested_table = any(line.content.get_table() for line in lines)
    return {"a", "b"} <= letters or has_inline_options or has_numbered_stem or has_nested_table


def _flatten_row(row: Sequence[CellLines]) -> list[SourceLine]:
    """Return the lines of `row`. A cell that holds only a label is joined to the next cells."""
    lines: list[SourceLine] = []
    is_label_open = False
    for cell in filter(None, row):
        token = tokenize_lines(cell[:1])[0]
        first = cell[0]
        if is_label_open and token.kind is not TokenKind.OPTION and not first.content.get_table():
            content = RichText.join((lines[-1].content, first.content), "\t")
            lines[-1:] = [lines[-1].with_content(content), *cell[1:]]
            is_label_open = (
                len(cell) == 1 and tokenize_lines(lines[-1:])[0].kind is TokenKind.OPTION
            )
        else:
            lines += cell
            is_label = token.kind in (TokenKind.OPTION, TokenKind.NUMBER) and not token.body.text
            is_label_open = is_label and len(cell) == 1
    return lines


def convert_table(
    rows: Sequence[Sequence[CellLines]], follows_option_stem: bool
) -> list[SourceLine]:
    """Return the lines of the table with `rows`: its text in reading order, or one data table.

    `follows_option_stem` is whether the line before it ends like a question.
    """
    rows = [row for row in rows if any(row)]
    if not rows:
        return []
    if follows_option_stem and _has_bare_option_labels(rows):
        rows = [[_punctuate_label(row[0], _BARE_LETTER), *row[1:]] for row in rows]
    if _is_layout(rows):
        rows = [[_punctuate_label(row[0], _BARE_NUMBER), *row[1:]] for row in rows]
        return [line for row in rows for line in _flatten_row(row)]
    table = SourceTable(
        tuple(
            tuple(RichText.join((line.content for line in cell), " ") for cell in row)
            for row in rows
        )
    )
    first = next(line for cell in rows[0] for line in cell)
    return [SourceLine(first.number, RichText(OBJECT_CHARACTER, (table,)), is_word=True)]
