"""Separates ink from scanner noise, and detects blank and identical pages."""

import cv2
import numpy as np

from probgen.model.scans import PAGE_LENGTH_MM
from probgen.scans.page_images import GreyImage

INK_LEVEL = 190
BLANK_LEVEL = 210
"""A page with nothing darker is blank. Pale print is darker, and show-through is lighter."""
MIN_INK_AREA_MM2 = 0.12
"""Smaller than a decimal point that is written with a fine pen."""
EDGE_FRACTION = 0.06
"""The fraction of the page at each side that may have staples, holes and shadows."""
MIN_WRITING_AREA_MM2, MAX_DIFFERENCE_AREA_MM2 = 3, 5
"""In square millimetres of ink."""


def compute_ink_mask(
    image: GreyImage,
    pixels_per_mm: float,
    level: int = INK_LEVEL,
    min_area: float = MIN_INK_AREA_MM2,
) -> GreyImage:
    """Return a mask of the components darker than `level` with at least `min_area` mm²."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats((image < level).view(np.uint8))
    is_ink = stats[:, cv2.CC_STAT_AREA] >= min_area * pixels_per_mm**2
    is_ink[0] = False
    return np.asarray(is_ink[np.asarray(labels, np.int32)], np.uint8)


def _crop_edges(page: GreyImage) -> GreyImage:
    row_margin, column_margin = (round(side * EDGE_FRACTION) for side in page.shape)
    return (
        page[row_margin:-row_margin, column_margin:-column_margin]
        if row_margin and column_margin
        else page
    )


def is_blank_page(scan: GreyImage) -> bool:
    """Return whether `scan` has no writing or print, ignoring its edges."""
    pixels_per_mm = max(scan.shape) / PAGE_LENGTH_MM

    def has_writing(strip: GreyImage) -> bool:
        area = compute_ink_mask(strip, pixels_per_mm, BLANK_LEVEL, 0.5).sum() / pixels_per_mm**2
        return bool(area >= MIN_WRITING_AREA_MM2)

    # The top tenth is decisive for most pages, and is much cheaper to test.
    interior = _crop_edges(scan)
    return not (has_writing(interior[: len(interior) // 10 + 1]) or has_writing(interior))


def is_same_page(
    first: GreyImage, second: GreyImage, pixels_per_mm: float, tolerance_mm: float
) -> bool:
    """Return whether the ink of two upright pages matches to within `tolerance_mm`."""
    kernel = np.ones((round(2 * tolerance_mm * pixels_per_mm) | 1,) * 2, np.uint8)

    def measure_unmatched_area(image: GreyImage, other: GreyImage) -> float:
        covered = cv2.dilate((other < INK_LEVEL + 15).view(np.uint8), kernel)
        unmatched = _crop_edges(np.where(covered, 255, image).astype(np.uint8))
        return (
            float(compute_ink_mask(unmatched, pixels_per_mm, INK_LEVEL - 30, 0.4).sum())
            / pixels_per_mm**2
        )

    return (
        first.shape == second.shape
        and measure_unmatched_area(first, second) + measure_unmatched_area(second, first)
        < MAX_DIFFERENCE_AREA_MM2
    )
