"""The declaration with which a topic package registers its types and content."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from importlib.resources import files
from importlib.resources.abc import Traversable
from pkgutil import resolve_name
from typing import Any

from msgspec import Struct, field

from probgen.engine.builder.problem_type import Options, ProblemType
from probgen.engine.builder.question import Question
from probgen.engine.formulas.graph import Step
from probgen.engine.generation.solved_problem import SolvedProblem
from probgen.engine.numeric.exact import Real
from probgen.topics.common.base.datasets import CaseDataset, DataLayout, RegressionDataset
from probgen.topics.common.base.library import Library
from probgen.topics.common.base.options import DataOptions
from probgen.topics.common.base.scenario import Scenario


class RegressionAnalysis(Struct, frozen=True):
    """The result of a regression analysis of an instructor's dataset, for `solve`."""

    title: str
    dataset: RegressionDataset
    quantities: Sequence[str]
    columns: dict[str, list[str | None]]
    notes: list[str]
    write_solution: Callable[[], None]
    """Add the full solution to the question, with one part per section."""


class AnalysisMethod(Struct, frozen=True):
    """A problem type that `solve` uses to analyze data of one layout."""

    layout: DataLayout
    type: str
    parts: Collection[str]
    """The ids of the parts that `solve` includes if the type offers them, excluding exercises."""
    has_two_levels: bool | None = None
    """True to require exactly two groups or categories, False for more, None for any."""

    def is_applicable(self, dataset: CaseDataset) -> bool:
        """Return whether the level counts of `dataset` satisfy `has_two_levels`."""
        return self.has_two_levels in (None, all(len(levels) == 2 for levels in dataset.levels))


INFERENCE_PART_IDS = (
    *("hypotheses", "conditions", "mean", "sd", "p_hat", "difference", "pooled", "se"),
    *("t", "z", "chi2", "f", "df", "p", "conclusion", "margin", "low", "high", "interval_meaning"),
)


class TopicSampler(Struct, frozen=True):
    """A topic's generator of sample data for an instructor's problem file."""

    options: type[Options]
    names: Collection[str]
    """The names of the givens and formulas that the sampler defines."""
    generate_sample: Callable[[Question, Any, Library], None]


class Topic(Struct, frozen=True):
    """A topic package's problem types, content and extension points."""

    package: str
    """The package with `types/<id>.py`, and `content/` for scenarios, concepts and notations."""
    types: Sequence[str]
    """The problem type ids, in teaching order."""
    scenario_class: type[Scenario] | None = None
    """The topic's scenario class, or None if it uses the shared scenario classes."""
    themes: Sequence[str] = ()
    """The subjects of the topic's concept items, in teaching order."""
    conventions: Mapping[str, Any] = field(default_factory=dict)
    """The type annotation of each exam setting that selects among the topic's methods."""
    steps: Collection[Step] = ()
    """The formulas that all of the topic's problems share."""
    list_formulas: Callable[[Sequence[SolvedProblem]], Iterable[str]] | None = None
    """Return the formula sheet's lines. If None, the solution steps are listed."""
    analyze_data: (
        Callable[[Question, DataOptions, Library, Real | None, Real], RegressionAnalysis] | None
    ) = None
    """The analysis for `solve`. It also takes the prediction point and confidence level."""

    sampler: TopicSampler | None = None
    title: str = ""
    solutions: Mapping[str, str] = field(default_factory=dict)
    """The "module:function" of each `find-the-error` task.

    The function writes the givens, and returns the target quantity and its description. An empty
    string selects the p-value of the problem type with the task's name.
    """
    analyses: Sequence[AnalysisMethod] = ()

    @property
    def id(self) -> str:
        """The last component of the package name."""
        return self.package.rpartition(".")[2]

    @property
    def content_directory(self) -> Traversable:
        """The directory of the topic's TOML resources."""
        return files(self.package) / "content"

    def load_problem_type(self, type_id: str) -> ProblemType:
        """Import and return the topic's problem type `type_id`."""
        name = type_id.replace("-", "_")
        problem_type: ProblemType = resolve_name(f"{self.package}.types.{name}:{name}")
        return problem_type
