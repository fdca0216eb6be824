"""The `residual-plots` problem type: check the conditions for inference from plots."""

from typing import Annotated, get_args

from msgspec import Meta

from probgen.engine.builder.part_drafts import Option
from probgen.engine.builder.problem_type import problem_type
from probgen.engine.builder.question import Question
from probgen.engine.content.interpolation import join_sentences
from probgen.topics.common.base.library import Library
from probgen.topics.common.base.options import ScenarioOptions
from probgen.topics.regression.model.formulas import create_sample_evaluator
from probgen.topics.regression.parts.residual_plots import render_residual_plots
from probgen.topics.regression.sampling.options import PlotSampleSize, RealisticNumbers
from probgen.topics.regression.sampling.residual_patterns import (
    ResidualPattern,
    generate_patterned_sample,
)
from probgen.topics.regression.sampling.study import Study

CONDITIONS: dict[ResidualPattern, str] = {
    "curved": "Linearity",
    "fanning": "Equal variance",
    "autocorrelated": "Independence",
    "skewed": "Normality",
    "sound": "None",
}
PATTERN_DESCRIPTIONS: dict[ResidualPattern, str] = {
    "curved": "Here the residuals bend in an arc against the fitted values.",
    "fanning": "Here the residuals form a fan, wider at one end of the fitted values than at the "
    "other.",
    "autocorrelated": "Here in time order the residuals make long runs above zero, then below it.",
    "skewed": "Here the normal probability plot curves away from its line, with one long tail.",
    "sound": "Here the residuals form a level band, have no runs in time order, and lie near the "
    "line of the normal plot.",
}
PATTERN_EVIDENCE: dict[ResidualPattern, str] = {
    "curved": "an arc in the plot against fitted values",
    "fanning": "a fan in the plot against fitted values",
    "autocorrelated": "long runs in the order plot",
    "skewed": "a bend in the normal plot",
    "sound": "no pattern in any of the plots",
}
OPENINGS = {
    1: "A line was fitted. Its residuals are plotted three ways below.",
    2: "The study was carried out twice, and a line was fitted to each sample. Each line's "
    "residuals are plotted three ways below.",
    3: "The study was carried out {{count}} times, and a line was fitted to each sample. Each "
    "line's residuals are plotted three ways below.",
}
SPSS_NAMES = "ZRESID is the standardized residual, and ZPRED the standardized predicted value."
CONSEQUENCES: dict[ResidualPattern, str] = {
    "curved": "A line is the wrong model: fit a curve, or transform a variable.",
    "fanning": "Standard errors and intervals are unreliable: use weighted least squares, or "
    "a transformation that evens out the spread.",
    "autocorrelated": "Standard errors cannot be trusted: use a model for time series.",
    "skewed": "Prediction intervals are unreliable: try transforming {{sym.y}}.",
    "sound": "The line and the usual inference can be used.",
}


class ResidualPlotsOptions(ScenarioOptions, frozen=True, kw_only=True):
    """Options of the `residual-plots` problem type."""

    n: PlotSampleSize = 48
    numbers: RealisticNumbers = "realistic"
    patterns: Annotated[
        Annotated[list[ResidualPattern], Meta(min_length=1, max_length=5)] | None,
        Meta(description="One sample for each, in an order that varies. By default they vary too."),
    ] = None
    samples: Annotated[int, Meta(ge=1, le=5, description="How many, if no patterns are set.")] = 3


@problem_type("Checking the conditions")
def residual_plots(q: Question, options: ResidualPlotsOptions, library: Library) -> None:
    """Which condition fails, from residual, time-order and normal probability plots."""
    study = Study(q, options, library)
    q.given(n=options.n)
    has_single_answer = q.settings.is_solution_public and len(set(options.patterns or ())) == 1
    pool = (
        get_args(ResidualPattern) if has_single_answer or not options.patterns else options.patterns
    )
    order = q.varied("patterns", range(len(pool)))
    patterns = [pool[index] for index in order][: len(options.patterns or ()) or options.samples]
    is_spss = study.notation.software == "spss"
    q.words["count"] = len(patterns)
    study.tell(OPENINGS[min(len(patterns), 3)], SPSS_NAMES if is_spss else "")

    for number, pattern in enumerate(patterns, 1):
        sample = generate_patterned_sample(q.rng, study.scenario, options.n, pattern)
        q.given(**{f"x_{number}": sample.x, f"y_{number}": sample.y})
        plots = render_residual_plots(
            create_sample_evaluator(sample), f"Sample {number}", standardized=is_spss
        )
        q.choice(
            f"sample_{number}",
            f"Which condition, if any, clearly fails in sample {number}?",
            [
                Option(
                    name,
                    option_pattern == pattern,
                    ""
                    if q.settings.is_solution_public
                    else _explain_option(option_pattern, pattern),
                )
                for option_pattern, name in CONDITIONS.items()
            ],
            points=2,
            shuffle=False,
            exhibit=[plots],
        )
        if number == 1:
            q.written(
                "explain",
                "Justify your verdict on sample 1 from its plots, and say what it means for "
                "the analysis.",
                join_sentences(PATTERN_DESCRIPTIONS[pattern], CONSEQUENCES[pattern]),
                [
                    f"Cites {PATTERN_EVIDENCE[pattern]}",
                    "Gives a fitting consequence",
                ],
                exhibit=[] if q.parts.is_requested("sample_1") else [plots],
            )
            q.parts.set_prerequisites("sample_1")
    q.written(
        "conditions_meaning",
        "Inference for the slope has four conditions. Say what each requires of this study.",
        "The mean {{y.name}} must lie on a line in {{x.bare}} (linearity); one {{case}} must not "
        "affect another (independence); the {{y.name}} must vary about the line equally at every "
        "{{x.name}} (equal variance); and that variation must be roughly normal (normality).",
        ["Linearity and independence, in context", "Equal variance and normality, in context"],
        room=4,
        default=False,
    )


def _explain_option(option: ResidualPattern, actual_pattern: ResidualPattern) -> str:
    if option == actual_pattern:
        return PATTERN_DESCRIPTIONS[actual_pattern]
    return f"That would show as {PATTERN_EVIDENCE[option]}."
