"""The `errors-and-power` problem type: Type I and II errors, β and power."""

from typing import Annotated, ClassVar

from msgspec import Meta

from probgen.engine.builder.problem_type import problem_type
from probgen.engine.builder.question import Question
from probgen.engine.content.interpolation import join_sentences
from probgen.topics.common.base.library import Library
from probgen.topics.common.base.options import SIZE_DESCRIPTION, Alpha, NumberStyle, ScenarioOptions
from probgen.topics.common.base.scenario_kinds import MeasurementScenario
from probgen.topics.common.context.dataset_context import DatasetContext
from probgen.topics.common.sampling.populations import NORMAL_POPULATION_FACT
from probgen.topics.planning.figures import render_power_curves
from probgen.topics.planning.power import ask_power_change, generate_power_givens

ALTERNATIVE = "the mean {{x.name}} of all {{population}} is {{beyond}} {{null|x.amount}}"
TRUE_MEAN_PREMISE = "Suppose that the true mean is {{actual|x.amount}}."
TYPE_1_CONSEQUENCE = (
    "The plan to {{action}} would go ahead, at a cost, though there was no need for it."
)
TYPE_2_CONSEQUENCE = "The plan to {{action}} would be dropped, though there was a need for it."
"""The default consequences, for a scenario that does not define its own."""


class ErrorsAndPowerOptions(ScenarioOptions, frozen=True, kw_only=True):
    """Options of the `errors-and-power` problem type."""

    scenario_kinds: ClassVar[tuple[str, ...]] = ("measured",)
    can_follow: ClassVar[bool] = True

    n: Annotated[
        int, Meta(ge=4, le=400, description=f"{SIZE_DESCRIPTION} Unless you set it, it varies.")
    ] = 25
    numbers: NumberStyle = "tidy"
    alpha: Alpha = 0.05


@problem_type("Errors and power")
def errors_and_power(q: Question, options: ErrorsAndPowerOptions, library: Library) -> None:
    """Each error in context, β and power for a one-sided z test, and what changes them."""
    context = DatasetContext(q, options, library, MeasurementScenario)
    scenario, is_upper_tail = context.scenario, context.scenario.direction == "positive"
    generate_power_givens(context, options.alpha, is_upper_tail=is_upper_tail)
    q.metadata.facts["tail"], relation, beyond = (
        ("greater", ">", "above") if is_upper_tail else ("less", "<", "below")
    )
    q.words["beyond"] = beyond
    q.words["claimed"] = lambda null: scenario.claim.replace("#", scenario.x.format_amount(null))

    context.write_background_opening(
        "{{null|claimed}}",
        r"A random sample of {{n}} {{cases}} will be used to test $H_0\colon \mu = {{null}}$ "
        rf"against ${{{{sym.alternative}}}}\colon \mu {relation} {{{{null}}}}$ at the "
        "{{alpha|percent}} level.",
        "If $H_0$ is rejected, the plan is to {{action}}.",
        "Assume that {{x.bare}} is normally distributed, with standard deviation "
        "{{sigma|x.change}}.",
    )
    q.printed.record_statement(NORMAL_POPULATION_FACT)
    q.written(
        "type_1",
        "Describe a Type I error in context, and give a consequence of it.",
        join_sentences(
            f"The test finds convincing evidence that {ALTERNATIVE}, when it really is not.",
            "{{false_alarm}}" if q.words.get("false_alarm") else TYPE_1_CONSEQUENCE,
        ),
        ["Rejects a true null hypothesis, in context", "Any sensible consequence"],
    )
    q.written(
        "type_2",
        "Describe a Type II error in context, and give a consequence of it.",
        join_sentences(
            f"The test finds no convincing evidence that {ALTERNATIVE}, when it really is.",
            "{{miss}}" if q.words.get("miss") else TYPE_2_CONSEQUENCE,
        ),
        ["Fails to reject a false null hypothesis, in context", "Any sensible consequence"],
    )
    q.number(
        "cutoff",
        "The test rejects $H_0$ if the sample mean is {{beyond}} a cutoff. Find the cutoff.",
    )
    q.number(
        "beta",
        rf"{TRUE_MEAN_PREMISE} Find $\beta$, the probability of a Type II error.",
        points=2,
        room=3,
        remark=r"The shaded area is $\beta$: the probability that the sample mean is not "
        "{{beyond}} the cutoff, when the true mean is {{actual}}.",
        key=[lambda: render_power_curves(q)],
    )
    power_prompt = "Find the power of the test against that mean."
    q.number(
        "power", power_prompt if q.parts.is_asked("beta") else f"{TRUE_MEAN_PREMISE} {power_prompt}"
    )
    q.parts.set_prerequisites("beta")
    ask_power_change(q)
