"""Removes the thin lines that dirt on a scanner's glass draws along a whole page."""

import cv2
import numpy as np

from probgen.model.scans import PAGE_LENGTH_MM
from probgen.scans.page_images import GreyImage

SAMPLE_ROW_COUNT = 60
MIN_ROW_FRACTION = 0.92
"""No printed line is this long: the margins take a tenth of a page."""
MAX_SLOPE = 0.07
"""A scanner that deskews a page tilts its streaks."""
MIN_RIDGE_DARKNESS = 14
MAX_STREAK_COUNT = 8
MAX_WIDTH_MM = 1.4


def remove_streaks(scan: GreyImage) -> tuple[GreyImage, GreyImage]:
    """Return a copy of `scan` without streaks, and an image of the streaks on white."""
    result, streaks = scan.copy(), np.full_like(scan, 255)
    half_width = max(round(max(scan.shape) / PAGE_LENGTH_MM * MAX_WIDTH_MM / 2), 3)
    for view, streak_view in ((result, streaks), (result.T, streaks.T)):
        for _ in range(MAX_STREAK_COUNT):
            if (columns := _find_streak(view, half_width)) is None:
                break
            if not _erase_streak(view, streak_view, columns, half_width):
                break
    return result, streaks


def _find_streak(scan: GreyImage, half_width: int) -> np.ndarray | None:
    """Return the column index in each row of a vertical streak in `scan`, or None."""
    height, width = scan.shape
    rows = np.linspace(0.025 * height, 0.975 * height - 4, SAMPLE_ROW_COUNT).astype(int)
    samples = scan[rows[:, None] + np.arange(4)].mean(axis=1).astype(np.uint8)
    ridges = cv2.morphologyEx(
        samples, cv2.MORPH_BLACKHAT, np.ones((1, 2 * half_width + 1), np.uint8)
    )
    ridges[:, : 2 * half_width] = ridges[:, -2 * half_width :] = 0
    is_ridge = cv2.dilate((ridges > MIN_RIDGE_DARKNESS).view(np.uint8), np.ones((1, 3)))
    if is_ridge.any(axis=1).mean() < MIN_ROW_FRACTION:
        return None
    # A Hough transform over the slopes of nearly vertical lines.
    row_indices, xs = np.nonzero(is_ridge)
    offsets = rows - height / 2
    best_count, best_line = 0, (0.0, 0)
    for slope in np.arange(-MAX_SLOPE, MAX_SLOPE, 4 / height):
        shifts = np.rint(slope * offsets).astype(int) - width - height
        votes = np.bincount(xs - shifts[row_indices])
        if votes.max() > best_count:
            best_count, best_line = votes.max(), (slope, int(votes.argmax()) - width - height)
    if best_count < MIN_ROW_FRACTION * SAMPLE_ROW_COUNT:
        return None
    predicted = np.rint(best_line[1] + best_line[0] * offsets).astype(int)
    windows = (predicted[:, None] + np.arange(-half_width, half_width + 1)).clip(0, width - 1)
    weights = np.take_along_axis(ridges, windows, axis=1).astype(float) ** 2 + 1e-6
    centres = (weights * windows).sum(axis=1) / weights.sum(axis=1)
    errors = np.abs(centres - np.polyval(np.polyfit(rows, centres, 1), rows))
    is_inlier = errors <= np.percentile(errors, 70)
    line = np.polyfit(rows[is_inlier], centres[is_inlier], 1)
    return np.asarray(np.rint(np.polyval(line, np.arange(height))), int)


def _erase_streak(
    scan: GreyImage, streaks: GreyImage, columns: np.ndarray, half_width: int
) -> bool:
    """Move the streak at `columns` from `scan` to `streaks`, and return whether it was moved.

    A streak that is too wide or too light is not moved.
    """
    rows = np.arange(len(scan))[:, None]
    window = (columns[:, None] + np.arange(-half_width - 1, half_width + 2)).clip(
        0, scan.shape[1] - 1
    )
    profile = np.median(scan[rows, window], axis=0)
    (dark,) = np.nonzero(profile < profile.max() - MIN_RIDGE_DARKNESS / 2)
    if not dark.size or dark[0] < 2 or dark[-1] > len(profile) - 3:
        return False
    window = window[:, dark[0] - 2 : dark[-1] + 3]
    sides = scan[rows, window[:, [0, -1]]].astype(np.float32)
    fractions = np.linspace(0, 1, window.shape[1])
    interpolated = sides[:, :1] * (1 - fractions) + sides[:, 1:] * fractions
    streaks[rows, window] = np.minimum(streaks[rows, window], scan[rows, window])
    # A streak only darkens, so a pixel is never made darker than it was scanned.
    scan[rows, window] = np.maximum(scan[rows, window], interpolated.astype(np.uint8))
    return True
