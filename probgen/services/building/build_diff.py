"""Comparison of a build with the earlier builds in its output directory."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath

from probgen.errors import ProbgenError, format_count, format_list
from probgen.inputs.record import list_archived_records, read_record
from probgen.model.name_matching import compute_name_key
from probgen.model.output_paths import OutputPaths
from probgen.model.record import Box, Purpose
from probgen.writers.files.filenames import make_file_stem
from probgen.writers.files.output_directory import OutputDirectory, StaleFilePolicy
from probgen.writers.files.record import VersionSummary, compute_key_hash
from probgen.writers.registry import FORMATS, list_formats_of_kind

SHEET_FORMATS = list_formats_of_kind("sheets")
MAX_LISTED_NAMES = 200
PRACTICE_PREFIX = f"{OutputPaths.PRACTICE}/"


def _read_sheet_summaries(path: Path) -> tuple[str, list[VersionSummary]]:
    """Return a record's build code and sheet summaries, or ("", []) if it is unreadable."""
    with suppress(ProbgenError):
        record = read_record(path)
        return record.code, [
            VersionSummary(stub.id, stub.name, stub.code, compute_key_hash(stub.problems), [])
            for stub in record.iter_stubs()
        ]
    return "", []


def read_previous_answer_boxes(
    directory: OutputDirectory, sheets: Sequence[VersionSummary]
) -> dict[str, list[tuple[Box, ...]]]:
    """Return the answer boxes of the unchanged sheets in the previous record, by version id.

    A build that typesets no PDF reuses these.
    """
    codes = {sheet.code for sheet in sheets}
    with suppress(ProbgenError):
        record = read_record(OutputPaths(directory.root_directory).record_path)
        if b'"boxes":' in record.content:
            return {
                version.id: [part.boxes for problem in version.problems for part in problem.parts]
                for version in record.iter_versions()
                if version.code in codes
            }
    return {}


def _list_output_path_prefixes(formats: Iterable[str]) -> list[str]:
    return [output.path_prefix for name in formats for output in FORMATS[name].outputs]


def _format_recipient_names(sheets: Sequence[VersionSummary]) -> str:
    return format_list(
        (f"{sheet.name} ({sheet.id})" if sheet.name else sheet.id for sheet in sheets),
        MAX_LISTED_NAMES,
    )


