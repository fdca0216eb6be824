"""Generation of form fields from option definitions, so that new options need no web code."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal

from msgspec import Struct, field, inspect
from msgspec.structs import asdict

from probgen.engine.builder.problem_type import Options
from probgen.engine.formulas.functions import FUNCTIONS
from probgen.inputs.exam.content_library import get_display_name, load_display_names
from probgen.inputs.toml_file import get_struct_fields, get_type_info, list_union_members
from probgen.services.catalogue import get_field_description
from probgen.services.editor.toml_document import get_nested_value

ControlType = Literal[
    "text", "paragraph", "number", "toggle", "select", "several", "lines", "pairs", "group",
    "picker", "everyone", "file", "sittings", "options", "matches",
]  # fmt: skip
MAX_SINGLE_LINE_LENGTH = 500


class FormChoice(Struct, omit_defaults=True):
    """One selectable value of a form field."""

    value: Any
    label: str
    group: str = ""
    note: str = ""


class FormField(Struct):
    """The description of one form input, as sent to the page."""

    keys: Sequence[str]
    label: str
    control: ControlType = "text"
    value: Any = None
    default: Any = None
    hint: str = ""
    choices: list[FormChoice] = []
    """The selectable values. For a text control they are only suggestions."""
    fields: list["FormField"] = []
    """The child fields of a group control."""
    accept: str = ""
    """The comma-separated file suffixes that the field accepts."""
    allows_duplicates: bool = field(default=False, name="may_repeat")
    empty_value: Any = field(default=None, name="if_empty")
    """The value to write when the field is cleared, if its key must not be removed."""
    syntax: Literal["", "text", "formula"] = ""
    """Whether the page offers placeholders, or names and functions, for insertion."""
    takes_pictures: bool = False
    column_labels: Sequence[str] = ()
    """The labels of the two columns of a pairs or matches control."""
    is_multiple: bool = False
    """Whether several options of an options control may be right."""
    takes_conditions: bool = False
    """Whether an option of an options control may be right under a condition."""
    requirement: str = ""
    """What remains to be filled in, if the field is required and is blank."""
    warning: str = ""
    """Why a valid value may not be what was meant. It does not prevent a build."""
    error: str = ""
    undefined_names: Sequence[str] = ()
    """The names that the field uses and its problem file does not define."""


def build_choices(values: Iterable[Any]) -> list[FormChoice]:
    """Return a labelled choice for each of `values`."""
    return [FormChoice(value, get_display_name(str(value), "choices")) for value in values]


def list_function_choices() -> list[FormChoice]:
    """Return the signature and the description of each formula function that has them."""
    return [
        FormChoice(signature, description)
        for signature, description in load_display_names()["functions"].items()
        if signature.partition("(")[0] in FUNCTIONS
    ]


def _select_control(
    type_infos: list[inspect.Type], default: Any
) -> tuple[ControlType, list[FormChoice]]:
    match type_infos:
        case [inspect.BoolType()] if default is None:
            return "select", [FormChoice(True, "Yes"), FormChoice(False, "No")]
        case [inspect.BoolType(), *_]:
            return "toggle", []
        case [inspect.LiteralType(values)]:
            return "select", build_choices(values)
        case [inspect.ListType(inspect.LiteralType(values))]:
            return "several", build_choices(values)
        case [inspect.ListType() | inspect.VarTupleType() | inspect.TupleType()]:
            return "lines", []
        case [inspect.DictType()]:
            return "pairs", []
        case [inspect.StrType(max_length=max_length), *_]:
            return "paragraph" if (max_length or 0) > MAX_SINGLE_LINE_LENGTH else "text", []
    return "number", []


def build_form(
    struct_class: type[Struct], values: Any, parent_keys: Sequence[str] = ()
) -> dict[str, FormField]:
    """Return a form field for each field of `struct_class`, by name, filled from `values`."""
    form, defaults = {}, asdict(struct_class())
    unlisted_names = struct_class.unlisted_options if issubclass(struct_class, Options) else ()
    for name, field_info in get_struct_fields(struct_class).items():
        keys, default = (*parent_keys, name), defaults[name]
        control, choices = _select_control(
            list_union_members(get_type_info(field_info.type)), default
        )
        label, value, hint = (
            get_display_name(name, "options"),
            get_nested_value(values, keys),
            get_field_description(field_info.type),
        )
        if value is None and name in unlisted_names:
            continue
        form[name] = FormField(keys, label, control, value, default, hint, choices)
    return form
