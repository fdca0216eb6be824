"""The schema of record.json, which stores every issued version.

Quantities and answers are stored as ASCII strings, never as floats.
"""

import re
from collections.abc import Iterable
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from probgen.model.document import Blocks, Math, Section, Text

RECORD_FORMAT_VERSION = 1
Points = int | float
POINTS_DECIMAL_PLACES = 6
"""Sums of points are rounded to this, which removes floating-point error."""
Engine = Literal["builtin", "latex"]
Purpose = str
"""Either "exam", "practice" or a question bank's format.

All but "exam" show solutions, so each purpose has separate random streams.
"""
PartKind = Literal["number", "choice", "multiple", "matching", "text"]
"""A "multiple" part is select-all-that-apply. Short text is a "text" part with `spellings`."""
MAX_OPTION_COUNT = 12
"""The maximum number of a part's options, and of its premises."""
Bounds = tuple[str, str]
Lms = Literal["canvas", "brightspace", "blackboard", "moodle"]
PREAMBLE_NAME = "latex/preamble.tex"
PICTURE_PREFIX = "picture-"
BANK_PICTURE_PREFIX = f"{PICTURE_PREFIX}bank-"
PRACTICE_VERSIONS = tuple("ABCDEFGHIJKLMNOPQRST")
FILLER_EXPLANATION = "no usual mistake gives this"
"""The explanation of a distractor that corresponds to no known mistake."""
Box = tuple[int, float, float, float, float]
"""The 1-based page number, then left, top, width and height in points from the top left."""


class RecordStruct(Struct, frozen=True, gc=False, cache_hash=True):
    """The immutable, hashable base class of the record's structs."""


class Quantity(RecordStruct, kw_only=True, frozen=True):
    """A quantity's decimal value, and its closed form or None."""

    exact: str | None
    value: str


class WorkedStep(RecordStruct, kw_only=True, frozen=True):
    """One line of a worked solution: the substituted arithmetic and the displayed result."""

    name: str
    substituted: str | None
    shown: str


class FormulaBranch(RecordStruct, kw_only=True, frozen=True, omit_defaults=True):
    """One case of a piecewise formula. The first branch whose `condition` is true applies."""

    condition: str
    formula: str
    also: tuple[str, ...] = ()


class FormulaDefinition(RecordStruct, kw_only=True, frozen=True, omit_defaults=True):
    """A formula of a problem, stored so that grading can evaluate it on a student's values."""

    name: str
    formula: str
    also: tuple[str, ...] = ()
    branches: tuple[FormulaBranch, ...] = ()
    """All cases of a piecewise formula, of which `formula` is the one that the key uses."""


class WrongAnswer(RecordStruct, kw_only=True, frozen=True, omit_defaults=True):
    """The answer that a known mistake produces, with its explanation."""

    answer: str
    why: str
    bounds: Bounds | None = None
    """The range of typed numbers that match it."""
    credit: float = 0.0
    """The fraction of the part's points that it earns, if a question bank gives it any."""


class PartTask(RecordStruct, kw_only=True, frozen=True, omit_defaults=True):
    """The content of a part that is visible to the student."""

    prompt: Text
    exhibit: Blocks = ()
    options: tuple[Text, ...] = ()
    premises: tuple[Text, ...] = ()
    """The rows of a matching table, each of which takes one of `options`."""
    places: int | None = None
    after: tuple[str, ...] = ()
    """The ids of the earlier parts that it depends on."""
    room: int | None = 0
    """The number of blank lines. None if the answer goes into a table or onto a plot."""
    scratch: int = 0
    """The number of lines for calculations, when `room` is for a text answer."""
    spare_lines: int = 0
    """Lines reserved for a longer prompt in another version, which must fit the same page."""


