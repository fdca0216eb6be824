"""The part that finds an area with the 68–95–99.7 rule."""

from functools import cache

from probgen.engine.formulas.graph import Mistake, Step
from probgen.engine.numeric.random_streams import pick
from probgen.engine.numeric.rounding import Numeral
from probgen.topics.common.base.scenario_kinds import MeasurementScenario
from probgen.topics.common.context.dataset_context import DatasetContext
from probgen.topics.probability.normal_areas import create_interval_renderer, get_population_axis

PERCENT_WITHIN_SDS = {1: "68", 2: "95", 3: "99.7"}
_UPPER_INTERVALS = ((-1, 2), (-1, 3), (-2, 3), (1, 2), (1, 3), (2, 3))
Z_INTERVALS = (*_UPPER_INTERVALS, *((-high, -low) for low, high in _UPPER_INTERVALS))
"""In standard deviations. All are asymmetric, so the rule's name is not the answer."""


@cache
def _build_area_step(low: int, high: int) -> Step:
    """Return the step for the percentage between the z-scores `low` and `high`."""
    inner, outer = (PERCENT_WITHIN_SDS[sds] for sds in sorted((abs(low), abs(high))))
    contains_mean = low < 0 < high
    mistake = (
        Mistake(outer, "went as far on both sides of the mean")
        if contains_mean
        else Mistake(f"{outer} - {inner}", "counted both sides of the mean")
    )
    sign = "+" if contains_mean else "-"
    return Step(f"empirical_rule = {outer} / 2 {sign} {inner} / 2", mistake, written="")


def _format_offset_from_mean(sds: int) -> str:
    """Return TeX for the value `sds` standard deviations from the mean."""
    return rf"\mu {'+' if sds > 0 else '-'} {abs(sds) if abs(sds) > 1 else ''}\sigma"


def ask_empirical_rule(context: DatasetContext[MeasurementScenario]) -> None:
    """Add a part that finds the percentage in an interval with the empirical rule."""
    q, z_interval = context.q, pick(context.q.rng, Z_INTERVALS)
    decimal_places = max(q.quantities.numerals[name].decimal_places for name in ("mu", "sigma"))
    start, end = (
        Numeral.from_value(q["mu"] + q["sigma"] * sds, decimal_places) for sds in z_interval
    )
    q.given(rule_from=start, rule_to=end)
    context.add_steps(_build_area_step(*z_interval))
    low, high = map(_format_offset_from_mean, z_interval)
    q.symbols["empirical_rule"] = rf"\text{{percent from }} {low} \text{{ to }} {high}"
    q.data_policy.limits["empirical_rule"] = (0, 100)
    q.number(
        "empirical_rule",
        "Use the 68–95–99.7 rule to find the percentage of {{cases}} whose {{x.name}} is between "
        "{{rule_from|x.amount}} and {{rule_to|x.amount}}.",
        remark=f"Here ${low} = {start}$ and ${high} = {end}$.",
        key=[create_interval_renderer(q, get_population_axis(context), "rule_from", "rule_to")],
    )
