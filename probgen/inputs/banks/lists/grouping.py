"""Grouping of a list's lines into questions, answer keys and the text between them."""

import re
from collections.abc import Callable

from probgen.inputs.banks.answer_text import (
    MAX_SHORT_TEXT_WORD_COUNT,
    TYPES_BY_NAME,
    QuestionType,
    find_points_each,
)
from probgen.inputs.banks.lists.answer_key import (
    KEY_HEADING_PATTERN,
    parse_key,
    parse_short_entries,
)
from probgen.inputs.banks.lists.content import WRAPPED_LINE_LENGTH
from probgen.inputs.banks.lists.drafts import (
    DraftQuestion,
    KeyBlock,
    ListItem,
    LooseText,
    OptionLine,
)
from probgen.inputs.banks.lists.fields import FIELD_NAMES, FieldPosition, find_field_positions
from probgen.inputs.banks.lists.headings import (
    QUESTION_TYPE_HEADING,
    TASK_PATTERN,
    UNMARKED_LEVEL,
    find_heading_level,
)
from probgen.inputs.banks.lists.matching import (
    COLUMN_HEADER_PATTERN,
    DEFAULT_PROMPT,
    INTRODUCTION_PATTERN,
    find_matching_layout,
    parse_matches,
    read_premise_answers,
)
from probgen.inputs.banks.lists.options import count_option_labels
from probgen.inputs.banks.lists.passages import is_passage_start, parse_scope_numbers
from probgen.inputs.banks.lists.source import BOLD, RichText, SourceLine
from probgen.inputs.banks.lists.tokens import Token, TokenKind, tokenize_lines
from probgen.model.name_matching import normalize_text

PROSE, NUMBER, OPTION, ANSWER, FEEDBACK, FIELD = TokenKind
MAX_SKIPPED_LETTER_COUNT = 2
"""A line whose letter skips more than this, such as "R. Fisher", is not an option."""
_INLINE_FIRST_LABEL = re.compile(r"\s\*?\(?[Aa][.)]\s")
_BARE_LETTER = re.compile(r"[^\w\s]{0,2} ?([B-Hb-h])(?:[\s,;.)-]|$)")
KEY_SAMPLE_LENGTH = 12
_LETTER_LIST = re.compile(r"(?:[A-L]\b[\s,;]*)+")
_END = Token(PROSE, SourceLine(0, RichText(), follows_blank=True), RichText())
_FIRST_PART_LABEL = re.compile(r"\(?[Aa][.)]\s")
_TITLE_POINTS = re.compile(r"[(\[]\S+ (?:points?|pts?|marks?)\.?[)\]]:?$", re.IGNORECASE)
_RULE = re.compile(r"[-=_*~–—#. ]{3,}")
_STATEMENT_INTRODUCTION = re.compile(r"[:?]$|following|statements|steps|consider", re.IGNORECASE)
_INSTRUCTIONS_HEADING = re.compile(r"(?i)(?:\w+ )?(?:instructions?|directions|rules)\W*")
_OPTION_VERDICT = re.compile(r"\(?(?:Correct|Incorrect|Wrong|Right)[!.:]")


def _parse_number(label: str) -> int:
    """Return the last component of a question number such as "12" or "3.12", or 0."""
    return int(re.split(r"[.-]", label)[-1] or 0)


