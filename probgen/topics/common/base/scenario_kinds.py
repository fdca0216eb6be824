"""The scenario classes that topics share. docs/scenarios.md describes their TOML keys."""

import re
from collections.abc import Sequence
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct
from msgspec.structs import asdict

from probgen.topics.common.base.options import Direction
from probgen.topics.common.base.scenario import Scenario
from probgen.topics.common.base.variables import NumberTemplate, ScenarioVariable

Proportion = Annotated[float, Meta(ge=0.01, le=0.99)]
ProportionRange = tuple[Proportion, Proportion]
SamplingMethod = Literal[
    "simple", "stratified", "cluster", "systematic", "convenience", "voluntary"
]
Bias = Literal["undercoverage", "nonresponse", "response"]


class PopulationScenario(Scenario, frozen=True, kw_only=True):
    """The base class of scenarios that describe a population."""

    population: str
    who: Literal["who", "that"] = "that"

    def get_placeholders(self) -> dict[str, Any]:
        """Return a placeholder for each field that is text or contains text."""
        placeholders = {
            name: _to_placeholder(value) for name, value in asdict(self).items() if name != "story"
        }
        return {
            name: placeholder
            for name, placeholder in placeholders.items()
            if isinstance(placeholder, str | dict)
        }


def _to_placeholder(value: Any) -> Any:
    if isinstance(value, ScenarioVariable):
        return value.get_placeholders()
    if isinstance(value, Struct):
        return {name: _to_placeholder(field) for name, field in asdict(value).items()}
    return value


class ScenarioGroup(Struct, frozen=True, kw_only=True):
    """A group or condition, with a short label and a descriptive name."""

    label: str
    name: str

    @property
    def inline_label(self) -> str:
        """The label for use inside a sentence, lowercased if `name` contains it in lower case."""
        lower_case = self.label.lower()
        is_common_noun = re.search(rf"\b{re.escape(lower_case)}\b", self.name)
        return lower_case if is_common_noun and self.label not in self.name else self.label


def join_labels(groups: Sequence[ScenarioGroup]) -> str:
    """Return the labels of two or more `groups` as an English list, such as "a, b, and c"."""
    *others, last = (group.inline_label for group in groups)
    return f"{others[0]} and {last}" if len(others) == 1 else f"{', '.join(others)}, and {last}"


class FactorLevel(Struct, frozen=True, kw_only=True):
    """One category of a factor, with its verb phrase and population proportion."""

    label: str
    do: str
    share: Proportion


class Factor(Struct, frozen=True, kw_only=True):
    """A categorical variable whose levels' proportions sum to 1."""

    name: str
    levels: Annotated[tuple[FactorLevel, ...], Meta(min_length=2, max_length=8)]

    def __post_init__(self) -> None:
        if abs(sum(level.share for level in self.levels) - 1) > 1e-9:
            raise ValueError("the shares of the levels must add up to 1")


class NumericScenario(PopulationScenario, frozen=True, kw_only=True):
    """The base class of scenarios with one numeric variable, `x`."""

    x: ScenarioVariable

    @property
    def difficulty_key(self) -> object:
        return len(str(round(self.x.range[1] / self.x.resolution)))


class MeasurementScenario(NumericScenario, frozen=True, kw_only=True):
    """A scenario with one numeric measurement per case."""

    direction: Direction
    setting: str
    claim: NumberTemplate
    action: str
    false_alarm: str = ""
    miss: str = ""
    """The consequence of a Type II error. `false_alarm` is that of a Type I error."""

    @property
    def caption(self) -> str:
        return f"{self.x.name} of {self.cases}"


class PairedScenario(NumericScenario, frozen=True, kw_only=True):
    """A scenario with two paired measurements per case."""

    direction: Direction
    first: ScenarioGroup
    second: ScenarioGroup
    pairing: str

    @property
    def caption(self) -> str:
        return f"{self.x.name} {self.first.name} and {self.second.name}"


class GroupsScenario(NumericScenario, frozen=True, kw_only=True):
    """A scenario that compares a measurement among independent groups."""

    direction: Direction
    factor: str
    groups: Annotated[tuple[ScenarioGroup, ...], Meta(min_length=2, max_length=8)]

    @property
    def caption(self) -> str:
        return f"{self.x.name} by {self.factor}"


class BinaryOutcomeScenario(PopulationScenario, frozen=True, kw_only=True):
    """The base class of scenarios in which each case is a success or a failure."""

    direction: Direction
    do: str
    did: str
    share: ProportionRange


