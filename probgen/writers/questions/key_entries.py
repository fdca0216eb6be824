"""Builds a key's entry for a question: its text, its correct answer and any feedback."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from math import ceil

from msgspec import Struct

from probgen.answer_kinds.base import Control
from probgen.answer_kinds.registry import find_option_kind, get_answer_kind
from probgen.model.document import Block, Blocks, Paragraph, Picture, Styled, Text, to_unicode_minus
from probgen.model.plain_text import to_plain_text
from probgen.model.record import Part, Problem, WrongAnswer, format_option_letter
from probgen.writers.markup import labels
from probgen.writers.markup.student_view import has_key_entry, list_points_suffixes
from probgen.writers.markup.templating import format_accepted_range
from probgen.writers.markup.text_metrics import TEXT_WIDTH
from probgen.writers.questions.block_fitting import (
    fit_blocks,
    group_captioned_pictures,
    measure_block_height,
    scale_picture,
)
from probgen.writers.questions.line_breaking import (
    measure_text_height,
    measure_text_width,
    prepare_text,
)
from probgen.writers.questions.sheet_items import build_stem

KEY_LABEL_WIDTH = 9
MIN_ANSWER_COLUMN_WIDTH = 18
MAX_PICTURE_HEIGHT = 36
"""In millimetres. A key only recalls the picture that the sheet prints in full."""
MAX_UNBREAKABLE_HEIGHT = 90
BlockFitter = Callable[[Blocks, float], Blocks]
"""A function that adapts blocks to a width."""


class KeyLine(Struct, frozen=True):
    """One line of an answer: plain `lead`, bold `answer`, then `note` in a small font."""

    lead: Text = ()
    answer: Text = ()
    note: Text = ()


class KeyEntry(Struct, frozen=True):
    """The key of one question, as the templates read it."""

    label: str
    short_answer: str
    """The text of the box in the right-hand column, or "" for no box."""
    accepted_range: str
    margin: int
    width: float
    stem: Blocks
    lines: tuple[KeyLine, ...]
    feedback: Blocks
    is_long: bool
    """Whether a page may end inside it."""


def build_key_entries(problem: Problem, fit: BlockFitter = fit_blocks) -> list[KeyEntry | None]:
    """Return the entry of each part of `problem` that has one, and None for any other part."""
    return [
        _build_key_entry(part, suffix, problem.is_question_list, fit)
        if has_key_entry(problem, part)
        else None
        for part, suffix in zip(problem.parts, list_points_suffixes(problem), strict=True)
    ]


@lru_cache(maxsize=256)
def _build_key_entry(part: Part, suffix: Text, is_listed: bool, fit: BlockFitter) -> KeyEntry:
    """Return the entry of `part`. Working precedes the answer, and a bank's feedback follows it."""
    kind = get_answer_kind(part)
    is_boxed = kind.has_options or kind.is_numeric
    short_answer = to_unicode_minus(part.display_answer) if is_boxed else ""
    accepted_range = format_accepted_range(part)
    answer_width = measure_text_width((Styled(short_answer, "bold"),)) + 4
    margin = ceil(max(answer_width, len(accepted_range) * 1.5 + 2, MIN_ANSWER_COLUMN_WIDTH))
    width = TEXT_WIDTH - KEY_LABEL_WIDTH - margin
    lines = _build_answer_lines(part)
    stem = build_stem(part.task, suffix, "")
    stem = _remove_unused_figures(stem, part, lines)
    feedback = part.solution.working
    if not is_listed:
        stem, feedback = stem + feedback, ()
    stem, feedback = (fit(_shrink_pictures(blocks), width) for blocks in (stem, feedback))
    height = sum(measure_block_height(block, width) for block in (*stem, *feedback))
    height += sum(measure_text_height(line.lead + line.answer + line.note, width) for line in lines)
    return KeyEntry(
        part.label,
        short_answer,
        accepted_range,
        margin,
        width,
        stem,
        lines,
        feedback,
        height > MAX_UNBREAKABLE_HEIGHT,
    )


def _build_answer_lines(part: Part) -> tuple[KeyLine, ...]:
    """Return the correct answer of `part`, then each other answer with credit or feedback."""
    return tuple(
        KeyLine(*map(prepare_text, (line.lead, line.answer, line.note)))
        for line in _iter_answer_lines(part)
    )


