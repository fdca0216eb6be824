"""Comment-preserving editing of an exam file's TOML text."""

import re
import tomllib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self

import tomlkit

from probgen.errors import ErrorCode, ProbgenError
from probgen.inputs.exam.loader import PROBLEM_KEYS
from probgen.inputs.files import decode_text, read_bytes
from probgen.inputs.toml_file import MAX_MEGABYTES, normalize_key, parse_toml
from probgen.model.codes import compute_hash_code

KeyPath = tuple[str, ...]
KeyNormalizer = Callable[[str], str]
"""A function that maps each spelling of a key to the form in which keys are compared."""
_TOKEN_PATTERN = re.compile(
    r'"""(?:\\.|[^\\])*?"{3,5}|'
    r"'''.*?'{3,5}|"
    r'"(?:\\.|[^"\\\n])*"|'
    r"'[^'\n]*'|#[^\n]*|[\[\]{}\n=]",
    re.DOTALL,
)
_COMMENTED_KEY_PATTERN = re.compile(r"\s*#\s*([\w-]+\s*=|\[problem\.)")
UNSUPPORTED_LAYOUT_MESSAGE = (
    "this file is laid out in a way that this page cannot change. Edit it as text."
)


class TomlStatement(NamedTuple):
    """A table header, a key-value pair, a comment or an empty line."""

    text: str
    problem_index: int | None
    keys: KeyPath = ()
    """The key path, relative to the statement's problem or to the top level."""
    is_header: bool = False
    equals_offset: int = 0

    @property
    def comments(self) -> list[str]:
        """The comments in the statement's text."""
        return _extract_comments(self.text)

    @property
    def is_header_or_assignment(self) -> bool:
        """Whether the statement is a table header or a key-value pair."""
        return self.is_header or bool(self.keys)


def _extract_comments(text: str) -> list[str]:
    return [token for token in _TOKEN_PATTERN.findall(text) if token[0] == "#"]


def _parse_key_path(text: str, normalize: KeyNormalizer) -> KeyPath:
    keys, table = [], tomllib.loads(text)
    while isinstance(table, dict) and table:
        key, table = next(iter(table.items()))
        keys.append(normalize(key))
    return tuple(keys)


def _parse_statements(
    text: str, array_keys: Sequence[str], normalize: KeyNormalizer
) -> Iterator[TomlStatement]:
    start = depth = equals_offset = problem_count = 0
    table_keys: KeyPath = ()
    problem_index: int | None = None
    for token in _TOKEN_PATTERN.finditer(text):
        depth += (token[0] in ("[", "{")) - (token[0] in ("]", "}"))
        equals_offset = equals_offset or (token.start() - start if token[0] == "=" else 0)
        if token[0] != "\n" or depth:
            continue
        chunk, start = text[start : token.end()], token.end()
        if equals_offset:
            yield TomlStatement(
                chunk,
                problem_index,
                table_keys + _parse_key_path(f"{chunk[:equals_offset]}=0", normalize),
                equals_offset=equals_offset,
            )
        elif chunk.lstrip().startswith("["):
            table_keys, problem_index = _parse_key_path(chunk, normalize), None
            if normalize_key(table_keys[0]) in array_keys:
                problem_count += len(table_keys) == 1
                table_keys, problem_index = table_keys[1:], problem_count - 1
            yield TomlStatement(chunk, problem_index, table_keys, is_header=True)
        else:
            yield TomlStatement(chunk, problem_index)
        equals_offset = 0


def find_key_spelling(
    table: dict[str, Any], key: str, normalize: KeyNormalizer = normalize_key
) -> str:
    """Return the spelling that `table` uses for `key`, or `key` if it is absent."""
    return next((existing for existing in table if normalize(existing) == normalize(key)), key)


def get_nested_value(
    value: Any, keys: Sequence[str], normalize: KeyNormalizer = normalize_key
) -> Any:
    """Return the value at the path `keys` in nested tables, or None if it is absent."""
    for key in keys:
        value = (
            value.get(find_key_spelling(value, key, normalize)) if isinstance(value, dict) else None
        )
    return value


