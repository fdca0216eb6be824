"""Import of manual edits to a gradebook's CSV files, before those files are overwritten."""

from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from probgen.errors import ProbgenError, format_count
from probgen.grading.decision_importer import DecisionImporter
from probgen.grading.edit_notes import (
    describe_ignored_grid_edits,
    describe_rescaling,
)
from probgen.grading.gradebook import Gradebook
from probgen.grading.matching.sheet_index import SheetIndex
from probgen.grading.submission_resolver import SubmissionResolver
from probgen.inputs.files import read_prefix
from probgen.inputs.responses.manual_grades import (
    parse_grade_grid,
    read_manual_grades,
)
from probgen.inputs.tabular.table import read_tables
from probgen.migrations.csv_grades import migrate_csv_grades, needs_csv_migration
from probgen.migrations.grade_history import MANIFEST_NOTE, load_or_migrate_history, rebuild_history
from probgen.model.gradebook_paths import GradebookPaths
from probgen.model.grading import EditedGradeRow, StudentResult
from probgen.writers.files.output_directory import OutputDirectory

MAX_HEADER_BYTES = 100_000


class CsvEditImporter:
    """An importer of manual edits to marks.csv and to-mark.csv, which also commits exports."""

    def __init__(
        self,
        directory: OutputDirectory,
        gradebook: Gradebook,
        sheet_index: SheetIndex,
        encoding: str | None,
    ) -> None:
        self.directory, self.sheet_index, self.encoding = directory, sheet_index, encoding
        self._gradebook = gradebook
        self._history = load_or_migrate_history(gradebook, directory.previous_notes)
        self.notes: list[str] = []
        self._outdated_paths: list[Path] = []

    def import_edits(self, importer: DecisionImporter) -> list[EditedGradeRow]:
        """Import the edited cells of marks.csv, and return the rows of to-mark.csv.

        The cells must be imported before new answers are added. The rows can be imported later,
        since each row identifies the answer that it grades.
        """
        gradebook_directory, gradebook = self.directory.root_directory, self._gradebook
        if needs_csv_migration(self.directory, gradebook):
            self._outdated_paths = migrate_csv_grades(self.directory, gradebook, self.sheet_index)
            return []
        try:
            tables = (
                read_tables(gradebook_directory / GradebookPaths.GRADES, self.encoding)
                if self._has_edits(GradebookPaths.GRADES)
                else []
            )
            grid = parse_grade_grid(tables[0], self.sheet_index.labels) if tables else None
            has_rows = self._has_edits(GradebookPaths.MANUAL_GRADING)
            rows = (
                read_manual_grades(
                    gradebook_directory / GradebookPaths.MANUAL_GRADING, self.encoding
                )
                if has_rows
                else []
            )
        except ProbgenError as error:
            raise error.wrap_message(
                "{message} Or move the file elsewhere, and it is written again with every mark "
                "that has been entered.",
            ) from None
        if grid:
            resolver = SubmissionResolver.from_gradebook(self.sheet_index, gradebook)
            if not self._history.versions:
                grid = rebuild_history(self._history, grid, gradebook, resolver)
            importer.notes += describe_ignored_grid_edits(self._history, grid)
            # No reply has been entered since the file was written, so the current maximum applies.
            cells = self._history.iter_changed_cells(grid)
            importer.import_rows(
                (replace(cell, max_points=cell.max_points or None) for cell in cells), resolver
            )
        return rows

    def _has_edits(self, name: str) -> bool:
        """Return whether the file `name` was edited, and has more than a header line."""
        if not self.directory.is_edited(name):
            return False
        return (
            len(read_prefix(self.directory.root_directory / name, MAX_HEADER_BYTES).splitlines())
            > 1
        )

    def describe_rescaling(self, student_results: Sequence[StudentResult]) -> list[str]:
        """Return notes on rescaled grades. This must be called before `commit_exports`."""
        return list(describe_rescaling(self._history, student_results))

    def commit_exports(self, student_results: Sequence[StudentResult]) -> list[Path]:
        """Save the grade history, commit the staged files, and return their paths."""
        directory = self.directory
        self._history.add_revision(
            student_results, directory.stage_file(GradebookPaths.GRADES).stat().st_mtime
        )
        self._history.save_to_gradebook(self._gradebook)
        names = (
            path.relative_to(directory.root_directory).as_posix() for path in self._outdated_paths
        )
        archive = {
            name: f"{directory.set_aside_prefix}/{name}"
            for name in names
            if GradebookPaths.is_exported_file(name)
        }
        files = directory.commit_files(
            lambda name: "replace" if GradebookPaths.is_exported_file(name) else "keep",
            archive,
            {MANIFEST_NOTE: {}},
        )
        if backup_count := len(directory.displaced_user_files) + len(archive):
            backup_directory = directory.root_directory / directory.set_aside_prefix
            self.notes.append(
                f"A copy of what you had edited ({format_count(backup_count, 'file')}) is in "
                f"{backup_directory}"
            )
        return files
