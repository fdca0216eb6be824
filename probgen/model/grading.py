"""Data structures of grading: submissions, instructor decisions and student results."""

import time
from collections.abc import Collection
from enum import StrEnum
from pathlib import PurePath
from typing import Literal

from msgspec import Struct, field

from probgen.errors import format_count
from probgen.model.codes import compute_hash_code
from probgen.model.record import ExamMetadata, Part, Points, Problem, Version
from probgen.model.rubrics import RubricItem
from probgen.model.scans import PAGE_KEY_PREFIX, AssignedPage

BLANK_ANSWERS = frozenset({"", *"-\u2010\u2011\u2012\u2013\u2014\u2015\u2212\uff0d"})
UNKNOWN_MAX_POINTS = 0
"""The `max_points` of a grade from a file that does not state the maximum."""
SCAN_ANSWER_PREFIX = "(scan"
"""The prefix of an answer that is a placeholder for unrecognized handwriting."""
MAX_QUOTED_LENGTH = 80
"""The maximum number of characters of an answer that a message quotes."""
BY_CODE = "by-code"
"""The resolution of the `paper` review item when each row has its student's sheet code."""
MAX_CELL_LENGTH = 30_000
"""The maximum length of an answer in to-mark.csv. Excel splits a cell of over 32,767."""
REF_LENGTH = 10


class DecisionKeyword(StrEnum):
    """A reserved value in the `mark` column of to-mark.csv."""

    UNDO = "auto"
    """Cancels the earlier decisions on a target."""
    WITHDRAW = "none"
    """Excludes a page, a submission or a student from grading."""
    CONFIRM = "yes"
    """Grades the answers of a `fit` review item unchanged."""


class ReviewItemKind(StrEnum):
    """The category of a review item.

    Resolutions are imported in the order of the members, as each kind affects the later kinds.
    """

    PAGE = "page"
    STUDENT = "student"
    PAPER = "paper"
    FIT = "fit"
    ATTEMPT = "attempt"
    SHEET = "sheet"


CLASS_REVIEW_KINDS = (ReviewItemKind.PAPER, ReviewItemKind.FIT)
"""The kinds of review item that apply to the whole class."""
UNASSIGNED_REVIEW_KINDS = (ReviewItemKind.PAGE, ReviewItemKind.STUDENT, *CLASS_REVIEW_KINDS)
"""The kinds of review item that are not assigned to a student."""
_REVIEW_KINDS_BY_LABEL = {kind.value: kind for kind in ReviewItemKind}


def find_review_kind(label: str) -> ReviewItemKind | None:
    """Return the kind that a cell of the `part` column names, or None for a part label."""
    return _REVIEW_KINDS_BY_LABEL.get(label)


