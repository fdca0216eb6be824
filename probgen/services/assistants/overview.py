"""The requests of the page on which the instructor shares the grading."""

from msgspec import Struct
from msgspec.structs import replace

from probgen.grading.assistants.shares import iter_manual_answers
from probgen.grading.assistants.store import AssistantStore
from probgen.model.assistants import Assignment
from probgen.model.grading import GraderGrade
from probgen.services.assistants.assignments import (
    AssignmentRequest,
    add_assignment,
    list_sections,
    remove_assistants,
)
from probgen.services.assistants.progress import (
    AssistantProgress,
    PartMeans,
    compute_current_shares,
    compute_grader_means,
    compute_progress,
    describe_redacted_answers,
    describe_withheld_answers,
)
from probgen.services.assistants.share_file import build_share_file, format_share_file_name
from probgen.services.grading_session import GradingSession
from probgen.writers.grades.grading_views import AnswerView

MAX_SHOWN_DISAGREEMENTS = 20


class Disagreement(Struct):
    """An answer, and the differing grades that the instructor is to choose between."""

    problem: str
    part: str
    card: AnswerView
    grades: list[GraderGrade]


class SharingOverview(Struct, kw_only=True):
    """The state of shared grading, as the page displays it."""

    sections: list[str]
    assignments: list[Assignment]
    progress: list[AssistantProgress]
    means: list[PartMeans]
    notes: list[str]
    disagreement_count: int
    disagreements: list[Disagreement]
    """The first `MAX_SHOWN_DISAGREEMENTS`."""


def get_sharing_overview(session: GradingSession) -> SharingOverview:
    """Return the assignments, the progress, the means and the disagreements."""
    with session.open_gradebook() as (gradebook, state):
        results = state.student_results
        shares = compute_current_shares(gradebook, state.resolver, results)
        disputed = [answer for answer in iter_manual_answers(results) if answer.grade.is_disputed]
        return SharingOverview(
            sections=list_sections(results.values()),
            assignments=[replace(assignment, allocation={}) for assignment in shares.assignments],
            progress=compute_progress(gradebook, state.resolver, results, shares),
            means=compute_grader_means(results.values()),
            notes=[
                *describe_withheld_answers(shares),
                *describe_redacted_answers(shares, results.values()),
            ],
            disagreement_count=len(disputed),
            disagreements=[
                Disagreement(
                    *answer.part_key,
                    session.build_answer_view(state, answer.examinee, answer.grade),
                    [given for given in answer.grade.grader_grades if not given.is_overruled],
                )
                for answer in disputed[:MAX_SHOWN_DISAGREEMENTS]
            ],
        )


def submit_assignment(session: GradingSession, request: AssignmentRequest) -> None:
    """Store the assignment in `request`, with the allocation of a split."""
    with session.open_gradebook() as (gradebook, state):
        add_assignment(gradebook, state, request)
        shares = compute_current_shares(gradebook, state.resolver, state.student_results)
        AssistantStore(gradebook).save_assignments(shares.assignments)
        gradebook.commit()


def withdraw_assignment(session: GradingSession, assistant: str, assignment_id: int) -> None:
    """Remove `assistant` from the assignment with `assignment_id`."""
    with session.open_gradebook() as (gradebook, _):
        remove_assistants(gradebook, [assistant], assignment_id)
        gradebook.commit()


def issue_share_file(session: GradingSession, assistant: str) -> tuple[bytes, str]:
    """Return the content and the name of the current file of `assistant`."""
    with session.open_gradebook() as (gradebook, state):
        page = build_share_file(session, gradebook, state, assistant)
        gradebook.commit()
    return page, format_share_file_name(assistant)
