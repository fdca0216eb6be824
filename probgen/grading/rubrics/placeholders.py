"""Fills the placeholders of a rubric item's text with one student's values and answers."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import chain

from probgen.answer_kinds.base import AmbiguousAnswerError
from probgen.answer_kinds.registry import find_option_kind, get_answer_kind
from probgen.engine.content.interpolation import interpolate_literal, render_inline
from probgen.engine.content.markdown import parse_inline
from probgen.engine.content.markdown_syntax import PLACEHOLDER
from probgen.errors import ErrorCode, ProbgenError
from probgen.grading.resolved_submission import ResolvedSubmission
from probgen.model.document import Math, Styled, Text, to_unicode_minus
from probgen.model.grading import BLANK_ANSWERS, MAX_QUOTED_LENGTH, SCAN_ANSWER_PREFIX
from probgen.model.plain_text import to_plain_text
from probgen.model.record import Part, Problem, Quantity

ANSWER_PREFIX, MARKING_POINT, MODEL_ANSWER = "answer.", "marking_point", "model_answer"
MAX_ITEM_LENGTH = 500
MAX_SIGNIFICANT_DIGITS = 6
_NUMBER_PATTERN = re.compile(r"((?<![\w.])[-−]?\d+(?:\.\d+)?)")
_PLACEHOLDER_ATTEMPT_PATTERN = re.compile(r"\{\{(?!\{)[^{}]*\}{0,2}")
_MARKDOWN_SYMBOL_PATTERN = re.compile(r"[\\`*_$\[\]<&~]")
_STYLE_DELIMITERS = {"bold": "**", "italic": "*", "code": "`", "link": ""}


@dataclass
class StudentValues:
    """The values that a rubric item of one part can show for one student."""

    resolved: ResolvedSubmission
    problem: Problem
    part: Part
    marking_point: Text = ()
    """The key's wording of the item, or () for an added item."""

    @cached_property
    def _unformatted_numbers(self) -> dict[str, str | Quantity]:
        """The problem's quantities by name, as printed if the sheet or the key prints them."""
        problem = self.problem
        numbers: dict[str, str | Quantity] = dict(problem.values)
        numbers |= {step.name: step.shown for step in problem.steps if step.name in numbers}
        numbers |= {name: text for name, text in problem.givens.items() if isinstance(text, str)}
        for part in problem.parts:
            if get_answer_kind(part).is_numeric:
                numbers[part.id] = part.answer
            elif part.option_values and part.right is not None:
                numbers[part.id] = part.option_values[part.right]
        return numbers

    @property
    def number_names(self) -> list[str]:
        """The names of the problem's quantities."""
        return [name for name in self._unformatted_numbers if not name.startswith("_")]

    def format_number(self, name: str) -> str:
        """Return the quantity `name`, or "?" if this sheet lacks it."""
        number = self._unformatted_numbers.get(name, "?")
        return to_unicode_minus(
            number if isinstance(number, str) else _shorten_number(number.value)
        )

    def list_names(self) -> list[str]:
        """Return the valid names. Those of answers to other problems come last."""
        answer_names = [
            (problem is not self.problem, self._format_answer_name(problem, part))
            for problem, part in self.resolved.sheet.parts.values()
        ]
        return [
            *self.number_names,
            *([MARKING_POINT] if self.marking_point else []),
            *([MODEL_ANSWER] if self.part.solution.answer else []),
            *(name for _, name in sorted(answer_names, key=lambda pair: pair[0])),
        ]

    def resolve_name(self, name: str) -> Text:
        """Return the value of the placeholder `name`, or "?" if this sheet lacks it."""
        if name == MARKING_POINT:
            return self.marking_point
        if name == MODEL_ANSWER:
            return self.part.solution.answer
        if name.startswith(ANSWER_PREFIX):
            own_parts = ((self.problem, part) for part in self.problem.parts)
            for problem, part in chain(own_parts, self.resolved.sheet.parts.values()):
                if self._format_answer_name(problem, part) == name:
                    return self._format_answer(part)
        return (self.format_number(name),)

    def _format_answer_name(self, problem: Problem, part: Part) -> str:
        return _format_answer_name("" if problem is self.problem else problem.id, part.id)

    def _format_answer(self, part: Part) -> Text:
        answer = self.resolved.answers.get(part.label)
        cell = answer.cell if answer else None
        if answer and answer.is_typed and not get_answer_kind(part).is_autograded:
            # A number in the instructor's table is a written part's grade, not its answer.
            cell = answer.student_cell if re.fullmatch(r"[0-9.,]*", answer.cell.text) else cell
        if (
            not (answer and cell)
            or answer.conflicts
            or self.resolved.unconfirmed_ocr.get(part.label)
            or cell.text.startswith(SCAN_ANSWER_PREFIX)
        ):
            return (f"(see {part.label})",)
        if cell.text in BLANK_ANSWERS:
            return ("(no answer)",)
        if (kind := find_option_kind(part)) and part.right is not None:
            try:
                return part.task.options[kind.parse_selection(part.task, cell.text)[0][0]]
            except AmbiguousAnswerError:
                pass
        text = " ".join(cell.text.split())
        return (text if len(text) <= MAX_QUOTED_LENGTH else f"{text[:MAX_QUOTED_LENGTH]}…",)