class ExpressionAnswer(RecordStruct, kw_only=True, frozen=True):
    """An autogradable algebraic answer: an expression, or the right side of an equation."""

    formula: str
    variables: tuple[tuple[str, ...], ...]
    """For each variable, its name followed by its accepted aliases."""
    bounds: tuple[tuple[str, Bounds], ...] = ()
    """For each quantity in the formula, the range of numbers that match it."""

    @property
    def variable_names(self) -> tuple[str, ...]:
        """The names of the variables, without their aliases."""
        return tuple(name for name, *_ in self.variables)


class Solution(RecordStruct, kw_only=True, frozen=True, omit_defaults=True):
    """The content that the key prints for a part, other than its answer and range."""

    working: Blocks = ()
    answer: Text = ()
    marking: tuple[Text, ...] = ()
    notes: tuple[Text, ...] = ()
    """For a choice, one explanation for each option."""
    conditions: tuple[tuple[str, ...], ...] = ()
    """For a choice that follows from numbers: for each option, the conditions that support it."""
    builds_on: tuple[str, ...] = ()
    """The ids of the earlier parts whose steps this part uses."""
    expression: ExpressionAnswer | None = None
    waypoints: tuple[Math, ...] = ()
    """The intermediate results, for a compact key that omits the worked steps."""
    by_stand_in: str = ""
    """The answer that results from the substitute values printed on the sheet."""


class Part(RecordStruct, kw_only=True, frozen=True, omit_defaults=True):
    """One graded part of a problem, with its task, answer and solution."""

    id: str
    label: str
    kind: PartKind
    points: Points
    answer: str
    """For "multiple", the correct letters in order. For "matching", a letter for each premise."""
    accept: tuple[str, str] | None
    mistakes: tuple[WrongAnswer, ...]
    task: PartTask
    solution: Solution
    bounds: Bounds | None = None
    """The minimum and maximum correct typed number, at any number of decimal places."""
    right: int | None = None
    """The index of the correct option."""
    option_values: tuple[str, ...] = ()
    """The value of each option, for a number part that is set as multiple choice."""
    boxes: tuple[Box, ...] = ()
    """The answer box, or each option's bubble, premise by premise. Set by a PDF build."""
    spellings: tuple[str, ...] = ()
    """The correct texts of a short-text part. The first is `answer`."""
    is_case_sensitive: bool = False
    tolerance: str = ""
    """The instructor's tolerance of a number, such as "0.05" or "2%". Follow-through uses it."""
    option_order: tuple[int, ...] = ()
    """For a question from a bank, the index that each printed option has in the bank."""

    @property
    def display_answer(self) -> str:
        """The answer as a key prints it: a p-value that rounds to 0 becomes an upper bound."""
        if self.id == "p" and self.kind == "number" and re.fullmatch(r"0\.0+", self.answer):
            return f"<\u00a0{self.answer[:-1]}1"
        return self.answer

    @property
    def is_proportion(self) -> bool:
        """Whether a typed percent sign divides the answer by 100, instead of being a unit."""
        return self.kind == "number" and abs(float(self.answer)) <= 1


class Problem(RecordStruct, kw_only=True, frozen=True, omit_defaults=True):
    """One generated instance of a problem, with its text, values and parts."""

    id: str
    code: str = ""
    """The code of the question in an LMS question bank."""
    type: str
    scenario: str | None
    number: int
    title: str
    data: dict[str, tuple[str, ...]] | None = None
    attachment: tuple[str, ...] = ()
    """Column headings, when `data` goes to the student as a file."""
    values: dict[str, Quantity]
    steps: tuple[WorkedStep, ...]
    parts: tuple[Part, ...]
    intro: Blocks
    key_intro: Blocks
    givens: dict[str, str | tuple[str, ...]]
    printed: dict[str, int]
    """Decimal places of each computed value that the sheet shows."""
    formulas: tuple[FormulaDefinition, ...]
    facts: dict[str, str] = {}
    """The non-numeric givens, such as a test's tail."""
    follows: int = 0
    """The number of the problem whose scenario and data it continues, or 0."""
    carried: tuple[str, ...] = ()
    """The names of the earlier problems' answers that its solution may use."""
    stand_ins: dict[str, str] = {}
    """The substitute values that the sheet prints for earlier answers."""
    minutes: float = 0.0
    is_question_list: bool = False
    """Whether its parts are independent questions, labelled `number`, `number` + 1 and so on."""

    @property
    def heading(self) -> str:
        """The title after the problem's number, or after the numbers of its questions."""
        if self.is_question_list and len(self.parts) > 1:
            return f"{self.number}–{self.parts[-1].label}. {self.title}"
        return f"{self.number}. {self.title}"

    @property
    def points(self) -> Points:
        """The sum of the parts' points."""
        return round(sum(part.points for part in self.parts), POINTS_DECIMAL_PLACES)


