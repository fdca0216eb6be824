"""The reader of GIFT, Moodle's text format for questions."""

import re
from typing import cast

from msgspec import Struct

from probgen.errors import ErrorCode, ProbgenError
from probgen.inputs.banks.html.parser import strip_tags
from probgen.inputs.banks.images import BankImages
from probgen.inputs.banks.moodle.conventions import (
    TypedResponse,
    build_catch_all_feedback,
    build_number_answer,
    build_short_text_answer,
    parse_category,
)
from probgen.inputs.banks.moodle.gift_markers import split_answers
from probgen.inputs.banks.moodle.gift_syntax import (
    QuestionSource,
    split_chunks,
    split_questions,
    unmask_text,
)
from probgen.inputs.banks.moodle.text_formats import TextFormat, convert_text
from probgen.inputs.banks.plain_text import convert_inline
from probgen.inputs.banks.questions import BankAnswer, BankEntry, BankQuestion, EssayAnswer
from probgen.inputs.banks.rejection import reject_question
from probgen.inputs.banks.validation import validate_question_count
from probgen.inputs.banks.weighted_answers import (
    BLANK,
    WeightedOption,
    build_choice_answer,
    build_matching_answer,
    build_select_all_answer,
    build_true_false_answer,
    flatten_feedback,
    load_feedback,
)
from probgen.model.document import Blocks, Text

_FORMAT_PREFIX = re.compile(r"\s*\[(moodle|html|plain|markdown)\]")
_ANSWER = re.compile(
    r"([=~]?)\s*(?:%\s*([+-]?[0-9]{1,9}(?:[.,][0-9]*)?)\s*%)?([^#]*)#?(.*)", re.DOTALL
)
_WRAPPED_LINE_END = re.compile(r"(?<=[a-z,]) *\n[ \t]*(?=[a-z]{2,}(?:[ .,?]|\Z))")
"""A newline within a sentence, which is not meant as a line break."""
_TRUE_FALSE = re.compile(r"(T|F|(?i:true|false))\s*(?:#([^#]*)(?:#(.*))?)?", re.DOTALL)


class _Answer(Struct, frozen=True):
    """One answer, whose texts are masked."""

    marker: str
    weight: float
    text: str
    feedback: str


def _parse_answer(source: str, is_right_by_default: bool) -> _Answer:
    match = _ANSWER.match(source)
    assert match
    marker, percentage, text, feedback = match.groups()
    weight = float(marker == "=" or (is_right_by_default and not marker))
    if percentage:
        weight = float(percentage.replace(",", ".")) / 100
    return _Answer(marker, weight, text, feedback)


def _split_format(source: str, default: TextFormat) -> tuple[TextFormat, str]:
    """Return the format and the unmasked text of `source`."""
    if "[" in source and (match := _FORMAT_PREFIX.match(source)):
        return cast(TextFormat, match[1]), unmask_text(source[match.end() :])
    return default, unmask_text(source)


