"""The kinds of part that an instructor writes, in an exam file or in a problem file.

A new part has only blanks, which the engine rejects. Sample text is a field's placeholder.
"""

import secrets
from collections.abc import Collection, Sequence
from typing import Any

from probgen.inputs.exam.problem_values.warnings import PART_LIST_KEYS, describe_unsplit_item
from probgen.inputs.toml_file import normalize_key
from probgen.services.editor.forms.fields import FormField

NEW_PARTS: dict[str, dict[str, Any]] = {
    "number": {"prompt": "", "formula": ""},
    "choice": {"prompt": "", "options": [{"text": ""}] * 2},
    "multiple": {"prompt": "", "multiple": True, "options": [{"text": ""}] * 3},
    "short": {"prompt": "", "accept": []},
    "matching": {"prompt": "", "pairs": [["", ""]]},
    "written": {"prompt": "", "answer": ""},
}
PART_KIND_LABELS = {
    "number": "Number",
    "fixed": "Number",
    "choice": "Multiple choice",
    "multiple": "Select all",
    "short": "Short text",
    "matching": "Matching",
    "written": "Written",
    "expression": "Equation",
}
PART_KEYS_BY_KIND = {
    "number": "prompt formula places mistakes",
    "fixed": "prompt answer places mistakes",
    "choice": "prompt options",
    "multiple": "prompt options",
    "short": "prompt accept",
    "matching": "prompt pairs distractors",
    "written": "prompt answer marking",
    "expression": "prompt expression variables answer marking",
}
ADVANCED_PART_KEYS_BY_KIND = {
    "number": "tolerance room",
    "fixed": "tolerance room",
    "choice": "shuffle show",
    "multiple": "shuffle show",
    "short": "case_sensitive",
    "matching": "shuffle show",
    "written": "room",
    "expression": "",
}
PREVIEW_BLANK = "…"
_KINDS_BY_KEY = {
    "options": "choice",
    "pairs": "matching",
    "accept": "short",
    "expression": "expression",
    "formula": "number",
}
_REQUIREMENTS = {
    "prompt": "Type the question.",
    "formula": "Type the answer.",
    "expression": "Type the expression.",
    "answer": "Type the model answer.",
    "accept": "Type at least one accepted answer.",
}
_PLACEHOLDERS: dict[str, Any] = {
    "prompt": "What the student is asked",
    "formula": "Such as 2.5, or (score - mean) / sd",
    "answer": "What a full answer says",
    "accept": ["The answer", "Another spelling of it"],
    "solution": "How to reach the answer. Only the key prints it.",
}


def generate_part_id(used_ids: Collection[str]) -> str:
    """Return a random part id that is not in `used_ids`.

    A sequential id could be that of a removed part, to which other files may still refer.
    """
    while (part_id := f"answer_{100_000 + secrets.randbelow(900_000)}") in used_ids:
        pass
    return part_id


def describe_unsplit_line(lines: Any) -> str:
    """Return a warning if `lines` has one line, which looks like a list of several items, or ""."""
    warning = describe_unsplit_item(lines)
    return str(warning.page) if warning else ""


def normalize_table_keys(table: Any) -> dict[str, Any]:
    """Return `table` with normalized keys, or {} if it is not a table."""
    items = table.items() if isinstance(table, dict) else ()
    return {normalize_key(key): value for key, value in items}


def infer_part_kind(table: Any, default: str = "written") -> str:
    """Return the kind of the part `table` from the keys that it has, even if they are blank."""
    values = normalize_table_keys(table)
    if isinstance(values.get("answer"), int | float):
        return "fixed"
    kind = next((kind for key, kind in _KINDS_BY_KEY.items() if key in values), None)
    if kind == "choice" and values.get("multiple") is True:
        return "multiple"
    return kind or ("written" if "answer" in values else default)


def is_blank_part(table: Any, kind: str) -> bool:
    """Return whether `table` is a new part of `kind`, in which nothing has been typed."""
    values = normalize_table_keys(table)
    return {key: value for key, value in values.items() if key != "id"} == NEW_PARTS[kind]


def _is_blank(value: Any) -> bool:
    if isinstance(value, dict):
        return not value or any(map(_is_blank, value.values()))
    return value == [] or (isinstance(value, str) and not value.strip())


def _list_options(values: dict[str, Any]) -> list[dict[str, Any]]:
    options = values.get("options")
    is_valid = isinstance(options, list) and all(isinstance(option, dict) for option in options)
    return list(map(normalize_table_keys, options or ())) if is_valid else []


