"""View models of parts, answers and review items for the manual grading page."""

from collections.abc import Collection, Iterable, Sequence
from io import BytesIO
from pathlib import Path
from typing import Any

from msgspec import Struct, field

from probgen.answer_kinds.base import Control
from probgen.answer_kinds.registry import find_option_kind, get_answer_kind
from probgen.model.fiducials import MM_PER_POINT, PAPER_SIZES
from probgen.model.grading import PartGrade, ReviewItem, ReviewItemKind, StudentResult
from probgen.model.plain_text import get_question_text
from probgen.model.record import Box, Points
from probgen.model.scans import BLANK, ScannedPage
from probgen.writers.html.pages import create_page_renderer
from probgen.writers.markup.plain_text import to_plain_text

PageRegion = tuple[float, float, float, float]
"""Left, top, right and bottom, as fractions of the page size."""
FULL_PAGE: PageRegion = (0, 0, 1, 1)
BOX_PADDING, BUBBLE_RIGHT_PADDING, MIN_TOP_PADDING = 9, 130, 30
"""In points."""
BOTTOM_PADDING, BLANK_BOTTOM_PADDING = 36, 5
CONTEXT_HORIZONTAL_PADDING, CONTEXT_VERTICAL_PADDING = 40, 20
"""In points: the padding shown around an answer, where a correction may be written."""
SHUFFLED_LABEL = "Q"


class PartProgressView(Struct):
    """A part's row in the grading page, with its answer count and ungraded count."""

    problem: str
    part: str
    label: str
    prompt: str
    answer_count: int = field(default=0, name="count")
    ungraded_count: int = field(default=0, name="waiting")


class RubricItemView(Struct):
    """A rubric item, worded with one student's values."""

    id: str
    html: str
    points: Points
    is_deduction: bool


class AnswerView(Struct, kw_only=True):
    """One student's answer to one part, as it is sent to the browser."""

    student: str
    name: str
    label: str
    target_hash: str = field(name="subject")
    answer: str
    verdict: str
    points: Points | None
    max_points: Points = field(name="out_of")
    explanation: str = field(name="why")
    comment: str
    rubric: list[RubricItemView]
    rubric_item_ids: tuple[str, ...]
    """The ids of the items of `rubric` that are ticked."""
    is_override: bool
    automatic_points: Points | None
    """The points that the rubric starts from, if the answer is autograded."""
    grader: str
    decided_at: str
    class_note: str
    """The effect of a class-wide action on this answer."""
    note: str = ""
    """A hint for the grader, such as that an equation follows from the student's coefficients."""
    is_unchecked: bool
    is_blank: bool
    needs_typed_reading: bool = False
    """Whether `answer` may have been withdrawn, so that it is not offered for confirmation."""
    options: int
    control: Control
    is_autograded: bool
    allows_several: bool
    row_count: int
    """The number of rows of options."""
    key: str
    """The model answer as HTML."""
    page: str = ""
    group_key: str = ""
    """Equal for pending answers that are alike, each relative to its own key; otherwise ""."""
    group_title: str = ""
    pages: list[str] = []
    rotatable_pages: list[str] = []
    extra_page_count: int = field(default=0, name="extra")
    """The number of `pages` that are the student's own paper."""
    revision: int = field(default=0, name="turn")
    work_region: PageRegion = field(default=FULL_PAGE, name="work")
    box_region: PageRegion | None = field(default=None, name="box")
    context_region: PageRegion | None = field(default=None, name="context")
    """The region for the grid view: the padded box, or a strip of the full page width."""


class ReviewItemView(Struct):
    """A review item, as it is sent to the browser."""

    ref: str
    kind: ReviewItemKind
    student_label: str = field(name="who")
    text: str
    reply: str
    page: str = ""
    has_code: bool = False
    can_rotate: bool = False
    related_pages: list[tuple[str, int]] = field(default_factory=list, name="run")
    """The id and page number of each page that is probably the same student's."""


