"""Reads a data file into the dataset that a layout needs."""

from collections.abc import Sequence
from pathlib import Path

from probgen.engine.numeric.exact import Column
from probgen.engine.numeric.rounding import format_trimmed
from probgen.errors import (
    ErrorCode,
    Message,
    PerInterfaceMessage,
    ProbgenError,
    format_list,
    prepend_error_location,
)
from probgen.inputs.tabular.summary_rows import TOTAL_LABEL_PATTERN
from probgen.inputs.tabular.table import InputTable, read_tables
from probgen.inputs.user_data.ambiguity import AmbiguousLayoutError
from probgen.inputs.user_data.cases import CaseColumns, build_cases, get_common_unit
from probgen.inputs.user_data.cells import PREVIEW_ROW_COUNT, make_column_location, split_unit
from probgen.inputs.user_data.columns import MAX_LEVELS, create_columns
from probgen.inputs.user_data.header import partition_table
from probgen.inputs.user_data.layouts import infer_layout
from probgen.inputs.user_data.pool import ColumnPlan, ColumnPool
from probgen.inputs.user_data.report import DataFileReport
from probgen.inputs.user_data.roles import assign_roles
from probgen.topics.common.base.datasets import (
    CaseDataset,
    ColumnRole,
    DataLayout,
    DataRequest,
    RegressionDataset,
    UserDataset,
)

MIN_PAIR_COUNT = 3
_NUMERIC_COLUMN_COUNTS: dict[DataLayout | None, int] = {
    "line": 2,
    "pairs": 2,
    None: 2,
    "sample": 1,
    "groups": 1,
}
_VARIABLE_ROLES: dict[DataLayout, tuple[ColumnRole, ...]] = {
    "line": ("predictor", "response"),
    "pairs": ("first", "second"),
    "sample": ("values",),
    "groups": ("values", "groups"),
    "categories": ("categories",),
    "table": ("categories", "groups"),
}


def read_dataset(path: Path, request: DataRequest, encoding: str | None = None) -> UserDataset:
    """Return the cases in `path` for `request`, with a report of each column and omitted row."""
    tables = read_tables(path, encoding)
    try:
        return _parse_dataset(tables, request)
    except AmbiguousLayoutError as error:
        raise _create_layout_error(error, tables, request) from None


def _create_layout_error(
    error: AmbiguousLayoutError, tables: Sequence[InputTable], request: DataRequest
) -> ProbgenError:
    """Convert `error` to a ProbgenError that suggests each interpretation that parses."""
    advice: list[Message] = []
    first_failure = None
    for interpretation in error.interpretations:
        if not (extended_request := interpretation.extend_request(request)):
            continue
        try:
            _parse_dataset(tables, extended_request)
        except AmbiguousLayoutError:
            continue
        except ProbgenError as failure:
            if interpretation is error.interpretations[0]:
                first_failure = failure
        else:
            advice.append(interpretation.build_advice())
    if first_failure and not (request.layout or error.file_advice):
        # Report the error of the most likely interpretation.
        return first_failure.wrap_message("{message}{advice}", advice=_join_sentences(advice))
    template = "{cause}.{advice}"
    if len(advice) > 1:
        template = "{cause}, so the data can be read in more than one way.{advice}"
    if advice and request.layout:
        advice[-1] = PerInterfaceMessage(
            "{advice} In an exam file, the problem's type replaces --as, and any other "
            "option is a key of the problem.",
            "{advice}",
            advice=advice[-1],
        )
    if error.file_advice:
        advice.insert(0, Message(error.file_advice))
    if not advice:
        advice.append(Message("Choose another analysis, or correct the headings and labels."))
    return ProbgenError(
        template,
        ErrorCode.AMBIGUOUS_INPUT,
        location=_select_tab(tables, request)[0],
        cause=error.cause,
        advice=_join_sentences(advice),
    )


def _join_sentences(sentences: Sequence[Message]) -> Message:
    """Return `sentences` as one message, with a space before each."""
    parameters = {f"sentence_{index}": sentence for index, sentence in enumerate(sentences)}
    return Message("".join(f" {{{name}}}" for name in parameters), **parameters)


