"""The registry entry of the topic of describing and collecting data."""

from typing import Annotated, Literal

from msgspec import Meta

from probgen.topics.common.base.topic import AnalysisMethod, Topic

Quartiles = Annotated[
    Literal["ti-84", "tukey", "excel", "minitab"] | None,
    Meta(description="Whose rule for quartiles. By default the notation decides."),
]

TOPIC = Topic(
    package=__package__,
    title="Describing and collecting data",
    types=("summary-statistics", "read-a-plot", "two-way-table", "study-design"),
    themes=("summaries", "plots", "tables", "sampling", "experiments"),
    conventions={"quartiles": Quartiles},
    analyses=[
        AnalysisMethod(
            "sample",
            "summary-statistics",
            (
                "median",
                "range",
                "q1",
                "q3",
                "iqr",
                "lower_fence",
                "upper_fence",
            ),
        )
    ],
)
