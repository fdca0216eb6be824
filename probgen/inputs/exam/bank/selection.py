"""Selection of the candidate questions that a bank problem's options name."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from msgspec import Struct

from probgen.errors import (
    ErrorCode,
    OptionName,
    PerInterfaceMessage,
    ProbgenError,
    build_unknown_name_error,
    format_count,
    format_list,
)
from probgen.inputs.banks.questions import (
    BankEntry,
    BankQuestion,
    ChoiceAnswer,
    FlashcardAnswer,
    MatchingAnswer,
    RejectedQuestion,
)
from probgen.inputs.banks.references import find_external_reference
from probgen.inputs.exam.bank.identifiers import format_excerpt, list_question_ids
from probgen.inputs.exam.bank.options import MAX_QUESTION_COUNT, BankOptions
from probgen.inputs.exam.settings import to_list
from probgen.model.document import Math

MAX_NAMED_QUESTION_COUNT = 2000
MAX_EXCERPT_COUNT = 3
"""More questions that share a reason are listed by position alone."""


class Candidate(Struct, frozen=True):
    """A question that a bank problem may ask."""

    id: str
    question: BankQuestion
    stratum: str
    """The element of `categories` that selected it, or ""."""


class CandidateSelection(Struct, frozen=True):
    """The candidates of a bank problem, the number that it asks, and notes for the instructor."""

    candidates: list[Candidate]
    count: int
    notes: list[str]


def select_candidates(entries: Sequence[BankEntry], options: BankOptions) -> CandidateSelection:
    """Return the questions of `entries` that `options` select.

    Raise `ProbgenError` if there are too few, or if all are asked and one of them is rejected.
    """
    candidates, rejections, repeats = classify_entries(entries, options)
    notes = []
    if repeats:
        positions = format_list(repeats, MAX_NAMED_QUESTION_COUNT)
        notes.append(f"these repeat an earlier question, and are left out: {positions}.")
    count = _resolve_count(options, len(candidates), rejections)
    if rejections:
        notes.append(f"these questions are never drawn.\n{_format_rejections(rejections)}")
    return CandidateSelection(candidates, count, notes)


def classify_entries(
    entries: Sequence[BankEntry], options: BankOptions
) -> tuple[list[Candidate], list[RejectedQuestion], list[str]]:
    """Return the candidates, the rejections and the repeats' positions that `options` select."""
    ids = list_question_ids(entries)
    strata = _select_indexes(entries, ids, options)
    is_file_order = (
        not options.shuffle_questions
        and list(strata) == list(range(len(entries)))
        and options.count in (None, len(entries))
    )
    copies = defaultdict[str, list[Candidate]](list)
    rejections = []
    for index, stratum in strata.items():
        entry = entries[index]
        if isinstance(entry, RejectedQuestion):
            rejections.append(entry)
        elif reason := _find_unusable_reason(entry, options, is_file_order):
            rejections.append(_reject_question(entry, reason))
        else:
            copies[ids[index]].append(Candidate(ids[index], entry, stratum))
    candidates, repeats = [], list[str]()
    for first, *others in copies.values():
        if all(_get_key(other.question) == _get_key(first.question) for other in others):
            candidates.append(first)
            repeats += (other.question.position for other in others)
        else:
            reason = f"its copies have different answers (the first is {first.question.position})"
            rejections += (_reject_question(copy.question, reason) for copy in (first, *others))
    return candidates, rejections, repeats


def format_category(entry: BankEntry) -> str:
    """Return the path of the category of `entry`, as `categories` takes it."""
    return "/".join(entry.category)


def _normalize_name(name: str) -> str:
    return re.sub(r"\s*/\s*", "/", " ".join(name.casefold().split())).strip("/")


def _select_indexes(
    entries: Sequence[BankEntry], ids: Sequence[str], options: BankOptions
) -> dict[int, str]:
    """Return the stratum of each selected entry, by index. `questions` adds to `categories`."""
    if not options.questions and not options.categories:
        return dict.fromkeys(range(len(entries)), "")
    strata: dict[int, str] = {}
    for name in to_list(options.categories):
        strata |= dict.fromkeys(_find_category_indexes(entries, name), name)
    strata = dict(sorted(strata.items()))
    indexes_by_name = defaultdict[str, list[int]](list)
    for index, entry in enumerate(entries):
        if isinstance(entry, BankQuestion):
            indexes_by_name.setdefault(ids[index], [index])
            indexes_by_name[_normalize_name(entry.title)].append(index)
    for reference in options.questions:
        strata.setdefault(_find_question_index(entries, indexes_by_name, reference), "")
    return strata


