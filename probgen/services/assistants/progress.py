"""Computes the assistants' current shares, their progress, and each grader's mean."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from statistics import fmean

from msgspec import Struct

from probgen.errors import format_count, format_list
from probgen.grading.assistants.shares import (
    Shares,
    StudentAnswer,
    compute_shares,
    iter_manual_answers,
)
from probgen.grading.assistants.store import AssistantStore
from probgen.grading.gradebook import Gradebook
from probgen.grading.matching.sheet_index import Examinee
from probgen.grading.results import compute_target_hash
from probgen.grading.rubrics.class_actions import is_decided_for_class
from probgen.grading.submission_resolver import SubmissionResolver
from probgen.model.assistants import IssuedAnswer
from probgen.model.grading import StudentResult, format_points
from probgen.model.record import Points
from probgen.services.assistants.redaction import PLACEHOLDER, IdentityRedactor
from probgen.writers.grades.grading_views import build_part_progress
from probgen.writers.grades.page_files import has_page_image


class AssistantProgress(Struct, frozen=True):
    """How much of their share an assistant has graded."""

    name: str
    answer_count: int
    """The answers of the share, all of which a new file holds."""
    graded_count: int
    graded_by_others_count: int
    """The answers of the share that need no grade from them, because another grader gave one."""
    withdrawn_count: int
    """The answers that a file of theirs held, and that a class-wide action took from the share."""
    unsent_count: int
    """The answers that they have yet to grade and that no file of theirs holds."""
    saved_at: str
    """The time of their newest imported file in ISO 8601, or ""."""


class GraderMean(Struct, frozen=True):
    """One grader's mean on one part. The name of the instructor is ""."""

    name: str
    answer_count: int
    mean: float


class PartMeans(Struct, frozen=True):
    """The means of the graders of a part that several have graded."""

    label: str
    prompt: str
    max_points: Points
    graders: list[GraderMean]


def compute_current_shares(
    gradebook: Gradebook,
    resolver: SubmissionResolver,
    student_results: Mapping[Examinee, StudentResult],
) -> Shares:
    """Return each assistant's answers, without storing the allocation of new ones."""

    def find_withholding_reason(answer: StudentAnswer) -> str:
        result, grade = answer.result, answer.grade
        merged_answer = resolver.by_examinee[answer.examinee].answers.get(grade.part.label)
        if any(not item.reply for item in result.review_items) or (
            merged_answer and merged_answer.conflicts
        ):
            return "a question about the script waits for your reply"
        if any(not page.number for page in result.assigned_pages):
            return "the student handed in extra paper"
        if not grade.page:
            return (
                "its page has not been scanned"
                if result.assigned_pages and not grade.answer
                else ""
            )
        page = next((page for page in result.assigned_pages if page.page_id == grade.page), None)
        if not (page and page.is_aligned and grade.part.boxes):
            return "the answer could not be located on its page"
        if not has_page_image(gradebook.directory, page.image_id):
            return "the image of its page is missing"
        return ""

    return compute_shares(
        AssistantStore(gradebook).load_assignments(),
        list(iter_manual_answers(student_results)),
        find_withholding_reason,
    )


def issue_answer(
    store: AssistantStore, resolver: SubmissionResolver, answer: StudentAnswer
) -> tuple[str, IssuedAnswer]:
    """Return the id that `answer` has in assistants' files until it changes, and its target."""
    row = answer.result.build_exported_row(answer.grade)
    target_hash = compute_target_hash(resolver.by_examinee[answer.examinee], row.label)
    return (
        store.compute_opaque_id(answer.key, answer.grade.page, target_hash),
        IssuedAnswer(row.student, row.key, row.label, target_hash, row.answer),
    )


