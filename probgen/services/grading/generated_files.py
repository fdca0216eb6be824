"""Detection of probgen's own output among the responses, by content and not by name.

Grades that the instructor corrected are imported. Other generated files are rejected with a
reason, so that no key or total is graded as a student's answers.
"""

import re
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from probgen.answer_kinds.registry import get_answer_kind
from probgen.engine.numeric.number_parser import parse_unambiguous_number
from probgen.engine.numeric.spreadsheet_dates import is_date_text
from probgen.errors import ErrorCode, PerInterfaceMessage, ProbgenError, format_list
from probgen.grading.edit_notes import describe_ignored_grid_edits
from probgen.grading.grade_changes import is_same_grade
from probgen.grading.grade_history import GradeHistory
from probgen.grading.gradebook import open_gradebook
from probgen.grading.matching.sheet_index import SheetIndex
from probgen.inputs.files import read_prefix
from probgen.inputs.record import find_teacher_directory
from probgen.inputs.responses.manual_grades import (
    GradeGrid,
    find_header,
    parse_grade_grid,
    parse_grade_rows,
)
from probgen.inputs.tabular.column_headers import parse_part_label
from probgen.inputs.tabular.table import InputRow, InputTable, read_tables, strip_text_guard
from probgen.migrations.grade_history import load_or_migrate_history
from probgen.model.codes import normalize_code
from probgen.model.gradebook_paths import GradebookPaths
from probgen.model.grading import EditedGradeRow, format_points
from probgen.model.name_matching import normalize_text
from probgen.model.output_paths import OutputPaths
from probgen.writers.files.manifest import hash_file, read_manifest
from probgen.writers.files.output_directory import read_manifest_notes
from probgen.writers.grades.exports import format_model_answer
from probgen.writers.grades.lms_export import is_total_header

_RECORD_START = re.compile(rb'(\xef\xbb\xbf)?\s*\{\s*"format"\s*:')
_TEACHER_FOOTER = re.compile(
    r"(Key to version|Marking key|Answers|Class report|Marked script)"
    r"(?: .*?)? [2-9A-Z]{6,7} Page \d+"
)
_GRADED_SCRIPT_DESCRIPTION = "a script that has already been marked"
_DESCRIPTIONS_BY_FOOTER = {
    "Class report": "the class report",
    "Marked script": _GRADED_SCRIPT_DESCRIPTION,
}
_RETURNED_HEADER = re.compile(r"\A.* · .* [\d.]+ / [\d.]+\s")
MIN_CELLS_WITHOUT_TOTAL = 3


