"""Short descriptions of studies, built from the scenarios of other problem types."""

from typing import Any

from probgen.engine.builder.question import Question
from probgen.engine.numeric.random_streams import pick
from probgen.topics.common.base.library import Library
from probgen.topics.common.base.scenario import Scenario
from probgen.topics.common.base.scenario_kinds import (
    SCENARIO_CLASSES,
    GroupsScenario,
    MeasurementScenario,
    ProportionScenario,
    TwoProportionsScenario,
    join_labels,
)
from probgen.topics.common.sampling.value_grid import ValueGrid
from probgen.topics.planning.designs import DESIGNS

SIZES = range(120, 240, 12)


def choose_scenario(q: Question, library: Library, design: str) -> Scenario:
    """Return a scenario of the kind that `design` requires.

    ANOVA and two means share a kind but get different scenarios. Versions whose purpose is not
    "exam" get a scenario that the exam does not use.
    """
    kind = DESIGNS[design].scenario_kind
    scenarios = library.load_scenarios(SCENARIO_CLASSES[kind])
    names = [
        name
        for name, scenario in scenarios.items()
        if scenario.default_for == "choose-the-procedure"
    ]
    first, second, *_, last = q.identity.shuffle_for_all_versions(kind, names, "exam")
    if q.identity.purpose != "exam":
        return scenarios[last]
    return scenarios[second if design == "anova" else first]


def build_placeholders(q: Question, scenario: Scenario, group_count: int) -> dict[str, Any]:
    """Return the placeholder values that describe `scenario` with `group_count` groups."""
    placeholders = scenario.get_placeholders()
    description = scenario.story.replace("{{n}}", str(pick(q.rng, SIZES)))
    if isinstance(scenario, MeasurementScenario):
        grid = ValueGrid.from_variable(scenario.x)
        placeholders["claimed"] = scenario.x.format_amount(
            grid.to_numeral(grid.generate_central_value(q.rng, 5))
        )
    elif isinstance(scenario, ProportionScenario):
        placeholders["claimed"] = f"{5 * round(10 * sum(scenario.share))}%"
    elif isinstance(scenario, GroupsScenario | TwoProportionsScenario):
        names = [group.name for group in scenario.groups[:2]]
        placeholders["group1"], placeholders["group2"] = names
        placeholders["likelier"], placeholders["rarer"] = (
            names if scenario.direction == "positive" else names[::-1]
        )
        description = description.replace("{{groups}}", join_labels(scenario.groups[:group_count]))
    return placeholders | {"story": description}
