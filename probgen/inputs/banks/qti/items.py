"""The reader of one QTI 1.2 <item>."""

from collections.abc import Iterator
from html import escape
from xml.etree.ElementTree import Element

from msgspec.structs import replace

from probgen.errors import ErrorCode, ProbgenError
from probgen.inputs.banks.html.blocks import require_text
from probgen.inputs.banks.html.converter import convert_html
from probgen.inputs.banks.html.pictures import FileReader
from probgen.inputs.banks.images import BankImages
from probgen.inputs.banks.plain_text import convert_blocks
from probgen.inputs.banks.qti.scoring import Condition, get_value, read_conditions
from probgen.inputs.banks.questions import (
    BankAnswer,
    BankQuestion,
    EssayAnswer,
    NumberAnswer,
    NumberRange,
    ShortTextAnswer,
    Spelling,
)
from probgen.inputs.banks.weighted_answers import (
    BLANK,
    RIGHT_LABEL,
    SELECT_ALL_NOTE,
    WRONG_LABEL,
    WeightedOption,
    build_choice_answer,
    build_matching_answer,
    build_number_range,
    compute_credit,
    flatten_feedback,
    label_feedback,
    load_feedback,
    parse_number,
)
from probgen.inputs.banks.xml_tree import get_markup
from probgen.model.document import Block, Blocks, Text

_UNSUPPORTED_KINDS = {
    "calculated_question": "a formula question",
    "text_only_question": "a text without a question",
    "file_upload_question": "a file upload question",
    "ordering_question": "an ordering question",
    "categorization_question": "a categorization question",
    "hot_spot_question": "a hot spot question",
}
STIMULUS_FIELD = "parent_stimulus_item_ident"
_BLANK_KINDS = ("fill_in_multiple_blanks_question", "multiple_dropdowns_question")
_FEEDBACK_LABELS = {"correct_fb": RIGHT_LABEL, "general_incorrect_fb": WRONG_LABEL}
_EXACT_ALGORITHMS = (None, "TextEquivalence", "TextInChoices", "Equivalence")
"""The ways in which New Quizzes compares a blank that are the same as comparing texts."""


def read_metadata(parent: Element | None) -> dict[str, str]:
    """Return the value of each metadata field inside `parent`, by label."""
    fields = () if parent is None else parent.iter("qtimetadatafield")
    return {
        field.findtext("fieldlabel", "").strip(): field.findtext("fieldentry", "").strip()
        for field in fields
    }


def _list_materials(parent: Element) -> list[Element]:
    """Return the texts and media that `parent` displays, excluding those of its responses."""
    materials: list[Element] = []
    for child in parent:
        if child.tag == "material":
            materials += child
        elif child.tag.startswith("flow"):
            materials += _list_materials(child)
    return materials


def _build_scoring_error() -> ProbgenError:
    return ProbgenError("its scoring rule is not supported.", ErrorCode.INVALID_VALUE)


