"""Assigns scanned pages to students, by barcode or by the instructor's decision."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from probgen.answer_kinds.registry import get_answer_kind
from probgen.errors import ErrorCode, ProbgenError, format_list
from probgen.grading.decisions import Decision, ManualPageAssignment, PageDecision
from probgen.grading.matching.attempts import AttributedSubmission
from probgen.grading.matching.sheet_index import Examinee, IssuedSheet
from probgen.grading.matching.student_resolver import StudentResolver, SubmissionAttribution
from probgen.model.grading import (
    DecisionKeyword,
    ExportedRow,
    ReviewItem,
    ReviewItemKind,
    Submission,
    SubmissionBatch,
    format_scan_reference,
)
from probgen.model.scans import (
    BOX_NOT_FOUND,
    UNRECOGNIZED_TEXT,
    AssignedPage,
    OcrResult,
    ScannedPage,
)

STUDENT_PROMPT = "Type the student's name or id"


class _PageAssignment(NamedTuple):
    """A scanned page with its examinee, sheet and page number."""

    page: ScannedPage
    examinee: Examinee
    sheet: IssuedSheet
    page_number: int


class PageConflict(NamedTuple):
    """Several scans of one page of an examinee's sheet."""

    examinee: Examinee
    page_number: int
    pages: list[ScannedPage]


def get_answer_page_numbers(sheet: IssuedSheet) -> set[int]:
    """Return the numbers of the pages of `sheet` that have answer boxes."""
    return {box[0] for _, part in sheet.parts.values() for box in part.boxes}


