"""Generation of a scenario's sample, in integer steps of each variable's resolution.

A tidy sample is derived from a line whose coefficients have at most two decimal places. Two
responses are solved for, and the rest are random, so that the least-squares fit equals that line.
"""

from functools import cache
from math import ceil, floor

import numpy as np
from numpy.random import RandomState

from probgen.engine.builder.quantities import ConstraintError
from probgen.engine.numeric.exact import Real
from probgen.engine.numeric.random_streams import pick
from probgen.engine.numeric.rounding import is_exactly_representable
from probgen.topics.common.base.datasets import BivariateSample
from probgen.topics.common.sampling.arrays import BoolArray, FloatArray, StepArray
from probgen.topics.common.sampling.value_grid import ValueGrid
from probgen.topics.regression.model.scenario import RegressionScenario

FloatRange = tuple[float, float]

RELATIVE_SLOPE_RANGE = (0.5, 0.85)
"""The fraction of the range of y that a perfect fit spans over the range of x."""
BATCH_CELL_COUNT = 1200
MIN_SLOPE_COUNT = 6
MAX_ATTEMPTS = 4


def get_xy_grids(scenario: RegressionScenario) -> tuple[ValueGrid, ValueGrid]:
    """Return the grids of x and y, which lie inside the ranges of `scenario`."""
    return (
        ValueGrid.from_variable(scenario.x, round_inward=True),
        ValueGrid.from_variable(scenario.y, round_inward=True),
    )


def generate_x_rows(
    rng: RandomState, grid: ValueGrid, n: int, row_count: int = 1, is_tidy: bool = False
) -> StepArray:
    """Return rows of sorted x values that cover most of `grid`.

    If `is_tidy`, each row's mean lies on the grid.
    """
    if grid.width < 4:
        raise ConstraintError(
            "the scenario's range of x must hold at least 5 steps of its resolution"
        )
    coverage = rng.uniform(0.8, 1, (row_count, 1))
    start = (1 - coverage) * rng.uniform(0, grid.low != 0, (row_count, 1))
    fractions = np.clip((np.arange(n) + rng.uniform(-0.9, 0.9, (row_count, n))) / (n - 1), 0, 1)
    x = np.sort(np.rint((start + coverage * fractions) * grid.width).astype(np.int64)) + grid.low
    if grid.low == 0:
        # Every version then includes x = 0, so its intercept is interpretable.
        x[:, 0] = 0
    if is_tidy:
        x -= np.arange(n)[::-1] < x.sum(axis=1, keepdims=True) % n
        x.sort()
    is_usable = x[:, 0] >= grid.low
    if row_count > 1 and n * n <= 3 * grid.width:
        is_usable &= (np.diff(x) > 0).all(axis=1)
    return np.asarray(x[is_usable])


def compute_slope_range(scenario: RegressionScenario, n: int, r_range: FloatRange) -> FloatRange:
    """Return the range of |slope|, in steps of y per step of x.

    A weaker correlation has smaller slopes, so that its residuals fit in the range of y.
    """
    x_grid, y_grid = get_xy_grids(scenario)
    scale = sum(r_range) / 2 * y_grid.width / max(x_grid.width, 1)
    if n > 40:
        scale *= 0.8
    return RELATIVE_SLOPE_RANGE[0] * scale, RELATIVE_SLOPE_RANGE[1] * scale


@cache
def list_tidy_slopes(scenario: RegressionScenario, n: int, r_range: FloatRange) -> list[Real]:
    """Return candidate slopes, with the fewest decimal places that give MIN_SLOPE_COUNT values."""
    per_step = scenario.y.resolution / scenario.x.resolution
    low, high = (end * per_step for end in compute_slope_range(scenario, n, r_range))
    for hundredths in (*(10**power for power in range(9, 1, -1)), 10, 5, 1):
        multiples = range(ceil(low * 100 / hundredths), floor(high * 100 / hundredths) + 1)
        coarser_step = {10: 100, 5: 10, 1: 10}.get(hundredths)
        slopes = [
            multiple * hundredths
            for multiple in multiples[:200]
            if multiple * hundredths not in (0, 100)
            and (multiple * hundredths) % (coarser_step or 1e12)
        ]
        if len(slopes) >= MIN_SLOPE_COUNT:
            break
    if not slopes:
        raise ConstraintError(
            "a tidy slope must end within two decimals, but the scenario's is too small"
        )
    return [
        Real.of(slope) / (100 if scenario.direction == "positive" else -100) for slope in slopes
    ]


def orthonormalize_noise(noise: FloatArray, dx: StepArray | FloatArray) -> FloatArray:
    """Return each row of `noise`, centered, orthogonalized to `dx` and scaled to unit length."""
    noise = noise - noise.mean(axis=-1, keepdims=True)
    noise = noise - dx * (noise * dx).sum(axis=-1, keepdims=True) / (dx * dx).sum()
    return np.asarray(noise / np.sqrt((noise * noise).sum(axis=-1, keepdims=True)))


