"""Crops one answer from a scanned page, without the name, the footer or the other answers."""

from io import BytesIO
from pathlib import Path

from msgspec import Struct

from probgen.model.fiducials import BARCODE_SIZE, MM_PER_POINT, PAPER_SIZES, compute_fiducial_layout
from probgen.model.grading import PartGrade, StudentResult
from probgen.model.record import Box
from probgen.writers.grades.grading_views import PageRegion
from probgen.writers.markup.html import encode_data_uri
from probgen.writers.markup.text_metrics import BOTTOM, TOP
from probgen.writers.pdf.layout import compute_name_line_bottom

PAPER_LEVEL = 232
"""The grey level from which a pixel becomes white, since a scanner's noise compresses poorly."""
WEBP_QUALITY, WEBP_METHOD = 35, 2
BARCODE_MARGIN_MM = 1.5
NAME_LINE_MARGIN_MM = 2
"""The room under the name line for handwriting's descenders."""


class AnswerImage(Struct):
    """An image as a data URI, with its size in pixels."""

    url: str
    width: int
    height: int


def _get_box_region(box: Box, paper: str) -> PageRegion:
    width, height = (side / MM_PER_POINT for side in PAPER_SIZES[paper])
    _, left, top, box_width, box_height = box
    return left / width, top / height, (left + box_width) / width, (top + box_height) / height


def _get_barcode_region(paper: str) -> PageRegion:
    (width, height), (left, top) = PAPER_SIZES[paper], compute_fiducial_layout(paper).barcode
    left, top = left - BARCODE_MARGIN_MM, top - BARCODE_MARGIN_MM
    size = BARCODE_SIZE + 2 * BARCODE_MARGIN_MM
    return left / width, top / height, (left + size) / width, (top + size) / height


def clip_region(region: PageRegion, result: StudentResult, grade: PartGrade) -> PageRegion:
    """Return `region` without the margins and the name line, which identify the student."""
    metadata, page_number = result.metadata, grade.part.boxes[0][0]
    page_height = PAPER_SIZES[metadata.paper][1]
    min_top = TOP / page_height
    if page_number == 1:
        name_line_bottom = compute_name_line_bottom(metadata, result.version.large_print)
        first_box_top = min(
            _get_box_region(box, metadata.paper)[1]
            for other_grade in result.marks
            for box in other_grade.part.boxes
            if box[0] == page_number
        )
        # An instructor's template may print the name anywhere above the first answer.
        has_templates = any(name.endswith((".typ", ".tex")) for name in metadata.design)
        min_top = min((name_line_bottom + NAME_LINE_MARGIN_MM) / page_height, first_box_top)
        min_top = first_box_top if has_templates else min_top
    left, top, right, bottom = region
    max_bottom = 1 - BOTTOM / page_height
    return left, round(max(top, min_top), 4), right, round(min(bottom, max_bottom), 4)


def encode_answer_image(
    image_path: Path, region: PageRegion, result: StudentResult, grade: PartGrade
) -> AnswerImage:
    """Return `region` of a page, with the barcode and the other parts' boxes blanked."""
    from PIL import Image

    with Image.open(image_path) as stored_image:
        page = stored_image.convert("L")

    def to_pixels(fractions: PageRegion) -> tuple[int, int, int, int]:
        left, top, right, bottom = (
            round(fraction * side) for fraction, side in zip(fractions, page.size * 2, strict=True)
        )
        return left, top, max(right, left + 1), max(bottom, top + 1)

    page.paste(255, to_pixels(_get_barcode_region(result.metadata.paper)))
    for other_grade in result.marks:
        for box in other_grade.part.boxes if other_grade is not grade else ():
            if box[0] == grade.part.boxes[0][0]:
                page.paste(255, to_pixels(_get_box_region(box, result.metadata.paper)))
    crop = page.crop(to_pixels(region)).point(lambda level: min(level * 255 // PAPER_LEVEL, 255))
    crop.save(buffer := BytesIO(), "WEBP", quality=WEBP_QUALITY, method=WEBP_METHOD)
    return AnswerImage(encode_data_uri(buffer.getvalue(), "image/webp"), *crop.size)
