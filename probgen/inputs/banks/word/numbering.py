"""Computation of Word's automatic list labels, which are not stored in the text."""

import re
from typing import NamedTuple
from xml.etree.ElementTree import Element

from probgen.inputs.banks.word.package import W, get_value, parse_integer

_ROMAN_UNITS = ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")


class _Level(NamedTuple):
    number_format: str
    template: str
    start: int
    never_restarts: bool
    style_id: str | None
    indent: int


class _ListDefinition(NamedTuple):
    counter_id: str
    """Lists with the same abstract definition continue each other's numbers."""
    levels: dict[int, _Level]
    start_overrides: dict[int, int]


def get_indent(properties: Element | None, default: int) -> int:
    """Return the left indent in the paragraph `properties`, in twentieths of a point."""
    indent = None if properties is None else properties.find(f"{W}ind")
    if indent is None:
        return default
    return parse_integer(indent.get(f"{W}left") or indent.get(f"{W}start"), default)


def _parse_levels(parent: Element) -> dict[int, _Level]:
    return {
        parse_integer(level.get(f"{W}ilvl")): _Level(
            get_value(level, "numFmt") or "decimal",
            (get_value(level, "lvlText") or "")[:40],
            parse_integer(get_value(level, "start"), 1),
            get_value(level, "lvlRestart") == "0",
            get_value(level, "pStyle"),
            get_indent(level.find(f"{W}pPr"), 0),
        )
        for level in parent.iter(f"{W}lvl")
    }


def _format_number(number: int, number_format: str) -> str:
    if number_format.endswith("Letter") and 0 < number <= 26 * 4:
        text = chr(ord("a") + (number - 1) % 26) * ((number + 25) // 26)
    elif number_format.endswith("Roman") and number < 40:
        text = "x" * (number // 10) + _ROMAN_UNITS[number % 10]
    else:
        return "" if number_format == "none" else str(number)
    return text.upper() if number_format.startswith("upper") else text


class ListNumbering:
    """The counters of a document's lists, which advance with each numbered paragraph."""

    def __init__(self, root: Element) -> None:
        abstracts = {
            element.get(f"{W}abstractNumId", ""): element
            for element in root.iterfind(f"{W}abstractNum")
        }
        ids_by_style = {get_value(element, "styleLink"): key for key, element in abstracts.items()}
        levels_by_id = {key: _parse_levels(element) for key, element in abstracts.items()}
        self._lists: dict[str, _ListDefinition] = {}
        self._counters: dict[str, dict[int, int]] = {}
        for element in root.iterfind(f"{W}num"):
            abstract_id = get_value(element, "abstractNumId") or ""
            if style_id := get_value(abstracts.get(abstract_id), "numStyleLink"):
                abstract_id = ids_by_style.get(style_id, abstract_id)
            start_overrides = {
                parse_integer(override.get(f"{W}ilvl")): parse_integer(start, 1)
                for override in element.iterfind(f"{W}lvlOverride")
                if (start := get_value(override, "startOverride")) is not None
            }
            levels = levels_by_id.get(abstract_id, {}) | _parse_levels(element)
            definition = _ListDefinition(abstract_id, levels, start_overrides)
            self._lists[element.get(f"{W}numId", "")] = definition

    def advance_counter(
        self, list_id: str, level_text: str | None, style_id: str | None
    ) -> tuple[str, int]:
        """Count one paragraph of the list `list_id`, and return its label and its indent."""
        if not (definition := self._lists.get(list_id)):
            return "", 0
        levels, index = definition.levels, parse_integer(level_text)
        if level_text is None and style_id:
            index = next((key for key, level in levels.items() if level.style_id == style_id), 0)
        if not (level := levels.get(index)):
            return "", 0
        counters = self._counters.setdefault(definition.counter_id, {})
        # An override applies only to the first paragraph of its list at that level.
        next_number = counters.get(index, level.start - 1) + 1
        counters[index] = definition.start_overrides.pop(index, next_number)
        for deeper in [key for key in counters if key > index]:
            if deeper not in levels or not levels[deeper].never_restarts:
                del counters[deeper]
        if level.number_format == "bullet":
            return "•" if level.template.strip() else "", level.indent

        def format_placeholder(match: re.Match[str]) -> str:
            source = levels.get(int(match[1]) - 1, level)
            number = counters.get(int(match[1]) - 1, source.start)
            return _format_number(number, source.number_format)

        label = re.sub(r"%(\d)", format_placeholder, level.template).strip()
        return f"{label}." if re.fullmatch(r"[A-Za-z]|[\d.]*\d", label) else label, level.indent
