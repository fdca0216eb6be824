"""The identity, settings and other plain data components of a `Question`."""

from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from typing import TypeVar

from msgspec import Struct, field
from numpy.random import RandomState

from probgen.engine.formulas.parser import Formula
from probgen.engine.numeric.random_streams import parse_version_index, sort_by_hash
from probgen.engine.solutions.distractors import Limits
from probgen.errors import Message
from probgen.model.document import Picture

Item = TypeVar("Item")
CaseRow = Mapping[str, str | float]
"""The words and numbers of one of a problem file's cases, by name."""


class VersionIdentity(Struct, frozen=True):
    """The names that identify one version of one problem, and its random streams."""

    rng: RandomState
    exam_seed: str
    problem_stream_names: tuple[str, ...]
    """The problem's id, followed by the stream names of its `draw` option."""
    purpose: str = "exam"
    version: tuple[str, ...] = ("A",)

    def shuffle_for_all_versions(
        self, name: str, items: Iterable[Item], purpose: str = ""
    ) -> list[Item]:
        """Return `items` in a random order that is the same in every version of this problem.

        Practice pages and question banks use different orders, so they do not reveal the exam's.
        """
        problem_id = self.problem_stream_names[0]
        return sort_by_hash(items, self.exam_seed, purpose or self.purpose, problem_id, name)

    def shuffle_for_version(self, name: str, items: Sequence[Item]) -> list[Item]:
        """Return `items` in this version's order, rotating the first item by version letter."""
        names = (self.exam_seed, self.purpose, *self.problem_stream_names, name)
        shuffled = sort_by_hash(items, *names, *self.version)
        index = parse_version_index(self.version[0])
        if index is None or len(self.version) > 1:
            return shuffled
        cycle_index, offset = divmod(index, len(items))
        first = sort_by_hash(items, *names, str(cycle_index))[offset]
        return [first, *(item for item in shuffled if item != first)]


class QuestionSettings(Struct, kw_only=True):
    """The subset of a problem's exam file settings that the question builder uses."""

    requested_parts: Collection[str] | None = None
    """The `ask` list, or None for the default parts."""
    edited_parts: Collection[str] = ()
    """The ids in the `parts` table, which are asked even if `requested_parts` omits them."""
    explicit_options: Collection[str] = ()
    """The names of the options that the instructor has set."""
    is_solution_public: bool = False
    """Whether the solution is shown to students who also have a sheet."""
    custom_opening: str = ""
    """The Markdown of the `opening` option."""
    pictures: Mapping[str, Picture] = field(default_factory=dict)


class DataPolicy(Struct):
    """The rules for resampling and rounding that follow from the source of a problem's data."""

    can_redraw: bool = True
    """False when the data are the instructor's, in which case `require` has no effect."""
    is_fixed: bool = False
    """Whether every instance has the same answers, as when a whole data file is used."""
    min_significant_digits: int = 1
    """The minimum significant digits of an answer, which may add decimal places."""
    sensitive_names: set[str] = field(default_factory=set)
    """The quantities whose rounding is magnified, as a slope's is when x is a year."""
    limits: dict[str, Limits] = field(default_factory=dict)
    """By quantity, the interval of plausible wrong answers."""
    quantity_keys: dict[str, Hashable] = field(default_factory=dict)
    """For a statistic of a whole data file, a key that identifies it across problems."""


class AuthoredContentState(Struct):
    """The validation state of a question's instructor-authored content."""

    is_authored: bool = False
    """Whether an instructor wrote the whole problem, in a file of TOML or Python."""
    is_problem_file: bool = False
    """Whether that file is TOML, so that `PrintedValueTracker.plotted_names` is complete."""
    part_ids: set[str] = field(default_factory=set)
    """The parts that an instructor wrote in TOML."""
    random_givens: set[str] = field(default_factory=set)
    """The givens that a problem file samples, even if all versions share the sample."""
    hidden_givens: Collection[str] = ()
    """The helper values of a problem file, which the sheet must not print."""
    computed_givens: Collection[str] = ()
    """The givens that a problem file computes from other values."""
    selected_givens: Collection[str] = ()
    """The givens that a problem file selects among formulas, by condition or at random."""
    derived_givens: dict[str, Formula] = field(default_factory=dict)
    """The formula of each computed given that is unrounded, so that a student can derive it."""
    branch_inputs: dict[str, Sequence[str]] = field(default_factory=dict)
    """For each formula or given with conditions, the quantities that select its branch."""
    case_tables: list[Sequence[CaseRow]] = field(default_factory=list)
    """The tables from which a problem file selects one row each."""
    evaluated_conditions: list[str] = field(default_factory=list)
    """The conditions that were evaluated to select a formula, a word or a text of the key."""
    has_conditions: bool = False
    """Whether conditions select the answer of an instructor's choice or written part."""
    is_trial: bool = False
    """Whether this is the first pass of `build_authored_problem`, which defers some errors."""
    has_trial_error: bool = False


class QuestionMetadata(Struct):
    """The description of a question for the record, the appendix and the build summary."""

    topic: str = ""
    """The id of the topic whose formulas it uses."""
    scenario: str | None = None
    """The id of its scenario."""
    facts: dict[str, str] = field(default_factory=dict)
    """The non-numeric givens."""
    concept_items: Sequence[str] = ()
    """The ids of the concept items that it asks."""
    notes: list[str | Message] = field(default_factory=list)
    """Messages for the instructor."""


class SolutionStyle(Struct):
    """The presentation options of a question's worked solution."""

    row_names: Sequence[str] = ()
    """The row labels of its table of intermediate values."""
    has_fractions: bool = False
    """Whether each non-terminating result is also printed as a fraction."""
    omitted_step_names: Collection[str] = ()
    """The steps whose worked lines the key does not print."""
