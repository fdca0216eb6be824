"""Reading of the grades and comments entered in to-mark.csv or marks.csv."""

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from probgen.engine.numeric.number_parser import parse_unambiguous_number
from probgen.errors import ErrorCode, ProbgenError, make_location
from probgen.inputs.files import read_bytes
from probgen.inputs.tabular.column_headers import parse_part_label
from probgen.inputs.tabular.summary_rows import MEAN_LABEL_PATTERN, TOTAL_LABEL_PATTERN
from probgen.inputs.tabular.table import (
    MAX_HEADER_ROW,
    MAX_MEGABYTES,
    InputRow,
    InputTable,
    read_tables,
    strip_text_guard,
)
from probgen.model.grading import UNKNOWN_MAX_POINTS, EditedGradeRow, find_review_kind
from probgen.model.name_matching import normalize_text

_ANY_NUMBER_LABELS = ("1",)
"""Labels with which `parse_part_label` accepts a plain number."""
COMMENT_HEADINGS = ("comments", "feedback", "remark", "remarks")


class GradeGridRow(NamedTuple):
    """One student's row in a GradeGrid."""

    location: str
    student: str
    name: str
    cells: dict[str, str]
    """The cell text, by part label."""
    total: str | None
    """The total's cell text, or None if the table has no total column."""


class GradeGrid(NamedTuple):
    """A table with the layout of marks.csv, whose cells may be grades or answers."""

    path: Path
    rows: list[GradeGridRow]
    has_total: bool
    extra_headings: list[str]
    """The headings that marks.csv does not have."""


def find_header(table: InputTable, headings: set[str]) -> InputRow | None:
    """Return the first row with all `headings`, ignoring case and punctuation, or None."""
    lines = table.rows[:MAX_HEADER_ROW]
    return next((line for line in lines if headings <= {*map(normalize_text, line.cells)}), None)


def _is_summary_label(student_id: str) -> bool:
    """Return whether `student_id` is the label of a total or mean row."""
    return any(
        pattern.fullmatch(student_id) for pattern in (TOTAL_LABEL_PATTERN, MEAN_LABEL_PATTERN)
    )


def _is_truncated(line: InputRow, table: InputTable, header: InputRow) -> bool:
    """Return whether the file ends mid-row in `line`, so its last cell may be incomplete."""
    is_short = line is table.rows[-1] and len(line.cells) < len(header.cells)
    return is_short and not read_bytes(table.path, MAX_MEGABYTES).rstrip(b"\0").endswith(
        (b"\n", b"\r")
    )


def _parse_max_points(cells: dict[str, str]) -> float | None:
    """Return the row's "out of" value, or None for a manually added row without one.

    An exported row with an invalid value gives UNKNOWN_MAX_POINTS.
    """
    with suppress(ProbgenError):
        return float(parse_unambiguous_number(cells.get("outof", ""), "a maximum"))
    return UNKNOWN_MAX_POINTS if cells.get("ref") else None


def parse_grade_rows(table: InputTable) -> list[EditedGradeRow] | None:
    """Return the rows with a grade, comment or ref, or None if required columns are missing."""
    if not (header := find_header(table, {"id", "part", "mark"})):
        return None
    names = list(map(normalize_text, header.cells))
    names = [
        "comment" if name in COMMENT_HEADINGS and "comment" not in names else name for name in names
    ]
    for name in ("id", "part", "mark", "comment"):
        if names.count(name) > 1:
            raise ProbgenError(
                "two columns are headed {name}. Keep one.",
                ErrorCode.CONFLICT,
                location=make_location(table, row=header.number),
                name=name,
            )
    rows, file = [], str(table.path.resolve())
    for line in table.rows:
        cells = {name: strip_text_guard(line.get_cell(index)) for index, name in enumerate(names)}
        grade, comment = cells["mark"], cells.get("comment", "")
        if line.number <= header.number or line.cells == header.cells:
            continue
        is_misaligned = any(line.cells[len(names) :])
        if not (grade or comment) and (is_misaligned or not cells.get("ref")):
            continue
        if not cells["part"] and _is_summary_label(cells["id"]):
            continue
        if cells.get("question") and _is_truncated(line, table, header):
            continue
        location, kind = f"{table}, row {line.number}", normalize_text(cells["part"])
        if is_misaligned:
            raise ProbgenError(
                "it has more cells than there are headings. Quote any mark or comment that has a "
                "comma in it.",
                ErrorCode.INVALID_SYNTAX,
                location=location,
            )
        is_exported_row = cells.get("answer") or cells.get("whyitishere")
        rows.append(
            EditedGradeRow(
                file=file,
                location=location,
                student=cells["id"],
                label=kind
                if find_review_kind(kind)
                else parse_part_label(cells["part"], _ANY_NUMBER_LABELS) or cells["part"],
                value=grade,
                comment=comment,
                answer=cells.get("answer") if is_exported_row else None,
                ref=cells.get("ref", ""),
                max_points=_parse_max_points(cells),
                has_comment_column="comment" in names,
            )
        )
    return rows


def read_manual_grades(path: Path, encoding: str | None = None) -> list[EditedGradeRow]:
    """Return the filled rows of the to-mark.csv file at `path`, from all of its tabs."""
    rows_by_table = [
        rows for rows in map(parse_grade_rows, read_tables(path, encoding)) if rows is not None
    ]
    if not rows_by_table:
        raise ProbgenError(
            "it needs the columns id, part and mark, as to-mark.csv has.",
            ErrorCode.MISSING_VALUE,
            location=path,
        )
    return [row for rows in rows_by_table for row in rows]


def parse_grade_grid(table: InputTable, exam_labels: Collection[str] = ()) -> GradeGrid | None:
    """Return `table` as a GradeGrid, or None if it has no id column or no part column."""
    header = find_header(table, {"id"})
    labels = [parse_part_label(cell, exam_labels) for cell in header.cells] if header else []
    if not header or not any(labels):
        return None
    headings = list(map(normalize_text, header.cells))
    rows = []
    for line in table.rows:
        cells = [strip_text_guard(line.get_cell(index)) for index in range(len(headings))]
        by_heading = dict(zip(reversed(headings), reversed(cells), strict=True))
        if line.number <= header.number or line.cells == header.cells or not by_heading["id"]:
            continue
        if not by_heading.get("name") and _is_summary_label(by_heading["id"]):
            continue
        location = f"{table}, row {line.number}"
        if "total" in by_heading and any(line.cells[len(headings) :]):
            raise ProbgenError(
                "it has more cells than there are headings. Quote any mark that has a comma in it.",
                ErrorCode.INVALID_SYNTAX,
                location=location,
            )
        if "total" in by_heading and _is_truncated(line, table, header):
            cells[len(line.cells) - 1] = ""
        by_label = {label: cell for label, cell in zip(labels, cells, strict=True) if label}
        rows.append(
            GradeGridRow(
                location,
                by_heading["id"],
                by_heading.get("name", ""),
                by_label,
                by_heading.get("total"),
            )
        )
    extra_headings = [
        cell[:40]
        for cell, heading, label in zip(header.cells, headings, labels, strict=True)
        if not label and heading not in ("", "id", "name", "total")
    ]
    return GradeGrid(table.path, rows, "total" in headings, extra_headings)
