"""Generation and rendering of versions, distributed over worker processes."""

from collections.abc import Callable, Collection, Generator, Hashable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NamedTuple

import msgspec

from probgen.inputs.files import allowed_directory
from probgen.model.record import ExamMetadata, Purpose, Version
from probgen.services.parallel.pool import (
    VERSIONS_PER_WORKER,
    count_prestarted_workers,
    map_in_parallel,
    submit_to_prestarted_workers,
)
from probgen.writers.registry import FORMATS

MIN_PROBLEMS_FOR_WORKERS, PROBLEMS_PER_WORKER = 60, 20
"""The numbers of typeset problems that offset the startup cost of a worker.

Without typesetting, 4 times as many are needed. The threshold for the first worker is higher,
since Typst would otherwise use the idle cores.
"""
LARGE_BUILD_VERSION_COUNT, LARGE_BUILD_MAX_WORKERS = 100, 5
"""Each worker grows to 150 MB, and all the processes should stay under 1 GB."""


class BuildDirectories(NamedTuple):
    """The directories to which renderers write."""

    output_directory: Path
    scratch_directory: Path


class VersionSet(NamedTuple):
    """The versions for one purpose, generated on demand by index."""

    version_count: int
    generate_version: Callable[[int], Version]
    representative_indexes: Sequence[int]
    """The index of the first version that has each problem, in each print size."""


def find_representative_indexes(features_by_version: Iterable[Iterable[Hashable]]) -> list[int]:
    """Return the sorted indexes of the versions that are the first to have a given feature."""
    first_indexes: dict[Hashable, int] = {}
    for index, features in enumerate(features_by_version):
        first_indexes |= {feature: index for feature in features if feature not in first_indexes}
    return sorted({*first_indexes.values()})


class BuildPlan(NamedTuple):
    """A resolved build: the shared metadata, and the versions for each purpose."""

    metadata: ExamMetadata
    seed: str
    version_sets: Mapping[Purpose, VersionSet]
    problem_count: int
    """The number of problems in a version."""
    input_hash: str
    """A hash of all the inputs of the build."""
    cache_key: str = ""
    """A hash of the inputs except the recipients, or "" if problems cannot be cached."""

    @property
    def version_count(self) -> int:
        """The total number of versions, for all purposes."""
        return sum(version_set.version_count for version_set in self.version_sets.values())


class BuiltVersion(msgspec.Struct, frozen=True):
    """A generated version, with the output of each format's renderer."""

    version: Version
    rendered: dict[str, Any]
    """The renderers' output, by format name."""

    def __reduce__(self) -> tuple[Any, ...]:
        """Serialize the version with msgpack, which is several times as fast as pickle."""
        return _decode_built_version, (msgspec.msgpack.encode(self.version), self.rendered)


def _decode_built_version(version: bytes, rendered: dict[str, Any]) -> BuiltVersion:
    return BuiltVersion(msgspec.msgpack.decode(version, type=Version), rendered)


class _VersionBuilder:
    """A callable that generates and renders the version at a task index."""

    def __init__(
        self,
        plan: BuildPlan,
        formats: Collection[str],
        directories: BuildDirectories,
        cpu_count: int = 1,
    ) -> None:
        self.version_sets = plan.version_sets
        self.tasks = [
            (purpose, index)
            for purpose, version_set in self.version_sets.items()
            for index in range(version_set.version_count)
        ]
        exam_versions = self.version_sets.get("exam")
        self.representative_versions = (
            {
                index: exam_versions.generate_version(index)
                for index in exam_versions.representative_indexes
            }
            if exam_versions
            else {}
        )
        self.renderers = {
            name: resolve_name(FORMATS[name].renderer_path)(
                *directories, plan.metadata, self.representative_versions.values(), cpu_count
            )
            for name in formats
            if exam_versions and FORMATS[name].renderer_path
        }

    def __call__(self, task_index: int) -> BuiltVersion:
        purpose, index = self.tasks[task_index]
        cached_version = self.representative_versions.get(index) if purpose == "exam" else None
        version = cached_version or self.version_sets[purpose].generate_version(index)
        renderers = self.renderers.items() if purpose == "exam" else ()
        return BuiltVersion(
            version, {name: render(version, is_first=not index) for name, render in renderers}
        )


_preloaded_plans: list[BuildPlan] = []


def _preload_plan(create_plan: Callable[[], BuildPlan]) -> None:
    _preloaded_plans.append(create_plan())


def preload_plan_in_workers(create_plan: Callable[[], BuildPlan]) -> None:
    """Make the prestarted workers create the plan concurrently with this process."""
    submit_to_prestarted_workers(_preload_plan, create_plan)


def _create_worker_builder(
    create_plan: Callable[[], BuildPlan],
    input_hash: str,
    confinement_directory: Path | None,
    formats: Collection[str],
    directories: BuildDirectories,
) -> _VersionBuilder:
    allowed_directory.set(confinement_directory)
    plan = _preloaded_plans.pop() if _preloaded_plans else create_plan()
    if plan.input_hash != input_hash:
        raise RuntimeError("an input file has changed since the parent process read it")
    return _VersionBuilder(plan, formats, directories)


def compute_worker_count(version_count: int, problem_count: int, cpu_count: int) -> int:
    """Return the number of worker processes to start, excluding the parent process."""
    if problem_count < MIN_PROBLEMS_FOR_WORKERS:
        return 0
    max_workers = (
        min(cpu_count - 1, LARGE_BUILD_MAX_WORKERS)
        if version_count > LARGE_BUILD_VERSION_COUNT
        else cpu_count - 1
    )
    return min(
        max_workers, problem_count // PROBLEMS_PER_WORKER, version_count // VERSIONS_PER_WORKER
    )


def build_versions(
    plan: BuildPlan,
    create_plan: Callable[[], BuildPlan],
    formats: Collection[str],
    directories: BuildDirectories,
    cpu_count: int,
) -> Generator[BuiltVersion, None, None]:
    """Return a generator of the built versions of every version set, in order.

    `create_plan` recreates `plan` in a worker process.
    """
    version_count = plan.version_count
    is_typeset = "exam" in plan.version_sets and any(
        FORMATS[name].renderer_path for name in formats
    )
    workload = version_count * plan.problem_count // (1 if is_typeset else 4)
    worker_count = compute_worker_count(version_count, workload, cpu_count)
    if version_count > VERSIONS_PER_WORKER:
        worker_count = max(worker_count, count_prestarted_workers())
    builder = _VersionBuilder(plan, formats, directories, 1 if worker_count else cpu_count)
    create_task = partial(
        _create_worker_builder,
        create_plan,
        plan.input_hash,
        allowed_directory.get(),
        [*formats],
        directories,
    )
    return map_in_parallel(builder, create_task, version_count, worker_count)
