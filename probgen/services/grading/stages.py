"""The stages of a grading run that follow the reading of its inputs, in order."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from textwrap import shorten
from typing import TYPE_CHECKING

from probgen.errors import (
    Message,
    ProbgenError,
    format_list,
)
from probgen.grading.assistants.importer import AssistantFileImporter
from probgen.grading.decision_importer import DecisionImporter
from probgen.grading.empty_problems import create_blank_decisions
from probgen.grading.gradebook import Gradebook
from probgen.grading.matching.sheet_index import SheetIndex
from probgen.grading.reporting.class_report import build_class_report
from probgen.grading.results import compute_student_result
from probgen.grading.rubrics.rebuild_notes import describe_outdated_rules
from probgen.grading.submission_resolver import SubmissionResolver
from probgen.inputs.responses.reader import ResponseCollection
from probgen.model.gradebook_paths import GradebookPaths
from probgen.model.grading import (
    EditedGradeRow,
    ReviewItem,
    ReviewItemKind,
    StudentResult,
    find_review_kind,
)
from probgen.model.plain_text import to_plain_text
from probgen.services.grading.csv_edits import CsvEditImporter
from probgen.services.grading.exam_checks import require_answers_from_single_exam, require_same_exam
from probgen.services.grading.feedback_export import FeedbackExporter
from probgen.services.grading.gradebook_directory import (
    describe_gradebook_name_mismatches,
    get_csv_modification_times,
    increment_run_counter,
)
from probgen.services.grading.input_files import GradingInputs, GradingRequest
from probgen.services.grading.page_images import (
    describe_missing_page_images,
    find_pages_without_image,
)
from probgen.services.grading.paper_choice import stage_entry_grid
from probgen.services.progress import ProgressCallback
from probgen.writers.files.output_directory import OutputDirectory
from probgen.writers.grades.exports import (
    write_grade_exports,
)

if TYPE_CHECKING:
    from probgen.services.grading.scan_import import ScanImporter


logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class ImportResult:
    """The state of the gradebook after a run's inputs are added, before the commit."""

    resolver: SubmissionResolver
    scan_importer: "ScanImporter | None"
    batch_number: int
    """The number that the run's batch has, if it added one."""
    notes: list[str | Message]
    assistant_importer: AssistantFileImporter


@dataclass(frozen=True)
class ClassGrades:
    """Every student's grades, and every review item."""

    resolver: SubmissionResolver
    student_results: tuple[StudentResult, ...]
    review_items: list[ReviewItem]


@dataclass(frozen=True, kw_only=True)
class ExportResult:
    """The exported files, with the rejections, absent students and notes of the export."""

    files: list[Path]
    grid_path: Path | None
    rejections: list[str | Message]
    absent_students: list[str]
    notes: list[str]


def prepare_gradebook(
    request: GradingRequest, inputs: GradingInputs, gradebook: Gradebook
) -> list[str | Message]:
    """Validate `gradebook`, increment its run counter, and return warnings on its state.

    Raises ProbgenError if `gradebook` belongs to another exam.
    """
    require_same_exam(gradebook, inputs.sheet_index, inputs.output_hashes)
    warnings: list[str | Message] = [*increment_run_counter(gradebook, inputs.directory)]
    if not request.gradebook_directory:
        warnings += describe_gradebook_name_mismatches(
            request.record, gradebook, inputs.sheet_index
        )
    return warnings


