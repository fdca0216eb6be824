"""The registry entry of the topic of proportions and counts."""

from typing import Annotated, Literal

from msgspec import Meta

from probgen.topics.common.base.topic import INFERENCE_PART_IDS, AnalysisMethod, Topic

HYPOTHESIS_TEST_TYPES = ("one-proportion", "two-proportions", "chi-square-fit", "chi-square-table")
Yates = Annotated[
    Literal["corrected", "uncorrected"] | None,
    Meta(description="Of χ² for a 2 × 2 table, for continuity. By default the notation decides."),
]

TOPIC = Topic(
    package=__package__,
    title="Proportions and counts",
    types=HYPOTHESIS_TEST_TYPES,
    themes=("proportions", "chi-square"),
    conventions={"yates": Yates},
    solutions=dict.fromkeys(HYPOTHESIS_TEST_TYPES, ""),
    analyses=[
        AnalysisMethod("categories", "one-proportion", INFERENCE_PART_IDS, has_two_levels=True),
        AnalysisMethod("categories", "chi-square-fit", INFERENCE_PART_IDS, has_two_levels=False),
        AnalysisMethod("table", "chi-square-table", INFERENCE_PART_IDS),
        AnalysisMethod("table", "two-proportions", INFERENCE_PART_IDS, has_two_levels=True),
    ],
)
