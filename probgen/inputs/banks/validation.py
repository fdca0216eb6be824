"""Validation that applies to the questions of every format."""

import re
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from probgen.engine.content.interpolation import to_plain_text
from probgen.errors import ErrorCode, ProbgenError
from probgen.inputs.banks.open_ended import OPEN_ENDED_NOTE, is_open_ended
from probgen.inputs.banks.questions import (
    BankEntry,
    BankQuestion,
    ChoiceAnswer,
    EssayAnswer,
    FlashcardAnswer,
    MatchingAnswer,
    NumberAnswer,
    ShortTextAnswer,
)
from probgen.inputs.banks.rejection import make_excerpt, reject_question
from probgen.model.document import Paragraph, Text
from probgen.model.record import MAX_OPTION_COUNT

MAX_QUESTION_COUNT = 20_000
MAX_STEM_LENGTH, MAX_OPTION_LENGTH = 10_000, 2_000
MAX_POINTS = 1000
MIN_DATA_NUMBER_COUNT = 4
"""A stem with this many numbers may hold the table that it refers to."""
_NO_RIGHT_ANSWER = "it has no right answer"
_PICTURE = (
    r"(?:figure|picture|image|diagram|graph|chart|histogram|(?:scatter|box|dot)?-?plot|curve)s?"
)
_EXHIBIT = rf"(?:(?P<picture>{_PICTURE})|table|output|printout)"
_WORDS_AFTER_REFERENCE = (
    "(?:show|display|give|(?:re)?present|summari[sz]e|depict|illustrate|list|contain|compare"
    "|describe|indicate|suggest)s?|is|are|was|has|to|for|of|in|which|what|how|best|most"
)
"""Any other word makes "above" a preposition, as in "the area under the curve above z"."""
_EXHIBIT_REFERENCES = (
    re.compile(
        rf"\b{_EXHIBIT} (?:(?:is |are )?(?:shown|given|pictured) )?(?:(?:below|above)"
        rf"(?=[,.?:;)]|$| (?:{_WORDS_AFTER_REFERENCE})\b)|shown(?=[,.?:]| here))"
    ),
    re.compile(
        r"\b(?:(?<!of )the (?:following|accompanying|attached|above|below)|(?:see|refer to) the) "
        rf"(?:[\w-]+ )?{_EXHIBIT}\b(?! types?\b)"
    ),
    re.compile(r"\b(?:in|see|to|from|use) (?P<picture>figure|fig\.|exhibit) \d"),
)
_EXHIBIT_WORDS = (
    "below",
    "above",
    "shown",
    "following",
    "accomp",
    "attach",
    "see ",
    "refer",
    "fig",
    "exhibit",
)
"""Every reference has one of these, which are faster to find than its pattern."""
_PICTURE_PLACEHOLDER = re.compile(r"\[img:|<img\s[^<>]*src=|!\[[^\[\]]*\]\([^()]*\)|@@pluginfile@@")
_ANSWER_MARK = re.compile(r"[✓✔✅]|\*\*[^*\s\d][^*]{0,200}\*\*|[(\[](?i:correct(?: answer)?)[)\]]")


def validate_question_count(question_count: int) -> None:
    """Raise ProbgenError if `question_count` exceeds MAX_QUESTION_COUNT."""
    if question_count > MAX_QUESTION_COUNT:
        raise ProbgenError(
            "it has over {max_question_count:,} questions. Split it into several files.",
            ErrorCode.LIMIT_EXCEEDED,
            max_question_count=MAX_QUESTION_COUNT,
        )


def _find_duplicate(items: Iterable[tuple[str, object]]) -> str | None:
    """Return the text of the first (text, exhibit) item that repeats another, or None."""
    seen = set()
    for item in items:
        if item in seen:
            return make_excerpt(item[0])
        seen.add(item)
    return None


def _list_texts(texts: Iterable[Text]) -> list[str]:
    return [to_plain_text(text).strip() for text in texts]


def _find_list_error(texts: Sequence[str], noun: str) -> str | None:
    if len(texts) > MAX_OPTION_COUNT:
        return f"it has {len(texts)} {noun}s, and the limit is {MAX_OPTION_COUNT}"
    if len(texts) < 2:
        return f"it has fewer than two {noun}s"
    if max(map(len, texts)) > MAX_OPTION_LENGTH:
        return f"one of its {noun}s is over the limit of {MAX_OPTION_LENGTH:,} characters"
    return None


