"""Paginates a version into a sheet layout that contains no answers.

Every answer box has the same position on every student's sheet, in either engine.
"""

from collections.abc import Hashable, Sequence
from functools import cached_property
from math import ceil, floor

from msgspec import Struct
from msgspec.structs import replace

from probgen.errors import (
    ErrorCode,
    Message,
    PartId,
    PerInterfaceMessage,
    ProbgenError,
    ProblemId,
    format_count,
)
from probgen.model.document import Section
from probgen.model.fiducials import PAPER_SIZES, compute_fiducial_layout
from probgen.model.record import ExamMetadata, Points, Problem, Version
from probgen.writers.markup import labels
from probgen.writers.markup.student_view import (
    add_print_instructions,
    build_points_tables,
    find_credit_rules,
)
from probgen.writers.markup.templating import require_question_macros
from probgen.writers.markup.text_metrics import (
    BOTTOM,
    CHARACTER,
    LINE,
    TEXT_WIDTH,
    TOP,
    estimate_text_length,
    estimate_total_height,
)
from probgen.writers.pdf.layout_blocks import WORK_LINE_HEIGHT, LayoutBlock, LayoutBlockBuilder

LARGE_PRINT_SCALE = 1.72
"""Scales a 10.5 point font to 18 point."""
COMPACT_SCALES = (0.95, 0.88, 0.82, 0.76)
"""The scales of the compact layout, from 10 point down to 8 point."""
PAGE_SAFETY_MARGIN = 3
QUIET_ZONE = 1.5
WORK_SPACE_FRACTIONS = (1, 0.8, 0.6, 0.4)
"""The fractions of the default working space that are tried to meet a page limit."""
MAX_EXTRA_HEIGHT_PER_LINE = 8
MAX_QUESTION_SPACING = 2.2
"""The most that is added below each question of a question list, where a page has space."""
LOGO_HEIGHT = 16
QUESTION_MACROS = {
    "typst/sheet.typ": "typst/questions.typ",
    "latex/sheet.tex": "latex/questions.tex",
}
BlockGroups = list[list[LayoutBlock]]


class SheetLayout(Struct, frozen=True):
    """The paginated sheet of one version, as the templates read it."""

    id: str
    name: str | None
    student_id: str
    section: str
    points: Points
    scale: float
    width: float
    header_height: float
    header_has_instructions: bool
    pages: tuple[tuple[LayoutBlock, ...], ...]
    """The blocks of each page. Empty pages pad shuffled sheets to an equal page count."""
    answer_rules: tuple[str, ...]
    """For each page, the line that says how to answer. It is printed in the bottom margin, so
    that it does not move the answer boxes, whose positions are fixed for a sheet code."""

    @property
    def has_questions(self) -> bool:
        """Whether any block has positioned items, which the question macros draw."""
        return any(block.items for page in self.pages for block in page)


