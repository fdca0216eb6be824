"""The configuration from which any version of an exam's problem is generated."""

from collections.abc import Callable, Collection, Mapping, Sequence

from msgspec import Struct, field
from msgspec.structs import replace

from probgen.engine.builder.problem_type import Options
from probgen.engine.builder.question import Question
from probgen.engine.generation.effort import PartEffort
from probgen.engine.overrides.rewording_validation import VariationProbe
from probgen.model.document import Picture
from probgen.model.record import Points


class ProblemConfig(Struct, frozen=True):
    """The generator's input for one problem: its builder function, seed and options."""

    id: str
    type: str
    title: str
    seed: str
    build: Callable[[Question], None]
    requested_parts: Collection[str] | None = None
    points: Points | Mapping[str, Points] | None = None
    multiple_choice: bool | Collection[str] = False
    draw: int = 1
    explicit_options: Collection[str] = ()
    skips_unknown_parts: bool = False
    is_solution_public: bool = False
    options: Options = field(default_factory=Options)
    pictures: Mapping[str, Picture] = field(default_factory=dict)
    get_part_efforts: Callable[[], Mapping[str, PartEffort]] = dict
    """Returns the effort estimate of each part, which all versions share."""
    series_root_id: str = ""
    """The id of the first problem that shares its data, or "" if this is the first."""
    series: Sequence["ProblemConfig"] = ()
    """All problems that share its data, in order."""
    probe: VariationProbe | None = None
    """The probe that compares its versions and options. None while it is being probed."""

    @property
    def series_id(self) -> str:
        """The id of the first problem of its series, which may be its own."""
        return self.series_root_id or self.id


def build_configs_with_series(configs: Sequence[ProblemConfig]) -> list[ProblemConfig]:
    """Return copies of `configs` with `series` set to the problems that share their data."""
    return [
        replace(
            config,
            series=[other for other in configs if other.series_id == config.series_id],
        )
        for config in configs
    ]


def list_draw_stream_names(draw: int) -> tuple[str, ...]:
    """Return the random stream name components for the `draw` option, or () if it is 1."""
    return (f"draw {draw}",) if draw > 1 else ()
