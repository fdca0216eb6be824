"""The `use-the-line` problem type: predict and interpret from a given equation."""

from probgen.engine.builder.part_drafts import Option
from probgen.engine.builder.problem_type import Options, problem_type
from probgen.engine.builder.question import Question
from probgen.engine.formulas.graph import Mistake, Step
from probgen.engine.numeric.rounding import compute_decimal_places, round_value
from probgen.topics.common.base.library import Library
from probgen.topics.common.base.omitted_parts import report_omitted_part
from probgen.topics.common.base.options import DataOptions, PredictionPoint, VariedSize
from probgen.topics.common.base.variables import format_with_unit
from probgen.topics.regression.model.scenario import RegressionScenario
from probgen.topics.regression.parts import common
from probgen.topics.regression.parts.extrapolation import (
    ask_impossible_prediction,
    can_line_exceed_y_bounds,
    require_suitable_scenario,
)
from probgen.topics.regression.parts.log_growth import ask_log_transformation
from probgen.topics.regression.sampling.options import (
    ExtrapolatesOption,
    StandInOption,
    get_requested_part_ids,
)
from probgen.topics.regression.sampling.study import Study
from probgen.topics.regression.sampling.x_values import (
    choose_unused_x,
    get_unit_conversion,
    get_x_resolution,
    require_within_y_bounds,
    select_observation,
)

STEPS = (
    Step("x_converted = x_stated / factor"),
    Step(
        "converted_prediction = intercept + slope * x_converted",
        Mistake("intercept + slope * x_stated", "did not convert the units"),
    ),
    Step(
        "change = slope * x_change",
        Mistake("intercept + slope * x_change", "added the intercept"),
        Mistake("-change", "lost the sign", "slope < 0"),
    ),
)


class UseTheLineOptions(DataOptions, frozen=True, kw_only=True):
    """Options of the `use-the-line` problem type."""

    n: VariedSize = 15
    at: PredictionPoint = None
    stand_in: StandInOption = False
    extrapolates: ExtrapolatesOption = None

    def accepts_scenario(self, scenario: object, root_options: Options) -> bool:
        if not isinstance(scenario, RegressionScenario):
            return False
        requested = get_requested_part_ids(self)
        if "converted_prediction" in requested and not scenario.x.convert:
            return False
        return "impossible" not in requested or can_line_exceed_y_bounds(scenario, root_options)


@problem_type("Using a regression line")
def use_the_line(q: Question, options: UseTheLineOptions, library: Library) -> None:
    """From a given equation: predict, find a residual, recover y, convert units, spot misuse."""
    study = Study(q, options, library)
    require_suitable_scenario(study)
    study.vary_sample_size()
    sample = study.draw()
    row = select_observation(study)
    other_row = (row + len(sample.x) // 2) % len(sample.x)
    study.used_x_values.add(sample.x[other_row])
    study.summarise("slope", "intercept", x_observed=sample.x[row], y_observed=sample.y[row])
    q.formulas(*STEPS)
    q.symbols |= {"x_converted": q.symbols["x"], "converted_prediction": q.symbols["fitted"]}
    q.symbols |= {"change": r"\text{change}", "x_change": rf"\Delta {q.symbols['x']}"}

    study.tell("The {{x.name}} ran from {{x.range}}.", "The {{term.line}} is {{line}}.")
    common.ask_slope_meaning(study)
    common.ask_intercept_meaning(study, default=False)
    common.ask_prediction(study)
    _ask_converted_prediction(study)
    q.given(x_change=get_x_resolution(study) * int(q.rng.randint(3, 10)))
    q.number(
        "change",
        "By how much does the predicted {{y.name}} change when the {{x.name}} increases by "
        "{{x_change|x.change}}? Give the sign.",
    )
    common.ask_residual(study)
    q.choice(
        "residual_side",
        "Where does the point $({{x_observed}}, {{y_observed}})$ lie?",
        [
            Option("Above the line", "residual > 0", "That takes a positive residual."),
            Option("On the line", "residual == 0", "That takes a residual of 0."),
            Option("Below the line", "residual < 0", "That takes a negative residual."),
        ],
        shuffle=False,
    )
    q.given(x_other=sample.x[other_row])
    other_residual = sample.y[other_row] - q["fitted_other"]
    q.require(abs(other_residual) > study.y.resolution / 4, "a residual must not be near zero")
    q.given(
        residual_other=round_value(other_residual, compute_decimal_places(other_residual, 3, 2))
        if study.series_root
        else other_residual
    )
    if "y" in q.evaluator.givens:
        report_omitted_part(q, "y_recovered", "its answer could be read off the data")
    q.number(
        "y_recovered",
        "Another {{case}}, whose {{x.name}} is {{x_other|x.amount}}, has a residual of "
        "{{residual_other}}. Find the observed {{y.name}}.",
        default="y" not in q.evaluator.givens,
    )
    common.ask_extrapolation(study, options.extrapolates)
    ask_impossible_prediction(study)
    ask_log_transformation(study)


def _ask_converted_prediction(study: Study) -> None:
    q, has_second_unit = study.q, bool(study.x.convert)
    if not has_second_unit:
        reason = (
            "it gives the predictor in another unit, and none is defined. To define one, set "
            "convert for x in a scenario of your own"
        )
        report_omitted_part(q, "converted_prediction", reason)
    if q.parts.is_requested("converted_prediction", has_second_unit):
        unit = get_unit_conversion(study)
        q.given(x_stated=choose_unused_x(study) * unit.factor, factor=unit.factor)
        q.require("x_converted != at", "two predictions must be at different values of x")
        require_within_y_bounds(study, "converted_prediction")
        q.words["other_unit"] = lambda number: format_with_unit((unit.amount, unit.amount), number)
    q.symbols |= {"x_stated": r"\text{stated value}", "factor": r"\text{conversion factor}"}
    prompt = "Predict the {{y.name}} when the {{x.name}} is {{x_stated|other_unit}}."
    q.number(
        "converted_prediction",
        prompt,
        default=has_second_unit,
        remark="The line needs {{x_stated|other_unit}} as {{x_converted|x.amount}}.",
    )
