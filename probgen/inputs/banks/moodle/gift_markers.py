"""Splitting of GIFT answers at the markers = and ~, which authors also type unescaped as text."""

import re
from bisect import bisect
from itertools import pairwise

from probgen.errors import ErrorCode, ProbgenError
from probgen.inputs.banks.moodle.gift_syntax import find_offsets, unmask_text

MAX_MARKER_COUNT = 500
_LINE_START = re.compile(r"\n[^\S\n]*+(?=[=~])")
_NAME_EQUALS_NUMBER = re.compile(r"[^\d\s] =[\d.-]")


def _build_marker_error(text: str, offset: int) -> ProbgenError:
    return ProbgenError(
        'the {marker} in "{excerpt}" can be text or the start of an answer. Write \\{marker} for '
        "text, or put each answer on its own line.",
        ErrorCode.AMBIGUOUS_INPUT,
        marker=text[offset],
        excerpt=" ".join(unmask_text(text[max(offset - 15, 0) : offset + 15]).split()),
    )


def _is_prefix(text: str, offset: int) -> bool:
    """Return whether the sign at `offset` is spaced like a marker: only before it."""
    is_attached = not text[offset + 1 : offset + 2].isspace() or text.startswith("= ->", offset)
    return is_attached and (offset == 0 or text[offset - 1].isspace())


def _select_line_markers(text: str, offsets: list[int], line_starts: list[int]) -> list[int]:
    """Return the markers of answers that are laid out on several lines."""
    inner_offsets = sorted(set(offsets) - set(line_starts))
    prefixes = [offset for offset in inner_offsets if _is_prefix(text, offset)]
    if not prefixes:
        is_spaced = not any(_is_prefix(text, offset) for offset in line_starts)
        for offset in inner_offsets:
            if is_spaced and text[offset - 1 : offset + 2] == " ~ ":
                raise _build_marker_error(text, offset)
        return line_starts
    # Several answers share a line only if every line but the last has several, without feedback.
    line_indexes = {bisect(line_starts, offset) for offset in prefixes}
    if "#" in text or not line_indexes >= set(range(1, len(line_starts))):
        raise _build_marker_error(text, prefixes[0])
    return _select_inline_markers(text, offsets)


def _select_inline_markers(text: str, offsets: list[int]) -> list[int]:
    """Return the markers of answers that share a line, which must be spaced consistently."""
    tildes = [offset for offset in offsets if text[offset] == "~"]
    equals = [offset for offset in offsets if text[offset] == "="]
    if "->" in text and not tildes and all("->" in pair for pair in text.split("=")[1:]):
        return offsets
    prefixes = [offset for offset in offsets if _is_prefix(text, offset)]
    has_prefix_tilde = any(text[offset] == "~" for offset in prefixes)
    if offsets[0] not in prefixes or not any(offset > 0 for offset in prefixes):
        # No marker is distinguished by its spacing, as in {~a~b=c} or {= a ~ b}.
        if tildes and len(equals) > 1:
            raise _build_marker_error(text, equals[1])
        if tildes or offsets[0] not in prefixes:
            return offsets
    for offset in offsets:
        if offset in prefixes:
            # In {=p =0.5 ~p =0.3}, a number follows a sign that is spaced like a marker.
            is_equation = _NAME_EQUALS_NUMBER.search(text, max(offset - 2, 0), offset + 3)
            if text[offset] == "=" and tildes and len(equals) > 1 and is_equation:
                raise _build_marker_error(text, offset)
        elif text[offset] == "~":
            if has_prefix_tilde:
                raise _build_marker_error(text, offset)
        elif (tildes and len(equals) == 1 and "%" not in text) or (
            len(prefixes) == 1 and not tildes and not text[offset - 1].isspace()
        ):
            raise _build_marker_error(text, offset)
    return [offset for offset in offsets if offset in prefixes or text[offset] == "~"]


def split_answers(text: str) -> list[str]:
    """Return each answer in the stripped `text`, starting with its marker if it has one.

    Raises ProbgenError if an unescaped = or ~ can be either a marker or text.
    """
    offsets = find_offsets(text, "=~")
    line_starts = [match.end() - 1 for match in _LINE_START.finditer(f"\n{text}")]
    if len(offsets) > MAX_MARKER_COUNT:
        raise ProbgenError(
            "its answers have over {max_marker_count} = and ~ signs.",
            ErrorCode.LIMIT_EXCEEDED,
            max_marker_count=MAX_MARKER_COUNT,
        )
    if len(offsets) > len(line_starts):
        offsets = (
            _select_line_markers(text, offsets, line_starts)
            if len(line_starts) > 1
            else _select_inline_markers(text, offsets)
        )
    bounds = pairwise([0, *offsets, len(text)])
    return [answer for start, end in bounds if (answer := text[start:end].strip())]
