"""Validation of a problem file's fields one by one, so that each error is shown at its field."""

import re
from contextlib import suppress

from probgen.engine.content import tex_validation
from probgen.engine.content.markdown import parse_blocks
from probgen.engine.formulas.parser import parse_formula
from probgen.errors import ErrorCode, ProbgenError, format_count, format_list
from probgen.inputs.exam.problem_schema import (
    FormulaSpec,
    GivenSpec,
    ProblemFile,
    ProblemFilePartSpec,
    WordsSpec,
)
from probgen.inputs.exam.problem_values.warnings import list_percent_warnings
from probgen.inputs.toml_file import SourceLocation, convert_field_value, get_struct_fields
from probgen.services.editor.field_errors import WebMessageFormatter
from probgen.services.editor.forms.custom_parts import normalize_table_keys
from probgen.services.editor.forms.fields import FormField
from probgen.services.editor.questions.document import PART_SECTION, ProblemDocument
from probgen.services.editor.questions.number_lists import parse_number_list
from probgen.services.editor.questions.references import list_placeholder_names, rewrite_sources
from probgen.services.editor.questions.terms import translate_message
from probgen.services.editor.questions.values import PARAMETER_KEYS

SPECS_BY_SECTION = {
    "": ProblemFile,
    "givens": GivenSpec,
    "words": WordsSpec,
    "formulas": FormulaSpec,
    PART_SECTION: ProblemFilePartSpec,
}
CONDITION_KEYS = ("conditions", "options", "answer", "solution", "when")
"""The fields whose formulas are conditions."""
_RANGE_PATTERN = re.compile(r"-?[\d.]+%? ?(?:[-–—:]|to|\.\.) ?[\d.]+%?")
_PARAMETER_KEYS = {key for keys in PARAMETER_KEYS.values() for key in keys}


class FieldValidator:
    """A validator of form fields, which knows the names that the file defines."""

    def __init__(self, document: ProblemDocument) -> None:
        self._document = document
        self.sections_by_name: dict[str, str] = {}
        for row in document.rows:
            if not row.is_part or "formula" in normalize_table_keys(document.get_entry(row)):
                self.sections_by_name.setdefault(row.name, row.section)
        for cases in document.get_section("cases").values():
            with suppress(AttributeError, LookupError, TypeError):
                rows = normalize_table_keys(cases)["choose"] if isinstance(cases, dict) else cases
                for name, value in rows[0].items():
                    self.sections_by_name[name] = "words" if isinstance(value, str) else "givens"

    def annotate_field(self, section: str, field: FormField) -> None:
        """Set the error, warning and undefined names of `field`, in a row of `section`."""
        if field.value in (None, "", [], {"": ""}):
            return
        field.warning = field.warning or " ".join(
            list_percent_warnings(self._document.table, field.value)
        )
        try:
            self._validate_field(section, field)
        except ProbgenError as error:
            formatter = WebMessageFormatter(self._document.path.parent)
            message = formatter.format_value(error.copy_with_locations())
            field.error = formatter.format_sentence(
                translate_message(message, self.sections_by_name)
            )

    def _validate_field(self, section: str, field: FormField) -> None:
        key, value = field.keys[0], field.value
        schema = get_struct_fields(SPECS_BY_SECTION[section])
        if key == "symbol":
            tex_validation.to_tex_symbol(str(value))
        elif section == "givens" and key in (
            "fixed",
            "values",
            "choose",
            "count",
            *_PARAMETER_KEYS,
        ):
            items = parse_number_list(str(value)) if key in ("values", "choose") else [value]
            for text in (item for item in items if isinstance(item, str)):
                self._validate_number_text(text, takes_formula=key != "values")
            if key in ("values", "choose"):
                field.hint = f"Read as {format_count(len(items), 'number')}: {format_list(items)}."
        elif key in schema:
            convert_field_value(value, schema[key], SourceLocation(self._document.path, ()))
            if field.syntax:
                self._validate_sources(field)

    def _validate_number_text(self, text: str, *, takes_formula: bool) -> None:
        if _RANGE_PATTERN.fullmatch(text):
            raise ProbgenError(
                '"{text}" is not one number. For a range, choose “From a range”, and type its ends '
                "under “From” and “To”.",
                ErrorCode.AMBIGUOUS_INPUT,
                text=text[:40],
            )
        with suppress(ProbgenError):
            if takes_formula and set(parse_formula(text).inputs) <= self.sections_by_name.keys():
                return
        raise ProbgenError(
            '"{text}" is not a number{alternative}.',
            ErrorCode.INVALID_VALUE,
            text=text[:40],
            alternative=", or a formula of the values above" if takes_formula else "",
        )

    def _validate_sources(self, field: FormField) -> None:
        key, value = field.keys[0], field.value
        names: list[str] = []

        def validate_text(source: str) -> str:
            parse_blocks(source)
            names.extend(list_placeholder_names(source))
            return source

        def validate_formula(source: str) -> str:
            if not source and key in ("answer", "solution"):
                return source  # an empty condition always holds
            if not source.strip():
                noun = "condition" if key in CONDITION_KEYS else "formula"
                raise ProbgenError("each row needs a {noun}.", ErrorCode.MISSING_VALUE, noun=noun)
            names.extend(parse_formula(source, is_condition=key in CONDITION_KEYS).inputs)
            return source

        rewrite_sources(value, validate_text, validate_formula, key)
        # A sample and an expression's variables define names that only the engine knows.
        if self._document.get_setting("sample") is not None or key == "expression":
            return
        if undefined := [
            name for name in dict.fromkeys(names) if name not in self.sections_by_name
        ]:
            field.undefined_names = undefined
            raise ProbgenError(
                "nothing is named {names} yet.",
                ErrorCode.UNKNOWN_NAME,
                names=" or ".join(f'"{name}"' for name in undefined),
            )
