"""Keeps a rubric's marking points in their order when a rebuild changes the key's list.

Grades refer to marking points by index, so the gradebook stores a snapshot of a part's marking
points when its rubric is first used.
"""

from collections.abc import Iterable

from probgen.answer_kinds.registry import get_answer_kind
from probgen.grading.matching.sheet_index import IssuedSheet
from probgen.model.codes import compute_hash_code
from probgen.model.document import Text
from probgen.model.record import Part, Problem
from probgen.model.rubrics import MarkingSnapshot, PartKey

DEFAULT_MARKING: tuple[Text, ...] = (("Gives a complete and correct answer",),)
"""The marking points of a written part whose key has none."""


def compute_question_hash(problem: Problem, part: Part) -> str:
    """Return a hash of `part` and its givens, which a correction of the key does not change."""
    return compute_hash_code(problem.id, problem.givens, part.id, length=10)


def get_key_marking(part: Part) -> tuple[Text, ...]:
    """Return the marking points of the key of `part`. A written part has at least one."""
    if part.solution.marking or get_answer_kind(part).is_autograded:
        return part.solution.marking
    return DEFAULT_MARKING


def create_marking_snapshot(sheets: Iterable[IssuedSheet], key: PartKey) -> MarkingSnapshot:
    """Return the marking points of the part `key` on `sheets`, which are ordered newest first."""
    markings: dict[str, tuple[Text, ...]] = {}
    for sheet in sheets:
        for problem, part in sheet.parts.values():
            if (problem.id, part.id) == key:
                markings.setdefault(compute_question_hash(problem, part), get_key_marking(part))
    return MarkingSnapshot(key.problem_id, key.part_id, markings)


def select_marking(
    problem: Problem, part: Part, snapshot: MarkingSnapshot | None
) -> tuple[Text, ...]:
    """Return the key's marking points, or those of `snapshot` if the list was rearranged."""
    current = get_key_marking(part)
    if not snapshot:
        return current
    stored = snapshot.markings.get(compute_question_hash(problem, part), current)
    is_reworded_only = len(stored) == len(current) and all(
        new == old or new not in stored for new, old in zip(current, stored, strict=True)
    )
    return current if is_reworded_only else stored
