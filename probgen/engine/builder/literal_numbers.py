"""Matching of literal numbers in an instructor's text to quantities that vary by version."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence

from msgspec import Struct

from probgen.engine.content.markdown_syntax import PLACEHOLDER

MIN_SIGNIFICANT_DIGITS = 2
UNIT_MATCH_MARGIN = 0.25
"""How far outside a quantity's range, as a fraction, a number with its unit may lie."""
NUMBER_WORDS = {
    word: str(number)
    for words, numbers in (
        ("one two three four five six seven eight nine ten eleven twelve", range(1, 13)),
        ("thirteen fourteen fifteen sixteen seventeen eighteen nineteen twenty", range(13, 21)),
        ("thirty forty fifty sixty seventy eighty ninety", range(30, 100, 10)),
    )
    for word, number in zip(words.split(), numbers, strict=True)
}
STATISTIC_NAMES = {
    "mean": r"mu|(\w+_)?mean\d?",
    "average": r"mu|(\w+_)?mean\d?",
    "deviation": r"sigma|s[xy]?|(\w+_)?sd\d?",
    "sd": r"sigma|s[xy]?|(\w+_)?sd\d?",
    "slope": "slope",
    "intercept": "intercept",
    "correlation": "r",
    "margin of error": "margin",
}
"""A regular expression for the quantity names of each statistic, by its English name."""
_TOKEN = re.compile(
    rf"(?P<currency>\$?)(?<![\w.^])(?P<digits>\d*\.\d+|\d+|(?:{'|'.join(NUMBER_WORDS)})\b)"
    r" ?(?P<unit>%|per ?cent|°|[^\W\d]+)?",
    re.IGNORECASE,
)
_STATISTIC = re.compile(
    rf"\b({'|'.join(STATISTIC_NAMES)})(?:(?: \w+){{0,2}}? (?:is|of|was|=)|,)?(?: about)? [−-]?$",
    re.IGNORECASE,
)
_SYMBOL = re.compile(r"(\S+) ?[=≈] ?[−-]?$")
_SAMPLING = re.compile(r"\b(sample of|chose|(choose|pick|select|sample|survey)(s|e?d)?) $")
_REFERENCE = re.compile(
    r"\b(chapter|section|page|formula|equation|table|figure|exercise|example|lecture|week|step"
    r"|problem|question) $",
    re.IGNORECASE,
)
_LEVEL = re.compile(r" (level|significance|confidence|condition)")
"""The words after a percentage that `stated_settings` validates, or that is a convention."""
_CONNECTIVES = {"to", "and", "of", "for", "with", "from", "do", "is", "x"}
_SIZE_NAME = re.compile(r"(n|count)\d?")


class NumberLiteral(Struct, frozen=True):
    """A number literal in text, with its unit and the text that precedes it."""

    text: str
    magnitude: float
    decimal_places: int
    unit: str
    """The singular form of the following word, "%", "$", or "" if there is no unit."""
    prefix: str
    """The text that precedes the number."""

    def matches_value(self, value: float) -> bool:
        """Return whether the literal equals `value`, exactly, rounded or as a percentage."""
        digit_count = len(f"{self.magnitude:.{self.decimal_places}f}".replace(".", "").lstrip("0"))
        is_rounded = digit_count >= MIN_SIGNIFICANT_DIGITS and self.is_decimal_or_percentage
        tolerance = 0.5001 * 10**-self.decimal_places if is_rounded else 1e-9
        return any(
            abs(abs(scaled_value) - self.magnitude) < tolerance
            for scaled_value in self._list_scaled_values(value)
        )

    def is_within_range(self, values: Collection[float], margin: float = 0) -> bool:
        """Return whether it is in the range of `values` widened by the fraction `margin`."""
        magnitudes = [
            abs(scaled_value)
            for value in values
            for scaled_value in self._list_scaled_values(value)[-1:]
        ]
        return (1 - margin) * min(magnitudes) <= self.magnitude <= (1 + margin) * max(magnitudes)

    @property
    def is_decimal_or_percentage(self) -> bool:
        """Whether the literal has decimal places or a percent sign."""
        return self.decimal_places > 0 or self.unit == "%"

    def _list_scaled_values(self, value: float) -> list[float]:
        return [value, 100 * value] if self.unit == "%" and 0 <= value <= 1 else [value]


