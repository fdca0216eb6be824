"""The status of an exam's output on disk: its files, its issued papers and its grades."""

import io
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Literal

from msgspec import Struct, field

from probgen.errors import ErrorCode, ProbgenError
from probgen.grading.empty_problems import list_empty_problems
from probgen.inputs.exam.dependencies import compute_source_hash
from probgen.inputs.record import list_record_paths, read_record
from probgen.model.codes import compute_hash_code, normalize_code
from probgen.model.gradebook_paths import GradebookPaths
from probgen.model.grading import CLASS_REVIEW_KINDS, UnenteredProblem
from probgen.model.output_paths import OutputPaths
from probgen.services.building.planning import INPUT_HASHES_KEY
from probgen.services.editor.attachments import get_file_revision
from probgen.services.editor.downloads import (
    GRID_LABEL,
    REPRINT_DOWNLOADS,
    TEACHER_FILES_DOWNLOAD,
    DownloadSpec,
    iter_format_downloads,
    iter_grade_downloads,
)
from probgen.services.editor.field_errors import WebMessageFormatter
from probgen.services.editor.toml_document import read_toml_document
from probgen.services.grading.gradebook_directory import (
    describe_output_directory_rename,
    require_database,
    require_output_directory,
)
from probgen.services.grading.moodle_import import find_bank_record, is_bank_only
from probgen.services.grading.paper_choice import (
    PaperChoice,
    build_entry_grid_csv,
    read_paper_choice,
)
from probgen.services.grading_session import GradeTable, GradingSession
from probgen.writers.files.output_directory import read_manifest_notes
from probgen.writers.grades.grading_views import ReviewItemView
from probgen.writers.registry import FORMATS

OutputStatus = Literal["none", "current", "stale", "unknown", "foreign"]
"""The state of a format's files. "foreign" ones have another seed, and are not offered."""


class FormatStatus(Struct):
    """The status and download labels of one output format."""

    format: str
    title: str
    status: OutputStatus
    downloads: list[str]


class PaperSummary(Struct):
    """A build's code, title, seed hash, time and sheets, for the list of issued papers."""

    code: str
    title: str
    seed_hash: str = field(name="seed")
    build_time: float = field(name="made")
    sheets: list[tuple[str, str, str]]
    """The sheet code, version id and student name of each sheet."""


class BuildOverview(Struct):
    """The format statuses, downloads and issued papers that the build view displays."""

    formats: list[FormatStatus]
    other_downloads: list[str] = field(name="others")
    papers: list[PaperSummary]


class GradesOverview(Struct):
    """The grade table, downloads, warnings and review items that the grades view displays."""

    is_built: bool
    has_two_gradebooks: bool = field(name="has_two_books")
    """Whether there are separate gradebooks for sheets and for Moodle."""
    downloads: list[str]
    notices: list[str] = []
    """Warnings about a missing database or a renamed output directory."""
    grid_downloads: list[str] = field(default_factory=list, name="grid")
    paper_choice: PaperChoice | None = None
    table: GradeTable | None = None
    class_review_items: list[ReviewItemView] = field(default_factory=list, name="class_queries")
    """The unresolved review items that apply to the whole class."""
    empty_problems: list[UnenteredProblem] = []


@lru_cache(maxsize=256)
def _read_paper_summary(path: Path, _: object) -> PaperSummary:
    record = read_record(path)
    sheets = [(stub.code, stub.id, stub.name or "") for stub in record.iter_stubs()]
    return PaperSummary(
        record.code,
        record.exam.title,
        compute_hash_code(record.seed, length=10),
        path.stat().st_mtime,
        sheets,
    )


