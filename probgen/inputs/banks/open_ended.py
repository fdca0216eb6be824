"""Detection of a question whose answer cannot be graded by comparison with its key."""

import re
from collections.abc import Iterable

OPEN_ENDED_NOTE = "its answer cannot be compared with a key, so it is graded by hand"
_PLACEHOLDER_KEY = re.compile(
    r"\b(?:answers?|responses?|results?|examples?|explanations?) "
    r"(?:(?:will|may|can|might) )?var(?:y|ies)\b"
    r"|^\W*(?:(?:(?:will|may) )?var(?:y|ies)|various|open(?:[- ]ended| response)|free response"
    r"|essay|tb[ad]|n/a)\W*$"
    r"|^\W*(?:see (?:the )?(?:rubric|solutions?|key|notes|below|above|text|page|mark)"
    r"|(?:accept )?any (?:reasonable|valid|sensible|correct|suitable|two|three|of)\b"
    r"|(?:student'?s'? )?own (?:answer|words|example)"
    r"|(?:teacher|instructor)(?:'s)? (?:check|discr|judg)"
    r"|(?:graded?|mark(?:ed)?) (?:by hand|manually)|e\.g\.|for example|(?:sample|possible) answer)",
    re.IGNORECASE,
)
_EXPLANATION_REQUEST = re.compile(
    r"(?:^|[.?!:;,)] |\b(?:and|then|briefly|please) )"
    r"(?:(?:explain|describe|justify|discuss|interpret)\b(?! ?[(,])|why\b)"
    r"|\bin your own words\b|\bgive (?:an? |one |two |your )?(?:reason|example)",
    re.IGNORECASE,
)


def is_open_ended(stem: str, answers: Iterable[str]) -> bool:
    """Return whether `stem` asks for an explanation, or one of `answers` is only a placeholder."""
    if any(map(_PLACEHOLDER_KEY.search, answers)):
        return True
    return "__" not in stem and bool(_EXPLANATION_REQUEST.search(stem))
