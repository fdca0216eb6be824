"""Writes total scores in the CSV layout that the roster's LMS imports."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from probgen.errors import format_list
from probgen.model.gradebook_paths import GradebookPaths
from probgen.model.grading import StudentResult, format_points
from probgen.model.name_matching import normalize_text
from probgen.model.record import Student
from probgen.writers.files.csv_writer import encode_csv
from probgen.writers.files.output_directory import OutputDirectory

# The columns that identify a student to each LMS importer, in the required order.
ID_COLUMNS = {
    "canvas": ("Student", "ID", "SIS User ID", "SIS Login ID", "Section"),
    "brightspace": ("OrgDefinedId", "Username"),
    "blackboard": ("Last Name", "First Name", "Username"),
}
# Canvas has a row for the maximum. Moodle's format can hold it only in the item name.
TOTAL_COLUMN_FORMATS = {
    "canvas": "{title}",
    "brightspace": "{title} Points Grade <Numeric MaxPoints:{max_points}>",
    "blackboard": "{title} [Total Pts: {max_points} Score]",
}
DEFAULT_TOTAL_COLUMN_FORMAT = "{title} (out of {max_points})"


def is_total_header(header: str, titles: Iterable[str], is_canvas: bool) -> bool:
    """Return whether `write_lms_export` uses `header` for the totals of any of `titles`."""
    patterns = [
        DEFAULT_TOTAL_COLUMN_FORMAT,
        *(
            column_format
            for lms, column_format in TOTAL_COLUMN_FORMATS.items()
            if is_canvas or lms != "canvas"
        ),
    ]
    numbers = re.findall(r"[0-9.]+", header)[-1:] or [""]
    return any(
        header == pattern.format(title=title, max_points=numbers[0])
        for pattern in patterns
        for title in titles
    )


def write_lms_export(
    output_directory: OutputDirectory, student_results: Sequence[StudentResult], title: str
) -> Iterator[str]:
    """Stage the LMS import file, and yield notes for the instructor."""
    # Skip an id that has been reassigned, so its new owner does not receive these grades.
    examinees = [
        (result, result.roster_version)
        for result in student_results
        if result.roster_version and result.roster_version.id == result.id
    ]
    students = [(result, examinee.student) for result, examinee in examinees if examinee.student]
    if not (enrolled := [(result, student) for result, student in students if student.columns]):
        return
    # A withdrawn student may appear only in an earlier roster with different columns.
    lms, headers = enrolled[0][1].lms or "gradebook", enrolled[0][1].columns
    enrolled = [pair for pair in enrolled if pair[1].lms == enrolled[0][1].lms]
    ((max_points, _),) = Counter(result.possible for result, _ in enrolled).most_common(1)
    normalized_headers = set(map(normalize_text, headers))
    id_columns = [
        id_column
        for id_column in ID_COLUMNS.get(lms, ())
        if normalize_text(id_column) in normalized_headers or lms == "canvas"
    ]
    id_columns = id_columns or list(headers)
    total_column = TOTAL_COLUMN_FORMATS.get(lms, DEFAULT_TOTAL_COLUMN_FORMAT).format(
        title=title, max_points=format_points(max_points)
    )
    rows = [[*id_columns, total_column]]
    if lms == "canvas":
        rows.append(["Points Possible", *[""] * (len(id_columns) - 1), format_points(max_points)])
    rows += [
        [*_get_id_cells(result, student, id_columns), _format_total(result, max_points)]
        for result, student in enrolled
    ]
    if lms == "brightspace":
        rows = [[*rows[0], "End-of-Line Indicator"], *([*row, "#"] for row in rows[1:])]
    output_directory.stage_file(f"{lms}{GradebookPaths.LMS_EXPORT_SUFFIX}").write_bytes(
        encode_csv(rows)
    )
    if scaled_ids := [result.id for result, _ in enrolled if result.possible != max_points]:
        yield (
            "These sat sheets with another total, "
            f"and are scaled to {max_points:g} in {lms}{GradebookPaths.LMS_EXPORT_SUFFIX}: "
            f"{format_list(scaled_ids)}."
        )


def _get_id_cells(result: StudentResult, student: Student, id_columns: Sequence[str]) -> list[str]:
    roster_cells = {normalize_text(header): cell for header, cell in student.columns.items()}
    cells_by_header = {"student": result.name, "section": student.section} | roster_cells
    return [cells_by_header.get(normalize_text(id_column), "") for id_column in id_columns]


def _format_total(result: StudentResult, max_points: float) -> str:
    """Return the total scaled to `max_points`, or "" while grading is incomplete."""
    if not result.is_complete:
        return ""
    is_scaled = result.possible not in (max_points, 0)
    return format_points(
        round(result.total * max_points / result.possible, 2) if is_scaled else result.total
    )
