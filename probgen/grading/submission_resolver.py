"""Resolves each student's sheet and answers from the contents of the gradebook."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache, partial

from probgen.errors import format_list
from probgen.grading.decisions import (
    AnswerCorrection,
    AttemptDecision,
    Decision,
    FitDecision,
    GradeDecision,
    PaperDecision,
    ReviewDecision,
    ScanTranscription,
    SheetDecision,
)
from probgen.grading.gradebook import Gradebook
from probgen.grading.matching.attempts import (
    AnswerCell,
    AnswerSet,
    AttributedSubmission,
    MergedAnswer,
    SheetAttempt,
    build_answer_sets,
    group_into_attempts,
    merge_answer_sets,
)
from probgen.grading.matching.class_fit import UncodedSubmission, find_sheet_mismatch
from probgen.grading.matching.conflict_descriptions import describe_differences, describe_origin
from probgen.grading.matching.papers import PaperIndex, PaperSelection, get_paper_selection
from probgen.grading.matching.sheet_index import Examinee, IssuedSheet, SheetIndex
from probgen.grading.matching.sheet_matcher import (
    SheetMatch,
    SheetMatcher,
    find_best_fitting_sheets,
)
from probgen.grading.matching.sheet_selection import SheetSelection, select_sheet
from probgen.grading.matching.submission_index import SubmissionIndex
from probgen.grading.resolved_submission import ResolvedSubmission
from probgen.grading.rubrics.part_rules import NO_RULES, ClassRules, PartRules, build_class_rules
from probgen.model.codes import compute_hash_code
from probgen.model.grading import (
    BY_CODE,
    UNASSIGNED_REVIEW_KINDS,
    DecisionKeyword,
    PaperCandidate,
    ReviewItem,
    ReviewItemKind,
    StudentResult,
    Submission,
    SubmissionBatch,
)
from probgen.model.rubrics import PartKey
from probgen.model.scans import ScannedPage

CLASS_ID = "class"
"""The `id` of a review item about the whole class in to-mark.csv."""
UNKNOWN_PAPER_REASON = "it is not known which paper was handed out"
CLASS_MISMATCH_REASON = "the answers of the class do not fit its sheets"


class SubmissionResolver:
    """Merges each student's submissions, and selects the sheet to grade them against."""

    @classmethod
    def from_gradebook(cls, sheet_index: SheetIndex, gradebook: Gradebook) -> "SubmissionResolver":
        """Return a resolver for the batches, decisions and pages of `gradebook`."""
        return cls(
            sheet_index,
            gradebook.batches,
            gradebook.decisions,
            gradebook.pages,
            gradebook.lost_page_ids,
            build_class_rules(gradebook.part_changes, gradebook.list_marking_snapshots()),
        )

    def __init__(
        self,
        sheet_index: SheetIndex,
        batches: Sequence[SubmissionBatch],
        decisions: Sequence[Decision],
        pages: Sequence[ScannedPage] = (),
        lost_page_ids: Collection[str] = (),
        class_rules: ClassRules | None = None,
    ) -> None:
        self.class_rules = dict(class_rules or {})
        """The rules by part. Every resolved submission refers to this dict."""
        self.sheet_index, self.batches = sheet_index, batches
        self._decisions = decisions
        self.paper_index = PaperIndex(sheet_index)
        self.paper_selection = get_paper_selection(batches, decisions)
        self.sheet_matcher = SheetMatcher(sheet_index.sheets.values())
        self.submission_index = SubmissionIndex(
            sheet_index, self.sheet_matcher, batches, decisions, pages, lost_page_ids
        )
        self.find_examinee = self.submission_index.find_examinee
        self.withdrawal_review_items: list[ReviewItem] = []
        self.by_examinee = self._resolve_all_submissions(decisions)
        self._fit_review_item = self._hold_mismatched_submissions(decisions)

    def _resolve_all_submissions(
        self, decisions: Sequence[Decision]
    ) -> dict[Examinee, ResolvedSubmission]:
        """Resolve each examinee who has answers or decisions, in roster order."""
        histories = self.submission_index.histories
        decisions_by_examinee = self._group_decisions_by_examinee(decisions)
        order = {examinee: index for index, examinee in enumerate(self.sheet_index.examinees)}
        examinees = sorted(
            {**histories, **decisions_by_examinee},
            key=lambda examinee: order.get(examinee, len(order)),
        )
        submissions = (
            self.resolve_submission(
                examinee, histories.get(examinee, ()), decisions_by_examinee[examinee]
            )
            for examinee in examinees
        )
        return {resolved.examinee: resolved for resolved in submissions if resolved}

    def _hold_mismatched_submissions(self, decisions: Sequence[Decision]) -> ReviewItem | None:
        """Hold the submissions that as a group fit no sheet; return the review item, or None."""
        target_hash = compute_hash_code(self.paper_selection.build_code, length=12)
        fit_decisions = [
            decision
            for decision in decisions
            if isinstance(decision, FitDecision) and decision.resolution
        ]
        last_decision = next(
            (
                decision
                for decision in reversed(fit_decisions)
                if decision.target_hash == target_hash
            ),
            None,
        )
        confirmed_batch = (
            last_decision.batch
            if last_decision and last_decision.resolution is DecisionKeyword.CONFIRM
            else 0
        )
        submissions = [
            UncodedSubmission(
                examinee,
                resolved.source_file,
                resolved.sheet,
                [
                    sheet
                    for sheet in dict.fromkeys(resolved.candidates)
                    if sheet.examinee is resolved.sheet.examinee
                    and self.paper_selection.build_code
                    and not sheet.is_equivalent(resolved.sheet)
                ],
                resolved.answer_texts,
            )
            for examinee, resolved in self.by_examinee.items()
            if resolved.uncoded_batch_number > confirmed_batch
            and not (resolved.hold_reason or resolved.matches)
        ]
        mismatch = find_sheet_mismatch(submissions, len(self.sheet_index.examinees))
        for examinee in mismatch.examinees:
            _hold_for_class_mismatch(self.by_examinee[examinee])
        make_review_item = partial(
            ReviewItem,
            student=CLASS_ID,
            kind=ReviewItemKind.FIT,
            target_hash=target_hash,
            revision=len(fit_decisions),
        )
        if mismatch.examinees:
            return make_review_item(
                description=mismatch.reason,
                instructions=(
                    "Check that they are for this exam and paper, and that their columns have the "
                    f'right labels. Type "{DecisionKeyword.CONFIRM}" to mark them as they are.'
                ),
                choices=(DecisionKeyword.CONFIRM,),
            )
        if confirmed_batch:
            return make_review_item(
                description="You confirmed answers that fit few sheets.",
                instructions=f'Type "{DecisionKeyword.UNDO}" to hold them again.',
                choices=(DecisionKeyword.UNDO,),
                reply=DecisionKeyword.CONFIRM.value,
            )
        return None

    def get_part_rules(self, key: PartKey) -> PartRules:
        """Return the rubric edits and class-wide actions on the part `key`."""
        return self.class_rules.get(key, NO_RULES)

    def list_candidate_papers(self) -> list[PaperCandidate]:
        """Return the papers that may have been administered, newest first."""
        return self.paper_index.list_candidate_papers(self.paper_selection.build_code)

    def list_class_review_items(self) -> list[ReviewItem]:
        """Return the class-wide review items, including a resolved `paper` item."""
        review_items, selection = [], self.paper_selection
        is_paper_pending = any(
            resolved.hold_reason == UNKNOWN_PAPER_REASON for resolved in self.by_examinee.values()
        )
        if (is_paper_pending or selection.build_code) and (options := self.list_candidate_papers()):
            option_lines = "\n".join(
                f"{option.code}: {option.label}. {option.details}" for option in options
            )
            review_items.append(
                ReviewItem(
                    student=CLASS_ID,
                    kind=ReviewItemKind.PAPER,
                    target_hash="",
                    description="Which paper was handed out?",
                    instructions=(
                        f"Type its code.\n{option_lines}\n{BY_CODE}: Several were, and the code in "
                        "each row is the one printed on that student's sheet."
                    ),
                    choices=(*(option.code for option in options), BY_CODE),
                    reply=selection.build_code,
                    revision=selection.revision,
                )
            )
        if self._fit_review_item:
            review_items.append(self._fit_review_item)
        return review_items

    def find_submission(self, student: str) -> ResolvedSubmission | None:
        """Return the submission of `student`, or None if the student is unknown.

        A student who has a sheet but no answers gets an empty submission, so that it can be graded.
        """
        if not (examinee := self.submission_index.find_grade_owner(student)):
            return None
        return self.by_examinee.get(examinee) or self.resolve_submission(examinee, allow_empty=True)

    def _group_decisions_by_examinee(
        self, decisions: Sequence[Decision]
    ) -> defaultdict[Examinee, list[Decision]]:
        groups = defaultdict[Examinee, list[Decision]](list)
        find_examinee = cache(self.submission_index.find_grade_owner)
        for decision in decisions:
            if isinstance(decision, ReviewDecision) and decision.kind in UNASSIGNED_REVIEW_KINDS:
                continue
            if examinee := find_examinee(decision.key or decision.student):
                groups[examinee].append(decision)
        return groups

    def refresh_submissions(
        self, examinees: Iterable[Examinee], decisions: Sequence[Decision]
    ) -> dict[Examinee, set[str] | None]:
        """Update the submissions of `examinees` to `decisions`.

        Return for each examinee the labels whose grades changed, or None if another decision
        changed, so that the submission was resolved again.
        """
        self._decisions = decisions
        decisions_by_examinee = self._group_decisions_by_examinee(decisions)
        changed_labels: dict[Examinee, set[str] | None] = {}
        for examinee in examinees:
            previous, current = self.by_examinee[examinee], decisions_by_examinee[examinee]
            changed_labels[examinee] = _find_regraded_labels(previous, current)
            if changed_labels[examinee] is not None:
                previous.decisions = current
                continue
            history = self.submission_index.histories.get(examinee, ())
            resolved = self.resolve_submission(examinee, history, current) or previous
            if previous.hold_reason == CLASS_MISMATCH_REASON:
                _hold_for_class_mismatch(resolved)
            self.by_examinee[examinee] = resolved
        return changed_labels

    def list_review_items(self, student_results: Iterable[StudentResult]) -> list[ReviewItem]:
        """Return all review items: class-wide, then on attribution, then per student."""
        student_items = (
            review_item for result in student_results for review_item in result.review_items
        )
        return [
            *self.list_class_review_items(),
            *self.submission_index.list_review_items(),
            *self.withdrawal_review_items,
            *student_items,
        ]

    def describe_excluded_submissions(self) -> Iterator[str]:
        """Yield a message for each submission that is unresolved or empty."""
        for review_item in self.submission_index.list_review_items():
            if (
                not review_item.reply
                and review_item.target_hash not in self.submission_index.rename_target_hashes
            ):
                yield review_item.text
        for examinee, submission in self.submission_index.empty_submissions.items():
            if examinee not in self.by_examinee:
                source = submission.source_description
                yield f"{source}: it holds no answers, so {examinee} has no script."

    def iter_absent_examinees(self) -> Iterator[Examinee]:
        """Yield the examinees of the newest record who have no submission."""
        present_examinees = {
            *self.by_examinee,
            *self.submission_index.pending_examinees,
            *(
                resolved.sheet.examinee
                for resolved in self.by_examinee.values()
                if not resolved.sheet.examinee.name
            ),
        }
        current_examinees = [
            candidate
            for candidate in self.sheet_index.examinees
            if self.sheet_index.newest_source.record_hash in candidate.record_hashes
        ]
        has_roster = any(examinee.name for examinee in current_examinees)
        return (
            candidate
            for candidate in current_examinees
            if candidate not in present_examinees and (candidate.name or not has_roster)
        )

    def resolve_submission(
        self,
        examinee: Examinee,
        history: Sequence[AttributedSubmission] = (),
        decisions: Sequence[Decision] = (),
        *,
        allow_empty: bool = False,
    ) -> ResolvedSubmission | None:
        """Resolve the examinee's sheet and answers, or return None if nothing can be graded.

        If `allow_empty`, an examinee who has a sheet needs neither answers nor decisions.
        """
        withdrawal = _find_withdrawal(decisions)
        revision = len(decisions)
        if withdrawal:
            withdrawn = {
                attributed.submission.content_key
                for attributed in history
                if attributed.batch.number <= withdrawal.batch
            }
            history = [
                attributed
                for attributed in history
                if attributed.submission.content_key not in withdrawn
            ]
            decisions = decisions[decisions.index(withdrawal) + 1 :]
        names = (
            attributed.attribution.name
            for attributed in reversed(history)
            if attributed.attribution.name != examinee.id
        )
        resolved = ResolvedSubmission(
            examinee,
            examinee.name or next(filter(None, names), ""),
            decisions,
            class_rules=self.class_rules,
        )
        attempts = group_into_attempts(build_answer_sets(history))
        has_decisions = any(not decision.is_undo for decision in decisions)
        if not attempts and not (examinee.sheets and (allow_empty or has_decisions)):
            if withdrawal:
                self.withdrawal_review_items.append(_create_withdrawal_item(resolved, revision))
            return None
        attempt = self._select_attempt(resolved, attempts or [SheetAttempt(examinee.sheets)])
        # The choice among several attempts already determines the sheet.
        candidates = attempt.sheets if len(attempts) > 1 else attempt.list_candidates()
        self._resolve_sheet(resolved, attempt, candidates)
        resolved.list_selections_since = cache(
            partial(self._list_selections_since, resolved, candidates, attempt.answer_sets)
        )
        resolved.candidates = [
            *resolved.sheets,
            *candidates,
            *(sheet for other in attempts for sheet in other.sheets),
            *examinee.sheets[-1:],
        ]
        resolved.attempted_sheets = [
            resolved.sheet if len(other.sheets) > 1 and other is attempt else other.sheets[0]
            for other in attempts
            if len(other.sheets) == 1 or not resolved.hold_reason
        ]
        if len(attempts) > 1 and not resolved.review_items[0].reply:
            resolved.ambiguous_labels = set(resolved.sheet.parts)
        return resolved

    def _select_attempt(
        self, resolved: ResolvedSubmission, attempts: list[SheetAttempt]
    ) -> SheetAttempt:
        attempt = attempts[0]
        if len(attempts) > 1:
            answer_sets = [
                answer_set for candidate in attempts for answer_set in candidate.answer_sets
            ]
            descriptions = [
                f"sheet {candidate.sheets[0].metadata.build}, in "
                + " and ".join(
                    describe_origin(answer_set, answer_sets) for answer_set in candidate.answer_sets
                )
                for candidate in attempts
            ]
            index = self._add_attempt_review_item(
                resolved, attempts, descriptions, "Several sheets are answered"
            )
            attempt = attempts[index or 0]
        resolved.answers = merge_answer_sets(attempt.answer_sets)
        disputed_sets = {
            answer_set for answer in resolved.answers.values() for answer_set, _ in answer.conflicts
        }
        if conflicting_sets := [
            answer_set for answer_set in attempt.answer_sets if answer_set in disputed_sets
        ]:
            descriptions = [
                f"{describe_origin(answer_set, conflicting_sets)} "
                f"({describe_differences(answer_set, conflicting_sets)})"
                for answer_set in conflicting_sets
            ]
            cause = "These give different answers"
            if resolved.examinee.roster_version and not resolved.examinee.name:
                cause = "These give different answers, so if several sat this version, name each"
            rivals = [SheetAttempt(attempt.sheets, [answer_set]) for answer_set in conflicting_sets]
            index = self._add_attempt_review_item(resolved, rivals, descriptions, cause)
            if index is not None:
                resolved.answers = merge_answer_sets(attempt.answer_sets, conflicting_sets[index])
        for answer_set in attempt.answer_sets:
            if answer_set.attributed.submission.assigned_pages:
                _apply_scanned_answers(resolved, answer_set.attributed.submission)
        _apply_corrected_answers(resolved)
        return attempt

    def _add_attempt_review_item(
        self,
        resolved: ResolvedSubmission,
        attempts: list[SheetAttempt],
        descriptions: list[str],
        cause: str,
    ) -> int | None:
        """Add an `attempt` review item, and return the selected index, or None if unresolved."""
        target_hash = compute_hash_code(
            [attempt.answer_sets[0].origin for attempt in attempts], length=12
        )
        resolved.rival_attempts[target_hash] = attempts
        decision = resolved.register_target_and_find_decision(AttemptDecision, target_hash)
        numbers = range(1, len(descriptions) + 1)
        selected_number = next(
            (number for number in numbers if decision and decision.resolution == number), None
        )
        options = "; ".join(f"{number}: {text}" for number, text in enumerate(descriptions, 1))
        resolved.add_review_item(
            ReviewItemKind.ATTEMPT,
            description=f"{cause}. {options}.",
            instructions="Type the number of the one to mark.",
            choices=tuple(map(str, numbers)),
            reply=str(selected_number or ""),
        )
        return selected_number - 1 if selected_number else None

    def _resolve_sheet(
        self, resolved: ResolvedSubmission, attempt: SheetAttempt, candidates: list[IssuedSheet]
    ) -> None:
        texts, answer_sets = resolved.answer_texts, attempt.answer_sets
        if (
            any(answer_set.is_contradicted for answer_set in answer_sets)
            and len(attempt.sheets) > 1
        ):
            sheets, ambiguity = SheetSelection(attempt.sheets, "contradicted")
        else:
            sheets, ambiguity = self._select_sheet(
                resolved, candidates, answer_sets, self.paper_selection
            )
        decision = resolved.register_target_and_find_decision(
            SheetDecision,
            compute_hash_code(answer_sets[0].origin, length=12) if answer_sets else "",
        )
        selected_code = decision.code if decision else ""
        named_sheets = self.find_sheets_by_code(
            selected_code, [resolved.examinee, sheets[0].examinee]
        )
        resolved.is_sheet_confirmed = bool(named_sheets)
        resolved.sheets = find_best_fitting_sheets(named_sheets, texts)[:1] or sheets
        if ambiguity == "no-reply" and not named_sheets:
            resolved.hold_reason = UNKNOWN_PAPER_REASON
            return
        if (
            answer_sets
            and not named_sheets
            and not any(answer_set.has_printed_code for answer_set in answer_sets)
        ):
            resolved.uncoded_batch_number = answer_sets[0].origin[0]
            resolved.source_file = answer_sets[0].attributed.submission.file
        first_sheet, *other_sheets = resolved.sheets
        differences = {
            label for sheet in other_sheets for label in first_sheet.list_differences(sheet)
        }
        resolved.ambiguous_labels = differences & first_sheet.parts.keys()
        if not differences:
            resolved.sheets = [first_sheet]
        resolved.matches = self.sheet_matcher.find_matches(first_sheet, texts)

        causes = [describe_match(match) for match in resolved.matches]
        if len(resolved.sheets) > 1 and ambiguity == "contradicted":
            causes.append(
                f"Sheet {first_sheet.code} was expected, but this work points to another."
            )
        elif len(resolved.sheets) > 1:
            causes.append("The answers do not show which sheet was sat.")
        if causes or named_sheets:
            choices = dict.fromkeys(
                [
                    *resolved.sheets,
                    *sheets,
                    *(sheet_match.sheet for sheet_match in resolved.matches),
                ]
            )
            codes = format_list(
                (_describe_sheet(sheet, resolved.examinee) for sheet in choices), 20
            )
            resolved.add_review_item(
                ReviewItemKind.SHEET,
                description=" ".join(causes),
                instructions=(
                    f"Type the code of the sheet to mark it against: {codes}; "
                    f'or "{DecisionKeyword.WITHDRAW}".'
                ),
                choices=(*(sheet.code for sheet in choices), DecisionKeyword.WITHDRAW),
                reply=selected_code if named_sheets else "",
            )

    def find_sheets_by_code(self, code: str, examinees: Sequence[Examinee]) -> list[IssuedSheet]:
        """Return the sheets with `code` for the first of `examinees` that has any.

        Otherwise return all sheets with `code` if there is exactly one, or else an empty list.
        """
        sheets = self.sheet_index.find_sheets_by_code(code)
        sheets_per_examinee = (
            [sheet for sheet in sheets if sheet.examinee is examinee] for examinee in examinees
        )
        return next(filter(None, sheets_per_examinee), sheets if len(sheets) == 1 else [])

    def _list_selections_since(
        self,
        resolved: ResolvedSubmission,
        candidates: list[IssuedSheet],
        answer_sets: list[AnswerSet],
        batch_number: int,
        decision: Decision | None,
    ) -> list[list[IssuedSheet]]:
        """Return the candidate sheets when a grade was entered, and after each later selection.

        The grade is `decision`, or if that is None, a cell of the batch `batch_number`.
        """
        decisions, examinee_decisions = self._decisions, set(resolved.decisions)
        events: list[tuple[tuple[int, int], SubmissionBatch | Decision]] = [
            ((batch.number, -1), batch) for batch in self.batches if batch.build
        ]
        events += [
            ((selection_decision.batch, index), selection_decision)
            for index, selection_decision in enumerate(decisions)
            if isinstance(selection_decision, PaperDecision | SheetDecision)
            and selection_decision.resolution
            if isinstance(selection_decision, PaperDecision)
            or selection_decision in examinee_decisions
        ]
        events.sort(key=lambda event: event[0])
        position = (batch_number, decisions.index(decision) if decision else -1)
        earlier_count = sum(event_position <= position for event_position, _ in events)
        selections = []
        for count in range(earlier_count, len(events) + 1):
            batches = [event for _, event in events[:count] if isinstance(event, SubmissionBatch)]
            selection_decisions = [
                event for _, event in events[:count] if not isinstance(event, SubmissionBatch)
            ]
            code = next(
                (
                    selection_decision.code
                    for selection_decision in reversed(selection_decisions)
                    if isinstance(selection_decision, SheetDecision)
                ),
                "",
            )
            named_sheets = self.find_sheets_by_code(
                code, [resolved.examinee, resolved.sheet.examinee]
            )
            paper_selection = get_paper_selection(batches, selection_decisions)
            selection = self._select_sheet(resolved, candidates, answer_sets, paper_selection)
            selections.append(
                find_best_fitting_sheets(named_sheets, resolved.answer_texts)[:1]
                or selection.sheets
            )
        return selections

    def _select_sheet(
        self,
        resolved: ResolvedSubmission,
        candidates: list[IssuedSheet],
        answer_sets: list[AnswerSet],
        paper_selection: PaperSelection,
    ) -> SheetSelection:
        if not paper_selection.build_code:
            paper_selection = PaperSelection(resolved.migrated_build_code)
        paper = self.paper_index.get_paper(paper_selection.build_code)
        return select_sheet(candidates, resolved.answer_texts, answer_sets, paper_selection, paper)


