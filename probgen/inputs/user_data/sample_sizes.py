"""Detection of sample sizes in a count table, such as a column `n` next to `Successes`."""

from msgspec import Struct

from probgen.errors import ErrorCode, Message, ProbgenError
from probgen.inputs.tabular.summary_rows import TOTAL_LABEL_PATTERN
from probgen.inputs.user_data import patterns
from probgen.inputs.user_data.ambiguity import AmbiguousLayoutError, LayoutInterpretation
from probgen.inputs.user_data.cells import parse_number
from probgen.inputs.user_data.columns import (
    MAX_LEVELS,
    DataColumn,
    build_option_advice,
    find_size_rows,
)
from probgen.inputs.user_data.margins import CategoryCounts, get_levels
from probgen.inputs.user_data.measures import is_measure_column
from probgen.inputs.user_data.pool import ColumnPool
from probgen.topics.common.base.datasets import DataLayout

_COMPLEMENT_LABELS = {"yes": "No", "no": "Yes", "successes": "Failures", "success": "Failure"}


class SampleSizeLevel(Struct, frozen=True):
    """The level of a count table that holds sample sizes, and the categories on its axis."""

    axis: int
    label: str
    categories: list[str]


class SuccessColumns(Struct, frozen=True):
    """A candidate pair of columns for success counts and sample sizes, with row labels."""

    successes: DataColumn
    sizes: DataColumn
    labels: DataColumn | None

    @property
    def has_outcome_heading(self) -> bool:
        """Whether `successes` has a heading such as "Cured"."""
        return self.successes.has_heading(patterns.OUTCOME)

    @property
    def has_size_heading(self) -> bool:
        """Whether `sizes` is headed "n", or "Total" if `successes` has an outcome heading."""
        if self.sizes.has_heading(TOTAL_LABEL_PATTERN):
            return self.has_outcome_heading
        return patterns.is_size_label(self.sizes.heading, [self.successes.heading])

    def create_layout_error(self) -> AmbiguousLayoutError:
        """Return an error that lists the interpretations, starting with a two-way table."""
        successes, sizes, labels = self.successes, self.sizes, self.labels
        numeric_labels = labels if labels and labels.is_numeric else None
        interpretations = [
            LayoutInterpretation(
                f"a two-way table of {successes} out of {sizes}",
                "table",
                by=numeric_labels,
                frequency=None if self.has_size_heading else sizes,
            )
        ]
        if not self.has_outcome_heading and self.has_size_heading:
            interpretations.append(
                LayoutInterpretation(
                    f"{sizes} cases with each value of {successes}",
                    "line" if numeric_labels else "sample",
                    x=numeric_labels or successes,
                    frequency=sizes,
                )
            )
        predictor = numeric_labels or sizes
        interpretations.append(
            LayoutInterpretation(
                f"a line of {successes} on {predictor}",
                "line",
                x=predictor,
                y=successes,
                ignore=sizes if numeric_labels else None,
            )
        )
        file_advice = ""
        if len(sizes.case_rows) > MAX_LEVELS:
            file_advice = f"To compare the proportions, keep at most {MAX_LEVELS} rows."
        cause = f"{successes} and {sizes} could hold successes and sample sizes"
        return AmbiguousLayoutError(cause, interpretations, file_advice)


def find_success_column_candidates(pool: ColumnPool) -> SuccessColumns | None:
    """Return the columns that may hold success counts and sample sizes, or None."""
    columns = [column for column in pool.all_numeric_columns if not column.is_proportion]
    label_columns = [pool.by] if pool.by else pool.text
    if len(columns) == 3 and not label_columns:
        label_columns = [columns.pop(0)]
    labels = next(iter(label_columns), None)
    if len(columns) != 2 or (labels and not labels.is_distinct):
        return None
    for successes, sizes in (columns, columns[::-1]):
        candidate = SuccessColumns(successes, sizes, labels)
        if _has_success_headings(candidate) and _has_success_values(candidate):
            return candidate
    return None


def _has_success_headings(columns: SuccessColumns) -> bool:
    successes, sizes = columns.successes, columns.sizes
    if (
        is_measure_column(successes)
        or is_measure_column(sizes)
        or successes.has_heading(patterns.TIME_OR_SITE)
    ):
        return False
    if not columns.labels and not columns.has_outcome_heading:
        return False
    if columns.has_size_heading:
        return True
    if sizes.has_count_heading or not _is_size_label_candidate(
        sizes.heading, successes.heading, is_column=True
    ):
        return False
    is_small = len(sizes.case_rows) <= MAX_LEVELS
    is_all_cases = sizes.has_heading(patterns.ALL_CASES)
    return (columns.has_outcome_heading and (is_small or is_all_cases)) or (
        is_small and is_all_cases
    )


def _has_success_values(columns: SuccessColumns) -> bool:
    successes, sizes = columns.successes, columns.sizes
    if (
        not (successes.is_nonnegative_integer and sizes.is_nonnegative_integer)
        or len(sizes.case_rows) < 2
    ):
        return False
    # Without row labels, ascending values from 0 or 1 are those of a frequency table.
    if not columns.labels and successes.is_sorted and min(successes.numbers) <= 1:
        return False
    cells = (
        (parse_number(row.get_cell(successes.index)), parse_number(row.get_cell(sizes.index)))
        for row in sizes.case_rows
    )
    return all(count is None or size is None or count <= size for count, size in cells)


