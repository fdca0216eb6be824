"""The columns that are available for roles, and the plan that assigns them."""

from collections.abc import Sequence

from msgspec import Struct

from probgen.errors import ErrorCode, OptionName, ProbgenError
from probgen.inputs.user_data.columns import (
    DataColumn,
    build_option_advice,
    find_column,
    format_column_list,
    has_distinct_rows,
)
from probgen.inputs.user_data.frequencies import find_frequency_column, is_derived_from
from probgen.topics.common.base.datasets import BY_COLUMNS, DataRequest


class ColumnPlan(Struct, frozen=True, kw_only=True):
    """The assignment of a data table's columns to the roles of a layout."""

    values: Sequence[DataColumn] = ()
    categories: Sequence[DataColumn] = ()
    wide: Sequence[DataColumn] = ()
    """Columns whose headings are the groups or categories."""
    frequency: DataColumn | None = None
    sample_size: DataColumn | None = None
    """The column of `wide` that the request names as the number of cases in each row."""
    subject: DataColumn | None = None
    """The column that matches the two rows of each pair, for pairs in long form."""
    is_transposed: bool = False
    """Whether `wide` holds a two-way table's groups, and not its categories."""
    is_oriented: bool = False
    """Whether the request specifies which variable of a two-way table holds the groups."""
    has_numbered_groups: bool = False
    """Whether each row of a two-way table is a group without a label."""


class ColumnPool:
    """The columns that a request names, and the unassigned columns grouped by kind."""

    def __init__(self, columns: Sequence[DataColumn], request: DataRequest) -> None:
        self.is_wide = (request.by or "").lower() == BY_COLUMNS and not any(
            column.heading.lower() == BY_COLUMNS for column in columns
        )
        names = request.x, request.y, None if self.is_wide else request.by, request.frequency
        named = [None if name is None else find_column(name, columns) for name in names]
        self.x, self.y, self.by, self.frequency = named
        self.ignored = list(dict.fromkeys(find_column(name, columns) for name in request.ignore))
        options: dict[DataColumn, str] = dict.fromkeys(self.ignored, "ignore")
        for option, column in zip(("x", "y", "by", "frequency"), named, strict=True):
            if column and (other := options.setdefault(column, option)) != option:
                raise ProbgenError(
                    "{column} cannot be both {other} and {option}. Name two columns.",
                    ErrorCode.CONFLICT,
                    column=column,
                    other=OptionName(other),
                    option=OptionName(option),
                )
        self.unassigned = [
            column for column in columns if column not in options and not column.is_empty
        ]
        counts = [
            column for column in columns if column.is_count_candidate or column is self.frequency
        ]
        self.derived = [
            column
            for column in self.unassigned
            if any(is_derived_from(column, other) for other in counts if other is not column)
        ]
        self.numeric = [
            column
            for column in self.unassigned
            if column.is_numeric and not column.is_identifier and column not in self.derived
        ]
        self.categorical = [column for column in self.unassigned if column.is_categorical]
        self.text = [
            column for column in self.unassigned if not column.is_numeric and not column.is_constant
        ]
        self.identifiers = [column for column in self.unassigned if column.is_identifier]
        self.table = columns[0].table
        self.infers_frequency = True
        """False if each row summarizes a sample, whose size is then not a frequency."""

    @property
    def all_numeric_columns(self) -> list[DataColumn]:
        """The columns of `numeric` and the numeric `x`, `y` and `frequency`, in file order."""
        named = [
            column for column in (self.x, self.y, self.frequency) if column and column.is_numeric
        ]
        return sorted([*named, *self.numeric], key=lambda column: column.index)

    def resolve_frequency_column(
        self, variables: Sequence[DataColumn], *, is_categorical: bool = False
    ) -> DataColumn | None:
        """Return the named or inferred frequency column for `variables`, or None."""
        if self.frequency or not self.infers_frequency:
            return self.frequency
        return find_frequency_column(
            variables,
            [column for column in self.unassigned if column not in variables],
            is_categorical=is_categorical,
            is_named=not any(column in self.unassigned for column in variables),
        )

    def find_subject_column(self, groups: DataColumn) -> DataColumn | None:
        """Return an identifier column that pairs the rows of the two `groups`, or None."""
        for column in self.identifiers:
            sizes = list(column.level_sizes.values())
            is_matched = sizes.count(2) * 2 > len(sizes) and len(groups.level_sizes) == 2
            if is_matched and has_distinct_rows([column, groups]):
                return column
        return None


def require_single_column(columns: Sequence[DataColumn], content: str, option: str) -> DataColumn:
    """Return the only item of `columns`, or raise a ProbgenError that suggests `option`."""
    if len(columns) != 1:
        raise ProbgenError(
            "the columns that hold {content} are: {columns}. To say which to read, use {option}.",
            ErrorCode.AMBIGUOUS_INPUT,
            content=content,
            columns=format_column_list(columns),
            option=build_option_advice(option),
        )
    return columns[0]
