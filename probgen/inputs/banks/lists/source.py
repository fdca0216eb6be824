"""The lines of a text file or Word document, with each character's formatting."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Self

from msgspec import Struct

from probgen.model.document import Equation, Math, Picture

# Formatting flags. They are plain integers, since enum.Flag is slow for one value per character.
BOLD, ITALIC, UNDERLINE, HIGHLIGHT, COLOR, SUBSCRIPT, SUPERSCRIPT, STRIKE, HIDDEN = (
    1 << bit for bit in range(9)
)
OBJECT_CHARACTER = "\ufffc"
"""The placeholder of an embedded object in `RichText.text`."""
_ASTERISK_BOLD = re.compile(
    r"(?P<label>\(?\w{1,4}[.)]\s+(?=.*\*\*$)|(?i:answer):\s*|)\*\*(?P<bold>[^*\s][^*]*)\*\*(?!\*)"
)
_SPACES = re.compile("[\xa0\u2000-\u200a\u202f\u3000]")
_INVISIBLE = re.compile("[\0-\x08\x0e-\x1f\x7f\xad\u200b\u200e\u200f\u2060\ufeff]")


class UnreadableObject(Struct, frozen=True):
    """An embedded object that cannot be converted."""

    reason: str


class SourceTable(Struct, frozen=True):
    """An embedded table of data."""

    rows: tuple[tuple["RichText", ...], ...]


class SourceFormula(Struct, frozen=True):
    """An embedded equation, with the formatting flags that all of it has."""

    node: Math | Equation
    flags: int = 0


EmbeddedObject = SourceFormula | Picture | SourceTable | UnreadableObject


class RichText(Struct, frozen=True):
    """A string in which each character has formatting flags or is an embedded object."""

    text: str = ""
    attributes: tuple[int | EmbeddedObject, ...] = ()
    """One for each character, or empty if `text` is plain."""

    def slice(self, start: int, end: int | None = None) -> "RichText":
        """Return the characters from `start` to `end`, without surrounding whitespace."""
        text = self.text[start:end]
        if not self.attributes:
            return RichText(text.strip())
        start += len(text) - len(text.lstrip())
        text = text.strip()
        return RichText(text, self.attributes[start : start + len(text)])

    def remove(self, match: re.Match[str], replacement: str = "") -> "RichText":
        """Return a copy with `replacement` in place of `match`."""
        parts = (self.slice(0, match.start()), RichText(replacement), self.slice(match.end()))
        return self.join([part for part in parts if part.text], " ")

    @classmethod
    def join(cls, parts: Iterable["RichText"], separator: str) -> Self:
        """Return `parts` joined by the plain `separator`."""
        parts = list(parts)
        attributes: list[int | EmbeddedObject] = []
        if any(part.attributes for part in parts):
            for index, part in enumerate(parts):
                attributes += (0,) * len(separator) if index else ()
                attributes += part.attributes or (0,) * len(part.text)
        return cls(separator.join([part.text for part in parts]), tuple(attributes))

    def iter_runs(self) -> Iterator[tuple[int | EmbeddedObject, str]]:
        """Yield each attribute with the consecutive characters that have it."""
        offset = 0
        for attribute, run in groupby(self.attributes):
            end = offset + len(list(run))
            yield attribute, self.text[offset:end]
            offset = end

    def measure_flags(self) -> tuple[int, int]:
        """Return the flags of most of the visible characters, and the flags of any of them."""
        first = self.attributes[0] if self.attributes else 0
        if isinstance(first, int) and self.attributes.count(first) == len(self.attributes):
            return first, first
        counts: Counter[int] = Counter()
        for attribute, text in self.iter_runs():
            if isinstance(attribute, int | SourceFormula):
                flags = attribute if isinstance(attribute, int) else attribute.flags
                counts[flags] += len("".join(text.split()))
        majority = union = 0
        for flag in (BOLD, ITALIC, UNDERLINE, HIGHLIGHT, COLOR):
            if count := sum(count for flags, count in counts.items() if flags & flag):
                union |= flag
                majority |= flag * (2 * count > counts.total())
        return majority, union

    def has_exhibit(self) -> bool:
        """Return whether it embeds anything other than maths."""
        return OBJECT_CHARACTER in self.text and not all(
            isinstance(attribute, int | SourceFormula) for attribute in self.attributes
        )

    def get_table(self) -> SourceTable | None:
        """Return the table that is its whole content, if there is one."""
        first = self.attributes[0] if len(self.attributes) == 1 else None
        return first if isinstance(first, SourceTable) else None


class SourceLine(Struct, frozen=True):
    """A non-empty line of a text file, or of a Word paragraph."""

    number: int
    """The 1-based number of the line or paragraph."""
    content: RichText
    follows_blank: bool = False
    indent: int = 0
    """The leading whitespace in characters, or a multiple of Word's list level."""
    heading_level: int = 0
    """The level of a line that is styled as a heading, from 1, or 0."""
    is_word: bool = False

    @property
    def position(self) -> str:
        """The line or paragraph number, as messages give it."""
        return f"{'paragraph' if self.is_word else 'line'} {self.number}"

    def with_content(self, content: RichText) -> "SourceLine":
        """Return a copy that has `content`."""
        return SourceLine(
            self.number, content, self.follows_blank, self.indent, self.heading_level, self.is_word
        )


def normalize_characters(text: str) -> str:
    """Return `text` with ordinary spaces, and without invisible characters."""
    return _INVISIBLE.sub("", _SPACES.sub(" ", text)).replace(OBJECT_CHARACTER, "\ufffd")


def split_text_lines(text: str) -> list[SourceLine]:
    """Return the non-empty lines of `text`.

    A leading "#" makes a heading, and "**" around a whole option or a label makes it bold.
    """
    lines, follows_blank = [], False
    for number, raw_line in enumerate(normalize_characters(text).split("\n"), 1):
        line = raw_line.strip()
        if not line:
            follows_blank = True
            continue
        heading_level = 0
        if line[0] == "#" and (match := re.match(r"(#{1,6}) +(?!of\b)", line)):
            heading_level, line = len(match[1]), line[match.end() :]
        content = RichText(line)
        if "**" in line and (match := _ASTERISK_BOLD.match(line)):
            label, bold, rest = match["label"], match["bold"], line[match.end() :]
            flags = (0,) * len(label) + (BOLD,) * len(bold) + (0,) * len(rest)
            content = RichText(label + bold + rest, flags)
        indent = len(raw_line[: len(raw_line) - len(raw_line.lstrip())].expandtabs(4))
        lines.append(SourceLine(number, content, follows_blank, indent, heading_level))
        follows_blank = False
    return lines
