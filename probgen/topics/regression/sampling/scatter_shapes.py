"""Generation of samples that are linear, curved, or linear with one outlier."""

from typing import Literal

from probgen.engine.numeric.exact import Column
from probgen.engine.numeric.rounding import (
    compute_decimal_places,
    find_exact_decimal_places,
    format_fixed,
    round_value,
)
from probgen.model.document import to_unicode_minus
from probgen.topics.common.base.datasets import BivariateSample
from probgen.topics.regression.model import formulas
from probgen.topics.regression.sampling.residual_patterns import generate_patterned_sample
from probgen.topics.regression.sampling.samples import FloatRange
from probgen.topics.regression.sampling.study import Study

OUTLIER_DISTANCE = 7
"""The outlier's distance from the line, in standard deviations of the other residuals."""
MONOTONIC_CURVE_R_RANGE = (0.925, 0.935)
"""The range of r for a curved sample. With a lower r, the curve is not monotonic."""
ScatterForm = Literal["linear", "curved", "outlier"]


def generate_sample_with_form(
    study: Study, form: ScatterForm, r_range: FloatRange
) -> BivariateSample:
    """Return a sample of the given `form`. An outlier is the last row."""
    rng, scenario = study.q.rng, study.scenario
    if form == "curved":
        return generate_patterned_sample(rng, scenario, study.n, "curved", MONOTONIC_CURVE_R_RANGE)
    if form == "linear":
        return generate_patterned_sample(rng, scenario, study.n, "sound", r_range)
    base_sample = generate_patterned_sample(rng, scenario, study.n - 1, "sound", (0.93, 0.96))
    evaluator, row = formulas.create_sample_evaluator(base_sample), int(rng.randint(study.n - 1))
    # Shift towards the mean of y, so that the outlier leaves the trend but not the range.
    fitted = evaluator.get_column("fitted")[row]
    sign = 1 if fitted < evaluator.get_scalar("y_mean") else -1
    outlier_y = round_value(
        fitted + evaluator.get_scalar("s") * (OUTLIER_DISTANCE * sign),
        find_exact_decimal_places(base_sample.y, 6) or 0,
    )
    study.q.require(
        study.y.is_within_bounds(outlier_y), "the outlier must be within the bounds of y"
    )
    return BivariateSample(
        Column.of([*base_sample.x, base_sample.x[row]]), Column.of([*base_sample.y, outlier_y])
    )


def format_outlier_coordinates(study: Study) -> str:
    """Return the rounded coordinates of the sample's last point as "(x, y)"."""
    x, y = (
        to_unicode_minus(
            format_fixed(column[-1], max(compute_decimal_places(column.max() - column.min(), 2), 0))
        )
        for column in (study.sample.x, study.sample.y)
    )
    return f"({x}, {y})"
