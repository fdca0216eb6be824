"""Notes on the fields of user-defined scenarios that no built-in part reads."""

from collections.abc import Iterator, Mapping

from msgspec.structs import asdict, fields

from probgen.topics.common.base.scenario import Scenario
from probgen.topics.common.base.variables import ScenarioVariable


def describe_unused_scenario_fields(
    scenarios: Mapping[str, Scenario], custom_text: str
) -> Iterator[str]:
    """Yield a note for each unused scenario field whose placeholder is not in `custom_text`."""
    for scenario_id, scenario in scenarios.items():
        for note in _iter_unused_field_notes(scenario, custom_text):
            yield f'Scenario "{scenario_id}": {note}'


def _iter_unused_field_notes(scenario: Scenario, custom_text: str) -> Iterator[str]:
    # A build that has no user-defined scenario must not load every topic's scenario class.
    from probgen.topics.common.base.scenario_kinds import SCENARIO_CLASSES

    is_regression = not isinstance(scenario, tuple(SCENARIO_CLASSES.values()))
    key = "y" if is_regression else "x"
    variable = asdict(scenario).get(key)
    if isinstance(variable, ScenarioVariable):
        if variable.convert:
            yield f"{key}.convert has no effect, because only the x of a regression is converted."
        if variable.counts and f"{key}.each" not in custom_text:
            yield _format_placeholder_note(f"{key}.counts", f"{key}.each")
    if scenario.lurking and not is_regression and "lurking" not in custom_text:
        yield _format_placeholder_note("lurking", "lurking")
    direction_field = next(field for field in fields(scenario) if field.name == "direction")
    if scenario.direction and not direction_field.required:
        yield "this kind has no trend, so direction does not change its numbers. Remove it."


def _format_placeholder_note(key: str, placeholder: str) -> str:
    return (
        f"no built-in part uses {key} here. It only fills {{{{{placeholder}}}}} in your own text."
    )
