"""Validates the instructor's input for a review item, and converts it to a decision."""

from msgspec.structs import replace

from probgen.engine.numeric.number_parser import parse_unambiguous_number
from probgen.errors import ErrorCode, ProbgenError
from probgen.grading.decisions import (
    AttemptDecision,
    CommonDecisionFields,
    FitDecision,
    PageDecision,
    PaperDecision,
    ReviewDecision,
    SheetDecision,
    StudentDecision,
    parse_page_resolution,
)
from probgen.grading.matching.sheet_index import Examinee
from probgen.grading.matching.student_resolver import make_sheet_key
from probgen.grading.submission_resolver import SubmissionResolver
from probgen.model.codes import normalize_code
from probgen.model.grading import DecisionKeyword, ReviewItemKind, format_points


def create_review_decision(
    kind: ReviewItemKind, fields: CommonDecisionFields, text: str, resolver: SubmissionResolver
) -> ReviewDecision:
    """Return the decision for the input `text`, or raise ProbgenError if it is invalid.

    `fields` identifies the review item. An empty `text` gives a comment-only decision.
    """
    match kind:
        case ReviewItemKind.PAGE:
            return _create_page_decision(fields, text, resolver)
        case ReviewItemKind.STUDENT:
            return _create_student_decision(fields, text, resolver)
        case ReviewItemKind.PAPER:
            return _create_paper_decision(fields, text, resolver)
        case ReviewItemKind.FIT:
            return _create_fit_decision(fields, text)
        case ReviewItemKind.ATTEMPT:
            return _create_attempt_decision(fields, text, resolver)
        case ReviewItemKind.SHEET:
            return _create_sheet_decision(fields, text, resolver)


def _match_keyword(text: str, *keywords: DecisionKeyword) -> DecisionKeyword | None:
    """Return the keyword in `keywords` that equals `text`, ignoring case, or None."""
    return next((keyword for keyword in keywords if keyword == text.casefold()), None)


def _make_roster_key(examinee: Examinee | None) -> str:
    return make_sheet_key(examinee.sheets[-1]) if examinee and examinee.roster_version else ""


def _create_page_decision(
    fields: CommonDecisionFields, text: str, resolver: SubmissionResolver
) -> PageDecision:
    keyword = _match_keyword(text, DecisionKeyword.UNDO, DecisionKeyword.WITHDRAW)
    if keyword or not text:
        return PageDecision(**fields, resolution=keyword)
    page_assigner = resolver.submission_index.page_assigner
    page_id, resolution = fields["target_hash"], parse_page_resolution(text)
    examinee = page_assigner.validate_resolution(page_id, resolution)
    restored_page_id = page_assigner.find_page_id_with_missing_image(
        page_id, resolution, examinee or resolver.find_examinee(resolution.student)
    )
    decision = PageDecision(**fields, resolution=resolution, restored_page_id=restored_page_id)
    return replace(decision, key=_make_roster_key(examinee))


def _create_student_decision(
    fields: CommonDecisionFields, text: str, resolver: SubmissionResolver
) -> StudentDecision:
    if not text:
        return StudentDecision(**fields)
    keyword = _match_keyword(text, DecisionKeyword.UNDO, DecisionKeyword.WITHDRAW)
    examinee = None if keyword else resolver.find_examinee(text)
    if not (keyword or examinee or resolver.sheet_index.find_sheets_by_code(text)):
        raise ProbgenError(
            'no student has the id "{reply}", nor any sheet that code.',
            ErrorCode.UNKNOWN_NAME,
            reply=text[:40],
        )
    key = (_make_roster_key(examinee) or text) if examinee else ""
    return replace(StudentDecision(**fields, resolution=keyword or text), key=key)


def _create_paper_decision(
    fields: CommonDecisionFields, text: str, resolver: SubmissionResolver
) -> PaperDecision:
    keyword = _match_keyword(text, DecisionKeyword.UNDO)
    if keyword or not text:
        return PaperDecision(**fields, resolution=keyword)
    return PaperDecision(**fields, resolution=resolver.paper_index.parse_paper_code(text))


def _create_fit_decision(fields: CommonDecisionFields, text: str) -> FitDecision:
    keyword = _match_keyword(text, DecisionKeyword.UNDO, DecisionKeyword.CONFIRM)
    if text and not keyword:
        raise ProbgenError(
            'the reply cannot be "{reply}". Type "{keyword}", or nothing.',
            ErrorCode.INVALID_VALUE,
            reply=text[:20],
            keyword=DecisionKeyword.CONFIRM,
        )
    return FitDecision(**fields, resolution=keyword)


def _create_attempt_decision(
    fields: CommonDecisionFields, text: str, resolver: SubmissionResolver
) -> AttemptDecision:
    keyword = _match_keyword(text, DecisionKeyword.UNDO)
    if keyword or not text:
        return AttemptDecision(**fields, resolution=keyword)
    number = float(parse_unambiguous_number(text, "a mark"))
    resolved = resolver.find_submission(fields["key"] or fields["student"])
    review_item = resolved.find_review_item(fields["target_hash"]) if resolved else None
    # An outdated copy of to-mark.csv may have a reply to an item that no longer exists.
    if number < 0 or (review_item and format_points(number) not in review_item.choices):
        raise ProbgenError(
            "there is no attempt {number}. Type a number from the row.",
            ErrorCode.INVALID_VALUE,
            number=format_points(number),
        )
    return AttemptDecision(**fields, resolution=number)


def _create_sheet_decision(
    fields: CommonDecisionFields, text: str, resolver: SubmissionResolver
) -> SheetDecision:
    keyword = _match_keyword(text, DecisionKeyword.UNDO, DecisionKeyword.WITHDRAW)
    if keyword or not text:
        return SheetDecision(**fields, resolution=keyword)
    code, named_examinee = normalize_code(text), resolver.find_examinee(text)
    if named_examinee and len(named_examinee.sheets) == 1:
        code = named_examinee.sheets[0].code
    resolved = resolver.find_submission(fields["key"] or fields["student"])
    examinees = [resolved.examinee, resolved.sheet.examinee] if resolved else []
    if not resolver.find_sheets_by_code(code, examinees):
        raise ProbgenError(
            'no sheet has the code "{code}". Type one from the row.',
            ErrorCode.UNKNOWN_NAME,
            code=code[:40],
        )
    return SheetDecision(**fields, resolution=code)
