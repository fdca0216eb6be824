"""Reading of a matching question whose numbered premises and lettered options are two lists."""

import re
from collections.abc import Sequence
from string import ascii_lowercase

from msgspec import Struct

from probgen.errors import ProbgenError
from probgen.inputs.banks.answer_text import parse_letters
from probgen.inputs.banks.lists.answer_key import parse_short_entries
from probgen.inputs.banks.lists.content import convert_text
from probgen.inputs.banks.lists.drafts import DraftQuestion, OptionLine
from probgen.inputs.banks.lists.options import SourceOption, count_option_labels
from probgen.inputs.banks.lists.source import RichText
from probgen.inputs.banks.lists.tokens import (
    NUMBER_PATTERN,
    OPTION_LABEL,
    Token,
    TokenKind,
    tokenize_lines,
)
from probgen.inputs.banks.questions import MatchingAnswer

DEFAULT_PROMPT = "Match each item with an option."
INTRODUCTION_PATTERN = re.compile(r"(?:^|[.:)–—-] )match(?:ing)?\b(?![ -]pairs?)", re.IGNORECASE)
COLUMN_HEADER_PATTERN = re.compile(
    r"(?:(?:(?:column|list) \w{1,2}|terms?|definitions?|descriptions?|symbols?|meanings?)\s*){1,2}",
    re.IGNORECASE,
)
MAX_LINE_COUNT = 100
MIN_OPTION_INDENT = 12
"""A wrapped line with this indent is in the column of the options."""
_OPTION_LABEL = re.compile(rf"(?<=\s){OPTION_LABEL}\s")
_TWO_COLUMNS = re.compile(r"(?:PO){2,}(?:P*|O*)")
_TWO_LISTS = re.compile(r"P{2,}O{2,}|O{2,}P{2,}")
_CODED_OPTION = re.compile(r"\d\W{0,3}[A-Za-z]\b.*\d\W{0,3}[A-Za-z]\b")
"""An option such as "1-B, 2-A", which makes the question a choice."""
_PREMISE_ANSWER = re.compile(r"(?i)ans(?:wer)?:\s*([A-L])(?=$|\s+[A-Z]{3}:)")
_PREMISE_POINTS = re.compile(r"\bPTS:\s*(\d{1,4}(?:\.\d{1,4})?)")


class MatchingLayout(Struct):
    """The premises and options of a matching question, and the index of the token after them."""

    premises: list[DraftQuestion] = []
    option_lines: list[OptionLine] = []
    end: int = 0
    error: str = ""


def _split_row(token: Token, letter: str) -> tuple[RichText, Token | None]:
    """Return the premise on the line of `token`, and the option `letter` if it is beside it."""
    text = token.body.text
    if not (labels := list(_OPTION_LABEL.finditer(text))):
        return token.body, None
    wide_labels = [label for label in labels if text.endswith(("\t", "  "), 0, label.start())]
    labels = wide_labels or labels
    if len(labels) != 1 or labels[0]["letter"].lower() != letter:
        return token.body, None
    option = token.line.with_content(token.body.slice(labels[0].start()))
    return token.body.slice(0, labels[0].start()), tokenize_lines([option])[0]


def _is_next_premise(token: Token, premises: Sequence[DraftQuestion]) -> bool:
    if token.kind is not TokenKind.NUMBER or not token.label.isdecimal() or not token.body.text:
        return False
    return not premises or int(token.label) == int(premises[-1].number) + 1


def _is_new_question(token: Token, following: Token, shape: str) -> bool:
    """Return whether the number `token`, which has no option beside it, ends the premises."""
    if "O" not in shape or (shape.startswith("O") and "P" not in shape):
        return False
    if following.kind is TokenKind.OPTION:
        return following.label == "a"
    text = token.line.content.text
    has_blank = text.startswith("_") and text[-1] != "?"
    is_sentence = text[-1] in ".?:" or "__" in text
    return not has_blank and (token.line.follows_blank or is_sentence)


def _build_premise(token: Token, content: RichText) -> DraftQuestion:
    premise = DraftQuestion(token.line, token.label, token.style)
    premise.stem.append(token.line.with_content(content))
    if (number := NUMBER_PATTERN.match(token.line.content.text)) and number["blank"]:
        premise.answers.append([token.line.with_content(RichText(number["blank"]))])
    return premise


