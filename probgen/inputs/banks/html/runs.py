"""Conversion of runs of styled text to paragraphs, with maths, subscripts and superscripts."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Final

from msgspec import Struct

from probgen.errors import ProbgenError
from probgen.inputs.banks.plain_text import (
    iter_math_matches,
    join_spans,
    normalize_tex,
    split_math,
)
from probgen.model.document import Block, Equation, Math, Paragraph, Picture, Span, Styled


class Style:
    """The bit flags of a run's formatting. They are plain integers, for speed."""

    BOLD: Final = 1
    ITALIC: Final = 2
    CODE: Final = 4
    SUBSCRIPT: Final = 8
    SUPERSCRIPT: Final = 16
    OVERLINE: Final = 32
    SYMBOL_FONT: Final = 64


class Run(Struct, frozen=True):
    """Text with one combination of `Style` flags. A newline in it is a line break."""

    text: str
    style: int = 0


Inline = Run | Math | Equation | Styled | Picture

_SCRIPT = Style.SUBSCRIPT | Style.SUPERSCRIPT
_SYMBOL_FONT = str.maketrans(
    "abcdefghijklmnopqrstuwxyzCDFGLPQSWXY£³¹»´¸¥åÖ®ÇÈ×-",
    "αβχδεφγηιϕκλμνοπθρστυωξψζΧΔΦΓΛΠΘΣΩΞΨ≤≥≠≈×÷∞∑√→∩∪⋅−",
)
_UNICODE_SCRIPTS = {
    "_": str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉"),
    "^": str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹"),
}
_SCRIPT_BASE = re.compile(
    r"(?:\d+(?:\.\d+)?|[A-Za-zÀ-ÖØ-öø-ÿ]+|[Α-ωµ])[\u0302\u0304\u0305]?\Z|[ȳŷ]\Z"
)
_MAX_BASE_LENGTH = 40
_MAX_RUN_LENGTH = 2000
"""The length after which a run is not extended, which keeps merging linear."""
_TEX_WORDS = re.compile(r"[A-Za-zÀ-ÖØ-öø-ÿ]{2,}(?: [A-Za-zÀ-ÖØ-öø-ÿ]+)*")
_ACCENTED_LETTER = re.compile(r"(\w)([\u0302\u0304\u0305])")
_NON_TEXT = "\ufffc"


def _convert_words(match: re.Match[str]) -> str:
    command = r"\mathrm" if match[0].isascii() and match[0].isalpha() else r"\text"
    return f"{command}{{{match[0]}}}"


def _convert_accent(match: re.Match[str]) -> str:
    command = r"\hat" if match[2] == "\u0302" else r"\bar"
    return f"{command}{{{match[1]}}}"


@lru_cache(maxsize=1024)
def convert_text_to_tex(text: str) -> str:
    """Return literal `text` as unvalidated TeX, with words in roman type."""
    text = re.sub(r"[{}%$&#_]", r"\\\g<0>", text.replace("ȳ", "y\u0304").replace("ŷ", "y\u0302"))
    return _ACCENTED_LETTER.sub(_convert_accent, _TEX_WORDS.sub(_convert_words, text))


def _mask_item(item: Inline) -> str:
    """Return the text of `item` in which TeX delimiters count, or as many placeholders."""
    if not isinstance(item, Run):
        return _NON_TEXT
    return _NON_TEXT * len(item.text) if item.style & Style.CODE else item.text


def _format_formula_run(run: Run) -> str:
    """Return the TeX of `run`, which is one of several runs in a formula."""
    if not run.style & _SCRIPT:
        return run.text
    return f"{'_' if run.style & Style.SUBSCRIPT else '^'}{{{run.text}}}"


@lru_cache(maxsize=1024)
def _split_formula(source: str) -> tuple[str | Math | Equation, ...]:
    return tuple(split_math(source))


def _parse_formula(match: re.Match[str], runs: list[Run]) -> Iterator[Inline]:
    """Yield the node of the formula that `match` found, which consists of `runs`."""
    source = runs[0].text if len(runs) == 1 else "".join(map(_format_formula_run, runs))
    text, (start, end) = match.string, match.span()
    for node in _split_formula(source):
        if isinstance(node, str):
            yield Run(node, runs[0].style)
        elif isinstance(node, Equation) and source.startswith("$$"):
            # Moodle's TeX filter sets $$…$$ inline, so authors use it within a sentence.
            before = text[max(start - 80, 0) : start].rpartition("\n")[2]
            after = text[end : end + 80].partition("\n")[0]
            yield Math(node.tex) if before.strip() or after.strip() else node
        else:
            yield node


def _extract_math(items: Sequence[Inline]) -> Iterator[Inline]:
    """Yield `items` with each TeX formula, which may span several runs, as a node."""
    masks = list(map(_mask_item, items))
    matches = (match for match in iter_math_matches("".join(masks)) if _NON_TEXT not in match[0])
    match, end = next(matches, None), 0
    formula_runs: list[Run] = []
    for item, mask in zip(items, masks, strict=True):
        start = offset = end
        end += len(mask)
        if not match or match.start() >= end or not isinstance(item, Run):
            yield item
            continue
        while match and match.start() < end:
            if match.start() > offset:
                yield Run(mask[offset - start : match.start() - start], item.style)
                offset = match.start()
            formula_runs.append(Run(mask[offset - start : match.end() - start], item.style))
            offset = match.end()
            if offset > end:
                break
            yield from _parse_formula(match, formula_runs)
            match, formula_runs = next(matches, None), []
        if offset < end:
            yield Run(mask[offset - start :], item.style)


