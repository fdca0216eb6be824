"""Assignment of the points that a heading or an instruction gives to each of its questions."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from probgen.inputs.banks.answer_text import find_points_each
from probgen.inputs.banks.lists.drafts import DraftQuestion
from probgen.inputs.banks.lists.headings import (
    QUESTION_TYPE_NAME,
    SECTION_LEVEL,
    find_heading_level,
)
from probgen.inputs.banks.lists.passages import parse_scope_numbers
from probgen.inputs.banks.lists.source import SourceLine

_TYPE_NAME = re.compile(rf"\b{QUESTION_TYPE_NAME}", re.IGNORECASE)
_TOTAL = re.compile(r"[\d¼-¾⅐-⅞] ?(?:points?|pts?|marks?)\b", re.IGNORECASE)
_ROMAN_LABEL = re.compile(r"[IVX]+[.)]\s")
_STORY_START = re.compile(r"(?:(?:In|On) an?|An?|Suppose|If) [a-z\d]")
"""The start of a sentence about another test, such as "A quiz has 10 questions"."""


class _PointsRule(NamedTuple):
    """The points of each question, until a heading at `level` or above."""

    points: str
    level: int
    has_type_name: bool
    """Whether it names a type of question, and so ends where another section starts."""


class SectionPoints:
    """The rules for points that are in effect, outermost first."""

    def __init__(self, notes: list[str]) -> None:
        self._notes = notes
        self._rules: list[_PointsRule] = []
        self._points_by_number: dict[str, str] = {}
        self._level = 0

    def read_lines(
        self, lines: Sequence[SourceLine], headings: Collection[SourceLine]
    ) -> list[SourceLine]:
        """Update the rules from `lines`, and return those that only state points.

        `headings` are the lines among them that start a section.
        """
        used_lines, section_points = [], set[str]()
        heading_numbers = {line.number for line in headings}
        for line in lines:
            text, is_heading = line.content.text, line.number in heading_numbers
            if not is_heading and _STORY_START.match(text):
                continue
            values, has_type_name = find_points_each(text), bool(_TYPE_NAME.search(text))
            if is_heading:
                self._level, section_points = find_heading_level(line), set()
                if _ROMAN_LABEL.match(text):
                    self._level = min(self._level, SECTION_LEVEL)
                self._rules = [rule for rule in self._rules if rule.level < self._level]
            if (is_heading and self._level == SECTION_LEVEL) or _TYPE_NAME.match(text):
                self._rules = [rule for rule in self._rules if not rule.has_type_name]
            numbers = parse_scope_numbers(text) if len(values) == 1 else []
            if numbers:
                self._points_by_number |= dict.fromkeys(numbers, values[0])
            elif len(section_points := section_points.union(values)) == 1 and values:
                self._rules = [rule for rule in self._rules if rule.level < self._level]
                self._rules.append(_PointsRule(values[0], self._level, has_type_name))
            elif values or (is_heading and _TOTAL.search(text)):
                if values:
                    self._rules = [rule for rule in self._rules if rule.level < self._level]
                self._notes.append(
                    f"The points at {line.position} have no effect, since they are not one value "
                    'for each question. Write "(2 points each)" in the heading of each section.'
                )
                continue
            if values and not re.search(r"[a-z][.;] ", text):
                used_lines.append(line)
        return used_lines

    def assign_points(self, question: DraftQuestion) -> None:
        """Set the `section_points` of `question`, which is the next in the file."""
        default = self._rules[-1].points if self._rules else ""
        question.section_points = self._points_by_number.pop(question.number, default)
