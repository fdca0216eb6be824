"""Conversion of Markdown tokens to document nodes, with errors for unsupported syntax."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import groupby
from urllib.parse import unquote

from markdown_it.token import Token
from markdown_it.tree import SyntaxTreeNode

from probgen.engine.content import tex_validation
from probgen.engine.content.markdown_syntax import (
    PLACEHOLDER,
    restore_symbols,
    tokenize_blocks,
    tokenize_inline,
)
from probgen.errors import ErrorCode, ProbgenError
from probgen.model.document import (
    LINK_SCHEMES,
    Block,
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

MAX_CODE_LINE_LENGTH = 120
MAX_CODE_LINE_COUNT = 60
"""A listing is scaled down to fit a page, and a larger one would be illegible."""
_ALIGNMENTS = {"text-align:left": "l", "text-align:right": "r"}
_TENTHS_OF_MM = {"mm": 10, "cm": 100, "in": 254}
_UNSUPPORTED_BLOCKS = {
    "blockquote": "a line starts with >, and block quotes are not supported. Remove the >, write "
    "\\> to print it, or put software output between two lines of ```.",
    "hr": "a line of only - or * is a horizontal rule, which is not supported. Remove it.",
}


def _validate_and_strip_maths(source: str) -> str:
    source = tex_validation.normalize_tex(source)
    # A symbol or a relation is TeX, which cannot stand wherever a number can.
    samples = PLACEHOLDER.sub(
        lambda match: r"\mu " if match[1].startswith(("sym.", "=")) else "0", source
    )
    tex_validation.validate_tex(samples)
    return source.strip()


def _convert_link(url: str, label: list[Span]) -> list[Span]:
    """Return the spans of a link: `label`, followed by `url` so that it is visible in print."""
    shown_forms: tuple[list[Span], ...] = (
        [],
        [url],
        [url.removeprefix("mailto:")],
        [Styled(url, "link")],
    )
    link = Styled(f"https://{url}" if url.startswith("www.") else url, "link")
    if not link.text.lower().startswith(LINK_SCHEMES):
        if url.lower().endswith((".csv", "}}")):
            raise ProbgenError(
                'students cannot open the link "{url}". Remove it: attach gives each student a '
                "data file, which the sheet names and {{{{file}}}} prints. Another file needs its "
                "whole address, starting with https://.",
                ErrorCode.INVALID_VALUE,
                url=url[:80],
            )
        raise ProbgenError(
            'students cannot open the link "{url}". Give its whole address, starting with '
            "https://, or put ! before the [ if it is a picture.",
            ErrorCode.INVALID_VALUE,
            url=url[:80],
        )
    return [link] if label in shown_forms else [*label, " (", link, ")"]


def _convert_spans(tokens: Iterable[Token], *, is_bold: bool = False) -> Text:
    spans: list[Span] = []
    bold_depth, italic_depth, label_start, url = int(is_bold), 0, 0, ""
    for token in tokens:
        text = " " if token.type.endswith("break") else restore_symbols(token.content)
        if token.tag == "strong":
            bold_depth += token.nesting
        elif token.tag == "em":
            italic_depth += token.nesting
        elif token.type == "image":
            raise ProbgenError(
                "a picture can stand in a paragraph of an opening, a prompt or an answer. Move it.",
                ErrorCode.INVALID_VALUE,
            )
        elif token.type == "link_open":
            label_start, url = len(spans), restore_symbols(str(token.attrs["href"]))
        elif token.type == "link_close":
            spans[label_start:] = _convert_link(url, spans[label_start:])
        elif token.type == "url":
            spans.append(Styled(text, "link"))
        elif token.type == "math_inline":
            spans.append(Math(_validate_and_strip_maths(text)))
        elif token.type == "code_inline":
            spans.append(Styled(text, "code"))
        elif match := re.search(r"!\[.*\]\(.*\)", text):
            raise ProbgenError(
                "the picture {source} cannot be parsed. Write it as ![What it shows](<file "
                'name.png> "60 mm").',
                ErrorCode.INVALID_SYNTAX,
                source=match[0][:80],
            )
        elif text and (bold_depth or italic_depth):
            spans.append(Styled(text, "bold" if bold_depth else "italic"))
        elif text:
            spans.append(text)
    return tuple(spans)


def _convert_picture(token: Token) -> Picture:
    """Return the `Picture` for an image token. The width is 0 unless the title specifies it."""
    name, title = unquote(restore_symbols(str(token.attrs["src"]))), token.attrs.get("title", "")
    match = re.fullmatch(r"(\d{1,3}(?:\.\d+)?) ?(mm|cm|in)", str(title).strip())
    width = round(float(match[1]) * _TENTHS_OF_MM[match[2]]) if match else 0
    if title and not width:
        raise ProbgenError(
            'the width of the picture "{name}" cannot be "{title}". Give it in mm, cm or in, such '
            'as "60 mm", and put a caption in the text.',
            ErrorCode.INVALID_VALUE,
            name=name,
            title=title,
        )
    return Picture(name, restore_symbols(token.content), width, 0)


def _get_inline_tokens(node: SyntaxTreeNode) -> list[Token]:
    """Return the tokens inside a paragraph, heading or table cell."""
    token = node.children[0].token
    return (token.children if token else None) or []


def _convert_table(node: SyntaxTreeNode) -> Table:
    row_nodes = [row for section in node.children for row in section.children]
    header, *body = (
        tuple(_convert_spans(_get_inline_tokens(cell)) for cell in row.children)
        for row in row_nodes
    )
    align = "".join(
        _ALIGNMENTS.get(str(cell.attrs.get("style")), "c") for cell in row_nodes[0].children
    )
    if not body:
        return Table(align, (), (header,), "grid")
    return Table(align, header if any(header) else (), tuple(body), "grid")


def _convert_paragraph(tokens: Iterable[Token]) -> Iterator[Paragraph | Picture]:
    """Yield paragraphs and pictures, splitting `tokens` at hard line breaks and images."""

    def get_separator(token: Token) -> str:
        return token.type if token.type in ("image", "hardbreak") and not token.level else ""

    for separator, run in groupby(tokens, get_separator):
        if separator == "image":
            yield from map(_convert_picture, run)
            continue
        text = _convert_spans(run)
        if any(not isinstance(span, str) or span.strip() for span in text):
            yield Paragraph(text)


def _convert_code(content: str) -> Listing:
    lines = [line.rstrip().expandtabs(4) for line in content.strip("\n").splitlines()]
    if not any(lines):
        raise ProbgenError(
            "a code block is empty. Put the code between two lines of ```.", ErrorCode.INVALID_VALUE
        )
    longest_length = max(map(len, lines))
    if len(lines) > MAX_CODE_LINE_COUNT or longest_length > MAX_CODE_LINE_LENGTH:
        raise ProbgenError(
            "a code block may have {max_code_line_count} lines of {max_code_line_length} "
            "characters, and this one has {line_count} of up to {longest_length}. Split it.",
            ErrorCode.LIMIT_EXCEEDED,
            max_code_line_count=MAX_CODE_LINE_COUNT,
            max_code_line_length=MAX_CODE_LINE_LENGTH,
            line_count=len(lines),
            longest_length=longest_length,
        )
    return Listing(tuple(lines))


def _convert_list(node: SyntaxTreeNode) -> list[Block]:
    """Return the blocks of a list node. Each numbered item becomes a paragraph."""
    is_numbered = node.type == "ordered_list"
    parent_list = node.parent.parent if node.parent else None
    if parent_list and (is_numbered or parent_list.type == "bullet_list"):
        raise ProbgenError(
            "a list is nested in another, and only bullets under a numbered item are supported. "
            "Remove the indentation.",
            ErrorCode.INVALID_VALUE,
        )
    blocks: list[Block] = []
    for number, item in enumerate(node.children, int(node.attrs.get("start", 1))):
        contents = list(_convert_blocks(item))
        text: Text = ()
        if contents and isinstance(contents[0], Paragraph):
            text, contents = contents[0].text, contents[1:]
        if is_numbered:
            blocks.append(Paragraph((f"{number}{item.markup} ", *text)))
        elif blocks and isinstance(blocks[-1], Bullets):
            blocks[-1] = Bullets((*blocks[-1].items, text), is_nested=bool(parent_list))
        else:
            blocks.append(Bullets((text,), is_nested=bool(parent_list)))
        blocks += contents
    return blocks


def _convert_blocks(parent: SyntaxTreeNode) -> Iterator[Block]:
    for node in parent.children:
        match node.type:
            case "paragraph":
                yield from _convert_paragraph(_get_inline_tokens(node))
            case "heading":
                yield Paragraph(_convert_spans(_get_inline_tokens(node), is_bold=True))
            case "math_block":
                yield Equation(_validate_and_strip_maths(restore_symbols(node.content)))
            case "fence":
                yield _convert_code(restore_symbols(node.content))
            case "table":
                yield _convert_table(node)
            case "bullet_list" | "ordered_list":
                yield from _convert_list(node)
            case _:
                raise ProbgenError(_UNSUPPORTED_BLOCKS[node.type], ErrorCode.INVALID_VALUE)


@lru_cache(maxsize=4096)
def parse_inline(source: str) -> Text:
    """Parse inline Markdown, such as an option, without replacing placeholders."""
    if re.search(r"^\s*(```|~~~)[^`\n]*\n", source, re.MULTILINE):
        raise ProbgenError(
            "a code block can stand in an opening, a prompt or an answer. Here, put the code on "
            "one line, between two ` signs.",
            ErrorCode.INVALID_VALUE,
        )
    return _convert_spans(tokenize_inline(source))


@lru_cache(maxsize=1024)
def parse_blocks(source: str) -> tuple[Block, ...]:
    """Parse block-level Markdown, without replacing placeholders."""
    return tuple(_convert_blocks(SyntaxTreeNode(tokenize_blocks(source))))


def requires_block_parsing(source: str) -> bool:
    """Return whether `source` has several lines, an image or display maths.

    Other text is parsed inline, so that an answer such as "- 3" or "5." is not read as a list.
    """
    source = source.strip()
    return "\n" in source or "![" in source or source.startswith("$$")


def list_picture_names(source: str) -> list[str]:
    """Return the file names of the pictures in `source`."""
    blocks = parse_blocks(source) if "![" in source else ()
    return [block.name for block in blocks if isinstance(block, Picture)]
