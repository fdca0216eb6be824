"""Builds QTI items in the form in which Canvas exports each of its question types."""

from collections.abc import Callable, Iterable
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal
from xml.etree.ElementTree import Element

from probgen.answer_kinds.base import get_option_index
from probgen.answer_kinds.registry import get_answer_kind
from probgen.model.lms_conventions import list_menu_labels
from probgen.model.record import Part, format_option_letter
from probgen.writers.lms.answers import (
    list_credited_options,
    list_number_answers,
    list_text_answers,
)
from probgen.writers.lms.bank import BankItem
from probgen.writers.lms.xml import add_child, compute_identifier

MAX_DECIMAL_PLACES = 4
RESPONSE_ID = "response1"


def is_true_false(item: BankItem) -> bool:
    """Return whether `item` is a bank's true/false question, which Canvas never shuffles."""
    is_bank_choice = item.problem.is_question_list and item.part.right is not None
    return is_bank_choice and item.part.task.options == (("True",), ("False",))


def has_option_comments(item: BankItem) -> bool:
    """Return whether each option of `item` carries its own feedback."""
    return item.problem.is_question_list and bool(item.part.solution.notes)


class ItemBuilder:
    """A builder of the QTI <item> of one bank item."""

    def __init__(self, item: BankItem, title: str) -> None:
        self._item, self._part = item, item.part
        identifier = f"i{compute_identifier(item.problem.code, item.part)}"
        self._element = Element("item", ident=identifier, title=title)
        self._metadata = add_child(add_child(self._element, "itemmetadata"), "qtimetadata")
        self._presentation = add_child(self._element, "presentation")
        self._processing = add_child(self._element, "resprocessing")

    def build_element(self, text: str, solution: str) -> Element:
        """Return the <item>, with `solution` as its general feedback."""
        question_type, add_response = _QUESTION_TYPES[get_answer_kind(self._part).name]
        for label, entry in (
            (
                "question_type",
                "true_false_question" if is_true_false(self._item) else question_type,
            ),
            ("points_possible", self._part.points),
        ):
            field = add_child(self._metadata, "qtimetadatafield")
            add_child(field, "fieldlabel", label)
            add_child(field, "fieldentry", entry)
        _add_material(self._presentation, text)
        score = {"maxvalue": "100", "minvalue": "0", "varname": "SCORE", "vartype": "Decimal"}
        add_child(add_child(self._processing, "outcomes"), "decvar", **score)
        add_child(self._add_feedback("general_fb", solution), "other")
        add_response(self)
        return self._element

    def _add_feedback(self, feedback_id: str, html: str) -> Element:
        """Add the feedback `html`, and return the empty condition under which it is shown."""
        rule = add_child(self._processing, "respcondition", **{"continue": "Yes"})
        condition = add_child(rule, "conditionvar")
        add_child(rule, "displayfeedback", feedbacktype="Response", linkrefid=feedback_id)
        feedback = add_child(self._element, "itemfeedback", ident=feedback_id)
        _add_material(add_child(feedback, "flow_mat"), html)
        return condition

    def _add_full_credit(self) -> Element:
        """Add a rule that gives full credit, and return its empty condition."""
        rule = add_child(self._processing, "respcondition", **{"continue": "No"})
        condition = add_child(rule, "conditionvar")
        add_child(rule, "setvar", 100, action="Set", varname="SCORE")
        return condition

    def _add_options(self, cardinality: str) -> list[float]:
        """Add the options, which are numbered from 1, and return their credits."""
        item, options = self._item, list_credited_options(self._part)
        response = add_child(
            self._presentation, "response_lid", ident=RESPONSE_ID, rcardinality=cardinality
        )
        choices = add_child(response, "render_choice")
        # Canvas prints no letters, and an option that cannot move may name others by theirs.
        is_fixed = item.problem.is_question_list and not self._part.option_order
        for index, option in enumerate(options):
            html = item.render_text(option.text)
            if is_fixed and not is_true_false(item):
                html = f"{format_option_letter(index)}. {html}"
            _add_material(add_child(choices, "response_label", ident=str(index + 1)), html)
            if option.feedback and has_option_comments(item):
                condition = self._add_feedback(f"{index + 1}_fb", item.render_text(option.feedback))
                _add_equalities(condition, [index + 1])
        return [option.credit for option in options]

    def add_choice(self) -> None:
        """Add options of which one may be selected."""
        for number, credit in enumerate(self._add_options("Single"), 1):
            if credit == 1:
                _add_equalities(self._add_full_credit(), [number])

    def add_select_all(self) -> None:
        """Add options of which several may be selected."""
        option_credits = self._add_options("Multiple")
        conjunction = add_child(self._add_full_credit(), "and")
        for number, credit in enumerate(option_credits, 1):
            _add_equalities(conjunction if credit > 0 else add_child(conjunction, "not"), [number])

    def add_matching(self) -> None:
        """Add a menu for each premise."""
        task, labels = self._part.task, list_menu_labels(self._part.task)
        for number, (premise, letter) in enumerate(
            zip(task.premises, self._part.answer, strict=True), 1
        ):
            response_id = f"response_{number}"
            response = add_child(self._presentation, "response_lid", ident=response_id)
            _add_material(response, self._item.render_text(premise))
            choices = add_child(response, "render_choice")
            for option_number, label in enumerate(labels, 1):
                option = add_child(choices, "response_label", ident=str(option_number))
                add_child(add_child(option, "material"), "mattext", label)
            rule = add_child(self._processing, "respcondition")
            condition = add_child(rule, "conditionvar")
            add_child(condition, "varequal", get_option_index(letter) + 1, respident=response_id)
            share = f"{100 / len(task.premises):.2f}"
            add_child(rule, "setvar", share, varname="SCORE", action="Add")

    def add_text_box(self, **attributes: str) -> None:
        """Add a box for a typed answer."""
        response = add_child(
            self._presentation, "response_str", ident=RESPONSE_ID, rcardinality="Single"
        )
        add_child(
            add_child(response, "render_fib", **attributes), "response_label", ident="answer1"
        )

    def add_short_text(self) -> None:
        """Add a box and its spellings. Every text that Canvas imports earns full credit."""
        self.add_text_box()
        texts = (answer.text for answer in list_text_answers(self._part) if answer.credit == 1)
        _add_equalities(self._add_full_credit(), texts)

    def add_number(self) -> None:
        """Add a box and its correct ranges. Every range that Canvas imports earns full credit."""
        self.add_text_box(fibtype="Decimal")
        for answer in list_number_answers(self._part):
            if answer.credit == 1 and answer.bounds:
                _add_range(self._add_full_credit(), self._part, answer.bounds)