def _is_r_in_range(
    dx: StepArray | FloatArray, y_steps: StepArray, r_range: FloatRange, sign: int
) -> BoolArray:
    dy = y_steps - y_steps.mean(axis=1, keepdims=True)
    r = sign * (dy * dx).sum(axis=1) / np.sqrt((dx * dx).sum() * (dy * dy).sum(axis=1) + 1e-9)
    return np.asarray((r_range[0] <= r) & (r <= r_range[1]))


def _is_perfect_square(values: StepArray) -> BoolArray:
    return np.asarray(np.rint(np.sqrt(np.abs(values))).astype(np.int64) ** 2 == values)


def _generate_tidy_deviations(
    rng: RandomState, dx: StepArray, sxy: int, r_range: FloatRange, row_count: int
) -> StepArray:
    """Return rows of integer y deviations with sum 0 and dot product `sxy` with `dx`."""
    n, sxx = len(dx), int((dx * dx).sum())
    r = rng.uniform(*r_range, (row_count, 1))
    error_norm = abs(sxy) / np.sqrt(sxx) * np.sqrt(1 / r**2 - 1)
    noise = orthonormalize_noise(rng.standard_normal((row_count, n)), dx)
    dy = np.rint(sxy / sxx * dx + error_norm * noise).astype(np.int64)

    left, right = rng.randint(0, n // 2, row_count), rng.randint(n - n // 2, n, row_count)
    gap = np.maximum(dx[right] - dx[left], 1)
    sum_deficit, sxy_deficit = -dy.sum(axis=1), sxy - (dy * dx).sum(axis=1)
    right_shift = (sxy_deficit - dx[left] * sum_deficit) // gap
    left_shift = sum_deficit - right_shift
    dy[np.arange(row_count), right] += right_shift
    dy[np.arange(row_count), left] += left_shift

    # A large shift would create an outlier.
    is_small_shift = (
        np.maximum(abs(left_shift), abs(right_shift)) <= 1 + error_norm[:, 0] / np.sqrt(n) / 2
    )
    is_solved = (dy * dx).sum(axis=1) == sxy
    return np.asarray(
        dy[is_small_shift & is_solved & _is_r_in_range(dx, dy, r_range, np.sign(sxy))]
    )


def generate_tidy_sample(
    rng: RandomState,
    scenario: RegressionScenario,
    n: int,
    r_range: FloatRange,
    rational: bool = False,
) -> BivariateSample:
    """Return a sample with both means on the grid and coefficients of at most two decimals.

    With `rational`, Sxx and the residual mean square are also perfect squares.
    """
    x_grid, y_grid = get_xy_grids(scenario)
    slope = pick(rng, list_tidy_slopes(scenario, n, r_range))
    rise, run = (slope * x_grid.step / y_grid.step).as_integer_ratio()
    row_count = max(BATCH_CELL_COUNT // n, 40) * (4 if rational else 1)
    for _ in range(MAX_ATTEMPTS):
        xs = generate_x_rows(rng, x_grid, n, row_count, is_tidy=True)
        deviations = xs - xs.sum(axis=1, keepdims=True) // n
        squares = (deviations * deviations).sum(axis=1)
        is_usable = (
            (squares % run == 0) & (squares > 0) & (_is_perfect_square(squares) | (not rational))
        )
        for row in np.flatnonzero(is_usable)[:MAX_ATTEMPTS]:
            x, dx, sxy = x_grid.to_column(xs[row]), deviations[row], int(squares[row]) // run * rise
            if not is_exactly_representable(slope * x.sum() / n, 2):
                continue
            dy = _generate_tidy_deviations(rng, dx, sxy, r_range, row_count)
            if rational:
                scaled_sse = (dy * dy).sum(axis=1) * run - rise * sxy
                mse, remainder = np.divmod(scaled_sse * 100, run * (n - 2))
                dy = dy[(remainder == 0) & _is_perfect_square(mse)]
            if len(dy):
                return BivariateSample(x, y_grid.shift_into_range(rng, dy[0]))
    requirement = "a tidy line and a rational s" if rational else "a tidy line"
    raise ConstraintError(
        f'n = {n} points of this scenario must have {requirement} (or numbers = "realistic")'
    )


def generate_realistic_sample(
    rng: RandomState, scenario: RegressionScenario, n: int, r_range: FloatRange
) -> BivariateSample:
    """Return a sample from a line with normal errors, rounded to the grid."""
    x_grid, y_grid = get_xy_grids(scenario)
    sign = 1 if scenario.direction == "positive" else -1
    row_count = max(BATCH_CELL_COUNT // n // 2, 12)
    for x in generate_x_rows(rng, x_grid, n, row_count)[:MAX_ATTEMPTS]:
        dx, r = x - x.mean(), rng.uniform(*r_range)
        slope = sign * rng.uniform(*compute_slope_range(scenario, n, r_range))
        sigma = abs(slope) * dx.std() * np.sqrt(1 / r**2 - 1)
        y_steps = np.rint(slope * dx + rng.normal(0, sigma, (row_count, n))).astype(np.int64)
        for dy in y_steps[_is_r_in_range(dx, y_steps, r_range, sign)]:
            return BivariateSample(x_grid.to_column(x), y_grid.shift_into_range(rng, dy))
    raise ConstraintError(
        f"the correlation must be from {r_range[0]:.2f} to {r_range[1]:.2f} in size"
    )
