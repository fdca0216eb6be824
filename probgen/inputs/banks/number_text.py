"""Parsing of a numerical answer that an instructor types in a list or table."""

import re
from collections.abc import Sequence
from decimal import ROUND_HALF_UP, Decimal

from msgspec.structs import replace

from probgen.inputs.banks.questions import NumberRange

MIN_ROUNDED_DIGIT_COUNT = 2
"""A decimal with fewer significant digits, such as 0.5, is exact: 0.46 must not match it."""
MIN_UNROUNDED_DIGIT_COUNT = 10
"""A decimal with this many significant digits is the unrounded result of a formula."""
REQUIRED_DIGIT_COUNT, REQUIRED_DECIMAL_PLACES = 3, 2
"""The precision that a student must give for an unrounded value."""
_DECIMAL = r"(?:(?:[1-9]\d{0,2}(?:,\d{3}){1,4}|\d{1,15})(?:\.\d{1,20})?|\.\d{1,20})"
_APPROXIMATELY = r"(?:about|approx(?:imately|\.)?|roughly|rounded|[≈~])"
_UNIT = (
    r"°[CF]?|(?:[kcm]?m|[km]?g|m?l|in|ft|mi|yd|lb|oz|s|sec|min|hr|mph|feet|people|children)"
    r"|(?!(?:ten|hundred|thousand|[mb]illion|\w+th|third|quarter|halve|tail|side)s)[a-z]{2,}s"
)
_NUMBER = re.compile(
    rf"""(?:(?P<symbol>[^\s=<>≤≥!]{{1,8}})\ ?[=≈]\ ?|{_APPROXIMATELY}\ ?)?
    (?P<sign>[-+]?)(?P<currency>\\?[$€£])?
    (?:(?P<numerator>\d{{1,15}})\ ?/\ ?(?P<denominator>[1-9]\d{{0,14}})
      |(?P<decimal>{_DECIMAL}(?:e[-+]?\d\d?)?))
    (?:\ ?(?P<percent>%|per\ ?cent)|\ (?:{_UNIT})|°[CF]?|[kcm]m|kg)?
    (?:\s*(?:±|\+/?-)\s*(?P<tolerance>{_DECIMAL})(?P<tolerance_percent>%)?)?
    (?:\ \({_APPROXIMATELY}\))?\.?""",
    re.IGNORECASE | re.VERBOSE,
)
_ALTERNATIVE_SEPARATOR = re.compile(r",? or |,? \(?(?:also )?accept |; | \(or ", re.IGNORECASE)
_EQUATION_REQUEST = re.compile(r"\b(?:hypothes[ie]s|equation|null|alternative)\b", re.IGNORECASE)
MAX_ROUNDING_DIFFERENCE = Decimal("0.03")
"""The relative difference up to which two listed numbers are roundings of one answer."""
MAX_INTERVAL_TOLERANCE = Decimal("0.01")
"""In a question on intervals, a larger relative tolerance may be the margin of error."""
_PLUS_MINUS = re.compile(r"±|\+/?-")
_INTERVAL = re.compile(
    r"\b(?:intervals?|(?-i:CI)|margin|plus or minus|plausible|uncertainty)\b|±", re.IGNORECASE
)
_SINGLE_VALUE_REQUEST = re.compile(
    r"\b(?:find|what is|compute|calculate|give) (?:the|its) "
    r"(?:upper|lower|width|critical|margin|standard error|sample size)\b",
    re.IGNORECASE,
)
AMBIGUOUS_COMMA_PATTERN = re.compile(r"[-+−]?[1-9]\d{0,2},\d{3}")
"""A number whose comma may separate thousands or decimals."""


def _compute_half_unit(decimal_places: int) -> Decimal:
    return Decimal(5).scaleb(-decimal_places - 1)


