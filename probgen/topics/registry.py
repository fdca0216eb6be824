"""The registry of topics and built-in problem types. Add a new topic to `PACKAGES`."""

from importlib import import_module

from probgen.engine.builder.problem_type import ProblemType
from probgen.topics.common.base.scenario import Scenario
from probgen.topics.common.base.topic import Topic
from probgen.topics.common.types.concepts import create_concepts_type
from probgen.topics.common.types.find_error import create_find_error_type

PACKAGES = ("regression", "describing", "probability", "means", "counts", "planning")
"""The first package supplies the scenario class for concept items and untyped scenarios."""

TOPICS: dict[str, Topic] = {
    name: import_module(f"probgen.topics.{name}.topic").TOPIC for name in PACKAGES
}
DEFAULT_TOPIC = TOPICS[PACKAGES[0]]
THEMES = tuple(theme for topic in TOPICS.values() for theme in topic.themes)
TOPIC_BY_TYPE_ID = {type_id: topic for topic in TOPICS.values() for type_id in topic.types}
_ALL_TOPICS = list(TOPICS.values())
_SHARED_TYPES = {
    shared_type.id: shared_type
    for shared_type in (
        create_find_error_type(_ALL_TOPICS),
        create_concepts_type(_ALL_TOPICS, DEFAULT_TOPIC.scenario_class or Scenario),
    )
}
TYPE_IDS = (*TOPIC_BY_TYPE_ID, *_SHARED_TYPES)


def get_built_in_type(type_id: str) -> ProblemType:
    """Return the built-in problem type `type_id`, importing its module if necessary."""
    return _SHARED_TYPES.get(type_id) or TOPIC_BY_TYPE_ID[type_id].load_problem_type(type_id)
