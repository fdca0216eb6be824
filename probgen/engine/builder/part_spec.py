"""The TOML specification of a new part, or of changes to a built-in part."""

import re
from collections.abc import Mapping
from decimal import Decimal
from enum import Enum, auto
from typing import Annotated

from msgspec import Meta, Struct

from probgen.model.record import MAX_OPTION_COUNT, Points

PartPoints = Annotated[float, Meta(ge=0, le=1000)]
DecimalPlaces = Annotated[int, Meta(ge=0, le=8)]
BoundedNumber = Annotated[float, Meta(ge=-1e12, le=1e12)]
MAX_DECIMAL_PLACES = 8
MAX_POOL_SIZE = 100
"""The maximum number of options or pairs from which `show` samples."""
_TOLERANCE_PATTERN = re.compile(
    r"[± ]*(?=\.?\d)(?:\d{0,12}(?:\.\d{1,12})?|\d{0,2}(?:\.\d{1,12})? ?%) *", re.ASCII
)


class AnswerKind(Enum):
    """The way in which a `PartSpec` defines its answer."""

    CHOICE = auto()
    MATCHING = auto()
    SHORT_TEXT = auto()
    EXPRESSION = auto()
    WRITTEN = auto()
    FIXED_NUMBER = auto()
    COMPUTED_NUMBER = auto()


ANSWER_KIND_LABELS = {
    AnswerKind.CHOICE: "a choice",
    AnswerKind.MATCHING: "a matching part",
    AnswerKind.SHORT_TEXT: "short text",
    AnswerKind.EXPRESSION: "an expression",
    AnswerKind.WRITTEN: "a written part",
    AnswerKind.FIXED_NUMBER: "a fixed number",
    AnswerKind.COMPUTED_NUMBER: "a number",
}
ANSWER_KEYS = {
    AnswerKind.CHOICE: ("options", "multiple", "show", "shuffle"),
    AnswerKind.MATCHING: ("pairs", "distractors", "show", "shuffle"),
    AnswerKind.SHORT_TEXT: ("accept", "case_sensitive", "answer"),
    AnswerKind.EXPRESSION: ("expression", "variables", "answer", "marking"),
    AnswerKind.WRITTEN: ("answer", "marking"),
    AnswerKind.FIXED_NUMBER: ("answer", "places", "mistakes", "tolerance"),
    AnswerKind.COMPUTED_NUMBER: ("formula", "places", "mistakes", "tolerance"),
}
"""The valid keys of each answer kind, in addition to prompt, points, room, after and solution."""


class OptionSpec(Struct, frozen=True, kw_only=True):
    """One option of a multiple-choice part, as specified in TOML."""

    text: str
    right: bool | str = False
    why: str | dict[str, str] = ""


