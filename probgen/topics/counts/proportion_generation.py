"""Generation of counts for which the test and the interval have distinct standard errors.

Students often confuse these standard errors. They differ by about z |1 - 2p| / (2n), so a
detectable difference requires a small sample, a proportion far from 0.5 and, for two
proportions, groups of unequal size.
"""

from collections.abc import Callable, Sequence
from math import ceil, sqrt
from statistics import NormalDist, median
from typing import NamedTuple

from probgen.engine.builder.quantities import ConstraintError
from probgen.engine.numeric.random_streams import pick
from probgen.errors import ErrorCode, ProbgenError
from probgen.topics.common.inference.procedure import InferenceProcedure
from probgen.topics.counts.proportions import MIN_OUTCOME_COUNT, MIN_SE_GAP

MAX_ATTEMPTS = 150
# These are keyed by whether the numbers are tidy.
SAMPLE_SIZES = {True: (*range(100, 260, 10), 125), False: range(101, 240)}
SMALL_GROUP_SIZES = {True: (40, 50, 60, 80), False: range(41, 80)}
LARGE_GROUP_SIZES = {True: (100, 120, 125, 150, 160), False: range(110, 180)}
MIN_END_GAP = {True: 0.0022, False: 0.003}
"""The shift of an interval's endpoint that exceeds any valid rounding error."""
SIZE_FACTORS = (1, 2, 4, 10)
MIN_RARE_COUNT = 25
"""The expected count of the rarer outcome at the largest sample size."""
TYPICAL_WEAK_Z = 1.5
MIN_COUNTS_CONSTRAINT = (
    f"each sample must have {MIN_OUTCOME_COUNT} successes and {MIN_OUTCOME_COUNT} failures"
)
ONE_SAMPLE_NOTE = (
    "at this sample size and value under test, an interval that uses the test's standard error is "
    "often within rounding of the right one, and is then accepted. To tell them apart, remove n "
    "and null."
)
EQUAL_GROUPS_NOTE = (
    "n makes the groups equal, so the pooled and unpooled standard errors are often within "
    "rounding of each other, and are then both accepted. To tell them apart, remove n."
)


class ProportionCandidate(NamedTuple):
    """A candidate set of givens, and the difference between its two standard errors."""

    givens: dict[str, float]
    se_gap: float
    """The absolute difference between the two standard errors."""


def generate_one_sample_givens(procedure: InferenceProcedure) -> dict[str, float]:
    """Return random values for the givens `n`, `count` and `null`, keyed by name."""
    rng, nulls = procedure.q.rng, _list_null_proportions(procedure)
    rarer_proportion = round(min(nulls[-1], 1 - nulls[0]), 9)
    sizes = _list_sample_sizes(procedure, rarer_proportion)
    if max(sizes) * rarer_proportion < MIN_OUTCOME_COUNT:
        raise ProbgenError(
            "n = {n} is too small for a proportion of {proportion:g}, since {min_outcome_count} "
            "successes and {min_outcome_count} failures must be expected. Set n to at least "
            "{min_n}, or remove it.",
            ErrorCode.INVALID_VALUE,
            n=max(sizes),
            proportion=median(nulls),
            min_outcome_count=MIN_OUTCOME_COUNT,
            min_n=ceil(2 * MIN_OUTCOME_COUNT / rarer_proportion),
        )
    max_gap = TYPICAL_WEAK_Z * max(abs(1 - 2 * null) for null in nulls) / (2 * min(sizes))
    is_explicit = {"n", "null"} & {*procedure.q.settings.explicit_options}
    if is_explicit and procedure.task == "both" and max_gap < _compute_target_se_gap(procedure):
        _add_standard_error_note(procedure, ONE_SAMPLE_NOTE)

    def generate_candidate() -> ProportionCandidate | None:
        size, null = pick(rng, sizes), pick(rng, nulls)
        shift = procedure.generate_target_statistic(allow_either_sign=True) * sqrt(
            size * null * (1 - null)
        )
        count = round(size * null + shift)
        if (
            not _is_valid_success_count(procedure, count, size)
            or size * min(null, 1 - null) < MIN_OUTCOME_COUNT
        ):
            return None
        return ProportionCandidate(
            {"n": size, "count": count, "null": null}, _compute_se_gap(count, size, null)
        )

    return _search_candidate_givens(procedure, generate_candidate)


def generate_null_proportion(procedure: InferenceProcedure, count: int, size: int) -> float:
    """Return a random null proportion for a sample of `count` successes in `size` trials."""
    nulls, target_gap = _list_null_proportions(procedure), _compute_target_se_gap(procedure)
    separated = [null for null in nulls if _compute_se_gap(count, size, null) >= target_gap]
    return pick(procedure.q.rng, separated or nulls)


