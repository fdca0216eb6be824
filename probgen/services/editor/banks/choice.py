"""The questions of a bank that a problem of an exam has chosen."""

from contextlib import suppress
from typing import Any

from msgspec import Struct

from probgen.errors import ProbgenError
from probgen.inputs.banks.cache import load_bank
from probgen.inputs.banks.questions import BankQuestion, FlashcardAnswer
from probgen.inputs.banks.reader import Bank
from probgen.inputs.exam.bank.identifiers import list_question_ids
from probgen.inputs.exam.bank.options import BankOptions
from probgen.inputs.exam.bank.selection import classify_entries
from probgen.services.editor.attachments import get_encoding
from probgen.services.editor.toml_document import TomlDocument


class BankChoice(Struct):
    """The size of a problem's bank, and the problem's choice from it."""

    question_count: int = 0
    rejected_count: int = 0
    candidate_count: int = 0
    """The number of usable questions that the choice covers."""
    rejected_candidate_count: int = 0
    """The number of rejected questions that the choice covers."""
    question_ids: list[str] = []
    """The questions that are chosen one by one."""
    categories: list[str] = []
    is_restricted: bool = False
    """Whether the problem names any question or category, even one that the bank lacks."""
    has_flashcards: bool = False


def load_exam_bank(document: TomlDocument, file_name: Any) -> Bank:
    """Return the bank `file_name`, read with the encoding of the exam `document`."""
    return load_bank(document.path.parent / str(file_name), get_encoding(document))


def read_list_option(document: TomlDocument, problem_index: int, key: str) -> list[Any]:
    """Return the strings and integers of the option `key`, which may be a single value."""
    value = document.get_value(problem_index, key)
    return [
        item
        for item in (value if isinstance(value, list) else [value])
        if isinstance(item, str | int)
    ]


def build_selection_options(
    document: TomlDocument, problem_index: int, **selection: Any
) -> BankOptions:
    """Return the options that decide which questions of a problem are usable, with `selection`."""
    is_typed = document.get_value(problem_index, "flashcards") == "short-text"
    return BankOptions(
        flashcards="short-text" if is_typed else "matching",
        shuffle_questions=document.get_value(problem_index, "shuffle_questions") is not False,
        **selection,
    )


def resolve_question_ids(bank: Bank, references: list[Any]) -> list[str]:
    """Return the ids of the questions that `references` name, omitting any that `bank` lacks."""
    known_ids, ids = set(list_question_ids(bank.entries)) if references else set(), []
    for reference in references:
        if reference in known_ids:
            ids.append(reference)
            continue
        with suppress(ProbgenError):
            candidates = classify_entries(bank.entries, BankOptions(questions=[reference]))[0]
            ids += (candidate.id for candidate in candidates)
    return list(dict.fromkeys(ids))


def describe_bank_choice(document: TomlDocument, problem_index: int) -> BankChoice:
    """Return the choice of the bank problem at `problem_index`. An unreadable bank is empty."""
    references = read_list_option(document, problem_index, "questions")
    categories = list(map(str, read_list_option(document, problem_index, "categories")))
    choice = BankChoice(categories=categories, is_restricted=bool(references or categories))
    with suppress(ProbgenError):
        bank = load_exam_bank(document, document.get_value(problem_index, "file"))
        candidates, rejections, _ = classify_entries(
            bank.entries, build_selection_options(document, problem_index)
        )
        choice.question_count, choice.rejected_count = len(candidates), len(rejections)
        choice.has_flashcards = any(
            isinstance(entry, BankQuestion) and isinstance(entry.answer, FlashcardAnswer)
            for entry in bank.entries
        )
        choice.question_ids = resolve_question_ids(bank, references)
        if choice.is_restricted:
            options = build_selection_options(
                document, problem_index, questions=[*choice.question_ids], categories=categories
            )
            candidates, rejections, _ = (
                classify_entries(bank.entries, options)
                if choice.question_ids or categories
                else ([], [], [])
            )
        choice.candidate_count, choice.rejected_candidate_count = len(candidates), len(rejections)
    return choice
