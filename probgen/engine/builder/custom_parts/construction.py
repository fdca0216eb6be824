"""Addition of the part that a `PartSpec` defines to a question."""

from collections.abc import Mapping, Sequence
from typing import TypeVar

from msgspec.structs import replace

from probgen.engine.builder.custom_parts.validation import validate_part_spec
from probgen.engine.builder.part_drafts import Option, PartDraft
from probgen.engine.builder.part_spec import MAX_DECIMAL_PLACES, AnswerKind, PartSpec
from probgen.engine.builder.printed_givens import add_printed_givens, extend_step, rename_inputs
from probgen.engine.builder.question import Question
from probgen.engine.builder.stated_settings import validate_decimal_places, validate_levels
from probgen.engine.builder.text_renderer import Content
from probgen.engine.formulas.graph import Mistake, Step
from probgen.engine.formulas.parser import (
    infer_decimal_places,
    list_condition_inputs,
    parse_formula,
)
from probgen.engine.numeric.exact import Real
from probgen.engine.numeric.rounding import find_exact_decimal_places, format_trimmed
from probgen.errors import (
    ErrorCode,
    Message,
    PartId,
    PerInterfaceMessage,
    ProbgenError,
    build_unknown_name_error,
    format_list,
    set_error_part_key,
)

Item = TypeVar("Item")


def add_custom_part(q: Question, name: str, spec: PartSpec, *exhibit: Content) -> None:
    """Add the instructor's part `name`, as defined by `spec`, to `q`."""
    validate_part_spec(name, spec)
    q.authorship.part_ids.add(name)
    printed_names: dict[str, str] = {}
    if not q.authorship.is_authored:
        sources = [q.settings.custom_opening, *spec.sheet_sources]
        printed_names = add_printed_givens(q, _list_formula_inputs(spec), sources)
    _add_part_of_kind(q, name, spec, exhibit, printed_names)
    if not q.parts.is_asked(name):
        return
    part = q.parts.drafts[-1]
    apply_common_keys(q, part, spec)
    if spec.places is not None:
        part.task = replace(part.task, places=spec.places)
    validate_decimal_places(part, spec.prompt)
    if part.kind == "number":
        steps = q.evaluator.list_steps([name])
        inputs = {input_name for step in steps for input_name in step.formula.inputs}
        validate_levels(q, spec.prompt, sorted(inputs))


def apply_common_keys(q: Question, part: PartDraft, spec: PartSpec) -> None:
    """Apply `room`, `tolerance` and `solution`, which a new part and a built-in part both take."""
    if spec.room is not None:
        part.has_explicit_line_count = True
        if part.spellings:
            part.task = replace(part.task, scratch=spec.room)
        else:
            part.task = replace(part.task, room=spec.room)
    if spec.tolerance is not None:
        part.tolerance = spec.normalized_tolerance
    if spec.solution:
        source = _select_by_condition(q, part.id, "solution", spec.solutions)
        q.draft_builder.append_solution(part, source)


def _list_formula_inputs(spec: PartSpec) -> list[str]:
    """Return the names of the quantities that the formulas and conditions of `spec` use."""
    sources = filter(None, (spec.formula, spec.expression, *spec.mistakes))
    names = [name for source in sources for name in parse_formula(source).inputs]
    return names + list_condition_inputs(spec.conditions)


def _add_part_of_kind(
    q: Question,
    name: str,
    spec: PartSpec,
    exhibit: Sequence[Content],
    printed_names: Mapping[str, str],
) -> None:
    prompt, points = spec.prompt, spec.normalized_points
    match spec.kind:
        case AnswerKind.CHOICE:
            options = [
                Option(
                    option.text,
                    _rename_condition(option.right, printed_names),
                    _select_explanation(q, name, option.why, printed_names),
                )
                for option in spec.options
            ]
            q.choice(
                name, prompt, options, points=points, multiple=spec.multiple, show=spec.show,
                shuffle=spec.shuffle, exhibit=exhibit,
            )  # fmt: skip
        case AnswerKind.MATCHING:
            q.matching(
                name, prompt, spec.pairs, spec.distractors, points=points, show=spec.show,
                shuffle=spec.shuffle, exhibit=exhibit,
            )  # fmt: skip
        case AnswerKind.EXPRESSION:
            formula = rename_inputs(spec.expression, printed_names)
            variables = dict.fromkeys(spec.variables, ())
            q.expression(
                name, prompt, formula, variables, str(spec.answer), spec.marking, points=points,
                exhibit=exhibit,
            )  # fmt: skip
        case AnswerKind.WRITTEN | AnswerKind.SHORT_TEXT:
            _add_text_part(q, name, spec, exhibit, printed_names)
        case _:
            _define_step(q, name, spec, printed_names)
            q.number(name, prompt, points=points, exhibit=exhibit)


def _rename_condition(condition: bool | str, new_names: Mapping[str, str]) -> bool | str:
    return rename_inputs(condition, new_names) if isinstance(condition, str) else condition


def _select_by_condition(q: Question, part_id: str, noun: str, items: Mapping[str, Item]) -> Item:
    subject = Message('part "{part}"', part=PartId(part_id))
    return q.draft_builder.select_by_condition(items, subject, noun)


