"""Detection of whether a field such as "PTS: 2" belongs to the question above or below it."""

from collections.abc import Sequence
from enum import Enum, auto
from itertools import groupby, takewhile

from probgen.inputs.banks.lists.answer_key import KEY_HEADING_PATTERN
from probgen.inputs.banks.lists.tokens import Token, TokenKind

FIELD_NAMES = {
    "type": "type",
    "title": "title",
    **dict.fromkeys(("points", "pts", "marks"), "points"),
    **dict.fromkeys(("category", "topic", "top"), "category"),
}
_EXAMVIEW_LABELS = frozenset(("pts", "top"))
_BODY_KINDS = (TokenKind.NUMBER, TokenKind.OPTION, TokenKind.ANSWER)


class FieldPosition(Enum):
    """The position of a field relative to its question."""

    LEADING = auto()
    TRAILING = auto()
    UNKNOWN = auto()


def _list_field_runs(tokens: Sequence[Token]) -> list[list[int]]:
    """Return the indices of each run of field tokens that no empty line divides."""
    runs: list[list[int]] = []
    for is_field, indices in groupby(
        range(len(tokens)), lambda index: tokens[index].kind is TokenKind.FIELD
    ):
        for order, index in enumerate(indices if is_field else ()):
            if not order or tokens[index].line.follows_blank:
                runs.append([])
            runs[-1].append(index)
    return runs


def _find_final_labels(tokens: Sequence[Token]) -> set[str]:
    """Return the labels of the fields that end the file or directly precede an answer key."""
    labels, is_final = set(), True
    for token in reversed(tokens):
        text = token.line.content.text
        if token.kind is TokenKind.FIELD and is_final:
            labels.add(token.label)
        elif token.kind in _BODY_KINDS and token.body.text:
            is_final = False
        elif token.kind is TokenKind.PROSE or text.lower().startswith("answers"):
            is_final = is_final or (len(text) < 150 and bool(KEY_HEADING_PATTERN.fullmatch(text)))
    return labels


def find_field_positions(tokens: Sequence[Token]) -> dict[int, FieldPosition]:
    """Return the position of each field in `tokens`, by its index.

    A label that occurs only before the first question, or only after the last, shows the file's
    convention. Otherwise a field belongs to the question that no empty line separates it from.
    """
    preamble = takewhile(lambda token: token.kind not in _BODY_KINDS, tokens)
    initial_labels = {token.label for token in preamble if token.kind is TokenKind.FIELD}
    final_labels = _find_final_labels(tokens)
    positions = {}
    for run in _list_field_runs(tokens):
        first = tokens[run[0]].line
        is_joined_above = not first.follows_blank
        is_joined_below = run[-1] + 1 < len(tokens) and not tokens[run[-1] + 1].line.follows_blank
        for index in run:
            token = tokens[index]
            is_initial = token.label in initial_labels
            is_final = token.label in final_labels or (
                token.label in _EXAMVIEW_LABELS and not is_initial
            )
            shares_line = run[0] > 0 and token.line.number == tokens[run[0] - 1].line.number
            if shares_line or (is_joined_above and not is_joined_below):
                is_trailing = True
            elif is_initial != is_final:
                is_trailing = is_final
            elif is_joined_above == is_joined_below and (is_final or not initial_labels):
                positions[index] = FieldPosition.UNKNOWN
                continue
            else:
                is_trailing = False
            positions[index] = FieldPosition.TRAILING if is_trailing else FieldPosition.LEADING
    return positions
