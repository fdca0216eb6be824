"""Positions of a page's fiducials and QR code, in millimetres from its top left corner."""

import re
from typing import NamedTuple

from probgen.model.codes import CODE_ALPHABET

PAPER_SIZES = {"letter": (215.9, 279.4), "a4": (210.0, 297.0)}
MM_PER_POINT = 25.4 / 72
FIDUCIAL_SIZE, BARCODE_SIZE = 3.0, 10.5
"""The side lengths of a corner fiducial and of the QR code."""
FIDUCIAL_SPAN, TEXT_AREA_WIDTH = 189, 178
LABEL_WIDTH = 10
"""The width of the column of part labels."""
SAFE_MARGIN = 21
"""The top and bottom margin. An A4 page scanned as Letter loses 18 mm at its trailing edge."""
_BARCODE_PATTERN = re.compile(rf"PG ([{CODE_ALPHABET}]{{7}})-(\d{{1,3}})")
PagePosition = tuple[float, float]


class FiducialLayout(NamedTuple):
    """The positions of the four corner fiducials and the QR code on a page."""

    corners: tuple[PagePosition, PagePosition, PagePosition, PagePosition]
    """The centres of the fiducials, clockwise from the top left."""
    barcode: PagePosition
    """The top left corner of the QR code."""


def compute_fiducial_layout(paper: str) -> FiducialLayout:
    """Return the layout for the paper size `paper`, "letter" or "a4"."""
    width, height = PAPER_SIZES[paper]
    left, right, bottom = (
        (width - FIDUCIAL_SPAN) / 2,
        (width + FIDUCIAL_SPAN) / 2,
        height - SAFE_MARGIN,
    )
    corners = (left, SAFE_MARGIN), (right, SAFE_MARGIN), (right, bottom), (left, bottom)
    bottom_margin = SAFE_MARGIN - 1.5 if paper == "a4" else 7
    return FiducialLayout(
        corners,
        ((width + TEXT_AREA_WIDTH) / 2 - BARCODE_SIZE, height - bottom_margin - BARCODE_SIZE),
    )


def format_barcode_text(code: str, page_number: int) -> str:
    """Return the QR payload for a page of the sheet `code`.

    It has at most 14 characters, which fit the smallest QR code at 25% error correction.
    """
    return f"PG {code}-{page_number}"


def parse_barcode_text(text: str) -> tuple[str, int] | None:
    """Return the sheet code and page number in a QR payload, or None for another format."""
    match = _BARCODE_PATTERN.fullmatch(text)
    return (match[1], int(match[2])) if match else None
