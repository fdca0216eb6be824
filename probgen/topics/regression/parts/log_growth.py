"""Parts on exponential data and the line fitted to their logarithms."""

import numpy as np
from msgspec import Struct
from msgspec.structs import asdict

from probgen.engine.content.interpolation import join_sentences
from probgen.engine.content.plot import Axis, Plot
from probgen.engine.formulas.graph import Mistake, Step
from probgen.engine.numeric.exact import Column
from probgen.engine.numeric.random_streams import pick
from probgen.engine.numeric.rounding import Numeral, compute_decimal_places, round_value
from probgen.engine.numeric.special_functions import ln
from probgen.model.document import Math, Row
from probgen.topics.common.base.datasets import BivariateSample
from probgen.topics.regression.model.formulas import create_sample_evaluator
from probgen.topics.regression.model.symbols import format_linear_expression
from probgen.topics.regression.sampling.study import Study


class Growth(Struct, frozen=True):
    """A scenario of exponential growth or decay. Its fields are `growth.*` placeholders.

    Its repr is the key of `sort_by_hash`, so renaming the class or a field changes the sheets.
    """

    story: str
    step: str
    """The unit of time in which x is measured."""
    y: str
    heading: str
    first: tuple[int, int]
    """The range of the initial value of y."""
    rises: bool


GROWTH_SCENARIOS = (
    Growth("duckweed spread over a pond", "day", "number of fronds", "Fronds", (8, 30), True),
    Growth("a video was passed around", "hour", "total number of views", "Views", (20, 60), True),
    Growth(
        "a dye was flushed from a tank",
        "minute",
        "mass of dye left (g)",
        "Dye (g)",
        (600, 950),
        False,
    ),
    Growth(
        "a shop sold off its stock", "week", "number of items left", "Items left", (500, 900), False
    ),
)
POINT_COUNT = 12
RATE_RANGE = (0.2, 0.3)
NOISE_SD = 0.06
STEPS = (
    Step("log_fitted = log_intercept + log_slope * x_log", places=4),
    Step(
        "log_prediction = exp(log_fitted)",
        Mistake("log_fitted", "did not undo the logarithm"),
        Mistake("10**log_fitted", "took a power of 10, not of e"),
        places=0,
    ),
)


def ask_log_transformation(study: Study) -> None:
    """Add optional parts that justify a logarithmic fit and predict from it."""
    q, part_ids = study.q, ("log_reason", "log_prediction")
    first_part = next(
        (part for part in part_ids if q.parts.is_requested(part, default=False)), None
    )
    plots = [_generate_growth_data(study)] if first_part else []
    introduction = (
        "In another study, {{growth.story}}. Here {{sym.x}} is the time in {{growth.step}}s, and "
        "{{sym.y}} is the {{growth.y}}."
    )
    q.written(
        "log_reason",
        join_sentences(
            introduction,
            r"Why fit a line to $\ln {{sym.y}}$, and not to {{sym.y}}? What does that say of "
            "how {{sym.y}} changes?",
        ),
        r"The plot of $\ln {{sym.y}}$ is straight, while the other curves. So the {{growth.y}} "
        "{{growth.changes}} by about the same percentage each {{growth.step}}: it is exponential.",
        [
            "One plot is straight, and the other bends",
            "Exponential, or by a constant factor",
        ],
        exhibit=plots,
        default=False,
    )
    q.number(
        "log_prediction",
        join_sentences(
            introduction if first_part == "log_prediction" else "",
            "The line fitted to the natural logarithms is {{log_line}}. Predict the {{growth.y}} "
            "after {{x_log}} {{growth.step}}s, to the nearest whole number.",
        ),
        exhibit=plots if first_part == "log_prediction" else [],
        default=False,
    )
    q.parts.set_prerequisites("log_reason")


def _generate_growth_data(study: Study) -> Row:
    """Generate exponential data, set the givens, and return plots of y and of ln y."""
    q = study.q
    exam_scenarios = q.identity.shuffle_for_all_versions("growth", GROWTH_SCENARIOS, "exam")
    growth = (
        exam_scenarios[0]
        if q.identity.purpose == "exam"
        else q.identity.shuffle_for_all_versions("growth", exam_scenarios[1:])[0]
    )
    at = pick(q.rng, range(3, POINT_COUNT))
    x = np.array([step for step in range(1, POINT_COUNT + 2) if step != at])
    rate = q.rng.uniform(*RATE_RANGE) * (1 if growth.rises else -1)
    y = np.rint(
        q.rng.uniform(*growth.first)
        * np.exp(rate * (x - 1) + q.rng.normal(0, NOISE_SD, POINT_COUNT))
    )
    xs, ys = (Column(values.astype(np.int64).tolist(), 1) for values in (x, y))
    logs = ys.map(lambda value: round_value(ln(value), 8))
    line = create_sample_evaluator(BivariateSample(xs, logs))
    slope = line.get_scalar("slope")
    q.given(
        log_intercept=Numeral.from_value(line.get_scalar("intercept"), 3),
        log_slope=Numeral.from_value(slope, compute_decimal_places(slope, 3)),
        x_log=at,
        log_x=xs,
        log_y=ys,
    )
    q.formulas(*STEPS)
    symbols = q.symbols
    symbols |= {"x_log": symbols["x"], "log_prediction": symbols["fitted"]}
    symbols |= {"log_intercept": symbols["intercept"], "log_slope": symbols["slope"]}
    symbols["log_fitted"] = rf"\ln {symbols['fitted']}"
    right_side = format_linear_expression(
        q.printed.emit_numeral("log_intercept"), q.printed.emit_numeral("log_slope"), symbols["x"]
    )
    q.words["log_line"] = Math(f"{symbols['log_fitted']} = {right_side}")
    q.words["growth"] = asdict(growth) | {"changes": "grows" if growth.rises else "shrinks"}

    def build_plot(heading: str, y_values: Column) -> Plot:
        x_axis = Axis(growth.step.capitalize(), xs.to_floats(), 7)
        y_axis = Axis(heading, y_values.to_floats(), 5)
        return Plot(x_axis, y_axis, 56, 42).dots(
            zip(xs.to_floats(), y_values.to_floats(), strict=True)
        )

    return Row(
        (
            build_plot(growth.heading, ys).figure(
                f"Scatterplot of the {growth.y} by {growth.step}."
            ),
            build_plot(f"ln({growth.heading.split(' (')[0]})", logs).figure(
                "The same, with its logarithm upwards."
            ),
        )
    )
