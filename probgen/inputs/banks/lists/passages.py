"""Copying of a shared passage to each question that it serves, since questions are shuffled."""

import re
from collections.abc import Sequence

from probgen.inputs.banks.lists.drafts import DraftQuestion
from probgen.inputs.banks.lists.headings import QUESTION_TYPE_NAME, TASK_PATTERN
from probgen.inputs.banks.lists.source import RichText, SourceLine

MAX_PASSAGE_QUESTION_COUNT = 50
MIN_PROSE_WORD_COUNT = 10
MAX_TASK_LINE_COUNT = 4
_COUNT_WORDS = "one two three four five six seven eight nine ten".split()
_QUESTIONS = r"(?:questions?|problems?|items?)"
_SCOPE = re.compile(
    rf"""\b(?:{_QUESTIONS}\s*\#?|Q(?=\d))(?P<numbers>\d{{1,5}}
        (?:\s*(?:[-–—&]|,(?:\s*and)?|to|through|thru|and)\s*[Q\#]?\d{{1,5}}\b){{0,20}})
    | \b(?:the\s+)?(?:next|following)\s+(?P<count>\d{{1,2}}|{"|".join(_COUNT_WORDS)})\s+{_QUESTIONS}
    | \b(?:the\s+)?next\s+question\b""",
    re.IGNORECASE | re.VERBOSE,
)
_MATERIAL = (
    r"(?:information|data|table|passage|scenario|situation|setting|output|printout|graph|figure"
    r"|\w*plot|histogram|chart|diagram|study|experiment|survey|description|results|case|text)"
)
_UNBOUNDED_SCOPE = re.compile(
    rf"\b(?:use|using|refer|based on|read|consider)\b[^.]{{0,40}}\b{_MATERIAL}\b[^.]{{0,60}}"
    rf"\b{_QUESTIONS}|\b{_QUESTIONS}\b[^.]{{0,30}}\b(?:refer|based on|use|relate)[^.]{{0,40}}"
    rf"\b(?:{_MATERIAL}|following)\b|\buse the following\b",
    re.IGNORECASE,
)
_INSTRUCTION = re.compile(
    rf"(?:\W|(?:{_MATERIAL}|use|using|refers?|relates?|pertains?|appl(?:y|ies)|concerns?|to|the"
    r"|this|these|following|below|above|for|answer|answering|in|is|are|based|on|read|and|given"
    r"|consider|please|that|follows?|used|be|will|set|of|shown|directions|instructions)\b)*",
    re.IGNORECASE,
)
_ADMINISTRATIVE = re.compile(
    r"\b(?:worth|(?:points?|marks?|pts) each|scantron|answer sheet|multiple[- ]choice"
    r"|true ?(?:/|or) ?false|best answer|compulsory)\b",
    re.IGNORECASE,
)
_EXAM_VOCABULARY = re.compile(
    rf"\b(?:{QUESTION_TYPE_NAME}|{_QUESTIONS}|answers?|your?|calculators?|pages?"
    r"|(?:this|the) (?:exam|test|quiz|section|part)|good luck|end of|copyright|blank|response"
    r"|(?:best|correct) (?:option|choice)|letter|(?:name|date|time|total)(?= ?:))\b|©|__",
    re.IGNORECASE,
)
"""Words of a line that is about the exam, and so is no question's context."""
_STORY_START = re.compile(
    r"(?:Suppose|Assume|Let|Consider|(?:In |On )?[Aa]n?|Two|Three|Four|Five|Ten) [\w$]"
)
LABEL_PATTERN = re.compile(
    r"(?:NARRBEGIN: *)?(?P<label>(?:exhibit|scenario|table|figure|case|narrative) "
    r"(?:\d+(?:[-–.]\d+)*|[A-Z]\b))(?=$|[.:]| [-–—])",
    re.IGNORECASE,
)
"""The label of a passage that questions cite, such as "Exhibit 3-1"."""
_NARRATIVE_MARKER = re.compile(r"NARRBEGIN:|NARREND$")
_BACK_REFERENCE = re.compile(
    rf"\babove\b(?! (?:the|\d|a\b|average))|\b(?:this|these|that|the(?: same)?) (?:{_MATERIAL}"
    r"|sample|distribution|picture|curve|display)s?\b|\b(?:shown|pictured|displayed)\b",
    re.IGNORECASE,
)
_SINGULAR_VERBS = {"are": "is", "use": "uses"} | {
    verb: f"{verb}s" for verb in ("refer", "relate", "concern", "pertain", "deal", "involve")
}


