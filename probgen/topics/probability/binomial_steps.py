"""Selection of binomial counts, and the steps for their probabilities."""

from collections.abc import Sequence
from functools import cache
from math import sqrt

from probgen.engine.builder.question import Question
from probgen.engine.formulas.graph import Mistake, Step
from probgen.engine.numeric.random_streams import pick
from probgen.topics.probability.normal_areas import EXPECTED_COUNTS_MESSAGE, build_area_steps

DECIMAL_PLACES = 3
"""The precision of many textbooks' binomial tables."""
MAX_MANUAL_TRIALS = 9
"""With more trials, a cumulative probability is looked up."""
LARGER_SAMPLES = range(60, 210, 10)
OFF_BY_ONE = "was off by one at the boundary"
ONE_TERM = "gave the probability of exactly that number"
SYMBOLS = {
    "n": "n",
    "exactly": "P(X=k)",
    "mean": r"\mu",
    "variance": r"\sigma^2",
    "sd": r"\sigma",
    "many": "n",
    "many_mean": r"\mu",
    "many_sd": r"\sigma",
    "boundary": "x",
    "approximation": r"\text{probability}",
}
STEPS = (
    Step(
        "exactly = comb(n, k) * share ** k * (1 - share) ** (n - k)",
        Mistake(
            "share ** k * (1 - share) ** (n - k)",
            "left out the binomial coefficient",
            "exactly / comb(n, k) > 0.0005",
        ),
        Mistake("binom_cdf(k, n, share)", "gave the cumulative probability"),
        places=DECIMAL_PLACES,
        also=["binom_cdf(k, n, share) - binom_cdf(k - 1, n, share)"],
    ),
    Step("mean = n * share"),
    Step("variance = n * share * (1 - share)", places=3),
    Step(
        "sd = sqrt(variance)",
        Mistake("variance", "left out the square root", "abs(variance - 1) > 0.08"),
    ),
    Step("many_mean = many * share"),
    Step("many_failures = many * (1 - share)"),
    Step("many_sd = sqrt(many * share * (1 - share))"),
)
CDF_FORMULAS = {
    "at_most": "binom_cdf(most, n, share)",
    "at_least": "1 - binom_cdf(least - 1, n, share)",
}
CDF_STEPS = (
    Step(
        f"at_most = {CDF_FORMULAS['at_most']}",
        Mistake("binom_cdf(most - 1, n, share)", OFF_BY_ONE),
        Mistake("binom_pmf(most, n, share)", ONE_TERM),
        places=DECIMAL_PLACES,
        written="",
    ),
    Step(
        f"at_least = {CDF_FORMULAS['at_least']}",
        Mistake("1 - binom_cdf(least, n, share)", OFF_BY_ONE),
        Mistake("binom_pmf(least, n, share)", ONE_TERM),
        places=DECIMAL_PLACES,
        written="",
    ),
)


def _format_term_sum(counts: Sequence[int]) -> str:
    return " + ".join(f"term{k}" for k in sorted(counts))


@cache
def _build_term_step(k: int, n: int) -> Step:
    formula = f"comb(n, {k}) * share ** {k} * (1 - share) ** {n - k}"
    return Step(f"term{k} = {formula}", places=4, written="")


@cache
def _build_tail_steps(
    n: int, starts_at_zero: bool, added_count: int, subtracted_count: int
) -> tuple[Step, ...]:
    """Return the steps for `at_most` and `at_least`, as a sum of terms and a complement."""
    counts = range(n + 1) if starts_at_zero else range(n, -1, -1)
    near, far = ("at_most", "at_least") if starts_at_zero else ("at_least", "at_most")
    return (
        *(_build_term_step(k, n) for k in counts[: max(added_count, subtracted_count + 1)]),
        Step(
            f"{near} = {_format_term_sum(counts[:added_count])}",
            Mistake(_format_term_sum(counts[: added_count - 1]), OFF_BY_ONE),
            Mistake(f"term{counts[added_count - 1]}", ONE_TERM),
            places=DECIMAL_PLACES,
            also=[CDF_FORMULAS[near]],
        ),
        Step(
            f"{far} = 1 - ({_format_term_sum(counts[:subtracted_count])})",
            Mistake(f"1 - ({_format_term_sum(counts[: subtracted_count + 1])})", OFF_BY_ONE),
            Mistake(f"term{counts[subtracted_count]}", ONE_TERM),
            places=DECIMAL_PLACES,
            also=[CDF_FORMULAS[far]],
        ),
    )


