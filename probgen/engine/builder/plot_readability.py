"""Detection of answers that need more than a student can read from a summary plot."""

import ast
from collections.abc import Collection, Iterator
from typing import NamedTuple

from probgen.engine.builder.part_drafts import PartDraft
from probgen.engine.builder.printed_values import PlotSummary
from probgen.engine.builder.question import Question
from probgen.engine.formulas.functions import FUNCTIONS, StatisticFunction
from probgen.engine.formulas.graph import Evaluator
from probgen.engine.formulas.parser import parse_formula
from probgen.engine.numeric import discrete
from probgen.engine.numeric.exact import Column, Real
from probgen.engine.numeric.rounding import round_value
from probgen.engine.solutions.accepted_ranges import compute_tolerance_range
from probgen.errors import ErrorCode, Message, PartId, ProbgenError


class _PlottedValueUse(NamedTuple):
    """A use of the quantity `name` in `function`, which is "" for plain arithmetic."""

    name: str
    function: str


def _list_uses(
    q: Question, roots: Collection[ast.expr], summarized_names: Collection[str]
) -> list[_PlottedValueUse]:
    """Return the distinct uses of `summarized_names` in `roots` and the formulas that they need."""
    uses: dict[_PlottedValueUse, None] = {}
    visited_names = {*q.evaluator.printed_decimal_places, *q.printed.fully_plotted_names}
    stack: list[tuple[ast.AST, str]] = [(root, "") for root in roots]
    while stack:
        node, function = stack.pop()
        match node:
            case ast.Name(name) if name in summarized_names:
                uses[_PlottedValueUse(name, function)] = None
            case ast.Name(name) if name not in visited_names:
                visited_names.add(name)
                if name not in q.evaluator.givens and name in q.evaluator.graph.steps:
                    stack.append((q.evaluator.graph.steps[name].formula.tree, ""))
                elif name in q.authorship.derived_givens and not q.printed.statement_counts[name]:
                    stack.append((q.authorship.derived_givens[name].tree, ""))
            case ast.Call(ast.Name(name), arguments):
                stack += ((argument, name) for argument in arguments)
            case _:
                stack += ((child, "") for child in ast.iter_child_nodes(node))
    return sorted(uses)


def _iter_unreadable_uses(
    q: Question, part: PartDraft, summaries: dict[str, PlotSummary]
) -> Iterator[_PlottedValueUse]:
    is_numeric = part.kind == "number" or part.solution.expression is not None
    is_exact = is_numeric and not part.tolerance
    root_groups: list[list[ast.expr]] = []
    if is_numeric:
        root_groups.append([ast.Name(name) for name in part.target_names])
    for condition in part.answer_conditions:
        tree = parse_formula(condition, is_condition=True).tree
        root_groups += ([node] for node in ast.walk(tree) if isinstance(node, ast.Compare))
    for roots in root_groups:
        uses = _list_uses(q, roots, summaries)
        # Two statistics, such as the SDs of two boxplots, can be compared without their values.
        if len(uses) > 1 and not is_numeric:
            continue
        for use in uses:
            summary = summaries[use.name]
            if use.function not in summary.functions and (is_exact or not summary.allows_estimates):
                yield use


def _format_use(name: str, function: str) -> str:
    if function in ("cov", "corr"):
        return f"{function}({name}, …)"
    return f"{function}({name})" if function else name


def validate_plot_readability(
    q: Question, part: PartDraft, stated_names: Collection[str]
) -> Message | None:
    """Raise `ProbgenError` if `part` needs a value that its plot does not show.

    `stated_names` are the quantities that the sheet shows in full. A combination of plot and
    formula that earlier releases accepted returns a warning instead.
    """
    summaries = {
        name: summary
        for name, summary in q.printed.plot_summaries.items()
        if name not in stated_names
    }
    warning = None
    for name, function in _iter_unreadable_uses(q, part, summaries) if summaries else ():
        summary = summaries[name]
        warning = Message(
            'the answer to part "{part}" depends on {value}, which cannot be read from {plot}. '
            "{fix}.",
            part=PartId(part.id),
            value=_format_use(name, function),
            plot=summary.description,
            fix=summary.fix,
        )
        is_statistic = isinstance(FUNCTIONS.get(function), StatisticFunction)
        if not summary.is_lenient and (summary.is_strict or is_statistic):
            raise ProbgenError(warning, ErrorCode.INVALID_VALUE)
    return warning or _describe_narrow_tolerance(q, part, summaries)


def _describe_narrow_tolerance(
    q: Question, part: PartDraft, summaries: dict[str, PlotSummary]
) -> Message | None:
    """Return a warning if the tolerance of `part` rejects an estimate from interval midpoints."""
    if not (part.tolerance and summaries):
        return None
    uses = _list_uses(q, [ast.Name(part.id)], summaries)
    midpoints = {
        name: _snap_to_midpoints(q.quantities.get_column(name), summaries[name].resolution)
        for name, function in uses
        if summaries[name].resolution and function not in summaries[name].functions
    }
    evaluator = Evaluator(q.evaluator.graph, {**q.evaluator.givens, **midpoints}, {})
    if not midpoints or not evaluator.can_compute(part.id):
        return None
    decimal_places = part.task.places or 0
    low, high = compute_tolerance_range(q[part.id], part.tolerance, decimal_places)
    if low <= round_value(evaluator.get_scalar(part.id), decimal_places) <= high:
        return None
    return Message(
        'the tolerance of part "{part}" is narrower than an estimate from {plot} can meet. Widen '
        "it, or print or attach the data.",
        part=PartId(part.id),
        plot=summaries[next(iter(midpoints))].description,
    )


def _snap_to_midpoints(column: Column, width: float) -> Column:
    """Return `column` with each cell at the midpoint of its interval of `width`."""
    step = Real.of(f"{width:.6g}")
    return Column.of((discrete.floor(cell / step) + Real.of("0.5")) * step for cell in column)
