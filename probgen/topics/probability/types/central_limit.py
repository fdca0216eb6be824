"""The `central-limit` problem type: the sampling distribution of a mean or proportion."""

from typing import Annotated, ClassVar, Literal

from msgspec import Meta

from probgen.engine.builder.problem_type import problem_type
from probgen.engine.builder.question import Question
from probgen.topics.common.base.library import Library
from probgen.topics.common.base.options import SIZE_DESCRIPTION, NumberStyle, ScenarioOptions
from probgen.topics.common.base.scenario_kinds import MeasurementScenario, ProportionScenario
from probgen.topics.common.context.dataset_context import DatasetContext
from probgen.topics.common.context.kind_resolution import resolve_scenario_kind
from probgen.topics.probability import sampling
from probgen.topics.probability.normal_areas import (
    INEQUALITY_SIGNS,
    SIDE_PHRASES,
    NormalCurveAxis,
    build_area_steps,
    create_tail_renderer,
)

MAX_PLAUSIBLE_SIZE = 500
"""The largest sample size that is assumed to be under 10% of a scenario's population."""
TEN_PERCENT_CONDITION = "Assume that the sample is under 10% of the population."
WITH_REPLACEMENT = "Assume that the {{cases}} are drawn with replacement, and so independently."


class CentralLimitOptions(ScenarioOptions, frozen=True, kw_only=True):
    """Options of the `central-limit` problem type."""

    scenario_kinds: ClassVar[tuple[str, ...]] = ("measured", "share")
    unlisted_options = ("direction",)
    can_follow: ClassVar[bool] = True
    more_parts_with = (("parameter", "proportion"),)

    n: Annotated[
        int, Meta(ge=4, le=2000, description=f"{SIZE_DESCRIPTION} Unless you set it, it varies.")
    ] = 36
    numbers: NumberStyle = "tidy"
    parameter: Annotated[
        Literal["mean", "proportion"], Meta(description="Whose sampling distribution.")
    ] = "mean"


@problem_type("A sampling distribution")
def central_limit(q: Question, options: CentralLimitOptions, library: Library) -> None:
    """The distribution of a sample mean or proportion, why it is normal, and a probability."""
    kind = MeasurementScenario if options.parameter == "mean" else ProportionScenario
    scenario_class = resolve_scenario_kind(q, options, library, "parameter", kind)
    context = DatasetContext(q, options, library, scenario_class)
    q.metadata.topic = "probability"
    side = q.metadata.facts["side"] = q.varied("side", list(SIDE_PHRASES))[0]
    q.words["beyond"] = SIDE_PHRASES[side]
    context.add_steps(*build_area_steps("probability", side))
    context.declare_probabilities("probability")
    if scenario_class is MeasurementScenario:
        prompt, axis_title = _ask_mean_parts(context), "Sample mean"
    else:
        prompt, axis_title = _ask_proportion_parts(context), "Sample proportion"
    q.symbols["probability"] = (
        f"P({q.symbols['value']}{INEQUALITY_SIGNS[side]}{q.quantities.numerals['value']})"
    )
    axis = NormalCurveAxis("mean", "se", axis_title)
    q.number(
        "probability", prompt, points=2, room=2, key=[create_tail_renderer(q, axis, "value", side)]
    )


def _ask_mean_parts(context: DatasetContext[MeasurementScenario]) -> str:
    """Add the opening and parts for a sample mean, and return the probability's prompt."""
    q, population = context.q, sampling.generate_sample_mean_givens(context)
    context.write_background_opening(
        "Among all {{population}}, the {{x.name}} has mean {{mu|x.amount}} and standard deviation "
        "{{sigma|x.change}}.",
        "Assume that the distribution of {{x.name}} is {{distributed}}.",
        "Let ${{sym.value}}$ be the mean {{x.name}} of a random sample of {{n}} {{cases}}.",
    )
    _ask_mean_and_se(q)
    prompt = "What is the shape of the sampling distribution of ${{sym.value}}$?"
    q.choice("shape", prompt, sampling.build_shape_choices(population))
    answer, rubric_item = sampling.SINGLE_CASE_ANSWERS[population == "normal"]
    q.written(
        "single",
        "Could you use a normal curve to find the probability that the {{x.name}} of one randomly "
        "chosen {{case}} is {{beyond}} {{value|x.amount}}? Explain.",
        answer,
        [rubric_item],
        default=False,
    )
    q.number("z", "Find the $z$-score of a sample mean of {{value|x.amount}}.", default=False)
    return "Find the probability that the sample mean is {{beyond}} {{value|x.amount}}."


def _ask_proportion_parts(context: DatasetContext[ProportionScenario]) -> str:
    """Add the opening and parts for a sample proportion, and return the probability's prompt."""
    q = context.q
    sampling.generate_sample_proportion_givens(context)
    context.write_background_opening(
        "Suppose that {{share|percent}} of all {{population}} {{do}}.",
        "In a random sample of {{n}} {{cases}}, let ${{sym.value}}$ be the proportion {{who}} "
        "{{do}}.",
        TEN_PERCENT_CONDITION if q["n"] <= MAX_PLAUSIBLE_SIZE else WITH_REPLACEMENT,
    )
    _ask_mean_and_se(q)
    q.written(
        "conditions",
        "Show that the sampling distribution of ${{sym.value}}$ is approximately normal.",
        "The expected numbers of successes and failures, {{successes}} and {{failures}}, are both "
        "at least 10.",
        ["Both expected counts, compared with 10, or with 5 if that is your course's rule"],
    )
    q.number("z", "Find the $z$-score of a sample proportion of {{value}}.", default=False)
    return (
        "Find the probability that the sample proportion is {{beyond}} {{value}}. Use the normal "
        "approximation, without a continuity correction."
    )


def _ask_mean_and_se(q: Question) -> None:
    q.number("mean", "Find the mean of the sampling distribution of ${{sym.value}}$.")
    q.number("se", "Find the standard deviation of the sampling distribution of ${{sym.value}}$.")