class ItemReader:
    """The reader of one <item>, which collects its notes."""

    def __init__(self, item: Element, images: BankImages, read_file: FileReader) -> None:
        self.item, self.images, self.read_file = item, images, read_file
        self.notes: list[str] = []
        self.metadata = read_metadata(item.find("itemmetadata"))
        self.presentation = next(item.iter("presentation"), Element("presentation"))
        self.responses = [
            element
            for element in self.presentation.iter()
            if element.tag.startswith("response_") and element.tag != "response_label"
        ]
        self.feedback = {element.get("ident"): element for element in item.findall("itemfeedback")}
        """The feedback that has not been used yet, by identifier."""
        self.conditions: list[Condition] = []

    def read_question(
        self, position: str, category: tuple[str, ...], group_points: str, items: dict[str, Element]
    ) -> BankQuestion:
        """Return the question, or raise ProbgenError with the reason that it is unusable.

        `items` has the file's items by identifier, one of which may be this one's stimulus.
        """
        kind = self.metadata.get("question_type") or self._infer_kind()
        if kind not in _UNSUPPORTED_KINDS:
            self.conditions = read_conditions(self.item)
        feedback = self._read_general_feedback()
        answer = self._read_answer(kind)
        blank_name = self.responses[0].findtext(".//mattext", "") if kind in _BLANK_KINDS else ""
        stem = self._read_stimulus(items) + self._convert_material(self.presentation, blank_name)
        if kind not in ("matching_question", *_BLANK_KINDS):
            for response in self.responses:
                stem += self._convert_material(response)
        if any(
            get_markup(text) for unused in self.feedback.values() for text in unused.iter("mattext")
        ):
            self.notes.append("some of its feedback is not shown")
        points = group_points or self.metadata.get("points_possible")
        return BankQuestion(
            position=position,
            title=" ".join(self.item.get("title", "").split()),
            category=category,
            stem=stem,
            answer=answer,
            feedback=feedback,
            points=float(parse_number(points, "point value")) if points else None,
            notes=tuple(dict.fromkeys(self.notes)),
        )

    def _read_stimulus(self, items: dict[str, Element]) -> Blocks:
        """Return the passage that New Quizzes shows beside the question, if it has one."""
        if not (stimulus_id := self.metadata.get(STIMULUS_FIELD)):
            return ()
        if (stimulus := items.get(stimulus_id)) is None:
            raise ProbgenError("its stimulus is not in this export.", ErrorCode.MISSING_VALUE)
        blocks = convert_blocks(stimulus.get("instructions", ""))
        for presentation in stimulus.findall("presentation"):
            blocks += self._convert_material(presentation)
        return blocks

    def _infer_kind(self) -> str:
        """Return Canvas's name for the kind of an item that does not state it."""
        if not self.responses:
            return "text_only_question"
        response = self.responses[0]
        if response.get("rcardinality") == "Ordered":
            return "ordering_question"
        if response.tag == "response_lid":
            name = response.findtext("material/mattext")
            if name and f"[{name}]" in self.presentation.findtext(".//mattext", ""):
                return "multiple_dropdowns_question"
            if len(self.responses) > 1:
                return "matching_question"
            is_multiple = response.get("rcardinality") == "Multiple"
            return "multiple_answers_question" if is_multiple else "multiple_choice_question"
        field = response.find("render_fib")
        if field is None:
            return response.tag
        if response.tag == "response_num" or field.get("fibtype", "String") != "String":
            return "numerical_question"
        has_answer = next(self.item.iter("varequal"), None) is not None
        return "short_answer_question" if has_answer else "essay_question"

    def _convert_material(self, parent: Element, blank_name: str = "") -> Blocks:
        blocks: list[Block] = []
        for material in _list_materials(parent):
            source, is_html = get_markup(material), "html" in material.get("texttype", "")
            if blank_name:
                source = source.replace(f"[{blank_name}]", BLANK)
            if material.tag == "altmaterial":
                continue
            if material.tag == "matimage":
                url = material.get("uri") or f"data:;base64,{source}"
                source, is_html = f'<img src="{escape(url)}">', True
            elif material.tag not in ("mattext", "matemtext", "matbreak"):
                raise ProbgenError(
                    "it has <{tag}> content, which cannot be shown.",
                    ErrorCode.INVALID_VALUE,
                    tag=material.tag[:40],
                )
            if is_html:
                blocks += convert_html(source, self.images, self.notes, read_file=self.read_file)
            else:
                blocks += convert_blocks(source)
        return tuple(blocks)

    def _take_feedback(self, feedback_id: str) -> Blocks:
        if (element := self.feedback.pop(feedback_id, None)) is None:
            return ()
        return load_feedback(lambda: self._convert_material(element), self.notes)

    def _read_general_feedback(self) -> Blocks:
        blocks = self._take_feedback("general_fb")
        for feedback_id, label in _FEEDBACK_LABELS.items():
            if feedback_id in self.feedback:
                blocks += label_feedback(label, self._take_feedback(feedback_id))
        return blocks

    def _take_condition_feedback(self, condition: Condition) -> Text:
        blocks: list[Block] = []
        for feedback_id in condition.feedback_ids:
            blocks += self._take_feedback(feedback_id)
        return flatten_feedback(tuple(blocks), self.notes) if blocks else ()

    def _take_response_feedback(self) -> dict[str, Text]:
        """Return the feedback of each condition that tests one value, by that value."""
        return {
            get_value(condition.tests[0]): text
            for condition in self.conditions
            if len(condition.tests) == 1 and (text := self._take_condition_feedback(condition))
        }

    def _read_answer(self, kind: str) -> BankAnswer:
        if kind in _UNSUPPORTED_KINDS:
            description = _UNSUPPORTED_KINDS[kind]
        elif kind == "essay_question":
            return EssayAnswer()
        elif kind == "matching_question":
            return self._read_matching()
        elif len(self.responses) != 1:
            description = f"a question with {len(self.responses)} blanks"
        elif kind in ("multiple_choice_question", "multiple_dropdowns_question"):
            return self._read_choice()
        elif kind == "true_false_question":
            return self._read_choice(can_shuffle=False)
        elif kind == "multiple_answers_question":
            return self._read_select_all()
        elif kind == "short_answer_question":
            return self._read_short_text()
        elif kind == "fill_in_multiple_blanks_question":
            return self._read_blank()
        elif kind == "numerical_question":
            return NumberAnswer(tuple(self._iter_number_ranges()))
        else:
            description = f'a question of the type "{kind[:40]}"'
        raise ProbgenError(
            "it is {description}, which is not supported.",
            ErrorCode.INVALID_VALUE,
            description=description,
        )

    def _read_weights(self) -> dict[str, float]:
        """Return the weight of each value that a scoring condition requires a response to equal."""
        weights: dict[str, float] = {}
        for condition in self.conditions:
            if condition.weight > 0 and (
                not condition.tests or any(test.tag != "varequal" for test in condition.tests)
            ):
                raise _build_scoring_error()
            if condition.weight:
                for test in condition.tests:
                    weights.setdefault(get_value(test), condition.weight)
        return weights

    def _read_options(self, weights: dict[str, float]) -> list[WeightedOption]:
        labels = list(self.responses[0].iter("response_label"))
        identifiers = [label.get("ident", "").strip() for label in labels]
        if len(set(identifiers)) < len(labels) or not weights.keys() <= set(identifiers):
            raise ProbgenError(
                "its right answer does not identify exactly one option.", ErrorCode.INVALID_VALUE
            )
        feedback = self._take_response_feedback()
        return [
            WeightedOption(
                self._convert_material(label), weights.get(key, 0), feedback.get(key, ())
            )
            for key, label in zip(identifiers, labels, strict=True)
        ]

    def _allows_shuffling(self) -> bool:
        choices = self.responses[0].find("render_choice")
        return choices is None or choices.get("shuffle", "").lower() != "no"

    def _read_choice(self, can_shuffle: bool = True) -> BankAnswer:
        options = self._read_options(self._read_weights())
        can_shuffle = can_shuffle and self._allows_shuffling()
        return build_choice_answer(options, self.notes, can_shuffle=can_shuffle)

    def _read_select_all(self) -> BankAnswer:
        scoring = [condition for condition in self.conditions if condition.weight > 0]
        is_additive = all(condition.is_additive for condition in scoring)
        if not is_additive:
            scoring = [condition for condition in scoring if condition.weight == 1]
            if len(scoring) > 1 or scoring[0].has_alternatives:
                raise _build_scoring_error()
        weights = {get_value(test): 1.0 for condition in scoring for test in condition.tests}
        # Canvas's own rule is the one that is used here, so only explicit weights are noted.
        if is_additive:
            self.notes.append(SELECT_ALL_NOTE)
        options = self._read_options(weights)
        answer = build_choice_answer(options, self.notes, can_shuffle=self._allows_shuffling())
        return replace(answer, is_multiple=True)

    def _read_short_text(self) -> BankAnswer:
        feedback = self._take_response_feedback()
        weights = self._read_weights()
        spellings = [
            Spelling(text, compute_credit(weights.get(text, 0), self.notes), feedback.get(text, ()))
            for text in weights | feedback
            if text
        ]
        is_case_sensitive = any(test.get("case") == "Yes" for test in self.item.iter("varequal"))
        return ShortTextAnswer(tuple(spellings), is_case_sensitive)

    def _read_blank(self) -> BankAnswer:
        """Return the answer of a single blank. Canvas accepts every text that it lists."""
        labels = list(self.responses[0].iter("response_label"))
        if any(label.get("answer_type", "openEntry") != "openEntry" for label in labels):
            return self._read_choice()
        if any(label.get("scoring_algorithm") not in _EXACT_ALGORITHMS for label in labels):
            raise _build_scoring_error()
        feedback = self._take_response_feedback()
        spellings = [
            Spelling(text, feedback=feedback.get(label.get("ident", ""), ()))
            for label in labels
            if (text := " ".join(label.findtext(".//mattext", "").split()))
        ]
        return ShortTextAnswer(tuple(spellings))

    def _iter_number_ranges(self) -> Iterator[NumberRange]:
        for condition in self.conditions:
            if not condition.tests and condition.weight <= 0:
                continue
            values = {test.tag: parse_number(get_value(test), "answer") for test in condition.tests}
            value = values.get("varequal")
            low = values.get("vargte", values.get("vargt"))
            high = values.get("varlte", values.get("varlt"))
            if low is None and high is None:
                low = high = value
            is_range = len(values) == len(condition.tests) and not condition.has_negation
            if low is None or high is None or not is_range:
                raise _build_scoring_error()
            if value is None and condition.has_alternatives:
                raise _build_scoring_error()
            if value is None and values.keys() & {"vargt", "varlt"}:
                self.notes.append("the ends of its range are accepted too")
            credit = compute_credit(condition.weight, self.notes)
            feedback = self._take_condition_feedback(condition)
            yield build_number_range(low, high, credit, feedback, value)

    def _read_matching(self) -> BankAnswer:
        right_ids: dict[str | None, set[str]] = {}
        for condition in self.conditions:
            for test in condition.tests if condition.weight > 0 else ():
                right_ids.setdefault(test.get("respident"), set()).add(get_value(test))
        pairs: list[tuple[Blocks, Text]] = []
        all_options: dict[Text, None] = {}
        for response in self.responses:
            options = {
                label.get("ident", ""): require_text(self._convert_material(label), "an option")
                for label in response.iter("response_label")
            }
            matches = [options.get(key, ()) for key in right_ids.get(response.get("ident"), ())]
            premise = self._convert_material(response)
            if len(matches) > 1:
                raise _build_scoring_error()
            pairs.append((premise, matches[0] if matches else ()))
            all_options |= dict.fromkeys(options.values())
        return build_matching_answer([*pairs, *(((), option) for option in all_options)])
