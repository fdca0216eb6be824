"""The `match-correlation` problem type: describe scatterplots and match them to r."""

from typing import Annotated, get_args

from msgspec import Meta

from probgen.engine.builder.problem_type import VERDICT, problem_type
from probgen.engine.builder.question import Question
from probgen.engine.content.interpolation import join_sentences
from probgen.errors import ErrorCode, ProbgenError
from probgen.topics.common.base.library import Library
from probgen.topics.common.base.options import ScenarioOptions
from probgen.topics.regression.parts import exhibits, visual
from probgen.topics.regression.sampling.options import (
    PlotSampleSize,
    RealisticNumbers,
    StrengthOption,
)
from probgen.topics.regression.sampling.scatter_shapes import (
    ScatterForm,
    format_outlier_coordinates,
    generate_sample_with_form,
)
from probgen.topics.regression.sampling.strength import R_RANGES
from probgen.topics.regression.sampling.study import Study

DESCRIPTIONS: dict[ScatterForm, str] = {
    "linear": "There is a {{strength}}, roughly linear, {{direction}} association between "
    "{{x.name}} and {{y.name}}, with no unusual point.",
    "curved": "There is a strong, curved, {{direction}} association between {{x.name}} and "
    "{{y.name}}, with no point far from the curve.",
    "outlier": "There is a strong, roughly linear, {{direction}} association between {{x.name}} "
    "and {{y.name}}, but the {{case}} near {{stray}} is an outlier, far from the pattern.",
}
LINEARITY_ANSWERS: dict[ScatterForm, str] = {
    "linear": "Yes: the points for these {{cases}} follow a pattern that does not bend.",
    "curved": "No: the points for these {{cases}} follow a pattern that bends.",
    "outlier": "Yes, apart from one {{case}}: the pattern does not bend.",
}
ACCEPTED_STRENGTH_SYNONYMS = {
    "strong": "moderately strong",
    "moderate": "fairly weak or strong",
    "weak": "moderate",
}


class MatchCorrelationOptions(ScenarioOptions, frozen=True, kw_only=True):
    """Options of the `match-correlation` problem type."""

    n: PlotSampleSize = 40
    numbers: RealisticNumbers = "realistic"
    strength: StrengthOption = "strong"
    form: Annotated[
        ScatterForm | None,
        Meta(description="The plot to describe. Unless you set it or strength, it varies."),
        VERDICT,
    ] = None


@problem_type("Reading scatterplots")
def match_correlation(q: Question, options: MatchCorrelationOptions, library: Library) -> None:
    """Describe a scatterplot in context, and match four more to values of r."""
    study = Study(q, options, library)
    form = options.form or (
        "linear"
        if "strength" in q.settings.explicit_options or q.series.follow_up_options
        else q.varied("form", get_args(ScatterForm))[0]
    )
    if form != "linear" and options.strength != "strong":
        raise ProbgenError(
            'the form "{form}" shows only in a strong pattern. Change either.',
            ErrorCode.CONFLICT,
            form=form,
        )
    study.set_sample(generate_sample_with_form(study, form, R_RANGES[options.strength]))
    study.tell()
    q.show(exhibits.render_scatterplot(study, width=90, height=56))

    synonym = ACCEPTED_STRENGTH_SYNONYMS[options.strength]
    strength = f"Strength and unusual points; by eye, “{synonym}” is fair too"
    q.words["stray"] = lambda: format_outlier_coordinates(study)
    q.written(
        "describe",
        "Describe the plot in context: its direction, form and strength, and any unusual points.",
        DESCRIPTIONS[form],
        ["Direction and form", strength, "In context"],
    )
    q.written(
        "line_sensible",
        "Is a straight line a sensible summary? Why? What sign would its slope have?",
        join_sentences(
            LINEARITY_ANSWERS[form],
            "The slope would be {{direction}}, since the {{y.name}} {{rises}} "
            "overall from left to right.",
        ),
        ["Judges by the form", "The sign"],
    )
    visual.ask_slope_sign(q)
    visual.ask_r_squared_estimate(q, options.n)
    visual.ask_correlation_matching(q, options.n)
