"""Reads rows of bubbles, with a warning unless each mark is a plain fill."""

from collections.abc import Sequence
from enum import Enum, auto
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from probgen.answer_kinds.base import OptionKind
from probgen.model.scans import (
    BLANK,
    BLANK_ROW,
    BOX_NOT_FOUND,
    CROSSED_OUT,
    ERASED,
    MULTIPLE_SELECTED,
    NOT_FILLED,
    UNRECOGNIZED_TEXT,
    OcrResult,
)
from probgen.scans.contrast import PageContrast, compute_darkness
from probgen.scans.page_images import GreyImage
from probgen.scans.registration import AreaCropper, SheetArea

RADIUS = 20
"""The radius in pixels at which a bubble is sampled: 10 pixels per mm at default size."""
PIXELS_PER_MM = 10
HALF_SIDE = 2 * RADIUS
MAX_OFFSET = 14
MIN_FILL_FRACTION, MAX_FILL_FRACTION = 0.33, 1.75
"""The area of the solid ink, as a fraction of the bubble's."""
MAX_SPILL_FRACTION = 0.025
"""The area of solid ink well outside the outline, as a fraction of the bubble's."""
MAX_OVERSHOOT_FRACTION = 0.035
"""The area of dark ink outside opposite sides of the outline, as such a fraction."""
MIN_MARK_FRACTION, MIN_RING_FRACTION = 0.05, 0.4
SHORT_SPIKE, LONG_SPIKE = 4.5, 6.5
"""In pixels: two short strokes or one long one that protrude from a fill cancel it."""
MIN_LINE_REACH, MAX_LINE_OFFSET, MIN_LINE_END = 27, 7, 2
"""In pixels: a cancelling line's half length, offset from the centre, and visible end."""
STRIKE_LENGTH_MM, STRIKE_SLOPES = 10, (-0.18, -0.12, -0.06, 0, 0.06, 0.12, 0.18)

_Y, _X = np.mgrid[-HALF_SIDE : HALF_SIDE + 1, -HALF_SIDE : HALF_SIDE + 1]
# The option's letter is printed to the right, and the prompt or a bubble above and below.
_IS_CLEAR_OF_PRINT = (_X < 1.5 * RADIUS) & (np.abs(_Y) < 1.45 * RADIUS)
_WARNINGS_BY_PRIORITY = (MULTIPLE_SELECTED, CROSSED_OUT, ERASED, NOT_FILLED, BLANK_ROW)


class _BubbleShape(NamedTuple):
    """The geometry of a circle or a square, in an image that is centred on it."""

    distance: np.ndarray
    """Each pixel's distance from the centre, in a norm in which the outline is at `RADIUS`."""
    area: float
    is_square: bool
    polar_maps: tuple[np.ndarray, np.ndarray]
    """The x and y of each distance, with a row for each 5 degrees clockwise from the right."""
    outline_kernel: np.ndarray
    """A kernel that responds to a dark outline with blank paper just outside it."""

    def to_polar(self, image: GreyImage) -> GreyImage:
        """Return `image` with a row for each direction and a column for each distance."""
        return np.asarray(cv2.remap(image, *self.polar_maps, cv2.INTER_NEAREST), np.uint8)


@cache
def _make_bubble_shape(is_square: bool) -> _BubbleShape:
    def compute_norm(x: np.ndarray, y: np.ndarray) -> np.ndarray:
        return np.asarray(np.maximum(np.abs(x), np.abs(y)) if is_square else np.hypot(x, y))

    angles = np.radians(np.arange(0, 360, 5))[:, None]
    steps = np.arange(HALF_SIDE) / compute_norm(np.cos(angles), np.sin(angles))
    x_map, y_map = (
        (HALF_SIDE + steps * function(angles)).astype(np.float32) for function in (np.cos, np.sin)
    )
    distance = compute_norm(_X, _Y)
    near = distance[15:-15, 15:-15]
    ring, outside = np.abs(near - RADIUS) < 2, np.abs(near - RADIUS - 4.5) < 0.7
    kernel = np.asarray(ring / ring.sum() - 0.5 * outside / outside.sum(), np.float32)
    area = (4 if is_square else np.pi) * RADIUS**2
    return _BubbleShape(distance, area, is_square, (x_map, y_map), kernel)


class BubbleState(Enum):
    """The classification of the ink in one bubble."""

    EMPTY = auto()
    FILLED = auto()
    CANCELLED = auto()
    """Filled, with strokes through it."""
    MARKED = auto()
    """Ticked, crossed, circled or partly filled."""
    FAINT = auto()


@cache
def _make_disc_kernel(diameter: int) -> GreyImage:
    return np.asarray(cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (diameter, diameter)), np.uint8)


