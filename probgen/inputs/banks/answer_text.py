"""Interpretation of the answer, type and points that an instructor types in a list or table."""

import re
import unicodedata
from collections.abc import Sequence
from enum import Enum
from itertools import chain
from string import ascii_lowercase

from probgen.errors import ErrorCode, ProbgenError
from probgen.inputs.banks.number_text import (
    AMBIGUOUS_COMMA_PATTERN,
    has_several_values,
    is_interval_answer,
    parse_number_ranges,
)
from probgen.inputs.banks.open_ended import is_open_ended
from probgen.inputs.banks.option_mentions import (
    ACCEPTANCE_PATTERN,
    mentions_other_option,
    normalize_alternatives,
)
from probgen.inputs.banks.plain_text import convert_blocks, convert_inline, iter_math_matches
from probgen.inputs.banks.questions import (
    BankAnswer,
    BankOption,
    ChoiceAnswer,
    EssayAnswer,
    MatchingAnswer,
    NumberAnswer,
    ShortTextAnswer,
    Spelling,
)
from probgen.inputs.banks.rejection import make_excerpt
from probgen.model.document import Text
from probgen.model.name_matching import normalize_text

MAX_SHORT_TEXT_WORD_COUNT = 5


class QuestionType(Enum):
    """A declared question type. Its value lists its normalized names."""

    UNDECLARED = ""
    CHOICE = "mc mcq multiplechoice multichoice choice single singlechoice singleanswer radio"
    SELECT_ALL = (
        "mr ma ms msq multipleresponse multipleanswer multipleanswers multiselect multipleselect "
        "checkbox checkboxes selectall selectallthatapply"
    )
    TRUE_FALSE = "tf truefalse trueorfalse boolean"
    MATCHING = "mt mat match matching"
    SHORT_TEXT = "f s fb fib fitb sa short shortanswer shorttext fillin fillintheblank text"
    NUMBER = "num number numeric numerical"
    ESSAY = "e es ess essay p paragraph longanswer open openended written writtenresponse"


TYPES_BY_NAME = {name: member for member in QuestionType for name in member.value.split()}
_TRUTH_VALUES = {
    **dict.fromkeys("true t wahr richtig vrai verdadero verdadeiro".split(), True),
    **dict.fromkeys("false f falsch faux falso".split(), False),
}
_SELECT_ALL = re.compile(
    r"\ball (?:\w+ ){0,2}(?:that|which) (?:apply|are)\b|\bmultiple[- ](?:answers?|response|select)"
    r"|\b(?:select|choose|check|tick|mark|circle|pick) (?:all|every|one or more|"
    r"(?:the )?(?:two|three|[23])(?= ?[.):]|$| (?:answers|options|statements|correct|best)))"
    r"|more than one (?:answer|option|may|can)|^which (?:two|three)\b",
    re.IGNORECASE,
)
TRUE_FALSE_PATTERN = re.compile(r"\b(?:true ?(?:/|or|-) ?false|T ?(?:/|or) ?F)\b", re.IGNORECASE)
_LIST_SEPARATOR = re.compile(r"\s*(?:,? and |[,;&+|/]|\s)\s*", re.IGNORECASE)
_LETTER = re.compile(r"(?:(?:option|choice|answer)[ _]?)?[(\[]?([a-z])[.)\]]{0,2}", re.IGNORECASE)
_ORDINAL = re.compile(r"(?:(?:option|choice|answer)[ _]?)?\(?(\d{1,2})\)?", re.IGNORECASE)
_LETTER_THEN_TEXT = re.compile(
    r"\(?([A-Za-z])(?:[.):]|\s+[-–—]|\s(?=\(|because|since)|\t)\s*(.+)", re.DOTALL
)
_POINTS = r"(?<![\d.,/])(\d{1,3}(?:[.,]\d+)?|one|two|three|four|five|ten)[ -]?(?:point|pt|mark)s?\b"
_POINTS_EACH = re.compile(
    rf"{_POINTS}\.?,? ?(?:each(?=\W*$|[).,;\]]| (?:for|and|question)\b)|apiece|ea\b"
    r"|(?:per|for each|/) ?(?:correct )?(?:question|item|answer|problem|match))"
    rf"|\b(?:each|every|all)(?: (?:[\w/-]+ ){{0,4}}?(?:question|item|answer|problem)s?)?"
    rf"(?: (?:is|are))?(?: worth| carr(?:y|ies)| counts?| earns?|:)? {_POINTS}"
    rf"|\bquestions? [\d\s,–-]+(?:is|are each) worth {_POINTS}",
    re.IGNORECASE,
)
_FRACTION = re.compile(
    r"(?<![\d.,/])(?:(?P<whole>\d{1,3})[ -]?)??"
    r"(?:(?P<glyph>[¼½¾])|(?<!\d)(?P<numerator>[13])[/⁄](?P<denominator>[24])(?!\d))"
)
_POINTS_BY_WORD = {"one": "1", "two": "2", "three": "3", "four": "4", "five": "5", "ten": "10"}


