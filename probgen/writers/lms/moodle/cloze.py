"""Converts a problem series to a Moodle cloze question, with a gap for each part."""

import re
from collections.abc import Callable
from fractions import Fraction
from itertools import groupby
from math import lcm
from xml.etree.ElementTree import Element

from probgen.answer_kinds.registry import get_answer_kind
from probgen.model.lms_conventions import is_cloze_gap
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

NUMBER_PADDING_ANSWER, TEXT_PADDING_ANSWER = "%0%-98765432.1234:0", "%0%" + "_" * 32
"""Moodle sizes an input by its longest answer, which would hint at the correct one."""


def _escape_cloze_text(html: str) -> str:
    """Escape `html` for a gap, where Moodle decodes entities once, then backslash escapes."""
    quoted = f"<span>{html}</span>".replace("&", "&amp;").replace("}", r"\}").replace("#", r"\#")
    return quoted.replace("~", "&#126;")


def _escape_typed_answer(text: str) -> str:
    """Escape the plain `text` for a gap, so that Moodle stores it unchanged and literal."""
    quoted = escape_wildcards(text).replace("}", r"\}").replace("#", r"\#")
    return re.sub(r"[&<>{}#~\\]", lambda match: f"&#{ord(match[0])};", quoted)


def compute_weight_scale(parts: list[Part]) -> int:
    """Return the smallest factor that makes all points integers, as gap weights must be."""
    return lcm(*(Fraction(str(part.points)).denominator for part in parts))


def list_gap_items(items: list[BankItem]) -> list[BankItem]:
    """Return those of `items` that are gaps of the cloze question."""
    return [item for item in items if is_cloze_gap(item.problem, item.part)]


def build_cloze_question(name: str, series: list[BankItem]) -> Element:
    """Return one cloze question with the gaps of `series`."""
    scale = compute_weight_scale([item.part for item in list_gap_items(series)])
    text, feedback = series[0].renderer.render_macro("code", series[0].problem.code), HtmlFragment()
    is_single_problem = series[0].problem is series[-1].problem
    for _id, group in groupby(series, lambda item: item.problem.id):
        first, *_ = items = list(group)
        gap_items = list_gap_items(items)
        text += first.intro
        for item in gap_items:
            label = item.part.label.lstrip("0123456789" if is_single_problem else "")
            answers = _GAP_FORMATTERS[get_answer_kind(item.part).name](item)
            gap = HtmlFragment(f"<p>{{{round(item.part.points * scale)}:{answers}}}</p>")
            text += item.render_prompt(label, [other.part.id for other in gap_items]) + gap
        feedback += first.renderer.render_solution(first.problem)
    element = build_question("cloze", name, text)
    add_html_field(element, "generalfeedback", feedback)
    return element


def _format_alternative(item: BankItem, credit: float, answer: str, feedback: object) -> str:
    """Return one alternative of a gap. `answer` is already escaped."""
    prefix = "=" if credit == 1 else f"%{format_percentage(credit)}%"
    feedback_html = item.render_text(feedback)
    return prefix + answer + (f"#{_escape_cloze_text(feedback_html)}" if feedback_html else "")


def _format_option_gap(item: BankItem) -> str:
    # Moodle scales a select-all gap's "=" options to sum to 1, and raises a negative total to 0.
    allows_several = get_answer_kind(item.part).allows_several
    return ("MULTIRESPONSE:" if allows_several else "MULTICHOICE_V:") + "~".join(
        _format_alternative(
            item,
            1 if allows_several and option.credit > 0 else option.credit,
            _escape_cloze_text(item.render_text(option.text)),
            option.feedback,
        )
        for option in list_credited_options(item.part)
    )


def _format_text_gap(item: BankItem) -> str:
    alternatives = [
        _format_alternative(item, answer.credit, _escape_typed_answer(answer.text), answer.feedback)
        for answer in list_text_answers(item.part)
    ]
    gap_type = "SHORTANSWER_C" if item.part.is_case_sensitive else "SHORTANSWER"
    return f"{gap_type}:" + "~".join([*alternatives, TEXT_PADDING_ANSWER])


def _format_number_gap(item: BankItem) -> str:
    mistake_credit = round(100 * item.renderer.metadata.mistake_credit) / 100
    alternatives = [
        _format_alternative(
            item,
            answer.credit,
            ":".join(format_value_and_tolerance(answer.bounds)),
            answer.feedback,
        )
        for answer in list_number_answers(item.part, mistake_credit)
        if answer.bounds
    ]
    # The first match wins, and the first answer is the one that Moodle shows as right.
    return "NUMERICAL:" + "~".join([f"={item.part.answer}:0", *alternatives, NUMBER_PADDING_ANSWER])


_GAP_FORMATTERS: dict[str, Callable[[BankItem], str]] = {
    "number": _format_number_gap,
    "choice": _format_option_gap,
    "select-all": _format_option_gap,
    "short-text": _format_text_gap,
}
