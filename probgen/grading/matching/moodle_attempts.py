"""Reconstructs a version from the random questions of a student's Moodle attempt."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain

from msgspec.structs import replace

from probgen.answer_kinds.registry import get_answer_kind
from probgen.errors import ErrorCode, ProbgenError
from probgen.grading.matching.moodle_options import convert_response_to_letters
from probgen.grading.scoring.autograder import Autograder
from probgen.inputs.record import StoredRecord
from probgen.inputs.responses.moodle_report import (
    MoodleAttempt,
    MoodleResponse,
    parse_single_response,
    split_cloze_response,
)
from probgen.model.codes import compute_hash_code
from probgen.model.grading import BLANK_ANSWERS, Submission
from probgen.model.lms_conventions import is_cloze_gap
from probgen.model.record import Problem, Version, compute_label_sort_key


@dataclass(frozen=True)
class ReconstructedAttempt:
    """A Moodle attempt, converted to a version and a submission for that version."""

    version: Version
    submission: Submission

    @property
    def score(self) -> float:
        """The points earned on autograded parts, by which attempts are ranked."""
        answers = self.submission.answers
        return sum(
            grader.grade_part(part).points or 0
            for grader in (Autograder(problem, answers) for problem in self.version.problems)
            for part in grader.problem.parts
            if get_answer_kind(part).is_autograded and part.label in answers
        )

    @property
    def has_text_answer(self) -> bool:
        """Whether the student answered a short-text or written part."""
        parts = (part for problem in self.version.problems for part in problem.parts)
        return any(
            part.kind == "text" and self.submission.answers.get(part.label) for part in parts
        )


class BankQuestionIndex:
    """The questions of every built bank by code, each with its newest key."""

    def __init__(self, records: Iterable[StoredRecord]) -> None:
        self.series_by_code: dict[str, list[Problem]] = {}
        for version in chain.from_iterable(record.iter_versions() for record in records):
            for problem in version.problems:
                series_root = problem.follows or problem.number
                series = [
                    member
                    for member in version.problems
                    if (member.follows or member.number) == series_root
                ]
                self.series_by_code.setdefault(problem.code, series)

    def reconstruct_attempt(self, attempt: MoodleAttempt) -> ReconstructedAttempt:
        """Return the version and submission that correspond to the Moodle `attempt`."""
        problems: list[Problem] = []
        answers: dict[str, str] = {}
        for response in attempt.responses:
            question_problems, texts = self._resolve_question(response)
            used_labels = {part.label for problem in problems for part in problem.parts}
            while any(
                part.label in used_labels for problem in question_problems for part in problem.parts
            ):
                question_problems = _renumber_problems(
                    question_problems,
                    max(compute_label_sort_key(label)[0] for label in used_labels),
                )
            parts = [part for problem in question_problems for part in problem.parts]
            pairs = zip(parts, texts, strict=True)
            answers |= {
                answered_part.label: convert_response_to_letters(answered_part, text)
                for answered_part, text in pairs
                if text is not None
            }
            problems += question_problems
        if not (student_id := next(iter(attempt.student.ids), attempt.name)):
            raise ProbgenError(
                "it names no student. Download the report with its first columns.",
                ErrorCode.MISSING_VALUE,
            )
        version = Version(
            id=student_id,
            name=attempt.name or student_id,
            code=compute_hash_code(student_id, [response[:2] for response in attempt.responses]),
            student=attempt.student,
            problems=_merge_question_lists(sorted(problems, key=lambda problem: problem.number)),
        )
        path = attempt.table.path
        submission = Submission(
            file=path.name,
            directory=str(path.resolve().parent),
            row=f"row {attempt.row}",
            names=(student_id,),
            code=version.code,
            answers={
                label: "" if text in BLANK_ANSWERS else text for label, text in answers.items()
            },
        )
        return ReconstructedAttempt(version, submission)

    def _resolve_question(self, response: MoodleResponse) -> tuple[list[Problem], list[str | None]]:
        """Return the problems reduced to this question's parts, and the answers to them."""
        if not (series := self.series_by_code.get(response.code)):
            raise ProbgenError(
                "no bank in this folder has the question {code}. Name the folder that the "
                "imported file came from.",
                ErrorCode.UNKNOWN_NAME,
                code=response.code,
            )
        # After a cloze question's code, a number is the start of its text and not a label.
        if series[0].is_question_list or (response.label and not response.label.isdecimal()):
            return [_build_separate_problem(series, response)], [
                parse_single_response(response.text)
            ]
        gaps = (
            (member, tuple(part for part in member.parts if is_cloze_gap(member, part)))
            for member in series
        )
        problems = [replace(problem, parts=parts) for problem, parts in gaps if parts]
        return problems, split_cloze_response(
            response.text, sum(len(problem.parts) for problem in problems)
        )


def _build_separate_problem(series: Sequence[Problem], response: MoodleResponse) -> Problem:
    """Return the part of `response` as its own problem, since Moodle samples it independently."""
    for position, problem in enumerate(series, 1):
        for part in problem.parts:
            if part.label != response.label:
                continue
            if problem.is_question_list:
                return replace(problem, number=int(part.label), parts=(part,))
            intro = tuple(block for member in series[:position] for block in member.intro)
            standalone_fields = {"follows": 0, "carried": (), "intro": intro, "key_intro": intro}
            return replace(
                problem, id=f"{problem.id} {part.id}", parts=(part,), **standalone_fields
            )
    raise ProbgenError(
        "the question {code} has no part {response_label}. Check the report.",
        ErrorCode.UNKNOWN_NAME,
        code=response.code,
        response_label=response.label,
    )


def _merge_question_lists(problems: Sequence[Problem]) -> tuple[Problem, ...]:
    """Return `problems` with the separately sampled questions of each bank in one problem."""
    merged: dict[str, Problem] = {}
    for problem in problems:
        if not (first := merged.get(problem.id)):
            merged[problem.id] = problem
        elif problem.parts[0].id in {part.id for part in first.parts}:
            repeat_id = f"{problem.id} as {problem.number}"
            merged[repeat_id] = replace(problem, id=repeat_id)
        else:
            merged[problem.id] = replace(first, parts=first.parts + problem.parts)
    return tuple(merged.values())


def _renumber_problems(problems: Sequence[Problem], offset: int) -> list[Problem]:
    """Add `offset` to the problem numbers, for a quiz that samples a category repeatedly."""
    return [
        replace(
            problem,
            id=problem.id
            if problem.is_question_list
            else f"{problem.id} as {problem.number + offset}",
            number=problem.number + offset,
            follows=problem.follows and problem.follows + offset,
            parts=tuple(
                replace(part, label=f"{problem.number + offset}{part.label.lstrip('0123456789')}")
                for part in problem.parts
            ),
        )
        for problem in problems
    ]