def import_inputs(
    inputs: GradingInputs,
    gradebook: Gradebook,
    csv_edits: CsvEditImporter,
    progress: ProgressCallback | None,
) -> ImportResult:
    """Add the CSV edits, scans, submissions and grades to `gradebook`, without committing."""
    responses, sheet_index = inputs.responses, inputs.sheet_index
    gradebook.lost_page_ids = {
        page.id for page in find_pages_without_image(gradebook.directory, gradebook.pages)
    }
    importer, batch_number = DecisionImporter(gradebook), gradebook.last_batch_number + 1
    rows = [*csv_edits.import_edits(importer), *inputs.grade_rows]
    scan_importer = None
    if responses.scans:
        scan_importer = _import_scans(responses, inputs.directory, sheet_index, gradebook, progress)
    if scan_importer:
        gradebook.lost_page_ids = scan_importer.lost_ids
    new_pages = scan_importer.new_pages if scan_importer else ()
    logger.info(
        "Adding %d submissions, %d pages and %d grade rows",
        len(responses.submissions),
        len(new_pages),
        len(rows),
    )
    gradebook.add_batch(sheet_index.sources, responses.submissions, inputs.build_code, new_pages)
    assistant_importer = AssistantFileImporter(gradebook)
    assistant_importer.import_files(responses.assistant_files)
    responses.notes += assistant_importer.rejections
    resolver = _import_decisions(importer, sheet_index, rows)
    require_answers_from_single_exam(resolver, gradebook.directory)
    return ImportResult(resolver, scan_importer, batch_number, importer.notes, assistant_importer)


def _import_scans(
    responses: ResponseCollection,
    directory: OutputDirectory,
    sheet_index: SheetIndex,
    gradebook: Gradebook,
    progress: ProgressCallback | None,
) -> "ScanImporter | None":
    try:
        from probgen.services.grading.scan_import import ScanImporter  # needs the scan extra

        scan_importer = ScanImporter(directory, sheet_index, gradebook.pages)
        scan_importer.read_files(responses.scans, progress)
    except ProbgenError as error:
        if not (responses.submissions or responses.grade_rows or responses.assistant_files):
            raise
        # An unreadable image must not block the other answers and grades.
        responses.notes.append(f"{error} No picture or PDF was read.")
        return None
    return scan_importer


def _import_decisions(
    importer: DecisionImporter, sheet_index: SheetIndex, rows: Sequence[EditedGradeRow]
) -> SubmissionResolver:
    """Import `rows` as decisions, and return the updated resolver.

    Review items come first, since they determine the student and sheet of each grade.
    """
    gradebook = importer.gradebook
    resolver = SubmissionResolver.from_gradebook(sheet_index, gradebook)
    for row_group in [
        *([row for row in rows if row.label == kind] for kind in ReviewItemKind),
        [row for row in rows if not find_review_kind(row.label)],
    ]:
        if importer.import_rows(row_group, resolver):
            resolver = SubmissionResolver.from_gradebook(sheet_index, gradebook)
    return resolver


def compute_grades(
    gradebook: Gradebook,
    resolver: SubmissionResolver,
    blank_selectors: Sequence[str],
    feedback: FeedbackExporter,
) -> ClassGrades:
    """Grade every submission, giving 0 to the empty problems that `blank_selectors` name.

    Each result is added to `feedback` as soon as it is computed.
    """
    if blank_selectors:
        batch_number = gradebook.last_batch_number
        for decision in create_blank_decisions(blank_selectors, resolver, batch_number):
            gradebook.add_decision(decision)
        resolver = SubmissionResolver.from_gradebook(resolver.sheet_index, gradebook)
    logger.info("Grading %d students", len(resolver.by_examinee))
    mistake_credit = gradebook.get_mistake_credit(resolver.sheet_index)
    results = []
    for resolved in resolver.by_examinee.values():
        results.append(compute_student_result(resolved, mistake_credit))
        feedback.add_result(results[-1], len(resolver.by_examinee))
    return ClassGrades(resolver, tuple(results), resolver.list_review_items(results))


def commit_gradebook(gradebook: Gradebook, imported: ImportResult, grades: ClassGrades) -> None:
    """Store the page images, the rows to be exported and the records in use, and commit.

    This precedes the exports, so that a file locked by Excel loses no data.
    """
    if imported.scan_importer:
        imported.scan_importer.commit_images()
    gradebook.record_exported_rows(
        result.build_exported_row(part_grade)
        for result in grades.student_results
        for part_grade in result.marks
        if part_grade.is_manually_gradable
    )
    gradebook.record_exported_rows(item.exported_row for item in grades.review_items)
    sources = {
        sheet.source.record_hash: sheet.source
        for resolved in grades.resolver.by_examinee.values()
        for sheet in resolved.candidates
    }
    if gradebook.pages:
        # An earlier record may be the only one that has a scanned sheet's boxes.
        sources |= grades.resolver.sheet_index.sources
    for source in sources.values():
        gradebook.archive_record(source)
    gradebook.commit()


