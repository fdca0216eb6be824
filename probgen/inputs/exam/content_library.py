"""Loading of built-in and custom scenarios, notations and concept items."""

import tomllib
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cache
from importlib.resources import files
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import Any

import msgspec

from probgen.engine.content.interpolation import Glossary, apply_glossary
from probgen.errors import ErrorCode, ProbgenError, prepend_error_location
from probgen.inputs.exam.image_store import ImageStore
from probgen.inputs.toml_file import (
    SourceLocation,
    convert_table,
    normalize_key,
    read_toml,
    resolve_name,
)
from probgen.model.document import Picture
from probgen.topics.common.base.concept_item import ConceptItem
from probgen.topics.common.base.datasets import DataRequest, UserDataset
from probgen.topics.common.base.exam_context import ExamContext
from probgen.topics.common.base.library import Library
from probgen.topics.common.base.notation import Notation
from probgen.topics.common.base.options import DataFileOptions
from probgen.topics.common.base.scenario import Scenario
from probgen.topics.registry import DEFAULT_TOPIC, THEMES, TOPICS

CONTENT_DIRECTORY = files("probgen.content")
DEFAULT_NOTATION = "business"


def _list_files(directory: Traversable) -> list[Traversable]:
    return sorted(directory.iterdir(), key=lambda file: file.name) if directory.is_dir() else []


def _load_tables(resource: Traversable) -> dict[str, Any]:
    """Return the merged TOML tables of a file or directory, or {} if it does not exist."""
    tables: dict[str, Any] = (
        tomllib.loads(resource.read_text("utf-8")) if resource.is_file() else {}
    )
    for file in _list_files(resource):
        tables |= _load_tables(file)
    return tables


def _apply_glossary(value: Any, glossary: Glossary) -> Any:
    if isinstance(value, dict):
        return {
            key: child if key in ("default_for", "subject") else _apply_glossary(child, glossary)
            for key, child in value.items()
        }
    if isinstance(value, list):
        return [_apply_glossary(child, glossary) for child in value]
    return apply_glossary(value, glossary) if isinstance(value, str) else value


@cache
def _load_scenario_resource(
    resource: Any, scenario_class: type[Scenario], glossary: Glossary
) -> dict[str, Scenario]:
    return {
        name: msgspec.convert(
            {"subject": file.name.removesuffix(".toml")} | field_values, scenario_class
        )
        for file in _list_files(resource) or [resource]
        for name, table in _load_tables(file).items()
        for field_values in [_apply_glossary(table, glossary) if glossary else table]
    }


def _import_scenario_classes() -> dict[str, type[Scenario]]:
    from probgen.topics.common.base.scenario_kinds import (
        SCENARIO_CLASSES,  # lazy: regression exams never need it
    )

    return SCENARIO_CLASSES


@cache
def load_scenarios(
    scenario_class: type[Scenario] = Scenario, glossary: Glossary = ()
) -> Mapping[str, Scenario]:
    """Return the built-in scenarios of `scenario_class` by id, with `glossary` applied."""
    resources: list[tuple[Any, type[Scenario]]]
    resources = [
        (topic.content_directory / "scenarios", topic.scenario_class)
        for topic in TOPICS.values()
        if topic.scenario_class
    ]
    if all(resource_class is not scenario_class for _, resource_class in resources):
        resources += [
            (CONTENT_DIRECTORY / "scenarios" / f"{name}.toml", resource_class)
            for name, resource_class in _import_scenario_classes().items()
        ]
    return {
        name: scenario
        for resource, resource_class in resources
        if issubclass(resource_class, scenario_class)
        for name, scenario in _load_scenario_resource(resource, resource_class, glossary).items()
    }


@cache
def _load_topic_concept_items(topic_id: str) -> dict[str, ConceptItem]:
    tables = _load_tables(TOPICS[topic_id].content_directory / "concepts").items()
    return {
        name: msgspec.convert({"verbatim": False} | table, ConceptItem) for name, table in tables
    }


def load_concept_items(topic_ids: Collection[str] = TOPICS) -> Mapping[str, ConceptItem]:
    """Return the built-in concept items of `topic_ids`, by item id."""
    return {
        name: item
        for topic_id in topic_ids
        for name, item in _load_topic_concept_items(topic_id).items()
    }


