"""The options and the unbound definition of the `bank` problem type."""

from typing import Annotated, Literal

from msgspec import Meta

from probgen.engine.builder.part_spec import PartPoints
from probgen.engine.builder.problem_type import Options, ProblemType
from probgen.engine.builder.question import Question
from probgen.errors import ErrorCode, OptionName, PerInterfaceMessage, ProbgenError

MAX_QUESTION_COUNT = 300
"""The maximum number of questions that one problem asks."""


class BankOptions(Options, frozen=True, kw_only=True):
    """Options of the `bank` problem type."""

    unlisted_options = ("ask", "multiple_choice", "parts", "follows")

    file: Annotated[str, Meta(description="The file that holds your questions.")] = ""
    count: Annotated[
        Annotated[int, Meta(ge=1, le=MAX_QUESTION_COUNT)] | None,
        Meta(description="How many questions to draw. By default, all are asked."),
    ] = None
    categories: Annotated[str | list[str], Meta(description="The categories to draw from.")] = []
    questions: Annotated[
        list[int | str],
        Meta(description="The questions to draw from, by number, title or id."),
    ] = []
    same: Annotated[bool, Meta(description="Give the whole class the same questions.")] = True
    shuffle_questions: Annotated[
        bool, Meta(description="Give each student the questions in another order.")
    ] = True
    shuffle_options: Annotated[
        bool, Meta(description="Give each student the options in another order.")
    ] = True
    points_each: Annotated[PartPoints | None, Meta(description="The points for each question.")] = (
        None
    )
    flashcards: Annotated[
        Literal["matching", "short-text"], Meta(description="How flashcards are asked.")
    ] = "matching"


def create_missing_file_error() -> ProbgenError:
    """Return the error for a bank problem that names no file."""
    fix = PerInterfaceMessage(
        'Add a line such as {option} = "questions.txt".', "Choose one.", option=OptionName("file")
    )
    return ProbgenError("a bank needs a file of questions. {fix}", ErrorCode.MISSING_VALUE, fix=fix)


def _reject_unbound_problem(q: Question, options: BankOptions, library: object) -> None:
    raise create_missing_file_error()


BANK_TYPE = ProblemType(
    "bank",
    "Questions",
    "Your own questions, from Word, a text file, a spreadsheet, flashcards, Moodle or Canvas.",
    BankOptions,
    _reject_unbound_problem,
)
"""`ExamBanks.bind_problem_type` returns a copy of this that draws from a file."""
