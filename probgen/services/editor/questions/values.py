"""Conversion between a problem file's TOML values and the values of its form fields.

A value that is not valid yet is stored as typed, so that it survives a reload or a restart.
"""

from typing import Any

from probgen.services.editor.forms.custom_parts import normalize_table_keys
from probgen.services.editor.questions.document import ProblemDocument, Row

PARAMETER_KEYS = {
    "range": ("low", "high"),
    "normal": ("mean", "sd"),
    "skewed": ("mean", "sd"),
    "binomial": ("trials", "chance"),
}
"""The form fields of each distribution that the file stores as a list of two."""
BLANK_GIVENS: dict[str, Any] = {
    "range": {"range": ["", ""]},
    "choose": {"choose": []},
    "normal": {"normal": ["", ""]},
    "skewed": {"skewed": ["", ""]},
    "binomial": {"binomial": ["", ""]},
    "formula": {"formula": ""},
    "when": {"when": {"": ""}},
    "fixed": "",
    "values": {"values": []},
}
NAME_TABLE_KEYS = {"symbol": "symbols", "heading": "table"}
"""The top-level table that stores each of these fields of a row, by the row's name."""


def expand_entry(row: Row, entry: Any) -> dict[str, Any]:
    """Return `entry` as a table with normalized keys, even if the file has its short form."""
    if isinstance(entry, dict):
        return normalize_table_keys(entry)
    if row.section == "givens":
        return {"values" if isinstance(entry, list) else "fixed": entry}
    return {"choose" if row.section == "words" else "formula": entry}


def read_row_values(document: ProblemDocument, row: Row | None) -> dict[str, Any]:
    """Return the value of each form field of `row`, or of the top level, by key."""
    if row is None:
        return normalize_table_keys(document.get_table(None))
    values = expand_entry(row, document.get_entry(row))
    if row.is_part:
        # A number part without a formula of its own asks for the formula that its id names.
        return {
            "formula": values.get("id"),
            "by_condition": isinstance(values.get("answer"), dict),
        } | values
    values |= {"name": row.name, "by_condition": "when" in values}
    for key, table_key in NAME_TABLE_KEYS.items():
        values[key] = document.get_section(table_key).get(row.name)
    if row.section == "givens":
        values["kind"] = kind = next((kind for kind in BLANK_GIVENS if kind in values), "range")
        if kind in PARAMETER_KEYS and isinstance(parameters := values.get(kind), list):
            values |= zip(PARAMETER_KEYS[kind], parameters, strict=False)
        elif kind in ("choose", "values") and isinstance(values[kind], list):
            values[kind] = ", ".join(map(str, values[kind]))
    return values
