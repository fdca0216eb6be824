"""Layout of an x-y plot as format-neutral strokes, dots and labels."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import count
from math import ceil, floor, log10
from typing import Literal

from probgen.model.document import Dots, Figure, Label, Point, Stroke, to_unicode_minus

DataPoint = tuple[float, float]
DIGIT_WIDTH = 15
TICK_LENGTH = 10
MAX_LARGE_MARKER_COUNT = 45


class Axis:
    """A plot axis that spans its values with 8% padding, and has ticks at round numbers.

    Args:
        label: The axis title.
        values: The values that the axis must contain.
        most_ticks: The maximum number of ticks. 0 hides them.
    """

    def __init__(self, label: str, values: Sequence[float], most_ticks: int = 7) -> None:
        self.label = label
        low, high = min(values), max(values)
        padding = (high - low) * 0.08 or max(abs(high) * 0.1, 1)
        self.low, self.high = low - padding, high + padding
        self.ticks = _compute_ticks(self.low, self.high, most_ticks)

    def compute_position(self, value: float) -> float:
        """Return the position of `value` on the axis, from 0 at `low` to 1 at `high`."""
        return (value - self.low) / (self.high - self.low)


@lru_cache(maxsize=256)
def _compute_ticks(low: float, high: float, max_tick_count: int) -> list[tuple[float, str]]:
    exponent = floor(log10((high - low) / 10))
    for step in (digit * 10.0**power for power in count(exponent) for digit in (1, 2, 5)):
        multiples = range(ceil(low / step), floor(high / step) + 1) if max_tick_count else range(0)
        if len(multiples) <= max_tick_count:
            ticks = [
                (multiple * step, format_tick(multiple * step, step)) for multiple in multiples
            ]
            if len(ticks) <= 4 or all(len(text) <= 5 for _, text in ticks):
                break
    return ticks


def format_tick(value: float, step: float) -> str:
    """Return `value` as a tick label, with the decimal places of the tick interval `step`."""
    decimal_places = max(0, -floor(log10(step) + 1e-9))
    text = f"{value:.{decimal_places}f}"
    return to_unicode_minus(text if len(text) < 10 else f"{value:.12g}")


class Plot:
    """A builder of an x-y plot. Series differ by marker and dash style, never by colour.

    Args:
        x: The horizontal axis.
        y: The vertical axis.
        width: The width in millimetres.
        height: The height in millimetres.
        title: The text above the plot.
    """

    def __init__(
        self, x: Axis, y: Axis, width: int = 76, height: int = 52, title: str = ""
    ) -> None:
        self.x, self.y = x, y
        self.width, self.height = width * 10, height * 10
        self.left = 65 + DIGIT_WIDTH * max(len(text) for _, text in y.ticks) if y.ticks else 45
        self.right = self.width - DIGIT_WIDTH * max([4, *(len(text) for _, text in x.ticks)]) // 2
        self.bottom, self.top = 90 if x.ticks else 45, self.height - (50 if title else 15)
        self.marks: list[Stroke | Dots | Label] = []
        self._render_axes()
        if title:
            self.marks.append(Label(((self.left + self.right) // 2, self.height - 20), title))

    def _to_figure_point(self, x: float, y: float) -> Point:
        return (
            round(self.left + self.x.compute_position(x) * (self.right - self.left)),
            round(self.bottom + self.y.compute_position(y) * (self.top - self.bottom)),
        )

    def _render_axes(self) -> None:
        left, right, bottom, top = self.left, self.right, self.bottom, self.top
        for value, text in self.x.ticks:
            tick_x = self._to_figure_point(value, self.y.low)[0]
            self.marks.append(Stroke(((tick_x, bottom - TICK_LENGTH), (tick_x, top)), "grid"))
            self.marks.append(Label((tick_x, bottom - 28), text))
        for value, text in self.y.ticks:
            tick_y = self._to_figure_point(self.x.low, value)[1]
            self.marks.append(Stroke(((left - TICK_LENGTH, tick_y), (right, tick_y)), "grid"))
            self.marks.append(Label((left - 18, tick_y), text, "right"))
        self.marks += [
            Stroke(((left, top), (left, bottom), (right, bottom)), "axis"),
            Label(((left + right) // 2, 20), truncate_label(self.x.label, self.width - left)),
            Label((20, (bottom + top) // 2), truncate_label(self.y.label, self.height), "turned"),
        ]

    def dots(self, pairs: Iterable[DataPoint], ring: bool = False, small: bool = False) -> "Plot":
        """Add a marker at each (x, y) in `pairs`, and return this plot."""
        points = [self._to_figure_point(x, y) for x, y in pairs]
        if len(points) > 1000:
            # Drop markers that nearly coincide: they enlarge the file with no visible effect.
            points = list({(x // 5, y // 5): (x, y) for x, y in points}.values())
        style: Literal["solid", "small"] = (
            "small" if small or len(points) > MAX_LARGE_MARKER_COUNT else "solid"
        )
        self.marks.append(Dots(tuple(points), "ring" if ring else style))
        return self

    def curve(self, pairs: Iterable[DataPoint], dashed: bool = False) -> "Plot":
        """Add a polyline through the (x, y) points in `pairs`, and return this plot."""
        points = tuple(self._to_figure_point(x, y) for x, y in pairs)
        self.marks.append(Stroke(points, "dashed" if dashed else "line"))
        return self

    def line(self, intercept: float, slope: float, dashed: bool = False) -> "Plot":
        """Add a straight line, clipped to the plot area, and return this plot."""
        start, end = self.x.low, self.x.high
        if slope:
            edge_crossings = sorted(
                (edge - intercept) / slope for edge in (self.y.low, self.y.high)
            )
            start, end = max(start, edge_crossings[0]), min(end, edge_crossings[1])
        return self.curve(((x, intercept + slope * x) for x in (start, end)), dashed)

    def label(self, pair: DataPoint, text: str) -> "Plot":
        """Add `text` to the right of the point `pair`, or the left if needed. Return this plot."""
        x, y = self._to_figure_point(*pair)
        is_near_right_edge = x > self.right - 30 - DIGIT_WIDTH * len(text)
        position = (x - 22, y) if is_near_right_edge else (x + 22, y)
        self.marks.append(Label(position, text, "right" if is_near_right_edge else "left"))
        return self

    def figure(self, alt: str) -> Figure:
        """Return the plot as a `Figure` with the alternative text `alt`."""
        return Figure(self.width, self.height, alt, tuple(self.marks))


def truncate_label(label: str, max_width: int) -> str:
    """Return `label`, truncated with an ellipsis to fit `max_width` tenths of a millimetre."""
    max_length = max_width // 13
    return label if len(label) <= max_length else f"{label[: max_length - 1]}…"
