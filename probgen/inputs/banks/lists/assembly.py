"""Interpretation of each draft question's options, marks and answers."""

import re
from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from probgen.errors import ProbgenError, format_count, format_list
from probgen.inputs.banks.answer_text import (
    TRUE_FALSE_PATTERN,
    QuestionType,
    build_choice_answer,
    build_matching_answer,
    build_second_answer_error,
    build_typed_answer,
    find_options_by_text,
    find_pair_separator,
    find_points_each,
    find_single_option,
    parse_points,
    parse_question_type,
    parse_truth_value,
    resolve_alternatives,
    resolve_answer,
)
from probgen.inputs.banks.lists.content import (
    WRAPPED_LINE_LENGTH,
    convert_lines,
    convert_option,
    convert_text,
)
from probgen.inputs.banks.lists.drafts import DraftQuestion
from probgen.inputs.banks.lists.headings import TASK_PATTERN
from probgen.inputs.banks.lists.matching import build_lettered_matching
from probgen.inputs.banks.lists.options import (
    MARK_NAMES,
    SourceOption,
    extract_options,
    find_formatted,
    select_mark_flag,
)
from probgen.inputs.banks.lists.source import (
    HIDDEN,
    ITALIC,
    OBJECT_CHARACTER,
    SUPERSCRIPT,
    RichText,
    SourceLine,
)
from probgen.inputs.banks.lists.tokens import NUMBER_PATTERN
from probgen.inputs.banks.open_ended import OPEN_ENDED_NOTE
from probgen.inputs.banks.option_mentions import ACCEPTANCE_PATTERN
from probgen.inputs.banks.questions import (
    BankAnswer,
    BankEntry,
    BankOption,
    BankQuestion,
    EssayAnswer,
    MatchingAnswer,
)
from probgen.inputs.banks.rejection import reject_question

_CHOICE_TYPES = (
    QuestionType.UNDECLARED,
    QuestionType.CHOICE,
    QuestionType.SELECT_ALL,
    QuestionType.TRUE_FALSE,
)
_POINTS = (
    r"[(\[](\d{1,3}(?:[.,]\d+)?|(?:\d{1,3} ?)?(?:[¼½¾]|[13]/[24])) ?(?:points?|pts?|marks?)\.?[)\]]"
)
_STEM_POINTS = re.compile(rf"^{_POINTS}[.:]?|{_POINTS}$", re.IGNORECASE)
_TRAILING_TRUTH_VALUE = re.compile(
    r"(?<=[.?!])\s+[-–—]?\s*[(\[]?(True|False|TRUE|FALSE|T|F)[)\]]?\.?$|\s[(\[](True|False)[)\]]$"
)
_TRUE_FALSE_OPTIONS = re.compile(
    r"(?:^|(?<=[.?!])\s+)\(?(?P<true>\*?(?:True|TRUE|T)\*?)(?:\s*/\s*|\s+)"
    r"(?P<false>\*?(?:False|FALSE|F)\*?)\)?$"
)
_PART_ANSWERS = re.compile(r"\(?[Aa][.)]\s+(?P<first>\S.*?)[,;]?\s\(?[Bb][.)]\s+\S")
_BARE_DATA = re.compile(r"(?:[-−$]?[\d.]++%?[,;\s]++)++[-−$]?[\d.]++%?")
_ESSAY_HEADING = re.compile(r"\b(?:essays?|free[- ]response|long[- ]answer)\b", re.IGNORECASE)


class _ParsedQuestion(Struct):
    """A draft with its options extracted, and its explicit answer resolved."""

    draft: DraftQuestion
    question_type: QuestionType
    options: list[SourceOption]
    correct_indices: list[int] = []
    has_alternatives: bool = False
    """Whether its answer accepts any one of `correct_indices`."""

    @property
    def is_choice(self) -> bool:
        return bool(self.options) and self.question_type in _CHOICE_TYPES


def _join_lines(lines: Sequence[SourceLine], separator: str = " ") -> RichText:
    return RichText.join((line.content for line in lines), separator)


