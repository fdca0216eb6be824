"""Conversion of source lines to document nodes."""

import re
from collections.abc import Sequence
from itertools import groupby, pairwise
from operator import itemgetter

from probgen.errors import ProbgenError
from probgen.inputs.banks.html.blocks import (
    Cell,
    build_listing,
    build_table,
    require_text,
    split_leading_text,
)
from probgen.inputs.banks.html.runs import Inline, Run, Style, convert_runs
from probgen.inputs.banks.lists.source import (
    BOLD,
    HIDDEN,
    ITALIC,
    STRIKE,
    SUBSCRIPT,
    SUPERSCRIPT,
    UNDERLINE,
    RichText,
    SourceFormula,
    SourceLine,
    SourceTable,
    UnreadableObject,
)
from probgen.inputs.banks.plain_text import convert_inline, iter_math_matches
from probgen.model.document import (
    Block,
    Blocks,
    Bullets,
    Paragraph,
    Picture,
    Table,
    Text,
)

EMPHASIS = BOLD | ITALIC | UNDERLINE
WRAPPED_LINE_LENGTH = 60
"""A line of a text file that is at least this long may continue on the next."""
MAX_INDENT = 5
"""The number of spaces by which a line of prose may be indented from the next."""
_STRUCTURAL_FLAGS = SUBSCRIPT | SUPERSCRIPT | STRIKE | HIDDEN
_RUN_STYLES = {
    BOLD: Style.BOLD,
    ITALIC | UNDERLINE: Style.ITALIC,
    SUBSCRIPT: Style.SUBSCRIPT,
    SUPERSCRIPT: Style.SUPERSCRIPT,
}
_BLOCK_SIGN = re.compile(r"\$\$|\\\[|\\begin|\n")
_LIST_ITEM = re.compile(r"\(?(?:\d{1,2}|[A-Za-z]|[ivxIVX]{1,4})[.):]\s|[-•*]\s|\S{1,8} ?[=:] ")
_COLUMN_GAP = re.compile(r"(?<=\S)(?:\t|(?<![.?!:]) {2}| {3}| ?\|)")
_BULLET = re.compile(r"[•○▪]\s*")
_PIPE_RULE = re.compile(r"[-|:+= ]+")


def _convert_table(rows: Sequence[Sequence[RichText]]) -> list[Block]:
    return build_table([[Cell(_convert_content(cell, EMPHASIS)) for cell in row] for row in rows])


def _get_run_style(flags: int) -> int:
    return sum(style for flag, style in _RUN_STYLES.items() if flags & flag)


def _convert_content(content: RichText, kept_flags: int) -> list[Block]:
    """Return the blocks of `content`, with only the emphasis in `kept_flags`."""
    mask, first = kept_flags | _STRUCTURAL_FLAGS, content.attributes[0] if content.attributes else 0
    is_uniform = content.attributes.count(first) == len(content.attributes)
    if is_uniform and isinstance(first, int) and not first & mask:
        if _BLOCK_SIGN.search(content.text):
            return convert_runs([Run(content.text)])
        return [Paragraph(spans)] if (spans := convert_inline(content.text)) else []
    blocks: list[Block] = []
    items: list[Inline] = []
    for attribute, text in content.iter_runs():
        match attribute:
            case int() if attribute & STRIKE and text.strip():
                raise ProbgenError("it has text that is struck through. Delete or restore it")
            case int() if not attribute & HIDDEN:
                items.append(Run(text, _get_run_style(attribute & mask)))
            case SourceFormula() if not attribute.flags & HIDDEN:
                items += [attribute.node] * len(text)
            case Picture():
                items += [attribute] * len(text)
            case SourceTable():
                blocks += (*convert_runs(items), *_convert_table(attribute.rows))
                items = []
            case UnreadableObject():
                raise ProbgenError(attribute.reason)
    return blocks + convert_runs(items)


def convert_option(content: RichText, kept_flags: int) -> tuple[Text, Blocks]:
    """Return the text of an option, and its pictures and tables. A tab becomes a semicolon."""
    if "\t" in content.text:
        cells = (content.slice(*cell.span()) for cell in re.finditer(r"[^\t]+", content.text))
        content = RichText.join(cells, "\n")
    blocks = _convert_content(content, kept_flags)
    if len(blocks) == 1 and isinstance(blocks[0], Paragraph):
        return blocks[0].text, ()
    text, _ = split_leading_text([b for b in blocks if not isinstance(b, Picture | Table)])
    return text, tuple(block for block in blocks if isinstance(block, Picture | Table))


def convert_text(content: RichText, description: str) -> Text:
    """Return `content` as spans, or raise ProbgenError, which names it as `description`."""
    return require_text(_convert_content(content, 0), description)


