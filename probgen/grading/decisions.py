"""The instructor's decisions: grades, corrected answers, and resolutions of review items."""

import re
from datetime import UTC, datetime
from typing import ClassVar, Literal, NamedTuple, TypedDict

from msgspec import Struct

from probgen.model.grading import DecisionKeyword, ExportedRow, ReviewItemKind, format_points
from probgen.model.scans import PAGE_KEY_PREFIX

UNREADABLE_VALUE = "?"
"""The `value_text` of an `UnreadableGrade`."""


class CommonDecisionFields(TypedDict):
    """The keyword arguments that every decision accepts."""

    student: str
    key: str
    target_hash: str
    revision: int
    comment: str
    batch: int
    action_id: int
    grader: str
    decided_at: str
    source_file: str


def format_current_time() -> str:
    """Return the current UTC time in ISO 8601, such as "2026-03-01T09:30:00.250Z"."""
    return datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def build_common_decision_fields(
    target: ExportedRow, batch_number: int, comment: str = "", source_file: str = ""
) -> CommonDecisionFields:
    """Return the keyword arguments of a decision on `target` that the instructor makes now."""
    return CommonDecisionFields(
        student=target.student,
        key=target.key,
        target_hash=target.target_hash,
        revision=target.revision,
        comment=comment,
        batch=batch_number,
        action_id=0,
        grader="",
        decided_at=format_current_time(),
        source_file=source_file,
    )


class _BaseDecision(Struct, frozen=True, kw_only=True):
    student: str
    key: str = ""
    """The key that identifies the student if a later roster has different ids."""
    target_hash: str
    """The hash of what was decided. If that changes, the decision no longer applies."""
    revision: int = 0
    """The number of earlier decisions on the target."""
    comment: str = ""
    batch: int = 0
    """The number of the latest batch when the decision was made."""
    action_id: int = 0
    """The id of the UI action that created it, or 0 if it was imported from a file."""
    grader: str = ""
    """The name of the assistant who made it, or "" for the instructor."""
    decided_at: str = ""
    """The UTC time in ISO 8601, or "" if it is unknown."""
    source_file: str = ""
    """The name of the file that it was imported from, or ""."""

    @property
    def value_text(self) -> str:
        """The grade or resolution as the `mark` column shows it, or "" if there is none."""
        return ""

    @property
    def is_undo(self) -> bool:
        """Whether this decision cancels the earlier decisions on the same target."""
        return False


class PartDecision(_BaseDecision, frozen=True, kw_only=True):
    """The base class of decisions on one student's answer to one part."""

    label: str
    answer: str = ""
    """The answer when the decision was made, truncated to `MAX_QUOTED_LENGTH`."""


class UnreadableGrade(NamedTuple):
    """The text of a grade cell that is not a number; the part remains pending."""

    text: str


GradeValue = float | UnreadableGrade | Literal[DecisionKeyword.UNDO]


class GradeDecision(PartDecision, frozen=True, kw_only=True):
    """A grade or a comment for an answer."""

    grade: GradeValue | None = None
    """None if the decision is only a comment."""
    max_points: float | None = None
    """What `grade` is out of. None if no sheet was selected, or an earlier release stored it."""
    rubric_indexes: tuple[int, ...] = ()
    """The marking points that were ticked in a release without editable rubrics."""
    rubric_item_ids: tuple[str, ...] = ()
    """The ticked rubric items. They determine the points, and `grade` is their sum at the time."""
    is_override: bool = False
    """Whether `grade` was typed, and therefore outranks `rubric_item_ids`."""
    build_code: str = ""
    """The build that was graded against, for a grade that was migrated without answers."""

    @property
    def points(self) -> float | None:
        """The grade if it is a number, or else None."""
        return self.grade if isinstance(self.grade, int | float) else None

    @property
    def value_text(self) -> str:
        if isinstance(self.grade, UnreadableGrade):
            return UNREADABLE_VALUE
        return DecisionKeyword.UNDO.value if self.is_undo else format_points(self.points)

    @property
    def is_undo(self) -> bool:
        return self.grade is DecisionKeyword.UNDO


