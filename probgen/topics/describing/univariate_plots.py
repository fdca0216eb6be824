"""The binned form of one sample, as a histogram, dotplot or stemplot."""

from itertools import accumulate
from math import gcd

from msgspec import Struct

from probgen.engine.content import charts
from probgen.engine.content.plot import format_tick
from probgen.errors import ErrorCode, ProbgenError
from probgen.model.document import Block

MAX_BAR_COUNT, MAX_STACK_HEIGHT = 9, 20


class UnivariatePlot(Struct, frozen=True):
    """A sample binned for a histogram, dotplot or stemplot."""

    kind: str
    values: list[float]
    """The data, in ascending order."""
    step: float
    """The resolution of the values."""
    bin_width: float
    """The width of each bin."""
    edges: list[float]
    bin_counts: list[int]

    @staticmethod
    def from_values(kind: str, values: list[float], step: float) -> "UnivariatePlot":
        """Return a `kind` plot of `values`. Raise ProbgenError if they cannot be plotted."""
        if min(values) == max(values):
            raise ProbgenError(
                "every value is {value:g}, so there is nothing to plot. Use other data.",
                ErrorCode.UNSATISFIABLE,
                value=values[0],
            )
        if kind == "histogram":
            width = charts.round_step(max(values) - min(values), MAX_BAR_COUNT, step)
        elif kind == "stemplot":
            width = step * charts.stem_width(values, step)
        else:
            width = step * gcd(10, *(round(value / step) for value in values))
        if max(values) - min(values) > charts.MAX_BIN_COUNT * width:
            raise ProbgenError(
                "these data are too spread out for a {kind}. Use a histogram.",
                ErrorCode.UNSATISFIABLE,
                kind=kind,
            )
        bins, bin_counts = charts.binned(values, width)
        if len(bin_counts) < 2:
            raise ProbgenError(
                "these data are too close together for a {kind}. Use a dotplot.",
                ErrorCode.UNSATISFIABLE,
                kind=kind,
            )
        if kind == "dotplot" and max(bin_counts) > MAX_STACK_HEIGHT:
            raise ProbgenError(
                "over {max_stack_height} dots in a stack cannot be counted. Use a histogram.",
                ErrorCode.LIMIT_EXCEEDED,
                max_stack_height=MAX_STACK_HEIGHT,
            )
        return UnivariatePlot(kind, sorted(values), step, width, bins.gridlines, bin_counts)

    @property
    def has_individual_values(self) -> bool:
        """Whether the individual values can be read from the plot."""
        return self.kind != "histogram"

    def render_figure(self, label: str) -> Block:
        """Return the plot as a document block, with `label` on its axis."""
        if self.kind == "stemplot":
            return charts.stemplot(self.values, self.step, label)
        render = charts.dotplot if self.kind == "dotplot" else charts.histogram
        return render(self.values, self.bin_width, label)

    def find_bin_index(self, rank: int) -> int:
        """Return the index of the bin that holds the value with the 1-based `rank`."""
        return next(
            index for index, total in enumerate(accumulate(self.bin_counts)) if total >= rank
        )

    def find_median_bins(self) -> tuple[int, int]:
        """Return the indexes of the bins that hold the two middle values."""
        n = len(self.values)
        return self.find_bin_index((n + 1) // 2), self.find_bin_index(n // 2 + 1)

    def format_edge(self, index: int) -> str:
        """Return the tick label of the bin edge at `index`."""
        return format_tick(self.edges[index], self.bin_width)
