"""The steps and the large-counts condition for one and two proportions."""

from collections.abc import Sequence
from math import ceil, floor

from probgen.engine.formulas.graph import Mistake, Step
from probgen.engine.numeric.exact import Real
from probgen.topics.common.inference.procedure import InferenceProcedure
from probgen.topics.common.inference.procedure_parts import (
    ProcedurePartBuilder,
    SampleSizeConditionSpec,
)
from probgen.topics.common.sampling.count_tables import format_count_list

MIN_OUTCOME_COUNT = 10
THRESHOLD_PHRASE = "compared with 10, or with 5 if that is your course's rule"
CONDITION_RUBRIC_ITEMS = {
    "test": f"Successes and failures expected under $H_0$, each {THRESHOLD_PHRASE}",
    "interval": f"Observed successes and failures, each {THRESHOLD_PHRASE}",
    "both": f"Successes and failures {THRESHOLD_PHRASE}: expected for the test, "
    "observed for the interval",
}
TWO_SAMPLE_RUBRIC_ITEM = (
    f"Successes and failures in each group, observed or expected, {THRESHOLD_PHRASE}"
)
CONDITION_INSTRUCTIONS = {"both": "Do so for a test, and for a confidence interval."}
CLIPPED_ENDPOINT_REMARK = (
    "The formula gives an end that the parameter cannot have, so the interval is cut off at the "
    "last possible value. The end before it is cut off is accepted too."
)
REVERSED_EXPLANATION = "subtracted the wrong way round"

NULL_SE, SAMPLE_SE = "sqrt(null * (1 - null) / n)", "sqrt(p_hat * (1 - p_hat) / n)"
MIN_SE_GAP = 0.0003
"""The minimum difference between two standard errors that is visible at 4 decimal places."""
MIN_NOTED_END_GAP = 0.0015
"""A mistake that moves an interval's end by less is nearly always within rounding."""
ONE_SE_GAP = f"abs({NULL_SE} - {SAMPLE_SE})"
OMITTED_N = "did not divide by n"
ONE_SAMPLE_TEST_STEPS = (
    Step(
        "p_hat = count / n",
        Mistake("1 - count / n", "counted the failures", "2 * count != n", fades=True),
        places=3,
    ),
    Step(
        f"se = {NULL_SE}",
        Mistake(
            SAMPLE_SE,
            "used the sample proportion, not the claimed one",
            f"{ONE_SE_GAP} > {MIN_SE_GAP}",
            fades=True,
        ),
        Mistake("sqrt(null * (1 - null))", OMITTED_N),
        places=4,
    ),
    Step(
        "z = (p_hat - null) / se", Mistake("(null - p_hat) / se", REVERSED_EXPLANATION, fades=True)
    ),
    Step(
        f"interval_se = {SAMPLE_SE}",
        Mistake(
            NULL_SE,
            "used the claimed proportion, not the sample's",
            f"z_star * {ONE_SE_GAP} > {MIN_NOTED_END_GAP}",
        ),
        places=4,
    ),
)
ONE_SAMPLE_INTERVAL_SE = Step(
    f"se = {SAMPLE_SE}", Mistake("sqrt(p_hat * (1 - p_hat))", OMITTED_N), places=4
)

POOLED = "sqrt(pooled * (1 - pooled) * (1 / n1 + 1 / n2))"
UNPOOLED = "sqrt(p_hat1 * (1 - p_hat1) / n1 + p_hat2 * (1 - p_hat2) / n2)"
TWO_SE_GAP = f"abs({POOLED} - {UNPOOLED})"
DISTINCT_SE_CONDITION = f"{TWO_SE_GAP} > {MIN_SE_GAP}"
POOLED_INTERVAL = Mistake(
    POOLED, "pooled for the interval", f"z_star * {TWO_SE_GAP} > {MIN_NOTED_END_GAP}"
)
AVERAGED = "(p_hat1 + p_hat2) / 2"
ADDED_STANDARD_ERRORS = Mistake(
    "sqrt(p_hat1 * (1 - p_hat1) / n1) + sqrt(p_hat2 * (1 - p_hat2) / n2)",
    "added the two standard errors",
)
TWO_SAMPLE_TEST_STEPS = (
    Step("p_hat1 = count1 / n1", places=3),
    Step("p_hat2 = count2 / n2", places=3),
    Step(
        "difference = p_hat1 - p_hat2",
        Mistake("p_hat2 - p_hat1", REVERSED_EXPLANATION, fades=True),
        places=3,
    ),
    Step(
        "pooled = (count1 + count2) / (n1 + n2)",
        Mistake(
            AVERAGED, "averaged the two proportions", f"abs({AVERAGED} - pooled) > 0.002", True
        ),
        places=3,
    ),
    Step(
        f"se = {POOLED}",
        Mistake(UNPOOLED, "did not pool for the test", DISTINCT_SE_CONDITION, fades=True),
        Mistake(
            "sqrt(pooled * (1 - pooled) / n1) + sqrt(pooled * (1 - pooled) / n2)",
            ADDED_STANDARD_ERRORS.why,
        ),
        places=4,
    ),
    Step("z = difference / se", Mistake("-difference / se", REVERSED_EXPLANATION, fades=True)),
    Step(
        f"interval_se = {UNPOOLED}",
        POOLED_INTERVAL,
        ADDED_STANDARD_ERRORS,
        places=4,
    ),
)
TWO_SAMPLE_INTERVAL_SE = Step(f"se = {UNPOOLED}", POOLED_INTERVAL, ADDED_STANDARD_ERRORS, places=4)

