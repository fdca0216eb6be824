"""The `compare-lines` problem type: compare lines by their squared residuals."""

from probgen.engine.builder.part_drafts import Option
from probgen.engine.builder.problem_type import problem_type
from probgen.engine.builder.question import Question
from probgen.engine.formulas.graph import Mistake, Step
from probgen.model.document import Figure
from probgen.topics.common.base.library import Library
from probgen.topics.common.base.options import DataOptions
from probgen.topics.regression.model import formulas
from probgen.topics.regression.parts import exhibits
from probgen.topics.regression.parts.candidate_lines import add_candidate_line
from probgen.topics.regression.sampling.options import ManualSampleSize
from probgen.topics.regression.sampling.study import Study

SLOPE_FACTORS = (0.62, 1.38)

CRITERION = "The better line has the smaller sum of squared residuals."


class CompareLinesOptions(DataOptions, frozen=True, kw_only=True):
    """Options of the `compare-lines` problem type."""

    n: ManualSampleSize = 5


STEPS = [
    formulas.GRAPH_BY_SLOPE_METHOD["deviations"].steps["slope"],
    Step(
        "r_squared = 1 - ss_residual / ss_total",
        Mistake("ss_residual / ss_total", "gave the share that remains"),
        places=3,
    ),
]


@problem_type("Comparing lines")
def compare_lines(q: Question, options: CompareLinesOptions, library: Library) -> None:
    """The squared errors of two candidate lines, and of the mean alone, against least squares."""
    study = Study(q, options, library)
    study.draw()
    study.require_raw_data()
    q.formulas(*STEPS)
    for name, slope_factor in zip("ab", q.rng.permutation(SLOPE_FACTORS).tolist(), strict=True):
        add_candidate_line(study, name, slope_factor)
    fitted_values = (
        q.quantities.get_column("fitted_a").to_floats()
        + q.quantities.get_column("fitted_b").to_floats()
    )
    plot = exhibits.create_plot(study, *fitted_values).dots(exhibits.list_points(study))
    for name in "ab":
        plot.line(float(q[f"intercept_{name}"]), float(q[f"slope_{name}"]), dashed=name == "b")
    q.require(
        "sse_a > 1.15 * sse_b > 1.3 * ss_residual or sse_b > 1.15 * sse_a > 1.3 * ss_residual",
        "the three lines must fit clearly differently",
    )

    study.tell("Line A (solid) is {{line_a}}, and line B (dashed) is {{line_b}}.")
    q.show(
        *exhibits.lay_out_data_with_figure(
            study, plot.figure(exhibits.build_alt_text(study, "both lines"))
        )
    )
    q.number("sse_a", "Find the sum of squared residuals for line A.")
    q.number("sse_b", "Find the sum of squared residuals for line B.")
    q.choice(
        "better",
        "By the least-squares criterion, which of the two lines fits better?",
        [
            Option("Line A", "sse_a < sse_b", CRITERION),
            Option("Line B", "sse_b < sse_a", CRITERION),
        ],
        shuffle=False,
    )
    q.number(
        "y_mean",
        "If {{sym.x}} were unknown, which single value would predict {{sym.y}} with the least "
        "squared error?",
    )
    q.number(
        "ss_total",
        "Find the sum of squared errors of the single best value, ignoring {{sym.x}}.",
    )
    q.number(
        "ss_residual",
        "Find the sum of squared residuals of the least-squares line."
        if study.is_computed_earlier("slope")
        else "The least-squares line is {{close_line}}. Find its sum of squared residuals.",
    )
    q.written(
        "criterion",
        "Could any other line have a smaller sum of squared residuals than the least-squares "
        "line? Why are the residuals squared?",
        "No: it is the one line that makes this sum least. Squaring stops positive and negative "
        "residuals from cancelling, and weighs large misses most.",
        ["Says no, by definition", "Gives a reason for squaring"],
    )
    q.number(
        "r_squared",
        "The plot compares the errors of the best single value with those of the least-squares "
        "line. From their two sums, what proportion of the squared error does the line remove?",
        exhibit=[lambda: _render_error_plots(study)],
        default=False,
    )
    q.parts.set_prerequisites("ss_residual")


def _render_error_plots(study: Study) -> Figure:
    rows = {"Single value": "dy", "Line": "residuals"}
    return exhibits.render_error_dotplots(
        {
            name: study.q.quantities.get_column(column_name).to_floats()
            for name, column_name in rows.items()
        }
    )
