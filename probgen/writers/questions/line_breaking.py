"""Measures and wraps text with the sheet font's glyph widths. Lengths are in millimetres.

Questions differ among students, so their heights cannot come from the coarse estimates of one
reference version. Both engines set Computer Modern, and need no more lines than `wrap_text`.
"""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache, lru_cache
from math import ceil

from msgspec.structs import replace

from probgen.model.document import Math, Span, Styled, Text
from probgen.model.fiducials import MM_PER_POINT
from probgen.model.tex_syntax import count_tex_rows
from probgen.writers.markup.text_metrics import CHARACTER, LINE, MATRIX_ROW, estimate_text_length

EM = 10.5 * MM_PER_POINT
ZERO_WIDTH_SPACE = "\u200b"
MAX_WORD_WIDTH = 45
"""The width above which a word may be broken between any two characters."""
_GLYPHS_BY_WIDTH = {
    0.28: "!',.:;[]il|‘’", 0.31: "fj", 0.34: " -", 0.37: "I", 0.39: "()t", 0.4: "rs°",
    0.45: "cez", 0.48: "?“”", 0.5: '"$*/0123456789\\`ago{}–', 0.53: "Jkqvxy",
    0.56: "S^bdhnpu~", 0.63: "LZ", 0.69: "EFP", 0.73: "BCTw", 0.75: "AHNRUVXY_",
    0.79: "&+<=>@DGKOQ−×", 0.84: "#%m", 0.92: "M", 1.03: "W—…",
}  # fmt: skip
"""The advance widths of Computer Modern Roman in ems, rounded up."""
_GLYPH_WIDTHS = {glyph: width for width, glyphs in _GLYPHS_BY_WIDTH.items() for glyph in glyphs}
_STYLE_FACTORS = {"bold": 1.17, "italic": 1.04}
_MONOSPACE_WIDTH = 0.53 * EM
_MATH_WIDTH_FACTOR = 1.1
_ENVIRONMENT_PATTERN = re.compile(r"\\(?:begin|end)\{[a-zA-Z*]+\}")
_WORD_PATTERN = re.compile(f"[^ {ZERO_WIDTH_SPACE}]+[ {ZERO_WIDTH_SPACE}]*|[ {ZERO_WIDTH_SPACE}]+")
_ACCENTS = {"\u0302": r"\hat", "\u0304": r"\bar", "\u0305": r"\bar"}
_GREEK_LETTERS = {"β": r"\beta", "θ": r"\theta", "μ": r"\mu", "π": r"\pi", "σ": r"\sigma"}
_ACCENTED_SYMBOL_PATTERN = re.compile(
    f"(?<![A-Za-z])([A-Za-z{''.join(_GREEK_LETTERS)}][{''.join(_ACCENTS)}]|[ȳȲ])(?![A-Za-z])"
)
_TALL_MATH_PATTERNS = (
    (re.compile(r"\\(?:dfrac|dbinom|displaystyle|limits|[uo]\w+(?:brace|set))"), 5.0),
    (re.compile(r"\\(?:t?frac|binom|sum|prod|int|sqrt)"), 1.5),
)
"""Notation that is taller than a line, and its extra height."""


@cache
def _measure_character(character: str) -> float:
    if unicodedata.category(character) in ("Mn", "Cf"):
        return 0
    if unicodedata.east_asian_width(character) in "WF":
        return 1.03 * EM
    # An accented letter is as wide as its base letter.
    base = " " if character.isspace() else unicodedata.normalize("NFD", character)[0]
    return _GLYPH_WIDTHS.get(base, 0.65 if character.islower() else 0.85) * EM


def _get_characters(span: str | Styled) -> str:
    return span if isinstance(span, str) else span.text


def _copy_with_characters(span: str | Styled, characters: str) -> Span:
    return characters if isinstance(span, str) else replace(span, text=characters)


@lru_cache(maxsize=16384)
def _measure_span(span: Span) -> float:
    if isinstance(span, Math):
        # The rows of a matrix are stacked, so only the widest counts.
        rows = _ENVIRONMENT_PATTERN.sub("(", span.tex).replace("&", "MM").split(r"\\")
        row_length = max(estimate_text_length((Math(row),)) for row in rows)
        return row_length * CHARACTER * _MATH_WIDTH_FACTOR
    width = sum(map(_measure_character, _get_characters(span)))
    if isinstance(span, str):
        return width
    if span.style in _STYLE_FACTORS:
        return width * _STYLE_FACTORS[span.style]
    return max(width, len(span.text) * _MONOSPACE_WIDTH)