def is_passage_start(text: str) -> bool:
    """Return whether `text` says that a passage serves some questions."""
    return bool(_SCOPE.search(text) or _UNBOUNDED_SCOPE.search(text))


def parse_scope_numbers(text: str) -> list[str]:
    """Return the question numbers that `text` lists, as in "questions 3-5 and 8"."""
    match = _SCOPE.search(text)
    numbers: list[int] = []
    for separator, digits in re.findall(r"(\D*)(\d+)", match["numbers"] or "") if match else ():
        is_range = numbers and re.search(r"(?i)[-–—]|to|thr", separator)
        first = numbers[-1] + 1 if is_range else int(digits)
        numbers += range(first, int(digits) + 1)[:MAX_PASSAGE_QUESTION_COUNT]
    return list(map(str, numbers))


def _capitalize_first_letter(content: RichText) -> RichText:
    """Return `content` with a capital letter, unless it starts with a symbol such as x or df."""
    if not re.match(r"(?:a|[a-z]{2,}),? (?![=<>~+-])", content.text):
        return content
    return RichText(content.text[0].upper() + content.text[1:], content.attributes)


def _remove_scope(content: RichText, scope: re.Match[str]) -> RichText:
    """Return `content` without the question numbers in `scope`, which differ for each student."""
    text = content.text
    start = max(
        (match.end() for match in re.finditer(r"[.:!?]\s", text[: scope.start()])), default=0
    )
    sentence_end = re.compile(r"[.:!?][)\]]?(?:\s|$)|$").search(text, scope.end())
    end = sentence_end.end() if sentence_end else len(text)
    before, after = text[start : scope.start()], text[scope.end() : end]
    if _INSTRUCTION.fullmatch(f"{before} {after}"):
        return RichText.join(
            (content.slice(0, start), _capitalize_first_letter(content.slice(end))), " "
        ).slice(0)
    verb = re.match(r"\s+(\w+)", after)
    if before:
        replacement, end = "this question", scope.end()
    elif verb and verb[1] in _SINGULAR_VERBS:
        replacement, end = f"This question {_SINGULAR_VERBS[verb[1]]}", scope.end() + verb.end()
    else:
        replacement, end = "This question", scope.end()
    head = RichText.join((content.slice(0, scope.start()), RichText(replacement)), " ")
    tail = content.slice(end)
    return RichText.join((head, tail), " " if text[end : end + 1].isspace() else "").slice(0)


def _select_questions(
    scope: re.Match[str], following: Sequence[DraftQuestion]
) -> tuple[list[DraftQuestion], bool]:
    """Return the questions in `scope`, and whether all of them were found."""
    if numbers := parse_scope_numbers(scope[0]):
        by_number = {question.number: question for question in reversed(following)}
        if all(number in by_number for number in numbers):
            return [by_number[number] for number in numbers], True
        return list(following[: len(numbers)]), False
    word = (scope["count"] or "one").lower()
    count = int(word) if word.isdecimal() else _COUNT_WORDS.index(word) + 1
    return list(following[:count]), True


