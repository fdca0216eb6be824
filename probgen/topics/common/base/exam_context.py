"""Exam-wide state that lets a problem avoid revealing the other problems' answers."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from functools import cached_property

from msgspec import Struct, field
from msgspec.structs import replace

from probgen.engine.builder.problem_type import Options
from probgen.engine.builder.question import Question
from probgen.engine.generation.generator import generate_problem
from probgen.engine.generation.problem_config import ProblemConfig, list_draw_stream_names
from probgen.errors import ProbgenError
from probgen.topics.common.base.datasets import UserDataset
from probgen.topics.common.base.option_protocols import HasSoftware
from probgen.topics.common.base.options import DataFileOptions
from probgen.topics.common.base.row_allocation import AllocationHistory, RowAllocator, StreamNames


class ExamContext(Struct, dict=True):
    """The scenarios, concept items, parts and data samples that an exam's problems use."""

    load_dataset: Callable[[DataFileOptions], UserDataset]
    seed: str = ""
    has_formulas: bool = False
    recipients: Sequence[StreamNames] = ()
    """The stream names of each version, in roster order."""
    allocation_histories: Mapping[str, AllocationHistory] = field(default_factory=dict)
    form_index: int = 0
    """The index of this form. The sittings come first, and then the make-up exams."""
    sitting_count: int = 1
    problems: list[tuple[Options, ProblemConfig]] = field(default_factory=list)
    used_scenarios: set[str | None] = field(default_factory=set)
    """The ids of the scenarios of the exam's other forms."""
    used_ideas: set[str] = field(default_factory=set)
    disclosed_scenarios: set[str | None] = field(default_factory=set)
    """The ids of the scenarios that were published with their solutions."""
    disclosed_ideas: set[str] = field(default_factory=set)
    first_form_scenarios: Mapping[str, str | None] = field(default_factory=dict)
    """In an alternate form, each problem's scenario id in the first form, by problem id."""
    first_form_items: Mapping[str, Sequence[str]] = field(default_factory=dict)
    alternate_scenarios: dict[str, str] = field(default_factory=dict)
    """The scenario id selected so far for each problem of this alternate form, by problem id."""
    _allocators: dict[tuple[UserDataset, int], RowAllocator] = field(default_factory=dict)

    def _generate_draft_questions(self, *, include_concepts: bool) -> list[Question]:
        questions = []
        for _, config in self.problems:
            series = [
                member for member in config.series if include_concepts or member.type != "concepts"
            ]
            # A problem that cannot be generated reports its error during the build.
            with suppress(ProbgenError):
                if include_concepts or "concepts" not in (config.type, config.series[0].type):
                    questions.append(generate_problem(replace(config, series=series)).question)
        return questions

    @cached_property
    def asked_part_ids(self) -> set[str]:
        """The ids of the parts that the exam asks, excluding concept items."""
        return {
            part.id
            for question in self._generate_draft_questions(include_concepts=False)
            for part in question.parts.drafts
        }

    @cached_property
    def scenario_ids(self) -> set[str | None]:
        """The ids of the scenarios that the exam's problems use."""
        return {
            question.metadata.scenario
            for question in self._generate_draft_questions(include_concepts=True)
        }

    @property
    def type_ids(self) -> list[str]:
        """The type id of each problem, in exam order."""
        return [config.type for _, config in self.problems]

    @cached_property
    def software_names(self) -> set[str]:
        """The values of the `software` option among the exam's problems."""
        return {
            options.software
            for options, _ in self.problems
            if isinstance(options, HasSoftware) and options.software
        }

    def get_allocator(self, options: DataFileOptions) -> RowAllocator:
        """Return the cached row allocator for the data and sample size in `options`."""
        key = self._get_sampling_key(options)
        if key not in self._allocators:
            problem_streams = [
                (config.id, *list_draw_stream_names(config.draw))
                for other_options, config in self.problems
                if isinstance(other_options, DataFileOptions)
                and other_options.data
                and self._get_sampling_key(other_options) == key
                and not config.series_root_id
            ]
            history = self.allocation_histories.get(_format_history_key(*key), AllocationHistory())
            self._allocators[key] = RowAllocator(
                *key, self.seed, problem_streams, self.recipients, history
            )
        return self._allocators[key]

    def compute_allocation_histories(
        self, purposes: Collection[str]
    ) -> dict[str, AllocationHistory]:
        """Return every allocation history, extended with the allocations for `purposes`."""
        file_options = (
            options for options, _ in self.problems if isinstance(options, DataFileOptions)
        )
        return dict(self.allocation_histories) | {
            _format_history_key(*self._get_sampling_key(options)): self.get_allocator(
                options
            ).compute_history(purposes)
            for options in file_options
            if options.data and options.sample
        }

    def _get_sampling_key(self, options: DataFileOptions) -> tuple[UserDataset, int]:
        return self.load_dataset(options), options.sample or 0


def _format_history_key(data: UserDataset, sample_size: int) -> str:
    """Return a key that is stable when a cell is edited, but not when the row count changes."""
    return f"{sample_size} of {len(data.cases)}: {', '.join(data.source_headings)}"
