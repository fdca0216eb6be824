"""Generation of distractors for a number part that is set as multiple choice."""

from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import islice
from math import inf

from numpy.random import RandomState

from probgen.engine.numeric.exact import Real
from probgen.engine.numeric.random_streams import pick, shuffle_items
from probgen.engine.numeric.rounding import find_exact_decimal_places, format_fixed, round_value
from probgen.engine.solutions.option_relations import (
    OptionRelation,
    create_ratio_relation,
    find_relation,
)
from probgen.model.record import FILLER_EXPLANATION

OPTION_COUNT = 4
FILLER_ATTEMPTS = 2
"""The number of fillers that are sampled from each starting value."""
Limits = tuple[float, float]
SCALE_FACTORS = [f"{1.37**power:.3f}" for size in range(1, 8) for power in (size, -size)]
UNBOUNDED: Limits = (-inf, inf)
VerdictPredicate = Callable[[Real], bool]
"""Returns whether a value would change the answer to a later choice."""


def generate_number_options(
    rng: RandomState,
    value: Real,
    decimal_places: int,
    accepted_range: tuple[Real, Real],
    mistakes: Sequence[tuple[Real, str]],
    limits: Limits = UNBOUNDED,
    changes_verdict: VerdictPredicate | None = None,
) -> tuple[list[tuple[str, str]], int]:
    """Return ascending (text, explanation) options, and the index of the correct one.

    The rank of the correct option is sampled first. Each side is filled with known mistakes that
    lie within the plausible `limits`, and then with fillers. If `changes_verdict` is given, half
    the options are values that would change the answer to a later choice. A mistake with a visible
    relation to the answer, such as the next integer, is offered in two pairs with that relation.
    """
    # All options use the answer's decimal places, since 14.00 would stand out beside 16.33.
    exact_decimal_places = find_exact_decimal_places(value, decimal_places)
    decimal_places = decimal_places if exact_decimal_places is None else exact_decimal_places
    answer = round_value(value, decimal_places)
    explanations = {
        round_value(wrong_value, decimal_places): explanation
        for wrong_value, explanation in reversed(mistakes)
    }
    sampler = _OptionSampler(rng, answer, decimal_places, accepted_range, explanations, limits)
    options = sampler.generate_options(changes_verdict)
    texts = [
        (format_fixed(option, decimal_places), explanations.get(option, FILLER_EXPLANATION))
        for option in options
    ]
    return texts, options.index(answer)


