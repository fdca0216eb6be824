"""The view of one part's rubric and class-wide actions, for the controls that change them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from msgspec import Struct
from msgspec.structs import replace

from probgen.answer_kinds.registry import get_answer_kind
from probgen.errors import ErrorCode, ProbgenError
from probgen.grading.resolved_submission import ResolvedSubmission
from probgen.grading.results import compute_student_result
from probgen.grading.rubrics.answer_suggestions import AnswerSuggestion, list_answer_suggestions
from probgen.grading.rubrics.items import build_rubric, get_marking_by_item_id
from probgen.grading.rubrics.part_rules import ItemRule, is_key_item
from probgen.grading.rubrics.placeholders import StudentValues, infer_item_source, list_common_names
from probgen.model.grading import PartGrade
from probgen.model.record import Points
from probgen.model.rubrics import AcceptedAnswer, AcceptNumber, ClassAction, PartKey, RubricItem
from probgen.services.grading_session.session import GradingSession
from probgen.services.grading_session.state import GradingState
from probgen.writers.markup.plain_text import to_plain_text

MAX_SUGGESTION_COUNT = 20


class RubricItemSettings(Struct):
    """A rubric item as the instructor edits it."""

    id: str
    text: str
    """The Markdown source, with placeholders."""
    points: Points
    is_deduction: bool
    is_from_key: bool
    answer_count: int


class PlaceholderView(Struct):
    """A placeholder that an item's text may use, and its value for one student."""

    name: str
    example: str


class SuggestionView(Struct):
    """An answer that can be accepted, and the number of answers that would gain by it."""

    label: str
    answer_count: int
    change: AcceptedAnswer


class PartChangeView(Struct):
    """A rubric edit or class-wide action that is in force."""

    id: int
    description: str
    is_class_action: bool
    grader: str
    decided_at: str


class PartSettings(Struct, kw_only=True):
    """A part's rubric and class-wide actions, as they are sent to the browser."""

    problem: str
    part: str
    max_points: Points
    is_dropped: bool
    is_full_credit: bool
    rubric: list[RubricItemSettings]
    placeholders: list[PlaceholderView]
    accept_types: list[str]
    """The tags of the changes with a typed answer that suit the part."""
    accept_suggestions: list[SuggestionView]
    shown_suggestions: list[SuggestionView]
    """The ways to accept the answer of the student who is displayed, the most general first."""
    changes: list[PartChangeView]


@dataclass
class ClassPart:
    """One part, with every student's answer to it."""

    state: GradingState
    key: PartKey

    def __post_init__(self) -> None:
        self.rules = self.state.resolver.get_part_rules(self.key)
        self.answers: list[tuple[ResolvedSubmission, PartGrade]] = [
            (self.state.resolver.by_examinee[examinee], grade)
            for examinee, result in self.state.student_results.items()
            for grade in result.marks
            if grade.part.id == self.key.part_id
            and grade.problem == self.key.problem_id
            and not grade.is_sheet_ambiguous
        ]
        if not self.answers:
            raise ProbgenError(
                'no script has part "{part_id}" of problem "{problem_id}". Reload the page.',
                ErrorCode.UNKNOWN_NAME,
                part_id=self.key.part_id[:60],
                problem_id=self.key.problem_id[:60],
            )

    @cached_property
    def max_points(self) -> Points:
        """The commonest maximum, which the points of a rubric edit are out of."""
        maxima = (resolved.get_max_points(grade.part.label) for resolved, grade in self.answers)
        return Counter(maxima).most_common(1)[0][0]

    @cached_property
    def rubric(self) -> dict[str, RubricItem]:
        """The items by id, each as the first student who has it sees it at `max_points`."""
        items: dict[str, RubricItem] = {}
        marking_counts = set()
        for resolved, grade in self.answers:
            problem, part = resolved.sheet.parts[grade.part.label]
            count = len(get_marking_by_item_id(problem, part, self.rules))
            if count not in marking_counts:
                marking_counts.add(count)
                part = replace(part, points=self.max_points)
                for item in build_rubric(resolved, problem, part, self.rules):
                    items.setdefault(item.id, item)
        return dict(sorted(items.items(), key=lambda pair: not is_key_item(pair[0])))

    @property
    def accept_types(self) -> list[str]:
        """The tags of the changes with a typed answer that suit the part."""
        part = self.answers[0][1].part
        if get_answer_kind(part).is_numeric:
            return ["accept_ratio", "accept_number"]
        return ["accept_spelling"] if part.spellings else []

    @cached_property
    def suggestions(self) -> list[AnswerSuggestion]:
        """The answers that could be accepted. Their indexes refer to `answers`."""
        for resolved, _ in self.answers:
            if not resolved.automatic_grades:
                compute_student_result(resolved, self.state.mistake_credit)
        return list_answer_suggestions(
            [resolved.automatic_grades[grade.part.label] for resolved, grade in self.answers]
        )

    def list_student_values(self, item_id: str = "") -> list[StudentValues]:
        """Return the placeholder values of each student whose rubric has `item_id`, if given."""
        class_values = []
        for resolved, grade in self.answers:
            problem, part = resolved.sheet.parts[grade.part.label]
            if not is_key_item(item_id):
                class_values.append(StudentValues(resolved, problem, part))
            elif text := get_marking_by_item_id(problem, part, self.rules).get(item_id):
                class_values.append(StudentValues(resolved, problem, part, text))
        return class_values

    def get_item_source(self, item_id: str) -> str:
        """Return the editable text of an item, which renders as each student's current wording."""
        source = self.rules.items.get(item_id, ItemRule()).text
        return infer_item_source(self.list_student_values(item_id)) if source is None else source


