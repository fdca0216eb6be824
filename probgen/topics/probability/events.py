"""Two events: their symbols, probability rules and generated probabilities."""

from collections import Counter
from collections.abc import Sequence
from functools import cache

import numpy as np

from probgen.engine.builder.question import Question
from probgen.engine.formulas.graph import Mistake, Step
from probgen.engine.numeric.exact import Real
from probgen.engine.numeric.random_streams import pick
from probgen.engine.numeric.rounding import Numeral
from probgen.topics.common.base.scenario_kinds import ProportionRange, TwoEventsScenario

SYMBOLS = {
    "a": "P(A)",
    "b": "P(B)",
    "both": r"P(A \cap B)",
    "complement": "P(A^c)",
    "union": r"P(A \cup B)",
    "neither": r"P(A^c \cap B^c)",
    "conditional": r"P(B \mid A)",
    "reversed": r"P(A \mid B)",
    "otherwise": r"P(B \mid A^c)",
    "only_a": r"P(A \cap B^c)",
    "only_b": r"P(A^c \cap B)",
    "missed": r"P(A \mid B^c)",
    "product": r"P(A)\,P(B)",
}
REVERSED_EXPLANATION = "reversed the condition"
OMITTED_DIVISION = Mistake("both", "did not divide by the probability of the condition")
BAYES = Step(
    "reversed = both / b",
    Mistake("both / a", REVERSED_EXPLANATION),
    OMITTED_DIVISION,
    places=3,
    also=["a * conditional / b"],
)
DISJOINT_ANSWERS = {
    True: "Yes. $P(A) + P(C) = {{a}} + {{third}} = {{together}}$, which is not more than 1, so the "
    "two need not overlap.",
    False: "No. If they were, the probability of one or the other would be $P(A) + P(C) = {{a}} + "
    "{{third}} = {{together}}$, and no probability is more than 1.",
}
DEPENDENCE_OFFSETS = (-8, -7, -6, -5, -4, 4, 5, 6, 7, 8)
"""Values of P(A and B) − P(A)P(B) for dependent events, in hundredths."""


@cache
def build_rule_steps(decimal_places: int) -> tuple[Step, ...]:
    """Return the steps of the probability rules for two events.

    `decimal_places` is the precision of P(A and B), at which the sums are exact.
    """
    return (
        Step("complement = 1 - a"),
        Step(
            "union = a + b - both",
            Mistake("a + b", "added as if the events were mutually exclusive"),
            Mistake("a + b - a * b", "took the events as independent", "both != a * b"),
            places=decimal_places,
        ),
        Step(
            "neither = 1 - union",
            Mistake("1 - both", "took “neither” as “not both”"),
            Mistake("(1 - a) * (1 - b)", "took the events as independent", "both != a * b"),
            places=decimal_places,
        ),
        Step(
            "conditional = both / a",
            Mistake("both / b", REVERSED_EXPLANATION),
            OMITTED_DIVISION,
            places=3,
        ),
        BAYES,
        Step("product = a * b", places=4, written=""),
    )


def to_percent_range(bounds: ProportionRange) -> range:
    """Return the integer percentages between the two proportions in `bounds`."""
    return range(round(100 * bounds[0]), round(100 * bounds[1]) + 1)


def to_probability(percent: int) -> Numeral:
    """Return the integer `percent` as a probability with two decimal places."""
    return Numeral(Real.of(percent) / 100, 2)


def _pick_weighted_pair(q: Question, pairs: Sequence[tuple[int, int]]) -> tuple[int, int]:
    """Return a random item of `pairs`, weighted inversely to the frequency of its values."""
    first_counts, second_counts = (Counter(values) for values in zip(*pairs, strict=True))
    weights = np.array([1 / (first_counts[a] * second_counts[b]) for a, b in pairs])
    return pairs[q.rng.choice(len(pairs), p=weights / weights.sum())]


def generate_event_probabilities(
    q: Question, scenario: TwoEventsScenario, *, is_tidy: bool
) -> None:
    """Set P(A), P(B) and P(A and B), whose decimal places do not reveal independence."""
    pairs = [
        (a, b)
        for a in to_percent_range(scenario.a.share)
        for b in to_percent_range(scenario.b.share)
    ]
    suitable = [(a, b) for a, b in pairs if (a * b % 10 == 0) == is_tidy and a * b % 100] or pairs
    a, b = _pick_weighted_pair(q, suitable)
    is_independent = q.varied("independent", (True, False))[0]
    both = (
        Real.of(a * b + (0 if is_independent else 100 * pick(q.rng, DEPENDENCE_OFFSETS))) / 10_000
    )
    q.given(a=to_probability(a), b=to_probability(b), both=Numeral(both, 4 if a * b % 10 else 3))
    q.require(
        "0.02 < both < min(a, b) - 0.03 and a + b - both < 0.97",
        "every combination of the two events must be possible",
    )
    q.require("a != b and a != 0.5 and a + b != 1", "no two answers may coincide")


def ask_disjointness(q: Question) -> None:
    """Add a part on whether A and a third event can be disjoint, as A and B never are."""
    can_be_disjoint = q.varied("disjoint", (True, False))[0]
    complement_percent = 100 - int(q["a"] * 100)
    percents = (
        range(max(complement_percent - 25, 1), complement_percent)
        if can_be_disjoint
        else range(complement_percent + 1, min(complement_percent + 26, 100))
    )
    c = to_probability(pick(q.rng, percents))
    q.words |= {"third": str(c), "together": str(Numeral(c.value + q["a"], 2))}
    q.written(
        "disjoint",
        "A third event, $C$, has $P(C) = {{third}}$. Could $A$ and $C$ be mutually exclusive? "
        "Give your reason.",
        DISJOINT_ANSWERS[can_be_disjoint],
        ["The verdict, from comparing the sum of the two probabilities with 1"],
    )