class Submission(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One student's answers from a table row, a saved file or scanned pages."""

    file: str
    directory: str = field(default="", name="folder")
    row: str = ""
    names: tuple[str, ...] = ()
    """The student identifiers that it contains, the most reliable first."""
    former_names: tuple[str, ...] = ()
    """The names that the student corrected on a web sheet before saving this file."""
    hints: tuple[str, ...] = ()
    """Its cells under unrecognized headings, which may contain a student's name."""
    version: str = ""
    code: str = ""
    answers: dict[str, str]
    is_typed_by_teacher: bool = False
    timestamp: str = ""
    """The submission time of a form response, in the format of the form's export."""
    scanned: dict[str, tuple[str, str]] = {}
    """By part label, the id of the source page and any OCR warning."""
    assigned_pages: tuple[AssignedPage, ...] = field(default=(), name="leaves")

    @property
    def source_description(self) -> str:
        """The file name and row, for messages."""
        return f"{self.file}, {self.row}" if self.row else self.file

    @property
    def directory_and_file(self) -> tuple[str, str]:
        """The directory and the file name."""
        return self.directory, self.file

    @property
    def full_path(self) -> str:
        """The directory and the file name, joined."""
        return str(PurePath(self.directory, self.file))

    @property
    def sender_key(self) -> tuple[object, ...]:
        """A key that is equal for submissions with the same file and student identifiers."""
        return self.file, self.names, self.version, self.code

    @property
    def content_key(self) -> tuple[object, ...]:
        """A key that is equal for submissions with the same file and non-empty answers."""
        return self.file, *sorted(pair for pair in self.answers.items() if pair[1])

    def has_same_source_file(self, other: "Submission") -> bool:
        """Return whether this submission and `other` come from the same file.

        An instructor's table is identified by its file name alone. A student's file in another
        directory is a separate submission.
        """
        is_typed = self.is_typed_by_teacher and other.is_typed_by_teacher
        return self.file == other.file and (is_typed or self.directory == other.directory)

    @property
    def is_empty(self) -> bool:
        """Whether every answer is empty."""
        return not any(self.answers.values())


class SubmissionBatch(Struct, frozen=True):
    """The submissions that one grading run added to the gradebook."""

    number: int
    record_hashes: frozenset[str] = field(name="records")
    """The hashes of the records that existed then. Later sheets cannot match its submissions."""
    submissions: tuple[Submission, ...]
    build: str = ""
    """The code of the build that the instructor named as distributed, or `BY_CODE`."""
    file_times: dict[str, float] = {}
    """The modification time of each submission's file, by `Submission.full_path`."""
    added_at: str = ""
    """When the batch was stored, as UTC in ISO 8601, or "" if an earlier release stored it."""


class EditedGradeRow(Struct, frozen=True, kw_only=True):
    """A row of to-mark.csv, as edited by the instructor."""

    file: str
    location: str
    student: str
    label: str
    value: str
    comment: str = ""
    answer: str | None = None
    """None in a row that the instructor added."""
    ref: str = ""
    max_points: float | None = None
    """The maximum points stated in the file. None means the part's current maximum."""
    has_comment_column: bool = False


class ExportedRow(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A row of to-mark.csv as it was exported, which identifies the target of a decision.

    The JSON names and their order determine `ref`, and are stored in the gradebook.
    """

    student: str
    key: str = ""
    """The key that identifies the student if a later roster has different ids."""
    label: str
    """A part label, or the value of a `ReviewItemKind`."""
    target_hash: str = field(name="subject")
    """The hash of the answer or ambiguity that the row shows."""
    answer: str = ""
    value: str = field(default="", name="mark")
    """The text of the `mark` column."""
    comment: str = ""
    revision: int = field(default=0, name="turn")
    """The number of earlier decisions on the target, so that a repeated row has a new `ref`."""

    @property
    def ref(self) -> str:
        """The hash that identifies the row, even if its other cells are reformatted."""
        return compute_hash_code(self, length=REF_LENGTH)


Verdict = Literal[
    "right",
    "follows",
    "partial",
    "wrong",
    "blank",
    "in-table",
    "by-teacher",
    "pending",
    "awarded",
    "dropped",
]
""""in-table" is an instructor's grade in the response table; "by-teacher" is a decision.

"awarded" and "dropped" result from a class-wide action, whatever the answer.
"""
RubricOutcome = Literal["met", "missed", "deducted"]


class GraderGrade(Struct, frozen=True, kw_only=True):
    """One grader's latest grade for an answer, under the current rubric and maximum."""

    grader: str
    decided_at: str
    source_file: str
    points: Points
    rubric_item_ids: tuple[str, ...]
    is_override: bool
    comment: str
    is_overruled: bool
    """Whether the instructor graded the answer afterwards."""


class PartGrade(Struct, frozen=True):
    """One student's answer to one part, with its verdict and points."""

    problem: str
    part: Part
    answer: str
    verdict: Verdict
    points: Points | None
    """None while the grade is pending."""
    comment: str = ""
    """The autograder's note: why the grade is pending, or how its credit was computed."""
    mistake: str = ""
    remark: str = ""
    """The instructor's comment for the student."""
    target_hash: str = field(default="", name="subject")
    revision: int = field(default=0, name="turn")
    is_sheet_ambiguous: bool = field(default=False, name="is_in_doubt")
    """Whether the sheet that this part belongs to is still undetermined."""
    page: str = ""
    """The id of the scanned page that contains the part."""
    is_unchecked: bool = False
    """Whether the answer is an OCR result that nobody has confirmed."""
    ticks: tuple[int, ...] = ()
    """The indexes of the ticked marking points, which stored feedback templates read."""
    selection: tuple[tuple[int, ...], ...] = ()
    """For each row of options, the indexes of those that are selected."""
    is_in_empty_problem: bool = False
    """Whether every part of its problem is empty in the instructor's table."""
    original_score: tuple[float, float] | None = None
    """The instructor's (points, maximum), if that maximum differs from the current maximum."""
    needs_typed_reading: bool = False
    """Whether `answer` is an unconfirmed OCR result that the student may have withdrawn."""
    feedback: str = ""
    """A question bank's feedback on this answer. Unlike `mistake`, it is not a clause."""
    rubric: tuple[RubricItem, ...] = ()
    """The part's rubric, with this student's wording and points."""
    rubric_item_ids: tuple[str, ...] = ()
    """The ids of the items of `rubric` that are ticked."""
    is_override: bool = False
    """Whether the points were typed, although rubric items are ticked."""
    grader: str = ""
    """The assistant who gave the grade, or "" for the instructor or the autograder."""
    decided_at: str = ""
    """When a manual grade was given, as UTC in ISO 8601, or ""."""
    class_note: str = ""
    """Sentences on the class-wide actions that determined the points, or ""."""
    grader_grades: tuple[GraderGrade, ...] = ()
    """Every grader's grade, if an assistant has made a decision on the answer."""
    automatic_points: Points | None = None
    """The points without any manual grade, if the answer is autograded and has a rubric."""

    @property
    def is_disputed(self) -> bool:
        """Whether the answer is pending because its graders disagree."""
        return self.points is None and sum(not g.is_overruled for g in self.grader_grades) > 1

    @property
    def is_suspended(self) -> bool:
        """Whether a class-wide action gave the points, whatever the answer."""
        return self.verdict in ("awarded", "dropped")

    @property
    def is_manual(self) -> bool:
        """Whether a person gave the points."""
        return self.verdict in ("by-teacher", "in-table") and self.points is not None

    def sum_credits(self, item_ids: Collection[str]) -> float:
        """Return the uncapped sum of the credits among `item_ids`."""
        return sum(
            item.points for item in self.rubric if item.id in item_ids and not item.is_deduction
        )

    def compute_rubric_subtotal(self, item_ids: Collection[str]) -> float:
        """Return the points before deductions, if `item_ids` are ticked.

        They are the credits, capped at the maximum and no less than `automatic_points`. With
        neither automatic points nor a credit in the rubric, they are the maximum.
        """
        if self.automatic_points is None and all(item.is_deduction for item in self.rubric):
            return self.part.points
        return min(max(self.sum_credits(item_ids), self.automatic_points or 0), self.part.points)

    @property
    def rubric_note(self) -> str:
        """Sentences for the student on why the points differ from the ticked items' sum, or ""."""
        if self.is_override or not self.rubric_item_ids or self.points is None:
            return ""
        credits = round(self.sum_credits(self.rubric_item_ids), 2)
        subtotal = round(self.compute_rubric_subtotal(self.rubric_item_ids), 2)
        deductions = -sum(
            item.points for item, outcome in self.rubric_outcomes if outcome == "deducted"
        )
        sentences = []
        if credits > subtotal:
            sentences.append(
                f"The credits add up to {credits:g}, and are capped at {subtotal:g}"
                f"{' before deductions' if deductions else ''}."
            )
        elif credits < subtotal and (deductions or self.points > credits):
            source = "" if self.automatic_points is None else "the automatic mark of "
            sentences.append(f"Marking started from {source}{subtotal:g}.")
        if round(deductions, 2) > subtotal:
            sentences.append("A mark cannot go below 0.")
        return " ".join(sentences)

    @property
    def rubric_outcomes(self) -> list[tuple[RubricItem, RubricOutcome]]:
        """The items to report to the student, or [] if the grade says nothing about them.

        A credit is "met" if it is ticked, and "missed" if the points before deductions are not
        full. A typed grade without a ticked credit misses them only if it is a written part's 0.
        """
        ticked_items = [item for item in self.rubric if item.id in self.rubric_item_ids]
        if ticked_items and not self.is_override:
            subtotal = self.compute_rubric_subtotal(self.rubric_item_ids)
            has_missed_items = round(subtotal, 2) < round(self.part.points, 2)
        else:
            is_written = self.part.kind == "text" and not self.part.spellings
            has_missed_items = self.points != self.part.points and (
                any(not item.is_deduction for item in ticked_items)
                or (is_written and self.points == 0)
            )
        outcomes: list[tuple[RubricItem, RubricOutcome]] = []
        for item in self.rubric:
            if item in ticked_items:
                outcomes.append((item, "deducted" if item.is_deduction else "met"))
            elif has_missed_items and item.points > 0:
                outcomes.append((item, "missed"))
        return outcomes

    @property
    def option(self) -> int | None:
        """The index of the selected option of a choice."""
        return self.selection[0][0] if self.selection and self.part.right is not None else None

    @property
    def written(self) -> str:
        """The answer text, or "" if the answer exists only as a scanned image."""
        return "" if self.page and self.answer.startswith(SCAN_ANSWER_PREFIX) else self.answer

    @property
    def is_manually_gradable(self) -> bool:
        """Whether to-mark.csv has a row for this part."""
        return bool(self.target_hash) and not self.is_sheet_ambiguous


class ReviewItem(Struct, frozen=True, kw_only=True):
    """An ambiguity in a submission, which the instructor must resolve."""

    student: str
    name: str = ""
    kind: ReviewItemKind
    target_hash: str
    description: str
    """Sentences that state the ambiguity."""
    instructions: str
    """Sentences that explain how to resolve the item in to-mark.csv."""
    choices: tuple[str, ...] = ()
    """The resolutions that `text` lists. A `page`, `student` or `sheet` item accepts others."""
    reply: str = ""
    key: str = ""
    revision: int = 0

    @property
    def text(self) -> str:
        """The description, followed by the instructions."""
        return " ".join(filter(None, (self.description, self.instructions)))

    @property
    def exported_row(self) -> ExportedRow:
        """The item's row of to-mark.csv, with the current resolution."""
        return ExportedRow(
            student=self.student,
            key=self.key,
            label=self.kind.value,
            target_hash=self.target_hash,
            value=self.reply,
            revision=self.revision,
        )


class PaperCandidate(Struct, frozen=True, kw_only=True):
    """A build of the exam that may have been distributed to the class."""

    code: str
    """The value for `--build` that selects it."""
    title: str
    date: str
    """The date that is printed on the sheets."""
    build_time: float
    """When it was first built, in seconds since the epoch."""
    points: Points
    sheet_count: int
    changes: str
    """A sentence on how it differs from the paper before it. Empty for the first."""
    example: str
    """A sentence that gives one sheet's code, to compare with a sheet in hand."""
    is_selected: bool

    @property
    def label(self) -> str:
        """The title, the date and the build time, as one line."""
        built = time.strftime("%Y-%m-%d %H:%M", time.localtime(self.build_time))
        return ", ".join(filter(None, (f'"{self.title}"', self.date, f"built {built}")))

    @property
    def details(self) -> str:
        """Sentences that give the sheet count, the points, the changes and an example code."""
        size = f"{format_count(self.sheet_count, 'sheet')}, out of {format_points(self.points)}."
        return " ".join(filter(None, (size, self.changes, self.example)))


class UnenteredProblem(Struct, frozen=True):
    """A pending problem, and the students whose rows have no entry for any of its parts."""

    number: int
    student_ids: list[str]
    student_names: list[str]
    name: str = ""
    """The problem's name at the start of a sentence, such as "Problem 2"."""


class StudentResult(Struct, frozen=True):
    """One student's graded answers."""

    id: str
    name: str
    key: str
    """The key under which the instructor's decisions on it are stored."""
    roster_version: Version | None = field(name="sitter")
    """The version assigned by the roster. The student may have taken a spare version instead."""
    metadata: ExamMetadata = field(name="heading")
    version: Version
    marks: tuple[PartGrade, ...]
    review_items: tuple[ReviewItem, ...] = field(default=(), name="queries")
    assigned_pages: tuple[AssignedPage, ...] = field(default=(), name="leaves")
    is_held: bool = False
    """Whether it is pending on a review item that applies to the whole class."""

    @property
    def version_id(self) -> str:
        """The id of the version that the student took."""
        return self.version.id

    @property
    def section(self) -> str:
        """The student's section in the roster, or ""."""
        return (
            self.roster_version.student.section
            if self.roster_version and self.roster_version.student
            else ""
        )

    @property
    def total(self) -> Points:
        """The sum of the points awarded so far."""
        return to_points(sum(grade.points or 0 for grade in self.marks))

    @property
    def possible(self) -> Points:
        """The maximum total."""
        return to_points(sum(grade.part.points for grade in self.marks))

    @property
    def is_complete(self) -> bool:
        """Whether every part is graded and every review item is resolved."""
        is_resolved = not self.is_held and all(
            review_item.reply for review_item in self.review_items
        )
        return is_resolved and all(grade.points is not None for grade in self.marks)

    def is_bank_question(self, grade: PartGrade) -> bool:
        """Return whether the part of `grade` is in a list of independent questions."""
        return any(
            problem.is_question_list and problem.id == grade.problem
            for problem in self.version.problems
        )

    def sum_problem_points(self, problem: Problem) -> Points:
        """Return the sum of the points awarded so far for `problem`."""
        grades = (grade for grade in self.marks if grade.problem == problem.id)
        return to_points(sum(grade.points or 0 for grade in grades))

    def build_exported_row(self, grade: PartGrade) -> ExportedRow:
        """Return a part's row of to-mark.csv, with the instructor's current grade and comment."""
        return ExportedRow(
            student=self.id,
            key=PAGE_KEY_PREFIX + grade.page if grade.page else self.key,  # follows a reassignment
            revision=grade.revision,
            label=grade.part.label,
            target_hash=grade.target_hash,
            answer=grade.answer[:MAX_QUOTED_LENGTH],
            value=format_points(grade.points) if grade.verdict == "by-teacher" else "",
            comment=grade.remark,
        )


def format_scan_reference(page_id: str) -> str:
    """Return the text that replaces an answer that must be read from the scan `page_id`."""
    return f"{SCAN_ANSWER_PREFIX} {page_id})"


def to_points(value: float) -> Points:
    """Return `value` rounded to 6 decimal places, as an int if it is integral."""
    value = round(value, 6)
    return int(value) if value % 1 == 0 else value


def format_points(points: float | None) -> str:
    """Return `points` as text without trailing zeros, or "" for None."""
    return "" if points is None else f"{points:.10g}"
