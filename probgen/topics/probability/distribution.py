"""A discrete probability distribution: its generation, table and steps."""

from collections.abc import Sequence
from functools import cache

from probgen.engine.builder.quantities import ConstraintError
from probgen.engine.builder.question import Question
from probgen.engine.formulas.graph import Mistake, Step
from probgen.engine.numeric.exact import Real
from probgen.engine.numeric.random_streams import pick
from probgen.engine.numeric.rounding import Numeral
from probgen.model.document import Table
from probgen.topics.common.base.scenario_kinds import RandomVariableScenario
from probgen.topics.common.context.dataset_context import DatasetContext

SYMBOLS = {
    "mean": r"\mu_X",
    "variance": r"\sigma_X^2",
    "sd": r"\sigma_X",
    "other_mean": r"\mu_Y",
    "other_sd": r"\sigma_Y",
    "each": "a",
    "fixed": "b",
    "linear_mean": r"\mu_{aX+b}",
    "linear_sd": r"\sigma_{aX+b}",
    "sum_mean": r"\mu_{X+Y}",
    "sum_sd": r"\sigma_{X+Y}",
    "difference_mean": r"\mu_{X-Y}",
    "difference_sd": r"\sigma_{X-Y}",
}
MEAN = r"{\textstyle\sum} x\,P(x)"
VARIANCE = r"{\textstyle\sum} (x - \mu_X)^2\,P(x)"
ADDED_SDS = Mistake("sd + other_sd", "added the standard deviations")
FROM_SDS = ["sqrt(sd ** 2 + other_sd ** 2)"]
COMBINATION_STEPS = (
    Step(
        "sd = sqrt(variance)",
        Mistake("variance", "left out the square root", "abs(variance - 1) > 0.08", fades=True),
        places=3,
    ),
    Step("linear_mean = each * mean + fixed", Mistake("each * mean", "left out the fixed amount")),
    Step(
        "linear_sd = each * sd",
        Mistake("each * sd + fixed", "added the fixed amount to the spread"),
        Mistake("sqrt(each * variance)", "did not square the multiplier of the variance"),
        also=["sqrt(each ** 2 * variance)"],
        written=r"\left|a\right|\,\sigma_X",
    ),
    Step("sum_mean = mean + other_mean"),
    Step("difference_mean = mean - other_mean"),
    Step("sum_sd = sqrt(variance + other_sd ** 2)", ADDED_SDS, also=FROM_SDS),
    Step(
        "difference_sd = sqrt(variance + other_sd ** 2)",
        ADDED_SDS,
        Mistake("sqrt(abs(variance - other_sd ** 2))", "subtracted the variances"),
        Mistake("abs(sd - other_sd)", "subtracted the standard deviations"),
        also=FROM_SDS,
    ),
)
MAX_ATTEMPTS = 80


def _generate_probabilities(
    q: Question, scenario: RandomVariableScenario, *, is_tidy: bool
) -> list[Numeral]:
    """Return random probabilities, to two decimal places, near the scenario's weights.

    If `is_tidy`, the distribution's mean has at most one decimal place.
    """
    units, size = 100, len(scenario.values)
    proportions = [weight / sum(scenario.weights) for weight in scenario.weights]
    for _ in range(MAX_ATTEMPTS):
        counts = [
            max(round(units * proportion * q.rng.uniform(0.4, 1.6)), 1)
            for proportion in proportions
        ]
        counts[proportions.index(max(proportions))] += units - sum(counts)
        total = sum(value * count for value, count in zip(scenario.values, counts, strict=True))
        is_unweighted_mean = total * size == sum(scenario.values) * units
        if min(counts) > 0 and not is_unweighted_mean and not (is_tidy and total % 10):
            return [Numeral(Real.of(count) / units, 2) for count in counts]
    raise ConstraintError("every value must have some probability")


def _list_quantity_names(size: int, missing_index: int | None) -> list[tuple[str, str]]:
    """Return the quantity names of each value and its probability."""
    return [
        (f"value{index + 1}", "missing" if index == missing_index else f"chance{index + 1}")
        for index in range(size)
    ]


@cache
def _build_distribution_steps(
    size: int, missing_index: int | None, cutoff_index: int, decimal_places: int
) -> tuple[Step, ...]:
    """Return the distribution's steps. `decimal_places` applies to the variance."""
    terms = _list_quantity_names(size, missing_index)
    values, probabilities = zip(*terms, strict=True)
    known = " + ".join(name for name in probabilities if name != "missing")
    squares = " + ".join(f"{value} ** 2 * {probability}" for value, probability in terms)
    squared_deviations = " + ".join(
        f"({value} - mean) ** 2 * {probability}" for value, probability in terms
    )
    return (
        Step(f"missing = 1 - ({known})", written=""),
        Step(
            f"at_least = {' + '.join(probabilities[cutoff_index:])}",
            Mistake(" + ".join(probabilities[cutoff_index + 1 :]), "left out the value itself"),
            written="",
        ),
        Step(
            f"mean = {' + '.join(f'{value} * {probability}' for value, probability in terms)}",
            Mistake(
                f"({' + '.join(values)}) / {size}",
                "averaged the values without their probabilities",
                fades=True,
            ),
            written=MEAN,
        ),
        Step(
            f"variance = {squared_deviations}",
            Mistake(squares, "did not subtract the squared mean", fades=True),
            places=decimal_places,
            also=[f"{squares} - mean ** 2"],
            written=VARIANCE,
        ),
        *COMBINATION_STEPS,
    )


def generate_distribution_givens(
    context: DatasetContext[RandomVariableScenario], *, has_missing_probability: bool
) -> list[tuple[str, str]]:
    """Set the distribution's givens, steps and symbols.

    Return a (value name, probability name) pair for each outcome.
    """
    q, values = context.q, context.scenario.values
    size = len(values)
    probabilities = _generate_probabilities(q, context.scenario, is_tidy=context.is_tidy)
    missing_index = pick(q.rng, range(size))
    cutoff_index = pick(q.rng, range(max(size - 3, 1), size - 1))
    terms = _list_quantity_names(size, missing_index if has_missing_probability else None)
    givens = {
        name: probability
        for (_, name), probability in zip(terms, probabilities, strict=True)
        if name != "missing"
    }
    q.given(**givens)
    q.given(
        cut=values[cutoff_index], **{name: x for (name, _), x in zip(terms, values, strict=True)}
    )
    context.add_steps(
        *_build_distribution_steps(
            size,
            missing_index if has_missing_probability else None,
            cutoff_index,
            2 if context.is_tidy else 4,
        )
    )
    context.declare_probabilities("missing", "at_least")
    q.symbols |= SYMBOLS | {
        "missing": f"P(X={values[missing_index]})",
        "at_least": rf"P(X \ge {values[cutoff_index]})",
    }
    return terms


def build_distribution_table(q: Question, terms: Sequence[tuple[str, str]]) -> Table:
    """Return the table of values and probabilities, with "?" for the missing one."""
    values = [(q.printed.emit_numeral(value).display_text,) for value, _ in terms]
    probabilities = [
        ("?" if name == "missing" else q.printed.format_quantity(name),) for _, name in terms
    ]
    rows = (
        (q.text.render_inline("$x$"), *values),
        (q.text.render_inline("$P(X = x)$"), *probabilities),
    )
    return Table("l" + "c" * len(terms), (), rows, "grid")
