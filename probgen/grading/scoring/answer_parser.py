"""Parses a student's typed answer as a number."""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache

from probgen.answer_kinds.base import AmbiguousAnswerError
from probgen.engine.numeric.exact import Real
from probgen.engine.numeric.number_parser import parse_numeral
from probgen.engine.numeric.spreadsheet_dates import (
    find_source_integer_pairs,
    is_date_text,
    parse_serial_date,
)
from probgen.model.plain_text import normalize_number_text

MAX_ANSWER_LENGTH = 80
_PLAIN_NUMBER_PATTERN = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.([0-9]{1,2}|[0-9]{4,15}))?")
"""It excludes exactly three decimals, where the point may be a thousands separator."""
_VULGAR_FRACTION_PATTERN = re.compile("[¼-¾⅐-⅞]")
_PREFIX_PATTERN = re.compile(
    r"^[^=≈<>]*(?:=[^=≈<>]*)?[=≈]\s*|^(?:about|approx\w*\.?|roughly|~)\s*", re.I
)
_NUMBER_AND_UNIT_PATTERN = re.compile(
    r"(.*?[\d.)])\s*([%$£€¥]|°?[^\W\d_](?:[^\d=<>+,;?]*|[^\d=<>+,;?]*m[23])|°)?"
)
_FRACTION_PATTERN = re.compile(r"(?:(-?)(\d+) )?([^/]+?) ?/ ?([^/]+)")
_NON_UNIT_PATTERN = re.compile(
    r"\b(or|to|not|[xyi]|pi|π|less|more|fewer|minus|neg\w*|below|above|under|over|up|down|lower"
    r"|higher|(in|de)creas\w*|drop\w*|fall\w*|ris\w*|loss|gain|smaller|greater)\b",
    re.I,
)
_SCALE_WORD_PATTERN = re.compile(r"(k|thousands?|hundreds?|millions?|billions?)\b", re.I)
_SPREADSHEET_ERROR_PATTERN = re.compile(r"#+|#[^\s#]{2,16}|(Err|Fehler):\d{3}")


@dataclass(frozen=True)
class ParsedNumber:
    """The value of a typed number, with any alternative interpretation."""

    value: Real
    alternative_value: Real | None = None
    """Another possible interpretation, which matters only if it is the correct answer."""
    is_scaled: bool = False
    """Whether a word such as "thousand" follows, which may be the question's unit."""


def check_not_converted_by_spreadsheet(text: str) -> None:
    """Raise AmbiguousAnswerError if a spreadsheet turned `text` into a date or an error."""
    if _SPREADSHEET_ERROR_PATTERN.fullmatch(text):
        raise AmbiguousAnswerError("a spreadsheet shows an error in place of what was typed")
    if is_date_text(text):
        raise AmbiguousAnswerError("a spreadsheet may have turned it into a date")


def list_possible_original_values(answer: str) -> list[Real]:
    """Return the numbers that a spreadsheet could have converted to the integer `answer`.

    With a decimal comma, 1.750 becomes 1750, and 1.5 becomes a date with serial number 46508.
    """
    values = [Real.of(answer) / 1000] if re.fullmatch(r"-?[1-9][0-9]{3,5}", answer) else []
    if parse_serial_date(answer):
        for first, second in find_source_integer_pairs(answer):
            values += [Real.of(f"{first}.{second}"), Real.of(f"{first}.{second:02}")]
            if second:
                values.append(Real.of(first) / second)
    return values


@lru_cache(maxsize=65536)
def parse_number_answer(answer: str, *, is_proportion: bool) -> ParsedNumber:
    """Parse `answer` as one number, or raise AmbiguousAnswerError.

    A percent sign divides the value by 100 if `is_proportion`, and is otherwise a unit.
    """
    if _PLAIN_NUMBER_PATTERN.fullmatch(answer):
        return ParsedNumber(Real.of(answer))
    text = _VULGAR_FRACTION_PATTERN.sub(
        lambda fraction_match: f" {unicodedata.normalize('NFKC', fraction_match[0])}",
        answer[: MAX_ANSWER_LENGTH + 1],
    )
    text = " ".join(normalize_number_text(" ".join(text.replace("⁄", "/").split())).split())
    check_not_converted_by_spreadsheet(text)
    text = _PREFIX_PATTERN.sub("", text).removesuffix(".")
    match = len(answer) <= MAX_ANSWER_LENGTH and _NUMBER_AND_UNIT_PATTERN.fullmatch(text)
    if not match or _NON_UNIT_PATTERN.search(unit := match[2] or "") or unit[:1].isnumeric():
        raise AmbiguousAnswerError("it is not one number")
    if fraction := _FRACTION_PATTERN.fullmatch(match[1]):
        sign, integer_part, numerator, denominator = fraction.groups()
        if not (divisor := _parse_decimal(denominator).value):
            raise AmbiguousAnswerError("it divides by zero")
        value = _parse_decimal(numerator).value / divisor + int(integer_part or 0)
        parsed = ParsedNumber(-value if sign else value)
    else:
        parsed = _parse_decimal(match[1])
    if unit.lower() in ("%", "percent", "per cent") and is_proportion:
        return ParsedNumber(parsed.value / 100, parsed.value)
    return ParsedNumber(
        parsed.value, parsed.alternative_value, bool(_SCALE_WORD_PATTERN.match(unit))
    )


def count_typed_decimals(answer: str, *, is_proportion: bool) -> int:
    """Return the decimal places of `answer`, including trailing zeros, or 0 if not a decimal."""
    match = re.fullmatch(r"[^\d]*\d*[.,](\d+)([^\d]*(?:m[23])?)", _PREFIX_PATTERN.sub("", answer))
    if not match:
        return 0
    is_percentage = is_proportion and re.search(r"%|per ?cent", match[2], re.I)
    return len(match[1]) + (2 if is_percentage else 0)


def _parse_decimal(text: str) -> ParsedNumber:
    if text.startswith("("):
        # Parentheses denote a negative number in accounting only, so they are ambiguous.
        raise AmbiguousAnswerError("its brackets could mean a minus sign")
    point_value, comma_value = (parse_numeral(text, separator) for separator in (".", ","))
    if point_value is None:
        if comma_value is None:
            raise AmbiguousAnswerError("it is not one number")
        return ParsedNumber(Real.of(comma_value))
    if comma_value in (None, point_value):
        return ParsedNumber(Real.of(point_value))
    if "," in text:
        raise AmbiguousAnswerError("its comma could mark decimals or thousands")
    return ParsedNumber(Real.of(point_value), Real.of(comma_value or 0))