def measure_text_width(text: Text) -> float:
    """Return the width of `text` on one line."""
    return sum(map(_measure_span, text))


@lru_cache(maxsize=8192)
def has_exact_metrics(text: Text) -> bool:
    """Return whether `text` has only unstyled characters whose glyph widths are tabulated."""
    return all(isinstance(span, str) and set(span) <= _GLYPH_WIDTHS.keys() for span in text)


def measure_line_height(line: Text) -> float:
    """Return the height of the unwrapped `line`, which tall maths increases."""
    formulas = [span.tex for span in line if isinstance(span, Math)]
    return LINE + max(map(_estimate_extra_height, formulas), default=0)


def _estimate_extra_height(tex: str) -> float:
    matrix_height = MATRIX_ROW * (count_tex_rows(tex) - 1)
    heights = (height for pattern, height in _TALL_MATH_PATTERNS if pattern.search(tex))
    return matrix_height + next(heights, 0)


def _break_word(word: str) -> str:
    """Return `word` with a zero-width space after every few characters, if it is too wide."""
    if sum(map(_measure_character, word)) <= MAX_WORD_WIDTH:
        return word
    pieces, piece_width = [""], 0.0
    for character in word:
        width = _measure_character(character)
        # A line should not start with punctuation or a vowel sign.
        is_attached = unicodedata.category(character)[0] in "MP"
        if width and piece_width > (MAX_WORD_WIDTH / 2 if is_attached else 2 * EM):
            pieces.append("")
            piece_width = 0
        pieces[-1] += character
        piece_width += width
    return ZERO_WIDTH_SPACE.join(pieces)


@lru_cache(maxsize=8192)
def prepare_text(text: Text) -> Text:
    """Return `text` in a form that both engines can wrap and set.

    A word wider than `MAX_WORD_WIDTH`, or a sentence in a script without spaces, gains break
    opportunities. A symbol such as x̄ becomes maths, because TeX misplaces a combining accent.
    """
    spans: list[Span] = []
    for span in text:
        # The engines break a link at its separators.
        if isinstance(span, Math) or (isinstance(span, Styled) and span.style == "link"):
            spans.append(span)
            continue
        for index, piece in enumerate(_ACCENTED_SYMBOL_PATTERN.split(_get_characters(span))):
            if index % 2:
                letter, accent = list(unicodedata.normalize("NFD", piece))
                spans.append(Math(f"{_ACCENTS[accent]}{{{_GREEK_LETTERS.get(letter, letter)}}}"))
            elif piece:
                piece = re.sub(r"[^ ]{12,}", lambda match: _break_word(match[0]), piece)
                spans.append(_copy_with_characters(span, piece))
    return tuple(spans)


def _iter_words(text: Text) -> Iterator[list[Span]]:
    """Yield the spans of each unbreakable run of `text`, with its trailing spaces."""
    word: list[Span] = []
    for span in text:
        if isinstance(span, Math):
            word.append(span)
            continue
        for piece in _WORD_PATTERN.findall(_get_characters(span)):
            word.append(_copy_with_characters(span, piece))
            if piece[-1] in (" ", ZERO_WIDTH_SPACE):
                yield word
                word = []
    if word:
        yield word


@lru_cache(maxsize=8192)
def wrap_text(text: Text, width: float) -> tuple[Text, ...]:
    """Return the lines of `text` at `width`. A formula or link wider than that has its own line."""
    if measure_text_width(text) <= width:
        return (text,)
    lines: list[list[Span]] = [[]]
    line_width, space_width = 0.0, _measure_character(" ")
    for word in _iter_words(text):
        word_width = sum(map(_measure_span, word))
        has_space = isinstance(word[-1], str) and word[-1].endswith(" ")
        if lines[-1] and line_width + word_width - space_width * has_space > width:
            lines.append([])
            line_width = 0
        lines[-1] += word
        line_width += word_width
    return tuple(map(tuple, lines))


@lru_cache(maxsize=8192)
def measure_text_height(text: Text, width: float) -> float:
    """Return the height of `text` wrapped to `width`, which is 0 if it is empty."""
    if not text:
        return 0
    height = 0.0
    for line in wrap_text(text, width):
        extra_line_count = max(ceil(measure_text_width(line) / (width + EM)) - 1, 0)
        height += measure_line_height(line) * (1 + extra_line_count)
    return round(height, 1)
