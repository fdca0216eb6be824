"""A select-all-that-apply answer: any number of options, with partial credit."""

import re
from collections.abc import Sequence
from fractions import Fraction
from math import comb

from probgen.answer_kinds.base import (
    AmbiguousAnswerError,
    Assessment,
    OptionKind,
    Selection,
    get_option_index,
)
from probgen.answer_kinds.choice import normalize_option_text, normalize_options
from probgen.model.document import Text
from probgen.model.plain_text import normalize_number_text
from probgen.model.record import Part, PartTask, format_option_letter

MAX_INTERPRETATION_COUNT = 64
"""The limit on the partial parses of a list of option texts, above which it is ambiguous."""
_LETTER_SEPARATOR_PATTERN = re.compile(r"\band\b|[\s,;.&+/|()\[\]'\"]", re.I)
_TEXT_SEPARATORS = (",and", ";and", "and", ",", ";", "&", "|", "+")


class SelectAllKind(OptionKind):
    """Several options. The credit is the share of right options less the share of wrong ones."""

    name = "select-all"
    instruction = "Select all that apply."
    credit_rule = (
        "In a select-all question, you earn the share of the right options that you select, minus "
        "the share of the wrong options that you select, and never less than zero. "
        "Selecting everything earns nothing."
    )
    allows_several = True

    def format_key(self, part: Part) -> Text:
        return (f"{', '.join(part.answer)}. ", *part.solution.answer)

    def parse_selection(self, task: PartTask, answer: str) -> Selection:
        answer = normalize_number_text(answer).strip()
        by_letter = _parse_letters(answer, len(task.options))
        # Scans and web pages report the canonical letters, which may equal an option's text.
        if by_letter and self.format_selection((by_letter,)) == answer:
            return (by_letter,)
        interpretations = _parse_option_texts(answer, normalize_options(task.options))
        if by_letter:
            interpretations.add(by_letter)
        if not interpretations:
            raise AmbiguousAnswerError("it is not a list of the options")
        if len(interpretations) > 1:
            raise AmbiguousAnswerError("it could mean more than one set of options")
        return (interpretations.pop(),)

    def assess_selection(self, part: Part, selection: Selection) -> Assessment:
        return _assess_against_key(selection, frozenset(self.get_key_selection(part)[0]), part.task)

    def assess_follow_through(
        self, part: Part, selection: Selection, supported: frozenset[int]
    ) -> Assessment:
        if not supported or len(selection[0]) == len(part.task.options):
            return Assessment(0, selection)
        return _assess_against_key(selection, supported, part.task)

    def compute_guess_probability(self, part: Part) -> float:
        return 1 / comb(len(part.task.options), len(part.answer))


def _assess_against_key(
    selection: Selection, correct: frozenset[int], task: PartTask
) -> Assessment:
    """Return the credit of `selection` if the options in `correct` are the right ones."""
    selected = frozenset(selection[0])
    if selected == correct:
        return Assessment(1, selection)
    wrong_total = len(task.options) - len(correct)
    right_count, wrong_count = len(selected & correct), len(selected - correct)
    share = Fraction(right_count, len(correct)) - Fraction(wrong_count, wrong_total or 1)
    credit = max(float(share), 0.0)
    explanation = (
        f"Your share is {right_count}/{len(correct)} for the right options that you selected, "
        f"minus {wrong_count}/{wrong_total} for the wrong ones"
        f"{'.' if credit else ', which leaves nothing.'}"
    )
    return Assessment(credit, selection, explanation)


def _parse_letters(answer: str, option_count: int) -> tuple[int, ...]:
    """Return the indexes in a list of distinct option letters, or () if `answer` is not one."""
    letters = _LETTER_SEPARATOR_PATTERN.sub("", answer)
    if not (letters.isascii() and letters.isalpha()):
        return ()
    indexes = sorted(set(map(get_option_index, letters)))
    return tuple(indexes) if len(indexes) == len(letters) and indexes[-1] < option_count else ()


def _parse_option_texts(answer: str, texts: Sequence[str]) -> set[tuple[int, ...]]:
    """Return each set of options whose normalized `texts`, joined by separators, form `answer`.

    An option's text may contain a separator, and may follow its letter, as in "A. Mean".
    """
    answer = normalize_option_text(answer.replace("\n", ","))
    spellings = [
        (index, prefix + text + suffix)
        for index, text in enumerate(texts)
        for letter in format_option_letter(index).lower()
        for prefix in ("", f"{letter}.", f"{letter})", f"({letter})", f"{letter}:")
        for suffix in ("", ".")
        if text
    ]
    interpretations, visited = set(), set()
    pending: list[tuple[int, frozenset[int]]] = [(0, frozenset())]
    while pending:
        if (state := pending.pop()) in visited:
            continue
        visited.add(state)
        if len(visited) > MAX_INTERPRETATION_COUNT:
            raise AmbiguousAnswerError("it could mean more than one set of options")
        offset, selected = state
        for index, spelling in spellings:
            if index in selected or not answer.startswith(spelling, offset):
                continue
            end = offset + len(spelling)
            if end == len(answer):
                interpretations.add(tuple(sorted(selected | {index})))
            pending += [
                (end + len(separator), selected | {index})
                for separator in _TEXT_SEPARATORS
                if answer.startswith(separator, end)
            ]
    return interpretations