class _OptionSampler:
    """A sampler of the option values for one answer. A `direction` is -1 for below, 1 for above."""

    def __init__(
        self,
        rng: RandomState,
        answer: Real,
        decimal_places: int,
        accepted_range: tuple[Real, Real],
        mistakes: Collection[Real],
        limits: Limits,
    ) -> None:
        self._rng = rng
        self._answer = answer
        self._decimal_places = decimal_places
        self._accepted_range = accepted_range
        self._low, self._high = limits if limits[0] <= float(answer) <= limits[1] else UNBOUNDED
        unit = Real.of(1) / 10**decimal_places
        self._min_spacing = max(unit, (accepted_range[1] - accepted_range[0]) * 2)
        self._has_sign_error = -answer in mistakes and self._is_plausible(-answer)
        self._relations: dict[Real, OptionRelation] = {}
        """The plausible mistakes that have a visible relation to the answer."""
        self._unrelated_mistakes: list[Real] = []
        for mistake in filter(self._is_plausible_with_same_sign, mistakes):
            if relation := find_relation(answer, mistake, unit):
                self._relations[mistake] = relation
            else:
                self._unrelated_mistakes.append(mistake)

    def generate_options(self, changes_verdict: VerdictPredicate | None) -> list[Real]:
        """Return `OPTION_COUNT` ascending option values, from the first strategy that succeeds."""
        rng, answer = self._rng, self._answer
        options = self._generate_verdict_options(changes_verdict) if changes_verdict else []
        if (
            len(options) != OPTION_COUNT
            and self._has_sign_error
            and (pick(rng, range(2)) or (changes_verdict and changes_verdict(-answer)))
        ):
            options = self._generate_sign_pairs()
        if len(options) != OPTION_COUNT and self._relations:
            mistake = pick(rng, list(self._relations))
            options = self._build_related_pairs(mistake, self._relations[mistake], None)
        # This shuffle is unconditional, since later parts use the same random stream.
        for lower_count in shuffle_items(rng, range(OPTION_COUNT)):
            if len(options) != OPTION_COUNT:
                lower = self._generate_side_options(-1, lower_count)
                upper = self._generate_side_options(1, OPTION_COUNT - 1 - lower_count)
                options = sorted([*lower, answer, *upper])
        return options if len(options) == OPTION_COUNT else self._list_nearest_options()

    def _round_option(self, value: Real) -> Real:
        return round_value(value, self._decimal_places)

    def _is_plausible(self, option: Real) -> bool:
        """Return whether `option` is incorrect, within the limits and of the answer's magnitude."""
        answer = self._answer
        is_near = (
            abs(answer) / 12 < abs(option) < abs(answer) * 12
            or abs(option - answer) <= self._min_spacing * 3
        )
        is_accepted = self._accepted_range[0] <= option <= self._accepted_range[1]
        return is_near and self._low <= float(option) <= self._high and not is_accepted

    def _is_plausible_with_same_sign(self, option: Real) -> bool:
        # A single option of the opposite sign would reveal the sign of the answer.
        return option * self._answer > 0 and self._is_plausible(option)

    def _generate_random_distractor(self, start: Real, direction: int) -> Real | None:
        """Return a random distractor offset from `start` in `direction`, or None if implausible.

        The distractor has the sign of `start`, and is within the limits or a proportion's range.
        """
        limit = self._high if direction > 0 else self._low
        max_distances = []
        if start * direction < 0:
            max_distances.append(abs(start))
        if abs(limit) < inf:
            max_distances.append(abs(Real.of(limit) - start))
        if not max_distances and abs(self._answer) < 1 and abs(start) < 1:
            max_distances.append(Real.of(1) - abs(start))
        preferred_distance = abs(start) * pick(self._rng, range(6, 25)) / 100
        distance = min([preferred_distance, *(max_distance / 3 for max_distance in max_distances)])
        step = self._round_option(max(self._min_spacing, distance))
        filler = start + step * direction
        is_in_bounds = all(step < max_distance for max_distance in max_distances)
        return filler if is_in_bounds and self._is_plausible(filler) else None

    def _generate_distinct_distractor(self, options: list[Real], direction: int) -> Real | None:
        """Return a random distractor that is not in `options`, or None."""
        # Starting from any option keeps the fillers from clustering around the answer.
        for start in shuffle_items(self._rng, [self._answer, *options]):
            for _ in range(FILLER_ATTEMPTS):
                filler = self._generate_random_distractor(start, direction)
                if filler is not None and filler not in options:
                    return filler
        return None

    def _generate_side_options(self, direction: int, count: int) -> list[Real]:
        """Return up to `count` distractors in `direction`: mistakes first, then random values."""
        options = [
            mistake
            for mistake in reversed(self._unrelated_mistakes)
            if (mistake - self._answer) * direction > 0
        ][:count]
        while len(options) < count:
            filler = self._generate_distinct_distractor(options, direction)
            if filler is None:
                break
            options.append(filler)
        return options

    def _iter_verdict_changing_values(self, changes_verdict: VerdictPredicate) -> Iterator[Real]:
        scaled = (self._round_option(self._answer * Real.of(factor)) for factor in SCALE_FACTORS)
        for value in dict.fromkeys([*self._unrelated_mistakes, *scaled]):
            if self._is_plausible(value) and changes_verdict(value):
                yield value

    def _iter_second_pair_candidates(self, mistake: Real) -> Iterator[Real]:
        """Yield candidate values for a second pair, from each side of the answer in turn."""
        min_offset = abs(mistake - self._answer) * 2
        for direction in shuffle_items(self._rng, (-1, 1)):
            if self._unrelated_mistakes:
                yield from self._generate_side_options(direction, 1)
            for value, relation in self._relations.items():
                if relation.is_near_miss and (value - self._answer) * direction > min_offset:
                    yield value
            yield from self._generate_side_options(direction, OPTION_COUNT - 1)

    def _build_related_pairs(
        self, mistake: Real, relation: OptionRelation, changes_verdict: VerdictPredicate | None
    ) -> list[Real]:
        """Return the sorted values of two pairs that have `relation`, or [] if none is found.

        The answer is the first or second value of its pair with equal probability. With
        `changes_verdict`, both values of the other pair must change the verdict.
        """
        mirror = self._round_option(relation.inverse(self._answer))
        # A complement is its own mirror image, and would always confine the answer to two ranks.
        partner = pick(self._rng, (mistake, None if mirror == mistake else mirror))
        if partner is None or not self._is_plausible_with_same_sign(partner):
            return []
        if not changes_verdict:
            anchors = self._iter_second_pair_candidates(mistake)
        elif changes_verdict(partner):
            return []
        else:
            anchors = self._iter_verdict_changing_values(changes_verdict)
        for anchor in anchors:
            for transform in shuffle_items(self._rng, (relation.forward, relation.inverse)):
                other = self._round_option(transform(anchor))
                values = {self._answer, partner, anchor, other}
                if (
                    self._is_plausible_with_same_sign(other)
                    and (not changes_verdict or changes_verdict(other))
                    and len(values) == OPTION_COUNT
                ):
                    return sorted(values)
        return []

    def _generate_verdict_options(self, changes_verdict: VerdictPredicate) -> list[Real]:
        """Return up to `OPTION_COUNT` options, of which at most two satisfy `changes_verdict`."""
        if self._relations:
            mistake = shuffle_items(self._rng, list(self._relations))[0]
            if pairs := self._build_related_pairs(
                mistake, self._relations[mistake], changes_verdict
            ):
                return pairs
        factor = Real.of(pick(self._rng, range(108, 125))) / 100
        scaled = self._round_option(self._answer * factor)
        if pairs := self._build_related_pairs(
            scaled, create_ratio_relation(factor), changes_verdict
        ):
            return pairs
        nearby_values = [
            value
            for direction in shuffle_items(self._rng, (-1, 1))
            for value in self._generate_side_options(direction, 1)
            if not changes_verdict(value)
        ]
        verdict_changing_values = islice(self._iter_verdict_changing_values(changes_verdict), 2)
        return sorted([self._answer, *nearby_values[:1], *verdict_changing_values])

    def _generate_sign_pairs(self) -> list[Real]:
        """Return ±answer and, if plausible, a second ± pair, so that signs reveal no answer."""
        options = [self._answer, -self._answer]
        for other in self._generate_side_options(pick(self._rng, (-1, 1)), 1):
            if self._is_plausible(-other):
                options += (other, -other)
        return sorted(options)

    def _list_nearest_options(self) -> list[Real]:
        """Return the answer and its neighbours at the minimum spacing, plausible ones first."""
        step = self._round_option(self._min_spacing)
        neighbours = [
            self._answer + step * (count * direction)
            for count in range(1, OPTION_COUNT)
            for direction in (1, -1)
        ]
        neighbours.sort(key=lambda value: not self._is_plausible(value))
        return sorted([self._answer, *neighbours[: OPTION_COUNT - 1]])