class _QuestionReader:
    """The reader of one question, which collects its notes."""

    def __init__(self, source: QuestionSource, images: BankImages) -> None:
        self.source, self.images = source, images
        self.notes = [source.note] if source.note else []
        self.responses: list[TypedResponse] = []
        self.text_format = _split_format(source.before, "moodle")[0]

    def read_question(self, category: tuple[str, ...]) -> BankQuestion:
        """Return the question, or raise ProbgenError with the reason that it is unusable."""
        source = self.source
        if source.error:
            raise ProbgenError(source.error, ErrorCode.INVALID_SYNTAX)
        if source.answers is None:
            raise ProbgenError(
                "it has no answers in braces, so it is a description and not a question.",
                ErrorCode.MISSING_VALUE,
            )
        answers, separator, feedback = source.answers.rpartition("####")
        if not separator:
            answers, feedback = feedback, ""
        answer = self._read_answer(answers.strip())
        return BankQuestion(
            position=f"line {source.line_number}",
            title=" ".join(unmask_text(source.title).split()),
            category=category,
            stem=self._convert_text(self._join_stem(answers.strip())),
            answer=answer,
            feedback=self._convert_feedback(feedback) + build_catch_all_feedback(self.responses),
            notes=tuple(dict.fromkeys(self.notes)),
        )

    def _join_stem(self, answers: str) -> str:
        """Return the text around `answers`, with a blank if they stand for a missing word."""
        before, after = self.source.before, self.source.after
        has_blank = bool(answers) and not _TRUE_FALSE.fullmatch(answers)
        if not after.strip() or (after.strip() == "." and before.rstrip().endswith(("?", "."))):
            return before
        if not has_blank:
            return before.rstrip() + after
        return f"{before}{BLANK}{after}"

    def _convert_text(self, source: str) -> Blocks:
        text_format, text = _split_format(source, self.text_format)
        if text_format == "moodle" and "\n" in text and "<pre" not in text:
            text = _WRAPPED_LINE_END.sub(" ", text)
        return convert_text(text, text_format, self.images, self.notes)

    def _convert_feedback(self, source: str) -> Blocks:
        return load_feedback(lambda: self._convert_text(source), self.notes) if source else ()

    def _convert_answer_feedback(self, source: str | None) -> Text:
        return flatten_feedback(self._convert_feedback(source), self.notes) if source else ()

    def _read_answer(self, source: str) -> BankAnswer:
        if not source:
            return EssayAnswer()
        if source.startswith("#"):
            return self._read_numerical(source[1:].strip())
        if match := _TRUE_FALSE.fullmatch(source):
            wrong, right = map(self._convert_answer_feedback, match.group(2, 3))
            if match[1][0] in "Tt":
                return build_true_false_answer(True, right, wrong)
            return build_true_false_answer(False, wrong, right)
        if source in ("t", "f"):
            raise ProbgenError(
                'its answer "{text}" is ambiguous. Write {{{upper}}} for a true/false question, or '
                "{{={text}}} for a short answer.",
                ErrorCode.AMBIGUOUS_INPUT,
                text=source,
                upper=source.upper(),
            )
        sources = split_answers(source)
        if any(answer.startswith("~") for answer in sources):
            return self._read_choice([_parse_answer(answer, False) for answer in sources])
        if source.startswith("=") and "->" in source:
            return self._read_matching(sources)
        answers = [_parse_answer(answer, True) for answer in sources]
        self.responses = [self._build_response(answer, answer.text) for answer in answers]
        return build_short_text_answer(self.responses, self.notes)

    def _build_response(self, answer: _Answer, text: str, tolerance: str = "") -> TypedResponse:
        feedback = self._convert_answer_feedback(answer.feedback)
        return TypedResponse(_split_format(text, "plain")[1], answer.weight, feedback, tolerance)

    def _read_choice(self, answers: list[_Answer]) -> BankAnswer:
        options = [
            WeightedOption(
                self._convert_text(answer.text),
                answer.weight,
                self._convert_answer_feedback(answer.feedback),
            )
            for answer in answers
        ]
        right_count = sum(answer.marker == "=" for answer in answers)
        if not right_count:
            return build_select_all_answer(options, self.notes)
        if right_count > 1:
            self.notes.append(
                "it has several = answers, of which a student selects one (for select-all, "
                "write ~%50% before each)"
            )
        return build_choice_answer(options, self.notes)

    def _read_matching(self, sources: list[str]) -> BankAnswer:
        pairs = []
        for source in sources:
            premise, arrow, option = source[1:].partition("->")
            if not arrow or "->" in option:
                raise ProbgenError(
                    'its pair "{text}" must have one -> between the premise and its match.',
                    ErrorCode.INVALID_SYNTAX,
                    text=" ".join(unmask_text(source).split())[:40],
                )
            pairs.append((self._convert_text(premise), convert_inline(unmask_text(option))))
        return build_matching_answer(pairs)

    def _read_numerical(self, source: str) -> BankAnswer:
        source, separator, other_feedback = re.split(r"(~\s*#)|\Z", source, maxsplit=1)
        # Without a first marker there is one answer, so an = is part of its feedback.
        sources = split_answers(source.strip()) if source.startswith("=") else [source]
        for answer in (_parse_answer(source, True) for source in sources):
            text, _, tolerance = unmask_text(answer.text).partition(":")
            self.responses.append(self._build_response(answer, text, tolerance.strip()))
        if separator:
            self.responses.append(self._build_response(_Answer("~", 0, "*", other_feedback), "*"))
        return build_number_answer(self.responses, self.notes)


def read_gift(text: str, images: BankImages, notes: list[str]) -> list[BankEntry]:
    """Return the questions in `text`. GIFT has no setting of a whole file to add to `notes`."""
    entries: list[BankEntry] = []
    category: tuple[str, ...] = ()
    chunks = list(split_chunks(text.removeprefix("\ufeff")))
    validate_question_count(sum(not chunk.text.startswith("$CATEGORY:") for chunk in chunks))
    for chunk in chunks:
        if chunk.text.startswith("$CATEGORY:"):
            category = parse_category(chunk.text.removeprefix("$CATEGORY:"))
            continue
        for source in split_questions(chunk):
            validate_question_count(len(entries))
            try:
                entries.append(_QuestionReader(source, images).read_question(category))
            except ProbgenError as error:
                excerpt = unmask_text(source.title) or _split_format(source.before, "plain")[1]
                position = f"line {source.line_number}"
                entries.append(reject_question(position, strip_tags(excerpt), error, category))
    return entries