def compute_progress(
    gradebook: Gradebook,
    resolver: SubmissionResolver,
    student_results: Mapping[Examinee, StudentResult],
    shares: Shares,
) -> list[AssistantProgress]:
    """Return the progress of each assistant in `shares`."""
    store, rows = AssistantStore(gradebook), []
    decided_answers = {
        (examinee, grade.part.label)
        for examinee, result in student_results.items()
        for grade in result.marks
        if is_decided_for_class(grade)
    }
    for name, answers in shares.answers.items():
        issued_answers = store.load_issued_answers(name)
        withdrawn_answers = decided_answers.intersection(
            (resolved.examinee, issued.label)
            for issued in issued_answers.values()
            if (resolved := resolver.find_submission(issued.key))
        )
        graded_count = sum(name in answer.graders for answer in answers)
        # Where two assistants share an answer, each is to grade it.
        remaining = [
            answer
            for answer in answers
            if name not in answer.graders
            and (answer.grade.points is None or shares.is_graded_by_assignee(answer))
        ]
        unsent_count = sum(
            issue_answer(store, resolver, answer)[0] not in issued_answers for answer in remaining
        )
        save_times = [saved_at for _, saved_at in store.load_imported_grades(name).values()]
        saved_at = max(save_times).isoformat() if save_times else ""
        rows.append(
            AssistantProgress(
                name=name,
                answer_count=len(answers),
                graded_count=graded_count,
                graded_by_others_count=len(answers) - graded_count - len(remaining),
                withdrawn_count=len(withdrawn_answers),
                unsent_count=unsent_count,
                saved_at=saved_at,
            )
        )
    return rows


def compute_grader_means(student_results: Collection[StudentResult]) -> list[PartMeans]:
    """Return the means of each part that has several graders. Overruled grades are included."""
    points = defaultdict[tuple[str, str], dict[str, list[float]]](dict)
    max_points = {}
    for grade in (grade for result in student_results for grade in result.marks):
        given_points = {given.grader: given.points for given in grade.grader_grades}
        if not given_points and grade.verdict == "by-teacher" and grade.points is not None:
            given_points = {"": grade.points}
        for name, value in given_points.items():
            points[grade.problem, grade.part.id].setdefault(name, []).append(value)
            max_points[grade.problem, grade.part.id] = grade.part.points
    return [
        PartMeans(
            row.label,
            row.prompt,
            max_points[row.problem, row.part],
            [
                GraderMean(name, len(values), round(fmean(values), 2))
                for name, values in sorted(points_by_grader.items())
            ],
        )
        for row in build_part_progress(student_results)
        if len(points_by_grader := points[row.problem, row.part]) > 1
    ]


def describe_withheld_answers(shares: Shares) -> Iterator[str]:
    """Yield a sentence for each reason why assigned answers are in no assistant's file."""
    for reason, answers in shares.withheld.items():
        names = format_list(
            f"{answer.grade.part.label} of {answer.result.name or answer.result.id}"
            for answer in answers
        )
        yield f"Left for you, because {reason}: {names}."


def describe_redacted_answers(
    shares: Shares, student_results: Collection[StudentResult]
) -> Iterator[str]:
    """Yield a sentence for each assistant whose file has answers or comments with names removed."""
    if not (assistants := list(filter(shares.hides_names, shares.answers))):
        return
    redactor = IdentityRedactor(student_results)
    for assistant in assistants:
        if descriptions := [
            f"{grade.part.label} of {result.name or result.id}"
            for _, result, grade in shares.answers[assistant]
            if redactor.redact_grade(grade, result) != grade
        ]:
            yield (
                f"In the file of {assistant}, {PLACEHOLDER} replaces a name or an id in these "
                f"answers or their comments: {format_list(descriptions, len(descriptions))}."
            )


def describe_progress(
    progress: Collection[AssistantProgress], means: Collection[PartMeans]
) -> Iterator[str]:
    """Yield a sentence for each assistant, and for each part that has several graders."""
    for row in progress:
        text = (
            f"{row.name} has marked {row.graded_count} of "
            f"{format_count(row.answer_count, 'answer')}."
        )
        if row.graded_by_others_count:
            text += f" Someone else has marked {row.graded_by_others_count} of the rest."
        if row.withdrawn_count:
            text += (
                f" A change for the whole class took {format_count(row.withdrawn_count, 'answer')} "
                "out of the share."
            )
        yield f"{text} A new file would add {row.unsent_count}." if row.unsent_count else text
    for part in means:
        graders = ", ".join(
            f"{grader.name or 'you'} {format_points(grader.mean)} "
            f"({format_count(grader.answer_count, 'answer')})"
            for grader in part.graders
        )
        yield f"Mean on {part.label}, out of {format_points(part.max_points)}: {graders}."


def summarize_sharing(
    gradebook: Gradebook, resolver: SubmissionResolver, student_results: Collection[StudentResult]
) -> list[str]:
    """Return `describe_progress` for `student_results`, which are in the order of `resolver`."""
    results = dict(zip(resolver.by_examinee, student_results, strict=True))
    shares = compute_current_shares(gradebook, resolver, results)
    progress = compute_progress(gradebook, resolver, results, shares)
    return list(describe_progress(progress, compute_grader_means(student_results)))
