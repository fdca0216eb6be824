"""The class-wide views of a grading session: its progress and its table of grades."""

from collections.abc import Sequence

from msgspec import Struct, field

from probgen.grading.gradebook import Gradebook
from probgen.grading.matching.page_assignment import get_answer_page_numbers
from probgen.model.record import Points, compute_label_sort_key
from probgen.model.rubrics import ClassAction, PartKey
from probgen.services.grading.page_images import (
    describe_missing_page_images,
)
from probgen.services.grading_session.state import GradingState
from probgen.writers.grades.grading_views import (
    GradingViewFactory,
    PartProgressView,
    ReviewItemView,
    build_part_progress,
)


class ClassActionView(Struct):
    """A class-wide action that is in force."""

    id: int
    problem: str
    part: str
    label: str
    description: str


class GradingOverview(Struct):
    """The grading progress of each part, and the review items, for the grading page."""

    title: str
    parts: list[PartProgressView]
    review_items: list[ReviewItemView] = field(name="queries")
    missing_page_notes: list[str] = field(name="missing")
    students: list[str]
    page_count: int
    """The last page with answers, on any sheet."""
    missing_pages: dict[str, list[int]]
    """By student name and by student id, the pages that have no scan or no image."""
    can_undo: bool
    is_exported: bool = field(name="is_written")
    """Whether the exported files reflect every decision in the gradebook."""
    class_changes: list[ClassActionView]


class GradeTableRow(Struct):
    """One student's points by part label, and their total."""

    id: str
    name: str
    points: dict[str, Points | None]
    total: Points
    max_points: Points = field(name="possible")
    is_complete: bool
    notes: dict[str, str]
    """By part label, the effect of any class-wide action on the points."""


class GradeTable(Struct):
    """The grades of the whole class, as the page displays them."""

    title: str
    labels: list[str]
    rows: list[GradeTableRow]
    absent_students: list[str] = field(name="absent")
    open_review_item_count: int = field(name="questions")
    class_changes: list[ClassActionView]
    disagreement_count: int
    is_exported: bool = field(name="is_written")


def _list_class_actions(
    state: GradingState, parts: Sequence[PartProgressView]
) -> list[ClassActionView]:
    return [
        ClassActionView(entry.id, row.problem, row.part, row.label, entry.description)
        for row in parts
        for entry in state.resolver.get_part_rules(PartKey(row.problem, row.part)).active_entries
        if isinstance(entry.change, ClassAction)
    ]


def build_overview(gradebook: Gradebook, state: GradingState) -> GradingOverview:
    """Return the progress of each part, the review items and the missing pages."""
    assigner = state.page_assigner
    pages = list(assigner.pages.values())
    named_examinees = [
        examinee for examinee in state.resolver.sheet_index.examinees if examinee.name
    ]
    page_numbers = (
        number
        for sheet in state.resolver.sheet_index.sheets.values()
        for number in get_answer_page_numbers(sheet)
    )
    parts = build_part_progress(state.student_results.values())
    return GradingOverview(
        title=state.resolver.sheet_index.newest_source.metadata.title,
        parts=parts,
        review_items=GradingViewFactory.build_review_item_views(
            state.list_review_items(), pages, state.resolver.sheet_index.by_code.keys()
        ),
        missing_page_notes=[
            *describe_missing_page_images(gradebook.directory, assigner.list_pages_in_use()),
            *assigner.describe_missing_pages(),
        ],
        students=[examinee.name for examinee in named_examinees]
        or [result.name for result in state.student_results.values()],
        page_count=max(page_numbers, default=1),
        missing_pages={
            key: numbers
            for examinee, numbers in assigner.find_missing_page_numbers().items()
            for key in (examinee.id, examinee.name)
            if key
        },
        class_changes=_list_class_actions(state, parts),
        can_undo=bool(gradebook.last_action_id),
        is_exported=gradebook.get_fact("written") == gradebook.revision,
    )


def build_grade_table(gradebook: Gradebook, state: GradingState) -> GradeTable:
    """Return every student's points for every part."""
    student_results = state.student_results.values()
    rows = [
        GradeTableRow(
            result.id,
            result.name,
            {part_grade.part.label: part_grade.points for part_grade in result.marks},
            result.total,
            result.possible,
            result.is_complete,
            {grade.part.label: grade.class_note for grade in result.marks if grade.class_note},
        )
        for result in student_results
    ]
    return GradeTable(
        title=next(
            (result.metadata for result in student_results),
            state.resolver.sheet_index.newest_source.metadata,
        ).title,
        labels=sorted({label for row in rows for label in row.points}, key=compute_label_sort_key),
        rows=rows,
        class_changes=_list_class_actions(state, build_part_progress(student_results)),
        absent_students=list(map(str, state.resolver.iter_absent_examinees())),
        disagreement_count=sum(
            grade.is_disputed for result in state.student_results.values() for grade in result.marks
        ),
        open_review_item_count=sum(not item.reply for item in state.list_review_items()),
        is_exported=gradebook.get_fact("written") == gradebook.revision,
    )
