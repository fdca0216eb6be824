"""The groups of lines that a list is parsed into, before their content is interpreted."""

from msgspec import Struct

from probgen.inputs.banks.lists.source import SourceLine
from probgen.inputs.banks.lists.tokens import Token


class OptionLine(Struct):
    """A line that starts with an option's label, and may hold several options."""

    token: Token
    continuation: list[SourceLine] = []
    feedback: list[SourceLine] = []


class DraftQuestion(Struct):
    """The lines of one question, by their role."""

    first_line: SourceLine
    number: str = ""
    number_style: str = ""
    stem: list[SourceLine] = []
    passage: list[SourceLine] = []
    """The shared text that precedes the stem."""
    cited_passages: dict[str, list[SourceLine]] = {}
    """The passages that its stem cites, by a label such as "exhibit 3-1"."""
    task: list[SourceLine] = []
    """The instruction that it shares with other questions, such as "Find the mean."."""
    option_lines: list[OptionLine] = []
    answers: list[list[SourceLine]] = []
    """The lines of each answer that is given for it, below it or in a key."""
    feedback: list[SourceLine] = []
    incorrect_feedback: list[SourceLine] = []
    option_feedback: dict[str, list[SourceLine]] = {}
    """The lettered explanations below its answer, by lower-case letter."""
    fields: dict[str, str] = {}
    """The values of "type", "title", "points" and "category"."""
    category: tuple[str, ...] = ()
    instructions: str = ""
    """The heading and instructions of its section."""
    section_points: str = ""
    """The points that its section gives each question or premise."""
    premises: list["DraftQuestion"] = []
    """The numbered items of a matching question whose options are a separate list."""
    has_keyed_premises: bool = False
    """Whether `premises` continue the numbering of the questions, so a key lists each of them."""
    notes: list[str] = []
    error: str = ""
    """The reason to reject it, if one is already known."""

    def move_options_to_stem(self) -> None:
        """Make the lettered lines so far part of the stem, since they are not its options."""
        for statement in self.option_lines:
            self.stem += (statement.token.line, *statement.continuation)
            self.feedback += statement.feedback
        self.option_lines = []


class LooseText(Struct):
    """Consecutive lines that belong to no question: headings, instructions and passages."""

    lines: list[SourceLine]


class KeyBlock(Struct):
    """The lines of an answer key, without its heading."""

    position: str
    lines: list[SourceLine]


ListItem = DraftQuestion | LooseText | KeyBlock
