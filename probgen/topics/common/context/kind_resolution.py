"""Resolution of the scenario kind from an option and the named or inherited scenario."""

from typing import Any

from msgspec.structs import asdict

from probgen.engine.builder.question import Question
from probgen.errors import ErrorCode, Message, OptionName, ProbgenError
from probgen.topics.common.base.library import Library
from probgen.topics.common.base.options import ScenarioOptions
from probgen.topics.common.base.scenario import Scenario
from probgen.topics.common.context.dataset_context import get_scenario_class


def resolve_scenario_kind(
    q: Question, options: ScenarioOptions, library: Library, option_name: str, kind: type[Scenario]
) -> Any:
    """Return the class of the named or inherited scenario, or `kind` if there is neither.

    `kind` is the scenario class that the option `option_name` selects. Raise ProbgenError if the
    instructor has set that option and the scenario has another class.
    """
    actual_kind = get_scenario_class(options, library, q, kind)
    if actual_kind is kind or option_name not in q.settings.explicit_options:
        return actual_kind
    setting = Message(
        '{option} = "{value}"', option=OptionName(option_name), value=asdict(options)[option_name]
    )
    if q.series.preceding:
        raise ProbgenError(
            "{setting} needs another kind of scenario than that of the problem that it follows. "
            "Remove {option_name} or follows.",
            ErrorCode.CONFLICT,
            setting=setting,
            option_name=OptionName(option_name),
        )
    raise ProbgenError(
        '{setting} needs another kind of scenario than "{scenario}". Remove {option_name} or '
        "scenario.",
        ErrorCode.CONFLICT,
        setting=setting,
        scenario=options.scenario,
        option_name=OptionName(option_name),
    )
