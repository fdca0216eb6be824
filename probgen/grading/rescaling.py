"""Rescales a manual grade when the part's maximum has changed since it was given."""

from msgspec.structs import replace

from probgen.grading.decisions import GradeDecision
from probgen.grading.resolved_submission import ResolvedSubmission
from probgen.model.grading import UNKNOWN_MAX_POINTS, PartGrade, to_points


def get_table_max_points(resolved: ResolvedSubmission, label: str) -> float:
    """Return the maximum that applied when a grade was typed into a table of answers."""
    answer = resolved.answers[label]
    batch_number = answer.first_batch_number or answer.cell.batch_number
    class_max = resolved.get_part_rules(label).find_max_points_at(batch_number)
    return class_max or _infer_max_points(resolved, label, batch_number, None)


def get_decision_max_points(resolved: ResolvedSubmission, decision: GradeDecision) -> float:
    """Return the maximum points at the time of `decision`, inferred if it is not stored."""
    if decision.max_points is not None:
        return decision.max_points
    return _infer_max_points(resolved, decision.label, decision.batch, decision)


def _infer_max_points(
    resolved: ResolvedSubmission, label: str, batch_number: int, decision: GradeDecision | None
) -> float:
    current_max = resolved.sheet.parts[label][1].points
    if len(resolved.get_printed_max_points(label)) == 1:
        return current_max
    selections = resolved.list_selections_since(batch_number, decision)
    max_sets = [
        {
            sheet.parts[label][1].points
            for sheet in sheets
            if sheet.has_same_questions(resolved.sheet, [label])
        }
        for sheets in selections
    ]
    if len(max_sets[0]) == 1:
        return min(max_sets[0])
    # The paper was undecided. The first reply determines the maximum, unless it has been changed
    # or an earlier release showed the grade against a paper that it had guessed.
    was_guessed = decision and len(max_sets[0]) > 1 and not decision.target_hash.startswith(" ")
    first_max_set = next((maxima for maxima in max_sets if len(maxima) == 1), {current_max})
    return current_max if first_max_set == {current_max} and not was_guessed else UNKNOWN_MAX_POINTS


def rescale_grade(
    resolved: ResolvedSubmission, grade: PartGrade, points: float, max_points: float
) -> PartGrade:
    """Return `grade` with `points` out of `max_points` converted to its part's maximum.

    The result is pending if `points` exceeds the maximum, or the maximum cannot be determined.
    """
    current_max = grade.part.points
    if (
        max_points == UNKNOWN_MAX_POINTS
        and len(resolved.get_possible_max_points(grade.part.label)) == 1
    ):
        max_points = current_max
    if points == 0 or (max_points == current_max and points <= current_max):
        return replace(grade, points=to_points(points))
    if points <= max_points:
        rescaled_points = to_points(points * current_max / max_points)
        return replace(grade, points=rescaled_points, original_score=(points, max_points))
    if max_points == current_max:
        reason = f"a mark of {points:g} is more than it is worth"
        return replace(grade, verdict="pending", points=None, comment=reason)
    reason = f"its points changed, and it is not known what your mark of {points:g} was out of"
    score = (points, UNKNOWN_MAX_POINTS)
    return replace(grade, verdict="pending", points=None, comment=reason, original_score=score)
