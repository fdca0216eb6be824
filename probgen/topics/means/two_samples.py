"""The steps for a difference of two means: Welch, pooled and smaller-df methods."""

from typing import Any

import numpy as np
from msgspec import Struct

from probgen.engine.formulas.graph import Mistake, Step
from probgen.engine.numeric.random_streams import pick
from probgen.topics.common.inference.procedure import InferenceProcedure
from probgen.topics.means.groups import GroupSamplingPlan
from probgen.topics.means.one_sample import REVERSED_EXPLANATION

MIN_VARIANCE_GAP, MIN_DF_GAP = 0.025, 0.55
"""The minimum relative difference in variance, and difference in df, that exceed rounding error."""
ADDED_STANDARD_ERRORS = Mistake("sd1 / sqrt(n1) + sd2 / sqrt(n2)", "added the two standard errors")
UNSQUARED_SDS = Mistake(
    "sqrt(sd1 / n1 + sd2 / n2)",
    "did not square the standard deviations",
    "min(sd1, sd2) > 1.3 or max(sd1, sd2) < 0.8",
)
WELCH_DF = (
    "(sd1 ** 2 / n1 + sd2 ** 2 / n2) ** 2"
    " / ((sd1 ** 2 / n1) ** 2 / (n1 - 1) + (sd2 ** 2 / n2) ** 2 / (n2 - 1))"
)
UNPOOLED_SE = "sqrt(sd1 ** 2 / n1 + sd2 ** 2 / n2)"
POOLED_SE = "pooled_sd * sqrt(1 / n1 + 1 / n2)"
"""Equal to UNPOOLED_SE if n1 = n2, in which case only the df distinguish the methods."""
POOLED_DF = Mistake("n1 + n2 - 2", "pooled the degrees of freedom", fades=True)
STEPS = (
    Step(
        "difference = mean1 - mean2",
        Mistake("mean2 - mean1", REVERSED_EXPLANATION, fades=True),
    ),
    Step(
        f"se = {UNPOOLED_SE}",
        ADDED_STANDARD_ERRORS,
        UNSQUARED_SDS,
        Mistake(POOLED_SE, "pooled the variances", "n1 != n2", fades=True),
        places=3,
    ),
    Step("pooled_sd = sqrt(((n1 - 1) * sd1 ** 2 + (n2 - 1) * sd2 ** 2) / (n1 + n2 - 2))", places=3),
    Step("t = difference / se", Mistake("-difference / se", REVERSED_EXPLANATION, fades=True)),
    Step(
        "cohens_d = difference / pooled_sd",
        Mistake("difference / se", "divided by the standard error"),
    ),
)


class TwoSampleMethod(Struct, frozen=True):
    """A variant of the two-sample t test: its title, instruction and specific steps."""

    title: str
    instruction: str
    steps: tuple[Step, ...]


METHODS = {
    "welch": TwoSampleMethod(
        "Welch Two-Sample t Test",
        "Do not assume equal variances. Use Welch's degrees of freedom, rounded down if you use a "
        "table.",
        (Step(f"df = {WELCH_DF}", POOLED_DF, places=1, methods=[f"floor({WELCH_DF})"]),),
    ),
    "smaller": TwoSampleMethod(
        "Two-Sample t Test",
        "Do not assume equal variances, and take the degrees of freedom from the smaller sample.",
        (
            Step(
                "df = min(n1, n2) - 1",
                POOLED_DF,
                places=0,
            ),
        ),
    ),
    "pooled": TwoSampleMethod(
        "Pooled Two-Sample t Test",
        "Pool the two variances.",
        (
            Step(
                f"se = {POOLED_SE}",
                ADDED_STANDARD_ERRORS,
                Mistake(UNPOOLED_SE, "did not pool the variances", "n1 != n2", fades=True),
                places=3,
            ),
            Step(
                "df = n1 + n2 - 2",
                Mistake("n1 + n2 - 1", "took away 1, and not 2", fades=True),
                Mistake(WELCH_DF, "used Welch's degrees of freedom", fades=True),
                places=0,
            ),
        ),
    ),
}


def build_sampling_plan(procedure: InferenceProcedure, method: str) -> GroupSamplingPlan:
    """Return a plan for generating two groups whose test has this version's outcome."""
    q, context = procedure.q, procedure.context
    n1 = n2 = context.n
    if procedure.given != "data" and "n" not in q.settings.explicit_options:
        n1 = context.select_sample_size(range(12, 25))
        n2 = n1 + pick(q.rng, (-2, -1, 1, 2, 3, 4))

    def compute_welch_df(sds: Any) -> float:
        a, b = sds**2 / (n1, n2)
        return float((a + b) ** 2 / (a**2 / (n1 - 1) + b**2 / (n2 - 1)))

    def compute_df(sds: Any) -> float:
        welch = compute_welch_df(sds)
        return {"smaller": min(n1, n2) - 1, "pooled": n1 + n2 - 2}.get(method, welch)

    def compute_mean_offsets(sds: Any, _: float) -> list[float]:
        difference = procedure.generate_target_statistic(int(compute_df(sds))) * float(
            (sds**2 / (n1, n2)).sum() ** 0.5
        )
        return [difference / 2, -difference / 2]

    def are_methods_distinct(sds: Any) -> bool:
        """Return whether the pooled and Welch methods differ in df and, if n1 != n2, in SE."""
        sizes, pooled_df = np.array((n1, n2)), n1 + n2 - 2
        pooled_variance = (sizes - 1) @ sds**2 / pooled_df * (1 / sizes).sum()
        variance_ratio = pooled_variance / (sds**2 / sizes).sum()
        is_se_distinct = n1 == n2 or abs(variance_ratio - 1) > MIN_VARIANCE_GAP
        return bool(is_se_distinct and pooled_df - compute_welch_df(sds) > MIN_DF_GAP)

    def meets_sd_constraints(sds: Any) -> bool:
        """Return whether `sds` distinguish the methods and have a ratio within the limit.

        For Welch's method, the fractional part of the df must also be within a range near 0.
        """
        df, ratio = compute_df(sds), max(sds) / min(sds)
        is_near = method != "welch" or 0.08 < df % 1 < min(max(0.26, df / 30), 0.9)
        return bool(
            is_near and are_methods_distinct(sds) and 1 < ratio < (2 if method == "pooled" else 3)
        )

    return GroupSamplingPlan((n1, n2), compute_mean_offsets, meets_sd_constraints)
