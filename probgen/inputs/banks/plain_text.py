"""Conversion of plain text with TeX maths to document nodes. No other markup is interpreted."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import lru_cache

from probgen.engine.content import tex_validation
from probgen.model.document import Block, Blocks, Equation, Math, Paragraph, Span, Text

MATH_PATTERN = re.compile(
    r"""(?<!\$)\$\$(?P<display_dollars>[^$]{1,2000})\$\$(?!\$(?!\$))
    | \\\[(?P<display>(?:(?!\\\[).){1,2000}?)\\\]
    | \\\((?P<inline>(?:(?!\\\().){1,2000}?)\\\)
    | (?P<environment>\\begin\{(?P<name>(?:align|equation|gather|eqnarray)\*?)\}
        (?:(?!\\begin\{(?P=name)).){1,2000}?\\end\{(?P=name)\})
    | (?P<escaped_dollar>\\\$)
    | (?<![A-Za-z0-9$])\$(?P<dollars>(?:\\.|[^$\\\n]){1,2000})\$(?![\d$])""",
    re.VERBOSE | re.DOTALL,
)
_MATH_START = re.compile(r"[$\\]")
"""The first character of MATH_PATTERN, which is several times faster to search for."""
_TEX_SYNTAX = re.compile(r"\\[A-Za-z]|[\^_]")
_AMOUNT_THEN_WORD = re.compile(r"\s*[\d.,]+\w*\W.*?(?<![\\A-Za-z{])[A-Za-z]{2}")
_ACCENTED_SYMBOL = re.compile(r"[A-Za-zβθμπσ][\u0302\u0304\u0305]|(?<![^\W\d_])[ȳŷȲŶ](?![^\W\d_])")


@lru_cache(maxsize=4096)
def normalize_tex(tex: str) -> str:
    """Return `tex` with Unicode symbols as commands. Raises ProbgenError if it is unsupported."""
    tex = _ACCENTED_SYMBOL.sub(_convert_accent, tex)
    tex = tex_validation.normalize_tex(" ".join(tex.split())).strip()
    tex_validation.validate_tex(tex)
    return tex


def _is_dollar_math(content: str) -> bool:
    """Return whether the text between two single dollar signs is maths rather than prose."""
    if _TEX_SYNTAX.search(content.replace("__", "")) and content == content.strip():
        return True
    if _AMOUNT_THEN_WORD.match(content) or content[0] in ")],;" or content[-1] in "([/":
        return False
    return content == content.strip() or bool(_TEX_SYNTAX.search(content.replace("__", "")))


def iter_math_matches(source: str) -> Iterator[re.Match[str]]:
    """Yield the match of each formula and each escaped dollar sign in `source`."""
    if "$" not in source and "\\" not in source:
        return
    offset = 0
    while (start := _MATH_START.search(source, offset)) and (
        match := MATH_PATTERN.search(source, start.start())
    ):
        if match["dollars"] and not _is_dollar_math(match["dollars"]):
            offset = match.start() + 1
        else:
            offset = match.end()
            yield match


def _convert_accent(match: re.Match[str]) -> str:
    letter, accent = list(unicodedata.normalize("NFD", match[0]))
    command = "hat" if accent == "\u0302" else "bar"
    return rf"\{command}{{{letter}}}"


def _split_accents(text: str) -> Iterator[str | Math]:
    """Yield `text` with each symbol such as x̄ as maths, since text fonts misplace the accent."""
    offset = 0
    for match in _ACCENTED_SYMBOL.finditer(text):
        if match.start() > offset:
            yield text[offset : match.start()]
        yield Math(normalize_tex(match[0]))
        offset = match.end()
    if offset < len(text):
        yield text[offset:]


def split_math(source: str) -> Iterator[str | Math | Equation]:
    """Yield the text and validated maths of `source`, in order. Whitespace is unchanged."""
    offset = 0
    for match in iter_math_matches(source):
        if text := source[offset : match.start()]:
            yield text
        offset = match.end()
        if match["escaped_dollar"]:
            yield "$"
        elif tex := normalize_tex(match[match.lastgroup or 0]):
            yield Math(tex) if match.lastgroup in ("inline", "dollars") else Equation(tex)
    if text := source[offset:]:
        yield text


def _append_text(spans: list[Span], text: str) -> None:
    """Append `text` to `spans`, with whitespace collapsed and accented symbols as maths."""
    if "  " in text or not text.isprintable():
        text = re.sub(r"[ \t\r\n]+", " ", text)
    if not text.isascii():
        spans += _split_accents(text)
    elif text:
        spans.append(text)


def join_spans(spans: Iterable[Span]) -> Text:
    """Return `spans` with strings merged, whitespace collapsed and accented symbols as maths."""
    joined: list[Span] = []
    text = ""
    for span in spans:
        if isinstance(span, str):
            text += span
            continue
        if text:
            _append_text(joined, text if joined else text.lstrip())
            text = ""
        joined.append(span)
    _append_text(joined, text.rstrip() if joined else text.strip())
    return tuple(joined)


def convert_inline(source: str) -> Text:
    """Return `source` as one line of spans. Raises ProbgenError for unsupported maths."""
    if source.isascii() and "$" not in source and "\\" not in source:
        return (text,) if (text := " ".join(source.split())) else ()
    return join_spans(
        Math(item.tex) if isinstance(item, Equation) else item for item in split_math(source)
    )


def convert_blocks(source: str) -> Blocks:
    """Return a paragraph for each line of `source`, and an equation for display maths.

    Raises ProbgenError for unsupported maths.
    """
    blocks: list[Block] = []
    spans: list[Span] = []

    def end_paragraph() -> None:
        if text := join_spans(spans):
            blocks.append(Paragraph(text))
        spans.clear()

    for item in split_math(source):
        if isinstance(item, Equation):
            end_paragraph()
            blocks.append(item)
        elif isinstance(item, Math):
            spans.append(item)
        else:
            for index, line in enumerate(item.split("\n")):
                if index:
                    end_paragraph()
                spans.append(line)
    end_paragraph()
    return tuple(blocks)
