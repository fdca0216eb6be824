"""Detection of the quantities that a sheet shows, and of inputs that it does not show."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress

from msgspec import Struct
from msgspec.structs import astuple

from probgen.engine.builder.question import Question
from probgen.engine.builder.question_state import CaseRow
from probgen.engine.formulas.graph import UnreachableQuantityError
from probgen.engine.numeric.exact import Column, Real
from probgen.model.document import Figure, Label, Listing, Picture

NUMBER_PATTERN = re.compile(r"\d*\.\d+|\d+")
_THOUSANDS_SEPARATOR = re.compile(r"(?<=\d)(?:,|\{,\}|\\,)(?=\d{3}\b)")


def _walk_nodes(node: object) -> Iterator[object]:
    """Yield a document node and its descendants. In a figure, only labels are visited."""
    yield node
    children: Iterable[object] = ()
    if isinstance(node, Figure):
        children = [element.text for element in node.marks if isinstance(element, Label)]
    elif isinstance(node, Struct) and not isinstance(node, Picture):
        children = astuple(node)
    elif isinstance(node, tuple | list):
        children = node
    for child in children:
        yield from _walk_nodes(child)


def _walk_sheet(q: Question) -> Iterator[object]:
    tasks = [
        (part.task.prompt, part.task.exhibit, part.task.options, part.task.premises)
        for part in q.parts.drafts
    ]
    return _walk_nodes([q.opening.blocks, tasks])


def list_sheet_texts(q: Question) -> list[str]:
    """Return every string that the problem prints on the student's sheet."""
    return [node for node in _walk_sheet(q) if isinstance(node, str)]


def list_sheet_plots(q: Question) -> list[Figure | Listing]:
    """Return the sheet's figures, and its listings, which may be stemplots."""
    return [node for node in _walk_sheet(q) if isinstance(node, Figure | Listing)]


def _find_determined_columns(rows: Sequence[CaseRow], shown: Collection[str]) -> set[str]:
    """Return the numeric columns of `rows` whose value follows from the columns in `shown`."""
    keys = [tuple(row[name] for name in rows[0] if name in shown) for row in rows]
    return {
        name
        for name, value in rows[0].items()
        if not isinstance(value, str)
        and len({(key, row[name]) for key, row in zip(keys, rows, strict=True)}) == len(set(keys))
    }


def find_shown_names(q: Question, *, with_summaries: bool = True) -> set[str]:
    """Return the quantities that the sheet shows, by placeholder, table, plot, file or value.

    `with_summaries` includes those that a plot only summarizes, as a histogram does its data.
    """
    printed = q.printed
    shown = {
        *(printed.statement_counts - printed.alt_statement_counts),
        *printed.revealed_names,
        *(printed.plotted_names if with_summaries else printed.fully_plotted_names),
        *q.quantities.printed_decimal_places.keys() - printed.alt_statement_counts.keys(),
    }
    if q.series.preceding:
        shown |= q.series.preceding.stated_facts
    for rows in q.authorship.case_tables:
        shown |= _find_determined_columns(rows, shown | q.printed.stated_words)
    remaining = {name: value for name, value in q.evaluator.givens.items() if name not in shown}
    if not remaining:
        return shown
    # A problem in Python may format a given itself, and a row count is seen by counting.
    text = " ".join(list_sheet_texts(q))
    numbers = set(
        map(float, NUMBER_PATTERN.findall(f"{text} {_THOUSANDS_SEPARATOR.sub('', text)}"))
    )

    # A number that equals a selected value, or its selector, does not show which branch applies.
    authorship = q.authorship
    selector_names = {name for names in authorship.branch_inputs.values() for name in names}
    ambiguous_names = {*authorship.selected_givens, *selector_names & authorship.random_givens}
    ambiguous_names -= printed.word_input_names

    def is_printed(number: float) -> bool:
        return abs(number) in numbers or round(abs(number) * 100, 9) in numbers

    columns = {
        name: value for name, value in q.evaluator.values.items() if isinstance(value, Column)
    }
    shown |= {
        name
        for name in remaining.keys() - ambiguous_names
        if name in columns and all(map(is_printed, columns[name].to_floats()))
    }
    row_counts = {len(q.quantities.get_column(name)) for name in shown & columns.keys()}
    numbers.update(row_counts)
    return shown | {
        name
        for name, value in remaining.items()
        if isinstance(value, Real)
        and (float(value) in row_counts if name in ambiguous_names else is_printed(float(value)))
    }


def find_hidden_inputs(q: Question, names: Iterable[str], known: Collection[str]) -> set[str]:
    """Return the givens outside `known` from which the key computes `names`."""
    names, givens = list(names), q.evaluator.givens
    with suppress(UnreachableQuantityError):
        steps = q.evaluator.graph.list_derivation_steps({*givens, *known}, names)
        names += [name for step in steps for name in step.formula.inputs]
    return {name for name in names if name in givens and name not in known}


def find_missing_inputs(q: Question, names: Iterable[str], known: Collection[str]) -> set[str]:
    """Return the givens outside `known` that a student needs for `names`, and cannot derive.

    Unlike `find_hidden_inputs`, this includes the inputs of the conditions that select a formula.
    """
    evaluator, authorship, missing = q.evaluator, q.authorship, set()
    visited, stack = set(), list(names)
    while stack:
        if (name := stack.pop()) in visited or name in known:
            continue
        visited.add(name)
        if name in authorship.derived_givens:
            stack += authorship.derived_givens[name].inputs
        elif name in evaluator.givens and name not in q.quantities.promoted:
            missing.add(name)
            continue
        elif name in evaluator.graph.steps:
            stack += evaluator.graph.steps[name].formula.inputs
        stack += authorship.branch_inputs.get(name, ())
    return missing


def find_solvable_names(q: Question, known: Collection[str], unknowns: Collection[str]) -> set[str]:
    """Return the `unknowns` that a student can solve for, from computed values in `known`.

    An exactly printed scalar determines a single unknown, such as p from its percentage. A column
    determines a single unknown column, or fewer unknown scalars than its length.
    """
    solved: set[str] = set()
    equations = [
        name
        for name in sorted(known)
        if name in q.evaluator.graph.steps
        and not q.printed.get_upper_bound(name)
        and (name in q.quantities.promoted or name not in q.evaluator.givens)
    ]
    for _ in unknowns:
        for name in equations:
            inputs = find_hidden_inputs(q, q.evaluator.graph.steps[name].formula.inputs, known)
            inputs = {input_name for input_name in inputs if input_name in unknowns} - solved
            if not inputs or not q.evaluator.can_compute(name):
                continue
            value = q.evaluator[name]
            has_column = any(isinstance(q.evaluator[input_name], Column) for input_name in inputs)
            if isinstance(value, Column):
                is_solvable = len(inputs) == 1 or (not has_column and len(inputs) < len(value))
            else:
                is_solvable = (
                    len(inputs) == 1 and not has_column and q.quantities.is_printed_exactly(name)
                )
            if is_solvable:
                solved |= inputs
    return solved
