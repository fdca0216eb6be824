"""Lists the answers that an LMS must recognize for a part, each with its credit and feedback."""

from msgspec import Struct

from probgen.answer_kinds.base import get_option_index
from probgen.model.document import Text
from probgen.model.record import Bounds, Part, format_option_letter

_KEYBOARD_TRANSLATION = str.maketrans("‘’“”‐‑–—−\u00a0", "''\"\"----- ")


class TypedAnswer(Struct, frozen=True):
    """A text or a number that a student may type."""

    text: str
    credit: float
    feedback: str = ""
    bounds: Bounds | None = None


class CreditedOption(Struct, frozen=True):
    """An option, with the fraction of the points that selecting it adds."""

    text: Text
    credit: float
    feedback: Text


def list_credited_options(part: Part) -> list[CreditedOption]:
    """Return the options of a choice or select-all `part`.

    The wrong options of a select-all part have negative credits, which sum to -1.
    """
    option_count = len(part.task.options)
    if part.right is None:
        correct_indexes = set(map(get_option_index, part.answer))
        right_count = len(correct_indexes)
        fractions = [
            1 / right_count if index in correct_indexes else -1 / (option_count - right_count)
            for index in range(option_count)
        ]
    else:
        credit_by_letter = {mistake.answer: mistake.credit for mistake in part.mistakes}
        fractions = [
            1 if index == part.right else credit_by_letter.get(format_option_letter(index), 0)
            for index in range(option_count)
        ]
    notes = part.solution.notes or ((),) * option_count
    return list(map(CreditedOption, part.task.options, fractions, notes))


def list_text_answers(part: Part) -> list[TypedAnswer]:
    """Return the spellings of a short-text `part`, then the other texts that it lists.

    An LMS compares characters exactly, so typographic punctuation also gets its keyboard form.
    """
    answers = [TypedAnswer(spelling, 1) for spelling in part.spellings]
    answers += (TypedAnswer(other.answer, other.credit, other.why) for other in part.mistakes)
    answers_by_text: dict[str, TypedAnswer] = {}
    for answer in answers:
        for text in (answer.text, answer.text.translate(_KEYBOARD_TRANSLATION)):
            answers_by_text.setdefault(text, TypedAnswer(text, answer.credit, answer.feedback))
    return list(answers_by_text.values())


def list_number_answers(part: Part, mistake_credit: float = 0) -> list[TypedAnswer]:
    """Return the ranges of a number `part` by descending credit, since the first match wins."""
    return [
        TypedAnswer(part.answer, 1, bounds=part.bounds),
        *(
            TypedAnswer(
                mistake.answer, mistake.credit or mistake_credit, mistake.why, mistake.bounds
            )
            for mistake in sorted(part.mistakes, key=lambda mistake: -mistake.credit)
            if mistake.bounds
        ),
    ]
