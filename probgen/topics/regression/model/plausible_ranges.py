"""The plausible range of each quantity, used to reject implausible distractors."""

from math import inf

from probgen.engine.solutions.distractors import Limits
from probgen.topics.common.base.datasets import BivariateSample
from probgen.topics.regression.model.scenario import RegressionScenario

_PROPORTIONS = "r_squared adj_r_squared read_adj_r_squared p probability leverage"
_NON_NEGATIVE_QUANTITIES = (
    "sxx sx sy ss_total ss_regression ss_residual ms_regression ms_residual s read_s se_slope "
    "se_intercept slope_sd f f_critical t_star sse_a sse_b mean_margin prediction_margin "
    "other_ms_residual log_prediction"
)
_RESPONSE_QUANTITIES = (
    "prediction converted_prediction y_recovered true_mean mean_low mean_high prediction_low "
    "prediction_high"
)
GENERAL_RANGES: dict[str, Limits] = {
    **dict.fromkeys(_PROPORTIONS.split(), (0, 1)),
    **dict.fromkeys(_NON_NEGATIVE_QUANTITIES.split(), (0, inf)),
    **dict.fromkeys(("df", "df_regression", "df_residual", "df_total"), (1, inf)),
    "r": (-1, 1),
}


def compute_plausible_ranges(
    scenario: RegressionScenario, sample: BivariateSample
) -> dict[str, Limits]:
    """Return each quantity's plausible range for `sample`, by name.

    A mean lies within the data's range. A prediction may exceed the range of y by its width.
    """
    x_range, y_range = (
        (float(column.min()), float(column.max())) for column in (sample.x, sample.y)
    )
    span, (min_y, max_y) = y_range[1] - y_range[0], scenario.y.bounds
    response_range = max(y_range[0] - span, min_y), min(y_range[1] + span, max_y)
    return (
        GENERAL_RANGES
        | dict.fromkeys(_RESPONSE_QUANTITIES.split(), response_range)
        | {"x_mean": x_range, "y_mean": y_range}
    )