def _merge_runs(items: Iterable[Inline]) -> tuple[list[Inline], bool]:
    """Return `items` with adjacent runs of one style merged, and whether a run may have TeX.

    Text in the Symbol font is decoded.
    """
    merged: list[Inline] = []
    previous, has_math = None, False
    for item in items:
        if not isinstance(item, Run):
            previous = None
        elif item.text:
            has_math = has_math or "\\" in item.text or "$" in item.text
            if item.style & Style.SYMBOL_FONT:
                item = Run(item.text.translate(_SYMBOL_FONT), item.style & ~Style.SYMBOL_FONT)
            if previous and previous.style == item.style and len(previous.text) < _MAX_RUN_LENGTH:
                item = Run(previous.text + item.text, item.style)
                merged.pop()
            previous = item
        else:
            continue
        merged.append(item)
    return merged, has_math


def _pop_script_base(spans: list[Span], script: str, operator: str) -> str:
    """Remove from `spans` the symbol that `script` belongs to, and return its TeX, or ""."""
    previous = spans[-1] if spans else ""
    if isinstance(previous, Math):
        spans.pop()
        return f"{{{previous.tex}}}" if operator in previous.tex else previous.tex
    text = previous if isinstance(previous, str) else previous.text
    match = _SCRIPT_BASE.search(text, max(text.rfind(" "), len(text) - _MAX_BASE_LENGTH, 0))
    if not match or (script.isdecimal() and _TEX_WORDS.fullmatch(match[0])):
        return ""
    spans.pop()
    if rest := text[: match.start()]:
        spans.append(rest if isinstance(previous, str) else Styled(rest, previous.style))
    return convert_text_to_tex(match[0])


def _append_script(spans: list[Span], script: str, style: int) -> None:
    """Attach the subscript or superscript `script` to the last symbol of `spans`."""
    operator = "_" if style & Style.SUBSCRIPT else "^"
    if operator == "^" and script in ("st", "nd", "rd", "th", "®", "™", "©", "°", "†"):
        spans.append(script)
        return
    base = _pop_script_base(spans, script, operator)
    if not base and script.isdecimal():
        spans.append(script.translate(_UNICODE_SCRIPTS[operator]))
        return
    is_index_pair = len(script) == 2 and script.isascii() and script.islower()
    script_tex = script if is_index_pair else convert_text_to_tex(script)
    try:
        spans.append(Math(normalize_tex(f"{base or '{}'}{operator}{{{script_tex}}}")))
    except ProbgenError as error:
        raise error.wrap_message(
            'its subscript or superscript "{script}" cannot be typeset: {message}',
            script=script[:40],
        ) from None


def _append_text(spans: list[Span], text: str, style: int) -> None:
    """Append the spans of one line of a run. Its outer whitespace is left unstyled."""
    if not style or not (content := text.strip()):
        spans.append(text)
        return
    if text[0].isspace() and not style & _SCRIPT:
        spans.append(" ")
    if style & _SCRIPT:
        _append_script(spans, content, style)
    elif style & Style.OVERLINE:
        command = "bar" if len(content) == 1 else "overline"
        spans.append(Math(normalize_tex(rf"\{command}{{{convert_text_to_tex(content)}}}")))
    elif style & Style.CODE:
        spans.append(Styled(" ".join(content.split()), "code"))
    else:
        spans.append(Styled(" ".join(content.split()), "bold" if style & Style.BOLD else "italic"))
    if text[-1].isspace():
        spans.append(" ")


def _end_paragraph(blocks: list[Block], spans: list[Span]) -> None:
    """Move `spans` to a new paragraph of `blocks`, unless they are blank."""
    if spans and (text := join_spans(spans)):
        blocks.append(Paragraph(text))
    spans.clear()


def convert_runs(items: Iterable[Inline]) -> list[Block]:
    """Return a paragraph for each line of `items`, with equations and pictures between them.

    Raises ProbgenError for unsupported maths.
    """
    blocks: list[Block] = []
    spans: list[Span] = []
    merged_items, has_math = _merge_runs(items)
    for item in _extract_math(merged_items) if has_math else merged_items:
        if isinstance(item, Run) and "\n" not in item.text:
            _append_text(spans, item.text, item.style)
        elif isinstance(item, Run):
            for index, line in enumerate(item.text.split("\n")):
                if index:
                    _end_paragraph(blocks, spans)
                if line:
                    _append_text(spans, line, item.style)
        elif isinstance(item, (Math, Styled)):
            spans.append(item)
        else:
            _end_paragraph(blocks, spans)
            blocks.append(item)
    _end_paragraph(blocks, spans)
    return blocks
