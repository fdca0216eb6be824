"""Population parameters consistent with a sample, and the quantities derived from them."""

from probgen.engine.formulas.graph import Mistake, Step
from probgen.engine.numeric.exact import Real
from probgen.engine.numeric.rounding import compute_decimal_places, round_value
from probgen.topics.regression.sampling.study import Study
from probgen.topics.regression.sampling.x_values import select_observation

STEPS = (
    Step(
        "true_mean = true_intercept + true_slope * x_observed",
        Mistake("fitted_observed", "used the fitted line"),
    ),
    Step(
        "error = y_observed - true_mean",
        Mistake("residual", "gave the residual"),
        Mistake("-error", "subtracted the wrong way round"),
    ),
    Step("slope_mean = true_slope", Mistake("slope", "gave this sample's slope")),
    Step(
        "slope_sd = sigma / sqrt(sxx)",
        Mistake("sigma / sxx", "forgot the square root"),
        Mistake("sigma / sqrt(n)", "divided by the root of n"),
        places=3,
    ),
    Step(
        "z = (cutoff - slope_mean) / slope_sd",
        Mistake("(cutoff - slope_mean) / sigma", "divided by the errors' SD"),
    ),
    Step("probability = z_tail(z)", Mistake("1 - probability", "took the other tail"), places=3),
)


def generate_population_parameters(study: Study) -> None:
    """Generate a sample, and set population parameters near the sample's estimates as givens."""
    q, sample = study.q, study.draw()
    row = select_observation(study)

    def perturb_value(value: Real, spread: Real, low: float, high: float) -> Real:
        step = Real.of(round(q.rng.uniform(low, high) * (1 if q.rng.uniform() < 0.5 else -1), 2))
        return round_value(
            value + spread * step,
            min(compute_decimal_places(spread, 2), compute_decimal_places(spread, 1, 2)),
        )

    sigma = round_value(
        q["s"] * Real.of(round(q.rng.uniform(0.85, 1.2), 2)), compute_decimal_places(q["s"], 2)
    )
    sd = sigma / q["sxx"].sqrt()
    true_slope = perturb_value(q["slope"], sd, 0.6, 1.6)
    true_intercept = perturb_value(q["y_mean"] - true_slope * q["x_mean"], sigma / 3, 0.3, 1)
    study.summarise(
        "slope",
        "intercept",
        "sxx",
        x_observed=sample.x[row],
        y_observed=sample.y[row],
        sigma=sigma,
        true_slope=true_slope,
        true_intercept=true_intercept,
        cutoff=perturb_value(true_slope, sd, 1.1, 2.2),
    )
    q.formulas(*STEPS)
    slope = q.symbols["slope"]
    q.symbols |= {
        "true_mean": q.symbols["mean_response"],
        "slope_mean": f"E({slope})",
        "cutoff": "c",
        "probability": f"P({slope} > c)",
    }
    q.require(
        "1 <= abs(z) <= 2.4 and true_slope * slope > 0 and true_slope != slope != cutoff and "
        "error != 0 and abs(error - residual) > sigma / 10",
        "the parameters must differ from their estimates, and z be from 1 to 2.4 in size",
    )
