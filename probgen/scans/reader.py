"""Extracts the pages and their OCR results from one scanned image. It is thread-safe."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np

from probgen.answer_kinds.base import Control, OptionKind
from probgen.answer_kinds.registry import find_option_kind, get_answer_kind
from probgen.model.fiducials import (
    MM_PER_POINT,
    PAPER_SIZES,
    TEXT_AREA_WIDTH,
    compute_fiducial_layout,
)
from probgen.model.plain_text import to_plain_text
from probgen.model.record import ExamMetadata, Problem
from probgen.model.scans import (
    BLANK,
    STORED_PIXELS_PER_MM,
    STRAY_MARK,
    STREAKED,
    STREAKED_OR_CORRECTED,
    UNRECOGNIZED_TEXT,
    WRITING_OUTSIDE,
    OcrResult,
    is_possible_correction,
)
from probgen.scans.answer_boxes import read_number, read_words
from probgen.scans.bubbles import has_strikethrough, read_selection
from probgen.scans.contrast import compute_darkness, measure_contrast, restore_contrast
from probgen.scans.noise_filter import is_blank_page
from probgen.scans.orientation import estimate_quarter_turns
from probgen.scans.page_images import GreyImage
from probgen.scans.registration import (
    AreaCropper,
    DetectedBarcode,
    Homography,
    SheetArea,
    crop_area,
    detect_barcodes,
    normalize_illumination,
    register_page,
    transform_points,
)
from probgen.scans.streaks import remove_streaks
from probgen.scans.surroundings import AnswerRegion, MarginaliaDetector

JPEG_QUALITY = 70
MIN_SIDE_PIXELS = 64
MIN_NEIGHBOUR_FRACTION = 0.7
"""Space of this fraction of a page's size, beside the pages that were found, may hold another."""
BUBBLE_MM, BOX_HEIGHT_MM = 4, 8
_IRREGULAR_PRINT_PATTERN = re.compile(
    r"\\(?:[dtc]?frac|[dt]?binom|sqrt|sum|prod|int|q?quad|(?:over|under)line|left|big|begin)|_{3}"
)
SheetFinder = Callable[[str], tuple[ExamMetadata, Sequence[Problem]] | None]


class PageScanResult(NamedTuple):
    """One page of a scan, as a JPEG image with its barcode data and OCR results."""

    image: bytes
    code: str = ""
    page_number: int = 0
    ocr_results: dict[str, OcrResult] | None = None
    """The results by part label, or None unless the image is aligned and to scale."""


def read_pages(original: GreyImage, find_sheet: SheetFinder) -> list[PageScanResult]:
    """Return a result for each page in the image `original`, or an empty list if it is blank."""
    if min(original.shape) < MIN_SIDE_PIXELS:
        return (
            [] if is_blank_page(original) else [PageScanResult(_encode_unaligned_page(original, 0))]
        )
    return _read_cleaned_scan(*remove_streaks(normalize_illumination(original)), find_sheet)


def read_unaligned_page(original: GreyImage) -> list[PageScanResult]:
    """Return `original` as a single page result, without registration or OCR."""
    scan = normalize_illumination(original) if min(original.shape) >= MIN_SIDE_PIXELS else original
    return [PageScanResult(_encode_unaligned_page(scan, estimate_quarter_turns(scan)))]


