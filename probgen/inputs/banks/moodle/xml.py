"""The reader of Moodle XML."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from xml.etree.ElementTree import Element

from probgen.errors import ErrorCode, ProbgenError
from probgen.inputs.banks.html.parser import strip_tags
from probgen.inputs.banks.html.pictures import decode_base64
from probgen.inputs.banks.images import BankImages
from probgen.inputs.banks.moodle.conventions import (
    TypedResponse,
    build_catch_all_feedback,
    build_number_answer,
    build_short_text_answer,
    parse_category,
)
from probgen.inputs.banks.moodle.text_formats import TextFormat, convert_text
from probgen.inputs.banks.plain_text import convert_inline
from probgen.inputs.banks.questions import BankAnswer, BankEntry, BankQuestion, EssayAnswer
from probgen.inputs.banks.rejection import reject_question
from probgen.inputs.banks.validation import validate_question_count
from probgen.inputs.banks.weighted_answers import (
    PARTLY_RIGHT_LABEL,
    RIGHT_LABEL,
    WRONG_LABEL,
    WeightedOption,
    build_choice_answer,
    build_matching_answer,
    build_select_all_answer,
    build_true_false_answer,
    flatten_feedback,
    label_feedback,
    load_feedback,
    parse_number,
)
from probgen.inputs.banks.xml_tree import (
    XmlSyntaxError,
    decode_xml,
    find_start_tags,
    get_markup,
    parse_xml,
)
from probgen.model.document import Blocks, Text

_TEXT_FORMATS: dict[str, TextFormat] = {
    "moodle_auto_format": "moodle",
    "plain_text": "plain",
    "markdown": "markdown",
}
_UNSUPPORTED_KINDS = {
    "description": "a description",
    "randomsamatch": "a random short-answer matching question",
    "gapselect": "a select-missing-words question",
    "ordering": "an ordering question",
    **dict.fromkeys(("cloze", "multianswer"), "an embedded-answers (cloze) question"),
    **dict.fromkeys(("calculated", "calculatedsimple", "calculatedmulti"), "a calculated question"),
    **dict.fromkeys(("ddwtos", "ddmarker", "ddimageortext"), "a drag-and-drop question"),
}
_COMBINED_FEEDBACK_LABELS = {
    "correctfeedback": RIGHT_LABEL,
    "partiallycorrectfeedback": PARTLY_RIGHT_LABEL,
    "incorrectfeedback": WRONG_LABEL,
}
_DEFAULT_FEEDBACK = re.compile(
    r"(?:<p>)?Your answer is (?:correct|partially correct|incorrect)\.(?:</p>)?|"
)


def _get_text(parent: Element | None) -> str:
    return "" if parent is None else get_markup(parent.find("text"))


def _read_flag(question: Element, tag: str, default: bool) -> bool:
    text = (question.findtext(tag) or "").strip().lower()
    if text not in ("", "0", "1", "false", "true"):
        raise ProbgenError(
            'its <{tag}> is "{text}", and must be true or false.',
            ErrorCode.INVALID_VALUE,
            tag=tag,
            text=text[:40],
        )
    return text in ("1", "true") if text else default


def _read_weight(answer: Element) -> float:
    if fraction := answer.findtext("fraction"):
        return float(parse_number(fraction, "fraction"))
    return float(parse_number(answer.get("fraction", "0"), "fraction")) / 100


class _QuestionReader:
    """The reader of one <question>, which collects its notes."""

    def __init__(self, question: Element, images: BankImages) -> None:
        self.question, self.images = question, images
        self.notes: list[str] = []
        self.responses: list[TypedResponse] = []
        stem = question.find("questiontext")
        self.format_name = "html" if stem is None else stem.get("format", "html")

    def read_question(self, position: str, category: tuple[str, ...]) -> BankQuestion:
        """Return the question, or raise ProbgenError with the reason that it is unusable."""
        question = self.question
        if _read_flag(question, "hidden", False):
            raise ProbgenError("it is hidden in Moodle's bank.", ErrorCode.INVALID_VALUE)
        answer = self._read_answer(question.get("type", "").strip())
        stem = self._convert_text(question.find("questiontext"))
        if image := question.findtext("image_base64", "").strip():
            stem += (self.images.add_image(decode_base64(image)),)
        elif name := question.findtext("image", "").strip():
            stem += (self.images.add_image(self.images.read_file(name)),)
        if any(map(_get_text, question.findall("hint"))):
            self.notes.append("its hints are not shown")
        points = question.findtext("defaultgrade", "").strip()
        return BankQuestion(
            position=position,
            title=" ".join(_get_text(question.find("name")).split()),
            category=category,
            stem=stem,
            answer=answer,
            feedback=self._read_general_feedback(),
            points=float(parse_number(points, "<defaultgrade>")) if points else None,
            notes=tuple(dict.fromkeys(self.notes)),
        )

    def _read_file(self, parent: Element, name: str) -> bytes:
        """Return the file `name` that is in `parent`, in the question or beside the bank."""
        for file in (*parent.findall("file"), *self.question.findall("file")):
            if f"{file.get('path', '/')}{file.get('name')}".lstrip("/") == name:
                return decode_base64(file.text or "")
        return self.images.read_file(name)

    def _convert_text(self, parent: Element | None) -> Blocks:
        if parent is None or not (source := _get_text(parent)):
            return ()
        text_format = _TEXT_FORMATS.get(parent.get("format", self.format_name), "html")
        read_file = partial(self._read_file, parent)
        return convert_text(source, text_format, self.images, self.notes, read_file)

    def _convert_feedback(self, parent: Element | None) -> Blocks:
        return load_feedback(lambda: self._convert_text(parent), self.notes)

    def _read_answer_feedback(self, answer: Element) -> Text:
        blocks = self._convert_feedback(answer.find("feedback"))
        return flatten_feedback(blocks, self.notes) if blocks else ()

    def _read_general_feedback(self) -> Blocks:
        blocks = self._convert_feedback(self.question.find("generalfeedback"))
        for tag, label in _COMBINED_FEEDBACK_LABELS.items():
            element = self.question.find(tag)
            if element is not None and not _DEFAULT_FEEDBACK.fullmatch(_get_text(element)):
                blocks += label_feedback(label, self._convert_feedback(element))
        return blocks + build_catch_all_feedback(self.responses)

    def _read_answer(self, kind: str) -> BankAnswer:
        match kind:
            case "multichoice":
                return self._read_choice()
            case "truefalse":
                return self._read_true_false()
            case "shortanswer":
                is_case_sensitive = _read_flag(self.question, "usecase", False)
                responses = self._read_responses()
                return build_short_text_answer(responses, self.notes, is_case_sensitive)
            case "numerical":
                self._validate_units()
                return build_number_answer(self._read_responses(), self.notes)
            case "matching" | "match":
                return self._read_matching()
            case "essay":
                return self._read_essay()
        raise ProbgenError(
            "it is {description}, which is not supported.",
            ErrorCode.INVALID_VALUE,
            description=_UNSUPPORTED_KINDS.get(kind, f'a question of the type "{kind[:40]}"'),
        )

    def _read_choice(self) -> BankAnswer:
        options = [
            WeightedOption(
                self._convert_text(answer), _read_weight(answer), self._read_answer_feedback(answer)
            )
            for answer in self.question.findall("answer")
        ]
        is_single = _read_flag(self.question, "single", True)
        build_answer = build_choice_answer if is_single else build_select_all_answer
        can_shuffle = _read_flag(self.question, "shuffleanswers", True)
        return build_answer(options, self.notes, can_shuffle=can_shuffle)

    def _read_true_false(self) -> BankAnswer:
        answers = {_get_text(answer).lower(): answer for answer in self.question.findall("answer")}
        if not answers or not answers.keys() <= {"true", "false"}:
            # Old exports have translated options, which are kept as they are.
            options = [
                WeightedOption(
                    self._convert_text(answer),
                    _read_weight(answer),
                    self._read_answer_feedback(answer),
                )
                for answer in answers.values()
            ]
            return build_choice_answer(options, self.notes, can_shuffle=False)
        right_texts = [text for text, answer in answers.items() if _read_weight(answer) == 1]
        if len(right_texts) != 1:
            raise ProbgenError(
                'exactly one of true and false must have fraction="100".', ErrorCode.INVALID_VALUE
            )
        feedback = {text: self._read_answer_feedback(answer) for text, answer in answers.items()}
        return build_true_false_answer(
            right_texts == ["true"], feedback.get("true", ()), feedback.get("false", ())
        )

    def _read_responses(self) -> list[TypedResponse]:
        self.responses = [
            TypedResponse(
                _get_text(answer) or (answer.text or "").strip(),
                _read_weight(answer),
                self._read_answer_feedback(answer),
                answer.findtext("tolerance", "").strip(),
            )
            for answer in self.question.findall("answer")
        ]
        return self.responses

    def _validate_units(self) -> None:
        """Note optional units. Raise ProbgenError if they are graded or convert the number."""
        units = [unit for unit in self.question.iter("unit") if unit.findtext("unit_name")]
        if not units:
            return
        names = ", ".join(unit.findtext("unit_name", "").strip() for unit in units)[:80]
        is_graded = self.question.findtext("unitgradingtype", "").strip() not in ("", "0")
        multipliers = {parse_number(unit.findtext("multiplier") or "1", "unit") for unit in units}
        if is_graded or multipliers != {1}:
            raise ProbgenError(
                "it grades or converts units ({names}), which is not supported. State the unit in "
                "the question instead.",
                ErrorCode.INVALID_VALUE,
                names=names,
            )
        self.notes.append(f"its optional unit ({names}) is not graded")

    def _read_matching(self) -> BankAnswer:
        pairs = [
            (self._convert_text(premise), convert_inline(_get_text(premise.find("answer"))))
            for premise in self.question.findall("subquestion")
        ]
        if not _read_flag(self.question, "shuffleanswers", True):
            self.notes.append("its <shuffleanswers> has no effect on a matching question")
        return build_matching_answer(pairs)

    def _read_essay(self) -> BankAnswer:
        if _get_text(self.question.find("responsetemplate")):
            self.notes.append("its response template is not shown")
        if self.question.findtext("attachments", "").strip() not in ("", "0"):
            self.notes.append("it accepts no attachments here")
        limits = (self.question.findtext(tag, "") for tag in ("minwordlimit", "maxwordlimit"))
        if any(limit.strip() for limit in limits):
            self.notes.append("its word limit is not enforced")
        return EssayAnswer(self._convert_feedback(self.question.find("graderinfo")))


def _parse_questions_separately(text: str) -> Iterator[tuple[int, Element | ProbgenError, str]]:
    """Yield the line, the element or syntax error, and the source of each question in `text`."""
    # Without CDATA markers, an unclosed section does not hide the questions after it.
    starts = list(find_start_tags(text.replace("<![CDATA[", " " * len("<![CDATA[")), ["question"]))
    validate_question_count(len(starts))
    for (line_number, start), (_, end) in pairwise([*starts, (0, len(text))]):
        source = "".join(text[start:end].partition("</question>")[:2])
        try:
            yield line_number, parse_xml(source, first_line=line_number).root, source
        except XmlSyntaxError as error:
            yield line_number, error, source


def _parse_questions(text: str, notes: list[str]) -> list[tuple[int, Element | ProbgenError, str]]:
    """Return what `_parse_questions_separately` yields, which only a malformed file needs."""
    validate_question_count(text.count("<questiontext"))
    try:
        root, lines = parse_xml(text, ["question"])
    except XmlSyntaxError as error:
        questions = list(_parse_questions_separately(text))
        if not any(isinstance(question, Element) for _, question, _ in questions):
            raise
        if "</quiz>" not in text:
            notes.append("The file has no closing </quiz>, so its last questions may be missing.")
        elif all(isinstance(question, Element) for _, question, _ in questions):
            notes.append(f"Outside the questions, {error}")
        return questions
    return [(lines[question], question, "") for question in root.iter("question")]


def read_moodle_xml(content: bytes, images: BankImages, notes: list[str]) -> list[BankEntry]:
    """Return the questions in `content`. Raises ProbgenError if the whole file is unreadable."""
    entries: list[BankEntry] = []
    category: tuple[str, ...] = ()
    for line_number, question, source in _parse_questions(decode_xml(content), notes):
        validate_question_count(len(entries))
        position = f"line {line_number}"
        if isinstance(question, ProbgenError):
            if re.match(r"<question[^>]*category", source):
                raise question  # the questions after it would be given the wrong category
            excerpt = strip_tags(source.partition("</text>")[0].replace("<![CDATA[", ""))
            entries.append(reject_question(position, excerpt, question, category))
        elif question.get("type") == "category":
            path = _get_text(question.find("category")) or question.findtext("category", "")
            category = parse_category(path)
        else:
            try:
                entries.append(_QuestionReader(question, images).read_question(position, category))
            except ProbgenError as error:
                title = _get_text(question.find("name"))
                excerpt = title or strip_tags(_get_text(question.find("questiontext")))
                entries.append(reject_question(position, excerpt, error, category))
    return entries
