"""A printable copy of an unfinished problem file, for its preview alone."""

import re

from probgen.engine.content.markdown_syntax import PLACEHOLDER
from probgen.services.editor.forms.custom_parts import (
    PREVIEW_BLANK,
    build_preview_changes,
    infer_part_kind,
    normalize_table_keys,
)
from probgen.services.editor.questions.document import ProblemDocument, Row
from probgen.services.editor.questions.form import QuestionForm
from probgen.services.editor.questions.operations import add_row, remove_row, rewrite_document
from probgen.services.editor.questions.references import (
    list_entry_names,
    list_formula_names,
    list_placeholder_names,
)


def build_preview_draft(document: ProblemDocument, form: QuestionForm) -> ProblemDocument:
    """Return `document` with blanks filled, and without whatever depends on an unfinished row."""
    unusable_names = _find_unusable_names(document, form)
    if not document.problems:
        document, _ = add_row(document, "written")
    for row in document.rows:
        if not row.is_part:
            document = remove_row(document, row) if row.name in unusable_names else document
            continue
        table = document.get_entry(row)
        if _list_formula_inputs(document, row) & unusable_names:
            # An empty formula makes the preview omit the part's answer.
            table = table | {"formula": "", "options": None}
        document = document.update_row(row, build_preview_changes(table))
    if not document.get_setting("title"):
        document = document.replace_setting("title", PREVIEW_BLANK)
    if not unusable_names:
        return document
    if isinstance(conditions := document.get_setting("conditions"), list):
        kept = [
            item for item in conditions if unusable_names.isdisjoint(list_formula_names(str(item)))
        ]
        document = document.replace_setting("conditions", kept)

    def replace_placeholder(match: re.Match[str]) -> str:
        # A question mark is valid in maths too.
        return "?" if unusable_names.intersection(list_placeholder_names(match[0])) else match[0]

    return rewrite_document(document, lambda text: PLACEHOLDER.sub(replace_placeholder, text), str)


def _list_formula_inputs(document: ProblemDocument, row: Row) -> set[str]:
    entry = document.get_entry(row)
    names = set(list_entry_names(row.section, entry)[1])
    if row.is_part and infer_part_kind(entry, "number") == "number":
        names |= set() if "formula" in normalize_table_keys(entry) else {row.name}
    return names


def _find_unusable_names(document: ProblemDocument, form: QuestionForm) -> set[str]:
    """Return the names that are undefined or unfinished, and those that are computed from them."""
    names = {name for _, field in form.iter_fields() for name in field.undefined_names}
    names |= {
        row.label for row, field in form.iter_fields() if row and field.requirement and not row.kind
    }
    inputs = {
        row.name: _list_formula_inputs(document, row) for row in document.rows if not row.is_part
    }
    while dependents := {name for name, used in inputs.items() if used & names} - names:
        names |= dependents
    return names
