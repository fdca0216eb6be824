"""Rules for the grades and import facts that earlier releases left in a gradebook."""

from collections.abc import Callable, Sequence
from enum import StrEnum


class MigratedTarget(StrEnum):
    """The target hash of a grade from a marks.csv that was migrated without its answers."""

    COMPUTED = "carried"
    """A grade that probgen wrote. It applies until an answer is entered."""
    EDITED = "typed"
    """A grade that the instructor typed over. It also applies to the first answer."""


def is_migrated_target(target_hash: str) -> bool:
    """Return whether `target_hash` is the value of a `MigratedTarget`."""
    return target_hash in tuple(MigratedTarget)


def is_migrated_grade_applicable(
    target_hash: str, *, has_answer: bool, is_answer_replaced: bool
) -> bool:
    """Return whether a grade with a `MigratedTarget` applies to the part's current answer."""
    if target_hash == MigratedTarget.COMPUTED:
        return not has_answer
    return not is_answer_replaced


def was_row_imported(
    get_fact: Callable[..., list[str]], row_key: object, values: Sequence[str]
) -> bool:
    """Return whether release 0.1.0 already imported `values` for the row `row_key`."""
    return bool(get_fact("said", row_key, values))
