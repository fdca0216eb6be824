"""Imports the grades of a directory that has CSV exports and feedback pages, but no database."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from probgen.errors import prepend_error_location
from probgen.grading.decision_importer import parse_points
from probgen.grading.decisions import GradeDecision
from probgen.grading.gradebook import Gradebook
from probgen.grading.matching.attempts import normalize_answer
from probgen.grading.matching.sheet_index import SheetIndex
from probgen.grading.results import compute_answer_only_hash
from probgen.grading.submission_resolver import SubmissionResolver
from probgen.inputs.responses.manual_grades import parse_grade_grid, read_manual_grades
from probgen.inputs.tabular.table import read_tables
from probgen.migrations.decisions import MigratedTarget
from probgen.model.gradebook_paths import GradebookPaths
from probgen.model.grading import MAX_QUOTED_LENGTH, EditedGradeRow
from probgen.model.name_matching import compute_id_keys
from probgen.writers.files.filenames import make_file_stem
from probgen.writers.files.output_directory import OutputDirectory


def needs_csv_migration(directory: OutputDirectory, gradebook: Gradebook) -> bool:
    """Return whether `directory` had a marks.csv before `gradebook` was created."""
    return gradebook.is_new and directory.has_previous_file(GradebookPaths.GRADES)


def migrate_csv_grades(
    directory: OutputDirectory, gradebook: Gradebook, sheet_index: SheetIndex
) -> list[Path]:
    """Add the grades in `directory` to `gradebook`, and return the old files' paths.

    Grades for a build that is not in `sheet_index` belong to another exam, and are skipped.
    """
    root_directory = directory.root_directory
    feedback_paths = sorted((root_directory / GradebookPaths.FEEDBACK).glob("*.html"))
    if build_code := _find_build_code(feedback_paths, sheet_index):
        resolver = SubmissionResolver(sheet_index, (), ())
        for row, target_hash in _iter_grades(directory, feedback_paths):
            with prepend_error_location(row.location):
                points = parse_points(row.value)
            resolved = resolver.find_submission(row.student)
            gradebook.add_decision(
                GradeDecision(
                    student=row.student,
                    key=resolved.decision_key if resolved else "",
                    label=row.label,
                    target_hash=target_hash,
                    answer=(row.answer or "")[:MAX_QUOTED_LENGTH],
                    grade=points,
                    build_code=build_code,
                )
            )
    return [path for path in (*root_directory.glob("*.*"), *feedback_paths) if path.is_file()]


def _find_build_code(feedback_paths: Sequence[Path], sheet_index: SheetIndex) -> str:
    """Return the known build code in the first feedback page's footer, or "" if there is none."""
    if not feedback_paths:
        return ""
    footer = feedback_paths[0].read_text("utf-8", "replace").rpartition("<footer>")[2]
    codes = re.findall(r"\b[2-9A-Z]{6,7}\b", footer)
    return next(filter(sheet_index.find_sheets_by_code, codes), "")


def _iter_grades(
    directory: OutputDirectory, feedback_paths: Sequence[Path]
) -> Iterator[tuple[EditedGradeRow, str]]:
    """Yield each grade of to-mark.csv and then of marks.csv, with its target hash."""
    manual_grading_path = directory.root_directory / GradebookPaths.MANUAL_GRADING
    if manual_grading_path.exists():
        for row in read_manual_grades(manual_grading_path):
            if row.value or row.comment:
                yield row, compute_answer_only_hash(row.answer)
    feedback_pages = {}
    if directory.is_edited(GradebookPaths.GRADES):
        feedback_pages = {
            compute_id_keys(path.stem)[1]: path.read_text("utf-8", "replace")
            for path in feedback_paths
        }
    for cell in _iter_grid_cells(directory.root_directory / GradebookPaths.GRADES):
        is_edited = _is_cell_edited(cell, feedback_pages)
        yield cell, (MigratedTarget.EDITED if is_edited else MigratedTarget.COMPUTED).value


def _iter_grid_cells(path: Path) -> Iterator[EditedGradeRow]:
    """Yield a grade row for each non-empty cell of the marks.csv file at `path`."""
    if not (grid := parse_grade_grid(read_tables(path)[0])):
        return
    file = str(path.resolve())
    for row in grid.rows:
        for label, grade in row.cells.items():
            if grade:
                yield EditedGradeRow(
                    file=file, location=row.location, student=row.student, label=label, value=grade
                )


def _is_cell_edited(cell: EditedGradeRow, feedback_pages: Mapping[str, str]) -> bool:
    """Return whether `cell` differs from the grade on the student's feedback page."""
    feedback_page = feedback_pages.get(compute_id_keys(make_file_stem(cell.student))[1], "")
    pattern = rf'(?s)<strong>{cell.label}</strong>.*?<p class="verdict[^>]*>([^<\s]*)'
    match = re.search(pattern, feedback_page)
    return bool(match and normalize_answer(match[1]) != normalize_answer(cell.value))
