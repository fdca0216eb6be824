"""Construction of answers from the weighted responses that GIFT, Moodle XML and QTI list."""

import re
from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import lru_cache
from math import isclose

from msgspec import Struct
from msgspec.structs import replace

from probgen.errors import ErrorCode, ProbgenError
from probgen.inputs.banks.html.blocks import require_text, split_leading_text
from probgen.inputs.banks.questions import BankOption, ChoiceAnswer, MatchingAnswer, NumberRange
from probgen.model.document import Blocks, Listing, Paragraph, Picture, Styled, Table, Text

BLANK = "_____"
"""The text that stands for a missing word in a stem."""
RIGHT_LABEL, PARTLY_RIGHT_LABEL, WRONG_LABEL = "If right:", "If partly right:", "If wrong:"
"""The labels of feedback that depends on the outcome, when it joins the general feedback."""
SELECT_ALL_NOTE = "its weights are replaced by the rule for select-all questions"
_NUMBER = re.compile(r"[+-]?(?:[0-9]{1,40}\.?[0-9]{0,40}|\.[0-9]{1,40})(?:[eE][+-]?[0-9]{1,2})?")
_WEIGHT_TOLERANCE = 0.001


class WeightedOption(Struct, frozen=True):
    """An option with the fraction of the points that the bank gives it, which may be negative."""

    content: Blocks
    weight: float
    feedback: Text = ()


@lru_cache(maxsize=256)
def parse_number(text: str, description: str) -> Decimal:
    """Return the number `text`, or raise ProbgenError, which names it as `description`."""
    number = text.strip().replace("−", "-")
    if not _NUMBER.fullmatch(number):
        raise ProbgenError(
            'its {description} "{text}" is not a number such as -1234.5.',
            ErrorCode.INVALID_VALUE,
            description=description,
            text=" ".join(text.split())[:40],
        )
    return Decimal(number)


def compute_credit(weight: float, notes: list[str]) -> float:
    """Return the credit, from 0 to 1, of a response with `weight`."""
    if weight > 1 + _WEIGHT_TOLERANCE:
        raise ProbgenError(
            "an answer has a weight of {percentage:g}%, and the maximum is 100%.",
            ErrorCode.INVALID_VALUE,
            percentage=100 * weight,
        )
    if weight < 0:
        notes.append("its negative weights count as 0")
    return 1.0 if weight > 1 - _WEIGHT_TOLERANCE else max(0.0, weight)


def load_feedback(convert: Callable[[], Blocks], notes: list[str]) -> Blocks:
    """Return the feedback from `convert`, or note why it is omitted: the question is usable."""
    try:
        return convert()
    except ProbgenError as error:
        notes.append(f"some feedback is omitted, as {str(error).removesuffix('.')}")
        return ()


def flatten_feedback(blocks: Blocks, notes: list[str]) -> Text:
    """Return the feedback on one response as a line, and note any content that is omitted."""
    if len(blocks) == 1 and isinstance(blocks[0], Paragraph):
        return blocks[0].text
    text_blocks = [block for block in blocks if not isinstance(block, Picture | Table | Listing)]
    if len(text_blocks) < len(blocks):
        notes.append("a picture, table or listing in the feedback on an answer is omitted")
    return split_leading_text(text_blocks)[0]


def label_feedback(label: str, blocks: Blocks) -> Blocks:
    """Return `blocks`, if there are any, preceded by the bold `label`."""
    if blocks and isinstance(blocks[0], Paragraph):
        return (Paragraph((Styled(label, "bold"), " ", *blocks[0].text)), *blocks[1:])
    return (Paragraph((Styled(label, "bold"),)), *blocks) if blocks else ()


def _has_standard_weights(weights: Sequence[float]) -> bool:
    """Return whether Moodle's sum of `weights` equals the credit of a select-all answer here."""
    right_count = sum(weight > 0 for weight in weights)
    return all(
        isclose(
            weight,
            1 / right_count if weight > 0 else -1 / (len(weights) - right_count),
            abs_tol=_WEIGHT_TOLERANCE,
        )
        for weight in weights
    )


def _remove_empty_options(
    options: Sequence[WeightedOption], notes: list[str]
) -> list[WeightedOption]:
    """Return `options` without the unfilled fields of an LMS's form."""
    filled_options = [
        option for option in options if option.content or option.weight or option.feedback
    ]
    if len(filled_options) < len(options):
        notes.append("its empty options are omitted")
    return filled_options


def build_choice_answer(
    options: Sequence[WeightedOption], notes: list[str], *, can_shuffle: bool = True
) -> ChoiceAnswer:
    """Return the answer of a question in which one of `options` is selected."""
    bank_options = []
    for option in _remove_empty_options(options, notes):
        text, exhibit = split_leading_text(option.content)
        credit = compute_credit(option.weight, notes)
        bank_options.append(BankOption(text, credit, option.feedback, exhibit))
    return ChoiceAnswer(tuple(bank_options), can_shuffle=can_shuffle)


def build_select_all_answer(
    options: Sequence[WeightedOption], notes: list[str], *, can_shuffle: bool = True
) -> ChoiceAnswer:
    """Return the select-all answer whose right `options` are those with a positive weight."""
    options = _remove_empty_options(options, notes)
    if not _has_standard_weights([option.weight for option in options]):
        notes.append(SELECT_ALL_NOTE)
    marked_options = [replace(option, weight=float(option.weight > 0)) for option in options]
    return ChoiceAnswer(build_choice_answer(marked_options, notes).options, True, can_shuffle)


def build_true_false_answer(
    is_true: bool, true_feedback: Text, false_feedback: Text
) -> ChoiceAnswer:
    """Return the options True and False, in that order."""
    options = (
        BankOption(("True",), float(is_true), true_feedback),
        BankOption(("False",), float(not is_true), false_feedback),
    )
    return ChoiceAnswer(options, can_shuffle=False)


def build_matching_answer(pairs: Sequence[tuple[Blocks, Text]]) -> MatchingAnswer:
    """Return the answer with the (premise, option) `pairs`. A distractor has an empty premise."""
    if any(premise and not option for premise, option in pairs):
        raise ProbgenError("a premise has no match.", ErrorCode.MISSING_VALUE)
    matches = [(require_text(premise, "a premise"), text) for premise, text in pairs if premise]
    matched_options = {option for _, option in matches}
    distractors = (option for _, option in pairs if option and option not in matched_options)
    return MatchingAnswer(tuple(matches), tuple(dict.fromkeys(distractors)))


def build_number_range(
    low: Decimal, high: Decimal, credit: float, feedback: Text, value: Decimal | None = None
) -> NumberRange:
    """Return the range from `low` to `high`, whose default `value` is its midpoint."""
    if value is not None and not low <= value <= high:
        raise ProbgenError(
            "its answer {value} is outside its range, {low} to {high}.",
            ErrorCode.INVALID_VALUE,
            value=value,
            low=low,
            high=high,
        )
    if low > high:
        raise ProbgenError(
            "its range starts at {low}, which is above its end, {high}.",
            ErrorCode.INVALID_VALUE,
            low=low,
            high=high,
        )
    return NumberRange((low + high) / 2 if value is None else value, low, high, credit, feedback)