def _reveal_hidden_text(lines: Sequence[SourceLine]) -> list[SourceLine]:
    """Return `lines` with their hidden text visible, for content that only the key prints."""
    return [
        line.with_content(
            RichText(
                line.content.text,
                tuple(a & ~HIDDEN if isinstance(a, int) else a for a in line.content.attributes),
            )
        )
        for line in lines
    ]


def _extract_stem_fields(draft: DraftQuestion) -> None:
    """Move the points, and an answer in the blank before the number, out of the stem."""
    number = NUMBER_PATTERN.match(draft.first_line.content.text) if draft.number_style else None
    if number and number["blank"] and not draft.premises:
        draft.answers.append([draft.first_line.with_content(RichText(number["blank"]))])
    if number and number["true_false"]:
        draft.fields.setdefault("type", "TF")
    for index in {0, len(draft.stem) - 1} if draft.stem else ():
        content = draft.stem[index].content
        has_bracket = content.text.startswith(("(", "[")) or content.text.endswith((")", "]"))
        if has_bracket and (match := _STEM_POINTS.search(content.text)):
            draft.fields["points"] = match[1] or match[2]
            draft.stem[index] = draft.stem[index].with_content(content.remove(match))


def _extract_true_false(draft: DraftQuestion) -> list[SourceOption]:
    """Remove a trailing "True / False" or "(True)" from the stem, and return any options."""
    for line_count in (1, 2):
        content = _join_lines(draft.stem[-line_count:])
        if (match := _TRUE_FALSE_OPTIONS.search(content.text)) and (
            match.start() or len(draft.stem) > line_count
        ):
            remainder = draft.stem[-line_count].with_content(content.slice(0, match.start()))
            draft.stem[-line_count:] = [remainder]
            return [
                SourceOption(
                    letter,
                    RichText(word.title()),
                    "*" in match[word],
                    content.slice(*match.span(word)).measure_flags()[0],
                )
                for letter, word in (("a", "true"), ("b", "false"))
            ]
    line = draft.stem[-1]
    if match := _TRAILING_TRUTH_VALUE.search(line.content.text):
        draft.stem[-1] = line.with_content(line.content.slice(0, match.start()))
        draft.answers.append([line.with_content(RichText(match[1] or match[2]))])
    return []


def _format_letters(indices: Sequence[int]) -> str:
    return format_list(chr(ord("A") + index) for index in indices)


def _build_conflict_error(first: Sequence[int], second: Sequence[int]) -> ProbgenError:
    return ProbgenError(
        "its right answer is given both as {first} and as {second}. Correct one of them",
        first=_format_letters(first),
        second=_format_letters(second),
    )


def _resolve_correct_indices(parsed: _ParsedQuestion) -> None:
    """Set the options that the marks and answers name. Raises ProbgenError if they differ."""
    draft, options = parsed.draft, parsed.options
    indices = [index for index, option in enumerate(options) if option.is_marked]
    # Two equations have the same placeholder, so an answer cannot name either by its text.
    texts = [option.content.text.replace(OBJECT_CHARACTER, "\0") for option in options]
    alternatives: list[int] = []
    instructions = f"{_join_lines(draft.stem).text}\n{draft.instructions}"
    for lines in filter(None, draft.answers):
        answer = _join_lines(lines)
        if named := resolve_alternatives(answer.text, texts):
            alternatives = sorted({*alternatives, *named})
            continue
        named = find_single_option(answer.text, texts, parsed.question_type, instructions)
        try:
            named, explanation = (
                (named, "") if named else resolve_answer(answer.text, texts, indices)
            )
        except ProbgenError:
            if len(lines) == 1:
                raise
            named, explanation = resolve_answer(lines[0].content.text, texts, indices)
            if ACCEPTANCE_PATTERN.search(remainder := _join_lines(lines[1:]).text):
                raise build_second_answer_error(remainder) from None
            draft.feedback += lines[1:]
            answer = lines[0].content
        if indices and named != indices:
            raise _build_conflict_error(indices, named)
        indices = named
        if explanation:
            start = answer.text.rindex(explanation)
            content = answer.slice(start, start + len(explanation))
            draft.feedback.insert(0, lines[0].with_content(content))
    if alternatives and not set(indices) <= set(alternatives):
        raise _build_conflict_error(indices, alternatives)
    parsed.correct_indices, parsed.has_alternatives = alternatives or indices, bool(alternatives)


