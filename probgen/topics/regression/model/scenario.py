"""The regression scenario: a predictor variable and a response variable."""

from typing import Any, Self

from msgspec import Struct

from probgen.topics.common.base.datasets import RegressionDataset
from probgen.topics.common.base.options import Direction
from probgen.topics.common.base.scenario import Scenario
from probgen.topics.common.base.variables import ScenarioVariable, create_generic_variable


class AdditionalPredictor(Struct, frozen=True, kw_only=True):
    """A further predictor that a scenario offers for multiple regression."""

    label: str
    range: tuple[int, int]
    name: str = ""
    """The noun phrase that follows "the" in a sentence."""
    direction: Direction | None = None
    """The sign of its coefficient, in versions where it is significant."""


class RegressionScenario(Scenario, frozen=True, kw_only=True):
    """A scenario in which the variable `x` predicts the variable `y`."""

    direction: Direction
    x: ScenarioVariable
    y: ScenarioVariable
    others: tuple[AdditionalPredictor, ...] = ()

    @property
    def caption(self) -> str:
        return f"{self.y.name} on {self.x.name}"

    @property
    def symbol_definitions(self) -> str:
        if (self.x.label.lower(), self.y.label.lower()) == ("x", "y"):
            return ""
        return (
            "Let {{sym.x}} be the {{x.name}}{{x.in_unit}} and {{sym.y}} the "
            "{{y.name}}{{y.in_unit}}."
        )

    @property
    def difficulty_key(self) -> object:
        return [
            len(str(round(variable.range[1] / variable.resolution)))
            for variable in (self.x, self.y)
        ]

    def is_in_data_range(self, x: float) -> bool:
        low, high = self.x.range
        return low + (high - low) / 5 <= x <= high - (high - low) / 5

    def get_variable_names(self) -> dict[str, str]:
        return {"x": self.x.name, "y": self.y.name}

    def get_placeholders(self) -> dict[str, Any]:
        return super().get_placeholders() | {
            "x": self.x.get_placeholders(),
            "y": self.y.get_placeholders(),
        }

    def can_replace(self, other: Self) -> bool:
        return len(self.others) >= len(other.others)


def create_generic_scenario(dataset: RegressionDataset) -> RegressionScenario:
    """Return a generic scenario whose variables are named after the columns of `dataset`."""
    return RegressionScenario(
        story="The data are {{n}} paired observations.",
        case="case",
        cases="cases",
        design="observational",
        direction="positive",
        x=create_generic_variable(dataset.x_heading),
        y=create_generic_variable(dataset.y_heading),
    )
