"""Estimation of a part's default points, answer lines and time. See docs/paper.md."""

import ast
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from math import ceil, floor

from msgspec import Struct
from msgspec.structs import replace

from probgen.engine.builder.part_drafts import PartDraft
from probgen.engine.formulas.functions import FUNCTIONS
from probgen.engine.formulas.graph import Step
from probgen.engine.formulas.parser import Formula
from probgen.engine.generation.solved_problem import SolvedProblem
from probgen.engine.numeric.exact import Column
from probgen.engine.solutions.worked_steps import SymbolResolver
from probgen.model.document import Block, Math, Paragraph, Row, Table, Text
from probgen.model.record import Points

LINES_PER_POINT, CELLS_PER_POINT = 2, 12
PREMISES_PER_POINT = 2
OPERATIONS_PER_LINE = 9
CHARACTERS_PER_LINE = 75
"""The handwritten characters that fit on one ruled line."""
READING_SPEED, WRITING_SPEED = 1000, 90
"""Speeds in characters per minute."""
MINUTES_PER_ITEM = {
    "part": 0.5,
    "line": 0.3,
    "operation": 0.1,
    "cell": 0.1,
    "exhibit": 0.5,
    "software": 1,
    "drawing": 2,
}
MAX_HORIZONTAL_CELL_COUNT = 8


class PartEffort(Struct, frozen=True):
    """The estimated points, answer lines and minutes of a part."""

    points: Points
    work_lines: int
    written_lines: int
    minutes: float


@cache
def _count_operations(formula: Formula) -> int:
    return sum(isinstance(node, ast.BinOp | ast.Call) for node in ast.walk(formula.tree))


def _count_characters(text: Text) -> int:
    return sum(
        len(span.tex) // 2
        if isinstance(span, Math)
        else len(span if isinstance(span, str) else span.text)
        for span in text
    )


def estimate_reading_minutes(blocks: Iterable[Block]) -> float:
    """Return the estimated minutes needed to read `blocks`."""
    return sum(
        _count_characters(block.text) / READING_SPEED
        if isinstance(block, Paragraph)
        else MINUTES_PER_ITEM["exhibit"]
        for block in blocks
    )


def _iter_form_headers(blocks: Iterable[Block]) -> Iterator[Text]:
    for block in blocks:
        if isinstance(block, Row):
            yield from _iter_form_headers(block.items)
        elif isinstance(block, Table) and block.style == "form":
            yield from (*block.header, *(row[0] for row in block.rows))


class _ManualWorkload(Struct, frozen=True):
    """The calculations that a student writes for a part, excluding those of earlier parts."""

    cell_count: int
    aggregate_count: int
    scalar_steps: list[Step]
    table_line_count: int
    """The lines needed for a table that the sheet does not provide."""
    requires_software: bool


def _measure_workload(solved: SolvedProblem, part: PartDraft) -> _ManualWorkload:
    q, evaluator = solved.question, solved.question.evaluator
    requires_software = solved.requires_software
    steps = (
        []
        if requires_software
        else [
            step
            for step in solved.steps[part.id]
            if step.name not in evaluator.printed_decimal_places
        ]
    )
    column_lengths = {
        step.name: len(value) for step in steps if isinstance(value := evaluator[step.name], Column)
    }
    computed_steps = [
        step
        for step in steps
        if step.name not in column_lengths and _count_operations(step.formula)
    ]
    scalar_steps = [
        step
        for step in computed_steps
        if not any(isinstance(evaluator[input_name], Column) for input_name in step.formula.inputs)
    ]
    form_headers, symbols = (
        {*_iter_form_headers(q.opening.blocks)},
        SymbolResolver(evaluator, q.symbols),
    )
    missing_column_lengths = [
        length
        for name, length in column_lengths.items()
        if (Math(symbols(name).tex),) not in form_headers
    ]
    horizontal_line_count, vertical_line_count = (
        2 * len(missing_column_lengths),
        ceil(0.75 * (max(missing_column_lengths, default=0) + 2)),
    )
    table_line_count = (
        min(horizontal_line_count, vertical_line_count)
        if max(missing_column_lengths, default=0) <= MAX_HORIZONTAL_CELL_COUNT
        else vertical_line_count
    )
    terms = (
        evaluator[step.formula.inputs[0]]
        for step in computed_steps
        if FUNCTIONS["squares"] in step.formula.functions
    )
    term_counts = [len(term) for term in terms if isinstance(term, Column)]
    cell_count, table_line_count = (
        sum(column_lengths.values()) + sum(term_counts),
        table_line_count + 2 * len(term_counts),
    )
    return _ManualWorkload(
        cell_count,
        len(computed_steps) - len(scalar_steps),
        scalar_steps,
        table_line_count,
        requires_software,
    )


