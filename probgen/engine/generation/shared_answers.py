"""Detection of answers that are revealed by another problem on the same dataset."""

from collections.abc import Hashable

from probgen.engine.builder.part_drafts import PartDraft
from probgen.engine.builder.question import Question


def list_revealed_parts(question: Question, other_question: Question) -> list[str]:
    """Return the ids of the parts of `question` whose answers `other_question` shows."""
    shown = _get_shown_quantity_keys(other_question) - _get_shown_quantity_keys(question)
    return [
        part.id
        for part in question.parts.drafts
        if shown.intersection(map(question.data_policy.quantity_keys.get, _list_answer_names(part)))
    ]


def _get_shown_quantity_keys(question: Question) -> set[Hashable]:
    names = {
        *question.quantities.printed_decimal_places,
        *question.evaluator.givens,
        *question.printed.revealed_names,
    }
    return {key for name, key in question.data_policy.quantity_keys.items() if name in names}


def _list_answer_names(part: PartDraft) -> list[str]:
    """Return the quantities that are the whole answer of a number or a one-line written part."""
    is_short = part.kind == "number" or (part.kind == "text" and part.task.room == 0)
    return list(part.target_names) if is_short else []
