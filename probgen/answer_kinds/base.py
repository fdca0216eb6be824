"""The interface of an answer kind, and the values that it exchanges with writers and graders."""

from enum import StrEnum
from typing import ClassVar

from msgspec import Struct

from probgen.model.document import Text
from probgen.model.record import Part, PartTask, WrongAnswer, format_option_letter

Selection = tuple[tuple[int, ...], ...]
"""For each row of options, the indexes of the selected options in ascending order."""
OPEN_ANSWER_GUESS_PROBABILITY = 0.05
"""A conservative estimate for an answer that is not selected from options."""


class AmbiguousAnswerError(Exception):
    """An error raised for an answer that needs the instructor's review."""


class Control(StrEnum):
    """The input element in which a student answers."""

    NUMBER = "number"
    LINE = "line"
    """A text box of one line."""
    LINES = "lines"
    EXHIBIT = "exhibit"
    """The table or plot that the part prints."""
    OPTIONS = "options"
    """One row of options."""
    GRID = "grid"
    """A row of options for each premise."""


class Assessment(Struct, frozen=True):
    """The credit of one answer, before follow-through."""

    credit: float
    """The fraction of the part's points, from 0 to 1."""
    selection: Selection = ()
    explanation: str = ""
    """Sentences that tell the student how partial credit was computed."""
    feedback: str = ""
    """The instructor's note on this particular answer."""


class AnswerKind:
    """The base class of the kinds of answer.

    The attributes, and the methods that take a `PartTask`, use nothing that reveals the answer.
    """

    name: ClassVar[str]
    instruction: ClassVar[str] = ""
    """A sentence that is displayed with each part."""
    credit_rule: ClassVar[str] = ""
    """Sentences that state how partial credit is computed, which are displayed once."""
    allows_several: ClassVar[bool] = False
    """Whether several options of one row may be selected."""
    has_options: ClassVar[bool] = False
    """Whether it is an `OptionKind`."""
    is_numeric: ClassVar[bool] = False
    """Whether the answer is a number, which `grading.scoring` parses and compares."""
    is_autograded: ClassVar[bool] = True

    def get_control(self, task: PartTask) -> Control:
        """Return the input element of `task`."""
        raise NotImplementedError

    def format_key(self, part: Part) -> Text:
        """Return the correct answer in full, for a key."""
        raise NotImplementedError

    def format_short_key(self, part: Part) -> str:
        """Return the correct answer as it is typed into a response table, or ""."""
        return part.answer

    def assess_answer(self, part: Part, answer: str) -> Assessment:
        """Return the credit of the non-blank `answer`, or raise AmbiguousAnswerError."""
        raise NotImplementedError

    def compute_guess_probability(self, part: Part) -> float:
        """Return the probability that an answer to another sheet earns full credit by chance."""
        return OPEN_ANSWER_GUESS_PROBABILITY


class OptionKind(AnswerKind):
    """The base class of the kinds that are answered by selecting options."""

    has_options = True

    def get_control(self, task: PartTask) -> Control:
        return Control.OPTIONS

    def count_rows(self, task: PartTask) -> int:
        """Return the number of rows of options in `task`."""
        return 1

    def get_key_selection(self, part: Part) -> Selection:
        """Return the correct options of `part`."""
        return (tuple(map(get_option_index, part.answer)),)

    def format_selection(self, selection: Selection) -> str:
        """Return the canonical text of `selection`, which `parse_selection` always accepts."""
        return "".join(format_option_letter(index) for row in selection for index in row)

    def parse_selection(self, task: PartTask, answer: str) -> Selection:
        """Return the options that the typed `answer` selects, or raise AmbiguousAnswerError."""
        raise NotImplementedError

    def assess_selection(self, part: Part, selection: Selection) -> Assessment:
        """Return the credit of `selection`."""
        raise NotImplementedError

    def assess_follow_through(
        self, part: Part, selection: Selection, supported: frozenset[int]
    ) -> Assessment:
        """Return the credit of `selection` if the student's numbers make `supported` correct."""
        return Assessment(0, selection)

    def assess_answer(self, part: Part, answer: str) -> Assessment:
        return self.assess_selection(part, self.parse_selection(part.task, answer))


def assess_wrong_answer(mistake: WrongAnswer, selection: Selection = ()) -> Assessment:
    """Return the assessment of an answer that matches `mistake`."""
    explanations = {0.0: "", 1.0: "This answer is accepted too."}
    explanation = explanations.get(mistake.credit, "This answer earns partial credit.")
    return Assessment(mistake.credit, selection, explanation, mistake.why)


def get_option_index(letter: str) -> int:
    """Return the index of the option with `letter`, in either case: 0 for "A"."""
    return ord(letter.upper()) - ord("A")
