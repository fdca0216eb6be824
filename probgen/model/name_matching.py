"""Normalization of student names and ids for matching and sorting."""

import re
import unicodedata
from functools import lru_cache


@lru_cache(maxsize=4096)
def split_normalized_words(text: str) -> tuple[str, ...]:
    """Return the words of `text`, case-folded and without accents or punctuation."""
    decomposed = unicodedata.normalize("NFKD", text.casefold())
    unaccented = "".join(
        character
        for character in decomposed
        if not "\u0300" <= character <= "\u036f" and character not in "'’"
    )
    return tuple(re.split(r"[\s\x21-\x2f\x3a-\x40\x5b-\x60\x7b-\xbf\u2010-\u206f]+", unaccented))


def normalize_text(text: str) -> str:
    """Return `text` case-folded and without accents, punctuation or whitespace."""
    return "".join(split_normalized_words(text))


def compute_name_key(name: str) -> str:
    """Return a key that ignores word order, so "Muñoz, José" matches "Jose Munoz"."""
    return " ".join(sorted(filter(None, split_normalized_words(name))))


def compute_id_keys(text: str) -> tuple[str, str]:
    """Return two lookup keys for the id `text`: with and without its leading zeros."""
    key = " ".join(text.casefold().split()).replace("’", "'").lstrip("#'")
    return key, f"number {key.lstrip('0')}" if key.isdecimal() else key


def compute_natural_sort_key(text: str) -> str:
    """Return a sort key that ignores accents and punctuation, and orders 2 before 10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), normalize_text(text))
