"""Conversion of TOML to typed structs, with errors that give the file, line and fix."""

import re
import tomllib
from collections.abc import Collection, Iterator
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import Struct, inspect
from msgspec.structs import FieldInfo, replace

from probgen.errors import (
    ErrorCode,
    ErrorLocation,
    Message,
    OptionName,
    PerInterfaceMessage,
    ProbgenError,
    build_unknown_name_error,
    prepend_error_location,
)
from probgen.inputs.files import decode_text, read_bytes
from probgen.inputs.key_advice import build_unknown_key_error

StructT = TypeVar("StructT", bound=Struct)
MAX_MEGABYTES = 2
MAX_DEPTH = 32
"""The maximum nesting depth of tables, lists and dotted keys."""
_STRUCTURE_TOKEN = re.compile(
    r'"""(?:\\.|[^\\])*?(?:"{3,5}|\\?\Z)|'
    r"""'{3}.*?(?:'{3,5}|\Z)|"(?:\\.|[^"\\\n])*"?|'[^'\n]*'?|#[^\n]*|[.,=\n\[\]{}]""",
    re.DOTALL,
)


class SourceLocation(Struct, frozen=True):
    """A line of a TOML file, found by text search since the parser keeps no positions."""

    path: Path
    lines: tuple[str, ...]
    line: int = 0

    @property
    def error_location(self) -> ErrorLocation:
        """The file and line, as the location of an error."""
        return ErrorLocation(self.path, line=self.line)

    def __str__(self) -> str:
        return f"{self.path}, line {self.line}" if self.line else str(self.path)

    def find_pattern(self, pattern: str, skip: int = 0) -> "SourceLocation":
        """Return the next line that matches `pattern` after `skip` matches, or this location."""
        search = re.compile(pattern, re.IGNORECASE).search
        matching_indices = (
            line_index
            for line_index in range(self.line, len(self.lines))
            if search(self.lines[line_index])
        )
        line = next(
            (line_index for index, line_index in enumerate(matching_indices) if index == skip), None
        )
        return self if line is None else replace(self, line=line + 1)

    def find_key(self, name: str, skip: int = 0) -> "SourceLocation":
        """Return the next line that sets the key `name` or opens its table, or this location."""
        name_pattern = re.escape(name).replace("_", "[_-]")
        return self.find_pattern(
            rf"""^\s*(["']?{name_pattern}["']?\s*[=.]|\[+\s*([\w-]+\.)*{name_pattern}\s*\])""", skip
        )


def read_toml(path: Path) -> tuple[dict[str, Any], SourceLocation]:
    """Return the parsed TOML file at `path`, and its location for error messages."""
    try:
        return parse_toml(path, decode_text(path, read_bytes(path, MAX_MEGABYTES)))
    except ProbgenError as error:
        if path.suffix.lower() in ("", ".toml") or not path.is_file():
            raise
        raise ProbgenError(
            "{error}\n{hint}", error.code, error=error, hint=build_bank_hint(path.name)
        ) from None


def build_bank_hint(file_name: str) -> Message:
    """Return advice for a file of questions that was given in place of a TOML file."""
    return PerInterfaceMessage(
        'If it holds your questions, give a problem type = "bank" and file = "{name}", or run: '
        'probgen init --bank "{name}"',
        "If it holds your questions, add it as a question bank.",
        name=file_name,
    )


def parse_toml(path: Path, text: str) -> tuple[dict[str, Any], SourceLocation]:
    """Return the parsed `text` and its location. Raises ProbgenError for invalid TOML."""
    location = SourceLocation(path, tuple(re.split(r"\r\n|\r|\n", text.replace("\u00a0", " "))))
    text = "\n".join(location.lines)
    _check_source_depth(text, location)
    try:
        table = tomllib.loads(text)
    except ValueError as error:
        if not isinstance(error, tomllib.TOMLDecodeError):
            raise ProbgenError(
                "it has too long a number. Shorten it.", ErrorCode.LIMIT_EXCEEDED, location=path
            ) from None
        cause, _, position = str(error).partition(" (at ")
        match = re.match(r"line (\d+)", position)
        location = replace(location, line=int(match[1]) if match else len(location.lines))
        line = location.lines[location.line - 1].strip()
        message = PerInterfaceMessage(
            "this is not valid TOML ({cause}): {line}\n{fix}",
            "this line cannot be read. Mend it where the file was last edited.",
            cause=cause.lower(),
            line=line[:70],
            fix=_suggest_syntax_fix(line, cause),
        )
        raise ProbgenError(message, ErrorCode.INVALID_SYNTAX, location=location) from None
    if _measure_depth(table) > MAX_DEPTH:
        raise _make_depth_error(location)
    return table, location


def _make_depth_error(location: SourceLocation) -> ProbgenError:
    return ProbgenError(
        "it nests too deeply. Tables, lists and dotted keys may have {max_depth} levels. Remove "
        "the extra levels, or put text that has many points in quotes.",
        ErrorCode.LIMIT_EXCEEDED,
        location=location,
        max_depth=MAX_DEPTH,
    )


