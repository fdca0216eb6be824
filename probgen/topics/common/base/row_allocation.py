"""Allocation of a data file's rows to versions, minimizing duplicate samples."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, combinations
from math import comb
from typing import Any

from msgspec import Struct, field

from probgen.engine.numeric.random_streams import create_rng, hash_names, parse_version_index
from probgen.errors import ErrorCode, ProbgenError
from probgen.model.record import PRACTICE_VERSIONS
from probgen.topics.common.base.datasets import UserDataset

RowIndices = tuple[int, ...]
StreamNames = tuple[str, ...]
MAX_RANDOM_CANDIDATES = 200
MAX_ENUMERATED_SAMPLES = 5000
"""With at most this many possible samples, all are tried before any is reused."""
RESERVED_SAMPLE_INTERVAL = 4
"""One in this many samples is reserved for published solutions, unless the exam needs it."""


class AllocationHistory(Struct, frozen=True):
    """The samples of one data file that were already issued from an output directory."""

    exam_samples: dict[str, RowIndices] = field(default_factory=dict, name="exam")
    """The exam's samples, keyed by the hash of the seed and the stream names."""
    disclosed_samples: list[RowIndices] = field(default_factory=list, name="shown")
    """The samples that were published with their solutions."""


class RowAllocator:
    """An allocator of row samples to recipients.

    A recipient keeps a previously issued sample. New samples are allocated in roster order.
    """

    def __init__(
        self,
        data: UserDataset,
        sample_size: int,
        seed: str,
        problems: Sequence[StreamNames],
        recipients: Sequence[StreamNames],
        history: AllocationHistory,
    ) -> None:
        """Initialize the allocator, or raise ProbgenError if `sample_size` exceeds the row count.

        `problems` holds the stream names of each problem with the same `data` and `sample_size`.
        """
        if sample_size > len(data.cases):
            raise ProbgenError(
                "the sample is of {sample_size}, but the data have {case_count} usable rows.",
                ErrorCode.INVALID_VALUE,
                sample_size=sample_size,
                case_count=len(data.cases),
            )
        self.data, self.sample_size, self.seed, self.problems = data, sample_size, seed, problems
        self.recipient_indices = {recipient: index for index, recipient in enumerate(recipients)}
        self.possible_sample_count, self.history = comb(len(data.cases), sample_size), history
        self._allocations: dict[str, dict[tuple[int, StreamNames], RowIndices]] = {}

    def get_rows(self, purpose: str, version: StreamNames, problem: StreamNames) -> RowIndices:
        """Return the row indices allocated to `problem` in `version` for `purpose`."""
        index = (
            self.recipient_indices.get(version)
            if purpose == "exam"
            else parse_version_index(version[0])
        )
        if index is None or index >= len(self._get_version_indices(purpose)):
            return self._select_best_sample((purpose, *version, *problem), Counter(), set(), set())
        return self._allocate_samples(purpose)[index, problem]

    def _get_version_indices(self, purpose: str) -> dict[StreamNames, int]:
        if purpose == "practice":
            return {(name,): index for index, name in enumerate(PRACTICE_VERSIONS)}
        return self.recipient_indices

    @cached_property
    def is_exhausted(self) -> bool:
        """Whether the exam uses every usable sample, so that none remains for a practice page."""
        excluded = self._get_excluded_samples("practice")
        return (
            self._get_sample_values(
                self._select_best_sample(("practice",), Counter(), excluded, set())
            )
            in excluded
        )

    def compute_history(self, purposes: Iterable[str]) -> AllocationHistory:
        """Return the history extended with the allocations for `purposes`."""
        recipients, allocations = (
            list(self.recipient_indices),
            self._allocate_samples("exam").items(),
        )
        exam_samples = {
            self._compute_history_key(recipients[index], problem): rows
            for (index, problem), rows in allocations
        }
        skipped_purposes = {"exam", "practice"} if self.is_exhausted else {"exam"}
        disclosed_samples = (
            rows
            for purpose in set(purposes) - skipped_purposes
            for rows in self._allocate_samples(purpose).values()
        )
        return AllocationHistory(
            self.history.exam_samples | exam_samples,
            sorted({*self.history.disclosed_samples, *disclosed_samples}),
        )

    def _compute_history_key(self, recipient: StreamNames, problem: StreamNames) -> str:
        return f"{hash_names(self.seed, *recipient, *problem):x}"[:16]

    def _get_excluded_samples(self, purpose: str) -> set[object]:
        if purpose == "exam":
            return set(map(self._get_sample_values, self.history.disclosed_samples))
        return set(
            map(
                self._get_sample_values,
                [*self._allocate_samples("exam").values(), *self.history.exam_samples.values()],
            )
        )

    def _allocate_samples(self, purpose: str) -> dict[tuple[int, StreamNames], RowIndices]:
        if purpose not in self._allocations:
            excluded = self._get_excluded_samples(purpose)
            issued_samples = self.history.exam_samples if purpose == "exam" else {}
            version_indices = self._get_version_indices(purpose)
            allocations = dict[tuple[int, StreamNames], RowIndices]()
            samples_by_version = [set[object]() for _ in version_indices]
            for problem in self.problems:
                use_counts: Counter[object] = Counter()
                previous_rows = {
                    recipient: issued_samples.get(self._compute_history_key(recipient, problem), ())
                    for recipient in version_indices
                }
                for recipient in sorted(
                    version_indices, key=lambda recipient: not previous_rows[recipient]
                ):
                    index, rows = version_indices[recipient], previous_rows[recipient]
                    if not rows or not self.data.is_usable_sample(rows):
                        rows = self._select_best_sample(
                            (purpose, *recipient, *problem),
                            use_counts,
                            excluded,
                            samples_by_version[index],
                        )
                    use_counts[values := self._get_sample_values(rows)] += 1
                    samples_by_version[index].add(values)
                    allocations[index, problem] = rows
            self._allocations[purpose] = allocations
        return self._allocations[purpose]

    def _get_sample_values(self, rows: RowIndices) -> object:
        """Return the sorted values of `rows`, since distinct rows may hold equal values."""
        cases: list[Any] = self.data.cases
        return tuple(sorted(cases[row] for row in rows))

    def _select_best_sample(
        self,
        stream_names: StreamNames,
        use_counts: Counter[object],
        excluded: set[object],
        version_samples: set[object],
    ) -> RowIndices:
        best: tuple[tuple[bool, bool, int, bool], RowIndices] | None = None
        cycle_count = use_counts.total() // self.possible_sample_count
        for rows in self._generate_candidates(stream_names):
            values = self._get_sample_values(rows)
            is_reserved = hash_names(self.seed, str(values)) % RESERVED_SAMPLE_INTERVAL == 0
            is_wrong_partition = is_reserved == (stream_names[0] == "exam")
            penalties = (
                values in excluded,
                values in version_samples,
                max(use_counts[values] - cycle_count, 0),
                is_wrong_partition,
            )
            if (not best or penalties < best[0]) and self.data.is_usable_sample(rows):
                best = penalties, rows
                if not any(penalties):
                    break
        if not best:
            raise ProbgenError(
                "samples of {sample_size} rows have too little variation, or a perfect fit. Raise "
                "the sample, or leave it out.",
                ErrorCode.UNSATISFIABLE,
                sample_size=self.sample_size,
            )
        return best[1]

    def _generate_candidates(self, stream_names: StreamNames) -> Iterator[RowIndices]:
        rng, row_count = create_rng(self.seed, *stream_names), len(self.data.cases)
        attempts = range(min(MAX_RANDOM_CANDIDATES, 3 * self.possible_sample_count))
        random_samples = (
            tuple(sorted(rng.permutation(row_count)[: self.sample_size].tolist())) for _ in attempts
        )
        if self.possible_sample_count > MAX_ENUMERATED_SAMPLES:
            return random_samples
        return chain(random_samples, combinations(range(row_count), self.sample_size))