class PageAssigner:
    """Assigns scanned pages to examinees, and creates review items for the ambiguous ones."""

    def __init__(
        self,
        student_resolver: StudentResolver,
        batches: Sequence[SubmissionBatch],
        pages: Iterable[ScannedPage],
        decisions: Iterable[Decision],
        lost_page_ids: Collection[str],
    ) -> None:
        self._lost_page_ids = lost_page_ids
        self.student_resolver = student_resolver
        self.batches = {batch.number: batch for batch in batches}
        self.pages = {page.id: page for page in pages if not page.duplicate_of}
        self._last_decisions = {
            decision.target_hash: decision
            for decision in decisions
            if isinstance(decision, PageDecision) and decision.resolution
        }
        self._active_decisions = {
            page: decision
            for page, decision in self._last_decisions.items()
            if not decision.is_undo
        }
        self.review_items: dict[str, ReviewItem] = {}
        self.pending_examinees: set[Examinee] = set()
        self._conflicting_pages: set[tuple[Examinee, IssuedSheet, int]] = set()
        self.page_conflicts: dict[str, PageConflict] = {}
        """By page id, the conflict that the page is in."""
        self._assignments = list(self._assign_coded_pages())
        self.replacements: dict[str, ScannedPage] = {}
        """By page id, the later scan whose image replaces that page's lost image."""
        self._superseded_ids: set[str] = set()
        self._assignments = self._resolve_conflicting_pages(
            self._merge_rescans([*self._assignments, *self._assign_uncoded_pages()])
        )
        self.examinees_by_page = {
            assignment.page.id: assignment.examinee for assignment in self._assignments
        }

    def find_sheet(self, page: ScannedPage) -> IssuedSheet | None:
        """Return the sheet that the barcode of `page` identifies, or None."""
        return next(iter(self.student_resolver.sheet_index.find_sheets_by_code(page.code)), None)

    @cached_property
    def _example_page_number(self) -> int:
        """The page number in a sample reply: 2 if any sheet has answers there, and otherwise 1."""
        sheets = self.student_resolver.sheet_index.sheets.values()
        return 2 if any(2 in get_answer_page_numbers(sheet) for sheet in sheets) else 1

    def _get_next_revision(self, page_id: str) -> int:
        return self._last_decisions[page_id].revision + 1 if page_id in self._last_decisions else 0

    def add_review_item(self, page: ScannedPage, reason: str, prompt: str = STUDENT_PROMPT) -> None:
        """Create or replace the review item that requests the student of `page`."""
        decision = self._active_decisions.get(page.id)
        self.review_items[page.id] = ReviewItem(
            student=page.id,
            kind=ReviewItemKind.PAGE,
            target_hash=page.id,
            description=f"{page.source}: {reason}.",
            instructions=f'See {page.image_path}. {prompt}, or "{DecisionKeyword.WITHDRAW}".',
            choices=(DecisionKeyword.WITHDRAW,),
            reply=decision.value_text if decision else "",
            revision=self._get_next_revision(page.id),
        )

    def build_page_row(self, page_id: str) -> ExportedRow | None:
        """Return a blank to-mark.csv row for `page_id`, or None if the page is unknown."""
        if page_id not in self.pages:
            return None
        return ExportedRow(
            student=page_id,
            label=ReviewItemKind.PAGE.value,
            target_hash=page_id,
            revision=self._get_next_revision(page_id),
        )

    def _assign_coded_pages(self) -> Iterator[_PageAssignment]:
        for page in self.pages.values():
            if not (sheet := self.find_sheet(page)):
                continue
            if decision := self._active_decisions.get(page.id):
                self.add_review_item(page, "you have said whose it is")
                if isinstance(decision.resolution, ManualPageAssignment):
                    _, student, page_number = decision.resolution
                    examinee = self.student_resolver.find_examinee(
                        decision.key or student
                    ) or self.student_resolver.get_or_create_unlisted_examinee([student], [sheet])
                    yield _PageAssignment(
                        page, examinee, sheet, page.number if page_number is None else page_number
                    )
            elif sheet.examinee.name:
                yield _PageAssignment(page, sheet.examinee, sheet, page.number)
            elif page.number == 1 or page.number in get_answer_page_numbers(sheet):
                self.add_review_item(
                    page, f"page {page.number} of version {sheet.version.id} needs a name"
                )

    def _assign_uncoded_pages(self) -> Iterator[_PageAssignment]:
        sheets_by_examinee = {
            assignment.examinee: assignment.sheet for assignment in self._assignments
        }
        for page in self.pages.values():
            if self.find_sheet(page):
                continue
            prompt = f'{STUDENT_PROMPT}, then "page {self._example_page_number}" or "extra"'
            reason = (
                "it is from another exam" if page.code else "its QR code is missing or unreadable"
            )
            self.add_review_item(page, reason, prompt)
            decision = self._active_decisions.get(page.id)
            if decision and isinstance(resolution := decision.resolution, ManualPageAssignment):
                examinee = self.student_resolver.find_examinee(decision.key or resolution.student)
                if examinee and examinee.sheets:
                    sheet = sheets_by_examinee.get(examinee, examinee.sheets[0])
                    yield _PageAssignment(page, examinee, sheet, resolution.page_number or 0)
                else:
                    self._reopen_review_item(
                        page, "the student that you named has no sheet", prompt
                    )

    def _reopen_review_item(
        self, page: ScannedPage, reason: str, prompt: str = STUDENT_PROMPT
    ) -> None:
        self._active_decisions.pop(page.id, None)
        self.add_review_item(page, reason, prompt)

    def _is_image_missing(self, page: ScannedPage) -> bool:
        return self.replacements.get(page.id, page).id in self._lost_page_ids

    def find_page_id_with_missing_image(
        self, page_id: str, resolution: ManualPageAssignment, examinee: Examinee | None
    ) -> str:
        """Return the id of the page whose missing image `page_id` replaces, or "".

        That page has the same `examinee` and the page number that `resolution` specifies.
        """
        page, page_number = self.pages[page_id], resolution.page_number
        sheet = self.find_sheet(page)
        position = examinee, page.number if page_number is None else page_number
        for other in self._assignments:
            is_same_position = other.page_number and (other.examinee, other.page_number) == position
            if is_same_position and sheet in (None, other.sheet) and other.page is not page:
                is_restored_by_page = self.replacements.get(other.page.id) is page
                if is_restored_by_page or self._is_image_missing(other.page):
                    return other.page.id
        return ""

    def _merge_rescans(self, assignments: list[_PageAssignment]) -> list[_PageAssignment]:
        """Return `assignments` without the rescans, which are recorded in `replacements`.

        A rescan only replaces a missing image, so the original page keeps its grades.
        """
        assigned_ids, retained = {assignment.page.id for assignment in assignments}, []
        for assignment in assignments:
            decision = self._active_decisions.get(assignment.page.id)
            if decision and decision.restored_page_id in assigned_ids:
                if previous_replacement := self.replacements.get(decision.restored_page_id):
                    self._superseded_ids.add(previous_replacement.id)
                self.replacements[decision.restored_page_id] = assignment.page
            else:
                retained.append(assignment)
        return retained

    def list_pages_in_use(self) -> list[ScannedPage]:
        """Return the pages that are not withdrawn, superseded or replaced."""
        withdrawn_ids = {
            page_id
            for page_id, decision in self._active_decisions.items()
            if decision.is_withdrawal
        }
        unused_ids = withdrawn_ids | self._superseded_ids | self.replacements.keys()
        return [page for page in self.pages.values() if page.id not in unused_ids]

    def _resolve_conflicting_pages(
        self, assignments: list[_PageAssignment]
    ) -> list[_PageAssignment]:
        """Return `assignments` with at most one scan of each page, and add review items.

        If scans of an answer page conflict, only a scan that the instructor assigned is retained.
        """
        by_position = defaultdict[tuple[Examinee, IssuedSheet, int], list[_PageAssignment]](list)
        for assignment in sorted(assignments, key=lambda assignment: assignment.page.batch):
            by_position[assignment[1:]].append(assignment)
        retained = []
        for (examinee, sheet, page_number), candidates in by_position.items():
            if len(candidates) == 1 or not page_number:
                retained += candidates
            elif page_number not in get_answer_page_numbers(sheet):
                retained += candidates[:1]
            elif self._is_image_missing(candidates[0].page) and not any(
                assignment.page.id in self._active_decisions for assignment in candidates[1:]
            ):
                retained += candidates[:1]
                reason = (
                    f"the image of page {page_number} of {examinee} is lost. "
                    "Name that student to show "
                    "this scan instead and keep the marks"
                )
                for assignment in candidates[1:]:
                    self.add_review_item(assignment.page, reason)
            else:
                confirmed = [
                    assignment
                    for assignment in candidates
                    if assignment.page.id in self._active_decisions
                ]
                if len(confirmed) == 1:
                    retained += confirmed
                self.pending_examinees.add(examinee)
                self._conflicting_pages.add((examinee, sheet, page_number))
                reason = f"another scan is also page {page_number} of {examinee}"
                if all(
                    candidate.page.ocr_results is not None
                    and not self._is_image_missing(candidate.page)
                    for candidate in candidates
                ):
                    reason = f"another page {page_number} of {examinee} has other writing"
                conflict = PageConflict(examinee, page_number, [item.page for item in candidates])
                for assignment in candidates:
                    self.page_conflicts[assignment.page.id] = conflict
                    if [assignment] == confirmed:
                        continue
                    self._reopen_review_item(
                        assignment.page,
                        reason,
                        STUDENT_PROMPT + ', with "extra" after it to keep it unread',
                    )
        return retained

    def validate_resolution(
        self, page_id: str, resolution: ManualPageAssignment
    ) -> Examinee | None:
        """Return the examinee of `resolution`, or raise ProbgenError if it is invalid.

        The result is None for a new name on an unnamed sheet.
        """
        student, page_number, page = resolution.student, resolution.page_number, self.pages[page_id]
        examinee, sheet = self.student_resolver.find_examinee(student), self.find_sheet(page)
        has_roster = any(
            candidate.name for candidate in self.student_resolver.sheet_index.examinees
        )
        if not examinee and (not sheet or has_roster):
            raise ProbgenError(
                'no one student is called "{student}". Give their id or full name.',
                ErrorCode.UNKNOWN_NAME,
                student=student[:40],
            )
        if not sheet and page_number is None:
            raise ProbgenError(
                'say which page it is: "{student} page {page_number}", or "{student} extra".',
                ErrorCode.AMBIGUOUS_INPUT,
                page_number=self._example_page_number,
                student=student[:40],
            )
        target_sheet = sheet or (examinee.sheets[0] if examinee and examinee.sheets else None)
        if (
            page_number
            and target_sheet
            and get_answer_page_numbers(target_sheet)
            and page_number > max(get_answer_page_numbers(target_sheet))
        ):
            raise ProbgenError(
                "that sheet has no answers on a page {page_number}. Correct it.",
                ErrorCode.INVALID_VALUE,
                page_number=page_number,
            )
        return examinee

    def _group_by_sheet(self) -> dict[tuple[Examinee, IssuedSheet], list[_PageAssignment]]:
        groups = defaultdict[tuple[Examinee, IssuedSheet], list[_PageAssignment]](list)
        for assignment in sorted(
            self._assignments, key=lambda assignment: assignment.page_number or 1000
        ):
            groups[assignment.examinee, assignment.sheet].append(assignment)
        return groups

    def iter_submissions(self) -> Iterator[AttributedSubmission]:
        """Yield one submission for each examinee and sheet with assigned pages."""
        for (examinee, sheet), assignments in self._group_by_sheet().items():
            batch = self.batches[min(assignment.page.batch for assignment in assignments)]
            name = "" if examinee.roster_version else examinee.id
            submission = _build_submission(sheet, assignments, self.replacements)
            yield AttributedSubmission(
                batch, submission, SubmissionAttribution(examinee, [sheet], True, name)
            )

    def find_missing_page_numbers(self) -> dict[Examinee, list[int]]:
        """Return the numbers of the missing answer pages, by named or scanned examinee."""
        named_examinees = (
            candidate
            for candidate in self.student_resolver.sheet_index.examinees
            if candidate.name and candidate.sheets
        )
        missing = {
            examinee: sorted(get_answer_page_numbers(examinee.sheets[0]))
            for examinee in named_examinees
        }
        for (examinee, sheet), assignments in self._group_by_sheet().items():
            present = {
                assignment.page_number
                for assignment in assignments
                if not self._is_image_missing(assignment.page)
            }
            missing[examinee] = sorted(get_answer_page_numbers(sheet) - present)
        return missing

    def describe_missing_pages(self) -> Iterator[str]:
        """Yield a message for each examinee who has answer pages that were not scanned."""
        for (examinee, sheet), assignments in self._group_by_sheet().items():
            unassigned_numbers = get_answer_page_numbers(sheet) - {
                assignment.page_number for assignment in assignments
            }
            if missing_numbers := sorted(
                number
                for number in unassigned_numbers
                if (examinee, sheet, number) not in self._conflicting_pages
            ):
                noun = "pages" if len(missing_numbers) > 1 else "page"
                yield f"{examinee}: {noun} {format_list(map(str, missing_numbers))}"


