"""Extraction of a question's options from its lines, and of the marks on the correct ones."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import reduce
from operator import and_, or_
from string import ascii_lowercase

from msgspec import Struct

from probgen.errors import ProbgenError, format_list
from probgen.inputs.banks.lists.drafts import DraftQuestion, OptionLine
from probgen.inputs.banks.lists.source import (
    BOLD,
    COLOR,
    HIGHLIGHT,
    UNDERLINE,
    RichText,
    SourceLine,
)
from probgen.inputs.banks.lists.tokens import (
    CHECK_MARKS,
    OPTION_LABEL,
    Token,
    get_option_style,
    tokenize_lines,
)

MARK_NAMES = {BOLD: "bold", HIGHLIGHT: "highlighting", UNDERLINE: "underlining", COLOR: "colour"}
MIN_MARKED_FRACTION = 0.75
"""The fraction of the otherwise unanswered questions that must have a formatting mark."""
_INLINE_LABEL = re.compile(rf"(?<!\S){OPTION_LABEL}(?=\s+\S|(?<=\))\S)")
_LABEL_HINT = re.compile(r"[-–.:)\]].")
_MARK_HINTS = ("*", ")", "]", "-", "=", "←", "\ufe0f", "correct", "answer", *CHECK_MARKS)
"""The possible endings of a trailing mark, which are faster to test than its pattern."""
_CONNECTIVE = re.compile(r"(?:\b(?:and|or|nor|both|neither|either|not|than|as)|&) $", re.IGNORECASE)
_MARK_CHARACTER = re.compile(f"[*{CHECK_MARKS}]")
_CORRECT_WORDS = r"(?:correct(?: answer)?|right answer|answer)"
_LEADING_MARK = re.compile(rf"(?:\*(?![^*]*\*$)|[{CHECK_MARKS}]|\[[xX]\](?= ))\s*")
_TRAILING_MARK = re.compile(
    rf"(?:(?<![*\s])(?<!\b[zt])\*|(?<=\s)\*{{1,3}}|\(\*\)|[{CHECK_MARKS}]\ufe0f?"
    rf"(?: {_CORRECT_WORDS})?"
    rf"|[(\[]{_CORRECT_WORDS}(?:\s*[-–—:,!.]\s*(?P<feedback>.*))?[)\]]\.?"
    rf"|(?:<[-=]+|←|(?<=\s)[-–—]+)\s*{_CORRECT_WORDS}[.!]?|<[-=]+|←|(?-i:(?<=\s)CORRECT))$",
    re.IGNORECASE,
)
_BULLET = re.compile(
    rf"(?:\* ?)?(?:[-•○◯☐□]|\[ ?\]|(?:\[[xX*]\]|[{CHECK_MARKS}])"
    r"|\(?(?:\d{1,2}|[iv]{1,3})[.)])\s+"
)


class SourceOption(Struct):
    """One option, without its label or any mark."""

    letter: str
    content: RichText
    is_marked: bool = False
    flags: int = 0
    """The formatting of most of its text."""
    label_flags: int = 0
    partial_flags: int = 0
    """The formatting of any of its text."""
    feedback: list[SourceLine] = []


def _iter_inline_labels(text: str, start: int) -> Iterator[re.Match[str]]:
    """Yield the labels from `start` that are outside brackets, unlike "B)" in "P(A | B)"."""
    depth, offset = 0, start
    for match in _INLINE_LABEL.finditer(text, start):
        for bracket in re.findall(r"[][()\t]", text[offset : match.start()]):
            depth = 0 if bracket == "\t" else max(0, depth + (1 if bracket in "([" else -1))
        offset = match.start()
        if not depth:
            yield match


def _find_labels(token: Token, needs_wide_gap: bool) -> list[re.Match[str]]:
    """Return the labels of the further options on the line of `token`."""
    text, letter, labels = token.line.content.text, token.label, []
    start = len(text) - len(token.body.text)
    if not _LABEL_HINT.search(text, start):
        return []
    for match in _iter_inline_labels(text, start):
        before = text[max(start, match.start() - 12) : match.start()]
        has_wide_gap = before.endswith(("\t", "  ", "\t "))
        if (
            match.start() > start
            and get_option_style(match).strip(".)") == token.style.strip(".)")
            and (has_wide_gap or get_option_style(match) == token.style)
            and 0 < ord(match["letter"].lower()) - ord(letter) <= 4
            and (has_wide_gap or not (needs_wide_gap or _CONNECTIVE.search(before)))
        ):
            letter = match["letter"].lower()
            labels.append(match)
    return labels


def count_option_labels(token: Token) -> int:
    """Return the maximum number of options on the line of `token`."""
    return 1 + len(_find_labels(token, needs_wide_gap=False))


def _build_option(letter: str, label: RichText, content: RichText) -> SourceOption:
    option = SourceOption(letter, content, bool(_MARK_CHARACTER.search(label.text)))
    if match := _LEADING_MARK.match(content.text):
        option.content, option.is_marked = content.slice(match.end()), True
    elif content.text[:1] == "*" == content.text[-1:] and content.text.count("*") == 2:
        option.content, option.is_marked = content.slice(1, -1), True
    content = option.content
    if content.text.rstrip(".!").lower().endswith(_MARK_HINTS):
        match = _TRAILING_MARK.search(content.text)
        if match and match.start():
            option.content, option.is_marked = content.slice(0, match.start()), True
            if match["feedback"]:
                option.feedback.append(SourceLine(0, content.slice(*match.span("feedback"))))
    if content.attributes:
        option.flags, option.partial_flags = option.content.measure_flags()
        option.label_flags = label.measure_flags()[0]
    return option


def _split_line(option_line: OptionLine, labels: Sequence[re.Match[str]]) -> list[SourceOption]:
    token = option_line.token
    content = token.line.content
    spans = [(0, len(content.text) - len(token.body.text)), *(label.span() for label in labels)]
    letters = [token.label, *(label["letter"].lower() for label in labels)]
    options = []
    for index, (start, end) in enumerate(spans):
        is_last = index == len(labels)
        body = content.slice(end, None if is_last else spans[index + 1][0])
        if is_last and option_line.continuation:
            parts = (body, *(line.content for line in option_line.continuation))
            body = RichText.join(parts, " ").slice(0)
        options.append(_build_option(letters[index], content.slice(start, end), body))
    options[-1].feedback += option_line.feedback
    return options


def _move_options_from_stem(question: DraftQuestion) -> None:
    """Move any options that start on the stem's last line to `question.option_lines`."""
    if not question.stem or (question.option_lines and question.option_lines[0].token.label == "a"):
        return
    line = question.stem[-1]
    for match in reversed(list(_iter_inline_labels(line.content.text, 0))[:40]):
        if match["letter"] in "aA":
            token = tokenize_lines([line.with_content(line.content.slice(match.start()))])[0]
            is_reference = _CONNECTIVE.search(line.content.text[: match.start()][-12:])
            if is_reference and not line.content.text[: match.start()].endswith(" as "):
                continue
            if question.option_lines or count_option_labels(token) > 1:
                question.stem[-1] = line.with_content(line.content.slice(0, match.start()))
                question.option_lines.insert(0, OptionLine(token))
                return