def replace_nested_value(
    table: Any, keys: Sequence[str], value: Any, normalize: KeyNormalizer = normalize_key
) -> Any:
    """Return a copy of `table` with `value` at `keys`.

    A `value` of None removes the key, and any table that becomes empty.
    """
    if not keys:
        return value
    table = table if isinstance(table, dict) else {}
    key = find_key_spelling(table, keys[0], normalize)
    child = replace_nested_value(table.get(key), keys[1:], value, normalize)
    return {k: v for k, v in (table | {key: child}).items() if k != key or v not in (None, {})}


def flatten_table(value: Any, keys: KeyPath = ()) -> dict[KeyPath, Any]:
    """Return the non-table values nested in `value`, by key path."""
    if not isinstance(value, dict):
        return {keys: value}
    return {
        k: v for key, child in value.items() for k, v in flatten_table(child, (*keys, key)).items()
    }


def _format_value(value: Any) -> str:
    if isinstance(value, dict):
        return (
            "{ "
            + ", ".join(f"{_format_key(k)} = {_format_value(v)}" for k, v in value.items())
            + " }"
        )
    if isinstance(value, list):
        items = list(map(_format_value, value))
        is_multiline = any(isinstance(item, dict) for item in value)
        return (
            "["
            + ("".join(f"\n  {i}," for i in items) + "\n" if is_multiline else ", ".join(items))
            + "]"
        )
    return str(tomlkit.item(value).as_string())


def _format_key(*keys: str) -> str:
    return ".".join(tomlkit.key(key).as_string() for key in keys)


def _comment_out_lines(text: str, comments: Sequence[str]) -> str:
    lines = (line for line in text.splitlines(True) if line.rstrip("\n").endswith(tuple(comments)))
    return "".join(line if line.lstrip()[0] == "#" else f"# {line.lstrip()}" for line in lines)


def _rewrite_statement(statement: TomlStatement, value: Any) -> str:
    """Return `statement` with a new `value`. Removed lines with comments are commented out."""
    text, comments = statement.text, statement.comments
    if value in (None, {}):
        return _comment_out_lines(text, comments)
    trailing_comment = (
        re.search(rf"[ \t]*{re.escape(comments[-1])}\n\Z", text) if comments else None
    )
    line_end = trailing_comment[0] if trailing_comment else "\n"
    old_text, new_text = (
        text[statement.equals_offset + 1 : -len(line_end)].strip(),
        _format_value(value),
    )
    is_plain_list = isinstance(value, list) and not any(isinstance(v, dict | list) for v in value)
    if is_plain_list and old_text.startswith("[") and "\n" in old_text:
        array: Any = tomlkit.value(old_text)
        for index, expected in enumerate([*value, None]):
            while (
                index < len(array)
                and array[index] != expected
                and array[index] not in value[index:]
            ):
                del array[index]
            if expected is not None and (index == len(array) or array[index] != expected):
                array.insert(index, expected)
        new_text = array.as_string() if array.unwrap() == value else new_text
    text = f"{text[: statement.equals_offset]}= {new_text}{line_end}"
    lost_comments = Counter(comments) - Counter(_extract_comments(text))
    return _comment_out_lines(statement.text, list(lost_comments)) + text


def _rewrite_key_path(statement: TomlStatement, keys: KeyPath) -> str:
    """Return `statement` with the full key path `keys`, of which it spells only the last ones."""
    text = statement.text
    if statement.is_header:
        return f"[{_format_key(*keys)}]{text[text.index(']') + 1 :]}"
    key_count = len(_parse_key_path(f"{text[: statement.equals_offset]}=0", str))
    if keys[-key_count:] == statement.keys[-key_count:]:
        return text
    return f"{_format_key(*keys[-key_count:])} {text[statement.equals_offset :]}"


