"""Measures the darkness (255 minus grey level) of a page's print, writing and noise."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from probgen.model.fiducials import PagePosition
from probgen.model.scans import STORED_PIXELS_PER_MM
from probgen.scans.page_images import GreyImage
from probgen.scans.registration import SheetArea

SMOOTHING_MM = 0.1
FAINT_FRACTION, NOISE_DEVIATIONS = 0.085, 5
"""A faint mark exceeds both this fraction of `max_darkness` and this multiple of the noise."""
ERASED_FRACTION, ERASED_FRACTION_OF_WRITING = 0.32, 0.5
"""An answer below either, of `max_darkness` or of the page's darkest answer, may be erased."""
MIN_WRITING_MM2 = 2
PALE_DARKNESS, RESTORED_DARKNESS = 150, 220


class PageContrast(NamedTuple):
    """The darkness levels of one page, and the thresholds that are derived from them."""

    print_darkness: float
    """The darkness of solid print, such as a corner mark."""
    writing_darkness: float
    """The darkness of the darkest answer on the page, or 0 if there is none."""
    paper_darkness: float
    noise: float
    """The standard deviation of blank paper after `compute_darkness`."""

    @property
    def max_darkness(self) -> float:
        """The greater of the print darkness and the writing darkness."""
        return max(self.print_darkness, self.writing_darkness)

    @property
    def faint_threshold(self) -> float:
        """The minimum darkness at which a pixel counts as a faint mark."""
        margin = max(FAINT_FRACTION * self.max_darkness, NOISE_DEVIATIONS * self.noise)
        return self.paper_darkness + margin

    @property
    def outline_threshold(self) -> float:
        """The darkness above which a pixel may be a thin printed line."""
        return self.paper_darkness + max(0.14 * self.print_darkness, 3 * self.noise)

    @property
    def erased_threshold(self) -> float:
        """The darkness below which an answer may have been erased."""
        return max(
            ERASED_FRACTION * self.max_darkness, ERASED_FRACTION_OF_WRITING * self.writing_darkness
        )


def compute_darkness(image: GreyImage, pixels_per_mm: float) -> GreyImage:
    """Return the darkness of `image`, smoothed so that sensor noise is below a faint stroke."""
    return np.asarray(cv2.GaussianBlur(255 - image, (0, 0), SMOOTHING_MM * pixels_per_mm), np.uint8)


def get_region(upright: GreyImage, area: SheetArea, margin: float = 0) -> GreyImage:
    """Return the array view of `area` in the page `upright`, expanded by `margin` mm."""
    left, top, width, height = area
    edges = left - margin, top - margin, left + width + margin, top + height + margin
    x0, y0, x1, y1 = (max(round(edge * STORED_PIXELS_PER_MM), 0) for edge in edges)
    return upright[y0:y1, x0:x1]


def measure_contrast(
    darkness: GreyImage, corners: Sequence[PagePosition], boxes: Iterable[SheetArea]
) -> PageContrast:
    """Return a page's darkness levels, sampled at its `corners`, margins and answer `boxes`."""
    # A staple may hide one corner mark.
    corner_darknesses = sorted(
        np.median(get_region(darkness, (x, y, 0, 0), 0.8)) for x, y in corners
    )
    (left, top), _, (right, bottom), _ = corners
    margins = [get_region(darkness, (x - 2, top + 4, 4, bottom - top - 8)) for x in (left, right)]
    paper, upper = np.percentile(np.concatenate([margin.ravel() for margin in margins]), (50, 84))
    pixel_count = MIN_WRITING_MM2 * STORED_PIXELS_PER_MM**2
    interiors = (get_region(darkness, box, -1).ravel() for box in boxes)
    writing = max(
        (np.sort(interior)[-pixel_count:].mean() for interior in interiors if interior.size),
        default=0,
    )
    return PageContrast(
        float(corner_darknesses[-2]), float(writing), float(paper), float(max(upper - paper, 1))
    )


def restore_contrast(image: GreyImage, contrast: PageContrast) -> GreyImage:
    """Return `image` with increased contrast if it is below `PALE_DARKNESS`, else unchanged."""
    if contrast.max_darkness >= PALE_DARKNESS:
        return image
    gain = RESTORED_DARKNESS / max(contrast.max_darkness, 1)
    smoothed = compute_darkness(image, STORED_PIXELS_PER_MM)
    darkness = (smoothed - np.float32(contrast.paper_darkness)) * gain
    return np.asarray(255 - darkness.clip(0, 255), np.uint8)
