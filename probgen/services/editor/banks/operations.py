"""Edit operations that add a bank to an exam, replace it, and choose from it."""

import re
from collections.abc import Sequence
from contextlib import suppress
from difflib import get_close_matches
from pathlib import PurePath
from typing import NamedTuple

from probgen.errors import ErrorCode, ProbgenError, format_count, format_list
from probgen.inputs.banks.questions import BankQuestion
from probgen.inputs.banks.reader import Bank
from probgen.inputs.exam.bank.identifiers import format_excerpt, get_stem_text, list_question_ids
from probgen.inputs.exam.bank.options import BANK_TYPE, MAX_QUESTION_COUNT
from probgen.inputs.exam.bank.selection import format_category
from probgen.services.editor.banks.choice import (
    BankChoice,
    describe_bank_choice,
    load_exam_bank,
    read_list_option,
    resolve_question_ids,
)
from probgen.services.editor.operations import add_problem
from probgen.services.editor.problem_schema import is_bank_problem
from probgen.services.editor.toml_document import TomlDocument
from probgen.services.init import MAX_WHOLE_BANK_SIZE, USUAL_QUESTION_COUNT

MIN_REWORDING_SIMILARITY = 0.8
_COPY_SUFFIX = re.compile(r"(?:[ _-]*(?:\(\d+\)|copy)|-\d+)+$", re.IGNORECASE)


class BankChange(NamedTuple):
    """An exam after a bank was added or replaced, its problem, and a notice for the page."""

    document: TomlDocument
    problem_index: int
    notice: str = ""


def add_or_replace_bank(document: TomlDocument, file_name: str) -> BankChange:
    """Use the bank `file_name` in place of an earlier copy of it, or else in a new problem."""
    bank = _load_usable_bank(document, file_name)
    indexes = [
        index
        for index in range(len(document.problems))
        if is_bank_problem(document, index) and _is_earlier_copy(document, index, file_name, bank)
    ]
    return replace_bank(document, indexes, file_name) if indexes else add_bank(document, file_name)


def add_bank(document: TomlDocument, file_name: str) -> BankChange:
    """Append a problem that draws from the bank `file_name`."""
    index = len(document.problems)
    document = add_problem(document, BANK_TYPE.id).replace_value(index, ["file"], file_name)
    choice = describe_bank_choice(document, index)
    if choice.question_count > MAX_WHOLE_BANK_SIZE:
        document = document.replace_value(index, ["count"], USUAL_QUESTION_COUNT)
    elif choice.rejected_count and choice.question_count:
        # The page lists the rejected questions, and a count lets the exam do without them.
        document = document.replace_value(index, ["count"], choice.question_count)
    return BankChange(document, index)


def replace_bank(
    document: TomlDocument, problem_indexes: Sequence[int], file_name: str
) -> BankChange:
    """Make each of the problems use the bank `file_name`, with as much of its choice as remains."""
    bank, lost_names = _load_usable_bank(document, file_name), []
    paths = {f"/{format_category(entry)}/".casefold() for entry in bank.entries}
    for index in problem_indexes:
        old_choice = describe_bank_choice(document, index)
        ids, lost_excerpts = _map_chosen_questions(document, index, bank)
        categories = [
            name
            for name in old_choice.categories
            if any(f"/{name}/".casefold() in path for path in paths)
        ]
        lost_names += [
            *lost_excerpts,
            *(name for name in old_choice.categories if name not in categories),
        ]
        for key, value in (("file", file_name), ("questions", ids), ("categories", categories)):
            document = document.replace_value(index, [key], value or None)
        if _asks_all_candidates(document, index, old_choice):
            document = _ask_all_candidates(document, index)
    notice = (
        f"The exam now uses {file_name}, which has {format_count(len(bank.entries), 'question')}."
    )
    if lost_names:
        names = format_list(f"“{name}”" for name in lost_names)
        notice += f" It lacks these, which you had chosen: {names}."
    return BankChange(document, problem_indexes[0], notice)


