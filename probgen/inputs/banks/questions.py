"""The format-neutral content of a question bank. Its text is parsed, and contains no markup."""

from decimal import Decimal

from msgspec import Struct

from probgen.model.document import Blocks, Text


class BankOption(Struct, frozen=True):
    """One option of a choice or a select-all question."""

    text: Text
    credit: float = 0.0
    """The fraction of the points that it earns, from 0 to 1. In a select-all question, 0 or 1."""
    feedback: Text = ()
    exhibit: Blocks = ()
    """Its pictures, tables and listings."""


class ChoiceAnswer(Struct, frozen=True):
    """The options of a choice or true/false question, or of a select-all one if `is_multiple`."""

    options: tuple[BankOption, ...]
    is_multiple: bool = False
    can_shuffle: bool = True


class MatchingAnswer(Struct, frozen=True):
    """The (premise, option) pairs of a matching question. Premises may share an option."""

    pairs: tuple[tuple[Text, Text], ...]
    distractors: tuple[Text, ...] = ()


class Spelling(Struct, frozen=True):
    """A typed text, with the fraction of the points that it earns."""

    text: str
    credit: float = 1.0
    feedback: Text = ()


class ShortTextAnswer(Struct, frozen=True):
    """The recognized texts of a short-text question."""

    spellings: tuple[Spelling, ...]
    is_case_sensitive: bool = False


class NumberRange(Struct, frozen=True):
    """A number and the inclusive range that matches it, with the fraction of the points."""

    value: Decimal
    low: Decimal
    high: Decimal
    credit: float = 1.0
    feedback: Text = ()


class NumberAnswer(Struct, frozen=True):
    """The recognized ranges of a numerical question."""

    ranges: tuple[NumberRange, ...]


class EssayAnswer(Struct, frozen=True):
    """The model answer of a manually graded question, which may be empty."""

    model_answer: Blocks = ()


class FlashcardAnswer(Struct, frozen=True):
    """The term of a flashcard, whose definition is the question's `stem`."""

    term: Text


BankAnswer = (
    ChoiceAnswer | MatchingAnswer | ShortTextAnswer | NumberAnswer | EssayAnswer | FlashcardAnswer
)


class BankQuestion(Struct, frozen=True, kw_only=True):
    """One question of a bank."""

    position: str
    """Where it starts in the file, such as "line 12", "row 4" or "paragraph 30"."""
    stem: Blocks
    answer: BankAnswer
    title: str = ""
    category: tuple[str, ...] = ()
    """The path of its category, outermost first."""
    feedback: Blocks = ()
    points: float | None = None
    notes: tuple[str, ...] = ()
    """Clauses that name each setting or content of the question that has no effect here."""


class RejectedQuestion(Struct, frozen=True, kw_only=True):
    """A question that cannot be read, has no correct answer, or has an unsupported kind."""

    position: str
    excerpt: str
    """Its title or first words, as plain text."""
    reason: str
    """A clause such as "it has no right answer"."""
    category: tuple[str, ...] = ()


BankEntry = BankQuestion | RejectedQuestion