def generate_two_sample_givens(procedure: InferenceProcedure) -> dict[str, float]:
    """Return random values for the givens `n1`, `count1`, `n2` and `count2`, keyed by name."""
    context, rng, proportions = (
        procedure.context,
        procedure.q.rng,
        _list_scenario_proportions(procedure),
    )
    is_explicit = "n" in procedure.q.settings.explicit_options
    if is_explicit:
        _add_standard_error_note(procedure, EQUAL_GROUPS_NOTE)

    def generate_candidate() -> ProportionCandidate | None:
        n1 = n2 = context.n
        if not is_explicit:
            small = pick(rng, SMALL_GROUP_SIZES[context.is_tidy])
            large = pick(rng, LARGE_GROUP_SIZES[context.is_tidy])
            n1, n2 = pick(rng, ((small, large), (large, small)))
        proportion, weight = pick(rng, proportions), 1 / n1 + 1 / n2
        shift = procedure.generate_target_statistic() * sqrt(proportion * (1 - proportion) / weight)
        count1, count2 = round(n1 * proportion + shift), round(n2 * proportion - shift)
        if not (
            _is_valid_success_count(procedure, count1, n1)
            and _is_valid_success_count(procedure, count2, n2)
        ):
            return None
        p1, p2, pooled = count1 / n1, count2 / n2, (count1 + count2) / (n1 + n2)
        if min(n1, n2) * min(pooled, 1 - pooled) < MIN_OUTCOME_COUNT:
            return None
        unpooled_se = sqrt(p1 * (1 - p1) / n1 + p2 * (1 - p2) / n2)
        se_gap = abs(sqrt(pooled * (1 - pooled) * weight) - unpooled_se)
        return ProportionCandidate({"n1": n1, "count1": count1, "n2": n2, "count2": count2}, se_gap)

    return _search_candidate_givens(procedure, generate_candidate)


def _search_candidate_givens(
    procedure: InferenceProcedure, generate_candidate: Callable[[], ProportionCandidate | None]
) -> dict[str, float]:
    """Return the givens of the first generated candidate whose `se_gap` reaches the target.

    Fall back to the first candidate with `se_gap` above MIN_SE_GAP, then to the first candidate.
    Raise ConstraintError if no attempt produces a candidate.
    """
    target_gap, fallbacks = _compute_target_se_gap(procedure), []
    for _ in range(MAX_ATTEMPTS):
        if candidate := generate_candidate():
            if candidate.se_gap >= target_gap:
                return candidate.givens
            fallbacks.append(candidate)
    if not fallbacks:
        raise ConstraintError(MIN_COUNTS_CONSTRAINT)
    return max(fallbacks, key=lambda candidate: candidate.se_gap > MIN_SE_GAP).givens


def _compute_target_se_gap(procedure: InferenceProcedure) -> float:
    """Return the difference in standard error that shifts an endpoint by MIN_END_GAP."""
    z_star = NormalDist().inv_cdf((1 + procedure.confidence) / 2)
    return MIN_END_GAP[procedure.context.is_tidy] / z_star


def _compute_se_gap(count: int, size: int, null: float) -> float:
    return abs(sqrt(count * (size - count)) / size - sqrt(null * (1 - null))) / sqrt(size)


def _is_valid_success_count(procedure: InferenceProcedure, count: int, size: int) -> bool:
    """Return whether there are at least MIN_OUTCOME_COUNT successes and failures.

    For tidy numbers without an explicit `n`, `count / size` must also be exact to 3 decimal places.
    """
    needs_short_decimal = (
        procedure.context.is_tidy and "n" not in procedure.q.settings.explicit_options
    )
    return min(count, size - count) >= MIN_OUTCOME_COUNT and not (
        needs_short_decimal and 1000 * count % size
    )


def _list_scenario_proportions(procedure: InferenceProcedure) -> list[float]:
    """Return the multiples of 0.01 in the scenario's proportion range, in increasing order."""
    low, high = sorted(round(100 * end) for end in procedure.context.scenario.share)
    return [percent / 100 for percent in range(low, high + 1)]


def _list_null_proportions(procedure: InferenceProcedure) -> list[float]:
    stated_null = procedure.get_null_value()
    return _list_scenario_proportions(procedure) if stated_null is None else [float(stated_null)]


def _list_sample_sizes(procedure: InferenceProcedure, rarer_proportion: float) -> Sequence[int]:
    """Return the explicit `n`, or else SAMPLE_SIZES scaled up to reach MIN_RARE_COUNT."""
    if "n" in procedure.q.settings.explicit_options:
        return [procedure.context.n]
    sizes = SAMPLE_SIZES[procedure.context.is_tidy]
    factors = (f for f in SIZE_FACTORS if f * max(sizes) * rarer_proportion >= MIN_RARE_COUNT)
    factor = next(factors, SIZE_FACTORS[-1])
    return [factor * size for size in sizes]


def _add_standard_error_note(procedure: InferenceProcedure, note: str) -> None:
    """Append `note` to the question's notes, unless the problem shows software output."""
    if procedure.given != "output":
        procedure.q.metadata.notes.append(note)
