"""The form fields of the exam's settings, with choices from its directory and roster."""

from collections.abc import Iterable
from pathlib import Path

from probgen.inputs.exam import content_library
from probgen.inputs.exam.settings import ExamSettings
from probgen.inputs.exam.template_assets import TEMPLATE_SUFFIXES
from probgen.inputs.tabular.column_headers import HEADINGS_BY_ROLE
from probgen.inputs.tabular.table import SUFFIXES
from probgen.inputs.toml_file import normalize_key
from probgen.model.name_matching import compute_natural_sort_key
from probgen.services.building.recipients import Recipient
from probgen.services.editor.attachments import is_bank_file, list_recipients
from probgen.services.editor.forms.fields import (
    ControlType,
    FormChoice,
    FormField,
    build_choices,
    build_form,
)
from probgen.services.editor.toml_document import TomlDocument
from probgen.writers.markup import labels

SECTIONS = {
    "basics": "title course",
    "class": "roster versions",
    "students": "spares sort leave_out large_print redraw sittings roster_columns encoding",
    "page": "date instructions logo paper layout pages formula_sheet tables handout cover "
    "two_sided barcodes",
    "mixing": "shuffle pools",
    "online": "practice lms_only mistake_credit",
    "rest": "seed engine scenarios concepts templates preamble",
}
ROSTER_ONLY_KEYS = ("spares", "sort", "leave_out", "sittings")
ENCODINGS = {
    "utf-8": "Unicode (UTF-8)",
    "cp1252": "Western European",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "cp1255": "Hebrew",
    "cp1256": "Arabic",
    "cp1257": "Baltic",
    "mac-roman": "Western, from an old Mac",
    "cp932": "Japanese",
    "cp949": "Korean",
    "gb18030": "Chinese, simplified",
    "big5": "Chinese, traditional",
}


def list_file_choices(directory: Path, suffixes: Iterable[str]) -> list[FormChoice]:
    """Return a choice for each visible file in `directory` that has one of `suffixes`."""
    names = (path.name for path in directory.iterdir() if path.suffix.lower() in suffixes)
    return [FormChoice(name, name) for name in sorted(names) if not name.startswith((".", "~$"))]


def set_control_and_choices(
    field: FormField, control: ControlType, choices: list[FormChoice]
) -> None:
    """Set the control type and the choices of `field`."""
    field.control, field.choices = control, choices


def configure_file_control(field: FormField, directory: Path, suffixes: Iterable[str]) -> None:
    """Make `field` a file control for the files in `directory` that have `suffixes`."""
    set_control_and_choices(field, "file", list_file_choices(directory, suffixes))
    field.accept = ",".join(suffixes)


def build_settings_form(
    document: TomlDocument, other_files: list[FormChoice]
) -> dict[str, list[FormField]]:
    """Return the form fields of the exam settings, by section name.

    `other_files` are the TOML files that are not exams.
    """
    form, exam_directory = build_form(ExamSettings, document.get_table(None)), document.path.parent
    configure_file_control(form["roster"], exam_directory, SUFFIXES)
    form["roster"].choices = [
        choice for choice in form["roster"].choices if not is_bank_file(document, choice.value)
    ]
    configure_file_control(form["logo"], exam_directory, (".png", ".jpg", ".jpeg"))
    set_control_and_choices(form["preamble"], "file", list_file_choices(exam_directory, [".tex"]))
    template_directories = sorted(
        {
            p.parent.name
            for language in TEMPLATE_SUFFIXES
            for p in exam_directory.glob(f"*/{language}")
        }
    )
    set_control_and_choices(
        form["templates"], "file", [FormChoice(name, name) for name in template_directories]
    )
    set_control_and_choices(form["scenarios"], "picker", other_files)
    set_control_and_choices(form["concepts"], "picker", other_files)
    set_control_and_choices(
        form["encoding"], "select", [FormChoice(*pair) for pair in ENCODINGS.items()]
    )
    _configure_notation_fields(form, document)
    _configure_roster_fields(form, document)
    pools = dict.fromkeys(
        document.get_value(index, "pool") for index in range(len(document.problems))
    )
    pools |= form["pools"].value if isinstance(form["pools"].value, dict) else {}
    _configure_group_control(
        form["pools"], document, "number", {str(n): f"From “{n}”" for n in pools if n}
    )
    if not form["pools"].fields:
        form[
            "pools"
        ].hint = "Give problems the same pool, under their More options, to draw among them."
    sections = {
        name: [form.pop(key) for key in keys.split() if key in form]
        for name, keys in SECTIONS.items()
    }
    return sections | {"notation": list(form.values())}


def _configure_group_control(
    field: FormField, document: TomlDocument, control: ControlType, labels_by_key: dict[str, str]
) -> None:
    field.control = "group"
    field.fields = [
        FormField((*field.keys, key), label, control, document.get_value(None, *field.keys, key))
        for key, label in labels_by_key.items()
    ]


def _configure_notation_fields(form: dict[str, FormField], document: TomlDocument) -> None:
    notations = content_library.load_notations()
    set_control_and_choices(form["notation"], "select", build_choices(notations))
    for choice in form["notation"].choices:
        choice.note = notations[choice.value].summary
    matches = (
        notation
        for name, notation in notations.items()
        if normalize_key(name) == normalize_key(str(form["notation"].value))
    )
    symbols = next(matches, notations[content_library.DEFAULT_NOTATION]).symbols
    _configure_group_control(
        form["symbols"],
        document,
        "text",
        {key: content_library.get_display_name(key, "parts") for key in symbols},
    )
    for field in form["symbols"].fields:
        field.default = symbols.get(symbol := symbols[field.keys[1]], symbol)
    form["symbols"].hint = "Type letters, such as SSM or b_1, or TeX."


def _format_recipient_label(recipient: Recipient) -> str:
    if not recipient.name:
        return labels.format_version_title(recipient.id)
    return (
        f"{recipient.name} ({recipient.id})"
        if recipient.student and recipient.student.ids
        else recipient.name
    )


def _configure_roster_fields(form: dict[str, FormField], document: TomlDocument) -> None:
    roster, recipients = form["roster"].value, list_recipients(document)
    recipient_choices = [
        FormChoice(recipient.id, _format_recipient_label(recipient)) for recipient in recipients
    ]
    sections = sorted(
        {recipient.section for recipient in recipients} - {""}, key=compute_natural_sort_key
    )
    set_control_and_choices(form["leave_out"], "picker", recipient_choices)
    set_control_and_choices(form["redraw"], "picker", recipient_choices)
    set_control_and_choices(form["large_print"], "everyone", recipient_choices)
    set_control_and_choices(
        form["sittings"],
        "sittings",
        [FormChoice(name, labels.format_section_name(name)) for name in sections],
    )
    form["redraw"].allows_duplicates = True
    roles = {choice.value: choice.label for choice in build_choices(HEADINGS_BY_ROLE)}
    _configure_group_control(form["roster_columns"], document, "text", roles)
    for key in ["versions"] if roster else ROSTER_ONLY_KEYS:
        if roster or form[key].value is None:
            del form[key]
