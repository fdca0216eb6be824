"""The record's answer fields for a part that is answered by selecting options."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from probgen.model.document import Span, Text
from probgen.model.plain_text import to_plain_text
from probgen.model.record import Part, WrongAnswer, format_option_letter

FLASHCARD_TABLE_PREFIX = "flashcards_"
"""The start of the id of a matching part that combines a bank's flashcards."""


def copy_with_option_key(part: Part, correct_indexes: Sequence[int]) -> Part:
    """Return `part` with its answer set from `correct_indexes`, which index `task.options`.

    A choice has one index, a select-all part any number, and a matching part one for each premise.
    """
    options = part.task.options
    correct_texts = [options[index] for index in correct_indexes]
    if part.kind == "matching":
        pairs = zip(part.task.premises, correct_texts, strict=True)
        correct_texts = [(*premise, ": ", *option) for premise, option in pairs]
    mistakes = tuple(
        WrongAnswer(answer=format_option_letter(index), why=to_plain_text(note))
        for index, note in enumerate(part.solution.notes)
        if index not in correct_indexes and note
    )
    return replace(
        part,
        answer="".join(map(format_option_letter, correct_indexes)),
        right=correct_indexes[0] if part.kind == "choice" else None,
        mistakes=mistakes,
        solution=replace(part.solution, answer=_join_texts(correct_texts)),
    )


def _join_texts(texts: Iterable[Text]) -> Text:
    spans: list[Span] = []
    for text in texts:
        spans += ("; ", *text) if spans else text
    return tuple(spans)