def _has_sub_parts(draft: DraftQuestion, options: Sequence[SourceOption]) -> bool:
    """Return whether `options` are sub-questions, as an answer such as "a. 4; b. 2" shows."""
    texts = [option.content.text for option in options]
    are_tasks = all(TASK_PATTERN.match(text) or text.endswith("?") for text in texts)
    for answer in (_join_lines(lines).text for lines in draft.answers if lines):
        if match := _PART_ANSWERS.match(answer):
            return not find_options_by_text(match["first"].removesuffix(" and"), texts)
        if are_tasks and re.fullmatch(r"(?:\(?[Aa][.)] )?[-\d.,;/% ]+", answer):
            return True
    return False


def _parse_draft(draft: DraftQuestion) -> _ParsedQuestion:
    if draft.error:
        raise ProbgenError(draft.error)
    _extract_stem_fields(draft)
    question_type = parse_question_type(draft.fields.get("type", ""))
    if question_type is QuestionType.ESSAY and len(draft.option_lines) > 1:
        if not any(draft.answers):
            raise ProbgenError(
                "its lettered lines could be parts of the question or its model answer. Add a "
                'line that starts with "Answer:" to have them printed'
            )
        draft.move_options_to_stem()
    has_options = draft.option_lines or question_type in _CHOICE_TYPES
    stem, option_lines = list(draft.stem), list(draft.option_lines)
    options = extract_options(draft) if has_options else []
    if len(options) > 1 and _has_sub_parts(draft, options):
        draft.stem, draft.option_lines = stem, option_lines
        draft.move_options_to_stem()
        draft.notes.append(OPEN_ENDED_NOTE)
        return _ParsedQuestion(draft, QuestionType.ESSAY, [])
    for option in options:
        option.feedback += draft.option_feedback.pop(option.letter, ())
    draft.feedback += (line for lines in draft.option_feedback.values() for line in lines)
    if not options and draft.stem and question_type in _CHOICE_TYPES:
        options = _extract_true_false(draft)
    parsed = _ParsedQuestion(draft, question_type, options)
    if parsed.is_choice:
        _resolve_correct_indices(parsed)
    return parsed


def _find_correct_by_formatting(options: Sequence[SourceOption], mark_flag: int) -> list[int]:
    """Return the options that `mark_flag` marks. Raises ProbgenError if that is uncertain."""
    formatted = find_formatted(options)
    if not formatted:
        return []
    indices = formatted.get(mark_flag, [])
    has_stray_mark = any(
        option.partial_flags & ~option.flags & mark_flag and index not in indices
        for index, option in enumerate(options)
    )
    if not indices or has_stray_mark or any(other != indices for other in formatted.values()):
        raise ProbgenError(
            "only formatting ({names}) suggests its right answer, and that formatting is not "
            "consistent. Put * before the right option's letter",
            names=format_list(MARK_NAMES[flag] for flag in formatted),
        )
    return indices


def _remove_answer_from_stem(draft: DraftQuestion, indices: Sequence[int]) -> None:
    """Remove the correct letter from the end of the stem, as in "Which is larger? (B)"."""
    if draft.stem and len(indices) == 1 and draft.stem[-1].content.text.endswith((")", "]")):
        line = draft.stem[-1]
        match = re.search(r"(?<=[?.:_])\s+[(\[]([A-Za-z])[)\]]$", line.content.text)
        if match and match[1].upper() == _format_letters(indices):
            draft.stem[-1] = line.with_content(line.content.slice(0, match.start()))


