"""The alternatives of a review item, for display side by side: pages, attempts or sheets."""

from collections.abc import Sequence

from msgspec import Struct

from probgen.answer_kinds.registry import get_answer_kind
from probgen.grading.matching.attempts import SheetAttempt, merge_answer_sets, normalize_answer
from probgen.grading.matching.conflict_descriptions import describe_origin
from probgen.grading.matching.sheet_index import IssuedSheet
from probgen.grading.resolved_submission import ResolvedSubmission
from probgen.grading.scoring.autograder import Autograder
from probgen.model.grading import (
    SCAN_ANSWER_PREFIX,
    DecisionKeyword,
    ReviewItem,
    ReviewItemKind,
)
from probgen.model.record import compute_label_sort_key
from probgen.services.grading_session.session import GradingSession
from probgen.services.grading_session.state import GradingState


class RivalAnswer(Struct):
    """One part's answer, and its key on a candidate sheet."""

    label: str
    answer: str
    key: str
    """The short key of an autograded part, or ""."""
    is_accepted: bool
    is_different: bool = False
    """Whether the answer or the key differs among the rivals."""


class RivalChoice(Struct):
    """A button that selects a rival, with the (ref, text) replies that it submits."""

    label: str
    replies: list[tuple[str, str]]


class Rival(Struct):
    """One alternative of a review item."""

    title: str
    choices: list[RivalChoice]
    pages: list[str] = []
    answers: list[RivalAnswer] = []


def _list_rival_pages(state: GradingState, page_id: str) -> list[Rival]:
    if not (conflict := state.page_assigner.page_conflicts.get(page_id)):
        return []
    examinee, page_number, pages = conflict

    def create_choice(label: str, chosen_id: str, other_reply: str) -> RivalChoice:
        reply = f"{examinee.id} page {page_number}"
        return RivalChoice(
            label, [(page.id, reply if page.id == chosen_id else other_reply) for page in pages]
        )

    others = "the others" if len(pages) > 2 else "the other"
    return [
        Rival(
            page.source,
            [
                create_choice(
                    f"Mark this one, and leave {others} out", page.id, DecisionKeyword.WITHDRAW
                ),
                create_choice(
                    f"Mark this one, and keep {others} as extra paper",
                    page.id,
                    f"{examinee.id} extra",
                ),
            ],
            [page.id],
        )
        for page in pages
    ]


def _list_answers(sheet: IssuedSheet, texts: dict[str, str]) -> list[RivalAnswer]:
    """Return each of `texts` beside its key on `sheet`."""
    answers = []
    for problem in sheet.version.problems:
        grader = Autograder(problem, texts)
        for part in problem.parts:
            kind, text = get_answer_kind(part), texts.get(part.label, "")
            answers.append(
                RivalAnswer(
                    part.label,
                    "on the scan" if text.startswith(SCAN_ANSWER_PREFIX) else text,
                    kind.format_short_key(part) if kind.is_autograded else "",
                    bool(text) and kind.is_autograded and grader.is_answer_accepted(part),
                )
            )
    return answers


def _list_rival_attempts(
    resolved: ResolvedSubmission, attempts: Sequence[SheetAttempt], ref: str
) -> list[Rival]:
    all_sets = [answer_set for attempt in attempts for answer_set in attempt.answer_sets]
    rivals = []
    for number, attempt in enumerate(attempts, 1):
        sheet = resolved.sheet if resolved.sheet in attempt.sheets else attempt.sheets[0]
        origins = (describe_origin(answer_set, all_sets) for answer_set in attempt.answer_sets)
        answers = merge_answer_sets(attempt.answer_sets)
        rivals.append(
            Rival(
                f"{number}: {' and '.join(origins)} (sheet {sheet.code})",
                [RivalChoice(f"Mark attempt {number}", [(ref, str(number))])],
                [
                    page.page_id
                    for answer_set in attempt.answer_sets
                    for page in answer_set.attributed.submission.assigned_pages
                ],
                _list_answers(
                    sheet, {label: merged.cell.text for label, merged in answers.items()}
                ),
            )
        )
    return rivals


def _list_rival_sheets(
    state: GradingState, resolved: ResolvedSubmission, review_item: ReviewItem
) -> list[Rival]:
    owners = [resolved.examinee, resolved.sheet.examinee]
    sheets = (
        sheet
        for code in review_item.choices
        if code != DecisionKeyword.WITHDRAW
        for sheet in state.resolver.find_sheets_by_code(code, owners)[:1]
    )
    return [
        Rival(
            f"Sheet {sheet.code}, of {sheet.owner_name}, from build {sheet.source.build_code}",
            [
                RivalChoice(
                    f"Mark against {sheet.code}", [(review_item.exported_row.ref, sheet.code)]
                )
            ],
            answers=_list_answers(sheet, resolved.answer_texts),
        )
        for sheet in sheets
    ]


def _align_answers(rivals: Sequence[Rival]) -> None:
    """Give every rival the same labels in the same order, and flag the rows that differ."""
    answers_by_rival = [{answer.label: answer for answer in rival.answers} for rival in rivals]
    labels = sorted(set[str]().union(*answers_by_rival), key=compute_label_sort_key)
    for rival, answers in zip(rivals, answers_by_rival, strict=True):
        rival.answers = [
            answers.get(label) or RivalAnswer(label, "", "", False) for label in labels
        ]
    for row in zip(*(rival.answers for rival in rivals), strict=True):
        is_different = len({(normalize_answer(cell.answer), cell.key) for cell in row}) > 1
        for cell in row:
            cell.is_different = is_different


def list_rivals(session: GradingSession, ref: str) -> list[Rival]:
    """Return the alternatives of the review item `ref`, or an empty list if it has none."""
    with session.open_gradebook() as (_, state):
        review_item = next(
            (item for item in state.list_review_items() if item.exported_row.ref == ref), None
        )
        if review_item and review_item.kind is ReviewItemKind.PAGE:
            return _list_rival_pages(state, review_item.target_hash)
        resolved = next(
            (
                candidate
                for candidate in state.resolver.by_examinee.values()
                if review_item in candidate.review_items
            ),
            None,
        )
        if not (review_item and resolved):
            return []
        if review_item.kind is ReviewItemKind.ATTEMPT:
            attempts = resolved.rival_attempts[review_item.target_hash]
            rivals = _list_rival_attempts(resolved, attempts, ref)
        else:
            rivals = _list_rival_sheets(state, resolved, review_item)
        _align_answers(rivals)
        return rivals