# Keyed by (the kind of count that is checked, all counts are large enough).
LARGE_COUNTS_ANSWERS = {
    ("expected", True): "Large counts, for the test: if $H_0$ is true, the expected numbers of "
    "{{cases}} {{who}} {{do}} and {{who}} do not are {{expected_counts}}, each at least 10.",
    ("expected", False): "Large counts, for the test: if $H_0$ is true, the expected numbers of "
    "{{cases}} {{who}} {{do}} and {{who}} do not are {{expected_counts}}, which do not all reach "
    "10, so the results need caution.",
    ("observed", True): "Large counts, for the interval: the observed numbers of {{cases}} "
    "{{who}} {{do}} and {{who}} do not are {{observed_counts}}, each at least 10.",
    ("observed", False): "Large counts, for the interval: the observed numbers of {{cases}} "
    "{{who}} {{do}} and {{who}} do not are {{observed_counts}}, which do not all reach 10, so the "
    "results need caution.",
}


def add_inference_steps(
    procedure: InferenceProcedure, test_steps: Sequence[Step], interval_se_step: Step, estimate: str
) -> None:
    """Add the formula steps for the hypothesis test and the confidence interval.

    `se` is the test's standard error if there is a test, and otherwise the interval's.
    """
    q, context = procedure.q, procedure.context
    context.add_steps(*test_steps)
    if not procedure.has_test:
        context.add_steps(interval_se_step)
    procedure.add_inference_steps(
        estimate, "interval_se" if procedure.has_test else "se", decimal_places=3
    )
    context.declare_probabilities("p_hat", "p_hat1", "p_hat2", "pooled")
    test_se = r"\mathrm{SE}_0" if procedure.has_test else r"\mathrm{SE}"
    q.symbols |= {"se": test_se, "interval_se": r"\mathrm{SE}"}
    if q.symbols["true_share"] == q.symbols["p"]:
        q.symbols["p"] = r"\text{P-value}"


def clip_interval(procedure: InferenceProcedure, estimate: str, lower_bound: int) -> dict[str, str]:
    """Clip the endpoints to [lower_bound, 1], and return a remark per clipped endpoint.

    Only instructor data with small counts need clipping. The unclipped endpoint is also accepted.
    """
    q, remarks = procedure.q, dict[str, str]()
    if not procedure.has_interval:
        return remarks
    for name, sign, function, bound in (("low", "-", "max", lower_bound), ("high", "+", "min", 1)):
        if not lower_bound <= q[name] <= 1:
            unclipped = f"{estimate} {sign} margin"
            clipped = f"{name} = {function}({unclipped}, {bound})"
            procedure.context.add_steps(Step(clipped, places=3, methods=[unclipped]))
            remarks[name] = CLIPPED_ENDPOINT_REMARK
    return remarks


def describe_large_counts_condition(
    procedure: InferenceProcedure, null_proportion_name: str, suffixes: Sequence[str] = ("",)
) -> list[str]:
    """Return the model answers for the large-counts condition.

    A test checks the expected counts under the proportion named `null_proportion_name`.
    An interval checks the observed counts of each sample.
    """
    q, proportions_by_kind = procedure.q, dict[str, list[Real]]()
    if procedure.has_test:
        proportions_by_kind["expected"] = [q[null_proportion_name] for _ in suffixes]
    if procedure.has_interval:
        proportions_by_kind["observed"] = [q[f"p_hat{suffix}"] for suffix in suffixes]
    answers = []
    for kind, proportions in proportions_by_kind.items():
        groups = zip((q[f"n{suffix}"] for suffix in suffixes), proportions, strict=True)
        counts = [(n * proportion, n - n * proportion) for n, proportion in groups]
        pairs = list(map(format_count_list, counts))
        if len(suffixes) > 1:
            labels = (q.text.get_namespace(f"group{suffix}")["label"] for suffix in suffixes)
            pairs = [f"{pair} for “{label}”" for pair, label in zip(pairs, labels, strict=True)]
        q.words[f"{kind}_counts"] = ", and ".join(pairs)
        answers.append(LARGE_COUNTS_ANSWERS[kind, min(map(min, counts)) >= MIN_OUTCOME_COUNT])
    return answers


def build_sample_size_check(
    procedure: InferenceProcedure, prompt: str, names: Sequence[str]
) -> SampleSizeConditionSpec:
    """Return a SampleSizeCheck for the proportions in `names`.

    Its sizes give a minimum count below 5 or above 15, so the answer holds for any usual threshold.
    """
    proportions = [float(procedure.q[name]) for name in names]
    rarer = [max(min(proportion, 1 - proportion), 0.001) for proportion in proportions]
    insufficient_sizes = range(ceil(3 / max(rarer)), floor(4.6 / max(rarer)) + 1)
    sufficient_sizes = range(ceil(16 / min(rarer)), ceil(20 / min(rarer)))
    explanation = (
        "The smallest count of successes or failures, which must reach 10, would be {{fewest}}."
    )
    return SampleSizeConditionSpec(
        prompt, insufficient_sizes, sufficient_sizes, explanation, min(rarer)
    )


def ask_standard_error(parts: ProcedurePartBuilder) -> None:
    """Add a numeric part for the test's standard error, or the estimate's if there is no test."""
    is_test = parts.procedure.has_test
    prompt = (
        "Find the standard error for the test."
        if is_test
        else "Find the estimate's standard error."
    )
    parts.ask_number("se", prompt)