@lru_cache(maxsize=4096)
def _format_answer_name(problem_id: str, part_id: str) -> str:
    """Return the placeholder of an answer, with "_" for each character that a name cannot have."""
    return ANSWER_PREFIX + re.sub(r"[^\w.]", "_", ".".join(filter(None, (problem_id, part_id))))


def _shorten_number(text: str) -> str:
    """Return the decimal `text` with its fraction rounded to `MAX_SIGNIFICANT_DIGITS`."""
    if not re.fullmatch(r"-?\d+\.\d+", text):
        return text
    integer_digit_count = len(text.lstrip("-0").partition(".")[0])
    return f"{float(text):.{max(MAX_SIGNIFICANT_DIGITS, integer_digit_count)}g}"


def render_item_text(source: str, values: StudentValues) -> Text:
    """Return the Markdown `source` with the student's `values` in its placeholders."""
    try:
        return render_inline(source, values.resolve_name)
    except ProbgenError:
        # A sheet that is graded later may lack a number that `source` has inside maths.
        return (interpolate_literal(source, values.resolve_name),)


def list_common_names(class_values: Sequence[StudentValues]) -> list[str]:
    """Return the placeholder names that are valid for every student."""
    names = class_values[0].list_names()
    common_names = set(names).intersection(*(values.list_names() for values in class_values))
    return [name for name in names if name in common_names]


def validate_item_text(source: str, class_values: Sequence[StudentValues]) -> None:
    """Raise ProbgenError unless `source` can be rendered for every student."""
    if not source:
        raise ProbgenError("a rubric item needs a text. Type one.", ErrorCode.MISSING_VALUE)
    if len(source) > MAX_ITEM_LENGTH:
        raise ProbgenError(
            "a rubric item may have {max_length} characters, and this one has {length}. "
            "Shorten it.",
            ErrorCode.LIMIT_EXCEEDED,
            max_length=MAX_ITEM_LENGTH,
            length=len(source),
        )
    if names := _PLACEHOLDER_ATTEMPT_PATTERN.findall(source):
        valid_names = list_common_names(class_values)
        for typed in names:
            match = PLACEHOLDER.fullmatch(typed)
            if not match or match[1] not in valid_names:
                raise ProbgenError(
                    "{placeholder} is not a placeholder of this part. Put one of these names "
                    "between double braces: {names}.",
                    ErrorCode.UNKNOWN_NAME,
                    placeholder=typed[:60],
                    names=", ".join(_filter_listed_names(valid_names, typed)),
                )
    for span in parse_inline(source):
        for name in PLACEHOLDER.findall(span.tex) if isinstance(span, Math) else ():
            if name not in class_values[0].number_names:
                raise ProbgenError(
                    "{placeholder} may be words, not a number. Move it outside the $ signs.",
                    ErrorCode.INVALID_VALUE,
                    placeholder=f"{{{{{name}}}}}",
                )
    render_inline(source, class_values[0].resolve_name)


def _filter_listed_names(names: Sequence[str], unknown: str) -> list[str]:
    """Return `names`, without the answers to other problems unless `unknown` asks for one."""
    return [name for name in names if name.count(".") < 2 or unknown.count(".") >= 2]


def infer_item_source(class_values: Sequence[StudentValues]) -> str:
    """Return a source that renders as each student's own `marking_point`, for editing.

    A number that varies becomes the placeholder that has its value on every sheet. If the words
    vary, or no placeholder fits, the source is the `marking_point` placeholder.
    """
    fallback = f"{{{{{MARKING_POINT}}}}}"
    rows = [_NUMBER_PATTERN.split(_to_markdown(values.marking_point)) for values in class_values]
    if len({tuple(row[::2]) for row in rows}) > 1:
        return fallback
    fragments = []
    for column in zip(*rows, strict=True):
        if len(set(column)) == 1:
            fragments.append(column[0])
            continue
        names = (
            name
            for name in class_values[0].number_names
            if all(
                _is_same_number(values.format_number(name), text)
                for values, text in zip(class_values, column, strict=True)
            )
        )
        if not (name := next(names, None)):
            return fallback
        fragments.append(f"{{{{{name}}}}}")
    return "".join(fragments)


def _is_same_number(first: str, second: str) -> bool:
    return bool(_NUMBER_PATTERN.fullmatch(first)) and (
        float(first.replace("−", "-")) == float(second.replace("−", "-"))
    )


def _to_markdown(text: Text) -> str:
    fragments = []
    for span in text:
        if isinstance(span, Styled):
            fragments.append(span.text.join([_STYLE_DELIMITERS[span.style]] * 2))
        elif isinstance(span, str):
            fragments.append(_MARKDOWN_SYMBOL_PATTERN.sub(r"\\\g<0>", span))
        else:
            fragments.append(to_plain_text((span,)))
    return "".join(fragments)