def list_part_requirements(table: Any) -> dict[str, str]:
    """Return what remains to be filled in for the part `table`, by key."""
    values, kind = normalize_table_keys(table), infer_part_kind(table)
    requirements = {
        key: requirement
        for key, requirement in _REQUIREMENTS.items()
        if _is_blank(values.get(key)) and (key != "answer" or kind == "written")
    }
    options, pairs = _list_options(values), values.get("pairs")
    if any(_is_blank(option.get("text")) for option in options):
        requirements["options"] = "Type each option, or remove it."
    elif options and not any(option.get("right") for option in options):
        requirements["options"] = "Mark what is right."
    if isinstance(pairs, list):
        unfinished_numbers = [
            number
            for number, pair in enumerate(pairs, 1)
            if isinstance(pair, list) and any(map(_is_blank, pair))
        ]
        if len(pairs) < 2:
            requirements["pairs"] = "Type both sides of at least two pairs."
        elif unfinished_numbers:
            requirements["pairs"] = f"Type both sides of row {unfinished_numbers[0]}, or clear it."
    return requirements


def build_preview_changes(table: Any) -> dict[str, Any]:
    """Return the values that make the unfinished part `table` printable in a preview, by key.

    None removes a key. A part without an answer is previewed as a written one.
    """
    values, requirements = normalize_table_keys(table), list_part_requirements(table)
    changes: dict[str, Any] = {"prompt": PREVIEW_BLANK} if "prompt" in requirements else {}
    if "options" in requirements:
        options = [
            option | {"text": PREVIEW_BLANK * (index + 1)}
            if _is_blank(option.get("text"))
            else option
            for index, option in enumerate(_list_options(values))
        ]
        if any(option.get("right") for option in options):
            return changes | {"options": options}
        listed_options = "".join(f"\n- {option.get('text')}" for option in options)
        changes["prompt"] = f"{changes.get('prompt', values.get('prompt'))}\n{listed_options}"
    if requirements.keys() - {"prompt"}:
        kept_keys = ("id", "prompt", "points", "room", "after", "plot", "solution", "marking")
        changes |= dict.fromkeys(values.keys() - kept_keys) | {"answer": PREVIEW_BLANK}
    return changes


def select_part_fields(form: dict[str, FormField], keys: str) -> list[FormField]:
    """Return the fields of `form` that the space-separated `keys` name."""
    return [form[key] for key in keys.split() if key in form]


def configure_part_fields(form: dict[str, FormField], kind: str) -> None:
    """Set the controls of the `PartSpec` fields in `form`, for a part of `kind`."""
    for key in ("prompt", "answer", "solution"):
        form[key].control, form[key].syntax, form[key].takes_pictures = "paragraph", "text", True
        if isinstance(form[key].value, dict):
            _configure_pairs(form[key], "pairs", ("Condition", "Text"))
    if kind == "fixed":
        form["answer"].control, form["answer"].empty_value = "number", 0
        form["answer"].syntax, form["answer"].takes_pictures = "", False
    form["formula"].syntax = form["expression"].syntax = "formula"
    form["options"].control, form["options"].syntax = "options", "text"
    form["options"].is_multiple = kind == "multiple"
    form["accept"].control, form["accept"].hint = (
        "lines",
        "One on each line. A near miss waits for you.",
    )
    for key in PART_LIST_KEYS:
        form[key].warning = describe_unsplit_line(form[key].value)
    if isinstance(form["accept"].value, dict):
        del form["accept"]  # spellings by condition have no control
    form["distractors"].hint = "One on each line."
    _configure_pairs(form["pairs"], "matches", ("Item", "Its match"))
    form["pairs"].syntax, form["pairs"].hint = "text", ""
    configure_mistakes_field(form["mistakes"])


def configure_custom_part_fields(form: dict[str, FormField], kind: str, table: Any) -> None:
    """Add the placeholders and requirements of the instructor's own part `table` to `form`."""
    # A cleared field keeps its key, which determines the part's kind and position.
    blanks = NEW_PARTS.get(kind, {"prompt": "", "expression": ""})
    for key in form.keys() & blanks.keys():
        form[key].empty_value = blanks[key]
    for key in form.keys() & _PLACEHOLDERS.keys():
        form[key].default = _PLACEHOLDERS[key] if form[key].control != "number" else None
    form["solution"].hint = ""
    for key, requirement in list_part_requirements(table).items():
        if key in form:
            form[key].requirement = requirement


def configure_mistakes_field(field: FormField) -> None:
    """Make `field` a table of wrong formulas and their explanations."""
    _configure_pairs(field, "pairs", ("Wrong formula", "What the student did"))
    field.hint = "The key names each one, such as “forgot the root”."


def _configure_pairs(field: FormField, control: Any, column_labels: Sequence[str]) -> None:
    field.control, field.column_labels = control, column_labels
    field.syntax, field.takes_pictures = "formula", False
