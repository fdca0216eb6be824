"""Conversion of a spreadsheet's rows to questions."""

import hashlib
import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property

from probgen.engine.builder.option_order import classify_reference
from probgen.errors import ErrorCode, ProbgenError
from probgen.inputs.banks.answer_text import (
    QuestionType,
    build_choice_answer,
    build_matching_answer,
    build_typed_answer,
    find_options_by_text,
    find_pair_separator,
    find_single_option,
    parse_letters,
    parse_ordinals,
    parse_points,
    parse_question_type,
    parse_truth_value,
    resolve_alternatives,
    resolve_answer,
)
from probgen.inputs.banks.lists.content import convert_lines
from probgen.inputs.banks.lists.source import split_text_lines
from probgen.inputs.banks.open_ended import OPEN_ENDED_NOTE
from probgen.inputs.banks.plain_text import convert_blocks, convert_inline
from probgen.inputs.banks.questions import BankAnswer, BankOption, BankQuestion, EssayAnswer
from probgen.inputs.banks.rejection import make_excerpt
from probgen.inputs.banks.tables.columns import LAST_CELL, Columns, Role, get_option_label
from probgen.inputs.tabular.table import InputRow

_TYPED_TYPES = (QuestionType.SHORT_TEXT, QuestionType.NUMBER, QuestionType.ESSAY)
_OWN_LABEL = re.compile(r"(\*?)\(?([A-Za-z])[.)]\s+")
_MARK = re.compile(r"^\*(?!\*)\s*|^✓\s*|\s*(?:\(correct\)|✓|(?<![*])(?<!\b[zt])\*)$", re.IGNORECASE)


def split_category(text: str) -> tuple[str, ...]:
    """Return the path in `text`, whose names are separated by "/", ">" or "::"."""
    return tuple(filter(None, map(str.strip, re.split(r"/|::| > ", text))))


def _split_list(text: str) -> list[str]:
    """Return the items of a cell that holds several, by the first separator that it has."""
    for separator in ("\n", r"\s(?=\*?\(?[b-lB-L]\)\s)", r" \| ", ";", r"\|(?![^()]*\))"):
        if len(items := re.split(separator, text)) > 1:
            return [item.strip() for item in items if item.strip()]
    return [text]


def _strip_own_labels(options: list[str]) -> list[str]:
    """Return `options` without the labels "A.", "B." and so on, if each has its own."""
    matches = [_OWN_LABEL.match(option) for option in options]
    letters = "".join(match[2].lower() if match else "?" for match in matches)
    if not "abcdefghijklmnopqrst".startswith(letters):
        return options
    return [_OWN_LABEL.sub(r"\1", option, count=1) for option in options]


def _strip_mark(text: str) -> str:
    has_mark = "*" in text or "✓" in text or text.endswith(")")
    return (has_mark and _MARK.sub("", text)) or text


def _order_options(options: Sequence[str], stem: str) -> list[int]:
    """Return an order of `options` that does not depend on which of them is correct."""

    def get_sort_key(index: int) -> tuple[bool, bool, bytes]:
        text = options[index]
        digest = hashlib.sha256(f"{stem}\n{text}".encode()).digest()
        return bool(classify_reference(text)), parse_truth_value(text) is False, digest

    return sorted(range(len(options)), key=get_sort_key)


