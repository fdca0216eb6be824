"""Finds another sheet whose key fits a student's selected options, by a likelihood ratio.

A student knows an unknown fraction of the answers, and guesses the others. Evidence is the base-10
logarithm of the likelihood of that model, averaged over the fraction, relative to guessing alone.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from itertools import chain
from math import log10

from probgen.answer_kinds.base import AmbiguousAnswerError
from probgen.answer_kinds.registry import find_option_kind, get_answer_kind
from probgen.grading.matching.sheet_index import IssuedSheet
from probgen.model.record import Part

KNOWN_FRACTIONS = (0.0, 0.2, 0.4, 0.6, 0.75, 0.9)
MIN_EVIDENCE = 1.5
"""The minimum advantage of another sheet, before the correction for the number of sheets."""
MAX_OWN_EVIDENCE = 1.0
"""Answers with more evidence than this for their own sheet are never matched to another."""
CANDIDATE_COUNT = 3


def is_full_credit(part: Part, answer: str) -> bool:
    """Return whether `answer` is unambiguously correct for the non-numeric `part`."""
    with suppress(AmbiguousAnswerError):
        return get_answer_kind(part).assess_answer(part, answer).credit == 1
    return False


class SelectionMatcher:
    """An index of all sheets by the letters of their correct options."""

    def __init__(self, sheets: Collection[IssuedSheet]) -> None:
        self._sheets_by_key = defaultdict[tuple[str, str], list[IssuedSheet]](list)
        for sheet in sheets:
            for label, (_, part) in sheet.parts.items():
                if find_option_kind(part):
                    self._sheets_by_key[label, part.answer].append(sheet)
        self._min_evidence = MIN_EVIDENCE + log10(len(sheets))

    def find_other_sheet(
        self, assigned_sheet: IssuedSheet, answers: Mapping[str, str]
    ) -> tuple[IssuedSheet, list[str]] | None:
        """Return the sheet that fits the non-blank `answers` decisively better, or None.

        The labels of the answers that are correct only on that sheet are returned with it.
        """
        own_outcomes = dict(_iter_outcomes(assigned_sheet, answers))
        own_evidence = _compute_evidence(assigned_sheet, own_outcomes)
        if own_evidence > MAX_OWN_EVIDENCE:
            return None
        hit_counts = Counter(
            chain.from_iterable(
                self._sheets_by_key.get((label, answer.upper()), ())
                for label, answer in answers.items()
            )
        )
        for sheet in assigned_sheet.examinee.sheets:
            del hit_counts[sheet]
        for sheet, _ in hit_counts.most_common(CANDIDATE_COUNT):
            outcomes = dict(_iter_outcomes(sheet, answers))
            if _compute_evidence(sheet, outcomes) - max(own_evidence, 0) >= self._min_evidence:
                return sheet, [
                    label for label in outcomes if outcomes[label] and not own_outcomes.get(label)
                ]
        return None


def _iter_outcomes(sheet: IssuedSheet, answers: Mapping[str, str]) -> Iterator[tuple[str, bool]]:
    """Yield the label of each answered part with options, and whether it is correct."""
    for label, (_, part) in sheet.parts.items():
        if label in answers and find_option_kind(part):
            yield label, is_full_credit(part, answers[label])


def _compute_evidence(sheet: IssuedSheet, outcomes: Mapping[str, bool]) -> float:
    parts = (sheet.parts[label][1] for label in outcomes)
    probabilities = [get_answer_kind(part).compute_guess_probability(part) for part in parts]
    logarithms = [
        sum(
            log10(1 - known + (known / probability if is_correct else 0))
            for is_correct, probability in zip(outcomes.values(), probabilities, strict=True)
        )
        for known in KNOWN_FRACTIONS
    ]
    largest = max(logarithms)
    return largest + log10(sum(10 ** (value - largest) for value in logarithms) / len(logarithms))
