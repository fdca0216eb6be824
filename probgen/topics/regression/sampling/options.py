"""Options that several regression problem types share."""

import re
from typing import Annotated, Literal, Protocol, runtime_checkable

from msgspec import Meta

from probgen.engine.builder.problem_type import VERDICT, Options
from probgen.topics.common.base.option_protocols import HasHypothesisTest
from probgen.topics.common.base.options import SIZE_DESCRIPTION
from probgen.topics.regression.sampling.strength import Strength

ManualSampleSize = Annotated[int, Meta(ge=4, le=20, description=SIZE_DESCRIPTION)]
PlotSampleSize = Annotated[int, Meta(ge=30, le=120, description=SIZE_DESCRIPTION)]
RealisticNumbers = Annotated[
    Literal["realistic"], Meta(description="These data are not worked by hand.")
]
StrengthOption = Annotated[Strength, Meta(description="The strength of the correlation.")]
ExtrapolatesOption = Annotated[
    bool | None,
    Meta(description="Put the extrapolation part outside the data. By default it varies."),
    VERDICT,
]
StandInOption = Annotated[
    bool, Meta(description="With follows: offer another line to students who found none.")
]


@runtime_checkable
class HasStrength(Protocol):
    """Options that set the strength of the correlation."""

    @property
    def strength(self) -> Strength: ...


@runtime_checkable
class HasInferenceFlag(Protocol):
    """Options that can omit the tests and intervals."""

    @property
    def inference(self) -> bool: ...


@runtime_checkable
class HasSlopeHypotheses(Protocol):
    """Options that set the null and alternative hypotheses on the slope."""

    @property
    def null_slope(self) -> float | str: ...
    @property
    def alternative(self) -> str: ...


def get_requested_part_ids(options: Options) -> set[str]:
    """Return the normalized ids of the parts that `ask` or `parts` names."""
    names = (*(options.ask or ()), *options.parts)
    return {re.sub(r"[\s_-]+", "_", name.strip().lower()) for name in names}


def is_test_result_requested(options: Options) -> bool:
    """Return whether `options` name a decision, conclusion or p-value part."""
    return bool(get_requested_part_ids(options) & {"decision", "conclusion", "p", "p_range"})


def get_tail_count(options: Options) -> int:
    """Return the number of tails of the problem's test of zero slope, or 0 without that test."""
    if not isinstance(options, HasHypothesisTest):
        return 0
    is_test_default = (
        options.inference
        if isinstance(options, HasInferenceFlag)
        else options.type != "correlation"
    )
    if not (is_test_result_requested(options) or (is_test_default and not options.ask)):
        return 0
    if not isinstance(options, HasSlopeHypotheses):
        return 2
    if options.null_slope:
        return 0
    return 2 if options.alternative == "two-sided" else 1
