"""The steps of the test statistic for one mean and for a mean of paired differences."""

from functools import cache

from probgen.engine.formulas.graph import Mistake, Step
from probgen.topics.common.sampling.measurements import create_sd_steps

DF = Step("df = n - 1", Mistake("n", "used n as the degrees of freedom", fades=True), places=0)
UNPAIRED = Mistake(
    "sqrt((squares(x1, sum(x1) / n) + squares(x2, sum(x2) / n)) / (n - 1) / n)",
    "treated the pairs as independent samples",
)
MIN_SD_DISTANCE = 0.035
"""The minimum distance from 1 at which an SD is distinguishable from its square root."""
DIVIDED_BY_SD = "divided by the standard deviation, and not by the standard error"
REVERSED_EXPLANATION = "subtracted the wrong way round"


def _build_standard_error_step(sd: str, *extra_mistakes: Mistake) -> Step:
    by_n = Mistake(f"{sd} / n", "divided by n, and not by its square root")
    explanation = "put the standard deviation under the square root, where only n belongs"
    rooted = Mistake(
        f"sqrt({sd} / n)", explanation, f"abs({sd} - 1) > {MIN_SD_DISTANCE}", fades=True
    )
    return Step(f"se = {sd} / sqrt(n)", by_n, rooted, *extra_mistakes, places=3)


@cache
def build_mean_steps(statistic: str) -> tuple[Step, ...]:
    """Return the steps from a sample to its test `statistic`, which is "z" or "t"."""
    sd = "sigma" if statistic == "z" else "sd"
    score = Step(
        f"{statistic} = (mean - null) / se",
        Mistake(f"(mean - null) / {sd}", DIVIDED_BY_SD),
        Mistake("(null - mean) / se", REVERSED_EXPLANATION, fades=True),
        also=[f"(mean - null) * sqrt(n) / {sd}"],
    )
    steps = (*create_sd_steps(), _build_standard_error_step(sd), score)
    return steps if statistic == "z" else (*steps, DF)


PAIRED_STEPS = (
    Step("d = x1 - x2"),
    *create_sd_steps("d"),
    _build_standard_error_step("sd", UNPAIRED),
    Step(
        "t = mean / se",
        Mistake("mean / sd", DIVIDED_BY_SD),
        Mistake("-mean / se", REVERSED_EXPLANATION, fades=True),
        also=["mean * sqrt(n) / sd"],
    ),
    DF,
)
