"""Reading of numbered lists and Aiken files, whose questions have no numbers."""

import re
from collections.abc import Sequence
from itertools import takewhile

from probgen.inputs.banks.lists.answer_key import apply_key
from probgen.inputs.banks.lists.assembly import assemble_questions
from probgen.inputs.banks.lists.drafts import DraftQuestion, KeyBlock, ListItem, LooseText
from probgen.inputs.banks.lists.grouping import ListGrouper
from probgen.inputs.banks.lists.headings import (
    UNMARKED_LEVEL,
    HeadingStack,
    find_heading_level,
    find_title_levels,
)
from probgen.inputs.banks.lists.passages import (
    LABEL_PATTERN,
    attach_exhibit,
    attach_labelled_passages,
    attach_passages,
    attach_task,
    flag_dependent_questions,
    flag_passage_in_stem,
    is_passage_start,
)
from probgen.inputs.banks.lists.points import SectionPoints
from probgen.inputs.banks.lists.source import OBJECT_CHARACTER, SourceLine
from probgen.inputs.banks.lists.tokens import tokenize_lines
from probgen.inputs.banks.questions import BankEntry
from probgen.inputs.banks.rejection import describe_unused_text
from probgen.inputs.banks.validation import validate_question_count

MAX_LOOKAHEAD = 100
"""The number of later questions among which a passage's questions are sought."""
_KEY_HEADER = re.compile(r"(?i)(?:question|q|no\.?|#|item)\s+(?:answer|key|correct)")
_CONDITION = re.compile(
    r"(?i)\b(?:unless|except|some|where|when|if|others?|marked|says?|best|questions? \d)"
)
"""An instruction with one of these words does not apply to every question."""
_BARE_NUMBER = re.compile(r"((?:\d{1,2}\.)?\d{1,5})\s+")


def _number_by_leading_digits(questions: Sequence[DraftQuestion]) -> None:
    """Treat "1 What..." or "2.1 What..." as numbered, if every stem starts in that way."""
    matches = [
        _BARE_NUMBER.match(question.stem[0].content.text) if question.stem else None
        for question in questions
    ]
    numbers = [match[1] for match in matches if match]
    is_sequence = numbers == [str(n) for n in range(1, len(numbers) + 1)] or all(
        "." in number for number in numbers
    )
    if len(numbers) == len(questions) > 1 and is_sequence:
        for question, number in zip(questions, numbers, strict=True):
            line = question.stem[0]
            question.number = number
            question.stem[0] = line.with_content(line.content.slice(len(number)))


def _split_headings(
    lines: Sequence[SourceLine], is_preamble: bool
) -> tuple[list[SourceLine], list[SourceLine]]:
    """Return the headings among `lines`, and the other lines."""
    headings: list[SourceLine] = []
    others: list[SourceLine] = []
    is_in_passage = False
    for line in lines:
        level = find_heading_level(line)
        text = line.content.text
        is_in_passage = is_in_passage or is_passage_start(text) or bool(LABEL_PATTERN.match(text))
        is_caption = level == UNMARKED_LEVEL and bool(others) and not is_preamble
        is_heading = level and not is_in_passage and not is_caption
        (headings if is_heading else others).append(line)
    return headings, others


def _describe_unused_lines(lines: Sequence[SourceLine]) -> str:
    first, last = min(lines, key=lambda line: line.number), max(lines, key=lambda line: line.number)
    extent = first.position + (f" to {last.number}" if last.number > first.number else "")
    text = first.content.text.replace(OBJECT_CHARACTER, "[picture or table]")
    return describe_unused_text(extent, text)


def _apply_context(items: Sequence[ListItem], notes: list[str]) -> None:
    """Give each question its category and passages, and add a note for each unused text."""
    questions = [item for item in items if isinstance(item, DraftQuestion)]
    splits = {
        index: _split_headings(item.lines, is_preamble=index == 0)
        for index, item in enumerate(items)
        if isinstance(item, LooseText)
    }
    title_levels = find_title_levels(
        splits[0][0] if 0 in splits else [],
        [
            line
            for index, split in splits.items()
            if 0 < index < len(items) - 1
            for line in split[0]
        ],
    )
    stack, path, instructions, question_count = HeadingStack(), tuple[str, ...](), "", 0
    section_points = SectionPoints(notes)
    for index, item in enumerate(items):
        if isinstance(item, DraftQuestion):
            section_points.assign_points(item)
            question_count += 1
            own_category = item.fields.get("category")
            item.category = (*path, own_category) if own_category else path
            item.instructions = instructions
            flag_passage_in_stem(item, questions[question_count : question_count + MAX_LOOKAHEAD])
        elif isinstance(item, LooseText):
            headings, others = splits[index]
            following = questions[question_count : question_count + MAX_LOOKAHEAD]
            unused = attach_passages(others, following, is_preamble=index == 0)
            section = takewhile(
                lambda later: isinstance(later, DraftQuestion),
                items[index + 1 : index + 1 + MAX_LOOKAHEAD],
            )
            section_questions = following[: len(list(section))]
            unused = attach_labelled_passages(unused, following, len(section_questions))
            unused = attach_task(unused, section_questions)
            has_exhibit = attach_exhibit(unused, item.lines[-1], section_questions)
            flag_dependent_questions(unused, section_questions, index == 0)
            unused = unused[:-1] if has_exhibit else unused
            section_lines = [
                line for line in headings if find_heading_level(line) not in title_levels
            ]
            if section_lines or index == 0:
                texts = (line.content.text for line in section_lines + unused)
                instructions = " ".join(text for text in texts if not _CONDITION.search(text))
            for line in headings:
                level = find_heading_level(line)
                is_title = level in title_levels or not following
                unused += [line] if is_title else stack.push_heading(line, level)
            path = stack.use_path()
            # A passage's own text may mention points, as in "each basket is worth 2 points".
            unused_numbers = {line.number for line in (*headings, *unused)}
            candidates = [line for line in item.lines if line.number in unused_numbers]
            used_numbers = {
                line.number for line in section_points.read_lines(candidates, section_lines)
            }
            if unused := [line for line in unused if line.number not in used_numbers]:
                notes.append(_describe_unused_lines(unused))


def _apply_keys(items: Sequence[ListItem], notes: list[str]) -> None:
    """Apply each answer key to the questions between it and the key before."""
    questions: list[DraftQuestion] = []
    has_key = False
    for item in items:
        if isinstance(item, DraftQuestion):
            if has_key:
                questions, has_key = [], False
            questions += item.premises if item.has_keyed_premises else [item]
        elif isinstance(item, KeyBlock):
            has_key = True
            unused = apply_key(item, questions, notes)
            unused = [
                line
                for line in unused
                if not _KEY_HEADER.match(line.content.text)
                and (not find_heading_level(line) or line.number >= item.lines[-1].number)
            ]
            if unused:
                notes.append(_describe_unused_lines(unused))


def read_list(lines: list[SourceLine], notes: list[str]) -> tuple[list[BankEntry], bool]:
    """Return the entries in `lines` and whether they are numbered, and append to `notes`."""
    grouper = ListGrouper(tokenize_lines(lines))
    items = grouper.group_lines()
    questions = [item for item in items if isinstance(item, DraftQuestion)]
    validate_question_count(len(questions))
    if not any(question.number for question in questions):
        _number_by_leading_digits(questions)
    is_numbered = any(question.number for question in questions)
    _apply_keys(items, notes)
    _apply_context(items, notes)
    if grouper.ignored_fields:
        notes.append(f"These fields have no effect: {', '.join(grouper.ignored_fields)}.")
    return assemble_questions(questions, notes), is_numbered
