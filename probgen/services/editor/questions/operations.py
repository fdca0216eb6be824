"""Edit operations on a problem file, with the dependent changes that keep it consistent."""

import re
from itertools import chain, count
from typing import Any

from probgen.errors import ErrorCode, ProbgenError
from probgen.inputs.toml_file import iter_strings
from probgen.services.editor.forms.custom_parts import (
    NEW_PARTS,
    generate_part_id,
    is_blank_part,
    normalize_table_keys,
)
from probgen.services.editor.questions.document import (
    NAMED_SECTIONS,
    PART_SECTION,
    ProblemDocument,
    Row,
)
from probgen.services.editor.questions.number_lists import parse_number_list
from probgen.services.editor.questions.references import (
    LOGICAL_OPERATORS,
    Rewriter,
    create_renamers,
    list_formula_names,
    rewrite_entry,
    rewrite_sources,
)
from probgen.services.editor.questions.values import (
    BLANK_GIVENS,
    NAME_TABLE_KEYS,
    PARAMETER_KEYS,
    expand_entry,
    read_row_values,
)

NEW_PROBLEM_TEXT = 'title = ""\ntext = ""\n\n[[part]]\nid = "answer_1"\nprompt = ""\nformula = ""\n'
TABLES_BY_NAME = ("symbols", "table", "attach")
"""The top-level tables whose keys are the names of quantities."""
_NEW_ENTRIES = {"givens": BLANK_GIVENS["range"], "words": [], "formulas": ""}
_NAME_PREFIXES = {"givens": "value", "words": "word", "formulas": "step"}


def add_row(document: ProblemDocument, kind: str, name: str = "") -> tuple[ProblemDocument, Row]:
    """Return `document` with a new blank row, and that row.

    `kind` is a section or a kind of part. `name` is the name of a row that is not a part. A new
    part replaces the number part that a file starts with, if that is still blank.
    """
    if kind in NAMED_SECTIONS:
        if name:
            _validate_new_name(document, name)
        name = name or _generate_name(document, _NAME_PREFIXES[kind])
        row = Row(kind, name, len(document.get_section(kind)))
        document = document.replace_entry(kind, name, _NEW_ENTRIES[kind])
        if kind == "formulas":
            # The key expands a formula that has no symbol inside the formulas that use it.
            document = document.replace_entry("symbols", name, _derive_symbol(name))
        return document, row
    if kind not in NEW_PARTS:
        raise ProbgenError("there is no such kind of part.", ErrorCode.UNKNOWN_NAME)
    document = document.expand_inline_array()
    if (
        kind != "number"
        and len(document.problems) == 1
        and is_blank_part(document.problems[0], "number")
    ):
        document = document.delete_problem(0)
    row = Row(PART_SECTION, generate_part_id(document.part_ids), len(document.problems))
    header = f'[[{document.spell_key(PART_SECTION)}]]\nid = "{row.name}"\n'
    return document.insert_problem(row.position, header).update_row(row, NEW_PARTS[kind]), row


def remove_row(document: ProblemDocument, row: Row) -> ProblemDocument:
    """Return `document` without `row`, its symbol and its row of the printed table."""
    if row.is_part:
        return document.expand_inline_array().delete_problem(row.position)
    for section in (row.section, *TABLES_BY_NAME):
        document = document.replace_entry(section, row.name, None)
    return document


def move_row(document: ProblemDocument, row: Row, offset: int) -> ProblemDocument:
    """Return `document` with the part `row` moved by `offset`, by a swap."""
    order, other_index = list(range(len(document.problems))), row.position + offset
    if not row.is_part or other_index not in order:
        return document
    order[row.position], order[other_index] = other_index, row.position
    return document.expand_inline_array().reorder_problems(order)


def update_field(
    document: ProblemDocument, row: Row | None, key: str, value: Any
) -> ProblemDocument:
    """Return `document` with `value` in the form field `key` of `row`, or of the top level."""
    if row is None:
        return document.replace_setting(key, value)
    if row.is_part:
        return document.update_row(row, _build_part_changes(document, row, key, value))
    if key == "name":
        return _rename_row(document, row, str(value or ""))
    if key in NAME_TABLE_KEYS:
        return document.replace_entry(NAME_TABLE_KEYS[key], row.name, value)
    if row.section == "givens":
        return _update_given(document, row, key, value)
    if key == "by_condition":
        values = read_row_values(document, row)
        words = values.get("when", {}).values() if values[key] else values.get("choose") or [""]
        # Until each word has its condition, it is stored under a distinct blank one.
        entry = (
            {"when": {" " * index: word for index, word in enumerate(words)}}
            if value
            else list(filter(None, words))
        )
        return document.replace_entry(row.section, row.name, entry)
    return _update_entry(document, row, {key: value})


def replace_row_entry(document: ProblemDocument, row: Row, entry: Any) -> ProblemDocument:
    """Return `document` with `entry` as the value of `row`, rewriting only what differs."""
    if isinstance(entry, dict) and isinstance(document.get_entry(row), dict):
        return document.update_row(row, entry)
    return document.replace_entry(row.section, row.name, entry)


def rewrite_document(
    document: ProblemDocument, on_text: Rewriter, on_formula: Rewriter
) -> ProblemDocument:
    """Return `document` with the texts and formulas of its top level and its rows rewritten."""
    for key in ("text", "solution", "conditions"):
        value = rewrite_sources(document.get_setting(key), on_text, on_formula, key)
        document = document.replace_setting(key, value)
    for row in document.rows:
        entry = document.get_entry(row)
        if (rewritten := rewrite_entry(row.section, entry, on_text, on_formula)) != entry:
            document = replace_row_entry(document, row, rewritten)
    return document


