"""The history of one student's script: submissions, corrected answers and decisions."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from msgspec import Struct

from probgen.grading.decisions import (
    AnswerCorrection,
    AttemptDecision,
    Decision,
    GradeDecision,
    ManualPageAssignment,
    PageDecision,
    ReviewDecision,
    ScanTranscription,
    SheetDecision,
    StudentDecision,
    UnreadableGrade,
)
from probgen.grading.gradebook import Gradebook
from probgen.grading.matching.attempts import normalize_answer
from probgen.grading.matching.sheet_index import Examinee
from probgen.model.grading import (
    BLANK_ANSWERS,
    MAX_QUOTED_LENGTH,
    PartGrade,
    format_points,
)
from probgen.model.rubrics import PartKey
from probgen.model.scans import ScannedPage
from probgen.services.grading_session.state import GradingState
from probgen.writers.markup.plain_text import to_plain_text

INSTRUCTOR_NAME = "Teacher"
STUDENT_NAME = "Student"


class HistoryEvent(Struct):
    """One entry of a script's history."""

    time: str
    """UTC in ISO 8601, or "" if the gradebook did not record it."""
    author: str
    text: str
    source_file: str = ""


class _OrderedEvent(NamedTuple):
    """An event with its position. A batch's submissions precede its decisions."""

    batch_number: int
    is_decision: bool
    event: HistoryEvent


def _quote_text(text: str) -> str:
    if text in BLANK_ANSWERS:
        return "blank"
    return f"“{text[:MAX_QUOTED_LENGTH]}{'…' if len(text) > MAX_QUOTED_LENGTH else ''}”"


def _iter_submission_events(state: GradingState, examinee: Examinee) -> Iterator[_OrderedEvent]:
    """Yield each table row or saved file, with the answers that it changes."""
    answers: dict[str, str] = {}
    for batch, submission, *_ in state.resolver.submission_index.histories.get(examinee, ()):
        if submission.assigned_pages:
            continue
        is_typed = submission.is_typed_by_teacher
        lines = ["Answers entered." if is_typed else "Handed in."]
        if submission.timestamp:
            lines = [f"Handed in, sent {submission.timestamp}."]
        for label, text in submission.answers.items():
            old_text = answers.get(label, "")
            if answers and text and normalize_answer(text) != normalize_answer(old_text):
                lines.append(f"{label}: {_quote_text(text)}, earlier {_quote_text(old_text)}.")
        answers |= {label: text for label, text in submission.answers.items() if text}
        author = INSTRUCTOR_NAME if is_typed else STUDENT_NAME
        event = HistoryEvent(
            batch.added_at, author, "\n".join(lines), submission.source_description
        )
        yield _OrderedEvent(batch.number, False, event)


def _find_student_pages(
    gradebook: Gradebook, state: GradingState, examinee: Examinee
) -> dict[str, ScannedPage]:
    """Return, by id, the pages that are or were assigned to `examinee`, or bear their code."""
    assigner = state.page_assigner
    named_page_ids = {
        decision.target_hash
        for decision in gradebook.decisions
        if isinstance(decision, PageDecision)
        and decision.key
        and state.resolver.find_examinee(decision.key) is examinee
    }
    codes = {sheet.code for sheet in examinee.sheets} if examinee.name else set()
    return {
        page.id: page
        for page in assigner.pages.values()
        if assigner.examinees_by_page.get(page.id) is examinee
        or page.id in named_page_ids
        or page.code in codes
    }


def _iter_scan_events(state: GradingState, pages: Iterable[ScannedPage]) -> Iterator[_OrderedEvent]:
    for page in pages:
        text = f"Page {page.number} scanned." if page.number else "A page without a code scanned."
        added_at = state.page_assigner.batches[page.batch].added_at
        event = HistoryEvent(added_at, INSTRUCTOR_NAME, text, page.source)
        yield _OrderedEvent(page.batch, False, event)


def _describe_grade(decision: GradeDecision, part_grade: PartGrade | None) -> str:
    if isinstance(decision.grade, UnreadableGrade):
        return f"the mark {_quote_text(decision.grade.text)} is not a number."
    if decision.is_undo:
        return "mark taken back."
    if decision.points is None:
        return ""
    maximum = f" of {format_points(decision.max_points)}" if decision.max_points else ""
    texts = {
        item.id: to_plain_text(item.text) for item in (part_grade.rubric if part_grade else ())
    }
    items = "; ".join(texts.get(item_id, "a deleted item") for item_id in decision.rubric_item_ids)
    return f"marked {format_points(decision.points)}{maximum}{items and f' ({items})'}."