def build_part_progress(student_results: Iterable[StudentResult]) -> list[PartProgressView]:
    """Return the grading progress of each part, with the first label found for that part.

    A bank's question that has several labels gets `SHUFFLED_LABEL`.
    """
    rows: dict[tuple[str, str], PartProgressView] = {}
    grades = ((student, grade) for student in student_results for grade in student.marks)
    for result, grade in grades:
        if grade.is_sheet_ambiguous:
            continue
        part = grade.part
        if not (row := rows.get((grade.problem, part.id))):
            prompt = to_plain_text(get_question_text(part.task))
            row = rows[grade.problem, part.id] = PartProgressView(
                grade.problem, part.id, part.label, prompt
            )
        if row.label not in (part.label, SHUFFLED_LABEL) and result.is_bank_question(grade):
            row.label = SHUFFLED_LABEL
        row.answer_count += 1
        row.ungraded_count += grade.points is None
    return list(rows.values())


def _compute_bounding_box(boxes: Sequence[Box]) -> PageRegion:
    lefts, tops = [box[1] for box in boxes], [box[2] for box in boxes]
    rights, bottoms = [box[1] + box[3] for box in boxes], [box[2] + box[4] for box in boxes]
    return min(lefts), min(tops), max(rights), max(bottoms)


def _compute_answer_regions(
    result: StudentResult, grade: PartGrade
) -> tuple[PageRegion, PageRegion, PageRegion]:
    """Return the work, box and context regions of the answer, as fractions of the page."""
    part, kind = grade.part, get_answer_kind(grade.part)
    (width, height) = (side / MM_PER_POINT for side in PAPER_SIZES[result.metadata.paper])
    boxes = [box for box in part.boxes if box[0] == part.boxes[0][0]]
    left, top, right, bottom = _compute_bounding_box(boxes)
    page_boxes = (
        box
        for other_grade in result.marks
        for box in other_grade.part.boxes
        if box[0] == boxes[0][0]
    )
    start = max((box[2] + box[4] for box in page_boxes if box[2] + box[4] < top), default=0)
    if grade.answer == BLANK[0]:
        # The prompt and the working area are between the previous answer and this one.
        context: PageRegion = 0, min(start, top - BOX_PADDING), width, bottom + BLANK_BOTTOM_PADDING
    elif kind.has_options:
        context = 0, top - CONTEXT_VERTICAL_PADDING, width, bottom + CONTEXT_VERTICAL_PADDING
    else:
        context = (
            left - CONTEXT_HORIZONTAL_PADDING,
            top - CONTEXT_VERTICAL_PADDING,
            right + CONTEXT_HORIZONTAL_PADDING,
            bottom + CONTEXT_VERTICAL_PADDING,
        )
    # A table or plot to fill in may be in the problem's introduction.
    start = (
        0 if kind.get_control(part.task) is Control.EXHIBIT else min(start, top - MIN_TOP_PADDING)
    )
    if kind.has_options:
        right += BUBBLE_RIGHT_PADDING

    def to_page_fractions(*coordinates: float) -> PageRegion:
        x_min, y_min, x_max, y_max = (
            round(min(max(coordinate / side, 0), 1), 4)
            for coordinate, side in zip(coordinates, (width, height) * 2, strict=True)
        )
        return x_min, y_min, x_max, y_max

    box_region = to_page_fractions(
        left - BOX_PADDING, top - BOX_PADDING, right + BOX_PADDING, bottom + BOX_PADDING
    )
    return (
        to_page_fractions(0, start, width, bottom + BOTTOM_PADDING),
        box_region,
        to_page_fractions(*context),
    )


def _find_related_pages(
    page: ScannedPage, pages: Sequence[ScannedPage], index: int
) -> list[ScannedPage]:
    """Return the pages that probably belong to the same student as `page`.

    These are all other pages with the same sheet code if no page number repeats, or else the
    consecutively numbered pages after `index`.
    """
    same_code_pages = [other for other in pages if other.code == page.code]
    if len({other.number for other in same_code_pages}) == len(same_code_pages):
        return sorted(
            (other for other in same_code_pages if other is not page),
            key=lambda other: other.number,
        )
    consecutive_pages = []
    for offset, next_page in enumerate(pages[index + 1 :], 1):
        if (next_page.code, next_page.number) != (page.code, page.number + offset):
            break
        consecutive_pages.append(next_page)
    return consecutive_pages


