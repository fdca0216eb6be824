"""The user-facing exception, its structured messages, and their command-line formatter."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from enum import Enum, auto
from numbers import Number
from pathlib import PurePath
from typing import Any, NamedTuple, Self


class ErrorCode(Enum):
    """The category of an error."""

    UNSPECIFIED = auto()
    """The default, for an error raised by a user's Python problem."""
    UNKNOWN_NAME = auto()
    INVALID_VALUE = auto()
    INVALID_SYNTAX = auto()
    MISSING_VALUE = auto()
    MISSING_FILE = auto()
    INVALID_FILE = auto()
    """A file is corrupt, or has an unsupported format."""
    IO_FAILURE = auto()
    LIMIT_EXCEEDED = auto()
    CONFLICT = auto()
    """Two inputs, or an input and stored state, are incompatible."""
    AMBIGUOUS_INPUT = auto()
    UNSATISFIABLE = auto()
    """The input is valid, but no output meets its constraints."""
    MISSING_DEPENDENCY = auto()


class ErrorLocation(NamedTuple):
    """A position in the user's input. Every field is optional."""

    file: PurePath | None = None
    tab: str = ""
    line: int = 0
    row: int = 0
    problem: str = ""
    part: str = ""
    key: str = ""
    """A TOML key. It is printed only if no other field is set."""
    description: str | Message = ""
    """Free text, for a position that the other fields cannot express."""


def make_location(source: object, **fields: Any) -> ErrorLocation:
    """Return an `ErrorLocation` for `source`, with `fields` replaced.

    `source` is a location, a path, an object with an `error_location`, or else a description.
    """
    location = getattr(source, "error_location", source)
    if isinstance(location, PurePath):
        location = ErrorLocation(location)
    elif not isinstance(location, ErrorLocation):
        location = ErrorLocation(description=source if isinstance(source, Message) else str(source))
    return location._replace(**fields)


class OptionName(str):
    """A message parameter that is a TOML key. The web UI shows the field's label instead."""


class PartId(str):
    """A message parameter that is a part id. The web UI shows the part's label instead."""


class ProblemId(str):
    """A message parameter that is a problem id. The web UI shows the problem's title instead.

    A `PartId` that comes later in the same message refers to a part of this problem.
    """


class ScenarioId(str):
    """A message parameter that is a scenario id. The web UI shows its caption instead."""


class Message:
    """A `str.format` template and its parameters. A template with no parameters is literal."""

    def __init__(self, template: str, /, **parameters: object) -> None:
        self.template = template
        self.parameters = {name: _freeze_parameter(value) for name, value in parameters.items()}

    def __str__(self) -> str:
        return MessageFormatter().format_value(self)


class PerInterfaceMessage(Message):
    """A message with different text for the command line (`cli`) and the web UI (`page`).

    `cli` and `page` are messages, or templates that share `parameters`.
    """

    def __init__(self, cli: str | Message, page: str | Message, /, **parameters: object) -> None:
        self.cli, self.page = (
            Message(text, **parameters) if isinstance(text, str) else text for text in (cli, page)
        )


class ListMessage(Message):
    """A message that joins `items` with `format_list`, formatting each item by its type."""

    def __init__(self, items: Iterable[object], max_item_count: int = 12) -> None:
        self.items = tuple(map(_freeze_parameter, items))
        self.max_item_count = max_item_count


class NameSuggestion(Message):
    """A message that suggests the closest of `valid_names`, computed lazily when formatted."""

    def __init__(self, name: str, valid_names: Iterable[str]) -> None:
        self.name, self.valid_names = name, tuple(valid_names)

    def build_message(self) -> Message:
        """Return a message that gives the closest name, or else lists the valid names."""
        from difflib import get_close_matches

        names = {name.lower(): name for name in self.valid_names}
        if close_matches := get_close_matches(self.name.lower(), names, n=1):
            return Message('Did you mean "{name}"?', name=names[close_matches[0]])
        if self.valid_names:
            return Message("Choose from: {names}.", names=ListMessage(self.valid_names, 24))
        return Message("There is none to choose from.")


class ProbgenError(Exception):
    """An error for invalid input or a missing tool.

    `message` gives the cause and the fix. It is a `Message`, or a template for `parameters`.
    `location` is any value that `make_location` accepts. `locations` is ordered from outermost to
    innermost, and `str(error)` is the text for the command line.
    """

    code = ErrorCode.UNSPECIFIED
    locations: tuple[ErrorLocation, ...] = ()
    part_key = ""
    """The TOML key of the part's value that caused it, as set by `set_error_part_key`."""

    def __init__(
        self,
        message: str | Message,
        code: ErrorCode | None = None,
        /,
        *,
        location: object = None,
        **parameters: object,
    ) -> None:
        self.message = (
            message if isinstance(message, Message) else Message(str(message), **parameters)
        )
        if code is not None:
            self.code = code
        if location is not None:
            self.locations = (make_location(location),)

    def __str__(self) -> str:
        return MessageFormatter().format_error(self)

    def __reduce__(self) -> tuple[Any, ...]:
        # The default calls __init__ with `args`, which omits the keyword arguments.
        return type(self).__new__, (type(self),), self.__dict__

    def copy_with_locations(self, *locations: ErrorLocation) -> Self:
        """Return a copy of the same type, with `locations`."""
        error = type(self).__new__(type(self))
        error.__dict__.update(self.__dict__, locations=locations)
        return error

    def wrap_message(self, template: str, /, **parameters: object) -> Self:
        """Return a copy whose message is `template`, with the current message as `{message}`."""
        error = self.copy_with_locations(*self.locations)
        error.message = Message(template, message=self.message, **parameters)
        return error