def _check_source_depth(text: str, location: SourceLocation) -> None:
    """Reject deep nesting before parsing: tomllib needs quadratic memory for a dotted key."""
    dot_count = bracket_depth = 0
    for match in _STRUCTURE_TOKEN.finditer(text):
        token = match[0]
        if token == ".":
            dot_count += 1
        elif token[0] not in "\"'":
            dot_count = 0
            bracket_depth += (token in ("[", "{")) - (token in ("]", "}"))
        if max(dot_count, bracket_depth) > MAX_DEPTH:
            line_number = text.count("\n", 0, match.start()) + 1
            raise _make_depth_error(replace(location, line=line_number))


def _measure_depth(table: dict[str, Any]) -> int:
    """Return the maximum nesting depth of the tables and lists inside `table`."""
    depth, containers = -1, list[Any]([table])
    while containers:
        children = (
            container.values() if isinstance(container, dict) else container
            for container in containers
        )
        containers = [
            value for values in children for value in values if isinstance(value, dict | list)
        ]
        depth += 1
    return depth


def _suggest_syntax_fix(line: str, cause: str) -> str:
    if re.search("[“”‘’]", line):
        return 'Use straight quotes (") around text, not curly ones.'
    if "overwrite" in cause or "twice" in cause:
        return "Set each key once, and start each problem with [[problem]], in double brackets."
    if "\\" in line:
        return "Put text that has backslashes in single quotes."
    return 'Write key = "text", key = 12 or key = ["a", "b"], and close each quote and bracket.'


def normalize_key(name: str) -> str:
    """Return `name` in lower case, with each run of separators replaced by "_"."""
    return re.sub(r"[\s_-]+", "_", name.strip().lower())


def iter_strings(value: Any, key: str = "") -> Iterator[tuple[str, str]]:
    """Yield a (key, string) pair for each string in the TOML `value`.

    The key is the innermost key that contains the string, normalized.
    """
    if isinstance(value, str):
        yield key, value
    elif isinstance(value, dict):
        for child_key, child in value.items():
            yield from iter_strings(child, normalize_key(child_key))
    elif isinstance(value, list):
        for child in value:
            yield from iter_strings(child, key)


def resolve_name(kind: str, name: str, known_names: Collection[str]) -> str:
    """Return the member of `known_names` that equals `name` after normalization.

    Raises ProbgenError if there is none, using `kind` as the noun in the message.
    """
    for candidate in known_names:
        if normalize_key(candidate) == normalize_key(name):
            return str(candidate)
    raise build_unknown_name_error(kind, name, known_names)


@cache
def get_struct_fields(struct_class: type[Struct]) -> dict[str, FieldInfo]:
    """Return the fields of `struct_class`, by name."""
    return {field.name: field for field in msgspec.structs.fields(struct_class)}


@cache
def get_type_info(annotation: Any) -> inspect.Type:
    """Return msgspec's type information for `annotation`, cached."""
    return inspect.type_info(annotation)


def convert_table(table: Any, struct_class: type[StructT], location: SourceLocation) -> StructT:
    """Validate `table` and return it as a `struct_class`. Errors include `location`."""
    if not isinstance(table, dict):
        raise ProbgenError(
            "this must be a table: a [heading], with keys below it.",
            ErrorCode.INVALID_VALUE,
            location=location,
        )
    fields, values = get_struct_fields(struct_class), {}
    for key, value in table.items():
        key_location = location.find_key(key)
        with prepend_error_location(key_location):
            if (name := normalize_key(key)) not in fields:
                raise build_unknown_key_error(key, name, struct_class, fields)
            if name in values:
                raise ProbgenError("{name} is set twice. Keep one.", ErrorCode.CONFLICT, name=name)
        values[name] = convert_field_value(value, fields[name], key_location)
    for name, field in fields.items():
        if field.required and name not in values:
            raise ProbgenError(
                "{name} is missing. Add it, as {expected}.",
                ErrorCode.MISSING_VALUE,
                location=location,
                name=name,
                expected=_build_type_advice(field.type),
            )
    try:
        return struct_class(**values)
    except ValueError as error:
        raise ProbgenError(
            "{error}.", ErrorCode.INVALID_VALUE, location=location, error=error
        ) from None


def list_union_members(type_info: inspect.Type) -> list[inspect.Type]:
    """Return the member types of `type_info`, flattened, without metadata or None."""
    if isinstance(type_info, inspect.Metadata):
        return list_union_members(type_info.type)
    if isinstance(type_info, inspect.UnionType):
        return [
            nested_member
            for member in type_info.types
            for nested_member in list_union_members(member)
        ]
    return [] if isinstance(type_info, inspect.NoneType) else [type_info]


