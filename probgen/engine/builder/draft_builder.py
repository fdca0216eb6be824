"""Rendering of a part's prompt, options and model answer to a `PartDraft`."""

import re
from collections.abc import Collection, Mapping, Sequence
from functools import partial
from typing import TypeVar

from msgspec import Struct
from msgspec.structs import replace

from probgen.engine.builder.part_drafts import AvailablePart, PartDraft
from probgen.engine.builder.part_list import PartRegistry
from probgen.engine.builder.printed_values import PrintedValueTracker
from probgen.engine.builder.quantities import QuantityRegistry
from probgen.engine.builder.question_state import AuthoredContentState
from probgen.engine.builder.text_renderer import Content, TextRenderer
from probgen.engine.formulas import printing
from probgen.engine.formulas.parser import Formula, list_condition_inputs, parse_formula
from probgen.engine.formulas.printed_expression import (
    PrintedExpression,
    format_number,
    format_symbol,
)
from probgen.engine.numeric.exact import Real
from probgen.engine.solutions.worked_steps import format_default_symbol
from probgen.errors import (
    ErrorCode,
    Message,
    OptionName,
    PartId,
    PerInterfaceMessage,
    ProbgenError,
    format_list,
    set_error_part_key,
)
from probgen.model.document import Math, Paragraph, Text
from probgen.model.plain_text import to_plain_text
from probgen.model.record import ExpressionAnswer, PartKind, Points, Solution

Item = TypeVar("Item")
MAX_SPELLING_LENGTH = 200
MAX_SPELLING_WORD_COUNT = 5
"""A model answer of more words is a sentence, and does not count as an accepted spelling."""
_TEX_MATHS = re.compile(r"^\$[^$]+\$$|\$[^$]*\\[A-Za-z]+[^$]*\$")


class CommonPartArguments(Struct, frozen=True):
    """The arguments that every kind of part takes. `Question.number` describes them."""

    id: str
    prompt: str
    points: Points | None
    default: bool
    exhibit: Sequence[Content]


