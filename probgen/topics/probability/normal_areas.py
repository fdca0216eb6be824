"""Areas under a normal curve: their cutoffs, steps and shaded figures."""

from functools import partial
from math import ceil, floor, inf
from typing import NamedTuple

from msgspec.structs import replace

from probgen.engine.builder.quantities import ConstraintError
from probgen.engine.builder.question import Question
from probgen.engine.builder.text_renderer import Content
from probgen.engine.content import charts
from probgen.engine.formulas.graph import Mistake, Step
from probgen.engine.numeric.exact import Real
from probgen.engine.numeric.random_streams import pick
from probgen.engine.numeric.rounding import Numeral
from probgen.model.document import Figure, Label
from probgen.topics.common.base.scenario_kinds import MeasurementScenario
from probgen.topics.common.context.dataset_context import DatasetContext

SIDE_PHRASES = {"above": "more than", "below": "less than"}
INEQUALITY_SIGNS = {"above": ">", "below": "<"}
EXPECTED_COUNTS_MESSAGE = "10 successes and 10 failures must be expected"
MAX_CANDIDATES = 400
TOP_MARGIN = 40


class NormalCurveAxis(NamedTuple):
    """The quantities that define a normal curve, and the title of its axis."""

    mean: str
    """The name of the quantity that holds the mean. `sd` is also a quantity name."""
    sd: str
    title: str


def generate_cutoff(
    q: Question, mean: str, sd: str, unit: Numeral, z_range: tuple[float, float], *, is_tidy: bool
) -> Numeral:
    """Return a random multiple of `unit` whose z-score is in `z_range`.

    If `is_tidy`, prefer a z-score that is exact to two decimal places, as in a z table.
    """
    centre, spread, step = float(q[mean]), float(q[sd]), float(unit.value)
    low, high = sorted((centre + z * spread) / step for z in z_range)
    multiples = range(ceil(low), floor(high) + 1, ceil((high - low) / MAX_CANDIDATES))
    hundredths = {n: round((n * step - centre) / spread * 100, 6) for n in multiples}
    # Exclude an integer z, and one midway between two table entries, which has two answers.
    unambiguous = [n for n, z in hundredths.items() if z % 100 and z % 1 != 0.5]
    if not unambiguous:
        raise ConstraintError(
            "the standard deviation must be wide enough for the scenario's resolution"
        )
    in_table = [n for n in unambiguous if is_tidy and hundredths[n] % 1 == 0]
    return Numeral(unit.value * Real.of(pick(q.rng, in_table or unambiguous)), unit.decimal_places)


def build_area_steps(name: str, side: str) -> tuple[Step, ...]:
    """Return the steps for the area on `side` of z, from the tabulated lower-tail area."""
    other_tail = partial(Mistake, why="took the other tail", when="abs(z) > 0.1")
    if side == "below":
        return (Step(f"{name} = z_below(z)", other_tail("1 - z_below(z)"), places=4, written=""),)
    return (
        Step("below = z_below(z)", places=4),
        Step(f"{name} = 1 - below", other_tail("below"), places=4, written=""),
    )


def get_population_axis(context: DatasetContext[MeasurementScenario]) -> NormalCurveAxis:
    """Return the axis of the population's normal curve."""
    return NormalCurveAxis("mu", "sigma", context.scenario.x.heading)


def create_interval_renderer(
    q: Question, axis: NormalCurveAxis, low: str | None, high: str | None
) -> Content:
    """Return a function that renders a normal curve shaded from `low` to `high`.

    `low` and `high` are quantity names, or None for an unbounded side.
    """

    def render_figure() -> Figure:
        mean, sd, title = axis
        labels = [
            (float(q[end]), q.printed.emit_numeral(end).display_text) for end in (low, high) if end
        ]
        span = float(q[low]) if low else -inf, float(q[high]) if high else inf
        curve = charts.normal_curve(float(q[mean]), float(q[sd]), [span], labels, title)
        # Place the mean's label above the peak, where it cannot overlap a cutoff's label.
        peak = Label(
            (curve.width // 2, curve.height + 10),
            f"mean {q.printed.emit_numeral(mean).display_text}",
        )
        return replace(curve, height=curve.height + TOP_MARGIN, marks=(*curve.marks, peak))

    return render_figure


def create_tail_renderer(
    q: Question, axis: NormalCurveAxis, cutoff_name: str, side: str
) -> Content:
    """Return a function that renders a normal curve shaded on `side` of `cutoff_name`."""
    return create_interval_renderer(
        q, axis, *((cutoff_name, None) if side == "above" else (None, cutoff_name))
    )
