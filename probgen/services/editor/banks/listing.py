"""One page of a bank's questions, searched, and rendered by the escaping HTML writer."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import Annotated, Literal

from msgspec import Meta, Struct

from probgen.errors import ProbgenError
from probgen.inputs.banks.questions import (
    BankQuestion,
    ChoiceAnswer,
    EssayAnswer,
    FlashcardAnswer,
    MatchingAnswer,
    NumberAnswer,
    RejectedQuestion,
    ShortTextAnswer,
)
from probgen.inputs.banks.reader import Bank
from probgen.inputs.exam.bank.identifiers import format_excerpt, get_stem_text
from probgen.inputs.exam.bank.parts import iter_pictures
from probgen.inputs.exam.bank.selection import Candidate, classify_entries, format_category
from probgen.model.document import Blocks, Paragraph, Text
from probgen.model.plain_text import to_plain_text
from probgen.services.editor.banks.choice import (
    build_selection_options,
    describe_bank_choice,
    load_exam_bank,
)
from probgen.services.editor.toml_document import TomlDocument
from probgen.writers.html.pages import create_page_renderer

PAGE_SIZE = 40
KIND_LABELS = {
    ChoiceAnswer: "Multiple choice",
    MatchingAnswer: "Matching",
    ShortTextAnswer: "Short text",
    NumberAnswer: "Number",
    EssayAnswer: "Written",
    FlashcardAnswer: "Flashcard",
}


class BankQuery(Struct):
    """The filters and the page of a listing."""

    search: str = ""
    category: str = ""
    show: Literal["all", "chosen", "rejected"] = "all"
    page: Annotated[int, Meta(ge=0)] = 0


class ListedAnswer(Struct):
    """An option, a pair or an accepted answer, with the credit that it earns."""

    html: str
    credit: float


class ListedQuestion(Struct):
    """A usable question. Only the fields named `html` are markup, and all their text is escaped."""

    id: str
    excerpt: str
    details: list[str]
    category: str
    html: str
    answers: list[ListedAnswer]
    notes: list[str]


class BankPage(Struct):
    """One page of the usable or the rejected questions, and a summary of the whole bank."""

    format_name: str
    notes: tuple[str, ...]
    categories: list[tuple[str, str, int, int]]
    """The path, name, depth and question count of each category, parents first."""
    match_count: int
    page: int
    page_count: int
    questions: list[ListedQuestion]
    rejections: list[RejectedQuestion]
    matching_ids: list[str]
    """The ids of the matching questions on all pages."""


def build_bank_page(document: TomlDocument, problem_index: int, query: BankQuery) -> BankPage:
    """Return the page that `query` selects from the bank of the problem at `problem_index`."""
    bank = load_exam_bank(document, document.get_value(problem_index, "file"))
    candidates, rejections, _ = classify_entries(
        bank.entries, build_selection_options(document, problem_index)
    )
    categories, terms = _list_categories(candidates), query.search.casefold().split()
    if query.show == "chosen":
        choice = describe_bank_choice(document, problem_index)
        options = build_selection_options(
            document, problem_index, questions=[*choice.question_ids], categories=choice.categories
        )
        candidates = classify_entries(bank.entries, options)[0] if choice.is_restricted else []

    def is_match(entry: BankQuestion | RejectedQuestion) -> bool:
        if query.category and not f"{format_category(entry)}/".startswith(f"{query.category}/"):
            return False
        text = _build_search_text(entry).casefold() if terms else ""
        return all(term in text for term in terms)

    is_rejected_view = query.show == "rejected"
    rejections = list(filter(is_match, rejections)) if is_rejected_view else []
    candidates = (
        [] if is_rejected_view else [item for item in candidates if is_match(item.question)]
    )
    match_count = len(candidates) + len(rejections)
    page_count = max(1, -(-match_count // PAGE_SIZE))
    page = min(query.page, page_count - 1)
    window = slice(page * PAGE_SIZE, (page + 1) * PAGE_SIZE)
    return BankPage(
        bank.format_name,
        bank.notes,
        categories,
        match_count,
        page,
        page_count,
        list(_render_questions(bank, candidates[window])),
        rejections[window],
        [candidate.id for candidate in candidates],
    )


def _list_categories(candidates: list[Candidate]) -> list[tuple[str, str, int, int]]:
    paths = (candidate.question.category for candidate in candidates)
    counts = Counter(path[: depth + 1] for path in paths for depth in range(len(path)))
    order = {path: index for index, path in enumerate(counts)}
    sorted_paths = sorted(
        counts, key=lambda path: [order[path[: depth + 1]] for depth in range(len(path))]
    )
    return [("/".join(path), path[-1], len(path) - 1, counts[path]) for path in sorted_paths]


def _list_answers(question: BankQuestion) -> list[tuple[Text, Blocks, float]]:
    """Return the text, the further blocks and the credit of each option or accepted answer."""
    match question.answer:
        case ChoiceAnswer(options):
            return [(option.text, option.exhibit, option.credit) for option in options]
        case MatchingAnswer(pairs, distractors):
            matches = [((*premise, " → ", *option), (), 1.0) for premise, option in pairs]
            return [*matches, *((text, (), 0.0) for text in distractors)]
        case ShortTextAnswer(spellings):
            return [((spelling.text,), (), spelling.credit) for spelling in spellings]
        case NumberAnswer(ranges):
            return [
                (
                    (f"{r.value:f}", f" ({r.low:f} to {r.high:f})" if r.low < r.high else ""),
                    (),
                    r.credit,
                )
                for r in ranges
            ]
        case EssayAnswer(model_answer):
            return [((), model_answer, 1.0)] if model_answer else []
        case FlashcardAnswer(term):
            return [(term, (), 1.0)]


def _build_search_text(entry: BankQuestion | RejectedQuestion) -> str:
    if isinstance(entry, RejectedQuestion):
        return f"{entry.position} {entry.excerpt} {entry.reason}"
    answers = (to_plain_text(text) for text, _, _ in _list_answers(entry))
    return " ".join([entry.title, *entry.category, get_stem_text(entry), *answers])


def _render_questions(bank: Bank, candidates: list[Candidate]) -> Iterator[ListedQuestion]:
    pictures: dict[str, bytes] = {}
    for candidate in candidates:
        for picture in iter_pictures(candidate.question):
            with suppress(ProbgenError):  # the preview names a corrupt picture
                pictures[picture.name] = pictures.get(picture.name) or bank.images.encode_image(
                    picture.name
                )
    template = create_page_renderer(pictures).environment.get_template("html/blocks.html")
    render_blocks = vars(template.module)["blocks"]
    for candidate in candidates:
        question = candidate.question
        is_multiple = isinstance(question.answer, ChoiceAnswer) and question.answer.is_multiple
        kind = "Select all" if is_multiple else KIND_LABELS[type(question.answer)]
        yield ListedQuestion(
            candidate.id,
            format_excerpt(question),
            list(
                filter(
                    None, [question.title, kind, " › ".join(question.category), question.position]
                )
            ),
            format_category(question),
            str(render_blocks(question.stem)),
            [
                ListedAnswer(
                    str(render_blocks((Paragraph(text), *blocks) if text else blocks)), credit
                )
                for text, blocks, credit in _list_answers(question)
            ],
            list(question.notes),
        )
