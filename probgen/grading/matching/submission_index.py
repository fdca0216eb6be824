"""Groups all submissions by student, and creates review items for the unresolved ones."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from probgen.grading.decisions import Decision, StudentDecision
from probgen.grading.matching.attempts import AttributedSubmission
from probgen.grading.matching.page_assignment import PageAssigner
from probgen.grading.matching.renamed_submitters import find_renamed_submitters
from probgen.grading.matching.sheet_index import Examinee, SheetIndex
from probgen.grading.matching.sheet_matcher import SheetMatcher, is_better_fit
from probgen.grading.matching.student_resolver import (
    StudentResolver,
    SubmissionAttribution,
    UnresolvedSubmissionError,
)
from probgen.model.codes import compute_hash_code
from probgen.model.grading import (
    DecisionKeyword,
    ReviewItem,
    ReviewItemKind,
    Submission,
    SubmissionBatch,
)
from probgen.model.name_matching import compute_name_key
from probgen.model.scans import PAGE_KEY_PREFIX, ScannedPage

EMPTY_SUBMISSION = Submission(file="", answers={})


class _UnresolvedSubmission(NamedTuple):
    """A submission that could not be attributed, with the reason."""

    batch: SubmissionBatch
    submission: Submission
    target_hash: str
    error: UnresolvedSubmissionError


class SubmissionIndex:
    """The gradebook's submissions and scanned pages, grouped by examinee."""

    def __init__(
        self,
        sheet_index: SheetIndex,
        sheet_matcher: SheetMatcher,
        batches: Sequence[SubmissionBatch],
        decisions: Sequence[Decision],
        pages: Sequence[ScannedPage],
        lost_page_ids: Collection[str],
    ) -> None:
        self.sheet_index = sheet_index
        self.sheet_matcher = sheet_matcher
        self.student_resolver = StudentResolver(sheet_index)
        self.histories = defaultdict[Examinee, list[AttributedSubmission]](list)
        self.review_items: dict[str, ReviewItem] = {}
        self.rename_target_hashes: set[str] = set()
        """The targets of the review items on corrected names, which do not block grading."""
        self.empty_submissions: dict[Examinee, Submission] = {}
        self.page_assigner = PageAssigner(
            self.student_resolver, batches, pages, decisions, lost_page_ids
        )
        self.pending_examinees = set(self.page_assigner.pending_examinees)
        """The examinees who have a submission that could not be resolved."""
        self._student_decisions = {
            decision.target_hash: decision
            for decision in decisions
            if isinstance(decision, StudentDecision) and decision.resolution
        }
        self._by_name: dict[str, Examinee] = {}
        self._renamed_examinees: dict[Examinee, Examinee] = {}
        """Maps the examinee of a former name to the examinee of the corrected name."""
        self._unresolved: list[_UnresolvedSubmission] = []
        self._build_histories(batches)

    def _build_histories(self, batches: Sequence[SubmissionBatch]) -> None:
        """Attribute every submission and scanned page, and fill `histories` in batch order."""
        submissions = [
            attributed for batch in batches for attributed in self._attribute_batch(batch)
        ]
        submissions = self._merge_renamed_submitters(self._split_shared_versions(submissions))
        # A row that is resubmitted under another id has had its id corrected.
        latest_by_content = {
            attributed.submission.content_key: attributed for attributed in submissions
        }
        for unresolved in self._unresolved:
            resubmission = latest_by_content.get(unresolved.submission.content_key)
            if resubmission and resubmission.batch.number > unresolved.batch.number:
                continue
            if attributed := self._attribute_to_unnamed_version(unresolved):
                submissions.append(attributed)
                continue
            _, submission, target_hash, error = unresolved
            self._add_review_item(submission, target_hash, str(error))
            if error.submitter:
                self.pending_examinees.add(error.submitter)
        submissions += self.page_assigner.iter_submissions()
        for attributed in sorted(submissions, key=lambda attributed: attributed.batch.number):
            latest = latest_by_content.get(attributed.submission.content_key, attributed)
            if not _is_reattributed(attributed, latest):
                self.histories[attributed.attribution.submitter].append(attributed)

    def _attribute_to_unnamed_version(
        self, unresolved: _UnresolvedSubmission
    ) -> AttributedSubmission | None:
        """Return `unresolved` attributed to the unnamed version with its name, or None."""
        batch, submission, target_hash, error = unresolved
        if error.submitter or submission.code or target_hash in self._student_decisions:
            return None
        examinees = filter(None, map(self.find_examinee, submission.names))
        examinee = next((examinee for examinee in examinees if not examinee.name), None)
        if not examinee or not examinee.sheets:
            return None
        attribution = SubmissionAttribution(examinee, examinee.sheets, has_code=False, name="")
        return AttributedSubmission(batch, submission, attribution)

    def find_examinee(self, student: str) -> Examinee | None:
        """Return the examinee for a page key, sheet key, id or name, or None."""
        if student.startswith(PAGE_KEY_PREFIX):
            return self.page_assigner.examinees_by_page.get(student.removeprefix(PAGE_KEY_PREFIX))
        return self.student_resolver.find_examinee(student) or self._by_name.get(
            compute_name_key(student)
        )

    def find_grade_owner(self, student: str) -> Examinee | None:
        """Return the examinee to whom the grades given to `student` belong, or None."""
        examinee = self.find_examinee(student)
        return self._renamed_examinees.get(examinee, examinee) if examinee else None

    def list_review_items(self) -> list[ReviewItem]:
        """Return the review items about pages, then those about submissions."""
        return [*self.page_assigner.review_items.values(), *self.review_items.values()]

    def _attribute_batch(self, batch: SubmissionBatch) -> Iterator[AttributedSubmission]:
        identity_counts = Counter(
            entry.sender_key for entry in batch.submissions if not entry.is_empty
        )
        submitter_counts = Counter(
            self._find_submitter(entry, batch) for entry in batch.submissions if not entry.is_empty
        )
        edited_files = self._find_files_with_edited_codes(batch)
        for submission in batch.submissions:
            # The target hash survives a correction, unless only the answers identify the row.
            is_duplicate = identity_counts[submission.sender_key] > 1
            is_identified = any(submission.sender_key[1:]) and not is_duplicate
            target_hash = compute_hash_code(
                submission.sender_key, () if is_identified else submission.answers, length=12
            )
            decision = self._student_decisions.get(target_hash)
            try:
                if decision and not decision.is_undo:
                    self._add_review_item(submission, target_hash, "you have said whose it is")
                    attribution = self._attribute_from_decision(submission, decision)
                else:
                    attribution = self.student_resolver.attribute_submission(
                        submission, batch.record_hashes
                    )
                    if submitter_counts[attribution.submitter] > 1:
                        self._validate_duplicate_id_submission(submission, attribution)
            except UnresolvedSubmissionError as error:
                if not submission.is_empty:
                    self._unresolved.append(
                        _UnresolvedSubmission(batch, submission, target_hash, error)
                    )
                continue
            if not submission.is_empty:
                yield AttributedSubmission(
                    batch, submission, attribution, submission.directory_and_file in edited_files
                )
            elif not submission.is_typed_by_teacher:
                self.empty_submissions[attribution.submitter] = submission

    def _find_files_with_edited_codes(self, batch: SubmissionBatch) -> set[tuple[str, str]]:
        """Return the paths of the tables whose codes cannot all be from one build's grid."""
        agreeing = defaultdict[tuple[str, str], set[str]](set)
        conflicting = defaultdict[tuple[str, str], set[str]](set)
        for submission in batch.submissions:
            if not submission.code:
                continue
            sheets = self.sheet_index.find_sheets_by_code(submission.code)
            record_hashes = {record_hash for sheet in sheets for record_hash in sheet.record_hashes}
            agreeing[submission.directory_and_file] |= record_hashes
            conflicting[submission.directory_and_file] |= {
                record_hash
                for coded_sheet in sheets
                for record_hash in coded_sheet.examinee.record_hashes
            } - record_hashes
        return {
            path for path, record_hashes in agreeing.items() if record_hashes <= conflicting[path]
        }

    def _find_submitter(self, submission: Submission, batch: SubmissionBatch) -> Examinee | None:
        try:
            return self.student_resolver.attribute_submission(
                submission, batch.record_hashes
            ).submitter
        except UnresolvedSubmissionError:
            return None

    def _validate_duplicate_id_submission(
        self, submission: Submission, attribution: SubmissionAttribution
    ) -> None:
        """Raise UnresolvedSubmissionError if `submission` fits another student's sheet."""
        answers = submission.answers
        for match in self.sheet_matcher.find_matches(attribution.sheets[0], answers):
            if all(is_better_fit(match.sheet, sheet, answers) for sheet in attribution.sheets):
                raise UnresolvedSubmissionError(
                    f"its id is given twice, and it fits the sheet of {match.sheet.examinee}"
                )

    def _attribute_from_decision(
        self, submission: Submission, decision: StudentDecision
    ) -> SubmissionAttribution:
        if decision.is_withdrawal:
            raise UnresolvedSubmissionError("you have set it aside")
        names, record_hashes = submission.names, self.sheet_index.sources.keys()
        submitter = self.find_examinee(decision.key) if decision.key else None
        if not submitter:
            return self.student_resolver.attribute_submission(
                Submission(file="", names=names, code=decision.value_text, answers={}),
                record_hashes,
            )
        if submitter.roster_version and not submitter.name:
            return self.student_resolver.attribute_submission(
                Submission(file="", names=names, version=submitter.id, answers={}), record_hashes
            )
        with suppress(UnresolvedSubmissionError):
            return self.student_resolver.attribute_submission(submission, record_hashes, submitter)
        return self.student_resolver.attribute_submission(
            EMPTY_SUBMISSION, record_hashes, submitter
        )

    def _split_shared_versions(
        self, submissions: list[AttributedSubmission]
    ) -> list[AttributedSubmission]:
        """Return `submissions` with one examinee per name where names share a version id."""
        names = defaultdict[Examinee, set[str]](set)
        for attributed in submissions:
            if name := attributed.attribution.name:
                names[attributed.attribution.submitter].add(compute_name_key(name))
        shared_examinees = {
            examinee
            for examinee, name_keys in names.items()
            if examinee.roster_version and len(name_keys) > 1
        }
        self._by_name = {
            key: examinee
            for examinee, name_keys in names.items()
            if examinee not in shared_examinees
            for key in name_keys
        }
        for index, attributed in enumerate(submissions):
            attribution = attributed.attribution
            if attribution.submitter in shared_examinees and attribution.name:
                unlisted_examinee = self.student_resolver.get_or_create_unlisted_examinee(
                    [attribution.name], attribution.sheets
                )
                submissions[index] = attributed._replace(
                    attribution=replace(attribution, submitter=unlisted_examinee)
                )
        return submissions

    def _merge_renamed_submitters(
        self, submissions: list[AttributedSubmission]
    ) -> list[AttributedSubmission]:
        """Return `submissions` with the decisions on corrected names applied.

        A review item is added for each name that may have been corrected.
        """
        targets: dict[Examinee, Examinee | None] = {}
        for earlier, later in find_renamed_submitters(submissions):
            submitter, later_name = earlier.attribution.submitter, later.attribution.submitter.id
            target_hash = compute_hash_code(
                "renamed", compute_name_key(submitter.id), earlier.submission.version, length=12
            )
            self.rename_target_hashes.add(target_hash)
            self._set_review_item(
                target_hash,
                submitter.id,
                description=(
                    f'{earlier.submission.source_description}: "{submitter.id}" may be the '
                    "student who saved "
                    f'{later.submission.source_description} as "{later_name}".'
                ),
                instructions=(
                    f'Type "{later_name}" if so, or "{submitter.id}" if they are two students.'
                ),
                choices=(later_name, submitter.id),
            )
            decision = self._student_decisions.get(target_hash)
            if decision and not decision.is_undo:
                targets[submitter] = (
                    None
                    if decision.is_withdrawal
                    else self.find_examinee(decision.key) or submitter
                )
        # A name may have been corrected several times.
        for submitter in targets:
            for _ in targets:
                target = targets[submitter]
                targets[submitter] = targets.get(target, target) if target else None
        self._renamed_examinees = {
            submitter: target for submitter, target in targets.items() if target
        }
        return [
            _replace_submitter(attributed, target)
            for attributed in submissions
            if (
                target := targets.get(
                    attributed.attribution.submitter, attributed.attribution.submitter
                )
            )
        ]

    def _add_review_item(self, submission: Submission, target_hash: str, reason: str) -> None:
        self._set_review_item(
            target_hash,
            next(iter(submission.names), submission.version) or "?",
            description=f"{submission.source_description}: {reason}.",
            instructions=(
                f"Type the student's id or the sheet's code, or \"{DecisionKeyword.WITHDRAW}\"."
            ),
            choices=(DecisionKeyword.WITHDRAW,),
        )

    def _set_review_item(
        self,
        target_hash: str,
        student: str,
        *,
        description: str,
        instructions: str,
        choices: tuple[str, ...],
    ) -> None:
        """Create or replace the `student` review item for `target_hash`."""
        decision = self._student_decisions.get(target_hash)
        self.review_items[target_hash] = ReviewItem(
            student=student,
            kind=ReviewItemKind.STUDENT,
            target_hash=target_hash,
            description=description,
            instructions=instructions,
            choices=choices,
            reply=decision.value_text if decision and not decision.is_undo else "",
            revision=decision.revision + 1 if decision else 0,
        )


def _replace_submitter(attributed: AttributedSubmission, target: Examinee) -> AttributedSubmission:
    """Return `attributed` as a submission of `target`, without the name that was corrected."""
    attribution = attributed.attribution
    if target is attribution.submitter:
        return attributed
    is_former_name = compute_name_key(attribution.name) == compute_name_key(
        attribution.submitter.id
    )
    # The id of an unnamed version is not a name, so it does not replace one.
    name = "" if is_former_name and not target.roster_version else attribution.name
    return attributed._replace(attribution=replace(attribution, submitter=target, name=name))


def _is_reattributed(old: AttributedSubmission, new: AttributedSubmission) -> bool:
    if (
        old.batch.number == new.batch.number
        or old.attribution.submitter is new.attribution.submitter
    ):
        return False
    answers = old.submission.answers
    return all(
        is_better_fit(new.attribution.sheets[0], sheet, answers) for sheet in old.attribution.sheets
    )
