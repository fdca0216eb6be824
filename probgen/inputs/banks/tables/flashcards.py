"""Reading of flashcards, as Quizlet and Anki export them."""

import csv
import io
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from probgen.errors import ErrorCode, ProbgenError, make_location
from probgen.inputs.banks.answer_text import QuestionType, build_typed_answer
from probgen.inputs.banks.html.blocks import require_text
from probgen.inputs.banks.images import BankImages
from probgen.inputs.banks.plain_text import convert_blocks
from probgen.inputs.banks.questions import BankEntry, BankQuestion, FlashcardAnswer
from probgen.inputs.banks.rejection import describe_unused_text, reject_question
from probgen.inputs.banks.validation import validate_question_count
from probgen.model.document import Blocks

MIN_SEPARATED_FRACTION = 0.7
"""The fraction of a file's lines that must have a separator, for it to be flashcards."""
MAX_TERM_WORD_COUNT = 6
_ANKI_SEPARATORS = {
    "tab": "\t", "comma": ",", "semicolon": ";", "space": " ", "pipe": "|", "colon": ":"
}  # fmt: skip
_ANKI_ROLES = ("guid", "notetype", "deck", "tags")
_ANKI_MATH = re.compile(r"\[\$\$?\](.{1,2000}?)\[/\$\$?\]|\[/?latex\]", re.DOTALL)
_CLOZE = re.compile(r"\{\{c\d+::((?:(?!\{\{c).){1,500}?)(?:::[^{}]*)?\}\}")
_HTML = re.compile(r"</(?:b|i|u|div|span|p|su[bp])>|<br ?/?>|<img |&nbsp;")
_QUIZLET_SEPARATORS = (r"\t+", r" [-–—] ", ";", r": ", r" = ", r",(?! )")


class Card(NamedTuple):
    """The unconverted sides of one flashcard."""

    position: str
    front: str
    back: str
    category: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


_Converter = Callable[[str, list[str]], Blocks]
"""A function from a side's source, and a list for notes, to its blocks."""


def _convert_plain_text(source: str, notes: list[str]) -> Blocks:
    return convert_blocks(source)


def _convert_card(card: Card, is_reversed: bool, convert: _Converter) -> BankQuestion:
    notes = list(card.notes)
    term, definition = (card.back, card.front) if is_reversed else (card.front, card.back)
    feedback = ""
    if "[sound:" in term + definition:
        raise ProbgenError("it has a sound, which cannot be printed")
    if deletions := _CLOZE.findall(card.front):
        if len(deletions) > 1:
            raise ProbgenError("it has several cloze deletions, and only one is supported")
        term, definition, feedback = deletions[0], _CLOZE.sub("_____", card.front), card.back
    if not term or not definition:
        raise ProbgenError("it has only one side. Give a term and its definition")
    if term.lower() in ("true", "false"):
        answer = build_typed_answer([term], QuestionType.TRUE_FALSE, definition)
    else:
        answer = FlashcardAnswer(require_text(convert(term, notes), "its term"))
    return BankQuestion(
        position=card.position,
        stem=convert(definition, notes),
        answer=answer,
        category=card.category,
        feedback=convert(feedback, notes) if feedback else (),
        notes=tuple(dict.fromkeys(notes)),
    )


def convert_cards(
    cards: Sequence[Card], notes: list[str], convert: _Converter = _convert_plain_text
) -> list[BankEntry]:
    """Return the entries for `cards`. The front is the term, unless most fronts are prompts."""
    validate_question_count(len(cards))
    two_sided = [card for card in cards if card.back and not _CLOZE.search(card.front)]
    prompt_count = sum(
        card.front.endswith("?") or len(card.front.split()) > 2 * len(card.back.split()) + 1
        for card in two_sided
    )
    if is_reversed := 2 * prompt_count > len(two_sided):
        notes.append("Most cards have a prompt first, so each second side is read as the answer.")
    entries: list[BankEntry] = []
    for card in cards:
        try:
            entries.append(_convert_card(card, is_reversed, convert))
        except ProbgenError as error:
            excerpt = card.front or card.back
            entries.append(reject_question(card.position, excerpt, error, card.category))
    return entries


def _select_converter(is_html: bool, images: BankImages) -> _Converter:
    if not is_html:
        return _convert_plain_text
    from probgen.inputs.banks.html.converter import convert_html

    return lambda source, notes: convert_html(source, images, notes)


def _split_anki_headers(lines: Sequence[str]) -> tuple[dict[str, str], int]:
    """Return the "#key:value" settings that start `lines`, and the number of those lines."""
    count = next((i for i, line in enumerate(lines) if line.strip() and line[0] != "#"), len(lines))
    pairs = (line[1:].rstrip("\n").partition(":") for line in lines[:count])
    return {key.strip().lower(): value.strip() or value[:1] for key, _, value in pairs}, count


