"""Formatting of errors for the page, and their mapping to form fields."""

import re
from itertools import accumulate, dropwhile, filterfalse
from pathlib import Path, PurePath

from msgspec import Struct

from probgen.errors import (
    ErrorLocation,
    Message,
    MessageFormatter,
    NameSuggestion,
    OptionName,
    PartId,
    PerInterfaceMessage,
    ProbgenError,
    ProblemId,
    ScenarioId,
)
from probgen.inputs.exam.content_library import get_display_name
from probgen.inputs.exam.dependencies import FILE_KEYS
from probgen.inputs.toml_file import normalize_key
from probgen.services.editor.forms.titles import DisplayTitles, ExamTitles
from probgen.services.editor.problem_schema import get_problem_id
from probgen.services.editor.toml_document import KeyPath, TomlDocument

_UPLOAD_DIRECTORY_PATTERN = re.compile(r"answers[/\\][\d.T-]+[/\\]")
_GENERATED_PART_ID_PATTERN = re.compile(r'(?:part )?"?(?<![\w{])(answer_\d+)\b"?')
"""The id that the page gives a new part. It appears where a message quotes the part's formula."""
_SOURCE_LINE_PATTERN = re.compile(r" \((?:[^()]|\(\d+\))*\.toml(?:, line \d+)?\)")
"""The file and line that follow a condition in the description of a discarded draw."""


class FieldError(Struct):
    """An error message, with the problem and keys of the form field that caused it."""

    message: str
    problem: str | None = None
    keys: KeyPath = ()


class WebMessageFormatter(MessageFormatter):
    """A message formatter for the web page, with display labels and relative paths.

    `current_part` is the id of the part beside which the message is shown, if any. A part id
    is looked up in `problem_id`, or in the problem that was formatted last.
    """

    def __init__(
        self,
        root_directory: Path,
        current_part: str = "",
        titles: DisplayTitles | None = None,
        problem_id: str = "",
    ) -> None:
        self.root_directory, self.current_part = root_directory, current_part
        self._titles, self._problem_id = titles or DisplayTitles(), problem_id

    def format_sentence(self, message: str | Message | ProbgenError) -> str:
        """Return `message` with relative paths, capitalized unless it starts with an identifier."""
        text = self.format_value(message).replace(str(self.root_directory / "_")[:-1], "")
        text = _SOURCE_LINE_PATTERN.sub("", _UPLOAD_DIRECTORY_PATTERN.sub("", text))
        text = _GENERATED_PART_ID_PATTERN.sub(self._replace_part_id, text)
        first_word = text.partition(" ")[0].rstrip(".")
        is_name = any(character in first_word for character in "._/\\")
        return text if is_name else text[:1].upper() + text[1:]

    def format_location(self, location: ErrorLocation) -> str:
        if location.problem and (title := self._get_label(ProblemId(location.problem))):
            self._problem_id = location.problem
            return title
        if location == ErrorLocation(part=location.part, key=location.key) and (
            label := self._get_label(PartId(location.part))
        ):
            return f"part {label}"
        return super().format_location(location)

    def format_value(self, value: object) -> str:
        if isinstance(value, PerInterfaceMessage):
            return self.format_value(value.page)
        if isinstance(value, ProblemId):
            self._problem_id = value
        return self._get_label(value) or super().format_value(value)

    def format_template(self, template: str, parameters: dict[str, object]) -> str:
        suggestion = parameters.get("suggestion")
        if isinstance(suggestion, NameSuggestion) and "part" not in str(parameters.get("kind")):
            # The page never shows a generated part id, so it is not offered as a name to type.
            names = filterfalse(_GENERATED_PART_ID_PATTERN.fullmatch, suggestion.valid_names)
            parameters = parameters | {"suggestion": NameSuggestion(suggestion.name, names)}
        for name, value in parameters.items():
            field = f"{{{name}}}"
            if isinstance(value, ProblemId):
                self._problem_id = value
            if isinstance(value, PartId) and normalize_key(value) == self.current_part:
                for phrase in (f'the part "{field}"', f'part "{field}"', f'"{field}"'):
                    template = template.replace(phrase, "this part")
            elif self._get_label(value):
                template = template.replace(f'"{field}"', field)  # A label has its own quotes.
        return super().format_template(template, parameters)

    def _replace_part_id(self, match: re.Match[str]) -> str:
        return f"part {label}" if (label := self._get_label(PartId(match[1]))) else match[0]

    def _get_label(self, value: object) -> str:
        """Return the quoted label of an option name or an id, or "" if it has none."""
        label = ""
        if isinstance(value, OptionName):
            label = get_display_name(value, "options")
        elif isinstance(value, PartId):
            label = self._titles.get_part_label(self._problem_id, value)
        elif isinstance(value, ProblemId):
            label = self._titles.get_problem_title(value)
        elif isinstance(value, ScenarioId):
            label = self._titles.get_scenario_caption(value)
        return label and f"“{label}”"


