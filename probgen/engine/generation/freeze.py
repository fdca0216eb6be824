"""Conversion of a solved problem to the immutable `Problem` that the record stores."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from msgspec.structs import replace

from probgen.engine.builder.part_drafts import PartDraft, format_part_letter
from probgen.engine.formulas.graph import Evaluator, evaluate_steps
from probgen.engine.generation.effort import (
    PartEffort,
    estimate_part_efforts,
    estimate_reading_minutes,
)
from probgen.engine.generation.multiple_choice import generate_part_options
from probgen.engine.generation.option_keys import copy_with_option_key
from probgen.engine.generation.problem_config import ProblemConfig
from probgen.engine.generation.question_list import freeze_question_list
from probgen.engine.generation.solved_problem import SolvedProblem
from probgen.engine.numeric.exact import Column, Real, UndefinedValueError
from probgen.engine.numeric.rounding import (
    compute_decimal_places,
    format_column,
    format_fixed,
    format_trimmed,
)
from probgen.engine.solutions.accepted_ranges import iter_alternative_evaluators
from probgen.engine.solutions.worked_steps import (
    MAX_GIVEN_DECIMAL_PLACES,
    SymbolResolver,
    WorkedSolutionBuilder,
)
from probgen.errors import ErrorCode, ProbgenError, format_count
from probgen.model.acceptance import (
    build_wrong_answers,
    compute_answer_bounds,
    compute_tolerance_ranges,
)
from probgen.model.document import Paragraph, to_unicode_minus
from probgen.model.plain_text import to_plain_text
from probgen.model.record import (
    FormulaDefinition,
    Part,
    PartTask,
    Points,
    Problem,
    Quantity,
)

RECORD_SIGNIFICANT_DIGITS = 18
MAX_CLOSED_FORM_LENGTH = 300
MAX_SYMBOLIC_ROW_COUNT = 40


def freeze_problem(
    config: ProblemConfig,
    solved: SolvedProblem,
    number: int,
    series_root_number: int = 0,
    *,
    with_inputs: bool = True,
) -> Problem:
    """Return `solved` as the record's problem `number`.

    `series_root_number` is the number of the first problem in its series. `with_inputs` stores
    the givens, which follow-through grading needs.
    """
    question, evaluator = solved.question, solved.question.evaluator
    if question.parts.question_list:
        return freeze_question_list(config, question, number)
    steps = [step for part_steps in solved.steps.values() for step in part_steps]
    symbols = SymbolResolver(
        evaluator,
        {name: question.text.apply_glossary(symbol) for name, symbol in question.symbols.items()},
    )
    solution_builder = WorkedSolutionBuilder(
        evaluator,
        [*solved.completed_steps, *steps],
        solved.answer_decimal_places,
        symbols,
        question.quantities.numerals,
        question.solution_style.row_names,
        question.solution_style.has_fractions,
    )
    efforts = get_part_efforts(config, solved)
    points = allocate_points(config.points, question.parts.drafts, efforts)
    parts = []
    for index, part in enumerate(question.parts.drafts):
        omitted_names = question.solution_style.omitted_step_names
        part_steps = [step for step in solved.steps[part.id] if step.name not in omitted_names]
        blocks = (*solution_builder.build_blocks(part_steps), *part.solution.working)
        if substitute_answer := _compute_substitute_answer(solved, part):
            note = f"With the sheet's stand-in, accept about {substitute_answer}."
            blocks += (Paragraph((note,), is_for_grader=True),)
        base_part = Part(
            id=part.id,
            label=f"{number}{format_part_letter(index)}",
            kind=part.kind,
            points=points[index],
            answer=to_plain_text(part.solution.answer),
            accept=None,
            mistakes=(),
            task=_build_task_with_line_counts(part, efforts[part.id]),
            solution=replace(
                part.solution,
                working=blocks,
                builds_on=solved.find_prerequisite_parts(part),
                expression=solved.build_expression_answer(part),
                waypoints=solution_builder.format_intermediate_results(
                    step for step in part_steps if step.name != part.id
                ),
                by_stand_in=substitute_answer,
            ),
        )
        parts.append(_copy_with_answer(base_part, part, solved, config))
    carried = tuple(dict.fromkeys([*solved.carried_decimal_places, *solved.coefficients]))
    recorded_names = [
        *evaluator.givens,
        *(step.name for step in (*solved.completed_steps, *steps)),
        *question.quantities.printed_decimal_places,
        *carried,
    ]
    return Problem(
        id=config.id,
        type=config.type,
        scenario=question.metadata.scenario,
        number=number,
        title=config.title,
        data=question.printed.columns or None,
        attachment=question.printed.attachment,
        values={
            name: build_quantity(evaluator, name)
            for name in recorded_names
            if isinstance(evaluator[name], Real)
        },
        steps=tuple(solution_builder.worked_steps),
        parts=tuple(parts),
        intro=tuple(question.opening.blocks),
        key_intro=tuple(question.opening.key_blocks),
        givens={
            name: question.printed.columns.get(name)
            or format_column(value, MAX_GIVEN_DECIMAL_PLACES)
            if isinstance(value, Column)
            else format_trimmed(value, MAX_GIVEN_DECIMAL_PLACES)
            for name, value in evaluator.givens.items()
            if with_inputs
        },
        printed=question.quantities.printed_decimal_places,
        facts=question.metadata.facts,
        formulas=_collect_formula_definitions(
            evaluator, [*(step.name for step in (*solved.completed_steps, *steps)), *carried]
        ),
        follows=series_root_number,
        carried=carried,
        stand_ins={
            name: str(numeral) for name, numeral in question.series.substitute_values.items()
        },
        minutes=round(
            estimate_reading_minutes(question.opening.blocks)
            + sum(effort.minutes for effort in efforts.values()),
            1,
        ),
    )


def get_part_efforts(config: ProblemConfig, solved: SolvedProblem) -> dict[str, PartEffort]:
    """Return each part's effort by id: the shared estimate, or else this instance's estimate."""
    shared_efforts, parts = config.get_part_efforts(), solved.question.parts.drafts
    instance_efforts = (
        {} if all(part.id in shared_efforts for part in parts) else estimate_part_efforts(solved)
    )
    return {part.id: shared_efforts.get(part.id) or instance_efforts[part.id] for part in parts}


def _build_task_with_line_counts(part: PartDraft, effort: PartEffort) -> PartTask:
    task = part.task
    if part.has_explicit_line_count or task.room is None:
        return task
    if part.kind != "text":
        return replace(task, room=effort.work_lines)
    line_count = max(task.room, effort.written_lines) if task.room else 0
    return replace(task, room=line_count, scratch=max(task.scratch, effort.work_lines))


def _compute_substitute_answer(solved: SolvedProblem, part: PartDraft) -> str:
    """Return the answer from the sheet's substitute values, or "" if they do not change it."""
    q, name = solved.question, part.id
    if q.series.substitute_values and part.kind == "number":
        values = {
            substituted_name: numeral.value
            for substituted_name, numeral in q.series.substitute_values.items()
        }
        with suppress(UndefinedValueError):
            steps = [
                step
                for step in q.evaluator.list_steps([name])
                if step.name not in q.evaluator.printed_decimal_places
            ]
            initial_values = {
                **q.evaluator.compute_values(q.evaluator.printed_decimal_places),
                **values,
            }
            result = evaluate_steps(steps, initial_values, overrides=values)[name]
            if isinstance(result, Real) and result != q[name]:
                return to_unicode_minus(format_fixed(result, solved.answer_decimal_places[name]))
    return ""


