"""Generation of small samples, samples with a given shape, and boxplots."""

from typing import Any

import numpy as np
from numpy.random import RandomState

from probgen.engine.builder.question import Question
from probgen.engine.content import charts
from probgen.engine.numeric.exact import Column
from probgen.engine.numeric.random_streams import pick
from probgen.topics.common.base.scenario_kinds import GroupsScenario, MeasurementScenario
from probgen.topics.common.context.dataset_context import DatasetContext
from probgen.topics.common.sampling.samples import generate_deviations
from probgen.topics.common.sampling.value_grid import ValueGrid
from probgen.topics.describing.quartiles import compute_q1_position
from probgen.topics.describing.shapes import SHAPES

OVERSAMPLING_FACTOR = 10
MAX_BOX_SHIFT = 7
"""In grid squares, from the middle of the scenario's range."""
DOTPLOT_POSITION_COUNT, GRID_CELL_COUNT = 24, 36


def generate_summary_statistics_sample(
    context: DatasetContext[MeasurementScenario], rule: str
) -> Column:
    """Return `context.n` values with a unique mode, and an outlier in half of the versions."""
    q, grid, n = context.q, ValueGrid.from_variable(context.scenario.x), context.n
    # A test that follows needs a sample that meets its conditions.
    has_outlier = q.varied("outlier", (True, False))[0] and not q.series.follow_up_options
    integer_part, fractional_part = divmod(float(compute_q1_position(rule, n)) - 1, 1)

    def compute_valid_row_mask(batch: Any) -> Any:
        ordered = np.sort(batch, axis=1)
        q1, q3 = (
            rows[:, int(integer_part)] * (1 - fractional_part)
            + rows[:, int(integer_part) + 1] * fractional_part
            for rows in (ordered, ordered[:, ::-1])
        )
        fence_distance = np.maximum(ordered[:, -1] - q3, q1 - ordered[:, 0]) - 1.5 * (q3 - q1)
        is_suitable = (q3 - q1 > 2) & (fence_distance >= 1 if has_outlier else fence_distance <= -1)
        is_suitable[is_suitable] = _compute_unique_mode_mask(ordered[is_suitable])
        return is_suitable

    offsets = generate_deviations(
        q.rng,
        n,
        grid.manual_calculation_sd,
        is_tidy=context.is_tidy,
        predicate=compute_valid_row_mask,
    )
    max_shift = max(grid.width // 3, 1)
    return grid.to_validated_column(
        offsets + grid.midpoint + pick(q.rng, range(-max_shift, max_shift + 1))
    )


def _compute_unique_mode_mask(batch: Any) -> Any:
    frequencies = (batch[:, :, None] == batch[:, None, :]).sum(axis=2)
    max_frequency = frequencies.max(axis=1)
    return (max_frequency > 1) & (
        (frequencies == max_frequency[:, None]).sum(axis=1) == max_frequency
    )


def choose_target_shape(q: Question) -> str:
    """Return the SHAPES key to generate: "even" if a problem follows, else varied by version."""
    return "even" if q.series.follow_up_options else q.varied("shape", list(SHAPES))[0]


def generate_plot_sample(context: DatasetContext[MeasurementScenario], plot: str) -> Column:
    """Return a sample of the target shape, with a size and resolution that suit `plot`."""
    q, grid = context.q, ValueGrid.from_variable(context.scenario.x)
    n = context.select_sample_size(range(36, 52, 2) if plot == "histogram" else (19, 21, 23, 25))
    # Dots stack only if the values are coarsely rounded.
    unit = (
        round(charts.round_step(grid.width, DOTPLOT_POSITION_COUNT, 1)) if plot == "dotplot" else 1
    )
    width = round(grid.width * q.rng.uniform(0.55, 1))
    max_shift = max(4, grid.width // 4) if plot == "dotplot" else 4
    low = grid.midpoint - width // 2 + pick(q.rng, range(-max_shift, max_shift + 1))
    steps = np.rint(
        (low + width * _generate_normalized_sample(q.rng, choose_target_shape(q), n)) / unit
    ).astype(np.int64)
    return grid.to_validated_column(unit * steps)


def _generate_normalized_sample(rng: RandomState, shape: str, n: int) -> Any:
    """Return `n` values in [0, 1] whose distribution has `shape`.

    They are quantiles of a larger sample, so that the shape is unambiguous.
    """
    beta_parameters = (3.2, 3.2) if shape == "even" else (1.9, 14.0)
    values = np.sort(rng.beta(*beta_parameters, size=n * OVERSAMPLING_FACTOR))[
        OVERSAMPLING_FACTOR // 2 :: OVERSAMPLING_FACTOR
    ]
    values = (values - values[0]) / (values[-1] - values[0])
    return rng.permutation(1 - values if shape == "left" else values)


def generate_boxplots(
    context: DatasetContext[GroupsScenario],
) -> tuple[list[charts.BoxplotSummary], float]:
    """Return two boxplots whose values all lie on grid lines, and the grid's spacing."""
    q, x = context.q, context.scenario.x
    grid = ValueGrid.from_variable(x)
    grid_step = round(charts.round_step(grid.width, GRID_CELL_COUNT, 1))
    # The second is skewed, so that its whiskers differ in length.
    shapes = q.varied("shape", list(SHAPES))[0], pick(q.rng, ("left", "right"))
    outlier_flags = False, q.varied("outlier", (True, False))[0]
    # The medians differ in the scenario's direction.
    first_sign = 1 if context.scenario.direction == "positive" else -1
    centre = grid.midpoint // grid_step + pick(q.rng, range(-MAX_BOX_SHIFT, MAX_BOX_SHIFT + 1))
    medians = [centre + sign * pick(q.rng, (1, 2, 3)) for sign in (first_sign, -first_sign)]
    boxes = []
    for group, shape, has_outlier, median in zip(
        context.groups, shapes, outlier_flags, medians, strict=True
    ):
        positions = _generate_box_positions(q.rng, shape, has_outlier=has_outlier)
        values = [
            grid.step * (grid_step * (median - positions[2] + position)) for position in positions
        ]
        q.require(
            all(map(x.is_within_bounds, values)), "the data must lie within the scenario's bounds"
        )
        float_values = [float(value) for value in values]
        boxes.append(charts.BoxplotSummary(group.label, sorted(float_values[:5]), float_values[5:]))
    q.given(n=2 * context.select_sample_size(range(20, 44, 4)))
    return boxes, grid_step * x.resolution


def _generate_box_positions(rng: RandomState, shape: str, *, has_outlier: bool) -> list[int]:
    """Return a five-number summary, followed by an outlier if `has_outlier`, in grid cells."""
    if shape == "even":
        whisker, half = pick(rng, (3, 4, 5)), pick(rng, (2, 3))
        gaps = [whisker, half, half, whisker]
    else:
        iqr = pick(rng, range(4, 12))
        short_half = pick(rng, range(1, (iqr + 1) // 2))
        gaps = [pick(rng, (1, 2)), short_half, iqr - short_half, pick(rng, (5, 6))]
    positions: list[int] = [0, *np.cumsum(gaps).tolist()]
    if has_outlier:
        positions.append(positions[3] + 3 * (positions[3] - positions[1]) // 2 + 2)
    return [-position for position in positions] if shape == "left" else positions
