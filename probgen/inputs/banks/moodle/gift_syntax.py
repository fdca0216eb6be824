"""The syntax of GIFT outside the answers: escapes, comments and the extent of each question.

Escaped characters are masked by control characters, so that only structural ones remain. So are
the unescaped ones in maths, code and HTML tags, which authors rarely escape.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from probgen.inputs.banks.plain_text import iter_math_matches

MAX_STEM_LINE_COUNT = 40
"""The number of lines after which a blank line always ends a question's text."""
_MASKS = dict(zip(":#=~{}\\\n>", "\x01\x02\x03\x04\x05\x06\x07\x08\x0e", strict=True))
_SPECIALS = ":#=~{}>"
_MASK_TABLE = bytes.maketrans(
    _SPECIALS.encode(), "".join(map(_MASKS.__getitem__, _SPECIALS)).encode()
)
_UNMASK_TABLE = bytes.maketrans("".join(_MASKS.values()).encode(), "".join(_MASKS).encode())
_BACKSLASH, _NEWLINE = _MASKS["\\"], _MASKS["\n"]
_ESCAPES = {f"\\{character}": _MASKS[character] for character in ":#=~{}"} | {"\\n": _NEWLINE}
_ESCAPES |= {_BACKSLASH + bracket: f"\\{bracket}" for bracket in "()[]"}
_MASKED_N_COMMAND = re.compile(rf"{_NEWLINE}(?=(?:eq?|u|ot|otin|abla|eg|[lg]eq|mid)(?![A-Za-z]))")
_MASKED_ARGUMENT = re.compile(rf"[A-Za-z^_{_MASKS['}']}\]]{_MASKS['{']}")
_LITERAL_MARKUP = re.compile(
    r"""<(code|pre)\b(?:(?!<\1).){0,4000}?</\1>|<[A-Za-z]+\s[^<>{}]*=["'][^<>{}]*>|&#x?\w{1,7};"""
    r"|`(?<![^\s=~(\]%]`)[^`\s][^`\n]{0,200}`(?!\w)|#(?= of\b)",
    re.DOTALL,
)
_BRACE = re.compile("[{}]")
_ANSWER_START = re.compile(r"\s*(?:[=~#]|\Z|(?:T|F|TRUE|FALSE)\s*(?:#|\Z))", re.IGNORECASE)
_TEX_COMMAND_END = re.compile(r"(?:[\^_]|\\[A-Za-z]+)\Z")
_LEADING_COMMENT = re.compile(r"\A[ \t]*//.*")
_TITLE = re.compile(r"\s*::(.*?)::", re.DOTALL)
_CONTINUATION = re.compile(r"\s*(?:[=~}]|####)")


class Chunk(NamedTuple):
    """Consecutive lines of a file, without comments."""

    line_number: int
    text: str


class QuestionSource(NamedTuple):
    """The masked parts of one question."""

    line_number: int
    title: str
    before: str
    answers: str | None
    """The text between the braces, or None if there are none."""
    after: str = ""
    error: str = ""
    note: str = ""


def unmask_text(text: str) -> str:
    """Return `text` with its masked characters restored, and without outer whitespace."""
    return text.encode().translate(_UNMASK_TABLE).decode().strip()


@lru_cache(maxsize=256)
def _mask_specials(text: str) -> str:
    return text.encode().translate(_MASK_TABLE).decode()


def find_offsets(text: str, characters: str) -> list[int]:
    """Return the sorted offsets of `characters` in `text`. This is faster than a regex search."""
    offsets = []
    for character in characters:
        offset = -1
        while (offset := text.find(character, offset + 1)) >= 0:
            offsets.append(offset)
    return sorted(offsets)


def _mask_escapes(text: str) -> str:
    """Return `text` with each escape masked, except the backslash of a TeX delimiter."""
    if "\\" not in text:
        return text
    text = text.replace("\\\\", _BACKSLASH)
    for escape, mask in _ESCAPES.items():
        text = text.replace(escape, mask)
    return text


def _is_balanced(text: str) -> bool:
    depth = 0
    for brace in _BRACE.findall(text):
        depth += 1 if brace == "{" else -1
        if depth < 0:
            return False
    return depth == 0


@lru_cache(maxsize=1024)
def _mask_formula(formula: str) -> str:
    """Return `formula` masked, keeping the backslashes that belong to TeX rather than to GIFT."""
    formula = _MASKED_N_COMMAND.sub(r"\\n", formula)
    is_unescaped = "{" in formula
    if is_unescaped:
        formula = re.sub(f"{_BACKSLASH}(?![A-Za-z,;%])", 2 * _BACKSLASH, formula)
    if is_unescaped or ("," in formula and not _MASKED_ARGUMENT.search(formula)):
        formula = re.sub(f"(?<!{_BACKSLASH})[{_MASKS['{']}{_MASKS['}']}]", r"\\\g<0>", formula)
    return _mask_specials(formula)


def _mask_text(text: str) -> str:
    text = _mask_escapes(text)
    fragments: list[str] = []
    offset = 0
    for match in iter_math_matches(text):
        # In {=$a ~$b}, the dollar signs belong to two answers.
        spans_answers = match[0][0] == "$" and re.search(r"[~=#>]\s*\$+\Z|\n\s*[~=]", match[0])
        if not spans_answers and _is_balanced(match[0]):
            fragments += (text[offset : match.start()], _mask_formula(match[0]))
            offset = match.end()
    text = "".join(fragments) + text[offset:]
    return _LITERAL_MARKUP.sub(lambda match: _mask_specials(match[0]), text)


