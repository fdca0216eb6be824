"""Parsing of a typed list of numbers, which rejects the separators that have two readings."""

import re

from probgen.errors import ErrorCode, ProbgenError
from probgen.services.editor.problem_schema import parse_number_input

_OUTSIDE_PARENTHESES = r"(?![^()]{0,200}\))"
_SEPARATOR = re.compile(rf"[;\n\r\t]|,(?=[\s;]|$){_OUTSIDE_PARENTHESES}")
_COMMA = re.compile(f",{_OUTSIDE_PARENTHESES}")
_NUMERIC_TOKEN = re.compile(r"[-+−]?[$€£]?[\d.,][-+−$€£\d.,eE%]*")
_SPACE_GROUPING = re.compile(r"(?<![\d.])\d{1,3} \d{3}(?!\d)")
_ZERO_GROUP = re.compile(r"\d[ ,]0\d\d(?!\d)")
_COMMA_GROUPING = re.compile(r"(?<![\d.])\d{1,2},\d{3}(?!\d)|\d,0\d")
_POINT_GROUPING = re.compile(r"(?<![\d.])[1-9]\d{0,2}(?:\.\d{3})+(?![\d.])")
_GROUPED_DECIMAL_COMMA = re.compile(r"[^\d.,]*[1-9]\d{0,2}(?:\.\d{3})+,\d+%?")
_DECIMAL_COMMA = re.compile(r"[^.,]*\d,\d+%?")


def parse_number_list(text: str) -> list[int | float | str]:
    """Return the items of `text`. An item that is not a number is returned as text.

    Items are separated by commas, semicolons, spaces or line breaks. A decimal comma needs
    semicolons between the items. Raise ProbgenError if a separator may be part of a number, or
    if a percent sign may apply to several numbers.
    """
    text = re.sub(r"(?<=\d) %", "%", re.sub(r"[^\S\n\r\t]+", " ", text)).strip(" \t\r\n,;")
    has_punctuation = bool(re.search(r";|,\s", text))
    items: list[str] = []
    for chunk in filter(None, map(str.strip, _SEPARATOR.split(text))):
        tokens = chunk.split()
        if not all(map(_NUMERIC_TOKEN.fullmatch, tokens)):
            items += _COMMA.split(chunk) if not re.search(r"\d,\d", chunk) else [chunk]
            continue
        if _ZERO_GROUP.search(chunk) or (has_punctuation and _SPACE_GROUPING.search(chunk)):
            raise _create_ambiguity_error(chunk)
        for token in tokens:
            items += _split_token(token, has_semicolons=";" in text)
    items = list(filter(None, map(str.strip, items)))
    _validate_notation([item for item in items if _NUMERIC_TOKEN.fullmatch(item)])
    return list(map(parse_number_input, items))


def _validate_notation(tokens: list[str]) -> None:
    """Raise ProbgenError if `tokens` mix percentages with plain numbers, or decimal separators."""
    percentage = next((token for token in tokens if token.endswith("%")), "")
    plain = next((token for token in tokens if "%" not in token and token.strip("0.,")), "")
    if percentage and plain:
        raise ProbgenError(
            '"{percentage}" has a % sign and "{plain}" has none. Put % after every number, or '
            "after none.",
            ErrorCode.AMBIGUOUS_INPUT,
            percentage=percentage[:40],
            plain=plain[:40],
        )
    grouped = next(filter(_POINT_GROUPING.search, tokens), "")
    if grouped and any("," in token for token in tokens):
        raise ProbgenError(
            '"{text}" is ambiguous in a list with decimal commas. Write each number without '
            "thousands separators, and with the same decimal separator.",
            ErrorCode.AMBIGUOUS_INPUT,
            text=grouped[:40],
        )


def _split_token(token: str, *, has_semicolons: bool) -> list[str]:
    """Return the numbers in `token`, which has no spaces."""
    is_decimal = bool(_DECIMAL_COMMA.fullmatch(token))
    if is_decimal and has_semicolons and not isinstance(parse_number_input(token), str):
        return [token]
    # In a list with semicolons, any other comma may be a decimal or a thousands separator.
    if (
        is_decimal
        or (has_semicolons and "," in token)
        or _COMMA_GROUPING.search(token)
        or _GROUPED_DECIMAL_COMMA.fullmatch(token)
    ):
        raise _create_ambiguity_error(token)
    return token.split(",")


def _create_ambiguity_error(text: str) -> ProbgenError:
    return ProbgenError(
        '"{text}" may be one number or several. Put a comma and a space between numbers, and '
        "write each without separators, such as 1200, 0.5, 98.",
        ErrorCode.AMBIGUOUS_INPUT,
        text=text[:40],
    )