def _freeze_parameter(value: object) -> object:
    """Return `value`, or its text if it could be mutable or unpicklable."""
    is_supported = isinstance(value, str | Number | PurePath | Message | ProbgenError)
    return value if is_supported else str(value)


class MessageFormatter:
    """A formatter of errors for the command line, which prints names and paths verbatim."""

    def format_error(self, error: ProbgenError) -> str:
        """Return the locations and the message of `error`."""
        prefixes = filter(None, map(self.format_location, error.locations))
        return ": ".join([*prefixes, self.format_value(error.message)])

    def format_location(self, location: ErrorLocation) -> str:
        """Return the fields that `location` sets, joined by commas."""
        fields = (
            location.file and self.format_value(location.file),
            self.format_value(location.description),
            location.tab and f'tab "{location.tab}"',
            location.line and f"line {location.line}",
            location.row and f"row {location.row}",
            location.problem and f'problem "{location.problem}"',
            location.part and f'part "{location.part}"',
        )
        return ", ".join(str(field) for field in fields if field) or location.key

    def format_value(self, value: object) -> str:
        """Return the text of a message, or of one of its parameters."""
        match value:
            case PerInterfaceMessage():
                return self.format_value(value.cli)
            case ListMessage():
                return format_list(map(self.format_value, value.items), value.max_item_count)
            case NameSuggestion():
                return self.format_value(value.build_message())
            case Message():
                return self.format_template(value.template, value.parameters)
            case ProbgenError():
                return self.format_error(value)
        return str(value)

    def format_template(self, template: str, parameters: dict[str, object]) -> str:
        """Return `template` formatted with `parameters`. Numbers support format specifications."""
        if not parameters:
            return template
        return template.format_map(
            {
                name: value if isinstance(value, Number) else self.format_value(value)
                for name, value in parameters.items()
            }
        )


@contextmanager
def prepend_error_location(location: object) -> Iterator[None]:
    """Add `location` (see `make_location`) to any `ProbgenError` raised in the block."""
    try:
        yield
    except ProbgenError as error:
        if type(error).__str__ is not ProbgenError.__str__:
            # An overriding __str__ would omit the location.
            raise ProbgenError(str(error), error.code, location=location) from None
        raise error.copy_with_locations(make_location(location), *error.locations) from None


@contextmanager
def set_error_part_key(key: str) -> Iterator[None]:
    """Set `part_key` to `key` on any `ProbgenError` raised in the block."""
    try:
        yield
    except ProbgenError as error:
        error.part_key = key
        raise


@contextmanager
def prefix_part_errors(part_id: str) -> Iterator[None]:
    """Add the location of `part_id` and the error's `part_key` to any `ProbgenError`."""
    try:
        yield
    except ProbgenError as error:
        with prepend_error_location(ErrorLocation(part=part_id, key=error.part_key)):
            raise


def build_problem_note(problem_id: str, note: str | Message) -> Message:
    """Return `note`, prefixed with the problem that it concerns."""
    return Message("{problem}: {note}", problem=ProblemId(problem_id), note=note)


def build_unknown_name_message(kind: str, name: str, valid_names: Iterable[str]) -> Message:
    """Return a message for the unknown `name`, which suggests the closest of `valid_names`."""
    return Message(
        'there is no {kind} "{name}". {suggestion}',
        kind=kind,
        name=name[:80],
        suggestion=NameSuggestion(name, valid_names),
    )


def build_unknown_name_error(kind: str, name: str, valid_names: Iterable[str]) -> ProbgenError:
    """Return an error with the message of `build_unknown_name_message`."""
    return ProbgenError(build_unknown_name_message(kind, name, valid_names), ErrorCode.UNKNOWN_NAME)


def build_missing_extra_error(feature: str, extra: str) -> ProbgenError:
    """Return an error stating that `feature` requires the optional dependency `extra`.

    The suggested command lists every extra, because a reinstall drops those that it omits.
    """
    return ProbgenError(
        "{feature} need probgen's {extra} extra. In the folder that you installed probgen from, "
        'install it as before, with every extra that you want: pip install ".[docx,scan]". With '
        "uv or pipx, add --force.",
        ErrorCode.MISSING_DEPENDENCY,
        feature=feature,
        extra=extra,
    )


def format_list(items: Iterable[object], max_item_count: int = 12) -> str:
    """Return `items` joined by commas, truncated after `max_item_count` items."""
    texts = [str(item) for item in items]
    suffix = f" and {len(texts) - max_item_count} more" if len(texts) > max_item_count else ""
    return ", ".join(texts[:max_item_count]) + suffix


def format_count(count: float, noun: str) -> str:
    """Return `count` followed by `noun`, pluralized unless `count` is 1."""
    return f"{count:.12g} {noun}{'' if count == 1 else 's'}"
