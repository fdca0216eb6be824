"""The `probgen list` command, which describes the built-in problem types and content."""

import json
from typing import Any

from msgspec import Struct, inspect, structs

from probgen.engine.builder.problem_type import Options, ProblemType
from probgen.engine.generation.effort import estimate_part_efforts
from probgen.engine.generation.generator import generate_problem
from probgen.engine.generation.solved_problem import SolvedProblem
from probgen.errors import ErrorCode, ProbgenError
from probgen.inputs.exam import content_library
from probgen.inputs.exam.loader import create_problem_config
from probgen.inputs.toml_file import describe_annotation, get_struct_fields, get_type_info
from probgen.model.record import Points
from probgen.services.type_search import is_search_match, search_type_ids
from probgen.topics.common.base.library import Library
from probgen.topics.common.base.options import get_scenario_kinds
from probgen.topics.common.base.scenario import Scenario
from probgen.topics.common.base.scenario_kinds import SCENARIO_CLASSES
from probgen.topics.registry import TOPIC_BY_TYPE_ID, get_built_in_type


class OptionEntry(Struct, frozen=True):
    """The catalogue's description of one option."""

    name: str
    takes: str
    default: Any
    description: str


class PartEntry(Struct, frozen=True):
    """The catalogue's description of one part of a problem type."""

    id: str
    kind: str
    points: Points
    default: bool
    needs: str = ""
    """The TOML setting that enables the part, or "" if the default options do."""


class TypeEntry(Struct, frozen=True):
    """The catalogue's description of one problem type."""

    id: str
    title: str
    summary: str
    options: list[OptionEntry]
    parts: list[PartEntry]
    topic: str = ""
    """The topic id, or "" for a type that applies to every topic."""

    def group_part_ids(self) -> dict[tuple[str, bool], list[str]]:
        """Return the part ids, grouped by (required setting, is asked by default)."""
        groups: dict[tuple[str, bool], list[str]] = {}
        for required_setting in dict.fromkeys(part.needs for part in self.parts):
            matching_parts = (part for part in self.parts if part.needs == required_setting)
            for part in sorted(matching_parts, key=lambda part: not part.default):
                groups.setdefault((required_setting, part.default), []).append(part.id)
        return groups


class TopicEntry(Struct, frozen=True):
    """The id and title of a topic."""

    id: str
    title: str


class ScenarioEntry(Struct, frozen=True):
    """The catalogue's description of one scenario."""

    id: str
    caption: str
    direction: str | None
    design: str
    default_for: str
    x: str = ""
    y: str = ""
    types: list[str] = []
    """The ids of the problem types that can use the scenario."""


class NotationEntry(Struct, frozen=True):
    """The catalogue's description of one notation."""

    id: str
    summary: str
    symbols: dict[str, str]


class ConceptEntry(Struct, frozen=True):
    """The catalogue's description of one concept item."""

    id: str
    topic: str
    kind: str


class Catalogue(Struct, frozen=True):
    """The problem types, scenarios, notations and concept items that match a search."""

    types: list[TypeEntry]
    scenarios: list[ScenarioEntry]
    notations: list[NotationEntry]
    concepts: list[ConceptEntry]
    topics: list[TopicEntry]
    options: list[OptionEntry]
    """The options that are common to all problem types."""


ANY_TOPIC = TopicEntry("", "Any topic")


