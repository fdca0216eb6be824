"""Finds the answer kind of a part."""

from typing import Protocol

from probgen.answer_kinds.base import AnswerKind, OptionKind
from probgen.answer_kinds.choice import ChoiceKind
from probgen.answer_kinds.matching import MatchingKind
from probgen.answer_kinds.number import NumberKind
from probgen.answer_kinds.select_all import SelectAllKind
from probgen.answer_kinds.short_text import ShortTextKind
from probgen.answer_kinds.written import WrittenKind

SHORT_TEXT = ShortTextKind()
_KINDS_BY_RECORD_NAME: dict[str, AnswerKind] = {
    "number": NumberKind(),
    "text": WrittenKind(),
    "choice": ChoiceKind(),
    "multiple": SelectAllKind(),
    "matching": MatchingKind(),
}


class HasKind(Protocol):
    """A part, or a view of one."""

    @property
    def kind(self) -> str: ...


def get_answer_kind(part: HasKind) -> AnswerKind:
    """Return the answer kind of `part`.

    A student's view has no `spellings`, so its short text is a written part with the same display.
    """
    return SHORT_TEXT if getattr(part, "spellings", ()) else _KINDS_BY_RECORD_NAME[part.kind]


def find_option_kind(part: HasKind) -> OptionKind | None:
    """Return the answer kind of `part` if it is answered by selecting options, or None."""
    kind = _KINDS_BY_RECORD_NAME[part.kind]
    return kind if isinstance(kind, OptionKind) else None
