"""Positions the text and the answer control of one question. Lengths are in millimetres.

Both engines draw the items at these positions, so a sheet code has the same boxes in either.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from probgen.answer_kinds.base import AnswerKind, Control
from probgen.model.document import Block, Blocks, Paragraph, Picture, Styled, Text
from probgen.model.plain_text import to_plain_text
from probgen.model.record import PartTask, format_option_letter
from probgen.writers.markup.text_metrics import LABEL_WIDTH, LINE, RULED_LINE
from probgen.writers.questions.block_fitting import (
    fit_blocks,
    fit_picture_columns,
    group_captioned_pictures,
    is_caption,
    measure_block_height,
)
from probgen.writers.questions.line_breaking import (
    has_exact_metrics,
    measure_line_height,
    measure_text_height,
    measure_text_width,
    prepare_text,
)
from probgen.writers.questions.option_columns import COLUMN_GUTTER, select_column_count

TOP_PADDING = 1.2
STEM_GAP, OPTION_GAP = 0.8, 1.2
OPTION_INDENT, LIST_INDENT = 11, 7
"""The offset of an option's text from its bubble, and of a listed item's text from its marker."""
BUBBLE_SIZE, GRID_PITCH = 4, 7.4
"""A scan is read only if no print is within 1.5 mm of a bubble."""
MIN_PREMISE_WIDTH = 50
BOX_WIDTHS: dict[Control, float] = {Control.NUMBER: 27, Control.LINE: 84}
BOX_HEIGHT, BOX_GAP = 8, 3
MIN_STEM_SCALE = 0.65
"""The smallest scale at which exhibits are printed to keep a question on one page."""


class TextItem(Struct, frozen=True):
    """Text or a block in a rectangle. A template scales down content that would overflow it."""

    left: float
    top: float
    width: float
    height: float
    text: Text = ()
    block: Block | None = None
    is_single_line: bool = False
    is_shortened: bool = False
    """Whether `height` is less than the content's, so that the question fits a page."""

    @property
    def is_known_to_fit(self) -> bool:
        """Whether the content certainly fits in the built-in font, and needs no check."""
        return not (self.block or self.is_shortened) and has_exact_metrics(self.text)


class LabelItem(Struct, frozen=True):
    """A short bold label, such as a question's number."""

    left: float
    top: float
    text: str
    is_centred: bool = False


class BubbleItem(Struct, frozen=True):
    """A bubble, which is square if several of its row may be filled."""

    left: float
    top: float
    is_square: bool = False
    letter: str = ""


class RuleItem(Struct, frozen=True):
    """A horizontal rule of a matching table."""

    left: float
    top: float
    width: float


class BoxItem(Struct, frozen=True):
    """The answer box of a question without bubbles. Working space is inserted above it."""

    left: float
    top: float
    width: float
    height: float
    style: Literal["frame", "lines", "none"]
    line_count: int = 0


SheetItem = TextItem | LabelItem | BubbleItem | RuleItem | BoxItem


class Strip(NamedTuple):
    """A full-width group of items, which a page break never divides."""

    height: float
    items: tuple[SheetItem, ...]


