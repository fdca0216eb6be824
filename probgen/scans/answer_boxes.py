"""Reads the handwritten number or words in an answer box, with a warning if it is unreliable."""

import re
from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

from probgen.model.scans import (
    BLANK,
    BOX_NOT_FOUND,
    CROSSED_OUT,
    ERASED,
    FAINT_MARK,
    OVERFLOW,
    UNCLEAR,
    UNRECOGNIZED_TEXT,
    OcrResult,
)
from probgen.scans.contrast import PageContrast, compute_darkness
from probgen.scans.handwriting import recognise_number, recognise_words
from probgen.scans.noise_filter import MIN_INK_AREA_MM2, compute_ink_mask
from probgen.scans.page_images import GreyImage
from probgen.scans.registration import AreaCropper, SheetArea

PIXELS_PER_MM, BOX_HEIGHT_MM = 10, 8
"""Every box is resampled as if it had this height, including one in large print."""
MAX_BOX_OFFSET, OUTLINE_WIDTH = 18, 5
"""In pixels: a box's maximum offset from its position, and its outline's inward width."""
SIDE_STRIP_WIDTH, PRINT_FREE_WIDTH = 70, 11
"""In pixels: the width searched beside a box, and the portion of it without print."""
MIN_CONFIDENCE, RETRY_CONFIDENCE = 0.9, 0.6
"""A MIN_CONFIDENCE of 0.8 credits 5 of 6,720 simulated wrong numbers."""
NUMBER_PATTERN = re.compile(r"-?(\d+|\d*\.\d+)")
MAX_COMPONENT_ASPECT = 1.45
"""A component's width relative to the writing's height; a wider one is a strikethrough."""
INK_FRACTION, CORE_FRACTION = 0.34, 0.5
"""Fractions of peak darkness: the thresholds for recognised ink and for stroke cores."""
MIN_STROKE_LENGTH, MIN_STROKE_AREA, MIN_POINT_AREA = 9, 22, 10
"""The minimum sizes of a lighter mark, in pixels."""
MAX_LETTER_GROUP_WIDTH = 55
"""In pixels: a connected group of letters up to this width is never a strikethrough."""


class _BoxInk(NamedTuple):
    """The writing in one answer box."""

    contents: GreyImage
    darkness: GreyImage
    peak: float
    """The darkness of the writing."""
    mask: GreyImage
    has_overflow: bool

    @property
    def component_stats(self) -> np.ndarray:
        """The left, top, width, height and area of each connected stroke."""
        return np.asarray(cv2.connectedComponentsWithStats(self.mask)[2][1:])


def _crop_box(
    box: SheetArea, crop: AreaCropper, contrast: PageContrast
) -> tuple[GreyImage, GreyImage, GreyImage] | None:
    """Return the images of the interior and both sides of `box`, or None if it is not found."""
    left, top, width, height = box
    pixels_per_mm = PIXELS_PER_MM * BOX_HEIGHT_MM / height
    x_margin = (MAX_BOX_OFFSET + OUTLINE_WIDTH + SIDE_STRIP_WIDTH) / pixels_per_mm
    y_margin = (MAX_BOX_OFFSET + OUTLINE_WIDTH) / pixels_per_mm
    padded_image = crop(
        (left - x_margin, top - y_margin, width + 2 * x_margin, height + 2 * y_margin),
        pixels_per_mm,
    )
    box_image = padded_image[:, SIDE_STRIP_WIDTH:-SIDE_STRIP_WIDTH]
    darkness = compute_darkness(box_image, PIXELS_PER_MM)
    pixel_width, pixel_height = round(width * pixels_per_mm), PIXELS_PER_MM * BOX_HEIGHT_MM
    outline = np.zeros((pixel_height + 1, pixel_width + 1), np.float32)
    cv2.rectangle(outline, (0, 0), (pixel_width, pixel_height), (1,))
    # Clipped, so that a dark pen does not outweigh a pale outline.
    clipped = np.minimum(darkness, np.float32(0.7 * contrast.print_darkness))
    scores = cv2.matchTemplate(
        clipped[OUTLINE_WIDTH:-OUTLINE_WIDTH, OUTLINE_WIDTH:-OUTLINE_WIDTH], outline, cv2.TM_CCORR
    )
    x, y = np.add(cv2.minMaxLoc(scores)[3], OUTLINE_WIDTH)
    ink = (darkness > contrast.outline_threshold).view(np.uint8)
    dilated = cv2.dilate(ink, np.ones((5, 5)))[y : y + pixel_height + 1, x : x + pixel_width + 1]
    if min(edge.mean() for edge in (dilated[0], dilated[-1], dilated[:, 0], dilated[:, -1])) < 0.6:
        return None
    contents = box_image[
        y + OUTLINE_WIDTH : y + pixel_height - OUTLINE_WIDTH,
        x + OUTLINE_WIDTH : x + pixel_width - OUTLINE_WIDTH,
    ]
    box_rows = padded_image[y + 2 * OUTLINE_WIDTH : y + pixel_height - 2 * OUTLINE_WIDTH]
    return (
        contents,
        box_rows[:, x : x + SIDE_STRIP_WIDTH - OUTLINE_WIDTH],
        box_rows[:, SIDE_STRIP_WIDTH + x + pixel_width + OUTLINE_WIDTH :],
    )