def _find_regraded_labels(
    resolved: ResolvedSubmission, decisions: Sequence[Decision]
) -> set[str] | None:
    """Return the labels on which `decisions` differ from those of `resolved`, if only in grades."""
    shorter, longer = sorted((list(resolved.decisions), list(decisions)), key=len)
    changed = longer[len(shorter) :]
    is_grading_only = (
        not resolved.hold_reason
        and longer[: len(shorter)] == shorter
        and all(isinstance(decision, GradeDecision) for decision in changed)
    )
    return {decision.label for decision in changed} if is_grading_only else None


def _find_withdrawal(decisions: Sequence[Decision]) -> SheetDecision | None:
    """Return the latest withdrawal in `decisions`, or None if there is none or it is undone."""
    for decision in reversed(decisions):
        if isinstance(decision, SheetDecision) and (decision.is_withdrawal or decision.is_undo):
            return decision if decision.is_withdrawal else None
    return None


def _create_withdrawal_item(resolved: ResolvedSubmission, revision: int) -> ReviewItem:
    """Return the resolved review item through which a withdrawal can be undone."""
    return ReviewItem(
        student=resolved.examinee.id,
        name=resolved.name,
        kind=ReviewItemKind.SHEET,
        target_hash="",
        description="You have set this script aside.",
        instructions=f'Type "{DecisionKeyword.UNDO}" to bring it back.',
        choices=(DecisionKeyword.UNDO,),
        reply=DecisionKeyword.WITHDRAW.value,
        key=resolved.decision_key,
        revision=revision,
    )


