"""An independent model of rubrics, class-wide actions and graders, for the state-machine test."""

from collections import defaultdict
from fractions import Fraction
from math import floor
from typing import NamedTuple


class ModelChange(NamedTuple):
    """A stored change. `fields` are those of its JSON, and its points are out of `max_points`."""

    id: int
    key: tuple[str, str]
    type: str
    fields: dict
    max_points: float


class GradebookModel:
    """The expected points of each answer, which is identified by (student name, label).

    A grade is a `Fraction` of the part's maximum, or a list of rubric item ids.
    """

    def __init__(self):
        self.changes, self.deduction_ids = [], set()
        self.instructor_grades = defaultdict(list)
        """By answer, the (serial number, grade) pairs, oldest first."""
        self.assistant_grades = defaultdict(dict)
        """By answer and assistant, the imported (serial number, grade) pair that was made last."""

    def list_active_changes(self, key, *types):
        reverted_ids = {change.fields.get("change_id") for change in self.changes}
        return [
            change
            for change in self.changes
            if change.key == key and change.type in types and change.id not in reverted_ids
        ]

    def get_max_points(self, key, part):
        if self.list_active_changes(key, "drop"):
            return 0
        changes = self.list_active_changes(key, "set_points")
        return changes[-1].fields["points"] if changes else part["points"]

    def is_suspended(self, key):
        return bool(self.list_active_changes(key, "drop", "award_full"))

    def get_item_shares(self, key, part):
        """Return the signed fraction of the maximum that each item is worth, by id."""
        count = len(part["solution"].get("marking", [None]))
        shares = {f"key{number}": Fraction(1, count) for number in range(1, count + 1)}
        for change in self.list_active_changes(key, "add_item", "edit_item", "delete_item"):
            item_id = change.fields.get("item_id", f"item{change.id}")
            if change.type == "delete_item":
                shares.pop(item_id, None)
            elif change.type == "add_item" or item_id in shares:
                shares[item_id] = Fraction(change.fields["points"]) / Fraction(change.max_points)
        return shares

    def compute_written_points(self, answer, key, part):
        """Return the points of a written answer, or None if it is pending.

        Assistants' clocks are behind the instructor's, whose grade therefore overrules theirs.
        """
        grades = [grade for _, grade in self.instructor_grades[answer][-1:]]
        grades = grades or [grade for _, grade in self.assistant_grades[answer].values()]
        outcomes = filter(None, (self._evaluate_grade(grade, key, part) for grade in grades))
        points, item_sets = set(), set()
        for outcome_points, item_ids in outcomes:
            points.add(outcome_points)
            item_sets.update([item_ids] if item_ids else [])
        return points.pop() if len(points) == 1 and len(item_sets) <= 1 else None

    def _evaluate_grade(self, grade, key, part):
        max_points = Fraction(self.get_max_points(key, part))
        if isinstance(grade, Fraction):
            return round(float(grade * max_points), 6), None
        shares = self.get_item_shares(key, part)
        item_ids = frozenset(shares.keys() & grade)
        has_credit = bool(item_ids - self.deduction_ids)
        if not has_credit and set(grade) - self.deduction_ids:
            return None
        credits = sum(shares[item_id] for item_id in item_ids - self.deduction_ids)
        subtotal = min(credits, 1) if shares.keys() - self.deduction_ids else 1
        share = subtotal + sum(shares[item_id] for item_id in item_ids & self.deduction_ids)
        return floor(min(max(share, 0), 1) * max_points * 100 + Fraction(1, 2)) / 100, item_ids
