"""Options that problem types of any topic share."""

from typing import Annotated, ClassVar, Literal

from msgspec import Meta
from msgspec.structs import asdict

from probgen.engine.builder.problem_type import VERDICT, Options
from probgen.errors import ErrorCode, OptionName, PerInterfaceMessage, ProbgenError
from probgen.topics.common.base.datasets import DataLayout, DataRequest
from probgen.topics.common.base.option_protocols import (
    HasGroupColumn,
    HasPredictionPoint,
    HasSecondColumn,
    Verdict,
)

DATA_OPTION_NAMES = ("x", "y", "by", "frequency", "ignore", "sample", "success")
Design = Literal["observational", "experiment"]
Direction = Literal["positive", "negative"]
Alpha = Annotated[float, Meta(ge=0.001, le=0.2, description="The significance level.")]
Confidence = Annotated[float, Meta(ge=0.8, le=0.999, description="The confidence level.")]
Outcome = Annotated[
    Verdict | None,
    Meta(description="The test's outcome in every version. By default it varies."),
    VERDICT,
]
InferenceFlag = Annotated[bool, Meta(description="Include tests and intervals.")]
SIZE_DESCRIPTION = "The number of observations."
SummarySize = Annotated[int, Meta(ge=5, le=200, description=SIZE_DESCRIPTION)]
VARIED_SIZE_DESCRIPTION = (
    "The number of observations. Unless you set it, it varies from 2 fewer to 5 more."
)
VariedSize = Annotated[int, Meta(ge=5, le=200, description=VARIED_SIZE_DESCRIPTION)]
PredictionPoint = Annotated[
    Annotated[float, Meta(ge=-1e9, le=1e9)] | None,
    Meta(description="Where to predict. By default it varies."),
]
GroupColumn = Annotated[
    str | None,
    Meta(description='The data file\'s column of groups, or "columns" if each column is a group.'),
]
NumberStyle = Annotated[
    Literal["tidy", "realistic"],
    Meta(description="Tidy numbers are made for working by hand."),
]


class ScenarioOptions(Options, frozen=True, kw_only=True):
    """Options of a problem type that uses a scenario."""

    scenario_kinds: ClassVar[tuple[str, ...]] = ()
    """The scenario kinds that the type supports. If empty, it uses the topic's scenario class."""

    scenario: Annotated[
        str | None, Meta(description="The story. By default the seed picks from the type's pool.")
    ] = None
    direction: Annotated[
        Direction | None, Meta(description="Pick a scenario whose trend goes this way.")
    ] = None

    @property
    def has_listed_items(self) -> bool:
        """Whether the options list concept items, which are then the same in every form."""
        return False


class SampleOptions(ScenarioOptions, frozen=True, kw_only=True):
    """Options of a problem type that generates a sample."""

    n: SummarySize = 12
    numbers: NumberStyle = "tidy"


class DataFileOptions(SampleOptions, frozen=True, kw_only=True):
    """Options of a problem type that can read its data from a file."""

    can_follow: ClassVar[bool] = True
    layout: ClassVar[DataLayout] = "sample"

    data: Annotated[str | None, Meta(description="A file of your own data.")] = None
    x: Annotated[str | None, Meta(description="The data file's column to study.")] = None
    frequency: Annotated[
        str | None, Meta(description="The data file's column with the number of cases in each row.")
    ] = None
    ignore: Annotated[list[str], Meta(description="The data file's columns to leave out.")] = []
    sample: Annotated[
        Annotated[int, Meta(ge=3)] | None,
        Meta(description="Give each student this many of the file's rows."),
    ] = None

    @property
    def can_share_data(self) -> bool:
        """Whether the problem can share its data file with the other problems of a series."""
        return True

    @property
    def second_column(self) -> str | None:
        """The option `y`, or None if the type does not have it."""
        return self.y if isinstance(self, HasSecondColumn) else None

    @property
    def group_column(self) -> str | None:
        """The option `by`, or None if the type does not have it."""
        return self.by if isinstance(self, HasGroupColumn) else None

    @property
    def data_requirements(self) -> tuple[DataLayout, str | None, str | None]:
        """The required layout, the `x` column, and the `y` or `by` column."""
        return self.layout, self.x, self.second_column or self.group_column

    @property
    def data_request(self) -> DataRequest:
        """The layout and column options, as a request for the data file reader."""
        y, by = self.second_column, self.group_column
        return DataRequest(
            self.data_requirements[0], self.x, y, by, self.frequency, tuple(self.ignore)
        )

    def validate_data_options(self) -> None:
        """Raise ProbgenError if a data file option is set and `data` is not."""
        option_values = asdict(self)
        names = [name for name in DATA_OPTION_NAMES if option_values.get(name)]
        if names and not self.data:
            raise ProbgenError(
                PerInterfaceMessage(
                    '{option} needs a file of your own data. Add data = "file.csv".',
                    "columns and rows go with a file of your own data. Add one, or clear them.",
                    option=OptionName(names[0]),
                ),
                ErrorCode.MISSING_VALUE,
            )


class DataOptions(DataFileOptions, frozen=True, kw_only=True):
    """Options of a regression problem type that can read `x` and `y` from a data file."""

    layout: ClassVar[DataLayout] = "line"

    x: Annotated[str | None, Meta(description="The data file's predictor column.")] = None
    y: Annotated[str | None, Meta(description="The data file's response column.")] = None


def get_data_file(options: Options) -> str | None:
    """Return the option `data`, or None if it is unset or the type cannot read a file."""
    return options.data if isinstance(options, DataFileOptions) else None


def get_prediction_point(options: Options) -> float | None:
    """Return the option `at`, or None if it is unset or the type does not have it."""
    return options.at if isinstance(options, HasPredictionPoint) else None


def get_scenario_kinds(options_class: type[Options]) -> tuple[str, ...]:
    """Return the shared scenario kinds that the type of `options_class` supports, if any."""
    return options_class.scenario_kinds if issubclass(options_class, ScenarioOptions) else ()


def has_listed_concept_items(options: Options) -> bool:
    """Return whether `options` list the concept items to ask."""
    return isinstance(options, ScenarioOptions) and options.has_listed_items
