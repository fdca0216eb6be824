"""Parsing of an answer key that follows the questions, and its assignment to them."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from msgspec import Struct

from probgen.errors import format_list
from probgen.inputs.banks.lists.drafts import DraftQuestion, KeyBlock
from probgen.inputs.banks.lists.source import RichText, SourceLine
from probgen.inputs.banks.lists.tokens import ANSWER_LABEL

KEY_HEADING_PATTERN = re.compile(
    r"""[-=_*\s]*(?:[^.?!]{0,50}\s)??
    (?:answer\ ?(?:key|list|section|sheet)|marking\ (?:key|scheme)|mark\ scheme
      |(?<![a-z]\ )(?:correct\ )?(?:answers|solutions|key)|(?<=\d\ )answers
      |lösungen|antworten|réponses|corrigé|respuestas|soluciones|respostas|gabarito)
    (?:\s*:\s*(?P<entries>(?:Q?\d|[A-L][ ,]).*)|(?:\s*[-–—:(]|\s+(?:to|for|and|with)\b).{0,60}|)
    [-=_*\s]*""",
    re.IGNORECASE | re.VERBOSE,
)
_NUMBER = r"(?:(?i:question|q)\.? ?|[(#])?(\d{1,5})"
_LETTERS = r"\(?(?:(?i:true|false)|[A-Za-z](?:(?:, ?| and | or | ?& ?)[A-Za-z])*|[A-L]{2,5})\b\)?"
_SHORT_ENTRY = re.compile(rf"{_NUMBER}\s*[-–—.):=]*\s*({_LETTERS})[\s,;.|]*")
_ENTRY = re.compile(
    r"(?:(?i:question|q)\.? ?|[(#])?((?:\d{1,2}[.-](?=\d+[.)]\s))?\d{1,5})"
    r"(?:\.(?!\d)|[):=\t]|\s*[-–—]\s|\s(?=[A-L]\b)|$)\s*"
    rf"(?i:{ANSWER_LABEL}\s*:\s*)?"
)
_RANGE_ENTRY = re.compile(r"(\d{1,5}) ?[-–] ?(\d{1,5})[.:)\s]+((?:[A-Za-z]\b[\s,]*|[A-Z])+)[\s;]*")
_FORM_LABEL = re.compile(r"\b(?i:form|version|test|exam|paper|set|key) (?:[A-H]|\d|I+)\b")
_LETTER_COLUMNS = re.compile(r"[A-La-l](?:\s*\t\s*[A-La-l])+")
_METADATA = re.compile(r"(?:^|\s)(?:PTS|DIF|REF|OBJ|TOP|KEY|MSC|NAT|STA):")


class KeyEntry(Struct):
    """The answer that a key gives for one question number."""

    number: str
    line: SourceLine
    """The line that it starts on, with the answer as its content."""


def _match_repeatedly(pattern: re.Pattern[str], text: str) -> list[re.Match[str]]:
    """Return the consecutive matches that cover `text`, or [] if they do not."""
    matches, offset = [], 0
    while offset < len(text) and (match := pattern.match(text, offset)):
        matches.append(match)
        offset = match.end()
    return matches if offset == len(text) else []


def parse_short_entries(text: str) -> list[tuple[str, str]]:
    """Return the numbers and answers of a line such as "1. B  2. C" or "1-3: BCA", or []."""
    entries = []
    for match in _match_repeatedly(_RANGE_ENTRY, text):
        numbers, letters = range(int(match[1]), int(match[2]) + 1), re.findall(r"\w", match[3])
        if len(numbers) != len(letters):
            return []
        entries += list(zip(map(str, numbers), letters, strict=True))
    return entries or [(match[1], match[2]) for match in _match_repeatedly(_SHORT_ENTRY, text)]


def _iter_rows(lines: Sequence[SourceLine]) -> Iterator[SourceLine]:
    """Yield `lines`, with a tab-separated line for each row of a table."""
    for line in lines:
        if table := line.content.get_table():
            yield from (line.with_content(RichText.join(row, "\t").slice(0)) for row in table.rows)
        elif line.content.text.startswith("|"):
            yield line.with_content(RichText(re.sub(r" *\| *", "\t", line.content.text).strip()))
        else:
            yield line


def _parse_number_row(text: str) -> list[str]:
    """Return the consecutive numbers of a horizontal key's upper row, or []."""
    if not re.fullmatch(r"(?:[A-Za-z#. ]+:?\s+)?(?:Q?\d{1,5}[.)]?\s+)+Q?\d{1,5}[.)]?", text):
        return []
    numbers = re.findall(r"\d+", text)
    is_consecutive = all(int(right) == int(left) + 1 for left, right in pairwise(numbers))
    return numbers if is_consecutive else []


def _parse_answer_row(text: str) -> list[str]:
    cells = text.split("\t") if "\t" in text else text.split()
    return cells[1:] if re.fullmatch(rf"(?i){ANSWER_LABEL}:?", cells[0]) else cells


def _split_columns(line: SourceLine) -> list[SourceLine]:
    """Return a line for each entry of a row such as "1 B 6 median", whose cells are tabbed."""
    text = line.content.text
    cells = list(re.finditer(r"[^\t]+", text))
    if len(cells) > 2 and all(re.fullmatch(r"\d{1,5}[.)]?", cell[0]) for cell in cells[::2]):
        starts = [cell.start() for cell in cells[::2]]
    else:
        starts = [0, *(m.end() for m in re.finditer(r"[^\s.)](?:\t|  )\s*(?=\d+[.)]\s)", text))]
    return [
        line.with_content(line.content.slice(start, end))
        for start, end in pairwise([*starts, len(text)])
    ]


def parse_key(lines: Sequence[SourceLine]) -> tuple[list[KeyEntry], list[SourceLine]]:
    """Return the entries of the key in `lines`, and the lines that are part of no entry."""
    entries: list[KeyEntry] = []
    unused_lines: list[SourceLine] = []
    rows = [row for row in _iter_rows(lines) if re.search(r"[\w\ufffc]", row.content.text)]
    index, is_entry_open = 0, False
    while index < len(rows):
        line, index = rows[index], index + 1
        text = _METADATA.split(line.content.text)[0].strip()
        pairs = parse_short_entries(text)
        if not pairs and index < len(rows) and (numbers := _parse_number_row(text)):
            answers = _parse_answer_row(rows[index].content.text)
            if len(answers) == len(numbers) and not answers[0].rstrip(".)").isdecimal():
                pairs, index = list(zip(numbers, answers, strict=True)), index + 1
            elif len(numbers) > 2:
                unused_lines.append(line)
                continue
        if pairs:
            entries += (
                KeyEntry(number.lstrip("0"), line.with_content(RichText(answer)))
                for number, answer in pairs
            )
            is_entry_open = len(pairs) == 1
        elif _ENTRY.match(text):
            for column in _split_columns(line.with_content(line.content.slice(0, len(text)))):
                if match := _ENTRY.match(column.content.text):
                    answer = column.with_content(column.content.slice(match.end()))
                    entries.append(KeyEntry(match[1].lstrip("0"), answer))
            is_entry_open = True
        elif is_entry_open and text and _is_continuation(entries[-1].line.content.text, line):
            label = re.match(rf"(?i){ANSWER_LABEL}\s*:", text)
            parts = (entries[-1].line.content, line.content.slice(label.end() if label else 0))
            entries[-1].line = entries[-1].line.with_content(RichText.join(parts, " ").slice(0))
        elif text and not KEY_HEADING_PATTERN.fullmatch(text):
            unused_lines.append(line)
            is_entry_open = False
    return entries, unused_lines


def _is_continuation(answer: str, line: SourceLine) -> bool:
    is_wrapped = len(answer) > 30 and not line.follows_blank and not line.is_word
    return (not answer or is_wrapped) and len(answer) < 5000


def _split_at_restarts(numbers: Sequence[str]) -> list[range]:
    """Return the index ranges of the sections of `numbers`. A section starts at each repeat."""
    starts, seen = [0], set[str]()
    for index, number in enumerate(numbers):
        if number in seen and number != numbers[index - 1]:
            starts.append(index)
            seen.clear()
        seen.add(number)
    return [range(start, end) for start, end in pairwise([*starts, len(numbers)])]


def _parse_unnumbered_key(
    lines: Sequence[SourceLine], questions: Sequence[DraftQuestion]
) -> list[KeyEntry]:
    """Return the entries of a key such as "B, C, A", if it has one letter for each question."""
    letters = [
        line.with_content(RichText(letter))
        for line in lines
        for letter in re.findall(r"[^\s,;]+", line.content.text)
    ]
    if len(letters) != len(questions) or any(len(line.content.text) > 1 for line in letters):
        return []
    return [KeyEntry(q.number, line) for q, line in zip(questions, letters, strict=True)]


def _is_past_last_question(key_numbers: Iterable[str], question_numbers: Iterable[str]) -> bool:
    """Return whether a key is too long, as when a question was deleted and the rest renumbered."""
    last_number = max((int(number) for number in question_numbers if number.isdecimal()), default=0)
    return any(number.isdecimal() and int(number) > last_number for number in key_numbers)


def apply_key(
    key: KeyBlock, questions: Sequence[DraftQuestion], notes: list[str]
) -> list[SourceLine]:
    """Add the answers in `key` to `questions`, and return the key's lines that are unused.

    Where the numbering restarts, the key must restart equally often.
    """
    if not any(question.number for question in questions):
        for number, question in enumerate(questions, 1):
            question.number = str(number)
    entries, unused_lines = parse_key(key.lines)
    if not entries and (entries := _parse_unnumbered_key(unused_lines, questions)):
        unused_lines = []
    question_sections = _split_at_restarts([question.number for question in questions])
    key_sections = _split_at_restarts([entry.number for entry in entries])
    if len(question_sections) != len(key_sections):
        question_sections, key_sections = [range(len(questions))], [range(len(entries))]
    has_form_columns = any(
        len(set(_FORM_LABEL.findall(line.content.text))) > 1 for line in unused_lines
    ) or 2 * sum(bool(_LETTER_COLUMNS.fullmatch(e.line.content.text)) for e in entries) > len(
        entries
    )
    unmatched_numbers = []
    for question_indices, entry_indices in zip(question_sections, key_sections, strict=True):
        section = [questions[index] for index in question_indices]
        number_counts = Counter(question.number for question in section)
        answers_by_number: dict[str, list[SourceLine]] = {}
        for index in entry_indices:
            answers_by_number.setdefault(entries[index].number, []).append(entries[index].line)
        surplus_numbers = [number for number in answers_by_number if not number_counts[number]]
        unmatched_numbers += surplus_numbers
        is_stale = _is_past_last_question(surplus_numbers, number_counts)
        for question in section:
            answers = answers_by_number.get(question.number, [])
            if answers and has_form_columns:
                question.error = (
                    f"the answer key at {key.position} has columns for several forms. Keep only "
                    "the column for the questions in this file"
                )
            elif answers and number_counts[question.number] > 1:
                question.error = (
                    f"several questions have the number {question.number}, and the answer key "
                    "does not show which it means. Give each question its own number"
                )
            elif answers and is_stale:
                question.error = (
                    f"the answer key at {key.position} goes on to {surplus_numbers[-1]}, past the "
                    "last question, so its numbers may be out of step. Correct the key"
                )
            else:
                question.answers += ([line] for line in answers)
    if unmatched_numbers:
        notes.append(
            f"The answer key at {key.position} has entries that match no question: "
            f"{format_list(unmatched_numbers)}. Check that its numbering agrees with theirs."
        )
    return unused_lines
