"""Question parts that the regression problem types share."""

from probgen.engine.content.interpolation import join_sentences
from probgen.engine.numeric import special_functions
from probgen.engine.numeric.exact import Real
from probgen.errors import ErrorCode, ProbgenError
from probgen.topics.common.base.option_protocols import HasHypothesisTest
from probgen.topics.common.base.options import Outcome
from probgen.topics.common.inference import parts
from probgen.topics.common.sampling import outcomes
from probgen.topics.regression.sampling.options import is_test_result_requested
from probgen.topics.regression.sampling.samples import FloatRange
from probgen.topics.regression.sampling.strength import R_RANGES, Strength, compute_r_range_for_test
from probgen.topics.regression.sampling.study import Study
from probgen.topics.regression.sampling.x_values import (
    choose_extrapolation_x,
    choose_prediction_x,
    choose_unused_x,
    require_within_y_bounds,
)

MAX_ATTAINABLE_R = 0.985
"""A small n and alpha can require a larger |r|, which is almost never generated."""
NEAR_DISTANCE, FAR_DISTANCE = 0.2, 0.5
"""How far 0 lies outside the values of x, as a share of their span."""
SLOPE_TEST_PHRASE = "for a linear relationship"
STRENGTH_DEFINITIONS = (
    "Call it strong if the correlation is 0.8 or more in size, "
    "weak if under 0.5, and otherwise moderate."
)
LINEAR_RELATIONSHIP = "the {{y.name}} is linearly related to the {{x.name}}"
SLOPE_INTERVAL = "confidence interval for {{sym.true_slope}}"


def require_unambiguous_outcome(study: Study, is_significant: bool, *, asks_p: bool = True) -> None:
    """Require an unambiguous test outcome, unless the data are inherited and `ask` omits it."""
    if not (study.series_root and study.options.ask) or is_test_result_requested(study.options):
        outcomes.require_unambiguous_outcome(study.q, is_significant, asks_p=asks_p)


def _get_result_key(study: Study, part_id: str) -> tuple[object, ...]:
    """Return a key that is equal for the part `part_id` of equivalent t and F tests."""
    q = study.q
    null_slope = float(q["null_slope"]) if "null_slope" in q.evaluator.givens else 0
    alpha = study.options.alpha if isinstance(study.options, HasHypothesisTest) else 0
    return part_id, q.metadata.facts.get("tail", "two-sided"), null_slope, alpha


def _is_result_asked_earlier(study: Study, part_id: str) -> bool:
    return _get_result_key(study, part_id) in study.asked_test_results


def _record_asked_result(study: Study, part_id: str, default: bool) -> None:
    if study.q.parts.is_requested(part_id, default):
        study.asked_test_results.add(_get_result_key(study, part_id))


def ask_decision(
    study: Study, rejects: str, evidence: str, *, test: str = "", default: bool = True
) -> None:
    """Add the part `decision`. It is not a default part if the series already asks for it."""
    default = default and not _is_result_asked_earlier(study, "decision")
    _record_asked_result(study, "decision", default)
    parts.ask_decision(study.q, rejects, evidence, test=test, default=default)


def ask_t_decision(study: Study, test: str = "", *, default: bool = True) -> None:
    """Add the part `decision` for a t test, as a default unless the series already asks for it."""
    default = default and not _is_result_asked_earlier(study, "decision")
    _record_asked_result(study, "decision", default)
    parts.ask_t_decision(study.q, test, default=default)


def ask_fitted_line(study: Study, room: int | None = None) -> None:
    """Add parts for the slope, the intercept and the equation of the line."""
    q = study.q
    q.number("slope", "Find the slope, {{sym.slope}}.", room=room)
    q.number("intercept", "Find the intercept, {{sym.intercept}}.", room=room)
    ask_equation(study)


def ask_equation(study: Study) -> None:
    """Add a part that asks for the equation of the fitted line."""
    has_hat = study.q.symbols["line"] != study.q.symbols["y"]
    study.q.expression(
        "equation",
        "Write the {{term.line}}.",
        "intercept + slope * x",
        {"x": (study.x.label, study.x.name_without_article)},
        "{{line}}",
        [
            "Both coefficients in place, and a hat or the word “predicted”"
            if has_hat
            else "Both coefficients in place"
        ],
    )


def ask_prediction(study: Study, *, default: bool = True) -> None:
    """Select a value of x, and add a part that asks for the predicted y at that value."""
    study.q.given(at=choose_prediction_x(study))
    require_within_y_bounds(study, "prediction")
    study.q.number(
        "prediction",
        "Predict the {{y.name}} when the {{x.name}} is {{at|x.amount}}.",
        default=default,
    )


