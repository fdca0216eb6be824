"""Data for one sample or for paired samples: generated, loaded or inherited."""

from collections.abc import Sequence
from math import ceil, log10, sqrt
from typing import Any

import numpy as np

from probgen.engine.builder.quantities import ConstraintError
from probgen.engine.numeric.exact import Column, Real
from probgen.engine.numeric.random_streams import pick
from probgen.engine.numeric.rounding import Numeral
from probgen.errors import ErrorCode, ProbgenError
from probgen.topics.common.base.datasets import CaseDataset
from probgen.topics.common.base.scenario_kinds import PairedScenario, ScenarioGroup
from probgen.topics.common.base.variables import create_common_heading, create_generic_variable
from probgen.topics.common.context.dataset_context import DatasetContext
from probgen.topics.common.inference.procedure import NORMAL_DF, InferenceProcedure
from probgen.topics.common.sampling.measurements import replace_data_with_summary
from probgen.topics.common.sampling.samples import (
    generate_deviations,
    is_approximately_normal,
    shift_to_mean,
)
from probgen.topics.common.sampling.value_grid import ValueGrid
from probgen.topics.means.one_sample import MIN_SD_DISTANCE

# A t table has a row for each of these, so it agrees with software.
SQUARE_SIZES, OTHER_SIZES = (9, 16, 25, 81), (*range(12, 32), 41, 51, 61)
MAX_MEAN_DECIMAL_PLACES = 2
"""Students may round a mean with more decimal places, which widens the accepted range of z."""
MIN_SE_STEPS = 0.8
"""Below this standard error, a whole mean may miss every p-value of an outcome."""
DIFFERENCE_SDS = (3, 4, 5, 6)
"""In resolution steps: much smaller than the SD between pairs, so that pairing matters."""


def get_endpoint_decimal_places(context: DatasetContext[Any]) -> int:
    """Return the decimal places of interval endpoints: 2, or 3 if the resolution is below 1.

    This precision distinguishes a t interval from a z interval.
    """
    return 2 if context.scenario.x.resolution >= 1 else 3


def set_sample_givens(procedure: InferenceProcedure, sigma: bool | float) -> None:
    """Set the sample and the null mean as givens."""
    q = procedure.q
    context = procedure.context
    grid = ValueGrid.from_variable(procedure.context.scenario.x)
    null = procedure.get_null_value()
    if context.case_rows:
        q.given(x=context.case_rows.numbers[0], n=len(context.case_rows.cases))
        if procedure.given != "data":
            replace_data_with_summary(context, "mean", "sd")
    elif context.has_root_givens("x"):
        context.inherit_givens("n", "x")
    elif context.series_root:
        context.inherit_givens("n", "mean")
        if not sigma:
            context.inherit_givens("sd")
    if sigma:
        _set_sigma(procedure, grid, sigma)
    if procedure.has_test and null is not None:
        q.given(null=Numeral.from_value_trimmed(Real.of(null), 9))
    if not (context.case_rows or context.series_root):
        _generate_sample_givens(procedure, grid)
    elif procedure.has_test and null is None:
        gap = _generate_target_statistic(procedure, int(q["n"])) * float(q["se"])
        q.given(null=grid.to_numeral((float(q["mean"]) - gap) / grid.variable.resolution))


def _set_sigma(procedure: InferenceProcedure, grid: ValueGrid, sigma: bool | float) -> None:
    q, context = procedure.q, procedure.context
    if sigma is not True:
        q.given(sigma=sigma)
    elif context.has_root_givens("sigma"):
        context.inherit_givens("sigma")
    elif context.is_user_data:
        raise ProbgenError(
            "with your own data, sigma is a number. Give the population's SD.",
            ErrorCode.INVALID_VALUE,
        )
    elif context.series_root and q.evaluator.can_compute("sd"):
        q.given(sigma=grid.to_numeral(max(float(q["sd"]) / grid.variable.resolution, 1) + 1))
    elif procedure.given == "data":
        q.given(sigma=grid.to_numeral(grid.manual_calculation_sd))
    else:
        q.given(sigma=_generate_sd(procedure, grid, is_whole=True))


def _generate_sd(procedure: InferenceProcedure, grid: ValueGrid, *, is_whole: bool) -> Numeral:
    """Return a random SD, and require it to differ from 1, which equals its own square root."""
    sd = grid.generate_sd(procedure.q.rng, is_tidy=is_whole)
    procedure.q.require(abs(sd.value - 1) > MIN_SD_DISTANCE, "the SD must not be 1")
    return sd


def _generate_target_statistic(procedure: InferenceProcedure, n: int) -> float:
    return procedure.generate_target_statistic(
        NORMAL_DF if procedure.statistic == "z" else n - 1, allow_either_sign=True
    )


def _choose_sample_size(procedure: InferenceProcedure) -> int:
    context = procedure.context
    if procedure.given == "data":
        return context.n
    return context.select_sample_size(SQUARE_SIZES if context.is_tidy else OTHER_SIZES)


