"""Detects a class, a table or a problem whose answers do not fit the sheets that were selected."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from math import sqrt
from typing import NamedTuple

from probgen.answer_kinds.registry import get_answer_kind
from probgen.grading.matching.sheet_index import Examinee, IssuedSheet
from probgen.grading.matching.sheet_matcher import (
    DECISIVE_EVIDENCE,
    compute_evidence_weight,
    get_max_evidence_weight,
    sum_evidence,
)
from probgen.model.grading import BLANK_ANSWERS
from probgen.model.record import Part

MIN_STUDENT_COUNT = 3
MIN_STUDENT_COUNT_PER_PROBLEM = 5
MIN_NUMBER_ANSWER_COUNT = 6
MIN_CHOICE_ANSWER_COUNT = 12
MAX_NUMBER_EVIDENCE_FRACTION = 0.15
"""A fraction of the attainable evidence. Another sheet's numbers score below it."""
MAX_CHOICE_EXCESS_FRACTION = 0.2
"""A fraction of the range from the expected score of guessing to a perfect score."""
MAX_CHOICE_EXCESS_DEVIATIONS = 3
"""In standard deviations of the score of guessing. A hard exam scores above it."""


class UncodedSubmission(NamedTuple):
    """One student's answers that were submitted without a printed sheet code."""

    examinee: Examinee
    file: str
    sheet: IssuedSheet
    alternatives: Sequence[IssuedSheet]
    """The student's sheets in other papers."""
    answers: Mapping[str, str]


class SheetMismatch(NamedTuple):
    """The examinees whose answers do not fit their sheets, and the reason."""

    examinees: frozenset[Examinee] = frozenset()
    reason: str = ""


class _EvidenceObservation(NamedTuple):
    """The evidence weight of one examinee's answer to one part."""

    examinee: Examinee
    part: Part
    weight: float
    sheet: IssuedSheet
    is_computed: bool
    """Whether the part is a number that depends on the sheet's own values."""
    is_shuffled: bool
    """Whether the part is a bank's question whose label has another key on most sheets."""


def find_sheet_mismatch(submissions: Sequence[UncodedSubmission], class_size: int) -> SheetMismatch:
    """Return the examinees whose answers do not fit their sheets, with the reason.

    `class_size` is the number of examinees who were issued a sheet.
    """
    if _is_better_fit_to_other_paper(submissions):
        examinees = frozenset(
            submission.examinee for submission in submissions if submission.alternatives
        )
        return SheetMismatch(
            examinees, "The answers fit another paper better than the one that you named."
        )
    groups = defaultdict[tuple[str, str], list[_EvidenceObservation]](list)
    titles, shared_keys = {}, _find_common_correct_answers(submissions)
    shuffled_keys = _find_shuffled_keys(submissions)
    for submission in submissions:
        for label, (problem, part) in submission.sheet.parts.items():
            answer = submission.answers.get(label, "")
            kind, is_shuffled = get_answer_kind(part), (label, part.answer) in shuffled_keys
            is_shared = (
                bool(shuffled_keys) and not is_shuffled
                if problem.is_question_list
                else (problem.id, part.id, part.answer) in shared_keys
            )
            if answer in BLANK_ANSWERS or not kind.is_autograded or is_shared:
                continue
            titles[problem.id] = problem.title
            observation = _EvidenceObservation(
                submission.examinee,
                part,
                compute_evidence_weight(part, answer),
                submission.sheet,
                is_computed=kind.is_numeric and not problem.is_question_list,
                is_shuffled=is_shuffled,
            )
            for key in (("class", ""), ("file", submission.file), ("problem", problem.id)):
                groups[key].append(observation)

    min_student_count = 2 if class_size == 2 else MIN_STUDENT_COUNT
    if _is_at_chance_level(observations := groups["class", ""], min_student_count):
        reason = (
            "The answers of the class fit none of its sheets: no more are right than by chance."
        )
        return SheetMismatch(frozenset(entry.examinee for entry in observations), reason)
    mismatches = list(_find_partial_mismatches(groups, titles))
    examinees = frozenset(examinee for mismatch in mismatches for examinee in mismatch.examinees)
    return SheetMismatch(examinees, " ".join(mismatch.reason for mismatch in mismatches))