def _estimate_points(part: PartDraft, workload: _ManualWorkload) -> Points:
    calculation_points = (
        len(workload.scalar_steps) / LINES_PER_POINT + workload.cell_count / CELLS_PER_POINT
    )
    if part.kind == "number":
        return max(1, floor(calculation_points + 0.5))
    is_long = part.kind == "multiple" or (part.kind == "text" and part.task.room)
    base_points = (
        len(part.solution.marking)
        or ceil(len(part.task.premises) / PREMISES_PER_POINT)
        or (2 if is_long else 1)
    )
    if part.task.room is None:
        return max(base_points, floor(calculation_points + 0.5))
    return base_points + floor(max(calculation_points - 0.5, 0))


def _count_decisions(part: PartDraft) -> int:
    """Return the number of options or premises that the student judges separately."""
    return len(part.task.options if part.kind == "multiple" else part.task.premises)


def _estimate_part_effort(solved: SolvedProblem, part: PartDraft) -> PartEffort:
    workload, task = _measure_workload(solved, part), part.task
    operation_counts = [
        _count_operations(step.formula)
        for step in workload.scalar_steps
        if not step.formula.lookups
    ]
    work_lines = len(operation_counts) + workload.table_line_count
    if operation_counts[-1:] == [1]:
        work_lines -= 1  # a last line of one operation fits beside the answer box
    work_lines += sum(
        operation_count // OPERATIONS_PER_LINE for operation_count in operation_counts
    )
    is_text_answer = part.kind == "text" and task.room is not None
    answer_length = _count_characters(part.solution.answer) if is_text_answer else 0
    minutes = (
        MINUTES_PER_ITEM["part"]
        + sum(map(_count_characters, (task.prompt, *task.options, *task.premises))) / READING_SPEED
        + MINUTES_PER_ITEM["line"] * _count_decisions(part)
        + estimate_reading_minutes(task.exhibit)
        + MINUTES_PER_ITEM["line"] * (len(workload.scalar_steps) + workload.aggregate_count)
        + MINUTES_PER_ITEM["operation"]
        * sum(_count_operations(step.formula) for step in workload.scalar_steps)
        + MINUTES_PER_ITEM["cell"] * workload.cell_count
    )
    if workload.requires_software and part.kind == "number":
        minutes += MINUTES_PER_ITEM["software"]
    if task.room is None and not workload.cell_count:
        minutes += MINUTES_PER_ITEM["drawing"]
    minutes += answer_length / WRITING_SPEED
    return PartEffort(
        _estimate_points(part, workload),
        work_lines,
        ceil(answer_length / CHARACTERS_PER_LINE),
        minutes,
    )


def estimate_part_efforts(solved: SolvedProblem) -> dict[str, PartEffort]:
    """Return the effort of each part by id, with points averaged within a `points_group`."""
    parts = solved.question.parts.drafts
    efforts = {part.id: _estimate_part_effort(solved, part) for part in parts}

    def average_group_points(part: PartDraft) -> PartEffort:
        points = [
            efforts[other.id].points for other in parts if other.points_group == part.points_group
        ]
        return replace(efforts[part.id], points=floor(sum(points) / len(points) + 0.5))

    return efforts | {part.id: average_group_points(part) for part in parts if part.points_group}


def estimate_shared_efforts(instances: Iterable[SolvedProblem]) -> Mapping[str, PartEffort]:
    """Return the effort of each part by id, with the maximum `written_lines` of `instances`.

    All versions use this result, so that a line count does not reveal a test's verdict.
    """
    efforts: dict[str, PartEffort] = {}
    for solved in instances:
        for name, effort in estimate_part_efforts(solved).items():
            first = efforts.get(name, effort)
            efforts[name] = replace(
                first, written_lines=max(first.written_lines, effort.written_lines)
            )
    return efforts