def _parse_dataset(tables: Sequence[InputTable], request: DataRequest) -> UserDataset:
    layout = request.layout
    assert layout
    source, other_tabs = _select_tab(tables, request)
    table = partition_table(source, request)
    with prepend_error_location(source):
        pool = ColumnPool(create_columns(table), request)
        plan = assign_roles(pool, layout)
    report = DataFileReport(table)
    _record_roles(report, pool, plan, layout)
    cases = build_cases(plan, report, is_categorical=layout in ("categories", "table"))
    notes = report.format_notes()
    if other_tabs:
        tabs = format_list(f'"{tab.tab}"' for tab in other_tabs)
        notes.insert(0, f'Read the tab "{source.tab}" alone, and not {tabs}.')
    if layout == "pairs":
        get_common_unit(cases.headings, cases.units, source)
    headings = _format_headings_with_units(cases)
    numbers = tuple(
        Column.from_ratios([number.as_integer_ratio() for number in column])
        for column in cases.numbers
    )
    if len(numbers) == 2 and len(numbers[0]) < MIN_PAIR_COUNT:
        raise ProbgenError(
            'only {row_count} of its rows have both "{first}" and "{second}". It needs '
            "at least {min_pair_count}.",
            ErrorCode.INVALID_VALUE,
            location=source,
            row_count=len(numbers[0]),
            first=cases.headings[0],
            second=cases.headings[1],
            min_pair_count=MIN_PAIR_COUNT,
        )
    skipped_rows, column_assignments, source_headings = (
        report.get_excluded_rows(),
        report.get_column_assignments(),
        (*cases.headings,),
    )
    if layout != "line":
        labels, levels = tuple(cases.labels), tuple(map(tuple, cases.levels))
        records = CaseDataset(
            headings,
            numbers,
            labels,
            levels,
            skipped_rows,
            tuple(notes),
            column_assignments,
            source_headings,
        )
        _validate_case_dataset(records, source)
        return records
    x, y = numbers
    if x.min() == x.max():
        raise ProbgenError(
            "every value is {value}, so no line can be fitted. Choose an x that varies.",
            ErrorCode.INVALID_VALUE,
            location=make_column_location(source, source_headings[0]),
            value=format_trimmed(x[0], 8),
        )
    return RegressionDataset(
        x,
        y,
        headings[0],
        headings[1],
        skipped_rows,
        tuple(notes),
        column_assignments,
        source_headings,
    )


def detect_file_layout(path: Path, request: DataRequest, encoding: str | None = None) -> DataLayout:
    """Return the layout that the columns of `path` suggest."""
    tables = read_tables(path, encoding)
    source, _ = _select_tab(tables, request)
    table = partition_table(source, request)
    try:
        with prepend_error_location(source):
            return infer_layout(ColumnPool(create_columns(table), request))
    except AmbiguousLayoutError as error:
        raise _create_layout_error(error, tables, request) from None


def read_headings(path: Path, layout: DataLayout, encoding: str | None = None) -> list[str]:
    """Return the headings of the columns that an option may name for `layout`."""
    request = DataRequest(layout)
    table = partition_table(_select_tab(read_tables(path, encoding), request)[0], request)
    columns = [column for column in create_columns(table) if not column.is_empty]
    if layout in ("line", "pairs"):
        columns = [column for column in columns if column.is_numeric]
        if not columns:
            raise ProbgenError(
                "no column holds numbers. Choose another file.",
                ErrorCode.INVALID_VALUE,
                location=table.source,
            )
    return [column.heading for column in columns]


def _select_tab(
    tables: Sequence[InputTable], request: DataRequest
) -> tuple[InputTable, list[InputTable]]:
    """Return the tab that best matches `request`, and the other tabs that may hold data."""
    names = {name.lower() for name in (request.x, request.y) if name}

    def score_table(table: InputTable) -> tuple[bool, int, bool]:
        preview = table.rows[:PREVIEW_ROW_COUNT]
        cells = {cell.lower().split(" (")[0] for line in preview for cell in line.cells}
        number_count = max(sum(bool(split_unit(c)) for c in line.cells) for line in preview)
        expected_count = _NUMERIC_COLUMN_COUNTS.get(request.layout, 0)
        has_names = all(name.split(" (")[0] in cells for name in names)
        return has_names, min(number_count, expected_count), len(table.rows) > 2

    if len(tables) == 1:
        return tables[0], []
    selected = max(tables, key=score_table)
    return selected, [tab for tab in tables if tab is not selected and any(score_table(tab)[1:])]


