"""Converts a bank item to a separate Moodle question of the type that suits its answer kind."""

from collections.abc import Callable, Mapping
from xml.etree.ElementTree import Element

from probgen.answer_kinds.base import get_option_index
from probgen.answer_kinds.registry import get_answer_kind
from probgen.model.lms_conventions import list_menu_labels
from probgen.model.record import Part
from probgen.writers.lms.answers import (
    list_credited_options,
    list_number_answers,
    list_text_answers,
)
from probgen.writers.lms.bank import BankItem, HtmlFragment
from probgen.writers.lms.moodle.elements import (
    add_html_field,
    build_question,
    escape_wildcards,
    format_percentage,
    format_value_and_tolerance,
)
from probgen.writers.lms.xml import add_child
from probgen.writers.markup.html import escape_html

IMPORTABLE_CREDITS = (
    0,
    1 / 20,
    *(1 / denominator for denominator in range(1, 11)),
    *(3 / 10, 2 / 5, 3 / 5, 2 / 3, 7 / 10, 3 / 4, 4 / 5, 5 / 6, 9 / 10),
)
"""Moodle refuses a whole file in which an answer's credit is not one of these or its negative."""
ELEVEN_RIGHT_CREDITS = (*[1 / 10] * 9, *[1 / 20] * 2)
"""Importable credits that sum to 1, for a select-all question with 11 right options."""
CREDIT_TOLERANCE = 0.005
"""A smaller change of a credit, as from 33% to a third, is not reported."""


def round_credit(credit: float) -> float:
    """Return the importable credit that is nearest to `credit`. Partial credit stays partial."""
    if credit < 0:
        return -round_credit(-credit)
    if credit in (0, 1):
        return credit
    partial_credits = (candidate for candidate in IMPORTABLE_CREDITS if 0 < candidate < 1)
    return min(partial_credits, key=lambda candidate: abs(candidate - credit))


def has_rounded_credit(part: Part) -> bool:
    """Return whether a separate Moodle question cannot express a credit of `part`."""
    is_option_list = part.task.options and not part.task.premises
    answers = list_credited_options(part) if is_option_list else part.mistakes
    return any(
        abs(round_credit(answer.credit) - answer.credit) > CREDIT_TOLERANCE for answer in answers
    )


def build_separate_question(name: str, item: BankItem) -> Element:
    """Return `item` as a self-contained question."""
    question_type, add_answers = _QUESTION_TYPES[get_answer_kind(item.part).name]
    element = build_question(question_type, name, item.render_standalone())
    # Moodle itself shows the right answer and each option's feedback.
    has_only_working = item.problem.is_question_list and question_type != "essay"
    feedback = (
        item.renderer.render_macro("blocks", item.part.solution.working)
        if has_only_working
        else next(item.iter_solution_variants())
    )
    add_html_field(element, "generalfeedback", feedback)
    add_answers(element, item)
    return element


def _add_settings(element: Element, part: Part, settings: Mapping[str, object]) -> None:
    for tag, value in {"defaultgrade": part.points, **settings}.items():
        add_child(element, tag, value)


def _add_answer(
    element: Element, text: str, credit: float, feedback_html: str, text_format: str
) -> Element:
    fraction = format_percentage(round_credit(credit))
    answer = add_child(element, "answer", fraction=fraction, format=text_format)
    add_child(answer, "text", text)
    add_html_field(answer, "feedback", HtmlFragment(feedback_html))
    return answer


def _add_options(element: Element, item: BankItem) -> None:
    part, options = item.part, list_credited_options(item.part)
    allows_several = get_answer_kind(part).allows_several
    settings = {
        "single": "false" if allows_several else "true",
        "shuffleanswers": int(bool(part.option_order)),
        "answernumbering": "ABCD",
        "showstandardinstruction": 0,
    }
    _add_settings(element, part, settings)
    has_eleven_right = allows_several and len(part.answer) == len(ELEVEN_RIGHT_CREDITS)
    right_credits = iter(ELEVEN_RIGHT_CREDITS if has_eleven_right else ())
    for option in options:
        credit = next(right_credits, option.credit) if option.credit > 0 else option.credit
        html = item.render_text(option.text)
        # In Moodle's report, a hyphen means that no option was selected.
        html = "−" if html == "-" else html
        _add_answer(element, html, credit, item.render_text(option.feedback), "html")


def _add_text_answers(element: Element, item: BankItem) -> None:
    _add_settings(element, item.part, {"usecase": int(item.part.is_case_sensitive)})
    for answer in list_text_answers(item.part):
        text, feedback = escape_wildcards(answer.text), item.render_text(answer.feedback)
        _add_answer(element, text, answer.credit, feedback, "plain_text")


def _add_number_answers(element: Element, item: BankItem) -> None:
    _add_settings(element, item.part, {})
    # The first match wins, and the first answer is the one that Moodle shows as right.
    alternatives = [(item.part.answer, "0", 1.0, "")]
    alternatives += (
        (*format_value_and_tolerance(answer.bounds), answer.credit, answer.feedback)
        for answer in list_number_answers(item.part)
        if answer.bounds
    )
    if alternatives[0][0] == alternatives[1][0]:
        del alternatives[0]
    for value, tolerance, credit, feedback in alternatives:
        answer = _add_answer(element, value, credit, item.render_text(feedback), "plain_text")
        add_child(answer, "tolerance", tolerance)


def _add_matching_pairs(element: Element, item: BankItem) -> None:
    part, labels = item.part, list_menu_labels(item.part.task)
    _add_settings(element, part, {"shuffleanswers": int(bool(part.option_order))})
    key_indexes = list(map(get_option_index, part.answer))
    pairs = list(zip(map(item.render_text, part.task.premises), key_indexes, strict=True))
    # A subquestion without text is a distractor.
    pairs += (("", index) for index in range(len(labels)) if index not in key_indexes)
    for premise, option_index in pairs:
        subquestion = add_child(element, "subquestion", format="html")
        add_child(subquestion, "text", premise)
        # Moodle strips tags from a menu's text, and keeps entities.
        add_child(add_child(subquestion, "answer"), "text", escape_html(labels[option_index]))


def _add_essay_settings(element: Element, item: BankItem) -> None:
    add_html_field(element, "graderinfo", item.render_rubric())
    is_drawing = item.part.task.room is None
    settings = {
        "responseformat": "editor",
        "responserequired": int(not is_drawing),
        "responsefieldlines": 5,
        "attachments": int(is_drawing),
        "attachmentsrequired": 0,
    }
    _add_settings(element, item.part, settings)


_QUESTION_TYPES: dict[str, tuple[str, Callable[[Element, BankItem], None]]] = {
    "number": ("numerical", _add_number_answers),
    "choice": ("multichoice", _add_options),
    "select-all": ("multichoice", _add_options),
    "short-text": ("shortanswer", _add_text_answers),
    "matching": ("matching", _add_matching_pairs),
    "written": ("essay", _add_essay_settings),
}
