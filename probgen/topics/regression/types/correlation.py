"""The `correlation` problem type: compute and interpret r from raw data."""

from probgen.engine.builder.part_drafts import Option
from probgen.engine.builder.problem_type import problem_type
from probgen.engine.builder.question import Question
from probgen.engine.content.interpolation import join_sentences
from probgen.engine.formulas.graph import Mistake, Step
from probgen.engine.numeric.random_streams import pick
from probgen.topics.common.base.library import Library
from probgen.topics.common.base.options import Alpha, DataOptions, Outcome
from probgen.topics.regression.model import formulas
from probgen.topics.regression.parts import common, exhibits
from probgen.topics.regression.sampling.options import ManualSampleSize, StrengthOption
from probgen.topics.regression.sampling.strength import R_RANGES
from probgen.topics.regression.sampling.study import Study

COLUMNS = {"sums": ("x2", "y2", "xy")}
STEPS = (
    Step(
        "z_prediction = r * z",
        Mistake("z", "left out r"),
        Mistake("z / r", "divided by r"),
        Mistake("-z_prediction", "lost the sign", "z_prediction < 0"),
    ),
    Step(
        "reverse_slope = sxy / ss_total",
        Mistake("sxx / sxy", "inverted the line of y on x"),
        Mistake("sxy / sxx", "gave the slope of y on x"),
        places=3,
        also=["r * sx / sy"],
    ),
    Step(
        "rescaled_slope = slope * 10",
        Mistake("slope / 10", "divided instead of multiplying"),
        Mistake("slope", "left the slope as it was"),
    ),
    Step(
        "t = r * sqrt(n - 2) / sqrt(1 - r**2)",
        Mistake("r * sqrt(n - 2) / (1 - r**2)", "forgot the root in the denominator"),
        Mistake("r * sqrt(n) / sqrt(1 - r**2)", "used n for n − 2", "n < 10"),
    ),
)


class CorrelationOptions(DataOptions, frozen=True, kw_only=True):
    """Options of the `correlation` problem type."""

    n: ManualSampleSize = 6
    strength: StrengthOption = "strong"
    alpha: Alpha = 0.05
    outcome: Outcome = None


@problem_type("Correlation")
def correlation(q: Question, options: CorrelationOptions, library: Library) -> None:
    """r from raw data; standard units, regression to the mean, x on y, and a change of units."""
    study = Study(q, options, library)
    r_range, is_significant = R_RANGES[options.strength], None
    if q.parts.is_requested("decision", default=False) and not study.dataset:
        r_range, is_significant = common.resolve_r_range_and_outcome(
            study, options.strength, options.outcome, options.alpha
        )
    study.draw(r_range)
    q.formulas(*STEPS, formulas.R_SQUARED_FROM_R)
    q.given(z=pick(q.rng, ("1.2", "1.3", "1.4", "1.5")), alpha=options.alpha)
    x, y = q.symbols["x"], q.symbols["y"]
    q.symbols |= {"z": f"z_{{{x}}}", "z_prediction": rf"\hat{{z}}_{{{y}}}"}
    q.symbols["ss_total"] = q.symbols["syy"]
    q.symbols |= {"reverse_slope": r"\text{slope}", "rescaled_slope": r"\text{new slope}"}
    columns = COLUMNS.get(study.slope_method, ("dx2", "dy2", "dxdy"))

    study.tell()
    figure = exhibits.render_scatterplot(study)
    q.show(
        *exhibits.lay_out_data_with_figure(study, figure, () if study.series_root else columns),
        key=exhibits.lay_out_data_with_figure(study, figure),
    )
    q.number(
        "r",
        join_sentences(
            "Find the {{term.correlation}}, {{sym.r}}.",
            "" if study.series_root else "You may work in the table.",
        ),
        credit="A right answer earns full credit. Otherwise give equal shares for the table's "
        "rows, its totals and the formula, up to three quarters.",
    )
    q.written(
        "r_meaning",
        join_sentences(
            "What does {{sym.r}} say about the relationship?", common.STRENGTH_DEFINITIONS
        ),
        join_sentences(
            "It shows a {{strength}}, {{direction}} linear association between {{x.bare}} and "
            "{{y.bare}}.",
            study.model_violation_warning,
        ),
        ["Strength and direction", "Says linear, and names the variables"],
    )
    q.number("r_squared", "Find {{sym.r_squared}}.", default=False)
    q.number(
        "z_prediction",
        "Another {{case}} is {{z}} standard deviations above the mean of {{sym.x}}. Predict "
        "{{sym.y}} for this {{case}} in standard units, as a $z$-score.",
    )
    q.written(
        "regression_to_mean",
        "If one {{case}} has an unusual {{sym.x}}, is the predicted {{sym.y}} just as unusual? "
        "Explain.",
        "No. The predicted $z$-score is {{sym.r}} times that of {{sym.x}}, so it is nearer the "
        "mean unless the correlation is perfect. This is regression to the mean.",
        ["Says nearer the mean", "Because the correlation is not perfect"],
    )
    q.number(
        "reverse_slope",
        "Find the slope of the least-squares line that predicts {{sym.x}} from {{sym.y}}.",
    )
    q.choice(
        "rescaled_r",
        "Suppose that every {{sym.y}} is multiplied by 10. What happens to {{sym.r}}?",
        [
            Option("It is unchanged", True, "{{sym.r}} is built from standard units."),
            Option(
                "It is multiplied by 10", why="That happens to the slope of {{sym.y}} on {{sym.x}}."
            ),
            Option("It is divided by 10", why="The factor cancels in {{sym.r}}."),
            Option("It moves toward 0", why="The pattern of the points is the same."),
        ],
    )
    q.number(
        "rescaled_slope",
        "Find the slope of {{sym.y}} on {{sym.x}} after every {{sym.y}} is multiplied by 10.",
        default=False,
    )
    common.ask_causation(study)

    q.number("t", "Find the $t$ statistic for testing the correlation.", default=False)
    if is_significant is not None:
        common.require_unambiguous_outcome(study, is_significant, asks_p=False)
    common.ask_t_decision(study, "of whether the true correlation is 0", default=False)