def attach_passages(
    lines: Sequence[SourceLine], following: Sequence[DraftQuestion], is_preamble: bool
) -> list[SourceLine]:
    """Copy each passage in `lines` to its questions among `following`, and return other lines."""
    scopes = [
        (index, match)
        for index, line in enumerate(lines)
        if (match := _SCOPE.search(line.content.text))
        and not _ADMINISTRATIVE.search(line.content.text[:200])
    ]
    unused_end = scopes[0][0] if scopes else len(lines)
    for order, (index, scope) in enumerate(scopes):
        end = scopes[order + 1][0] if order + 1 < len(scopes) else len(lines)
        remainder = lines[index].with_content(_remove_scope(lines[index].content, scope))
        passage = [remainder] if remainder.content.text else []
        passage += lines[index + 1 : end]
        refers_back = not passage or re.search(r"\b(?:above|this|these)\b", scope.string, re.I)
        is_below = re.search(r"\b(?:below|following)\b(?! \w+ questions)", scope.string, re.I)
        if order == 0 and refers_back and not is_below and not (is_preamble and passage):
            passage[:0], unused_end = lines[:index], 0
        questions, is_complete = _select_questions(scope, following)
        for question in questions:
            if is_complete:
                question.passage += passage
            else:
                question.error = (
                    f'the passage at {lines[index].position} is for "{scope[0]}", but the '
                    "questions after it have other numbers. Correct the numbers"
                )
        if not questions:
            return list(lines)
    return list(lines[:unused_end])


def attach_labelled_passages(
    lines: Sequence[SourceLine], following: Sequence[DraftQuestion], section_count: int
) -> list[SourceLine]:
    """Copy each labelled passage to the questions that cite its label, and return other lines.

    The first `section_count` of `following` are below `lines`, so they may need an uncited one.
    """
    passages: dict[str, list[SourceLine]] = {"": []}
    label = ""
    for line in lines:
        if match := LABEL_PATTERN.match(line.content.text):
            label = match["label"].lower()
        if not _NARRATIVE_MARKER.match(line.content.text):
            passages.setdefault(label, []).append(line)
    unused, cited_lines, citation_count = passages.pop(""), list[SourceLine](), 0
    for label, passage in passages.items():
        citation = re.compile(rf"\b{re.escape(label)}(?!\w|[-–.]\d)", re.IGNORECASE)
        citing = [
            question
            for question in following
            if any(citation.search(line.content.text) for line in question.stem)
        ]
        for question in citing:
            # A label that is defined again, as in another chapter, replaces the earlier passage.
            question.cited_passages[label] = passage
        (cited_lines if citing else unused).extend(passage)
        citation_count += len(citing)
    for question in following[: section_count if cited_lines else 0]:
        if question.passage or question.cited_passages:
            continue
        position = cited_lines[0].position
        # Several citations show that the questions that need a passage say so.
        if citation_count > 1 and not any(
            _BACK_REFERENCE.search(line.content.text) for line in question.stem
        ):
            question.notes.append(f"the text at {position} is not printed with it")
        else:
            question.error = question.error or (
                f"it may need the text at {position}, but does not cite its label. Cite it, or "
                "put a heading above the question"
            )
    return unused


def attach_task(
    lines: Sequence[SourceLine], questions: Sequence[DraftQuestion]
) -> list[SourceLine]:
    """Copy a final instruction such as "Find the mean." to `questions`, and return other lines."""
    for index, line in enumerate(lines):
        if not TASK_PATTERN.match(line.content.text) or not questions:
            continue
        task = lines[index:]
        if re.search(r"\b(?:best|correct|letter|your name)\b", line.content.text):
            continue
        if len(task) <= MAX_TASK_LINE_COUNT and not any(i.content.has_exhibit() for i in task):
            for question in questions:
                question.task = list(task)
            return list(lines[:index])
    return list(lines)


def _has_context(lines: Sequence[SourceLine], first: DraftQuestion, is_preamble: bool) -> bool:
    """Return whether `lines` have a statement or picture that the questions below may need."""
    if is_preamble:
        last = lines[-1].content
        is_story = _STORY_START.match(last.text) and not _ADMINISTRATIVE.search(last.text)
        return last.has_exhibit() or bool(is_story and not _EXAM_VOCABULARY.search(last.text))
    if any(line.content.has_exhibit() for line in lines):
        return True
    if first.first_line.follows_blank and not any(line.follows_blank for line in lines):
        return False  # The lines are a comment on the question above.
    return any(
        (len(text.split()) > 3 or re.search(r"\d\W+\d", text))
        and not _ADMINISTRATIVE.search(text)
        and (_STORY_START.match(text) or not _EXAM_VOCABULARY.search(text))
        for text in (line.content.text for line in lines)
    )