class GradingViewFactory:
    """A factory of the view models for the manual grading page."""

    def __init__(self) -> None:
        self._macros: Any = (
            create_page_renderer({}).environment.get_template("html/card.html").module
        )

    def build_answer_view(
        self, result: StudentResult, grade: PartGrade, target_hash: str
    ) -> AnswerView:
        """Return the view of `grade`, with the page regions that show the answer."""
        part = grade.part
        kind, option_kind = get_answer_kind(part), find_option_kind(part)
        view = AnswerView(
            student=result.id,
            name=result.name,
            label=part.label,
            target_hash=target_hash,
            answer=grade.written,
            verdict=grade.verdict,
            points=grade.points,
            max_points=part.points,
            explanation=grade.comment or grade.mistake or grade.feedback,
            comment=grade.remark,
            rubric=[
                RubricItemView(
                    item.id, str(self._macros.words(item.text)), item.points, item.is_deduction
                )
                for item in grade.rubric
            ],
            rubric_item_ids=grade.rubric_item_ids,
            is_override=grade.is_override,
            automatic_points=grade.automatic_points,
            grader=grade.grader,
            decided_at=grade.decided_at,
            class_note=grade.class_note,
            is_unchecked=grade.is_unchecked,
            is_blank=grade.is_unchecked and grade.answer == BLANK[0],
            needs_typed_reading=grade.needs_typed_reading,
            options=len(part.task.options),
            control=kind.get_control(part.task),
            is_autograded=kind.is_autograded,
            allows_several=kind.allows_several,
            row_count=option_kind.count_rows(part.task) if option_kind else 0,
            key=str(self._macros.key(part, result.is_bank_question(grade))),
            page=grade.page,
            pages=[assigned_page.page_id for assigned_page in result.assigned_pages],
            rotatable_pages=[
                assigned_page.page_id
                for assigned_page in result.assigned_pages
                if not assigned_page.is_aligned
            ],
        )
        if part.boxes and any(
            assigned_page.page_id == grade.page and assigned_page.is_aligned
            for assigned_page in result.assigned_pages
        ):
            view.work_region, view.box_region, view.context_region = _compute_answer_regions(
                result, grade
            )
        extra_pages = [
            assigned_page.page_id
            for assigned_page in result.assigned_pages
            if not assigned_page.number
        ]
        view.extra_page_count = len(extra_pages)
        if result.metadata.compact and extra_pages and not kind.has_options:
            view.page = extra_pages[0]
            view.work_region = FULL_PAGE
            view.box_region = None
            view.context_region = None
        return view

    @staticmethod
    def build_review_item_views(
        review_items: Sequence[ReviewItem], pages: Sequence[ScannedPage], codes: Collection[str]
    ) -> list[ReviewItemView]:
        """Return a view of each review item; `codes` are the issued sheet codes."""
        page_indices, views = {page.id: index for index, page in enumerate(pages)}, []
        resolved_targets = {
            review_item.target_hash for review_item in review_items if review_item.reply
        }
        for review_item in review_items:
            student_label = review_item.name or review_item.student
            views.append(
                view := ReviewItemView(
                    review_item.exported_row.ref,
                    review_item.kind,
                    student_label,
                    review_item.text,
                    review_item.reply,
                )
            )
            if review_item.kind is ReviewItemKind.PAGE:
                page = pages[index := page_indices[review_item.target_hash]]
                view.page, view.has_code = page.id, page.code in codes
                view.can_rotate = page.ocr_results is None
                view.text = review_item.description  # the page has its own controls
                if view.has_code and not review_item.reply:
                    related_pages = _find_related_pages(page, pages, index)
                    view.related_pages = [
                        (related.id, related.number)
                        for related in related_pages
                        if related.id not in resolved_targets
                    ]
        return views


def crop_page_image(image_path: Path, region: PageRegion) -> bytes:
    """Return `region` of the page image as JPEG bytes."""
    from PIL import Image

    if region == FULL_PAGE:
        return image_path.read_bytes()
    with Image.open(image_path) as page:
        left, top, right, bottom = (
            round(min(max(fraction, 0), 1) * side)
            for fraction, side in zip(region, page.size * 2, strict=True)
        )
        cropped_image = page.crop((left, top, max(right, left + 1), max(bottom, top + 1)))
        cropped_image.save(buffer := BytesIO(), "JPEG", quality=85)
    return buffer.getvalue()
