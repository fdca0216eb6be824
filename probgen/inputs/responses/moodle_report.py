"""Parser for Moodle's Responses report, whose localized headings are matched by number."""

import re
from collections import defaultdict
from collections.abc import Iterator
from html.parser import HTMLParser
from pathlib import Path
from typing import NamedTuple

from probgen.errors import ErrorCode, ProbgenError
from probgen.inputs.files import decode_text, read_bytes
from probgen.inputs.tabular.column_headers import (
    extract_student_name,
    find_columns_by_role,
    parse_student_id,
)
from probgen.inputs.tabular.table import (
    MAX_HEADER_ROW,
    MAX_MEGABYTES,
    SUFFIXES,
    InputRow,
    InputTable,
    read_tables,
    strip_text_guard,
)
from probgen.model.record import Student

QUESTION_CODE_PATTERN = re.compile(r"(?i)question\s+code\s+([a-z\d]{7})\b(?: (\d+[a-z]{0,2})\b)?")
FIRST_GAP_PATTERN = re.compile(r"[^\W\d][^\d:]{0,20}1 ?:")
NUMBERED_HEADING_PATTERN = re.compile(r"[^\W\d][^\d]{1,30}\s(\d{1,3})")
LOSSLESS_SUFFIX = ".html"
"""Moodle's other export formats treat "<" as a tag, and drop the text after it."""


class MoodleResponse(NamedTuple):
    """A student's response to one Moodle question, with the question's code."""

    code: str
    label: str
    """The part label that follows the code. A cloze question prints none."""
    text: str


class MoodleAttempt(NamedTuple):
    """One row of the Responses report: a student's attempt at the quiz."""

    table: InputTable
    row: int
    name: str
    student: Student
    responses: list[MoodleResponse]
    foreign_question_numbers: list[str]
    """The numbers of the quiz's questions that probgen did not generate."""


class _HtmlTableParser(HTMLParser):
    """A parser that collects the cell text of each HTML table row."""

    def __init__(self) -> None:
        super().__init__()
        self.rows: list[list[str]] = []

    def handle_starttag(self, tag: str, attrs: object) -> None:
        if tag == "tr":
            self.rows.append([])
        elif tag in ("td", "th") and self.rows:
            self.rows[-1].append("")

    def handle_data(self, data: str) -> None:
        if self.rows and self.rows[-1]:
            self.rows[-1][-1] += data


def read_report_table(path: Path, encoding: str | None) -> InputTable | None:
    """Return the file's first table, or None if it has none or its suffix is unsupported."""
    if path.suffix.lower() in SUFFIXES:
        return read_tables(path, encoding)[0]
    if path.suffix.lower() != LOSSLESS_SUFFIX:
        return None
    parser = _HtmlTableParser()
    parser.feed(decode_text(path, read_bytes(path, MAX_MEGABYTES), encoding))
    lines = [
        InputRow(row_number, [cell.strip() for cell in row])
        for row_number, row in enumerate(parser.rows, 1)
    ]
    return InputTable(path, lines) if lines else None


def parse_attempts(table: InputTable) -> list[MoodleAttempt] | None:
    """Return the attempts in `table`, or None if it is not a Responses report."""
    header = max(table.rows[:MAX_HEADER_ROW], key=lambda line: len(_find_question_columns(line)))
    question_columns = _find_question_columns(header)
    body = [
        line for line in table.rows if line.number > header.number and line.cells != header.cells
    ]
    cells = [
        line.get_cell(column)
        for line in body
        for columns in question_columns.values()
        for column in columns
    ]
    if any(QUESTION_CODE_PATTERN.search(cell) for cell in cells):
        for columns in question_columns.values():
            if any(QUESTION_CODE_PATTERN.search(line.get_cell(columns[-1])) for line in body):
                columns.reverse()
        return list(_iter_attempts(table, header, question_columns, body))
    has_cloze_response = any(FIRST_GAP_PATTERN.match(cell) and " 1" in cell[:25] for cell in cells)
    has_report_headings = "Response 1" in header.cells and any(
        heading.startswith("Grade/") for heading in header.cells
    )
    if has_cloze_response or (has_report_headings and "Question 1" not in header.cells):
        raise ProbgenError(
            "it does not say which version each student got. In Moodle's Responses report, tick "
            "“question text”, show the report, and download it again.",
            ErrorCode.AMBIGUOUS_INPUT,
            location=table,
        )
    return None


def _find_question_columns(header: InputRow) -> dict[str, list[int]]:
    """Return the question, response and right-answer columns, by question number."""
    question_columns = defaultdict[str, list[int]](list)
    for column, heading in enumerate(header.cells):
        if match := NUMBERED_HEADING_PATTERN.fullmatch(heading):
            question_columns[match[1]].append(column)
    return question_columns


def _iter_attempts(
    table: InputTable,
    header: InputRow,
    question_columns: dict[str, list[int]],
    body: list[InputRow],
) -> Iterator[MoodleAttempt]:
    roles = find_columns_by_role(header.cells)
    identity_columns = sorted({column for columns in roles.values() for column in columns})
    # If the report has right answers but no responses, everyone would get full credit.
    has_right_answers = any(
        re.match(r"(?i)right answer", header.cells[columns[-1]])
        for columns in question_columns.values()
    )
    if any(len(columns) < 2 + has_right_answers for columns in question_columns.values()):
        raise ProbgenError(
            "it has no responses. Tick “response”, and download it again.",
            ErrorCode.MISSING_VALUE,
            location=table,
        )
    for line in body:
        responses, foreign_numbers = [], []
        for number, (question, response, *_) in question_columns.items():
            if match := QUESTION_CODE_PATTERN.search(line.get_cell(question)):
                text = strip_text_guard(line.get_cell(response))
                responses.append(MoodleResponse(match[1].upper(), (match[2] or "").lower(), text))
            elif line.get_cell(question).strip("'-"):
                foreign_numbers.append(number)
        first, last = extract_student_name(line.get_cell, roles)
        ids = (parse_student_id(line.get_cell(column)) for column in roles["email"] + roles["id"])
        student = Student(
            ids=tuple(filter(None, ids)),
            surname=last,
            lms="moodle",
            columns={header.cells[column]: line.get_cell(column) for column in identity_columns},
        )
        if responses:
            yield MoodleAttempt(
                table, line.number, f"{first} {last}".strip(), student, responses, foreign_numbers
            )


def parse_single_response(text: str) -> str | None:
    """Return the response to a question without gaps, or None if the report has lost it.

    Moodle writes "-" for no response. An empty cell is a text that starts with "<".
    """
    return "" if text == "-" else text or None


def split_cloze_response(text: str, gap_count: int) -> list[str | None]:
    """Return the `gap_count` answers in `text`, such as "part 1: 24; part 2: 62.4".

    An answer may contain a semicolon. A gap that is missing, or merged with a later one, is None.
    """
    if not (first_match := FIRST_GAP_PATTERN.match(text)):
        return ["" if text in ("", "-") else None] * gap_count
    matches, start = [], 0
    for number in range(1, gap_count + 2):
        prefix_pattern = re.escape(first_match[0].replace("1", str(number)))
        matches.append(match := re.compile(rf"(?:^|;\s*){prefix_pattern}").search(text, start))
        start = match.end() if match else start
    if matches[-1]:
        return [None] * gap_count
    ends = [*(match and match.start() for match in matches[1:-1]), len(text)]
    return [
        text[match.end() : end].strip() if match and end else None
        for match, end in zip(matches, ends, strict=False)
    ]