def _set_value_in_text(
    statements: list[TomlStatement],
    problem_index: int | None,
    keys: Sequence[str],
    value: Any,
    normalize: KeyNormalizer,
) -> str:
    path, texts = tuple(map(normalize, keys)), [row.text for row in statements]
    in_scope = {
        index: row
        for index, row in enumerate(statements)
        if row.problem_index == problem_index and row.is_header_or_assignment
    }
    for index, row in in_scope.items():
        if not row.is_header and row.keys == path[: len(row.keys)]:
            (old_value,) = tomllib.loads(f"v{row.text[row.equals_offset :]}").values()
            texts[index] = _rewrite_statement(
                row, replace_nested_value(old_value, keys[len(row.keys) :], value, normalize)
            )
            return "".join(texts)
    for index in [index for index, row in in_scope.items() if row.keys[: len(path)] == path]:
        texts[index] = _rewrite_statement(in_scope.pop(index), None)
    if value in (None, {}):
        return "".join(texts)

    headers = {row.keys: index for index, row in in_scope.items() if row.is_header}
    table = next(
        (path[:size] for size in range(len(path) - 1, 0, -1) if path[:size] in headers), ()
    )
    start = headers.get(table, -1)
    end = next(
        (i for i, row in enumerate(statements) if i > start and row.is_header), len(statements)
    )
    sibling_indexes = [index for index in in_scope if start <= index < end]
    remaining_keys = keys[len(table) :]
    is_dotted = any(
        in_scope[i].keys[: len(table) + 1] == path[: len(table) + 1] for i in sibling_indexes
    )
    if problem_index is not None and len(remaining_keys) > 2 and not is_dotted:
        name = re.sub(r"^\s*\[+\s*|\s*\].*", "", statements[headers[()]].text, flags=re.DOTALL)
        header = f"\n[{name}.{_format_key(*keys[:2])}]\n"
        texts[max(in_scope)] += f"{header}{_format_key(*keys[2:])} = {_format_value(value)}\n"
    else:
        written_keys = remaining_keys if is_dotted else remaining_keys[:1]
        nested_value = replace_nested_value({}, remaining_keys[len(written_keys) :], value)
        line = f"{_format_key(*written_keys)} = {_format_value(nested_value)}\n"
        texts.insert(max(sibling_indexes, default=-1) + 1, line)
    return "".join(texts)