def ask_residual(study: Study) -> None:
    """Add a part that asks for the residual of the selected observation."""
    study.q.number(
        "residual",
        "Find the residual for the {{case}} with ${{sym.x}} = {{x_observed}}$ and "
        "${{sym.y}} = {{y_observed}}$.",
    )


def describe_slope(study: Study) -> str:
    """Return a sentence template that interprets the slope in context."""
    if not study.q["slope"]:
        return "For {{x.each}}, the predicted {{y.name}} does not change."
    return "For {{x.each}}, the predicted {{y.name}} {{rises}} by {{slope|y.change}}."


def ask_slope_meaning(study: Study, *, default: bool = True) -> None:
    """Add a written part that interprets the slope."""
    if study.scenario.design == "experiment":
        rubric_item = "Says predicted or average, not that it will happen in each case"
    else:
        rubric_item = "Says predicted or average, with no claim of cause"
    study.q.written(
        "slope_meaning",
        "Interpret the slope in context.",
        join_sentences(describe_slope(study), study.model_violation_warning),
        ["Gives the size, direction and units, for one unit of {{sym.x}}", rubric_item],
        default=default,
    )


def ask_intercept_meaning(study: Study, *, default: bool = True) -> None:
    """Add a written part that interprets the intercept and assesses its relevance."""
    x, zero, rubric_item = study.sample.x, Real.of(0), "Says whether it makes sense, with a reason"
    relative_distance = max(x.min(), -x.max(), zero) / (x.max() - x.min())
    if not study.x.is_within_bounds(zero):
        assessment = "This has no practical meaning, since the {{x.name}} cannot be 0."
    elif not study.y.is_within_bounds(study.q["intercept"]):
        assessment = (
            "That value is impossible, so it has no practical meaning: the line fails there."
        )
    elif study.dataset and study.q["intercept"] < 0 <= study.sample.y.min():
        assessment = "This is meaningful only if that can be negative, as no value in the data is."
        if relative_distance > NEAR_DISTANCE:
            assessment = (
                "No value in the data is negative, and 0 is outside them, so do not rely on it."
            )
    elif not relative_distance:
        assessment = "This is meaningful, since 0 is within the observed range, {{x.range}}."
    elif relative_distance <= NEAR_DISTANCE:
        assessment = "This is meaningful, since 0 is close to the observed range, {{x.range}}."
        rubric_item = (
            "Judges by the observed range; caution because 0 is just outside it is also right"
        )
    elif relative_distance < FAR_DISTANCE:
        assessment = "Its meaning is doubtful, since 0 is some way outside the data, {{x.range}}."
        rubric_item = "Judges by the observed range; with that reason, either verdict is right"
    else:
        assessment = "This should not be relied on, since 0 is far outside the data, {{x.range}}."
    study.q.written(
        "intercept_meaning",
        "Interpret the intercept, and say whether it is meaningful here.",
        join_sentences(
            "When the {{x.name}} is {{x.zero}}, the predicted {{y.name}} is "
            "{{intercept|y.result}}.",
            assessment,
            study.model_violation_warning,
        ),
        ["A predicted value at ${{sym.x}} = 0$", rubric_item],
        default=default,
    )


def ask_r_squared_meaning(study: Study, *, default: bool = True) -> None:
    """Add a written part that interprets r²."""
    study.q.written(
        "r_squared_meaning",
        "Interpret {{sym.r_squared}} in context.",
        "{{r_squared|percent}} of the variation in {{y.bare}} among these {{cases}} is accounted "
        "for by its linear relationship with {{x.bare}}.",
        [
            "Gives the share, and of the variation in {{y.bare}}: not in {{x.bare}}, nor of points",
            "Puts it down to the linear relationship with {{x.bare}}",
        ],
        default=default,
    )


def ask_residual_sd_meaning(study: Study, *, default: bool = True) -> None:
    """Add a written part that interprets the residual standard deviation."""
    study.q.written(
        "s_meaning",
        "Interpret {{sym.s}} in context.",
        "The actual {{y.name}} typically differs from the line's prediction by about "
        "{{s|y.change}}.",
        [
            "A typical prediction error, in the units of {{sym.y}}; not the spread of "
            "{{sym.y}} itself"
        ],
        default=default,
    )


