"""Option sets for each problem type, used by the contract tests and soak.py."""

import json
import tempfile
from contextlib import chdir
from functools import cache
from importlib import import_module

import probgen
from probgen.engine.generation.generator import generate_problem
from probgen.inputs.exam import content_library
from probgen.inputs.exam.loader import read_exam
from probgen.topics.registry import DEFAULT_TOPIC, TOPIC_BY_TYPE_ID
from support.helpers import write_exam

NOTATIONS = list(content_library.load_notations())
CONCEPT_OPTION_SETS = [
    {"count": 30},
    {"inference": False, "topics": ["fit", "line"], "kinds": ["choice"]},
]


@cache
def get_catalogue():
    """Return the cached catalogue of built-in content."""
    return probgen.catalogue()


def get_topic(type_id):
    """Return the topic that defines `type_id`, or `DEFAULT_TOPIC` if none lists it."""
    return TOPIC_BY_TYPE_ID.get(type_id, DEFAULT_TOPIC)


def import_oracle(problem):
    """Return the oracle module of the topic of `problem`.

    For a find-the-error problem, the `task` fact determines the topic.
    """
    topic = get_topic(problem.get("facts", {}).get("task", problem["type"]))
    return import_module(f"{topic.package}.tests.oracle")


def import_cases(type_id):
    """Return the `cases` module of the topic that defines `type_id`."""
    return import_module(f"{get_topic(type_id).package}.tests.cases")


def list_numeric_types():
    """Return the ids of the types that have a number part."""
    return [
        entry.id
        for entry in get_catalogue().types
        if entry.id != "concepts" and entry.id not in import_cases(entry.id).NON_NUMERIC_TYPES
    ]


def list_compatible_scenarios(problem):
    """Return the ids of the scenarios whose class matches the options of `problem`."""
    return _list_scenarios_cached(json.dumps(problem))


@cache
def _list_scenarios_cached(problem_json):
    with tempfile.TemporaryDirectory() as directory, chdir(directory):
        (entry,) = read_exam(write_exam(json.loads(problem_json))).entries
    scenario_id = generate_problem(entry.config, "exam", "A").question.metadata.scenario
    selected = content_library.load_scenarios().get(scenario_id)
    return [
        name
        for name, scenario in content_library.load_scenarios().items()
        if type(scenario) is type(selected)
    ]


def copy_with_scenario(problem, index):
    """Return a copy of `problem` with the compatible scenario at `index`, which wraps around.

    Return `problem` itself if no scenario is compatible.
    """
    scenarios = list_compatible_scenarios(problem)
    return {**problem, "scenario": scenarios[index % len(scenarios)]} if scenarios else problem


def list_option_variations(type_id):
    """Return problem tables for `type_id`: the defaults, each option set, and all parts."""
    if type_id == "concepts":
        return [{"type": type_id, **options} for options in ({}, *CONCEPT_OPTION_SETS)]
    cases, entry = import_cases(type_id), next(t for t in get_catalogue().types if t.id == type_id)
    parts = [
        part.id
        for part in entry.parts
        if not part.needs and part.id not in cases.PARTS_REQUIRING_OPTIONS
    ]
    all_parts_options = [] if type_id in cases.TYPES_WITHOUT_ALL_PARTS_CASE else [{"ask": parts}]
    options = [*cases.OPTIONS.get(type_id, ())]
    if type_id == "find-the-error":
        options += [
            {"task": task} for task, topic in TOPIC_BY_TYPE_ID.items() if task in topic.solutions
        ]
    return [{"type": type_id, **option_set} for option_set in ({}, *options, *all_parts_options)]
