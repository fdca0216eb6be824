"""Builds one student's rubric for a part, and computes the points of the ticked items."""

from collections.abc import Collection
from math import floor

from probgen.grading.resolved_submission import ResolvedSubmission
from probgen.grading.rubrics.marking_points import select_marking
from probgen.grading.rubrics.part_rules import ItemRule, PartRules, is_key_item
from probgen.model.document import Text
from probgen.model.grading import PartGrade, to_points
from probgen.model.record import Part, Points, Problem
from probgen.model.rubrics import RubricItem, format_key_item_id

_UNEDITED = ItemRule()
_ROUNDING_TOLERANCE = 1e-5
"""The error of a sum of items, each of which is rounded to 6 decimal places."""


def get_marking_by_item_id(problem: Problem, part: Part, rules: PartRules) -> dict[str, Text]:
    """Return the student's own wording of each marking point, including deleted ones."""
    marking = select_marking(problem, part, rules.marking_snapshot)
    return {format_key_item_id(index): text for index, text in enumerate(marking)}


def build_rubric(
    resolved: ResolvedSubmission, problem: Problem, part: Part, rules: PartRules
) -> tuple[RubricItem, ...]:
    """Return the items for `part`, whose points are its current maximum."""
    marking = get_marking_by_item_id(problem, part, rules)
    added_ids = (item_id for item_id in rules.items if not is_key_item(item_id))
    items = []
    for item_id in (*marking, *added_ids):
        rule, text = rules.items.get(item_id, _UNEDITED), marking.get(item_id, ())
        if rule.is_deleted:
            continue
        if rule.text is not None:
            # Imported late: the Markdown parser is slow to load, and most rubrics are unedited.
            from probgen.grading.rubrics.placeholders import StudentValues, render_item_text

            text = render_item_text(rule.text, StudentValues(resolved, problem, part, text))
        share = 1 / len(marking) if rule.share is None else rule.share
        items.append(RubricItem(item_id, text, to_points(share * part.points), rule.is_deduction))
    return tuple(items)


def compute_rubric_points(
    grade: PartGrade, item_ids: Collection[str], rules: PartRules
) -> Points | None:
    """Return the points of `grade` with `item_ids` ticked, or None if their credits were deleted.

    The deductions are subtracted from `grade.compute_rubric_subtotal`. The result is at least 0,
    and is rounded half up to 2 decimal places.
    """
    ticked_items = [item for item in grade.rubric if item.id in item_ids]
    if all(item.is_deduction for item in ticked_items) and not all(
        rules.items.get(item_id, _UNEDITED).is_deduction for item_id in item_ids
    ):
        return None
    deductions = sum(item.points for item in ticked_items if item.is_deduction)
    total = grade.compute_rubric_subtotal(item_ids) + deductions + _ROUNDING_TOLERANCE
    max_points = grade.part.points
    if total >= max_points:
        return max_points
    if not deductions and grade.automatic_points == grade.compute_rubric_subtotal(item_ids):
        return grade.automatic_points
    return to_points(min(max(floor(total * 100 + 0.5) / 100, 0), max_points))