def _move_bullets_from_stem(question: DraftQuestion) -> list[SourceOption]:
    """Return the bulleted or numbered lines that end the stem, if one is marked or named."""
    options: list[SourceOption] = []
    for line in reversed(question.stem[1:]):
        match = _BULLET.match(line.content.text) or re.match(r"\* ?", line.content.text)
        if not match:
            break
        label, body = line.content.slice(0, match.end()), line.content.slice(match.end())
        options.append(_build_option("", label, body))
        options[-1].is_marked |= label.text.lower() == "[x]"
    answers = [lines[0].content.text.strip("(). ") for lines in question.answers if lines]
    texts = [option.content.text.rstrip(".") for option in options]
    stem = " ".join(line.content.text for line in question.stem)
    is_numbered = bool(options) and question.stem[-1].content.text.lstrip("*( ")[:1].isdecimal()
    is_named = any(
        answer in texts
        or re.fullmatch(r"[A-Ea-e]", answer)
        or (is_numbered and re.fullmatch(r"[1-9]", answer) and "how many" not in stem.lower())
        for answer in answers
    )
    is_marked = 0 < sum(option.is_marked for option in options) < len(options)
    if len(options) < 2 or not (is_marked or is_named or (not answers and find_formatted(options))):
        return []
    del question.stem[-len(options) :]
    return options[::-1]


