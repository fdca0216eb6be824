"""The form of a problem file, with each field's requirement or error."""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from probgen.engine.builder.part_spec import PartSpec
from probgen.inputs.exam.content_library import get_display_name
from probgen.services.editor.forms.custom_parts import (
    ADVANCED_PART_KEYS_BY_KIND,
    PART_KEYS_BY_KIND,
    PART_KIND_LABELS,
    configure_custom_part_fields,
    configure_mistakes_field,
    configure_part_fields,
    describe_unsplit_line,
    infer_part_kind,
    select_part_fields,
)
from probgen.services.editor.forms.fields import ControlType, FormChoice, FormField, build_form
from probgen.services.editor.questions.document import ProblemDocument, Row
from probgen.services.editor.questions.validation import FieldValidator
from probgen.services.editor.questions.values import PARAMETER_KEYS, read_row_values

GIVEN_KIND_LABELS = {
    "range": "From a range",
    "choose": "From a list",
    "normal": "Normal",
    "skewed": "Skewed right",
    "binomial": "Binomial",
    "formula": "From other values",
    "when": "By condition",
    "fixed": "A fixed number",
    "values": "Fixed data",
}
PARAMETER_LABELS = {
    "low": "From",
    "high": "To",
    "mean": "Mean",
    "sd": "SD",
    "trials": "Trials",
    "chance": "Probability",
}
UNSHOWN_KEY_LABELS = {
    "plot": "plots",
    "sample": "regression data",
    "cases": "cases",
    "attach": "a data file",
    "categories": "column headings",
}


class RowForm(Struct):
    """The form fields of one given, word, formula or part."""

    id: str
    section: str
    label: str
    fields: list[FormField]
    advanced_fields: list[FormField]
    kind: str = ""
    """The label of a part's kind, or "" for another row."""


class QuestionForm(Struct):
    """The form of a problem file."""

    fields: dict[str, FormField]
    rows: list[RowForm]
    names: list[FormChoice]
    """The names that a placeholder or a formula may use, grouped by section."""
    unshown_content: list[str]
    """Descriptions of what the file has and the form does not show."""

    def iter_fields(self) -> Iterator[tuple[RowForm | None, FormField]]:
        """Yield each field with its row, which is None at the top level."""
        yield from ((None, field) for field in self.fields.values())
        for row in self.rows:
            yield from ((row, field) for field in (*row.fields, *row.advanced_fields))


class _FieldFactory:
    """A factory of the fields of one row, filled from its `values`."""

    def __init__(self, values: dict[str, Any]) -> None:
        self.values = values

    def create_field(
        self, key: str, label: str, control: ControlType = "text", **attributes: Any
    ) -> FormField:
        """Return the field `key`."""
        return FormField([key], label, control, self.values.get(key), **attributes)

    def create_required_field(
        self, key: str, label: str, control: ControlType, requirement: str, **attributes: Any
    ) -> FormField:
        """Return the field `key`, with `requirement` if it is blank."""
        field = self.create_field(key, label, control, **{"empty_value": ""} | attributes)
        field.requirement = requirement if field.value in (None, "", []) else ""
        return field

    def create_symbol_field(self) -> FormField:
        """Return the field of the symbol that the key prints."""
        return self.create_field(
            "symbol", "Symbol in the key", default=r"Such as x, \mu or \bar{x}"
        )


def build_question_form(document: ProblemDocument) -> QuestionForm:
    """Return the form of `document`, with its fields validated."""
    validator = FieldValidator(document)
    form = QuestionForm(
        _build_top_level_fields(_FieldFactory(read_row_values(document, None))),
        [_build_row_form(document, row) for row in document.rows],
        [
            FormChoice(name, "", section)
            for name, section in validator.sections_by_name.items()
            if section != "part"
        ],
        [
            label
            for key, label in UNSHOWN_KEY_LABELS.items()
            if document.get_setting(key) is not None
        ],
    )
    for row, field in form.iter_fields():
        validator.annotate_field(row.section if row else "", field)
    return form


def _build_top_level_fields(factory: _FieldFactory) -> dict[str, FormField]:
    prose: dict[str, Any] = {"syntax": "text", "takes_pictures": True}
    fields = [
        factory.create_required_field(
            "title", "Title", "text", "Type a title.", default="The heading on the sheet"
        ),
        factory.create_field(
            "text",
            "Story",
            "paragraph",
            default="Such as: Scores are normal, with mean {{mean}} and SD {{sd}}.",
            hint="A name in double braces prints its value. Maths goes between $ signs.",
            empty_value="",
            **prose,
        ),
        factory.create_field(
            "conditions",
            "Conditions",
            "lines",
            default=["Such as: 0.5 < z < 2.5"],
            hint="One on each line. The values are drawn again until all hold.",
            syntax="formula",
        ),
        factory.create_field(
            "solution",
            "Solution in words",
            "paragraph",
            default="An explanation of the whole question. Only the key prints it.",
            **prose,
        ),
    ]
    return {field.keys[0]: field for field in fields}


