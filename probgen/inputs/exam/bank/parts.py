"""Conversion of a bank's questions to unlabelled record parts, with shuffled options."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from math import ceil

from msgspec.json import encode
from msgspec.structs import replace
from numpy.random import RandomState

from probgen.engine.builder.option_order import classify_reference, has_fixed_order, shuffle_options
from probgen.engine.builder.part_drafts import Option
from probgen.engine.content.interpolation import to_plain_text
from probgen.engine.generation.option_keys import FLASHCARD_TABLE_PREFIX, copy_with_option_key
from probgen.engine.numeric.random_streams import shuffle_items
from probgen.inputs.banks.questions import (
    BankOption,
    BankQuestion,
    ChoiceAnswer,
    EssayAnswer,
    FlashcardAnswer,
    MatchingAnswer,
    NumberAnswer,
    ShortTextAnswer,
    Spelling,
)
from probgen.inputs.exam.bank.identifiers import compute_id_hash, get_stem_text
from probgen.model.document import Block, Blocks, Paragraph, Picture, Styled, Text
from probgen.model.record import (
    Part,
    PartKind,
    PartTask,
    Points,
    Solution,
    WrongAnswer,
    format_option_letter,
)

ESSAY_LINE_COUNT, WORK_LINE_COUNT = 5, 2
MAX_CARDS_PER_TABLE = 6
MATCHING_PROMPT = "Match each description with its term."
_CONVENTIONAL_ORDERS = (["true", "false"], ["yes", "no"])
_LABEL = re.compile(r"\(?[a-l]\)?\.?", re.IGNORECASE)
_LETTER_REFERENCE = re.compile(
    r"(?i:\b(?:option|answer|choice|distractor)s?(?: is| was)?:? )\(?(?:[A-L]\b|[a-l][.)])"
    r"|\b[A-L]\)? (?:is|are) (?:the |also |not )?(?:correct|right|wrong|incorrect|best)\b"
    r"|(?i:\b(?:first|second|third|fourth|last) (?:option|answer|choice)\b)"
)


def build_part(
    part_id: str, question: BankQuestion, points: Points, rng: RandomState | None
) -> Part:
    """Return `question` as a part. Its options are shuffled with `rng`, unless that is None."""
    answer = question.answer
    prompt, exhibit = _split_first_paragraph(question.stem)
    part = Part(
        id=part_id,
        label="",
        kind="text",
        points=points,
        answer="",
        accept=None,
        mistakes=(),
        task=PartTask(prompt=prompt, exhibit=exhibit),
        solution=Solution(working=question.feedback),
    )
    match answer:
        case ChoiceAnswer():
            return _copy_with_choice(part, answer, rng if can_shuffle(question) else None)
        case MatchingAnswer():
            return _copy_with_matching(part, answer, rng)
        case ShortTextAnswer():
            return _copy_with_short_text(part, answer)
        case FlashcardAnswer():
            spellings = (Spelling(to_plain_text(answer.term)),)
            return _copy_with_short_text(part, ShortTextAnswer(spellings))
        case NumberAnswer():
            return _copy_with_number(part, answer)
        case EssayAnswer():
            return _copy_with_essay(part, answer)


def group_flashcards(cards: Sequence[BankQuestion]) -> list[tuple[str, BankQuestion, int]]:
    """Return (id, question, card count) for matching questions of nearly equal size."""
    table_count = ceil(len(cards) / MAX_CARDS_PER_TABLE)
    tables = []
    for group in (cards[index::table_count] for index in range(table_count)):
        pairs = tuple(
            (_join_paragraphs(card.stem), card.answer.term)
            for card in group
            if isinstance(card.answer, FlashcardAnswer)
        )
        question = BankQuestion(
            position=group[0].position,
            stem=(Paragraph((MATCHING_PROMPT,)),),
            answer=MatchingAnswer(pairs),
        )
        content = b"".join(sorted(encode(premise) for premise, _ in pairs))
        tables.append((FLASHCARD_TABLE_PREFIX + compute_id_hash(content), question, len(group)))
    return tables


def is_matchable_card(question: BankQuestion) -> bool:
    """Return whether `question` is a flashcard whose definition fits a row of a matching table."""
    is_inline = all(isinstance(block, Paragraph) for block in question.stem)
    return is_inline and isinstance(question.answer, FlashcardAnswer)


@lru_cache(maxsize=4096)
def can_shuffle(question: BankQuestion) -> bool:
    """Return whether no text of `question` depends on the order of its options."""
    answer = question.answer
    if not isinstance(answer, ChoiceAnswer):
        return True
    texts = [to_plain_text(option.text).strip() for option in answer.options]
    explanations = [
        get_stem_text(question),
        to_plain_text(_join_paragraphs(question.feedback)),
        *(to_plain_text(option.feedback) for option in answer.options),
    ]
    return not (
        not answer.can_shuffle
        or [text.casefold().rstrip(".") for text in texts] in _CONVENTIONAL_ORDERS
        or all(map(_LABEL.fullmatch, texts))
        or has_fixed_order([Option(text) for text in texts])
        or any(map(_LETTER_REFERENCE.search, explanations))
    )


def has_independent_options(question: BankQuestion) -> bool:
    """Return whether the options of `question` are valid in any order at all."""
    options = question.answer.options if isinstance(question.answer, ChoiceAnswer) else ()
    has_references = any(classify_reference(to_plain_text(option.text)) for option in options)
    return can_shuffle(question) and not has_references


def iter_pictures(question: BankQuestion) -> Iterator[Picture]:
    """Yield the pictures in the stem, the options and the solution of `question`."""
    answer, blocks = question.answer, [*question.stem, *question.feedback]
    if isinstance(answer, ChoiceAnswer):
        blocks += (block for option in answer.options for block in option.exhibit)
    elif isinstance(answer, EssayAnswer):
        blocks += answer.model_answer
    return (block for block in blocks if isinstance(block, Picture))


def _split_first_paragraph(blocks: Blocks) -> tuple[Text, Blocks]:
    if blocks and isinstance(blocks[0], Paragraph):
        return blocks[0].text, blocks[1:]
    return (), blocks


def _join_paragraphs(blocks: Blocks) -> Text:
    paragraphs = [block.text for block in blocks if isinstance(block, Paragraph)]
    return tuple(span for text in paragraphs for span in (" ", *text))[1:]


def _copy_with_choice(part: Part, answer: ChoiceAnswer, rng: RandomState | None) -> Part:
    options, figures = _extract_figures(answer.options)
    order = list(range(len(options)))
    if rng:
        # `why` carries the index through the shuffle.
        indexed = [Option(to_plain_text(options[index].text), why=str(index)) for index in order]
        order = [int(option.why) for option in shuffle_options(rng, indexed)]
    options = [options[index] for index in order]
    kind: PartKind = "multiple" if answer.is_multiple else "choice"
    task = replace(
        part.task,
        exhibit=(*part.task.exhibit, *figures),
        options=tuple(option.text for option in options),
    )
    solution = replace(part.solution, notes=tuple(option.feedback for option in options))
    correct_indexes = [index for index, option in enumerate(options) if option.credit == 1]
    if not answer.is_multiple:
        # The bank's first correct option is the key, and any other earns full credit too.
        correct_indexes = [min(correct_indexes, key=order.__getitem__)]
    part = copy_with_option_key(
        replace(part, kind=kind, task=task, solution=solution, option_order=tuple(order)),
        correct_indexes,
    )
    mistakes = tuple(
        WrongAnswer(
            answer=format_option_letter(index),
            why=to_plain_text(option.feedback),
            credit=option.credit,
        )
        for index, option in enumerate(options)
        if index not in correct_indexes and (option.feedback or option.credit)
    )
    return replace(part, mistakes=mistakes)


def _extract_figures(options: Sequence[BankOption]) -> tuple[list[BankOption], list[Block]]:
    """Return `options` with their exhibits replaced by references, and the numbered exhibits.

    The numbers follow a content hash, since some banks always list the correct option first.
    """
    exhibits = sorted(
        {option.exhibit for option in options if option.exhibit},
        key=lambda exhibit: compute_id_hash(encode(exhibit)),
    )
    captions = {exhibit: f"Figure {number}" for number, exhibit in enumerate(exhibits, 1)}
    labelled_options = []
    for option in options:
        if caption := captions.get(option.exhibit):
            text = (*option.text, f" ({caption})") if option.text else (caption,)
            option = replace(option, text=text)
        labelled_options.append(option)
    figures = [
        block
        for exhibit, caption in captions.items()
        for block in (Paragraph((Styled(caption, "bold"),)), *exhibit)
    ]
    return labelled_options, figures


def _copy_with_matching(part: Part, answer: MatchingAnswer, rng: RandomState | None) -> Part:
    pairs = list(answer.pairs)
    options = list(dict.fromkeys([*(option for _, option in pairs), *answer.distractors]))
    # In the bank's order, the key would be A, B, C and so on.
    order = sorted(range(len(options)), key=lambda index: compute_id_hash(encode(options[index])))
    if rng:
        pairs, order = shuffle_items(rng, pairs), shuffle_items(rng, order)
    options = [options[index] for index in order]
    task = replace(
        part.task, premises=tuple(premise for premise, _ in pairs), options=tuple(options)
    )
    return copy_with_option_key(
        replace(part, kind="matching", task=task, option_order=tuple(order)),
        [options.index(option) for _, option in pairs],
    )


def _copy_with_short_text(part: Part, answer: ShortTextAnswer) -> Part:
    correct = [spelling for spelling in answer.spellings if spelling.credit == 1]
    mistakes = tuple(
        WrongAnswer(
            answer=spelling.text, why=to_plain_text(spelling.feedback), credit=spelling.credit
        )
        for spelling in answer.spellings
        if spelling.credit < 1
    )
    return replace(
        part,
        answer=correct[0].text,
        spellings=tuple(spelling.text for spelling in correct),
        is_case_sensitive=answer.is_case_sensitive,
        mistakes=mistakes,
        solution=_copy_with_feedback(part.solution, (correct[0].text,), correct[0].feedback),
    )


def _copy_with_number(part: Part, answer: NumberAnswer) -> Part:
    correct = next(number for number in answer.ranges if number.credit == 1)
    mistakes = tuple(
        WrongAnswer(
            answer=f"{number.value:f}",
            why=to_plain_text(number.feedback),
            bounds=(f"{number.low:f}", f"{number.high:f}"),
            credit=number.credit,
        )
        for number in answer.ranges
        if number is not correct
    )
    bounds = f"{correct.low:f}", f"{correct.high:f}"
    return replace(
        part,
        kind="number",
        answer=f"{correct.value:f}",
        accept=bounds,
        bounds=bounds,
        mistakes=mistakes,
        task=replace(part.task, room=WORK_LINE_COUNT),
        solution=_copy_with_feedback(part.solution, (), correct.feedback),
    )


def _copy_with_feedback(solution: Solution, answer: Text, feedback: Text) -> Solution:
    working = (Paragraph(feedback), *solution.working) if feedback else solution.working
    return replace(solution, answer=answer, working=working)


def _copy_with_essay(part: Part, answer: EssayAnswer) -> Part:
    text, other_blocks = _split_first_paragraph(answer.model_answer)
    if other_blocks:
        text, other_blocks = ("As above.",), answer.model_answer
    text = text or ("Answers will vary.",)
    return replace(
        part,
        answer=to_plain_text(text),
        task=replace(part.task, room=ESSAY_LINE_COUNT),
        solution=replace(part.solution, answer=text, working=part.solution.working + other_blocks),
    )
