"""Splits a problem into full-width layout blocks. Sizes are in millimetres, before scaling."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Literal

from msgspec import Struct
from msgspec.structs import replace

from probgen.answer_kinds.base import Control
from probgen.answer_kinds.registry import get_answer_kind
from probgen.model.document import Blocks, Paragraph, Section, Styled, Text
from probgen.model.record import ExamMetadata, Part, PartTask, Points, Problem
from probgen.writers.markup import labels
from probgen.writers.markup.student_view import (
    build_continuation_note,
    build_intro,
    format_problem_points,
    has_multiple_selections,
    list_points_suffixes,
    uses_question_layout,
)
from probgen.writers.markup.text_metrics import (
    CHARACTER,
    GAP,
    LABEL_WIDTH,
    LINE,
    RULED_LINE,
    estimate_text_height,
    estimate_text_length,
    estimate_total_height,
    split_oversized_blocks,
)

if TYPE_CHECKING:
    from probgen.writers.questions.sheet_items import QuestionLayoutBuilder, SheetItem

BOX_WIDTHS = {"number": 27, "wide": 84}
BOX_ROW_HEIGHT = 10
WORK_LINE_HEIGHT = 7
PROBLEM_TITLE_HEIGHT = 10.5
AnswerFieldStyle = Literal[
    "number", "wide", "lines", "none", "options", "option-list", "selections"
]
_STYLES_BY_CONTROL: dict[Control, AnswerFieldStyle] = {
    Control.NUMBER: "number",
    Control.LINE: "wide",
    Control.LINES: "lines",
    Control.EXHIBIT: "none",
    Control.OPTIONS: "options",
}


class AnswerField(Struct, frozen=True):
    """A part's prompt and answer space, without its answer."""

    label: str
    points: Points
    task: PartTask
    form: AnswerFieldStyle
    lines: int

    @property
    def hint(self) -> str:
        """The rounding hint that is printed after the prompt, or "" if there is none."""
        if not self.task.places or self.task.options:
            return ""
        return f" ({labels.format_rounding_hint(self.task.places)})".replace(" d", "\u00a0d")


class LayoutBlock(Struct, frozen=True):
    """A full-width block: a problem's introduction, one part, or two short parts."""

    height: float
    number: int = 0
    title: str = ""
    points: str = ""
    intro: Blocks = ()
    blanks: tuple[AnswerField, ...] = ()
    work_line_count: int = 0
    """The number of lines of working space, which `height` does not yet include."""

    gap: float = 0
    """The portion of `height` that is working space."""
    items: "tuple[SheetItem, ...]" = ()
    """A question's positioned content, which the templates draw instead of `blanks`."""

    @property
    def is_listed_question(self) -> bool:
        """Whether it is a question of a question list, whose blocks have no problem number."""
        return bool(self.items) and not self.number

    @property
    def box_width(self) -> int:
        """The width of the block's answer box, or 0 if it has none."""
        return BOX_WIDTHS.get(self.blanks[0].form, 0)


