"""Entropy estimation of an exam's seed, to detect seeds that a student could guess."""

import re
from collections.abc import Iterable

MIN_SEED_BITS = 36
BITS_PER_LETTER, BITS_PER_DIGIT = 4.7, 3.3
BITS_PER_WORD = 13
"""The entropy of a run of letters, modeled as one of about 8,000 common words."""
BITS_PER_OBVIOUS_TOKEN = 2
OBVIOUS_WORDS = frozenset(
    "exam test quiz midterm final homework practice seed my secret password stats stat statistics "
    "probgen spring summer fall autumn winter semester term week unit chapter section class".split()
)
OBVIOUS_NUMBER = re.compile(r"(\d)\1+|(19|20)\d\d(\d{4})?")
"""Matches a repeated digit, a year or a date."""
PUBLISHED_SEEDS = frozenset(
    {"any text that students cannot guess", "an example: make your own with probgen init"}
)
"""The seeds of the manual and the examples."""


def is_guessable(seed: str, public_texts: Iterable[str]) -> bool:
    """Return whether `seed` is published or has under MIN_SEED_BITS of estimated entropy.

    Words that occur in `public_texts` contribute almost no entropy.
    """
    if seed.strip() in PUBLISHED_SEEDS:
        return True
    obvious = OBVIOUS_WORDS.union(*map(_split_tokens, public_texts))
    return (
        sum(_estimate_entropy_bits(token, obvious) for token in _split_tokens(seed)) < MIN_SEED_BITS
    )


def _split_tokens(text: str) -> list[str]:
    return re.findall(r"[^\W\d_]+|\d+", text.casefold())


def _estimate_entropy_bits(token: str, obvious: frozenset[str]) -> float:
    if token in obvious or token in "01234567890" or OBVIOUS_NUMBER.fullmatch(token):
        return BITS_PER_OBVIOUS_TOKEN
    if token.isdigit():
        return BITS_PER_DIGIT * len(token)
    # A run too long for one word is several words, or random letters.
    return min(BITS_PER_LETTER * len(token), max(BITS_PER_WORD, 1.5 * len(token)))