def parse_question_type(name: str) -> QuestionType:
    """Return the type called `name`, or raise ProbgenError if it is unsupported."""
    if not name:
        return QuestionType.UNDECLARED
    if (question_type := TYPES_BY_NAME.get(normalize_text(name))) is None:
        raise ProbgenError(
            'its type "{name}" is not supported. Use MC, MR, TF, MT, F, NUM or E',
            name=make_excerpt(name),
        )
    return question_type


def _format_decimal(match: re.Match[str]) -> str:
    if match["glyph"]:
        fraction = unicodedata.numeric(match["glyph"])
    else:
        fraction = int(match["numerator"]) / int(match["denominator"])
    return f"{int(match['whole'] or 0) + fraction:g}"


def _convert_fractions(text: str) -> str:
    """Return `text` with decimals in place of halves and quarters, such as "1½" or "1 1/2"."""
    text = re.sub(r"(?i)(?<!and a )\bhalf(?: an?)?(?=[ -](?:point|mark))", "0.5", text)
    return _FRACTION.sub(_format_decimal, text)


def parse_points(text: str) -> float | None:
    """Return the points in `text`, or None if it is empty. Raises ProbgenError if invalid."""
    if not text:
        return None
    if not (
        match := re.fullmatch(r"(\d{0,4}[.,]?\d{1,4})\s*[A-Za-z]*\.?", _convert_fractions(text))
    ):
        raise ProbgenError('its points "{text}" are not a number', text=make_excerpt(text))
    return float(match[1].replace(",", "."))


def find_points_each(text: str) -> list[str]:
    """Return the distinct points that `text` gives each question, as in "(2 points each)"."""
    values = ("".join(groups).lower() for groups in _POINTS_EACH.findall(_convert_fractions(text)))
    return list(dict.fromkeys(_POINTS_BY_WORD.get(value, value) for value in values))


def parse_truth_value(text: str) -> bool | None:
    """Return the value of "True", "F" and the like, or None for any other text."""
    return _TRUTH_VALUES.get(text.strip(" .()").casefold())


def _normalize_option(text: str) -> str:
    return " ".join(text.replace("−", "-").split()).removesuffix(".")


def find_options_by_text(answer: str, options: Sequence[str]) -> list[int]:
    """Return the indices of the options that equal `answer`. An equal case takes precedence."""
    answer, options = _normalize_option(answer), list(map(_normalize_option, options))
    if answer in options:
        return [options.index(answer)]
    truth_values = list(map(parse_truth_value, options))
    if None not in truth_values and (truth_value := parse_truth_value(answer)) is not None:
        return [index for index, value in enumerate(truth_values) if value is truth_value]
    return [index for index, text in enumerate(options) if text.casefold() == answer.casefold()]


