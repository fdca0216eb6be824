"""The complete worked analysis of an instructor's dataset, built as one ungraded question."""

from collections.abc import Sequence
from functools import partial

from probgen.engine.builder.question import Question
from probgen.engine.builder.text_renderer import Content
from probgen.engine.content.interpolation import join_sentences
from probgen.engine.generation.freeze import RECORD_SIGNIFICANT_DIGITS
from probgen.engine.numeric.exact import Real
from probgen.engine.numeric.rounding import format_column, format_fixed
from probgen.errors import format_count
from probgen.model.document import Table, to_unicode_minus
from probgen.topics.common.base.library import Library
from probgen.topics.common.base.markdown_tables import table
from probgen.topics.common.base.options import DataOptions
from probgen.topics.common.base.topic import RegressionAnalysis
from probgen.topics.common.inference.interval_endpoints import format_interval_endpoints
from probgen.topics.regression.model import formulas
from probgen.topics.regression.parts import common, exhibits, residual_plots
from probgen.topics.regression.sampling.study import Study, format_given_value

MAX_LISTED_POINTS = 15
MIN_PRINTED_P_VALUE = 0.0001
QUANTITIES = [
    "n",
    "x_mean",
    "y_mean",
    "sxx",
    "sxy",
    "slope",
    "intercept",
    "ss_total",
    "ss_regression",
    "ss_residual",
    "ms_regression",
    "ms_residual",
    "r",
    "r_squared",
    "adj_r_squared",
    "s",
    "se_slope",
    "se_intercept",
    "t",
    "f",
    "p",
    "df",
    "slope_low",
    "slope_high",
]
QUANTITIES_AT_X = ["prediction", "mean_low", "mean_high", "prediction_low", "prediction_high"]
CONCLUSIONS = {
    True: "There is enough evidence at the {{alpha|percent}} level that the true slope is "
    "not zero.",
    False: "There is not enough evidence at the {{alpha|percent}} level that the true slope is "
    "not zero.",
}
INTERVALS_TEXT = (
    "The {{confidence|percent}} confidence interval for the mean is from {{mean_ends}}, and the "
    "prediction interval for one case is from {{prediction_ends}}."
)


def analyze_dataset(
    q: Question, options: DataOptions, library: Library, at: Real | None, confidence: Real
) -> RegressionAnalysis:
    """Fit the dataset in `options`, and return its quantities, columns and report writer.

    `at` is the value of x at which to predict, or None for no prediction.
    """
    study = Study(q, options, library)
    study.draw()
    q.data_policy.min_significant_digits = 4
    q.given(confidence=confidence)
    if at is not None:
        q.given(at=at)
    if not q["ss_total"]:
        # There is no r, so no formula for the slope that uses it.
        q.quantities.set_graph(formulas.GRAPH_BY_SLOPE_METHOD["deviations"])
    assert study.dataset
    names = {"fitted": "fitted", "residuals": "residuals", "leverage": "leverages"}
    columns: dict[str, list[str | None]] = {
        name: list(format_column(q.quantities.get_column(column), RECORD_SIGNIFICANT_DIGITS))
        for name, column in names.items()
    }
    columns["std_resid"] = formulas.compute_standardized_residuals(q.evaluator)
    return RegressionAnalysis(
        title=f"{study.y.label} on {study.x.label}",
        dataset=study.dataset,
        quantities=QUANTITIES if at is None else QUANTITIES + QUANTITIES_AT_X,
        columns=columns,
        notes=_collect_notes(study),
        write_solution=lambda: _add_report_sections(study),
    )


def _collect_notes(study: Study) -> list[str]:
    """Return notes on degenerate fits, undefined statistics and extrapolation."""
    q, notes = study.q, list(study.dataset.notes if study.dataset else ())
    if not q["ss_total"]:
        notes.append(
            "Every y is the same, so the line is flat and fits exactly. With no variation to "
            "explain, r, r², t, F and the p-value are undefined."
        )
    elif not q["ss_residual"]:
        notes.append(
            "Every point lies on the line, so s and the standard errors are 0. The statistics t "
            "and F, the p-value and the standardized residuals are undefined."
        )
    elif not q["p"]:
        notes.append("The p-value is too small to compute, and is given as 0.")
    if q.quantities.get_column("leverages").max() == 1:
        notes.append(
            "One point has a leverage of 1: all the others share one x, so the line must pass "
            "through it. It alone decides the slope, and its standardized residual is undefined."
        )
    if "at" in q.evaluator.givens and not study.sample.x.min() <= q["at"] <= study.sample.x.max():
        notes.append(
            f"x = {format_given_value(q['at'])} is outside the data, so its prediction "
            "extrapolates."
        )
    return notes


