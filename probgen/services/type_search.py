"""Search of the problem types by the names that instructors use for them."""

import re
import unicodedata
from collections.abc import Iterable
from difflib import get_close_matches

from probgen.inputs.exam import content_library
from probgen.topics.registry import TOPIC_BY_TYPE_ID, TYPE_IDS, get_built_in_type

MIN_TYPO_LENGTH = 5
MIN_TYPO_SIMILARITY = 0.83
_SPELLINGS = {
    "1": "one",
    "single": "one",
    "2": "two",
    "5": "five",
    "χ": "chi",
    "chisq": "chi square",
    "chisquare": "chi square",
    "squared": "square",
    "ttest": "t test",
    "ztest": "z test",
    "ftest": "f test",
    "pvalue": "p value",
    "zscore": "z score",
    "oneway": "one way",
    "twoway": "two way",
    "samp": "sample",
    "prop": "proportion",
    "ci": "confidence interval",
    "sd": "standard deviation",
    "std": "standard",
    "stdev": "standard deviation",
    "se": "standard error",
    "testing": "test",
    "hypotheses": "hypothesis",
    "centre": "center",
    "behaviour": "behavior",
}
"""The canonical words for each variant spelling or abbreviation."""
_PHRASES = ("one sample", "two sample", "sample size")
"""A type that has such a phrase of the search excludes those that only have its words."""
_STOP_WORDS = frozenset(("a", "an", "and", "between", "for", "in", "of", "on", "the", "to", "with"))


def _split_words(text: str) -> list[str]:
    """Return the canonical words of `text`, without plural endings and stop words."""
    text = unicodedata.normalize("NFKC", text).casefold()
    text = re.sub(r"['’]s\b", "", re.sub(r"\b(chi|χ|r)[ ^]?2\b", r"\1 square", text))
    spellings = (_SPELLINGS.get(word, word) for word in re.findall(r"\d+|[^\W\d_]+", text))
    return [
        re.sub(r"(?<=...)ies$", "y", word)
        .replace("isation", "ization")
        .replace("ise", "ize")
        .removesuffix("s" if len(word) > 2 else "")
        for word in " ".join(spellings).split()
        if word not in _STOP_WORDS
    ]


def is_search_match(search: str, texts: Iterable[str]) -> bool:
    """Return whether every word of `search` is a prefix of a word in `texts`.

    A word of one or two letters must match in full.
    """
    words = set(_split_words(" ".join(texts)))
    return all(
        term in words or (len(term) > 2 and any(word.startswith(term) for word in words))
        for term in _split_words(search)
    )


def search_type_ids(search: str) -> list[str]:
    """Return the ids of the types that match `search`, in topic order.

    If `search` is a type id, only that id is returned.
    """
    if search.strip().lower() in TYPE_IDS:
        return [search.strip().lower()]
    search = _correct_typos(search)
    type_ids = [name for name in TYPE_IDS if is_search_match(search, _list_type_names(name))]
    for phrase in _PHRASES:
        if _has_phrase(search, phrase):
            exact_ids = [
                name for name in type_ids if _has_phrase(" ".join(_list_type_names(name)), phrase)
            ]
            type_ids = exact_ids or type_ids
    return type_ids


def _correct_typos(search: str) -> str:
    """Return `search` with each long word that matches no type replaced by a similar word."""
    names = [text for type_id in TYPE_IDS for text in _list_type_names(type_id)]
    words = sorted(set(_split_words(" ".join(names))))

    def correct_word(match: re.Match[str]) -> str:
        if is_search_match(match[0], words):
            return match[0]
        similar_words = get_close_matches(match[0].casefold(), words, 1, MIN_TYPO_SIMILARITY)
        return similar_words[0] if similar_words else match[0]

    return re.sub(rf"[^\W\d_]{{{MIN_TYPO_LENGTH},}}", correct_word, search)


def _has_phrase(text: str, phrase: str) -> bool:
    return phrase in " ".join(_split_words(text))


def _list_type_names(type_id: str) -> list[str]:
    definition, topic = get_built_in_type(type_id), TOPIC_BY_TYPE_ID.get(type_id)
    keywords = content_library.load_display_names()["keywords"].get(type_id, "")
    topic_names = (topic.id, topic.title) if topic else ()
    return [type_id, definition.title, definition.summary, keywords, *topic_names]