class AnswerCorrection(PartDecision, frozen=True, kw_only=True):
    """The replacement of a typed answer that a spreadsheet converted to a date."""

    text: str


class ScanTranscription(PartDecision, frozen=True, kw_only=True):
    """The text in a scanned answer box, which replaces the OCR result."""

    text: str

    @property
    def page_id(self) -> str:
        """The id of the scanned page."""
        return self.target_hash.removeprefix(PAGE_KEY_PREFIX)


class ManualPageAssignment(NamedTuple):
    """The resolution of a `page` review item: the student and number of a scanned page."""

    text: str
    """The instructor's input, as it was typed."""
    student: str
    page_number: int | None
    """The page number: 0 for extra paper, or None to use the barcode's."""


def parse_page_resolution(text: str) -> ManualPageAssignment:
    """Parse `text` of the form "Ann Lee", "Ann Lee page 2" or "Ann Lee extra"."""
    if match := re.fullmatch(r"(.+?)[\s,]+(?:page\s*([1-9]\d{0,2})|extra)", text.strip(), re.I):
        return ManualPageAssignment(text, match[1], int(match[2] or 0))
    return ManualPageAssignment(text, text.strip(), None)


class ReviewDecision(_BaseDecision, frozen=True, kw_only=True):
    """The base class of decisions that resolve review items."""

    kind: ClassVar[ReviewItemKind]
    resolution: ManualPageAssignment | float | str | None = None
    """Each subclass narrows the type. None if the decision is only a comment."""

    @property
    def label(self) -> str:
        """The text of the `part` column."""
        return self.kind.value

    @property
    def value_text(self) -> str:
        if isinstance(self.resolution, ManualPageAssignment):
            return self.resolution.text
        return (
            str(self.resolution)
            if isinstance(self.resolution, str)
            else format_points(self.resolution)
        )

    @property
    def is_undo(self) -> bool:
        return self.resolution is DecisionKeyword.UNDO

    @property
    def is_withdrawal(self) -> bool:
        """Whether this decision excludes a page, submission or student from grading."""
        return self.resolution is DecisionKeyword.WITHDRAW


class PageDecision(ReviewDecision, frozen=True, kw_only=True):
    """The student and page number of the scanned page whose id is `target_hash`."""

    kind = ReviewItemKind.PAGE
    resolution: ManualPageAssignment | DecisionKeyword | None = None
    restored_page_id: str = ""
    """The id of the page whose lost image this page's image replaces."""


class StudentDecision(ReviewDecision, frozen=True, kw_only=True):
    """The author of a submission, as a student id, a name or a sheet code."""

    kind = ReviewItemKind.STUDENT
    resolution: str | DecisionKeyword | None = None


class PaperDecision(ReviewDecision, frozen=True, kw_only=True):
    """The paper that was administered, as a build code or `BY_CODE`."""

    kind = ReviewItemKind.PAPER
    resolution: str | DecisionKeyword | None = None


class FitDecision(ReviewDecision, frozen=True, kw_only=True):
    """The confirmation that answers are to be graded although they fit their sheets poorly."""

    kind = ReviewItemKind.FIT
    resolution: DecisionKeyword | None = None


class AttemptDecision(ReviewDecision, frozen=True, kw_only=True):
    """The attempt to grade, by its number in the review item, counted from 1."""

    kind = ReviewItemKind.ATTEMPT
    resolution: float | DecisionKeyword | None = None


class SheetDecision(ReviewDecision, frozen=True, kw_only=True):
    """The sheet to grade a student against, as a sheet code or a build code."""

    kind = ReviewItemKind.SHEET
    resolution: str | DecisionKeyword | None = None

    @property
    def code(self) -> str:
        """The sheet or build code, or "" if `resolution` is a keyword or None."""
        return "" if isinstance(self.resolution, DecisionKeyword) else self.resolution or ""


Decision = GradeDecision | AnswerCorrection | ScanTranscription | ReviewDecision