def _apply_scanned_answers(resolved: ResolvedSubmission, submission: Submission) -> None:
    """Record the scanned pages, replacing OCR text with any that the instructor confirmed."""
    resolved.assigned_pages = submission.assigned_pages
    confirmed = {
        (decision.label, decision.page_id): decision.text
        for decision in resolved.decisions
        if isinstance(decision, ScanTranscription)
    }
    for label, (page_id, ocr_warning) in submission.scanned.items():
        resolved.page_ids[label], answer = page_id, resolved.answers[label]
        if confirmed_text := confirmed.get((label, page_id)):
            if not answer.is_typed:
                resolved.answers[label] = MergedAnswer(
                    AnswerCell(confirmed_text, answer.cell.batch_number), is_typed=False
                )
        elif not answer.is_typed and answer.cell.text == submission.answers[label]:
            resolved.unconfirmed_ocr[label] = ocr_warning


def _apply_corrected_answers(resolved: ResolvedSubmission) -> None:
    """Apply each correction from to-mark.csv whose original answer is unchanged."""
    for decision in resolved.decisions:
        answer = resolved.answers.get(decision.label)
        if (
            isinstance(decision, AnswerCorrection)
            and answer
            and answer.cell.text == decision.answer
        ):
            cell = answer.cell._replace(text=decision.text)
            resolved.answers[decision.label] = answer._replace(cell=cell)


def _describe_owner(sheet: IssuedSheet) -> str:
    examinee = sheet.examinee
    return f"the sheet of {examinee}" if examinee.name else f"version {examinee.id}"


def describe_match(match: SheetMatch) -> str:
    """Return the message that some answers fit the sheet of `match`."""
    return (
        f"The answers to {format_list(match.labels, 6)} fit {_describe_owner(match.sheet)}, "
        "and not this one."
    )


def _hold_for_class_mismatch(resolved: ResolvedSubmission) -> None:
    """Hold `resolved`, and drop its `sheet` review item in favour of the class-wide one."""
    resolved.hold_reason = CLASS_MISMATCH_REASON
    resolved.review_items = [
        review_item
        for review_item in resolved.review_items
        if review_item.kind is not ReviewItemKind.SHEET
    ]


def _describe_sheet(sheet: IssuedSheet, examinee: Examinee) -> str:
    if sheet.examinee is not examinee:
        return f"{sheet.code} ({_describe_owner(sheet)})"
    return f"{sheet.code} (their own, from build {sheet.source.build_code})"