class PartDraftBuilder:
    """A builder that renders each requested part and adds it to a `PartRegistry`."""

    def __init__(
        self,
        parts: PartRegistry,
        quantities: QuantityRegistry,
        printed: PrintedValueTracker,
        text: TextRenderer,
        authorship: AuthoredContentState,
    ) -> None:
        self.parts = parts
        self.quantities = quantities
        self.printed = printed
        self.text = text
        self.authorship = authorship

    def register_part(self, arguments: CommonPartArguments, kind: PartKind) -> bool:
        """Register a part as available, and return whether it is requested."""
        prompt = self.text.apply_glossary(arguments.prompt)
        part = AvailablePart(kind, arguments.points, arguments.default, prompt)
        return self.parts.register_part(arguments.id, part)

    def create_draft(self, arguments: CommonPartArguments, kind: PartKind) -> PartDraft:
        """Return a draft with the rendered prompt and exhibit, and no answer."""
        with set_error_part_key("prompt"):
            task, stated_names = self.text.build_task(arguments.prompt, arguments.exhibit)
        return PartDraft(arguments.id, kind, arguments.points, task, stated_names=stated_names)

    def add_number_part(
        self,
        arguments: CommonPartArguments,
        line_count: int | None,
        key: Sequence[Content],
        grader_note: str,
    ) -> None:
        """Add a part whose answer is the quantity `arguments.id`, if the part is requested."""
        if not self.register_part(arguments, "number"):
            return
        name = arguments.id
        if name in self.quantities.evaluator.givens:
            raise ProbgenError(
                "{name} is a given here, so it cannot be asked.", ErrorCode.INVALID_VALUE, name=name
            )
        draft = self.create_draft(arguments, "number")
        with set_error_part_key("formula"):
            decimal_places = self.quantities.get_decimal_places(name)
        draft.task = replace(draft.task, places=decimal_places, room=line_count or 0)
        draft.has_explicit_line_count = line_count is not None
        draft.target_names = [name]
        notes = []
        with self.printed.enter_key_context():
            if grader_note:
                notes.append(Paragraph(self.text.render_inline(grader_note), is_for_grader=True))
            draft.solution = Solution(working=(*self.text.render_blocks(key), *notes))
        self.parts.drafts.append(draft)

    def add_written_part(
        self,
        arguments: CommonPartArguments,
        answer: str,
        rubric: Sequence[str],
        line_count: int | None,
        key: Sequence[Content],
        target_names: Sequence[str],
    ) -> None:
        """Add a part with the model answer `answer`, if it is requested and not redundant."""
        if not self.register_part(arguments, "text"):
            return
        draft = self.create_draft(arguments, "text")
        draft.task = replace(draft.task, room=line_count)
        with self.printed.enter_key_context() as key_names:
            draft.solution = Solution(working=self.text.render_blocks(key))
        draft.target_names = [*target_names, *key_names]
        self.set_model_answer(draft, answer, rubric)
        self.parts.add_draft_unless_redundant(draft)

    def set_model_answer(self, part: PartDraft, answer: str, rubric: Sequence[str]) -> None:
        """Set the model `answer` and `rubric` of `part`. An empty argument keeps the old value."""
        with self.printed.enter_key_context() as key_names:
            with self.printed.track_references() as quoted_names:
                text, extra_blocks = self.text.render_passage(answer)
            self.parts.answer_inputs[part.id] = quoted_names
            rubric_items = tuple(
                self.text.render_inline(rubric_item.rstrip(". ")) for rubric_item in rubric
            )
        previous_solution = part.solution
        text = text or (("As above.",) if extra_blocks else previous_solution.answer)
        part.solution = replace(
            previous_solution,
            working=previous_solution.working + extra_blocks,
            answer=text,
            marking=rubric_items or previous_solution.marking,
        )
        part.target_names = [*part.target_names, *key_names]
        part.answer_source = answer or part.answer_source

    def add_expression_part(
        self,
        arguments: CommonPartArguments,
        source: str,
        variables: Mapping[str, Sequence[str]],
        answer: str,
        rubric: Sequence[str],
    ) -> None:
        """Add a written part that is graded by its equivalence to the formula `source`."""
        formula = parse_formula(source)
        self.text.placeholders["expression"] = partial(
            _render_expression, self.printed, formula, variables
        )
        coefficients = [name for name in formula.inputs if name not in variables]
        self.add_written_part(
            arguments,
            answer or "{{expression}}",
            rubric,
            line_count=0,
            key=(),
            target_names=coefficients,
        )
        if self.parts.is_asked(arguments.id):
            draft = self.parts.drafts[-1]
            variable_aliases = tuple((name, *aliases) for name, aliases in variables.items())
            expression = ExpressionAnswer(formula=formula.source, variables=variable_aliases)
            draft.solution = replace(draft.solution, expression=expression)

    def add_short_text_part(
        self,
        arguments: CommonPartArguments,
        sources: Sequence[str],
        answer: str,
        *,
        is_case_sensitive: bool,
    ) -> None:
        """Add a written part that is graded by comparison with the spellings in `sources`."""
        if not self.register_part(arguments, "text"):
            return
        draft = self.create_draft(arguments, "text")
        self.set_model_answer(draft, answer, ())
        with (
            self.printed.enter_key_context() as key_names,
            self.printed.track_references() as quoted_names,
            set_error_part_key("accept"),
        ):
            spellings = [self._render_spelling(source) for source in sources]
        model_answer = draft.solution.answer
        if _is_typeable(model_answer) and not draft.solution.working:
            spellings.insert(0, to_plain_text(model_answer).removesuffix("."))
        if not spellings:
            raise ProbgenError(
                'the part "{part}" accepts no spelling. Add one.',
                ErrorCode.MISSING_VALUE,
                part=PartId(arguments.id),
            )
        draft.spellings = tuple(dict.fromkeys(spellings))
        draft.is_case_sensitive = is_case_sensitive
        draft.solution = replace(draft.solution, answer=model_answer or (spellings[0],))
        draft.target_names = [*draft.target_names, *key_names]
        self.parts.answer_inputs[draft.id] = {*self.parts.answer_inputs[draft.id], *quoted_names}
        self.parts.drafts.append(draft)

    def _render_spelling(self, source: str) -> str:
        spelling = " ".join(self.text.render_literal(source).split())
        if not spelling or len(spelling) > MAX_SPELLING_LENGTH or _TEX_MATHS.search(spelling):
            raise ProbgenError(
                '{accept} cannot hold "{spelling}". Give text that a student can type, of 1 to '
                "{max_length} characters and without TeX maths.",
                ErrorCode.INVALID_VALUE,
                accept=OptionName("accept"),
                spelling=spelling[:80],
                max_length=MAX_SPELLING_LENGTH,
            )
        return spelling

    def append_solution(self, part: PartDraft, *contents: Content) -> None:
        """Append `contents` to the working that the key prints for `part`."""
        with self.printed.enter_key_context(), set_error_part_key("solution"):
            blocks = self.text.render_blocks(contents)
        part.solution = replace(part.solution, working=part.solution.working + blocks)

    def select_by_condition(
        self, items: Mapping[str, Item], subject: str | Message, noun: str = "condition"
    ) -> Item:
        """Return the first of `items` whose condition is true. The condition "" always is.

        If there is none, report an error about `subject`, and return the first in a trial pass.
        """
        conditions = list(filter(None, items))
        self.authorship.has_conditions |= bool(conditions)
        for condition, item in items.items():
            if condition:
                self.authorship.evaluated_conditions.append(condition)
            if self.quantities.is_satisfied(condition or True):
                return item
        cause = Message("no {noun} of {subject} applies", noun=noun, subject=subject)
        self.report_condition_error(
            cause, conditions, f"Give {'an' if noun[0] in 'aeiou' else 'a'} {noun} for every draw."
        )
        return next(iter(items.values()))

    def report_condition_error(
        self, cause: Message, conditions: Sequence[str], fix: str | Message
    ) -> None:
        """Raise `ProbgenError` because an instructor's `conditions` select no unique answer.

        During a trial pass, set `AuthoredContentState.has_trial_error` instead.
        """
        if self.authorship.is_trial:
            self.authorship.has_trial_error = True
            return
        evaluator = self.quantities.evaluator
        values = format_list(
            f"{name} = {float(value):.6g}"
            for name in sorted(set(list_condition_inputs(conditions)))
            if isinstance(value := evaluator[name], Real)
        )
        if self.authorship.is_problem_file and conditions:
            fix = PerInterfaceMessage(
                "{fix} To exclude such draws, add to the file's conditions.",
                "{fix} To exclude such draws, add a condition.",
                fix=fix,
            )
        template = "{cause} when {values}. {fix}" if values else "{cause}. {fix}"
        raise ProbgenError(template, ErrorCode.CONFLICT, cause=cause, values=values, fix=fix)


def _render_expression(
    printed: PrintedValueTracker, formula: Formula, variables: Collection[str]
) -> Math:
    """Return `formula` with a value substituted for each name that is not in `variables`."""

    def format_name(name: str) -> PrintedExpression:
        if name in variables:
            return format_symbol(format_default_symbol(name))
        return format_number(printed.format_quantity(name))

    constants = {
        name: printed.emit_numeral(name).value for name in formula.inputs if name not in variables
    }
    return Math(
        printing.format_formula(printing.fold_exponents(formula, constants), format_name).tex
    )


def _is_typeable(text: Text) -> bool:
    """Return whether the model answer `text` is itself a short spelling, with no maths."""
    has_maths = any(isinstance(span, Math) for span in text)
    return not has_maths and 0 < len(to_plain_text(text).split()) <= MAX_SPELLING_WORD_COUNT
