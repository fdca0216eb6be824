"""Estimates the orientation of a page without a readable barcode from its lines of text."""

import cv2
import numpy as np

from probgen.model.scans import PAGE_LENGTH_MM
from probgen.scans.handwriting import score_legibility
from probgen.scans.noise_filter import BLANK_LEVEL, compute_ink_mask
from probgen.scans.page_images import GreyImage

LINE_SAMPLE_COUNT, MAX_LINE_ASPECT = 4, 7


def estimate_quarter_turns(scan: GreyImage) -> int:
    """Return how many counterclockwise quarter turns make the text of `scan` most legible."""
    pixels_per_mm = max(scan.shape) / PAGE_LENGTH_MM
    ink = compute_ink_mask(scan, pixels_per_mm, BLANK_LEVEL, 0.3)
    scores = [0.0] * 4
    for turns in (0, 1):
        image = np.rot90(scan, turns)
        for line in _sample_text_lines(image, np.rot90(ink, turns).copy(), pixels_per_mm):
            scores[turns] += score_legibility(line)
            scores[turns + 2] += score_legibility(np.rot90(line, 2).copy())
    return int(np.argmax(scores))


def _sample_text_lines(image: GreyImage, ink: GreyImage, pixels_per_mm: float) -> list[GreyImage]:
    """Return an image of the start of each of the longest horizontal runs of characters."""
    joined = cv2.morphologyEx(ink, cv2.MORPH_CLOSE, np.ones((1, round(2.5 * pixels_per_mm) | 1)))
    runs = [
        (width, left, top, height)
        for left, top, width, height, _ in cv2.connectedComponentsWithStats(joined)[2][1:]
        if 2 * pixels_per_mm < height < 14 * pixels_per_mm and width > 1.5 * height
    ]
    lines = []
    for width, left, top, height in sorted(runs, reverse=True)[:LINE_SAMPLE_COUNT]:
        columns = slice(left, left + min(width, MAX_LINE_ASPECT * height))
        line = np.pad(image[top : top + height, columns], height // 6 + 1, constant_values=255)
        lines.append(np.asarray(cv2.normalize(line, line, 0, 255, cv2.NORM_MINMAX), np.uint8))
    return lines