def read_anki(text: str, images: BankImages, notes: list[str]) -> list[BankEntry]:
    """Return the cards of an Anki text file that starts with "#key:value" headers."""
    lines = io.StringIO(text).readlines()
    headers, start = _split_anki_headers(lines)
    name = headers.get("separator") or next((s for s in "\t;|," if s in text), "\t")
    if len(separator := _ANKI_SEPARATORS.get(name.lower(), name)) != 1 or separator == '"':
        raise ProbgenError(
            'its #separator "{name}" is unknown. Use one such as Tab or Comma.',
            ErrorCode.INVALID_VALUE,
            name=name[:20],
        )
    columns = {
        role: int(number) - 1
        for role in _ANKI_ROLES
        if re.fullmatch(r"\d{1,3}", number := headers.get(f"{role} column", ""))
    }
    cards, has_tags = [], "tags" in headers
    reader = csv.reader(lines[start:], delimiter=separator, strict=True)
    line_number = start + 1
    try:
        for row in reader:
            if any(row) and not lines[line_number - 1].startswith("#"):
                special = {role: row[i] for role, i in columns.items() if 0 <= i < len(row)}
                fields = [
                    _ANKI_MATH.sub(
                        lambda match: rf"\({match[1]}\)" if match[1] else "", cell
                    ).strip()
                    for index, cell in enumerate(row)
                    if index not in columns.values()
                ]
                front, back, *extras = *fields, "", ""
                deck = special.get("deck") or headers.get("deck", "")
                has_tags = has_tags or bool(special.get("tags"))
                card_notes = ("its fields after the second are not used",) * any(extras)
                path = tuple(filter(None, map(str.strip, deck.split("::"))))
                tags = special.get("tags", "").split()
                if not path and len(tags) == 1:
                    path, has_tags = tuple(tags[0].split("::")), False
                cards.append(Card(f"line {line_number}", front, back, path, card_notes))
            line_number = start + reader.line_num + 1
    except csv.Error:
        raise ProbgenError(
            "a quote opens here and is not closed properly. Export the deck again.",
            ErrorCode.INVALID_SYNTAX,
            location=make_location(f"line {line_number}"),
        ) from None
    if has_tags:
        notes.append("The cards' tags have no effect. A card's deck is its category.")
    is_html = headers.get("html", "true" if _HTML.search(text) else "").lower() == "true"
    return convert_cards(cards, notes, _select_converter(is_html, images))


def find_card_separator(text: str) -> re.Pattern[str] | None:
    """Return the separator of a file with a term and a definition on each line, or None."""
    lines = [line.strip() for line in text[:100_000].split("\n") if line.strip()]
    for pattern in map(re.compile, _QUIZLET_SEPARATORS):
        sides = [pattern.split(line) for line in lines]
        if pattern.pattern == _QUIZLET_SEPARATORS[0]:
            count = sum(len(side) == 2 for side in sides)
            if 2 * count >= len(lines):
                return pattern
        elif len(lines) > 1:
            count = sum(len(s) > 1 and len(s[0].split()) <= MAX_TERM_WORD_COUNT for s in sides)
            if count >= MIN_SEPARATED_FRACTION * len(lines):
                return pattern
    return None


def _strip_quotes(side: str) -> str:
    is_quoted = re.fullmatch(r'"(?:[^"]|"")*"', side)
    return side[1:-1].replace('""', '"') if is_quoted else side


def read_quizlet(
    text: str, separator: re.Pattern[str], images: BankImages, notes: list[str]
) -> list[BankEntry]:
    """Return the cards of a file without headers. Quizlet does not quote a line break."""
    cards: list[Card] = []
    for number, line in enumerate(text.split("\n"), 1):
        front, *rest = (side.strip() for side in separator.split(line, maxsplit=1))
        back = cards[-1].back if cards else ""
        is_quote_open = back.startswith('"') and back.count('"') % 2
        if (
            front
            and not rest
            and back
            and len(back) < 5000
            and (is_quote_open or front[0].islower())
        ):
            cards[-1] = cards[-1]._replace(back=f"{back} {front}")
        elif front or any(rest):
            cards.append(Card(f"line {number}", front, "".join(rest)))
    title_count = next((index for index, card in enumerate(cards) if card.back), 0)
    if title_count:
        notes.append(describe_unused_text(cards[0].position, cards[0].front))
        del cards[:title_count]
    cards = [
        card._replace(front=_strip_quotes(card.front), back=_strip_quotes(card.back))
        for card in cards
    ]
    return convert_cards(cards, notes, _select_converter(bool(_HTML.search(text)), images))
