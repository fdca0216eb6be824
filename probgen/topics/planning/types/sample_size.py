"""The `sample-size` problem type: the sample size for a given margin of error."""

from typing import Annotated, ClassVar, Literal

from msgspec import Meta

from probgen.engine.builder.problem_type import problem_type
from probgen.engine.builder.question import Question
from probgen.topics.common.base.library import Library
from probgen.topics.common.base.options import NumberStyle, ScenarioOptions
from probgen.topics.common.base.scenario_kinds import MeasurementScenario, ProportionScenario
from probgen.topics.common.context.dataset_context import DatasetContext, get_scenario_class
from probgen.topics.common.inference.procedure import Z_STAR
from probgen.topics.planning import sample_sizes

LEVELS = {MeasurementScenario: (0.9, 0.95, 0.98, 0.99), ProportionScenario: (0.9, 0.95, 0.98)}
"""A proportion omits 99%, where a table's error in z changes the size by more than 1."""
SYMBOLS = {"margin": r"\text{margin}", "guess": "p^*", "needed": "n_0", "most_needed": "n_0"}
MEAN_OPENING = (
    "A new study is to estimate the mean {{x.name}} of all {{population}}. It needs "
    "{{confidence|percent}} confidence, and a margin of error of at most {{margin|x.change}}.",
    "Assume that the population's standard deviation is {{sigma|x.change}}.",
)
PROPORTION_OPENING = (
    "A new study is to estimate the proportion of all {{population}} {{who}} {{do}}. It needs "
    "{{confidence|percent}} confidence, and a margin of error of at most {{margin}}.",
    "A pilot study suggests that the proportion is about $p^* = {{guess}}$.",
)
MARGIN_FORMULAS = {
    MeasurementScenario: r"z^* \sigma / \sqrt{n}",
    ProportionScenario: r"z^* \sqrt{p^*(1 - p^*)/n}",
}


class SampleSizeOptions(ScenarioOptions, frozen=True, kw_only=True):
    """Options of the `sample-size` problem type."""

    scenario_kinds: ClassVar[tuple[str, ...]] = ("measured", "share")
    unlisted_options = ("direction",)
    can_follow: ClassVar[bool] = True

    numbers: NumberStyle = "tidy"
    parameter: Annotated[
        Literal["mean", "proportion"], Meta(description="What is to be estimated.")
    ] = "proportion"
    confidence: Annotated[
        Annotated[float, Meta(ge=0.8, le=0.999)] | None,
        Meta(description="The confidence level. By default it varies."),
    ] = None


@problem_type("Choosing a sample size")
def sample_size(q: Question, options: SampleSizeOptions, library: Library) -> None:
    """The sample that a margin of error needs, for a mean or a proportion."""
    kind = get_scenario_class(
        options,
        library,
        q,
        MeasurementScenario if options.parameter == "mean" else ProportionScenario,
    )
    context = DatasetContext(q, options, library, kind)
    q.given(confidence=options.confidence or q.varied("confidence", LEVELS[kind])[0])
    context.add_steps(Z_STAR)
    q.symbols |= SYMBOLS | {"n": "n", "safe_n": "n"}
    if kind is MeasurementScenario:
        sample_sizes.generate_mean_givens(context)
    else:
        sample_sizes.generate_proportion_givens(context)

    context.write_background_opening(
        *(MEAN_OPENING if kind is MeasurementScenario else PROPORTION_OPENING)
    )
    q.number("z_star", "Find the critical value, {{sym.z_star}}.")
    q.number(
        "n",
        "Find the smallest sample size that gives this margin of error.",
        points=2,
        room=3,
        remark=f"The margin of error, ${MARGIN_FORMULAS[kind]}$, is small enough only if $n$ is "
        "at least $n_0$, so round up.",
    )
    if kind is ProportionScenario:
        q.number(
            "safe_n",
            "What sample size would be needed if there were no estimate of the proportion?",
            room=2,
            remark="Use 0.5, which is the proportion that needs the largest sample.",
        )
    sample_sizes.ask_margin_change(q)
