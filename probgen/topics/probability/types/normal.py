"""The `normal` problem type: z-scores, areas and percentiles of a normal distribution."""

from functools import partial
from typing import ClassVar

from probgen.engine.builder.problem_type import problem_type
from probgen.engine.builder.question import Question
from probgen.engine.numeric.random_streams import pick
from probgen.topics.common.base.library import Library
from probgen.topics.common.base.options import NumberStyle, ScenarioOptions
from probgen.topics.common.base.scenario_kinds import MeasurementScenario
from probgen.topics.common.context.dataset_context import DatasetContext
from probgen.topics.common.sampling.populations import (
    NORMAL_POPULATION_FACT,
    generate_population_parameters,
)
from probgen.topics.common.sampling.value_grid import ValueGrid
from probgen.topics.probability import normal_steps
from probgen.topics.probability.empirical_rule import ask_empirical_rule
from probgen.topics.probability.normal_areas import (
    INEQUALITY_SIGNS,
    SIDE_PHRASES,
    build_area_steps,
    create_interval_renderer,
    create_tail_renderer,
    generate_cutoff,
    get_population_axis,
)

RANKS = {"above": (5, 10, 15, 20, 25, 30), "below": (5, 10, 15, 20, 25, 30, 70, 75, 80, 90)}
PERCENTILES = {
    "above": "the {{x.name}}{{x.in_unit}} that only {{rank|percent}} of the {{cases}} exceed",
    "below": "the {{rank|ordinal}} percentile of {{x.name}}{{x.in_unit}}",
}


class NormalOptions(ScenarioOptions, frozen=True, kw_only=True):
    """Options of the `normal` problem type."""

    scenario_kinds: ClassVar[tuple[str, ...]] = ("measured",)
    unlisted_options = ("direction",)
    can_follow: ClassVar[bool] = True

    numbers: NumberStyle = "tidy"


@problem_type("A normal distribution")
def normal(q: Question, options: NormalOptions, library: Library) -> None:
    """A z-score, areas, a percentile and the 68–95–99.7 rule, with each area shaded in the key."""
    context = DatasetContext(q, options, library, MeasurementScenario)
    q.metadata.topic = "probability"
    grid = generate_population_parameters(context)
    q.symbols |= normal_steps.SYMBOLS
    q.printed.record_statement(NORMAL_POPULATION_FACT)
    context.add_steps(*normal_steps.STEPS)
    context.write_background_opening(
        "Among all {{population}}, the {{x.name}} is approximately normal, with mean "
        "{{mu|x.amount}} and standard deviation {{sigma|x.change}}."
    )
    _ask_area_parts(context, grid)
    _ask_percentile(context, grid)
    ask_empirical_rule(context)
    shown = ("value", "start", "end", "percentile", "rule_from", "rule_to")
    q.require(
        all(grid.variable.is_within_bounds(q[name]) for name in shown),
        "every value must be possible",
    )


def _ask_area_parts(context: DatasetContext[MeasurementScenario], grid: ValueGrid) -> None:
    q, sign = context.q, pick(context.q.rng, (-1, 1))
    side = q.metadata.facts["side"] = q.varied("side", list(SIDE_PHRASES))[0]
    choose_cutoff = partial(
        generate_cutoff, q, "mu", "sigma", grid.to_numeral(1), is_tidy=context.is_tidy
    )
    q.given(
        value=choose_cutoff((0.3 * sign, 2.3 * sign)),
        start=choose_cutoff((-1.9, -0.2)),
        end=choose_cutoff((0.2, 1.9)),
    )
    q.require("z != z_from and z != z_to and z_from != -z_to", "no two z-scores may coincide")
    context.add_steps(*build_area_steps("area", side))
    context.declare_probabilities("area", "between")
    q.symbols["area"] = f"P(X{INEQUALITY_SIGNS[side]}{q.quantities.numerals['value']})"
    q.words |= {"beyond": SIDE_PHRASES[side], "way": "above" if sign > 0 else "below"}
    q.words["size"] = lambda z: str(abs(z))

    q.number("z", "Find the $z$-score of {{value|x.amount}}.")
    q.written(
        "z_meaning",
        "Interpret the $z$-score of {{value|x.amount}} in context.",
        "It says that {{value|x.amount}} is about {{z|size}} standard deviations {{way}} the mean "
        "{{x.name}} of all {{population}}.",
        ["Standard deviations from the mean, with the direction"],
        default=False,
    )
    q.number(
        "area",
        "Find the probability that the {{x.name}} of a randomly chosen {{case}} is {{beyond}} "
        "{{value|x.amount}}.",
        points=1 if q.parts.is_asked("z") else 2,
        room=2,
        key=[create_tail_renderer(q, get_population_axis(context), "value", side)],
    )
    q.number(
        "between",
        "Find the proportion of {{cases}} whose {{x.name}} is between {{start|x.amount}} and "
        "{{end|x.amount}}.",
        points=2,
        key=[create_interval_renderer(q, get_population_axis(context), "start", "end")],
    )


def _ask_percentile(context: DatasetContext[MeasurementScenario], grid: ValueGrid) -> None:
    q = context.q
    side = q.metadata.facts["rank_side"] = q.varied("rank_side", list(RANKS))[0]
    q.given(rank=pick(q.rng, RANKS[side]) / 100)
    context.add_steps(*normal_steps.build_percentile_steps(side, grid.decimal_places + 1))
    q.words["ordinal"] = lambda rank: f"{int(rank.value * 100)}th"  # each is a multiple of 5
    figure = create_tail_renderer(q, get_population_axis(context), "percentile", side)
    q.words["value_to_find"] = lambda: q.text.render_inline(PERCENTILES[side])
    q.number("percentile", "Find {{value_to_find}}.", points=2, room=2, key=[figure])
