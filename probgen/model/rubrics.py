"""Rubrics, and the stored changes that apply to one part for the whole class."""

from typing import NamedTuple

from msgspec import Struct

from probgen.model.document import Text
from probgen.model.plain_text import to_plain_text
from probgen.model.record import Points

KEY_ITEM_PREFIX = "key"


class PartKey(NamedTuple):
    """The identity of a part across the class, whose labels differ among students."""

    problem_id: str
    part_id: str


def format_key_item_id(index: int) -> str:
    """Return the rubric item id of the key's marking point at the zero-based `index`."""
    return f"{KEY_ITEM_PREFIX}{index + 1}"


class RubricItem(Struct, frozen=True):
    """A rubric item as it applies to one student's answer."""

    id: str
    text: Text
    """The wording, with the student's own values."""
    points: Points
    """Negative for a deduction."""
    is_deduction: bool = False
    """Whether it is a deduction, which the sign does not tell if `points` is 0."""

    @property
    def sentence(self) -> Text:
        """The text, with a full stop unless it ends in punctuation."""
        is_terminated = to_plain_text(self.text).rstrip("”’\"')").endswith((".", "!", "?"))
        return self.text if is_terminated else (*self.text, ".")

    @property
    def signed_points(self) -> str:
        """The points for display, such as "+0.33" or "−1"."""
        return f"{'−' if self.is_deduction else '+'}{round(abs(self.points), 2):g}"


class _BaseChange(Struct, frozen=True, kw_only=True, omit_defaults=True, tag_field="type"):
    """The base class of changes. The tags and field names are the storage format."""


class AddRubricItem(_BaseChange, frozen=True, tag="add_item"):
    """Adds a credit, or a deduction if `points` is negative."""

    text: str
    points: float


class EditRubricItem(_BaseChange, frozen=True, tag="edit_item"):
    """Rewords or reweights an item. A field that is None stays as it is."""

    item_id: str
    text: str | None = None
    points: float | None = None


class DeleteRubricItem(_BaseChange, frozen=True, tag="delete_item"):
    """Removes an item from the rubric and from every answer that has it."""

    item_id: str


class DeleteCredits(_BaseChange, frozen=True, tag="delete_credits"):
    """Removes every credit, so that the rubric counts down from the part's maximum."""

    item_ids: tuple[str, ...] = ()
    """The ids of the credits, which validation fills in."""


class SetPartPoints(_BaseChange, frozen=True, tag="set_points"):
    """Changes the part's maximum, and rescales its grades and rubric in proportion."""

    points: float


class AwardFullPoints(_BaseChange, frozen=True, tag="award_full"):
    """Gives every student the part's maximum."""


class DropPart(_BaseChange, frozen=True, tag="drop"):
    """Removes the part from every total and from the maximum total."""


class AcceptMistake(_BaseChange, frozen=True, tag="accept_mistake"):
    """Accepts the number that a known mistake gives on each student's own sheet."""

    mistake_id: str


class AcceptRatio(_BaseChange, frozen=True, tag="accept_ratio"):
    """Accepts each student's own key multiplied by `ratio`, such as "-1", "100" or "1/2"."""

    ratio: str


class AcceptNumber(_BaseChange, frozen=True, tag="accept_number"):
    """Accepts one number from every student, at the part's decimal places."""

    number: str


class AcceptOption(_BaseChange, frozen=True, tag="accept_option"):
    """Accepts an option, or a selection of options, wherever it was printed."""

    option_id: str


class AcceptSpelling(_BaseChange, frozen=True, tag="accept_spelling"):
    """Accepts another text for a short-text part."""

    spelling: str


class RevertChange(_BaseChange, frozen=True, tag="revert"):
    """Cancels the earlier change whose `PartChangeEntry.id` is `change_id`."""

    change_id: int


RubricEdit = AddRubricItem | EditRubricItem | DeleteRubricItem | DeleteCredits
AcceptedAnswer = AcceptMistake | AcceptRatio | AcceptNumber | AcceptOption | AcceptSpelling
ClassAction = SetPartPoints | AwardFullPoints | DropPart | AcceptedAnswer
PartChange = RubricEdit | ClassAction | RevertChange


class PartChangeEntry(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A row of the gradebook's `part_changes` table."""

    id: int
    """A serial number that is never reused, even after an undo."""
    problem_id: str
    part_id: str
    change: PartChange
    max_points: float
    """The part's maximum when the change was made, which an item's points are out of."""
    description: str = ""
    grader: str = ""
    decided_at: str = ""
    action_id: int = 0
    batch: int = 0
    """The number of the latest batch when the change was made."""
    undone_batch: int | None = None
    """The number of the latest batch when its action was undone, or None if it was not."""

    @property
    def part_key(self) -> PartKey:
        """The part that was changed."""
        return PartKey(self.problem_id, self.part_id)


class MarkingSnapshot(Struct, frozen=True):
    """A part's marking points on every sheet, when its rubric was first used."""

    problem_id: str
    part_id: str
    markings: dict[str, tuple[Text, ...]]
    """The marking points by question hash."""

    @property
    def part_key(self) -> PartKey:
        """The part that the marking points belong to."""
        return PartKey(self.problem_id, self.part_id)