def build_quantity(evaluator: Evaluator, name: str) -> Quantity:
    """Return the record's `Quantity` for the scalar `name`."""
    value = evaluator.get_scalar(name)
    digits = format_trimmed(value, compute_decimal_places(value, RECORD_SIGNIFICANT_DIGITS))
    return Quantity(exact=_find_closed_form(evaluator, name), value=digits)


def _find_closed_form(evaluator: Evaluator, name: str) -> str | None:
    """Return the closed form of `name`, or None. A sum of roots is derived with sympy."""
    if (value := evaluator.get_scalar(name)).closed:
        return value.format_closed_form()
    columns = (given for given in evaluator.givens.values() if isinstance(given, Column))
    if not evaluator.has_closed_form(name) or any(
        len(column) > MAX_SYMBOLIC_ROW_COUNT for column in columns
    ):
        return None
    from probgen.engine.formulas.symbolic import SymbolicEvaluator

    text = str(SymbolicEvaluator(evaluator.graph, evaluator.givens)[name])
    return text if len(text) <= MAX_CLOSED_FORM_LENGTH and "Abs" not in text else None


def _collect_formula_definitions(
    evaluator: Evaluator, names: list[str]
) -> tuple[FormulaDefinition, ...]:
    alternative_steps = (
        step
        for alternative in iter_alternative_evaluators(evaluator, names)
        for step in alternative.list_steps(names)
    )
    primary_steps = evaluator.graph.list_derivation_steps(
        evaluator.givens, [*names, *evaluator.printed_decimal_places]
    )
    required_names = {step.name for step in (*primary_steps, *alternative_steps)}
    # A student's values may select another branch, which has other inputs.
    steps = evaluator.graph.steps
    stack = [
        name
        for step in map(steps.__getitem__, required_names)
        for name in step.list_branch_inputs()
    ]
    while stack:
        name = stack.pop()
        if name in steps and name not in required_names and name not in evaluator.givens:
            required_names.add(name)
            stack += [*steps[name].formula.inputs, *steps[name].list_branch_inputs()]
    return tuple(
        FormulaDefinition(
            name=name, formula=step.formula.source, also=step.also, branches=step.branches
        )
        for name, step in steps.items()
        if name in required_names
    )


