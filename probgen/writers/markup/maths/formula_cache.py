"""Caches formula conversions by structure, because versions differ only in their numbers."""

import re
from collections.abc import Callable
from functools import lru_cache

PLACEHOLDER_BASE = 9_876_540_000
_PLACEHOLDER_PATTERN = re.compile(r"(?<![\d.])9876540(\d{3})(?!\d)")
_NUMBER_PATTERN = re.compile(r"(?<![\d.^_A-Za-z])(?<![_^]\{)(\d+(?:\.\d+)?)")
_UNBRACED_ARGUMENT_PATTERN = re.compile(
    r"(?:[_^]\s+|(?<!,)\}\s*|\\(?:sqrt|bar|hat|tilde|vec|dot|\w+line|math[a-z]+)\s+|\])\d"
    r"|\\(?:[dt]?frac|binom|(?:over|under)set)(?!\{)"
)
"""Matches where a command may take only the first digit of a number, which prevents caching."""


def cache_by_structure(convert: Callable[[str], str]) -> Callable[[str], str]:
    """Wrap `convert` so that formulas that differ only in numbers are converted once.

    `convert` takes TeX, and must keep the digits of each number contiguous.
    """
    cached_convert = lru_cache(maxsize=2048)(convert)

    @lru_cache(maxsize=2048)
    def convert_structure(fragments: tuple[str, ...]) -> tuple[list[str], list[int]]:
        """Return the output split at its placeholders, and the index of each one's number."""
        tex = fragments[0] + "".join(
            f"{PLACEHOLDER_BASE + index}{fragment}" for index, fragment in enumerate(fragments[1:])
        )
        pieces = _PLACEHOLDER_PATTERN.split(convert(tex))
        return pieces, list(map(int, pieces[1::2]))

    @lru_cache(maxsize=8192)
    def convert_formula(tex: str) -> str:
        if _UNBRACED_ARGUMENT_PATTERN.search(tex):
            return cached_convert(tex)
        tokens = _NUMBER_PATTERN.split(tex)
        template, number_indexes = convert_structure(tuple(tokens[::2]))
        numbers, pieces = tokens[1::2], template.copy()
        pieces[1::2] = map(numbers.__getitem__, number_indexes)
        return "".join(pieces)

    return convert_formula
