"""A scenario's numeric variable, and the formatting of its values with units."""

import re
from collections.abc import Iterable
from math import inf
from typing import Annotated, Any

from msgspec import Meta, Struct

from probgen.engine.numeric.exact import Real
from probgen.engine.numeric.rounding import Numeral
from probgen.topics.common.base.heading_phrases import format_variable_name

NumberTemplate = Annotated[str, Meta(pattern="#", description="with # standing for the number")]
RangeBound = Annotated[float, Meta(ge=-1e7, le=1e7)]
ZERO, ONE = Numeral(Real.of(0), 0), Numeral(Real.of(1), 0)
CHANGE_TEMPLATES = {"": ("# unit", "# units"), "%": ("# percentage point", "# percentage points")}
SCALES = {
    "thousand": "000 000s 1000 1000s 1,000 1,000s k thousand thousands",
    "million": "m mn million millions",
    "billion": "bn billion billions",
}
SCALED_UNIT_PATTERN = re.compile(
    r"(?:in )?(?=.*[$£€0]|\w{7})([$£€])? ?['’]?"
    rf"({'|'.join(' '.join(SCALES.values()).split())})(?: (?:of )?([$£€]))?",
    re.IGNORECASE,
)


class UnitConversion(Struct, frozen=True, kw_only=True):
    """An alternative unit of a variable, with its conversion factor."""

    amount: NumberTemplate
    factor: Annotated[int, Meta(ge=2)]


class ScenarioVariable(Struct, frozen=True, kw_only=True):
    """A numeric variable of a scenario, with its unit, resolution and range."""

    name: str
    label: str
    unit: str = ""
    amount: tuple[NumberTemplate, NumberTemplate] = ("#", "#")
    change: tuple[NumberTemplate, NumberTemplate] | None = None
    counts: str = ""
    """The singular noun that the variable counts, as in "each additional stop"."""
    resolution: Annotated[float, Meta(ge=0.001, le=1e5)] = 1
    range: tuple[RangeBound, RangeBound]
    bounds: tuple[float, float] = (-inf, inf)
    convert: UnitConversion | None = None

    def __post_init__(self) -> None:
        if not self.bounds[0] <= self.range[0] <= self.range[1] <= self.bounds[1]:
            raise ValueError("range must run from low to high, inside bounds")

    @property
    def heading(self) -> str:
        """The label, followed by any unit in parentheses."""
        return f"{self.label} ({self.unit})" if self.unit else self.label

    def is_within_bounds(self, value: Real) -> bool:
        """Return whether `value` lies within `bounds`, inclusive."""
        return self.bounds[0] <= float(value) <= self.bounds[1]

    def format_amount(self, number: Numeral) -> str:
        """Return `number` formatted with the variable's unit."""
        return format_with_unit(self.amount, number)

    def format_change(self, number: Numeral) -> str:
        """Return the absolute value of the difference `number`, formatted with its unit."""
        return format_with_unit(self.change or self.amount, abs(number).limit_digits(4, 3))

    def format_result(self, number: Numeral) -> str:
        """Return the computed value `number` with limited digits and the variable's unit."""
        return self.format_amount(number.limit_digits(4, 4))

    def get_placeholders(self) -> dict[str, Any]:
        """Return the values of the variable's placeholders, by name."""
        return {
            "name": self.name,
            "in_unit": f" ({self.unit})" if self.unit else "",
            "amount": self.format_amount,
            "change": self.format_change,
            "result": self.format_result,
            "bare": self.name_without_article,
            "each": self.unit_increase_phrase,
            "one": self.format_change(ONE),
            "zero": self.format_amount(ZERO),
        }

    @property
    def name_without_article(self) -> str:
        """The variable's name for use without a preceding article."""
        return "the values" if self.name == "value" else self.name.removeprefix("value of ")

    @property
    def unit_increase_phrase(self) -> str:
        """The phrase for a one-unit increase, such as "each additional stop"."""
        if self.counts:
            return f"each additional {self.counts}"
        return f"each increase of {self.format_change(ONE)} in {self.name_without_article}"


def format_with_unit(templates: tuple[str, str], number: Numeral) -> str:
    """Return `number` substituted for "#" in `templates`, a (singular, plural) pair."""
    magnitude = abs(number).limit_digits()
    template = templates[magnitude != ONE]
    if re.fullmatch(r"[$£€]#", template) and magnitude.decimal_places == 1:
        magnitude = Numeral(magnitude.value, 2)
    # The space inside an amount must not break across lines.
    amount = template.replace("# ", "#\u00a0").replace("#", str(magnitude))
    return f"−{amount}" if number.value < 0 else amount


def format_percent(proportion: Numeral) -> str:
    """Return `proportion` as a percentage with at most 2 decimal places."""
    decimal_places = min(max(0, proportion.decimal_places - 2), 2)
    return f"{Numeral.from_value(proportion.value * 100, decimal_places).display_text}%"


def split_heading(heading: str) -> tuple[str, str]:
    """Return the label and the bracketed unit of `heading`. The unit may be empty."""
    match = re.fullmatch(r"(.+?)\s*[(\[](.+)[)\]]", heading)
    return (match[1], match[2]) if match else (heading, "")


def create_common_heading(headings: Iterable[str]) -> str:
    """Return the heading "Value", followed by the unit if all `headings` have the same unit."""
    unit, *other_units = {split_heading(heading)[1] for heading in headings}
    return f"Value ({unit})" if unit and not other_units else "Value"


def create_generic_variable(heading: str) -> ScenarioVariable:
    """Return a variable for the data file column with this `heading`."""
    label, unit = split_heading(heading)
    return ScenarioVariable(
        name=format_variable_name(label),
        label=label,
        unit=unit,
        amount=_create_unit_templates(unit.replace("#", "")),
        change=CHANGE_TEMPLATES.get(unit),
        range=(0, 0),
    )


def _create_unit_templates(unit: str) -> tuple[str, str]:
    if unit in ("", "%", "$", "£", "€"):
        return (f"#{unit}",) * 2 if unit in "%" else (f"{unit}#",) * 2
    if match := SCALED_UNIT_PATTERN.fullmatch(unit):
        word = next(
            word for word, spellings in SCALES.items() if match[2].lower() in spellings.split()
        )
        return (f"{match[1] or match[3] or ''}# {word}",) * 2
    if not unit[0].isalpha() and unit[0] not in "°‰/":
        return (f"# (in {unit})",) * 2
    singular = unit[:-1] if re.fullmatch(r"[a-z]{2,}[^eisu]s|miles|minutes|degrees", unit) else unit
    return f"# {singular}", f"# {unit}"
