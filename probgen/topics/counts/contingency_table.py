"""Observed and expected counts of a contingency table."""

from itertools import product
from math import prod

from probgen.engine.formulas.graph import Mistake, Step
from probgen.engine.numeric.random_streams import pick
from probgen.topics.common.inference.procedure import InferenceProcedure
from probgen.topics.common.sampling import count_tables
from probgen.topics.counts.sample_sizes import choose_sample_size, require_two_digit_counts

SIZES = {True: range(100, 420, 20), False: range(130, 420)}
STEPS = (
    Step("expected = row_totals * column_totals / n"),
    Step(
        "cell_expected = row_total * column_total / n",
        Mistake("n / (r * c)", "took the cells as equally likely", fades=True),
        written="",
    ),
    Step(
        "df = (r - 1) * (c - 1)",
        Mistake("r * c - 1", "took 1 from the number of cells"),
        Mistake("n - 1", "took the degrees of freedom from n", fades=True),
        places=0,
    ),
)
SYMBOLS = {"row_totals": r"\text{row total}", "column_totals": r"\text{column total}", "r": "r"}


def set_table_counts(procedure: InferenceProcedure) -> None:
    """Set the table's counts and totals as givens, and select one cell to ask about."""
    q, context, scenario = procedure.q, procedure.context, procedure.context.scenario
    table = count_tables.load_count_table(context, len(scenario.rows.levels)) or _generate_table(
        procedure
    )
    count_tables.set_table_givens(q, table)
    row_totals = [sum(row) for row in table]
    column_totals = [sum(column_counts) for column_counts in zip(*table, strict=True)]
    cells = list(product(range(len(row_totals)), range(len(column_totals))))
    q.given(
        r=len(row_totals),
        c=len(column_totals),
        row_totals=[row_totals[r] for r, _ in cells],
        column_totals=[column_totals[c] for _, c in cells],
        observed=[table[r][c] for r, c in cells],
    )
    row, column = pick(q.rng, cells) if q.data_policy.can_redraw else cells[0]
    q.given(
        row_total=row_totals[row],
        column_total=column_totals[column],
        cell_observed=table[row][column],
    )
    q.metadata.facts |= {"row": str(row + 1), "column": str(column + 1)}
    context.add_steps(*STEPS)
    q.symbols |= SYMBOLS
    q.solution_style.row_names = [
        f"{scenario.rows.levels[r].label}, {scenario.columns.levels[c].label}" for r, c in cells
    ]
    q.words["cell"] = q.solution_style.row_names[cells.index((row, column))]


def _generate_table(procedure: InferenceProcedure) -> count_tables.CountTable:
    rng, context = procedure.q.rng, procedure.context
    factors = context.scenario.rows, context.scenario.columns
    proportions = [[level.share for level in factor.levels] for factor in factors]
    # A level's proportion may increase by up to 0.1.
    max_proportion = prod(max(level_proportions) + 0.1 for level_proportions in proportions)
    n = choose_sample_size(
        context, SIZES[context.is_tidy], prod(map(min, proportions)), max_proportion
    )
    expected = count_tables.generate_expected_counts(
        rng, context.scenario, n, is_tidy=context.is_tidy
    )
    table = count_tables.generate_observed_counts(
        rng, expected, procedure.alpha, procedure.is_significant
    )
    procedure.q.require(len({*map(tuple, table)}) == len(table), "no two rows may be the same")
    require_two_digit_counts(context, table, max_proportion)
    return table


def get_continuity_correction(procedure: InferenceProcedure, yates: str | None) -> str:
    """Return "corrected" or "uncorrected" for a 2 × 2 table, and "" for a larger table.

    `yates` is the option that overrides the notation's convention.
    """
    q = procedure.q
    if len(q.solution_style.row_names) != 4:
        return ""
    would_overshoot = q.quantities.is_satisfied("abs(cell_observed - cell_expected) < 0.5")
    return "uncorrected" if would_overshoot else procedure.context.get_convention("yates", yates)