def _compute_mark_mask(image: GreyImage, threshold: float, min_area: float) -> GreyImage:
    """Return a mask of the components darker than `threshold` with at least `min_area` mm²."""
    return compute_ink_mask(
        255 - compute_darkness(image, PIXELS_PER_MM),
        PIXELS_PER_MM,
        round(255 - threshold),
        min_area,
    )


def _has_overflow(
    ink: GreyImage, left_strip: GreyImage, right_strip: GreyImage, contrast: PageContrast
) -> bool:
    """Return whether a sign or digit is outside the box, or crosses its left or right edge."""
    if ink[2:-2, :2].sum() > 3 or ink[2:-2, -2:].sum() > 3:
        return True
    left = _compute_mark_mask(left_strip, contrast.faint_threshold, 0.35)
    right = _compute_mark_mask(
        right_strip[:, : 2 * PRINT_FREE_WIDTH], contrast.faint_threshold, 0.5
    )
    if left[:, -PRINT_FREE_WIDTH:].any() or right.any():
        return True
    # The prompt may extend almost to the box, so only a dash counts at a greater distance.
    start, _, width, height, _ = cv2.connectedComponentsWithStats(left)[2][1:].T
    is_last = start + width >= max(start, default=0)
    return bool(((width > 2.2 * height) & (width > PIXELS_PER_MM) & is_last).any())


def _has_faint_stroke(ink: _BoxInk, may_lack_point: bool, contrast: PageContrast) -> bool:
    """Return whether the box has a stroke that is too light to have been recognised."""
    darkness = ink.darkness
    core = (darkness > CORE_FRACTION * ink.peak).view(np.uint8)
    halo = cv2.dilate(core, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (7, 7)))
    lighter = ((darkness > contrast.faint_threshold) & (halo == 0)).view(np.uint8)
    lighter[:2] = lighter[-2:] = lighter[:, :2] = lighter[:, -2:] = 0
    left, top, width, height, area = cv2.connectedComponentsWithStats(lighter)[2][1:].T
    if ((np.maximum(width, height) >= MIN_STROKE_LENGTH) & (area >= MIN_STROKE_AREA)).any():
        return True
    # Dust is as small as a decimal point, so a dot counts only where a point could be.
    x, y, text_width, text_height = cv2.boundingRect(
        compute_ink_mask(255 - core * 255, PIXELS_PER_MM, min_area=0.4)
    )
    is_point = (left > x - 2.5 * PIXELS_PER_MM) & (left < x + text_width) & (area >= MIN_POINT_AREA)
    is_point &= (top + height > y + 0.6 * text_height) & (top < y + 1.2 * text_height)
    return may_lack_point and bool(is_point.any())


def _find_ink_inconsistency(stats: np.ndarray, text: str) -> str:
    """Return a warning, or "", if the ink contradicts `text`; OCR ignores strikethroughs."""
    left, top, width, height, area = stats.T
    max_height = height.max()
    is_digit = height > 0.55 * max_height
    if (width[is_digit] > MAX_COMPONENT_ASPECT * max_height).any() or (
        width > 2 * max_height
    ).any():
        return CROSSED_OUT
    if len(text) == 1 and (width > max_height).any():  # a line through one digit is short
        return CROSSED_OUT
    if (area > 0.72 * width * height)[is_digit & (width > 0.5 * max_height)].any():
        return CROSSED_OUT
    # Strokes of one digit overlap from side to side, and digits that touch are wide.
    spans: list[list[int]] = []
    for start, end in sorted(zip(left[is_digit], (left + width)[is_digit], strict=True)):
        if spans and start < spans[-1][1] - 0.4 * min(end - start, spans[-1][1] - spans[-1][0]):
            spans[-1][1] = max(spans[-1][1], end)
        else:
            spans.append([start, end])
    max_digit_count = sum(1 + (end - start > 0.9 * max_height) for start, end in spans)
    is_dash = ~is_digit & (width > 1.8 * height) & (width > 0.25 * max_height)
    has_minus = (is_dash & (left + width <= spans[0][0] + 3)).any()
    if not len(spans) <= sum(
        map(str.isdigit, text)
    ) <= max_digit_count or has_minus != text.startswith("-"):
        return "not all of it could be read"
    if (top + height).max() - top.min() > 1.7 * max_height:
        return "it is on two lines"
    return ""