def parse_letters(answer: str) -> list[int]:
    """Return the option indices in "B", "(b)", "A, C" or "AC", or [] for any other text."""
    if match := _LETTER.fullmatch(answer):
        return [ascii_lowercase.find(match[1].lower())]
    if re.fullmatch("[A-L]{2,12}|[a-f]{2,5}", answer) and list(answer) == sorted(set(answer)):
        return [ascii_lowercase.index(letter) for letter in answer.lower()]
    matches = [_LETTER.fullmatch(item) for item in _LIST_SEPARATOR.split(answer)]
    indices = [ascii_lowercase.find(match[1].lower()) for match in matches if match]
    return sorted(set(indices)) if len(indices) == len(matches) else []


def parse_ordinals(answer: str) -> list[int]:
    """Return the option indices in "2" or "1, 3", which count from 1, or [] for other text."""
    items = [answer] if _ORDINAL.fullmatch(answer) else _LIST_SEPARATOR.split(answer)
    matches = [_ORDINAL.fullmatch(item) for item in items]
    indices = [int(match[1]) - 1 for match in matches if match]
    return sorted(set(indices)) if len(indices) == len(matches) and "/" not in answer else []


def _build_ambiguous_answer_error(answer: str, label_kind: str) -> ProbgenError:
    """Return the error for an `answer` that is one option's label and another's text."""
    return ProbgenError(
        'its answer "{answer}" could be the {label_kind} of one option or the text of another. '
        'Give a letter, as in "Option B"',
        ErrorCode.AMBIGUOUS_INPUT,
        answer=make_excerpt(answer),
        label_kind=label_kind,
    )


def _find_listed_options(answer: str, options: Sequence[str]) -> list[int]:
    """Return the indices of the `options` whose texts `answer` lists, or []."""
    for separator in (";", r"\|", "\n", ",", ",? and |,"):
        if len(items := re.split(separator, answer)) > 1:
            found = [find_options_by_text(item, options) for item in items]
            if all(len(indices) == 1 for indices in found):
                return sorted({indices[0] for indices in found})
    return []


def resolve_alternatives(answer: str, options: Sequence[str]) -> list[int]:
    """Return the indices of the `options` in an `answer` such as "A or C", or [] for other text.

    Raises ProbgenError if `answer` is ambiguous.
    """
    answer = normalize_alternatives(answer)
    if " or " not in answer.lower():
        return []
    indices = set()
    for item in re.split(r"(?i),? or |, ", re.sub(r"(?i)^either ", "", answer)):
        try:
            named, explanation = resolve_answer(item, options)
        except ProbgenError as error:
            if error.code is ErrorCode.AMBIGUOUS_INPUT and not find_options_by_text(
                answer, options
            ):
                raise
            return []
        if len(named) != 1 or explanation:
            return []
        indices.update(named)
    if find_options_by_text(answer, options):
        if parse_letters(answer.lower().replace(" or ", ",")):
            raise _build_ambiguous_answer_error(answer, "letter")
        return []
    return sorted(indices)


def find_single_option(
    answer: str, options: Sequence[str], question_type: QuestionType, instructions: str
) -> list[int]:
    """Return the option whose text is an `answer` such as "AB", in a single choice, or []."""
    is_multiple = question_type is QuestionType.SELECT_ALL or _SELECT_ALL.search(instructions)
    if is_multiple or not answer.isalpha() or len(parse_letters(answer)) < 2:
        return []
    return find_options_by_text(answer, options)[:1]


def build_second_answer_error(text: str) -> ProbgenError:
    """Return the error for `text`, which follows an answer and may accept another option."""
    return ProbgenError(
        'the text "{text}" after its answer may name another right option. Give only the letter, '
        'or "A or C" to accept either, and put any explanation on a "Feedback:" line',
        ErrorCode.AMBIGUOUS_INPUT,
        text=make_excerpt(text),
    )


