"""Converts the marking points that were ticked in a gradebook of schema version 1.

That version stored their indexes, with the points that the browser had computed. The stored rows
are not rewritten, because their hashes identify them.
"""

from collections.abc import Collection, Iterable

from probgen.model.rubrics import format_key_item_id


def convert_tick_indexes(indexes: Iterable[int]) -> tuple[str, ...]:
    """Return the rubric item ids of the marking points at `indexes`."""
    return tuple(map(format_key_item_id, indexes))


def is_stored_grade_current(indexes: Iterable[int], changed_item_ids: Collection[str]) -> bool:
    """Return whether the stored points apply: no ticked item was since reweighted or deleted."""
    return not any(item_id in changed_item_ids for item_id in convert_tick_indexes(indexes))
