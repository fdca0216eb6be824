"""Ordering of multiple-choice options that preserves references between options."""

import re
from collections.abc import Sequence
from enum import IntEnum
from functools import lru_cache

from numpy.random import RandomState

from probgen.engine.builder.part_drafts import Option
from probgen.engine.numeric.random_streams import shuffle_items


class OptionReferenceKind(IntEnum):
    """The way in which an option refers to other options, used as a sort key."""

    ABSENT = 0
    BY_LETTER = 1
    """By letter, number or position, or in any way that no shuffle is known to preserve."""
    TO_ALL = 2
    TO_NONE = 3


_NOUN = r"(?:option|answer|choice|statement|response)s?"
_LETTER = r"\(?[A-L]\)?(?![\w'’])"
_LETTER_LIST = rf"{_LETTER}(?:(?:,| and| or| nor| &| but not|, and|, or|, but not) {_LETTER})+"
_VERDICT = r"(?:,? only| (?:is|are) (?:both |all )?(?:correct|true|right|false|wrong|incorrect))?"
_ONLY_LETTERS = re.compile(
    rf"(?:(?:both|either|neither|only|all of|none of) )?(?:{_NOUN} )?{_LETTER_LIST}{_VERDICT}"
    rf"|only {_LETTER}|{_LETTER} only",
    re.IGNORECASE,
)
_MENTIONS_LETTERS = re.compile(
    rf"(?:^|(?i:\b(?:both|either|neither|only|of|as) )){_LETTER_LIST}"
    r"(?! (?:are |is )?(?:not )?(?:independent|dependent|disjoint|mutually|occur|happen))"
    rf"|(?i:\b{_NOUN}) (?:{_LETTER}|\d\b)|(?i:\bsame as) {_LETTER}"
    r"|\([a-l]\) (?:and|or|nor) \([a-l]\)"
    rf"|(?i:\b(?:first|last) (?:two|three)(?: {_NOUN}|$))"
)
_REFERS_TO_GROUP = re.compile(
    r"(?:^|[,;:] |\b(?:is|are|and|or|be) )"
    r"(?:(all|both|any|either|each|one|two|three|four)|none|neither) (?:of )?(?:the |these )?"
    rf"(?:(?:other|previous|preceding|above) {_NOUN}|{_NOUN} (?:above|below)"
    r"|(?:above|below|preceding|foregoing|others|these|those|them)"
    rf"(?: {_NOUN})?(?= (?:is|are|appl\w+)\b|[,.;:]|$))",
    re.IGNORECASE,
)
# The patterns below err towards a match: a fixed order is harmless, and a wrong shuffle is not.
_COUNT = r"(?:two|three|four|five|[2-5])"
_ORDINAL = r"(?:first|second|third|fourth|fifth|last|former|latter|1st|2nd|3rd|[45]th)"
_POSITION = rf"(?:{_ORDINAL}|previous|preceding|prior|earlier|next|following|top|bottom|middle)"
_LABEL = r"[(#]?(?:[a-l]|[1-9]|i{2,3}|iv|v|one|two|three|four)[.)]?(?![\w'’%]|[.,]\d)"
_SEPARATOR = r"(?: ?[,&+/–-] ?|,? (?:and|or|nor|and/or|&|but not|plus|through|to|as well as) )"
_LABEL_LIST = rf"{_LABEL}(?:{_SEPARATOR}{_LABEL})+"
_QUANTIFIER = r"(?:both|neither|either|all|none|any|each|every)"
_TRUTH = (
    r"(?:correct|true|right|false|wrong|incorrect|valid|invalid|possible|plausible|acceptable"
    r"|appropriate|reasonable|needed|necessary|required)"
)
_REASON = r", (?:because|since)\b"
"""Matches "Neither, because ...", which refers to the prompt and not to other options."""
_PHRASE_END = (
    r"(?= ?(?:[,.;:!()—–]|$)| (?:is|are|was|were|and|or|nor|but|only|both|because|since|above"
    r"|listed|given|shown|appl(?:y|ies)|holds?|can|could|may|might|must|would|will|do|does)\b)"
)
_MENTIONS_POSITIONS = re.compile(
    "|".join((
        # "The first two are both right", "The second option", "The former"
        rf"\b(?:{_POSITION}|other) {_COUNT}(?: of\b| {_NOUN}\b|{_PHRASE_END})",
        rf"\b{_ORDINAL} (?:{_NOUN}\b|ones?{_PHRASE_END})",
        rf"\b(?:previous|preceding|prior|next) (?:option|answer|choice|statement|one){_PHRASE_END}",
        rf"(?:^|^the |\b(?:{_QUANTIFIER}|only|just|as|but|not) (?:the )?){_ORDINAL}"
        rf"(?!{_REASON}| is (?:\w+er|more|less)\b){_PHRASE_END}",
        rf"\bthe {_COUNT} (?:{_NOUN} )?(?:above|below){_PHRASE_END}",
        # "Both 1 and 2", "(ii) and (iii)", "A/B", "2 only", "All except C", "B is true"
        rf"^(?:{_NOUN} )?{_LABEL_LIST}(?: only| together)?"
        rf"(?:$|[,;:] |(?: \w+){{1,3}} {_TRUTH}\b)",
        rf"\b(?:both|either|neither|only|{_NOUN}|(?:all|none|any) of) {_LABEL_LIST}{_PHRASE_END}",
        rf"^(?:only|not|see|like|as in) {_LABEL}{_PHRASE_END}",
        rf"^{_LABEL},? (?:only$|alone$|but\b|(?:is|are) (?:\w+ )?{_TRUTH}\b)",
        rf"\b(?:except|except for|(?:all|everything) but|same as|opposite of) "
        rf"{_LABEL}{_PHRASE_END}",
        rf"\b(?:option|answer|choice|statement)s? (?:no\. |number )?{_LABEL}{_PHRASE_END}",
    )),
    re.IGNORECASE,
)  # fmt: skip
_MAY_REFER_TO_OTHERS = re.compile(
    "|".join((
        # "Both", "Neither one", "All three are true", "They are both wrong"
        rf"^(?:(?:yes|no),? |it(?: is|['’]s| could be| can be) )?(?:not )?{_QUANTIFIER}"
        rf"(?: one| {_COUNT})?(?: (?:of )?(?:the |these |those )?(?:\w+ )?(?:{_NOUN}|{_COUNT}))?"
        rf"(?!{_REASON})(?:$| ?[,;:(—–]| (?:equally|together|at once|appl(?:y|ies)|holds?|works?)$"
        rf"|(?: \w+){{0,3}} {_TRUTH}{_PHRASE_END})",
        rf"^(?:they|these|those) (?:\w+ )?(?:both|all)(?: \w+)? {_TRUTH}\b",
        # "More than one of these", "Same as above", "None of the reasons listed"
        rf"\b(?:{_QUANTIFIER}|one|some|more|{_COUNT}) of (?:these|those|the above)\b"
        rf"(?: {_NOUN})?{_PHRASE_END}",
        r"\b(?:the|as|see|everything|nothing|anything|listed|given|stated|mentioned) "
        rf"(?:above|below){_PHRASE_END}",
        rf"^{_QUANTIFIER}(?: \w+){{0,4}} (?:above|below|listed|given|mentioned){_PHRASE_END}",
        rf"^{_QUANTIFIER} (?:of )?the (?:above|preceding|foregoing|previous)\b",
    )),
    re.IGNORECASE,
)  # fmt: skip


