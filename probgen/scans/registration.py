"""Registers a page: maps sheet coordinates to pixels by its QR code and corner marks."""

from collections.abc import Callable, Iterator
from itertools import combinations, product
from typing import Any, NamedTuple

import cv2
import numpy as np
import zxingcpp
from numpy.typing import NDArray

from probgen.model.fiducials import BARCODE_SIZE, FIDUCIAL_SIZE, FiducialLayout, parse_barcode_text
from probgen.scans.page_images import GreyImage

PointArray = NDArray[Any]
Homography = NDArray[Any]
"""A 3x3 matrix from millimetres on the sheet to pixels of the scan."""
SheetArea = tuple[float, float, float, float]
"""Left, top, width and height on the sheet, in millimetres."""
AreaCropper = Callable[[SheetArea, float], GreyImage]
"""Returns an area of one page, upright, at the given pixels per millimetre."""
UNIT_SQUARE = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], np.float32)
QR_ONLY = zxingcpp.BarcodeFormats(zxingcpp.BarcodeFormat.QRCode)
MAX_BARCODE_ERROR_MM = 1.2
"""The maximum distance of the QR code from the position that the corner marks predict."""
DISTORTION_WEIGHT = 0.1
MIN_PAPER_LEVEL = 40


class DetectedBarcode(NamedTuple):
    """A decoded QR code, with its corners in pixels of the scan."""

    code: str
    page_number: int
    corners: PointArray


def normalize_illumination(scan: GreyImage) -> GreyImage:
    """Return `scan` divided by its estimated background, so the paper is uniformly white."""
    downsampled = cv2.resize(scan, None, fx=1 / 16, fy=1 / 16, interpolation=cv2.INTER_AREA)
    background = cv2.blur(
        cv2.morphologyEx(downsampled, cv2.MORPH_CLOSE, np.ones((13, 13), np.uint8)), (5, 5)
    )
    background = cv2.resize(np.maximum(background, MIN_PAPER_LEVEL), scan.shape[::-1])
    return np.asarray(cv2.divide(scan, background, scale=255), np.uint8)


def _iter_filtered_images(scan: GreyImage) -> Iterator[tuple[float, Any]]:
    """Yield (scale, image) for each filtered variant of `scan`, the cheapest to compute first."""
    yield 1, scan
    yield 1, cv2.GaussianBlur(scan, (0, 0), 1.2)
    upsampled = cv2.resize(scan, None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC)
    yield 2, upsampled
    yield 2, cv2.addWeighted(upsampled, 2.5, cv2.GaussianBlur(upsampled, (0, 0), 4), -1.5, 0)


def detect_barcodes(scan: GreyImage) -> list[DetectedBarcode]:
    """Return probgen's QR codes in `scan`, sorted by sheet code and page number."""
    for scale, image in _iter_filtered_images(scan):
        barcodes = []
        for detection in zxingcpp.read_barcodes(image, QR_ONLY):
            position = detection.position
            corners = (
                position.top_left,
                position.top_right,
                position.bottom_right,
                position.bottom_left,
            )
            if payload := parse_barcode_text(detection.text):
                barcodes.append(
                    DetectedBarcode(
                        *payload, np.array([(corner.x, corner.y) for corner in corners]) / scale
                    )
                )
        if barcodes:
            return sorted(barcodes, key=lambda barcode: (barcode.code, barcode.page_number))
    return []


def transform_points(points: PointArray, transform: Homography) -> PointArray:
    """Return `points` mapped by the perspective `transform`."""
    return np.asarray(cv2.perspectiveTransform(np.asarray(points, np.float64)[None], transform)[0])


def _fit_homography(sheet_points: PointArray, scan_points: PointArray) -> Homography:
    if len(sheet_points) == 3:
        affine = cv2.getAffineTransform(
            sheet_points.astype(np.float32), scan_points.astype(np.float32)
        )
        return np.vstack([affine, (0, 0, 1)])
    return cv2.getPerspectiveTransform(
        sheet_points.astype(np.float32), scan_points.astype(np.float32)
    )


