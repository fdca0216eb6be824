"""The `random-variable` problem type: moments and combinations of discrete variables."""

from functools import partial
from typing import ClassVar

from probgen.engine.builder.problem_type import problem_type
from probgen.engine.builder.question import Question
from probgen.engine.numeric.random_streams import pick
from probgen.topics.common.base.library import Library
from probgen.topics.common.base.options import NumberStyle, ScenarioOptions
from probgen.topics.common.base.scenario_kinds import RandomVariableScenario
from probgen.topics.common.base.variables import format_with_unit
from probgen.topics.common.context.dataset_context import DatasetContext
from probgen.topics.probability import distribution

SECOND_VARIABLE = (
    "For comparison, let $Y$ be the {{other}}. It has mean {{other_mean}} and standard deviation "
    "{{other_sd}}, and is independent of $X$."
)


class RandomVariableOptions(ScenarioOptions, frozen=True, kw_only=True):
    """Options of the `random-variable` problem type."""

    scenario_kinds: ClassVar[tuple[str, ...]] = ("chance",)
    unlisted_options = ("direction",)

    numbers: NumberStyle = "tidy"


@problem_type("A random variable")
def random_variable(q: Question, options: RandomVariableOptions, library: Library) -> None:
    """A missing probability, the mean and variance, aX + b, and sums and differences."""
    context = DatasetContext(q, options, library, RandomVariableScenario)
    q.metadata.topic = "probability"
    terms = distribution.generate_distribution_givens(
        context, has_missing_probability=q.parts.is_requested("missing")
    )
    payoff = context.scenario.payoff
    q.given(
        fixed=pick(q.rng, range(payoff.fixed[0], payoff.fixed[1] + 1)),
        each=pick(q.rng, range(payoff.each[0], payoff.each[1] + 1)),
        other_mean=f"{float(q['mean']) - q.rng.uniform(0.2, 0.6) * float(q['sd']):.2f}",
        other_sd=f"{q.rng.uniform(0.6, 0.9) * float(q['sd']):.1f}",
    )
    q.require("fixed != each and other_sd > 0 and mean > other_mean", "no two numbers may coincide")
    q.words["amount"] = partial(format_with_unit, payoff.amount)
    rule = payoff.rule.replace("{{fixed}}", "{{fixed|amount}}")
    rule = rule.replace("{{each}}", "{{each|amount}}")

    context.tell()
    q.show(
        "Let $X$ be the {{name}}. It has this distribution.",
        distribution.build_distribution_table(q, terms),
    )
    q.number("missing", "Find the missing probability.")
    q.number("at_least", "Find the probability that $X$ is at least {{cut}}.")
    q.number("mean", "Find the mean of $X$.", room=2)
    q.written(
        "mean_meaning",
        "Interpret the mean of $X$ in context.",
        "Over very many {{cases}} chosen at random, the {{name}} would average about {{mean}}.",
        ["A long-run average, in context"],
        default=False,
    )
    q.number("variance", "Find the variance of $X$.", points=2, room=3)
    q.number("sd", "Find the standard deviation of $X$.")

    ask = partial(_ask_with_shared_introduction, q, rule, [])
    ask("linear_mean", "Find the mean of the {{payoff.name}}.", "That is {{linear_mean|amount}}.")
    ask(
        "linear_sd",
        "Find the standard deviation of the {{payoff.name}}.",
        "That is {{linear_sd|amount}}. A fixed amount shifts every value, and adds no spread.",
    )
    ask = partial(_ask_with_shared_introduction, q, SECOND_VARIABLE, [])
    ask("sum_mean", "Find the mean of the total $X + Y$.", default=False)
    ask("sum_sd", "Find the standard deviation of the total $X + Y$.", default=False)
    ask("difference_mean", "Find the mean of the difference $X - Y$.")
    ask(
        "difference_sd",
        "Find the standard deviation of the difference $X - Y$.",
        "The variances of independent variables add, even for a difference.",
        default=not q.parts.is_asked("sum_sd"),
    )


def _ask_with_shared_introduction(
    q: Question,
    introduction: str,
    asked_names: list[str],
    name: str,
    prompt: str,
    remark: str = "",
    *,
    default: bool = True,
) -> None:
    """Add a numeric part, and append `name` to `asked_names` if the part is asked.

    The prompt is prefixed with `introduction` if `asked_names` is empty.
    """
    q.number(
        name, prompt if asked_names else f"{introduction} {prompt}", remark=remark, default=default
    )
    q.parts.set_prerequisites(*asked_names[:1])
    if q.parts.is_asked(name):
        asked_names.append(name)