def describe_changes(
    inputs: GradingInputs, imported: ImportResult, grades: ClassGrades, csv_edits: CsvEditImporter
) -> Iterator[str | Message]:
    """Yield notes on what the run imported, ignored and replaced, in order of priority."""
    page_assigner = grades.resolver.submission_index.page_assigner
    yield from describe_missing_page_images(
        inputs.directory.root_directory, page_assigner.list_pages_in_use()
    )
    if imported.scan_importer:
        yield from imported.scan_importer.iter_notes()
    yield from csv_edits.describe_rescaling(grades.student_results)
    yield from describe_outdated_rules(grades.resolver)
    versions = (result.version for result in grades.student_results)
    if texts := inputs.sheet_index.list_superseded_prompts(versions):
        prompts = (f'"{shorten(to_plain_text(text), 50)}"' for text in texts)
        yield (
            "The newest build has reworded or left out these questions, so they keep the key that "
            f"they were printed with: {format_list(prompts, 5)}. To correct such a key, restore "
            "the question as it was printed, change only its answer, and build again. If the right "
            "answer was not among the printed options, set the marks by hand."
        )
    yield from inputs.notes
    yield from imported.assistant_importer.iter_notes(grades.resolver, grades.student_results)
    yield from imported.notes
    for resolved in grades.resolver.by_examinee.values():
        yield from resolved.describe_corrections(imported.batch_number)


def export_grades(
    inputs: GradingInputs,
    gradebook: Gradebook,
    grades: ClassGrades,
    csv_edits: CsvEditImporter,
    feedback: FeedbackExporter,
) -> ExportResult:
    """Write the CSV files, report, feedback and entry grid, and return the export result."""
    logger.info("Exporting the grades to %s", gradebook.directory)
    resolver, student_results = grades.resolver, grades.student_results
    rejections = [*inputs.responses.notes, *resolver.describe_excluded_submissions()]
    absent_students = list(map(str, resolver.iter_absent_examinees()))
    notes = write_grade_exports(
        feedback.views,
        inputs.sheet_index.newest_source.metadata,
        student_results,
        _collect_part_labels(inputs.sheet_index, student_results),
        grades.review_items,
        build_class_report(student_results, list(map(str, rejections)), absent_students),
        feedback.stage_pages,
    )
    grid_path = stage_entry_grid(
        inputs.directory, resolver.paper_index, resolver.paper_selection.build_code
    )
    files = csv_edits.commit_exports(student_results)
    gradebook.set_fact("written", value=gradebook.revision)
    gradebook.set_fact("saved", value=get_csv_modification_times(gradebook.directory))
    return ExportResult(
        files=_sort_exported_files(files, gradebook.directory),
        grid_path=grid_path,
        rejections=rejections,
        absent_students=absent_students,
        notes=[*notes, *csv_edits.notes],
    )


def _sort_exported_files(paths: Sequence[Path], gradebook_directory: Path) -> list[Path]:
    """Return `paths` in an order that does not depend on which of them were rewritten."""
    views = (GradebookPaths.FEEDBACK, GradebookPaths.RETURNED, GradebookPaths.REPORT)

    def get_sort_key(path: Path) -> tuple[int, str]:
        name = path.relative_to(gradebook_directory).parts[0]
        return (views.index(name), path.name) if name in views else (-1, "")

    return sorted(paths, key=get_sort_key)


def _collect_part_labels(
    sheet_index: SheetIndex, student_results: Sequence[StudentResult]
) -> set[str]:
    versions = [student.version for student in student_results] or [
        sheet_index.examinees[0].sheets[0].version
    ]
    return {
        part.label for version in versions for problem in version.problems for part in problem.parts
    }