def update_choice(
    document: TomlDocument, problem_index: int, kind: str, names: Sequence[str], *, is_chosen: bool
) -> TomlDocument:
    """Return `document` with `names` added to or removed from a bank problem's choice.

    `kind` is "questions", "categories", or "all" to clear the choice.
    """
    choice = describe_bank_choice(document, problem_index)
    if kind == "all":
        for key in ("questions", "categories"):
            document = document.replace_value(problem_index, [key], None)
    else:
        key = "questions" if kind == "questions" else "categories"
        chosen = choice.question_ids if kind == "questions" else choice.categories
        chosen = [name for name in chosen if name not in names] + [*names] * is_chosen
        document = document.replace_value(problem_index, [key], chosen or None)
    count = document.get_value(problem_index, "count")
    # Questions that are chosen one by one are all asked.
    exceeds_chosen_questions = (
        kind == "questions"
        and isinstance(count, int)
        and count > describe_bank_choice(document, problem_index).candidate_count
    )
    if exceeds_chosen_questions or _asks_all_candidates(document, problem_index, choice):
        return _ask_all_candidates(document, problem_index)
    return document


def _asks_all_candidates(document: TomlDocument, problem_index: int, choice: BankChoice) -> bool:
    """Return whether a problem's `count` is absent, or only excludes the rejections of `choice`."""
    count = document.get_value(problem_index, "count")
    return count is None or (
        choice.rejected_candidate_count > 0 and count == choice.candidate_count
    )


def _ask_all_candidates(document: TomlDocument, problem_index: int) -> TomlDocument:
    """Return `document` with the `count` that asks every usable question of a problem's choice.

    Without a count, the build refuses a choice that covers a rejected question.
    """
    choice = describe_bank_choice(document, problem_index)
    count = choice.candidate_count if choice.rejected_candidate_count else 0
    return document.replace_value(problem_index, ["count"], min(count, MAX_QUESTION_COUNT) or None)


def _load_usable_bank(document: TomlDocument, file_name: str) -> Bank:
    bank = load_exam_bank(document, file_name)
    if not bank.entries:
        raise ProbgenError(
            "it has no questions.", ErrorCode.INVALID_FILE, location=PurePath(file_name)
        )
    return bank


def _list_questions(bank: Bank) -> dict[str, BankQuestion]:
    pairs = zip(list_question_ids(bank.entries), bank.entries, strict=True)
    return {name: entry for name, entry in pairs if isinstance(entry, BankQuestion)}


def _is_earlier_copy(
    document: TomlDocument, problem_index: int, file_name: str, bank: Bank
) -> bool:
    """Return whether a problem's bank shares most questions with `bank`, or some and its name."""
    old_name = str(document.get_value(problem_index, "file") or "")
    old_ids: set[str] = set()
    with suppress(ProbgenError):
        old_ids = {*_list_questions(load_exam_bank(document, old_name))}
    new_ids = {*_list_questions(bank)}
    stems = {_COPY_SUFFIX.sub("", PurePath(name).stem).casefold() for name in (old_name, file_name)}
    if len(stems) == 1 and (not old_ids or old_ids & new_ids):
        return True
    return 2 * len(old_ids & new_ids) > max(len(old_ids), len(new_ids))


def _map_chosen_questions(
    document: TomlDocument, problem_index: int, bank: Bank
) -> tuple[list[str], list[str]]:
    """Return the ids in `bank` of a problem's chosen questions, and excerpts of those it lacks.

    A question that was reworded is recognized by its title, or by a similar stem.
    """
    references = read_list_option(document, problem_index, "questions")
    try:
        old_bank = load_exam_bank(document, document.get_value(problem_index, "file"))
    except ProbgenError:
        return resolve_question_ids(bank, references), []
    old_questions, new_questions = _list_questions(old_bank), _list_questions(bank)
    added = {
        name: question for name, question in new_questions.items() if name not in old_questions
    }
    ids, lost_excerpts = [], []
    for old_id in resolve_question_ids(old_bank, references):
        new_id = (
            old_id if old_id in new_questions else _find_rewording(old_questions[old_id], added)
        )
        if new_id:
            ids.append(new_id)
            added.pop(new_id, None)
        else:
            lost_excerpts.append(format_excerpt(old_questions[old_id]))
    return ids, lost_excerpts


def _find_rewording(question: BankQuestion, added: dict[str, BankQuestion]) -> str:
    same_title_ids = [
        name for name, other in added.items() if question.title and other.title == question.title
    ]
    if len(same_title_ids) == 1:
        return same_title_ids[0]
    ids_by_stem = {get_stem_text(other): name for name, other in added.items()}
    matches = get_close_matches(get_stem_text(question), ids_by_stem, 1, MIN_REWORDING_SIMILARITY)
    return ids_by_stem[matches[0]] if matches else ""