class RowReader:
    """A converter of the rows of one table, which knows how that table names its answers."""

    def __init__(self, columns: Columns, header: Sequence[str], rows: Sequence[InputRow]) -> None:
        self._columns = columns
        self._feedback_columns = {
            get_option_label(header[index]): index for index in columns[Role.OPTION_FEEDBACK]
        }
        self._rows = rows

    @cached_property
    def _answer_styles(self) -> Counter[str]:
        return Counter(map(self._classify_answer, self._rows))

    def get_cells(self, row: InputRow, role: Role) -> list[str]:
        """Return the non-empty cells of `row` that have `role`."""
        if self._columns[role] == [LAST_CELL]:
            return list(filter(None, row.cells[self._columns[Role.STEM][0] + 1 :]))[-1:]
        return list(filter(None, map(row.get_cell, self._columns[role])))

    def _get_options(self, row: InputRow) -> list[str]:
        """Return the options of `row` by position. An empty cell before another is kept."""
        options = [row.get_cell(index) for index in self._columns[Role.OPTION]]
        filled = [index for index, option in enumerate(options) if option]
        if self._columns[Role.ANSWER] == [LAST_CELL]:
            filled = filled[:-1]
        options = options[: filled[-1] + 1] if filled else []
        for cell in self.get_cells(row, Role.OPTION_LIST):
            options += _split_list(cell)
        return _strip_own_labels(options)

    def _classify_answer(self, row: InputRow) -> str:
        """Return how the answer of `row` names an option, where only one way is possible."""
        options, answers = self._get_options(row), self.get_cells(row, Role.ANSWER)
        if not options or not answers:
            return ""
        letters, ordinals = parse_letters(answers[0]), parse_ordinals(answers[0])
        if find_options_by_text(answers[0], options):
            is_label = any(
                indices and 0 <= indices[0] < len(options) for indices in (letters, ordinals)
            )
            return "" if is_label or parse_truth_value(answers[0]) is not None else "text"
        if not ordinals:
            return ""
        return "zero" if ordinals[0] < 0 else "number"

    def _resolve_answer(
        self, answer: str, options: list[str], marked_indices: list[int]
    ) -> tuple[list[int], str]:
        """Return the result of `resolve_answer`, unless the other rows make it doubtful."""
        indices, explanation = resolve_answer(answer, options, marked_indices)
        is_ordinal = answer[0].isdecimal() and not find_options_by_text(answer, options)
        if (
            is_ordinal
            and (
                self._answer_styles["zero"]
                or self._answer_styles["text"] > self._answer_styles["number"]
            )
            and parse_ordinals(answer)
        ):
            raise ProbgenError(
                'its answer "{answer}" is not the text of an option, and other rows do not '
                "number their options from 1. Give the option's letter",
                ErrorCode.AMBIGUOUS_INPUT,
                answer=make_excerpt(answer),
            )
        return indices, explanation

    def _get_option_feedback(self, row: InputRow, index: int) -> str:
        if not self._feedback_columns:
            return ""
        labels = (chr(ord("a") + index), str(index + 1))
        columns = [self._feedback_columns[key] for key in labels if key in self._feedback_columns]
        return row.get_cell(columns[0]) if columns else ""

    def _build_choice(
        self, row: InputRow, texts: list[str], question_type: QuestionType, stem: str
    ) -> BankAnswer:
        unmarked = [_strip_mark(text) for text in texts]
        marked = [index for index, text in enumerate(texts) if text != unmarked[index]]
        named: set[int] = set()
        explanation, has_alternatives = "", False
        for answer in map(_strip_mark, self.get_cells(row, Role.ANSWER)):
            if indices := resolve_alternatives(answer, unmarked):
                has_alternatives = True
            elif not (indices := find_single_option(answer, unmarked, question_type, stem)):
                indices, explanation = self._resolve_answer(answer, unmarked, marked)
            named.update(indices)
        is_consistent = named.issuperset(marked) if has_alternatives else named == set(marked)
        if named and marked and not is_consistent:
            raise ProbgenError("its answer and its * mark name different options. Correct one")
        correct = named or set(marked)
        if not all(texts[index] for index in correct):
            raise ProbgenError("its answer names an option that is empty")
        if "" in texts and any(map(classify_reference, texts)):
            raise ProbgenError("one of its options is empty, and another refers to the others")
        options = [
            BankOption(
                convert_inline(text),
                float(index in correct),
                convert_inline(
                    self._get_option_feedback(row, index) or explanation * (index in correct)
                ),
            )
            for index, text in enumerate(unmarked)
            if text
        ]
        return build_choice_answer(options, question_type, stem, has_alternatives)

    def _build_answer(self, row: InputRow, stem: str) -> BankAnswer:
        question_type = parse_question_type("".join(self.get_cells(row, Role.TYPE)[:1]))
        options, answers = self._get_options(row), self.get_cells(row, Role.ANSWER)
        if wrong_cells := self.get_cells(row, Role.WRONG):
            if options:
                raise ProbgenError('it has both options and "wrong" answers. Use one layout')
            if len(self._columns[Role.WRONG]) == 1:
                wrong_cells = _split_list(wrong_cells[0])
            texts = answers + wrong_cells
            choices = [
                BankOption(convert_inline(texts[index]), float(index < len(answers)))
                for index in _order_options(texts, stem)
            ]
            return build_choice_answer(choices, question_type, stem)
        if question_type is QuestionType.MATCHING:
            cells = [*filter(None, options), *(i for cell in answers for i in _split_list(cell))]
            signs = map(find_pair_separator, cells)
            return build_matching_answer(
                [
                    (
                        convert_inline(sign.string[: sign.start()]),
                        convert_inline(sign.string[sign.end() :]),
                    )
                    for sign in signs
                ]
            )
        if options and question_type not in _TYPED_TYPES:
            return self._build_choice(row, options, question_type, stem)
        if question_type is not QuestionType.ESSAY and all(len(cell) < 100 for cell in answers):
            answers = [
                item
                for cell in answers
                for item in re.split(r"\s*(?:;|\|(?![^()]*\)))\s*", cell)
                if item
            ]
        if tolerances := self.get_cells(row, Role.TOLERANCE):
            answers = [f"{answer} ± {tolerances[0]}" for answer in answers]
            question_type = QuestionType.NUMBER
        return build_typed_answer([*answers, *filter(None, options)], question_type, stem)

    def read_question(
        self, row: InputRow, position: str, category: tuple[str, ...], default_points: str
    ) -> BankQuestion:
        """Return the question in `row`, or raise ProbgenError with the reason it is unusable."""
        if pictures := self.get_cells(row, Role.PICTURE):
            raise ProbgenError(
                'its picture "{name}" is not in the spreadsheet. Use a Word file for this question',
                name=make_excerpt(pictures[0]),
            )
        stems = self.get_cells(row, Role.STEM)
        stem = "\n\n".join(stems[1:] if len(stems) > 1 and stems[0].isdecimal() else stems)
        if not stem:
            raise ProbgenError("it has no question text")
        answer = self._build_answer(row, stem)
        type_name = "".join(self.get_cells(row, Role.TYPE)[:1])
        is_inferred_essay = (
            isinstance(answer, EssayAnswer)
            and parse_question_type(type_name) is not QuestionType.ESSAY
        )
        source = "\n\n".join([*self.get_cells(row, Role.PASSAGE), stem])
        return BankQuestion(
            position=position,
            stem=convert_lines(split_text_lines(source))
            if "\n" in source
            else convert_blocks(source),
            answer=answer,
            title=" ".join(self.get_cells(row, Role.TITLE)[-1:]),
            category=category,
            feedback=convert_blocks("\n".join(self.get_cells(row, Role.FEEDBACK))),
            points=parse_points("".join(self.get_cells(row, Role.POINTS)[:1]) or default_points),
            notes=(OPEN_ENDED_NOTE,) * is_inferred_essay,
        )
