"""A coordinate grid to draw on, and the density of a uniform distribution."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

from probgen.engine.content.charts import ChartScale, FigureElement, round_step
from probgen.engine.content.plot import DIGIT_WIDTH, TICK_LENGTH, DataPoint, truncate_label
from probgen.errors import ErrorCode, ProbgenError
from probgen.model.document import Dots, Figure, Label, Patch, Point, Stroke, to_unicode_minus

GRID_WIDTH, GRID_HEIGHT = 900, 650
"""All lengths here are in tenths of a millimetre."""
DEFAULT_GRID_STEP_COUNT, MAX_GRID_STEP_COUNT = 20, 60
CURVE_SEGMENT_COUNT = 90
Function = Callable[[float], float | None]
"""A function of x, which returns None where it is undefined."""


def build_grid_scale(low: float, high: float, step: float | None, label: str) -> ChartScale:
    """Return the scale from `low` to `high`, extended to multiples of `step`."""
    if low >= high or (step and (high - low) / step > MAX_GRID_STEP_COUNT):
        raise ProbgenError(
            "a grid's range must run from low to high, in at most {max_step_count} steps.",
            ErrorCode.INVALID_VALUE,
            max_step_count=MAX_GRID_STEP_COUNT,
        )
    step = step or round_step(high - low, DEFAULT_GRID_STEP_COUNT)
    return ChartScale.from_values([low, high], step, label)


def _format_number(value: float) -> str:
    return to_unicode_minus(f"{round(value, 6) + 0.0:.10g}")


def coordinate_grid(
    x: ChartScale, y: ChartScale, points: Sequence[DataPoint], function: Function | None
) -> Figure:
    """Return a grid on the scales `x` and `y`, with any `points` and the graph of `function`."""
    x_ticks, y_ticks = (
        [(value, _format_number(value)) for value, _ in labels]
        for labels in (
            x.compute_labels(GRID_WIDTH),
            y.compute_labels(GRID_HEIGHT, is_vertical=True),
        )
    )
    left, bottom = 65 + DIGIT_WIDTH * max((len(text) for _, text in y_ticks), default=0), 90
    right, top = left + GRID_WIDTH, bottom + GRID_HEIGHT

    def to_point(x_value: float, y_value: float) -> Point:
        return x.to_coordinate(x_value, left, right), y.to_coordinate(y_value, bottom, top)

    x_origin, y_origin = (min(max(0, scale.low), scale.high) for scale in (x, y))
    elements: list[FigureElement] = [
        *(Stroke((to_point(at, y.low), to_point(at, y.high)), "grid") for at in x.gridlines),
        *(Stroke((to_point(x.low, at), to_point(x.high, at)), "grid") for at in y.gridlines),
        Stroke((to_point(x_origin, y.low), to_point(x_origin, y.high)), "axis"),
        Stroke((to_point(x.low, y_origin), to_point(x.high, y_origin)), "axis"),
        *(Label((to_point(at, y.low)[0], bottom - 28), text) for at, text in x_ticks),
        *(Label((left - 18, to_point(x.low, at)[1]), text, "right") for at, text in y_ticks),
        Label(((left + right) // 2, 20), truncate_label(x.label, GRID_WIDTH)),
        Label((20, (bottom + top) // 2), truncate_label(y.label, GRID_HEIGHT), "turned"),
    ]
    if any(not (x.low <= a <= x.high and y.low <= b <= y.high) for a, b in points):
        raise ProbgenError(
            "a point lies outside the grid. Widen x_range or y_range.", ErrorCode.INVALID_VALUE
        )
    if points:
        elements.append(Dots(tuple(to_point(*point) for point in points)))
    if function:
        elements += (
            Stroke(tuple(to_point(*point) for point in run), "line")
            for run in _iter_visible_runs(function, x, y)
        )
    noun = "A graph on a grid" if points or function else "A blank grid"
    x_extent, y_extent = (
        f"{scale.label or name} from {_format_number(scale.low)} to {_format_number(scale.high)}"
        for scale, name in ((x, "x"), (y, "y"))
    )
    return Figure(right + 50, top + 25, f"{noun}, with {x_extent} and {y_extent}.", tuple(elements))


def _iter_visible_runs(
    function: Function, x: ChartScale, y: ChartScale
) -> Iterator[list[DataPoint]]:
    """Yield each polyline of the graph of `function`, clipped to the scale `y`."""
    width = (x.high - x.low) / CURVE_SEGMENT_COUNT
    samples = [
        (at := x.low + index * width, function(at)) for index in range(CURVE_SEGMENT_COUNT + 1)
    ]
    run: list[DataPoint] = []
    for (x0, y0), (x1, y1) in pairwise(samples):
        # A segment with both ends outside is invisible, or crosses an asymptote.
        if y0 is None or y1 is None or not (y.low <= y0 <= y.high or y.low <= y1 <= y.high):
            continue
        start, end = (
            (at, value) if y.low <= value <= y.high else _find_crossing(x0, y0, x1, y1, y, value)
            for at, value in ((x0, y0), (x1, y1))
        )
        if run and run[-1] != start:
            yield run
            run = []
        run += [end] if run else [start, end]
    if run:
        yield run


def _find_crossing(
    x0: float, y0: float, x1: float, y1: float, scale: ChartScale, outside_value: float
) -> DataPoint:
    edge = scale.low if outside_value < scale.low else scale.high
    return x0 + (edge - y0) / (y1 - y0) * (x1 - x0), edge


def uniform_density(
    minimum: float,
    maximum: float,
    shaded: Sequence[tuple[float, float]],
    label: str,
    height_label: str,
) -> Figure:
    """Return the density from `minimum` to `maximum`, with the intervals in `shaded` filled."""
    margin = 30 + DIGIT_WIDTH * len(height_label) if height_label else 20
    left, right, base, top = margin + 80, margin + 680, 125 if label else 85, 300
    scale = ChartScale(minimum, maximum, maximum - minimum)
    spans = [(max(low, minimum), min(high, maximum)) for low, high in shaded]
    spans = [(low, high) for low, high in spans if low < high]
    elements: list[FigureElement] = []
    for span in spans:
        start, end = (scale.to_coordinate(value, left, right) for value in span)
        elements.append(Patch((start, base), (end - start, top - base), "dark"))
        elements += (Stroke(((at, base), (at, top)), "axis") for at in (start, end))
    elements += [
        Stroke(((left, base), (left, top), (right, top), (right, base)), "line"),
        Stroke(((margin, base), (right + 80, base)), "axis"),
        Label(((left + right) // 2, 20), truncate_label(label, right - left)),
    ]
    if height_label:
        elements += [
            Stroke(((margin, top), (left, top)), "dashed"),
            Label((margin - 12, top), height_label, "right"),
        ]
    free_x = 0
    for value in sorted({minimum, maximum, *(end for span in spans for end in span)}):
        at, text = scale.to_coordinate(value, left, right), _format_number(value)
        half_width = DIGIT_WIDTH * len(text) // 2 + 6
        is_lowered = at - half_width < free_x  # it would overlap the previous label
        free_x = free_x if is_lowered else at + half_width
        elements.append(Stroke(((at, base - TICK_LENGTH), (at, base)), "axis"))
        elements.append(Label((at, base - (60 if is_lowered else 30)), text))
    ranges = " and ".join(f"from {_format_number(a)} to {_format_number(b)}" for a, b in spans)
    alt = f"A uniform density from {_format_number(minimum)} to {_format_number(maximum)}"
    return Figure(
        right + 100, top + 30, f"{alt}, shaded {ranges}." if spans else f"{alt}.", tuple(elements)
    )