class ListGrouper:
    """A single-pass parser that assigns each token to a question, a key or the loose text."""

    def __init__(self, tokens: list[Token]) -> None:
        self.tokens = [*tokens, _END]
        self.items: list[ListItem] = []
        self.ignored_fields: dict[str, None] = {}
        """The names of the fields that have no effect, in order of appearance."""
        self._next_labels = self._index_next(lambda token: token.kind is not PROSE)
        self._next_numbers = self._index_next(lambda token: token.kind is NUMBER)
        self._next_options = self._index_next(lambda token: token.kind is OPTION)
        self._next_blanks = self._index_next(lambda token: token.line.follows_blank)
        self.is_numbered = self._detect_numbering()
        self._field_positions = find_field_positions(tokens)
        self._pending_error = ""
        """The reason to reject the next question, if one is already known."""
        self._has_shared_task = False
        """Whether an instruction such as "Find the mean." has headed any question."""
        self._question: DraftQuestion | None = None
        self._section = PROSE
        """The kind of the open question's latest label. NUMBER denotes its stem."""
        self._target: list[SourceLine] = []
        """The lines that a continuation is appended to."""
        self._loose: list[SourceLine] = []
        self._passage_start = ""
        """The first question number that the loose text says it serves."""
        self._pending_fields: dict[str, str] = {}
        self._option_count = 0
        self._statements_end = self._key_search_start = 0

    def _index_next(self, predicate: Callable[[Token], bool]) -> list[int]:
        """Return, for each token, the index of the next that meets `predicate`, or of the end."""
        indices = [len(self.tokens) - 1] * len(self.tokens)
        for index in range(len(self.tokens) - 2, 0, -1):
            indices[index - 1] = index if predicate(self.tokens[index]) else indices[index]
        return indices

    def _detect_numbering(self) -> bool:
        """Return whether at least half of the questions with options or answers have numbers."""
        balance, numbers, has_introduction, is_in_stem = 0, [], False, True
        for token in self.tokens:
            if token.kind is NUMBER:
                numbers.append(token.label)
            elif token.kind is PROSE:
                has_introduction, is_in_stem = has_introduction or not numbers, True
            elif token.kind in (OPTION, ANSWER):
                cites_statements = (
                    has_introduction
                    and numbers[:2] == ["1", "2"]
                    and re.search(r"\b[1-9]\b", token.body.text)
                )
                if numbers or (is_in_stem and token.label in ("a", "")):
                    balance += 1 if numbers and not cites_statements else -1
                numbers, has_introduction, is_in_stem = [], False, False
        return balance >= 0

    def group_lines(self) -> list[ListItem]:
        """Return the items of the list, in file order."""
        index = 0
        while index < len(self.tokens) - 1:
            if (end := self._read_key(index)) > index or (
                end := self._read_matching(index)
            ) > index:
                index = end
                continue
            kind = self.tokens[index].kind
            is_consumed = (
                (kind is OPTION and self._add_option(index))
                or (kind is NUMBER and self._add_number(index))
                or (kind is ANSWER and self._add_answer(index))
                or (kind is FEEDBACK and self._add_feedback(index))
                or (kind is FIELD and self._add_field(index))
            )
            if not is_consumed:
                self._add_prose(index)
            index += 1
        self._flush_loose_text()
        return self.items

    def _get_next_label(self, index: int) -> Token:
        return self.tokens[self._next_labels[index]]

    def _has_body(self, index: int) -> bool:
        """Return whether the token at `index` is followed by options, feedback or an answer."""
        following = self._get_next_label(index)
        return following.kind in (ANSWER, FEEDBACK) or (
            following.kind is OPTION and following.label == "a"
        )

    def _flush_loose_text(self) -> None:
        if self._loose:
            self.items.append(LooseText(self._loose))
        self._loose, self._passage_start = [], ""

    def _start_question(self, question: DraftQuestion) -> DraftQuestion:
        self._flush_loose_text()
        question.fields = self._pending_fields
        question.error, self._pending_error = self._pending_error, ""
        # In Respondus' format, points apply until the next "Points:" line.
        self._pending_fields = {k: v for k, v in question.fields.items() if k == "points"}
        self.items.append(question)
        self._question, self._section, self._target = question, NUMBER, question.stem
        self._option_count = 0
        return question

    def _start_unnumbered_question(self, token: Token) -> DraftQuestion:
        """Start a question whose stem is the last paragraph of the loose text."""
        start = len(self._loose)
        while start and not self._loose[start - 1].heading_level:
            start -= 1
            line = self._loose[start]
            is_sentence = line.content.text[0].isalpha() and not line.content.has_exhibit()
            if line.follows_blank and is_sentence:
                break
        while (
            start < len(self._loose) - 1
            and 0 < find_heading_level(self._loose[start]) < UNMARKED_LEVEL
        ):
            start += 1
        stem, self._loose = self._loose[start:], self._loose[:start]
        question = DraftQuestion(stem[0] if stem else token.line, stem=stem)
        if stem and self._question and self._question.number:
            # The full stop after a number may be missing.
            number = str(_parse_number(self._question.number) + 1)
            if stem[0].content.text.split()[0] == number:
                question.number = number
                stem[0] = stem[0].with_content(stem[0].content.slice(len(number)))
        return self._start_question(question)

    def _read_key(self, index: int) -> int:
        """Add the answer key that starts at `index`, if any, and return the index after it."""
        token = self.tokens[index]
        text = token.line.content.text
        if OPTION in (token.kind, self.tokens[index + 1].kind) or not self.items:
            return index
        heading = None
        if token.kind is not NUMBER and (len(text) < 150 or token.kind is ANSWER):
            heading = KEY_HEADING_PATTERN.fullmatch(text)
        if not heading and not self._is_headless_key(index):
            return index
        start, inline_entries = index + bool(heading), heading["entries"] if heading else ""
        first_lines = [token.line.with_content(RichText(inline_entries))] if inline_entries else []
        # Only the first lines are tested, so that many false headings take linear time.
        sample_end = self._find_key_end(index, min(index + KEY_SAMPLE_LENGTH, len(self.tokens) - 1))
        sample = first_lines + [later.line for later in self.tokens[start:sample_end]]
        is_letter_list = bool(sample) and all(
            _LETTER_LIST.fullmatch(line.content.text) for line in sample
        )
        if inline_entries and not parse_short_entries(inline_entries):
            is_own_answer = self._question and not self._loose and not token.line.follows_blank
            if is_own_answer or not is_letter_list:
                return index
        if not is_letter_list and not parse_key(sample)[0]:
            return index
        end = self._find_key_end(index, len(self.tokens) - 1)
        lines = first_lines + [later.line for later in self.tokens[start:end]]
        self._flush_loose_text()
        self.items.append(KeyBlock(token.line.position, lines))
        self._question = None
        return end

    def _read_matching(self, index: int) -> int:
        """Add the lists of a matching question that start at `index`, and return their end."""
        token = self.tokens[index]
        question = self._question if self._section is NUMBER and not self._loose else None
        if token.kind is not NUMBER and (token.label != "a" or not self._loose):
            return index
        lines = question.stem if question else self._loose
        is_introduced = any(INTRODUCTION_PATTERN.search(line.content.text) for line in lines[-4:])
        if not (layout := find_matching_layout(self.tokens, index, is_introduced)):
            return index
        while lines and COLUMN_HEADER_PATTERN.fullmatch(lines[-1].content.text):
            lines.pop()
        if not question or layout.premises[0].number != "1":
            question = self._start_keyed_matching(layout.premises)
        question.premises, question.option_lines = layout.premises, layout.option_lines
        question.error = layout.error
        question.fields["type"] = "MT"
        self._section, self._target = OPTION, layout.option_lines[-1].continuation
        self._option_count = len(layout.option_lines)
        following = self.tokens[layout.end]
        if following.kind is ANSWER and parse_matches(following.body.text, layout.premises):
            return layout.end + self._add_answer(layout.end)
        end = read_premise_answers(self.tokens, layout.end, question)
        if end > layout.end:
            self._section = FIELD
        return end

    def _start_keyed_matching(self, premises: list[DraftQuestion]) -> DraftQuestion:
        """Start a matching question that has no number apart from those of its `premises`."""
        first_line, last = premises[0].first_line, premises[-1]
        prompt = first_line.with_content(RichText(DEFAULT_PROMPT))
        if self._loose and re.match(r"(?i)match\b", self._loose[-1].content.text):
            prompt = self._loose.pop()
        elif self._loose and re.match(r"(?i)questions .*\bmatch\b", self._loose[-1].content.text):
            self._loose.pop()
        return self._start_question(
            DraftQuestion(
                first_line, last.number, last.number_style, [prompt], has_keyed_premises=True
            )
        )

    def _starts_choice_question(self, index: int) -> bool:
        following = self._get_next_label(index)
        return (
            following.kind is OPTION
            and following.label == "a"
            and bool(following.body.text or self.tokens[index].body.text)
            and not parse_short_entries(self.tokens[index].line.content.text)
        )

    def _find_key_end(self, start: int, limit: int) -> int:
        """Return the end of the key at `start`: `limit`, or its last entry if questions follow."""
        question_index = self._next_numbers[start]
        while question_index < limit and not self._starts_choice_question(question_index):
            question_index = self._next_numbers[question_index]
        if question_index >= limit:
            return limit
        end = start + 1
        for index in range(start + 1, question_index):
            line = self.tokens[index].line
            is_entry = self.tokens[index].kind is NUMBER and (
                len(line.content.text.split()) <= 4
                or re.match(r"\(?[A-La-l][.)]", self.tokens[index].body.text)
            )
            if is_entry or parse_short_entries(line.content.text) or line.content.get_table():
                end = index + 1
            elif end > start + 1:
                break
        return end

    def _is_headless_key(self, index: int) -> bool:
        """Return whether only entries such as "1. B" follow, from `index` to the end."""
        token = self.tokens[index]
        table = token.line.content.get_table()
        if table:
            is_last = self.tokens[index + 1] is _END
            entries, unused_lines = parse_key([token.line]) if is_last else ([], [])
            is_short = all(entry.line.content.text[:1].isalpha() for entry in entries)
            return len(entries) > len(unused_lines) and is_short and self._section is not NUMBER
        if (
            index < self._key_search_start
            or token.label not in ("1", "")
            or not parse_short_entries(token.line.content.text)
        ):
            return False
        for later_index in range(index, len(self.tokens) - 1):
            if not parse_short_entries(self.tokens[later_index].line.content.text):
                self._key_search_start = later_index
                return False
        return True

    def _add_number(self, index: int) -> bool:
        token = self.tokens[index]
        if index < self._statements_end or self._is_numbered_prose(index):
            return False
        question = DraftQuestion(token.line, token.label, token.style)
        if token.body.text:
            question.stem.append(token.line.with_content(token.body))
        self._start_question(question)
        return True

    def _is_numbered_prose(self, index: int) -> bool:
        """Return whether the number at `index` labels a statement, heading or instruction."""
        token, question = self.tokens[index], self._question
        if token.line.heading_level and token.style != "Q" and not self._has_body(index):
            return True
        if self._loose or question is None:
            if not self.is_numbered and self._loose and not token.line.follows_blank:
                return find_heading_level(self._loose[-1]) in (0, UNMARKED_LEVEL)
            if self._passage_start:
                return token.label != self._passage_start and not self._has_body(index)
            if token.label == "1" and self._loose and not self.items:
                return self._skip_instructions(index)
            return False
        expected = _parse_number(question.number) + 1
        if self._section is OPTION:
            # A wrapped option can start with a number.
            is_before_option = self._is_next_option(self._get_next_label(index))
            return is_before_option and _parse_number(token.label) != expected
        if self._section is ANSWER and self._target and not self._is_essay(question):
            return False
        if token.label == "1":
            self._statements_end = self._find_statements_end(index, question)
            if self._statements_end > index:
                return True
        if _parse_number(token.label) == expected or self._section is not NUMBER:
            return False
        previous = self.tokens[index - 1].line
        is_wrapped = not token.line.follows_blank and previous.content.text[-1] not in ".?_"
        return token.style != question.number_style or (is_wrapped and not token.line.is_word)

    def _list_run(self, index: int) -> list[int]:
        """Return the indices of the adjacent lines numbered 1, 2, ... that start at `index`."""
        first, run = self.tokens[index], [index]
        while (
            (token := self._get_next_label(run[-1])).kind is NUMBER
            and (token.label, token.style) == (str(len(run) + 1), first.style)
            and abs(token.line.indent - first.line.indent) <= 1
        ):
            run.append(self._next_labels[run[-1]])
        return run

    def _skip_instructions(self, index: int) -> bool:
        """Return whether numbered instructions start at `index`, and if so mark them as prose."""
        last = self._list_run(index)[-1]
        is_instruction = (
            _INSTRUCTIONS_HEADING.fullmatch(self._loose[-1].content.text)
            and not self._has_body(last)
            and self.tokens[self._next_numbers[last]].label == "1"
        )
        if is_instruction:
            self._statements_end = last + 1
        return bool(is_instruction)

    def _find_statements_end(self, index: int, question: DraftQuestion) -> int:
        """Return the index after the numbered statements that start at `index`, or 0."""
        run, first = self._list_run(index), self.tokens[index]
        if len(run) < 2:
            return 0
        if self._section is not NUMBER:
            # After the stem, they are the steps of a solution, which no options follow.
            is_detached = (
                first.line.follows_blank
                and self._target
                and self._target[-1].content.text[-1] != ":"
            )
            has_body = self._has_body(run[-1])
            if is_detached or (has_body and len(run) != _parse_number(question.number) + 1):
                return 0
        if (
            first.style != question.number_style
            or first.line.indent > question.first_line.indent + 1
        ):
            return run[-1] + 1
        number = _parse_number(question.number)
        next_number = _parse_number(self.tokens[self._next_numbers[run[-1]]].label)
        introduction = " ".join(line.content.text for line in self._target)
        is_introduced = self._section is not NUMBER or _STATEMENT_INTRODUCTION.search(introduction)
        if next_number == number + 1 and len(run) != number:
            return run[-1] + 1
        if not is_introduced:
            return 0
        if len(run) > number >= 2 and (
            next_number == len(run) + 1
            or self.tokens[run[number]].line.follows_blank > self.tokens[run[1]].line.follows_blank
        ):
            return run[number - 1] + 1
        return 0 if next_number == len(run) + 1 != number + 1 else run[-1] + 1

    def _add_option(self, index: int) -> bool:
        token, question = self.tokens[index], None if self._loose else self._question
        if question and self._add_lettered_solution(token, question):
            return True
        following = self._get_next_label(index)
        starts_list = following.kind in (OPTION, ANSWER, FEEDBACK) or count_option_labels(token) > 1
        is_heading = token.line.heading_level or QUESTION_TYPE_HEADING.fullmatch(
            token.line.content.text
        )
        if (
            is_heading
            and not starts_list
            and (token.line.follows_blank or not self._is_next_option(token))
        ):
            return False
        if question is None:
            if token.label != "a" or (self.is_numbered and not starts_list):
                return False
            question = self._start_unnumbered_question(token)
        elif not question.option_lines:
            if not self._is_first_option(index, question, starts_list):
                return False
        elif token.label != "a":
            if ord(token.label) - ord("a") > self._option_count + MAX_SKIPPED_LETTER_COUNT:
                return False
        elif self._are_lettered_statements(question, token):
            question.move_options_to_stem()
            self._option_count = 0
        elif self._section is not OPTION or token.line.follows_blank:
            if self.is_numbered and not starts_list:
                return False
            question = self._start_unnumbered_question(token)
        option = OptionLine(token)
        question.option_lines.append(option)
        self._section, self._target = OPTION, option.continuation
        self._option_count += count_option_labels(token)
        return True

    def _add_lettered_solution(self, token: Token, question: DraftQuestion) -> bool:
        """Add `token` if it is a sub-part's answer or an option's explanation."""
        if self._section is FEEDBACK and token.label > max(question.option_feedback, default="z"):
            self._start_option_feedback(token, question)
            return True
        if self._section is not ANSWER or not question.option_lines:
            return False
        if self._target:
            first_label = _FIRST_PART_LABEL.match(self._target[0].content.text)
            is_part = token.label != "a" and first_label is not None
        else:
            is_part = token.label == "a"
        if is_part:
            self._target.append(token.line)
        return is_part

    def _start_option_feedback(self, token: Token, question: DraftQuestion) -> None:
        self._target = [token.line.with_content(token.body)] if token.body.text else []
        question.option_feedback[token.label] = self._target
        self._section = FEEDBACK

    def _is_next_option(self, token: Token) -> bool:
        return token.kind is OPTION and 0 < ord(token.label) - ord("a") == self._option_count

    def _is_first_option(self, index: int, question: DraftQuestion, starts_list: bool) -> bool:
        """Return whether the line at `index` is the first line of the options of `question`."""
        token, following = self.tokens[index], self._get_next_label(index)
        next_letter = following.label if following.kind is OPTION else ""
        if self._section is ANSWER:
            return token.label == "a" and starts_list and not self._is_essay(question)
        if token.label == "a":
            # "A. Smith" and "a - b" can start a line of the stem.
            return next_letter != "a" or count_option_labels(token) > 1
        has_inline_start = question.stem and _INLINE_FIRST_LABEL.search(
            question.stem[-1].content.text
        )
        return token.label < "f" and bool(
            has_inline_start or next_letter == chr(ord(token.label) + 1)
        )

    def _are_lettered_statements(self, question: DraftQuestion, token: Token) -> bool:
        """Return whether the options so far are part of the stem, since `token` starts others."""
        return (
            self._section is OPTION
            and len(question.option_lines) > 1
            and question.option_lines[0].token.style != token.style
            and not any("*" in option.token.line.content.text for option in question.option_lines)
        )

    def _add_answer(self, index: int) -> bool:
        token, question = self.tokens[index], self._question
        if token.body.text and not token.body.text.strip("_. "):
            return question is not None and not self._loose
        is_unanswered = question is not None and not question.answers and self.is_numbered
        if question is None or (self._loose and not is_unanswered):
            if self.is_numbered and not self.items:
                return False
            question = self._start_unnumbered_question(token)
        elif self._section is ANSWER and token.line.follows_blank:
            question = self._start_unnumbered_question(token)
        self._target = [token.line.with_content(token.body)] if token.body.text else []
        question.answers.append(self._target)
        self._section = ANSWER
        return True

    def _add_feedback(self, index: int) -> bool:
        token, question = self.tokens[index], self._question
        if question is None or self._loose:
            return False
        if question.answers and question.option_lines and token.body.text:
            body = tokenize_lines([token.line.with_content(token.body)])[0]
            if body.kind is OPTION and body.style == "A)" and count_option_labels(body) == 1:
                self._start_option_feedback(body, question)
                return True
        is_between_options = self._get_next_label(index).kind is OPTION and (
            self._get_next_label(index).label != "a"
        )
        has_option_feedback = any(option.feedback for option in question.option_lines[-12:])
        if self._section is OPTION and (token.label or is_between_options or has_option_feedback):
            self._target = question.option_lines[-1].feedback
        elif token.label == "@" and (question.feedback or self._get_next_label(index).label == "~"):
            self._target = question.incorrect_feedback
        else:
            self._target = question.feedback
        if token.body.text:
            self._target.append(token.line.with_content(token.body))
        self._section = FEEDBACK
        return True

    def _add_field(self, index: int) -> bool:
        token, question = self.tokens[index], self._question
        name, position = FIELD_NAMES.get(token.label), self._field_positions[index]
        if position is FieldPosition.TRAILING:
            self._move_loose_text_to_solution()
        is_open = question is not None and not self._loose
        following = self._get_next_label(index)
        is_in_stem = is_open and self._section is NUMBER and following.kind in (OPTION, ANSWER)
        is_setting = (name == "type" and normalize_text(token.body.text) in TYPES_BY_NAME) or (
            name == "points" and re.fullmatch(r"[\d.]+", token.body.text)
        )
        if is_in_stem and not is_setting:
            return False
        is_trailing = is_in_stem or (is_open and position is FieldPosition.TRAILING)
        if name is None:
            if not is_open:
                return False
            self.ignored_fields[token.line.content.text.partition(":")[0]] = None
        elif question and is_trailing:
            question.fields[name] = token.body.text
        elif name == "category":
            self._loose.append(token.line)
        elif question and is_open and name == "points" and self._is_ambiguous_field(index):
            question.error = self._pending_error = (
                f"the points at {token.line.position} could be for the question above or below. "
                'Write them as "(2 points)" at the end of their question'
            )
        else:
            self._pending_fields[name] = token.body.text
            if not self.is_numbered:
                self._question = None
        if not is_in_stem:
            self._section = FIELD
        return True

    def _is_ambiguous_field(self, index: int) -> bool:
        """Return whether the field at `index` could end an answer or start the next question."""
        is_unknown = self._field_positions[index] is FieldPosition.UNKNOWN
        return is_unknown and self._section in (ANSWER, FEEDBACK)

    def _move_loose_text_to_solution(self) -> None:
        """Append the loose text to the open answer or feedback, since a trailing field follows."""
        has_section_start = any(
            0 < find_heading_level(line) < UNMARKED_LEVEL or is_passage_start(line.content.text)
            for line in self._loose[-KEY_SAMPLE_LENGTH:]
        )
        if self._question and self._section in (ANSWER, FEEDBACK) and not has_section_start:
            self._target += self._loose
            self._loose = []

    def _is_essay(self, question: DraftQuestion) -> bool:
        name = normalize_text(question.fields.get("type", ""))
        return TYPES_BY_NAME.get(name) is QuestionType.ESSAY

    def _add_prose(self, index: int) -> None:
        line, question = self.tokens[index].line, self._question
        text = line.content.text
        if _RULE.fullmatch(text) and not (self._section is NUMBER and self._has_body(index)):
            return
        if question and not self._loose and self._section is OPTION and _OPTION_VERDICT.match(text):
            self._section, self._target = FEEDBACK, question.option_lines[-1].feedback
        if question and not self._loose and self._is_mislabelled_option(index):
            question.error = (
                f'{line.position} seems to be an option with a mistyped letter. Start it like "a."'
            )
            self._target.append(line)
        elif question and not self._loose and self._is_continuation(index, question):
            if self._is_ambiguous_title(index):
                question.error = (
                    f"{line.position} could be its last line or a heading. Join it to the "
                    "question, or put an empty line before it"
                )
            self._target.append(line)
        else:
            self._loose.append(line)
            self._has_shared_task |= bool(TASK_PATTERN.match(text)) and self._precedes_number(index)
            if find_points_each(text):
                self._pending_fields.pop("points", None)
            self._passage_start = next(iter(parse_scope_numbers(text)), self._passage_start)

    def _precedes_number(self, index: int) -> bool:
        return self._get_next_label(index).kind is NUMBER

    def _is_ambiguous_title(self, index: int) -> bool:
        """Return whether a line such as "Regression (6 points)" ends a stem without options."""
        line = self.tokens[index].line
        return bool(
            self._section is NUMBER
            and self._target
            and self.tokens[index + 1].kind is NUMBER
            and find_heading_level(line)
            and _TITLE_POINTS.search(line.content.text)
        )

    def _is_shared_task(self, index: int) -> bool:
        """Return whether the line at `index` is an instruction for the questions below it."""
        line, following = self.tokens[index].line, self._get_next_label(index)
        if not TASK_PATTERN.match(line.content.text) or not self._precedes_number(index):
            return False
        if line.follows_blank != following.line.follows_blank:
            return line.follows_blank
        is_bold = bool(line.content.measure_flags()[0] & BOLD)
        return self._has_shared_task or is_bold or line.content.text.endswith(":")

    def _is_mislabelled_option(self, index: int) -> bool:
        """Return whether the line at `index` starts with the next option's letter, as in "c 12"."""
        if self._section is not OPTION or self._is_next_option(self._get_next_label(index)):
            return False
        match = _BARE_LETTER.match(self.tokens[index].line.content.text)
        return bool(match and ord(match[1].lower()) - ord("a") == self._option_count)

    def _starts_section(self, index: int) -> bool:
        """Return whether the line at `index` is a heading or the start of a passage."""
        line = self.tokens[index].line
        level = find_heading_level(line)
        if level == UNMARKED_LEVEL:
            is_set_apart = line.follows_blank or line.content.measure_flags()[0] & BOLD
            return bool(is_set_apart) and self.tokens[index + 1] is not _END
        text = line.content.text
        states_points = self._section is not FEEDBACK and find_points_each(text)
        return bool(level or states_points) or is_passage_start(text) or self._is_shared_task(index)

    def _is_wrapped(self, index: int) -> bool:
        """Return whether the line at `index` evidently continues the line before it."""
        line, previous = self.tokens[index].line, self.tokens[index - 1].line
        if line.follows_blank or line.content.has_exhibit():
            return False
        text, previous_text = line.content.text, previous.content.text
        is_unfinished = previous_text[-1] not in ".?!"
        is_long = len(previous_text) >= WRAPPED_LINE_LENGTH and not line.is_word
        return (
            text[0].islower()
            or (line.indent > previous.indent and not line.is_word)
            or previous_text[-1] in ",;"
            or (is_long and is_unfinished)
        )

    def _is_continuation(self, index: int, question: DraftQuestion) -> bool:
        """Return whether the unlabelled line at `index` belongs to the open section."""
        line, following = self.tokens[index].line, self._get_next_label(index)
        if index < self._statements_end:
            return True
        if self._section is FIELD:
            return False
        if self._section is NUMBER:
            is_interior = self._has_body(index) and not line.heading_level
            return not question.stem or is_interior or not self._starts_section(index)
        precedes_blank = self._next_blanks[index] <= self._next_labels[index]
        ends_answer = self._section is ANSWER and precedes_blank and not line.follows_blank
        is_before_option = following.kind is OPTION and not ends_answer
        if is_before_option and (following.label != "a" or not question.option_lines):
            return self._section is not ANSWER
        # An option's explanation may be empty, unlike an answer or an option.
        is_empty = (
            not self._target
            and not question.option_feedback
            and (
                self._section is not OPTION
                or not question.option_lines[-1].token.body.text.strip("* ")
            )
        )
        if is_empty or (
            following.kind is OPTION and self._are_lettered_statements(question, following)
        ):
            return True
        if self._starts_section(index):
            return False
        starts_stem = following.kind is OPTION or (following.kind is ANSWER and question.answers)
        if starts_stem and (line.follows_blank or not precedes_blank):
            return False
        if self._is_essay(question) or self._is_wrapped(index):
            return True
        if self._section is FEEDBACK:
            return not line.follows_blank and not line.content.has_exhibit()
        if self._section is ANSWER:
            is_long = len(self._target[0].content.text) >= WRAPPED_LINE_LENGTH
            is_listed = (
                self.tokens[index - 1].kind is PROSE
                and len(line.content.text.split()) <= MAX_SHORT_TEXT_WORD_COUNT
                and line.content.text[-1] not in ".:\ufffc"
            )
            return (is_long or is_listed) and not line.follows_blank and not question.option_lines
        previous_length = len(self.tokens[index - 1].line.content.text)
        may_be_wrapped = not line.is_word and 2 * previous_length > WRAPPED_LINE_LENGTH
        is_attached = not line.follows_blank and (
            precedes_blank or may_be_wrapped or following.kind is ANSWER
        )
        if is_attached and (following is not _END or not line.is_word):
            question.error = (
                f"{line.position} could be part of its last option or a comment on it. Join it "
                'to the option, start it with "Feedback:", or put an empty line before it'
            )
            return True
        return False
