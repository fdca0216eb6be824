"""The `sampling-distribution` problem type: the model and the slope's distribution."""

from probgen.engine.builder.part_drafts import Option
from probgen.engine.builder.problem_type import problem_type
from probgen.engine.builder.question import Question
from probgen.topics.common.base.library import Library
from probgen.topics.common.base.options import SampleOptions, VariedSize
from probgen.topics.regression.parts import common
from probgen.topics.regression.sampling.population import generate_population_parameters
from probgen.topics.regression.sampling.study import Study

EQUATIONS = {
    "model": (
        "${{sym.y}} = {{sym.true_intercept}} + {{sym.true_slope}} {{sym.x}} + {{sym.error}}$",
        "This is the model for one observation: the mean line plus an error.",
    ),
    "mean_line": (
        "${{sym.mean_response}} = {{sym.true_intercept}} + {{sym.true_slope}} {{sym.x}}$",
        "This is the true mean line, in which the errors have averaged out.",
    ),
    "fitted_line": (
        "${{sym.fitted}} = {{sym.intercept}} + {{sym.slope}} {{sym.x}}$",
        "This is the fitted line, which changes from sample to sample.",
    ),
    "muddle": (
        "${{sym.fitted}} = {{sym.true_intercept}} + {{sym.true_slope}} {{sym.x}} + {{sym.error}}$",
        "A prediction uses neither the parameters nor an error.",
    ),
}


class SamplingDistributionOptions(SampleOptions, frozen=True, kw_only=True):
    """Options of the `sampling-distribution` problem type."""

    n: VariedSize = 12


@problem_type("The model and the sampling distribution")
def sampling_distribution(
    q: Question, options: SamplingDistributionOptions, library: Library
) -> None:
    """Model, mean line and fitted line; error against residual; the slope's distribution."""
    study = Study(q, options, library)
    study.vary_sample_size()
    generate_population_parameters(study)
    study.tell(
        "Suppose that the regression model holds, with normal errors, and that its parameters are "
        "known: ${{sym.true_intercept}} = {{true_intercept}}$, "
        "${{sym.true_slope}} = {{true_slope}}$ and ${{sym.sigma}} = {{sigma}}$. This sample gave "
        "${{sym.intercept}} = {{intercept}}$, ${{sym.slope}} = {{slope}}$ and "
        "${{sym.sxx}} = {{sxx}}$."
    )
    for part, prompt, default in (
        ("model", "Which equation describes a single observation in the population?", True),
        (
            "mean_line",
            "Which equation gives the population's average {{sym.y}} at each {{sym.x}}?",
            False,
        ),
        ("fitted_line", "Which equation can be worked out from a sample alone?", False),
    ):
        choices = [
            Option(text, name == part, explanation)
            for name, (text, explanation) in EQUATIONS.items()
        ]
        q.choice(part, prompt, choices, default=default)
    q.number(
        "true_mean",
        "Find the true mean {{y.name}} of all {{cases}} with ${{sym.x}} = {{x_observed}}$.",
    )
    q.number(
        "error",
        "Find the error for the {{case}} with ${{sym.x}} = {{x_observed}}$ and "
        "${{sym.y}} = {{y_observed}}$.",
    )
    common.ask_residual(study)
    q.written(
        "error_and_residual",
        "Which of the error and the residual could be found in a real study? Why?",
        "Only the residual. It is measured from the fitted line; the error is measured from the "
        "true line, whose parameters are unknown in practice.",
        ["The residual", "Because the true line is unknown"],
    )
    q.number(
        "slope_mean",
        "Find the mean of {{sym.slope}} over many samples with these values of {{sym.x}}.",
    )
    q.number(
        "slope_sd",
        "Find the standard deviation of {{sym.slope}} over many samples with these values of "
        "{{sym.x}}.",
    )
    q.number(
        "probability",
        "Find the probability that a new sample, at the same values of {{sym.x}}, has a slope "
        "greater than {{cutoff}}.",
    )
    q.written(
        "sd_and_se",
        "In practice {{sym.sigma}} is unknown. Why does inference about the slope then use $t$, "
        "and not $z$?",
        "We have to estimate {{sym.sigma}} by {{sym.s}}, which itself varies from sample to "
        "sample. That adds uncertainty, which the heavier tails of $t$ allow for.",
        ["The estimate {{sym.s}} varies between samples", "So the statistic varies more than $z$"],
    )