def _build_choice(parsed: _ParsedQuestion) -> BankAnswer:
    draft = parsed.draft
    _remove_answer_from_stem(draft, parsed.correct_indices)
    # Italics are kept for symbols, unless they could mark an option.
    has_italic_option = any(option.flags & ITALIC for option in parsed.options)
    italic_count = sum(bool(option.partial_flags & ITALIC) for option in parsed.options)
    kept_flags = ITALIC if italic_count > 1 and not has_italic_option else 0
    options = []
    for index, option in enumerate(parsed.options):
        is_correct = index in parsed.correct_indices
        lines = option.feedback or ([] if is_correct else draft.incorrect_feedback)
        feedback = (
            convert_text(_join_lines(_reveal_hidden_text(lines)), "an option's feedback")
            if lines
            else ()
        )
        text, exhibit = convert_option(option.content, kept_flags)
        options.append(BankOption(text, float(is_correct), feedback, exhibit))
    if sum(bool(option.exhibit) for option in options) == 1 and all(o.text for o in options):
        raise ProbgenError(
            "one option has a picture or table that may belong to the whole question. Move it "
            "above the options"
        )
    draft.incorrect_feedback = []
    instructions = f"{_join_lines(draft.stem).text}\n{draft.instructions}"
    answer = build_choice_answer(
        options, parsed.question_type, instructions, parsed.has_alternatives
    )
    if all(parse_truth_value(option.content.text) is not None for option in parsed.options):
        return replace(answer, can_shuffle=False)
    return answer


def _build_answer(parsed: _ParsedQuestion) -> BankAnswer:
    draft, question_type = parsed.draft, parsed.question_type
    if parsed.is_choice:
        return _build_choice(parsed)
    draft.feedback += (line for option in parsed.options for line in option.feedback)
    if draft.premises:
        return build_lettered_matching(draft, parsed.options)
    contents = [option.content for option in parsed.options]
    if question_type is QuestionType.MATCHING:
        if any(draft.answers):
            draft.notes.append("its separate answer is not used, since its pairs give the matches")
        separators = [find_pair_separator(content.text) for content in contents]
        return build_matching_answer(
            [
                (
                    convert_text(text.slice(0, sign.start()), "a pair"),
                    convert_text(text.slice(sign.end()), "a pair"),
                )
                for text, sign in zip(contents, separators, strict=True)
            ]
        )
    answers = [[draft.first_line.with_content(content)] for content in contents]
    answers += filter(None, draft.answers)
    is_undeclared = question_type is QuestionType.UNDECLARED and not answers
    if is_undeclared and _ESSAY_HEADING.search(draft.instructions):
        question_type = QuestionType.ESSAY
    stem = _join_lines(draft.task + draft.stem).text
    if TRUE_FALSE_PATTERN.search(draft.instructions):
        stem += " True or false"
    if question_type is not QuestionType.ESSAY:
        texts = [text for lines in answers for text in _list_answer_texts(lines, stem)]
        answer = build_typed_answer(texts, question_type, stem)
        if not isinstance(answer, EssayAnswer):
            return answer
        draft.notes.append(OPEN_ENDED_NOTE)
    lines = _reveal_hidden_text([line for lines in answers for line in lines])
    return EssayAnswer(convert_lines(lines))


def _list_answer_texts(lines: Sequence[SourceLine], stem: str) -> list[str]:
    """Return the accepted answers in `lines`. Below a stem with one blank, each line is one."""
    texts = [_spell_scripts(line.content) for line in lines]
    is_wrapped = len(texts[0]) >= WRAPPED_LINE_LENGTH
    is_list = not is_wrapped and parse_truth_value(texts[0]) is None
    if is_list and len(re.findall("__+", stem)) == 1:
        return texts
    if len(texts) > 1 and not is_wrapped and not is_list:
        return [f"{texts[0].rstrip('.')}. {' '.join(texts[1:])}"]
    return [("\n" if is_list else " ").join(texts)]


