"""A short text answer, which is compared with the accepted spellings."""

import re
import unicodedata
from fractions import Fraction
from itertools import product, starmap

from probgen.answer_kinds.base import (
    AmbiguousAnswerError,
    AnswerKind,
    Assessment,
    Control,
    assess_wrong_answer,
)
from probgen.model.document import Text
from probgen.model.plain_text import normalize_number_text
from probgen.model.record import Part, PartTask

_ARTICLES = frozenset(("a", "an", "the"))
_TRAILING_PUNCTUATION_PATTERN = re.compile(r"(?<![.,;:?。 ])[.,;:?。 ]+$")
_EXCLAMATION_PATTERN = re.compile(r"(?<=[^\W\d_]{2}) ?!+$")
"""After a digit or a single letter, an exclamation mark is a factorial."""
_NUMBER_PATTERN = re.compile(
    r"(?<![\w.,^/])(-?(?:\d{1,15}/[1-9]\d{0,14}|\d{1,3}(?:,\d{3}){1,4}(?:\.\d{1,15})?"
    r"|(?:\d{0,15}[.,])?\d{1,15}))(?!\d|[.,/^]\d)( ?%)?"
)
_SYNONYM_GROUPS = (
    frozenset(("yes", "y", "yeah", "yep", "true", "correct")),
    frozenset(("no", "n", "nope", "not", "false", "incorrect")),
)
MAX_NUMBER_COUNT = 20


class ShortTextKind(AnswerKind):
    """A word or a phrase. Unless it is plainly wrong, a mismatch is held for review."""

    name = "short-text"

    def get_control(self, task: PartTask) -> Control:
        return Control.LINE

    def format_key(self, part: Part) -> Text:
        first, *others = part.spellings
        return (f"{first} (or {'; '.join(others)})" if others else first,)

    def assess_answer(self, part: Part, answer: str) -> Assessment:
        known_texts = [(spelling, Assessment(1)) for spelling in part.spellings]
        known_texts += [(mistake.answer, assess_wrong_answer(mistake)) for mistake in part.mistakes]
        normalized = normalize_short_text(answer, part.is_case_sensitive)
        for text, assessment in known_texts:
            if normalize_short_text(text, part.is_case_sensitive) == normalized:
                return assessment
        for text, assessment in known_texts:
            if assessment.credit and is_near_miss(answer, text):
                raise AmbiguousAnswerError(f'it is close to "{text}"')
        if not is_different_word(answer, part.spellings[0]):
            raise AmbiguousAnswerError(f'it could be another way to write "{part.spellings[0]}"')
        return Assessment(0)


def normalize_short_text(text: str, is_case_sensitive: bool = False) -> str:
    """Return `text` without trailing punctuation, spaces and, by default, case.

    A space between two digits is kept, and so is the distinction between 10² and 102.
    """
    text = re.sub(r"(?<=[0-9])(?=[⁰¹²³⁴-⁹])", "^", normalize_number_text(text))
    text = " ".join(unicodedata.normalize("NFKC", text).split())
    text = _EXCLAMATION_PATTERN.sub("", _TRAILING_PUNCTUATION_PATTERN.sub("", text)) or text
    text = re.sub(r"(?<!\d) | (?!\d)", "", text)
    return text if is_case_sensitive else text.lower()


def is_near_miss(answer: str, spelling: str) -> bool:
    """Return whether `answer` resembles `spelling` closely enough to need review.

    They may differ in case, accents, punctuation, articles, an ending, word order or a typo. One
    may contain the other, or they may have a number in common, up to rounding.
    """
    from rapidfuzz.distance import OSA  # imported late: only grading needs it

    if any(starmap(_is_same_number, product(_list_numbers(answer), _list_numbers(spelling)))):
        return True
    answer_words, key_words = _split_words(answer), _split_words(spelling)
    if not key_words:
        return normalize_short_text(spelling) in normalize_short_text(answer)
    if not answer_words:
        return False

    def is_similar(typed: str, key: str) -> bool:
        if key.isdigit() or len(key) < 3:
            return typed in (key, f"{key}s")
        max_distance = 1 if len(key) < 6 else max(2, len(key) // 4)
        is_inflected = min(len(typed), len(key)) > 3 and (
            typed.startswith(key[:-1]) or key.startswith(typed)
        )
        return is_inflected or OSA.distance(typed, key, score_cutoff=max_distance) <= max_distance

    typed_text, key_text = "".join(answer_words), "".join(key_words)
    return (
        is_similar(typed_text, key_text)
        or (len(key_text) > 3 and not key_text.isdigit() and key_text in typed_text)
        or (len(key_words) > 1 and typed_text == "".join(word[0] for word in key_words))
        or all(any(is_similar(word, key) for word in answer_words) for key in key_words)
        or all(any(is_similar(word, key) for key in key_words) for word in answer_words)
    )


def is_different_word(answer: str, spelling: str) -> bool:
    """Return whether `answer`, which is no near miss of `spelling`, is certainly wrong.

    It is if it is only punctuation, or if each is one word without digits. A single letter may be
    the symbol or abbreviation of a longer word.
    """
    if not answer.strip(" .,;:?!-"):
        return True
    answer_words, key_words = _split_words(answer), _split_words(spelling)
    if len(answer_words) != 1 or len(key_words) != 1:
        return False
    typed, key = answer_words[0], key_words[0]
    return (
        (typed + key).isalpha()
        and (len(typed) == 1) == (len(key) == 1)
        and not any({typed, key} <= group for group in _SYNONYM_GROUPS)
    )


def _split_words(text: str) -> list[str]:
    """Return the lower-case words of `text` without accents. Articles are omitted if possible."""
    decomposed = unicodedata.normalize("NFKD", text.casefold())
    unaccented = "".join(char for char in decomposed if not unicodedata.combining(char))
    words = re.findall(r"[^\W_]+", unaccented)
    return [word for word in words if word not in _ARTICLES] or words


def _list_numbers(text: str) -> list[tuple[Fraction, Fraction]]:
    """Return each reading of each number in `text`, as its value and its maximum rounding error."""
    numbers = []
    for digits, percent in _NUMBER_PATTERN.findall(normalize_number_text(text))[:MAX_NUMBER_COUNT]:
        readings = {digits.replace(",", ".")}
        if re.search(r",\d{3}(?!\d)", digits):
            readings.add(digits.replace(",", ""))
        for reading in (reading for reading in readings if reading.count(".") < 2):
            value, decimal_places = Fraction(reading), len(reading.partition(".")[2])
            is_rounded = decimal_places or (abs(value) >= 10 and "/" not in reading)
            error = Fraction(1, 2 * 10**decimal_places) if is_rounded else Fraction(0)
            numbers += [(value, error), (value / 100, error / 100)] if percent else [(value, error)]
    return numbers


def _is_same_number(first: tuple[Fraction, Fraction], second: tuple[Fraction, Fraction]) -> bool:
    """Return whether one of two (value, rounding error) pairs is a rounding of the other."""
    return abs(first[0] - second[0]) <= max(first[1], second[1])