def _convert_paragraph(content: RichText) -> list[Block]:
    # Formatting of a whole paragraph is a style, and not emphasis.
    return _convert_content(content, EMPHASIS & ~content.measure_flags()[0])


def _convert_columns(lines: Sequence[SourceLine]) -> Sequence[Block]:
    """Return lines that are aligned in columns as a table, or as a listing if they are ragged."""
    contents = [line.content for line in lines if not _PIPE_RULE.fullmatch(line.content.text)]
    is_piped = all(content.text.startswith("|") for content in contents)
    cell_pattern = r"(?<=\|)[^|]+" if is_piped else r"[^\t]+"
    rows = [
        [content.slice(*cell.span()) for cell in re.finditer(cell_pattern, content.text)]
        for content in contents
    ]
    if len(rows) > 1 and len(rows[0]) + 1 == len(rows[1]) > 2:
        rows[0].insert(0, RichText())
    is_rectangular = len({len(row) for row in rows}) == 1 and len(rows[0]) > 1
    has_objects = any(
        not isinstance(item, int) or item & _STRUCTURAL_FLAGS
        for content in contents
        for item in content.attributes
    )
    if rows and (is_rectangular or has_objects):
        return _convert_table(rows)
    margin = min(line.indent for line in lines)
    return build_listing(
        "\n".join(" " * (line.indent - margin) + line.content.text for line in lines)
    )


def _is_column_line(line: SourceLine) -> bool:
    text = line.content.text
    label = _LIST_ITEM.match(text) or _BULLET.match(text)
    body = text[label.end() :].strip() if label else text
    has_gap = bool(_COLUMN_GAP.search(body)) or bool(re.fullmatch(r"\d+ ?\|", text))
    is_prose = len(re.findall(r"[a-z]{2} [a-z]{2}", text)) > 2 or any(iter_math_matches(text))
    return (has_gap and not (is_prose and "\t" not in body and text[0] != "|")) or (
        len(text) > 4 and bool(_PIPE_RULE.fullmatch(text))
    )


def _is_wrapped(paragraph: Sequence[SourceLine], line: SourceLine) -> bool:
    """Return whether `line` continues `paragraph`, because of a hard line wrap."""
    previous, text = paragraph[-1].content.text, line.content.text
    if line.follows_blank or _LIST_ITEM.match(text) or _BULLET.match(text) or previous[-1] == ":":
        return False
    is_unfinished = previous[-1] not in ".?!"
    is_long = len(previous) >= WRAPPED_LINE_LENGTH and not line.is_word
    return is_long or (is_unfinished and (text[0].islower() or previous[-1] == ","))


def _split_paragraphs(lines: Sequence[SourceLine]) -> list[list[SourceLine]]:
    paragraphs: list[list[SourceLine]] = []
    delimiter_count = 0
    for line in lines:
        if paragraphs and (delimiter_count % 2 or _is_wrapped(paragraphs[-1], line)):
            paragraphs[-1].append(line)
        else:
            paragraphs.append([line])
        delimiter_count += sum(map(line.content.text.count, ("$$", r"\[", r"\]")))
    return paragraphs


def convert_lines(lines: Sequence[SourceLine]) -> Blocks:
    """Return the blocks of a stem, a passage or feedback. Raises ProbgenError if unsupported."""
    lines = [line for line in lines if line.content.text]
    if len(lines) == 1:
        return tuple(_convert_paragraph(lines[0].content))
    blocks: list[Block] = []
    sections: list[tuple[bool, list[SourceLine]]] = []
    column_flags = list(map(_is_column_line, lines))
    for index, (line, below) in enumerate(pairwise(lines)):
        # The header of software output has single spaces, but starts far to the right.
        column_flags[index] |= column_flags[index + 1] and line.indent > below.indent + MAX_INDENT
    for has_columns, group in groupby(zip(column_flags, lines, strict=True), itemgetter(0)):
        run = [line for _, line in group]
        is_table = has_columns and len(run) > 1
        if sections and not is_table and not sections[-1][0]:
            sections[-1][1].extend(run)
        else:
            sections.append((is_table, run))
    for is_table, run in sections:
        if is_table:
            blocks += _convert_columns(run)
            continue
        for paragraph in _split_paragraphs(run):
            content = RichText.join((line.content for line in paragraph), " ")
            if (bullet := _BULLET.match(content.text)) and not content.has_exhibit():
                items: tuple[Text, ...] = ()
                if blocks and isinstance(previous := blocks[-1], Bullets):
                    items, blocks = previous.items, blocks[:-1]
                blocks.append(
                    Bullets((*items, convert_text(content.slice(bullet.end()), "a bullet")))
                )
            else:
                blocks += _convert_paragraph(content)
    return tuple(blocks)
