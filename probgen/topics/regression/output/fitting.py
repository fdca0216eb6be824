"""Generation of the data for software output, with an unambiguous result for each test."""

from typing import Annotated

import numpy as np
from msgspec import Meta

from probgen.engine.numeric.exact import Column, Real
from probgen.errors import ErrorCode, ProbgenError
from probgen.topics.common.base.options import (
    Alpha,
    Confidence,
    DataOptions,
    InferenceFlag,
    NumberStyle,
    Outcome,
    VariedSize,
)
from probgen.topics.common.printouts.linear_fit import LinearFit
from probgen.topics.regression.model import formulas
from probgen.topics.regression.output import multiple_regression
from probgen.topics.regression.sampling.strength import R_RANGES, compute_r_range_for_test
from probgen.topics.regression.sampling.study import Study

NEGLIGIBLE_R_RANGE = (0.08, 0.2)
RESIDUAL_CORRELATION = 0.72


class RegressionModelOptions(DataOptions, frozen=True, kw_only=True):
    """Options for the regression model that software output reports."""

    n: VariedSize = 20
    numbers: NumberStyle = "realistic"
    predictors: Annotated[int, Meta(ge=1, le=3, description="How many predictors.")] = 1
    inference: InferenceFlag = True
    alpha: Alpha = 0.05
    confidence: Confidence = 0.95
    outcome: Outcome = None


def generate_fit(study: Study, options: RegressionModelOptions) -> tuple[LinearFit, int]:
    """Generate and fit a sample. Return the fit and the index of the coefficient of x."""
    if options.predictors > 1:
        return _generate_multiple_regression_fit(study, options)
    is_significant = not options.inference or study.is_significant(options.outcome)
    r_range = compute_r_range_for_test(study.n, options.alpha, 2, is_significant)
    sample = study.draw(r_range if options.inference else R_RANGES["strong"])
    fit = multiple_regression.fit_least_squares({study.x.label: sample.x}, sample.y)
    if options.inference:
        _require_unambiguous_p_values(
            study, options.alpha, [(fit.coefficients[1].p, is_significant)]
        )
    return fit, 1


def _generate_multiple_regression_fit(
    study: Study, options: RegressionModelOptions
) -> tuple[LinearFit, int]:
    q, others = study.q, study.scenario.others[: options.predictors - 1]
    if (
        study.dataset
        or study.series_root
        or q.series.follow_up_options
        or len(others) < options.predictors - 1
    ):
        raise ProbgenError(
            "more predictors need drawn data of their own, and a scenario that lists others.",
            ErrorCode.CONFLICT,
        )
    if options.outcome == "not-significant":
        raise ProbgenError(
            "with more predictors, the overall test is always significant.", ErrorCode.CONFLICT
        )
    labels = [study.x.label, *(other.label for other in others)]
    label_subsets = [*([label] for label in labels), labels]
    significant_labels = (
        labels[:1]
        if options.outcome or not options.inference
        else q.varied("telling", label_subsets)[0]
    )
    r_range = R_RANGES["strong"] if significant_labels == labels[:1] else R_RANGES["moderate"]
    sample = study.draw(r_range if labels[0] in significant_labels else NEGLIGIBLE_R_RANGE)

    # A significant predictor is correlated with the residuals of y on x.
    residuals = np.array(
        formulas.create_sample_evaluator(sample).get_column("residuals").to_floats()
    )
    columns = []
    for other in others:
        direction = (
            other.direction
            or q.identity.shuffle_for_all_versions(other.label, ("positive", "negative"))[0]
        )
        correlation = 0.0
        if other.label in significant_labels:
            correlation = RESIDUAL_CORRELATION if direction == "positive" else -RESIDUAL_CORRELATION
        scores = correlation * residuals / residuals.std() + np.sqrt(
            1 - correlation**2
        ) * q.rng.standard_normal(study.n)
        low, high = other.range
        steps = np.clip(np.rint((low + high) / 2 + scores * (high - low) / 4.5), low, high)
        columns.append((other.label, Column(steps.astype(np.int64).tolist(), 1)))
    x_index = q.identity.shuffle_for_all_versions("place", range(options.predictors))[0]
    columns.insert(x_index, (study.x.label, sample.x))
    fit = multiple_regression.fit_least_squares(dict(columns), sample.y)

    is_negative = fit.coefficients[x_index + 1].value < 0
    q.require(
        is_negative == study.is_negative, "the other predictors must not reverse the slope of x"
    )
    if options.inference:
        tests = [
            (coefficient.p, coefficient.name in significant_labels)
            for coefficient in fit.coefficients[1:]
        ]
        _require_unambiguous_p_values(
            study, options.alpha, [*tests, (fit.summary.get_scalar("p_overall"), True)]
        )
    return fit, x_index + 1


def _require_unambiguous_p_values(
    study: Study, alpha: float, tests: list[tuple[Real, bool]]
) -> None:
    study.q.require(
        all(p < alpha / 2 if is_significant else p > alpha * 2 for p, is_significant in tests),
        "no p-value may be within a factor of two of alpha",
    )