class QuestionLayoutBuilder:
    """Lays out questions for a page of `width` and `page_height`."""

    def __init__(self, width: float, page_height: float) -> None:
        self.width, self.text_width = width, round(width - LABEL_WIDTH, 1)
        self.max_height = page_height - TOP_PADDING
        # The result is shared by students whose options are in the same order.
        self.lay_out_question = lru_cache(maxsize=2048)(self._lay_out_question)

    def measure_intro(self, blocks: Blocks) -> float:
        """Return the height of `blocks` under the heading of a question list."""
        return sum(measure_block_height(block, self.width) + STEM_GAP for block in blocks)

    @staticmethod
    def add_label(strips: Sequence[Strip], label: str) -> list[Strip]:
        """Return the `strips` of a question with its `label` at the top left."""
        (height, items), *others = strips
        return [Strip(height, (LabelItem(0, TOP_PADDING, label), *items)), *others]

    def _lay_out_question(
        self,
        task: PartTask,
        kind: AnswerKind,
        control: Control,
        suffix: Text,
        notes: Blocks,
        *,
        has_work_space: bool,
    ) -> tuple[Strip, ...]:
        """Return an unlabelled question as one strip, or as several if it is taller than a page.

        `suffix` follows the prompt on its line, and `notes` follow the exhibit.
        """
        blocks = build_stem(task, suffix, kind.instruction) + notes
        stem = self._build_stem(blocks, self.text_width)
        header: list[Strip] = []
        rows: list[Strip] = []
        if control is Control.OPTIONS:
            rows += self._iter_option_rows(task.options, kind.allows_several)
        elif control is Control.GRID:
            letters, *rows = self._iter_grid_rows(task)
            header = [*self._iter_option_rows(task.options, False, has_bubbles=False), letters]
        elif control is Control.LINES:
            rows.append(self._build_ruled_lines(task.room or 1, _sum_heights(stem)))
        elif control in BOX_WIDTHS:
            stem, rows = self._add_box(BOX_WIDTHS[control], blocks, stem, has_work_space)
        strips = self._fit_to_pages(stem, header, rows)
        strips = [
            _stack_strips([Strip(TOP_PADDING, ()), Strip(max(height, LINE), items)])
            for height, items in strips
        ]
        if control is Control.EXHIBIT:
            height, items = strips[-1]
            area = BoxItem(0, TOP_PADDING, self.width - 3, height - TOP_PADDING, "none")
            strips[-1] = Strip(height, (*items, area))
        return tuple(strips)

    def _fit_to_pages(
        self, stem: list[Strip], header: list[Strip], rows: list[Strip]
    ) -> list[Strip]:
        """Return one strip if shrinking the exhibits fits a page, and else one for each page.

        `header` precedes `rows` on each page that has any.
        """
        excess_height = _sum_heights(stem + header + rows) - self.max_height
        exhibit_height = _sum_heights(list(filter(_is_exhibit, stem))) if excess_height > 0 else 0
        if excess_height <= exhibit_height * (1 - MIN_STEM_SCALE):
            scale = 1 - (excess_height + 0.1) / exhibit_height if exhibit_height else 1
            stem = [_scale_height(strip, scale) if _is_exhibit(strip) else strip for strip in stem]
            return [_stack_strips(stem + header + rows)]
        if _sum_heights(header) > self.max_height / 2:
            stem, header = stem + header[:-1], header[-1:]
        row_groups = _pack_strips(rows, self.max_height - _sum_heights(header))
        controls = [_stack_strips([*header, group]) for group in row_groups]
        return _pack_strips(stem + controls, self.max_height)

    def _build_stem(self, blocks: Blocks, width: float) -> list[Strip]:
        strips: list[Strip] = []
        for block in group_captioned_pictures(fit_blocks(blocks, width)):
            if isinstance(block, list):
                strips += _iter_picture_rows(block, width)
                continue
            height = measure_block_height(block, width)
            item = (
                TextItem(LABEL_WIDTH, 0, width, height, block.text)
                if isinstance(block, Paragraph)
                else TextItem(LABEL_WIDTH, 0, width, height, block=block)
            )
            strips.append(Strip(height + STEM_GAP, (item,)))
        return strips

    def _iter_option_rows(
        self, options: Sequence[Text], is_square: bool, *, has_bubbles: bool = True
    ) -> Iterator[Strip]:
        indent, gap = (OPTION_INDENT, OPTION_GAP) if has_bubbles else (LIST_INDENT, 0.4)
        options = list(map(prepare_text, options))
        column_count = select_column_count(options, self.text_width, indent)
        column_width = self.text_width / column_count
        is_single_line = column_count > 1
        width = round(column_width - indent - COLUMN_GUTTER * is_single_line, 1)
        # Rows of columns have one height, so that the total does not depend on the order.
        height = max(map(measure_line_height, options))
        for start in range(0, len(options), column_count):
            items: list[SheetItem] = []
            for column, option in enumerate(options[start : start + column_count]):
                left = round(LABEL_WIDTH + column * column_width, 1)
                letter = format_option_letter(start + column)
                if not is_single_line:
                    height = max(measure_text_height(option, width), LINE)
                items += (
                    BubbleItem(left, (LINE - BUBBLE_SIZE) / 2, is_square, letter)
                    if has_bubbles
                    else LabelItem(left, 0, letter),
                    TextItem(left + indent, 0, width, height, option, None, is_single_line),
                )
            yield Strip(height + gap, tuple(items))

    def _iter_grid_rows(self, task: PartTask) -> Iterator[Strip]:
        """Yield a header of option letters, then each numbered premise with its bubbles."""
        premises = list(map(prepare_text, task.premises))
        bubbles_width, left = GRID_PITCH * len(task.options), LABEL_WIDTH + LIST_INDENT
        natural_width = max(map(measure_text_width, premises)) * 1.05 + 1
        available_width = self.width - left - bubbles_width - COLUMN_GUTTER
        # If little width remains, as in large print, the bubbles go below their premise.
        is_stacked = available_width < min(natural_width, MIN_PREMISE_WIDTH)
        width = round(self.width - left if is_stacked else min(natural_width, available_width), 1)
        right = self.width if is_stacked else left + width + COLUMN_GUTTER + bubbles_width
        centres = [
            round(right - bubbles_width + GRID_PITCH * (index + 0.5), 1)
            for index in range(len(task.options))
        ]
        rule = RuleItem(LABEL_WIDTH, 0, round(right - LABEL_WIDTH, 1))
        letters = (
            LabelItem(centre, 1.8, format_option_letter(index), is_centred=True)
            for index, centre in enumerate(centres)
        )
        yield Strip(LINE + 2.2, (replace(rule, top=1.2), *letters, replace(rule, top=LINE + 2.2)))
        padding = (GRID_PITCH - LINE) / 2
        for number, premise in enumerate(premises, 1):
            text_height = max(measure_text_height(premise, width), LINE)
            height = text_height + 2 * padding + (GRID_PITCH - padding) * is_stacked
            bubble_top = height - (GRID_PITCH if is_stacked else height) / 2 - BUBBLE_SIZE / 2
            items: tuple[SheetItem, ...] = (
                TextItem(LABEL_WIDTH, padding, LIST_INDENT, LINE, (f"{number}.",), None, True),
                TextItem(left, padding, width, text_height, premise),
                *(BubbleItem(centre - BUBBLE_SIZE / 2, bubble_top) for centre in centres),
                replace(rule, top=height),
            )
            yield Strip(height + OPTION_GAP * (number == len(premises)), items)

    def _build_ruled_lines(self, line_count: int, stem_height: float) -> Strip:
        line_count = max(min(line_count, int((self.max_height - stem_height) / RULED_LINE) - 1), 1)
        height = line_count * RULED_LINE
        box = BoxItem(LABEL_WIDTH, 0, self.text_width, height, "lines", line_count)
        return Strip(height + OPTION_GAP, (box,))

    def _add_box(
        self, box_width: float, blocks: Blocks, stem: list[Strip], has_work_space: bool
    ) -> tuple[list[Strip], list[Strip]]:
        """Return the stem and the control, with the box beside a plain stem if that is shorter."""
        box = BoxItem(round(self.width - box_width, 1), 0.4, box_width, BOX_HEIGHT, "frame")
        control = Strip(BOX_HEIGHT + 0.4 + OPTION_GAP, (box,))
        narrow_width = round(self.text_width - box_width - BOX_GAP, 1)
        is_plain = len(blocks) == 1 and isinstance(blocks[0], Paragraph)
        if is_plain and narrow_width >= MIN_PREMISE_WIDTH and not has_work_space:
            height, items = _stack_strips(self._build_stem(blocks, narrow_width))
            if height < min(_sum_heights(stem) + control.height, 4 * LINE):
                return [], [Strip(max(height, control.height), (*items, box))]
        return stem, [control]


