"""Univariate charts, tree diagrams and normal curves, all legible in black and white."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import count, cycle, pairwise
from math import ceil, exp, floor, log10
from typing import Literal

from msgspec import Struct

from probgen.engine.content.plot import DIGIT_WIDTH, TICK_LENGTH, format_tick, truncate_label
from probgen.errors import ErrorCode, ProbgenError
from probgen.model.document import Dots, Figure, Label, Listing, Patch, Point, Stroke

FigureElement = Patch | Stroke | Dots | Label
Shade = Literal["white", "light", "dark"]
SHADES: tuple[Shade, ...] = ("dark", "light", "white")
BASELINE_Y = 90
"""The height of the horizontal axis. All lengths here are in tenths of a millimetre."""
DOT_SPACING = 24
MIN_LABELLED_SEGMENT_WIDTH = 45
MIN_UNSPLIT_STEM_RANGE = 5
MAX_BIN_COUNT, MAX_STEM_COUNT, MAX_LEAF_COUNT = 80, 20, 40


def round_step(span: float, max_step_count: int, min_step: float = 0) -> float:
    """Return the smallest step of 1, 2 or 5 times a power of ten that covers `span`.

    The step is at least `min_step`, and at most `max_step_count` steps are needed.
    """
    min_exponent = floor(log10(max(span, 1e-9) / max_step_count))
    steps = (digit * 10.0**power for power in count(min_exponent) for digit in (1, 2, 5))
    return next(
        step for step in steps if step * max_step_count >= span and step >= min_step * 0.999
    )


class ChartScale(Struct, frozen=True):
    """A linear scale from `low` to `high`, with a gridline at every `step`."""

    low: float
    high: float
    step: float
    label: str = ""

    @staticmethod
    def from_values(
        values: Sequence[float], step: float, label: str = "", padding_steps: int = 0
    ) -> "ChartScale":
        """Return a scale that contains `values`, with `padding_steps` more steps at each end."""
        low, high = floor(min(values) / step + 1e-9), ceil(max(values) / step - 1e-9)
        return ChartScale(
            (low - padding_steps) * step, (max(high, low + 1) + padding_steps) * step, step, label
        )

    @property
    def gridlines(self) -> list[float]:
        """The value at each gridline, in ascending order."""
        indexes = range(round((self.high - self.low) / self.step) + 1)
        return [
            round(self.low + index * self.step, 12) + 0.0 for index in indexes
        ]  # + 0.0 avoids -0.0

    def to_coordinate(self, value: float, start: int, end: int) -> int:
        """Map `value` linearly to a coordinate from `start` to `end`."""
        return round(start + (value - self.low) / (self.high - self.low) * (end - start))

    def compute_labels(self, length: int, is_vertical: bool = False) -> list[tuple[float, str]]:
        """Return (value, text) for each gridline whose label fits on an axis of `length`."""
        max_label_length = max(
            len(format_tick(bound, self.step)) for bound in (self.low, self.high)
        )
        gridline_spacing = length / (len(self.gridlines) - 1)
        min_stride = (34 if is_vertical else DIGIT_WIDTH * max_label_length + 22) / gridline_spacing
        label_step = round_step(self.step * max(min_stride, 1), 1, self.step)
        if not _divides_evenly(self.step, label_step):  # a step of 2 cannot have labels every 5
            label_step = 2 * self.step if min_stride <= 2 else 2 * label_step
        labelled_values = [
            gridline
            for gridline in self.gridlines
            if label_step == self.step or _divides_evenly(label_step, gridline)
        ]
        return [(value, format_tick(value, self.step)) for value in labelled_values]


def _divides_evenly(step: float, value: float) -> bool:
    return abs(value / step - round(value / step)) < 1e-6


def _render_rectangle(
    left: int, bottom: int, right: int, top: int, shade: Shade
) -> list[FigureElement]:
    corners = (left, bottom), (left, top), (right, top), (right, bottom), (left, bottom)
    return [Patch((left, bottom), (right - left, top - bottom), shade), Stroke(corners, "axis")]


def _clip_gridlines(elements: Sequence[FigureElement]) -> tuple[FigureElement, ...]:
    """Return `elements` with gridlines clipped at patches, which writers render first."""
    patches = [element for element in elements if isinstance(element, Patch)]
    clipped_elements: list[FigureElement] = []
    for element in elements:
        if isinstance(element, Stroke) and element.style == "grid":
            clipped_elements += _split_gridline(element, patches)
        else:
            clipped_elements.append(element)
    return tuple(clipped_elements)


def _split_gridline(line: Stroke, patches: Sequence[Patch]) -> list[FigureElement]:
    """Return the segments of `line` outside `patches`. `line` must point right or up."""
    first, last = line.points
    parallel_axis, normal_axis = (0, 1) if first[1] == last[1] else (1, 0)
    covered_intervals = sorted(
        (patch.at[parallel_axis], patch.at[parallel_axis] + patch.size[parallel_axis])
        for patch in patches
        if 0 <= first[normal_axis] - patch.at[normal_axis] <= patch.size[normal_axis]
    )
    ends = [
        first[parallel_axis],
        *(end for interval in covered_intervals for end in interval),
        last[parallel_axis],
    ]
    points = [(first[0], end) if parallel_axis else (end, first[1]) for end in ends]
    segments = zip(points[::2], points[1::2], strict=True)
    return [Stroke(segment, "grid") for segment in segments if segment[0] < segment[1]]


def _render_x_axis(
    scale: ChartScale, left: int, right: int, grid_top: int = 0
) -> list[FigureElement]:
    elements: list[FigureElement] = [Stroke(((left, BASELINE_Y), (right, BASELINE_Y)), "axis")]
    labels = dict(scale.compute_labels(right - left))
    for value in scale.gridlines:
        x = scale.to_coordinate(value, left, right)
        tick_length = TICK_LENGTH if value in labels else TICK_LENGTH // 2
        elements.append(Stroke(((x, BASELINE_Y - tick_length - 4), (x, BASELINE_Y)), "axis"))
        if grid_top:
            elements.append(Stroke(((x, BASELINE_Y), (x, grid_top)), "grid"))
        if value in labels:
            elements.append(Label((x, BASELINE_Y - 32), labels[value]))
    return [*elements, Label(((left + right) // 2, 20), truncate_label(scale.label, right - left))]


def _render_y_axis(scale: ChartScale, left: int, right: int, top: int) -> list[FigureElement]:
    heights = (scale.to_coordinate(value, BASELINE_Y, top) for value in scale.gridlines)
    labels = scale.compute_labels(top - BASELINE_Y, is_vertical=True)
    return [
        *(Stroke(((left - TICK_LENGTH, y), (right, y)), "grid") for y in heights),
        *(
            Label((left - 18, scale.to_coordinate(tick_value, BASELINE_Y, top)), text, "right")
            for tick_value, text in labels
        ),
        Stroke(((left, BASELINE_Y), (left, top)), "axis"),
        Label((20, (BASELINE_Y + top) // 2), scale.label, "turned"),
    ]


def _build_y_scale(values: Sequence[float], label: str) -> tuple[ChartScale, int]:
    """Return a vertical scale for `values`, and the left margin that its labels need."""
    is_integral = all(value == int(value) for value in values)
    scale = ChartScale.from_values(
        [0, *values], round_step(max(*values, 0.01), 18, is_integral), label
    )
    return scale, 65 + DIGIT_WIDTH * len(format_tick(scale.high, scale.step))


def binned(values: Sequence[float], width: float) -> tuple[ChartScale, list[int]]:
    """Return the scale and the counts of left-closed bins of `width`."""
    counts_by_bin = Counter(floor(value / width + 1e-9) for value in values)
    if max(counts_by_bin) - min(counts_by_bin) > MAX_BIN_COUNT:
        raise ProbgenError(
            "a plot may have {max_bin_count} bins or places. Make them wider.",
            ErrorCode.LIMIT_EXCEEDED,
            max_bin_count=MAX_BIN_COUNT,
        )
    first, last = min(counts_by_bin), max(counts_by_bin)
    return ChartScale(first * width, (last + 1) * width, width), [
        counts_by_bin[bin_index] for bin_index in range(first, last + 1)
    ]


def histogram(
    values: Sequence[float], width: float, label: str, *, is_blank: bool = False
) -> Figure:
    """Return a histogram of `values` with bins of `width`, or only its axes if `is_blank`."""
    bins, counts = binned(values, width)
    y_scale, left = _build_y_scale(counts, "Frequency")
    right, top = 1000, 560
    elements = [
        *_render_y_axis(y_scale, left, right, top),
        *_render_x_axis(ChartScale(bins.low, bins.high, width, label), left, right),
    ]
    if is_blank:
        return Figure(right + 50, top + 40, f"Blank axes for {label}.", tuple(elements))
    for edges, bin_count in zip(pairwise(bins.gridlines), counts, strict=True):
        start, end = (bins.to_coordinate(edge, left, right) for edge in edges)
        height = y_scale.to_coordinate(bin_count, BASELINE_Y, top)
        if bin_count:
            elements += _render_rectangle(start, BASELINE_Y, end, height, "light")
        if y_scale.step > 1:  # the grid no longer gives every count
            elements.append(Label(((start + end) // 2, height + 18), str(bin_count)))
    first, step = format_tick(bins.low, width), format_tick(width, width)
    alt = (
        f"Histogram of {label}. Its bars start at {first}, are {step} wide, and have heights "
        f"{', '.join(map(str, counts))}."
    )
    return Figure(right + 50, top + 40, alt, _clip_gridlines(elements))


def bar_chart(
    names: Sequence[str], heights: Sequence[float], label: str, up_label: str = "Count"
) -> Figure:
    """Return a bar chart with one bar of `heights` for each category in `names`."""
    y_scale, left = _build_y_scale(heights, up_label)
    category_width = min(max(DIGIT_WIDTH * max(map(len, names)) + 10, 130), 1500 // len(names))
    right, top = left + category_width * len(names), 500
    elements = [
        *_render_y_axis(y_scale, left, right, top),
        Stroke(((left, BASELINE_Y), (right, BASELINE_Y)), "axis"),
    ]
    for index, (name, height) in enumerate(zip(names, heights, strict=True)):
        middle = left + category_width * index + category_width // 2
        elements += _render_rectangle(
            middle - category_width // 3,
            BASELINE_Y,
            middle + category_width // 3,
            y_scale.to_coordinate(height, BASELINE_Y, top),
            "light",
        )
        elements.append(Label((middle, BASELINE_Y - 28), truncate_label(name, category_width)))
    elements.append(Label(((left + right) // 2, 20), truncate_label(label, right - left)))
    bars = "; ".join(f"{name}, {height:g}" for name, height in zip(names, heights, strict=True))
    return Figure(right + 20, top + 20, f"Bar chart of {label}: {bars}.", _clip_gridlines(elements))


def segmented_bars(
    rows: Mapping[str, Sequence[float]], names: Sequence[str], *, is_blank: bool = False
) -> Figure:
    """Return a 100% stacked bar for each of `rows`, or only the axes if `is_blank`.

    Each segment that is wide enough is labelled with its name and percentage.
    """
    left, top = 30 + DIGIT_WIDTH * min(max(map(len, rows)), 16), BASELINE_Y + 110 * len(rows) + 10
    scale, right = ChartScale(0, 100, 10, "Percent"), left + 1000
    elements = _render_x_axis(scale, left, right, top if is_blank else 0)
    for index, (row, counts) in enumerate(rows.items()):
        y, cumulative_percent = top - 60 - 110 * index, 0.0
        elements.append(Label((left - 15, y), truncate_label(row, 220), "right"))
        for name, segment_count, shade in zip(names, counts, cycle(SHADES)):
            if segment_count and not is_blank:
                percent = 100 * segment_count / sum(counts)
                start, end = (
                    scale.to_coordinate(edge, left, right)
                    for edge in (cumulative_percent, cumulative_percent + percent)
                )
                elements += _render_rectangle(start, y - 40, end, y + 40, shade)
                for y_offset, text in ((17, name), (-17, f"{floor(percent + 0.5)}%")):
                    if end - start >= MIN_LABELLED_SEGMENT_WIDTH:
                        position = (start + end) // 2, y + y_offset
                        elements.append(Label(position, truncate_label(text, end - start)))
                cumulative_percent += percent
    kind = "Blank axes for a segmented bar chart" if is_blank else "Segmented bar chart"
    return Figure(right + 40, top + 10, f"{kind} of {', '.join(rows)}.", tuple(elements))


def dotplot(values: Sequence[float], step: float, label: str) -> Figure:
    """Return a dotplot of `values`, each rounded to a multiple of `step`."""
    bins, counts = binned([value + step / 2 for value in values], step)
    scale = ChartScale(bins.low - step, bins.high, step, label)
    left, right = 50, 50 + min(max(60 * len(counts), 600), 1400)
    dot_spacing = min(DOT_SPACING, 500 / max(counts))
    points = tuple(
        (scale.to_coordinate(value, left, right), round(BASELINE_Y + 16 + dot_spacing * level))
        for value, dot_count in zip(bins.gridlines, counts, strict=False)
        for level in range(dot_count)
    )
    stacks = (
        f"{dot_count} at {format_tick(bin_value, step)}"
        for bin_value, dot_count in zip(bins.gridlines, counts, strict=False)
        if dot_count
    )
    elements = (*_render_x_axis(scale, left, right), Dots(points))
    return Figure(
        right + 50,
        max(y for _, y in points) + 25,
        f"Dotplot of {label}: {', '.join(stacks)}.",
        elements,
    )


def stem_width(values: Sequence[float], leaf_unit: float) -> int:
    """Return the leaf digits per stem: 10, or 5 if there are too few stems to show a shape."""
    low, high = (round(end / leaf_unit) // 10 for end in (min(values), max(values)))
    return 10 if high - low >= MIN_UNSPLIT_STEM_RANGE else 5


def stemplot(values: Sequence[float], leaf_unit: float, label: str) -> Listing:
    """Return a stem-and-leaf plot of `values`. `leaf_unit` must be a power of ten."""
    units, stem_span = (
        sorted(round(value / leaf_unit) for value in values),
        stem_width(values, leaf_unit),
    )
    stem_indexes = range(units[0] // stem_span, units[-1] // stem_span + 1)
    rows = [
        [unit % 10 for unit in units if unit // stem_span == stem_index]
        for stem_index in stem_indexes[:MAX_STEM_COUNT]
    ]
    if units[0] < 0 or len(stem_indexes) > MAX_STEM_COUNT or max(map(len, rows)) > MAX_LEAF_COUNT:
        raise ProbgenError(
            "a stemplot needs numbers from 0 up, on at most {max_stem_count} stems of "
            "{max_leaf_count} leaves. Use a histogram.",
            ErrorCode.LIMIT_EXCEEDED,
            max_stem_count=MAX_STEM_COUNT,
            max_leaf_count=MAX_LEAF_COUNT,
        )
    width = len(str(units[-1] // 10))
    lines = [
        f"{stem_index * stem_span // 10:>{width}} | {' '.join(map(str, row))}"
        for stem_index, row in zip(stem_indexes, rows, strict=True)
    ]
    example = units[1]  # not an extreme or the median, which a part may ask for
    key = (
        f"Key: {example // 10} | {example % 10} means {format_tick(example * leaf_unit, leaf_unit)}"
    )
    return Listing((label, "", *lines, "", key))


class BoxplotSummary(Struct, frozen=True):
    """The five-number summary and the outliers of one boxplot."""

    name: str
    five_numbers: Sequence[float]
    """The whisker ends, the quartiles and the median, in ascending order."""
    outliers: Sequence[float] = ()


def boxplots(
    boxes: Sequence[BoxplotSummary], scale: ChartScale, *, is_blank: bool = False
) -> Figure:
    """Return parallel horizontal boxplots on `scale`, or only the axis if `is_blank`."""
    left = 40 + DIGIT_WIDTH * min(max(len(box.name) for box in boxes), 16)
    right, top = left + 1250, BASELINE_Y + 120 * len(boxes) + 20
    elements = _render_x_axis(scale, left, right, top)
    for index, box in enumerate(boxes):
        y = top - 70 - 120 * index
        if box.name:
            elements.append(Label((left - 15, y), truncate_label(box.name, 220), "right"))
        if not is_blank:
            elements += _render_box(box, scale, left, right, y)
    if is_blank:
        alt = f"A blank axis for {scale.label}."
    else:
        subject = f"Boxplots of {scale.label}" if scale.label else "Boxplots"
        alt = f"{subject}, with marks at: {'; '.join(map(_describe_box, boxes))}."
    return Figure(right + 50, top + 10, alt, _clip_gridlines(elements))


def _render_box(
    box: BoxplotSummary, scale: ChartScale, left: int, right: int, y: int
) -> list[FigureElement]:
    low, q1, median, q3, high = (
        scale.to_coordinate(value, left, right) for value in box.five_numbers
    )
    lines = [((low, y), (q1, y)), ((q3, y), (high, y))]
    lines += [((x, y - 18), (x, y + 18)) for x in (low, high)]
    # The median line is thick, to distinguish it from a gridline.
    lines += [((x, y - 32), (x, y + 32)) for x in (q1, median - 2, median, median + 2, q3)]
    outlier_points = tuple(
        (scale.to_coordinate(value, left, right), y) for value in sorted({*box.outliers})
    )
    elements: list[FigureElement] = [
        *_render_rectangle(q1, y - 32, q3, y + 32, "light"),
        *(Stroke(line, "line") for line in lines),
    ]
    if outlier_points:
        elements.append(Dots(outlier_points))
    return elements


def _describe_box(box: BoxplotSummary) -> str:
    descriptions = [f"{value:g}" for value in box.five_numbers] + [
        f"a dot at {value:g}" for value in box.outliers
    ]
    return f"{box.name} {', '.join(descriptions)}".strip()


def tree(
    first_stage: Sequence[tuple[str, str]], second_stage: Sequence[Sequence[tuple[str, str]]]
) -> Figure:
    """Return a two-stage probability tree. A branch is (outcome, probability), as text.

    `second_stage` has the child branches of each branch in `first_stage`.
    """
    leaf_count = sum(map(len, second_stage))
    elements, height, row = list[FigureElement](), 100 * leaf_count + 20, 0
    label_width = 40 + DIGIT_WIDTH * min(max(len(name) for name, _ in first_stage), 14)

    def add_branch(start: Point, end: Point, name: str, probability: str) -> None:
        middle = (
            (start[0] + end[0]) // 2,
            (start[1] + end[1]) // 2 + (32 if end[1] >= start[1] else -32),
        )
        elements.extend([Stroke((start, end), "axis"), Label((end[0] + 15, end[1]), name, "left")])
        if probability:
            elements.append(Label((middle[0] - 15, middle[1]), probability))

    for (name, probability), children in zip(first_stage, second_stage, strict=True):
        ends = [height - 60 - 100 * (row + index) for index in range(len(children))]
        node_y, row = sum(ends) // len(ends), row + len(children)
        add_branch((20, height // 2), (320, node_y), truncate_label(name, label_width), probability)
        for end, (child_name, child_probability) in zip(ends, children, strict=True):
            add_branch(
                (320 + label_width, node_y),
                (640 + label_width, end),
                truncate_label(child_name, 330),
                child_probability,
            )
    paths = (
        f"{name} {probability}, then {' or '.join(' '.join(child) for child in children)}"
        for (name, probability), children in zip(first_stage, second_stage, strict=True)
    )
    return Figure(1000 + label_width, height, f"Tree diagram: {'; '.join(paths)}.", tuple(elements))


def normal_curve(
    mean: float,
    sd: float,
    shaded: Sequence[tuple[float, float]],
    labels: Sequence[tuple[float, str]],
    title: str = "",
) -> Figure:
    """Return a normal density with the intervals in `shaded` hatched.

    An interval may be unbounded. `labels` are (value, text) pairs for the axis.
    """
    left, right, max_z = 20, 680, 3.4
    base = 106 if title else 76

    def compute_curve_point(z: float) -> Point:
        x = left + (min(max(z, -max_z), max_z) + max_z) / (2 * max_z) * (right - left)
        return round(x), round(base + 190 * exp(-min(z * z, max_z**2) / 2))

    elements: list[FigureElement] = [
        Stroke(tuple(compute_curve_point(max_z * index / 20) for index in range(-20, 21)), "line")
    ]
    elements.append(Stroke(((left, base), (right, base)), "axis"))
    for span in shaded:
        low, high = (min(max((end - mean) / sd, -max_z), max_z) for end in span)
        hatch_count = max(round((high - low) * 10), 1)
        tops = (
            compute_curve_point(low + (high - low) * index / hatch_count)
            for index in range(hatch_count + 1)
        )
        elements += [Stroke(((x, base), (x, y)), "axis") for x, y in tops]
    rows: list[list[tuple[int, int]]] = [[], []]
    for value, text in labels:
        x, half_width = (
            compute_curve_point((value - mean) / sd)[0],
            DIGIT_WIDTH * len(text) // 2 + 6,
        )
        # An overlapping label moves down one row, and one at the same x is skipped.
        for placed_labels, y_offset in zip(rows, (0, 30), strict=True):
            if any(x == other_x for other_x, _ in placed_labels):
                break
            if all(
                abs(x - other_x) > half_width + other_half_width
                for other_x, other_half_width in placed_labels
            ):
                placed_labels.append((x, half_width))
                elements.append(Stroke(((x, base - TICK_LENGTH), (x, base)), "axis"))
                elements.append(Label((x, base - 30 - y_offset), text))
                break
    if title:
        title_offset = 90 if rows[1] else 66
        elements.append(Label(((left + right) // 2, base - title_offset), title))
    return Figure(
        right + 20,
        base + 205,
        "A normal density, with the area in question shaded.",
        tuple(elements),
    )
