"""The values that a variable can take, as integer multiples of its resolution."""

from functools import cache, cached_property
from math import ceil, floor

from msgspec import Struct
from msgspec.structs import replace
from numpy.random import RandomState

from probgen.engine.builder.quantities import ConstraintError
from probgen.engine.numeric.exact import Column, Real
from probgen.engine.numeric.random_streams import pick
from probgen.engine.numeric.rounding import Numeral, find_exact_decimal_places
from probgen.topics.common.base.variables import ScenarioVariable
from probgen.topics.common.sampling.arrays import StepArray

MAX_MANUAL_SD = 6
"""The maximum SD for manual calculation, in steps, which keeps squared deviations small."""


class ValueGrid(Struct, frozen=True, dict=True):
    """A variable's typical range, from `low` to `high` multiples of `step`."""

    variable: ScenarioVariable
    step: Real
    low: int
    high: int

    @staticmethod
    @cache
    def from_variable(variable: ScenarioVariable, *, round_inward: bool = False) -> "ValueGrid":
        """Return the grid of the range and resolution of `variable`.

        Each end of the range is rounded to the nearest step, or with `round_inward` into the range.
        """
        step = Real.of(variable.resolution)
        if round_inward:
            low, high = (float(Real.of(end) / step) for end in variable.range)
            return ValueGrid(variable, step, ceil(low), floor(high))
        low, high = (end / variable.resolution for end in variable.range)
        return ValueGrid(variable, step, round(low), round(high))

    @property
    def width(self) -> int:
        """The number of steps from `low` to `high`."""
        return self.high - self.low

    @property
    def midpoint(self) -> int:
        """The midpoint of the range, rounded down to a step."""
        return (self.low + self.high) // 2

    @property
    def typical_sd(self) -> float:
        """A typical standard deviation, in steps."""
        return max(self.width / 5, 2)

    @property
    def manual_calculation_sd(self) -> float:
        """`typical_sd`, limited to MAX_MANUAL_SD for manual calculation."""
        return min(self.typical_sd, MAX_MANUAL_SD)

    @cached_property
    def decimal_places(self) -> int:
        """The number of decimal places in `step`."""
        return find_exact_decimal_places(self.step, 3) or 0

    def subdivide_steps(self) -> "ValueGrid":
        """Return a grid over the same range with a tenth of the step."""
        return replace(self, step=self.step / 10, low=self.low * 10, high=self.high * 10)

    def generate_central_value(self, rng: RandomState, multiple: int = 1) -> int:
        """Return a random multiple of `multiple` near the middle of the range, in steps."""
        radius = max(self.width // 6, multiple)
        first = -(-(self.midpoint - radius) // multiple) * multiple
        return pick(rng, range(first, self.midpoint + radius + 1, multiple))

    def to_numeral(self, steps: float, extra_decimal_places: int = 0) -> Numeral:
        """Convert `steps` to a numeral in the variable's unit."""
        scale = 10**extra_decimal_places
        return Numeral(
            self.step * round(steps * scale) / scale, self.decimal_places + extra_decimal_places
        )

    def generate_sd(self, rng: RandomState, *, is_tidy: bool) -> Numeral:
        """Return a random standard deviation, with one more decimal place unless `is_tidy`."""
        return self.to_numeral(self.typical_sd * rng.uniform(0.7, 1.15), not is_tidy)

    def to_column(self, steps: StepArray | list[int]) -> Column:
        """Convert `steps` to a column in the variable's unit."""
        numerator, denominator = self.step.as_integer_ratio()
        step_counts = steps if isinstance(steps, list) else steps.tolist()
        return Column([int(step_count) * numerator for step_count in step_counts], denominator)

    def to_validated_column(self, steps: StepArray | list[int]) -> Column:
        """Convert `steps` as `to_column` does, after validating them.

        Raises ConstraintError if a value is out of bounds, or if the maximum's digit count differs
        from that of the other versions.
        """
        low, high = int(min(steps)), int(max(steps))
        if not all(self.variable.is_within_bounds(self.step * end) for end in (low, high)):
            raise ConstraintError("the data must lie within the scenario's bounds")
        expected_digit_count = len(str(self.midpoint + self.width // 6))
        if len(str(high)) != expected_digit_count and self.low >= 0:
            raise ConstraintError("the data must have as many digits as the other versions'")
        return self.to_column(steps)

    def shift_into_range(self, rng: RandomState, steps: StepArray) -> Column:
        """Return `steps` as a column, with a random offset that keeps every value in range."""
        min_offset, max_offset = self.low - int(steps.min()), self.high - int(steps.max())
        if min_offset > max_offset:
            raise ConstraintError("the data must stay inside the scenario's range of y")
        return self.to_column(steps + pick(rng, range(min_offset, max_offset + 1)))
