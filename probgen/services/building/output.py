"""The output stage of a build, which passes versions to the writers and commits the files."""

import logging
from collections.abc import Callable, Collection, Generator, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

from probgen.errors import Message, build_unknown_name_error, format_count
from probgen.model.output_paths import OutputPaths
from probgen.model.record import ExamMetadata, Purpose, Version
from probgen.services.building.build_diff import BuildDiff, read_previous_answer_boxes
from probgen.services.building.pipeline import (
    BuildDirectories,
    BuildPlan,
    BuiltVersion,
    build_versions,
)
from probgen.services.building.problem_cache import build_cache_manifest_data
from probgen.services.parallel.pool import resolve_cpu_count
from probgen.services.progress import ProgressCallback
from probgen.writers.files.data_files import DataFileWriter
from probgen.writers.files.entry_grid import EntryGridWriter
from probgen.writers.files.output_directory import OutputDirectory, open_output_directory
from probgen.writers.files.record import RecordWriter
from probgen.writers.format import AnswerBoxProvider, RenderedVersionWriter, Writer
from probgen.writers.registry import FORMATS, list_formats_of_kind

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class BuildOutputOptions:
    """The output directory, formats, process count and progress callback of a build."""

    output_directory: Path
    formats: Collection[str]
    process_count: int | None = None
    progress: ProgressCallback | None = None

    def __post_init__(self) -> None:
        for name in self.formats or [""]:
            if name not in FORMATS:
                raise build_unknown_name_error("format", name, FORMATS)

    @property
    def cpu_count(self) -> int:
        """The number of CPU cores that the build may use."""
        return resolve_cpu_count(self.process_count)


@dataclass(frozen=True)
class BuildResult:
    """The result of `probgen.build` or `probgen.reprint`."""

    output_directory: Path
    build: str
    version_count: int
    files: tuple[Path, ...]
    backup_paths: tuple[Path, ...]
    """The new paths of conflicting files that the user had edited or added."""
    changed_ids: tuple[str, ...]
    """The ids of the versions whose sheets have changed and must be reprinted."""
    new_ids: tuple[str, ...]
    """The ids of the versions that no earlier build in this directory issued."""
    archived_record: Path | None
    messages: tuple[str | Message, ...]
    """The notes for the instructor, before formatting for the command line or the page."""

    @property
    def notes(self) -> tuple[str, ...]:
        """The notes for the instructor, as the command line prints them."""
        return tuple(map(str, self.messages))


def _create_writers(
    purpose: Purpose,
    options: BuildOutputOptions,
    directory: OutputDirectory,
    metadata: ExamMetadata,
) -> Iterator[tuple[str, Writer]]:
    """Yield the format name and writer of each output. Auxiliary writers have the name ""."""
    names = [purpose]
    if purpose == "practice":
        names = [name for name in options.formats if FORMATS[name].practice_writer_path]
    elif purpose == "exam" and (names := list_formats_of_kind("sheets", options.formats)):
        yield "", DataFileWriter(directory)
        yield "", EntryGridWriter(directory, metadata)
    for name in dict.fromkeys(names):
        yield (
            name,
            FORMATS[name].create_writer(
                directory, metadata, options.cpu_count, is_practice=purpose == "practice"
            ),
        )


def _describe_exam_duration(version: Version) -> Iterator[str]:
    if minutes := sum(problem.minutes for problem in version.problems):
        yield f"Time: about {format_count(max(5, 5 * round(minutes / 5)), 'minute')}."