@lru_cache(maxsize=8)
def get_layout_builder(width: float, page_height: float) -> QuestionLayoutBuilder:
    """Return the process's builder for a page size, so that each question is measured once."""
    return QuestionLayoutBuilder(width, page_height)


def _states_instruction(blocks: Sequence[Block], instruction: str) -> bool:
    """Return whether a paragraph of `blocks` has `instruction`, with any verb as its first word."""
    words = instruction.partition(" ")[2].rstrip(".")
    return any(
        isinstance(block, Paragraph) and words in to_plain_text(block.text).lower()
        for block in blocks
    )


def build_stem(task: PartTask, suffix: Text, instruction: str) -> Blocks:
    """Return the prompt and exhibit of `task`, with `suffix` and the italic `instruction` last."""
    blocks: list[Block] = [Paragraph(task.prompt)] if task.prompt else []
    blocks += task.exhibit
    if instruction and _states_instruction(blocks, instruction):
        instruction = ""
    ending: Text = (" ", Styled(instruction, "italic"), *suffix) if instruction else suffix
    paragraph_indexes = [
        index
        for index, block in enumerate(blocks)
        if isinstance(block, Paragraph) and not (index and is_caption(block))
    ]
    if not ending:
        return tuple(blocks)
    if not paragraph_indexes:
        return (Paragraph(ending[1:] if instruction else ending), *blocks)
    last_paragraph = blocks[paragraph_indexes[-1]]
    assert isinstance(last_paragraph, Paragraph)
    blocks[paragraph_indexes[-1]] = Paragraph((*last_paragraph.text, *ending))
    return tuple(blocks)