def _copy_with_answer(
    part: Part, draft: PartDraft, solved: SolvedProblem, config: ProblemConfig
) -> Part:
    if part.task.options:
        return copy_with_option_key(part, draft.correct_option_indexes)
    if spellings := draft.spellings:
        return replace(
            part,
            answer=spellings[0],
            spellings=spellings,
            is_case_sensitive=draft.is_case_sensitive,
        )
    if part.kind == "text":
        return part
    name, question = part.id, solved.question
    decimal_places, accepted_range = solved.answer_decimal_places[name], solved.ranges[name]
    multiple_choice = config.multiple_choice
    if not (multiple_choice if isinstance(multiple_choice, bool) else name in multiple_choice):
        range_texts = (
            format_fixed(accepted_range[0], decimal_places),
            format_fixed(accepted_range[1], decimal_places),
        )
        mistakes = [
            (format_fixed(value, decimal_places), explanation)
            for value, explanation in solved.mistakes[name]
        ]
        answer = format_trimmed(question[name], decimal_places)
        bounds = compute_answer_bounds(range_texts, decimal_places)
        if draft.tolerance:
            _, bounds = compute_tolerance_ranges(answer, draft.tolerance, decimal_places)
            note = Paragraph((f"The tolerance is ±{draft.tolerance}.",), is_for_grader=True)
            solution = replace(part.solution, working=(*part.solution.working, note))
            part = replace(part, solution=solution, tolerance=draft.tolerance)
        return replace(
            part,
            answer=answer,
            accept=range_texts,
            bounds=bounds,
            mistakes=build_wrong_answers(mistakes, decimal_places),
        )
    options, correct_index = generate_part_options(solved, name)
    texts = tuple((to_unicode_minus(text),) for text, _ in options)
    notes = tuple(
        () if index == correct_index else (explanation,)
        for index, (_, explanation) in enumerate(options)
    )
    task, solution = replace(part.task, options=texts), replace(part.solution, notes=notes)
    values = tuple(text for text, _ in options)
    return copy_with_option_key(
        replace(part, kind="choice", task=task, solution=solution, option_values=values),
        [correct_index],
    )


def allocate_points(
    requested_points: Points | Mapping[str, Points] | None,
    parts: Sequence[PartDraft],
    efforts: Mapping[str, PartEffort],
) -> list[Points]:
    """Return the points of each part.

    A total is divided in proportion to the parts' default points, in units of 1 or 0.5.
    """
    default_points = [
        efforts[part.id].points if part.points is None else part.points for part in parts
    ]
    if requested_points is None or isinstance(requested_points, Mapping):
        allocations = [
            (requested_points or {}).get(part.id, part_points)
            for part, part_points in zip(parts, default_points, strict=True)
        ]
    else:
        adjustable_indexes = [
            index for index, part in enumerate(parts) if not part.has_explicit_points
        ]
        remaining_points = requested_points - sum(
            part_points
            for index, part_points in enumerate(default_points)
            if index not in adjustable_indexes
        )
        if len(adjustable_indexes) < len(parts) and (
            remaining_points % 0.5
            or remaining_points < len(adjustable_indexes) / 2
            or (remaining_points and not adjustable_indexes)
        ):
            raise ProbgenError(
                "a total of {requested_points:g} does not agree with its parts' own points. "
                "Change one.",
                ErrorCode.CONFLICT,
                requested_points=requested_points,
            )
        unit = (
            1
            if remaining_points % 1 == 0
            and remaining_points >= sum(default_points[index] for index in adjustable_indexes)
            else 0.5
        )
        if remaining_points % unit or remaining_points < unit * len(adjustable_indexes):
            raise ProbgenError(
                "a total of {requested_points:g} cannot be shared among {part_count} in half "
                "points. Raise it, ask fewer parts, or give each part its own points.",
                ErrorCode.UNSATISFIABLE,
                requested_points=requested_points,
                part_count=format_count(len(parts), "part"),
            )
        allocations = [
            unit if index in adjustable_indexes else part_points
            for index, part_points in enumerate(default_points)
        ]
        while sum(allocations) < requested_points:
            next_index = max(
                adjustable_indexes,
                key=lambda index: default_points[index] / (allocations[index] + unit / 2),
            )
            allocations[next_index] += unit
    return [int(points) if points % 1 == 0 else points for points in allocations]
