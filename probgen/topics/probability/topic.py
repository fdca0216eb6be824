"""The registry entry of the probability topic."""

from typing import Annotated, Literal

from msgspec import Meta

from probgen.topics.common.base.topic import Topic
from probgen.topics.probability.formula_sheet import iter_formula_lines

Continuity = Annotated[
    Literal["corrected", "uncorrected"] | None,
    Meta(description="Of the normal approximation to a binomial. By default the notation decides."),
]

TOPIC = Topic(
    package=__package__,
    title="Probability",
    types=("probability-rules", "random-variable", "binomial", "normal", "central-limit"),
    themes=("probability", "random-variables", "distributions", "sampling-distributions"),
    conventions={"continuity": Continuity},
    list_formulas=iter_formula_lines,
)
