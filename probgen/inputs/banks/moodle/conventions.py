"""Moodle's conventions for categories and typed answers, which GIFT and Moodle XML share."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from probgen.errors import ErrorCode, ProbgenError
from probgen.inputs.banks.questions import NumberAnswer, ShortTextAnswer, Spelling
from probgen.inputs.banks.weighted_answers import (
    WRONG_LABEL,
    build_number_range,
    compute_credit,
    label_feedback,
    parse_number,
)
from probgen.model.document import Blocks, Paragraph, Text

_CONTEXT = re.compile(r"\$(?:course|module|system|cat\d*)\$")
_WILDCARD = re.compile(r"(?<!\\)\*")


class TypedResponse(NamedTuple):
    """A response to a short-answer or numerical question, as the bank spells it."""

    text: str
    weight: float
    feedback: Text = ()
    tolerance: str = ""


def parse_category(path: str) -> tuple[str, ...]:
    """Return the names in `path`, without its context and `top`. In a name, // is a slash."""
    names = [name.replace("\0", "/").strip() for name in path.replace("//", "\0").split("/")]
    if _CONTEXT.fullmatch(names[0]):
        del names[0]
    return tuple(filter(None, names[1:] if names[:1] == ["top"] else names))


def _skip_wildcard(response: TypedResponse, notes: list[str]) -> None:
    """Raise ProbgenError if a wildcard earns credit. Otherwise, note a pattern's feedback."""
    if response.weight > 0:
        raise ProbgenError(
            'its answer "{text}" has the wildcard *, which is not supported. List each accepted '
            "answer, or write \\* for an asterisk.",
            ErrorCode.INVALID_VALUE,
            text=response.text[:40],
        )
    if response.feedback and response.text != "*":
        notes.append(f'the feedback for the wildcard "{response.text[:40]}" is not shown')


def build_catch_all_feedback(responses: Iterable[TypedResponse]) -> Blocks:
    """Return the feedback that the wildcard * gives on any other response."""
    texts = (response.feedback for response in responses if response.text == "*")
    return label_feedback(WRONG_LABEL, tuple(Paragraph(text) for text in texts if text))


def build_short_text_answer(
    responses: Iterable[TypedResponse], notes: list[str], is_case_sensitive: bool = False
) -> ShortTextAnswer:
    """Return the answer of a short-answer question with `responses`."""
    spellings = []
    for response in responses:
        if _WILDCARD.search(response.text):
            _skip_wildcard(response, notes)
        elif text := " ".join(response.text.replace("\\*", "*").split()):
            credit = compute_credit(response.weight, notes)
            spellings.append(Spelling(text, credit, response.feedback))
    return ShortTextAnswer(tuple(spellings), is_case_sensitive)


def build_number_answer(responses: Iterable[TypedResponse], notes: list[str]) -> NumberAnswer:
    """Return the answer of a numerical question. A response is a number, low..high or *."""
    ranges = []
    for response in responses:
        if response.text == "*":
            _skip_wildcard(response, notes)
            continue
        if ".." in response.text and not response.tolerance and "..." not in response.text:
            low, high = (parse_number(end, "answer") for end in response.text.split("..", 1))
            value = None
        else:
            value = parse_number(response.text, "answer")
            tolerance = abs(parse_number(response.tolerance or "0", "tolerance"))
            low, high = value - tolerance, value + tolerance
        credit = compute_credit(response.weight, notes)
        ranges.append(build_number_range(low, high, credit, response.feedback, value))
    return NumberAnswer(tuple(ranges))