def reject_sizes_as_measurements(pool: ColumnPool, layout: DataLayout) -> None:
    """Raise an error for successes and sample sizes in a layout that needs measurements."""
    if size_rows := find_size_rows(pool.table):
        raise AmbiguousLayoutError(
            f"row {size_rows[0].number} holds sample sizes, which are not measurements",
            [
                LayoutInterpretation("a two-way table", "table"),
                LayoutInterpretation("one proportion", "categories"),
            ],
        )
    columns = find_success_column_candidates(pool)
    # A line of "Hits" on "At bats" is meaningful, and a comparison of their means is not.
    if not columns or not (
        columns.has_size_heading or (columns.has_outcome_heading and layout != "line")
    ):
        return
    if pool.frequency:
        is_rejected = columns.has_outcome_heading and columns.labels is not None
    else:
        is_rejected = not (pool.x or pool.y or pool.is_wide)
        pool.infers_frequency = not columns.has_outcome_heading
    if is_rejected:
        raise columns.create_layout_error()


def _is_size_label_candidate(label: str, other_label: str, *, is_column: bool) -> bool:
    """Return whether `label` may denote a sample size that includes `other_label`."""
    if label.lower() == "n":
        return is_column and (label, other_label.lower()) != ("N", "y")
    if patterns.NEGATION.match(label) or patterns.OUTCOME.fullmatch(label):
        return False
    if patterns.RESPONSE.fullmatch(label):
        return False
    is_outcome = bool(patterns.OUTCOME.fullmatch(other_label))
    if patterns.ALL_CASES.fullmatch(label):
        is_peer = not is_outcome and patterns.ALL_CASES.fullmatch(other_label)
        return is_outcome or (is_column and not is_peer)
    is_singular = not patterns.PLURAL.fullmatch(other_label)
    return is_column and bool(patterns.PLURAL.fullmatch(label)) and (is_outcome or is_singular)


def _compute_remainder_counts(counts: CategoryCounts, sizes: SampleSizeLevel) -> CategoryCounts:
    """Return each sample size minus the counts of its categories, by the sample size's key."""
    axis = sizes.axis
    return {
        key: size
        - sum(counts.get((*key[:axis], other, *key[axis + 1 :]), 0) for other in sizes.categories)
        for key, size in counts.items()
        if key[axis] == sizes.label
    }


def find_sample_sizes(
    counts: CategoryCounts, axis: int, size_heading: str | None, *, is_column: bool
) -> SampleSizeLevel | None:
    """Return the level on `axis` that holds sample sizes, or None if every level is a category.

    `is_column` means that the levels are column headings, and `size_heading` is the one that the
    request names. Raises ProbgenError if both interpretations are possible.
    """
    levels = get_levels(counts, axis)
    if len(levels) < 2:
        return None
    for label in reversed(levels):
        others = [level for level in levels if level != label]
        sizes = SampleSizeLevel(axis, label, others)
        is_size = label == size_heading if size_heading else patterns.is_size_label(label, others)
        is_largest = min(_compute_remainder_counts(counts, sizes).values()) >= 0
        is_total = len(others) > 1 and TOTAL_LABEL_PATTERN.fullmatch(label)
        if is_size and (is_largest or is_total):
            return sizes
        if is_size:
            excess = f'a count of "{others[0]}"' if len(others) == 1 else "a sum of the counts"
            raise ProbgenError(
                '"{label}" holds sample sizes, but {excess} is greater than its sample size. '
                'Correct the count or, if "{label}" is a category, rename it.',
                ErrorCode.INVALID_VALUE,
                label=label,
                excess=excess,
            )
        is_possible = len(others) == 1 and is_largest and not size_heading
        if is_possible and _is_size_label_candidate(label, others[0], is_column=is_column):
            raise _create_ambiguity_error(label, others[0], is_column=is_column)
    return None


def _create_ambiguity_error(label: str, category: str, *, is_column: bool) -> ProbgenError:
    suggestion = Message('rename it "n"')
    if is_column:
        suggestion = Message("use {option}", option=build_option_advice("frequency", label))
    return ProbgenError(
        '"{label}" could hold sample sizes that include the counts of "{category}", or the counts '
        "of a second category. For sample sizes, {suggestion}. For a second category, rename it, "
        'for example to "{complement}".',
        ErrorCode.AMBIGUOUS_INPUT,
        label=label,
        category=category,
        suggestion=suggestion,
        complement=_format_complement(category),
    )


def _format_complement(category: str) -> str:
    text = category.lower() if category.istitle() else category
    return _COMPLEMENT_LABELS.get(category.lower(), f"Not {text}")


def replace_sample_sizes(counts: CategoryCounts, sizes: SampleSizeLevel) -> CategoryCounts:
    """Return `counts` without the level `sizes`, adding the complement of a sole category."""
    axis = sizes.axis
    result = {key: count for key, count in counts.items() if key[axis] != sizes.label}
    if len(sizes.categories) == 1:
        complement = _format_complement(sizes.categories[0])
        for key, count in _compute_remainder_counts(counts, sizes).items():
            result[(*key[:axis], complement, *key[axis + 1 :])] = count
    return result
