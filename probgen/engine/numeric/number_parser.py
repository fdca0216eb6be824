"""Parsing of manually entered and spreadsheet-exported number formats."""

import re
from collections.abc import Iterable
from decimal import Decimal
from typing import Literal

from probgen.errors import ErrorCode, ProbgenError
from probgen.model.plain_text import normalize_number_text as normalize_number_text

DecimalSeparator = Literal[".", ","]
DECIMAL_SEPARATORS: tuple[DecimalSeparator, DecimalSeparator] = (".", ",")
MAX_DIGITS = 40
MAX_EXPONENT = 20
_PLAIN_NUMBER_PATTERN = re.compile(r"-?[0-9]{1,15}(\.[0-9]{1,17})?")


def _compile_number_pattern(decimal_separator: str, group_separator: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?P<group>[{group_separator} '])\d{{3}}(?:(?P=group)\d{{3}})*"
    return re.compile(
        rf"'?(?P<open>\()?(?P<sign>[-+]?) ?[$£€¥]? ?(?P<late_sign>-?)"
        rf"(?P<whole>{grouped}|\d*)(?:[{decimal_separator}](?P<part>(?:\d{{3}} )+\d{{1,3}}|\d*))?"
        r"(?:[eE](?P<power>[-+]?\d{1,3}))?"
        r" ?[%$£€¥]?(?(open)\))",
        re.ASCII,
    )


_PATTERNS = {".": _compile_number_pattern(".", ","), ",": _compile_number_pattern(",", ".")}


def parse_numeral(text: str, decimal_separator: DecimalSeparator) -> Decimal | None:
    """Parse `text` with the given `decimal_separator`. Return None if it is not a number.

    A currency or percent sign is ignored as a unit. Parentheses denote a negative number.
    """
    if decimal_separator == "." and _PLAIN_NUMBER_PATTERN.fullmatch(text):
        return Decimal(text)
    match = len(text) <= MAX_DIGITS and _PATTERNS[decimal_separator].fullmatch(
        normalize_number_text(text)
    )
    if not match or not (match["whole"] or match["part"]):
        return None
    negation_flags = [match["open"], match["sign"] == "-", match["late_sign"]]
    integer_digits = re.sub(r"\D", "", match["whole"])
    fraction_digits = (match["part"] or "0").replace(" ", "")
    sign = "-" if any(negation_flags) else ""
    number = Decimal(f"{sign}0{integer_digits}.{fraction_digits}e{match['power'] or 0}")
    is_valid = sum(map(bool, negation_flags)) < 2 and (
        not number or abs(number.adjusted()) <= MAX_EXPONENT
    )
    return number if is_valid else None


def parse_unambiguous_number(text: str, description: str) -> Decimal:
    """Parse `text` with either decimal separator.

    Raise a `ProbgenError` that names `description` if `text` is invalid or ambiguous.
    """
    separators: Iterable[DecimalSeparator] = DECIMAL_SEPARATORS if "," in text else (".",)
    candidates = {parse_numeral(text.strip(), separator) for separator in separators} - {None}
    if len(candidates) != 1 or (number := candidates.pop()) is None:
        raise ProbgenError(
            '{description} cannot be "{text}". Write a plain number, such as 1250.5.',
            ErrorCode.INVALID_VALUE,
            description=description,
            text=text[:40],
        )
    return number
