"""Detection of valid input in a problem file that is unlikely to print what was meant.

The functions take unvalidated TOML values, so that the editor can apply them to unfinished files.
"""

import re
from collections.abc import Iterator
from typing import Any

from probgen.errors import Message, PerInterfaceMessage
from probgen.inputs.toml_file import iter_strings, normalize_key

MAX_PROPORTION = 2
"""Above 1, since 150% is stored as 1.5."""
PART_LIST_KEYS = ("accept", "distractors")
_PERCENT_SUFFIX = r"\$?\s?(?:\\,)?(?:\\?%|per ?cent\b)"
_PERCENT_PLACEHOLDER = re.compile(r"\{\{\s*=?(\w+)(\|percent)?\s*\}\}" + _PERCENT_SUFFIX)
_PROBABILITY_FORMULA = re.compile(
    r"(?:1 ?- ?)?(?:2 ?\* ?)?(?:\w+_tail|z_below|binom_pmf|binom_cdf)"
    r"\([^()]*(?:\([^()]*\)[^()]*)*\)"
)
_MATHS_OR_PARENTHESES = re.compile(r"\$[^$]*\$|\([^()]*\)")


def iter_file_warnings(table: dict[str, Any]) -> Iterator[str | Message]:
    """Yield each warning on the problem file `table`, which has passed schema validation."""
    yield from list_percent_warnings(table, table)
    sections = _normalize_keys(table)
    item_lists = [
        _normalize_keys(entry).get("choose", entry) for entry in sections.get("words", {}).values()
    ]
    for part in map(_normalize_keys, sections.get("part", ())):
        item_lists += map(part.get, PART_LIST_KEYS)
    yield from filter(None, map(describe_unsplit_item, item_lists))


def describe_unsplit_item(items: Any) -> PerInterfaceMessage | None:
    """Return a warning if the list `items` has one string, which looks like several items."""
    item = items[0] if isinstance(items, list) and len(items) == 1 else None
    if isinstance(item, str) and re.search(
        r"(?<!\d)[,;]|[,;](?!\d)", _MATHS_OR_PARENTHESES.sub("", item)
    ):
        return PerInterfaceMessage(
            '"{item}" counts as one item. For several, put each in its own quotes.',
            "“{item}” counts as one item. For several, put each on its own line.",
            item=item,
        )
    return None


def list_percent_warnings(table: dict[str, Any], value: Any) -> list[str]:
    """Return a warning for each placeholder in `value` that a percent sign wrongly follows.

    `table` is the problem file that defines the placeholders' names.
    """
    matches = (
        match for _, source in iter_strings(value) for match in _PERCENT_PLACEHOLDER.findall(source)
    )
    warnings = []
    for name, percent_filter in dict.fromkeys(matches):
        placeholder = f"{{{{{name}|percent}}}}"
        if percent_filter:
            warnings.append(
                f"{placeholder} prints its own % sign, so the sheet has two. Remove the second."
            )
        elif _is_proportion(table, name):
            warnings.append(
                f"{{{{{name}}}}}% prints a proportion such as 0.25 as 0.25%. Write {placeholder}, "
                "without the % sign, to print 25%."
            )
    return warnings


def _normalize_keys(table: Any) -> dict[str, Any]:
    """Return `table` with normalized keys, or {} if it is not a table."""
    items = table.items() if isinstance(table, dict) else ()
    return {normalize_key(key): value for key, value in items}


def _find_definition(table: dict[str, Any], name: str) -> dict[str, Any]:
    """Return the given or formula `name` as a table, or {} if it is undefined."""
    for section in map(_normalize_keys(table).get, ("givens", "formulas")):
        if isinstance(section, dict) and name in section:
            entry = section[name]
            short_key = "values" if isinstance(entry, list) else "formula"
            return _normalize_keys(entry) or {short_key: entry}
    return {}


def _is_proportion(table: dict[str, Any], name: str, visited_names: tuple[str, ...] = ()) -> bool:
    """Return whether `name` is a probability or is drawn from small fractions.

    A name that a formula divides by 100 is a percentage.
    """
    division = re.compile(rf"\b{name} ?(?:/ ?100|\* ?0?\.01)\b")
    if name in visited_names or any(division.search(text) for _, text in iter_strings(table)):
        return False
    entry = _find_definition(table, name)
    if isinstance(formula := entry.get("formula"), str):
        if complement := re.fullmatch(r"(?:1 ?- ?)?(\w+)", formula):
            return _is_proportion(table, complement[1], (*visited_names, name))
        return bool(_PROBABILITY_FORMULA.fullmatch(formula))
    keys = ("range", "choose", "values", "normal", "skewed")
    items = next((entry[key] for key in keys if isinstance(entry.get(key), list)), [formula])
    items = items[:1] if entry.keys() & {"normal", "skewed"} else items
    numbers = [abs(item) for item in items if isinstance(item, int | float)]
    return bool(numbers) and min(numbers) < 1 and 0 < max(numbers) <= MAX_PROPORTION