def _add_material(parent: Element, html: str) -> None:
    add_child(add_child(parent, "material"), "mattext", html, texttype="text/html")


def _add_equalities(parent: Element, values: Iterable[object]) -> None:
    for value in values:
        add_child(parent, "varequal", value, respident=RESPONSE_ID)


def _add_range(parent: Element, part: Part, bounds: Iterable[str]) -> None:
    comparisons = (("vargte", ROUND_CEILING), ("varlte", ROUND_FLOOR))
    for (tag, rounding), bound in zip(comparisons, map(Decimal, bounds), strict=True):
        if part.task.places == MAX_DECIMAL_PLACES:
            bound = bound.quantize(Decimal(1).scaleb(-MAX_DECIMAL_PLACES), rounding)
        add_child(parent, tag, f"{bound:f}", respident=RESPONSE_ID)


_QUESTION_TYPES: dict[str, tuple[str, Callable[[ItemBuilder], None]]] = {
    "number": ("numerical_question", ItemBuilder.add_number),
    "choice": ("multiple_choice_question", ItemBuilder.add_choice),
    "select-all": ("multiple_answers_question", ItemBuilder.add_select_all),
    "short-text": ("short_answer_question", ItemBuilder.add_short_text),
    "matching": ("matching_question", ItemBuilder.add_matching),
    "written": ("essay_question", ItemBuilder.add_text_box),
}
