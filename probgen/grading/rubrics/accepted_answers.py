"""Matches a student's answer against the other answers that the instructor accepted."""

import re
from contextlib import suppress
from functools import lru_cache

from msgspec.structs import replace

from probgen.answer_kinds.base import AmbiguousAnswerError, Selection
from probgen.answer_kinds.registry import find_option_kind, get_answer_kind
from probgen.answer_kinds.short_text import normalize_short_text
from probgen.engine.numeric.exact import Real
from probgen.engine.numeric.rounding import round_value
from probgen.grading.rubrics.part_rules import PartRules
from probgen.grading.scoring.answer_parser import count_typed_decimals, parse_number_answer
from probgen.model.codes import compute_hash_code
from probgen.model.plain_text import to_plain_text
from probgen.model.record import FILLER_EXPLANATION, Part, WrongAnswer, format_option_letter
from probgen.model.rubrics import (
    AcceptMistake,
    AcceptNumber,
    AcceptOption,
    AcceptRatio,
    AcceptSpelling,
    PartChange,
)

MIN_ROUNDED_UNIT_COUNT = 10
"""A multiple of the key may be rounded only if two significant digits remain."""


@lru_cache(maxsize=4096)
def _compute_id(*content: object) -> str:
    return compute_hash_code(*content, length=12)


def mask_numbers(text: str) -> str:
    """Return `text` with each number replaced by "#"."""
    return re.sub(r"[-−]?\d+(?:[.,]\d+)*", "#", text)


def compute_mistake_ids(mistake: WrongAnswer) -> tuple[str, str]:
    """Return the ids of `mistake` by its exact explanation, and with its numbers masked."""
    text = mistake.why or mistake.answer
    return _compute_id("mistake", text), _compute_id("masked mistake", mask_numbers(text))


def compute_selection_id(part: Part, selection: Selection) -> str:
    """Return an id of `selection` by its texts, which is the same in any printed order."""
    task = part.task
    pairs = (
        (to_plain_text(premise), to_plain_text(task.options[index]))
        for premise, row in zip(task.premises or [()], selection, strict=True)
        for index in row
    )
    return _compute_id("selection", *sorted(pairs))


def find_option_note_id(part: Part, index: int) -> str | None:
    """Return an id of a wrong option by its explanation, or None if that is not unique.

    It identifies an option whose text differs among students, such as a known mistake's number.
    """
    notes = [to_plain_text(note) for note in part.solution.notes]
    if part.right in (None, index) or index >= len(notes):
        return None
    if notes[index] in ("", FILLER_EXPLANATION):
        return None
    masked_notes = list(map(mask_numbers, notes))
    if masked_notes.count(masked_notes[index]) == 1:
        return _compute_id("note", masked_notes[index])
    return _compute_id("note", notes[index]) if notes.count(notes[index]) == 1 else None


def parse_accepted_number(text: str) -> Real:
    """Return the value of a typed ratio or number, or raise AmbiguousAnswerError."""
    return parse_number_answer(text, is_proportion=True).value


def is_answer_accepted(change: PartChange, part: Part, answer: str) -> bool:
    """Return whether `change` accepts the non-blank `answer` to `part`."""
    with suppress(AmbiguousAnswerError):
        if isinstance(change, AcceptSpelling):
            return bool(part.spellings) and (
                normalize_short_text(answer, part.is_case_sensitive)
                == normalize_short_text(change.spelling, part.is_case_sensitive)
            )
        if kind := find_option_kind(part):
            return _is_selection_accepted(change, part, kind.parse_selection(part.task, answer))
        if get_answer_kind(part).is_numeric:
            parsed = parse_number_answer(answer, is_proportion=part.is_proportion)
            return not parsed.is_scaled and _is_number_accepted(change, part, parsed.value)
    return False


def _is_selection_accepted(change: PartChange, part: Part, selection: Selection) -> bool:
    if not isinstance(change, AcceptOption):
        return False
    return change.option_id == compute_selection_id(part, selection) or (
        part.right is not None and change.option_id == find_option_note_id(part, selection[0][0])
    )


def _is_number_accepted(change: PartChange, part: Part, value: Real) -> bool:
    match change:
        case AcceptMistake():
            return any(
                Real.of(mistake.bounds[0]) <= value <= Real.of(mistake.bounds[1])
                for mistake in part.mistakes
                if mistake.bounds and change.mistake_id in compute_mistake_ids(mistake)
            )
        case AcceptRatio():
            return _is_multiple_of_key(part, value, parse_accepted_number(change.ratio))
        case AcceptNumber():
            number = parse_number_answer(change.number, is_proportion=part.is_proportion).value
            typed_places = count_typed_decimals(change.number, is_proportion=part.is_proportion)
            if decimal_places := max(part.task.places or 0, typed_places):
                return round_value(value, decimal_places) == round_value(number, decimal_places)
            return value == number
    return False


def _is_multiple_of_key(part: Part, value: Real, ratio: Real) -> bool:
    """Return whether `value` is `ratio` times an accepted number, exactly or rounded."""
    low, high = map(Real.of, part.bounds or (part.answer, part.answer))
    if low <= value / ratio <= high:
        return True
    decimal_places = part.task.places or 0
    if not decimal_places or abs(value) * 10**decimal_places < MIN_ROUNDED_UNIT_COUNT:
        return False
    return any(
        round_value(Real.of(number) * ratio, decimal_places) == value
        for number in (part.answer, *(part.accept or ()))
    )


def copy_with_accepted_answers(part: Part, rules: PartRules) -> Part:
    """Return `part` with the accepted spellings and options listed in its key."""
    for entry in rules.accepted_entries:
        change = entry.change
        if isinstance(change, AcceptSpelling) and part.spellings:
            part = replace(part, spellings=(*part.spellings, change.spelling))
        elif part.right is not None:
            letters = [
                format_option_letter(index)
                for index in range(len(part.task.options))
                if index != part.right and _is_selection_accepted(change, part, ((index,),))
            ]
            accepted = (WrongAnswer(answer=letter, why="", credit=1.0) for letter in letters)
            others = (mistake for mistake in part.mistakes if mistake.answer not in letters)
            part = replace(part, mistakes=(*accepted, *others))
    return part
