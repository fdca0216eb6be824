"""Builds the class report's sections on each question and each of its answers."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from probgen.answer_kinds.registry import get_answer_kind
from probgen.errors import format_count
from probgen.grading.reporting.answer_analysis import (
    AnswerDistribution,
    AnswerGroup,
    analyze_answers,
    compute_mean_score,
)
from probgen.grading.reporting.formatting import (
    build_tables,
    format_discrimination,
    format_percent,
    list_item_flags,
    truncate_text,
    wrap_text,
)
from probgen.grading.reporting.item_analysis import ItemStatistics
from probgen.model.document import Block, Bullets, Paragraph, Section, Span, Styled, Text
from probgen.model.plain_text import get_question_text

MAX_STEM_LENGTH, MAX_NAME_LENGTH, MAX_ANSWER_LENGTH = 300, 52, 60
OVERVIEW_ROW_COUNT, MAX_ANSWER_LINE_COUNT = 13, 4
MAX_OPTION_ROW_COUNT = 14
"""A part whose options have more texts than this prints each student's own values in them."""
SUSPECT_INTRODUCTION = (
    "On these questions more students contradicted the key than followed it, and they did better "
    "on the rest of the exam or were three quarters of the class. If a key is wrong, correct it, "
    "build again and grade again."
)
ANSWERS_EXPLANATION = (
    "An option is counted wherever it was printed. Share is the share of the students who gave "
    "that answer, and Rest is their mean score on the rest of the exam. Those who give a right "
    "answer should have the highest. Answers that wait for you are left out."
)


class _Question(NamedTuple):
    """One analysed question."""

    item: ItemStatistics
    number: int
    """Its number in the report."""
    distributions: list[AnswerDistribution]

    @property
    def name(self) -> str:
        """Its label if that is the same on every sheet, or else its number in the report."""
        return self.item.common_label or f"Q{self.number}"

    @property
    def stem(self) -> Text:
        return get_question_text(self.item.grades[0][1].part.task)

    @property
    def unused_count(self) -> int:
        """The number of distractors that nobody selected in any row."""
        rows = [distribution.groups for distribution in self.distributions]
        identities = {identity for groups in rows for identity in groups}
        return sum(
            all(groups[identity].is_unused_distractor for groups in rows if identity in groups)
            for identity in identities
        )

    def iter_suspects(self) -> Iterator[tuple[AnswerDistribution, AnswerGroup]]:
        """Yield each answer that the key may misjudge."""
        for distribution in self.distributions:
            yield from (
                (distribution, group) for group in distribution.groups.values() if group.is_suspect
            )


def build_question_sections(items: Sequence[ItemStatistics]) -> tuple[list[Section], list[Section]]:
    """Return the overview of the banks' questions, and the analysis of each question's answers.

    Other problems contribute their select-all, matching and short-text parts to the analysis.
    """
    bank_items = [item for item in items if item.is_bank_question]
    is_shuffled = not all(item.common_label for item in bank_items)
    if is_shuffled:
        bank_items.sort(key=lambda item: item.compute_difficulty() or 0)
    other_items = [item for item in items if not item.is_bank_question and _has_analysis(item)]
    questions = [
        _Question(item, number, analyze_answers(item))
        for number, item in enumerate([*bank_items, *other_items], 1)
    ]
    overview: list[Section] = []
    details: list[Section] = []
    if suspect_lines := [line for question in questions for line in _describe_suspects(question)]:
        blocks = Paragraph((SUSPECT_INTRODUCTION,)), Bullets(tuple(suspect_lines))
        overview.append(Section("Keys to check", blocks))
    if bank_items:
        tables = _build_overview_blocks(questions[: len(bank_items)], is_shuffled)
        overview.append(Section("The questions", tuple(tables)))
    for question in questions:
        details += (Section("", tuple(blocks)) for blocks in _iter_answer_blocks(question))
    if details:
        heading_blocks = Paragraph((ANSWERS_EXPLANATION,)), *details[0].blocks
        details[0] = Section("The answers to each question", heading_blocks)
    return overview, details


def _has_analysis(item: ItemStatistics) -> bool:
    """Return whether a problem's part has answers that the commonest mistakes do not cover."""
    part = item.grades[0][1].part
    kind = get_answer_kind(part)
    options = {option for _, grade in item.grades for option in grade.part.task.options}
    premises = {premise for _, grade in item.grades for premise in grade.part.task.premises}
    is_covered = kind.is_numeric or part.right is not None
    is_comparable = max(len(options), len(premises)) <= MAX_OPTION_ROW_COUNT
    return kind.is_autograded and is_comparable and not is_covered


