"""Conversion of text in Moodle's four formats to document nodes."""

import html
import re
from functools import cache
from typing import TYPE_CHECKING, Literal

from probgen.inputs.banks.html.converter import convert_html
from probgen.inputs.banks.html.pictures import FileReader
from probgen.inputs.banks.images import BankImages
from probgen.inputs.banks.plain_text import convert_blocks, iter_math_matches
from probgen.model.document import Blocks

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

TextFormat = Literal["moodle", "html", "plain", "markdown"]
"""Text in the format "moodle" is HTML in which a newline is a line break."""

_MARKDOWN_SYNTAX = re.compile(r"[*_`\[<\\\n]")
_CODE_OR_PRODUCT = re.compile(r"(`[^`]+`)|(?<=\d)\*(?=\d)")
_PLACEHOLDER = re.compile("\ue000(\\d+)\ue001")


@cache
def _get_markdown_parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark").enable("table")


def _render_markdown(source: str) -> str:
    """Return `source` as HTML, with its maths unchanged."""
    source = re.sub(r"\\(\\[()\[\]])|[\ue000\ue001]", r"\1", source)
    fragments, formulas, offset = [], [], 0
    for index, match in enumerate(iter_math_matches(source)):
        fragments.append(f"{source[offset : match.start()]}\ue000{index}\ue001")
        formulas.append(html.escape(match[0]))
        offset = match.end()
    source = "".join(fragments) + source[offset:]
    source = _CODE_OR_PRODUCT.sub(lambda match: match[1] or r"\*", source)
    if not _MARKDOWN_SYNTAX.search(source):
        markup = source  # so "> 0.05" and "5." are not read as a quotation and a list
    else:
        markup = _get_markdown_parser().render(source).strip()
    return _PLACEHOLDER.sub(
        lambda match: "".join(formulas[int(match[1]) : int(match[1]) + 1]), markup
    )


def convert_text(
    source: str,
    text_format: TextFormat,
    images: BankImages,
    notes: list[str],
    read_file: FileReader | None = None,
) -> Blocks:
    """Return the blocks of `source`. The other parameters are those of `convert_html`."""
    if not source:
        return ()
    if text_format == "plain":
        return convert_blocks(source)
    if text_format == "markdown":
        source = _render_markdown(source)
    keep_newlines = text_format == "moodle"
    return convert_html(source, images, notes, read_file=read_file, keep_newlines=keep_newlines)
