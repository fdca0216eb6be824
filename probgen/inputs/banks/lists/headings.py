"""Recognition of headings, and their conversion to category paths."""

import re
from collections import Counter
from collections.abc import Sequence

from probgen.inputs.banks.lists.source import SourceLine

# Word and Markdown headings have the levels 1 to 9.
CHAPTER_LEVEL, SECTION_LEVEL, UNMARKED_LEVEL = 10, 11, 12
MAX_HEADING_LENGTH = 80
_KEYWORD_HEADING = re.compile(
    r"(?:(?P<chapter>chapter|unit|module|week|kapitel|chapitre|capítulo)|part|section|topic|lesson"
    r"|teil|partie|parte)\s+(?:\d[\d.]*|[IVX]+|[A-H]|one|two|three|four|five)(?:$|\s*[:.–—-]"
    r"|\s+(?-i:[A-Z(]))",
    re.IGNORECASE,
)
QUESTION_TYPE_NAME = (
    r"(?:multiple[- ]choice|true ?(?:/|or|-) ?false|short[- ]answer|essay|free[- ]response"
    r"|matching|fill[- ]in[- ]the[- ]blanks?)"
)
QUESTION_TYPE_HEADING = re.compile(
    rf"(?:(?:[IVX]+|[A-H])[.)]\s+)?{QUESTION_TYPE_NAME}(?: questions?)?"
    r"\s*(?:[:.]|[(\[].*[)\]]|[-–—:,] ?\d+ (?:point|pt|mark).*)?",
    re.IGNORECASE,
)
_EXTRA_SECTION_HEADING = re.compile(
    r"(?:extra[- ]credit|bonus|challenge|optional)(?: (?:question|problem|section)s?)?"
    r"\s*(?::|[(\[].*[)\]]:?|[-–—:,] ?\d+ (?:point|pt|mark)s?(?: each)?)?",
    re.IGNORECASE,
)
TASK_PATTERN = re.compile(
    r"(?:(?:Find|Compute|Calculate|Determine|Identify|Construct|Classify|Decide|State|Estimate"
    r"|Convert|Evaluate|Express|Interpret|Give|Test|Tell|Name|List|Describe|Draw|Sketch)"
    r" (?:the|an?|each|all|whether|if|which|its|their|P(?=\())\b"
    r"|Use (?:the|an?) (?!following)[^.]{1,80} to (?!answer)|For each\b)"
)
"""The start of an instruction that says what to compute or decide."""
_CATEGORY_LABEL = re.compile(r"(?:category|topic)\s*:\s*", re.IGNORECASE)
_SENTENCE_START = re.compile(
    r"(?:name|date|instructions?|directions|choose|select|circle|answer|use|read|good luck|end of"
    r"|page \d|figure|table \d|note|source|hint|total|time allowed)\b",
    re.IGNORECASE,
)


def get_heading_text(line: SourceLine) -> str:
    """Return the text of a heading, without a label or decoration."""
    text = " ".join(line.content.text.replace("\ufffc", "").split()).strip("-=*_#: ")
    return text[match.end() :] if (match := _CATEGORY_LABEL.match(text)) else text


def find_heading_level(line: SourceLine) -> int:
    """Return the level of `line` if it can be a heading, or 0."""
    if line.heading_level:
        return line.heading_level if get_heading_text(line) else 0
    text = line.content.text.strip("-=*_ ")
    if not 1 < len(text) <= MAX_HEADING_LENGTH or "\ufffc" in text:
        return 0
    if match := _KEYWORD_HEADING.match(text):
        return CHAPTER_LEVEL if match["chapter"] else SECTION_LEVEL
    if QUESTION_TYPE_HEADING.fullmatch(text) or _CATEGORY_LABEL.match(text):
        return SECTION_LEVEL
    if _EXTRA_SECTION_HEADING.fullmatch(text):
        return SECTION_LEVEL
    is_title = (
        text[0].isupper()
        and len(text.split()) <= 8
        and text[-1] not in ".?!,;"
        and not re.search(r"[=\t$]|__|\d\D+\d", text)
        and not _SENTENCE_START.match(text)
        and not TASK_PATTERN.match(text)
    )
    return UNMARKED_LEVEL if is_title else 0


def find_title_levels(
    preamble: Sequence[SourceLine], later_headings: Sequence[SourceLine]
) -> set[int]:
    """Return the heading levels that occur only in `preamble`, and so title the whole file."""
    levels = Counter(map(find_heading_level, preamble))
    later_levels = set(map(find_heading_level, later_headings))
    innermost_styled = max((level for level in levels if level < CHAPTER_LEVEL), default=0)
    # Below a styled title, a single styled heading still names a section.
    kept = {innermost_styled} if sum(0 < level < CHAPTER_LEVEL for level in levels) > 1 else set()
    return set(levels) - later_levels - kept - {CHAPTER_LEVEL, SECTION_LEVEL}


class HeadingStack:
    """The headings that are in effect, outermost first."""

    def __init__(self) -> None:
        self._headings: list[tuple[int, SourceLine]] = []
        self._used_count = 0

    def push_heading(self, line: SourceLine, level: int) -> list[SourceLine]:
        """Add the heading `line`, and return those that it ends before any question."""
        unused = []
        while self._headings and self._headings[-1][0] >= level:
            _, ended = self._headings.pop()
            if len(self._headings) >= self._used_count:
                unused.append(ended)
        self._used_count = min(self._used_count, len(self._headings))
        self._headings.append((level, line))
        return unused

    def use_path(self) -> tuple[str, ...]:
        """Return the category path for a question, and record that its headings are used."""
        self._used_count = len(self._headings)
        return tuple(get_heading_text(line) for _, line in self._headings)
