"""Measures the evidence that a set of answers belongs to a given sheet.

Evidence is a base-10 logarithm: 2 means that the probability of a chance match is 1 in 100.
"""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from functools import cached_property, lru_cache, partial
from math import comb, log10
from typing import NamedTuple

from probgen.answer_kinds.base import AmbiguousAnswerError
from probgen.answer_kinds.registry import get_answer_kind
from probgen.grading.matching.selection_matcher import SelectionMatcher, is_full_credit
from probgen.grading.matching.sheet_index import IssuedSheet
from probgen.grading.scoring.answer_parser import parse_number_answer
from probgen.grading.scoring.grading_cache import active_cache
from probgen.model.codes import compute_hash_code
from probgen.model.grading import BLANK_ANSWERS
from probgen.model.record import Part, Problem

DECISIVE_EVIDENCE = 2
CHOICE_WEIGHT = 0.5
MAX_WEIGHT = 3
UNEXPLAINED_PENALTY = 1.5
FIRST_DIGIT_DISCOUNT = 0.7
"""All versions' answers have similar magnitudes, so the first digit is weak evidence."""
AnswersByLabel = Mapping[str, str]


class _WeightedRange(NamedTuple):
    """A part's accepted range, and the evidence that a value within it gives."""

    low: float
    high: float
    weight: float


@lru_cache(maxsize=65536)
def _parse_float(answer: str, is_proportion: bool) -> float | None:
    try:
        return float(parse_number_answer(answer, is_proportion=is_proportion).value)
    except AmbiguousAnswerError:
        return None


@lru_cache(maxsize=65536)
def _build_weighted_range(
    answer: str, bounds: tuple[str, str], decimal_places: int
) -> _WeightedRange:
    low, high = map(float, bounds)
    width = max(high - low, 10**-decimal_places)
    digits = len(answer.replace(".", "").lstrip("-0")) - FIRST_DIGIT_DISCOUNT
    return _WeightedRange(
        low, high, max(min(digits, log10(1 + abs(float(answer)) / width), MAX_WEIGHT), 0)
    )


def _get_weighted_range(part: Part) -> _WeightedRange | None:
    if not part.bounds:
        return None
    return _build_weighted_range(part.answer, part.bounds, _get_decimal_places(part))


def _get_decimal_places(part: Part) -> int:
    """Return the decimal places that `part` asks for, or else those of its answer."""
    places = part.task.places
    return len(part.answer.partition(".")[2]) if places is None else places


def _parse_part_answer(part: Part, answer: str) -> float | None:
    if not part.accept:
        return None
    return float(answer) if answer == part.answer else _parse_float(answer, part.is_proportion)


def compute_evidence_weight(part: Part, answer: str) -> float:
    """Return the evidence weight of `answer`, or 0 if it matches no known answer to `part`."""
    if not get_answer_kind(part).is_numeric:
        return CHOICE_WEIGHT if is_full_credit(part, answer) else 0
    if (accepted_range := _get_weighted_range(part)) is None or (
        value := _parse_part_answer(part, answer)
    ) is None:
        return 0
    if accepted_range.low <= value <= accepted_range.high:
        return accepted_range.weight
    half_unit = 0.5 * 10 ** -_get_decimal_places(part)
    # The answer derived from the sheet's stand-in also counts, rounded either way.
    stand_in = _parse_float(part.solution.by_stand_in, False) if part.solution.by_stand_in else None
    if stand_in is not None and abs(stand_in - value) < 3 * half_unit:
        return accepted_range.weight
    if any(abs(float(mistake.answer) - value) <= half_unit for mistake in part.mistakes):
        return accepted_range.weight / 2
    return 0


def get_max_evidence_weight(part: Part) -> float:
    """Return the evidence weight of the correct answer, or 0 if `part` is not numeric."""
    accepted_range = _get_weighted_range(part)
    return accepted_range.weight if accepted_range else 0


def _remove_blank_answers(answers: AnswersByLabel) -> dict[str, str]:
    return {label: answer for label, answer in answers.items() if answer not in BLANK_ANSWERS}


def _list_evidence(sheet: IssuedSheet, answers: AnswersByLabel) -> list[float]:
    """Return each answer's evidence weight for `sheet`; negative for an unknown label."""
    parts = sheet.parts
    return [
        compute_evidence_weight(parts[label][1], text) if label in parts else -DECISIVE_EVIDENCE
        for label, text in answers.items()
    ]