def _build_submission(
    sheet: IssuedSheet,
    assignments: Sequence[_PageAssignment],
    replacements: Mapping[str, ScannedPage],
) -> Submission:
    by_number = {assignment.page_number: assignment.page for assignment in reversed(assignments)}
    answers, scanned = {}, {}
    for label, (_, part) in sheet.parts.items():
        # A record without boxes does not say which page a part is on.
        page = by_number.get(part.boxes[0][0]) if part.boxes else assignments[0].page
        if not page:
            continue
        matches_barcode = part.boxes and page.number == part.boxes[0][0]
        ocr_result = (page.ocr_results or {}).get(label) if matches_barcode else None
        if not get_answer_kind(part).is_autograded:
            ocr_result = OcrResult(format_scan_reference(page.id), "a written answer")
        text, ocr_warning = ocr_result or OcrResult(UNRECOGNIZED_TEXT, BOX_NOT_FOUND)
        answers[label], scanned[label] = text, (page.id, ocr_warning)
    assigned_pages = []
    for page, _, _, number in assignments:
        displayed_page = replacements.get(page.id, page)
        is_aligned = displayed_page.ocr_results is not None and number == displayed_page.number
        assigned_pages.append(
            AssignedPage(
                page.id, number, is_aligned, "" if displayed_page is page else displayed_page.id
            )
        )
    first_page = assignments[0].page
    return Submission(
        file=first_page.source,
        directory=first_page.id,
        answers=answers,
        scanned=scanned,
        assigned_pages=tuple(assigned_pages),
    )