def format_brief_key(part: Part) -> Text:
    """Return every answer of `part` that earns credit, for the one-page grading key."""
    kind = get_answer_kind(part)
    answer: Text = kind.format_key(part)
    if kind.get_control(part.task) is Control.GRID:
        rows = enumerate(kind.format_short_key(part), 1)
        answer = (Styled(", ".join(f"{number}\u00a0{letter}" for number, letter in rows), "bold"),)
    elif kind.is_autograded and answer and isinstance(answer[0], str):
        answer = (Styled(answer[0], "bold"), *answer[1:])
    notes = [format_accepted_range(part), labels.CASE_SENSITIVE if part.is_case_sensitive else ""]
    notes += (
        f"{labels.format_credit(mistake.credit)}: {_format_wrong_answer(mistake)}"
        for mistake in part.mistakes
        if mistake.credit
    )
    return prepare_text((*answer, *(f" ({note})" for note in notes if note)))


def _format_wrong_answer(mistake: WrongAnswer) -> str:
    """Return the answer of `mistake`, or its range of numbers if that is what earns credit."""
    if not mistake.bounds:
        return mistake.answer
    low, high = mistake.bounds
    return to_unicode_minus(
        f"{low} to {high}" if mistake.credit and low != high else mistake.answer
    )


def _remove_unused_figures(stem: Blocks, part: Part, lines: tuple[KeyLine, ...]) -> Blocks:
    """Return `stem` without the captioned pictures that belong to options absent from `lines`."""
    blocks: list[Block] = []
    for group in group_captioned_pictures(stem):
        if not isinstance(group, list):
            blocks.append(group)
            continue
        for caption, picture in group:
            pattern = re.compile(rf"{re.escape(to_plain_text(caption))}\b")
            is_option = any(pattern.search(to_plain_text(text)) for text in part.task.options)
            is_printed = any(
                pattern.search(to_plain_text(line.answer + line.note)) for line in lines
            )
            if is_printed or not is_option:
                blocks += (Paragraph(caption), picture)
    return tuple(blocks)


def _shrink_pictures(blocks: Blocks) -> Blocks:
    return tuple(
        scale_picture(block, TEXT_WIDTH, MAX_PICTURE_HEIGHT)
        if isinstance(block, Picture)
        else block
        for block in blocks
    )


def _iter_answer_lines(part: Part) -> Iterator[KeyLine]:
    kind, option_kind = get_answer_kind(part), find_option_kind(part)
    if option_kind and kind.get_control(part.task) is Control.GRID:
        rows = zip(part.task.premises, option_kind.get_key_selection(part), strict=True)
        for number, (premise, (index,)) in enumerate(rows, 1):
            yield KeyLine((f"{number}.\u00a0", *premise), _format_option(part, index))
    elif option_kind:
        yield from _iter_option_lines(part, option_kind.get_key_selection(part)[0])
    else:
        if not kind.is_numeric and (answer := kind.format_key(part)):
            note = (labels.CASE_SENSITIVE,) if part.is_case_sensitive else ()
            yield KeyLine((Styled(f"{labels.ANSWER}.", "bold"), " ", *answer), note=note)
            if kind.is_autograded and part.solution.answer not in ((), (part.answer,)):
                yield KeyLine(part.solution.answer)
        for mistake in part.mistakes:
            explanation = (mistake.why,) if mistake.why else ()
            yield _build_note_line((_format_wrong_answer(mistake),), mistake, explanation)
    if part.solution.marking:
        spans = (
            span
            for number, rubric_item in enumerate(part.solution.marking, 1)
            for span in (f" ({number})\u00a0", *rubric_item, ".")
        )
        yield KeyLine(note=(Styled(f"{labels.CREDIT}.", "italic"), *spans))


def _iter_option_lines(part: Part, correct_indexes: tuple[int, ...]) -> Iterator[KeyLine]:
    """Yield the correct options, then each other option that has feedback or earns credit."""
    notes = dict(enumerate(part.solution.notes))
    for index in correct_indexes:
        yield KeyLine(answer=_format_option(part, index), note=notes.get(index, ()))
    mistakes = {mistake.answer: mistake for mistake in part.mistakes}
    for index in range(len(part.task.options)):
        mistake, note = mistakes.get(format_option_letter(index)), notes.get(index, ())
        if index not in correct_indexes and (note or (mistake and mistake.credit)):
            yield _build_note_line(_format_option(part, index), mistake, note)


def _format_option(part: Part, index: int) -> Text:
    return (f"{format_option_letter(index)}.\u00a0", *part.task.options[index])


def _build_note_line(answer: Text, mistake: WrongAnswer | None, explanation: Text) -> KeyLine:
    verdict = labels.format_credit(mistake.credit) if mistake and mistake.credit else labels.WRONG
    ending = Styled(f"{verdict}:" if explanation else f"{verdict}.", "italic")
    return KeyLine(note=(*answer, " – ", ending, " ", *explanation))