def _describe_review_decision(decision: ReviewDecision, pages: dict[str, ScannedPage]) -> str:
    if isinstance(decision, PageDecision):
        subject = f"The scan in {pages[decision.target_hash].source}"
        outcome = ""
        if isinstance(assignment := decision.resolution, ManualPageAssignment):
            number = assignment.page_number
            role = "" if number is None else f" as page {number}" if number else " as extra paper"
            outcome = f"given to student {assignment.student}{role}"
    elif isinstance(decision, AttemptDecision):
        subject, outcome = "Rival attempts", f"number {decision.value_text} chosen"
    elif isinstance(decision, SheetDecision):
        subject, outcome = "The script", f"marked against sheet {decision.value_text}"
    else:
        subject, outcome = "Answers with an unknown id", f"given to {decision.value_text}"
    if decision.is_undo or decision.is_withdrawal:
        outcome = "reply taken back" if decision.is_undo else "set aside"
    return f"{subject}: {outcome}." if decision.resolution is not None else ""


def _describe_decision(
    decision: Decision, grades: dict[str, PartGrade], pages: dict[str, ScannedPage]
) -> str:
    if isinstance(decision, ReviewDecision):
        return _describe_review_decision(decision, pages)
    if isinstance(decision, AnswerCorrection | ScanTranscription):
        noun = "answer" if isinstance(decision, AnswerCorrection) else "reading"
        if decision.text == decision.answer:
            return f"{decision.label}: {noun} {_quote_text(decision.text)} confirmed."
        return (
            f"{decision.label}: {noun} corrected from {_quote_text(decision.answer)} "
            f"to {_quote_text(decision.text)}."
        )
    comment = decision.comment and (
        "Comment removed."
        if decision.comment in BLANK_ANSWERS
        else f"Comment: “{decision.comment}”"
    )
    grade_text = _describe_grade(decision, grades.get(decision.label))
    return " ".join(filter(None, (f"{decision.label}:", grade_text, comment)))


def _iter_decision_events(
    gradebook: Gradebook, state: GradingState, examinee: Examinee, pages: dict[str, ScannedPage]
) -> Iterator[_OrderedEvent]:
    grades = {grade.part.label: grade for grade in state.student_results[examinee].marks}
    keys = {decision.key or decision.student for decision in gradebook.decisions}
    find_owner = state.resolver.submission_index.find_grade_owner
    own_keys = {key for key in keys if find_owner(key) is examinee}
    for decision in gradebook.decisions:
        if isinstance(decision, PageDecision):
            is_relevant = decision.target_hash in pages
        else:
            is_relevant = (decision.key or decision.student) in own_keys and (
                not isinstance(decision, ReviewDecision)
                or isinstance(decision, AttemptDecision | SheetDecision | StudentDecision)
            )
        if is_relevant and (text := _describe_decision(decision, grades, pages)):
            author = decision.grader or INSTRUCTOR_NAME
            event = HistoryEvent(decision.decided_at, author, text, decision.source_file)
            yield _OrderedEvent(decision.batch, True, event)


def _iter_part_change_events(
    gradebook: Gradebook, state: GradingState, examinee: Examinee
) -> Iterator[_OrderedEvent]:
    """Yield the rubric edits and class-wide actions on the parts of the student's sheet."""
    marks = state.student_results[examinee].marks
    labels = {PartKey(grade.problem, grade.part.id): grade.part.label for grade in marks}
    for entry in gradebook.part_changes:
        if entry.undone_batch is None and (label := labels.get(entry.part_key)):
            text = f"{label}, for the whole class: {entry.description}"
            event = HistoryEvent(entry.decided_at, entry.grader or INSTRUCTOR_NAME, text)
            yield _OrderedEvent(entry.batch, True, event)


def build_script_history(
    gradebook: Gradebook, state: GradingState, examinee: Examinee
) -> list[HistoryEvent]:
    """Return the events of the script of `examinee`, oldest first."""
    pages = _find_student_pages(gradebook, state, examinee)
    events = [
        *_iter_submission_events(state, examinee),
        *_iter_scan_events(state, pages.values()),
        *_iter_decision_events(gradebook, state, examinee, pages),
        *_iter_part_change_events(gradebook, state, examinee),
    ]
    events.sort(key=lambda ordered: (ordered.batch_number, ordered.is_decision, ordered.event.time))
    return [ordered.event for ordered in events]
