"""The registry entry of the means topic."""

from typing import Annotated, Literal

from msgspec import Meta

from probgen.topics.common.base.topic import INFERENCE_PART_IDS, AnalysisMethod, Topic

HYPOTHESIS_TEST_TYPES = ("one-mean", "paired-means", "two-means", "one-way-anova")
Variances = Annotated[
    Literal["welch", "pooled", "smaller"] | None,
    Meta(
        description=(
            "For two means: Welch's df, a pooled variance, or the smaller df. By default Welch's."
        )
    ),
]

TOPIC = Topic(
    package=__package__,
    title="Means",
    types=HYPOTHESIS_TEST_TYPES,
    themes=("confidence", "testing", "means", "anova"),
    conventions={"variances": Variances},
    solutions=dict.fromkeys(HYPOTHESIS_TEST_TYPES, ""),
    analyses=[
        AnalysisMethod("sample", "one-mean", INFERENCE_PART_IDS),
        AnalysisMethod("pairs", "paired-means", INFERENCE_PART_IDS),
        AnalysisMethod(
            "groups", "two-means", (*INFERENCE_PART_IDS, "cohens_d"), has_two_levels=True
        ),
        AnalysisMethod(
            "groups",
            "one-way-anova",
            (*INFERENCE_PART_IDS, "ss_between", "ss_within", "eta_squared"),
            has_two_levels=False,
        ),
    ],
)
