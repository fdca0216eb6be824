"""Sharing of one sample across a series of problems."""

from probgen.engine.builder.question import Question
from probgen.engine.formulas.graph import Evaluator, FormulaIdentity, Step
from probgen.engine.numeric.exact import Real
from probgen.engine.numeric.rounding import Numeral, compute_decimal_places
from probgen.model.document import Math
from probgen.topics.regression.model import formulas
from probgen.topics.regression.model.symbols import format_linear_expression

SAMPLE_QUANTITIES = (
    *("x", "y", "n", "k", "sum_x", "sum_y", "sum_x2", "sum_y2", "sum_xy", "x_mean", "y_mean"),
    *("sx", "sy", "sxx", "sxy", "r", "slope", "intercept", "ss_total", "ss_regression"),
    *("ss_residual", "r_squared", "ms_regression", "ms_residual", "s", "se_slope"),
)
"""Quantities shared by all problems. Test statistics depend on a hypothesis, so are not."""
STEPS_FROM_SUMMARIES = (
    Step("sxx = (n - 1) * sx**2"),
    Step("ss_total = (n - 1) * sy**2"),
    Step("sxy = slope * sxx"),
    formulas.REGRESSION_FROM_SUMS,
    Step("ss_residual = s**2 * (n - 2)"),
    formulas.RESIDUAL_BY_SUBTRACTION,
    Step("ss_total = ss_regression + ss_residual"),
)
DIRECTLY_DERIVABLE_FROM = {
    "r": ("r_squared", "ss_regression", "ss_residual"),
    "r_squared": ("r", "ss_regression", "ss_residual"),
    "slope": ("intercept", "direction"),
    "intercept": ("slope",),
}
STAND_IN_SLOPE_FACTORS = ("0.7", "0.75", "0.8", "0.85")
"""All are below 1, since a steeper line could make Syy - b Sxy negative."""
FROM_EARLIER_ANSWERS = (
    FormulaIdentity("slope", "r * sqrt(ss_total / sxx)"),
    FormulaIdentity("ss_regression", "r_squared * ss_total"),
    FormulaIdentity("ss_regression", "r**2 * ss_total"),
)


def inherit_givens(q: Question, previous_evaluator: Evaluator, computed_names: set[str]) -> None:
    """Copy the preceding problem's givens to `q`, with the steps that derive its results."""
    q.given(
        **{
            name: previous_evaluator.givens[name]
            for name in SAMPLE_QUANTITIES
            if name in previous_evaluator.givens
        }
    )
    q.quantities.printed_decimal_places.update(
        (n, decimal_places)
        for n, decimal_places in previous_evaluator.printed_decimal_places.items()
        if n in SAMPLE_QUANTITIES
    )
    known_steps = previous_evaluator.graph.list_derivation_steps(
        previous_evaluator.givens,
        sorted({*computed_names, *q.quantities.printed_decimal_places} & {*SAMPLE_QUANTITIES}),
    )
    q.quantities.set_graph(
        q.evaluator.graph.copy_with_steps(
            *(
                step
                for step in known_steps
                if step.name in SAMPLE_QUANTITIES
                and {*step.formula.inputs} <= {*SAMPLE_QUANTITIES, *q.evaluator.graph.steps}
            )
        )
    )
    add_missing_steps(q)
    q.quantities.identities = (*q.quantities.identities, *FROM_EARLIER_ANSWERS)
    q.series.withheld_names = {
        name
        for computed_name in computed_names
        for name in DIRECTLY_DERIVABLE_FROM.get(computed_name, ())
    }


def add_missing_steps(q: Question) -> None:
    """Add steps that derive otherwise unreachable quantities from summary statistics."""
    for step in STEPS_FROM_SUMMARIES:
        extended_evaluator = Evaluator(
            q.evaluator.graph.copy_with_steps(step), q.evaluator.givens, {}
        )
        if not q.evaluator.can_compute(step.name) and extended_evaluator.can_compute(step.name):
            q.quantities.set_graph(extended_evaluator.graph)


def generate_substitute_line(q: Question) -> str:
    """Set a substitute for the fitted line, and return the sentence that offers it to students."""
    scaled_slope = q["slope"] * Real.of(q.varied("tilt", STAND_IN_SLOPE_FACTORS)[0])
    slope = Numeral.from_value_trimmed(
        Numeral.from_value(scaled_slope, compute_decimal_places(scaled_slope, 2)).value, 12
    )
    centre = q["x_mean"] if q.evaluator.can_compute("x_mean") else Real.of(0)
    exact_intercept = q["intercept"] + (q["slope"] - slope.value) * centre
    intercept = Numeral.from_value(
        exact_intercept if centre else exact_intercept * Real.of("0.9"),
        compute_decimal_places(exact_intercept, 3),
    )
    q.require(intercept.value != q["intercept"], "the stand-in line must not be the fitted one")
    q.series.substitute_values = {"slope": slope, "intercept": intercept}
    right_side = format_linear_expression(intercept, slope, q.symbols["x"])
    q.words["stand_in"] = Math(f"{q.symbols['line']} = {right_side}")
    return "If you could not find the line, use {{stand_in}} from here on. It is not the answer."
