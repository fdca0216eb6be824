"""One student's whole script: its answers, pages and history, and its PDF."""

from msgspec import Struct

from probgen.errors import ErrorCode, ProbgenError
from probgen.grading.matching.sheet_index import Examinee
from probgen.model.record import Points
from probgen.services.grading_session.script_history import HistoryEvent, build_script_history
from probgen.services.grading_session.session import GradingSession
from probgen.services.grading_session.state import GradingState
from probgen.writers.files.filenames import make_student_file_stem
from probgen.writers.grades.grading_views import AnswerView
from probgen.writers.grades.script_pdf import render_script_pdf


class ScriptSummary(Struct):
    """A student's entry in the search list."""

    id: str
    name: str
    aliases: tuple[str, ...]
    """The roster's other ids and addresses."""
    total: Points
    max_points: Points
    is_complete: bool


class ScriptPart(Struct):
    """One answer of a script, with the ids of its part."""

    problem: str
    part: str
    problem_heading: str
    card: AnswerView
    is_held: bool
    """Whether it cannot be graded until a review item is resolved."""


class ScriptView(Struct):
    """One student's script, as it is sent to the browser."""

    summary: ScriptSummary
    section: str
    sheet_code: str
    parts: list[ScriptPart]
    pages: list[tuple[str, int]]
    """The id and number of each scanned page. Extra paper has the number 0."""
    open_questions: list[str]
    history: list[HistoryEvent]


def _build_summary(state: GradingState, examinee: Examinee) -> ScriptSummary:
    result = state.student_results[examinee]
    student = result.roster_version.student if result.roster_version else None
    aliases = student.ids if student else ()
    return ScriptSummary(
        result.id, result.name, aliases, result.total, result.possible, result.is_complete
    )


def _find_examinee(state: GradingState, student_id: str) -> Examinee:
    for examinee, result in state.student_results.items():
        if result.id == student_id:
            return examinee
    raise ProbgenError(
        'there is no script of "{student_id}". Search for the student again.',
        ErrorCode.UNKNOWN_NAME,
        student_id=student_id[:40],
    )


def list_script_summaries(session: GradingSession) -> tuple[list[ScriptSummary], list[str]]:
    """Return a summary of each script, and the names of the students who have none."""
    with session.open_gradebook() as (_, state):
        summaries = [_build_summary(state, examinee) for examinee in state.student_results]
        return summaries, list(map(str, state.resolver.iter_absent_examinees()))


def get_script(session: GradingSession, student_id: str) -> ScriptView:
    """Return the script of `student_id`, or raise ProbgenError if there is none."""
    with session.open_gradebook() as (gradebook, state):
        examinee = _find_examinee(state, student_id)
        result = state.student_results[examinee]
        headings = {problem.id: problem.heading for problem in result.version.problems}
        parts = [
            ScriptPart(
                grade.problem,
                grade.part.id,
                headings[grade.problem],
                session.build_answer_view(state, examinee, grade),
                grade.is_sheet_ambiguous,
            )
            for grade in result.marks
        ]
        return ScriptView(
            summary=_build_summary(state, examinee),
            section=result.section,
            sheet_code=result.metadata.build,
            parts=parts,
            pages=[(page.page_id, page.number) for page in result.assigned_pages],
            open_questions=[item.description for item in result.review_items if not item.reply],
            history=build_script_history(gradebook, state, examinee),
        )


def create_script_pdf(session: GradingSession, student_id: str) -> tuple[str, bytes]:
    """Return the file name and the content of the graded script. No other file is written."""
    with session.open_gradebook() as (gradebook, state):
        result = state.student_results[_find_examinee(state, student_id)]
    if any(grade.is_sheet_ambiguous for grade in result.marks):
        raise ProbgenError(
            "it is not known which sheet {student} sat. Reply under Pages and questions first.",
            ErrorCode.AMBIGUOUS_INPUT,
            student=result.name or result.id,
        )
    return f"{make_student_file_stem(result.id)}.pdf", render_script_pdf(
        result, gradebook.directory
    )
