"""Selection of the values of x at which a problem predicts or finds a residual."""

from itertools import chain

from probgen.engine.numeric.exact import Real
from probgen.engine.numeric.random_streams import pick
from probgen.engine.numeric.rounding import find_exact_decimal_places
from probgen.engine.solutions.worked_steps import MAX_GIVEN_DECIMAL_PLACES
from probgen.errors import ErrorCode, PartId, ProbgenError
from probgen.topics.common.base.options import get_prediction_point
from probgen.topics.common.base.variables import UnitConversion
from probgen.topics.regression.sampling.study import Study


def get_x_resolution(study: Study) -> Real:
    """Return the smallest step in which x is recorded."""
    if not study.dataset:
        return Real.of(study.x.resolution)
    return Real.of(10) ** -(
        find_exact_decimal_places(study.dataset.x, MAX_GIVEN_DECIMAL_PLACES) or 0
    )


def choose_prediction_x(study: Study) -> Real:
    """Return the x at which to predict: the option `at`, the series' value or a new value."""
    q, x, fixed_at = study.q, study.sample.x, get_prediction_point(study.options)
    if fixed_at is None:
        root_study = study.series_root or study
        was_asked = q.series.preceding and "prediction" in q.series.preceding.answer_decimal_places
        if not root_study.shared_prediction_x or (
            was_asked and q.parts.is_requested("prediction", default=False)
        ):
            root_study.shared_prediction_x = choose_unused_x(study)
        return root_study.shared_prediction_x
    if not study.x.is_within_bounds(at := Real.of(fixed_at)):
        raise ProbgenError(
            "the {x_name} cannot be {fixed_at:g}. Predict elsewhere.",
            ErrorCode.INVALID_VALUE,
            x_name=study.x.name,
            fixed_at=fixed_at,
        )
    if not x.min() <= at <= x.max():
        q.require(not study.scenario.is_in_data_range(fixed_at), "the data must lie around at")
        q.metadata.notes.append(
            f"predicting at {fixed_at:g} may be outside the data, and so an extrapolation."
        )
    study.used_x_values.add(at)
    (study.series_root or study).shared_prediction_x = at
    return at


def choose_unused_x(study: Study) -> Real:
    """Return an x within the data's range that is not the mean, and preferably unobserved."""
    x, step = study.sample.x, get_x_resolution(study)
    low, mean, step_count = x.min(), x.sum() / len(x), int((x.max() - x.min()) / step)
    fractions: list[float] = study.q.rng.uniform(0.1, 0.9, 12).tolist()
    candidates = [low + step * round(share * step_count) for share in fractions]
    unused = [at for at in candidates if at not in study.used_x_values] or candidates
    observed = set(x.to_floats())
    min_magnitude = step if step_count > 3 else 0
    preferred = (
        at
        for at in unused
        if float(at) not in observed and abs(at - mean) >= step and abs(at) > min_magnitude
    )
    acceptable = (at for at in unused if at != mean and at not in (0, 1))
    study.used_x_values.add(at := next(chain(preferred, acceptable), low + step / 2))
    return at


def choose_extrapolation_x(study: Study) -> Real:
    """Return an x far outside the data's range but within the variable's bounds."""
    x, step = study.sample.x, get_x_resolution(study)
    span = (x.max() - x.min()) / step
    long_distance = step * max(1, round(float(span) * study.q.rng.uniform(0.7, 1)))
    short_distance = step * max(1, round(float(span) * study.q.rng.uniform(0.45, 0.6)))
    candidates = [
        end
        for distance in (long_distance, short_distance)
        for end in (x.max() + distance, x.min() - distance)
    ]
    valid_candidates = list(filter(study.x.is_within_bounds, candidates))
    study.q.require(bool(valid_candidates), "the bounds of x must leave room to extrapolate")
    return (valid_candidates or candidates)[0]


def select_observation(study: Study) -> int:
    """Set x_observed and y_observed from a row with a large residual, and return its index.

    Rows with a unique x are preferred.
    """
    q, xs = study.q, study.sample.x.to_floats()
    abs_residuals = study.sample_evaluator.get_column("misses").to_floats()
    rows = sorted(range(len(xs)), key=lambda row: (xs.count(xs[row]) > 1, -abs_residuals[row]))
    row = pick(q.rng, rows[: max(2, len(rows) // 2)])
    q.given(x_observed=study.sample.x[row], y_observed=study.sample.y[row])
    study.used_x_values.add(q["x_observed"])
    abs_residual = study.sample_evaluator.get_column("misses")[row]
    q.require(abs_residual >= study.y.resolution / 4, "a residual must not be near zero")
    return row


def get_unit_conversion(study: Study) -> UnitConversion:
    """Return the conversion to the second unit of x, or raise ProbgenError if it has none."""
    if not study.x.convert:
        raise ProbgenError(
            'the part "{part}" needs a scenario whose x has a second unit '
            "(convert). Choose another scenario, or leave the part out.",
            ErrorCode.CONFLICT,
            part=PartId("converted_prediction"),
        )
    return study.x.convert


def require_within_y_bounds(study: Study, *names: str) -> None:
    """Require each quantity in `names` to be a valid y, unless `at` extrapolates."""
    at = get_prediction_point(study.options)
    if at is not None and not study.scenario.is_in_data_range(at):
        return
    for name in names:
        study.q.require(
            study.y.is_within_bounds(study.q[name]), f"{name} must be within the bounds of y"
        )
