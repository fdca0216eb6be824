"""The Study class, which gives a question a regression scenario, notation and sample."""

from collections.abc import Mapping
from typing import ClassVar

from probgen.engine.builder.question import Question
from probgen.engine.builder.series_context import SeriesContext
from probgen.engine.formulas.graph import Evaluator
from probgen.engine.numeric.exact import Real, UndefinedValueError
from probgen.engine.numeric.rounding import (
    Numeral,
    compute_decimal_exponent,
    compute_decimal_places,
    format_trimmed,
    is_exactly_representable,
    round_value,
)
from probgen.engine.solutions.worked_steps import MAX_GIVEN_DECIMAL_PLACES
from probgen.errors import ErrorCode, ProbgenError
from probgen.model.document import Math
from probgen.topics.common.base.datasets import BivariateSample, RegressionDataset
from probgen.topics.common.base.library import Library
from probgen.topics.common.base.option_protocols import HasHypothesisTest, HasStandInOption
from probgen.topics.common.base.options import DataOptions, Outcome, SampleOptions, ScenarioOptions
from probgen.topics.common.context.dataset_context import DatasetContext
from probgen.topics.common.sampling.outcomes import is_significant
from probgen.topics.regression.model.formulas import GRAPH_BY_SLOPE_METHOD, create_sample_evaluator
from probgen.topics.regression.model.identities import IDENTITIES
from probgen.topics.regression.model.plausible_ranges import compute_plausible_ranges
from probgen.topics.regression.model.quantity_keys import compute_quantity_keys
from probgen.topics.regression.model.scenario import RegressionScenario, create_generic_scenario
from probgen.topics.regression.model.symbols import build_symbol_table, format_linear_expression
from probgen.topics.regression.sampling import samples, series
from probgen.topics.regression.sampling.options import get_tail_count
from probgen.topics.regression.sampling.samples import FloatRange
from probgen.topics.regression.sampling.shape_detection import (
    CAUTIONS,
    detect_shape,
    measure_curvature,
)
from probgen.topics.regression.sampling.strength import (
    R_RANGES,
    STRENGTH_THRESHOLDS,
    classify_strength,
    compute_r_range_for_test,
)

MAX_CURVATURE = 0.55
SENSITIVE_SLOPE_DISTANCE = 10
"""The distance of x from 0, in ranges of x, beyond which the slope needs extra digits."""


