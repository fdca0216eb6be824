"""The `probgen grade` command, which adds responses to the gradebook and exports grades."""

from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from probgen.errors import ErrorCode, Message, ProbgenError
from probgen.grading.empty_problems import list_empty_problems
from probgen.grading.gradebook import open_gradebook
from probgen.model.grading import (
    PaperCandidate,
    ReviewItem,
    ReviewItemKind,
    StudentResult,
    UnenteredProblem,
)
from probgen.services.assistants.progress import summarize_sharing
from probgen.services.grading import stages
from probgen.services.grading.cache_file import load_grading_cache, save_grading_cache
from probgen.services.grading.csv_edits import CsvEditImporter
from probgen.services.grading.feedback_export import FeedbackExporter
from probgen.services.grading.input_files import GradingRequest, open_inputs
from probgen.services.progress import ProgressCallback
from probgen.writers.grades.view_cache import ViewCache

PathsArgument = str | Path | Iterable[str | Path] | None


@dataclass(frozen=True)
class GradeResult:
    """The result of `probgen.grade`, which describes the whole gradebook after the run."""

    gradebook_directory: Path
    files: tuple[Path, ...]
    scripts: tuple[StudentResult, ...]
    rejections: tuple[str, ...]
    """The submissions and columns that were rejected, each with its reason."""
    rejection_messages: tuple[str | Message, ...]
    """The same rejections before formatting."""
    absent_students: tuple[str, ...]
    queries: tuple[ReviewItem, ...]
    """The review items that the instructor has not yet resolved."""
    notes: tuple[str, ...]
    """Warnings, and notes on the answers and grades that this run replaced."""
    note_messages: tuple[str | Message, ...]
    """The same notes before formatting, for a caller with its own `MessageFormatter`."""
    missing_pages: tuple[str, ...]
    """A description of the missing pages of each scanned submission."""
    papers: tuple[PaperCandidate, ...]
    """The exam's papers, newest first, if they differ. `build` selects one by its code."""
    grid: Path | None
    """The entry grid of the paper that was named as handed out."""
    empty_problems: tuple[UnenteredProblem, ...]
    """The problems that are pending because all their cells in a response row are empty."""

    @property
    def needs_paper(self) -> bool:
        """Whether grading is blocked until the `build` argument selects the distributed paper."""
        return any(item.kind is ReviewItemKind.PAPER for item in self.queries)

    @property
    def pending(self) -> int:
        """The number of answers in to-mark.csv that need manual grading."""
        return sum(
            part_grade.points is None for student in self.scripts for part_grade in student.marks
        )


def grade(
    record: str | Path,
    responses: PathsArgument = None,
    *,
    marks: PathsArgument = None,
    out: str | Path | None = None,
    build: str | None = None,
    blank: Iterable[str | int] | str | int = (),
    mistake_credit: float | None = None,
    encoding: str | None = None,
    progress: ProgressCallback | None = None,
) -> GradeResult:
    """Add responses, scans and manual grades to the gradebook, and export the grades.

    Args:
        record: The path of a record, or of a build's output directory.
        responses: The paths of tables, saved answers, scans, assistants' files, or directories.
        marks: The paths of files of manual grades, such as a completed to-mark.csv.
        out: The gradebook directory. The default is `<output directory>-marks`.
        build: The code of the paper that was handed out. The gradebook stores it.
        blank: The empty problems of response rows to grade as 0: "all", a problem number,
            or "<student>:<problem number>".
        mistake_credit: The fraction of the points, from 0 to 1, for a known mistake.
        encoding: The text encoding of the tables. By default it is detected.
        progress: A callback that receives the completed and total counts of scanned pages.

    Returns:
        Every student's grades, the written files, and the unresolved review items.

    Raises:
        ProbgenError: An argument or input file is invalid, or the gradebook belongs to
            another exam or has lost its database.
    """
    if mistake_credit is not None and not 0 <= mistake_credit <= 1:
        raise ProbgenError(
            "--mistake-credit cannot be {mistake_credit:g}. Give from 0 to 1.",
            ErrorCode.INVALID_VALUE,
            mistake_credit=mistake_credit,
        )
    request = GradingRequest(
        record=Path(record),
        response_paths=_to_path_list(responses),
        grade_paths=_to_path_list(marks),
        gradebook_directory=Path(out) if out else None,
        build=build,
        encoding=encoding,
    )
    blank_selectors = [str(blank)] if isinstance(blank, str | int) else list(map(str, blank))
    with (
        open_inputs(request) as inputs,
        open_gradebook(inputs.directory.root_directory) as gradebook,
        closing(
            FeedbackExporter(
                ViewCache(inputs.directory), inputs.sheet_index.newest_source.metadata.design
            )
        ) as feedback,
        load_grading_cache(gradebook.directory).activate_cache() as cache,
    ):
        if gradebook.is_new:
            feedback.prepare_worker(len(inputs.responses.submissions))
        # Warnings come first, because the summary truncates the notes.
        notes = stages.prepare_gradebook(request, inputs, gradebook)
        csv_edits = CsvEditImporter(inputs.directory, gradebook, inputs.sheet_index, encoding)
        imported = stages.import_inputs(inputs, gradebook, csv_edits, progress)
        if mistake_credit is not None:
            gradebook.set_mistake_credit(mistake_credit)
        grades = stages.compute_grades(gradebook, imported.resolver, blank_selectors, feedback)
        stages.commit_gradebook(gradebook, imported, grades)
        save_grading_cache(gradebook.directory, cache)
        notes += stages.describe_changes(inputs, imported, grades, csv_edits)
        if inputs.responses.assistant_files:
            notes += summarize_sharing(gradebook, grades.resolver, grades.student_results)
        exports = stages.export_grades(inputs, gradebook, grades, csv_edits, feedback)
    notes += exports.notes
    page_assigner = grades.resolver.submission_index.page_assigner
    return GradeResult(
        gradebook_directory=gradebook.directory,
        files=tuple(exports.files),
        scripts=grades.student_results,
        rejections=tuple(map(str, exports.rejections)),
        rejection_messages=tuple(exports.rejections),
        absent_students=tuple(exports.absent_students),
        queries=tuple(item for item in grades.review_items if not item.reply),
        notes=tuple(map(str, notes)),
        note_messages=tuple(notes),
        missing_pages=tuple(page_assigner.describe_missing_pages()),
        papers=tuple(grades.resolver.list_candidate_papers()),
        grid=exports.grid_path,
        empty_problems=tuple(list_empty_problems(grades.student_results)),
    )


def _to_path_list(value: PathsArgument) -> list[Path]:
    return [Path(value)] if isinstance(value, str | Path) else list(map(Path, value or ()))