def catalogue(search: str = "") -> Catalogue:
    """List the problem types, scenarios, notations and concept items.

    Args:
        search: Search terms. An entry matches if each term is a prefix of one of its words.

    Returns:
        The matching entries. Each problem type includes its options and parts.

    Raises:
        ProbgenError: No entry matches `search`.
    """
    library = content_library.create_default_library()
    types = [build_type_entry(get_built_in_type(name), library) for name in search_type_ids(search)]
    scenario_classes_by_type = {name: _get_scenario_classes(name) for name in TOPIC_BY_TYPE_ID}
    scenarios = [
        ScenarioEntry(
            name,
            scenario.caption,
            scenario.direction,
            scenario.design,
            scenario.default_for,
            **scenario.get_variable_names(),
            types=[
                type_id
                for type_id, scenario_classes in scenario_classes_by_type.items()
                if isinstance(scenario, scenario_classes)
            ],
        )
        for name, scenario in content_library.load_scenarios().items()
    ]
    notations = [
        NotationEntry(name, notation.summary, notation.symbols)
        for name, notation in content_library.load_notations().items()
    ]
    concepts = [
        ConceptEntry(name, item.topic, item.kind)
        for name, item in content_library.load_concept_items().items()
    ]
    result = Catalogue(
        types,
        [
            entry
            for entry in scenarios
            if is_search_match(search, [entry.id, entry.caption]) or search in entry.types
        ],
        [entry for entry in notations if is_search_match(search, [entry.id, "notations"])],
        [entry for entry in concepts if is_search_match(search, [entry.id, entry.topic])],
        list(dict.fromkeys(get_topic_entry(type_entry.id) for type_entry in types)),
        list_option_entries(Options),
    )
    if not (result.types or result.scenarios or result.notations or result.concepts):
        raise ProbgenError(
            'nothing matches "{search}". Try fewer words, or none.',
            ErrorCode.UNKNOWN_NAME,
            search=search,
        )
    return result


def get_topic_entry(type_id: str) -> TopicEntry:
    """Return the topic of the problem type `type_id`, or `ANY_TOPIC` if it has none."""
    topic = TOPIC_BY_TYPE_ID.get(type_id)
    return TopicEntry(topic.id, topic.title) if topic else ANY_TOPIC


def _get_scenario_classes(type_id: str) -> tuple[type[Scenario], ...]:
    scenario_kinds = get_scenario_kinds(get_built_in_type(type_id).options)
    topic_scenario_class = TOPIC_BY_TYPE_ID[type_id].scenario_class
    return tuple(SCENARIO_CLASSES[name] for name in scenario_kinds) or (
        (topic_scenario_class,) if topic_scenario_class else ()
    )


def build_type_entry(definition: ProblemType, library: Library) -> TypeEntry:
    """Return the catalogue entry of a problem type, with its options and parts."""

    def list_parts(**options: Any) -> list[PartEntry]:
        """Generate an instance and return its parts, since types declare them at run time."""
        return list_part_entries(
            generate_problem(
                create_problem_config(
                    definition, definition.options(**options), "catalogue", library
                )
            )
        )

    parts = list_parts()
    default_part_ids = {part.id for part in parts}
    for name, value in definition.options.more_parts_with:
        required_setting, enabled_parts = (
            f"{name} = {json.dumps(value)}",
            list_parts(**{name: value}),
        )
        parts += [
            structs.replace(part, needs=required_setting)
            for part in enabled_parts
            if part.id not in default_part_ids
        ]
    return TypeEntry(
        definition.id,
        definition.title,
        definition.summary,
        list_option_entries(definition.options),
        parts,
        get_topic_entry(definition.id).id,
    )


def list_part_entries(solved: SolvedProblem) -> list[PartEntry]:
    """Return an entry for each available part of `solved`.

    A part that is not asked has no solution steps to measure, so it defaults to 1 point.
    """
    default_points = {name: effort.points for name, effort in estimate_part_efforts(solved).items()}
    return [
        PartEntry(
            name,
            part.kind,
            default_points.get(name, 1) if part.points is None else part.points,
            part.default,
        )
        for name, part in solved.question.parts.available.items()
    ]


def list_option_entries(struct_class: type[Struct]) -> list[OptionEntry]:
    """Return an entry for each field of `struct_class`, except `type` and unlisted options."""
    defaults = structs.asdict(struct_class())
    unlisted_names = struct_class.unlisted_options if issubclass(struct_class, Options) else ()
    return [
        OptionEntry(
            name,
            describe_annotation(field.type),
            defaults[name],
            get_field_description(field.type),
        )
        for name, field in get_struct_fields(struct_class).items()
        if name != "type" and name not in unlisted_names
    ]


def get_field_description(annotation: Any) -> str:
    """Return the description in the msgspec metadata of `annotation`, or ""."""
    type_info = get_type_info(annotation)
    schema = type_info.extra_json_schema if isinstance(type_info, inspect.Metadata) else None
    return str((schema or {}).get("description", ""))