def resolve_answer(
    answer: str, options: Sequence[str], marked_indices: Sequence[int] = ()
) -> tuple[list[int], str]:
    """Return the indices of the `options` that `answer` names, and any explanation after it.

    Raises ProbgenError if `answer` names no option, or has two readings and `marked_indices`
    confirms neither.
    """

    def is_in_range(indices: list[int]) -> bool:
        return bool(indices) and indices[0] >= 0 and indices[-1] < len(options)

    by_text = find_options_by_text(answer, options)
    for label_kind, parse_labels in (("letter", parse_letters), ("number", parse_ordinals)):
        if is_in_range(indices := parse_labels(answer)):
            by_text = by_text or _find_listed_options(answer, options)
            if by_text in ([], indices):
                return indices, ""
            if list(marked_indices) in (indices, by_text):
                return list(marked_indices), ""
            raise _build_ambiguous_answer_error(answer, label_kind)
    if len(by_text) == 1:
        return by_text, ""
    match = _LETTER_THEN_TEXT.fullmatch(answer)
    if match and is_in_range(indices := parse_letters(match[1])):
        remainder = match[2][1:-1] if re.fullmatch(r"\([^()]*\)", match[2]) else match[2]
        named = find_options_by_text(match[2], options) or find_options_by_text(remainder, options)
        if named == indices:
            return indices, ""
        has_other_label = re.search(r"(?:^|\s)\(?[b-lB-L]\)|^\W*(?:and|or)\b", remainder)
        if not named and not has_other_label and not parse_letters(remainder.strip(", ")):
            is_true_false = None not in map(parse_truth_value, options)
            if ACCEPTANCE_PATTERN.search(remainder) or (
                not is_true_false and mentions_other_option(remainder, options, indices[0])
            ):
                raise build_second_answer_error(remainder)
            return indices, remainder
    if indices := _find_listed_options(answer, options):
        return indices, ""
    raise ProbgenError(
        'its answer "{answer}" does not identify one of its {count} options',
        answer=make_excerpt(answer),
        count=len(options),
    )


def build_choice_answer(
    options: Sequence[BankOption],
    question_type: QuestionType,
    instructions: str,
    has_alternatives: bool = False,
) -> ChoiceAnswer:
    """Return a choice, or a select-all answer if `question_type` or `instructions` declare one.

    `has_alternatives` is whether the answer says that any one of the correct options is enough.
    Raises ProbgenError if that is true of a select-all, or false of a choice that has several.
    """
    correct_count = sum(option.credit == 1 for option in options)
    # "Select all students in ten classes" describes a sample, and "all that apply" never does.
    has_instruction = "all that apply" in instructions.lower() or (
        correct_count > 1 and not has_alternatives and bool(_SELECT_ALL.search(instructions))
    )
    is_multiple = question_type is QuestionType.SELECT_ALL or has_instruction
    if has_alternatives and is_multiple:
        raise ProbgenError(
            'it is a select-all question, but its answer has "or". List every right option, as in '
            '"A, C"'
        )
    if correct_count > 1 and not is_multiple and not has_alternatives:
        raise ProbgenError(
            "it has {correct_count} right options where one is expected. Mark one, or give an "
            'answer such as "A or C" to accept either. If students must choose them all, add '
            '"Select all that apply." to the question',
            correct_count=correct_count,
        )
    return ChoiceAnswer(tuple(options), is_multiple)


def _build_true_false_answer(answer: str) -> ChoiceAnswer:
    words = ("True", "False")
    indices, explanation = resolve_answer(answer, words)
    options = tuple(
        BankOption((word,), 1.0, convert_inline(explanation))
        if [index] == indices
        else BankOption((word,))
        for index, word in enumerate(words)
    )
    return ChoiceAnswer(options, can_shuffle=False)


def _infer_type(answers: Sequence[str], stem: str) -> QuestionType:
    """Return the type of a question that has `answers`, but no options or declared type."""
    answer = answers[0]
    if parse_truth_value(answer) is not None:
        # "F" and "t" are also the names of distributions.
        is_statement = not re.search(r"\?|__", stem) or TRUE_FALSE_PATTERN.search(stem)
        if len(answer.strip(" .()")) > 1 or is_statement:
            return QuestionType.ESSAY if is_open_ended(stem, ()) else QuestionType.TRUE_FALSE
    if parse_letters(answer) and (len(answer) <= 3 or not answer.isalpha()):
        raise ProbgenError(
            'its answer is "{answer}", but it has no lettered options. Add them, or give it the '
            'type "F" if students write that answer',
            answer=make_excerpt(answer),
        )
    if is_open_ended(stem, answers) or any(is_interval_answer(text, stem) for text in answers):
        return QuestionType.ESSAY
    if all(parse_number_ranges(text, stem) for text in answers):
        return QuestionType.NUMBER
    is_short = all(
        len(text.split()) <= MAX_SHORT_TEXT_WORD_COUNT
        and not re.search(r"[\\\n\ufffc]|\$.+\$", text)
        for text in answers
    )
    return QuestionType.SHORT_TEXT if is_short else QuestionType.ESSAY