def _describe_suspects(question: _Question) -> Iterator[Text]:
    for distribution, group in question.iter_suspects():
        spans: list[Span] = [Styled(f"{question.name}. ", "bold")]
        spans += ("“", *truncate_text(question.stem, 2 * MAX_NAME_LENGTH), "” ")
        if distribution.premise:
            spans += ("(", *truncate_text(distribution.premise, MAX_NAME_LENGTH), ") ")
        count, action = group.count, "answered"
        if group.is_correct:
            count, action = len(group.other_rest_scores), "left out"
        spans.append(f"{count} of {group.offered_count} students {action} “")
        yield (*spans, *truncate_text(group.text, 2 * MAX_ANSWER_LENGTH), "”.")


def _build_overview_blocks(questions: Sequence[_Question], is_shuffled: bool) -> Iterator[Block]:
    def format_row(question: _Question) -> list[str | Text]:
        item = question.item
        flags = ["check key"] if any(question.iter_suspects()) else list_item_flags(item)
        return [
            question.name,
            truncate_text(question.stem, MAX_NAME_LENGTH),
            str(len(item.grades)),
            format_percent(item.compute_difficulty()),
            format_discrimination(item),
            str(question.unused_count or ""),
            ", ".join(flags),
        ]

    sentences = ["Unused counts the distractors that nobody chose."]
    if is_shuffled:
        sentences.insert(
            0,
            "The sheets number the questions differently, so they are numbered here from Q1, "
            "the hardest.",
        )
    yield Paragraph((" ".join(sentences),))
    header = ("", "Question", "Marked", "Difficulty", "Discrim.", "Unused", "Note")
    yield from build_tables("llrrrcl", header, map(format_row, questions), OVERVIEW_ROW_COUNT)


def _iter_answer_blocks(question: _Question) -> Iterator[list[Block]]:
    """Yield groups of blocks that each fit on a page: the question's stem and its answers."""
    item, is_grid = question.item, any(row.premise for row in question.distributions)
    rows = [
        row
        for distribution in question.distributions
        for row in _iter_answer_rows(distribution, is_grid)
    ]
    statistics = (
        f" Difficulty {format_percent(item.compute_difficulty())}, discrimination "
        f"{format_discrimination(item)}, {format_count(len(item.grades), 'student')}."
    )
    instruction = get_answer_kind(item.grades[0][1].part).instruction
    blocks: list[Block] = [
        Paragraph(
            (
                Styled(f"{question.name}. ", "bold"),
                *truncate_text(question.stem, MAX_STEM_LENGTH),
                f" {instruction}" if instruction and not is_grid else "",
                Styled(statistics, "italic"),
            )
        )
    ]
    header = ("Share", "Rest", "Credit", *(["Row"] if is_grid else []), "Answer", "Note")
    for table in build_tables("rrc" + "l" * (len(header) - 3), header, rows):
        yield [*blocks, table]
        blocks = []


def _iter_answer_rows(
    distribution: AnswerDistribution, is_grid: bool
) -> Iterator[list[str | Text]]:
    """Yield a row for each answer. A premise lists only its key and the options that were given."""
    groups = list(distribution.groups.values())
    max_length = MAX_ANSWER_LENGTH // 2 + 5 if is_grid else MAX_ANSWER_LENGTH
    premise_cells = [truncate_text(distribution.premise, max_length)] if is_grid else []
    if is_grid:
        groups = [group for group in groups if group.count or group.credits != {0}]
        groups.sort(key=lambda group: (not group.is_correct, -group.count))
    for group in groups:
        note = "nobody chose it" if group.is_unused_distractor else ""
        first_line, *other_lines = wrap_text(group.text, max_length, MAX_ANSWER_LINE_COUNT)
        yield [
            format_percent(group.count / group.offered_count if group.offered_count else None),
            format_percent(compute_mean_score(group.rest_scores)),
            _format_credit(group),
            *premise_cells,
            first_line,
            (Styled("check key", "bold"),) if group.is_suspect else note,
        ]
        premise_cells = [() for _ in premise_cells]
        for line in other_lines:
            yield ["", "", "", *premise_cells, line, ""]
    for count, name in (
        (distribution.unlisted_count, "Other answers"),
        (distribution.blank_count, "No answer"),
    ):
        if count:
            share = format_percent(count / distribution.student_count)
            yield [share, "", "", *premise_cells, (Styled(name, "italic"),), ""]


def _format_credit(group: AnswerGroup) -> Text:
    if group.is_correct:
        return (Styled("right", "bold"),)
    if len(group.credits) > 1:
        return ("varies",)
    return (format_percent(credit),) if (credit := max(group.credits)) else ()