@cache
def load_notations() -> Mapping[str, Notation]:
    """Return each notation by name, merged with the default notation and topic entries."""
    directories = [CONTENT_DIRECTORY, *(topic.content_directory for topic in TOPICS.values())]
    shared_tables, *topic_tables = (
        _load_tables(directory / "notations.toml") for directory in directories
    )

    def merge_section(name: str, key: str) -> dict[str, str]:
        layers = (
            tables.get(notation_name, {})
            for notation_name in (DEFAULT_NOTATION, name)
            for tables in (shared_tables, *topic_tables)
        )
        return {word: value for layer in layers for word, value in layer.get(key, {}).items()}

    keys = ("terms", "symbols", "conventions")
    return {
        name: msgspec.convert(
            table | {"name": name} | {key: merge_section(name, key) for key in keys}, Notation
        )
        for name, table in shared_tables.items()
    }


@cache
def load_display_names() -> Mapping[str, Mapping[str, str]]:
    """Return the web editor's label for each option, choice and part, by category."""
    display_names = defaultdict[str, dict[str, str]](dict)
    for directory in (CONTENT_DIRECTORY, *(topic.content_directory for topic in TOPICS.values())):
        for category, entries in _load_tables(directory / "names.toml").items():
            display_names[category] |= entries
    return dict(display_names)


def get_display_name(key: str, *categories: str, fallback: str | None = None) -> str:
    """Return the label of `key` in the first of `categories` that defines it.

    Otherwise return `fallback`, or if that is None, `key` as capitalized words.
    """
    default_name = (
        key.replace("_", " ").replace("-", " ").capitalize() if fallback is None else fallback
    )
    return next(
        (
            load_display_names()[category][key]
            for category in categories
            if key in load_display_names().get(category, ())
        ),
        default_name,
    )


def create_default_library(data_directory: Path = Path(), encoding: str | None = None) -> Library:
    """Return a library of the built-in content that reads data from `data_directory`."""

    @cache
    def read_cached_dataset(name: str, request: DataRequest) -> UserDataset:
        from probgen.inputs.user_data.reader import read_dataset

        return read_dataset(data_directory / name, request, encoding)

    def load_dataset(options: DataFileOptions) -> UserDataset:
        return read_cached_dataset(options.data or "", options.data_request)

    return Library(
        load_notations()[DEFAULT_NOTATION],
        load_scenarios,
        load_concept_items,
        load_dataset,
        ExamContext(load_dataset),
    )


def _iter_entries(paths: Iterable[Path]) -> Iterator[tuple[str, Any, SourceLocation]]:
    """Yield each entry's id, table and location. Raises if two files share an id."""
    first_paths: dict[str, Path] = {}
    for tables, location in map(read_toml, dict.fromkeys(paths)):
        for name, table in tables.items():
            if first_paths.setdefault(name, location.path) != location.path:
                raise ProbgenError(
                    '{first_path} also has the id "{name}". Rename one.',
                    ErrorCode.CONFLICT,
                    location=location.find_key(name),
                    first_path=first_paths[name],
                    name=name,
                )
            yield name, table, location.find_key(name)


def load_custom_scenarios(paths: Iterable[Path]) -> dict[str, Scenario]:
    """Return the scenarios defined in the TOML files `paths`, by id."""
    custom_scenarios = {}
    for name, table, location in _iter_entries(paths):
        keys = {normalize_key(key): key for key in table} if isinstance(table, dict) else {}
        scenario_classes = {
            name: topic.scenario_class for name, topic in TOPICS.items() if topic.scenario_class
        }
        kind = DEFAULT_TOPIC.id
        for key in keys.keys() & {"kind", "topic"}:
            scenario_classes |= _import_scenario_classes()
            with prepend_error_location(location.find_key(key)):
                kind = resolve_name("kind of scenario", str(table.pop(keys[key])), scenario_classes)
        custom_scenarios[name] = convert_table(table, scenario_classes[kind], location)
    return custom_scenarios


def load_custom_concept_items(
    paths: Iterable[Path], image_store: ImageStore
) -> tuple[dict[str, ConceptItem], dict[str, Picture]]:
    """Return the concept items in the TOML files `paths`, and the images that they reference."""
    items, pictures = {}, dict[str, Picture]()
    for name, table, location in _iter_entries(paths):
        item = convert_table(table, ConceptItem, location)
        with prepend_error_location(location):
            pictures |= image_store.load_referenced_images(table, location.path.parent)
        with prepend_error_location(location.find_key("notations")):
            notation_names = tuple(
                resolve_name("notation", notation_name, load_notations())
                for notation_name in item.notations
            )
        with prepend_error_location(location.find_key("topic")):
            topic = resolve_name("topic", item.topic, THEMES)
        items[name] = msgspec.structs.replace(item, topic=topic, notations=notation_names)
    return items, pictures