def find_matching_layout(
    tokens: Sequence[Token], start: int, is_introduced: bool
) -> MatchingLayout | None:
    """Return the matching question that starts at the index `start` of `tokens`, if any.

    The lists may be side by side, or one below the other if `is_introduced` is true.
    """
    layout, shape = MatchingLayout(), ""  # `shape` has a P for each premise, an O for each option.
    for index in range(start, min(start + MAX_LINE_COUNT, len(tokens) - 1)):
        token, following = tokens[index], tokens[index + 1]
        letter = ascii_lowercase[len(layout.option_lines) :][:1]
        if _is_next_premise(token, layout.premises) and not shape.endswith("POO"):
            content, option = _split_row(token, letter)
            if not option and _is_new_question(token, following, shape):
                break
            layout.premises.append(_build_premise(token, content))
            layout.option_lines += [OptionLine(option)] if option else []
            shape += "PO" if option else "P"
        elif token.kind is TokenKind.OPTION and token.label == letter:
            layout.option_lines.append(OptionLine(token))
            shape += "O"
        elif not token.line.content.text.strip("_ "):
            continue
        elif (
            shape.endswith("PO")
            and token.kind is TokenKind.PROSE
            and not token.line.follows_blank
            and (following.label == letter or _split_row(following, letter)[1])
        ):
            layout.option_lines[-1].continuation.append(token.line)
            if token.line.indent < MIN_OPTION_INDENT and not token.line.is_word:
                layout.error = (
                    f"{token.line.position} could continue either column. Put each row on one line"
                )
        else:
            break
        layout.end = index + 1
        if shape == "POO" or (shape.startswith(("PP", "O")) and not is_introduced):
            return None
    if _TWO_COLUMNS.fullmatch(shape):
        return layout if count_option_labels(layout.option_lines[0].token) == 1 else None
    is_choice = any(
        "*" in option.token.line.content.text or _CODED_OPTION.search(option.token.body.text)
        for option in layout.option_lines
    )
    return layout if _TWO_LISTS.fullmatch(shape) and not is_choice else None


def read_premise_answers(tokens: Sequence[Token], start: int, question: DraftQuestion) -> int:
    """Add ExamView's lines such as "1. ANS: B PTS: 1" to `question`, and return their end."""
    premises = {premise.number: premise for premise in question.premises}
    index, points = start, list[str]()
    while True:
        token = tokens[index]
        match = _PREMISE_ANSWER.match(token.body.text)
        if token.kind is TokenKind.NUMBER and match and token.label in premises:
            premises[token.label].answers.append([token.line.with_content(RichText(match[1]))])
        elif index == start or token.kind is not TokenKind.FIELD or token.line.follows_blank:
            break
        points += _PREMISE_POINTS.findall(token.line.content.text)
        index += 1
    if len(points) == len(premises):
        question.fields["points"] = f"{sum(map(float, points)):g}"
    elif points:
        question.error = 'only some of its items have points. Give each of them a "PTS:"'
    return index


def parse_matches(text: str, premises: Sequence[DraftQuestion]) -> list[str]:
    """Return the letter of each of `premises` in "C, A, B", "CAB" or "1-C 2-A 3-B", or []."""
    if entries := parse_short_entries(text):
        is_complete = [number for number, _ in entries] == [item.number for item in premises]
        return [letter for _, letter in entries] if is_complete else []
    letters = re.sub(r"\band\b|[\s,;.()-]", "", text)
    return list(letters) if len(letters) == len(premises) and letters.isalpha() else []


def _resolve_option_index(premise: DraftQuestion, answers: Sequence[str], option_count: int) -> int:
    """Return the option that all `answers` name for `premise`, or raise ProbgenError."""
    if premise.error:
        raise ProbgenError(premise.error)
    indices = {index for answer in answers for index in parse_letters(answer) or [-1]}
    if len(indices) != 1 or not 0 <= min(indices) < option_count:
        raise ProbgenError(
            "its item {number} needs the letter of exactly one option as its answer. Give a letter "
            'for each item, as in "Answer: C, A, B"',
            number=premise.number,
        )
    return indices.pop()


def build_lettered_matching(
    draft: DraftQuestion, options: Sequence[SourceOption]
) -> MatchingAnswer:
    """Return the pairs of `draft`. Raises ProbgenError unless each premise has one answer."""
    keys = [
        parse_matches(" ".join(line.content.text for line in lines), draft.premises)
        for lines in filter(None, draft.answers)
    ]
    texts = [convert_text(option.content, "an option") for option in options]
    pairs = []
    for index, premise in enumerate(draft.premises):
        answers = [key[index] if key else "" for key in keys]
        answers += (lines[0].content.text for lines in premise.answers)
        option_index = _resolve_option_index(premise, answers, len(options))
        pairs.append((convert_text(premise.stem[0].content, "an item"), texts[option_index]))
    matched_texts = {text for _, text in pairs}
    return MatchingAnswer(tuple(pairs), tuple(text for text in texts if text not in matched_texts))
