"""Comparison of a number with a bank's key, whose question states no rounding."""

from probgen.engine.numeric.exact import Real
from probgen.engine.numeric.rounding import find_exact_decimal_places, round_value
from probgen.model.record import Part

MIN_ROUNDED_INTEGER = 10
"""A smaller integer has one significant digit, and is no evidence of a correct calculation."""


def find_rounding_difference(part: Part, value: Real) -> str:
    """Return how `value` differs from a key of `part` if it does only in rounding, or ""."""
    if any(
        mistake.bounds and Real.of(mistake.bounds[0]) <= value <= Real.of(mistake.bounds[1])
        for mistake in part.mistakes
        if mistake.credit
    ):
        return ""
    keys = [(part.answer, part.bounds)]
    keys += ((mistake.answer, mistake.bounds) for mistake in part.mistakes if mistake.credit == 1)
    for key, bounds in keys:
        key_places = len(key.partition(".")[2])
        typed_places = find_exact_decimal_places(value, key_places - 1) if key_places else None
        if typed_places is None:
            is_exact_key = bounds and Real.of(bounds[0]) == Real.of(bounds[1])
            if is_exact_key and round_value(value, key_places) == Real.of(key):
                return "it rounds to the key, but has more decimals"
        elif value and any(
            round_value(Real.of(key), places) == value
            for places in range(typed_places, key_places)
            if places or abs(value) >= MIN_ROUNDED_INTEGER
        ):
            return "it is right as far as it goes, but has too few decimals"
    return ""