def _has_decisively_more_evidence(first: Sequence[float], second: Sequence[float]) -> bool:
    pairs = zip(first, second, strict=True)
    differences = [pair[0] - pair[1] for pair in pairs if min(pair) <= 0]
    evidence_for = sum(difference for difference in differences if difference > 0)
    evidence_against = -sum(difference for difference in differences if difference < 0)
    return evidence_for >= DECISIVE_EVIDENCE + 2 * evidence_against


def is_better_fit(first: IssuedSheet, second: IssuedSheet, answers: AnswersByLabel) -> bool:
    """Return whether `answers` fit sheet `first` decisively better than sheet `second`."""
    nonblank_answers = _remove_blank_answers(answers)
    return _has_decisively_more_evidence(
        _list_evidence(first, nonblank_answers), _list_evidence(second, nonblank_answers)
    )


def sum_evidence(sheet: IssuedSheet, answers: AnswersByLabel) -> float:
    """Return the total evidence that `answers` belong to `sheet`."""
    return sum(_list_evidence(sheet, _remove_blank_answers(answers)))


def find_best_fitting_sheets(
    sheets: Sequence[IssuedSheet], answers: AnswersByLabel
) -> list[IssuedSheet]:
    """Return the `sheets` for which no other sheet fits `answers` decisively better."""
    if len(sheets) < 2:
        return list(sheets)
    nonblank_answers = _remove_blank_answers(answers)
    scores = [_list_evidence(sheet, nonblank_answers) for sheet in sheets]
    pairs = zip(sheets, scores, strict=True)
    return [
        sheet
        for sheet, evidence in pairs
        if not any(
            _has_decisively_more_evidence(other_evidence, evidence) for other_evidence in scores
        )
    ]


class SheetMatch(NamedTuple):
    """Another student's sheet that some of a student's answers fit."""

    sheet: IssuedSheet
    labels: tuple[str, ...]
    """The labels of the answers that fit this sheet but not the student's own."""
    problem_numbers: frozenset[int]
    """The numbers of the student's problems that need review because of the match."""


class _RangeIndex:
    """One part's accepted ranges on all sheets, sorted for lookup by value."""

    def __init__(self, entries: list[tuple[_WeightedRange, IssuedSheet]]) -> None:
        self.entries = sorted(entries, key=lambda entry: entry[0].low)
        self.lower_bounds = [accepted_range.low for accepted_range, _ in self.entries]
        self.max_width = max(
            accepted_range.high - accepted_range.low for accepted_range, _ in entries
        )

    def find_accepting_sheets(self, value: float) -> list[tuple[IssuedSheet, float]]:
        """Return (sheet, weight) for each sheet that accepts `value`; rare values weigh more."""
        nearby_entries = self.entries[
            bisect_left(self.lower_bounds, value - self.max_width) : bisect_right(
                self.lower_bounds, value
            )
        ]
        hits = [
            (accepted_range, sheet)
            for accepted_range, sheet in nearby_entries
            if value <= accepted_range.high
        ]
        other_examinee_count = len({sheet.examinee for _, sheet in hits}) - 1
        rarity = (
            log10(len(self.entries) / other_examinee_count)
            if other_examinee_count > 0
            else MAX_WEIGHT
        )
        return [(sheet, min(accepted_range.weight, rarity)) for accepted_range, sheet in hits]


