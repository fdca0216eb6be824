"""Selection of a problem's scenario."""

from collections.abc import Callable, Iterator, Mapping
from typing import TypeVar, cast

from probgen.engine.builder.problem_type import Options
from probgen.engine.builder.question import Question
from probgen.engine.numeric.random_streams import sort_by_hash
from probgen.errors import ErrorCode, ProbgenError, build_unknown_name_error, format_list
from probgen.topics.common.base.library import Library
from probgen.topics.common.base.options import (
    ScenarioOptions,
    get_data_file,
    get_prediction_point,
    has_listed_concept_items,
)
from probgen.topics.common.base.scenario import Scenario

ScenarioT = TypeVar("ScenarioT", bound=Scenario)


def select_scenario(
    q: Question,
    options: ScenarioOptions,
    library: Library,
    scenario_class: type[ScenarioT],
    is_suitable: Callable[[ScenarioT], bool],
) -> tuple[str, ScenarioT]:
    """Return the id of this problem's scenario, and the scenario.

    Alternate forms and practice pages get a different scenario from the exam where possible.
    """
    scenarios = cast(Mapping[str, ScenarioT], library.load_scenarios(scenario_class))
    if options.direction and not any(scenario.direction for scenario in scenarios.values()):
        raise ProbgenError(
            "{type} has no trend, so direction does not apply. Remove it.",
            ErrorCode.CONFLICT,
            type=options.type,
        )
    if options.scenario and options.scenario.lower() not in map(str.lower, scenarios):
        _reject_incompatible_scenario(options.scenario, library, scenarios)
    exam_context = library.exam_context
    first_form_id = exam_context.first_form_scenarios.get(options.id)
    if first_form_id and first_form_id not in scenarios:
        # The search for unused options tries values that select another kind of scenario.
        name = _select_exam_scenario(q, options, scenarios)
        return name, scenarios[name]
    scenario_id = first_form_id or _select_exam_scenario(q, options, scenarios)
    has_pool = any(scenario.default_for == options.type for scenario in scenarios.values())
    # A custom type or text may depend on its scenario, and there may be no pool of substitutes.
    is_scenario_fixed = get_data_file(options) or any(
        map(_has_custom_text, (options, *q.series.follow_up_options))
    )
    if is_scenario_fixed or options.has_listed_items or (options.scenario and not has_pool):
        return scenario_id, scenarios[scenario_id]
    # A listed concept item may need the design of the first form's scenario.
    keeps_design = any(map(has_listed_concept_items, q.series.follow_up_options))

    def iter_substitutes(used_ids: set[str | None]) -> Iterator[str]:
        for type_id in (options.type, "any", None):
            pool = [
                candidate_id
                for candidate_id, scenario in scenarios.items()
                if scenario.default_for and type_id in (scenario.default_for, None)
            ]
            for name in q.identity.shuffle_for_all_versions("story", pool):
                other = scenarios[name]
                if keeps_design and other.design != scenarios[scenario_id].design:
                    continue
                is_compatible = options.direction in (None, other.direction) and is_suitable(other)
                is_usable = _is_scenario_accepted(q, options, other) and name not in used_ids
                if is_usable and is_compatible and other.can_replace(scenarios[scenario_id]):
                    yield name

    if q.identity.purpose == "exam" and exam_context.first_form_scenarios:
        if options.id not in exam_context.alternate_scenarios:
            used_ids = {
                scenario_id,
                *exam_context.used_scenarios,
                *exam_context.alternate_scenarios.values(),
            }
            names = [*iter_substitutes(used_ids | exam_context.disclosed_scenarios)] or [
                *iter_substitutes(used_ids)
            ]
            if not names:
                raise ProbgenError(
                    "no story is left for another sitting. Add scenarios of your own.",
                    ErrorCode.UNSATISFIABLE,
                )
            digits = scenarios[scenario_id].difficulty_key
            exam_context.alternate_scenarios[options.id] = min(
                names, key=lambda candidate_id: scenarios[candidate_id].difficulty_key != digits
            )
        scenario_id = exam_context.alternate_scenarios[options.id]
    elif q.identity.purpose != "exam" and (q.settings.is_solution_public or not options.scenario):
        scenario_id = next(
            iter_substitutes(
                {scenario_id, *exam_context.scenario_ids, *exam_context.used_scenarios}
            ),
            scenario_id,
        )
    return scenario_id, scenarios[scenario_id]


