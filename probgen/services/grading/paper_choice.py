"""Selection of the paper that was distributed, and generation of its entry grid."""

from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from msgspec import Struct, field

from probgen.errors import ProbgenError
from probgen.grading.gradebook import find_archived_record_paths, open_gradebook
from probgen.grading.matching.papers import PaperIndex, get_paper_selection
from probgen.grading.matching.sheet_index import SheetIndex
from probgen.inputs.record import list_record_paths, read_record
from probgen.model.gradebook_paths import GradebookPaths
from probgen.model.grading import PaperCandidate
from probgen.writers.files.entry_grid import encode_entry_grid_csv
from probgen.writers.files.output_directory import OutputDirectory


class PaperChoice(Struct):
    """The issued papers that the instructor can select from, and the current selection."""

    options: list[PaperCandidate]
    """The selectable papers, or [] if the exam has only one."""
    selection: str = field(default="", name="reply")
    """A build code, `BY_CODE`, or empty."""


def read_paper_choice(output_directory: Path, gradebook_directory: Path) -> PaperChoice:
    """Return the papers and the current selection. The gradebook need not exist."""
    records = _stat_records(output_directory, gradebook_directory)
    if len(records) < 2:
        return PaperChoice([])
    build_code = _read_selected_build_code(gradebook_directory)
    return PaperChoice(_load_paper_index(records).list_candidate_papers(build_code), build_code)


def build_entry_grid_csv(output_directory: Path, gradebook_directory: Path) -> bytes:
    """Return the blank entry grid, as CSV, of the selected paper or else the latest build."""
    index = _load_paper_index(_stat_records(output_directory, gradebook_directory))
    return _format_paper_grid(index, _read_selected_build_code(gradebook_directory))


def stage_entry_grid(directory: OutputDirectory, index: PaperIndex, build_code: str) -> Path | None:
    """Stage the entry grid of the paper `build_code` in `directory`, and return its path.

    Return None if `build_code` selects no paper or the exam has only one paper. An edited grid
    is not overwritten.
    """
    paper = index.get_paper(build_code)
    if not paper or len(index.papers) < 2:
        return None
    name = GradebookPaths.get_entry_grid_name(paper.code)
    if not directory.is_edited(name):
        directory.stage_file(name).write_bytes(_format_paper_grid(index, build_code))
    return directory.root_directory / name


def _format_paper_grid(index: PaperIndex, build_code: str) -> bytes:
    """Return the entry grid of the paper `build_code` as CSV.

    A student without a sheet in that paper is listed with their sheet from the latest build.
    """
    sheet_index, paper = index.sheet_index, index.get_paper(build_code)
    sheet_by_examinee = {
        sheet.examinee: sheet
        for sheet in sheet_index.sheets.values()
        if sheet_index.newest_source.record_hash in sheet.record_hashes
    }
    if paper:
        sheet_by_examinee |= paper.sheets
    sheets = [
        sheet_by_examinee[examinee]
        for examinee in sheet_index.examinees
        if examinee in sheet_by_examinee
    ]
    rows = [[sheet.version.id, sheet.version.name or "", sheet.metadata.build] for sheet in sheets]
    return encode_entry_grid_csv(rows, {label for sheet in sheets for label in sheet.parts})


def _read_selected_build_code(gradebook_directory: Path) -> str:
    if not (gradebook_directory / GradebookPaths.DATABASE).exists():
        return ""
    with open_gradebook(gradebook_directory) as gradebook:
        return get_paper_selection(gradebook.batches, gradebook.decisions).build_code


def _stat_records(
    output_directory: Path, gradebook_directory: Path
) -> tuple[tuple[Path, int], ...]:
    """Return each record's path and modification time, the newest first."""
    paths = list_record_paths(output_directory)
    times = {path.stat().st_mtime_ns for path in paths}
    copies = find_archived_record_paths(gradebook_directory).values()
    paths += [path for path in copies if path.stat().st_mtime_ns not in times]
    return tuple((path, path.stat().st_mtime_ns) for path in paths)


@lru_cache(maxsize=1)
def _load_paper_index(records: Sequence[tuple[Path, int]]) -> PaperIndex:
    sheet_index = SheetIndex(read_record(path) for path, _ in records[:1])
    for path, _ in records[1:]:
        with suppress(ProbgenError):  # grading repairs a damaged copy, or reports it
            sheet_index.add_records([read_record(path)])
    return PaperIndex(sheet_index)