def _spell_scripts(content: RichText) -> str:
    """Return the text of a typed answer, with "^" before each superscript, so 10² is not 102."""
    if not content.attributes:
        return content.text
    is_raised = [isinstance(item, int) and bool(item & SUPERSCRIPT) for item in content.attributes]
    return "".join(
        f"^{character}" if is_raised[index] and index and not is_raised[index - 1] else character
        for index, character in enumerate(content.text)
    )


def _resolve_points(draft: DraftQuestion, answer: BankAnswer) -> float | None:
    """Return the question's own points, or else those of its section."""
    pair_count = len(answer.pairs) if isinstance(answer, MatchingAnswer) else 0
    if pair_count and (values := find_points_each(_join_lines(draft.stem).text)):
        text, multiplier = values[0], pair_count
    elif "points" in draft.fields:
        text, multiplier = draft.fields["points"], 1
    else:
        text, multiplier = draft.section_points, pair_count if draft.has_keyed_premises else 1
    points = parse_points(text)
    return None if points is None else round(points * multiplier, 4)


def _build_question(parsed: _ParsedQuestion) -> BankQuestion:
    draft = parsed.draft
    answer = _build_answer(parsed)
    stem = convert_lines(draft.stem)
    cited_lines = [line for lines in draft.cited_passages.values() for line in lines]
    context = [*(draft.passage or cited_lines), *draft.task]
    if not stem and not context:
        raise ProbgenError("it has no question text")
    if not context and _BARE_DATA.fullmatch(_join_lines(draft.stem).text):
        raise ProbgenError(
            'its text is only a list of numbers. Put an instruction such as "Find the mean." in '
            "it or above it"
        )
    feedback = _reveal_hidden_text(draft.feedback + draft.incorrect_feedback)
    return BankQuestion(
        position=draft.first_line.position,
        stem=(*convert_lines(context), *stem) if context else stem,
        answer=answer,
        title=draft.fields.get("title", ""),
        category=draft.category,
        feedback=convert_lines(feedback) if feedback else (),
        points=_resolve_points(draft, answer),
        notes=tuple(draft.notes),
    )


def _reject_draft(draft: DraftQuestion, error: ProbgenError) -> BankEntry:
    text = draft.first_line.content.text
    if draft.stem and draft.stem[0].number != draft.first_line.number:
        text += f" {draft.stem[0].content.text}"
    text = text.replace(OBJECT_CHARACTER, "…")
    return reject_question(draft.first_line.position, text, error, draft.category)


def assemble_questions(drafts: Sequence[DraftQuestion], notes: list[str]) -> list[BankEntry]:
    """Return an entry for each of `drafts`, and add a note if formatting gives any answers."""
    results: list[_ParsedQuestion | BankEntry] = []
    for draft in drafts:
        try:
            results.append(_parse_draft(draft))
        except ProbgenError as error:
            results.append(_reject_draft(draft, error))
    choices = [item for item in results if isinstance(item, _ParsedQuestion) and item.is_choice]
    mark_flag = select_mark_flag(
        [item.options for item in choices if not item.correct_indices],
        [(item.options, item.correct_indices) for item in choices if item.correct_indices],
    )
    entries: list[BankEntry] = []
    formatted_count = 0
    for item in results:
        if not isinstance(item, _ParsedQuestion):
            entries.append(item)
            continue
        try:
            uses_formatting = item.is_choice and not item.correct_indices
            if uses_formatting:
                item.correct_indices = _find_correct_by_formatting(item.options, mark_flag)
            entries.append(_build_question(item))
            formatted_count += uses_formatting and bool(item.correct_indices)
        except ProbgenError as error:
            entries.append(_reject_draft(item.draft, error))
    if formatted_count:
        notes.append(
            f"The right answers of {format_count(formatted_count, 'question')} were read from "
            f"{MARK_NAMES[mark_flag]}, which is not printed. Check them in the key."
        )
    return entries