class PartSpec(Struct, frozen=True, kw_only=True):
    """A part as specified in TOML. The field names are the TOML keys."""

    prompt: Annotated[str, Meta(description="Maths goes between $ signs.")] = ""
    points: PartPoints | None = None
    room: Annotated[int, Meta(ge=0, le=40)] | None = None
    after: str = ""
    formula: str = ""
    places: DecimalPlaces | None = None
    mistakes: Annotated[
        dict[str, str],
        Meta(description="A wrong formula, and what the student did, such as “forgot the root”."),
    ] = {}
    options: Annotated[tuple[OptionSpec, ...], Meta(max_length=MAX_POOL_SIZE)] = ()
    shuffle: bool | None = None
    answer: BoundedNumber | str | dict[str, str] = ""
    marking: Annotated[list[str], Meta(description="One on each line.")] = []
    expression: str = ""
    variables: tuple[str, ...] = ("x",)
    multiple: Annotated[bool, Meta(description="Students select all options that apply.")] = False
    show: Annotated[
        Annotated[int, Meta(ge=2, le=MAX_OPTION_COUNT)] | None,
        Meta(description="How many of the options or pairs each student gets."),
    ] = None
    accept: Annotated[
        str | list[str] | dict[str, str | list[str]],
        Meta(description="The spellings that count as right."),
    ] = []
    case_sensitive: Annotated[bool, Meta(description="Capital letters must match.")] = False
    pairs: Annotated[
        tuple[tuple[str, str], ...],
        Meta(max_length=MAX_POOL_SIZE, description="Each premise, and the option that it matches."),
    ] = ()
    distractors: Annotated[list[str], Meta(description="Options that match no premise.")] = []
    solution: Annotated[
        str | dict[str, str], Meta(description="An explanation that only the key prints.")
    ] = ""
    tolerance: Annotated[
        Annotated[float, Meta(ge=0, le=1e12)] | str | None,
        Meta(description="How far from the answer a number may be: 0.05, or 2% of the answer."),
    ] = None

    def __post_init__(self) -> None:
        if isinstance(self.tolerance, str) and not _TOLERANCE_PATTERN.fullmatch(self.tolerance):
            raise ValueError(
                f'tolerance cannot be "{self.tolerance[:40]}". Make it a number such as 0.05, or '
                'a percentage of the answer below 100, such as "2%"'
            )

    @property
    def normalized_tolerance(self) -> str:
        """The value of `tolerance` as plain decimals, followed by % if it is relative."""
        text = str(self.tolerance or 0).strip("± ")
        return f"{Decimal(text.rstrip('% ')).normalize():f}{'%' if text.endswith('%') else ''}"

    @property
    def has_custom_answer(self) -> bool:
        """Whether the spec defines an answer, by a formula or by the keys of another kind."""
        return self.kind is not AnswerKind.COMPUTED_NUMBER or bool(self.formula)

    @property
    def kind(self) -> AnswerKind:
        """The kind of answer that the spec defines for a new part."""
        if self.options:
            return AnswerKind.CHOICE
        if self.pairs:
            return AnswerKind.MATCHING
        if self.accept:
            return AnswerKind.SHORT_TEXT
        if self.expression:
            return AnswerKind.EXPRESSION
        if isinstance(self.answer, float | int):
            return AnswerKind.FIXED_NUMBER
        return AnswerKind.WRITTEN if self.answer else AnswerKind.COMPUTED_NUMBER

    @property
    def sheet_sources(self) -> list[str]:
        """The Markdown sources of the prompt, the options and the premises."""
        paired = (source for pair in self.pairs for source in pair)
        return [self.prompt, *(option.text for option in self.options), *paired, *self.distractors]

    @property
    def answers(self) -> dict[str, str]:
        """The model answers, by condition. The condition "" is always true."""
        return self.answer if isinstance(self.answer, dict) else {"": str(self.answer)}

    @property
    def solutions(self) -> dict[str, str]:
        """The prose solutions, by condition."""
        return self.solution if isinstance(self.solution, dict) else {"": self.solution}

    @property
    def spellings(self) -> dict[str, list[str]]:
        """The lists of accepted spellings, by condition."""
        table = self.accept if isinstance(self.accept, dict) else {"": self.accept}
        return {key: [value] if isinstance(value, str) else value for key, value in table.items()}

    @property
    def answer_sources(self) -> list[str]:
        """The model answers and the accepted spellings, for every condition."""
        spellings = (spelling for values in self.spellings.values() for spelling in values)
        return [*self.answers.values(), *spellings]

    @property
    def conditions(self) -> list[str]:
        """The conditions that select the correct options, model answer or spellings."""
        conditions = (option.right for option in self.options if isinstance(option.right, str))
        return list(filter(None, [*conditions, *self.answers, *self.spellings]))

    @property
    def markdown_sources(self) -> list[str]:
        """The sources of everything that the sheet or the key prints for the part."""
        return [*self.sheet_sources, *self.answer_sources, *self.marking, *self.solutions.values()]

    @property
    def normalized_points(self) -> Points | None:
        """The value of `points`, as an int if it is integral."""
        return int(self.points) if self.points is not None and self.points % 1 == 0 else self.points


def list_sheet_sources(opening: str, parts: Mapping[str, PartSpec]) -> list[str]:
    """Return the Markdown that a [[problem]] table prints on the sheet."""
    return [opening, *(source for part in parts.values() for source in part.sheet_sources)]
