"""Sample size formulas, and generation of the margin of error for a sample size problem."""

from collections.abc import Iterable, Sequence
from functools import cache
from math import ceil

from probgen.engine.builder.part_drafts import Option
from probgen.engine.builder.quantities import ConstraintError
from probgen.engine.builder.question import Question
from probgen.engine.formulas.graph import Mistake, Step
from probgen.engine.numeric import special_functions, table_lookup
from probgen.engine.numeric.exact import Real
from probgen.engine.numeric.random_streams import pick
from probgen.engine.solutions.accepted_ranges import MIN_INTERMEDIATE_DIGITS
from probgen.topics.common.base.scenario_kinds import MeasurementScenario, ProportionScenario
from probgen.topics.common.context.dataset_context import DatasetContext
from probgen.topics.common.sampling.populations import (
    generate_population_parameters,
    generate_proportion,
)

MEAN_SIZE_STEP = Step(
    "needed = (z_star * sigma / margin) ** 2", Mistake("z_star * sigma / margin", "did not square")
)
PROPORTION_SIZE_STEPS = (
    Step(
        "needed = guess * (1 - guess) * (z_star / margin) ** 2",
        Mistake("guess * (1 - guess) * z_star / margin ** 2", "did not square the critical value"),
    ),
    Step("most_needed = 0.5 * 0.5 * (z_star / margin) ** 2", written=""),
)
ROUNDING_TOLERANCE = 0.05
"""The approximate change in a sample size that intermediate rounding can cause."""
MARGINS = tuple(thousandths / 1000 for thousandths in range(20, 101))
WIDE_MARGINS = tuple(thousandths / 1000 for thousandths in range(101, 201))
"""Fallback margins, whose smaller samples are less sensitive to a table's rounding of z."""
MIN_MARGIN_COUNT = {False: 10, True: 25}
"""Keyed by whether the confidence level is fixed, so that versions differ only in margin."""
RELATIVE_MARGIN_RANGE = (0.14, 0.42)
"""The minimum and maximum margin for a mean, as a fraction of sigma."""
MIN_MARGIN_STEPS = 15
CANDIDATE_GUESS_COUNT = 6
ROUND_UP_STEPS = tuple(
    Step(f"{name} = ceil({size})", Mistake(f"floor({size})", "rounded down"), places=0, written="")
    for name, size in (("n", "needed"), ("safe_n", "most_needed"))
)
CHANGES = {
    "halved": ("4 times as large", "Twice as large", "Half as large"),
    "cut to a third": ("9 times as large", "3 times as large", "A third as large"),
    "doubled": ("A quarter as large", "Half as large", "Twice as large"),
    "tripled": ("A ninth as large", "A third as large", "3 times as large"),
}
"""For each change: the correct answer, the unsquared distractor and the inverted one."""


@cache
def _compute_critical_values(confidence: float) -> tuple[float, float]:
    """Return (the minimum of the tabulated and exact critical z, the exact critical z)."""
    area = Real.of(round((1 - confidence) / 2, 10))
    z = float(special_functions.compute_z_critical(area))
    return min(float(table_lookup.create_z_critical_lookup(0)(area)), z), z


def _is_rounding_down_detectable(confidence: float, variance: float, margin: float) -> bool:
    """Return whether the rounded-down sample size differs from every valid method's result."""
    table_z, exact_z = _compute_critical_values(confidence)
    min_variance = min(variance, float(f"{variance:.{MIN_INTERMEDIATE_DIGITS}g}"))
    min_size, size = min_variance * (table_z / margin) ** 2, variance * (exact_z / margin) ** 2
    return ceil(min_size - ROUNDING_TOLERANCE) == ceil(size + ROUNDING_TOLERANCE)


def _filter_margins(q: Question, margins: Iterable[float], *variances: float) -> list[float]:
    """Return the `margins` at which rounding down is detectable for all of `variances`."""
    confidence = float(q["confidence"])
    return [
        margin
        for margin in margins
        if all(_is_rounding_down_detectable(confidence, variance, margin) for variance in variances)
    ]


def _set_random_margin(q: Question, margins: Sequence[float]) -> None:
    if not margins:
        raise ConstraintError("rounding the sample size down must give a wrong answer")
    q.given(margin=pick(q.rng, margins))


def generate_mean_givens(context: DatasetContext[MeasurementScenario]) -> None:
    """Set sigma, a margin of error and the sample size steps for a mean."""
    q, step = context.q, generate_population_parameters(context).variable.resolution
    min_margin, max_margin = (fraction * float(q["sigma"]) for fraction in RELATIVE_MARGIN_RANGE)
    while max_margin - min_margin < MIN_MARGIN_STEPS * step:
        step /= 10
    multiples = range(ceil(min_margin / step), ceil(max_margin / step) + 1)
    margins = (round(multiple * step, 10) for multiple in multiples)
    _set_random_margin(q, _filter_margins(q, margins, float(q["sigma"]) ** 2))
    context.add_steps(MEAN_SIZE_STEP, *ROUND_UP_STEPS[:1])


def generate_proportion_givens(context: DatasetContext[ProportionScenario]) -> None:
    """Set a pilot estimate, a margin of error and the sample size steps for a proportion."""
    q = context.q
    # Near a half, a guess gives much the same size as no guess.
    guesses = [generate_proportion(context) for _ in range(CANDIDATE_GUESS_COUNT)]
    guess = min(guesses, key=lambda guess: (0.4 < guess < 0.6, guess == 0.5))
    q.require(guess != 0.5, "the pilot study's proportion must not be 0.5")
    q.given(guess=guess)
    variances = guess * (1 - guess), 0.25
    margins = _filter_margins(q, MARGINS, *variances)
    if (
        missing_count := MIN_MARGIN_COUNT["confidence" in q.settings.explicit_options]
        - len(margins)
    ) > 0:
        margins += _filter_margins(q, WIDE_MARGINS, *variances)[:missing_count]
    _set_random_margin(q, margins)
    context.add_steps(*PROPORTION_SIZE_STEPS, *ROUND_UP_STEPS)


def ask_margin_change(q: Question) -> None:
    """Add a multiple-choice part on how scaling the margin of error affects the sample size."""
    change = q.metadata.facts["change"] = q.varied("change", list(CHANGES))[0]
    correct, unsquared, inverted = CHANGES[change]
    q.words["margin_change"] = change
    q.choice(
        "halved_margin",
        "If the margin of error were {{margin_change}}, about how large would the sample have "
        "to be?",
        [
            Option(correct, True, r"The sample size is proportional to $1/\text{margin}^2$."),
            Option(unsquared, why="That leaves out the square in the formula."),
            Option(inverted, why="The margin of error and the sample size move in opposite ways."),
        ],
    )
