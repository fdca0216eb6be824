"""Determines the answers that each assistant's assignments give them."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from probgen.grading.matching.sheet_index import Examinee
from probgen.model.assistants import Assignment
from probgen.model.codes import compute_hash_code
from probgen.model.grading import PartGrade, StudentResult
from probgen.model.rubrics import PartKey


class StudentAnswer(NamedTuple):
    """One student's answer to one part."""

    examinee: Examinee
    result: StudentResult
    grade: PartGrade

    @property
    def part_key(self) -> PartKey:
        """The part, as it is identified across the class."""
        return PartKey(self.grade.problem, self.grade.part.id)

    @property
    def key(self) -> str:
        """A key that identifies the student and the part, even if the answer is corrected."""
        return compute_hash_code(self.result.id, self.part_key, length=12)

    @property
    def graders(self) -> list[str]:
        """The assistants who have graded the answer."""
        return [given.grader for given in self.grade.grader_grades if given.grader]


class Shares(NamedTuple):
    """The result of `compute_shares`."""

    assignments: list[Assignment]
    """The given assignments, with every new answer of a split allocated."""
    answers: dict[str, list[StudentAnswer]]
    """Each assistant's answers, by name."""
    withheld: dict[str, list[StudentAnswer]]
    """The assigned answers that are pending but stay with the instructor, by reason."""
    keys_by_assistant: dict[str, set[str]]

    def hides_names(self, assistant: str) -> bool:
        """Return whether the file of `assistant` omits the students' identities."""
        return any(item.hides_names for item in self.assignments if assistant in item.assistants)

    def is_graded_by_assignee(self, answer: StudentAnswer) -> bool:
        """Return whether the grade of `answer` is from an assistant whose share has it."""
        return answer.key in self.keys_by_assistant.get(answer.grade.grader, ())


def iter_manual_answers(
    student_results: Mapping[Examinee, StudentResult],
) -> Iterator[StudentAnswer]:
    """Yield each answer that is pending, or that a person has graded."""
    for examinee, result in student_results.items():
        for grade in result.marks:
            if grade.verdict in ("pending", "by-teacher") and not grade.is_sheet_ambiguous:
                yield StudentAnswer(examinee, result, grade)


def compute_shares(
    assignments: Sequence[Assignment],
    answers: Sequence[StudentAnswer],
    find_withholding_reason: Callable[[StudentAnswer], str],
) -> Shares:
    """Divide `answers` among the assistants of `assignments`."""
    keys_by_assistant: dict[str, set[str]] = {}
    withheld = defaultdict[str, dict[str, StudentAnswer]](dict)
    answers_by_key, updated_assignments = {answer.key: answer for answer in answers}, []
    for assignment in assignments:
        selected = {}
        for key, answer in answers_by_key.items():
            if not _is_selected(assignment, answer):
                continue
            if not (reason := find_withholding_reason(answer)):
                selected[key] = answer
            elif answer.grade.points is None:
                withheld[reason][key] = answer
        allocation = _allocate_answers(assignment, selected) if assignment.is_split else {}
        updated_assignments.append(replace(assignment, allocation=allocation))
        for name in assignment.assistants:
            keys_by_assistant.setdefault(name, set()).update(
                key for key in selected if not assignment.is_split or allocation.get(key) == name
            )
    return Shares(
        updated_assignments,
        {
            name: [answer for key, answer in answers_by_key.items() if key in keys]
            for name, keys in keys_by_assistant.items()
        },
        {reason: list(group.values()) for reason, group in withheld.items()},
        keys_by_assistant,
    )


def _is_selected(assignment: Assignment, answer: StudentAnswer) -> bool:
    return (not assignment.parts or answer.part_key in assignment.parts) and (
        not assignment.sections or answer.result.section in assignment.sections
    )


def _allocate_answers(
    assignment: Assignment, answers: Mapping[str, StudentAnswer]
) -> dict[str, str]:
    """Return the allocation of `assignment`, extended to the pending ones of `answers`.

    An answer never moves. A new one goes to the assistant who has the fewest of its part.
    """
    allocation = dict(assignment.allocation)
    part_counts = Counter(
        (allocation[key], answer.part_key) for key, answer in answers.items() if key in allocation
    )
    total_counts = Counter(allocation.values())
    for key, answer in answers.items():
        graders = [name for name in answer.graders if name in assignment.assistants]
        if key in allocation or not (graders or answer.grade.points is None):
            continue
        *_, name = min(
            (part_counts[name, answer.part_key], total_counts[name], index, name)
            for index, name in enumerate(graders or assignment.assistants)
        )
        allocation[key] = name
        part_counts[name, answer.part_key] += 1
        total_counts[name] += 1
    return allocation