def generate_count_givens(q: Question, n: int) -> None:
    """Set distinct givens `k`, `most` and `least`, and the steps for their probabilities."""
    probability = float(q["share"])
    # Start at 2, since a scenario has only the plural form of its verb.
    likely = [k for k in range(2, n) if abs(k - n * probability) < 2.6]
    q.require(len(likely) > 1, "several counts must be likely")
    if n > MAX_MANUAL_TRIALS:
        upper_count, lower_count = pick(
            q.rng, [(a, b) for a in likely for b in likely if b not in (a, a + 1)]
        )
        tails: Sequence[Step] = CDF_STEPS
    else:
        # Either way, the two tails take four terms between them.
        added_count, subtracted_count = pick(q.rng, ((3, 4), (4, 2)))
        upper_count, lower_count = (
            (added_count - 1, subtracted_count)
            if probability <= 0.5
            else (n - subtracted_count, n - added_count + 1)
        )
        tails = _build_tail_steps(n, probability <= 0.5, added_count, subtracted_count)
    q.require(min(upper_count, lower_count) > 1, "each count must be 2 or more")
    others = [k for k in likely if k not in (upper_count, lower_count)]
    q.given(n=n, k=pick(q.rng, others or likely), most=upper_count, least=lower_count)
    q.quantities.set_graph(q.evaluator.graph.copy_with_steps(*STEPS, *tails))
    q.require(
        "min(exactly, at_most, at_least) > 0.02 and max(at_most, at_least) < 0.98",
        "no probability may be close to 0 or 1",
    )
    q.symbols |= SYMBOLS | {f"term{k}": f"P(X={k})" for k in range(n + 1)}
    q.symbols |= {"at_most": rf"P(X \le {upper_count})", "at_least": rf"P(X \ge {lower_count})"}


@cache
def _build_approximation_steps(side: str, *, is_corrected: bool) -> tuple[Step, ...]:
    outward, inward = ("cut - 0.5", "cut + 0.5") if side == "above" else ("cut + 0.5", "cut - 0.5")
    area = build_area_steps("approximation", side)
    if not is_corrected:
        corrected = Mistake(f"({outward} - many_mean) / many_sd", "made a continuity correction")
        return Step("z = (cut - many_mean) / many_sd", corrected, written=""), *area
    boundary = Step(
        f"boundary = {outward}",
        Mistake("cut", "left out the continuity correction"),
        Mistake(inward, "made the continuity correction the wrong way"),
        written="",
    )
    return boundary, Step("z = (boundary - many_mean) / many_sd"), *area


def generate_approximation_givens(q: Question, side: str, *, is_corrected: bool) -> None:
    """Set the trial count `many`, the cutoff `cut` and the normal approximation's steps."""
    probability, trial_count = float(q["share"]), pick(q.rng, LARGER_SAMPLES)
    z = pick(q.rng, (-1, 1)) * q.rng.uniform(0.5, 1.9)
    q.given(
        many=trial_count,
        cut=round(
            trial_count * probability + z * sqrt(trial_count * probability * (1 - probability))
        ),
    )
    q.quantities.set_graph(
        q.evaluator.graph.copy_with_steps(
            *_build_approximation_steps(side, is_corrected=is_corrected)
        )
    )
    if q.parts.is_requested("approximation"):
        q.require("min(many_mean, many_failures) >= 10", EXPECTED_COUNTS_MESSAGE)
