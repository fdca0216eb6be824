"""Construction of the distribution tables that an exam's solutions require.

The tables have standard textbook rows, so they apply to every version and reveal no values.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

from probgen.engine.formulas.functions import CriticalValueFunction, DistributionFunction
from probgen.engine.formulas.parser import parse_formula
from probgen.engine.generation.solved_problem import SolvedProblem
from probgen.engine.numeric import special_functions
from probgen.engine.numeric.discrete import compute_binomial_cdf
from probgen.engine.numeric.exact import Real
from probgen.engine.numeric.rounding import format_fixed, format_trimmed, round_value
from probgen.engine.numeric.table_lookup import AREA_DECIMAL_PLACES, TABLE_DF_ROWS
from probgen.model.document import Row, Section, Table

STANDARD_TAIL_AREAS = tuple(map(Real.of, ("0.1", "0.05", "0.025", "0.01", "0.005")))
STANDARD_NUMERATOR_DF_COUNT = 3
MAX_COLUMN_COUNT = 9
Z_ROW_COUNT = 35
SHORT_TABLE_ROW_COUNT = 14
STANDARD_PROBABILITIES = tuple(Real.of(twentieths) / 20 for twentieths in range(4, 17))
CUMULATIVE_FUNCTIONS = {"z_below", "z_quantile"}
"""The functions that require a cumulative z table. A p-value needs only the tail table."""
MAX_TRIAL_COUNT, MAX_BINOMIAL_SIZES, MAX_NONSTANDARD_PROBABILITIES = 30, 4, 3


def iter_table_lookups(problem: SolvedProblem) -> Iterator[tuple[DistributionFunction, list[Real]]]:
    """Yield each distribution function that the solution calls, with its argument values."""
    evaluator = problem.question.evaluator
    # A binomial probability is computed term by term, but a student may use the table instead.
    binomial_formulas = (
        parse_formula(source)
        for step in problem.required_steps
        for source in step.also
        if "binom_" in source
    )
    for formula in (*(step.formula for step in problem.required_steps), *binomial_formulas):
        for function, arguments in formula.lookups:
            values = evaluator.compute_values(formula.inputs)
            yield function, [argument(values, None) for argument in arguments]


def build_statistical_tables(problems: Iterable[SolvedProblem]) -> list[Section]:
    """Return a list with one section of the tables that `problems` require, or an empty list."""
    areas: dict[str, set[Real]] = {}
    numerators = set(range(1, STANDARD_NUMERATOR_DF_COUNT + 1))
    binomials, max_chi2_df = set[tuple[Real, Real]](), 0
    is_cumulative = False
    for function, values in (
        lookup for problem in problems for lookup in iter_table_lookups(problem)
    ):
        is_cumulative |= function.name in CUMULATIVE_FUNCTIONS
        tail_areas = areas.setdefault(function.table, set())
        if isinstance(function, CriticalValueFunction):
            tail_areas.add(round_value(values[0], 8))
        if function.table == "binomial":
            binomials.add((values[1], values[2]))
        elif function.table == "chi2":
            max_chi2_df = max(max_chi2_df, int(values[1]))
        elif function.table == "f":
            numerators.add(int(values[1]))

    table_groups: list[list[Table]] = []
    for family, name, symbol, critical in (
        ("t", "t", "t", special_functions.compute_t_critical),
        ("chi2", "chi-square", "χ²", special_functions.compute_chi2_critical),
    ):
        if family in areas:
            tails = sorted(
                [*sorted(areas[family].difference(STANDARD_TAIL_AREAS))[:3], *STANDARD_TAIL_AREAS],
                reverse=True,
            )
            is_short = family == "chi2" and max_chi2_df <= SHORT_TABLE_ROW_COUNT - 4
            title = f"Critical {name}, by upper-tail area"
            rows = TABLE_DF_ROWS[:SHORT_TABLE_ROW_COUNT] if is_short else TABLE_DF_ROWS
            note = f"{symbol}: between rows, use the smaller df"
            table_groups.append(_build_critical_value_tables(title, note, tails, critical, 3, rows))
    if "f" in areas:
        columns = list(map(Real.of, sorted(numerators)[-MAX_COLUMN_COUNT:]))
        for area in sorted(areas["f"] or STANDARD_TAIL_AREAS[1:2]):
            title = f"Critical F, tail {format_trimmed(area, 8)}"
            upper = partial(special_functions.compute_f_critical, area)
            table_groups.append(
                _build_critical_value_tables(title, "F: numerator across", columns, upper, 2)
            )
    # Short tables go last, so that they do not separate the halves of a split table.
    blocks = [
        table
        for table_group in sorted(table_groups, key=len, reverse=True)
        for table in table_group
    ]
    if "z*" in areas:
        blocks.append(_build_critical_z_table(areas["z*"]))
    wide_tables = []
    if (binomial_table := _build_binomial_table(binomials)).rows:
        wide_tables.append(binomial_table)
    if "z" in areas:
        wide_tables += _build_normal_tables(is_cumulative=is_cumulative)
    # Two tables' halves share a row, which the page breaks up if it is too wide.
    layout_rows = [Row(tuple(blocks[start : start + 4])) for start in range(0, len(blocks), 4)]
    if wide_tables:
        layout_rows.append(Row(tuple(wide_tables)))
    return [Section("Tables", tuple(layout_rows))] if layout_rows else []


def _build_critical_value_tables(
    title: str,
    note: str,
    columns: Sequence[Real],
    compute_critical_value: Callable[[Real, Real], Real],
    decimal_places: int,
    df_values: Sequence[int] = TABLE_DF_ROWS,
) -> list[Table]:
    header = (("df",), *((format_trimmed(column, 8),) for column in columns))
    rows = tuple(
        (
            (str(df),),
            *(
                (format_fixed(compute_critical_value(column, Real.of(df)), decimal_places),)
                for column in columns
            ),
        )
        for df in df_values
    )
    if len(rows) <= SHORT_TABLE_ROW_COUNT:
        return [Table("r" * len(header), header, rows, title=title, is_dense=True)]
    half, align = -(-len(rows) // 2), "r" * len(header)
    first = Table(align, header, rows[:half], title=title, is_dense=True)
    second = Table(align, header, rows[half:], title=note, is_dense=True)
    return [first, second]


def _build_critical_z_table(areas: set[Real]) -> Table:
    tails = sorted({*sorted(areas)[:4], *STANDARD_TAIL_AREAS}, reverse=True)
    rows = tuple(
        ((format_trimmed(area, 8),), (format_fixed(special_functions.compute_z_critical(area), 3),))
        for area in tails
    )
    return Table("rr", (("Upper tail",), ("z",)), rows, title="Critical z", is_dense=True)


def _build_binomial_table(parameters: set[tuple[Real, Real]]) -> Table:
    """Return the cumulative binomial table, or an empty one if it cannot cover all versions."""
    sizes = sorted({n for n, _ in parameters if n <= MAX_TRIAL_COUNT})[:MAX_BINOMIAL_SIZES]
    used_probabilities = {p for _, p in parameters}
    probabilities = (
        STANDARD_PROBABILITIES
        if used_probabilities.issubset(STANDARD_PROBABILITIES)
        else sorted(used_probabilities)[-len(STANDARD_PROBABILITIES) :]
    )
    if len(used_probabilities.difference(STANDARD_PROBABILITIES)) > MAX_NONSTANDARD_PROBABILITIES:
        return Table("", (), ())
    header = (("n",), ("k",), *((format_trimmed(p, 4),) for p in probabilities))
    rows = tuple(
        (
            (str(n) if not k else "",),
            (str(k),),
            *(
                (format_fixed(compute_binomial_cdf(Real.of(k), n, p), AREA_DECIMAL_PLACES),)
                for p in probabilities
            ),
        )
        for n in sizes
        for k in range(int(n))
    )
    title = "Binomial probability of k or fewer successes in n trials, with p across"
    return Table("r" * len(header), header, rows, title=title, is_dense=True)


def _build_normal_tables(*, is_cumulative: bool) -> list[Table]:
    tenths = range(Z_ROW_COUNT)
    if not is_cumulative:
        return [_build_normal_table("above z", "", tenths, 1)]
    return [
        _build_normal_table("below z, for negative z", "−", tenths[::-1], 1),
        _build_normal_table("below z, for positive z", "", tenths, -1),
    ]


def _build_normal_table(region: str, sign: str, all_tenths: range, direction: int) -> Table:
    """Return a table in which each cell is the area above `direction` times |z|."""

    def format_area(hundredths: int) -> str:
        return format_fixed(
            special_functions.compute_z_tail(Real.of(direction * hundredths) / 100),
            AREA_DECIMAL_PLACES,
        )

    header = (("z",), *((f".0{digit}",) for digit in range(10)))
    rows = tuple(
        (
            (f"{sign}{tenths / 10:.1f}",),
            *((format_area(tenths * 10 + digit),) for digit in range(10)),
        )
        for tenths in all_tenths
    )
    title = f"Area under the standard normal curve {region}"
    return Table("r" * 11, header, rows, title=title, is_dense=True)