class BuildDiff:
    """The sheets that a build adds or changes, and its effect on the existing files."""

    def __init__(
        self,
        directory: OutputDirectory,
        formats: Collection[str],
        sheets: Sequence[VersionSummary],
        withdrawn_banks: Collection[str],
    ) -> None:
        """Compare `sheets` with the existing records. `sheets` is empty in an LMS-only build."""
        self.directory, self.formats, self.sheets = directory, formats, sheets
        self.withdrawn_paths = list(
            filter(directory.has_previous_file, _list_output_path_prefixes(withdrawn_banks))
        )
        teacher_directory = OutputPaths(directory.root_directory).teacher_directory
        self.previous_build_code, previous_sheets = (
            _read_sheet_summaries(teacher_directory / OutputPaths.RECORD_FILE_NAME)
            if sheets
            else ("", [])
        )
        self.is_unchanged = [sheet[:4] for sheet in previous_sheets] == [
            sheet[:4] for sheet in sheets
        ]
        self.previous_by_id = {sheet.id: sheet for sheet in previous_sheets}
        issued, names = (
            dict(self.previous_by_id),
            {compute_name_key(sheet.name) for sheet in previous_sheets if sheet.name},
        )
        # A trial run of a few versions must not make the others seem new.
        for path in list_archived_records(teacher_directory):
            if all(sheet.id in issued for sheet in sheets):
                break
            _, archived_sheets = _read_sheet_summaries(path)
            issued = {sheet.id: sheet for sheet in archived_sheets} | issued
            names.update(compute_name_key(sheet.name) for sheet in archived_sheets if sheet.name)
        self.is_first_build = not issued
        # A student keeps their name, but not their numbers, when a new roster gives them an id.
        names -= {
            compute_name_key(sheet.name) for sheet in sheets if sheet.name and sheet.id in issued
        }
        reissued = [
            sheet
            for sheet in sheets
            if sheet.id in issued or (sheet.name and compute_name_key(sheet.name) in names)
        ]
        unchanged_ids = {
            sheet.id
            for sheet in reissued
            if sheet.id in issued and issued[sheet.id].code == sheet.code
        }
        self.changed_sheets = [sheet for sheet in reissued if sheet.id not in unchanged_ids]
        self.rekeyed_sheets = [
            sheet
            for sheet in reissued
            if sheet.id in unchanged_ids and issued[sheet.id].key_hash != sheet.key_hash
        ]
        reissued_ids = {sheet.id for sheet in reissued}
        self.new_sheets = [sheet for sheet in sheets if sheet.id not in reissued_ids]
        self._valid_files = set(self._iter_up_to_date_files())

    def _iter_up_to_date_files(self) -> Iterator[str]:
        for sheet in self.sheets:
            if (previous := self.previous_by_id.get(sheet.id)) and previous.code == sheet.code:
                stem = make_file_stem(sheet.id)
                yield from (f"{OutputPaths.STUDENTS}/{name}" for name in sheet.data_files)
                yield from (f"{OutputPaths.STUDENTS}/{stem}.{suffix}" for suffix in SHEET_FORMATS)
                if previous.key_hash == sheet.key_hash:
                    yield from (f"{OutputPaths.KEYS}/{stem}.{suffix}" for suffix in SHEET_FORMATS)

    def get_stale_file_policy(self, name: str) -> StaleFilePolicy:
        """Return the policy for the file `name`, which only an earlier build wrote."""
        has_sheets = not set(self.formats).isdisjoint(SHEET_FORMATS)
        if name.startswith(tuple(self.withdrawn_paths)):
            return "set_aside"
        if name.startswith(OutputPaths.PRIVATE):
            is_unchanged = self.is_unchanged or not self.sheets
            return (
                "keep"
                if is_unchanged and not self.directory.has_staged_file(OutputPaths.PRIVATE)
                else "replace"
            )
        if name.startswith(PRACTICE_PREFIX):
            return "replace" if self.directory.has_staged_file(PRACTICE_PREFIX) else "keep"
        for prefixes in (
            tuple(_list_output_path_prefixes([bank])) for bank in list_formats_of_kind("bank")
        ):
            if name.startswith(prefixes) and self.directory.has_staged_file(prefixes[0]):
                return "replace"
        if not self.sheets:
            return "keep"
        if name.startswith(OutputPaths.ENTRY_GRID_STEM):
            is_stale = has_sheets or not self.is_unchanged
            return "replace" if is_stale and not self.directory.is_edited(name) else "keep"
        if owning_formats := [
            format_name
            for format_name in SHEET_FORMATS
            if name.startswith(tuple(_list_output_path_prefixes([format_name])))
        ]:
            is_requested, is_valid = owning_formats[0] in self.formats, self.is_unchanged
        elif name.startswith((f"{OutputPaths.STUDENTS}/", f"{OutputPaths.KEYS}/")):
            suffix = PurePosixPath(name).suffix[1:]
            is_requested = suffix in self.formats
            is_valid = name in self._valid_files
        else:
            return "keep"
        return "replace" if is_requested else "keep" if is_valid else "set_aside"

    def get_archive_paths(self, purposes: Collection[Purpose]) -> dict[str, str]:
        """Return a mapping from the name of each replaced record to its archive path."""
        archive_paths = {}
        for purpose in purposes:
            name = OutputPaths.get_record_name(purpose)
            path = self.directory.root_directory / name
            if path.is_file() and not self.directory.is_identical_to_staged(name):
                with suppress(ProbgenError):  # A corrupt record is backed up as an edited file.
                    code = (purpose == "exam" and self.previous_build_code) or read_record(
                        path
                    ).code
                    preferred_path = OutputPaths.get_archived_record_name(purpose, code)
                    archive_paths[name] = self.directory.find_unused_name(
                        preferred_path, identical_file=path
                    )
        return archive_paths

    def describe_changes(self, archive_paths: Mapping[str, str]) -> Iterator[str]:
        """Yield notes on the sheets to print, and on archived, outdated and moved files."""
        if self.sheets and not self.is_first_build:
            yield from self._describe_sheets_to_print()
        if archived_name := archive_paths.get(OutputPaths.RECORD):
            yield (
                f"Every earlier sheet can still be marked. The last record is now {archived_name}."
            )
        if self.withdrawn_paths:
            yield (
                f"Solutions in the earlier {format_list(self.withdrawn_paths)} answer these "
                "sheets. If you have imported it, hide it from students, and build and import it "
                "again."
            )
        outdated_paths = _list_output_path_prefixes(
            bank for bank in list_formats_of_kind("bank") if bank not in self.formats
        )
        if not self.directory.has_staged_file(PRACTICE_PREFIX):
            outdated_paths.append(PRACTICE_PREFIX)
        outdated_paths = [name for name in outdated_paths if self.directory.has_previous_file(name)]
        if outdated_paths and (self.changed_sheets or self.rekeyed_sheets):
            yield (
                "Left as an earlier build made them, without these changes: "
                f"{format_list(outdated_paths)}."
            )
        if moved_paths := self.directory.displaced_stale_files:
            suffixes = format_list(sorted({path.suffix for path in moved_paths if path.suffix}))
            yield (
                f"{format_count(len(moved_paths), 'file')} ({suffixes}) no longer matched the "
                f"exam, and went to {self.directory.set_aside_prefix}. "
                "Build those formats again if you need them."
            )

    def _describe_sheets_to_print(self) -> Iterator[str]:
        if not self.changed_sheets:
            yield "No sheet has changed since it was last built, so none needs printing again."
        elif len(self.changed_sheets) == len(self.sheets):
            yield "Every sheet has changed. Print them all again."
        else:
            names = _format_recipient_names(self.changed_sheets)
            yield f"These sheets have changed, so print them again: {names}."
        if self.new_sheets:
            names = _format_recipient_names(self.new_sheets)
            yield f"These sheets are new, so print them: {names}."
        if self.rekeyed_sheets:
            names = _format_recipient_names(self.rekeyed_sheets)
            yield f"These sheets are the same, but their keys have changed: {names}."