class Student(RecordStruct, kw_only=True, frozen=True, omit_defaults=True):
    """A student's identifiers and section, from the roster."""

    ids: tuple[str, ...] = ()
    """Every id, user name and address that the roster gives."""
    surname: str = ""
    section: str = ""
    lms: Lms | None = None
    columns: dict[str, str] = {}
    """The roster's original cells, for exporting grades to the same LMS."""


class Version(RecordStruct, kw_only=True, frozen=True, omit_defaults=True):
    """One version of the exam, for a named student or a version letter."""

    id: str
    name: str | None
    code: str = ""
    """The sheet code printed on each page. If it is empty, the build's code is printed."""
    student: Student | None = None
    large_print: bool = False
    problems: tuple[Problem, ...]

    def copy_with_boxes(self, boxes: Iterable[tuple[Box, ...]]) -> "Version":
        """Return a copy whose parts take their answer boxes from `boxes`, in order."""
        box_iterator = iter(boxes)
        problems = (
            replace(
                problem,
                parts=tuple(replace(part, boxes=next(box_iterator, ())) for part in problem.parts),
            )
            for problem in self.problems
        )
        return replace(self, problems=tuple(problems))

    @property
    def points(self) -> Points:
        """The sum of the problems' points."""
        return round(sum(problem.points for problem in self.problems), POINTS_DECIMAL_PLACES)


def format_option_letter(index: int) -> str:
    """Return the letter of the option at `index`: "A" for 0."""
    return chr(ord("A") + index)


def compute_label_sort_key(label: str) -> tuple[int, int, str]:
    """Return a sort key for a part label, which orders 2z before 2aa before 10a."""
    letters = label.lstrip("0123456789")
    return int(label.removesuffix(letters) or 0), len(letters), letters


def collect_aliases(version_id: str, name: str | None, student: Student | None) -> set[str]:
    """Return the student's version id, name and roster ids, case-folded."""
    names = [version_id, name or "", *(student.ids if student else ())]
    return {" ".join(alias.casefold().split()) for alias in names if alias}


class ExamMetadata(RecordStruct, kw_only=True, frozen=True):
    """The printed information and layout settings shared by all versions of an exam."""

    title: str
    course: str = ""
    date: str = ""
    instructions: Blocks = ()
    paper: Literal["letter", "a4"] = "letter"
    compact: bool = False
    two_sided: bool = True
    cover: bool = False
    point: str = "point"
    """The course's term for a unit of credit."""
    pages: int = 0
    """The minimum page count of a sheet, so that shuffled versions have equal length."""
    most_pages: int = 0
    has_handout: bool = False
    """Whether the appendix is printed once for the class, and not on every sheet."""
    barcodes: bool = False
    engine: Engine = "builtin"
    design: dict[str, bytes] = {}
    """The instructor's templates, preamble and images, by name."""
    build: str = ""
    """The build's code."""
    appendix: tuple[Section, ...] = ()
    """The formula sheet and tables."""
    mistake_credit: float = 0.0
    """The fraction of a part's points that a known mistake earns."""

    def copy_with_sheet_code(self, version: Version) -> "ExamMetadata":
        """Return a copy whose `build` is the sheet code of `version`, for templates to print."""
        return replace(self, build=version.code or self.build)
