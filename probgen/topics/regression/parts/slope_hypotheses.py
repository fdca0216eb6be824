"""Generation of a sample and a null slope for which the test has an unambiguous outcome."""

from typing import Annotated, Literal

from msgspec import Meta

from probgen.engine.formulas.graph import Mistake, Step
from probgen.engine.formulas.parser import parse_formula
from probgen.engine.numeric.exact import Real
from probgen.engine.numeric.rounding import compute_decimal_places, round_value
from probgen.errors import ErrorCode, OptionName, PartId, ProbgenError
from probgen.topics.common.base.options import (
    Alpha,
    Confidence,
    DataOptions,
    Direction,
    Outcome,
    VariedSize,
)
from probgen.topics.common.inference.parts import create_one_sided_steps
from probgen.topics.common.sampling.outcomes import compute_t_range
from probgen.topics.regression.model import formulas
from probgen.topics.regression.parts import common
from probgen.topics.regression.sampling.options import StandInOption
from probgen.topics.regression.sampling.residual_patterns import generate_patterned_sample
from probgen.topics.regression.sampling.strength import R_RANGES, compute_r_range_for_test
from probgen.topics.regression.sampling.study import Study

DIRECTION_BY_ALTERNATIVE: dict[str, Direction] = {"greater": "positive", "less": "negative"}
SIZE_FOR_RESIDUAL_PLOTS = 34
T_FOR_NONZERO_NULL = Step(
    "t = (slope - null_slope) / se_slope",
    Mistake("slope / se_slope", "tested against zero"),
    Mistake("(null_slope - slope) / se_slope", "subtracted the wrong way round"),
)


class SlopeTestOptions(DataOptions, frozen=True, kw_only=True):
    """Options of the `slope-test` problem type."""

    n: VariedSize = 12
    alpha: Alpha = 0.05
    confidence: Confidence = 0.95
    outcome: Outcome = None
    stand_in: StandInOption = False
    alternative: Annotated[
        Literal["two-sided", "one-sided", "greater", "less"],
        Meta(description="A one-sided test looks in the scenario's direction."),
    ] = "two-sided"
    null_slope: Annotated[
        float | Literal["random"],
        Meta(description='The slope under test: 0, "random", or with your own data any number.'),
    ] = 0
    given: Annotated[
        Literal["summary", "data"],
        Meta(description="State the sums of squares, or print the data."),
    ] = "summary"
    rational: Annotated[
        bool, Meta(description="Make s, the standard error and t come out rational.")
    ] = False


def generate_slope_test(study: Study, options: SlopeTestOptions) -> None:
    """Generate the sample and the null slope, and set the test's givens and formulas."""
    q, tails = study.q, 2 if options.alternative == "two-sided" else 1
    is_significant = study.is_significant(options.outcome)
    if options.rational and not study.is_tidy:
        raise ProbgenError(
            "a rational standard error needs tidy numbers, and no data file.",
            ErrorCode.CONFLICT,
        )
    if options.null_slope not in (0, "random") and not study.dataset:
        raise ProbgenError(
            'with drawn data, {option} is 0 or "random". A number needs your own data.',
            ErrorCode.CONFLICT,
            option=OptionName("null_slope"),
        )
    asks_conditions = q.parts.is_requested("conditions", default=False)
    if asks_conditions and "n" not in q.settings.explicit_options:
        study.n = SIZE_FOR_RESIDUAL_PLOTS
    if options.given == "summary" and not options.rational:
        study.vary_sample_size()
    zero_null_r_range = compute_r_range_for_test(study.n, options.alpha, tails, is_significant)
    r_range = R_RANGES["strong"] if options.null_slope else zero_null_r_range
    if not asks_conditions:
        study.draw(r_range, rational=options.rational)
    elif study.dataset or options.rational or not 30 <= study.n <= 120:
        raise ProbgenError(
            'the part "{part}" needs drawn data, n from 30 to 120, and no rational.',
            ErrorCode.CONFLICT,
            part=PartId("conditions"),
        )
    else:
        study.set_sample(
            generate_patterned_sample(q.rng, study.scenario, study.n, "sound", r_range)
        )
    if options.given == "summary":
        study.summarise("slope", "intercept", "sxx", "ss_residual")
    is_lower_tail = (
        DIRECTION_BY_ALTERNATIVE.get(options.alternative, "negative" if study.is_negative else "")
        == "negative"
    )

    null_slope = options.null_slope
    if null_slope == "random":
        t = q.rng.uniform(*compute_t_range(int(q["df"]), options.alpha, tails, is_significant))
        claimed_slope = q["slope"] - q["se_slope"] * Real.of(-t if is_lower_tail else t)
        q.given(null_slope=round_value(claimed_slope, compute_decimal_places(q["se_slope"], 1, 1)))
        q.require("null_slope * slope > 0", "the claimed slope must have the sample's sign")
    else:
        q.given(null_slope=null_slope)
    if null_slope:
        q.formulas(T_FOR_NONZERO_NULL)
        # Identities that involve t hold only for a null slope of 0.
        q.quantities.identities = [
            identity
            for identity in q.quantities.identities
            if "t" not in (identity.name, *parse_formula(identity.formula).inputs)
        ]
    q.given(alpha=options.alpha, confidence=options.confidence)
    if tails == 1:
        q.formulas(*create_one_sided_steps(is_lower_tail))
    if tails == 2 and q.quantities.is_satisfied("confidence == 1 - alpha"):
        q.formulas(formulas.MARGIN_FROM_CRITICAL)
    common.require_unambiguous_outcome(study, is_significant)
    q.metadata.facts["tail"] = "two-sided" if tails == 2 else "less" if is_lower_tail else "greater"
