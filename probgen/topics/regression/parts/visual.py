"""Parts that are answered by inspecting a plot of separately generated data."""

import numpy as np

from probgen.engine.builder.part_drafts import Option
from probgen.engine.builder.question import Question
from probgen.engine.content.interpolation import join_sentences
from probgen.engine.numeric.exact import Column
from probgen.engine.numeric.random_streams import shuffle_items
from probgen.engine.numeric.rounding import Numeral
from probgen.model.document import Figure, Row
from probgen.topics.common.base.datasets import BivariateSample
from probgen.topics.regression.model import formulas
from probgen.topics.regression.parts import exhibits
from probgen.topics.regression.sampling.residual_patterns import compute_normal_scores
from probgen.topics.regression.sampling.samples import orthonormalize_noise

TARGET_CORRELATIONS = (-0.93, -0.58, 0.0, 0.58, 0.93)
JITTER = 0.035
PLOT_COUNT = 4
SLOPES_BY_SIGN = {"Positive": 0.7, "Zero": 0.0, "Negative": -0.7}
R_SQUARED_BY_LABEL = {"10%": 0.1, "60%": 0.6, "95%": 0.95}


def ask_correlation_matching(q: Question, n: int) -> None:
    """Add parts that match four scatterplots of `n` points to values of r."""
    # The unused r is never 0, so every version has one uncorrelated plot and one strong plot.
    unused_index = shuffle_items(q.rng, (1, 3))[0]
    shown_indexes = shuffle_items(
        q.rng, [index for index in range(len(TARGET_CORRELATIONS)) if index != unused_index]
    )
    samples = [_generate_correlated_sample(q, n, target) for target in TARGET_CORRELATIONS]
    values = [
        Numeral.from_value(formulas.create_sample_evaluator(sample).get_scalar("r"), 2)
        for sample in samples
    ]
    q.given(**{f"r_{number}": values[index] for number, index in enumerate(shown_indexes, 1)})
    figures = Row(
        tuple(
            _render_numbered_plot(samples[index], number)
            for number, index in enumerate(shown_indexes, 1)
        )
    )
    asked_numbers = [
        number for number in range(1, PLOT_COUNT + 1) if q.parts.is_requested(f"plot_{number}")
    ]
    for number, index in enumerate(shown_indexes, 1):
        introduction = (
            "These plots come from four other studies." if [number] == asked_numbers[:1] else ""
        )
        q.choice(
            f"plot_{number}",
            join_sentences(introduction, f"Which is {{{{sym.r}}}} for plot {number}?"),
            [
                Option(f"${value}$", value_index == index)
                for value_index, value in enumerate(values)
            ],
            shuffle=False,
            exhibit=[figures] if introduction else [],
        )
        q.parts.set_prerequisites(
            *[f"plot_{first}" for first in asked_numbers[:1] if first != number]
        )


def ask_slope_sign(q: Question) -> None:
    """Add an optional part that asks for the sign of a plotted line's slope."""
    sign = q.varied("sign", list(SLOPES_BY_SIGN))[0]

    def render_figure() -> Figure:
        plot = exhibits.create_unlabelled_plot([-1, 1], [-1, 1], 41).line(
            q.rng.uniform(-0.25, 0.25), SLOPES_BY_SIGN[sign]
        )
        return plot.figure("A fitted line from another study, on axes without numbers.")

    explanations = (
        "A line with such a slope rises from left to right.",
        "A line with such a slope is level.",
        "A line with such a slope falls from left to right.",
    )
    q.choice(
        "slope_sign",
        "This line was fitted in another study. What is its slope?",
        [
            Option(name, name == sign, explanation)
            for name, explanation in zip(SLOPES_BY_SIGN, explanations, strict=True)
        ],
        shuffle=False,
        exhibit=[render_figure],
        default=False,
    )


def ask_r_squared_estimate(q: Question, n: int) -> None:
    """Add an optional part that estimates r² from plots of deviations and residuals."""
    correct_label = q.varied("share", list(R_SQUARED_BY_LABEL))[0]

    def render_figure() -> Figure:
        deviations = compute_normal_scores(n) + q.rng.normal(0, 0.03, n)
        noise = compute_normal_scores(n) + q.rng.normal(0, 0.03, n)
        residuals = (
            noise * deviations.std() / noise.std() * np.sqrt(1 - R_SQUARED_BY_LABEL[correct_label])
        )
        rows = {"About the mean": deviations, "About the line": residuals}
        return exhibits.render_error_dotplots(
            {name: (errors - errors.mean()).tolist() for name, errors in rows.items()}
        )

    explanations = (
        "That goes with a spread about the line nearly as wide.",
        "That goes with a spread about the line about two thirds as wide.",
        "That goes with a spread about the line under a quarter as wide.",
    )
    q.choice(
        "share_by_eye",
        "For another study, the plot shows how far each {{sym.y}} lies from the mean, and from the "
        "fitted line. Which is nearest to {{sym.r_squared}}?",
        [
            Option(name, name == correct_label, explanation)
            for name, explanation in zip(R_SQUARED_BY_LABEL, explanations, strict=True)
        ],
        shuffle=False,
        exhibit=[render_figure],
        default=False,
    )


def _generate_correlated_sample(q: Question, n: int, target_r: float) -> BivariateSample:
    r = target_r + q.rng.uniform(-JITTER, JITTER)
    x = compute_normal_scores(n) + q.rng.normal(0, 0.1, n)
    dx = x - x.mean()
    noises = orthonormalize_noise(
        compute_normal_scores(n)[np.argsort(q.rng.uniform(size=(12, n)))], dx
    )
    # Select the noise vector with the smallest quadratic component.
    noise = min(noises, key=lambda row: abs((row * dx**2).sum()))
    y = r * dx + np.sqrt((1 - r * r) * (dx * dx).sum()) * noise
    return BivariateSample(
        *(Column(np.rint(values * 100).astype(np.int64).tolist(), 100) for values in (x, y))
    )


def _render_numbered_plot(sample: BivariateSample, number: int) -> Figure:
    xs, ys = sample.x.to_floats(), sample.y.to_floats()
    plot = exhibits.create_unlabelled_plot(xs, ys, 41, f"Plot {number}").dots(
        zip(xs, ys, strict=True), small=True
    )
    return plot.figure(
        f"Plot {number}: a scatterplot of {len(xs)} points, on axes without numbers."
    )