def convert_field_value(value: Any, field: FieldInfo, location: SourceLocation) -> Any:
    """Return `value` converted to the type of `field`, or raise ProbgenError."""
    member_types = list_union_members(get_type_info(field.type))
    search_start = replace(location, line=max(location.line - 1, 0))
    for member_type in member_types:
        match member_type, value:
            case inspect.StructType(struct_class), _:
                return convert_table(value, struct_class, location)
            case inspect.DictType(
                _, inspect.StructType(struct_class), max_length=max_length
            ), dict():
                if max_length and len(value) > max_length:
                    break
                return {
                    normalize_key(key): convert_table(
                        child, struct_class, search_start.find_key(key)
                    )
                    for key, child in value.items()
                }
            case inspect.CollectionType(inspect.StructType(struct_class)), list():
                _require_table_items(value, field.name, struct_class, location)
                return tuple(
                    convert_table(child, struct_class, search_start.find_key(field.name, index))
                    for index, child in enumerate(value)
                )
            case inspect.LiteralType(names), str() if len(member_types) == 1:
                with prepend_error_location(location):
                    return resolve_name(field.name, value, list(map(str, names)))
    try:
        if isinstance(value, float) and value != value:
            raise msgspec.ValidationError
        is_text = any(isinstance(member_type, inspect.StrType) for member_type in member_types)
        return msgspec.convert(value, field.type, strict=is_text or not isinstance(value, str))
    except msgspec.ValidationError:
        value_text = (
            str(value).lower() if isinstance(value, bool) else repr(value).replace("'", '"')
        )
        message = PerInterfaceMessage(
            "{key} cannot be {value}. Make it {expected}.",
            "this must be {expected}.",
            key=OptionName(field.name),
            value=value_text[:60],
            expected=_build_type_advice(field.type),
        )
        raise ProbgenError(message, ErrorCode.INVALID_VALUE, location=location) from None


def _require_table_items(
    items: list[Any], key: str, struct_class: type[Struct], location: SourceLocation
) -> None:
    """Raise ProbgenError, with an example of a `struct_class`, unless all `items` are tables."""
    if all(isinstance(item, dict) for item in items):
        return
    assignments = []
    for name, field in get_struct_fields(struct_class).items():
        if field.required:
            assignments.append(f'{name} = "…"' if field.type is str else f"{name} = …")
        elif field.default is False:
            assignments.append(f"{name} = true")
    raise ProbgenError(
        "each item of {key} must be a table, such as {{ {example} }}.",
        ErrorCode.INVALID_VALUE,
        location=location,
        key=OptionName(key),
        example=", ".join(assignments),
    )


def describe_annotation(annotation: Any) -> str:
    """Return an English description of the TOML values that `annotation` allows."""
    return _describe_union(get_type_info(annotation), is_toml=True)


def _build_type_advice(annotation: Any) -> PerInterfaceMessage:
    type_info = get_type_info(annotation)
    return PerInterfaceMessage(
        _describe_union(type_info, is_toml=True), _describe_union(type_info, is_toml=False)
    )


def _describe_union(type_info: inspect.Type, *, is_toml: bool) -> str:
    descriptions = (
        _describe_type(member, is_toml=is_toml) for member in list_union_members(type_info)
    )
    return " or ".join(dict.fromkeys(descriptions))


def _format_limit(limit: float) -> str:
    """Return `limit` in fixed-point notation, without trailing zeros."""
    return f"{limit:.12f}".rstrip("0").removesuffix(".")


def _describe_type(type_info: inspect.Type, *, is_toml: bool) -> str:
    """Return a description of `type_info`, which mentions the TOML syntax if `is_toml`."""
    brackets = " in [brackets]" if is_toml else ""
    match type_info:
        case inspect.Metadata(inner, extra):
            description = (extra or {}).get("description", "")
            return f"{_describe_type(inner, is_toml=is_toml)} {description}".strip()
        case inspect.IntType() | inspect.FloatType():
            noun = "a whole number" if isinstance(type_info, inspect.IntType) else "a number"
            low = "" if type_info.ge is None else f" from {_format_limit(type_info.ge)}"
            high = "" if type_info.le is None else f" to {_format_limit(type_info.le)}"
            return noun + low + high
        case inspect.StrType(max_length=max_length):
            noun = "text in quotes" if is_toml else "text"
            return f"{noun}, of up to {max_length} characters" if max_length else noun
        case inspect.LiteralType(values):
            return " or ".join(f'"{value}"' for value in values)
        case inspect.BoolType():
            return "true or false" if is_toml else "ticked or not"
        case inspect.TupleType(items):
            item_description = _describe_type(items[0], is_toml=is_toml)
            return f"a list of {len(items)}{brackets}, each {item_description}"
        case inspect.ListType(item) | inspect.VarTupleType(item):
            return f"a list{brackets}, each {_describe_union(item, is_toml=is_toml)}"
        case inspect.DictType(value_type=value_type):
            return "a table" if is_toml else _describe_union(value_type, is_toml=False)
        case inspect.StructType():
            return "a table"
    return "a value"
