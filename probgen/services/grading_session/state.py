"""The cached grades that the modules of a grading session share."""

from dataclasses import dataclass
from typing import Self

from probgen.grading.decisions import (
    Decision,
)
from probgen.grading.gradebook import Gradebook
from probgen.grading.matching.page_assignment import PageAssigner
from probgen.grading.matching.sheet_index import Examinee, SheetIndex
from probgen.grading.results import (
    compute_student_result,
    regrade_part,
)
from probgen.grading.rubrics.marking_points import create_marking_snapshot
from probgen.grading.rubrics.part_rules import build_part_rules
from probgen.grading.submission_resolver import SubmissionResolver
from probgen.model.grading import (
    PartGrade,
    ReviewItem,
    StudentResult,
)
from probgen.model.rubrics import MarkingSnapshot, PartKey
from probgen.services.grading.cache_file import load_grading_cache
from probgen.services.grading.page_images import (
    find_pages_without_image,
)


@dataclass
class GradingState:
    """The grades that were computed from one revision of the gradebook."""

    revision: list[str]
    resolver: SubmissionResolver
    mistake_credit: float
    student_results: dict[Examinee, StudentResult]

    @classmethod
    def from_gradebook(cls, sheet_index: SheetIndex, gradebook: Gradebook) -> Self:
        gradebook.lost_page_ids = {
            page.id for page in find_pages_without_image(gradebook.directory, gradebook.pages)
        }
        mistake_credit = gradebook.get_mistake_credit(sheet_index)
        with load_grading_cache(gradebook.directory).activate_cache():
            resolver = SubmissionResolver.from_gradebook(sheet_index, gradebook)
            student_results = {
                examinee: compute_student_result(resolved, mistake_credit)
                for examinee, resolved in resolver.by_examinee.items()
            }
        return cls(gradebook.revision, resolver, mistake_credit, student_results)

    @property
    def page_assigner(self) -> PageAssigner:
        return self.resolver.submission_index.page_assigner

    def regrade_examinees(self, examinees: set[Examinee], gradebook: Gradebook) -> None:
        """Regrade `examinees`, who must include everyone affected by the new decisions."""
        changed_labels = self.resolver.refresh_submissions(examinees, gradebook.decisions)
        for examinee, labels in changed_labels.items():
            resolved, result = self.resolver.by_examinee[examinee], self.student_results[examinee]
            if labels is None:
                result = compute_student_result(resolved, self.mistake_credit)
            for label in (labels or set()) & resolved.sheet.parts.keys():
                problem, part = resolved.sheet.parts[label]
                key = PartKey(problem.id, part.id)
                result = regrade_part(resolved, result, key, self.mistake_credit)
            self.student_results[examinee] = result
        self.revision = gradebook.revision

    def regrade_class(self, key: PartKey, gradebook: Gradebook) -> None:
        """Regrade everyone's answer to the part `key`, after a change to its rules."""
        self._reload_rules(key, gradebook, self.resolver.get_part_rules(key).marking_snapshot)
        for examinee, result in self.student_results.items():
            resolved = self.resolver.by_examinee[examinee]
            self.student_results[examinee] = regrade_part(
                resolved, result, key, self.mistake_credit
            )
        self.revision = gradebook.revision

    def store_marking_snapshot(self, key: PartKey, gradebook: Gradebook) -> None:
        """Store the marking points of the part `key`, unless its rubric is already in use.

        This must precede any grade, edit or export that refers to them by id.
        """
        if not gradebook.has_marking_snapshot(key):
            snapshot = create_marking_snapshot(self.resolver.sheet_index.sheets.values(), key)
            gradebook.add_marking_snapshot(snapshot)
            self._reload_rules(key, gradebook, snapshot)

    def _reload_rules(
        self, key: PartKey, gradebook: Gradebook, snapshot: MarkingSnapshot | None
    ) -> None:
        log = [entry for entry in gradebook.part_changes if entry.part_key == key]
        self.resolver.class_rules[key] = build_part_rules(log, snapshot)

    def list_review_items(self) -> list[ReviewItem]:
        return self.resolver.list_review_items(self.student_results.values())

    def list_decisions(self, examinee: Examinee, label: str) -> list[Decision]:
        decisions = self.resolver.by_examinee[examinee].decisions
        return [decision for decision in decisions if decision.label == label]


def get_part_grade(student_result: StudentResult, label: str) -> PartGrade:
    """Return the grade of the part that has `label` on the student's sheet."""
    return next(part_grade for part_grade in student_result.marks if part_grade.part.label == label)
