"""Applies a bank question's newest key to the sheets of earlier builds that print it."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from msgspec.structs import replace

from probgen.answer_kinds.base import get_option_index
from probgen.answer_kinds.registry import get_answer_kind
from probgen.engine.generation.option_keys import FLASHCARD_TABLE_PREFIX, copy_with_option_key
from probgen.model.document import Text
from probgen.model.record import Part, Problem, format_option_letter


def index_bank_questions(problems: Iterable[Problem]) -> dict[str, Part]:
    """Return the bank questions in `problems`, by their stable part id."""
    return {
        part.id: part for problem in problems if problem.is_question_list for part in problem.parts
    }


def copy_with_newer_keys(problem: Problem, newer_parts: Mapping[str, Part]) -> Problem:
    """Return `problem` with each key in `newer_parts` that applies to its printed questions."""
    if not problem.is_question_list or not newer_parts:
        return problem
    parts = []
    for part in problem.parts:
        if _has_newer_key(part, newer_parts):
            parts.append(_copy_with_key(part, newer_parts[part.id]))
        elif _is_flashcard_table(part):
            parts.append(_copy_with_newer_terms(part, newer_parts))
        else:
            parts.append(part)
    return replace(problem, parts=tuple(parts))


def list_superseded_prompts(part: Part, newer_parts: Mapping[str, Part]) -> list[Text]:
    """Return the prompt or flashcard definitions of `part` that lack the key in `newer_parts`."""
    if _has_newer_key(part, newer_parts):
        return []
    if not _is_flashcard_table(part):
        return [part.task.prompt]
    terms = _index_newer_terms(part, newer_parts)
    return [definition for definition, term in _list_cards(part) if terms[definition] != {term}]


def _is_flashcard_table(part: Part) -> bool:
    return bool(part.task.premises) and part.id.startswith(FLASHCARD_TABLE_PREFIX)


def _list_cards(table: Part) -> list[tuple[Text, Text]]:
    terms = (table.task.options[get_option_index(letter)] for letter in table.answer)
    return list(zip(table.task.premises, terms, strict=True))


def _index_newer_terms(table: Part, newer_parts: Mapping[str, Part]) -> dict[Text, set[Text]]:
    """Return the terms in `newer_parts` by definition. The same table takes precedence."""
    terms = defaultdict[Text, set[Text]](set)
    parts = [newer_parts[table.id]] if table.id in newer_parts else newer_parts.values()
    for part in filter(_is_flashcard_table, parts):
        for definition, term in _list_cards(part):
            terms[definition].add(term)
    return terms


def _copy_with_newer_terms(table: Part, newer_parts: Mapping[str, Part]) -> Part:
    """Return `table` with the newer term of each definition, where that term is an option."""
    terms, options = _index_newer_terms(table, newer_parts), table.task.options
    indexes = []
    for definition, term in _list_cards(table):
        printed_terms = terms[definition].intersection(options)
        indexes.append(options.index(printed_terms.pop() if len(printed_terms) == 1 else term))
    return copy_with_option_key(table, indexes)


def _has_newer_key(part: Part, newer_parts: Mapping[str, Part]) -> bool:
    """Return whether `newer_parts` has the question `part`, with a key that fits its options."""
    newer = newer_parts.get(part.id)
    if newer is None or get_answer_kind(newer) is not get_answer_kind(part):
        return False
    printed, task = part.task, newer.task
    if (printed.exhibit, {*printed.premises}) != (task.exhibit, {*task.premises}):
        return False
    if not task.options:
        return True
    letters = newer.answer + "".join(mistake.answer for mistake in newer.mistakes if mistake.credit)
    if newer.kind == "multiple" and {*printed.options} != {*task.options}:
        return False  # A reworded option could be a correct one.
    return all(task.options[get_option_index(letter)] in printed.options for letter in letters)


def _copy_with_key(part: Part, newer: Part) -> Part:
    if not part.task.options:
        return replace(
            newer, label=part.label, points=part.points, task=part.task, boxes=part.boxes
        )
    options, newer_options = part.task.options, newer.task.options

    def find_printed_index(newer_letter: str) -> int:
        return options.index(newer_options[get_option_index(newer_letter)])

    indexes = list(map(find_printed_index, newer.answer))
    if part.task.premises:
        by_premise = dict(zip(newer.task.premises, indexes, strict=True))
        indexes = [by_premise[premise] for premise in part.task.premises]
    else:
        indexes.sort()
    notes = dict(zip(newer_options, newer.solution.notes, strict=False))
    solution = replace(
        newer.solution, notes=tuple(notes.get(option, ()) for option in options) if notes else ()
    )
    mistakes = [
        replace(mistake, answer=format_option_letter(find_printed_index(mistake.answer)))
        for mistake in newer.mistakes
        if newer_options[get_option_index(mistake.answer)] in options
    ]
    corrected = copy_with_option_key(replace(part, solution=solution), indexes)
    return replace(corrected, mistakes=tuple(sorted(mistakes, key=lambda mistake: mistake.answer)))