def get_part_settings(
    session: GradingSession, problem_id: str, part_id: str, student_id: str = ""
) -> PartSettings:
    """Return the settings of a part, with examples from `student_id`, or the first student."""
    with session.open_gradebook() as (_, state):
        part = ClassPart(state, PartKey(problem_id, part_id))
        student_ids = [resolved.examinee.id for resolved, _ in part.answers]
        shown_index = student_ids.index(student_id) if student_id in student_ids else None
        tick_counts = Counter(key for _, grade in part.answers for key in grade.rubric_item_ids)
        class_values = part.list_student_values()
        shown_values = class_values[shown_index or 0]
        accepted_changes = [entry.change for entry in part.rules.accepted_entries]
        suggestions = [item for item in part.suggestions if item.change not in accepted_changes]
        return PartSettings(
            problem=problem_id,
            part=part_id,
            max_points=part.max_points,
            is_dropped=part.rules.is_dropped,
            is_full_credit=part.rules.is_full_credit,
            rubric=[
                RubricItemSettings(
                    item.id,
                    part.get_item_source(item.id),
                    item.points,
                    item.is_deduction,
                    is_key_item(item.id),
                    tick_counts[item.id],
                )
                for item in part.rubric.values()
            ],
            placeholders=[
                PlaceholderView(name, to_plain_text(shown_values.resolve_name(name)))
                for name in list_common_names(class_values)
                if name.count(".") < 2  # a bank would add a name for each of its questions
            ],
            accept_types=part.accept_types,
            accept_suggestions=_build_class_suggestions(part, suggestions),
            shown_suggestions=[
                _build_suggestion_view(part, item)
                for item in sorted(suggestions, key=lambda item: type(item.change) is AcceptNumber)
                if shown_index in item.answer_indexes
            ],
            changes=[
                PartChangeView(
                    entry.id,
                    entry.description,
                    isinstance(entry.change, ClassAction),
                    entry.grader,
                    entry.decided_at,
                )
                for entry in part.rules.active_entries
            ],
        )


def _build_class_suggestions(
    part: ClassPart, suggestions: Sequence[AnswerSuggestion]
) -> list[SuggestionView]:
    """Return the commonest `suggestions`. One number is offered only if all keys are equal."""
    has_one_key = len({grade.part.answer for _, grade in part.answers}) == 1
    offered = (item for item in suggestions if has_one_key or type(item.change) is not AcceptNumber)
    ranked = sorted(offered, key=lambda item: -len(item.answer_indexes))
    return [_build_suggestion_view(part, item) for item in ranked[:MAX_SUGGESTION_COUNT]]


def _build_suggestion_view(part: ClassPart, suggestion: AnswerSuggestion) -> SuggestionView:
    grades = (part.answers[index][1] for index in suggestion.answer_indexes)
    return SuggestionView(
        to_plain_text(suggestion.label),
        sum(grade.is_suspended or grade.points != grade.part.points for grade in grades),
        suggestion.change,
    )