class Study(DatasetContext[RegressionScenario]):
    """The dataset context of a regression question, with its formulas and sample.

    Args:
        q: The question to configure.
        options: The problem's options, which select the scenario, notation and data.
        library: The available scenarios, notations and data files.

    Raises:
        ProbgenError: If the options are invalid, or the problem follows one without data.
    """

    QUANTITY_LIMITS: ClassVar[Mapping[str, tuple[float, float]]] = {}
    """Empty, since `set_sample` derives the limits from the sample."""

    series_root: "Study | None"
    dataset: RegressionDataset | None
    version_rows: RegressionDataset | None
    sample: BivariateSample

    def __init__(self, q: Question, options: ScenarioOptions, library: Library) -> None:
        self.has_sample = False
        self.asked_test_results: set[tuple[object, ...]] = set()
        """The keys of the decisions and conclusions that the series asks for."""
        self.used_x_values: set[Real] = set()
        """The values of x that the series' parts already use."""
        super().__init__(q, options, library, RegressionScenario, create_generic_scenario)
        self.is_tidy = (self.series_root or self).is_tidy and not self.dataset
        self.is_generated_for_later_test = False
        """Whether the sample was generated for the outcome of a later problem's test."""
        self.x, self.y = self.scenario.x, self.scenario.y
        self.slope_method = self.get_convention("slope_from")
        self.is_negative = self.scenario.direction == "negative"
        self.is_flat = False
        self.shared_prediction_x: Real | None = None
        self.stand_ins: dict[str, Numeral] = {}

        q.metadata.topic, q.quantities.identities = "regression", IDENTITIES
        q.symbols |= build_symbol_table(self.notation)
        q.quantities.set_graph(GRAPH_BY_SLOPE_METHOD[self.slope_method])
        q.words |= {
            "residual_row": self.notation.terms["residual_row"].lower(),
            "line": self.format_equation,
            # For use with raw data: enough digits that results from it match the exact key.
            "close_line": lambda: self.format_equation(
                decimal_places=4 + max(compute_decimal_exponent(abs(self.sample.x).max()) - 1, 0)
            ),
            "rises": lambda: "falls" if self.is_negative else "rises",
            "direction": self._get_direction,
            "strength": lambda: classify_strength(q["r"]),
        }

    def _inherit_from_root(self) -> None:
        q, root = self.q, self.series_root
        if not (isinstance(root, Study) and root.has_sample):
            raise ProbgenError(
                "the problem that it follows has no data. Follow another.", ErrorCode.CONFLICT
            )
        if isinstance(self.options, DataOptions):
            self.options.validate_data_options()
        super()._inherit_from_root()
        q.data_policy.sensitive_names = root.q.data_policy.sensitive_names
        q.data_policy.limits = root.q.data_policy.limits
        q.data_policy.quantity_keys = root.q.data_policy.quantity_keys
        self.asked_test_results, self.used_x_values = root.asked_test_results, root.used_x_values

    def _get_direction(self) -> str:
        if self.is_flat:
            raise UndefinedValueError("the slope is exactly 0, so it has no direction")
        self.q.printed.record_statement("direction")
        return "negative" if self.is_negative else "positive"

    def draw(
        self, strength: FloatRange = R_RANGES["strong"], *, rational: bool = False
    ) -> BivariateSample:
        """Generate or load the sample, and set x, y and n as the question's givens.

        Args:
            strength: The minimum and maximum |r| of a generated sample.
            rational: Whether Sxx and the residual mean square must be perfect squares.

        Returns:
            The preceding problem's sample, rows of the user's data file, or a generated sample.

        Raises:
            ConstraintError: If the generated sample is unsuitable, so the caller must retry.
        """
        q = self.q
        assert isinstance(self.options, SampleOptions)
        if q.series.preceding:
            return self._inherit_sample(q.series.preceding)
        if self.dataset and self.version_rows:
            return self._set_user_sample(self.dataset, self.version_rows)
        strength = self.resolve_r_range(strength)
        if self.is_tidy:
            self.set_sample(
                samples.generate_tidy_sample(q.rng, self.scenario, self.n, strength, rational)
            )
        else:
            self.set_sample(
                samples.generate_realistic_sample(q.rng, self.scenario, self.n, strength)
            )
        q.require(
            abs(abs(q["slope"]) - 1) > 0.03
            and abs(q["intercept"]) >= 0.5 * self.y.resolution
            and abs(q["intercept"]) != abs(q["slope"])
            and q["x_mean"] != q["y_mean"],
            "the line must have no slope of 1, intercept of 0 or other coincidence",
        )
        if strength[1] < STRENGTH_THRESHOLDS["strong"][0] and not rational:
            q.require(
                measure_curvature(self.sample) < MAX_CURVATURE,
                "a loose cloud must not happen to be a curve",
            )
        return self.sample

    def resolve_r_range(self, r_range: FloatRange) -> FloatRange:
        """Return the range of |r| that a later problem's test needs, or else `r_range`.

        `r_range` is returned if this problem sets the strength, has a test or uses a data file.
        """
        tests = [
            (later_options, tails)
            for later_options in self.q.series.follow_up_options
            if (tails := get_tail_count(later_options))
            and isinstance(later_options, HasHypothesisTest)
        ]
        if (
            not tests
            or self.dataset
            or "strength" in self.q.settings.explicit_options
            or get_tail_count(self.options)
        ):
            return r_range
        (test_options, tails), self.is_generated_for_later_test = tests[0], True
        return compute_r_range_for_test(
            self.n, test_options.alpha, tails, is_significant(self.q, test_options.outcome)
        )

    def _inherit_sample(self, series_context: SeriesContext) -> BivariateSample:
        q, series_root = self.q, self.series_root
        assert series_root
        self.sample, self.n = series_root.sample, len(series_root.sample.x)
        self.is_negative, self.is_flat = series_root.is_negative, series_root.is_flat
        self._register_range_placeholder(self.sample)
        series.inherit_givens(q, series_context.evaluator, set(series_context.computed_values))
        q.quantities.numerals |= {
            n: numeral
            for n, numeral in series_root.q.quantities.numerals.items()
            if n in q.evaluator.givens
        }
        q.series.substitute_values = dict(series_root.stand_ins)
        if isinstance(self.options, HasStandInOption) and self.options.stand_in:
            q.show(series.generate_substitute_line(q))
            series_root.stand_ins = q.series.substitute_values
        return self.sample

    def _set_user_sample(
        self, dataset: RegressionDataset, rows: RegressionDataset
    ) -> BivariateSample:
        if abs(dataset.x).min() > (dataset.x.max() - dataset.x.min()) * SENSITIVE_SLOPE_DISTANCE:
            self.q.data_policy.sensitive_names.add("slope")
        if len(rows.x) == len(dataset.x):
            self.q.data_policy.quantity_keys = compute_quantity_keys(dataset)
        return self.set_sample(rows)

    def set_sample(self, sample: BivariateSample) -> BivariateSample:
        """Set `sample` as the question's data, and return it."""
        if self.series_root:
            raise ProbgenError(
                "it needs data of its own, so it cannot follow another problem.", ErrorCode.CONFLICT
            )
        self.sample, self.has_sample = sample, True
        self.q.data_policy.limits |= compute_plausible_ranges(self.scenario, sample)
        self.q.given(x=sample.x, y=sample.y, n=len(sample.x), k=1)
        self.is_negative, self.is_flat = self.q["sxy"] < 0, not self.q["sxy"]
        self._register_range_placeholder(sample)
        return sample

    def _register_range_placeholder(self, sample: BivariateSample) -> None:
        ends = sample.x.min(), sample.x.max()
        lowest, highest = (
            Numeral.from_value_trimmed(end, MAX_GIVEN_DECIMAL_PLACES) for end in ends
        )

        def format_observed_range() -> str:
            self.q.printed.record_statement("x")
            return f"{self.x.format_amount(lowest)} to {self.x.format_amount(highest)}"

        self.q.text.get_namespace("x")["range"] = format_observed_range

    @property
    def sample_evaluator(self) -> Evaluator:
        """An evaluator of the full sample, even if an earlier problem gave only a summary."""
        return (
            create_sample_evaluator(self.sample)
            if self.series_root and "x" not in self.q.evaluator.givens
            else self.q.evaluator
        )

    def require_raw_data(self) -> None:
        """Raise ProbgenError if the preceding problem did not provide the raw data."""
        if "x" not in self.q.evaluator.givens and self.series_root:
            raise ProbgenError(
                "it works from raw data, which the problem before it lacks. Put it first.",
                ErrorCode.CONFLICT,
            )

    def is_computed_earlier(self, name: str) -> bool:
        """Return whether an earlier problem required the student to compute `name`."""
        return bool(self.q.series.preceding and name in self.q.series.preceding.computed_values)

    def summarise(self, *names: str, **others: Real | Numeral | str) -> None:
        """Replace the raw data with summary statistics, rounded as they will be printed.

        Args:
            *names: The quantities of the sample that become givens.
            **others: Additional givens, by name.
        """
        q, givens, evaluator = self.q, dict(others), self.sample_evaluator
        for name in names:
            value = evaluator.get_scalar(name)
            decimal_places = compute_decimal_places(value, 3 + (not q.data_policy.can_redraw), 2)
            if name in ("ss_regression", "ss_total"):
                # Their difference may be far smaller than either.
                decimal_places = compute_decimal_places(
                    evaluator.get_scalar("ss_residual"),
                    3 + (not q.data_policy.can_redraw),
                    decimal_places,
                )
            is_exact = is_exactly_representable(
                value, max(decimal_places, 4) if self.is_tidy else decimal_places
            )
            givens[name] = value if is_exact else Numeral.from_value(value, decimal_places)
        if self.series_root:
            for name in names:
                # Each added given may make the next one derivable.
                q.quantities.replace_givens(**{name: givens[name]})
                series.add_missing_steps(q)
        q.quantities.replace_givens(n=q["n"], k=1, **givens)
        if "ss_total" in givens:
            q.data_policy.limits["ss_residual"] = (0, float(q["ss_total"]))

    def is_significant(self, outcome: Outcome) -> bool:
        """Return whether the slope's test is significant, given `outcome` or inherited data."""
        options = self.options
        if not self.series_root or outcome or not (tails := get_tail_count(options)):
            return is_significant(self.q, outcome)
        if self.dataset:
            return False
        assert isinstance(options, HasHypothesisTest)
        return (
            create_sample_evaluator(self.series_root.sample).get_scalar("p") * tails / 2
            < options.alpha
        )

    @property
    def model_violation_warning(self) -> str:
        """A warning if the instructor's data violate the linear model, or else an empty string."""
        return CAUTIONS[detect_shape(self.sample)] if self.dataset else ""

    @property
    def assumption_sentence(self) -> str:
        """The sentence that instructs the student to assume the conditions for inference."""
        if self.dataset:
            return "Work as if the conditions for inference hold."
        return "Assume that the conditions for inference hold."

    def format_equation(self, decimal_places: int | None = None) -> Math:
        """Return the fitted line's equation, with ≈ if its coefficients are rounded."""
        q, names = self.q, ("intercept", "slope")
        is_approximate = decimal_places and not all(map(q.quantities.is_printed_exactly, names))
        numerals = [
            q.printed.emit_numeral(
                name,
                max(decimal_places or 0, q.quantities.get_decimal_places(name))
                if is_approximate
                else None,
            )
            for name in names
        ]
        intercept, slope = numerals if is_approximate else map(Numeral.limit_digits, numerals)
        is_exact = (
            all(map(q.quantities.is_printed_exactly, names)) and [intercept, slope] == numerals
        )
        relation = "=" if is_exact else r"\approx"
        right_side = format_linear_expression(intercept, slope, q.symbols["x"])
        return Math(f"{q.symbols['line']} {relation} {right_side}")


def format_given_value(value: Real) -> str:
    """Return `value` as a decimal without trailing zeros."""
    return format_trimmed(value, MAX_GIVEN_DECIMAL_PLACES)


def round_to_step(value: Real, step: Real) -> Real:
    """Return `value` rounded to the nearest multiple of `step`."""
    return round_value(value / step, 0) * step
