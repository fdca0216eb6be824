"""The `read-output` problem type: interpret regression output from software."""

from typing import Annotated

from msgspec import Meta

from probgen.engine.builder.problem_type import problem_type
from probgen.engine.builder.question import Question
from probgen.errors import ErrorCode, PartId, ProbgenError
from probgen.topics.common.base.library import Library
from probgen.topics.common.base.notation import Software
from probgen.topics.common.base.options import PredictionPoint
from probgen.topics.common.inference import parts as inference
from probgen.topics.common.printouts.fit_layouts import PROGRAMS
from probgen.topics.common.printouts.linear_fit import FitPrintoutFormatter
from probgen.topics.regression.output.fitting import RegressionModelOptions, generate_fit
from probgen.topics.regression.output.givens import set_givens_from_output
from probgen.topics.regression.output.parts import (
    ask_adjusted_r_squared,
    ask_multiple_regression_parts,
    ask_residual_listing_parts,
)
from probgen.topics.regression.parts import common, exhibits
from probgen.topics.regression.sampling.options import ExtrapolatesOption
from probgen.topics.regression.sampling.study import Study

BLANKS = {
    "df_residual": "the residual (error) degrees of freedom",
    "ss_residual": "the residual (error) sum of squares",
    "ms_residual": "the residual (error) mean square",
    "f": "the $F$ statistic",
    "se_intercept": "the standard error of the intercept",
    "t": "the $t$ statistic for the {{x.name}}",
    "adj_r_squared": "the adjusted {{sym.r_squared}}, as a decimal",
}
MISSING_CELLS: dict[Software, set[str]] = {
    "r": {"ss_residual", "ms_residual"},
    "ti-84": BLANKS.keys() - {"df_residual"},
}


class ReadOutputOptions(RegressionModelOptions, frozen=True, kw_only=True):
    """Options of the `read-output` problem type."""

    more_parts_with = (("predictors", 2),)

    software: Annotated[
        Software | None, Meta(description="Whose layout to print. By default the notation decides.")
    ] = None
    blanks: Annotated[bool, Meta(description="Blank out cells that can be worked out.")] = False
    extrapolates: ExtrapolatesOption = None
    at: PredictionPoint = None
    plot: Annotated[bool, Meta(description="Show the scatterplot too.")] = False


@problem_type("Reading computer output")
def read_output(q: Question, options: ReadOutputOptions, library: Library) -> None:
    """Excel, SPSS, Minitab, R or TI-84 output: whole, with blanks, or with more predictors."""
    study = Study(q, options, library)
    software, is_simple = options.software or study.notation.software, options.predictors == 1
    if software == "ti-84" and not is_simple:
        if options.software:
            raise ProbgenError(
                "a TI-84 fits one predictor only. Choose other software.", ErrorCode.CONFLICT
            )
        software = "minitab"
    study.vary_sample_size()
    fit, x_index = generate_fit(study, options)
    default_blanks = [
        name for name in BLANKS if options.blanks and name not in MISSING_CELLS.get(software, ())
    ]
    blanks = [name for name in BLANKS if q.parts.is_requested(name, name in default_blanks)]
    if missing_names := MISSING_CELLS.get(software, set()).intersection(blanks):
        raise ProbgenError(
            '{software} output has no cell for the part "{part}". Leave it out.',
            ErrorCode.CONFLICT,
            software=software,
            part=PartId(min(missing_names)),
        )
    hidden = {name: name for name in blanks}
    if q.parts.is_requested("r", is_simple):
        hidden["r"] = "r"
    if "r" in hidden and not study.is_negative:
        hidden["multiple_r"] = "r"  # with no sign to find, it would be the answer

    def create_printout(replacements: dict[str, str]) -> FitPrintoutFormatter:
        return FitPrintoutFormatter(fit, study.y.label, x_index, replacements)

    program, format_output = PROGRAMS[software]
    format_output(cells := create_printout(dict.fromkeys(hidden, "")))
    set_givens_from_output(study, cells, software)
    q.given(alpha=options.alpha, confidence=options.confidence)
    for name, description in BLANKS.items():
        q.number(name, f"Fill in the blank for {description}.", default=name in default_blanks)
    if is_simple:
        _ask_simple_regression_parts(study, options, software)
    else:
        ask_multiple_regression_parts(study, fit, has_inference=options.inference)
    ask_residual_listing_parts(study, fit, software)

    others = study.scenario.others[: options.predictors - 1]
    q.words["others"] = " and ".join(
        f"the {predictor.name or predictor.label}" for predictor in others
    )
    needs_range = q.parts.is_requested("extrapolation", False) or q.parts.is_requested(
        "intercept_meaning", False
    )
    study.tell(
        "" if is_simple else "The model also includes {{others}}, recorded at the same time.",
        "The {{x.name}} ran from {{x.range}}." if needs_range else "",
        f"This output is from {program}.",
        "A letter in brackets stands for a hidden value." if cells.has_blanks else "",
        study.assumption_sentence if options.inference else "",
    )
    if options.plot:
        q.show(exhibits.render_scatterplot(study))
    q.show(
        *format_output(
            create_printout(
                {cell: f"({q.parts.reference_part(part)})" for cell, part in hidden.items()}
            )
        )
    )


def _ask_simple_regression_parts(
    study: Study, options: ReadOutputOptions, software: Software
) -> None:
    q, is_complete, has_inference = study.q, not options.blanks, options.inference
    common.ask_equation(study)
    common.ask_slope_meaning(study, default=is_complete)
    common.ask_intercept_meaning(study, default=False)
    common.ask_prediction(study, default=is_complete)
    common.ask_extrapolation(study, options.extrapolates, default=False)
    q.number("r", "Find the {{term.correlation}}, with its sign.")
    common.ask_r_squared_meaning(study, default=is_complete)
    q.number("read_s", "Give the typical size of a prediction error.", default=is_complete)
    ask_adjusted_r_squared(study, software, default=False)
    test = common.SLOPE_TEST_PHRASE
    if "p" in q.evaluator.givens:
        common.ask_decision(study, "p < alpha", "$p = {{p}}$.", test=test, default=has_inference)
    else:
        common.ask_t_decision(study, test, default=has_inference)
    common.ask_conclusion(study, common.LINEAR_RELATIONSHIP, "t", default=has_inference)
    inference.ask_interval(q, "slope", common.SLOPE_INTERVAL, default=has_inference and is_complete)
