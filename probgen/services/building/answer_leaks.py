"""Exam-wide detection of answers that another problem or a published solution reveals."""

import re
from collections import Counter
from collections.abc import Mapping
from itertools import permutations
from typing import NamedTuple

from msgspec.structs import replace

from probgen.engine.builder.part_drafts import PartDraft
from probgen.engine.builder.question import Question
from probgen.engine.content.interpolation import to_plain_text
from probgen.engine.generation.freeze import allocate_points, get_part_efforts
from probgen.engine.generation.generator import generate_problem
from probgen.engine.generation.shared_answers import list_revealed_parts
from probgen.engine.generation.solved_problem import SolvedProblem
from probgen.errors import (
    ErrorCode,
    ListMessage,
    Message,
    PartId,
    ProbgenError,
    ProblemId,
    prepend_error_location,
)
from probgen.inputs.exam.loader import Exam, ProblemEntry, relink_entries

TRIAL_VERSION_IDS = "ABCDEF"
MIN_SENTENCE_LENGTH = 20


def require_no_revealed_answers(exam: Exam, solved_problems: Mapping[str, SolvedProblem]) -> None:
    """Raise ProbgenError if a problem prints an answer to another problem on the same data."""
    for asking_entry, printing_entry in permutations(exam.entries, 2):
        pool = asking_entry.options.pool
        is_same_series = asking_entry.config.series_id == printing_entry.config.series_id
        if is_same_series:
            continue  # A series validates its own problems.
        if pool and pool == printing_entry.options.pool and exam.settings.pools[pool] == 1:
            continue
        asking_question, printing_question = (
            solved_problems[entry.config.id].question for entry in (asking_entry, printing_entry)
        )
        if parts := list_revealed_parts(asking_question, printing_question):
            with prepend_error_location(printing_entry):
                raise ProbgenError(
                    'it would print answers to "{problem_id}" ({parts}), which has the same data. '
                    "Let one follow the other, give one a sample or other data, or do not ask "
                    "those parts.",
                    ErrorCode.CONFLICT,
                    problem_id=ProblemId(asking_entry.config.id),
                    parts=ListMessage(map(PartId, parts)),
                )


class PublicProblemSelection(NamedTuple):
    """The problems selected for an output with public solutions, and any that leak answers."""

    entries: list[ProblemEntry]
    leaking_names: list[str | Message]
    """The problems and parts whose answers equal the sheets' answers in every instance."""


def select_non_leaking_problems(exam: Exam, purpose: str) -> PublicProblemSelection:
    """Return the problems and parts whose solutions do not reveal the sheets' answers."""
    selection = PublicProblemSelection([], [])
    for exam_entry, entry in zip(
        exam.entries,
        relink_entries(list(map(exam.create_practice_entry, exam.entries))),
        strict=True,
    ):
        if exam.banks and (bank := exam.banks.problems.get(entry.config.id)):
            if bank.has_public_questions(exam.library.exam_context):
                selection.entries.append(entry)
            else:
                selection.leaking_names.append(ProblemId(entry.config.id))
            continue
        with prepend_error_location(entry):
            leaking_ids, parts = _find_leaking_parts(exam_entry, entry, purpose, TRIAL_VERSION_IDS)
        series_root = entry.config.series_root_id
        if series_root and all(selected.config.id != series_root for selected in selection.entries):
            leaking_ids = {part.id for part in parts}
        selection.leaking_names.extend(_format_leaking_names(entry, leaking_ids, parts))
        sizes = get_part_efforts(entry.config, generate_problem(entry.config, purpose))
        points = zip(parts, allocate_points(entry.config.points, parts, sizes), strict=True)
        if kept_points := {
            part.id: part_points for part, part_points in points if part.id not in leaking_ids
        }:
            choice_parts = entry.config.multiple_choice
            choice_parts = (
                choice_parts
                if isinstance(choice_parts, bool)
                else kept_points.keys() & choice_parts
            )
            config = replace(
                entry.config,
                requested_parts=list(kept_points),
                points=kept_points,
                multiple_choice=choice_parts,
            )
            selection.entries.append(
                replace(entry, config=config) if leaking_ids or series_root else entry
            )
    return PublicProblemSelection(relink_entries(selection.entries), selection.leaking_names)