def build_typed_answer(
    answers: Sequence[str], question_type: QuestionType, stem: str
) -> BankAnswer:
    """Return the answer of a question without options, from its alternative `answers`.

    Raises ProbgenError if they are missing or do not suit `question_type`.
    """
    if not answers and question_type is not QuestionType.ESSAY:
        raise ProbgenError(
            'it has no options and no right answer. Add them, or give it the type "E" if it is an '
            "essay question"
        )
    if question_type is QuestionType.UNDECLARED:
        match = re.fullmatch(r"(true|false)\s*[-–—.,:;(]\s*(.+)", answers[0], re.I | re.S)
        if match and not is_open_ended(stem, ()):
            answers = [f"{'A' if parse_truth_value(match[1]) else 'B'}. {match[2]}", *answers[1:]]
            question_type = QuestionType.TRUE_FALSE
        else:
            question_type = _infer_type(answers, stem)
    if question_type is QuestionType.NUMBER and has_several_values(answers):
        question_type = QuestionType.ESSAY
    match question_type:
        case QuestionType.ESSAY:
            return EssayAnswer(convert_blocks("\n".join(answers)))
        case QuestionType.SHORT_TEXT:
            if any("\ufffc" in text for text in answers):
                raise ProbgenError("its answer is an equation or a picture, which cannot be typed")
            texts = [re.sub(r"(?<=[a-z]{2})\.$", "", " ".join(text.split())) for text in answers]
            texts += [t.replace(",", "") for t in texts if AMBIGUOUS_COMMA_PATTERN.fullmatch(t)]
            return ShortTextAnswer(tuple(map(Spelling, dict.fromkeys(texts))))
        case QuestionType.NUMBER:
            ranges = [parse_number_ranges(text, "") for text in answers]
            if not all(ranges):
                raise ProbgenError('its answer is not a number such as "2.5" or "2.5 ± 0.1"')
            return NumberAnswer(tuple(dict.fromkeys(chain.from_iterable(ranges))))
        case QuestionType.TRUE_FALSE:
            choices = list(map(_build_true_false_answer, answers))
            if len({choice.options[0].credit for choice in choices}) > 1:
                raise ProbgenError("its answer is given as both true and false")
            return choices[0]
    if parse_truth_value(answers[0]) is not None and question_type is QuestionType.CHOICE:
        return build_typed_answer(answers, QuestionType.TRUE_FALSE, stem)
    raise ProbgenError("it has no options")


def find_pair_separator(text: str) -> re.Match[str]:
    """Return the match of the sign between a matching pair's premise and option.

    Raises ProbgenError unless `text` has exactly one outside its maths.
    """
    formulas = [range(*match.span()) for match in iter_math_matches(text)]
    for pattern in (r"->|→", r"(?:^|\s)=\s", "="):
        matches = [
            match
            for match in re.finditer(pattern, text)
            if not any(match.start() in formula for formula in formulas)
        ]
        if len(matches) == 1:
            return matches[0]
    raise ProbgenError(
        'its pair "{text}" needs exactly one "=" or "->" between its two halves',
        text=make_excerpt(text),
    )


def build_matching_answer(pairs: Sequence[tuple[Text, Text]]) -> MatchingAnswer:
    """Return the answer with `pairs`. An option without a premise is a distractor."""
    return MatchingAnswer(
        tuple(pair for pair in pairs if pair[0]),
        tuple(option for premise, option in pairs if not premise),
    )
