"""The context of a question whose data are generated, read from a file or inherited."""

from collections.abc import Callable, Mapping, Sequence
from math import inf
from typing import Any, ClassVar, TypeVar, cast

from probgen.engine.builder.question import Question
from probgen.engine.formulas.graph import Step
from probgen.engine.numeric.rounding import find_exact_decimal_places
from probgen.errors import ErrorCode, PerInterfaceMessage, ProbgenError
from probgen.model.document import Table, Text, to_unicode_minus
from probgen.topics.common.base.datasets import CaseDataset, UserDataset
from probgen.topics.common.base.heading_phrases import format_group_heading
from probgen.topics.common.base.library import Library
from probgen.topics.common.base.option_protocols import HasNumberStyle, HasSampleSize
from probgen.topics.common.base.options import DataFileOptions, ScenarioOptions
from probgen.topics.common.base.scenario import Scenario
from probgen.topics.common.base.scenario_kinds import (
    SCENARIO_CLASSES,
    MeasurementScenario,
    ProportionScenario,
    ScenarioGroup,
)
from probgen.topics.common.context.scenario_context import ScenarioContext
from probgen.topics.common.context.scenario_selection import ScenarioT

DatasetT = TypeVar("DatasetT", bound=UserDataset)

MAX_VALUES_PER_ROW, MAX_PRINTED_VALUES = 14, 42
SAMPLE_SIZE_OFFSETS = range(-2, 6)
USER_DATA_SIGNIFICANT_DIGITS = 3
SOLVE_PURPOSE = "solve"
"""The purpose under which `solve` generates a key without a sheet."""


