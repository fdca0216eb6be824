"""Detection of the dates into which a spreadsheet converts entered decimals and fractions.

German Excel shows 1.5 as "01. Mai", and English Excel shows 3/4 as "4-Mar". The conversion cannot
be reversed reliably, so callers flag such a cell for the instructor's review.
templates/html/numbers.js has the same month names and patterns.
"""

import re
from datetime import date, timedelta

from probgen.model.name_matching import normalize_text

# English, German, French, Spanish, Portuguese, Italian, Dutch and Nordic names, without accents.
MONTH_NAMES = (
    "january januar janner janvier enero janeiro gennaio januari",
    "february februar fevrier febrero fevereiro febbraio februari",
    "march marz mrz mars marzo marco maart mrt marts",
    "april avril abril aprile",
    "may mai mayo maio maggio mei maj",
    "june juni juin junio junho giugno",
    "july juli juillet julio julho luglio",
    "august aout agosto augustus augusti",
    "september septembre septiembre setembro settembre",
    "october oktober octobre octubre outubro ottobre",
    "november novembre noviembre novembro",
    "december dezember decembre diciembre dezembro dicembre desember",
)
MIN_ABBREVIATION_LENGTH = 3
SERIAL_EPOCH = date(1899, 12, 30)
SERIAL_RANGE = range(10_959, 55_153)
"""The day numbers of 1930 to 2050, which span the years that a two-digit year stands for."""
_DAY_AND_WORD = re.compile(r"([0-3]?[0-9])([-./ ]+)(?:de )?([^\W\d_]+)\.?")
_PADDED_DAY_AND_MONTH = re.compile(r"0[1-9] ?[./] ?[01][0-9]\.?|[0-3]?[0-9]/0[1-9]")
_WITH_YEAR = re.compile(r"[0-9]{1,4}([-./]) ?[0-9]{1,2}\1 ?[0-9]{1,4}( [0-9:]+)?")


def find_month(word: str) -> int | None:
    """Return the number of the month that `word` names or abbreviates, or None."""
    prefix = normalize_text(word)
    if len(prefix) >= MIN_ABBREVIATION_LENGTH:
        for month, names in enumerate(MONTH_NAMES, 1):
            if any(name.startswith(prefix) for name in names.split()):
                return month
    return None


def is_date_text(text: str) -> bool:
    """Return whether `text` is a date that a parser could mistake for a number or an expression."""
    if match := _DAY_AND_WORD.fullmatch(text):
        day, separator, word = match.groups()
        # An ordinal or zero-padded day identifies a date in languages that MONTH_NAMES lacks.
        is_formatted_day = "." in separator or re.fullmatch("0[1-9]", day) is not None
        return is_formatted_day or find_month(word) is not None
    return bool(_PADDED_DAY_AND_MONTH.fullmatch(text) or _WITH_YEAR.fullmatch(text))


def parse_serial_date(text: str) -> date | None:
    """Return the date for the spreadsheet serial number `text`, or None if it is not one."""
    if re.fullmatch("[0-9]{5}", text) and int(text) in SERIAL_RANGE:
        return SERIAL_EPOCH + timedelta(int(text))
    return None


def find_source_integer_pairs(text: str) -> set[tuple[int, int]]:
    """Return the integer pairs, as in 1.5 or 3/4, that a spreadsheet may convert to `text`."""
    if day := parse_serial_date(text):
        fields = [day.day, day.month, day.year]
    else:
        tokens = re.findall(r"[0-9]{1,4}|[^\W\d_]+", text[:40].removesuffix(" 00:00:00"))
        months = [month for month in map(find_month, tokens) if month]
        if not months and not is_date_text(text):
            return set()
        fields = [*(int(token) for token in tokens if token.isdecimal()), *months]
    return {
        (first % 100, second % 100)
        for first_index, first in enumerate(fields)
        for second_index, second in enumerate(fields)
        if first_index != second_index
    }


def is_converted_decimal(text: str, decimal: str) -> bool:
    """Return whether a spreadsheet may convert `decimal`, such as "1.5", to the date `text`."""
    match = re.fullmatch(r"([0-9]{1,2})\.([0-9]{1,2})", decimal)
    return match is not None and (int(match[1]), int(match[2])) in find_source_integer_pairs(text)
