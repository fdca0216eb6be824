"""The editable text of a problem file, and the rows that its form shows."""

from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

from probgen.errors import ProbgenError
from probgen.inputs.exam.loader import PROBLEM_KEYS
from probgen.inputs.exam.problem_schema import ProblemFile
from probgen.inputs.toml_file import get_struct_fields, normalize_key
from probgen.model.record import format_option_letter
from probgen.services.editor.forms.custom_parts import normalize_table_keys
from probgen.services.editor.toml_document import (
    TomlDocument,
    find_key_spelling,
    read_toml_document,
)

NAMED_SECTIONS = ("givens", "words", "formulas")
PART_SECTION = "part"
UNTITLED_QUESTION = "Untitled question"


class Row(NamedTuple):
    """A given, a word, a formula or a part."""

    section: str
    name: str
    """The key in its section, or the id of a part."""
    position: int

    @property
    def id(self) -> str:
        """The name by which an edit identifies the row."""
        return f"{self.section}:{self.name}"

    @property
    def label(self) -> str:
        """The name that the page shows."""
        return format_option_letter(self.position).lower() if self.is_part else self.name

    @property
    def is_part(self) -> bool:
        """Whether the row is a [[part]] table."""
        return self.section == PART_SECTION


class ProblemDocument(TomlDocument):
    """The immutable text of a problem file. Its `problems` are the [[part]] tables."""

    array_keys = (PART_SECTION,)

    @staticmethod
    def normalize_document_key(key: str) -> str:
        """Return `key` unchanged, since n and N are different quantities."""
        return key

    @property
    def title(self) -> str:
        """The title that the page shows."""
        return str(self.get_setting("title") or UNTITLED_QUESTION)

    @cached_property
    def rows(self) -> list[Row]:
        """The givens, words, formulas and parts, each in file order."""
        rows = [
            Row(section, name, index)
            for section in NAMED_SECTIONS
            for index, name in enumerate(self.get_section(section))
        ]
        ids = [str(normalize_table_keys(table).get("id", "")) for table in self.problems]
        return rows + [
            Row(PART_SECTION, name if ids.index(name) == index else f"{name} {index}", index)
            for index, name in enumerate(ids)
        ]

    @property
    def part_ids(self) -> list[str]:
        """The ids of the parts, normalized as in an exam file."""
        return [normalize_key(row.name) for row in self.rows if row.is_part]

    def find_row(self, row_id: str) -> Row | None:
        """Return the row with `row_id`, or None."""
        return next((row for row in self.rows if row.id == row_id), None)

    def spell_key(self, key: str) -> str:
        """Return the file's spelling of the top-level `key`."""
        return find_key_spelling(self.table, key)

    def get_setting(self, key: str) -> Any:
        """Return the value of the top-level `key`, or None."""
        return self.table.get(self.spell_key(key))

    def get_section(self, key: str) -> dict[str, Any]:
        """Return the top-level table `key`, or {}."""
        return value if isinstance(value := self.get_setting(key), dict) else {}

    def get_entry(self, row: Row) -> Any:
        """Return the TOML value of `row`."""
        return (
            self.problems[row.position] if row.is_part else self.get_section(row.section)[row.name]
        )

    def replace_setting(self, key: str, value: Any) -> Self:
        """Return a copy with `value` at the top-level `key`. None removes the key."""
        return self.replace_value(None, [self.spell_key(key)], value)

    def replace_entry(self, section: str, name: str, value: Any) -> Self:
        """Return a copy with `value` at `name` in the table `section`. None removes the entry."""
        document = self
        if (
            value is not None
            and name not in self.get_section(section)
            and self._lacks_own_table(section)
        ):
            gaps, blocks = self.expand_inline_array().split_problem_blocks()
            gaps[0] = f"{gaps[0].rstrip()}\n\n[{section}]\n" + ("\n" if blocks else "")
            document = self._join_blocks(gaps, blocks)
        return document.replace_value(None, [self.spell_key(section), name], value)

    def _lacks_own_table(self, section: str) -> bool:
        """Return whether `section` is absent, or is defined only by [section.name] headers."""
        rows = [
            row
            for row in self.statements
            if row.problem_index is None and row.keys[:1] == (self.spell_key(section),)
        ]
        return not rows or (rows[0].is_header and all(len(row.keys) > 1 for row in rows))

    def update_row(self, row: Row, changes: Mapping[str, Any]) -> Self:
        """Return a copy with `changes` applied to the table of `row`. None removes a key."""
        document, table = self, self.get_entry(row)
        if row.is_part and changes:
            document = self.expand_inline_array()
        parent_keys = [] if row.is_part else [self.spell_key(row.section), row.name]
        # Keys are added first, since a table that becomes empty is removed.
        for key, value in sorted(changes.items(), key=lambda item: item[1] is None):
            document = document.replace_value(
                row.position if row.is_part else None,
                [*parent_keys, find_key_spelling(table, key)],
                value,
            )
        return document


def is_problem_file(document: TomlDocument) -> bool:
    """Return whether `document` is a problem file, which may still lack its parts."""
    with suppress(ProbgenError):
        values = {normalize_key(key): value for key, value in document.table.items()}
        if "seed" in values or values.keys() & PROBLEM_KEYS:
            return False
        has_only_problem_keys = values.keys() <= get_struct_fields(ProblemFile).keys()
        return isinstance(values.get(PART_SECTION), list) or (
            has_only_problem_keys and isinstance(values.get("title"), str)
        )
    return False


def read_editable_document(path: Path) -> TomlDocument:
    """Return the exam file at `path`, or a `ProblemDocument` if it is a problem file."""
    document = read_toml_document(path)
    return ProblemDocument(path, document.text) if is_problem_file(document) else document


def read_problem_title(path: Path) -> str:
    """Return the title of the problem file `path`, or its name if it cannot be parsed."""
    with suppress(ProbgenError):
        return ProblemDocument(path, read_toml_document(path).text).title
    return path.name
