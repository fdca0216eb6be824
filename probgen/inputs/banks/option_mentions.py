"""Detection of text after an answer's letter that may change which options are correct."""

import re
from collections.abc import Sequence

_ALSO = r"(?:also|too|as well)"
_SECOND_ANSWER = re.compile(
    rf"""(?P<first>\(?[A-L]\)?)[.,;]?\ \(?(?:but\ )?
    (?:(?:(?:also\ )?accept(?:\ also)?|or)\ (?P<accepted>[A-L])(?:\ {_ALSO})?
      |(?P<subject>[A-L])\ (?:is\ )?also\ (?:acceptable|accepted|correct|right))\.?\)?\.?""",
    re.IGNORECASE | re.VERBOSE,
)
ACCEPTANCE_PATTERN = re.compile(
    r"\b(?:also (?:be )?(?:accept\w*|correct|right)|(?:partial|half|full|give) (?:credit|marks)"
    r"|(?:accept|allow) (?:(?:option|either) )?\(?[A-L](?![\w₀]))\b",
    re.IGNORECASE,
)
"""Words that give credit to another answer."""
_LETTER = re.compile(
    r"(?<![\w'’.-])(?:[B-Lb-l]|[Aa](?! (?!(?:is|was|or|and|also|too|would|works|if|as)\b)[\w$]))"
    r"(?![\w'’-]|\.\w| ?=)"
)
"""A letter on its own, other than the article."""
_PROBABILITY = re.compile(r"\bP ?\([^()]*\)")


def normalize_alternatives(answer: str) -> str:
    """Return "A or B" for an `answer` such as "A (also accept B)", and any other unchanged."""
    match = _SECOND_ANSWER.fullmatch(answer)
    return f"{match['first']} or {match['accepted'] or match['subject']}" if match else answer


def _normalize_text(text: str) -> str:
    return re.sub(r"^(?:the|an?) ", "", " ".join(text.casefold().replace("−", "-").split()))


def mentions_other_option(text: str, options: Sequence[str], correct_index: int) -> bool:
    """Return whether `text` has the letter or text of an option other than `correct_index`."""
    letters = _LETTER.findall(_PROBABILITY.sub("", text))
    indices = {ord(letter.lower()) - ord("a") for letter in letters}
    text, correct = _normalize_text(text), _normalize_text(options[correct_index]).rstrip(".")
    for index, option in enumerate(options):
        other = _normalize_text(option).rstrip(".")
        searched = text.replace(correct, " ") if other in correct else text
        pattern = rf"(?<![\w.]){re.escape(other)}(?!\w|\.\d)"
        if index != correct_index and (
            index in indices or (other and re.search(pattern, searched))
        ):
            return True
    return False