def _crop_centred_bubble(
    bubble: SheetArea, shape: _BubbleShape, crop: AreaCropper, contrast: PageContrast
) -> GreyImage | None:
    """Return the darkness image centred on `bubble`, or None if its outline is not found."""
    left, top, size, _ = bubble
    image = crop((left - size, top - size, 3 * size, 3 * size), 2 * RADIUS / size)
    darkness, centre = compute_darkness(image, PIXELS_PER_MM), 3 * RADIUS
    # Clipped, so that a dark pen does not outweigh a pale outline.
    clipped = np.minimum(darkness, np.float32(2.5 * contrast.outline_threshold))
    scores = cv2.filter2D(clipped, -1, shape.outline_kernel)
    search = slice(centre - MAX_OFFSET, centre + MAX_OFFSET + 1)
    window = scores[search, search]
    y, x = np.add(np.unravel_index(window.argmax(), window.shape), search.start)
    centred = darkness[y - HALF_SIDE : y + HALF_SIDE + 1, x - HALF_SIDE : x + HALF_SIDE + 1]
    outline = shape.to_polar(centred)[:, RADIUS - 3 : RADIUS + 4] > contrast.outline_threshold
    return centred if outline.any(axis=1).mean() >= 0.7 else None


def _classify_bubble(
    darkness: GreyImage, shape: _BubbleShape, contrast: PageContrast
) -> BubbleState:
    is_faint = darkness > contrast.faint_threshold
    interior = shape.distance < 0.7 * RADIUS
    if is_faint[interior].mean() < MIN_MARK_FRACTION:
        # Nothing is printed to the left of a bubble, so ink all along that side is a circle.
        is_circled = shape.to_polar(is_faint.view(np.uint8))[28:45, RADIUS + 5 :].any(axis=1).mean()
        return BubbleState.MARKED if is_circled > MIN_RING_FRACTION else BubbleState.EMPTY
    peak = float(np.percentile(darkness[interior], 90))
    if peak < contrast.erased_threshold:
        return BubbleState.FAINT
    # Closing bridges the gaps of hatching, and opening then removes every single stroke.
    closed = cv2.morphologyEx(darkness, cv2.MORPH_CLOSE, _make_disc_kernel(5))
    solid = cv2.morphologyEx(closed, cv2.MORPH_OPEN, _make_disc_kernel(15))
    is_solid = (solid > max(0.4 * peak, contrast.faint_threshold)) & (shape.distance < 1.7 * RADIUS)
    if is_solid[shape.distance < RADIUS].mean() < MIN_FILL_FRACTION:
        is_overwritten = (solid[interior] > 1.5 * contrast.faint_threshold).mean() > 0.8
        return BubbleState.CANCELLED if is_overwritten else BubbleState.MARKED
    area_fraction = is_solid.sum() / shape.area
    spill_fraction = is_solid[shape.distance > 1.4 * RADIUS].sum() / shape.area
    is_too_large = area_fraction > MAX_FILL_FRACTION or spill_fraction > MAX_SPILL_FRACTION
    is_too_large |= _measure_overshoot(darkness > 0.5 * peak, shape) > MAX_OVERSHOOT_FRACTION
    core = cv2.erode(is_solid.view(np.uint8), _make_disc_kernel(7)).view(bool) & interior
    has_darker_strokes = core.any() and (
        np.percentile(closed[core], 92) - np.percentile(closed[core], 25)
        > 0.27 * contrast.max_darkness
    )
    if (
        is_too_large
        or has_darker_strokes
        or _has_protruding_strokes(darkness, is_solid, shape, contrast)
    ):
        return BubbleState.CANCELLED
    if shape.is_square and _has_line_through_square(darkness, is_solid, shape, contrast):
        return BubbleState.CANCELLED
    return BubbleState.FILLED


def _has_line_through_square(
    darkness: GreyImage, is_solid: np.ndarray, shape: _BubbleShape, contrast: PageContrast
) -> bool:
    """Return whether a straight stroke leaves the fill on opposite sides.

    A diagonal stroke may end in the square's corners, so it need not protrude from the outline.
    """
    is_body = cv2.dilate(is_solid.view(np.uint8), _make_disc_kernel(5)).view(bool)
    is_ink = darkness > contrast.faint_threshold
    is_stroke = is_ink & ~is_body & (np.abs(shape.distance - RADIUS + 0.5) > 4) & _IS_CLEAR_OF_PRINT
    along = np.arange(-HALF_SIDE, HALF_SIDE + 1)
    is_within_reach = np.abs(along) <= MIN_LINE_REACH
    for angle in range(0, 180, 4):
        rotation = cv2.getRotationMatrix2D((HALF_SIDE, HALF_SIDE), angle, 1)
        ink, strokes = (
            cv2.warpAffine(mask.view(np.uint8), rotation, mask.shape, flags=cv2.INTER_NEAREST)[
                HALF_SIDE - MAX_LINE_OFFSET : HALF_SIDE + MAX_LINE_OFFSET + 1
            ]
            for mask in (is_ink, is_stroke)
        )
        end_lengths = np.minimum(strokes[:, along < 0].sum(1), strokes[:, along > 0].sum(1))
        if (ink[:, is_within_reach].all(axis=1) & (end_lengths >= MIN_LINE_END)).any():
            return True
    return False