class DatasetContext(ScenarioContext[ScenarioT]):
    """A scenario context that also loads, samples or inherits the question's data."""

    QUANTITY_LIMITS: ClassVar[Mapping[str, tuple[float, float]]] = {
        **dict.fromkeys(("sd", "variance", "se", "margin", "chi2", "f"), (0, inf)),
        "p": (0, 1),
    }
    """The minimum and maximum of each quantity, independent of the data."""
    GENERIC_SCENARIO_FIELDS: ClassVar[dict[str, Any]] = {
        "story": "The data are on {{n}} cases.",
        "case": "case",
        "cases": "cases",
        "population": "cases in the population",
        "design": "observational",
    }
    """The field values of a scenario for a data file of unknown origin."""

    def __init__(
        self,
        q: Question,
        options: ScenarioOptions,
        library: Library,
        scenario_class: type[ScenarioT],
        create_generic_scenario: Callable[[DatasetT], ScenarioT] | None = None,
    ) -> None:
        """Initialize the context, and load or inherit the dataset if there is one.

        `create_generic_scenario` builds the scenario for a data file if `options` name no scenario.
        """
        self.dataset = None if q.series.preceding else _load_dataset(options, library)
        """All rows of the instructor's data file, or None."""
        self.version_rows: UserDataset | None = None
        """This version's rows of `dataset`, or None if the data are generated or inherited."""
        scenario: type[ScenarioT] | ScenarioT = scenario_class
        if self.dataset and isinstance(options, DataFileOptions):
            self.version_rows = _select_version_rows(q, options, library, self.dataset)
            if create_generic_scenario and not options.scenario:
                scenario = create_generic_scenario(cast(DatasetT, self.version_rows))
        super().__init__(q, options, library, scenario)
        self.n = options.n if isinstance(options, HasSampleSize) else 0
        self.is_tidy = not isinstance(options, HasNumberStyle) or options.numbers == "tidy"
        self.groups: Sequence[ScenarioGroup] = ()
        q.data_policy.limits |= self.QUANTITY_LIMITS
        if not isinstance(self.scenario, scenario_class):
            raise ProbgenError(
                "the problem that it follows has another kind of data. Follow another.",
                ErrorCode.CONFLICT,
            )
        if self.series_root:
            self._inherit_from_root()

    def _inherit_from_root(self) -> None:
        """Copy the series root's data file, and its policy on regenerating the data."""
        q, root = self.q, self.series_root
        if isinstance(root, DatasetContext):
            self.dataset = root.dataset
        q.data_policy.can_redraw, q.data_policy.is_fixed = (
            root.q.data_policy.can_redraw,
            root.q.data_policy.is_fixed,
        )
        q.data_policy.min_significant_digits = root.q.data_policy.min_significant_digits

    @property
    def case_rows(self) -> CaseDataset | None:
        """`version_rows` if it is a CaseDataset, or else None."""
        return self.version_rows if isinstance(self.version_rows, CaseDataset) else None

    @property
    def is_user_data(self) -> bool:
        """Whether the data come from an instructor's file and cannot be regenerated."""
        return not self.q.data_policy.can_redraw

    def get_convention(self, name: str, option_value: str | None = None) -> str:
        """Return `option_value` if it is set, or else the notation's convention `name`."""
        return option_value or self.notation.conventions[name]

    def select_sample_size(self, default_sizes: Sequence[int]) -> int:
        """Return the option `n` if it is set, or else a per-version choice of `default_sizes`."""
        return (
            self.n
            if "n" in self.q.settings.explicit_options
            else self.q.varied("n", default_sizes)[0]
        )

    def vary_sample_size(self) -> None:
        """Add a per-version offset to `n`, unless it is set or inherited.

        This suits problems without raw data, where `n` does not affect the amount of arithmetic.
        """
        if "n" not in self.q.settings.explicit_options and not self.series_root:
            self.n += self.q.varied("n", SAMPLE_SIZE_OFFSETS)[0]

    def add_steps(self, *steps: Step | str) -> None:
        """Add `steps` to the question's formula graph. A string is parsed as a step."""
        self.q.quantities.set_graph(
            self.q.evaluator.graph.copy_with_steps(
                *(Step(step) if isinstance(step, str) else step for step in steps)
            )
        )

    def declare_probabilities(self, *names: str) -> None:
        """Limit the quantities `names` to the range from 0 to 1."""
        self.q.data_policy.limits |= dict.fromkeys(names, (0, 1))

    def has_root_givens(self, *names: str) -> bool:
        """Return whether there is a series root and it defines all the givens `names`."""
        return bool(self.q.series.preceding) and all(
            name in self.series_root.q.evaluator.givens for name in names
        )

    def inherit_givens(self, *names: str) -> None:
        """Copy the givens `names` from the series root, or raise ProbgenError if it lacks one."""
        if not self.has_root_givens(*names):
            raise ProbgenError(
                "it needs numbers that the problem before it lacks. Put it first, or {advice}.",
                ErrorCode.CONFLICT,
                advice=PerInterfaceMessage("set follows = false", "make it follow no problem"),
            )
        root = self.series_root
        self.q.given(
            **{name: root.q.quantities.numerals.get(name, root.q.evaluator[name]) for name in names}
        )

    def write_background_opening(self, *extra_sentences: str) -> None:
        """Write an opening from the scenario's `setting`, which describes no sample."""
        if isinstance(self.scenario, MeasurementScenario | ProportionScenario):
            self.scenario_text = self.scenario.setting or self.scenario_text
        self.tell(*extra_sentences)

    def show_columns(self, headings: Mapping[str, str]) -> None:
        """Print each column in `headings` as a table row, unless the data are inherited.

        Columns longer than MAX_PRINTED_VALUES are attached as a file. `solve` prints no columns.
        """
        q = self.q
        if self.series_root or q.identity.purpose == SOLVE_PURPOSE:
            return
        if self.groups:
            headings = {name: format_group_heading(label) for name, label in headings.items()}
        max_length = max(len(q.quantities.get_column(name)) for name in headings)
        if max_length > MAX_PRINTED_VALUES:
            q.show("Your data are in a file. Use a calculator or software.")
            q.printed.attach_columns(**headings)
            return
        values_per_row = -(-max_length // -(-max_length // MAX_VALUES_PER_ROW))
        for start in range(0, max_length, values_per_row):
            rows: list[tuple[Text, ...]] = []
            for name, heading in headings.items():
                cells = [
                    (to_unicode_minus(cell),)
                    for cell in q.printed.format_cells(name)[start : start + values_per_row]
                ]
                rows.append(
                    (
                        (heading,),
                        *cells,
                        *[()] * (min(values_per_row, max_length - start) - len(cells)),
                    )
                )
            q.show(Table("l" + "r" * (len(rows[0]) - 1), (), tuple(rows), "grid"))

    def compute_resolution(self, *names: str) -> float:
        """Return 10**-d, where d is the maximum decimal places in the columns `names`."""
        return float(
            10
            ** -max(
                find_exact_decimal_places(self.q.quantities.get_column(name), 8) or 0
                for name in names
            )
        )


def get_scenario_class(
    options: ScenarioOptions, library: Library, q: Question, default_class: type[Scenario]
) -> Any:
    """Return the class of the named or inherited scenario, or else `default_class`."""
    root = q.series.preceding.scenario_context if q.series.preceding else None
    root_scenario = root.scenario if isinstance(root, ScenarioContext) else None
    for scenario_class in (SCENARIO_CLASSES[name] for name in options.scenario_kinds):
        is_named = options.scenario and options.scenario.lower() in map(
            str.lower, library.load_scenarios(scenario_class)
        )
        if is_named or isinstance(root_scenario, scenario_class):
            return scenario_class
    return default_class


def _load_dataset(options: ScenarioOptions, library: Library) -> UserDataset | None:
    if not isinstance(options, DataFileOptions):
        return None
    options.validate_data_options()
    return library.load_dataset(options) if options.data else None


def _select_version_rows(
    q: Question, options: DataFileOptions, library: Library, dataset: UserDataset
) -> UserDataset:
    """Return this version's rows of `dataset`, and disable the regeneration of `q`'s data."""
    q.data_policy.can_redraw, q.data_policy.min_significant_digits = (
        False,
        USER_DATA_SIGNIFICANT_DIGITS,
    )
    if options.sample is None:
        q.data_policy.is_fixed = True
        return dataset
    allocator = library.exam_context.get_allocator(options)
    q.data_policy.is_fixed = q.identity.purpose != "exam" and allocator.is_exhausted
    return dataset.select_rows(
        allocator.get_rows(q.identity.purpose, q.identity.version, q.identity.problem_stream_names)
    )
