"""Prepares the questions of a bank, and select-all and matching parts, for html/word.html."""

from typing import NamedTuple

from probgen.answer_kinds.base import Control
from probgen.answer_kinds.registry import get_answer_kind
from probgen.model.document import Block, Paragraph, Picture, Styled, Text
from probgen.model.record import Problem, format_option_letter
from probgen.writers.markup import labels
from probgen.writers.markup.student_view import PartView
from probgen.writers.markup.text_metrics import LABEL_WIDTH
from probgen.writers.questions.block_fitting import (
    fit_picture_columns,
    group_captioned_pictures,
    split_wide_tables,
)
from probgen.writers.questions.key_entries import KeyEntry, build_key_entries
from probgen.writers.questions.line_breaking import prepare_text
from probgen.writers.questions.option_columns import select_column_count
from probgen.writers.questions.sheet_items import OPTION_INDENT, build_stem

CHECK_BOX = "☐"
LETTER_COLUMN_WIDTH = 7
MAX_PREMISE_WIDTH = 100


class PictureGrid(NamedTuple):
    """Captioned pictures that are printed in columns."""

    column_count: int
    figures: list[tuple[Text, Picture]]


class WordQuestion(NamedTuple):
    """A question without its answer. Word wraps and paginates it."""

    stem: list[Block | PictureGrid]
    control: Control
    options: list[Text]
    """Each option, after its letter."""
    column_count: int
    grid_fractions: list[float]
    """For a matching table, each column's fraction of the page's width."""


def build_word_key_entries(problem: Problem) -> list[KeyEntry | None]:
    """Return the key entry of each part of `problem` that has one, with text that Word wraps."""
    return build_key_entries(problem, split_wide_tables)


def build_word_question(
    part: PartView, suffix: Text, credit_rule: str, width: float, is_compact: bool
) -> WordQuestion:
    """Return `part` for a page of `width` mm.

    `suffix` follows its prompt, and a non-empty `credit_rule` follows its exhibit.
    """
    kind, task, text_width = get_answer_kind(part), part.task, width - LABEL_WIDTH
    if is_compact and kind.is_numeric and task.places:
        suffix = (f" ({labels.format_rounding_hint(task.places)})", *suffix)
    blocks = build_stem(task, suffix, kind.instruction)
    if credit_rule:
        blocks += (Paragraph((Styled(credit_rule, "italic"),)),)
    stem: list[Block | PictureGrid] = []
    for group in group_captioned_pictures(split_wide_tables(blocks, text_width)):
        if isinstance(group, list):
            captions, pictures = zip(*group, strict=True)
            count, scaled_pictures = fit_picture_columns(pictures, text_width)
            stem.append(PictureGrid(count, list(zip(captions, scaled_pictures, strict=True))))
        else:
            stem.append(group)
    marker = f"{CHECK_BOX}\u00a0{{}}\u2002" if kind.allows_several else "({})\u00a0"
    options = [
        (marker.format(format_option_letter(index)), *prepare_text(option))
        for index, option in enumerate(task.options)
    ]
    column_count = select_column_count(task.options, text_width, OPTION_INDENT) if options else 1
    letter_width = min(LETTER_COLUMN_WIDTH, 0.6 * text_width / max(len(options), 1))
    premise_width = min(text_width - letter_width * len(options), MAX_PREMISE_WIDTH)
    grid_fractions = [premise_width / width, *[letter_width / width] * len(options)]
    return WordQuestion(stem, kind.get_control(task), options, column_count, grid_fractions)
