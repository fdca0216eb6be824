"""Parts that compare the line with a second model that has more predictors."""

from probgen.engine.builder.part_drafts import Option
from probgen.engine.content.interpolation import join_sentences
from probgen.engine.formulas.graph import Mistake, Step
from probgen.engine.numeric.exact import Real
from probgen.engine.numeric.rounding import compute_decimal_places, round_value
from probgen.topics.regression.model import formulas
from probgen.topics.regression.sampling.study import Study

SECOND_MODEL_MEAN_SQUARE = Step(
    "other_ms_residual = other_ss_residual / (n - other_k - 1)",
    Mistake("other_ss_residual / (n - 2)", "kept the first model's degrees of freedom"),
    Mistake(
        "other_ss_residual / (n - other_k)", "forgot the intercept", formulas.SMALL_SAMPLE_CONDITION
    ),
)


def ask_model_comparison(study: Study) -> None:
    """Add optional parts that compare the residual mean squares of two models.

    More predictors always lower the residual sum of squares, but not always its mean square.
    """
    q, introduction = study.q, ""
    if q.parts.is_requested("other_ms_residual", default=False) or q.parts.is_requested(
        "better_model", default=False
    ):
        k = 3 if q["n"] > 7 else 2
        break_even = (q["n"] - k - 1) / (q["n"] - 2)
        sse_ratio = (
            break_even * Real.of("0.75")
            if q.varied("rival", (True, False))[0]
            else (break_even + 1) / 2
        )
        sse = q["ss_residual"] * sse_ratio
        q.given(other_k=k, other_ss_residual=round_value(sse, compute_decimal_places(sse, 3)))
        q.formulas(SECOND_MODEL_MEAN_SQUARE)
        q.symbols |= {f"other_{name}": q.symbols[name] for name in ("ss_residual", "ms_residual")}
        q.symbols["other_k"] = "k"
        introduction = (
            "A second model has {{other_k}} predictors, of which {{sym.x}} is one. Its "
            "{{residual_row}} sum of squares is {{other_ss_residual}}."
        )
    q.number(
        "other_ms_residual",
        join_sentences(introduction, "Find its {{residual_row}} mean square."),
        default=False,
    )
    explanation = "Its mean square is smaller: compare {{ms_residual}} and {{other_ms_residual}}."
    is_first_better = bool(introduction) and q.quantities.is_satisfied(
        "ms_residual < other_ms_residual"
    )
    q.choice(
        "better_model",
        join_sentences(
            "" if q.parts.is_requested("other_ms_residual", default=False) else introduction,
            "Which model gives the smaller estimate of the errors' variance?",
        ),
        [
            Option(
                "The first",
                "ms_residual < other_ms_residual",
                explanation if is_first_better else "",
            ),
            Option(
                "The second",
                "other_ms_residual < ms_residual",
                "" if is_first_better else explanation,
            ),
        ],
        shuffle=False,
        default=False,
    )
    q.parts.set_prerequisites("other_ms_residual")