class _OutputStage:
    """The build stage that passes versions to the writers and commits the written files."""

    def __init__(
        self,
        options: BuildOutputOptions,
        plan: BuildPlan,
        directory: OutputDirectory,
        built_versions: Generator[BuiltVersion, None, None],
        withdrawn_banks: Collection[str],
    ) -> None:
        self.options, self.plan, self.directory = options, plan, directory
        self.built_versions, self.withdrawn_banks = built_versions, withdrawn_banks
        self.diff = BuildDiff(directory, options.formats, [], withdrawn_banks)
        self.notes: list[str | Message] = []
        self.build_codes: dict[Purpose, str] = {}
        self.completed_count = 0

    def write_version_set(self, purpose: Purpose) -> None:
        """Stage the record and the files of every format for `purpose`."""
        metadata, version_count = self.plan.metadata, self.plan.version_sets[purpose].version_count
        logger.info("Generating and writing %d %s versions", version_count, purpose)
        remaining = islice(self.built_versions, version_count)
        first = next(remaining)  # The workers start while the writers load.
        with ExitStack() as stack:
            record = RecordWriter(self.directory, metadata, self.plan.seed, purpose)
            stack.callback(record.close)
            writers = [
                (name, stack.enter_context(closing(writer)))
                for name, writer in _create_writers(purpose, self.options, self.directory, metadata)
            ]
            for built in chain([first], remaining):
                record.add_version(built.version)
                for name, writer in writers:
                    if isinstance(writer, RenderedVersionWriter):
                        writer.add_rendered_version(built.version, built.rendered[name])
                    else:
                        writer.add_version(built.version)
                self._advance_progress()
            if purpose == "exam":
                self.notes += _describe_exam_duration(first.version)
            self._finish_writers(purpose, record, [writer for _, writer in writers])

    def _advance_progress(self) -> None:
        self.completed_count += 1
        if self.options.progress:
            self.options.progress(self.completed_count, self.plan.version_count)
        if self.completed_count == self.plan.version_count:
            self.built_versions.close()  # Free the workers' memory for merging the PDFs.

    def _finish_writers(
        self, purpose: Purpose, record: RecordWriter, writers: list[Writer]
    ) -> None:
        logger.info("Writing the class-wide %s files", purpose)
        self.build_codes[purpose] = record.finish_record()
        sheets = record.version_summaries
        if purpose == "exam":
            # This reads earlier records, which must be freed before merging PDFs.
            self.diff = BuildDiff(
                self.directory, self.options.formats, sheets, self.withdrawn_banks
            )
        for writer in writers:
            self.notes += writer.finish_build(self.build_codes[purpose])
        if purpose == "exam":
            provider = next((w for w in writers if isinstance(w, AnswerBoxProvider)), None)
            record.add_answer_boxes(
                provider.boxes if provider else read_previous_answer_boxes(self.directory, sheets)
            )

    def commit_build(self, manifest_data: dict[str, Any]) -> BuildResult:
        """Archive the replaced records, commit the staged files, and return the result."""
        diff, output_directory = self.diff, self.options.output_directory
        archive_names = diff.get_archive_paths(self.plan.version_sets.keys())
        if diff.sheets:
            manifest_data = manifest_data | build_cache_manifest_data(
                self.plan.cache_key, diff.sheets
            )
        files = self.directory.commit_files(
            diff.get_stale_file_policy, archive_names, manifest_data
        )
        archived_name = archive_names.get(OutputPaths.RECORD)
        first_purpose = next(iter(self.plan.version_sets))
        return BuildResult(
            output_directory=output_directory,
            build=self.build_codes[first_purpose],
            version_count=self.plan.version_sets[first_purpose].version_count,
            files=tuple(files),
            backup_paths=tuple(self.directory.displaced_user_files),
            changed_ids=tuple(sheet.id for sheet in diff.changed_sheets),
            new_ids=tuple(sheet.id for sheet in diff.new_sheets),
            archived_record=output_directory / archived_name if archived_name else None,
            messages=(*diff.describe_changes(archive_names), *self.notes),
        )


def write_build(
    options: BuildOutputOptions,
    plan: BuildPlan,
    create_plan: Callable[[], BuildPlan],
    manifest_data: dict[str, Any] | None = None,
    withdrawn_banks: Collection[str] = (),
) -> BuildResult:
    """Build the versions of `plan`, write every format, and commit the output directory.

    `create_plan` recreates `plan` in a worker process. `withdrawn_banks` names the formats whose
    existing question banks reveal the sheets' answers.
    """
    with open_output_directory(options.output_directory) as directory:
        directories = BuildDirectories(options.output_directory, directory.scratch_directory)
        with closing(
            build_versions(plan, create_plan, options.formats, directories, options.cpu_count)
        ) as built_versions:
            stage = _OutputStage(options, plan, directory, built_versions, withdrawn_banks)
            for purpose in plan.version_sets:
                stage.write_version_set(purpose)
            return stage.commit_build(manifest_data or {})