@dataclass(frozen=True)
class TomlDocument:
    """The immutable text of an exam file, with methods that return edited copies."""

    array_keys: ClassVar[Sequence[str]] = PROBLEM_KEYS
    """The names of the array of tables that `problems` and each `problem_index` refer to."""

    path: Path
    text: str

    @staticmethod
    def normalize_document_key(key: str) -> str:
        """Return `key` in the form in which this document compares keys."""
        return normalize_key(key)

    @cached_property
    def table(self) -> dict[str, Any]:
        """The parsed top-level table."""
        return parse_toml(self.path, self.text)[0]

    @cached_property
    def statements(self) -> list[TomlStatement]:
        """The statements of the text, which must be valid TOML."""
        return list(_parse_statements(self.text, self.array_keys, self.normalize_document_key))

    @cached_property
    def problems(self) -> list[dict[str, Any]]:
        """The table of each problem, in file order."""
        tables: Any = next(
            (v for k, v in self.table.items() if normalize_key(k) in self.array_keys), []
        )
        return (
            [table for table in tables if isinstance(table, dict)]
            if isinstance(tables, list)
            else []
        )

    @cached_property
    def problem_names(self) -> list[str]:
        """A unique name for each problem, which is stable under reordering."""
        ids = [
            normalize_key(str(get_nested_value(p, ["id"]) or get_nested_value(p, ["type"])))
            for p in self.problems
        ]
        name_counts: Counter[str] = Counter()
        names = []
        for name, problem in zip(ids, self.problems, strict=True):
            name = (
                name
                if ids.count(name) == 1
                else f"{name} {compute_hash_code(repr(problem), length=8)}"
            )
            name_counts[name] += 1
            names.append(name if name_counts[name] == 1 else f"{name} {name_counts[name]}")
        return names

    def get_table(self, problem_index: int | None) -> dict[str, Any]:
        """Return a problem's table, or the top-level settings if `problem_index` is None."""
        if problem_index is not None:
            return self.problems[problem_index]
        return {
            key: value
            for key, value in self.table.items()
            if normalize_key(key) not in self.array_keys
        }

    def get_value(self, problem_index: int | None, *keys: str) -> Any:
        """Return the value at `keys`, or None if it is absent.

        `problem_index` selects a problem's table, or the top level if it is None.
        """
        return get_nested_value(self.get_table(problem_index), keys, self.normalize_document_key)

    def has_comment(self, problem_index: int, key: str) -> bool:
        """Return whether the statement that sets `key` in a problem has a comment."""
        return any(
            r.comments
            for r in self.statements
            if (r.problem_index, r.keys) == (problem_index, (key,))
        )

    def replace_value(self, problem_index: int | None, keys: Sequence[str], value: Any) -> Self:
        """Return a copy with `value` at `keys`. A `value` of None removes the key."""
        if value == self.get_value(problem_index, *keys) and type(value) is type(
            self.get_value(problem_index, *keys)
        ):
            return self
        if problem_index is not None:
            self.split_problem_blocks()
        updated = type(self)(
            self.path,
            _set_value_in_text(
                self.statements, problem_index, keys, value, self.normalize_document_key
            ),
        )
        for index in (None, *range(len(self.problems))):
            original = self.get_table(index)
            expected = (
                replace_nested_value(original, keys, value, self.normalize_document_key)
                if index == problem_index
                else original
            )
            try:
                actual = updated.get_table(index)
            except (ProbgenError, IndexError):
                raise ProbgenError(UNSUPPORTED_LAYOUT_MESSAGE, ErrorCode.INVALID_SYNTAX) from None
            if self._flatten_normalized(actual) != self._flatten_normalized(expected):
                raise ProbgenError(UNSUPPORTED_LAYOUT_MESSAGE, ErrorCode.INVALID_SYNTAX)
        return updated._copy_without_empty_part_tables()

    def rename_key(self, table_key: str, old_key: str, new_key: str) -> Self:
        """Return a copy with a key of the top-level table `table_key` renamed in place."""
        table = self.get_value(None, table_key)
        if not isinstance(table, dict) or old_key not in table:
            return self
        texts = [row.text for row in self.statements]
        for index, row in enumerate(self.statements):
            if row.problem_index is not None or row.keys[:1] != (table_key,):
                continue
            if len(row.keys) == 1 and not row.is_header:
                renamed = {new_key if key == old_key else key: item for key, item in table.items()}
                texts[index] = _rewrite_statement(row, renamed)
            elif row.keys[1:2] == (old_key,):
                texts[index] = _rewrite_key_path(row, (table_key, new_key, *row.keys[2:]))
        return type(self)(self.path, "".join(texts))

    def expand_inline_array(self) -> Self:
        """Return a copy in which an inline array of `problems` is written as [[tables]]."""
        texts = [row.text for row in self.statements]
        for index, row in enumerate(self.statements):
            if (
                row.problem_index is None
                and len(row.keys) == 1
                and normalize_key(row.keys[0]) in self.array_keys
            ):
                texts[index] = _rewrite_statement(row, None)
                for table in self.problems:
                    texts.append(f"\n[[{_format_key(*row.keys)}]]\n")
                    texts += (
                        f"{_format_key(key)} = {_format_value(value)}\n"
                        for key, value in table.items()
                    )
        return type(self)(self.path, "".join(texts))

    def _copy_without_empty_part_tables(self) -> Self:
        """Return a copy without empty part tables, which would still select their parts."""
        statements, texts = self.statements, [row.text for row in self.statements]
        code_indexes = [
            index for index, row in enumerate(statements) if row.is_header_or_assignment
        ]
        for index, next_index in zip(code_indexes, [*code_indexes[1:], None], strict=False):
            row = statements[index]
            is_empty = next_index is None or statements[next_index].is_header
            if row.is_header and is_empty and row.problem_index is not None and len(row.keys) == 2:
                texts[index] = _rewrite_statement(row, None)
                texts[index - 1] = texts[index - 1] if texts[index - 1].strip() else ""
        return type(self)(self.path, "".join(texts))

    def split_problem_blocks(self) -> tuple[list[str], list[str]]:
        """Return the texts between the problems, and the text of each problem.

        A problem's text includes the comment above it and the commented-out keys below it.
        """
        statements, boundaries = self.statements, [0]
        for problem_index in range(len(self.problems)):
            code_indexes = [
                i
                for i, row in enumerate(statements)
                if row.problem_index == problem_index and row.is_header_or_assignment
            ]
            if not code_indexes or any(
                row.problem_index != problem_index
                for row in statements[code_indexes[0] : code_indexes[-1]]
            ):
                raise ProbgenError(UNSUPPORTED_LAYOUT_MESSAGE, ErrorCode.INVALID_SYNTAX)
            first, end = code_indexes[0], code_indexes[-1] + 1
            while (
                first > boundaries[-1]
                and not statements[first - 1].is_header_or_assignment
                and statements[first - 1].comments
            ):
                first -= 1
            if any(
                re.match(r"\s*#\s*\[\[", row.text) for row in statements[first : code_indexes[0]]
            ):
                first = code_indexes[0]
            later_indexes = (
                i
                for i in range(end, len(statements))
                if not _COMMENTED_KEY_PATTERN.match(statements[i].text)
            )
            boundaries += [first, next(later_indexes, len(statements))]
        spans = zip(boundaries, [*boundaries[1:], len(statements)], strict=True)
        texts = ["".join(row.text for row in statements[start:end]) for start, end in spans]
        return texts[::2], texts[1::2]

    def insert_problem(self, index: int, text: str) -> Self:
        """Return a copy with the problem `text` inserted at `index`."""
        gaps, blocks = self.split_problem_blocks()
        if index == len(blocks):
            before = gaps.pop() if not blocks else ""
            gaps.insert(index, f"{before.rstrip()}\n\n" if before.strip() else "\n")
            if not blocks:
                gaps.append("")
        else:
            gaps.insert(index + 1, "\n")
        return self._join_blocks(gaps, [*blocks[:index], text, *blocks[index:]])

    def delete_problem(self, index: int) -> Self:
        """Return a copy without the problem at `index`."""
        gaps, blocks = self.split_problem_blocks()
        before, after = gaps[index : index + 2]
        rest = after.lstrip("\n")
        is_last = index == len(blocks) - 1 and not rest
        gaps[index : index + 2] = [
            re.sub(r"(^|(?<=\n))\n\Z", "", before) if is_last else before + rest
        ]
        return self._join_blocks(gaps, [*blocks[:index], *blocks[index + 1 :]])

    def reorder_problems(self, order: Sequence[int]) -> Self:
        """Return a copy whose problems are in the order of the indexes in `order`."""
        gaps, blocks = self.split_problem_blocks()
        return self._join_blocks(gaps, [blocks[index] for index in order])

    def _join_blocks(self, gaps: list[str], blocks: list[str]) -> Self:
        return type(self)(self.path, "".join(map(str.__add__, gaps, [*blocks, ""])))

    def _flatten_normalized(self, table: dict[str, Any]) -> dict[KeyPath, str]:
        return {
            tuple(map(self.normalize_document_key, keys)): repr(value)
            for keys, value in flatten_table(table).items()
        }


def read_toml_document(path: Path) -> TomlDocument:
    """Read `path`, normalizing spaces and line endings as the exam parser does."""
    text = decode_text(path, read_bytes(path, MAX_MEGABYTES)).replace("\u00a0", " ")
    return TomlDocument(path, re.sub(r"\r\n?", "\n", text).removesuffix("\n") + "\n")