def select_all_problems(exam: Exam, purpose: str) -> PublicProblemSelection:
    """Return every problem and the names of those that leak answers, without filtering.

    This applies when a question bank is the exam's only output.
    """
    selection = PublicProblemSelection(list(exam.entries), [])
    for entry in exam.entries:
        if entry.is_bank:
            selection.leaking_names.append(ProblemId(entry.config.id))
            continue
        with prepend_error_location(entry):
            selection.leaking_names.extend(
                _format_leaking_names(
                    entry, *_find_leaking_parts(entry, entry, purpose, TRIAL_VERSION_IDS[:1])
                )
            )
    return selection


def _format_leaking_names(
    entry: ProblemEntry, leaking_ids: set[str], parts: list[PartDraft]
) -> list[str | Message]:
    problem_id = ProblemId(entry.config.id)
    names: list[str | Message] = [
        Message("{problem} {part}", problem=problem_id, part=PartId(part.id))
        for part in parts
        if part.id in leaking_ids
    ]
    return [problem_id] if len(names) == len(parts) else names


def _find_leaking_parts(
    exam_entry: ProblemEntry, entry: ProblemEntry, purpose: str, version_ids: str
) -> tuple[set[str], list[PartDraft]]:
    """Return the ids of the parts whose answers do not vary by instance, and all parts."""
    first = generate_problem(entry.config, purpose, version_ids[0]).question
    if first.data_policy.is_fixed:
        return {part.id for part in first.parts.drafts}, first.parts.drafts
    public_questions = [
        first,
        *(generate_problem(entry.config, purpose, name).question for name in version_ids[1:]),
    ]
    exam_questions = [
        generate_problem(exam_entry.config, "exam", name).question for name in version_ids
    ]
    exam_answers = {
        (part.id, signature)
        for q in exam_questions
        for part in q.parts.drafts
        for signature in _list_answer_signatures(q, part)
    }
    parts = [(q, part) for q in public_questions for part in q.parts.drafts]
    match_counts = Counter(
        part.id
        for q, part in parts
        if any(
            (part.id, signature) in exam_answers for signature in _list_answer_signatures(q, part)
        )
    )
    # Two numbers may be the same once by chance.
    max_chance_matches = len(version_ids) // 3
    leaking_ids = {
        part.id
        for _, part in parts
        if match_counts[part.id] > (max_chance_matches if part.kind == "number" else 0)
    }
    for name in (
        part.id for part in first.parts.drafts if part.kind == "number" and max_chance_matches
    ):
        if len({q[name] for q in (*public_questions, *exam_questions)}) == 1:
            leaking_ids.add(name)
    return leaking_ids | first.parts.fixed_ids, first.parts.drafts


def _list_answer_signatures(question: Question, part: PartDraft) -> list[str]:
    """Return the strings by which a part's answer is compared across instances.

    A text part has the sentences of its model answer. A number or choice part has its prompt
    and answer, unless the answer depends on a scenario or a plot.
    """
    if part.kind == "number":
        return (
            []
            if question.metadata.scenario
            else [f"{to_plain_text(part.task.prompt)} {question[part.id]!r}"]
        )
    if part.kind == "text":
        is_in_cells = part.task.room is None and not part.task.exhibit
        answer = "" if is_in_cells else to_plain_text(part.solution.answer)
        sentences = re.split(r"(?<=[.:]) (?=[A-Z$])", answer)
        is_single_sentence = len(sentences) == 1 and answer and not part.target_names
        return [
            sentence
            for sentence in sentences
            if is_single_sentence or len(sentence) >= MIN_SENTENCE_LENGTH
        ]
    task = part.task
    if part.solution.conditions or task.exhibit or task.after or not part.is_shuffled:
        return []
    return sorted(to_plain_text((*task.prompt, *option)) for option in part.correct_options)