def split_chunks(text: str) -> Iterator[Chunk]:
    """Yield the paragraphs of `text`, which also end at a title or a category.

    A blank line before an opening brace, between answers or after a title does not end one.
    """
    lines: list[str] = []
    first_line_number, is_after_blank = 0, False
    for character in ("\0", *_MASKS.values()):
        text = text.replace(character, "")
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    for line_number, line in enumerate(text.split("\n"), 1):
        content = line.strip()
        if not content or content.startswith("//"):
            is_after_blank = is_after_blank or not content
            continue
        if lines and (
            content.startswith(("::", "$CATEGORY:"))
            or lines[0].startswith("$CATEGORY:")
            or (is_after_blank and not _is_continuation(lines, content))
        ):
            yield Chunk(first_line_number, "\n".join(lines))
            lines = []
        if lines:
            # Skipped lines are kept empty, so that later line numbers can be computed.
            lines += [""] * (line_number - first_line_number - len(lines))
            lines.append(line)
        else:
            first_line_number, lines = line_number, [content]
        is_after_blank = False
    if lines:
        yield Chunk(first_line_number, "\n".join(lines))


def _is_continuation(lines: list[str], next_line: str) -> bool:
    """Return whether `next_line`, which follows a blank line, belongs to the question `lines`."""
    if lines[-1].rstrip().endswith("}"):
        return False
    if _CONTINUATION.match(next_line):
        return True
    if next_line.startswith("{") or lines[0].startswith("::"):
        return len(lines) < MAX_STEM_LINE_COUNT and "{" not in _mask_text("\n".join(lines))
    return False


def _find_brace_groups(text: str) -> list[tuple[int, int]] | None:
    """Return the offsets of each outermost pair of braces, or None if they are unbalanced."""
    groups, depth, start = [], 0, 0
    for offset in find_offsets(text, "{}"):
        if text[offset] == "{":
            start = start if depth else offset
            depth += 1
        elif not depth:
            return None
        else:
            depth -= 1
            if not depth:
                groups.append((start, offset + 1))
    return None if depth else groups


def _mask_brace_groups(text: str) -> str:
    """Return `text` with each pair of braces masked, together with its content."""
    if "{" not in text:
        return text
    fragments: list[str] = []
    offset = 0
    for start, end in _find_brace_groups(text) or ():
        fragments += (text[offset:start], _mask_specials(text[start:end]))
        offset = end
    return "".join(fragments) + text[offset:]


def _is_answer_block(text: str, start: int, end: int, is_only_group: bool) -> bool:
    """Return whether the braces at `start` hold answers, and not a set or a TeX argument."""
    content = text[start + 1 : end - 1]
    if _TEX_COMMAND_END.search(text[max(start - 20, 0) : start]):
        return text[start - 1] == "_" and text[start - 2 : start] == "__"
    if _ANSWER_START.match(content) or "~" in content:
        return True
    if text[max(start - 3, 0) : start].rstrip().endswith(("=", "}")):
        return False
    ends_line = not text[end : end + 40].partition("\n")[0].strip(" .")
    return is_only_group or (ends_line and "," not in content)


def split_questions(chunk: Chunk) -> Iterator[QuestionSource]:
    """Yield the questions of `chunk`, which has several if blank lines are missing."""
    text, title = _mask_text(chunk.text), ""
    line_number, offset, note = chunk.line_number, 0, ""
    if match := _TITLE.match(text):
        title, offset = match[1], match.end()
        text = _mask_specials(text[:offset]) + text[offset:]
        if "\n\n" in text[offset:].partition("{")[0].strip():
            note = "its text has a blank line, and is read as one question"
    groups = _find_brace_groups(text)
    if groups is None or text.startswith("::"):
        error = (
            "its title has no closing ::"
            if text.startswith("::")
            else "its braces are unbalanced. Close the answers with }, or write \\{ and \\} in text"
        )
        yield QuestionSource(line_number, title, text[offset:], None, error=error)
        return
    blocks = [group for group in groups if _is_answer_block(text, *group, len(groups) == 1)]
    if not blocks:
        yield QuestionSource(line_number, title, text[offset:], None)
    first_block, counted_offset = None, 0
    for index, (start, end) in enumerate(blocks):
        first_block = first_block or (start, end)
        is_last = index == len(blocks) - 1
        stop = len(text) if is_last else _find_question_end(text, end, blocks[index + 1][0])
        if stop is None:
            continue
        error = ""
        if first_block[0] != start:
            error = "it has several sets of answers in braces, and only one is supported"
        after = _LEADING_COMMENT.sub("", text[end:stop])
        answers = _mask_brace_groups(text[start + 1 : end - 1])
        yield QuestionSource(
            line_number, title, text[offset : first_block[0]], answers, after, error, note
        )
        line_number += text.count("\n", counted_offset, stop)
        title, offset, counted_offset, first_block = "", stop, stop, None
        note = "no blank line precedes it, and it is read as a separate question"


def _find_question_end(text: str, block_end: int, next_block_start: int) -> int | None:
    """Return the offset of the next question, or None if one sentence has both answer blocks."""
    match = re.match(
        r"(?:[^\n]*[.?!]|[ \t]*//[^\n]*)?[ \t]*\n\s*(?=\S)", text[block_end:next_block_start]
    )
    if not match or text[block_end + match.end()].islower():
        return None
    return block_end + match.end()
