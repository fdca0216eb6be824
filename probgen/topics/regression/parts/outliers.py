"""Samples, diagnostic formulas and a part for one outlying or high-leverage point."""

from typing import Literal

import numpy as np
from msgspec.structs import replace

from probgen.engine.builder.part_drafts import Option
from probgen.engine.formulas.graph import Mistake, Step
from probgen.engine.numeric.random_streams import shuffle_items
from probgen.engine.numeric.rounding import Numeral, compute_decimal_places
from probgen.model.document import Figure
from probgen.topics.common.base.datasets import BivariateSample
from probgen.topics.regression.model import formulas
from probgen.topics.regression.parts import exhibits
from probgen.topics.regression.sampling.samples import (
    generate_x_rows,
    get_xy_grids,
    orthonormalize_noise,
)
from probgen.topics.regression.sampling.study import Study

UnusualPointKind = Literal["outlier", "leverage", "influential", "reversing"]
DEFAULT_KINDS: tuple[UnusualPointKind, ...] = ("outlier", "leverage", "influential")
ResidualDivisor = Literal["leverage", "s", "sd"]
_REVERSED_SUBTRACTION = Mistake("-std_resid", "took predicted minus observed")
DIVISORS: dict[ResidualDivisor, tuple[str, list[Step]]] = {
    "leverage": (r"{{sym.s}} \sqrt{1 - {{sym.leverage}} }", []),
    "s": ("{{sym.s}}", [Step("std_resid = residual / s", _REVERSED_SUBTRACTION)]),
    "sd": (
        r"{{sym.s}} \sqrt{({{sym.n}} - 2)/({{sym.n}} - 1)}",
        [Step("std_resid = residual / (s * sqrt((n - 2) / (n - 1)))", _REVERSED_SUBTRACTION)],
    ),
}
STEPS = (
    Step("leverage_limit = 6 / n", places=3),
    Step(
        "slope_without = sxy_without / sxx_without",
        Mistake("sxx_without / sxy_without", "turned the fraction upside down"),
    ),
    Step("slope_shift = abs(slope_without - slope) / abs(slope)"),
)
KIND_CONSTRAINTS: dict[UnusualPointKind, str] = {
    "outlier": "abs(std_resid) > 2.25 and leverage < 3 / n and slope_shift < 0.1",
    "leverage": "0.2 < abs(std_resid) < 1.3 and leverage > 7 / n and 0.01 < slope_shift < 0.1",
    "influential": "leverage > 7 / n and slope_shift > 0.4",
    "reversing": "leverage > 7 / n and slope * slope_without < 0 and slope_shift < 5",
}


def _generate_sample(study: Study, n: int, kind: UnusualPointKind) -> BivariateSample:
    """Return a sample of `n` points whose last row is an unusual point of `kind`."""
    rng = study.q.rng
    x_grid, y_grid = get_xy_grids(study.scenario)
    x_span = x_grid.width if kind == "outlier" else max(4, round(x_grid.width * 0.36))
    other_x = generate_x_rows(rng, replace(x_grid, high=x_grid.low + x_span), n - 1)[0]
    # Near the middle, but far enough from it that its leverage is more than 1/n.
    x_offset = rng.choice([-1, 1]) * max(2, round(x_grid.width * 0.11))
    unusual_x = round(other_x.mean()) + x_offset if kind == "outlier" else x_grid.high
    x, sign = np.append(other_x, unusual_x), 1 if study.scenario.direction == "positive" else -1
    slope = sign * rng.uniform(0.55, 0.75) * y_grid.width / x_grid.width
    if kind == "reversing":
        slope *= 0.8
    sigma = y_grid.width * (0.045 if kind == "outlier" else 0.03)
    noise = (
        sigma
        * np.sqrt(n)
        * orthonormalize_noise(rng.standard_normal(n - 1), other_x - other_x.mean())
    )
    unusual_error = {
        "outlier": rng.choice([-1, 1]) * rng.uniform(5.5, 7) * sigma,
        "leverage": rng.choice([-1, 1]) * rng.uniform(0.6, 1.4) * sigma,
        "influential": -slope * (unusual_x - other_x.mean()) * rng.uniform(0.65, 0.85),
        "reversing": -slope * (unusual_x - other_x.mean()) * rng.uniform(1.9, 2.2),
    }[kind]
    y_steps = np.rint(slope * x + np.append(noise, unusual_error)).astype(np.int64)
    for row in range(1, n):
        # Separate coincident points, so that all n are visible.
        occupied = set(y_steps[:row][x[:row] == x[row]].tolist())
        y_steps[row] += next(
            shift
            for gap in range(n)
            for shift in (gap, -gap)
            if y_steps[row] + shift not in occupied
        )
    return BivariateSample(x_grid.to_column(x), y_grid.shift_into_range(rng, y_steps))