def _measure_overshoot(is_ink: np.ndarray, shape: _BubbleShape) -> float:
    """Return the area of ink outside opposite sides of the outline, relative to the bubble's.

    An off-centre fill overshoots on one side only, so it scores lower than a crossed-out fill.
    """
    is_outside = is_ink & _IS_CLEAR_OF_PRINT & (shape.distance > RADIUS + 3)
    directions = (_X + 1j * _Y)[is_outside] / np.hypot(_X, _Y)[is_outside]
    return float((directions.size - abs(directions.sum())) / shape.area)


def _has_protruding_strokes(
    darkness: GreyImage, is_solid: np.ndarray, shape: _BubbleShape, contrast: PageContrast
) -> bool:
    """Return whether strokes protrude from the filled area and the bubble's outline."""
    body = cv2.dilate(is_solid.view(np.uint8), _make_disc_kernel(5)).view(bool) | (
        shape.distance < RADIUS + 3
    )
    distance = cv2.distanceTransform((~body).view(np.uint8), cv2.DIST_L2, 5)
    strokes = (darkness > contrast.faint_threshold) & ~body & _IS_CLEAR_OF_PRINT
    component_count, labels = cv2.connectedComponents(strokes.view(np.uint8))
    lengths = [
        distances.max()
        for distances in (distance[labels == label] for label in range(1, component_count))
        if distances.min() < 1.5
    ]
    return (
        sum(length > SHORT_SPIKE for length in lengths) > 1 or max(lengths, default=0) > LONG_SPIKE
    )


def has_strikethrough(
    bubbles: Sequence[SheetArea], right_edge: float, crop: AreaCropper, contrast: PageContrast
) -> bool:
    """Return whether a line that is longer than any printed stroke crosses an option."""
    size = bubbles[0][2]
    left, top = min(bubble[0] for bubble in bubbles) + size, min(bubble[1] for bubble in bubbles)
    right = min(max(bubble[0] for bubble in bubbles) + 12 * size, right_edge)
    area = left, top, right - left, max(bubble[1] for bubble in bubbles) + size - top
    pixels_per_mm = 8
    darkness = 255 - crop(area, pixels_per_mm * 4 / size)
    ink = (darkness > contrast.paper_darkness + 0.26 * contrast.print_darkness).view(np.uint8)
    height, width = ink.shape
    line = np.ones((1, STRIKE_LENGTH_MM * pixels_per_mm), np.uint8)
    for slope in STRIKE_SLOPES:
        shear = np.array([(1, 0, 0), (slope, 1, max(-slope * width, 0))], float)
        sheared_size = width, height + round(abs(slope) * width)
        sheared = cv2.warpAffine(ink, shear, sheared_size, flags=cv2.INTER_NEAREST)
        if cv2.erode(cv2.dilate(sheared, np.ones((2, 1))), line, borderValue=(0,)).any():
            return True
    return False


def _interpret_row(
    states: Sequence[BubbleState], allows_several: bool
) -> tuple[tuple[int, ...], str]:
    """Return the indexes of the selected bubbles of one row, and a warning or ""."""
    selected = tuple(
        index
        for index, state in enumerate(states)
        if state in (BubbleState.FILLED, BubbleState.MARKED)
    )
    if len(selected) > 1 and not allows_several:
        return (), MULTIPLE_SELECTED
    # Beside a filled bubble, a cross is more likely a cancellation than a selection.
    if BubbleState.CANCELLED in states or {BubbleState.FILLED, BubbleState.MARKED} <= {*states}:
        return selected, CROSSED_OUT
    if BubbleState.FAINT in states:
        return selected, ERASED
    if BubbleState.MARKED in states:
        return selected, NOT_FILLED
    return selected, "" if selected else BLANK_ROW


def read_selection(
    bubbles: Sequence[SheetArea],
    kind: OptionKind,
    row_count: int,
    crop: AreaCropper,
    contrast: PageContrast,
) -> OcrResult:
    """Return the most likely selection, with a warning unless every row is plainly filled.

    `bubbles` holds `row_count` rows of equal length, one after another.
    """
    shape = _make_bubble_shape(is_square=kind.allows_several)
    images = [_crop_centred_bubble(bubble, shape, crop, contrast) for bubble in bubbles]
    states = [_classify_bubble(image, shape, contrast) for image in images if image is not None]
    if len(states) < len(bubbles):
        return OcrResult(UNRECOGNIZED_TEXT, BOX_NOT_FOUND)
    if all(state is BubbleState.EMPTY for state in states):
        return OcrResult(*BLANK)
    option_count = len(states) // row_count
    rows = [
        _interpret_row(states[start : start + option_count], kind.allows_several)
        for start in range(0, len(states), option_count)
    ]
    warnings = {warning for _, warning in rows}
    return OcrResult(
        kind.format_selection(tuple(selected for selected, _ in rows)) or UNRECOGNIZED_TEXT,
        next((warning for warning in _WARNINGS_BY_PRIORITY if warning in warnings), ""),
    )
