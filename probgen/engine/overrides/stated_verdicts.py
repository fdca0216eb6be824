"""Detection of a hypothesis test's verdict in an instructor's literal text."""

import re

_SENTENCE_END = re.compile(r"(?<=[.?!])\s+")
_HYPOTHETICAL = re.compile(
    r"\b(if|when|whether|would|could|suppose|unless|or|depending|what|how|means?\s+to)\b", re.I
)
_EVIDENCE = r"(?:(?:enough|sufficient|convincing|strong|significant) )evidence"
_LEVEL = r"(?:α|alpha|\\alpha|0?\.\d+|\{\{alpha|the (?:significance )?level)"
_P_VALUE = r"\bp\$?(?:[- ]value)?(?: is)? ?"
_NOT_REJECTED = re.compile(
    rf"\b(?:not|cannot|fail(?:s|ed)? to|don['’]t) reject|\bnot (?:statistically )?significant\b"
    rf"|\b(?:not|no) {_EVIDENCE}|\b(?:no|insufficient) evidence"
    rf"|{_P_VALUE}(?:>|above|(?:greater|larger|more) than) ?{_LEVEL}",
    re.I,
)
_REJECTED = re.compile(
    rf"(?:^|\b(?:we|you|correctly|so) )rejects?\b|\bis (?:statistically )?significant\b"
    rf"|\bis {_EVIDENCE}|^concludes that"
    rf"|{_P_VALUE}(?:<|below|(?:less|smaller) than) ?{_LEVEL}",
    re.I,
)
_ASKS_IF_REJECTED = re.compile(
    r"(?:^|[.,] )(?:(?:do|should|can) (?:you|we) reject"
    r"|is (?:there|it|the [\w-]+) (?:\w+ ){0,2}(?:evidence|significant))",
    re.I,
)
_ASKS_IF_NOT_REJECTED = re.compile(r"\binterval (?:contain|include)s? the (?:claimed|null)", re.I)
_ASKS_FOR_POSSIBLE_ERROR = re.compile(r"\berror (?:could|might|may) (?:\w+ )?have\b", re.I)


def find_stated_verdicts(text: str) -> set[bool]:
    """Return the verdicts that `text` asserts, where True means that H0 is rejected.

    Conditional sentences are ignored, as are questions that do not start with "why".
    """
    verdicts = set()
    for sentence in _SENTENCE_END.split(text.strip()):
        is_open_question = sentence.endswith("?") and not sentence.lower().startswith("why")
        if is_open_question or _HYPOTHETICAL.search(sentence):
            continue
        if _NOT_REJECTED.search(sentence):
            verdicts.add(False)
        elif _REJECTED.search(sentence):
            verdicts.add(True)
    return verdicts


def find_implied_verdicts(prompt: str, answer: str) -> set[bool]:
    """Return the verdicts that are implied if `answer` is the correct answer to `prompt`."""
    if reply := re.match(r"\W*(yes|no)\b", answer, re.I):
        is_affirmative = reply[1].lower() == "yes"
        if _ASKS_IF_REJECTED.search(prompt):
            return {is_affirmative}
        if _ASKS_IF_NOT_REJECTED.search(prompt):
            return {not is_affirmative}
    error_type = re.search(r"\btype (I|II|1|2)\b", answer, re.I)
    if error_type and _ASKS_FOR_POSSIBLE_ERROR.search(prompt):
        return {error_type[1].upper() in ("I", "1")}
    # An answer to "What if…" or "When…" is about a hypothetical test.
    if _HYPOTHETICAL.search(re.sub(r"(?i)\bwhat (is|do)\b", "", prompt)):
        return set()
    return find_stated_verdicts(answer)