def _iter_picture_rows(figures: Sequence[tuple[Text, Picture]], width: float) -> Iterator[Strip]:
    """Yield captioned pictures in aligned columns, as for a question whose options are pictures."""
    column_count, pictures = fit_picture_columns([picture for _, picture in figures], width)
    column_width = round(width / column_count, 1)
    for start in range(0, len(figures), column_count):
        items: list[SheetItem] = []
        for column, picture in enumerate(pictures[start : start + column_count]):
            left, height = LABEL_WIDTH + column * column_width, picture.height / 10 + 3
            picture_width = picture.width / 10
            items += (
                TextItem(left, 0, column_width - 2, LINE, figures[start + column][0], None, True),
                TextItem(left, LINE, picture_width, height, block=picture),
            )
        heights = (item.top + item.height for item in items if isinstance(item, TextItem))
        yield Strip(max(heights), tuple(items))


def _sum_heights(strips: Sequence[Strip]) -> float:
    return sum(strip.height for strip in strips)


def _is_exhibit(strip: Strip) -> bool:
    return any(isinstance(item, TextItem) and item.block for item in strip.items)


def _scale_height(strip: Strip, scale: float) -> Strip:
    """Return `strip` with its text rectangles shortened, so that the templates scale the text."""
    if scale == 1:
        return strip
    items = (
        replace(
            item, height=round((item.top + item.height) * scale - item.top, 1), is_shortened=True
        )
        if isinstance(item, TextItem) and item.height > LINE
        else replace(item, top=item.top * scale)
        for item in strip.items
    )
    return Strip(strip.height * scale, tuple(items))


def _pack_strips(strips: Sequence[Strip], max_height: float) -> list[Strip]:
    """Return `strips` stacked into groups of at most `max_height`, filling the last first."""
    groups: list[list[Strip]] = []
    for strip in reversed(strips):
        fitted = _scale_height(strip, min(max_height / strip.height, 1))
        if not groups or _sum_heights(groups[0]) + fitted.height > max_height:
            groups.insert(0, [])
        groups[0].insert(0, fitted)
    return list(map(_stack_strips, groups))


def _stack_strips(strips: Sequence[Strip]) -> Strip:
    items: list[SheetItem] = []
    top = 0.0
    for strip in strips:
        items += (replace(item, top=round(item.top + top, 2)) for item in strip.items)
        top += strip.height
    return Strip(round(top, 1), tuple(items))