class ProportionScenario(BinaryOutcomeScenario, frozen=True, kw_only=True):
    """A scenario about the proportion of successes in one population."""

    setting: str
    claim: NumberTemplate

    @property
    def caption(self) -> str:
        return f"{self.cases} {self.who} {self.do}"


class TwoProportionsScenario(BinaryOutcomeScenario, frozen=True, kw_only=True):
    """A scenario that compares the proportions of successes in two groups."""

    factor: str
    groups: tuple[ScenarioGroup, ScenarioGroup]

    @property
    def caption(self) -> str:
        return f"{self.cases} {self.who} {self.do}, by {self.factor}"


class CategoricalScenario(PopulationScenario, frozen=True, kw_only=True):
    """A scenario with one categorical variable and a hypothesized distribution."""

    variable: Factor
    model: str

    @property
    def caption(self) -> str:
        return f"{self.variable.name} of {self.cases}"


class TwoWayScenario(PopulationScenario, frozen=True, kw_only=True):
    """A scenario with two cross-classified categorical variables."""

    rows: Factor
    columns: Factor
    samples: Literal["one", "several"] = "one"

    @property
    def caption(self) -> str:
        return f"{self.columns.name} by {self.rows.name}"


class ScenarioEvent(Struct, frozen=True, kw_only=True):
    """An event, with its verb phrases and the range of its probability."""

    does: str
    does_not: str
    share: ProportionRange


class TwoEventsScenario(PopulationScenario, frozen=True, kw_only=True):
    """A scenario with two events that are plausibly independent."""

    a: ScenarioEvent
    b: ScenarioEvent

    @property
    def caption(self) -> str:
        return f"whether a {self.case} {self.a.does}, and {self.b.does}"


class TwoStageScenario(PopulationScenario, frozen=True, kw_only=True):
    """A scenario with a state `a` and an indicator `b`, where `b.share` is P(b | a)."""

    a: ScenarioEvent
    b: ScenarioEvent
    otherwise: ProportionRange

    @property
    def caption(self) -> str:
        return f"whether a {self.case} {self.who} {self.b.does} {self.a.does}"


class Payoff(Struct, frozen=True, kw_only=True):
    """A linear function of a random variable, with ranges for its intercept and slope."""

    name: str
    rule: str
    amount: tuple[NumberTemplate, NumberTemplate]
    fixed: tuple[int, int]
    each: tuple[int, int]


class RandomVariableScenario(PopulationScenario, frozen=True, kw_only=True):
    """A scenario with a discrete random variable that has 3 to 6 values."""

    name: str
    values: Annotated[tuple[int, ...], Meta(min_length=3, max_length=6)]
    weights: tuple[Annotated[float, Meta(gt=0)], ...]
    payoff: Payoff
    other: str

    def __post_init__(self) -> None:
        if len(self.values) != len(self.weights) or sorted({*self.values}) != [*self.values]:
            raise ValueError("values must rise, and each have a weight")

    @property
    def caption(self) -> str:
        return self.name


class SurveyBiasSource(Struct, frozen=True, kw_only=True):
    """A source of bias in a survey, and its effect on the estimate."""

    text: str
    effect: str


class SurveyScenario(PopulationScenario, frozen=True, kw_only=True):
    """A scenario that describes a survey under each sampling method and kind of bias."""

    parameter: str
    wider: str
    methods: Annotated[dict[SamplingMethod, str], Meta(min_length=6)]
    flaws: Annotated[dict[Bias, SurveyBiasSource], Meta(min_length=3)]
    strata: str

    @property
    def caption(self) -> str:
        return f"a survey for {self.parameter}"


class ComparisonScenario(PopulationScenario, frozen=True, kw_only=True):
    """A scenario that compares two treatments, as an experiment or observational study."""

    factor: str
    response: str
    treatments: tuple[str, str]
    sampled: str
    volunteered: str
    assigned: str
    observed: str
    finding: str
    confounding: str
    blinding: str
    blocking: str

    @property
    def caption(self) -> str:
        return f"a study of {self.factor} and {self.response}"


SCENARIO_CLASSES: dict[str, type[Scenario]] = {
    "measured": MeasurementScenario,
    "pairs": PairedScenario,
    "groups": GroupsScenario,
    "share": ProportionScenario,
    "two-shares": TwoProportionsScenario,
    "categories": CategoricalScenario,
    "crossed": TwoWayScenario,
    "events": TwoEventsScenario,
    "stages": TwoStageScenario,
    "chance": RandomVariableScenario,
    "survey": SurveyScenario,
    "comparison": ComparisonScenario,
}
