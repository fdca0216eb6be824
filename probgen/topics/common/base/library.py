"""The content library, which input readers populate and problem types query."""

from collections.abc import Callable, Collection, Mapping

from msgspec import Struct, field

from probgen.model.document import Picture
from probgen.topics.common.base.concept_item import ConceptItem
from probgen.topics.common.base.datasets import UserDataset
from probgen.topics.common.base.exam_context import ExamContext
from probgen.topics.common.base.notation import Notation
from probgen.topics.common.base.options import DataFileOptions
from probgen.topics.common.base.scenario import Scenario


class Library(Struct, frozen=True):
    """The notation, scenarios, concept items and datasets available to a problem.

    Each kind of content is loaded on first use.
    """

    notation: Notation
    load_scenarios: Callable[[type[Scenario]], Mapping[str, Scenario]]
    """Return the scenarios of one class, by id."""
    load_concept_items: Callable[[Collection[str]], Mapping[str, ConceptItem]]
    """Return the concept items of the given topics, plus the instructor's, by id."""
    load_dataset: Callable[[DataFileOptions], UserDataset]
    exam_context: ExamContext
    pictures: Mapping[str, Picture] = field(default_factory=dict)
    """The images that the instructor's concept items reference, by file name."""