def _infer_range(value: Decimal, is_fraction: bool) -> NumberRange:
    """Return the range of a `value` that has no stated tolerance."""
    _, digits, exponent = value.as_tuple()
    decimal_places, radius = -int(exponent), Decimal(0)
    required_places = max(REQUIRED_DECIMAL_PLACES, REQUIRED_DIGIT_COUNT - 1 - value.adjusted())
    is_unrounded = is_fraction or len(digits) >= MIN_UNROUNDED_DIGIT_COUNT
    if is_unrounded and decimal_places > required_places:
        value = value.quantize(Decimal(1).scaleb(-required_places - 1), ROUND_HALF_UP)
        radius = _compute_half_unit(required_places)
    elif not is_fraction and decimal_places > 0 and len(digits) >= MIN_ROUNDED_DIGIT_COUNT:
        radius = _compute_half_unit(decimal_places)
    return NumberRange(value, value - radius, value + radius)


def _parse_alternative(text: str, stem: str) -> list[NumberRange]:
    """Return the range of the number `text`, and that of its proportion if it is a percentage."""
    match = _NUMBER.fullmatch(re.sub("[−–]", "-", text))
    if not match or (match["symbol"] and _EQUATION_REQUEST.search(stem)):
        return []
    if match["numerator"]:
        value = Decimal(match["sign"] + match["numerator"]) / Decimal(match["denominator"])
    elif AMBIGUOUS_COMMA_PATTERN.fullmatch(match["decimal"]) and not match["currency"]:
        return []
    else:
        value = Decimal(match["sign"] + match["decimal"].replace(",", ""))
    number = _infer_range(value, is_fraction=bool(match["numerator"]))
    if match["tolerance"]:
        radius = Decimal(match["tolerance"].replace(",", ""))
        if match["tolerance_percent"] and not match["percent"]:
            radius *= abs(value) / 100
        value = number.value if match["numerator"] and radius else value
        number = NumberRange(value, value - radius, value + radius)
    ranges = [number]
    if match["percent"] and value:
        value, low, high = (item.scaleb(-2) for item in (number.value, number.low, number.high))
        # The grader divides a typed percentage by 100 only if the first value is at most 1.
        ranges.insert(abs(number.value) > 1, NumberRange(value, low, high))
    if match["numerator"] or match["percent"]:
        ranges[0] = replace(ranges[0], feedback=(text,))
    return ranges


def is_interval_answer(answer: str, stem: str) -> bool:
    """Return whether the "±" in the number `answer` may be part of it, and not a tolerance."""
    if not _PLUS_MINUS.search(answer) or not _INTERVAL.search(stem):
        return False
    is_single_value = _SINGLE_VALUE_REQUEST.search(stem)
    return any(
        not is_single_value or item.high - item.value > abs(item.value) * MAX_INTERVAL_TOLERANCE
        for item in parse_number_ranges(answer, stem)
    )


def has_several_values(answers: Sequence[str]) -> bool:
    """Return whether `answers` list different numbers, as in "2; 6", with no "or" between them."""
    items = [
        parse_number_ranges(text.strip(), "") for answer in answers for text in answer.split(";")
    ]
    return all(items) and not all(
        any(
            abs(first.value - other.value) <= abs(first.value) * MAX_ROUNDING_DIFFERENCE
            for first in items[0]
            for other in ranges
        )
        for ranges in items[1:]
    )


def parse_number_ranges(answer: str, stem: str) -> list[NumberRange]:
    """Return the accepted ranges of `answer`, or [] unless each of its alternatives is a number.

    A decimal with no tolerance is a rounded value, so its range has every number that rounds to it.
    """
    if re.search(r"\((?:(?:also )?accept|or) ", answer, re.IGNORECASE):
        answer = answer.removesuffix(".").removesuffix(")")
    alternatives = [_parse_alternative(text, stem) for text in _ALTERNATIVE_SEPARATOR.split(answer)]
    return [number for ranges in alternatives for number in ranges] if all(alternatives) else []
