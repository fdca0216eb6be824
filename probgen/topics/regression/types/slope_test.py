"""The `slope-test` problem type: the t test and confidence interval for the slope."""

from msgspec.structs import replace

from probgen.engine.builder.problem_type import problem_type
from probgen.engine.builder.question import Question
from probgen.errors import ErrorCode, PartId, ProbgenError
from probgen.topics.common.base.library import Library
from probgen.topics.common.inference import parts as inference
from probgen.topics.common.inference.interval_endpoints import format_interval_endpoints
from probgen.topics.regression.model import formulas
from probgen.topics.regression.parts import common, exhibits
from probgen.topics.regression.parts.residual_plots import render_residual_plots
from probgen.topics.regression.parts.slope_hypotheses import (
    DIRECTION_BY_ALTERNATIVE,
    SlopeTestOptions,
    generate_slope_test,
)
from probgen.topics.regression.sampling.study import Study

ZERO_NULL_CLAIMS = {
    "two-sided": common.LINEAR_RELATIONSHIP,
    "less": "the mean {{y.name}} falls as the {{x.name}} increases",
    "greater": "the mean {{y.name}} rises as the {{x.name}} increases",
}
NONZERO_NULL_TASKS = {
    "two-sided": "the true slope differs from {{null_slope}}",
    "less": "the true slope is less than {{null_slope}}",
    "greater": "the true slope is greater than {{null_slope}}",
}
NONZERO_NULL_CLAIMS = {
    "two-sided": "the true slope of {{y.bare}} on {{x.bare}} differs from {{null_slope}}",
    "less": "the true slope of {{y.bare}} on {{x.bare}} is less than {{null_slope}}",
    "greater": "the true slope of {{y.bare}} on {{x.bare}} is greater than {{null_slope}}",
}


@problem_type("Testing the slope")
def slope_test(q: Question, options: SlopeTestOptions, library: Library) -> None:
    """Hypotheses, standard error, t, the p-value, the conclusion, and the slope's interval."""
    if options.alternative in DIRECTION_BY_ALTERNATIVE and not options.data:
        if options.direction not in (None, DIRECTION_BY_ALTERNATIVE[options.alternative]):
            raise ProbgenError(
                "alternative and direction point opposite ways. Leave one out.",
                ErrorCode.CONFLICT,
            )
        options = replace(options, direction=DIRECTION_BY_ALTERNATIVE[options.alternative])
    study = Study(q, options, library)
    if study.series_root and q.parts.is_requested("conditions", default=False):
        raise ProbgenError(
            'the part "{part}" needs data of its own, so it cannot follow another problem.',
            ErrorCode.CONFLICT,
            part=PartId("conditions"),
        )
    generate_slope_test(study, options)
    claim = (NONZERO_NULL_CLAIMS if q["null_slope"] else ZERO_NULL_CLAIMS)[q.metadata.facts["tail"]]
    task = NONZERO_NULL_TASKS[q.metadata.facts["tail"]] if q["null_slope"] else claim
    q.words["claim"] = lambda: q.text.render_inline(task)

    study.tell(
        "The {{term.line}} is {{line}}, with ${{sym.sxx}} = {{sxx}}$ and "
        "${{sym.ss_residual}} = {{ss_residual}}$."
        if options.given == "summary"
        else "The {{term.line}} is {{close_line}}.",
        "Test at the {{alpha|percent}} significance level whether {{claim}}.",
        "" if q.parts.is_requested("conditions", default=False) else study.assumption_sentence,
    )
    if options.given == "data":
        q.show(*exhibits.build_horizontal_data_tables(study))

    inference.ask_hypotheses(
        q,
        "true_slope",
        "{{null_slope}}",
        "Here {{sym.true_slope}} is the true slope of the line for {{y.bare}} on {{x.bare}}.",
        "About the true slope, which is named, with the right alternative",
    )
    q.written(
        "null_meaning",
        "What would it mean in this study if the null hypothesis were true?",
        "For {{x.each}}, the mean {{y.name}}{{y.in_unit}} in the population would change by "
        "exactly {{null_slope}}."
        if q["null_slope"]
        else "In the population, the mean {{y.name}} would not rise or fall linearly with the "
        "{{x.name}}, so that a line would be no help in predicting it.",
        ["About the population and not this sample, in context"],
        default=False,
    )
    q.written(
        "conditions",
        "Use the plots to check the conditions for this test. Order is that of measurement.",
        "The residuals of these {{n}} {{cases}} form a level band (linear) of even width (equal "
        "variance), have no runs in time order (independent), and lie near the line of the normal "
        "plot (normal), so the test may go ahead.",
        [
            "Linearity and equal variance, from the first plot",
            "Normality, and independence from the order plot or the design",
        ],
        room=3,
        exhibit=[lambda: render_residual_plots(formulas.create_sample_evaluator(study.sample), "")],
        default=False,
    )
    q.number("s", "Find the {{term.s}}, {{sym.s}}.")
    q.number("se_slope", "Find the standard error of the slope, {{sym.se_slope}}.")
    inference.ask_t_test_values(
        q,
        may_be_tiny=study.series_root is not None
        and not (study.series_root.is_generated_for_later_test or study.dataset),
    )
    common.ask_t_decision(study)
    common.ask_conclusion(study, claim, "t")
    inference.ask_interval(q, "slope", common.SLOPE_INTERVAL)
    q.words["slope_ends"] = lambda: format_interval_endpoints(q, "slope_", joiner="and")
    q.written(
        "interval_meaning",
        "Interpret the {{confidence|percent}} confidence interval for {{sym.true_slope}}.",
        "We are {{confidence|percent}} confident that, for {{x.each}}, "
        "the mean {{y.name}}{{y.in_unit}} changes by between {{slope_ends}}.",
        [
            "About the true slope, with the confidence level",
            "In context, for one unit of {{sym.x}}",
        ],
        default=False,
    )
