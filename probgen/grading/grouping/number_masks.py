"""Replaces each number in a text with the names of the student's quantities that it equals.

A minus sign stays in the text, and magnitudes are compared, because a sentence may give the sign
in words.
"""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from probgen.engine.numeric.number_parser import DecimalSeparator, parse_numeral
from probgen.model.plain_text import normalize_number_text

MAX_NUMERAL_LENGTH = 30
MIN_SIGNIFICANT_DIGITS = 2
"""A numeral with fewer digits would match a rounded quantity by chance."""
FULL_SIGNIFICANT_DIGITS = 3
_NUMBER_WORDS = (
    *("zero", "one", "two", "three", "four", "five", "six"),
    *("seven", "eight", "nine", "ten", "eleven", "twelve"),
)
_NUMBER_WORD_PATTERN = re.compile(rf"\b({'|'.join(_NUMBER_WORDS)})\b")
_NUMERAL_PATTERN = re.compile(r"([0-9]+(?:[.,][0-9]+)*|(?<![\w.])\.[0-9]+)")
_COMPOUND_NUMBER_PATTERN = re.compile(
    r"[0-9)] ?(?:[/⁄^*×e]|point) ?[-(]?[0-9]|√|sqrt|[0-9] [0-9]{3}\b"
    r"|\b(?:(?:thir|four|fif|six|seven|eigh|nine)teen|(?:twen|thir|for|fif|six|seven|eigh|nine)ty"
    r"|hundred|thousand|[mb]illion|half|third|quarter|fifth|tenth|twice|double|triple|dozen)s?\b"
)
_SPACE_AROUND_SYMBOL_PATTERN = re.compile(r" ?([^\w ]) ?")


class _Numeral(NamedTuple):
    """One interpretation of a typed number."""

    value: float
    half_unit: float
    significant_digit_count: int

    def compare_quantity(self, quantity: float) -> str:
        """Return how the numeral matches `quantity`: "=", "≈", "~" (few digits), or ""."""
        difference = abs(self.value - abs(quantity))
        if difference <= abs(quantity) * 1e-12:
            return "="
        if difference > self.half_unit * (1 + 1e-9):
            return ""
        return "≈" if self.significant_digit_count >= FULL_SIGNIFICANT_DIGITS else "~"


def _parse_numerals(text: str) -> list[_Numeral]:
    """Return the interpretations of `text` with a decimal point and with a decimal comma."""
    if len(text) > MAX_NUMERAL_LENGTH:
        return []
    numerals = []
    separators: tuple[DecimalSeparator, ...] = (".", ",") if "," in text else (".",)
    for separator in separators:
        if (value := parse_numeral(text, separator)) is not None:
            decimal_places = len(text.partition(separator)[2])
            digit_count = len(re.sub(r"\D", "", text).lstrip("0"))
            numerals.append(_Numeral(float(value), 0.5 / 10**decimal_places, digit_count))
    return numerals


def normalize_answer_text(text: str, *, is_case_sensitive: bool = False) -> str:
    """Return `text` with uniform case, spaces and signs, digits for words, and no final stop."""
    text = " ".join(unicodedata.normalize("NFKC", normalize_number_text(text)).split())
    text = (text if is_case_sensitive else text.casefold()).rstrip(".! ")
    return _NUMBER_WORD_PATTERN.sub(lambda match: str(_NUMBER_WORDS.index(match[0])), text)


def has_compound_number(text: str) -> bool:
    """Return whether the normalized `text` has a number that is no single numeral, such as 3/4."""
    return bool(_COMPOUND_NUMBER_PATTERN.search(text))


def erase_numbers(text: str) -> str:
    """Return `text` with "#" in place of every numeral."""
    return _NUMERAL_PATTERN.sub("#", text)


def list_magnitudes(text: str) -> list[float]:
    """Return the magnitude of each numeral in the normalized `text`, in order."""
    interpretations = map(_parse_numerals, _NUMERAL_PATTERN.findall(text))
    return [numerals[0].value for numerals in interpretations if numerals]


def mask_numbers(
    text: str, key_numbers: Sequence[float], quantities: Mapping[str, float]
) -> list[str]:
    """Split the normalized `text` into words and numbers, and mask each number.

    A mask lists every index of `key_numbers` that the number matches, or else every name in
    `quantities`. A number that matches nothing keeps its digits.
    """
    segments = _NUMERAL_PATTERN.split(text)
    numerals_by_text = {numeral: _parse_numerals(numeral) for numeral in segments[1::2]}
    stated_values = {
        numeral.value for numerals in numerals_by_text.values() for numeral in numerals
    }

    def create_mask(numerals: Sequence[_Numeral]) -> str:
        # In "1 more hour adds 1.3", the 1 is not a rounding of 1.3, which is stated in full.
        matches = [
            f"{relation}key{index}"
            for numeral in numerals
            for index, number in enumerate(key_numbers)
            if (relation := numeral.compare_quantity(number))
            and (relation == "=" or number not in stated_values)
        ]
        return " ".join(
            matches
            or (
                f"{relation}{'-' if quantity < 0 else ''}{name}*{scale}"
                for numeral in numerals
                for name, quantity in sorted(quantities.items())
                for scale in (1, 100)
                if (relation := numeral.compare_quantity(quantity * scale))
                and (relation == "=" or numeral.significant_digit_count >= MIN_SIGNIFICANT_DIGITS)
            )
        )

    masks = {numeral: create_mask(numerals) for numeral, numerals in numerals_by_text.items()}
    return [
        (masks[segment] or segment)
        if index % 2
        else _SPACE_AROUND_SYMBOL_PATTERN.sub(r"\1", segment).strip()
        for index, segment in enumerate(segments)
    ]
