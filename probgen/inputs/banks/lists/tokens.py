"""Classification of each line by its leading label, without regard to its context."""

import re
from collections.abc import Iterator
from enum import Enum, auto

from msgspec import Struct

from probgen.inputs.banks.lists.source import RichText, SourceLine

ANSWER_LABEL = (
    r"(?:(?:the )?(?:correct|right|model|sample) (?:answers?|options?|choice)"
    r"|(?:the (?=answer is))?answers?(?:\(s\))?"
    r"|ans\.?|key|antwort|lösung|réponse|respuesta|resposta)"
)
CHECK_MARKS = "✓✔✅☑☒"
NUMBER_PATTERN = re.compile(
    r"""(?:_++\s*+(?P<blank>True|False|[A-Za-z])?\s*+_*+\s*+|(?P<true_false>T\s*/?\s*F)\s+)?
    (?:(?P<prefix>(?i:question|problem|frage|pregunta|q)[.]?\s?\#?)(?P<prefixed>\d{1,5})
        (?:\s*[.):–—-]+(?!\d)|$|(?=\s+[^a-z\s])|(?=\s+\S.*\?$))
      | (?P<open>[(\[\#]?)(?P<number>(?:\d{1,2}[.-](?=\d+[.)]\s))?\d{1,5})
        (?P<close>\.?[)\]]|\.(?![\d.])|:(?=\s+\D)|\s[-–](?=\s+[A-Z])))""",
    re.VERBOSE,
)
OPTION_LABEL = (
    rf"(?P<star>[*{CHECK_MARKS}] ?)?(?P<open>[(\[]?)(?P<letter>[A-Za-z])"
    r"(?P<close>\.?[)\]]|\.(?![A-Za-z]\.)|:(?=\s)| [-–](?= ))"
)
_OPTION = re.compile(rf"(?:[-•○◯☐□] +)?{OPTION_LABEL}")
_ANSWER = re.compile(
    rf"{ANSWER_LABEL}\s*(?:is\s*:|[:=]|[-–—]\s)\s*"
    rf"|(?:{ANSWER_LABEL}\s+(?:is\s+)?|(?:correct|solution)\s*:\s*)(?=\(?[A-L]\)?\.?$)|ans\.\s*",
    re.IGNORECASE,
)
_TRAILING_ANSWER = re.compile(
    r"(?<=\s)(?P<open>[(\[])?(?P<answer>(?:Correct [Aa]nswer|Answer|ANSWER|Ans|ANS) ?:.{1,60}?)"
    r"(?(open)[)\]])$"
)
_FEEDBACK = re.compile(
    r"(?P<sign>[~@]|\.\.\.(?=\s+(?-i:[A-Z])))\s+(?![A-Za-zχ]\w*\s?\()"
    r"|(?:general feedback|feedback|explanation|rationale|solution|reason(?:ing)?)\s*:",
    re.IGNORECASE,
)
_FIELD = re.compile(
    r"(type|title|points|pts|marks|category|topic|top|diff?|difficulty|level|ref|page ref|obj"
    r"|objective|learning objective|lo|skill|bloom'?s|keywords|tags|msc|nat|sta|aacsb|nar"
    r"|question type|has variables|date (?:created|modified)|learning objectives)\s*:\s*",
    re.IGNORECASE,
)
_TRAILING_FIELD = re.compile(
    r"\s(?=(?:PTS|DIF|REF|OBJ|TOP|KEY|MSC|NAT|STA|LOC|NOT|NAR|Type|Page Ref|Points):)"
)


class TokenKind(Enum):
    """What a line's label suggests that it is."""

    PROSE = auto()
    NUMBER = auto()
    OPTION = auto()
    ANSWER = auto()
    FEEDBACK = auto()
    FIELD = auto()


class Token(Struct, frozen=True):
    """A classified line."""

    kind: TokenKind
    line: SourceLine
    body: RichText
    """The content after the label."""
    label: str = ""
    """The number, the lower-case letter, the feedback sign, or the lower-case field name."""
    style: str = ""
    """The label's case and punctuation, such as "(a)", "A." or "Q"."""


def get_option_style(match: re.Match[str]) -> str:
    """Return the style of a match of OPTION_LABEL."""
    return f"{match['open']}{'A' if match['letter'].isupper() else 'a'}{match['close']}"


def _classify_line(line: SourceLine) -> Token:
    content = line.content
    text = content.text
    if match := _OPTION.match(text):
        label, style = match["letter"].lower(), get_option_style(match)
        return Token(TokenKind.OPTION, line, content.slice(match.end()), label, style)
    if match := NUMBER_PATTERN.match(text):
        label = match["prefixed"] or match["number"]
        style = "Q" if match["prefix"] else f"{match['open']}1{match['close']}"
        label = label.lstrip("0") or "0"
        return Token(TokenKind.NUMBER, line, content.slice(match.end()), label, style)
    if match := _ANSWER.match(text):
        return Token(TokenKind.ANSWER, line, content.slice(match.end()))
    if match := _FEEDBACK.match(text):
        return Token(TokenKind.FEEDBACK, line, content.slice(match.end()), match["sign"] or "")
    if match := _FIELD.match(text):
        return Token(TokenKind.FIELD, line, content.slice(match.end()), match[1].lower())
    return Token(TokenKind.PROSE, line, content)


def _split_line(line: SourceLine, end: int, rest: RichText) -> tuple[SourceLine, SourceLine]:
    return (
        line.with_content(line.content.slice(0, end)),
        SourceLine(line.number, rest, is_word=line.is_word),
    )


def _iter_line_tokens(line: SourceLine) -> Iterator[Token]:
    token, text = _classify_line(line), line.content.text
    if ":" not in token.body.text or token.kind is TokenKind.FEEDBACK:
        yield token
    elif token.kind in (TokenKind.ANSWER, TokenKind.FIELD):
        starts = [0, *(match.end() for match in _TRAILING_FIELD.finditer(text))]
        first_end = starts[1] if len(starts) > 1 else None
        yield _classify_line(line.with_content(line.content.slice(0, first_end)))
        for start, end in zip(starts[1:], [*starts[2:], len(text)], strict=False):
            field, colon = line.content.slice(start, end), text.index(":", start) - start
            field_line = SourceLine(line.number, field, is_word=line.is_word)
            label = field.text[:colon].lower()
            yield Token(TokenKind.FIELD, field_line, field.slice(colon + 1), label)
    elif (match := _TRAILING_ANSWER.search(text)) and not _ANSWER.match(token.body.text):
        rest = line.content.slice(*match.span("answer"))
        head, answer_line = _split_line(line, match.start(), rest)
        yield _classify_line(head)
        yield from _iter_line_tokens(answer_line)
    else:
        yield token


def tokenize_lines(lines: list[SourceLine]) -> list[Token]:
    """Return the tokens of `lines`. An answer or field at the end of a line is its own token."""
    return [token for line in lines for token in _iter_line_tokens(line)]