def attach_exhibit(
    lines: Sequence[SourceLine], last_line: SourceLine, questions: Sequence[DraftQuestion]
) -> bool:
    """Give the first of `questions` the picture or table directly above it, if it refers to one.

    `lines` are the unassigned lines above it, and `last_line` is the nearest line of any kind.
    Return whether the last of `lines` was attached.
    """
    if not questions or not lines or lines[-1] is not last_line or questions[0].passage:
        return False
    stem = RichText.join((line.content for line in questions[0].stem), " ")
    is_only_exhibit = last_line.content.has_exhibit() and len(last_line.content.text) == 1
    # A caption or a passage above the exhibit may be needed too.
    has_introduction = (
        len(lines) > 1 and len(lines[-2].content.text.split()) >= MIN_PROSE_WORD_COUNT
    )
    if not is_only_exhibit or has_introduction or stem.has_exhibit():
        return False
    if _BACK_REFERENCE.search(stem.text):
        questions[0].passage.append(last_line)
    return bool(questions[0].passage)


def flag_dependent_questions(
    lines: Sequence[SourceLine], questions: Sequence[DraftQuestion], is_preamble: bool
) -> None:
    """Reject or annotate `questions`, which follow unassigned `lines` that they may need."""
    text = " ".join(line.content.text for line in lines)
    is_declared = bool(_UNBOUNDED_SCOPE.search(text))
    has_exhibit = any(line.content.has_exhibit() for line in lines)
    is_prose = len(text.split()) >= (25 if is_preamble else MIN_PROSE_WORD_COUNT)
    has_context = bool(lines and questions) and _has_context(lines, questions[0], is_preamble)
    if not (is_declared or has_exhibit or is_prose or has_context):
        return
    position = lines[0].position
    noun = "picture or table" if lines[0].content.has_exhibit() else "text"
    for index, question in enumerate(questions):
        if question.passage or question.cited_passages:
            continue
        stem = RichText.join((line.content for line in question.stem), " ")
        is_self_contained = stem.has_exhibit() or len(stem.text.split()) > 25
        refers_back = _BACK_REFERENCE.search(stem.text) and not is_self_contained
        is_below_exhibit = has_exhibit and not is_preamble and not stem.has_exhibit()
        # A question with its own picture or table ends the scope of the text above it.
        has_context = has_context and not stem.has_exhibit()
        may_need_context = has_context and (has_exhibit or not is_self_contained)
        if (
            may_need_context
            or (index == 0 and (is_declared or is_below_exhibit))
            or (refers_back and (is_declared or has_exhibit or not is_preamble))
        ):
            question.error = question.error or (
                f"it seems to need the {noun} at {position}, which names no questions. Start "
                'that with a line such as "Use the following for questions 3-5."'
            )
        elif is_declared or has_context or (index == 0 and not is_preamble):
            question.notes.append(f"the {noun} at {position} is not printed with it")


def flag_passage_in_stem(question: DraftQuestion, following: Sequence[DraftQuestion]) -> None:
    """Reject the questions whose shared passage is part of the stem of `question`."""
    for line in question.stem:
        text = line.content.text
        if not (scope := "question" in text.lower() and _SCOPE.search(text)):
            continue
        numbers = parse_scope_numbers(scope[0])
        if numbers and (len(numbers) < 2 or numbers[0] != question.number):
            continue
        for served in _select_questions(scope, [question, *following])[0]:
            served.error = (
                f"its passage is inside the question at {question.first_line.position}. Move "
                "the passage above that question's number"
            )