def _add_report_sections(study: Study) -> None:
    q = study.q

    def add_section(title: str, working: str, text: str, key: Sequence[Content] = ()) -> None:
        q.written(title, title, text, working=working.split(), key=key)

    for prefix in ("slope_", "mean_", "prediction_"):
        q.words[f"{prefix}ends"] = partial(format_interval_endpoints, q, prefix)
    study.tell()
    q.show(exhibits.render_scatterplot(study, line=True, width=110, height=66))
    add_section(
        "The least-squares line",
        "x_mean y_mean sxx sxy ss_total slope intercept",
        join_sentences(
            "The {{term.line}} is {{line}}.",
            common.describe_slope(study),
            study.model_violation_warning,
        ),
    )
    if q["ss_total"]:
        add_section(
            "How well it fits",
            "fitted residuals ss_residual ss_regression r_squared r adj_r_squared ms_residual s",
            join_sentences(
                "The correlation is {{strength}}, {{direction}}."
                if q["slope"]
                else "The correlation is zero.",
                "The line accounts for {{r_squared|percent}} of the variation in {{y.bare}}, and "
                "typically misses by {{s|y.change}}.",
                study.model_violation_warning,
            ),
        )
    if q["ss_residual"]:
        q.given(alpha=Real.of(1) - q["confidence"])
        is_p_below_minimum = q["p"] < MIN_PRINTED_P_VALUE
        add_section(
            "Inference for the slope",
            "se_slope se_intercept t" if is_p_below_minimum else "se_slope se_intercept t p",
            join_sentences(
                "$p < 0.0001$." if is_p_below_minimum else "$p {{=p}}$.",
                CONCLUSIONS[q["p"] < q["alpha"]],
                "Its {{confidence|percent}} confidence interval is from {{slope_ends}}. Both "
                "hold only if the conditions do: see the residual plots.",
            ),
        )
        add_section(
            "Analysis of variance",
            "f",
            "With one predictor, $F = t^2$.",
            [lambda: exhibits.build_anova_table(study, lambda name: f"{{{{{name}}}}}")],
        )
    if "at" in q.evaluator.givens:
        prediction_text = (
            "At ${{sym.x}} = {{at}}$ the predicted {{y.name}} is {{prediction|y.amount}}."
        )
        if q["ss_residual"]:
            text = join_sentences(prediction_text, INTERVALS_TEXT)
            add_section(
                "Prediction", "prediction", text, [lambda: exhibits.render_band_plot(study)]
            )
        else:
            add_section("Prediction", "prediction", prediction_text)
    if q["ss_residual"]:
        unusual_count, table = _tabulate_unusual_points(study)
        plots = residual_plots.render_residual_plots(q.evaluator, "")
        rule = r"a standardized residual beyond $\pm 2$ or a leverage above $6/{{sym.n}}$"
        text = join_sentences(
            f"{format_count(unusual_count, 'point')} with {rule}."
            if unusual_count
            else f"No point has {rule}.",
            f"The table shows the {MAX_LISTED_POINTS} furthest from the line."
            if unusual_count > MAX_LISTED_POINTS
            else "",
        )
        add_section(
            "Residuals and unusual points", "", text, [plots, table] if unusual_count else [plots]
        )


def _tabulate_unusual_points(study: Study) -> tuple[int, Table]:
    """Return the number of outliers and high-leverage points, and a table of them.

    The table lists at most MAX_LISTED_POINTS, by descending absolute standardized residual.
    """
    q, x, y = study.q, study.sample.x, study.sample.y
    standardized = formulas.compute_standardized_residuals(q.evaluator)
    magnitudes = [abs(float(z)) if z else 0 for z in standardized]
    leverages = q.quantities.get_column("leverages")
    rows = [
        row
        for row, (magnitude, numerator) in enumerate(
            zip(magnitudes, leverages.numerators, strict=True)
        )
        if magnitude > 2 or numerator * len(x) > 6 * leverages.denominator
    ]

    def format_row(row: int) -> list[str]:
        z = standardized[row]
        numbers = [
            format_given_value(x[row]),
            format_given_value(y[row]),
            format_fixed(leverages[row], 3),
        ]
        return [
            *map(to_unicode_minus, numbers),
            to_unicode_minus(format_fixed(Real.of(z), 2)) if z else "undefined",
        ]

    listed_rows = sorted(rows, key=lambda row: -magnitudes[row])[:MAX_LISTED_POINTS]
    header = ["{{sym.x}}", "{{sym.y}}", "Leverage", "Standardized residual"]
    return len(rows), table(study.q, "rrrr", header, [format_row(row) for row in listed_rows])
