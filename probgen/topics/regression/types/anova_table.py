"""The `anova-table` problem type: complete an ANOVA table and perform the F test."""

from probgen.engine.builder.problem_type import problem_type
from probgen.engine.builder.question import Question
from probgen.model.document import Table
from probgen.topics.common.base.library import Library
from probgen.topics.common.base.options import Alpha, DataOptions, Outcome, VariedSize
from probgen.topics.regression.model import formulas
from probgen.topics.regression.parts import common, exhibits
from probgen.topics.regression.parts.model_comparison import ask_model_comparison
from probgen.topics.regression.sampling.options import StandInOption
from probgen.topics.regression.sampling.strength import compute_r_range_for_test
from probgen.topics.regression.sampling.study import Study

BLANKS = {
    "df_regression": "the regression degrees of freedom",
    "df_residual": "the {{residual_row}} degrees of freedom",
    "df_total": "the total degrees of freedom",
    "ss_residual": "the {{residual_row}} sum of squares",
    "ms_regression": "the regression mean square",
    "ms_residual": "the {{residual_row}} mean square",
    "f": "the $F$ statistic",
}
GIVEN_QUANTITIES = ("ss_regression", "ss_total")
DF_QUANTITIES = ("df_regression", "df_residual", "df_total")
OPENING_WITHOUT_TABLE = (
    "Use the $F$ test of whether the {{y.name}} is linearly related to the {{x.name}}."
)
EVIDENCE = {
    True: "$F {{=f}}$ exceeds the critical value.",
    False: "$F {{=f}}$ does not exceed the critical value.",
}


class AnovaTableOptions(DataOptions, frozen=True, kw_only=True):
    """Options of the `anova-table` problem type."""

    n: VariedSize = 12
    alpha: Alpha = 0.05
    outcome: Outcome = None
    stand_in: StandInOption = False


@problem_type("The analysis of variance table")
def anova_table(q: Question, options: AnovaTableOptions, library: Library) -> None:
    """Fill in the table, test with F, and recover t from it."""
    study = Study(q, options, library)
    is_significant = study.is_significant(options.outcome)
    study.vary_sample_size()
    study.draw(compute_r_range_for_test(study.n, options.alpha, 2, is_significant))
    study.summarise(*GIVEN_QUANTITIES)
    q.given(alpha=options.alpha)
    if not study.series_root:
        q.metadata.facts["direction"] = "negative" if study.is_negative else "positive"
    if study.series_root and not study.is_computed_earlier("ss_residual"):
        q.formulas(formulas.REGRESSION_FROM_SUMS)
    q.formulas(
        formulas.RESIDUAL_BY_SUBTRACTION,
        formulas.MEAN_SQUARE_FROM_DF,
        formulas.build_signed_root_step("t", "f", study.is_negative, decimal_places=2),
    )
    common.require_unambiguous_outcome(study, is_significant)

    for name, description in BLANKS.items():
        q.number(name, f"Find {description}.")
    q.number("f_critical", "Find the critical value of $F$ at the {{alpha|percent}} level.")
    common.ask_decision(
        study, "f > f_critical", EVIDENCE[q.quantities.is_satisfied("f > f_critical")]
    )
    common.ask_conclusion(study, common.LINEAR_RELATIONSHIP, "f")
    q.number("t", "Use $F$ to find the $t$ statistic for the slope, with its sign.")
    ask_model_comparison(study)

    def is_cell_given(name: str) -> bool:
        return name in GIVEN_QUANTITIES and not (
            study.is_computed_earlier(name) or name in q.series.withheld_names
        )

    def is_cell_hidden(name: str) -> bool:
        is_sum_of_squares = study.series_root and name.startswith(("ss_", "ms_"))
        return bool(is_sum_of_squares) and not (is_cell_given(name) or q.parts.is_asked(name))

    if study.is_computed_earlier("ss_total") and not any(map(q.parts.is_asked, DF_QUANTITIES)):
        study.tell(OPENING_WITHOUT_TABLE, study.assumption_sentence)
        return
    has_hidden_cells = any(map(is_cell_hidden, (*GIVEN_QUANTITIES, *BLANKS)))
    study.tell(
        "The fitted line has a {{direction}} slope.",
        "Below is part of the analysis of variance "
        "table, for testing whether the {{y.name}} is linearly related to the {{x.name}}.",
        "Where it has a question mark, go from your earlier work." if has_hidden_cells else "",
        study.assumption_sentence,
    )

    def build_table(is_in_key: bool) -> Table:
        def format_cell(name: str) -> str:
            if is_cell_given(name):
                return f"{{{{{name}}}}}"
            letter = q.parts.reference_part(name)
            if is_cell_hidden(name):
                return f"{{{{{name}}}}}" if is_in_key else "?"
            return "" if not letter else f"**{{{{{name}}}}}**" if is_in_key else f"({letter})"

        return exhibits.build_anova_table(study, format_cell)

    q.show(build_table(is_in_key=False), key=[lambda: build_table(is_in_key=True)])
