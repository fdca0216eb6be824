"""Builds the self-contained file that holds one assistant's share of the answers."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby

from msgspec import Struct
from msgspec.structs import replace

from probgen.errors import ErrorCode, ProbgenError
from probgen.grading.assistants.shares import Shares, StudentAnswer
from probgen.grading.assistants.store import AssistantStore
from probgen.grading.gradebook import Gradebook
from probgen.model.assistants import SavedGrade
from probgen.model.gradebook_paths import GradebookPaths
from probgen.model.grading import PartGrade
from probgen.services.assistants.progress import compute_current_shares, issue_answer
from probgen.services.assistants.redaction import IdentityRedactor
from probgen.services.grading_session import GradingSession
from probgen.services.grading_session.state import GradingState
from probgen.writers.files.filenames import sanitize_filename
from probgen.writers.grades.assistants.crops import AnswerImage, clip_region, encode_answer_image
from probgen.writers.grades.assistants.page import render_assistant_page
from probgen.writers.grades.grading_views import AnswerView, PartProgressView, build_part_progress

IMAGE_THREAD_COUNT = 4


class SharedPart(Struct):
    """A part, and the cards of the assistant's answers to it."""

    row: PartProgressView
    cards: list[AnswerView]


class Share(Struct, kw_only=True):
    """The data in an assistant's file. A card's `subject` and `page` are its answer id."""

    gradebook_id: str
    title: str
    assistant: str
    parts: list[SharedPart]
    images: dict[str, AnswerImage]
    """By answer id, the image of the card's `work` region."""
    grades: list[SavedGrade]
    """The assistant's grades that the gradebook already has."""


def format_share_file_name(assistant: str) -> str:
    """Return the name of the HTML file of `assistant`."""
    return f"{sanitize_filename(assistant)}.html"


def build_share_file(
    session: GradingSession, gradebook: Gradebook, state: GradingState, assistant: str
) -> bytes:
    """Return the file of `assistant`, and record the answers that it holds. The caller commits."""
    store = AssistantStore(gradebook)
    shares = compute_current_shares(gradebook, state.resolver, state.student_results)
    if not (answers := shares.answers.get(assistant)):
        raise ProbgenError(
            "no answer that needs marking is assigned to {assistant}.",
            ErrorCode.MISSING_VALUE,
            assistant=assistant[:80],
        )
    store.save_assignments(shares.assignments)
    for part_key in dict.fromkeys(answer.part_key for answer in answers):
        state.store_marking_snapshot(part_key, gradebook)
    hides_names = shares.hides_names(assistant)
    student_ids = (answer.result.id for answer in answers)
    aliases = store.allocate_aliases(assistant, student_ids) if hides_names else {}
    redactor = IdentityRedactor(state.student_results.values()) if hides_names else None
    issued_answers, cards = {}, []
    for answer in answers:
        answer_id, issued_answer = issue_answer(store, state.resolver, answer)
        issued_answers[answer_id] = issued_answer
        grade = _get_shown_grade(answer, shares)
        if redactor:
            grade = redactor.redact_grade(grade, answer.result)
        card = session.build_answer_view(state, answer.examinee, grade)
        if hides_names:
            card.student, card.name = f"Student {aliases[answer.result.id]}", ""
        cards.append(_restrict_card(card, answer, answer_id))
    store.add_issued_answers(assistant, issued_answers)
    imported_grades = store.load_imported_grades(assistant)
    share = Share(
        gradebook_id=store.gradebook_id,
        title=state.resolver.sheet_index.newest_source.metadata.title,
        assistant=assistant,
        parts=_group_cards(state, answers, cards, aliases),
        images=_encode_images(gradebook, answers, cards),
        grades=[
            grade for grade, _ in imported_grades.values() if grade.answer_id in issued_answers
        ],
    )
    return render_assistant_page(f"{share.title}: marking for {assistant}", share)


def _get_shown_grade(answer: StudentAnswer, shares: Shares) -> PartGrade:
    """Return the grade without the work of the assistants who share the answer.

    Each of them grades it independently, and the page adds their own grade from `Share.grades`.
    """
    if not (answer.grade.is_disputed or shares.is_graded_by_assignee(answer)):
        return answer.grade
    return replace(
        answer.grade,
        verdict="pending",
        points=None,
        comment="it needs your mark",
        remark="",
        rubric_item_ids=(),
        is_override=False,
        grader="",
        decided_at="",
    )


def _restrict_card(card: AnswerView, answer: StudentAnswer, answer_id: str) -> AnswerView:
    """Return `card` with an opaque id, and with no more of the scans than its own crop."""
    _, result, grade = answer
    card = replace(card, target_hash=answer_id, revision=0, pages=[], rotatable_pages=[])
    if card.page:
        card.page = answer_id
        card.work_region = clip_region(card.work_region, result, grade)
        card.context_region = clip_region(card.context_region or card.work_region, result, grade)
    return card


def _group_cards(
    state: GradingState,
    answers: Sequence[StudentAnswer],
    cards: Sequence[AnswerView],
    aliases: dict[str, int],
) -> list[SharedPart]:
    cards_by_part: dict[tuple[str, str], list[AnswerView]] = {}
    pairs = sorted(zip(answers, cards, strict=True), key=lambda p: aliases.get(p[0].result.id, 0))
    for answer, card in pairs:
        cards_by_part.setdefault(answer.part_key, []).append(card)
    # The rows come from the share's own students, since a prompt may hold a student's numbers.
    rows = build_part_progress(
        replace(result, marks=tuple(answer.grade for answer in group))
        for examinee, group in groupby(answers, lambda answer: answer.examinee)
        for result in [state.student_results[examinee]]
    )
    return [SharedPart(row, cards_by_part[row.problem, row.part]) for row in rows]


def _encode_images(
    gradebook: Gradebook, answers: Sequence[StudentAnswer], cards: Sequence[AnswerView]
) -> dict[str, AnswerImage]:
    def encode_image(answer: StudentAnswer, card: AnswerView) -> AnswerImage:
        _, result, grade = answer
        page = next(page for page in result.assigned_pages if page.page_id == grade.page)
        path = gradebook.directory / GradebookPaths.get_page_image_name(page.image_id)
        return encode_answer_image(path, card.work_region, result, grade)

    with ThreadPoolExecutor(IMAGE_THREAD_COUNT) as pool:
        jobs = {
            card.page: pool.submit(encode_image, answer, card)
            for answer, card in zip(answers, cards, strict=True)
            if card.page
        }
    return {answer_id: job.result() for answer_id, job in jobs.items()}
