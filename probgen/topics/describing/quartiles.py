"""The median and quartiles under each supported quartile method."""

from fractions import Fraction
from functools import cache

from probgen.engine.content import charts
from probgen.engine.formulas.graph import Evaluator, FormulaGraph, Mistake, Step
from probgen.engine.numeric.exact import Column

QUARTILE_INSTRUCTIONS = {
    "ti-84": "Take the quartiles as the medians of the lower and upper halves of the data, leaving "
    "out the middle value if there is one.",
    "tukey": "Take the quartiles as the medians of the lower and upper halves of the data, "
    "counting the middle value, if there is one, in both.",
    "excel": "Take the quartiles at positions $1 + ({{sym.n}} - 1)/4$ and "
    "$1 + 3({{sym.n}} - 1)/4$ of the ordered data, interpolating between values.",
    "minitab": "Take the quartiles at positions $({{sym.n}} + 1)/4$ and $3({{sym.n}} + 1)/4$ of "
    "the ordered data, interpolating between values.",
}
UNSORTED_EXPLANATION = "did not put the data in order"
SPREAD_STEPS = (
    Step("range = max(x) - min(x)", Mistake("max(x)", "gave the largest value", "min(x) != 0")),
    Step("iqr = q3 - q1", Mistake("max(x) - min(x)", "gave the range", fades=True)),
    Step("lower_fence = q1 - 1.5 * iqr", Mistake("median - 1.5 * iqr", "started from the median")),
    Step("upper_fence = q3 + 1.5 * iqr", Mistake("median + 1.5 * iqr", "started from the median")),
)
FENCE_RULE = r"the $1.5 \times \mathrm{IQR}$ rule"


def compute_q1_position(rule: str, n: int) -> Fraction:
    """Return the 1-based position of the first quartile among `n` sorted values, by `rule`."""
    position_by_rule = {
        "ti-84": Fraction(n // 2 + 1, 2),
        "tukey": Fraction((n + 1) // 2 + 1, 2),
        "excel": Fraction(n + 3, 4),
        "minitab": Fraction(n + 1, 4),
    }
    return max(position_by_rule[rule], Fraction(1))


def _format_interpolation(position: Fraction, function: str) -> str:
    integer_part, fractional_part = divmod(position, 1)
    below, above = f"{function}(x, {integer_part})", f"{function}(x, {integer_part + 1})"
    if fractional_part == Fraction(1, 2):
        return f"({below} + {above}) / 2"
    return f"{below} + {float(fractional_part)} * ({above} - {below})" if fractional_part else below


def compute_quartile_positions(rule: str, n: int) -> dict[str, Fraction]:
    """Return the 1-based positions of the median, Q1 and Q3 among `n` sorted values."""
    low = compute_q1_position(rule, n)
    return {"median": Fraction(n + 1, 2), "q1": low, "q3": n + 1 - low}


def describe_position(name: str, rule: str, n: int) -> str:
    """Return a sentence for the answer key that gives the position of the statistic `name`."""
    position = float(compute_quartile_positions(rule, n)[name])
    return f"It is at position {position:g} of the {n} values in order."


@cache
def build_order_statistic_steps(rule: str, n: int, *, is_listed: bool = True) -> tuple[Step, ...]:
    """Return the steps for the median, quartiles, range, IQR and fences.

    `is_listed` means that the data are printed unsorted, so failing to sort is a known mistake.
    """
    steps = []
    for name, position in compute_quartile_positions(rule, n).items():
        mistakes = (
            [Mistake(_format_interpolation(position, "item"), UNSORTED_EXPLANATION, fades=True)]
            if is_listed
            else []
        )
        steps.append(
            Step(f"{name} = {_format_interpolation(position, 'ordered')}", *mistakes, written="")
        )
    return (*steps, *SPREAD_STEPS)


def compute_boxplot(name: str, x: Column, rule: str) -> charts.BoxplotSummary:
    """Return the boxplot of `x`, labelled `name`, with quartiles by `rule`."""
    evaluator = Evaluator(FormulaGraph(build_order_statistic_steps(rule, len(x))), {"x": x}, {})
    q1, median, q3, low, high = (
        float(evaluator.get_scalar(quantity))
        for quantity in ("q1", "median", "q3", "lower_fence", "upper_fence")
    )
    ordered = sorted(x.to_floats())
    inside = [value for value in ordered if low <= value <= high]
    outliers = [value for value in ordered if not low <= value <= high]
    return charts.BoxplotSummary(name, (inside[0], q1, median, q3, inside[-1]), outliers)