class LayoutBlockBuilder:
    """Builds layout blocks, reusing the heights measured for a problem's first version."""

    def __init__(
        self, metadata: ExamMetadata, width: float, page_height: float, is_large_print: bool
    ) -> None:
        self.metadata, self.width, self.page_height = metadata, width, page_height
        self.is_large_print = is_large_print
        self.measured_blocks: dict[tuple[str, ...], list[LayoutBlock]] = {}

    def build_section_blocks(self, section: Section) -> Iterator[LayoutBlock]:
        """Yield one layout block for each document block of `section`."""
        for index, block in enumerate(split_oversized_blocks(section.blocks, self.width)):
            title = "" if index else section.title
            title_height = PROBLEM_TITLE_HEIGHT if title else 0
            height = title_height + estimate_total_height([block], self.width) + 3
            yield LayoutBlock(round(height, 1), title=title, intro=(block,))

    @cached_property
    def question_builder(self) -> "QuestionLayoutBuilder":
        """The builder of positioned questions, which is imported only if an exam has one."""
        from probgen.writers.questions.sheet_items import get_layout_builder

        return get_layout_builder(self.width, self.page_height - GAP)

    def build_problem_blocks(
        self, problem: Problem, version_id: str, credit_rules: Mapping[int, str]
    ) -> list[LayoutBlock]:
        """Return the blocks of `problem`, with the heights measured for its first version.

        `credit_rules` has the rules that it states, by the index of the first part with each.
        """
        intro = build_continuation_note(problem) + build_intro(problem, version_id)
        if problem.is_question_list:
            return self._build_question_list(problem, intro + _format_rules(*credit_rules.values()))
        cache_key = (
            problem.id,
            problem.scenario or "",
            *(f"{part.id} {part.kind}" for part in problem.parts),
        )
        # An introduction that is taller than a page is split between its blocks.
        is_tall = PROBLEM_TITLE_HEIGHT + estimate_total_height(intro, self.width) > self.page_height
        intro_chunks = (
            [(block,) for block in split_oversized_blocks(intro, self.width)]
            if is_tall
            else [intro]
        )
        cache_key += (str(len(intro_chunks)),)
        if cache_key not in self.measured_blocks:
            heights = [estimate_total_height(chunk, self.width) for chunk in intro_chunks]
            heights[0] += PROBLEM_TITLE_HEIGHT
            self.measured_blocks[cache_key] = [
                *map(LayoutBlock, heights),
                *self._measure_parts(problem),
            ]
        intro_blocks, part_blocks = (
            self.measured_blocks[cache_key][: len(intro_chunks)],
            self.measured_blocks[cache_key][len(intro_chunks) :],
        )
        blocks = [
            LayoutBlock(intro_block.height, problem.number, intro=chunk)
            for intro_block, chunk in zip(intro_blocks, intro_chunks, strict=True)
        ]
        points = format_problem_points(problem, self.metadata.point)
        blocks[0] = replace(blocks[0], title=problem.heading, points=points)
        parts = enumerate(problem.parts)
        for part_block in part_blocks:
            if not part_block.blanks:
                index, part = next(parts)
                rules = _format_rules(credit_rules[index]) if index in credit_rules else ()
                suffix = list_points_suffixes(problem)[index]
                blocks += self._iter_question_blocks(problem, part, suffix, rules)
                continue
            pairs = zip(part_block.blanks, parts, strict=False)
            fields = tuple(
                replace(field, label=part.label, points=part.points, task=part.task)
                for field, (_, part) in pairs
            )
            blocks.append(
                LayoutBlock(
                    part_block.height,
                    problem.number,
                    blanks=fields,
                    work_line_count=part_block.work_line_count,
                )
            )
        return blocks

    def _build_question_list(self, problem: Problem, intro: Blocks) -> list[LayoutBlock]:
        """Return the heading and the questions of `problem`, each measured from its content."""
        heading = LayoutBlock(
            round(PROBLEM_TITLE_HEIGHT + self.question_builder.measure_intro(intro), 1),
            title=problem.heading,
            points=format_problem_points(problem, self.metadata.point),
            intro=intro,
        )
        questions = (
            self._iter_question_blocks(problem, part, suffix)
            for part, suffix in zip(problem.parts, list_points_suffixes(problem), strict=True)
        )
        return [heading, *(block for blocks in questions for block in blocks)]

    def _iter_question_blocks(
        self, problem: Problem, part: Part, points_suffix: Text, rules: Blocks = ()
    ) -> Iterator[LayoutBlock]:
        """Yield one block, or several if `part` is taller than a page. The last has its field."""
        kind = get_answer_kind(part)
        control = kind.get_control(part.task)
        if self.metadata.compact and not kind.has_options:
            control = Control.EXHIBIT
        style = "selections" if has_multiple_selections(part) else _STYLES_BY_CONTROL[control]
        field = AnswerField(part.label, part.points, part.task, style, 0)
        suffix = (*filter(None, [field.hint]), *points_suffix)
        work_line_count = self._count_work_lines(part)
        unlabelled_strips = self.question_builder.lay_out_question(
            part.task, kind, control, suffix, rules, has_work_space=work_line_count > 0
        )
        *strips, last_strip = self.question_builder.add_label(unlabelled_strips, part.label)
        number = 0 if problem.is_question_list else problem.number
        yield from (LayoutBlock(height, number, items=items) for height, items in strips)
        height = last_strip.height + (0 if problem.is_question_list else GAP)
        max_line_count = max(int((self.page_height - height) / WORK_LINE_HEIGHT), 0)
        yield LayoutBlock(
            height,
            number,
            blanks=(field,),
            work_line_count=min(work_line_count, max_line_count),
            items=last_strip.items,
        )

    def _measure_parts(self, problem: Problem) -> Iterator[LayoutBlock]:
        """Yield each row of parts. An empty block stands for a part that every version measures."""
        parts = list(problem.parts)
        while parts:
            if uses_question_layout(problem, parts[0]):
                del parts[0]
                yield LayoutBlock(0)
                continue
            is_pair = len(parts) > 1 and all(map(self._can_share_row, parts[:2]))
            group, width = (parts[:2], self.width / 2 - 3) if is_pair else (parts[:1], self.width)
            del parts[: len(group)]
            fields = tuple(self._build_answer_field(part, width) for part in group)
            height = max(self._measure_field_height(field, width) for field in fields)
            max_line_count = max(int((self.page_height - height) / WORK_LINE_HEIGHT), 0)
            yield LayoutBlock(
                height,
                blanks=fields,
                work_line_count=min(max(map(self._count_work_lines, group)), max_line_count),
            )

    def _build_answer_field(self, part: Part, width: float) -> AnswerField:
        """Return the answer field of `part`, with at most one page of ruled lines."""
        field = AnswerField(
            part.label, part.points, part.task, self._select_field_style(part, width), 0
        )
        max_line_count = int(
            (self.page_height - self._measure_field_height(field, width)) / RULED_LINE
        )
        return replace(field, lines=max(min(part.task.room or 0, max_line_count), 1))

    def _select_field_style(self, part: Part, width: float) -> AnswerFieldStyle:
        task = part.task
        control = get_answer_kind(part).get_control(task)
        if control is Control.OPTIONS:
            options_width = (
                sum(estimate_text_length(option) + 9.5 for option in task.options) * CHARACTER
            )
            return "options" if options_width < width - LABEL_WIDTH - 8 else "option-list"
        if self.metadata.compact or task.room is None:
            return "none"
        if control is Control.LINE and self.is_large_print:
            return "lines"
        return _STYLES_BY_CONTROL[control]

    def _count_work_lines(self, part: Part) -> int:
        line_count = part.task.scratch if part.kind == "text" else part.task.room or 0
        return 0 if self.metadata.compact else line_count

    def _can_share_row(self, part: Part) -> bool:
        if self.is_large_print or part.task.exhibit or has_multiple_selections(part):
            return False
        if self.metadata.compact:
            return self._select_field_style(part, self.width / 2 - 3) != "option-list"
        return (
            part.kind == "number"
            and self._count_work_lines(part) < 2
            and estimate_text_length(part.task.prompt) < 50
        )

    def _measure_field_height(self, field: AnswerField, width: float) -> float:
        task, width = field.task, width - LABEL_WIDTH
        box_width = BOX_WIDTHS.get(field.form, 0)
        text_width = width - box_width - 2 if box_width else width
        text_only_height = estimate_text_height(task.prompt, text_width - 2, 5 + len(field.hint))
        prompt_height = (
            text_only_height
            + LINE * task.spare_lines
            + estimate_total_height(task.exhibit, text_width)
            + GAP
        )
        match field.form:
            case "number" | "wide":
                return max(prompt_height, BOX_ROW_HEIGHT)
            case "lines":
                return prompt_height + field.lines * RULED_LINE + 1.5
            case "options":
                return prompt_height + LINE + GAP
            case "option-list":
                return (
                    prompt_height
                    + sum(estimate_text_height(option, width - 12) + 1.2 for option in task.options)
                    + GAP
                )
        return prompt_height


def _format_rules(*rules: str) -> Blocks:
    return tuple(Paragraph((Styled(rule, "italic"),)) for rule in rules)