def _read_cleaned_scan(
    scan: GreyImage, streaks: GreyImage, find_sheet: SheetFinder
) -> list[PageScanResult]:
    if is_blank_page(scan):
        return []
    if not (barcodes := detect_barcodes(scan)):
        return [
            PageScanResult(
                _encode_unaligned_page(np.minimum(scan, streaks), estimate_quarter_turns(scan))
            )
        ]
    results, outlines = [], []
    for barcode in barcodes:
        sheet = find_sheet(barcode.code)
        paper = sheet[0].paper if sheet else "letter"
        transform, is_aligned = register_page(scan, barcode, compute_fiducial_layout(paper))
        width, height = PAPER_SIZES[paper]
        outline = transform_points(
            np.array([(0, 0), (width, 0), (width, height), (0, height)]), transform
        )
        outlines.append(outline)
        if sheet and is_aligned:
            crop_streaks = partial(crop_area, streaks, transform) if streaks.min() < 255 else None
            results.append(
                _read_aligned_page(
                    partial(crop_area, scan, transform), crop_streaks, barcode, *sheet
                )
            )
        else:
            image = np.minimum(scan, streaks)
            if len(barcodes) > 1:
                image = _crop_to_outline(image, outline)
            jpeg = _encode_unaligned_page(image, _count_quarter_turns(transform))
            results.append(PageScanResult(jpeg, barcode.code, barcode.page_number))
    if all(result.ocr_results is not None for result in results):
        # A neighbouring page whose code was not read must not be lost.
        for strip in _find_free_strips(scan, outlines):
            results += _read_cleaned_scan(scan[strip].copy(), streaks[strip].copy(), find_sheet)
    return results


def _crop_to_outline(scan: GreyImage, outline: np.ndarray) -> GreyImage:
    """Crop `scan` with a margin, since an unaligned page's `outline` is only an estimate."""
    margin = 0.1 * np.ptp(outline, axis=0)
    start, end = outline.min(axis=0) - margin, outline.max(axis=0) + margin
    (left, top), (right, bottom) = np.maximum([start, end], 0).astype(int)
    return scan[top:bottom, left:right]


def _find_free_strips(
    scan: GreyImage, outlines: Sequence[np.ndarray]
) -> Iterator[tuple[slice, slice]]:
    """Yield each strip of `scan` outside `outlines` that is large enough to contain a page."""
    corners = np.concatenate(outlines)
    (left, top), (right, bottom) = np.maximum([corners.min(0), corners.max(0)], 0).astype(int)
    min_size = MIN_NEIGHBOUR_FRACTION * np.ptp(outlines[0], axis=0).min()
    for strip in (
        np.s_[:, :left],
        np.s_[:, right:],
        np.s_[:top, left:right],
        np.s_[bottom:, left:right],
    ):
        if min(scan[strip].shape) > max(min_size, MIN_SIDE_PIXELS):
            yield strip


def _count_quarter_turns(transform: Homography) -> int:
    """Return the counterclockwise quarter turns that make the page of `transform` upright."""
    return round(float(np.arctan2(transform[1, 0], transform[0, 0])) / (np.pi / 2)) % 4


def _encode_jpeg(image: GreyImage) -> bytes:
    return cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1].tobytes()


def _encode_unaligned_page(scan: GreyImage, quarter_turns: int) -> bytes:
    scale = min(297 * STORED_PIXELS_PER_MM / max(scan.shape), 1)
    resized = cv2.resize(scan, None, None, scale, scale, cv2.INTER_AREA)
    return _encode_jpeg(np.array(np.rot90(resized, quarter_turns), np.uint8))


def _iter_answer_regions(problems: Sequence[Problem], page_number: int) -> Iterator[AnswerRegion]:
    for problem in problems:
        parts = [part for part in problem.parts if {box[0] for box in part.boxes} == {page_number}]
        for part in parts:
            boxes = tuple(
                (x * MM_PER_POINT, y * MM_PER_POINT, width * MM_PER_POINT, height * MM_PER_POINT)
                for _, x, y, width, height in part.boxes
            )
            # Two short parts may share a row, so neighbours are found by position.
            top = part.boxes[0][2]
            earlier = [other for other in parts if other.boxes[0][2] < top - 1]
            later = [other for other in parts if other.boxes[0][2] > top + 1]
            kind, option_kind = get_answer_kind(part), find_option_kind(part)
            yield AnswerRegion(
                label=part.label,
                kind=kind,
                control=kind.get_control(part.task),
                row_count=option_kind.count_rows(part.task) if option_kind else 0,
                boxes=boxes,
                has_print_inside=not kind.has_options and part.task.room is None,
                has_irregular_options=any(
                    _IRREGULAR_PRINT_PATTERN.search(to_plain_text(option))
                    for option in part.task.options
                ),
                has_exhibit=bool(part.task.exhibit),
                has_print_above=not earlier or bool(part.task.exhibit or earlier[-1].task.exhibit),
                has_print_below=bool(later and later[0].task.exhibit),
            )


