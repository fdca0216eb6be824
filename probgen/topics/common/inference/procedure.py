"""Options, target outcome and final steps of a hypothesis test or confidence interval.

A problem type supplies the data and the steps to `se` and the test statistic. The module
`procedure_parts` adds the parts.
"""

from functools import cache
from typing import Annotated, Any, Literal, TypeVar

from msgspec import Meta
from msgspec.structs import replace

from probgen.engine.builder.question import Question
from probgen.engine.formulas.graph import Mistake, Step
from probgen.engine.numeric.random_streams import pick
from probgen.errors import ErrorCode, ProbgenError
from probgen.topics.common.base.notation import Software
from probgen.topics.common.base.option_protocols import HasNullValue
from probgen.topics.common.base.options import Alpha, Confidence, DataFileOptions, Outcome
from probgen.topics.common.context.dataset_context import DatasetContext
from probgen.topics.common.inference import parts
from probgen.topics.common.sampling.outcomes import (
    UNAMBIGUOUS_OUTCOME_CONSTRAINT,
    compute_t_range,
    generate_test_statistics,
    is_significant,
    require_unambiguous_outcome,
)

GivenFormat = Literal["summary", "data", "output"]
DIRECTION_BY_ALTERNATIVE = {"less": "negative", "greater": "positive"}
RELATION_PHRASES = {
    "two-sided": "differs from",
    "less": "is less than",
    "greater": "is greater than",
}
DEFAULT_CONFIDENCE = 0.95
NORMAL_DF = 10_000
INTERVAL_SYMBOLS = {
    "low": r"\text{lower end}",
    "high": r"\text{upper end}",
    "margin": r"\text{margin}",
}
NORMAL_T_STAR = "z_upper((1 - confidence) / 2)"
Z_STAR = Step(
    "z_star = z_cut((1 - confidence) / 2)",
    Mistake("z_upper(1 - confidence)", "took z for one tail"),
    places=3,
)


class HypothesisTestOptions(DataFileOptions, frozen=True, kw_only=True):
    """Options of a problem type that performs a hypothesis test."""

    given: Annotated[
        GivenFormat | None,
        Meta(description="Raw data, a summary, or a printout. By default the type decides."),
    ] = None
    alpha: Alpha = 0.05
    outcome: Outcome = None
    software: Annotated[
        Software | None, Meta(description="Whose layout to print. By default the notation decides.")
    ] = None


class EstimateOptions(HypothesisTestOptions, frozen=True, kw_only=True):
    """Options of a problem type that offers a test, a confidence interval or both."""

    task: Annotated[
        Literal["both", "test", "interval"], Meta(description="A test, an interval or both.")
    ] = "both"
    alternative: Annotated[
        Literal["two-sided", "one-sided", "less", "greater"],
        Meta(description="A one-sided test looks in the scenario's direction."),
    ] = "two-sided"
    confidence: Confidence = DEFAULT_CONFIDENCE


EstimateOptionsT = TypeVar("EstimateOptionsT", bound=EstimateOptions)


def apply_alternative_direction(options: EstimateOptionsT) -> EstimateOptionsT:
    """Return `options` with the `direction` that a one-sided `alternative` requires.

    Return them unchanged if they name a scenario or a data file. Raise ProbgenError if `direction`
    contradicts `alternative`.
    """
    if options.alternative not in DIRECTION_BY_ALTERNATIVE or options.data or options.scenario:
        return options
    if options.direction not in (None, DIRECTION_BY_ALTERNATIVE[options.alternative]):
        raise ProbgenError(
            "alternative and direction point opposite ways. Leave one out.", ErrorCode.CONFLICT
        )
    return replace(options, direction=DIRECTION_BY_ALTERNATIVE[options.alternative])