def _select_explanation(
    q: Question, part_id: str, why: str | Mapping[str, str], printed_names: Mapping[str, str]
) -> str:
    """Return an option's `why`, or its first text whose condition is true."""
    if isinstance(why, str):
        return why
    if not why or not q.parts.is_requested(part_id):
        return ""
    renamed = {rename_inputs(condition, printed_names): text for condition, text in why.items()}
    return _select_by_condition(q, part_id, "explanation", renamed)


def _add_text_part(
    q: Question,
    name: str,
    spec: PartSpec,
    exhibit: Sequence[Content],
    printed_names: Mapping[str, str],
) -> None:
    """Add a written or short-text part, with the first answer whose condition is true."""

    def select_item(noun: str, items: Mapping[str, Item]) -> Item:
        if not q.parts.is_requested(name):
            return next(iter(items.values()))
        renamed = {rename_inputs(key, printed_names): item for key, item in items.items()}
        return _select_by_condition(q, name, noun, renamed)

    answer, points = select_item("answer", spec.answers), spec.normalized_points
    if spec.kind is AnswerKind.SHORT_TEXT:
        spellings = select_item("accepted spelling", spec.spellings)
        q.short_text(
            name, spec.prompt, spellings, answer,
            case_sensitive=spec.case_sensitive, points=points, exhibit=exhibit,
        )  # fmt: skip
    else:
        q.written(name, spec.prompt, answer, spec.marking, points=points, exhibit=exhibit)
    if spec.conditions and q.parts.is_asked(name):
        conditions = [rename_inputs(condition, printed_names) for condition in spec.conditions]
        if spec.kind is AnswerKind.SHORT_TEXT:
            q.parts.drafts[-1].answer_conditions = conditions
        inputs = list_condition_inputs(conditions)
        q.parts.answer_inputs[name] = {*q.parts.answer_inputs[name], *inputs}


def _build_missing_answer_error(q: Question, name: str) -> ProbgenError:
    """Return the error for the part `name`, which has no answer and names no formula."""
    steps = q.evaluator.graph.steps
    message = PerInterfaceMessage(
        'the part "{part}" has no answer. Give it formula, answer, options, accept, pairs or '
        "expression{alternative}.",
        'the part "{part}" has no answer. Give it one, or remove it.',
        part=PartId(name),
        alternative=f", or the id of a formula: {format_list(steps)}" if steps else "",
    )
    return ProbgenError(message, ErrorCode.MISSING_VALUE)


def _define_step(q: Question, name: str, spec: PartSpec, printed_names: Mapping[str, str]) -> None:
    """Add the step `name` of a number part, or add mistakes to the existing step `name`."""
    formula, decimal_places = spec.formula, spec.places
    mistakes = [
        Mistake(rename_inputs(source, printed_names), explanation)
        for source, explanation in spec.mistakes.items()
    ]
    if isinstance(spec.answer, float | int):
        value = Real.of(spec.answer)
        formula = format_trimmed(value, MAX_DECIMAL_PLACES)
        if decimal_places is None:
            decimal_places = find_exact_decimal_places(value, MAX_DECIMAL_PLACES)
    if name in q.authorship.computed_givens:
        raise ProbgenError(
            "{name} is a given, which students start from, so it cannot be asked. Move it to "
            "[formulas], which takes formula or when, with places instead of step.",
            ErrorCode.CONFLICT,
            name=name,
        )
    if formula:
        if q.evaluator.can_compute(name):
            raise ProbgenError(
                "{name} has a value already. Give your part another id.",
                ErrorCode.CONFLICT,
                name=name,
            )
        printed_formula = rename_inputs(formula, printed_names)
        step = Step(
            f"{name} = {printed_formula}",
            *mistakes,
            places=infer_decimal_places(formula) if decimal_places is None else decimal_places,
            methods=[formula] if printed_formula != formula else [],
        )
        q.formulas(step)
        for input_name in step.formula.inputs:
            if input_name in q.evaluator.graph.steps and not q.evaluator.can_compute(input_name):
                if q.authorship.is_authored:
                    q.evaluator.compute_values([input_name])  # rejects an undefined instance
                with set_error_part_key("formula"):
                    raise ProbgenError(
                        "{input_name} cannot be found from what this problem gives.",
                        ErrorCode.INVALID_VALUE,
                        input_name=input_name,
                    )
    elif name not in q.evaluator.graph.steps:
        from difflib import get_close_matches

        if q.authorship.is_problem_file and not get_close_matches(name, q.evaluator.graph.steps):
            raise _build_missing_answer_error(q, name)
        raise build_unknown_name_error(
            "part or quantity", name, [*q.parts.available, *q.evaluator.graph.steps]
        )
    elif mistakes:
        q.quantities.set_graph(
            q.evaluator.graph.copy_with_steps(
                extend_step(q.evaluator.graph.steps[name], mistakes=mistakes)
            )
        )
    q.evaluator.compute_values(
        input_name for mistake in mistakes for input_name in parse_formula(mistake.formula).inputs
    )