def _record_roles(
    report: DataFileReport, pool: ColumnPool, plan: ColumnPlan, layout: DataLayout
) -> None:
    roles = _VARIABLE_ROLES["groups" if plan.subject else layout]
    if plan.wide:
        roles = ("categories",) if plan.is_transposed else ("groups",)
    for role, column in zip(roles, (*plan.values, *plan.categories), strict=False):
        report.assign_role(role, [column])
    report.assign_role("group_values" if layout == "groups" else "counts", plan.wide)
    report.assign_role("frequency", [plan.frequency])
    report.assign_role("subject", [plan.subject])
    report.assign_role("ignored", pool.ignored)
    report.assign_role("identifier", pool.identifiers)
    report.assign_role("proportion", pool.derived)
    if layout in ("categories", "table") and (plan.wide or plan.frequency):
        report.assign_role(
            "proportion", (column for column in pool.unassigned if column.is_proportion)
        )
    if plan.wide:
        report.assign_role(
            "total",
            (column for column in pool.unassigned if column.has_heading(TOTAL_LABEL_PATTERN)),
        )
    report.assign_role("unused", pool.unassigned)


def _format_headings_with_units(cases: CaseColumns) -> tuple[str, ...]:
    """Return the headings, appending the unit of the cells to each heading without a unit."""
    headings = list(cases.headings)
    for index, unit in enumerate(cases.units):
        if unit and not headings[index].endswith((")", "]", unit)):
            headings[index] += f" ({unit})"
    return tuple(headings)


def _validate_case_dataset(records: CaseDataset, source: InputTable) -> None:
    category_headings = records.headings[len(records.numbers) :]
    for heading, levels in zip(category_headings, records.levels, strict=True):
        if not 2 <= len(levels) <= MAX_LEVELS:
            raise ProbgenError(
                "it must hold from 2 to {max_levels} categories, "
                "and holds: {levels}. Correct any misspelling.",
                ErrorCode.LIMIT_EXCEEDED,
                location=make_column_location(source, heading),
                max_levels=MAX_LEVELS,
                levels=format_list(levels) or "none",
            )
    if len(records.numbers) == 2:
        _require_varying_differences(records, source)
    if len(records.numbers) != 1 or (
        records.cases and records.is_usable_sample(range(len(records.cases)))
    ):
        return
    location = make_column_location(source, records.source_headings[0])
    if not records.labels:
        raise ProbgenError(
            "it needs two or more different numbers. Choose another column.",
            ErrorCode.INVALID_VALUE,
            location=location,
        )
    for level, values in zip(records.levels[0], records.split_by_group(), strict=True):
        if len(values) < 2:
            raise ProbgenError(
                'each group needs two or more values, and "{level}" has {value_count}. Correct '
                "any misspelt group.",
                ErrorCode.INVALID_VALUE,
                location=location,
                level=level[:30],
                value_count=len(values),
            )
        if values.min() == values.max():
            raise ProbgenError(
                'every value in the group "{level}" is {value}, and the analysis needs variation '
                "in each group. Correct those values, or delete that group.",
                ErrorCode.INVALID_VALUE,
                location=location,
                level=level[:30],
                value=format_trimmed(values[0], 8),
            )


def _require_varying_differences(records: CaseDataset, source: InputTable) -> None:
    differences = records.numbers[0] + -records.numbers[1]
    if differences.min() == differences.max():
        first, second = records.source_headings
        raise ProbgenError(
            '"{first}" minus "{second}" is {difference} in every pair, so the differences have a '
            "standard deviation of 0, and no t test or interval exists. Use data whose "
            "differences vary.",
            ErrorCode.INVALID_VALUE,
            location=source,
            first=first,
            second=second,
            difference=format_trimmed(differences[0], 8),
        )