def _build_row_form(document: ProblemDocument, row: Row) -> RowForm:
    values = read_row_values(document, row)
    if row.is_part:
        return _build_part_form(document, row, values)
    factory = _FieldFactory(values)
    build_fields = {
        "givens": _build_given_fields,
        "words": _build_word_fields,
        "formulas": _build_formula_fields,
    }[row.section]
    fields, advanced_fields = build_fields(factory)
    name_field = factory.create_field("name", "Name", empty_value="")
    return RowForm(row.id, row.section, row.label, [name_field, *fields], advanced_fields)


def _build_given_fields(factory: _FieldFactory) -> tuple[list[FormField], list[FormField]]:
    create, require, kind = (
        factory.create_field,
        factory.create_required_field,
        factory.values["kind"],
    )
    choices = [FormChoice(*pair) for pair in GIVEN_KIND_LABELS.items()]
    fields = [create("kind", "Drawn", "select", choices=choices, empty_value=kind)]
    if kind in PARAMETER_KEYS:
        fields += (
            require(key, PARAMETER_LABELS[key], "number", "Type a number.")
            for key in PARAMETER_KEYS[kind]
        )
    elif kind == "fixed":
        fields.append(
            require(kind, "Number, or a formula of other values", "number", "Type a number.")
        )
    elif kind == "when":
        fields.append(_create_condition_field(factory, "Values by condition", "Number or formula"))
    elif kind == "formula":
        fields.append(
            require(
                kind,
                "Formula",
                "text",
                "Type a formula.",
                syntax="formula",
                default="Such as mean + 2 * sd",
            )
        )
    else:
        fields.append(
            require(
                kind, "Numbers", "paragraph", "Type the numbers.", default="Such as 0.9, 0.95, 0.99"
            )
        )
    if kind in ("range", "normal", "skewed", "formula"):
        fields.append(
            create("step", "In steps of", "number", default=None if kind == "formula" else 1)
        )
    advanced_fields = [factory.create_symbol_field()]
    if kind not in ("fixed", "values", "formula", "when"):
        advanced_fields += [
            create(
                "count",
                "How many numbers",
                "number",
                default=1,
                hint="More than one makes a column of data.",
            ),
            create("same", "The same for every student", "toggle"),
        ]
    if kind not in ("fixed", "values"):
        advanced_fields.append(create("hidden", "A helper, which is never printed", "toggle"))
    if kind == "values" or factory.values.get("count") or factory.values["heading"]:
        advanced_fields.append(create("heading", "Print in a table, with the heading"))
    return fields, advanced_fields


def _create_condition_field(factory: _FieldFactory, label: str, column_label: str) -> FormField:
    field = factory.create_field(
        "when",
        label,
        "pairs",
        column_labels=("Condition", column_label),
        syntax="formula",
        empty_value={"": ""},
    )
    field.requirement = "Type a condition." if field.value == field.empty_value else ""
    return field


def _build_word_fields(factory: _FieldFactory) -> tuple[list[FormField], list[FormField]]:
    toggle = factory.create_field("by_condition", "It depends on the numbers", "toggle")
    if toggle.value:
        return [_create_condition_field(factory, "Words by condition", "Words"), toggle], []
    same_field = factory.create_field("same", "The same for every student", "toggle")
    choices = factory.values.get("choose")
    if isinstance(choices, list) and any(isinstance(choice, dict) for choice in choices):
        return [], [same_field]  # groups of words have no control
    field = factory.create_required_field(
        "choose", "One of", "lines", "Type the words.", default=["One on each line"], empty_value=[]
    )
    field.warning = describe_unsplit_line(field.value)
    return [field, toggle], [same_field]


def _build_formula_fields(factory: _FieldFactory) -> tuple[list[FormField], list[FormField]]:
    formula_field = factory.create_required_field(
        "formula",
        "Formula",
        "text",
        "Type a formula.",
        syntax="formula",
        default="Such as (score - mean) / sd",
    )
    if "when" in factory.values:
        formula_field = _create_condition_field(factory, "Formulas by condition", "Formula")
    places_field = factory.create_field(
        "places", get_display_name("places", "options"), "number", default=2
    )
    mistakes_field = factory.create_field("mistakes", get_display_name("mistakes", "options"))
    configure_mistakes_field(mistakes_field)
    return [formula_field, places_field, mistakes_field], [factory.create_symbol_field()]


def _build_part_form(document: ProblemDocument, row: Row, values: dict[str, Any]) -> RowForm:
    table = document.get_entry(row)
    form, kind = build_form(PartSpec, values), infer_part_kind(table, "number")
    configure_part_fields(form, kind)
    configure_custom_part_fields(form, kind, table)
    form["options"].takes_conditions = True
    form["formula"].label = "Answer"
    form["formula"].hint = "The name of a formula above, or a formula of its own."
    formula_row = document.find_row(f"formulas:{row.name}")
    form["places"].default = (
        read_row_values(document, formula_row).get("places", 2) if formula_row else 2
    )
    fields = select_part_fields(form, PART_KEYS_BY_KIND[kind])
    if kind == "written":
        label = "The model answer depends on the numbers"
        fields.insert(1, _FieldFactory(values).create_field("by_condition", label, "toggle"))
    advanced_fields = select_part_fields(
        form, f"solution points {ADVANCED_PART_KEYS_BY_KIND[kind]}"
    )
    return RowForm(row.id, row.section, row.label, fields, advanced_fields, PART_KIND_LABELS[kind])