def strip_file_locations(error: ProbgenError, path: Path) -> ProbgenError:
    """Return `error` without its leading locations in the file `path`."""
    return error.copy_with_locations(*dropwhile(lambda item: item.file == path, error.locations))


def replace_file_locations(error: ProbgenError, path: Path) -> ProbgenError:
    """Return `error` with its leading locations in the file `path` replaced by their problem."""
    problem_id = next(
        (item.problem for item in error.locations if item.file == path and item.problem), ""
    )
    locations = strip_file_locations(error, path).locations
    return error.copy_with_locations(ErrorLocation(problem=problem_id), *locations)


def build_field_error(error: ProbgenError, document: TomlDocument) -> FieldError:
    """Convert `error` to a `FieldError` on the field of `document` that caused it."""
    line_number = next((item.line for item in error.locations if item.file == document.path), 0)
    problem_index, keys = find_field_at_line(document, line_number)
    error = strip_file_locations(error, document.path)
    location = error.locations[0] if error.locations else ErrorLocation()
    part_id = normalize_key(location.part)
    if location.file and not keys:
        problem_index, keys = _find_file_field(document, location.file, problem_index)
    elif part_id or location.key:
        keys = ("parts", part_id) if part_id else ()
        if location.key:
            keys += (location.key,)
        error = error.copy_with_locations(*error.locations[1:])
    problem_name, problem_id = None, ""
    if problem_index is not None and problem_index < len(document.problem_names):
        problem_name, problem_id = (
            document.problem_names[problem_index],
            get_problem_id(document, problem_index),
        )
    formatter = WebMessageFormatter(document.path.parent, part_id, ExamTitles(document), problem_id)
    return FieldError(formatter.format_sentence(error), problem_name, keys)


def find_field_at_line(document: TomlDocument, line_number: int) -> tuple[int | None, KeyPath]:
    """Return the problem index and keys at `line_number`, or (None, ()) if it is 0."""
    if not line_number:
        return None, ()
    end_lines = accumulate(statement.text.count("\n") for statement in document.statements)
    statements = (
        statement
        for statement, end_line in zip(document.statements, end_lines, strict=True)
        if end_line >= line_number
    )
    _, problem_index, keys, *_ = next(statements, document.statements[-1])
    return problem_index, keys


def _find_file_field(
    document: TomlDocument, path: PurePath, problem_index: int | None
) -> tuple[int | None, KeyPath]:
    """Return the problem index and keys of the field that references the file `path`.

    The table at `problem_index` is searched first. The keys are empty if no field matches.
    """
    for table_index in (problem_index, *range(len(document.problems))):
        for key in FILE_KEYS:
            value = document.get_value(table_index, key)
            names = value if isinstance(value, list) else [value]
            if any(path.is_relative_to(document.path.parent / str(name)) for name in names if name):
                return table_index, (key,)
    return problem_index, ()
