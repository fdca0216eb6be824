"""Generation of a population's mean and standard deviation, or its proportion."""

from typing import Any

from probgen.engine.numeric.random_streams import pick
from probgen.engine.numeric.rounding import Numeral, find_exact_decimal_places
from probgen.errors import ErrorCode, ProbgenError
from probgen.topics.common.context.dataset_context import DatasetContext
from probgen.topics.common.sampling.value_grid import ValueGrid

ROUND_SDS = (2, 4, 5, 8, 10, 12, 15, 20, 25, 40, 50, 100)
"""SDs in grid steps. Most give z scores with two decimal places, as a z table requires."""
NORMAL_POPULATION_FACT = "normal population"
"""The fact that stops a later problem in the series from calling the population skewed."""


def generate_population_parameters(context: DatasetContext[Any]) -> ValueGrid:
    """Set the givens `mu` and `sigma`, and return the variable's value grid."""
    q, grid = context.q, ValueGrid.from_variable(context.scenario.x)
    if context.is_user_data:
        raise ProbgenError(
            "it needs a scenario's population, so it cannot follow your own data.",
            ErrorCode.CONFLICT,
        )
    if context.is_tidy:
        # With an SD of 1, omitting the division would still give the correct answer.
        nearby_sds = (sd for sd in ROUND_SDS if 0.6 <= sd / grid.typical_sd <= 1.2)
        sds = [sd for sd in nearby_sds if grid.step * sd != 1] or [round(grid.typical_sd)]
        q.given(
            mu=grid.to_numeral(grid.generate_central_value(q.rng)),
            sigma=grid.to_numeral(pick(q.rng, sds)),
        )
    else:
        mu = grid.to_numeral(grid.generate_central_value(q.rng) + q.rng.uniform(), 1)
        q.given(mu=mu, sigma=grid.generate_sd(q.rng, is_tidy=False))
    _inherit_parameters(context, "mu", "sigma")
    return grid


def generate_population_proportion(context: DatasetContext[Any]) -> None:
    """Set the given `share`, with the notation's symbol for a population proportion."""
    context.q.given(share=generate_proportion(context))
    context.q.symbols["share"] = context.q.symbols["true_share"]
    _inherit_parameters(context, "share")


def _inherit_parameters(context: DatasetContext[Any], *names: str) -> None:
    """Override the givens `names` with those of the series root or the preceding problem."""
    q = context.q
    if not q.series.preceding:
        return
    for evaluator in (context.series_root.q.evaluator, q.series.preceding.evaluator):
        for name in (name for name in names if name in evaluator.givens):
            value, generated = evaluator.get_scalar(name), q.quantities.numerals.get(name)
            exact_decimal_places = find_exact_decimal_places(value, 8) or 0
            decimal_places = max(exact_decimal_places, generated.decimal_places if generated else 0)
            q.given(**{name: Numeral(value, decimal_places)})


def generate_proportion(context: DatasetContext[Any], percent_step: int = 5) -> float:
    """Return a random proportion in the scenario's range.

    With tidy numbers, it is a multiple of `percent_step` percent.
    """
    low, high = (round(100 * bound) for bound in context.scenario.share)
    percentages = [
        percentage
        for percentage in range(low, high + 1)
        if not (context.is_tidy and percentage % percent_step)
    ]
    return pick(context.q.rng, percentages or [low]) / 100
