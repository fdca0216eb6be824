"""Lists the other answers that the instructor could accept for a part."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress

from msgspec import Struct

from probgen.answer_kinds.base import AmbiguousAnswerError, Selection
from probgen.answer_kinds.registry import find_option_kind, get_answer_kind
from probgen.answer_kinds.short_text import normalize_short_text
from probgen.engine.numeric.rounding import format_trimmed
from probgen.grading.resolved_submission import AutomaticGrade
from probgen.grading.rubrics.accepted_answers import (
    compute_mistake_ids,
    compute_selection_id,
    find_option_note_id,
    is_answer_accepted,
)
from probgen.grading.scoring.answer_parser import parse_number_answer
from probgen.model.document import Text, to_unicode_minus
from probgen.model.grading import BLANK_ANSWERS, MAX_QUOTED_LENGTH
from probgen.model.record import Part
from probgen.model.rubrics import (
    AcceptedAnswer,
    AcceptMistake,
    AcceptNumber,
    AcceptOption,
    AcceptRatio,
    AcceptSpelling,
)

COMMON_RATIOS = ("-1", "100", "1/100", "10", "1/10", "2", "1/2")
MAX_NUMBER_DECIMAL_PLACES = 10


class AnswerSuggestion(Struct):
    """An answer that could be accepted, and who gave it."""

    change: AcceptedAnswer
    label: Text
    answer_indexes: list[int]
    """The indexes of the answers that it matches, among those that are not right by the key."""


def describe_typed_answer(change: AcceptRatio | AcceptNumber | AcceptSpelling) -> str:
    """Return a noun phrase for the answer that `change` accepts."""
    if isinstance(change, AcceptSpelling):
        return f"“{change.spelling}”"
    if isinstance(change, AcceptNumber):
        return f"the number {to_unicode_minus(change.number)}"
    if change.ratio == "-1":
        return "each student’s right answer with the opposite sign"
    return f"{to_unicode_minus(change.ratio)} times each student’s right answer"


def list_answer_suggestions(answers: Sequence[AutomaticGrade]) -> list[AnswerSuggestion]:
    """Return the known mistakes, wrong options and wrong answers of one part's `answers`.

    Those that the key describes come first, even if nobody gave them.
    """
    parts = [answer.grade.part for answer in answers]
    suggestions: dict[object, AnswerSuggestion] = {}
    mistake_ids, uses_notes = _select_mistake_ids(parts), _are_options_identified_by_note(parts)
    for part in parts:
        for change, label in _iter_listed_answers(part, mistake_ids, uses_notes):
            suggestions.setdefault(change, AnswerSuggestion(change, label, []))
    for index, (grade, is_answer_certain) in enumerate(answers):
        if not is_answer_certain or grade.verdict == "right" or grade.answer in BLANK_ANSWERS:
            continue
        with suppress(AmbiguousAnswerError):
            for change, label in _iter_matches(grade.part, grade.answer, mistake_ids, uses_notes):
                identity = (
                    normalize_short_text(change.spelling, grade.part.is_case_sensitive)
                    if isinstance(change, AcceptSpelling)
                    else change
                )
                suggestion = suggestions.setdefault(identity, AnswerSuggestion(change, label, []))
                suggestion.answer_indexes.append(index)
    return list(suggestions.values())


def _select_mistake_ids(parts: Sequence[Part]) -> dict[str, str]:
    """Map each mistake's exact id to its masked id, unless two mistakes of a sheet share that."""
    masked_by_exact, ambiguous_ids = {}, set()
    for part in parts:
        exact_by_masked = defaultdict[str, set[str]](set)
        for exact_id, masked_id in map(compute_mistake_ids, part.mistakes):
            masked_by_exact[exact_id] = masked_id
            exact_by_masked[masked_id].add(exact_id)
        ambiguous_ids |= {key for key, exact_ids in exact_by_masked.items() if len(exact_ids) > 1}
    return {
        exact_id: exact_id if masked_id in ambiguous_ids else masked_id
        for exact_id, masked_id in masked_by_exact.items()
    }


def _are_options_identified_by_note(parts: Sequence[Part]) -> bool:
    """Return whether the options' texts differ among students, but their explanations recur."""
    if any(part.option_values for part in parts):
        return True
    option_count = max(len(part.task.options) for part in parts)
    if len({option for part in parts for option in part.task.options}) <= option_count:
        return False
    note_ids = {
        find_option_note_id(part, index)
        for part in parts
        for index in range(len(part.task.options))
        if index != part.right
    }
    return None not in note_ids and len(note_ids) < option_count


def _iter_listed_answers(
    part: Part, mistake_ids: dict[str, str], uses_notes: bool
) -> Iterator[tuple[AcceptedAnswer, Text]]:
    """Yield the known mistakes of a number, or the wrong options of a choice."""
    if get_answer_kind(part).is_numeric:
        for mistake in part.mistakes:
            text = f"the known mistake “{mistake.why or to_unicode_minus(mistake.answer)}”"
            yield AcceptMistake(mistake_ids[compute_mistake_ids(mistake)[0]]), (text,)
    elif part.right is not None:
        for index in range(len(part.task.options)):
            is_filler = part.option_values and not find_option_note_id(part, index)
            if index != part.right and not is_filler:
                yield _describe_selection(part, ((index,),), uses_notes)


def _iter_matches(
    part: Part, answer: str, mistake_ids: dict[str, str], uses_notes: bool
) -> Iterator[tuple[AcceptedAnswer, Text]]:
    """Yield each way to accept `answer`, the most general first."""
    if kind := find_option_kind(part):
        if any(selection := kind.parse_selection(part.task, answer)):
            yield _describe_selection(part, selection, uses_notes)
        return
    typed_changes: list[AcceptRatio | AcceptNumber | AcceptSpelling] = []
    if part.spellings and len(answer) <= MAX_QUOTED_LENGTH:
        typed_changes.append(AcceptSpelling(" ".join(answer.split())))
    elif get_answer_kind(part).is_numeric:
        for change, label in dict(_iter_listed_answers(part, mistake_ids, uses_notes)).items():
            if is_answer_accepted(change, part, answer):
                yield change, label
        value = parse_number_answer(answer, is_proportion=part.is_proportion).value
        typed_changes += map(AcceptRatio, COMMON_RATIOS)
        typed_changes.append(AcceptNumber(format_trimmed(value, MAX_NUMBER_DECIMAL_PLACES)))
    for typed_change in typed_changes:
        if is_answer_accepted(typed_change, part, answer):
            yield typed_change, (describe_typed_answer(typed_change),)


def _describe_selection(
    part: Part, selection: Selection, uses_notes: bool
) -> tuple[AcceptOption, Text]:
    options = part.task.options
    if uses_notes and (note_id := find_option_note_id(part, selection[0][0])):
        note = part.solution.notes[selection[0][0]]
        example = (" (such as “", *options[selection[0][0]], "”)")
        return AcceptOption(note_id), ("the option explained by “", *note, "”", *example)
    spans = [
        span
        for premise, row in zip(part.task.premises or [()], selection, strict=True)
        for index in row
        for span in (" and ", "“", *((*premise, ": ") if premise else ()), *options[index], "”")
    ]
    noun = "the option " if part.right is not None else "exactly "
    return AcceptOption(compute_selection_id(part, selection)), (noun, *spans[1:])
