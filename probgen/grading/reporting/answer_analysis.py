"""Counts who gave each answer to a question, whatever its label and the order of its options."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from statistics import fmean

from probgen.answer_kinds.base import Control, OptionKind
from probgen.answer_kinds.registry import find_option_kind, get_answer_kind
from probgen.answer_kinds.short_text import normalize_short_text
from probgen.grading.reporting.item_analysis import MIN_SAMPLE_SIZE, ItemStatistics
from probgen.model.document import Text
from probgen.model.grading import PartGrade
from probgen.model.record import Part

MIN_RIVAL_COUNT = 3
"""The minimum number of students whose common wrong answer can cast doubt on the key."""
DOMINANT_SHARE = 0.75
"""A wrong answer with this share casts doubt on the key, whoever gave it."""
MAX_TYPED_ANSWER_COUNT = 5


@dataclass
class AnswerGroup:
    """The students who gave one answer."""

    text: Text
    credits: set[float] = field(default_factory=set)
    """The fractions of the points that it earns, which may vary between sheets."""
    offered_count: int = 0
    """The number of students who could have given it."""
    rest_scores: list[float | None] = field(default_factory=list)
    """For each student who gave it, the fraction of points earned on the other parts."""
    other_rest_scores: list[float | None] = field(default_factory=list)
    """The same for each student who gave another answer."""
    is_suspect: bool = False
    """Whether the class's answers suggest that the key misjudges it."""

    @property
    def count(self) -> int:
        """The number of students who gave it."""
        return len(self.rest_scores)

    @property
    def is_correct(self) -> bool:
        """Whether it earns full credit on every sheet."""
        return self.credits == {1}

    @property
    def is_unused_distractor(self) -> bool:
        """Whether it is a wrong option that nobody selected, although enough students saw it."""
        return self.credits == {0} and not self.count and self.offered_count >= MIN_SAMPLE_SIZE


@dataclass
class AnswerDistribution:
    """The answers to one question, or to one premise of a matching question."""

    premise: Text = ()
    groups: dict[Hashable, AnswerGroup] = field(default_factory=dict)
    blank_count: int = 0
    student_count: int = 0
    unlisted_count: int = 0
    """The number of students whose typed answer is too rare to be in `groups`."""


def compute_mean_score(scores: Sequence[float | None]) -> float | None:
    """Return the mean of the known `scores`, or None."""
    known_scores = [score for score in scores if score is not None]
    return fmean(known_scores) if known_scores else None


def analyze_answers(item: ItemStatistics) -> list[AnswerDistribution]:
    """Return the distributions of the answers to `item`, with suspect answers flagged."""
    part = item.grades[0][1].part
    kind = get_answer_kind(part)
    observations = [
        (grade, rest_score)
        for (_, grade), rest_score in zip(item.grades, item.rest_scores, strict=True)
        if get_answer_kind(grade.part) is kind
    ]
    if option_kind := find_option_kind(part):
        distributions = _count_selections(option_kind, observations)
    else:
        distributions = [_count_typed_answers(observations)] if kind.is_autograded else []
    for distribution in distributions:
        _flag_suspect_answers(distribution, kind.allows_several)
    return distributions


def _iter_options(part: Part) -> Iterator[tuple[int, Hashable]]:
    """Yield each option's printed index and its identity, in the bank's order."""
    occurrences = Counter[Text]()
    order = part.option_order or range(len(part.task.options))
    for index in sorted(range(len(order)), key=order.__getitem__):
        occurrences[text := part.task.options[index]] += 1
        yield index, (text, occurrences[text])


def _count_selections(
    kind: OptionKind, observations: Sequence[tuple[PartGrade, float | None]]
) -> list[AnswerDistribution]:
    distributions: dict[Text, AnswerDistribution] = {}
    for grade, rest_score in observations:
        part = grade.part
        if not grade.selection and grade.verdict != "blank":
            continue  # the instructor graded an answer that was never read
        is_grid = kind.get_control(part.task) is Control.GRID
        for row_index, key_row in enumerate(kind.get_key_selection(part)):
            premise = part.task.premises[row_index] if is_grid else ()
            distribution = distributions.setdefault(premise, AnswerDistribution(premise))
            selected = grade.selection[row_index] if grade.selection else ()
            distribution.student_count += 1
            distribution.blank_count += not selected
            for index, identity in _iter_options(part):
                group = distribution.groups.setdefault(
                    identity, AnswerGroup(part.task.options[index])
                )
                is_single = not (is_grid or kind.allows_several)
                group.credits.add(
                    kind.assess_selection(part, ((index,),)).credit
                    if is_single
                    else float(index in key_row)
                )
                group.offered_count += 1
                if index in selected:
                    group.rest_scores.append(rest_score)
                elif selected:
                    group.other_rest_scores.append(rest_score)
    return list(distributions.values())


def _count_typed_answers(
    observations: Sequence[tuple[PartGrade, float | None]],
) -> AnswerDistribution:
    """Return the groups of the commonest answers, which always include the key's."""
    distribution, part = AnswerDistribution(), observations[0][0].part
    is_numeric = get_answer_kind(part).is_numeric
    groups = distribution.groups
    for grade, rest_score in observations:
        if grade.verdict != "blank" and grade.is_unchecked and grade.verdict != "right":
            continue  # an unconfirmed OCR result may not be what was written
        distribution.student_count += 1
        if grade.verdict == "blank":
            distribution.blank_count += 1
            continue
        text = grade.part.answer if is_numeric and grade.verdict == "right" else grade.answer
        identity = normalize_short_text(text, part.is_case_sensitive)
        group = groups.setdefault(identity, AnswerGroup((" ".join(text.split()),)))
        group.credits.add((grade.points or 0) / (grade.part.points or 1))
        group.rest_scores.append(rest_score)
    key_identity = normalize_short_text(part.answer, part.is_case_sensitive)
    key_group = groups.setdefault(key_identity, AnswerGroup((part.answer,), {1}))
    ranked = sorted(groups.items(), key=lambda pair: (pair[1] is not key_group, -pair[1].count))
    distribution.groups = dict(ranked[:MAX_TYPED_ANSWER_COUNT])
    distribution.unlisted_count = sum(group.count for _, group in ranked[MAX_TYPED_ANSWER_COUNT:])
    for group in distribution.groups.values():
        group.offered_count = distribution.student_count
    return distribution


def _flag_suspect_answers(distribution: AnswerDistribution, allows_several: bool) -> None:
    """Flag each answer on which more and stronger students contradict the key than follow it."""
    groups = distribution.groups.values()
    key_scores = [score for group in groups if group.is_correct for score in group.rest_scores]
    for group in groups:
        if group.credits not in ({0}, {1}) or group.offered_count < MIN_SAMPLE_SIZE:
            continue
        if not allows_several:
            dissenting, agreeing = [] if group.is_correct else group.rest_scores, key_scores
        elif group.is_correct:
            dissenting, agreeing = group.other_rest_scores, group.rest_scores
        else:
            dissenting, agreeing = group.rest_scores, group.other_rest_scores
        if len(dissenting) < max(MIN_RIVAL_COUNT, len(agreeing) + 1):
            continue
        dissenting_mean, agreeing_mean = map(compute_mean_score, (dissenting, agreeing))
        is_stronger = (dissenting_mean or 0) > (agreeing_mean or 0)
        group.is_suspect = is_stronger or len(dissenting) >= DOMINANT_SHARE * group.offered_count
    if not allows_several:
        suspects = sorted((group for group in groups if group.is_suspect), key=attrgetter("count"))
        for group in suspects[:-1]:
            group.is_suspect = False
