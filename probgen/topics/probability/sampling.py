"""The sampling distribution of a mean or a proportion: its population, steps and shape."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from probgen.engine.builder.part_drafts import Option
from probgen.engine.builder.question import Question
from probgen.engine.formulas.graph import Mistake, Step
from probgen.engine.numeric.exact import Real
from probgen.engine.numeric.random_streams import pick
from probgen.engine.numeric.rounding import Numeral
from probgen.topics.common.base.scenario_kinds import MeasurementScenario, ProportionScenario
from probgen.topics.common.context.dataset_context import DatasetContext
from probgen.topics.common.sampling.populations import (
    NORMAL_POPULATION_FACT,
    generate_population_parameters,
    generate_population_proportion,
)
from probgen.topics.probability.normal_areas import EXPECTED_COUNTS_MESSAGE, generate_cutoff

MIN_LARGE_SAMPLE_SIZE = 30
SMALL_SIZES, LARGE_SIZES = (4, 9, 16, 25), (36, 49, 64, 81, 100, 121, 144)
"""Perfect squares, so that the standard error needs no square root."""
SIGMA_FOR_SE = "used the population's standard deviation"
MEAN_SE_STEP = Step(
    "se = sigma / sqrt(n)",
    Mistake("sigma", SIGMA_FOR_SE),
    Mistake("sigma / n", "left out the square root", fades=True),
)
MEAN_STEPS = (
    Step("mean = mu"),
    Step("z = (value - mean) / se", Mistake("(value - mean) / sigma", SIGMA_FOR_SE)),
)
PROPORTION_STEPS = (
    Step("mean = share"),
    Step(
        "se = sqrt(share * (1 - share) / n)",
        Mistake("sqrt(share * (1 - share))", "did not divide by n"),
        places=4,
    ),
    Step("z = (value - mean) / se"),
    Step("successes = n * share"),
    Step("failures = n * (1 - share)"),
)
POPULATIONS = {
    "normal": "normal",
    "right": "skewed to the right",
    "left": "skewed to the left",
}
NORMAL = "Normal, as it would be for a sample of any size"
APPROXIMATELY_NORMAL = "Approximately normal, but only because the sample is large enough"
SKEWED = "Clearly skewed, as it would be for a sample of any size"
UNKNOWN = "Unknown, because the sample is not large enough"
SINGLE_CASE_ANSWERS = {
    True: (
        "Yes, because the {{x.name}} is normal in the population. The curve would have the "
        "population's standard deviation, and not the sample mean's.",
        "Says yes, because the population is normal",
    ),
    False: (
        "No, because the {{x.name}} is skewed in the population. The central limit theorem is "
        "about the mean of a large sample, and not about one {{case}}.",
        "Says no, because the population is skewed",
    ),
}
"""The model answer and rubric item, keyed by whether the population is normal."""


def build_shape_choices(population: str) -> list[Option]:
    """Return the options for the sampling distribution's shape, given the `population` shape."""
    if population == "normal":
        return [
            Option(NORMAL, True, "The mean of a sample from a normal population is normal."),
            Option(
                APPROXIMATELY_NORMAL,
                why="With a normal population, the sample size does not matter.",
            ),
            Option(SKEWED, why="The population is normal, so it has no skew to pass on."),
            Option(UNKNOWN, why="Only a population that is not normal needs a large sample."),
        ]
    theorem = (
        "The sample size, {{n}}, is at least 30, so by the central limit theorem the sample mean "
        "is approximately normal, although the population is skewed."
    )
    return [
        Option(NORMAL, why="That needs a normal population, and this one is skewed."),
        Option(APPROXIMATELY_NORMAL, True, theorem),
        Option(SKEWED, why="The skew of a sample mean fades as the sample grows."),
        Option(UNKNOWN, why="A sample of 30 or more is usually large enough."),
    ]