class ExamOutputs:
    """A read-only view of the output and gradebook directories of an exam."""

    def __init__(self, exam_path: Path, output_directory: Path, session: GradingSession) -> None:
        self.exam_path, self.output_directory, self.session = exam_path, output_directory, session
        self.gradebook_directory = session.gradebook_directory

    def get_revision(self) -> object:
        """Return a token that changes when the manifest, gradebook or grade CSV files change."""
        paths = (
            OutputPaths(self.output_directory).manifest_path,
            *(
                self.gradebook_directory / name
                for name in (
                    GradebookPaths.DATABASE,
                    GradebookPaths.GRADES,
                    GradebookPaths.MANUAL_GRADING,
                )
            ),
        )
        return list(map(get_file_revision, paths))

    def list_papers(self) -> list[PaperSummary]:
        """Return a summary of each readable record, newest first."""
        if not self.output_directory.exists():
            return []
        papers_by_code: dict[str, PaperSummary] = {}
        with suppress(ProbgenError):
            for path in list_record_paths(self.output_directory):
                with suppress(ProbgenError):
                    paper = _read_paper_summary(path, get_file_revision(path))
                    papers_by_code.setdefault(paper.code, paper)
        return list(papers_by_code.values())

    @property
    def is_built(self) -> bool:
        """Whether the directory has a record of sheets or of a question bank."""
        return bool(self.list_papers()) or is_bank_only(self.output_directory)

    def _compute_seed_hash(self) -> str:
        with suppress(ProbgenError):
            return compute_hash_code(
                str(read_toml_document(self.exam_path).get_value(None, "seed")), length=10
            )
        return ""

    def _get_format_statuses(self) -> dict[str, OutputStatus]:
        input_hashes, seed_hash, exam_hash = (
            read_manifest_notes(self.output_directory).get(INPUT_HASHES_KEY, {}),
            self._compute_seed_hash(),
            "",
        )
        with suppress(ProbgenError):
            exam_hash = compute_source_hash(self.exam_path)
        newest_seed_hash = next((paper.seed_hash for paper in self.list_papers()), seed_hash)
        statuses: dict[str, OutputStatus] = {}
        for name, output_format in FORMATS.items():
            built_seed_hash, built_hash = input_hashes.get(name, (newest_seed_hash, None))
            if not _filter_existing_downloads(
                iter_format_downloads(output_format), self.output_directory
            ) or (built_hash is None and output_format.kind == "record"):
                statuses[name] = "none"
            elif seed_hash and built_seed_hash != seed_hash:
                statuses[name] = "foreign"
            elif built_hash is None:
                statuses[name] = "unknown"
            else:
                statuses[name] = "current" if built_hash == exam_hash else "stale"
        return statuses

    def _list_available_downloads(self) -> dict[str, list[DownloadSpec]]:
        statuses = self._get_format_statuses()
        usable = [name for name, status in statuses.items() if status not in ("none", "foreign")]
        combined = [TEACHER_FILES_DOWNLOAD] if usable and "foreign" not in statuses.values() else []
        return {
            name: _filter_existing_downloads(
                iter_format_downloads(FORMATS[name]), self.output_directory
            )
            for name in usable
        } | {"": combined}

    def get_build_overview(self) -> BuildOverview:
        """Return the status and downloads of each format, and the issued papers."""
        labels = {
            name: [download.label for download in downloads]
            for name, downloads in self._list_available_downloads().items()
        }
        formats = [
            FormatStatus(name, FORMATS[name].title, status, labels.get(name, []))
            for name, status in self._get_format_statuses().items()
        ]
        formats.sort(key=lambda row: FORMATS[row.format].kind == "record")
        return BuildOverview(formats, labels[""], self.list_papers())

    def get_grades_overview(self) -> GradesOverview:
        """Return the grade table, with its downloads, warnings and review items."""
        has_two_gradebooks = bool(find_bank_record(self.output_directory)) and not is_bank_only(
            self.output_directory
        )
        downloads = [
            download.label
            for download in _filter_existing_downloads(
                iter_grade_downloads(self.gradebook_directory), self.gradebook_directory
            )
        ]
        overview = GradesOverview(self.is_built, has_two_gradebooks, downloads)
        try:
            require_output_directory(self.output_directory)
            require_database(self.gradebook_directory)
        except ProbgenError as error:
            overview.notices.append(
                WebMessageFormatter(self.exam_path.parent).format_sentence(error)
            )
            return overview
        if (self.gradebook_directory / GradebookPaths.DATABASE).exists():
            overview.table = self.session.get_grade_table()
            review_items = self.session.get_overview().review_items
            overview.class_review_items = [
                item for item in review_items if item.kind in CLASS_REVIEW_KINDS and not item.reply
            ]
            overview.empty_problems = list_empty_problems(self.session.student_results.values())
        if self.session.record == self.output_directory and self.list_papers():
            overview.notices += describe_output_directory_rename(
                self.output_directory, self.gradebook_directory
            )
            overview.paper_choice = choice = read_paper_choice(
                self.output_directory, self.gradebook_directory
            )
            if choice.selection or not choice.options:
                overview.grid_downloads.append(GRID_LABEL)
        return overview

    def get_reprint_directory(self, code: str) -> Path:
        """Return the output directory for a reprint of `code`."""
        return self.output_directory.with_name(f"reprint-{normalize_code(code)}")

    def get_download(self, category: str, label: str) -> tuple[Path | io.BytesIO, str]:
        """Return the content and file name of the download with `label`.

        `category` is "build", "marks", or the code of a reprint.
        """
        names = {
            student_id: name
            for paper in self.list_papers()[:1]
            for _, student_id, name in paper.sheets
        }
        if (category, label) == ("build", GRID_LABEL):
            return io.BytesIO(
                build_entry_grid_csv(self.output_directory, self.gradebook_directory)
            ), f"{self.output_directory.name}-entry.csv"
        if category == "build":
            directory, candidates = (
                self.output_directory,
                [d for group in self._list_available_downloads().values() for d in group],
            )
        elif category == "marks":
            directory, candidates = (
                self.gradebook_directory,
                list(iter_grade_downloads(self.gradebook_directory)),
            )
            with suppress(ProbgenError):  # The files remain available without the database.
                require_database(self.gradebook_directory)
                names = {row.id: row.name for row in self.session.get_grade_table().rows}
        else:
            directory, candidates = self.get_reprint_directory(category), list(REPRINT_DOWNLOADS)
        for download in _filter_existing_downloads(
            (download for download in candidates if download.label == label), directory
        ):
            return download.get_content(directory, names), download.get_file_name(
                directory
            ).replace("-marks-marks", "-marks")
        raise ProbgenError("that file is no longer there. Build it again.", ErrorCode.MISSING_FILE)


def _filter_existing_downloads(
    downloads: Iterable[DownloadSpec], directory: Path
) -> list[DownloadSpec]:
    return [download for download in downloads if any(directory.glob(download.pattern))]
