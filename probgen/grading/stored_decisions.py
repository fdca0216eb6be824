"""Converts decisions to and from the flat JSON record that the gradebook stores."""

from msgspec import Struct, field
from msgspec.structs import replace

from probgen.grading.decisions import (
    UNREADABLE_VALUE,
    AnswerCorrection,
    AttemptDecision,
    CommonDecisionFields,
    Decision,
    FitDecision,
    GradeDecision,
    GradeValue,
    PageDecision,
    PaperDecision,
    ReviewDecision,
    ScanTranscription,
    SheetDecision,
    StudentDecision,
    UnreadableGrade,
    parse_page_resolution,
)
from probgen.model.codes import compute_hash_code
from probgen.model.grading import REF_LENGTH, DecisionKeyword, ReviewItemKind, find_review_kind
from probgen.model.scans import PAGE_KEY_PREFIX


class StoredDecision(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A row of the `rulings` table. The JSON names and their order are the storage format."""

    student: str
    key: str = ""
    label: str
    """A part label, or the value of a `ReviewItemKind`."""
    target_hash: str = field(name="subject")
    answer: str = ""
    value: str = field(default="", name="mark")
    comment: str = ""
    batch: int = 0
    revision: int = field(default=0, name="turn")
    build_code: str = field(default="", name="build")
    transcription: str = field(default="", name="reading")
    unreadable_text: str = ""
    rubric_indexes: tuple[int, ...] = field(default=(), name="ticks")
    action_id: int = field(default=0, name="stroke")
    restored_page_id: str = field(default="", name="restores")
    max_points: float | None = None
    grader: str = ""
    decided_at: str = ""
    source_file: str = ""
    rubric_item_ids: tuple[str, ...] = ()
    is_override: bool = False

    @property
    def ref(self) -> str:
        """The hash of this record's JSON encoding."""
        return compute_hash_code(self, length=REF_LENGTH)


def encode_decision(decision: Decision) -> StoredDecision:
    """Return the stored form of `decision`."""
    stored = StoredDecision(
        student=decision.student,
        key=decision.key,
        label=decision.label,
        target_hash=decision.target_hash,
        value=decision.value_text,
        comment=decision.comment,
        batch=decision.batch,
        revision=decision.revision,
        action_id=decision.action_id,
        grader=decision.grader,
        decided_at=decision.decided_at,
        source_file=decision.source_file,
    )
    match decision:
        case GradeDecision(grade=grade):
            return replace(
                stored,
                answer=decision.answer,
                build_code=decision.build_code,
                unreadable_text=grade.text if isinstance(grade, UnreadableGrade) else "",
                rubric_indexes=decision.rubric_indexes,
                rubric_item_ids=decision.rubric_item_ids,
                is_override=decision.is_override,
                max_points=decision.max_points,
            )
        case AnswerCorrection() | ScanTranscription():
            return replace(stored, answer=decision.answer, transcription=decision.text)
        case PageDecision():
            return replace(stored, restored_page_id=decision.restored_page_id)
    return stored


def decode_decision(stored: StoredDecision) -> Decision:
    """Return the decision that `stored` represents, or raise ValueError for an invalid value."""
    fields = CommonDecisionFields(
        student=stored.student,
        key=stored.key,
        target_hash=stored.target_hash,
        revision=stored.revision,
        comment=stored.comment,
        batch=stored.batch,
        action_id=stored.action_id,
        grader=stored.grader,
        decided_at=stored.decided_at,
        source_file=stored.source_file,
    )
    if kind := find_review_kind(stored.label):
        return _decode_review_decision(kind, stored, fields)
    if not stored.transcription:
        return _decode_grade_decision(stored, fields)
    is_scanned = stored.target_hash.startswith(PAGE_KEY_PREFIX)
    decision_type = ScanTranscription if is_scanned else AnswerCorrection
    return decision_type(
        **fields, label=stored.label, answer=stored.answer, text=stored.transcription
    )


def _decode_grade_decision(stored: StoredDecision, fields: CommonDecisionFields) -> GradeDecision:
    grade: GradeValue | None = None
    if stored.value == UNREADABLE_VALUE:
        grade = UnreadableGrade(stored.unreadable_text)
    elif stored.value == DecisionKeyword.UNDO:
        grade = DecisionKeyword.UNDO
    elif stored.value:
        grade = float(stored.value)
    return GradeDecision(
        **fields,
        label=stored.label,
        answer=stored.answer,
        grade=grade,
        max_points=stored.max_points,
        rubric_indexes=stored.rubric_indexes,
        rubric_item_ids=stored.rubric_item_ids,
        is_override=stored.is_override,
        build_code=stored.build_code,
    )


def _decode_review_decision(
    kind: ReviewItemKind, stored: StoredDecision, fields: CommonDecisionFields
) -> ReviewDecision:
    keyword = (
        DecisionKeyword(stored.value)
        if stored.value in (DecisionKeyword.UNDO, DecisionKeyword.WITHDRAW)
        else None
    )
    text = None if keyword else stored.value or None
    match kind:
        case ReviewItemKind.PAGE:
            reply = parse_page_resolution(text) if text else keyword
            return PageDecision(
                **fields, resolution=reply, restored_page_id=stored.restored_page_id
            )
        case ReviewItemKind.STUDENT:
            return StudentDecision(**fields, resolution=text or keyword)
        case ReviewItemKind.PAPER:
            return PaperDecision(**fields, resolution=text or keyword)
        case ReviewItemKind.FIT:
            return FitDecision(**fields, resolution=DecisionKeyword(text) if text else keyword)
        case ReviewItemKind.ATTEMPT:
            return AttemptDecision(**fields, resolution=float(text) if text else keyword)
        case ReviewItemKind.SHEET:
            return SheetDecision(**fields, resolution=text or keyword)
