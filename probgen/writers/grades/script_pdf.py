"""Renders one student's graded script as a PDF, from its scans or from its typed answers."""

import re
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from probgen.answer_kinds.registry import find_option_kind, get_answer_kind
from probgen.errors import ErrorCode, ProbgenError
from probgen.model.document import Block, Bullets, Paragraph, Section, Styled, Table, Text
from probgen.model.grading import BLANK_ANSWERS, PartGrade, StudentResult, format_points
from probgen.model.record import format_option_letter
from probgen.writers.grades.annotated_scans import compile_annotated_pdf, render_annotated_source
from probgen.writers.grades.page_files import has_page_image
from probgen.writers.html.pages import parse_typed_table
from probgen.writers.markup import labels
from probgen.writers.markup.typst import TypstEngine

SUBTITLE = "Marked script"
_LONG_WORD_PATTERN = re.compile(r"\S{40}(?=\S)")


def _create_paragraphs(heading: str, text: str) -> Iterator[Paragraph]:
    """Yield a paragraph for each line of `text`, with `heading` before the first."""
    # A zero-width space lets a word that is longer than a line wrap.
    first_line, *other_lines = _LONG_WORD_PATTERN.sub("\\g<0>\u200b", text).splitlines() or [""]
    yield Paragraph((Styled(f"{heading}: ", "italic"), first_line))
    yield from (Paragraph((line,)) for line in other_lines if line.strip())


def _iter_rubric_lines(grade: PartGrade) -> Iterator[Text]:
    for item, outcome in grade.rubric_outcomes:
        points = "" if outcome == "missed" else f" ({item.signed_points})"
        yield Styled(f"{labels.RUBRIC_OUTCOMES[outcome]}{points}: ", "bold"), *item.sentence


def _iter_part_blocks(grade: PartGrade) -> Iterator[Block]:
    part, task = grade.part, grade.part.task
    yield Paragraph((Styled(f"{part.label}. ", "bold"), *task.prompt))
    yield from task.exhibit
    for number, premise in enumerate(task.premises, 1):
        yield Paragraph((f"{number}. ", *premise))
    for index, option in enumerate(task.options):
        yield Paragraph((f"{format_option_letter(index)}. ", *option))
    answer = grade.written
    if grade.selection and (option_kind := find_option_kind(part)):
        answer = ", ".join(option_kind.format_selection(grade.selection))
    if answer in BLANK_ANSWERS:
        answer = "none" if answer or grade.verdict == "blank" else "not entered, or on paper"
    tables, answer = parse_typed_table(answer) if task.room is None else ((), answer)
    yield from _create_paragraphs("Your answer", answer)
    yield from tables
    if grade.points is None:
        yield Paragraph((Styled("Not marked yet.", "bold"),))
    else:
        score = f"{format_points(grade.points)} of {format_points(part.points)}. "
        mistake = grade.mistake and f"{labels.LIKELY_SLIP}: {grade.mistake.rstrip('.')}."
        notes = (grade.class_note, grade.comment, mistake, grade.feedback)
        yield Paragraph((Styled(score, "bold"), " ".join(filter(None, notes))))
        if grade.verdict not in ("right", "dropped"):
            yield Paragraph((Styled("Key: ", "italic"), *get_answer_kind(part).format_key(part)))
            if task.room is None:
                yield from (block for block in part.solution.working if isinstance(block, Table))
        if rubric_lines := tuple(_iter_rubric_lines(grade)):
            yield Bullets(rubric_lines)
        if grade.is_override:
            yield Paragraph((labels.MARK_OVERRIDDEN,))
        elif grade.rubric_note:
            yield Paragraph((grade.rubric_note,))
    if grade.remark:
        yield from _create_paragraphs("Comment", grade.remark)


def _iter_sections(result: StudentResult) -> Iterator[Section]:
    total = f"{format_points(result.total)} of {format_points(result.possible)}"
    heading = f"{result.name or result.id}: {total}{'' if result.is_complete else ' so far'}"
    yield Section(heading, ())
    for problem in result.version.problems:
        yield Section(problem.heading, problem.intro)
        for grade in result.marks:
            if grade.problem == problem.id:
                yield Section("", tuple(_iter_part_blocks(grade)))


def render_script_pdf(result: StudentResult, gradebook_directory: Path) -> bytes:
    """Return the PDF of `result`. A pending part is shown without its key.

    Raises ProbgenError if the image of a scanned page is missing.
    """
    pages = result.assigned_pages
    if not all(has_page_image(gradebook_directory, page.image_id) for page in pages):
        raise ProbgenError(
            "the image of a page of this script is missing. Add its scan again.",
            ErrorCode.MISSING_VALUE,
        )
    with TemporaryDirectory() as scratch_directory:
        if pages:
            typst = TypstEngine(Path(scratch_directory))
            source = render_annotated_source(typst, result)
            return compile_annotated_pdf(typst, source, result, gradebook_directory)
        typst = TypstEngine(Path(scratch_directory), result.metadata.design)
        source = typst.render_source(
            "report",
            exam=result.metadata,
            subtitle=SUBTITLE,
            sections=list(_iter_sections(result)),
            has_spaced_items=True,
        )
        return typst.compile_pdf(source, strict=False)