def _find_square_centres(scan: GreyImage, side: float, level: float) -> PointArray:
    """Return the centres of solid squares of about `side` pixels, darker than `level`."""
    size = max(round(side * 0.45), 2) | 1
    solid = cv2.morphologyEx((scan < level).view(np.uint8), cv2.MORPH_OPEN, np.ones((size, size)))
    centres = []
    for contour in cv2.findContours(solid, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]:
        centre, sides, _ = cv2.minAreaRect(contour)
        if 0.55 * side < min(sides) <= max(sides) < min(1.5 * side, 1.45 * min(sides)):
            centres.append(centre)
    return np.array(centres).reshape(-1, 2)


def _measure_distortion(corners: PointArray, transform: Homography) -> float:
    """Return the maximum deviation, in pixels, of `transform` from a similarity at `corners`."""
    sheet_points, scan_points = (
        points @ (1, 1j) for points in (corners, transform_points(corners, transform))
    )
    return float(
        np.abs(
            np.polyval(np.polyfit(sheet_points, scan_points, 1), sheet_points) - scan_points
        ).max()
    )


def register_page(
    scan: GreyImage, barcode: DetectedBarcode, marks: FiducialLayout
) -> tuple[Homography, bool]:
    """Return the sheet-to-scan homography, and whether the corner marks confirm it.

    Three marks are sufficient, because a staple may hide the fourth.
    """
    code_corners, corners = UNIT_SQUARE * BARCODE_SIZE + marks.barcode, np.array(marks.corners)
    similarity, _ = cv2.estimateAffinePartial2D(
        code_corners, barcode.corners, ransacReprojThreshold=50
    )
    initial_transform = np.vstack([similarity, (0, 0, 1)])
    scale = float(np.hypot(*similarity[:, 0]))
    # The code's dark modules show how pale the print is.
    code_image = crop_area(
        scan, initial_transform, (*marks.barcode, BARCODE_SIZE, BARCODE_SIZE), scale
    )
    level = max(140, (255 + float(np.percentile(code_image, 15))) / 2)
    squares, candidates = _find_square_centres(scan, FIDUCIAL_SIZE * scale, level), []
    for corner, predicted in zip(
        corners, transform_points(corners, initial_transform), strict=True
    ):
        search_radius = (4 + 0.3 * np.hypot(*(corner - code_corners[0]))) * scale
        distances = np.hypot(*(squares - predicted).T)
        candidates.append(
            [
                squares[index]
                for index in np.argsort(distances)[:3]
                if distances[index] < search_radius
            ]
        )
    for mark_count in (4, 3):
        transforms = [
            _fit_homography(corners[list(corner_indices)], np.array(scan_points))
            for corner_indices in combinations(range(4), mark_count)
            for scan_points in product(*(candidates[index] for index in corner_indices))
        ]
        errors = [
            np.hypot(*(transform_points(code_corners, transform) - barcode.corners).T).max() / scale
            for transform in transforms
        ]
        # A neighbouring page's marks may also fit the code, but they distort the page.
        costs = [
            error + DISTORTION_WEIGHT * _measure_distortion(corners, transform) / scale
            for error, transform in zip(errors, transforms, strict=True)
        ]
        if transforms and errors[best_index := int(np.argmin(costs))] < MAX_BARCODE_ERROR_MM:
            return transforms[best_index], True
    return initial_transform, False


def crop_area(
    scan: GreyImage, transform: Homography, area: tuple[float, ...], pixels_per_mm: float
) -> GreyImage:
    """Return the upright image of `area`: its left, top, width and height in millimetres."""
    left, top, width, height = area
    to_sheet = np.array([(1 / pixels_per_mm, 0, left), (0, 1 / pixels_per_mm, top), (0, 0, 1)])
    size = (round(width * pixels_per_mm), round(height * pixels_per_mm))
    flags = cv2.WARP_INVERSE_MAP
    cropped = cv2.warpPerspective(
        scan, transform @ to_sheet, size, flags=flags | cv2.INTER_LINEAR, borderValue=(255,)
    )
    return np.asarray(cropped, np.uint8)