def _read_aligned_page(
    crop: AreaCropper,
    crop_streaks: AreaCropper | None,
    barcode: DetectedBarcode,
    metadata: ExamMetadata,
    problems: Sequence[Problem],
) -> PageScanResult:
    upright = crop((0, 0, *PAPER_SIZES[metadata.paper]), STORED_PIXELS_PER_MM)
    darkness = compute_darkness(upright, STORED_PIXELS_PER_MM)
    regions = list(_iter_answer_regions(problems, barcode.page_number))
    readable = [
        region
        for region in regions
        if region.kind.has_options or (region.kind.is_autograded and not metadata.compact)
    ]
    boxes = [box for region in readable for box in region.boxes]
    contrast = measure_contrast(darkness, compute_fiducial_layout(metadata.paper).corners, boxes)
    ocr_results = {}
    if readable:
        scale = boxes[0][3] / (BUBBLE_MM if readable[0].kind.has_options else BOX_HEIGHT_MM)
        surroundings = MarginaliaDetector(darkness, contrast, metadata.paper, regions, scale)
    for region in readable:
        if isinstance(region.kind, OptionKind):
            ocr_result = read_selection(region.boxes, region.kind, region.row_count, crop, contrast)
            right_edge = (PAPER_SIZES[metadata.paper][0] + TEXT_AREA_WIDTH) / 2
            # A table's rule or a fraction's bar would count as a strikethrough.
            has_rules = region.control is Control.GRID or region.has_irregular_options
            if not (has_rules or ocr_result.warning) and has_strikethrough(
                region.boxes, right_edge, crop, contrast
            ):
                ocr_result = OcrResult(ocr_result.text, STRAY_MARK)
        else:
            read_box = read_number if region.kind.is_numeric else read_words
            ocr_result = read_box(region.boxes[0], crop, contrast)
            if crop_streaks:
                ocr_result = _add_streak_warning(ocr_result, region.boxes[0], crop_streaks)
        ocr_results[region.label] = _add_marginalia_warning(ocr_result, region, surroundings)
    if crop_streaks:
        # The stored image has each whole streak: a part of one looks like a strike-through.
        upright = np.minimum(
            upright, crop_streaks((0, 0, *PAPER_SIZES[metadata.paper]), STORED_PIXELS_PER_MM)
        )
    jpeg = _encode_jpeg(restore_contrast(upright, contrast))
    return PageScanResult(jpeg, barcode.code, barcode.page_number, ocr_results)


def _add_streak_warning(
    ocr_result: OcrResult, box: SheetArea, crop_streaks: AreaCropper
) -> OcrResult:
    """Return `ocr_result`, with a streak warning if a streak crosses `box`.

    Removing a streak can remove a sign, a decimal point or a 1, or leave a faint mark.
    """
    if ocr_result == BLANK or crop_streaks(box, STORED_PIXELS_PER_MM).min() == 255:
        return ocr_result
    warning = STREAKED_OR_CORRECTED if is_possible_correction(ocr_result.warning) else STREAKED
    return OcrResult(ocr_result.text, warning)


def _add_marginalia_warning(
    ocr_result: OcrResult, region: AnswerRegion, surroundings: MarginaliaDetector
) -> OcrResult:
    """Return `ocr_result`, with a warning if there is handwriting outside its boxes."""
    is_choice = region.kind.has_options
    has_note = surroundings.has_note_near_choice if is_choice else surroundings.has_note_near_box
    if ocr_result == BLANK:
        has_writing = has_note(region) or (
            not is_choice and surroundings.has_writing_in_part(region)
        )
        return OcrResult(UNRECOGNIZED_TEXT, WRITING_OUTSIDE) if has_writing else ocr_result
    if not is_possible_correction(ocr_result.warning) and has_note(region):
        return OcrResult(ocr_result.text, STRAY_MARK)
    return ocr_result
