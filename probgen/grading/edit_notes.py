"""Formats notes on grades that a grading run changed, and on edits that it ignored."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from math import isclose

from probgen.engine.numeric.number_parser import parse_unambiguous_number
from probgen.errors import ProbgenError, format_list
from probgen.grading.grade_changes import is_same_grade
from probgen.grading.grade_history import GradeHistory
from probgen.inputs.responses.manual_grades import GradeGrid, GradeGridRow
from probgen.model.grading import DecisionKeyword, StudentResult, format_points


def describe_rescaling(
    history: GradeHistory, student_results: Sequence[StudentResult]
) -> Iterator[str]:
    """Yield notes on the manual grades that were rescaled or held since the last revision."""
    rescaled = defaultdict[str, list[str]](list)
    held, assistant_labels = [], set()
    for result in student_results:
        previous = history.get_latest_version(result.id)
        for grade in result.marks:
            label, max_points = grade.part.label, grade.part.points
            old_grade, old_max = previous.grades.get(label), previous.max_points.get(label)
            if (old_grade, old_max) == (format_points(grade.points), max_points):
                continue
            score = grade.original_score
            if grade.points is None:
                if score:
                    held.append(f"{label} of {result.id}")
                continue
            is_manual = grade.verdict in ("by-teacher", "in-table")
            if is_manual and grade.points and old_grade and old_max and old_max != max_points:
                is_proportional = isclose(
                    float(old_grade) / old_max * max_points, grade.points, abs_tol=1e-4
                )
                score = (float(old_grade), old_max) if is_proportional else score
            if score:
                if grade.grader:
                    assistant_labels.add(label)
                rescaled[label].append(
                    f"{result.id} from {score[0]:g} of {score[1]:g} to {grade.points:g} of "
                    f"{max_points:g}"
                )
    for label, changes in rescaled.items():
        subject = "the marks given by hand" if label in assistant_labels else "your marks"
        yield f"The points of {label} changed, so {subject} were rescaled: {', '.join(changes)}."
    if held:
        yield (
            "The points changed, and it is not known what these marks of yours were out of: "
            f"{format_list(held)}. Give them again in to-mark.csv."
        )


def describe_ignored_grid_edits(history: GradeHistory, grid: GradeGrid) -> Iterator[str]:
    """Yield notes on the totals, emptied cells and added columns of a copy of marks.csv."""
    emptied_cells, edited_totals = [], []
    for row, bases in history.find_base_versions(grid):
        emptied_cells += [
            f"{label} of {row.student}"
            for label, grade in row.cells.items()
            if not grade and all(base.grades.get(label) for base in bases)
        ]
        is_exported = any(is_same_grade(row.total or "", base.total) for base in bases)
        if row.total and not is_exported and not has_consistent_total(row):
            edited_totals.append(f"{row.student} ({row.total[:20]})")
    if emptied_cells:
        yield describe_emptied_grades(grid.path.name, emptied_cells)
    if edited_totals:
        yield (
            f"{grid.path.name}: these totals were not entered: {format_list(edited_totals)}. "
            "A total "
            "is the sum of its parts, so change a part's mark."
        )
    if grid.extra_headings:
        yield (
            f"{grid.path.name}: these columns are not parts, and were not entered: "
            f"{format_list(grid.extra_headings)}. To change a total, change a part's mark."
        )


def describe_emptied_grades(file_name: str, cells: Sequence[str]) -> str:
    """Return the note that emptying `cells` in `file_name` changed no grade."""
    return (
        f"{file_name}: an empty cell changes no mark, so these were kept: {format_list(cells)}. "
        "Type "
        f'another mark, or "{DecisionKeyword.UNDO}" to take yours back.'
    )


def has_consistent_total(row: GradeGridRow) -> bool:
    """Return whether the total of `row` equals the sum of its cells."""
    with suppress(ProbgenError):
        cell_sum = sum(
            parse_unambiguous_number(grade, "a mark") for grade in row.cells.values() if grade
        )
        return is_same_grade(row.total or "", format_points(float(cell_sum)))
    return False