class QuantitySamples(Struct, frozen=True):
    """The values of one quantity in several versions, with version A's first."""

    values: Sequence[float]
    symbol: str
    units: Collection[str]

    @property
    def can_be_percentage(self) -> bool:
        """Whether the quantity is printed with % or always lies from 0 to 1."""
        return "%" in self.units or all(0 <= value <= 1 for value in self.values)


def parse_literal_numbers(text: str) -> Iterator[NumberLiteral]:
    """Yield the literal numbers of Markdown or printed text, outside its placeholders.

    References ("page 25"), levels and counts of decimal places are skipped.
    """
    text = re.sub(r"\$([^$\s][^$]*)\$(?!\d)", r"\1", " ".join(PLACEHOLDER.sub("…", text).split()))
    text = re.sub(r"(?<=\d)(,|\{,\})(?=\d{3})", "", text)
    for match in _TOKEN.finditer(text):
        digits = NUMBER_WORDS.get(match["digits"].lower(), match["digits"])
        unit = re.sub(r"per ?cent", "%", (match["unit"] or "").lower())
        is_level = unit == "%" and _LEVEL.match(text, match.end())
        is_reference = _REFERENCE.search(text, 0, match.start())
        if not (is_level or is_reference or unit in ("decimal", "d", "dp", "significant")):
            unit = match["currency"] or ("" if unit in _CONNECTIVES else unit.removesuffix("s"))
            decimal_places = len(digits.partition(".")[2])
            yield NumberLiteral(
                match["digits"], float(digits), decimal_places, unit, text[: match.start()]
            )


def match_quantity(
    number: NumberLiteral, quantities: Mapping[str, QuantitySamples], likely_names: Collection[str]
) -> str:
    """Return the name of the varying quantity that `number` represents, or "".

    A quantity matches if its symbol or its statistic's name precedes `number`, or if `number`
    equals its value in version A, which a preview shows. A quantity in `likely_names` also
    matches if `number` is a plausible value for another version.
    """
    for name, samples in quantities.items():
        if _is_preceded_by_quantity_name(number, name, samples):
            return name
    distinctive = {
        name: samples
        for name, samples in quantities.items()
        if number.magnitude >= 10
        or number.is_decimal_or_percentage
        or (number.magnitude > 2 and name == "n")
    }
    for name, samples in distinctive.items():
        if number.matches_value(samples.values[0]):
            return name
    likely = {
        name: samples
        for name, samples in distinctive.items()
        if name in likely_names and (number.unit != "%" or samples.can_be_percentage)
    }
    for name, samples in likely.items():
        is_plausible = (
            number.is_decimal_or_percentage or not number.unit or _SIZE_NAME.fullmatch(name)
        )
        if is_plausible and any(map(number.matches_value, samples.values)):
            return name
    for name, samples in likely.items():
        is_in_range = number.is_decimal_or_percentage and number.is_within_range(samples.values)
        has_unit = number.unit != "%" and number.unit in samples.units
        if is_in_range or (has_unit and number.is_within_range(samples.values, UNIT_MATCH_MARGIN)):
            return name
    return ""


def is_sample_size(number: NumberLiteral, cases: str) -> bool:
    """Return whether `number` is a sample size, as in "we chose 12" or "12 branches"."""
    noun = cases.split()[-1].lower().removesuffix("s")
    return not number.is_decimal_or_percentage and (
        number.unit == noun or bool(_SAMPLING.search(number.prefix))
    )


def _is_preceded_by_quantity_name(
    number: NumberLiteral, name: str, samples: QuantitySamples
) -> bool:
    if symbol := _SYMBOL.search(number.prefix):
        return _strip_markup(symbol[1]) in (_strip_markup(name), _strip_markup(samples.symbol))
    statistic = _STATISTIC.search(number.prefix)
    is_value = (
        number.magnitude > 1 or number.is_decimal_or_percentage
    )  # "a slope of 0" is a hypothesis
    return bool(
        statistic and is_value and re.fullmatch(STATISTIC_NAMES[statistic[1].lower()], name)
    )


def _strip_markup(symbol: str) -> str:
    return re.sub(r"[\W_]", "", symbol).lower() or symbol
