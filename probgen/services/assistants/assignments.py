"""Validates, stores and removes assignments."""

import unicodedata
from collections.abc import Iterable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from probgen.errors import ErrorCode, ProbgenError, format_list
from probgen.grading.assistants.store import AssistantStore
from probgen.grading.gradebook import Gradebook
from probgen.model.assistants import MAX_ASSISTANT_NAME_LENGTH, Assignment
from probgen.model.grading import StudentResult
from probgen.model.rubrics import PartKey
from probgen.services.grading_session.state import GradingState

MAX_ASSISTANT_COUNT = 100


class AssignmentRequest(Struct, frozen=True, kw_only=True):
    """The instructor's input for a new assignment. See `Assignment` for the fields."""

    assistants: tuple[str, ...]
    parts: tuple[PartKey, ...] = ()
    sections: tuple[str, ...] = ()
    is_split: bool = False
    hides_names: bool = False


def _normalize_name(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).split())


def _resolve_names(names: Iterable[str], known_names: Iterable[str]) -> tuple[str, ...]:
    """Return the distinct `names`, each in the spelling of `known_names` if it has one."""
    spellings = {name.casefold(): name for name in known_names}
    resolved = tuple(
        dict.fromkeys(
            spellings.setdefault(name.casefold(), name)
            for name in map(_normalize_name, names)
            if name
        )
    )
    if not resolved:
        raise ProbgenError("no assistant is named. Give at least one.", ErrorCode.MISSING_VALUE)
    if len(spellings) > MAX_ASSISTANT_COUNT:
        raise ProbgenError(
            "an exam may have {max_count} assistants. Name fewer.",
            ErrorCode.LIMIT_EXCEEDED,
            max_count=MAX_ASSISTANT_COUNT,
        )
    for name in resolved:
        if len(name) > MAX_ASSISTANT_NAME_LENGTH or any(
            unicodedata.category(character) in ("Cc", "Cs") for character in name
        ):
            raise ProbgenError(
                "an assistant's name may have {max_length} printable characters. Change {name!r}.",
                ErrorCode.INVALID_VALUE,
                max_length=MAX_ASSISTANT_NAME_LENGTH,
                name=name[:80],
            )
    return resolved


def list_sections(student_results: Iterable[StudentResult]) -> list[str]:
    """Return the class sections of the students who have answers."""
    sections = {result.section for result in student_results} - {""}
    return sorted(sections, key=lambda section: (len(section), section))


def _resolve_section(text: str, sections: Sequence[str]) -> str:
    if text in sections:
        return text
    for section in sections:
        if section.casefold() == _normalize_name(text).casefold():
            return section
    raise ProbgenError(
        'no student with answers is in the section "{section}". {hint}',
        ErrorCode.UNKNOWN_NAME,
        section=text[:80],
        hint=f"Give one of: {format_list(sections, 30)}."
        if sections
        else "The roster has no sections, so assign parts or split the answers.",
    )


def resolve_part_selector(selector: str, student_results: Iterable[StudentResult]) -> list[PartKey]:
    """Return the parts that a label, a problem's number or id, or "<problem id>:<part id>" names.

    Raises ProbgenError if there is none, or if sheets give the label or number to different parts.
    """
    text, matches = selector.strip().casefold(), set[tuple[PartKey, ...]]()
    labels: dict[str, None] = {}
    parts_by_id: dict[PartKey, None] = {}
    for result in student_results:
        by_number = []
        for problem in result.version.problems:
            for part in problem.parts:
                key, labels[part.label] = PartKey(problem.id, part.id), None
                if text in (problem.id.casefold(), ":".join(key).casefold()):
                    parts_by_id[key] = None
                if text == part.label.casefold() or (
                    text == str(problem.number) and not problem.is_question_list
                ):
                    by_number.append(key)
        if by_number:
            matches.add(tuple(sorted(by_number)))
    if len(matches) > 1:
        raise ProbgenError(
            '"{selector}" is not the same question on every sheet. Give one of: {ids}.',
            ErrorCode.INVALID_VALUE,
            selector=selector,
            ids=format_list(sorted({":".join(key) for keys in matches for key in keys}), 30),
        )
    if not (matches or parts_by_id):
        raise ProbgenError(
            'there is no part "{selector}". Give a problem\'s number, or one of: {labels}.',
            ErrorCode.UNKNOWN_NAME,
            selector=selector[:80],
            labels=format_list(labels, 30),
        )
    return list(matches.pop() if matches else parts_by_id)


def add_assignment(gradebook: Gradebook, state: GradingState, request: AssignmentRequest) -> None:
    """Store the assignment in `request`. One for the same answers and assistants is replaced."""
    store, results = AssistantStore(gradebook), state.student_results.values()
    assignments = store.load_assignments()
    known_parts = {(grade.problem, grade.part.id) for result in results for grade in result.marks}
    if not known_parts.issuperset(request.parts):
        raise ProbgenError(
            "a part is no longer in the exam. Reload the page.", ErrorCode.UNKNOWN_NAME
        )
    names = _resolve_names(
        request.assistants,
        [
            *(decision.grader for decision in gradebook.decisions if decision.grader),
            *(name for assignment in assignments for name in assignment.assistants),
        ],
    )
    if request.is_split and len(names) < 2:
        raise ProbgenError(
            "a split needs two or more assistants. Name another.", ErrorCode.INVALID_VALUE
        )
    all_sections = list_sections(results)
    sections = {_resolve_section(text, all_sections) for text in request.sections}
    scope = set(names), set(request.parts), sections
    previous = next(
        (
            assignment
            for assignment in assignments
            if (set(assignment.assistants), set(assignment.parts), set(assignment.sections))
            == scope
        ),
        None,
    )
    new_assignment = Assignment(
        id=previous.id if previous else max((other.id for other in assignments), default=0) + 1,
        assistants=previous.assistants if previous else names,
        parts=tuple(dict.fromkeys(request.parts)),
        sections=tuple(section for section in all_sections if section in sections),
        is_split=request.is_split,
        hides_names=request.hides_names,
        allocation=previous.allocation if previous else {},
    )
    by_id = {assignment.id: assignment for assignment in (*assignments, new_assignment)}
    store.save_assignments(list(by_id.values()))


def remove_assistants(gradebook: Gradebook, names: Iterable[str], assignment_id: int = 0) -> None:
    """Remove `names` from one assignment, or from all. Their grades and files stay valid.

    In a split, the other assistants get the answers that are still pending.
    """
    store = AssistantStore(gradebook)
    assignments, remaining = store.load_assignments(), []
    known_names = dict.fromkeys(name for other in assignments for name in other.assistants)
    removed_names = _resolve_names(names, known_names)
    if unknown_names := [name for name in removed_names if name not in known_names]:
        raise ProbgenError(
            "nothing is assigned to {names}. The assistants are: {known_names}.",
            ErrorCode.UNKNOWN_NAME,
            names=format_list(unknown_names),
            known_names=format_list(known_names) or "none",
        )
    for assignment in assignments:
        if assignment_id not in (0, assignment.id):
            remaining.append(assignment)
        elif kept := tuple(name for name in assignment.assistants if name not in removed_names):
            allocation = {key: name for key, name in assignment.allocation.items() if name in kept}
            remaining.append(replace(assignment, assistants=kept, allocation=allocation))
    store.save_assignments(remaining)