def extract_options(question: DraftQuestion) -> list[SourceOption]:
    """Return the options of `question` in letter order, and remove any from its stem.

    Raises ProbgenError if a letter is skipped or repeated.
    """
    _move_options_from_stem(question)
    if not question.option_lines:
        return _move_bullets_from_stem(question)
    narrow = [_find_labels(line.token, needs_wide_gap=False) for line in question.option_lines]
    candidates = [narrow]
    if any(narrow):
        wide = [_find_labels(line.token, needs_wide_gap=True) for line in question.option_lines]
        # "Vitamin D. It..." in the last option is text, unless the first line has options too.
        candidates = [narrow, wide] if narrow[0] else [wide]
        candidates.append([[] for _ in narrow])
    for labels in candidates:
        options = [
            option
            for line, line_labels in zip(question.option_lines, labels, strict=True)
            for option in _split_line(line, line_labels)
        ]
        letters = [option.letter for option in options]
        if "".join(sorted(letters)) == ascii_lowercase[: len(letters)]:
            if labels is not narrow and _has_missed_option(narrow[-1], len(letters)):
                break
            return sorted(options, key=lambda option: option.letter)
    else:
        raise ProbgenError(
            "its options are lettered {letters}, so one is missing or repeated. Letter them in "
            "order",
            letters=format_list(letters),
        )
    raise ProbgenError(
        "its last option seems to hold another option. Put each on its own line, or put a tab "
        "between them"
    )


def _has_missed_option(labels: Sequence[re.Match[str]], option_count: int) -> bool:
    return any(ord(label["letter"].lower()) - ord("a") == option_count for label in labels)


def find_formatted(options: Sequence[SourceOption]) -> dict[int, list[int]]:
    """Return, for each flag in MARK_NAMES that some options have and others lack, their indices."""
    formatted: dict[int, list[int]] = {}
    for flags in ([option.flags for option in options], [option.label_flags for option in options]):
        differing_flags = reduce(or_, flags) & ~reduce(and_, flags)
        for flag in MARK_NAMES if differing_flags else ():
            if flag & differing_flags:
                indices = {index for index, value in enumerate(flags) if value & flag}
                formatted[flag] = sorted(indices.union(formatted.get(flag, ())))
    return formatted


def select_mark_flag(
    unanswered: Sequence[Sequence[SourceOption]],
    answered: Sequence[tuple[Sequence[SourceOption], list[int]]],
) -> int:
    """Return the formatting that consistently marks the correct options, or 0 if none does.

    `unanswered` has the options of each question without an explicit answer. `answered` has the
    options and correct indices of the others, which the formatting must never contradict.
    """
    counts = Counter(flag for options in unanswered for flag in find_formatted(options))
    for flag, count in counts.most_common(1):
        agreements = [
            formatted[flag] == indices
            for options, indices in answered
            if flag in (formatted := find_formatted(options))
        ]
        evidence_count = count + len(agreements)
        is_consistent = evidence_count >= MIN_MARKED_FRACTION * (len(unanswered) + len(agreements))
        # One formatted option in a file that otherwise has explicit answers may be emphasis.
        if is_consistent and all(agreements) and (evidence_count > 1 or not answered):
            return flag
    return 0