def _strip_markup(text: str) -> str:
    return " ".join(re.sub(r"[*_]", "", text).split()).rstrip(".")


@lru_cache(maxsize=4096)
def classify_reference(text: str) -> OptionReferenceKind:
    """Return how the option with this Markdown `text` refers to other options."""
    text = _strip_markup(text)
    if _ONLY_LETTERS.fullmatch(text) or _MENTIONS_LETTERS.search(text):
        return OptionReferenceKind.BY_LETTER
    if _MENTIONS_POSITIONS.search(text):
        return OptionReferenceKind.BY_LETTER
    if match := _REFERS_TO_GROUP.search(text):
        return OptionReferenceKind.TO_ALL if match[1] else OptionReferenceKind.TO_NONE
    return (
        OptionReferenceKind.BY_LETTER
        if _MAY_REFER_TO_OTHERS.search(text)
        else OptionReferenceKind.ABSENT
    )


def is_letter_list(text: str) -> bool:
    """Return whether `text` only lists other options' letters, such as "Both A and B"."""
    return bool(_ONLY_LETTERS.fullmatch(_strip_markup(text)))


def sort_by_reference_kind(options: Sequence[Option]) -> list[Option]:
    """Return `options` sorted so that those which refer to other options are last.

    This is for options that have no authored order, such as those of a concept item.
    """
    return sorted(options, key=lambda option: classify_reference(option.text))


def has_fixed_order(options: Sequence[Option]) -> bool:
    """Return whether any option refers to another by letter or position, preventing a shuffle."""
    return any(
        classify_reference(option.text) is OptionReferenceKind.BY_LETTER for option in options
    )


def shuffle_options(rng: RandomState, options: Sequence[Option]) -> list[Option]:
    """Return `options` shuffled, with each group reference at its original index.

    A group reference is an option such as "All of the above". No option moves across it.
    """
    ordered: list[Option] = []
    run: list[Option] = []
    for option in options:
        if classify_reference(option.text) >= OptionReferenceKind.TO_ALL:
            ordered += [*shuffle_items(rng, run), option]
            run = []
        else:
            run.append(option)
    return [*ordered, *shuffle_items(rng, run)]
