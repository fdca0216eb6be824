"""Conversion of typed text and of document text to plain strings that can be compared."""

import re

from probgen.model.document import Math, Paragraph, Picture, Text
from probgen.model.record import PartTask

_DASHES = "\u2010\u2011\u2012\u2013\u2014\u2015\u2043\u207b\u208b\u2212\u2796\u02d7\u058a\u05be"
_DASHES += "\u2e3a\u2e3b\u30fc\ufe58\ufe63\uff70"
_SPACES = "\u00a0\u1680\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B)))
_INVISIBLE_CODE_POINTS = (
    0x061C,
    0xFEFF,
    *range(0x200B, 0x2010),
    *range(0x202A, 0x202F),
    *range(0x2060, 0x206A),
)
"""Zero-width and directional characters, which pasted text may contain."""
_ASCII_TRANSLATION: dict[int, int | None] = {
    **str.maketrans("⁺ᴇ’\u066b", "+e'."),
    **dict.fromkeys(map(ord, _DASHES), ord("-")),
    **dict.fromkeys(map(ord, _SPACES), ord(" ")),
    **dict.fromkeys(_INVISIBLE_CODE_POINTS),
    **{code + 0xFEE0: code for code in range(0x21, 0x7F)},  # full-width ASCII
    **{zero + digit: ord("0") + digit for zero in (0x0660, 0x06F0) for digit in range(10)},
}
_SUPERSCRIPT_TRANSLATION = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹", "0123456789")
_POWER_OF_TEN_PATTERN = re.compile(
    r"(?<=[\d.,]) ?(?:[×xX*·⋅∙]|\\times) ?10 ?"
    r"(?:(?:\^|\*\*) ?[({]? ?([-+]?) ?(\d{1,3}) ?[)}]?|\^?([-+]?)([⁰¹²³⁴-⁹]{1,3}))"
)


def normalize_number_text(text: str) -> str:
    """Return `text` with ASCII signs and digits, and powers of ten in E notation.

    Both 1.5 × 10⁻² and a TI-84's 1.5ᴇ⁻2 become 1.5e-2.
    """
    return _POWER_OF_TEN_PATTERN.sub(
        lambda match: "e" + "".join(match.groups("")).translate(_SUPERSCRIPT_TRANSLATION),
        text.translate(_ASCII_TRANSLATION),
    )


def get_question_text(task: PartTask) -> Text:
    """Return the text that identifies `task`: its prompt, then the words of its exhibit."""
    spans = list(task.prompt)
    for block in task.exhibit:
        if isinstance(block, Paragraph):
            spans += (" ", *block.text)
        elif isinstance(block, Picture) and not spans:
            spans.append(f"[{block.alt or 'picture'}]")
    return tuple(spans)


def to_plain_text(text: Text) -> str:
    """Return `text` as one string, with maths between dollar signs."""
    return "".join(
        span if isinstance(span, str) else f"${span.tex}$" if isinstance(span, Math) else span.text
        for span in text
    )
