"""The `unusual-points` problem type: outliers, leverage and influence."""

from typing import Annotated

from msgspec import Meta

from probgen.engine.builder.problem_type import VERDICT, problem_type
from probgen.engine.builder.question import Question
from probgen.engine.content.interpolation import join_sentences
from probgen.model.document import Row
from probgen.topics.common.base.library import Library
from probgen.topics.common.base.markdown_tables import build_summary_table
from probgen.topics.common.base.options import ScenarioOptions
from probgen.topics.common.inference import parts as inference
from probgen.topics.regression.parts import exhibits
from probgen.topics.regression.parts.outliers import (
    DEFAULT_KINDS,
    DIVISORS,
    ResidualDivisor,
    UnusualPointKind,
    ask_outlier_identification,
    generate_unusual_point_data,
)
from probgen.topics.regression.sampling.options import RealisticNumbers
from probgen.topics.regression.sampling.study import Study

ACTIONS: dict[UnusualPointKind, str] = {
    "outlier": (
        "If it is sound, keep it and mention it: it inflates {{sym.s}} but hardly moves the slope."
    ),
    "leverage": "If it is sound, keep it: it agrees with the trend. More data between it and the "
    "rest would show whether the line holds there.",
    "influential": "If it is sound, report the fit with and without it, and collect more data "
    "between it and the rest to see whether another model is needed.",
    "reversing": "If it is sound, report the fit with and without it, and claim no direction until "
    "there are more data: this one point reverses the slope.",
}


class UnusualPointsOptions(ScenarioOptions, frozen=True, kw_only=True):
    """Options of the `unusual-points` problem type."""

    n: Annotated[int, Meta(ge=10, le=30, description="The number of observations.")] = 12
    numbers: RealisticNumbers = "realistic"
    kind: Annotated[
        UnusualPointKind | None,
        Meta(
            description="What is unusual about the point. Unset, it varies among the first three."
        ),
        VERDICT,
    ] = None
    standardize: Annotated[
        ResidualDivisor | None,
        Meta(description="Divide a residual by s√(1 − h), by s, or by the residuals' own SD."),
    ] = None


@problem_type("An unusual point")
def unusual_points(q: Question, options: UnusualPointsOptions, library: Library) -> None:
    """A standardized residual, leverage, influence by refitting, and what to do about the point."""
    study = Study(q, options, library)
    kind: UnusualPointKind = options.kind or q.varied("kind", DEFAULT_KINDS)[0]
    divisor = options.standardize or ("s" if study.notation.software == "spss" else "leverage")
    generate_unusual_point_data(study, options.n, kind, divisor)

    study.tell(
        "The {{term.line}} for all the points is {{line}}. The ringed point, P, has "
        "${{sym.x}} = {{x_observed}}$ and ${{sym.y}} = {{y_observed}}$. Work from this line "
        "and the summary below."
    )
    plot = exhibits.create_plot(study, width=84, height=52).dots(exhibits.list_points(study))
    plot.dots(exhibits.list_points(study)[-1:], ring=True)
    alt_text = exhibits.build_alt_text(study, "the point P ringed")
    q.show(
        Row(
            (
                build_summary_table(q, ("n", "x_mean", "sxx", "s")),
                plot.figure(alt_text),
            )
        )
    )

    q.number("residual", "Find the residual of P, {{sym.residual}}.")
    q.number("leverage", "Find the leverage of P, {{sym.leverage}}.")
    q.number(
        "std_resid",
        f"Find the standardized residual of P: its residual divided by ${DIVISORS[divisor][0]}$.",
    )
    inference.ask_yes_or_no(
        q,
        "is_outlier",
        r"Is P an outlier, by the rule of a standardized residual beyond $\pm 2$?"
        if q.parts.is_requested("std_resid")
        else f"Is P an outlier, in that its residual divided by ${DIVISORS[divisor][0]}$ is "
        r"beyond $\pm 2$?",
        "abs(std_resid) > 2",
        "The standardized residual is {{std_resid}}.",
    )
    q.parts.set_prerequisites("std_resid")
    inference.ask_yes_or_no(
        q,
        "has_leverage",
        "Does P have high leverage, by the rule ${{sym.leverage}} > 6/{{sym.n}}$?",
        "leverage > leverage_limit",
        "Compare {{leverage}} with {{leverage_limit}}.",
    )
    reduced_summary = (
        "Without P, ${{sym.sxx}} = {{sxx_without}}$ and ${{sym.sxy}} = {{sxy_without}}$."
    )
    q.number(
        "slope_without", join_sentences(reduced_summary, "Find the slope of the refitted line.")
    )
    inference.ask_yes_or_no(
        q,
        "is_influential",
        join_sentences(
            "" if q.parts.is_requested("slope_without") else reduced_summary,
            "Is P influential, in that leaving it out changes the slope by more than 25% of "
            "its value?",
        ),
        "slope_shift > 0.25",
        "The slope changes by {{slope_shift|percent}}.",
    )
    q.parts.set_prerequisites("slope_without")
    q.written(
        "action",
        "What should the analyst do about P?",
        join_sentences("First check it for a recording error, and correct any.", ACTIONS[kind]),
        ["Keeps the point", "Because it follows the trend, or once it is checked"]
        if kind == "leverage"
        else ["Checks the point", "Does not delete it only for being unusual"],
    )
    ask_outlier_identification(study, options.n)