def _find_category_indexes(entries: Sequence[BankEntry], name: str) -> list[int]:
    """Return the indexes of the entries in the category `name` and in its subcategories."""
    paths = {entry.category: f"/{_normalize_name(format_category(entry))}/" for entry in entries}
    target = f"/{_normalize_name(name)}/"
    matches = {category for category, path in paths.items() if path.startswith(target)} or {
        category for category, path in paths.items() if target in path
    }
    if matches:
        return [index for index, entry in enumerate(entries) if entry.category in matches]
    if not any(paths):
        raise ProbgenError(
            "{option} cannot be used, because the file has no categories. Remove it.",
            ErrorCode.INVALID_VALUE,
            option=OptionName("categories"),
        )
    raise build_unknown_name_error("category", name, ("/".join(path) for path in paths if path))


def _find_question_index(
    entries: Sequence[BankEntry], indexes_by_name: dict[str, list[int]], reference: int | str
) -> int:
    if isinstance(reference, int):
        if 1 <= reference <= len(entries):
            return reference - 1
        raise ProbgenError(
            "there is no question {number}, since the file has {question_count}.",
            ErrorCode.INVALID_VALUE,
            number=reference,
            question_count=format_count(len(entries), "question"),
        )
    indexes = indexes_by_name.get(_normalize_name(reference), []) if reference.strip() else []
    if len(indexes) > 1:
        raise ProbgenError(
            'several questions have the title "{title}". Name one by its number: {numbers}.',
            ErrorCode.AMBIGUOUS_INPUT,
            title=reference,
            numbers=format_list(index + 1 for index in indexes),
        )
    if not indexes:
        raise ProbgenError(
            'the file has no question "{reference}". If you reworded it, choose it again.',
            ErrorCode.UNKNOWN_NAME,
            reference=reference,
        )
    return indexes[0]


def _find_unusable_reason(question: BankQuestion, options: BankOptions, is_file_order: bool) -> str:
    """Return why `question` cannot be asked under `options`, or ""."""
    answer = question.answer
    if isinstance(answer, FlashcardAnswer):
        is_typed = options.flashcards == "short-text"
        if is_typed and any(isinstance(span, Math) for span in answer.term):
            return "its term has maths, which cannot be typed as short text"
    elif not is_file_order and (words := find_external_reference(question)):
        return (
            f'it refers to another question or its content ("{words}"). Reword it to stand alone, '
            "or ask the whole file unshuffled"
        )
    return ""


def _reject_question(question: BankQuestion, reason: str) -> RejectedQuestion:
    return RejectedQuestion(
        position=question.position, excerpt=format_excerpt(question), reason=reason
    )


def _get_key(question: BankQuestion) -> object:
    answer = question.answer
    if isinstance(answer, ChoiceAnswer):
        return {(option.text, option.exhibit, option.credit) for option in answer.options}
    return set(answer.pairs) if isinstance(answer, MatchingAnswer) else answer


def _resolve_count(
    options: BankOptions, candidate_count: int, rejections: Sequence[RejectedQuestion]
) -> int:
    count = options.count or candidate_count
    if rejections and (options.count is None or count > candidate_count):
        fix = PerInterfaceMessage(
            ", or set {option} = {count} or less to draw from the others",
            ", or set {option} to {count} or less to draw from the others",
            option=OptionName("count"),
            count=min(candidate_count, MAX_QUESTION_COUNT),
        )
        raise ProbgenError(
            "{rejected_count} in {file} cannot be asked. Correct the file{fix}.\n{rejections}",
            ErrorCode.INVALID_FILE,
            rejected_count=format_count(len(rejections), "question"),
            file=options.file,
            fix=fix if candidate_count else "",
            rejections=_format_rejections(rejections),
        )
    if count > candidate_count:
        raise ProbgenError(
            "{option} is {count}, but there are only {question_count} to draw from. Lower it.",
            ErrorCode.UNSATISFIABLE,
            option=OptionName("count"),
            count=count,
            question_count=format_count(candidate_count, "question"),
        )
    if count > MAX_QUESTION_COUNT:
        raise ProbgenError(
            "it would ask all {count} questions, and the limit is {max_count}. Set {option} to "
            "the number to draw.",
            ErrorCode.LIMIT_EXCEEDED,
            count=count,
            max_count=MAX_QUESTION_COUNT,
            option=OptionName("count"),
        )
    return count


def _format_rejections(rejections: Sequence[RejectedQuestion]) -> str:
    """Return an indented line for each reason, with the positions that have it."""
    by_reason = defaultdict[str, list[RejectedQuestion]](list)
    for rejection in rejections:
        by_reason[rejection.reason].append(rejection)
    return "\n".join(
        f"  {format_list(_iter_descriptions(group), MAX_NAMED_QUESTION_COUNT)}: {reason}."
        for reason, group in by_reason.items()
    )


def _iter_descriptions(rejections: Sequence[RejectedQuestion]) -> Iterator[str]:
    for rejection in rejections:
        has_excerpt = rejection.excerpt and len(rejections) <= MAX_EXCERPT_COUNT
        yield f'{rejection.position} ("{rejection.excerpt}")' if has_excerpt else rejection.position