def _extract_ink(box: SheetArea, crop: AreaCropper, contrast: PageContrast) -> _BoxInk | OcrResult:
    """Return the writing in `box`, or the final result if it has none that can be read."""
    if not (cropped := _crop_box(box, crop, contrast)):
        return OcrResult(UNRECOGNIZED_TEXT, BOX_NOT_FOUND)
    contents, left_strip, right_strip = cropped
    marks = _compute_mark_mask(contents[2:-2, 2:-2], contrast.faint_threshold, 0.4)
    if marks.sum() < 0.8 * PIXELS_PER_MM**2:
        return OcrResult(*BLANK)
    darkness = compute_darkness(contents, PIXELS_PER_MM)
    peak = float(np.percentile(darkness[2:-2, 2:-2][marks > 0], 90))
    ink_level = round(255 - max(INK_FRACTION * peak, 1.3 * contrast.faint_threshold))
    ink = compute_ink_mask(
        contents, PIXELS_PER_MM, ink_level, MIN_INK_AREA_MM2 * (BOX_HEIGHT_MM / box[3]) ** 2
    )
    if peak < contrast.erased_threshold or ink.sum() < 0.5 * PIXELS_PER_MM**2:
        return OcrResult(UNRECOGNIZED_TEXT, ERASED)
    has_overflow = _has_overflow(ink, left_strip, right_strip, contrast)
    return _BoxInk(contents, darkness, peak, ink, has_overflow)


def read_number(box: SheetArea, crop: AreaCropper, contrast: PageContrast) -> OcrResult:
    """Return the number in `box`, with a warning if it is blank or unreliable."""
    if isinstance(ink := _extract_ink(box, crop, contrast), OcrResult):
        return ink
    text, confidence = _recognise_ink(ink.contents, ink.mask, recognise_number)
    if not NUMBER_PATTERN.fullmatch(text):
        return OcrResult(
            text if text.strip("-.") else UNRECOGNIZED_TEXT, "it is not plainly a number"
        )
    if ink.has_overflow:
        return OcrResult(text, OVERFLOW)
    if warning := _find_ink_inconsistency(ink.component_stats, text):
        return OcrResult(text, warning)
    if _has_faint_stroke(ink, "." not in text, contrast):
        return OcrResult(text, FAINT_MARK)
    return OcrResult(text, UNCLEAR if confidence < MIN_CONFIDENCE else "")


def read_words(box: SheetArea, crop: AreaCropper, contrast: PageContrast) -> OcrResult:
    """Return the short text in `box`, with a warning if it is blank or unreliable."""
    if isinstance(ink := _extract_ink(box, crop, contrast), OcrResult):
        return ink
    text, confidence = _recognise_ink(ink.contents, ink.mask, recognise_words)
    if not any(map(str.isalnum, text)):
        return OcrResult(UNRECOGNIZED_TEXT, "it is not plainly a word")
    if ink.has_overflow:
        return OcrResult(text, OVERFLOW)
    if _has_struck_letters(ink.component_stats, text):
        return OcrResult(text, CROSSED_OUT)
    if _has_faint_stroke(ink, text.lstrip("-").isdigit(), contrast):
        return OcrResult(text, FAINT_MARK)
    return OcrResult(text, UNCLEAR if confidence < MIN_CONFIDENCE else "")


def _has_struck_letters(stats: np.ndarray, text: str) -> bool:
    """Return whether a stroke joins several letters or blots one. OCR ignores both."""
    left, _, width, height, area = stats.T
    max_height = height.max()
    if (width > max(MAX_COMPONENT_ASPECT * max_height, MAX_LETTER_GROUP_WIDTH)).any():
        return True
    is_joined = width.max() > 0.8 * ((left + width).max() - left.min())
    if is_joined and (len(text) > 1 or width.max() > max_height):
        return True
    is_letter = (height > 0.55 * max_height) & (width > 0.5 * max_height)
    return bool((area > 0.72 * width * height)[is_letter].any())


def _recognise_ink(
    contents: GreyImage, ink: GreyImage, recognise: Callable[[GreyImage], tuple[str, float]]
) -> tuple[str, float]:
    """Return the text and confidence for the pixels of `contents` that are near `ink`."""
    left, top, width, height = cv2.boundingRect(ink)
    dilated = cv2.dilate(ink, np.ones((3, 3)))
    darkest = float(np.percentile(contents[ink > 0], 10))
    clean = np.where(dilated, np.clip((contents - darkest) * 255 / (255 - darkest), 0, 255), 255)
    line, pad = clean[top : top + height, left : left + width].astype(np.uint8), height // 5 + 2
    line = np.pad(line, ((pad, pad), (2 * pad, 2 * pad)), constant_values=255)
    text, confidence = recognise(line)
    if RETRY_CONFIDENCE <= confidence < MIN_CONFIDENCE:
        # The same text, read confidently at a smaller size, confirms the first reading.
        padding = (len(line) // 5,) * 2, (0, 0)
        second_text, second_confidence = recognise(np.pad(line, padding, constant_values=255))
        if second_text == text:
            confidence = max(confidence, second_confidence)
    return text, confidence