class GeneratedFileDetector:
    """A classifier of input files as responses, edited grade files or other probgen output."""

    def __init__(self, sheet_index: SheetIndex, record: Path, gradebook_directory: Path) -> None:
        self._sheet_index = sheet_index
        self._labels = sheet_index.labels
        self._record = record
        self._gradebook_directory = gradebook_directory
        self.notes: list[str] = []
        """Notes on the edits in copies of marks.csv that cannot be imported."""

    def reject_output_file(self, path: Path) -> None:
        """Raise ProbgenError if `path` is a record, a page or a PDF that probgen wrote."""
        start = read_prefix(path, 200)
        if _RECORD_START.match(start):
            description = "the record of a build"
        elif re.match(rb"(?i)\s*<!doctype html", start):
            description = "a web page, such as a sheet or its feedback"
        elif not start.startswith(b"%PDF") or not (
            description := self._describe_generated_pdf(path)
        ):
            return
        raise ProbgenError(
            "it is {description}, not students' answers. Leave it out.",
            ErrorCode.INVALID_FILE,
            location=path,
            description=description,
        )

    def parse_manual_grades(self, table: InputTable) -> list[EditedGradeRow] | None:
        """Return the rows of a copy of to-mark.csv or marks.csv, or None for a table of answers.

        Raises ProbgenError for any other table that probgen wrote.
        """
        if (rows := parse_grade_rows(table)) is not None:
            self._require_same_exam(table)
            return rows
        if description := self._describe_generated_table(table):
            raise ProbgenError(
                "it is {description}",
                ErrorCode.INVALID_FILE,
                location=table,
                description=description,
            )
        if not (grid := parse_grade_grid(table, self._labels)):
            return None
        cells = self._list_autograded_cells(grid)
        has_grades = self._are_mostly_zero_or_full(cells)
        if not (grid.has_total or (has_grades and len(cells) >= MIN_CELLS_WITHOUT_TOTAL)):
            return None
        if self._history.is_source_of(grid) and (
            has_grades or not self._is_likely_answer_grid(grid)
        ):
            self.notes += describe_ignored_grid_edits(self._history, grid)
            return list(self._history.iter_changed_cells(grid))
        if grid.has_total and has_grades:
            hint = PerInterfaceMessage(
                "give it with --marks", "copy them into a fresh download of Marks"
            )
            raise ProbgenError(
                "it holds marks, not answers, and matches no marks.csv of this exam, so it may be "
                "another exam's. Only if you are sure that its marks are for this exam, and "
                "should replace the present ones, {hint}.",
                ErrorCode.CONFLICT,
                location=table,
                hint=hint,
            )
        return None

    def read_grades_file(self, path: Path, encoding: str | None) -> list[EditedGradeRow]:
        """Return the grade rows of a file that was passed with `--marks`."""
        row_lists: list[list[EditedGradeRow]] = []
        for table in read_tables(path, encoding):
            if (rows := parse_grade_rows(table)) is not None:
                row_lists.append(rows)
            elif (grid := parse_grade_grid(table, self._labels)) and not self._is_answer_key(table):
                is_copy = self._history.is_source_of(grid)
                if is_copy:
                    self.notes += describe_ignored_grid_edits(self._history, grid)
                if is_copy or grid.has_total:
                    row_lists.append(list(self._history.iter_changed_cells(grid, is_copy=is_copy)))
        if not row_lists:
            raise ProbgenError(
                "it needs the columns id, part and mark, as to-mark.csv has, or those of "
                "marks.csv.",
                ErrorCode.MISSING_VALUE,
                location=path,
            )
        return [row for rows in row_lists for row in rows]

    @cached_property
    def _history(self) -> GradeHistory:
        if not (self._gradebook_directory / GradebookPaths.DATABASE).exists():
            return GradeHistory()
        with open_gradebook(self._gradebook_directory) as gradebook:
            return load_or_migrate_history(
                gradebook, read_manifest_notes(self._gradebook_directory)
            )

    @cached_property
    def _zero_and_full_grades(self) -> dict[str, set[str]]:
        """The formatted grades for zero and full points, by label of each autograded part."""
        grades: dict[str, set[str]] = {}
        for sheet in self._sheet_index.sheets.values():
            for label, (_, part) in sheet.parts.items():
                if get_answer_kind(part).is_autograded:
                    grades.setdefault(label, {"0"}).add(format_points(part.points))
        return grades

    def _list_autograded_cells(self, grid: GradeGrid) -> list[tuple[str, str]]:
        """Return the label and text of each filled cell of a numeric or choice part."""
        return [
            (label, text)
            for row in grid.rows
            for label, text in row.cells.items()
            if text and label in self._zero_and_full_grades
        ]

    def _are_mostly_zero_or_full(self, cells: list[tuple[str, str]]) -> bool:
        """Return whether over half of `cells` are 0 or full points, stopping once it is decided."""
        other_count = 0
        for label, text in cells:
            grades = self._zero_and_full_grades[label]
            other_count += not any(is_same_grade(text, grade) for grade in grades)
            if other_count * 2 >= len(cells):
                return False
        return bool(cells)

    def _is_likely_answer_grid(self, grid: GradeGrid) -> bool:
        """Return whether over a third of the cells are correct answers or invalid grades."""
        sheets = self._sheet_index.sheets.values()
        key = {(label, part.answer) for sheet in sheets for label, (_, part) in sheet.parts.items()}
        are_answers = [
            (label, text) in key or not _is_plausible_grade(text, max(map(float, grades)))
            for row in grid.rows
            for label, text in row.cells.items()
            if text and (grades := self._zero_and_full_grades.get(label))
        ]
        return sum(are_answers) * 3 > len(are_answers)

    def _require_same_exam(self, table: InputTable) -> None:
        """Raise ProbgenError if `table` is the to-mark.csv of another exam.

        That is the case if it has refs, but no known ref and no model answer of this exam.
        """
        if not (header := find_header(table, {"id", "part", "mark", "modelanswer", "ref"})):
            return
        headings, body = list(map(normalize_text, header.cells)), _list_body_rows(table, header)
        refs = {normalize_code(line.get_cell(headings.index("ref"))) for line in body} - {""}
        if refs and (self._gradebook_directory / GradebookPaths.DATABASE).exists():
            with open_gradebook(self._gradebook_directory) as gradebook:
                if any(map(gradebook.get_exported_row, refs)):
                    return
        # A recreated gradebook has none of the earlier refs.
        answers = {
            normalize_text(line.get_cell(headings.index("modelanswer"))) for line in body
        } - {""}
        parts = (
            part for sheet in self._sheet_index.sheets.values() for _, part in sheet.parts.values()
        )
        if refs and not any(normalize_text(format_model_answer(part)) in answers for part in parts):
            raise ProbgenError(
                "it is the to-mark.csv of another exam. If its marks are for this one, delete its "
                "ref column and add it again.",
                ErrorCode.CONFLICT,
                location=table,
            )

    def _describe_generated_table(self, table: InputTable) -> str:
        titles = {source.metadata.title for source in self._sheet_index.sources.values()}
        header = table.rows[0].cells
        is_canvas = any(line.get_cell(0) == "Points Possible" for line in table.rows[1:2])
        if any(is_total_header(strip_text_guard(cell), titles, is_canvas) for cell in header):
            return (
                "the file of totals for your gradebook, and no total is read back. Correct a "
                "part's mark in marks.csv."
            )
        if self._is_answer_key(table):
            return "the answer key, not students' answers. Type those into the grid, entry.csv."
        problems = (
            problem
            for sheet in self._sheet_index.sheets.values()
            for problem in sheet.version.problems
        )
        if tuple(header) in {tuple(problem.attachment) for problem in problems}:
            return "a data file that was handed out with a sheet, not answers. Leave it out."
        return ""

    def _is_answer_key(self, table: InputTable) -> bool:
        """Return whether at least half of the rows of `table` match teacher/answers.csv."""
        key_rows = self._match_rows_to_answer_key(table)
        return bool(key_rows) and sum(key_rows.values()) * 2 >= len(key_rows)

    def _match_rows_to_answer_key(self, table: InputTable) -> dict[int, bool]:
        """Return, by row number, whether each row is unchanged from teacher/answers.csv."""
        header = find_header(table, {"id", "name", "code"})
        headings = [normalize_text(cell) for cell in header.cells if cell] if header else []
        if not header or headings[:2] != ["id", "name"] or headings[-1] != "code":
            return {}
        code_column = list(map(normalize_text, header.cells)).index("code")
        columns = {
            parse_part_label(cell, self._labels): index for index, cell in enumerate(header.cells)
        }
        columns.pop("", None)
        key_rows = {}
        for line in _list_body_rows(table, header):
            key_rows[line.number] = bool(columns) and any(
                all(
                    _is_cell_equal_to_answer(
                        line.get_cell(index), get_answer_kind(part).format_short_key(part)
                    )
                    for label, (_, part) in sheet.parts.items()
                    if (index := columns.get(label)) is not None
                )
                for sheet in self._sheet_index.find_sheets_by_code(line.get_cell(code_column))
            )
        return key_rows

    def remove_key_rows(self, table: InputTable) -> tuple[InputTable, list[str]]:
        """Return `table` without the rows that equal the answer key's, and a note on them."""
        numbers = {
            number for number, is_key in self._match_rows_to_answer_key(table).items() if is_key
        }
        if not numbers:
            return table, []
        lines = [line for line in table.rows if line.number not in numbers]
        note = (
            f"{table.path.name}: these rows are unchanged from the answer key: "
            f"{format_list(sorted(numbers))}. If a student gave just those answers, use entry.csv."
        )
        return replace(table, rows=lines), [note]

    def _describe_generated_pdf(self, path: Path) -> str:
        from pypdfium2 import PdfDocument, PdfiumError  # a slow import

        with suppress(PdfiumError), PdfDocument(path) as document:
            ends = (document[0], document[len(document) - 1])
            texts = [page.get_textpage().get_text_range() for page in ends]
            footers = [_TEACHER_FOOTER.search(text) for text in texts]
            if footers[0] and (footers[1] or not texts[1].strip()):  # the last page may be blank
                return _DESCRIPTIONS_BY_FOOTER.get(footers[0][1], "an answer key")
            is_typeset = document.get_metadata_value("Creator").startswith("Typst")
            if is_typeset and _RETURNED_HEADER.match(texts[0]):
                return _GRADED_SCRIPT_DESCRIPTION
        # A student may write on the PDF itself, so only an identical file is known to be blank.
        teacher_directory = find_teacher_directory(self._record)
        if teacher_directory:
            manifest = read_manifest(OutputPaths(teacher_directory.resolve().parent).manifest_path)
            if hash_file(path) in manifest.files.values():
                return "the blank paper as it was built"
        return ""


def _list_body_rows(table: InputTable, header: InputRow) -> list[InputRow]:
    return [line for line in table.rows if line.number > header.number]


def _is_plausible_grade(text: str, points: float) -> bool:
    """Return whether `text` is a number from 0 to `points`, or was converted to a date."""
    with suppress(ProbgenError):
        return 0 <= parse_unambiguous_number(text, "a mark") <= points
    return is_date_text(text)


def _is_cell_equal_to_answer(text: str, answer: str) -> bool:
    """Return whether `text` equals `answer`, allowing for a spreadsheet's locale formatting."""
    text = strip_text_guard(text)
    is_regrouped = bool(answer) and text == answer.replace(".", "").lstrip("0")
    return is_regrouped or is_same_grade(text.replace(",", "."), answer)