def ask_extrapolation(
    study: Study, extrapolates: bool | None = None, *, default: bool = True
) -> None:
    """Add a written part on whether a prediction at a new x is an extrapolation.

    With a data file, x is outside the data's range by default, since the line may fit them poorly.
    """
    q = study.q
    if extrapolates is None:
        extrapolates = bool(study.dataset) or q.varied("extrapolates", (True, False))[0]
    if q.parts.is_requested("extrapolation", default):
        q.given(far=choose_extrapolation_x(study) if extrapolates else choose_unused_x(study))
        q.require(
            q["far"] != q.evaluator.givens.get("at"), "two parts must be at different values of x"
        )
    if extrapolates:
        answer = (
            "No. The data cover only {{x.range}}, so {{far|x.amount}} is an extrapolation: the "
            "linear pattern may not continue that far."
        )
    else:
        answer = (
            "Yes. The data cover {{x.range}}, and {{far|x.amount}} is inside that range, so this "
            "is not an extrapolation."
        )
    q.written(
        "extrapolation",
        "Supposing that a line fits the data, is it reasonable to use the line to predict "
        "the {{y.name}} when the {{x.name}} is {{far|x.amount}}? Explain.",
        answer if extrapolates else join_sentences(answer, study.model_violation_warning),
        [
            "Says no" if extrapolates else "Says yes",
            "Compares this {{x.name}} with its observed range",
        ],
        default=default,
    )


def ask_causation(study: Study, *, default: bool = True) -> None:
    """Add a written part on whether the study's design supports a causal conclusion."""
    q = study.q
    if study.dataset and not q.metadata.scenario:
        answer = (
            "Only if the {{x.name}} was assigned at random, which the data alone do not show. "
            "Otherwise another variable could lie behind its association with the {{y.name}}."
        )
        rubric_items = ["Says that it depends on the design", "Names random assignment"]
    elif study.scenario.design == "experiment":
        answer = (
            "Yes, since the {{x.name}} was assigned at random, which balances other influences."
        )
        rubric_items = ["Says yes", "Gives random assignment as the reason"]
    else:
        answer = (
            "No, since the {{x.name}} was not assigned at random: another variable, such as "
            "{{lurking}}, could lie behind it."
            if study.scenario.lurking
            else "No, since the {{x.name}} was not assigned at random: another variable could lie "
            "behind it."
        )
        rubric_items = [
            "Says no",
            "Cites the lack of random assignment, or a plausible third variable",
        ]
    prompt = (
        "If a study of this design found an association too strong for chance, would that show "
        "that changing the {{x.name}} changes the {{y.name}}? Explain."
    )
    q.written("cause", prompt, answer, rubric_items, default=default)
    q.parts.fixed_ids.add("cause")  # it depends only on which of two designs is used


def resolve_r_range_and_outcome(
    study: Study, strength: Strength, outcome: Outcome, alpha: float
) -> tuple[FloatRange, bool]:
    """Return the range of |r| to generate, and whether the slope's test is significant.

    `outcome` takes precedence over `strength`, unless the instructor has set `strength` explicitly.
    """
    r_range, df = R_RANGES[strength], study.n - 2
    if study.series_root:
        return r_range, study.is_significant(outcome)
    r = sum(r_range) / 2
    default_outcome = (
        special_functions.compute_t_tail(
            Real.of(round(r * (df / (1 - r * r)) ** 0.5, 6)), Real.of(df)
        )
        * 2
        < alpha
    )
    can_be_significant = compute_r_range_for_test(study.n, alpha, 2, True)[0] < MAX_ATTAINABLE_R
    is_outcome_implied = not outcome and (
        "strength" in study.q.settings.explicit_options or not can_be_significant
    )
    is_significant = default_outcome if is_outcome_implied else study.is_significant(outcome)
    if is_significant != default_outcome and (
        "strength" in study.q.settings.explicit_options or not can_be_significant
    ):
        raise ProbgenError(
            "a {strength} correlation of {n} points cannot have that outcome at this alpha. "
            "Change n, or leave out outcome.",
            ErrorCode.UNSATISFIABLE,
            strength=strength,
            n=study.n,
        )
    if is_significant != default_outcome:
        r_range = compute_r_range_for_test(study.n, alpha, 2, is_significant)
    return r_range, is_significant


def ask_conclusion(study: Study, claim: str, statistic: str, *, default: bool = True) -> None:
    """Add the part `conclusion`. It is not a default part if the series already asks for it."""
    default = default and not _is_result_asked_earlier(study, "conclusion")
    _record_asked_result(study, "conclusion", default)
    apa = study.notation.apa
    caution = (
        study.model_violation_warning if study.q.parts.is_requested("conclusion", default) else ""
    )
    parts.ask_conclusion(study.q, claim, statistic, apa=apa, caution=caution, default=default)
