"""Manual grading of one part at a time, with each UI action committed to the gradebook."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from probgen.errors import ErrorCode, ProbgenError
from probgen.grading.decision_importer import DecisionImporter
from probgen.grading.decisions import (
    PartDecision,
    build_common_decision_fields,
)
from probgen.grading.gradebook import Gradebook, open_gradebook
from probgen.grading.grouping.answer_groups import compute_answer_group
from probgen.grading.grouping.equation_notes import describe_equation_follow_through
from probgen.grading.matching.sheet_index import Examinee, SheetIndex
from probgen.grading.results import (
    compute_target_hash,
)
from probgen.grading.review_replies import create_review_decision
from probgen.model.codes import normalize_code
from probgen.model.gradebook_paths import GradebookPaths
from probgen.model.grading import (
    PartGrade,
    ReviewItemKind,
    StudentResult,
)
from probgen.model.output_paths import OutputPaths
from probgen.model.rubrics import PartKey
from probgen.services.grade import grade
from probgen.services.grading.gradebook_directory import (
    get_csv_modification_times,
    get_default_gradebook_directory,
)
from probgen.services.grading.page_images import (
    rotate_page_image,
)
from probgen.services.grading.records import list_grading_records, load_sheet_index
from probgen.services.grading_session.grade_input import GradeInput, create_decisions
from probgen.services.grading_session.overview import (
    GradeTable,
    GradingOverview,
    build_grade_table,
    build_overview,
)
from probgen.services.grading_session.state import GradingState, get_part_grade
from probgen.writers.grades.grading_views import (
    AnswerView,
    GradingViewFactory,
    PageRegion,
    crop_page_image,
)


class GradingSession:
    """The state of manual grading, which caches results until the gradebook changes."""

    def __init__(self, record: Path) -> None:
        """Create a session for `record`, an output directory or a Moodle bank's record."""
        self.record = record
        self._lock = threading.Lock()
        self._record_times: object = None
        self._sheet_index: SheetIndex | None = None
        self._state: GradingState | None = None
        self._csv_times: list[str] = []
        self._tab_by_action: dict[int, str] = {}
        """The id of the browser tab that submitted each action."""

    @cached_property
    def _view_factory(self) -> GradingViewFactory:
        return GradingViewFactory()

    @property
    def student_results(self) -> dict[Examinee, StudentResult]:
        """The results as of the latest request, or an empty dict before the first."""
        return self._state.student_results if self._state else {}

    @property
    def gradebook_directory(self) -> Path:
        """The gradebook directory, which changes when a Moodle-only exam gets sheets."""
        is_bank = self.record.is_file()
        return get_default_gradebook_directory(
            self.record if is_bank else OutputPaths(self.record).record_path
        )

    @contextmanager
    def open_gradebook(self) -> Iterator[tuple[Gradebook, GradingState]]:
        """Lock the session, and yield the open gradebook with its current grades."""
        if not (self.gradebook_directory / GradebookPaths.DATABASE).exists():
            raise ProbgenError(
                "there is nothing to mark yet. Add scans or answers first.", ErrorCode.MISSING_VALUE
            )
        with self._lock:
            self._import_csv_edits()
            record_times = [
                (path, path.stat().st_mtime_ns)
                for path in list_grading_records(self.record, self.gradebook_directory)
            ]
            if not self._sheet_index or record_times != self._record_times:
                self._sheet_index = load_sheet_index(self.record, self.gradebook_directory)[0]
                self._record_times, self._state = record_times, None
            with open_gradebook(self.gradebook_directory) as gradebook:
                if not self._state or self._state.revision != gradebook.revision:
                    self._state = GradingState.from_gradebook(self._sheet_index, gradebook)
                yield gradebook, self._state

    def _import_csv_edits(self) -> None:
        """Import edits to the CSV files first, so that they cannot override later actions."""
        if (csv_times := get_csv_modification_times(self.gradebook_directory)) != self._csv_times:
            with open_gradebook(self.gradebook_directory) as gradebook:
                is_edited = gradebook.get_fact("saved") != csv_times
            self._csv_times = csv_times
            if is_edited:
                grade(self.record)

    def commit_action(self, gradebook: Gradebook, action_id: int, tab_id: str) -> None:
        """Commit `gradebook`, and record that only the tab `tab_id` may undo the action."""
        gradebook.commit()
        self._tab_by_action[action_id] = tab_id

    def get_overview(self) -> GradingOverview:
        """Return the progress of each part, the review items and the missing pages."""
        with self.open_gradebook() as (gradebook, state):
            return build_overview(gradebook, state)

    def get_grade_table(self) -> GradeTable:
        """Return every student's points for every part."""
        with self.open_gradebook() as (gradebook, state):
            return build_grade_table(gradebook, state)

    def list_answer_views(self, problem_id: str, part_id: str) -> list[AnswerView]:
        """Return a view of each student's answer to the part `part_id` of `problem_id`."""
        with self.open_gradebook() as (_, state):
            return [
                self.build_answer_view(state, examinee, part_grade)
                for examinee, student in state.student_results.items()
                for part_grade in student.marks
                if (part_grade.problem, part_grade.part.id) == (problem_id, part_id)
                and not part_grade.is_sheet_ambiguous
            ]

    def build_answer_view(
        self, state: GradingState, examinee: Examinee, part_grade: PartGrade
    ) -> AnswerView:
        target_hash = compute_target_hash(
            state.resolver.by_examinee[examinee], part_grade.part.label
        )
        result = state.student_results[examinee]
        card = self._view_factory.build_answer_view(result, part_grade, target_hash)
        card.note = describe_equation_follow_through(result, part_grade)
        card.group_key, card.group_title = compute_answer_group(result, part_grade)
        return replace(card, revision=len(state.list_decisions(examinee, part_grade.part.label)))

    def crop_page_image(self, page_code: str, region: PageRegion) -> bytes | None:
        """Return `region` of a scanned page as a JPEG, or None if its image is missing."""
        page_id, state = normalize_code(page_code), self._state
        replacement = state.page_assigner.replacements.get(page_id) if state else None
        path = self.gradebook_directory / GradebookPaths.get_page_image_name(
            replacement.id if replacement else page_id
        )
        return crop_page_image(path, region) if path.is_file() else None

    def rotate_page(self, page_id: str) -> None:
        """Rotate the image of the unaligned page `page_id` clockwise by 90 degrees."""
        with self.open_gradebook() as (gradebook, state):
            page = state.page_assigner.replacements.get(page_id) or state.page_assigner.pages.get(
                page_id
            )
            rotate_page_image(self.gradebook_directory, page)
            gradebook.set_fact("written", value=[])  # a returned PDF may contain the image
            gradebook.commit()

    def submit_grades(self, entries: Sequence[GradeInput], tab_id: str = "") -> list[AnswerView]:
        """Store `entries` atomically as one undoable action, and return the updated views."""
        with self.open_gradebook() as (gradebook, state):
            targets = [self._resolve_graded_answer(state, entry, tab_id) for entry in entries]
            action_id, importer = gradebook.last_action_id + 1, DecisionImporter(gradebook)
            for entry, (examinee, part_grade) in zip(entries, targets, strict=True):
                if entry.rubric_item_ids:
                    key = PartKey(part_grade.problem, part_grade.part.id)
                    state.store_marking_snapshot(key, gradebook)
                for decision in create_decisions(state, entry, examinee, part_grade, importer):
                    gradebook.add_decision(replace(decision, action_id=action_id))
            self.commit_action(gradebook, action_id, tab_id)
            state.regrade_examinees({examinee for examinee, _ in targets}, gradebook)
            return [
                self.build_answer_view(
                    state,
                    examinee,
                    get_part_grade(state.student_results[examinee], part_grade.part.label),
                )
                for examinee, part_grade in targets
            ]

    def _resolve_graded_answer(
        self, state: GradingState, entry: GradeInput, tab_id: str
    ) -> tuple[Examinee, PartGrade]:
        examinee = next(
            (
                examinee
                for examinee, result in state.student_results.items()
                if result.id == entry.student_id
            ),
            None,
        )
        resolved = state.resolver.by_examinee.get(examinee) if examinee else None
        if examinee and resolved and entry.label in resolved.sheet.parts:
            part_grade = get_part_grade(state.student_results[examinee], entry.label)
            newer_decisions = state.list_decisions(examinee, entry.label)[entry.revision :]
            is_same_tab = all(
                self._tab_by_action.get(decision.action_id) == tab_id
                for decision in newer_decisions
            )
            if (
                is_same_tab
                and entry.target_hash == compute_target_hash(resolved, entry.label)
                and entry.max_points in (None, part_grade.part.points)
            ):
                return examinee, part_grade
        raise ProbgenError(
            "this answer or its mark has changed since it was shown. Look at it again.",
            ErrorCode.CONFLICT,
        )

    def resolve_review_items(
        self, resolutions: Sequence[tuple[str, str]], tab_id: str = ""
    ) -> None:
        """Store `resolutions`, pairs of (review item ref or page id, text), as one action."""
        with self.open_gradebook() as (gradebook, state):
            assigner = state.page_assigner
            rows = (review_item.exported_row for review_item in state.list_review_items())
            rows_by_ref = {row.ref: row for row in rows}
            action_id = gradebook.last_action_id + 1
            for ref, text in resolutions:
                target = rows_by_ref.get(ref) or assigner.build_page_row(ref)
                if not target or not text.strip():
                    raise ProbgenError(
                        "that question is answered or empty. Look at it again.",
                        ErrorCode.INVALID_VALUE,
                    )
                decision = create_review_decision(
                    ReviewItemKind(target.label),
                    build_common_decision_fields(target, gradebook.last_batch_number),
                    text.strip(),
                    state.resolver,
                )
                gradebook.add_decision(replace(decision, action_id=action_id))
            self.commit_action(gradebook, action_id, tab_id)

    def undo_last_action(self, tab_id: str = "") -> tuple[str, str, str] | None:
        """Undo the latest action, and return the student, problem and part ids that it graded.

        The student id is "" for a change to a part's rules.
        Return None if there was no action, or if the action did not apply to a part.
        """
        with self.open_gradebook() as (gradebook, state):
            if self._tab_by_action.get(gradebook.last_action_id, tab_id) != tab_id:
                raise ProbgenError(
                    "the last change was made in another tab. Undo it there.", ErrorCode.CONFLICT
                )
            decisions, part_changes = gradebook.undo_last_action()
            gradebook.commit()
            if part_changes:
                state.regrade_class(part_changes[0].part_key, gradebook)
                return "", *part_changes[0].part_key
            find_owner = state.resolver.submission_index.find_grade_owner
            owners = [find_owner(decision.key or decision.student) for decision in decisions]
            examinees = [owner for owner in owners if owner and owner in state.student_results]
            if not examinees or len(examinees) < len(decisions):
                return None
            # Any other decision may reassign pages or sheets, so the whole state is rebuilt.
            if all(isinstance(decision, PartDecision) for decision in decisions):
                state.regrade_examinees(set(examinees), gradebook)
            sheet = state.resolver.by_examinee[examinees[0]].sheet
            if decisions[0].label not in sheet.parts:
                return None
            problem, part = sheet.parts[decisions[0].label]
            return examinees[0].id, problem.id, part.id
