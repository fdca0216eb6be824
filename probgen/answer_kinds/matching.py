"""A matching answer: one option for each premise, with partial credit."""

import re
from math import perm

from probgen.answer_kinds.base import (
    OPEN_ANSWER_GUESS_PROBABILITY,
    AmbiguousAnswerError,
    Assessment,
    Control,
    OptionKind,
    Selection,
    get_option_index,
)
from probgen.answer_kinds.choice import normalize_option_text, normalize_options
from probgen.model.document import Span, Text
from probgen.model.plain_text import normalize_number_text
from probgen.model.record import Part, PartTask, format_option_letter

BLANK_ROW = "-"
"""The character of an unanswered premise in the canonical text."""
_NUMBERED_PATTERN = re.compile(r"\(?(\d{1,2})[-\s.):=>→]*\(?([a-l]|[-_])\)?[\s,;.]*", re.I)
_LIST_SEPARATOR_PATTERN = re.compile(r"[,;|/\n]")


class MatchingKind(OptionKind):
    """A table of premises. The credit is the share of them that are matched correctly."""

    name = "matching"
    instruction = "Choose one option for each row."

    def get_control(self, task: PartTask) -> Control:
        return Control.GRID

    def count_rows(self, task: PartTask) -> int:
        return len(task.premises)

    def get_key_selection(self, part: Part) -> Selection:
        return tuple((get_option_index(letter),) for letter in part.answer)

    def format_key(self, part: Part) -> Text:
        spans: list[Span] = []
        for row_number, letter in enumerate(part.answer, 1):
            separator = "; " if spans else ""
            option = part.task.options[get_option_index(letter)]
            spans += (f"{separator}{row_number}\u00a0{letter} (", *option, ")")
        return tuple(spans)

    def format_selection(self, selection: Selection) -> str:
        letters = (format_option_letter(row[0]) if row else BLANK_ROW for row in selection)
        return "".join(letters) if any(selection) else ""

    def parse_selection(self, task: PartTask, answer: str) -> Selection:
        answer, row_count = normalize_number_text(answer).strip(), len(task.premises)
        candidates = (
            list(answer),
            _split_numbered_rows(answer, row_count),
            _LIST_SEPARATOR_PATTERN.split(answer),
            list(re.sub(r"\band\b|[\s,;.'()]", "", answer)),
            answer.split("-"),
        )
        for cells in candidates:
            if len(cells) == row_count and (selection := _parse_cells(cells, task.options)):
                return selection
        raise AmbiguousAnswerError(f"it is not one option for each of the {row_count} rows")

    def assess_selection(self, part: Part, selection: Selection) -> Assessment:
        key = self.get_key_selection(part)
        right_count = sum(row == key_row for row, key_row in zip(selection, key, strict=True))
        if right_count == len(key):
            return Assessment(1, selection)
        explanation = f"You matched {right_count} of the {len(key)} rows correctly."
        return Assessment(right_count / len(key), selection, explanation)

    def compute_guess_probability(self, part: Part) -> float:
        arrangement_count = perm(len(part.task.options), len(set(part.answer)))
        return max(1 / arrangement_count, OPEN_ANSWER_GUESS_PROBABILITY)


def _split_numbered_rows(answer: str, row_count: int) -> list[str]:
    """Return the cell of each row of an `answer` such as "1C 3B", or [] if it has another form."""
    cells: dict[int, str] = {}
    offset = 0
    while offset < len(answer):
        match = _NUMBERED_PATTERN.match(answer, offset)
        if not match or int(match[1]) in cells or not 1 <= int(match[1]) <= row_count:
            return []
        cells[int(match[1])], offset = match[2], match.end()
    return [cells.get(row_number, "") for row_number in range(1, row_count + 1)]


def _parse_cells(cells: list[str], options: tuple[Text, ...]) -> Selection:
    """Return the selection of `cells`, which are all letters or all option texts, or ()."""
    keys = ["" if cell.strip() == BLANK_ROW else normalize_option_text(cell) for cell in cells]
    letters = tuple(format_option_letter(index).lower() for index in range(len(options)))
    for names in (letters, normalize_options(options)):
        if all(not key or names.count(key) == 1 for key in keys):
            return tuple((names.index(key),) if key else () for key in keys)
    return ()