def generate_unusual_point_data(
    study: Study, n: int, kind: UnusualPointKind, divisor: ResidualDivisor
) -> None:
    """Generate a sample with an unusual point, and set its summary as the givens."""
    q, sample = study.q, study.set_sample(_generate_sample(study, n, kind))
    reduced_fit = formulas.create_sample_evaluator(
        BivariateSample(sample.x.select_rows(range(n - 1)), sample.y.select_rows(range(n - 1)))
    )
    sums = {name: reduced_fit.get_scalar(name) for name in ("sxx", "sxy")}
    study.summarise(
        *("slope", "intercept", "x_mean", "sxx", "s"),
        x_observed=sample.x[-1],
        y_observed=sample.y[-1],
        **{
            f"{name}_without": Numeral.from_value(v, compute_decimal_places(v, 3, 2))
            for name, v in sums.items()
        },
    )
    q.given(sample_x=sample.x, sample_y=sample.y)
    q.metadata.facts["standardize"] = divisor
    q.formulas(*STEPS, *DIVISORS[divisor][1])
    q.symbols |= {f"{name}_without": q.symbols[name] for name in sums}
    q.symbols |= {"slope_without": r"\text{new slope}", "slope_shift": r"\text{change}"}
    q.require(KIND_CONSTRAINTS[kind], f'the point must clearly be of the kind "{kind}"')
    q.require("abs(abs(slope) - 1) > 0.03 and abs(intercept) > 0.1", "the line must not be trivial")
    if kind == "reversing":
        q.require(
            "abs(abs(std_resid) - 2) > 0.15", "the standardized residual must not be close to 2"
        )
    if kind == "influential":
        # Without the leverage correction, an influential point has a small residual.
        constraint = "abs(std_resid) > 2.25" if divisor == "leverage" else "abs(std_resid) < 1.85"
        q.require(constraint, "the standardized residual must not be close to 2")


def ask_outlier_identification(study: Study, n: int) -> None:
    """Add an optional part that identifies the outlier among four numbered points."""
    q = study.q
    rows = shuffle_items(q.rng, (n - 1, 0, n // 4, n - 2))

    def render_labelled_plot() -> Figure:
        sample = _generate_sample(study, n, "outlier")
        pairs = list(zip(sample.x.to_floats(), sample.y.to_floats(), strict=True))
        plot = exhibits.create_unlabelled_plot(sample.x.to_floats(), sample.y.to_floats(), 80).dots(
            pairs
        )
        for number, row in enumerate(rows, 1):
            plot.dots([pairs[row]], ring=True).label(pairs[row], str(number))
        return plot.figure("A scatterplot with four of its points numbered.")

    options = [
        Option(
            f"Point {number}", row == n - 1, "It lies far from the trend." if row == n - 1 else ""
        )
        for number, row in enumerate(rows, 1)
    ]
    prompt = "This plot shows another sample. Which numbered point is a regression outlier?"
    q.choice("spot", prompt, options, shuffle=False, exhibit=[render_labelled_plot], default=False)