def _find_partial_mismatches(
    groups: Mapping[tuple[str, str], list[_EvidenceObservation]], titles: Mapping[str, str]
) -> Iterator[SheetMismatch]:
    for (kind, name), observations in groups.items():
        examinees = frozenset(observation.examinee for observation in observations)
        if kind == "file" and _is_at_chance_level(observations, MIN_STUDENT_COUNT):
            yield SheetMismatch(
                examinees, f"The answers in {name} fit none of their students' sheets."
            )
        # A single part that nobody gets right may just be hard.
        elif (
            kind == "problem"
            and len({observation.part.id for observation in observations}) > 1
            and _is_at_chance_level(observations, MIN_STUDENT_COUNT_PER_PROBLEM)
        ):
            yield SheetMismatch(
                examinees, f'The answers to "{titles[name]}" fit none of the sheets.'
            )


def _find_common_correct_answers(submissions: Sequence[UncodedSubmission]) -> set[Hashable]:
    """Return the numeric answers that are correct on most sheets, such as critical values."""
    sheets = {submission.sheet for submission in submissions}
    counts = Counter(
        (problem.id, part.id, part.answer)
        for sheet in sheets
        for problem, part in sheet.parts.values()
        if get_answer_kind(part).is_numeric and not problem.is_question_list
    )
    is_varied = any(count * 2 <= len(sheets) for count in counts.values())
    return {key for key, count in counts.items() if is_varied and count * 2 > len(sheets)}


def _find_shuffled_keys(submissions: Sequence[UncodedSubmission]) -> set[tuple[str, str]]:
    """Return each (label, answer) of a bank's question that at most half of the sheets have."""
    sheets = {submission.sheet for submission in submissions}
    counts = Counter(
        (label, part.answer)
        for sheet in sheets
        for label, (problem, part) in sheet.parts.items()
        if problem.is_question_list
    )
    return {key for key, count in counts.items() if count * 2 <= len(sheets)}


def _is_at_chance_level(
    observations: Sequence[_EvidenceObservation], min_student_count: int
) -> bool:
    """Return whether `observations` score no better than random guesses.

    Apart from shuffled questions, other parts are used only if there are too few computed numbers.
    """
    if len({observation.examinee for observation in observations}) < min_student_count:
        return False
    numbers = [observation for observation in observations if observation.is_computed]
    evidence = sum(observation.weight for observation in numbers)
    if evidence > MAX_NUMBER_EVIDENCE_FRACTION * sum(
        get_max_evidence_weight(observation.part) for observation in numbers
    ):
        return False
    if len(numbers) >= MIN_NUMBER_ANSWER_COUNT:
        shuffled = [observation for observation in observations if observation.is_shuffled]
        return len(shuffled) < MIN_CHOICE_ANSWER_COUNT or _is_score_of_guessing(shuffled)
    choices = [observation for observation in observations if not observation.is_computed]
    return len(choices) >= MIN_CHOICE_ANSWER_COUNT and _is_score_of_guessing(choices)


def _is_score_of_guessing(observations: Sequence[_EvidenceObservation]) -> bool:
    """Return whether the number of correct answers is neither much nor significantly too high."""
    # Students who share a sheet also share the accidents of its key.
    counts = Counter((entry.sheet, entry.part.label) for entry in observations)
    expected_count = variance = 0.0
    for (sheet, label), count in counts.items():
        part = sheet.parts[label][1]
        probability = get_answer_kind(part).compute_guess_probability(part)
        expected_count += count * probability
        variance += count**2 * probability * (1 - probability)
    excess = sum(observation.weight > 0 for observation in observations) - expected_count
    return excess < min(
        MAX_CHOICE_EXCESS_FRACTION * (len(observations) - expected_count),
        MAX_CHOICE_EXCESS_DEVIATIONS * sqrt(variance),
    )


def _is_better_fit_to_other_paper(submissions: Sequence[UncodedSubmission]) -> bool:
    """Return whether another paper fits better for over 2/3 of the students whose fit differs."""
    margins = defaultdict[str, list[float]](list)
    for submission in submissions:
        if not submission.alternatives:
            continue
        evidence = sum_evidence(submission.sheet, submission.answers)
        for sheet in submission.alternatives:
            margins[sheet.source.build_code].append(
                sum_evidence(sheet, submission.answers) - evidence
            )
    for values in margins.values():
        for_count = sum(margin > 0.1 for margin in values)
        against_count = sum(margin < -0.1 for margin in values)
        if (
            for_count >= MIN_STUDENT_COUNT
            and for_count > 2 * against_count
            and sum(values) >= DECISIVE_EVIDENCE
        ):
            return True
    return False
