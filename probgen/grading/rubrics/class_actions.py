"""Applies a part's class-wide actions to one student's grade."""

from msgspec.structs import replace

from probgen.grading.rubrics.accepted_answers import copy_with_accepted_answers, is_answer_accepted
from probgen.grading.rubrics.part_rules import PartRules
from probgen.model.grading import BLANK_ANSWERS, PartGrade, Verdict, format_points, to_points
from probgen.model.record import Part

ACCEPTED_NOTE = "An answer other than the key’s was accepted."
AWARDED_NOTE = "Everyone was given full marks for this part."
DROPPED_NOTE = "This part was dropped, and does not count."


def copy_with_current_part(grade: PartGrade, rules: PartRules) -> PartGrade:
    """Return the automatic `grade` with the part's current key and maximum, in proportion."""
    printed_max = grade.part.points
    part = copy_with_accepted_answers(grade.part, rules)
    if rules.max_points in (None, printed_max):
        return grade if part is grade.part else replace(grade, part=part)
    max_points, points = to_points(rules.max_points or 0), grade.points
    if grade.verdict in ("right", "follows"):
        points = max_points
    elif points and grade.verdict != "in-table":
        points = to_points(points * max_points / printed_max)
    note = (
        f"This part counts for {format_points(max_points)} instead of {format_points(printed_max)}."
    )
    return replace(grade, part=replace(part, points=max_points), points=points, class_note=note)


def apply_accepted_answers(grade: PartGrade, printed_part: Part, rules: PartRules) -> PartGrade:
    """Return `grade` with full points if its answer was accepted after it was last graded.

    An assistant's grade never outranks an accepted answer, since their file may predate it.
    """
    if grade.points == grade.part.points or grade.answer in BLANK_ANSWERS:
        return grade
    own_grade_time = "" if grade.grader else grade.decided_at
    if not any(
        own_grade_time <= entry.decided_at
        and is_answer_accepted(entry.change, printed_part, grade.answer)
        for entry in rules.accepted_entries
    ):
        return grade
    return _copy_with_full_points(grade, "right", ACCEPTED_NOTE)


def apply_suspension(grade: PartGrade, rules: PartRules) -> PartGrade:
    """Return `grade` as it counts if the part is dropped, or everyone has its points."""
    if rules.is_dropped:
        grade = replace(grade, part=replace(grade.part, points=0), class_note="")
    if grade.is_sheet_ambiguous or not rules.is_grading_suspended:
        return grade
    grade = replace(grade, rubric=())
    if rules.is_dropped:
        return _copy_with_full_points(grade, "dropped", DROPPED_NOTE)
    return _copy_with_full_points(grade, "awarded", AWARDED_NOTE)


def is_decided_for_class(grade: PartGrade) -> bool:
    """Return whether a class-wide action gave the points of `grade`."""
    return grade.is_suspended or (grade.verdict == "right" and ACCEPTED_NOTE in grade.class_note)


def _copy_with_full_points(grade: PartGrade, verdict: Verdict, note: str) -> PartGrade:
    return replace(
        grade,
        verdict=verdict,
        points=grade.part.points,
        comment="",
        mistake="",
        feedback="",
        class_note=f"{grade.class_note} {note}".strip(),
        original_score=None,
        ticks=(),
        rubric_item_ids=(),
        is_override=False,
        grader="",
        grader_grades=(),
        decided_at="",
    )
