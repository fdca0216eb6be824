"""Observed counts and hypothesized proportions for the goodness-of-fit test."""

from math import ceil

import numpy as np

from probgen.engine.formulas.graph import Mistake, Step
from probgen.engine.numeric.exact import Real
from probgen.engine.numeric.random_streams import pick
from probgen.engine.numeric.rounding import format_trimmed
from probgen.errors import ErrorCode, ProbgenError
from probgen.model.document import Table
from probgen.topics.common.base.datasets import CaseDataset
from probgen.topics.common.base.scenario_kinds import CategoricalScenario
from probgen.topics.common.context.dataset_context import DatasetContext
from probgen.topics.common.inference.procedure import InferenceProcedure
from probgen.topics.common.sampling import count_tables
from probgen.topics.counts.sample_sizes import choose_sample_size, require_two_digit_counts

TIDY_SIZES, REALISTIC_SIZES = range(100, 320, 5), range(103, 300, 2)
DF = Step(
    "df = k - 1",
    Mistake("n - 1", "took the degrees of freedom from n"),
    Mistake("k", "did not take 1 from the number of categories"),
    places=0,
)
STATED_PROPORTION_STEPS = (
    Step("expected = n * shares"),
    Step(
        "cell_expected = n * cell_share",
        Mistake("n / k", "took the categories as equally likely", "cell_share * k != 1", True),
        written="",
    ),
)
# 1/3 has no finite decimal, so it cannot be a given. `observed * 0` broadcasts n / k.
EQUAL_PROPORTION_STEPS = (
    Step("expected = observed * 0 + n / k", written=r"\frac{n}{k}"),
    Step("cell_expected = n / k", written=""),
)


def create_generic_categorical_scenario(dataset: CaseDataset) -> CategoricalScenario:
    """Return a generic scenario for the categorical column in `dataset`."""
    variable = count_tables.create_factor(*dataset.headings, *dataset.levels)
    return CategoricalScenario(
        variable=variable, model="an even split", **DatasetContext.GENERIC_SCENARIO_FIELDS
    )


def set_category_counts(procedure: InferenceProcedure, stated_proportions: list[float]) -> None:
    """Set the observed counts, the hypothesized proportions and one cell to ask about."""
    q, context = procedure.q, procedure.context
    levels = context.scenario.variable.levels
    q.solution_style.row_names = (
        context.case_rows.levels[0] if context.case_rows else [level.label for level in levels]
    )
    proportions = _resolve_proportions(procedure, stated_proportions)
    if context.case_rows:
        q.given(observed=context.case_rows.count_categories()[0])
    elif context.series_root:
        context.inherit_givens("observed")
    else:
        sizes = _list_tidy_sizes(proportions) if context.is_tidy else REALISTIC_SIZES
        n = choose_sample_size(context, sizes, min(proportions), max(proportions))
        expected = n * np.array([proportions])
        if expected.min() < count_tables.MIN_EXPECTED_COUNT:
            raise ProbgenError(
                "n = {n} is too small for a share of {share:g}, since every expected count "
                "must be at least {min_expected_count}. Set n to at least {min_n}, "
                "or remove it.",
                ErrorCode.INVALID_VALUE,
                n=n,
                share=min(proportions),
                min_expected_count=count_tables.MIN_EXPECTED_COUNT,
                min_n=ceil(count_tables.MIN_EXPECTED_COUNT / min(proportions)),
            )
        (row,) = count_tables.generate_observed_counts(
            q.rng, expected, procedure.alpha, procedure.is_significant
        )
        require_two_digit_counts(context, [row], max(proportions))
        q.given(observed=row)
    observed = q.quantities.get_column("observed")
    # Avoid a category with proportion 1 / k, where assuming equal proportions is also correct.
    uneven_cells = [
        i
        for i, proportion in enumerate(proportions)
        if abs(proportion * len(proportions) - 1) > 1e-9
    ]
    cell = pick(q.rng, uneven_cells or range(len(observed))) if q.data_policy.can_redraw else 0
    q.given(n=observed.sum(), k=len(observed), cell_observed=observed[cell])
    if proportions:
        q.given(shares=proportions, cell_share=proportions[cell])
    context.add_steps(DF, *(STATED_PROPORTION_STEPS if proportions else EQUAL_PROPORTION_STEPS))
    q.symbols["shares"] = "p_i"
    proportion_texts = [f"{proportion:g}" for proportion in proportions] or [
        f"1/{len(observed)}"
    ] * len(observed)
    labelled_proportions = zip(proportion_texts, q.solution_style.row_names, strict=True)
    q.words["proportions"] = ", ".join(
        f"{proportion} for “{name}”" for proportion, name in labelled_proportions
    )
    q.words["cell"], q.metadata.facts["cell"] = q.solution_style.row_names[cell], str(cell + 1)


def _list_tidy_sizes(proportions: list[float]) -> list[int]:
    """Return the TIDY_SIZES that are multiples of 20 or give expected counts in steps of 0.5."""
    return [
        size
        for size in TIDY_SIZES
        if size % 20 == 0
        or all(round(2 * size * proportion, 6).is_integer() for proportion in proportions)
    ]


def _resolve_proportions(
    procedure: InferenceProcedure, stated_proportions: list[float]
) -> list[float]:
    """Return the hypothesized proportions. An empty list means equal proportions."""
    q, levels = procedure.q, procedure.context.scenario.variable.levels
    if stated_proportions:
        q.words["model"] = "the stated pattern"
        proportions = stated_proportions
    elif q.metadata.scenario:
        by_label = {level.label.casefold(): level.share for level in levels}
        proportions = [
            by_label[name.casefold()]
            for name in q.solution_style.row_names
            if name.casefold() in by_label
        ]
    else:
        return []
    if len(proportions) != len(q.solution_style.row_names) or abs(sum(proportions) - 1) > 1e-9:
        raise ProbgenError(
            "there must be a share for each category ({categories}), and they must add up to 1. "
            "Set shares.",
            ErrorCode.INVALID_VALUE,
            categories=", ".join(q.solution_style.row_names),
        )
    return proportions


def show_category_table(procedure: InferenceProcedure) -> None:
    """Show the table of observed counts, with any hypothesized percentages."""
    q = procedure.q
    rows = [("Observed count", *q.printed.format_cells("observed"))]
    if "shares" in q.evaluator.givens:
        percents = (
            f"{format_trimmed(share * Real.of(100), 7)}%"
            for share in q.quantities.get_column("shares")
        )
        rows.append((count_tables.capitalize_first_letter(str(q.words["model"])), *percents))
    header, *body = (
        tuple((cell,) for cell in row) for row in (("", *q.solution_style.row_names), *rows)
    )
    q.show(Table("l" + "r" * len(q.solution_style.row_names), header, tuple(body), "grid"))
