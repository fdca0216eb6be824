"""Sampling of the options that one version shows, from a longer list."""

from collections.abc import Collection, Sequence

from numpy.random import RandomState

from probgen.engine.numeric.random_streams import shuffle_items


def sample_option_indexes(
    rng: RandomState,
    correct_indexes: Sequence[int],
    wrong_indexes: Sequence[int],
    count: int,
    required_indexes: Collection[int],
    *,
    is_multiple: bool,
) -> list[int] | None:
    """Return `count` sorted indexes that include `required_indexes`, or None if none are valid.

    A choice gets exactly one correct option. A select-all part gets at least one correct and one
    wrong option, and each possible number of correct options is equally likely.
    """
    required_correct_count = sum(index in required_indexes for index in correct_indexes)
    required_wrong_count = len(required_indexes) - required_correct_count
    correct_counts = [
        correct_count
        for correct_count in range(1, count if is_multiple else 2)
        if required_correct_count <= correct_count <= len(correct_indexes)
        and required_wrong_count <= count - correct_count <= len(wrong_indexes)
    ]
    if not correct_counts:
        return None

    def sample_group(indexes: Sequence[int], size: int) -> list[int]:
        shuffled = shuffle_items(rng, indexes)
        return sorted(shuffled, key=lambda index: index not in required_indexes)[:size]

    correct_count = shuffle_items(rng, correct_counts)[0]
    return sorted(
        sample_group(correct_indexes, correct_count)
        + sample_group(wrong_indexes, count - correct_count)
    )