def _choose_population_shape(context: DatasetContext[MeasurementScenario]) -> str:
    """Return the population's shape: "normal", "left" or "right".

    It is "normal" if the series assumes so, or an explicit `n` is below MIN_LARGE_SAMPLE_SIZE.
    """
    q, x = context.q, context.scenario.x
    is_stated_normal = (
        q.series.preceding and NORMAL_POPULATION_FACT in q.series.preceding.stated_facts
    ) or any(later_options.type == "normal" for later_options in q.series.follow_up_options)
    if is_stated_normal or (
        "n" in q.settings.explicit_options and context.n < MIN_LARGE_SAMPLE_SIZE
    ):
        return "normal"
    # The long tail points away from the nearer bound.
    skew = "left" if x.bounds[1] - x.range[1] < x.range[0] - x.bounds[0] else "right"
    if q.series.preceding and skew in q.series.preceding.stated_facts:
        return skew
    return q.varied("population", ("normal", skew))[0]


def _record_and_describe_shape(q: Question, population: str) -> str:
    """Record the shape `population` as a stated fact, and return its descriptive phrase.

    A custom opening must preserve the recorded facts.
    """
    q.printed.record_statement(NORMAL_POPULATION_FACT if population == "normal" else population)
    return POPULATIONS[population]


def _set_sample_size(context: DatasetContext[Any], default_sizes: Sequence[int]) -> None:
    """Set the given `n`, excluding from `default_sizes` the preceding problem's sample size."""
    earlier_size = (
        context.q.series.preceding.stated_values.get("n") if context.q.series.preceding else None
    )
    context.q.given(n=context.select_sample_size([n for n in default_sizes if earlier_size != n]))


def _set_cutoff(q: Question, unit: Numeral, *, is_tidy: bool) -> None:
    sign = pick(q.rng, (-1, 1))
    q.given(value=generate_cutoff(q, "mean", "se", unit, (0.4 * sign, 2.2 * sign), is_tidy=is_tidy))
    q.require(
        not (q.series.preceding and q.series.preceding.has_computed_value("z", q.evaluator)),
        "its z must be a new one",
    )


def generate_sample_mean_givens(context: DatasetContext[MeasurementScenario]) -> str:
    """Set the givens and steps for a sample mean, and return the population's shape."""
    q = context.q
    grid = generate_population_parameters(context)
    population = _choose_population_shape(context)
    q.metadata.facts["population"] = population
    q.words["distributed"] = partial(_record_and_describe_shape, q, population)
    _set_sample_size(context, SMALL_SIZES if population == "normal" else LARGE_SIZES)
    context.add_steps(*MEAN_STEPS, MEAN_SE_STEP.copy_with_decimal_places(grid.decimal_places + 3))
    if q.series.preceding and "mu" not in q.series.preceding.stated_facts:
        q.require(
            not q.series.preceding.is_quantity_known("mean", q.evaluator),
            "its mean must not be the sample's",
        )
    extra_decimal_places = 1 if q["se"] * 4 > grid.step else 2
    _set_cutoff(
        q, grid.to_numeral(10**-extra_decimal_places, extra_decimal_places), is_tidy=context.is_tidy
    )
    _set_symbols(q, q.symbols["mean"])
    q.symbols["sigma"] = r"\sigma"
    return population


def generate_sample_proportion_givens(context: DatasetContext[ProportionScenario]) -> None:
    """Set the givens and steps for the sampling distribution of a proportion."""
    q = context.q
    generate_population_proportion(context)
    _set_sample_size(context, range(100, 420, 20))
    context.add_steps(*PROPORTION_STEPS)
    q.require("min(successes, failures) >= 10", EXPECTED_COUNTS_MESSAGE)
    _set_cutoff(q, Numeral(Real.of("0.01"), 2), is_tidy=False)
    _set_symbols(q, q.symbols["p_hat"])
    context.declare_probabilities("mean")


def _set_symbols(q: Question, statistic: str) -> None:
    q.symbols |= {
        "value": statistic,
        "mean": rf"\mu_{{{statistic}}}",
        "se": rf"\sigma_{{{statistic}}}",
    }
