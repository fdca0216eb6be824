"""Builds the one-page key for grading one student's sheet by hand."""

from collections.abc import Iterator
from math import ceil

from msgspec import Struct

from probgen.answer_kinds.registry import get_answer_kind
from probgen.model.document import Span, Styled, Text, to_unicode_minus
from probgen.model.fiducials import PAPER_SIZES
from probgen.model.record import ExamMetadata, Part, Points, Problem, Version
from probgen.writers.markup import labels
from probgen.writers.markup.student_view import (
    find_credit_rules,
    has_key_entry,
    iter_table_spans,
)
from probgen.writers.markup.templating import format_accepted_range
from probgen.writers.markup.text_metrics import (
    BOTTOM,
    CHARACTER,
    TEXT_WIDTH,
    TOP,
    estimate_text_length,
)

FONT_SIZES = (9.5, 8.5, 7.5, 7, 6.5, 6)
"""Font sizes in points. A key that does not fit at the smallest continues on page two."""
COLUMN_WIDTH, HEADER_HEIGHT = TEXT_WIDTH / 2 - 9, 34
MM_PER_POINT = 0.353


class GradingKey(Struct, frozen=True):
    """The condensed answers and rubric of one version, as the templates read them."""

    id: str
    name: str | None
    points: Points
    size: float
    problems: list[tuple[str, list[Text]]]


def _iter_part_spans(problem: Problem, part: Part) -> Iterator[Span]:
    solution, kind = part.solution, get_answer_kind(part)
    yield from (Styled(part.label, "bold"), f" [{part.points:g}] ")
    if has_key_entry(problem, part):
        from probgen.writers.questions.key_entries import format_brief_key

        yield from format_brief_key(part)
    elif kind.is_numeric:
        yield Styled(to_unicode_minus(part.display_answer), "bold")
        yield f" ({format_accepted_range(part)})." if format_accepted_range(part) else "."
    elif kind.has_options:
        yield from (Styled(f"{part.answer}. ", "bold"), *solution.answer, ".")
    else:
        columns = list(iter_table_spans(part)) if part.task.room is None else []
        yield from columns or solution.answer
    for result in solution.waypoints:
        yield from (" ", result, ";" if result is not solution.waypoints[-1] else ".")
    if solution.by_stand_in:
        yield from (Styled(" Stand-in:", "italic"), f" {solution.by_stand_in}.")
    if solution.marking:
        yield Styled(f" {labels.CREDIT}:", "italic")
    for number, rubric_item in enumerate(solution.marking, 1):
        yield from (f" ({number})\u00a0", *rubric_item, ".")


def _merge_adjacent_strings(spans: Iterator[Span]) -> Text:
    text: list[Span] = []
    for span in spans:
        if text and isinstance(span, str) and isinstance(text[-1], str):
            text[-1] += span
        else:
            text.append(span)
    return tuple(text)


def build_grading_key(metadata: ExamMetadata, version: Version) -> GradingKey:
    """Return the grading key of `version`, at the largest font size that fits a page."""
    problems = [
        (
            f"{problem.heading} [{problem.points:g}]",
            [_merge_adjacent_strings(_iter_part_spans(problem, part)) for part in problem.parts],
        )
        for problem in version.problems
    ]
    for index, rules in find_credit_rules(version.problems).items():
        problems[index][1].extend((Styled(rule, "italic"),) for rule in rules.values())
    lengths = [estimate_text_length(text) for _, entries in problems for text in entries]
    available_height = 2 * (PAPER_SIZES[metadata.paper][1] - TOP - BOTTOM - HEADER_HEIGHT)

    def can_fit_page(font_size: float) -> bool:
        line_count = sum(
            ceil(text_length * CHARACTER * font_size / 10.5 / COLUMN_WIDTH)
            for text_length in lengths
        )
        return (
            1.2 * line_count + 0.5 * len(lengths) + 2.6 * len(problems)
        ) * font_size * MM_PER_POINT <= available_height

    font_size = next(filter(can_fit_page, FONT_SIZES), FONT_SIZES[-1])
    return GradingKey(version.id, version.name, version.points, font_size, problems)
