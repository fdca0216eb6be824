"""Distinguishes a duplicate scan of a page from another student's copy of that page."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np

from probgen.model.scans import STORED_PIXELS_PER_MM
from probgen.scans.noise_filter import is_same_page
from probgen.scans.page_images import GreyImage
from probgen.scans.streaks import remove_streaks

NAMED_TOLERANCE_MM, UNNAMED_TOLERANCE_MM = 0.8, 0.2
"""Copies of an unnamed sheet with the same answers differ only in the shapes of the strokes."""


def _decode_image(jpeg: bytes, mode: int = cv2.IMREAD_GRAYSCALE) -> GreyImage:
    return np.asarray(cv2.imdecode(np.frombuffer(jpeg, np.uint8), mode), np.uint8)


class DuplicateScanDetector:
    """Compares a scanned page with stored pages, whose thumbnails it caches."""

    def __init__(self, load_image: Callable[[str], bytes]) -> None:
        self.load_image = load_image
        self._thumbnails: dict[str, GreyImage] = {}

    def find_original_page(self, new_jpeg: bytes, page_ids: Sequence[str], is_named: bool) -> str:
        """Return the id of the page that `new_jpeg` duplicates, or "".

        Only the page with the closest thumbnail is compared at full resolution.
        """
        if not page_ids:
            return ""
        thumbnail = _decode_image(new_jpeg, cv2.IMREAD_REDUCED_GRAYSCALE_8)
        for page_id in set(page_ids) - self._thumbnails.keys():
            self._thumbnails[page_id] = _decode_image(
                self.load_image(page_id), cv2.IMREAD_REDUCED_GRAYSCALE_8
            )
        closest_id = min(
            page_ids, key=lambda page_id: cv2.norm(thumbnail, self._thumbnails[page_id])
        )
        tolerance_mm = NAMED_TOLERANCE_MM if is_named else UNNAMED_TOLERANCE_MM
        # Two scans of one page may have different streaks.
        new, old = (
            remove_streaks(_decode_image(jpeg))[0]
            for jpeg in (new_jpeg, self.load_image(closest_id))
        )
        return closest_id if is_same_page(new, old, STORED_PIXELS_PER_MM, tolerance_mm) else ""