def _find_choice_error(answer: ChoiceAnswer) -> str | None:
    texts = _list_texts([option.text for option in answer.options])
    items = [(text, option.exhibit) for text, option in zip(texts, answer.options, strict=True)]
    if error := _find_list_error(texts, "option"):
        return error
    if ("", ()) in items:
        return "one of its options is empty"
    if (duplicate := _find_duplicate(items)) is not None:
        return f'it has the option "{duplicate}" twice'
    is_correct = [option.credit == 1 for option in answer.options]
    correct_count = sum(is_correct)
    if not correct_count:
        return _NO_RIGHT_ANSWER
    if correct_count == len(texts):
        return "every option is right, and it needs at least one wrong option"
    mark = _ANSWER_MARK.search(texts[is_correct.index(True)])
    if mark and [bool(_ANSWER_MARK.search(text)) for text in texts] == is_correct:
        return f'only its right option has "{mark[0]}", which would reveal it. Remove that'
    return None


def _find_matching_error(answer: MatchingAnswer) -> str | None:
    premises = _list_texts(premise for premise, _ in answer.pairs)
    options = _list_texts((*(option for _, option in answer.pairs), *answer.distractors))
    if "" in premises or "" in options:
        return "one of its pairs lacks a half"
    if (duplicate := _find_duplicate((premise, ()) for premise in premises)) is not None:
        return f'it has the item "{duplicate}" twice'
    return _find_list_error(premises, "pair") or _find_list_error([*set(options)], "option")


def _find_answer_error(question: BankQuestion) -> str | None:
    match question.answer:
        case ChoiceAnswer():
            return _find_choice_error(question.answer)
        case MatchingAnswer():
            return _find_matching_error(question.answer)
        case ShortTextAnswer(spellings):
            has_answer = any(item.credit == 1 and item.text.strip() for item in spellings)
        case NumberAnswer(ranges):
            has_answer = any(item.credit == 1 for item in ranges)
        case FlashcardAnswer(term):
            has_answer = bool(term)
        case _:
            has_answer = True
    return None if has_answer else _NO_RIGHT_ANSWER


def _find_missing_exhibit(question: BankQuestion, stem_text: str) -> str | None:
    """Return the words of the stem that refer to a picture or table that it lacks, or None."""
    if match := _PICTURE_PLACEHOLDER.search(stem_text):
        return match[0]
    options = question.answer.options if isinstance(question.answer, ChoiceAnswer) else ()
    if (
        not any(map(stem_text.__contains__, _EXHIBIT_WORDS))
        or not all(isinstance(block, Paragraph) for block in question.stem)
        or any(option.exhibit for option in options)
    ):
        return None
    has_data = len(re.findall(r"\d+(?:\.\d+)?", stem_text)) >= MIN_DATA_NUMBER_COUNT
    for pattern in _EXHIBIT_REFERENCES:
        match = pattern.search(stem_text)
        if match and not (has_data and (len(question.stem) > 1 or not match["picture"])):
            return match[0]
    return None


def _find_stem_error(question: BankQuestion, stem_text: str) -> str | None:
    if not stem_text.strip() and all(isinstance(block, Paragraph) for block in question.stem):
        return "it has no question text"
    if len(stem_text) > MAX_STEM_LENGTH:
        return f"its text is over the limit of {MAX_STEM_LENGTH:,} characters"
    if words := _find_missing_exhibit(question, stem_text):
        return (
            f'it refers to a picture or table ("{make_excerpt(words)}") that is not in the '
            "question. Add it, or reword the question"
        )
    if question.points is not None and not 0 <= question.points <= MAX_POINTS:
        return f"its points must be from 0 to {MAX_POINTS}, and are {question.points:g}"
    return None


def _convert_open_ended(question: BankQuestion, stem_text: str) -> BankQuestion:
    """Return `question`, as an essay if it is short text that no spelling can grade."""
    if not isinstance(question.answer, ShortTextAnswer):
        return question
    texts = [spelling.text for spelling in question.answer.spellings if spelling.credit == 1]
    if not is_open_ended(stem_text, texts):
        return question
    answer = EssayAnswer((Paragraph(("; ".join(texts),)),))
    return replace(question, answer=answer, notes=(*question.notes, OPEN_ENDED_NOTE))


def validate_entry(entry: BankEntry) -> BankEntry:
    """Return `entry` as it can be asked and graded, or else its rejection."""
    if not isinstance(entry, BankQuestion):
        return entry
    text = " ".join(to_plain_text(b.text) for b in entry.stem if isinstance(b, Paragraph))
    reason = _find_answer_error(entry) or _find_stem_error(entry, text.lower())
    return (
        reject_question(entry.position, entry.title or text, reason, entry.category)
        if reason
        else _convert_open_ended(entry, text)
    )