def _generate_name(document: ProblemDocument, prefix: str) -> str:
    used_names = {row.name for row in document.rows}
    return next(name for n in count(1) if (name := f"{prefix}{n}") not in used_names)


def _derive_symbol(name: str) -> str:
    """Return the default symbol of the formula `name`, in which a final number is a subscript."""
    if match := re.fullmatch(r"([A-Za-z]+)(?:_?(\d+)|_([A-Za-z0-9]+))?", name):
        return "_".join(filter(None, match.groups()))
    return rf"\text{{{name.replace('_', ' ').strip()}}}"


def _update_entry(document: ProblemDocument, row: Row, changes: dict[str, Any]) -> ProblemDocument:
    """Apply `changes` to a named row, which keeps its short form if that can hold them."""
    entry = document.get_entry(row)
    if isinstance(entry, dict):
        return document.update_row(row, changes)
    table = expand_entry(row, entry)
    updated = {key: value for key, value in (table | changes).items() if value is not None}
    is_short = updated.keys() == table.keys()
    return document.replace_entry(
        row.section, row.name, next(iter(updated.values())) if is_short else updated
    )


def _update_given(document: ProblemDocument, row: Row, key: str, value: Any) -> ProblemDocument:
    values = read_row_values(document, row)
    if key == "kind":
        if value == values["kind"] or value not in BLANK_GIVENS:
            return document
        entry = BLANK_GIVENS[value]
        if value not in ("fixed", "values"):
            kept_keys = ("hidden",) if value in ("formula", "when") else ("count", "same", "hidden")
            entry = entry | {key: values[key] for key in kept_keys if key in values}
        return document.replace_entry(row.section, row.name, entry)
    if key in (parameter_keys := PARAMETER_KEYS.get(values["kind"], ())):
        parameters = [(values | {key: value}).get(name) for name in parameter_keys]
        key, value = values["kind"], ["" if item is None else item for item in parameters]
    elif key in ("choose", "values"):
        try:
            value = parse_number_list(str(value or ""))
        except ProbgenError:
            value = [str(value)]  # stored as typed, so that the form shows the error
    return _update_entry(document, row, {key: value})


def _build_part_changes(
    document: ProblemDocument, row: Row, key: str, value: Any
) -> dict[str, Any]:
    values = normalize_table_keys(document.get_entry(row))
    if key == "by_condition":
        answer = values.get("answer", "")
        text = "\n\n".join(map(str, answer.values())) if isinstance(answer, dict) else answer
        return {"answer": {"": text} if value else text}
    return _build_answer_changes(document, row, value) if key == "formula" else {key: value}


def _build_answer_changes(document: ProblemDocument, row: Row, formula: Any) -> dict[str, Any]:
    """Return the changes that make `formula` the answer of the number part `row`.

    A part either has a quantity's name as its id and no `formula` key, or an id that names no
    quantity and its own `formula`. The first form makes the key derive the quantity only once.
    """
    has_formula = "formula" in normalize_table_keys(document.get_entry(row))
    if formula == row.name and not has_formula:
        return {}
    is_id_available = document.find_row(f"{PART_SECTION}:{formula}") in (None, row)
    if is_id_available and formula in document.get_section("formulas"):
        return {"id": formula, "formula": None}
    if has_formula and all(other.is_part or other.name != row.name for other in document.rows):
        return {"formula": formula}
    return {"id": generate_part_id(document.part_ids), "formula": formula}


def _validate_new_name(document: ProblemDocument, name: str) -> None:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,39}", name):
        raise ProbgenError(
            "a name starts with a letter, and has only letters, digits and _, such as sample_mean.",
            ErrorCode.INVALID_VALUE,
        )
    if name in (*LOGICAL_OPERATORS, "sym"):
        raise ProbgenError(
            'formulas reserve the word "{name}". Choose another name.',
            ErrorCode.CONFLICT,
            name=name,
        )
    defined_names = (
        row.name
        for row in document.rows
        if not row.is_part or "formula" in normalize_table_keys(document.get_entry(row))
    )
    if name in defined_names:
        raise ProbgenError(
            'the name "{name}" is in use. Choose another.', ErrorCode.CONFLICT, name=name
        )


def _rename_row(document: ProblemDocument, row: Row, name: str) -> ProblemDocument:
    """Return `document` with `row` renamed, and every reference to it too."""
    if name == row.name:
        return document
    _validate_new_name(document, name)
    plot_sources = (source for _, source in iter_strings(document.get_setting("plot")))
    if row.name in chain.from_iterable(map(list_formula_names, plot_sources)):
        raise ProbgenError(
            'a plot uses "{name}", and this page cannot change plots. Keep the name.',
            ErrorCode.CONFLICT,
            name=row.name,
        )
    for section in (row.section, *TABLES_BY_NAME):
        document = document.rename_key(document.spell_key(section), row.name, name)
    symbol = document.get_section("symbols").get(name)
    if row.section == "formulas" and symbol == _derive_symbol(row.name):
        document = document.replace_entry("symbols", name, _derive_symbol(name))
    if part := document.find_row(f"{PART_SECTION}:{row.name}"):
        document = document.update_row(part, {"id": name})
    return rewrite_document(document, *create_renamers(row.name, name))
