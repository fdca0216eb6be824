"""Parts that require software output."""

from probgen.engine.builder.part_drafts import Option
from probgen.engine.numeric.exact import Real
from probgen.engine.numeric.random_streams import pick
from probgen.engine.numeric.rounding import Numeral, format_fixed
from probgen.errors import ErrorCode, PartId, ProbgenError
from probgen.topics.common.base.notation import Software
from probgen.topics.common.printouts import fit_layouts
from probgen.topics.common.printouts.linear_fit import LinearFit
from probgen.topics.regression.model import formulas
from probgen.topics.regression.sampling.study import Study, format_given_value


def ask_adjusted_r_squared(study: Study, software: str, *, default: bool) -> None:
    """Add a part that reads the adjusted r² from the output."""
    q = study.q
    if (
        q.parts.is_requested("read_adj_r_squared", default)
        and "adj_r_squared_cell" not in q.evaluator.givens
    ):
        raise ProbgenError(
            'this {software} output does not show what "{part}" asks.',
            ErrorCode.CONFLICT,
            part=PartId("read_adj_r_squared"),
            software=software,
        )
    prompt = (
        "Give the share of variation explained after allowing for the number of "
        "predictors, as a proportion."
    )
    q.number("read_adj_r_squared", prompt, default=default)


def ask_multiple_regression_parts(study: Study, fit: LinearFit, *, has_inference: bool) -> None:
    """Add parts on a coefficient, the overall F test and the significant predictors."""
    q = study.q
    q.written(
        "slope_meaning",
        "Interpret the coefficient of the {{x.name}}.",
        "With everything else in the model held fixed, the predicted {{y.name}} {{rises}} by "
        "{{slope|y.change}} for {{x.each}}.",
        ["Size, direction and units, as a prediction", "Holds the other predictors fixed"],
    )
    ask_adjusted_r_squared(study, "blanked", default="adj_r_squared_cell" in q.evaluator.givens)
    q.written(
        "overall_test",
        "State the null hypothesis of the $F$ test, and its conclusion at the "
        "{{alpha|percent}} level.",
        "$H_0$ is that no predictor has a slope other than zero. With $F {{=f}}$ on {{k}} and "
        "{{df_residual}} degrees of freedom, $p < {{alpha}}$, so we reject it: there is evidence "
        "that at least one predictor is related to the {{y.name}}.",
        ["All the slopes are zero", "Concludes at least one, not all"],
        default=has_inference,
    )
    choices = []
    significance_flags = [coefficient.p < q["alpha"] for coefficient in fit.coefficients[1:]]
    for index, (coefficient, is_significant) in enumerate(
        zip(fit.coefficients[1:], significance_flags, strict=True), 1
    ):
        q.words[f"predictor_{index}"] = coefficient.name
        explanation = (
            "Its $p$-value is below {{alpha}}."
            if is_significant
            else "Its $p$-value is above {{alpha}}."
        )
        explanation = (
            "It is not the only one with a $p$-value below {{alpha}}."
            if all(significance_flags)
            else explanation
        )
        choices.append(
            Option(
                f"{{{{predictor_{index}}}}} only",
                is_significant and not all(significance_flags),
                explanation,
            )
        )
    explanation = "A significant $F$ does not make every $t$ significant."
    all_label, none_label = (
        ("Both", "Neither") if len(significance_flags) == 2 else ("All of them", "None of them")
    )
    choices += [
        Option(
            all_label,
            all(significance_flags),
            "Each $p$-value is below {{alpha}}." if all(significance_flags) else explanation,
        ),
        Option(none_label, why="That would need every $p$-value to be above {{alpha}}."),
    ]
    q.choice(
        "which_predictors",
        "At the {{alpha|percent}} level, which predictors are significant given the others?",
        choices,
        shuffle=False,
        default=has_inference,
    )


def ask_residual_listing_parts(study: Study, fit: LinearFit, software: Software) -> None:
    """Add optional parts on a listing of residuals and on a flagged observation."""
    q, y = study.q, study.sample.y
    fitted, residuals = fit.summary.get_column("fitted"), fit.summary.get_column("residuals")
    listed_rows = [
        (i + 1, Numeral.from_value(fitted[i], 4), Numeral.from_value(residuals[i], 4))
        for i in range(3)
    ]
    number, predicted, residual = pick(q.rng, listed_rows)
    q.given(fitted_other=predicted, residual_other=residual)
    q.words["observation_number"] = str(number)
    q.number(
        "y_recovered",
        "Use this listing to find the observed {{y.name}} of observation {{observation_number}}.",
        exhibit=[
            fit_layouts.format_residual_listing(
                software, [list(map(str, row)) for row in listed_rows]
            )
        ],
        default=False,
    )

    flagged_rows: list[list[str]] = []
    flagged_magnitude = Real.of(0)
    if q.parts.is_requested("flag", default=False):
        if software != "minitab" or q["k"] != 1:
            raise ProbgenError(
                'the part "{part}" needs Minitab as its software, and one predictor.',
                ErrorCode.CONFLICT,
                part=PartId("flag"),
            )
        for row, z in enumerate(
            formulas.compute_standardized_residuals(formulas.create_sample_evaluator(study.sample))
        ):
            if z is not None and abs(Real.of(z)) > 2:
                cells = [
                    format_fixed(value, 2) for value in (fitted[row], residuals[row], Real.of(z))
                ]
                flagged_rows.append([str(row + 1), format_given_value(y[row]), *cells, "R"])
                flagged_magnitude = abs(Real.of(z))
        q.require(
            len(flagged_rows) == 1 and flagged_magnitude >= 2.045,
            "exactly one standardized residual must be clearly beyond 2",
        )
        if not flagged_rows:
            raise ProbgenError(
                'no row of these data is flagged. Leave out the part "{part}".',
                ErrorCode.UNSATISFIABLE,
                part=PartId("flag"),
            )
    q.written(
        "flag",
        "What does the R in this listing mean, and what should be done about it?",
        r"It marks a standardized residual beyond $\pm 2$: that {{case}} lies unusually far from "
        "the line. Check it for an error, but do not drop it only for this.",
        ["A large standardized residual", "Check it; do not simply delete it"],
        exhibit=[lambda: fit_layouts.format_unusual_observations(flagged_rows)],
        default=False,
    )
