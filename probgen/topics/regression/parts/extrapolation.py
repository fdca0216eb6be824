"""The part in which extrapolation predicts a value outside the bounds of y."""

from math import isfinite

from probgen.engine.builder.problem_type import Options
from probgen.engine.builder.quantities import ConstraintError
from probgen.engine.content.interpolation import join_sentences
from probgen.engine.formulas.graph import Step
from probgen.engine.numeric.exact import Real
from probgen.errors import ErrorCode, PartId, ProbgenError
from probgen.topics.common.base.omitted_parts import report_omitted_part
from probgen.topics.common.base.option_protocols import HasHypothesisTest, HasSampleSize
from probgen.topics.regression.model.scenario import RegressionScenario
from probgen.topics.regression.sampling import samples
from probgen.topics.regression.sampling.options import HasStrength, get_tail_count
from probgen.topics.regression.sampling.strength import R_RANGES, Strength
from probgen.topics.regression.sampling.study import Study, round_to_step
from probgen.topics.regression.sampling.x_values import (
    get_x_resolution,
)

NO_CROSSING_MESSAGE = (
    'the part "impossible" needs a scenario whose line leaves the bounds of y at a possible x'
)
STEEP_SLOPE_QUANTILE = 0.7
EXPLANATIONS = {
    "above": "It predicts {{far_prediction|y.amount}}, but the {{y.name}} cannot be above "
    "{{y_bound|y.amount}}.",
    "below": "It predicts {{far_prediction|y.amount}}, but the {{y.name}} cannot be below "
    "{{y_bound|y.amount}}.",
    "negative": "It predicts {{far_prediction|y.amount}}, but the {{y.name}} cannot be negative.",
}


def _get_min_strength(root_options: Options) -> Strength:
    """Return the weakest correlation of the samples that `root_options` generate."""
    if isinstance(root_options, HasHypothesisTest) and get_tail_count(root_options):
        return "moderate" if root_options.outcome == "significant" else "weak"
    return root_options.strength if isinstance(root_options, HasStrength) else "strong"


def _find_expected_bound_crossing(
    scenario: RegressionScenario, root_options: Options, slope_quantile: float = 0
) -> tuple[int, float] | None:
    """Return the direction along x and the bound of y that a generated line crosses, or None.

    The crossing must lie within the bounds of x. `root_options` are the series root's options.
    `slope_quantile` selects the line, from 0 for the smallest generated slope to 1 for the largest.
    """
    x, y = scenario.x, scenario.y
    r_range = R_RANGES[_get_min_strength(root_options)]
    n = root_options.n if isinstance(root_options, HasSampleSize) else 0
    min_slope, max_slope = samples.compute_slope_range(scenario, n, r_range)
    slope = (min_slope + slope_quantile * (max_slope - min_slope)) * y.resolution / x.resolution
    for direction in (1, -1):
        is_increasing = (direction > 0) == (scenario.direction == "positive")
        bound = y.bounds[is_increasing]
        x_distance = abs(bound - sum(y.range) / 2) / slope
        if (
            isfinite(bound)
            and x.bounds[0] <= sum(x.range) / 2 + direction * x_distance <= x.bounds[1]
        ):
            return direction, bound
    return None


def can_line_exceed_y_bounds(scenario: RegressionScenario, root_options: Options) -> bool:
    """Return whether lines generated with `root_options` can cross a bound of y at a valid x."""
    # No scenario guarantees this for a weak fit, so samples with small slopes are regenerated.
    slope_quantile = 0 if _get_min_strength(root_options) == "strong" else STEEP_SLOPE_QUANTILE
    return _find_expected_bound_crossing(scenario, root_options, slope_quantile) is not None


def require_suitable_scenario(study: Study) -> None:
    """Raise ProbgenError if the part "impossible" is requested and no scenario supports it."""
    options = (study.series_root or study).options
    is_chosen_by_seed = not (study.dataset or options.scenario)
    is_requested = is_chosen_by_seed and study.q.parts.is_requested("impossible", default=False)
    if is_requested and not can_line_exceed_y_bounds(study.scenario, options):
        raise ProbgenError(
            'the part "{part}" needs a line that is steep enough to leave the bounds of y, '
            "and with these options no scenario has one. Where the data are drawn, set strength = "
            '"strong" or outcome = "significant", or remove direction and at.',
            ErrorCode.UNSATISFIABLE,
            part=PartId("impossible"),
        )


def _find_fitted_bound_crossing(study: Study) -> tuple[int, float] | None:
    """Return the direction along x and the bound of y that the fitted line crosses, or None.

    The crossing must lie within the bounds of x.
    """
    q = study.q
    if not q["slope"]:
        return None
    for direction in (1, -1):
        bound = study.y.bounds[(direction > 0) == (q["slope"] > 0)]
        if isfinite(bound) and study.x.is_within_bounds(
            (Real.of(bound) - q["intercept"]) / q["slope"]
        ):
            return direction, bound
    return None


def ask_impossible_prediction(study: Study) -> None:
    """Add the part "impossible", as a default if every version's line crosses a bound of y."""
    q, explanation = study.q, ""
    root_study = study.series_root or study
    crossed_bound = (
        None
        if study.dataset or root_study.is_generated_for_later_test
        else _find_expected_bound_crossing(study.scenario, root_study.options)
    )
    is_default = crossed_bound is not None
    if not is_default:
        reason = (
            "it needs a line that predicts an impossible response, such as a negative weight, and "
            "these data are not certain to give one"
        )
        report_omitted_part(q, "impossible", reason)
    if q.parts.is_requested("impossible", is_default):
        if not (crossed_bound := crossed_bound or _find_fitted_bound_crossing(study)):
            raise ConstraintError(NO_CROSSING_MESSAGE)
        q.formulas(Step("far_prediction = intercept + slope * x_extreme"))
        q.symbols |= {"x_extreme": q.symbols["x"], "far_prediction": q.symbols["fitted"]}
        direction, bound = crossed_bound
        x = study.sample.x
        crossing = (Real.of(bound) - q["intercept"]) / q["slope"]
        overshoot = (x.max() - x.min()) * Real.of(round(q.rng.uniform(0.15, 0.4), 2)) * direction
        q.given(
            x_extreme=round_to_step(crossing + overshoot, get_x_resolution(study)), y_bound=bound
        )
        is_beyond_data = not x.min() <= q["x_extreme"] <= x.max()
        is_possible_x = is_beyond_data and study.x.is_within_bounds(q["x_extreme"])
        if not is_possible_x or study.y.is_within_bounds(q["far_prediction"]):
            raise ConstraintError(NO_CROSSING_MESSAGE)
        explanation = EXPLANATIONS[
            "above" if q["far_prediction"] > bound else "below" if bound else "negative"
        ]
    q.written(
        "impossible",
        "What does the line predict when the {{x.name}} is {{x_extreme|x.amount}}? Is that "
        "possible? Say what has gone wrong, if anything.",
        join_sentences(explanation, "The line does not hold so far from the data, {{x.range}}."),
        ["The prediction", "Says that it is impossible, and blames extrapolation"],
        default=is_default,
    )
