"""Data structures for scanned pages and their OCR results."""

import re
from typing import NamedTuple

from msgspec import Struct, field

from probgen.model.gradebook_paths import GradebookPaths

SCAN_SUFFIXES = (".pdf", ".tif", ".tiff", ".jpg", ".jpeg", ".png")
STORED_PIXELS_PER_MM = 6
"""The resolution of a stored page image, about 150 dpi."""
PAGE_LENGTH_MM = 290
"""The approximate long side of A4 and letter paper, for estimating a scan's resolution."""
UNRECOGNIZED_TEXT = "?"
BLANK = "-", "it looks blank"
BOX_NOT_FOUND = "its box could not be found on the page"
CROSSED_OUT, MULTIPLE_SELECTED = "something may be crossed out", "more than one option is marked"
NOT_FILLED = "a bubble is ticked, crossed or circled, and not filled"
BLANK_ROW = "a row looks blank"
ERASED = "a mark is faint, and may have been erased"
FAINT_MARK = "there is a lighter mark in the box"
OVERFLOW = "it runs over its box"
STREAKED = "a scanner's streak crosses its box"
STREAKED_OR_CORRECTED = "a scanner's streak crosses its box, and may hide or resemble a correction"
UNCLEAR = "the writing is unclear"
STRAY_MARK = "there is other writing near it"
WRITING_OUTSIDE = "it is empty, but there is writing near it"
PAGE_KEY_PREFIX = "page "


def is_possible_correction(warning: str) -> bool:
    """Return whether the OCR `warning` indicates that the answer may be cancelled or amended."""
    return warning not in ("", BLANK[1], BLANK_ROW, NOT_FILLED, STREAKED, UNCLEAR)


class OcrResult(NamedTuple):
    """The text recognized in an answer box, with a warning if it is uncertain."""

    text: str
    warning: str = ""


class ScannedPage(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A scanned page, with its barcode data and OCR results."""

    id: str
    """The hash of its pixels."""
    source: str
    batch: int = 0
    code: str = ""
    number: int = 0
    """The page number. Both it and `code` come from the barcode."""
    ocr_results: dict[str, OcrResult] | None = field(default=None, name="readings")
    """By part label. None if no fiducials were found, so the image is stored unaligned."""
    duplicate_of: str = field(default="", name="repeats")
    """The id of an earlier scan of the same page, or ""."""

    @property
    def image_path(self) -> str:
        """The relative path of the stored image."""
        return GradebookPaths.get_page_image_name(self.id)

    @property
    def file_name(self) -> str:
        """The scan file that `source` names."""
        return re.sub(r"(, page \d+)?( \(\d+ of \d+\))?$", "", self.source)


class AssignedPage(NamedTuple):
    """A scanned page that is assigned to a student's result."""

    page_id: str
    number: int
    """The page number, or 0 for extra paper."""
    is_aligned: bool
    """Whether the record's box coordinates are valid on its image."""
    replacement: str = ""
    """The id of the page whose image replaces this page's lost image."""

    @property
    def image_id(self) -> str:
        return self.replacement or self.page_id