class InferenceProcedure:
    """The resolved task, tail and target outcome of one test or confidence interval."""

    def __init__(
        self, context: DatasetContext[Any], statistic: str, default_given: GivenFormat = "summary"
    ) -> None:
        self.context, self.q, self.statistic = context, context.q, statistic
        options = context.options
        assert isinstance(options, HypothesisTestOptions)
        self.options = options
        has_data = context.is_user_data or bool(context.series_root)
        self.given: GivenFormat = options.given or ("data" if has_data else default_given)
        self.software: Software = options.software or context.notation.software
        if isinstance(options, EstimateOptions):
            self.task, alternative = self._resolve_task(options), str(options.alternative)
            self.confidence = options.confidence
        else:
            # A chi-square or F test has one tail and no interval.
            self.task, alternative = "test", "greater"
            self.confidence = DEFAULT_CONFIDENCE
        self.has_test, self.has_interval = self.task != "interval", self.task != "test"
        self.is_significant = is_significant(self.q, options.outcome)
        self.tail = self._resolve_tail(alternative)
        self.tails = 2 if self.tail == "two-sided" else 1
        self.alpha = float(options.alpha)
        self.q.words["relation"] = RELATION_PHRASES[self.tail]

    def _resolve_task(self, options: EstimateOptions) -> str:
        """Return the task, which is "interval" for a data file without a required null value."""
        if (
            self.context.is_user_data
            and isinstance(options, HasNullValue)
            and self.get_null_value() is None
        ):
            if options.given == "output" or (
                "task" in self.q.settings.explicit_options and options.task != "interval"
            ):
                raise ProbgenError(
                    "a test on your own data needs the value under test. Set null.",
                    ErrorCode.MISSING_VALUE,
                )
            return "interval"
        if options.task == "interval" and self.given == "output":
            raise ProbgenError(
                "a printout is of a test. Ask for both, or give a summary.", ErrorCode.CONFLICT
            )
        return options.task

    def _resolve_tail(self, alternative: str) -> str:
        if alternative != "one-sided":
            return alternative
        if self.context.is_user_data and not self.q.metadata.scenario:
            raise ProbgenError(
                'your own data have no direction. Choose "less" or "greater".',
                ErrorCode.CONFLICT,
            )
        return "less" if self.context.scenario.direction == "negative" else "greater"

    def get_null_value(self) -> Any:
        """Return the null value from the options or the series root, or None."""
        option_value = self.options.null if isinstance(self.options, HasNullValue) else None
        is_inherited = option_value is None and self.context.has_root_givens("null")
        return self.context.series_root.q["null"] if is_inherited else option_value

    def generate_target_statistic(
        self, df: int = NORMAL_DF, *, allow_either_sign: bool = False
    ) -> float:
        """Return a random value of t or z that produces this version's outcome."""
        # Without a test, the interval must clearly include or exclude the null value.
        alpha = self.alpha if self.has_test else round(1 - self.confidence, 9)
        t_range = compute_t_range(max(df, 2), alpha, self.tails, self.is_significant)
        magnitude = float(
            generate_test_statistics(self.q.rng, t_range, alpha, self.is_significant, 1)[0]
        )
        if self.tails == 1:
            return -magnitude if self.tail == "less" else magnitude
        if allow_either_sign or not self.is_significant:
            return magnitude * pick(self.q.rng, (-1, 1))
        return -magnitude if self.context.scenario.direction == "negative" else magnitude

    def add_inference_steps(
        self,
        estimate: str = "",
        se: str = "se",
        *,
        decimal_places: int = 2,
        enforce_outcome: bool = False,
    ) -> None:
        """Add the steps for the p-value and critical value, and for an interval for `estimate`.

        In a series the inherited data determine the outcome, unless `enforce_outcome` is set.
        """
        q = self.q
        if self.has_test:
            q.given(alpha=self.alpha, tails=self.tails)
            q.metadata.facts["tail"] = self.tail
            self.context.add_steps(*_create_test_steps(self.statistic, self.tail))
            if enforce_outcome or not self.context.series_root:
                require_unambiguous_outcome(q, self.is_significant)
            q.require("p < alpha / 2 or p > 2 * alpha", UNAMBIGUOUS_OUTCOME_CONSTRAINT)
        if self.has_interval:
            q.given(confidence=self.confidence)
            self.context.add_steps(
                *_create_interval_steps(self.statistic, estimate, se, decimal_places)
            )
            q.symbols |= INTERVAL_SYMBOLS


@cache
def _create_test_steps(statistic: str, tail: str) -> tuple[Step, Step]:
    df = {"z": "", "f": ", df_between, df_within"}.get(statistic, ", df")
    upper, critical = "z_cut" if statistic == "z" else f"{statistic}_upper", f"{statistic}_critical"
    if tail == "two-sided":
        area = f"{statistic}_tail(abs({statistic}){df})"
        one_tail = Mistake(f"{upper}(alpha{df})", "used one tail, and not two")
        return (
            Step(f"p = 2 * {area}", Mistake(area, "used one tail, and not two"), places=3),
            Step(f"{critical} = {upper}(alpha / 2{df})", one_tail, places=3),
        )
    sign = "-" if tail == "less" else ""
    area = "z_below(z)" if sign and statistic == "z" else f"{statistic}_tail({sign}{statistic}{df})"
    doubled = Mistake(f"2 * {area}", "used two tails, and not one", "p < 0.5")
    wrong_tail = Mistake(f"1 - {area}", "used the other tail", "abs(p - 0.5) > 0.05")
    critical_mistakes = [Mistake(f"{sign}{upper}(alpha / 2{df})", "used two tails, and not one")]
    if statistic == "f":
        swapped = "f_upper(alpha, df_within, df_between)"
        critical_mistakes.append(Mistake(swapped, "swapped the degrees of freedom"))
    return (
        Step(f"p = {area}", doubled, wrong_tail, places=3),
        Step(
            f"{critical} = {sign}{upper}(alpha{df})",
            *critical_mistakes,
            places=3 if statistic in "tz" else 2,
        ),
    )


@cache
def _create_interval_steps(
    statistic: str, estimate: str, se: str, decimal_places: int
) -> tuple[Step, ...]:
    t_star = Step(
        f"t_star = {parts.T_STAR.formula.source}",
        parts.ONE_TAILED_T_STAR,
        Mistake(
            NORMAL_T_STAR,
            "used z for t",
            f"(t_star - {NORMAL_T_STAR}) * {se} * {10**decimal_places} > 1",
        ),
        places=parts.T_STAR.places,
    )
    return (
        t_star if statistic == "t" else Z_STAR,
        Step(
            f"margin = {statistic}_star * {se}",
            Mistake(se, "left out the multiplier"),
            places=decimal_places,
        ),
        Step(f"low = {estimate} - margin", places=decimal_places),
        Step(f"high = {estimate} + margin", places=decimal_places),
    )


def define_number_placeholders(q: Question, **values: float) -> None:
    """Define placeholders for `values`, rounded to 2 decimals, for display only."""
    q.words |= {name: f"{round(value, 2):g}" for name, value in values.items()}