class SheetLayoutEngine:
    """Lays out the sheets of a build, in standard or large print."""

    def __init__(self, metadata: ExamMetadata) -> None:
        self.metadata = add_print_instructions(metadata)
        """The metadata with print-only instructions, as the sheet templates require."""
        self.large_print_paginator = _Paginator(self.metadata, LARGE_PRINT_SCALE)
        self.default_paginator: _Paginator | None = (
            None if metadata.compact else _Paginator(self.metadata, 1)
        )
        self._compact_selections: dict[Hashable, tuple[int, int]] = {}

    def lay_out_sheet(self, version: Version) -> SheetLayout:
        """Return the paginated sheet of `version`, which the exam's templates must support."""
        sheet = self._select_paginator(version).lay_out_sheet(version)
        if self.metadata.design and sheet.has_questions:
            for template_name, macros in QUESTION_MACROS.items():
                require_question_macros(self.metadata.design, template_name, macros)
        return sheet

    def count_pages(self, version: Version) -> int:
        """Return the number of pages that `version` fills."""
        return len(self._select_paginator(version).fit_to_page_limit(version))

    def _select_paginator(self, version: Version) -> "_Paginator":
        if version.large_print:
            return self.large_print_paginator
        if self.metadata.compact and any(problem.is_question_list for problem in version.problems):
            return self._select_paginator_for_question_list(version)
        if not self.default_paginator:
            scale_index, _ = self._select_compact_scale(version)
            self.default_paginator = self._compact_paginators[scale_index]
        return self.default_paginator

    @cached_property
    def _compact_paginators(self) -> "list[_Paginator]":
        return [_Paginator(self.metadata, scale) for scale in COMPACT_SCALES]

    @cached_property
    def _standard_paginator(self) -> "_Paginator":
        """The paginator of a compact exam's standard layout, whose page count it should halve."""
        instructions = self.metadata.instructions[:-1]
        return _Paginator(replace(self.metadata, compact=False, instructions=instructions), 1)

    def _select_compact_scale(self, version: Version) -> tuple[int, int]:
        """Return the index of the largest scale that halves the page count, or minimizes it.

        The second result is the page count that the scale must meet.
        """
        half_page_count = max(self._standard_paginator.count_unlimited_pages(version) // 2, 1)
        target_page_count = min(half_page_count, self.metadata.most_pages or half_page_count)
        page_counts = [
            max(paginator.count_unlimited_pages(version), target_page_count)
            for paginator in self._compact_paginators
        ]
        return page_counts.index(min(page_counts)), min(page_counts)

    def _select_paginator_for_question_list(self, version: Version) -> "_Paginator":
        """Return a compact paginator that does not depend on any other student's questions.

        Sheets with the same questions have one scale, unless their order needs a smaller one.
        """
        problems = tuple(
            replace(problem, parts=tuple(sorted(problem.parts, key=lambda part: part.id)))
            if problem.is_question_list
            else problem
            for problem in version.problems
        )
        key = tuple(
            (problem.id, problem.scenario, *(part.id for part in problem.parts))
            for problem in problems
        )
        if key not in self._compact_selections:
            sorted_version = replace(version, problems=problems)
            self._compact_selections[key] = self._select_compact_scale(sorted_version)
        scale_index, page_count = self._compact_selections[key]
        paginators = self._compact_paginators[scale_index:]
        fitting = (
            paginator
            for paginator in paginators
            if paginator.count_unlimited_pages(version) <= page_count
        )
        return next(fitting, paginators[0])


def compute_name_line_bottom(metadata: ExamMetadata, is_large_print: bool) -> float:
    """Return the position, in millimetres, above which a first page has the student's name."""
    scale = LARGE_PRINT_SCALE if is_large_print else 1
    return TOP + scale * _estimate_title_height(metadata, scale)


def _estimate_title_height(metadata: ExamMetadata, scale: float) -> float:
    """Return the unscaled height of the logo, the title and the name line."""
    width = round(TEXT_WIDTH / scale, 1) - 40
    title_line_count = ceil(estimate_text_length((metadata.title,)) * 3.1 / width)
    course_line_count = ceil(
        estimate_text_length((metadata.course, metadata.date)) * CHARACTER / width
    )
    height = 19 + 6.5 * title_line_count + LINE * max(course_line_count - 1, 0)
    if scale > 1:
        height += 8
    if any(name.startswith("logo.") or "/page." in name for name in metadata.design):
        height += LOGO_HEIGHT
    return height


class _Paginator:
    """Distributes layout blocks over pages at one font scale."""

    def __init__(self, metadata: ExamMetadata, scale: float) -> None:
        self.metadata, self.scale = metadata, scale
        self.width = round(TEXT_WIDTH / scale, 1)
        bottom = PAPER_SIZES[metadata.paper][1] - BOTTOM
        if metadata.barcodes:
            bottom = min(bottom, compute_fiducial_layout(metadata.paper).barcode[1] - QUIET_ZONE)
        self.page_height = (bottom - TOP) / scale - PAGE_SAFETY_MARGIN
        instructions_height = estimate_total_height(metadata.instructions, self.width)
        # Instructions too long for the header, as in large print, flow on like problems.
        has_overflow = instructions_height > self.page_height / 2
        self.overflow_instructions = metadata.instructions if has_overflow else ()
        header_height = _estimate_title_height(metadata, scale)
        if not has_overflow:
            header_height += instructions_height
        self.header_height = round(header_height, 1)
        self.block_builder = LayoutBlockBuilder(metadata, self.width, self.page_height, scale > 1)
        self.appendix = [
            list(self.block_builder.build_section_blocks(section)) for section in metadata.appendix
        ]

    def lay_out_sheet(self, version: Version) -> SheetLayout:
        """Return the paginated sheet of `version`."""
        pages = self.fit_to_page_limit(version)
        pages += [[] for _ in range(self.metadata.pages - len(pages))]
        student = version.student
        return SheetLayout(
            id=version.id,
            name=version.name,
            student_id=version.id if student and student.ids else "",
            section=labels.format_section_name(student.section) if student else "",
            points=version.points,
            scale=self.scale,
            width=self.width,
            header_height=self.header_height,
            header_has_instructions=not self.overflow_instructions,
            pages=tuple(
                self._distribute_free_height(page, index) for index, page in enumerate(pages)
            ),
            answer_rules=tuple(map(self._format_answer_rules, pages)),
        )

    def _format_answer_rules(self, page: Sequence[LayoutBlock]) -> str:
        fields = (field for block in page for field in block.blanks)
        kinds = {"choice" if "option" in field.form else field.form for field in fields}
        return labels.format_answer_rules(kinds, self.metadata.compact, "pdf")

    def count_unlimited_pages(self, version: Version) -> int:
        """Return the number of pages that `version` fills without a page limit."""
        return len(self.fit_to_page_limit(version, has_limit=False))

    def fit_to_page_limit(self, version: Version, *, has_limit: bool = True) -> BlockGroups:
        """Return the pages of `version`, reducing working space to meet the page limit.

        Problems are split across pages only if that reduces the page count.
        """
        rules = find_credit_rules(version.problems)
        problems = [
            self.block_builder.build_problem_blocks(problem, version.id, rules.get(index, {}))
            for index, problem in enumerate(version.problems)
        ]
        max_page_count = self.metadata.most_pages if has_limit and self.scale <= 1 else 0
        for fraction in WORK_SPACE_FRACTIONS:
            groups = [[_add_work_space(block, fraction) for block in blocks] for blocks in problems]
            pages = min(
                (
                    self._paginate_groups(version, groups, keep_together)
                    for keep_together in (True, False)
                ),
                key=len,
            )
            if not max_page_count or len(pages) <= max_page_count:
                return pages
        raise self._make_page_limit_error(version, groups, pages)

    def _paginate_groups(
        self, version: Version, groups: BlockGroups, keep_together: bool
    ) -> BlockGroups:
        pages: BlockGroups = [[]]
        self._append_groups(
            pages,
            [
                [block]
                for block in self.block_builder.build_section_blocks(
                    Section("", self.overflow_instructions)
                )
            ],
        )
        if self.metadata.cover:
            cover = Section("", build_points_tables(version, self.metadata.point))
            self._append_groups(
                pages, [[block] for block in self.block_builder.build_section_blocks(cover)]
            )
            pages.append([])
        for problem, blocks in zip(version.problems, groups, strict=True):
            if problem.is_question_list:
                self._append_groups(pages, [blocks[:2], *([block] for block in blocks[2:])])
                continue
            fits = keep_together and _sum_heights(blocks) <= self.page_height
            self._append_groups(pages, [blocks] if fits else _group_inseparable_blocks(blocks))
        self._append_groups(pages, [[block] for section in self.appendix for block in section])
        return pages

    def _append_groups(self, pages: BlockGroups, groups: Sequence[Sequence[LayoutBlock]]) -> None:
        """Append `groups` to `pages`, splitting a group only if it is taller than a page."""
        for group in groups:
            fits = _sum_heights(group) <= self._compute_free_height([], int(bool(pages[0])))
            chunks = [group] if fits else [[block] for block in group]
            for chunk in chunks:
                free_height = self._compute_free_height(pages[-1], len(pages) - 1)
                if free_height < _sum_heights(chunk) and free_height < self.page_height:
                    pages.append([])
                pages[-1] += chunk

    def _make_page_limit_error(
        self, version: Version, groups: BlockGroups, pages: BlockGroups
    ) -> ProbgenError:
        max_page_count = self.metadata.most_pages
        excess_pages = (
            _sum_heights([block for page in pages[max_page_count:] for block in page])
            / self.page_height
        )
        heights = {
            Message('the problem "{id}"', id=ProblemId(problem.id)): _sum_heights(group)
            for problem, group in zip(version.problems, groups, strict=True)
        }
        for problem, blocks in zip(version.problems, groups, strict=True):
            if problem.is_question_list:
                heights |= _estimate_questions_to_drop(
                    problem, blocks, excess_pages * self.page_height
                )
                continue
            for block, part in zip(
                (part_block for part_block in blocks for _ in part_block.blanks),
                problem.parts,
                strict=True,
            ):
                description = Message(
                    'the part "{part}" of "{problem}"',
                    part=PartId(part.id),
                    problem=ProblemId(problem.id),
                )
                heights[description] = block.height / len(block.blanks)
        candidates = [
            name for name, size in heights.items() if size >= excess_pages * self.page_height
        ]
        item_to_drop = (
            min(candidates, key=heights.__getitem__)
            if candidates
            else max(heights, key=heights.__getitem__)
        )
        remedies = Message(
            "drop {item} ({size:.2f} of a page)",
            item=item_to_drop,
            size=heights[item_to_drop] / self.page_height,
        )
        if not candidates:
            remedies = Message("{remedies} and more", remedies=remedies)
        if self.appendix:
            remedies = Message(
                "{remedies}, or {advice} ({size:.2f})",
                remedies=remedies,
                advice=PerInterfaceMessage("set handout = true", "use a separate handout"),
                size=sum(map(_sum_heights, self.appendix)) / self.page_height,
            )
        if not self.metadata.compact:
            remedies = Message(
                "{remedies}, or {advice}",
                remedies=remedies,
                advice=PerInterfaceMessage('set layout = "compact"', "use the compact layout"),
            )
        return ProbgenError(
            "the sheet does not fit {page_count}: even with the least room to work, it is "
            "{excess_pages:.2f} of a page too long. Raise the limit, or {remedies}.",
            ErrorCode.UNSATISFIABLE,
            page_count=format_count(max_page_count, "page"),
            excess_pages=excess_pages,
            remedies=remedies,
        )

    def _compute_free_height(self, page: Sequence[LayoutBlock], page_index: int) -> float:
        free_height = self.page_height - _sum_heights(page)
        return free_height - self.header_height if page_index == 0 else free_height

    def _distribute_free_height(
        self, page: Sequence[LayoutBlock], page_index: int
    ) -> tuple[LayoutBlock, ...]:
        """Return the blocks of `page` with its free height added as spacing and working space."""
        free_height = max(self._compute_free_height(page, page_index), 0)
        if question_count := sum(block.is_listed_question for block in page):
            spacing = min(floor(10 * free_height / question_count) / 10, MAX_QUESTION_SPACING)
            free_height -= spacing * question_count
            page = [
                replace(block, height=block.height + spacing) if block.is_listed_question else block
                for block in page
            ]
        line_count = sum(block.work_line_count for block in page) or 1
        extra_per_line = min(free_height / line_count, MAX_EXTRA_HEIGHT_PER_LINE)
        return tuple(
            _increase_height(block, extra_per_line * block.work_line_count) for block in page
        )


def _sum_heights(blocks: Sequence[LayoutBlock]) -> float:
    return sum(block.height for block in blocks)


def _estimate_questions_to_drop(
    problem: Problem, blocks: Sequence[LayoutBlock], min_height: float
) -> dict[Message, float]:
    """Return the fewest average questions of `problem` that fill `min_height`, with their height.

    The result is empty if that takes every question.
    """
    mean_height = _sum_heights(blocks[1:]) / len(problem.parts)
    question_count = ceil(min_height / mean_height)
    if question_count >= len(problem.parts):
        return {}
    description = Message(
        'about {questions} of "{problem}"',
        questions=format_count(question_count, "question"),
        problem=ProblemId(problem.id),
    )
    return {description: question_count * mean_height}


def _increase_height(block: LayoutBlock, extra_height: float) -> LayoutBlock:
    return replace(
        block, height=round(block.height + extra_height, 1), gap=round(block.gap + extra_height, 1)
    )


def _add_work_space(block: LayoutBlock, fraction: float) -> LayoutBlock:
    return _increase_height(block, block.work_line_count * WORK_LINE_HEIGHT * fraction)


def _group_inseparable_blocks(blocks: Sequence[LayoutBlock]) -> BlockGroups:
    """Return `blocks` in groups that must not be split across pages.

    The groups are an introduction with its first part, the last two parts, and an exhibit with the
    parts that depend on it.
    """
    groups: BlockGroups = []
    for index, block in enumerate(blocks):
        has_exhibit = groups and any(
            field.task.exhibit for previous in groups[-1] for field in previous.blanks
        )
        needs_exhibit = has_exhibit and any(field.task.after for field in block.blanks)
        is_first_part = groups and block.blanks and not groups[-1][-1].blanks
        if groups and (is_first_part or needs_exhibit or index == len(blocks) - 1):
            groups[-1].append(block)
        else:
            groups.append([block])
    return groups
