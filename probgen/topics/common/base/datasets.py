"""Dataset classes for generated samples and for an instructor's data files."""

from collections import Counter
from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from probgen.engine.numeric.exact import Column

DataLayout = Literal["line", "sample", "pairs", "groups", "categories", "table"]
"""The structure of data that a problem requires from a file."""
ColumnRole = Literal[
    "predictor", "response", "first", "second", "values", "groups", "categories", "frequency",
    "subject", "group_values", "counts", "identifier", "total", "proportion", "ignored", "unused",
]  # fmt: skip
BY_COLUMNS = "columns"
"""The value of `by` that makes each numeric column a group."""


class DataRequest(Struct, frozen=True):
    """The layout to read from a data file, and the columns that the instructor has named."""

    layout: DataLayout | None
    """The required layout, or None to infer it from the file."""
    x: str | None = None
    y: str | None = None
    by: str | None = None
    frequency: str | None = None
    ignore: tuple[str, ...] = ()


class ColumnAssignment(Struct, frozen=True):
    """The role assigned to one column of a data file."""

    heading: str
    role: ColumnRole


class BivariateSample(Struct, frozen=True):
    """Paired columns of predictor and response values."""

    x: Column
    y: Column


class RegressionDataset(BivariateSample, frozen=True, dict=True):
    """A predictor column and a response column, read from an instructor's data file."""

    x_heading: str
    y_heading: str
    skipped_rows: tuple[int, ...] = ()
    """The numbers of the file's rows that have a missing value or hold a summary."""
    notes: tuple[str, ...] = ()
    """Messages that describe how the file was interpreted."""
    column_assignments: tuple[ColumnAssignment, ...] = ()
    source_headings: tuple[str, ...] = ()
    """The headings without any unit that was taken from the cells."""

    @property
    def headings(self) -> tuple[str, ...]:
        """The predictor's and the response's headings."""
        return self.x_heading, self.y_heading

    @cached_property
    def cases(self) -> list[Hashable]:
        """A hashable tuple of values for each row."""
        return list(zip(self.x.numerators, self.y.numerators, strict=True))

    def select_rows(self, rows: Sequence[int]) -> "RegressionDataset":
        """Return a copy that contains only the rows at the indices `rows`."""
        return replace(self, x=self.x.select_rows(rows), y=self.y.select_rows(rows))

    def is_usable_sample(self, rows: Sequence[int]) -> bool:
        """Return whether the fit to `rows` has a nonzero slope and nonzero residuals."""
        xs, ys = ([column.numerators[row] for row in rows] for column in (self.x, self.y))
        sxx, sxy, syy = (
            len(rows) * sum(a * b for a, b in zip(u, v, strict=True)) - sum(u) * sum(v)
            for u, v in ((xs, xs), (xs, ys), (ys, ys))
        )
        return 0 < sxy * sxy < sxx * syy


class CaseDataset(Struct, frozen=True, eq=False, dict=True):
    """Numeric and categorical columns read from a data file, with one row per case."""

    headings: tuple[str, ...]
    """The headings of the numeric columns, followed by those of the categorical columns."""
    numbers: tuple[Column, ...] = ()
    labels: tuple[Sequence[str], ...] = ()
    levels: tuple[tuple[str, ...], ...] = ()
    """The categories of each categorical column, in file order."""
    skipped_rows: tuple[int, ...] = ()
    notes: tuple[str, ...] = ()
    column_assignments: tuple[ColumnAssignment, ...] = ()
    source_headings: tuple[str, ...] = ()
    """The headings without any unit that was taken from the cells."""

    @cached_property
    def cases(self) -> list[Hashable]:
        """A hashable tuple of values for each row."""
        return list(zip(*(column.numerators for column in self.numbers), *self.labels, strict=True))

    def select_rows(self, rows: Sequence[int]) -> "CaseDataset":
        """Return a copy that contains only the rows at the indices `rows`."""
        labels = tuple([column[row] for row in rows] for column in self.labels)
        return replace(
            self, numbers=tuple(column.select_rows(rows) for column in self.numbers), labels=labels
        )

    def split_by_group(self) -> list[Column]:
        """Return the first numeric column, split by the first categorical column."""
        rows_by_level: dict[str, list[int]] = {level: [] for level in self.levels[0]}
        for row, label in enumerate(self.labels[0]):
            rows_by_level[label].append(row)
        return [self.numbers[0].select_rows(group_rows) for group_rows in rows_by_level.values()]

    def count_categories(self) -> list[list[int]]:
        """Return the frequency table, with a column for each level of the first factor.

        It has a row for each level of the second factor, or a single row if there is none.
        """
        frequencies = Counter(zip(*self.labels, strict=True))
        rows = [(level,) for level in self.levels[1]] if len(self.levels) > 1 else [()]
        return [[frequencies[level, *row] for level in self.levels[0]] for row in rows]

    def is_usable_sample(self, rows: Sequence[int]) -> bool:
        """Return whether `rows` include every category, with non-constant values in each group."""
        sample = self.select_rows(rows)
        if any(
            len({*labels}) < len(levels)
            for labels, levels in zip(sample.labels, sample.levels, strict=True)
        ):
            return False
        columns = (
            sample.split_by_group() if sample.numbers and sample.labels else list(sample.numbers)
        )
        columns = [columns[0] + -columns[1]] if len(sample.numbers) == 2 else columns
        return all(len({*column.numerators}) > 1 for column in columns)


UserDataset = RegressionDataset | CaseDataset