def _reject_incompatible_scenario(
    name: str, library: Library, suitable: Mapping[str, Scenario]
) -> None:
    if name.lower() in map(str.lower, library.load_scenarios(Scenario)):
        raise ProbgenError(
            'the scenario "{name}" is for other problems. Choose from: {suitable_ids}.',
            ErrorCode.CONFLICT,
            name=name,
            suitable_ids=format_list(suitable),
        )


def _has_custom_text(options: Options) -> bool:
    is_reworded = any(part.prompt or part.answer for part in options.parts.values())
    return bool(options.opening) or is_reworded or get_prediction_point(options) is not None


def _select_exam_scenario(
    q: Question, options: ScenarioOptions, scenarios: Mapping[str, Scenario]
) -> str:
    if options.scenario:
        name = next(
            (
                scenario_id
                for scenario_id in scenarios
                if scenario_id.lower() == options.scenario.lower()
            ),
            None,
        )
        if name is None:
            raise build_unknown_name_error("scenario", options.scenario, scenarios)
        if options.direction not in (None, scenarios[name].direction):
            raise ProbgenError(
                'the scenario "{name}" has a {direction} trend, but the options ask for a '
                "{requested_direction} one. Change either.",
                ErrorCode.CONFLICT,
                name=name,
                direction=scenarios[name].direction,
                requested_direction=options.direction,
            )
        return name
    eligible = {
        scenario_id: scenario
        for scenario_id, scenario in scenarios.items()
        if options.direction in (None, scenario.direction)
    }
    prediction_points = [
        at
        for problem_options in (options, *q.series.follow_up_options)
        if (at := get_prediction_point(problem_options)) is not None
    ]
    eligible = {
        name: scenario
        for name, scenario in eligible.items()
        if all(map(scenario.is_in_data_range, prediction_points))
    }
    if not eligible and not prediction_points:
        raise ProbgenError(
            "no scenario for it has a {direction} trend. Leave that out.",
            ErrorCode.UNSATISFIABLE,
            direction=options.direction,
        )
    if not eligible:
        raise ProbgenError(
            "no scenario has data around {at:g}. Name one, or predict elsewhere.",
            ErrorCode.UNSATISFIABLE,
            at=prediction_points[0],
        )
    pool = [name for name, scenario in eligible.items() if scenario.default_for == options.type]
    general_pool = [name for name, scenario in eligible.items() if scenario.default_for == "any"]
    first, *others = sort_by_hash(
        pool or general_pool or eligible, q.identity.exam_seed, options.type
    )
    preferred = [first, *others]
    if options.id != options.type:
        # A second problem of a type recomputes the first one's scenario in order to avoid it.
        preferred = q.identity.shuffle_for_all_versions(
            "scenario", {*others, *general_pool} - {first} or {first}, "exam"
        )
    if _is_scenario_accepted(q, options, eligible[preferred[0]]):
        return preferred[0]
    candidates = [
        *preferred,
        *q.identity.shuffle_for_all_versions("scenario", general_pool, "exam"),
        *eligible,
    ]
    accepted = (name for name in candidates if _is_scenario_accepted(q, options, eligible[name]))
    return next(accepted, preferred[0])


def _is_scenario_accepted(q: Question, options: ScenarioOptions, scenario: Scenario) -> bool:
    """Return whether this problem and all its follow-up problems accept `scenario`."""
    return all(
        problem.accepts_scenario(scenario, options)
        for problem in (options, *q.series.follow_up_options)
    )
