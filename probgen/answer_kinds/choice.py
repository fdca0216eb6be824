"""A multiple-choice answer: exactly one option."""

import re
from collections.abc import Sequence
from functools import lru_cache

from probgen.answer_kinds.base import (
    AmbiguousAnswerError,
    Assessment,
    OptionKind,
    Selection,
    assess_wrong_answer,
    get_option_index,
)
from probgen.model.document import Text
from probgen.model.plain_text import normalize_number_text, to_plain_text
from probgen.model.record import Part, PartTask, format_option_letter

MIN_PREFIX_LENGTH = 5
"""The minimum number of letters with which the start of an option's text identifies it."""
_ABBREVIATIONS = {"t": "true", "f": "false", "y": "yes", "n": "no"}
_LETTER_AND_TEXT_PATTERN = re.compile(r"\(?([a-l])(?:[.): ]\s*(.*))?", re.I | re.S)
_IGNORED_PATTERN = re.compile(r"[\s$_{}\\“”\"']|\.$")


class ChoiceKind(OptionKind):
    """One option, typed as its letter or its text."""

    name = "choice"

    def format_key(self, part: Part) -> Text:
        return (f"{part.answer}. ", *part.solution.answer)

    def get_key_selection(self, part: Part) -> Selection:
        return ((part.right or 0,),)

    def parse_selection(self, task: PartTask, answer: str) -> Selection:
        return ((parse_choice_answer(answer, task.options),),)

    def assess_selection(self, part: Part, selection: Selection) -> Assessment:
        if selection == self.get_key_selection(part):
            return Assessment(1, selection)
        letter = self.format_selection(selection)
        for mistake in part.mistakes:
            if mistake.answer == letter:
                return assess_wrong_answer(mistake, selection)
        return Assessment(0, selection)

    def assess_follow_through(
        self, part: Part, selection: Selection, supported: frozenset[int]
    ) -> Assessment:
        return Assessment(float(supported.issuperset(selection[0])), selection)

    def compute_guess_probability(self, part: Part) -> float:
        return 1 / len(part.task.options)


def normalize_option_text(text: str) -> str:
    """Return `text` without case, spaces, quotation marks and TeX punctuation."""
    return _IGNORED_PATTERN.sub("", normalize_number_text(text).casefold().replace("₀", "0"))


@lru_cache(maxsize=4096)
def normalize_options(options: tuple[Text, ...]) -> tuple[str, ...]:
    """Return the normalized text of each of `options`."""
    return tuple(normalize_option_text(to_plain_text(option)) for option in options)


def parse_choice_answer(answer: str, options: tuple[Text, ...]) -> int:
    """Return the index of the option that `answer` identifies by letter or by text.

    A letter identifies the option that is printed with it, even if it is another option's text,
    because scans and web pages report letters.
    """
    answer = normalize_number_text(answer).strip()
    match = _LETTER_AND_TEXT_PATTERN.fullmatch(answer)
    letter_index = get_option_index(match[1]) if match else len(options)
    text_after_letter = match[2] if match and letter_index < len(options) else None
    if letter_index < len(options) and not text_after_letter:
        return letter_index
    texts = normalize_options(options)
    indexes = _find_text_matches(answer, texts)
    if len(indexes) == 1:
        return indexes[0]
    if text_after_letter and normalize_option_text(text_after_letter) == texts[letter_index]:
        return letter_index
    if indexes:
        letters = " or ".join(map(format_option_letter, indexes))
        raise AmbiguousAnswerError(f"it could mean option {letters}")
    raise AmbiguousAnswerError("it is not one of the options")


def _find_text_matches(answer: str, texts: Sequence[str]) -> list[int]:
    """Return the indexes of the normalized `texts` that equal `answer`, or else start with it."""
    literal = normalize_option_text(answer)
    expanded = _ABBREVIATIONS.get(literal, literal)
    expanded = re.sub(r"ho$", "h0", re.sub(r"^(fail(s|ed)?to|don.?t|cannot)", "donot", expanded))
    candidates = [candidate for candidate in (literal, expanded) if candidate]
    for candidate in candidates:
        if candidate in texts:
            return [index for index, text in enumerate(texts) if text == candidate]
    return [
        index
        for index, text in enumerate(texts)
        if any(
            len(candidate) >= MIN_PREFIX_LENGTH
            and candidate.isalpha()
            and text.startswith(candidate)
            for candidate in candidates
        )
    ]