def _generate_sample_givens(procedure: InferenceProcedure, grid: ValueGrid) -> None:
    q, step = procedure.q, grid.variable.resolution
    null = (
        float(q["null"]) / step
        if "null" in q.evaluator.givens
        else grid.generate_central_value(q.rng, 5)
    )
    if procedure.has_test and "null" not in q.evaluator.givens:
        q.given(null=grid.to_numeral(null))
    q.given(n=(n := _choose_sample_size(procedure)))
    effect_size = _generate_target_statistic(procedure, n) / sqrt(n)
    sigma = float(q["sigma"]) / step if procedure.statistic == "z" else 0
    if procedure.given == "data":
        q.given(x=_generate_column(procedure, grid, null, effect_size, sigma))
        return
    if not sigma:
        q.given(sd=_generate_sd(procedure, grid, is_whole=False))
    # A small user-set sigma needs a mean with more decimals to reach the target statistic.
    extra_decimal_places = max(1, ceil(log10(sqrt(n) / sigma))) if sigma else 1
    if extra_decimal_places > max(1, MAX_MEAN_DECIMAL_PLACES - grid.decimal_places):
        raise _create_small_sigma_error(procedure)
    q.given(
        mean=grid.to_numeral(
            null + effect_size * (sigma or float(q["sd"]) / step), extra_decimal_places
        )
    )
    _require_within_bounds(procedure, [q["mean"]])


def _generate_column(
    procedure: InferenceProcedure, grid: ValueGrid, null: float, effect_size: float, sigma: float
) -> Column:
    """Return data whose mean is `effect_size` SDs from `null`.

    `null` and `sigma` are in steps of the resolution. `sigma` is 0 if it is not known.
    """
    q, n = procedure.q, int(procedure.q["n"])
    if 0 < sigma < 1:
        raise _create_small_sigma_error(procedure)
    sd = max(sigma, 2) if sigma else grid.manual_calculation_sd
    row = generate_deviations(q.rng, n, sd, is_tidy=procedure.context.is_tidy)
    is_grid_coarse = 0 < sigma < MIN_SE_STEPS * sqrt(n)
    row = shift_to_mean(
        row, null + effect_size * (sigma or row.std(ddof=1)), allows_fraction=is_grid_coarse
    )
    _require_within_bounds(procedure, [grid.step * int(end) for end in (row.min(), row.max())])
    if procedure.get_null_value() is None:
        return grid.to_validated_column(row)
    # An explicit null determines the digit count, regardless of the scenario's range.
    return Column.of([grid.step * int(value) for value in row])


def _create_small_sigma_error(procedure: InferenceProcedure) -> ProbgenError:
    return ProbgenError(
        "sigma = {sigma:g} is too small for this scenario's data, which are recorded to the "
        "nearest {resolution:g}. Raise sigma, or set it to true.",
        ErrorCode.INVALID_VALUE,
        sigma=float(procedure.q["sigma"]),
        resolution=procedure.context.scenario.x.resolution,
    )


def _require_within_bounds(procedure: InferenceProcedure, values: Sequence[Real]) -> None:
    q, x = procedure.q, procedure.context.scenario.x
    if all(map(x.is_within_bounds, values)):
        return
    names = [
        name
        for name in ("null", "sigma")
        if name in q.settings.explicit_options and name in q.evaluator.givens
    ]
    settings = " and ".join(f"{name} = {float(q[name]):g}" for name in names)
    bounds = f"the data must lie within the scenario's bounds, {x.bounds[0]:g} to {x.bounds[1]:g}"
    raise ConstraintError(f"with {settings}, {bounds}" if settings else bounds)


def create_generic_paired_scenario(dataset: CaseDataset) -> PairedScenario:
    """Return a generic paired scenario for the two columns of `dataset`."""
    first, second = (ScenarioGroup(label=name, name=f"in “{name}”") for name in dataset.headings)
    return PairedScenario(
        x=create_generic_variable(create_common_heading(dataset.headings)),
        direction="positive",
        first=first,
        second=second,
        pairing="each row holds two values that belong together",
        **DatasetContext.GENERIC_SCENARIO_FIELDS,
    )


def set_paired_givens(procedure: InferenceProcedure) -> None:
    """Set paired data, or the summary of their differences, as givens."""
    q, context = procedure.q, procedure.context
    if dataset := context.case_rows:
        q.given(x1=dataset.numbers[0], x2=dataset.numbers[1], n=len(dataset.cases))
        if procedure.given != "data":
            replace_data_with_summary(context, "mean", "sd")
    elif context.series_root:
        context.inherit_givens(
            "n", *(["x1", "x2"] if context.has_root_givens("x1") else ["mean", "sd"])
        )
    else:
        _generate_paired_givens(procedure)
    q.given(null=0)


def _generate_paired_givens(procedure: InferenceProcedure) -> None:
    q, context, n = procedure.q, procedure.context, _choose_sample_size(procedure)
    grid, difference_sd = ValueGrid.from_variable(context.scenario.x), pick(q.rng, DIFFERENCE_SDS)
    effect_size = procedure.generate_target_statistic(n - 1) / sqrt(n)
    if procedure.given == "data":
        differences = generate_deviations(q.rng, n, difference_sd, is_tidy=context.is_tidy)
        differences = shift_to_mean(
            differences, effect_size * differences.std(ddof=1), allows_fraction=n % 5 == 0
        )
        q.require(
            bool(is_approximately_normal(differences)),
            "the differences must have no outlier or strong skew",
        )
        noisy = q.rng.normal(grid.midpoint - differences.mean() / 2, grid.typical_sd * 0.8, n)
        second = np.rint(noisy).astype(np.int64)
        q.given(
            x1=grid.to_validated_column(second + differences),
            x2=grid.to_validated_column(second),
            n=n,
        )
    else:
        steps = round(max(difference_sd, grid.typical_sd * q.rng.uniform(0.4, 0.8)), 1)
        sd = grid.to_numeral(steps, 1)
        q.given(
            n=n,
            sd=sd,
            mean=grid.to_numeral(effect_size * float(sd.value) / grid.variable.resolution, 1),
        )
    q.require(q["mean"] != 0, "the mean difference must not be 0")
