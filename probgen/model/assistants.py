"""Data structures of shared grading: assignments, and the files that assistants save."""

from datetime import datetime
from typing import Annotated

from msgspec import Meta, Struct

from probgen.model.rubrics import PartKey

SAVED_FILE_MARKER = "probgen_assistant_marks"
"""The first key of a saved file, which identifies it under any name. Its value is the format."""
SAVED_FILE_FORMAT = 1
PAGE_MARKER = "data-assistant-page"
"""The attribute of the root element that identifies an assistant's HTML file."""
MAX_ASSISTANT_NAME_LENGTH = 60

_Points = Annotated[float, Meta(ge=0, le=1e6)]
_UtcTime = Annotated[datetime, Meta(tz=True)]


class Assignment(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """The answers that one or more assistants are to grade, as the gradebook stores it."""

    id: int
    assistants: tuple[str, ...]
    parts: tuple[PartKey, ...] = ()
    """Empty selects every part."""
    sections: tuple[str, ...] = ()
    """Empty selects every student."""
    is_split: bool = False
    """Whether the answers are divided among `assistants`. Otherwise each gets all of them."""
    hides_names: bool = False
    allocation: dict[str, str] = {}
    """For a split, the assistant of each answer that has been allocated, by answer key."""


class IssuedAnswer(Struct, frozen=True, array_like=True):
    """An answer as it was written into an assistant's file. See `ExportedRow` for the fields."""

    student: str
    key: str
    label: str
    target_hash: str
    answer: str


class SavedGrade(Struct, frozen=True, kw_only=True):
    """An assistant's whole input for one answer, which replaces their earlier input."""

    answer_id: Annotated[str, Meta(max_length=40)]
    decided_at: _UtcTime
    points: _Points | None
    """None if the assistant gave no grade, or took it back."""
    max_points: _Points
    rubric_item_ids: tuple[Annotated[str, Meta(max_length=40)], ...] = ()
    is_override: bool = False
    comment: Annotated[str, Meta(max_length=4000)] = ""


class SavedGrades(Struct, frozen=True, kw_only=True):
    """The content of the file that an assistant saves."""

    gradebook_id: str
    title: str
    assistant: Annotated[str, Meta(min_length=1, max_length=MAX_ASSISTANT_NAME_LENGTH)]
    saved_at: _UtcTime
    grades: tuple[SavedGrade, ...]


class AssistantFile(Struct, frozen=True):
    """A parsed saved file, with the name under which it was given."""

    name: str
    content: SavedGrades
