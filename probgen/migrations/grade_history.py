"""Creates the history of marks.csv for a gradebook that was stored without one."""

from collections.abc import Mapping

from probgen.grading.edit_notes import has_consistent_total
from probgen.grading.grade_history import GradeHistory, GradeRowVersion
from probgen.grading.gradebook import Gradebook
from probgen.grading.results import compute_student_result
from probgen.grading.submission_resolver import SubmissionResolver
from probgen.inputs.responses.manual_grades import GradeGrid
from probgen.model.grading import format_points

MANIFEST_NOTE = "marks"
"""The manifest note in which release 0.1.0 kept each cell's values, oldest first."""


def load_or_migrate_history(
    gradebook: Gradebook, manifest_notes: Mapping[str, object]
) -> GradeHistory:
    """Return the history in `gradebook`, or else one converted from `manifest_notes`."""
    if history := GradeHistory.from_gradebook(gradebook):
        return history
    rows = manifest_notes.get(MANIFEST_NOTE)
    if not isinstance(rows, dict):
        return GradeHistory()
    return GradeHistory({student: [_migrate_row(cells)] for student, cells in rows.items()})


def _migrate_row(cells: Mapping[str, list[str]]) -> GradeRowVersion:
    values = {label: history for label, history in cells.items() if label != "key"}
    return GradeRowVersion(
        key=cells.get("key", [""])[0],
        grades={label: history[-1] for label, history in values.items()},
        total=format_points(sum(float(history[-1] or 0) for history in values.values())),
        older_grades={label: history[:-1] for label, history in values.items() if history[:-1]},
    )


def rebuild_history(
    history: GradeHistory, grid: GradeGrid, gradebook: Gradebook, resolver: SubmissionResolver
) -> GradeGrid:
    """Fill the empty `history` from `gradebook`, and return `grid` with only its edited rows.

    This is for a gradebook without a manifest. A row whose cells sum to its total counts as
    unedited.
    """
    mistake_credit = gradebook.get_mistake_credit(resolver.sheet_index)
    student_results = [
        compute_student_result(resolved, mistake_credit)
        for resolved in resolver.by_examinee.values()
    ]
    history.add_revision(student_results, 0)
    rows = [row for row in grid.rows if student_results and not has_consistent_total(row)]
    return grid._replace(rows=rows)