class SheetMatcher:
    """A matcher that finds other students' sheets whose keys fit a student's answers."""

    def __init__(self, sheets: Collection[IssuedSheet]) -> None:
        self._sheets = list(sheets)
        self._min_evidence = 1.5 + log10(len(sheets))

    @cached_property
    def _sheets_hash(self) -> str:
        sheets = [
            (sheet.source.record_hash, sheet.code, sheet.version.id, sheet.examinee.id)
            for sheet in self._sheets
        ]
        return compute_hash_code(sheets, length=32)

    @cached_property
    def _selection_matcher(self) -> SelectionMatcher:
        return SelectionMatcher(self._sheets)

    @cached_property
    def _range_indexes(self) -> dict[Hashable, _RangeIndex]:
        # Index by problem to detect copied answers, and by label to detect swapped sheets.
        entries = defaultdict[Hashable, list[tuple[_WeightedRange, IssuedSheet]]](list)
        for sheet in self._sheets:
            for label, (problem, part) in sheet.parts.items():
                if accepted_range := _get_weighted_range(part):
                    entries[problem.id, part.id].append((accepted_range, sheet))
                    entries[label].append((accepted_range, sheet))
        return {key: _RangeIndex(key_entries) for key, key_entries in entries.items()}

    def find_matches(
        self, assigned_sheet: IssuedSheet, answers: AnswersByLabel
    ) -> list[SheetMatch]:
        """Return the other sheets that fit `answers`, as a whole or problem by problem."""
        search_sheets = partial(self._search_sheets, assigned_sheet, answers)
        if not (cache := active_cache.get()):
            return search_sheets()
        inputs = self._sheets_hash, assigned_sheet.code, assigned_sheet.version.id, dict(answers)
        return cache.get_matches(compute_hash_code(*inputs, length=32), search_sheets)

    def _search_sheets(
        self, assigned_sheet: IssuedSheet, answers: AnswersByLabel
    ) -> list[SheetMatch]:
        answers = _remove_blank_answers(answers)
        nonblank_answers = {
            label: text for label, text in answers.items() if label in assigned_sheet.parts
        }
        weights = {
            label: compute_evidence_weight(assigned_sheet.parts[label][1], text)
            for label, text in nonblank_answers.items()
        }
        unmatched_answers = {
            label: text for label, text in answers.items() if not weights.get(label)
        }
        numbers = {
            part_label: number
            for part_label, text in unmatched_answers.items()
            if (number := _parse_float(text, False)) is not None
        }
        if sheet := self._find_best_other_sheet(
            assigned_sheet, ((label, value) for label, value in numbers.items())
        ):
            other_weights = {
                part_label: compute_evidence_weight(
                    sheet.parts[part_label][1], nonblank_answers[part_label]
                )
                for part_label in nonblank_answers
                if part_label in sheet.parts
            }
            labels = [
                part_label
                for part_label in numbers
                if part_label in sheet.parts
                and compute_evidence_weight(
                    sheet.parts[part_label][1], unmatched_answers[part_label]
                )
            ]
            if sum(other_weights.values()) > sum(weights.values()):
                problem_numbers = frozenset(
                    problem.number for problem in assigned_sheet.version.problems
                )
                return [SheetMatch(sheet, tuple(labels), problem_numbers)]
        matches = (
            self._find_copied_problem(assigned_sheet, problem, numbers, nonblank_answers)
            for problem in assigned_sheet.version.problems
        )
        number_matches = [match for match in matches if match]
        if not (other := self._selection_matcher.find_other_sheet(assigned_sheet, answers)):
            return number_matches
        sheet, labels = other
        # A problem is graded if its numbers fit the assigned sheet and its options do not object.
        problem_numbers = frozenset(
            problem.number
            for problem in assigned_sheet.version.problems
            if any(part.label in labels for part in problem.parts)
            or not any(part.bounds and weights.get(part.label) for part in problem.parts)
        )
        return [SheetMatch(sheet, tuple(labels), problem_numbers), *number_matches]

    def _find_copied_problem(
        self,
        assigned_sheet: IssuedSheet,
        problem: Problem,
        numbers: Mapping[str, float],
        answers: AnswersByLabel,
    ) -> SheetMatch | None:
        unmatched_labels = {
            candidate.id: candidate.label
            for candidate in problem.parts
            if candidate.accept and candidate.label in numbers
        }
        sheet = self._find_best_other_sheet(
            assigned_sheet,
            (
                ((problem.id, part_id), numbers[label])
                for part_id, label in unmatched_labels.items()
            ),
        )
        if not sheet:
            return None
        matching_parts = (
            part for other_problem, part in sheet.parts.values() if other_problem.id == problem.id
        )
        labels = [
            unmatched_labels[candidate.id]
            for candidate in matching_parts
            if candidate.id in unmatched_labels
            and compute_evidence_weight(candidate, answers[unmatched_labels[candidate.id]])
        ]
        return SheetMatch(sheet, tuple(labels), frozenset([problem.number]))

    def _find_best_other_sheet(
        self, assigned_sheet: IssuedSheet, numbers: Iterable[tuple[Hashable, float]]
    ) -> IssuedSheet | None:
        numbers = [(key, value) for key, value in numbers if key in self._range_indexes]
        if len(numbers) < 2:
            return None
        hits = defaultdict[IssuedSheet, dict[float, float]](dict)
        counts: Counter[IssuedSheet] = Counter()
        for key, value in numbers:
            for sheet, weight in self._range_indexes[key].find_accepting_sheets(value):
                hits[sheet][value] = weight
                counts[sheet] += 1
        # Penalize each number that the other sheet does not explain, as a multiple comparison.
        scores = {
            sheet: sum(weights.values())
            - log10(comb(len(numbers), counts[sheet]))
            - (UNEXPLAINED_PENALTY if counts[sheet] < len(numbers) else 0)
            for sheet, weights in hits.items()
            if len(weights) > 1 and sheet.examinee is not assigned_sheet.examinee
        }
        best_sheet = max(scores, key=scores.__getitem__, default=None)
        return best_sheet if best_sheet and scores[best_sheet] >= self._min_evidence else None
