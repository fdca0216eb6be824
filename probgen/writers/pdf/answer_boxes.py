"""Extracts the positions of the answer boxes from a typeset sheet.

The templates put an off-white marker at two opposite corners of each box, in reading order.
A template may draw both markers as one path inside the box, which is faster.
"""

from collections.abc import Iterator, Sequence
from ctypes import c_float, c_uint

from pypdfium2 import PdfDocument, raw

from probgen.model.record import Box

MARKER_GREY_LEVEL = 254
PAIRED_MARKER_COLOUR = (254, 253, 254)


def _iter_corner_markers(
    document: PdfDocument, page_indices: range
) -> Iterator[tuple[int, float, float]]:
    colour, edges = [c_uint() for _ in "rgba"], [c_float() for _ in "lbrt"]
    for page_number, page_index in enumerate(page_indices, 1):
        page = document[page_index]
        handle, height = page.raw, page.get_height()
        # Use PDFium's raw API, because its wrappers take as long as typesetting.
        for object_index in range(raw.FPDFPage_CountObjects(handle)):
            page_object = raw.FPDFPage_GetObject(handle, object_index)
            if raw.FPDFPageObj_GetType(page_object) != raw.FPDF_PAGEOBJ_PATH:
                continue
            if (
                raw.FPDFPageObj_GetFillColor(page_object, *colour)
                and colour[0].value == MARKER_GREY_LEVEL
            ):
                raw.FPDFPageObj_GetBounds(page_object, *edges)
                left, bottom, right, top = (edge.value for edge in edges)
                if (colour[0].value, colour[1].value, colour[2].value) == PAIRED_MARKER_COLOUR:
                    yield page_number, left, height - top
                    yield page_number, right, height - bottom
                    continue
                yield page_number, (left + right) / 2, height - (top + bottom) / 2
        page.close()


def extract_boxes_from_pdf(pdf: bytes, box_counts: Sequence[int]) -> list[tuple[Box, ...]]:
    """Return the answer boxes of each part in `pdf`, given each part's box count."""
    with PdfDocument(pdf) as document:
        return extract_boxes_from_pages(document, range(len(document)), box_counts)


def extract_boxes_from_pages(
    document: PdfDocument, page_indices: range, box_counts: Sequence[int]
) -> list[tuple[Box, ...]]:
    """Return each part's answer boxes, or [] if a custom template omits the markers."""
    markers = _iter_corner_markers(document, page_indices)
    boxes: list[Box] = []
    for (page, left, top), (end_page, right, bottom) in zip(markers, markers, strict=False):
        width, height = round(right - left, 1), round(bottom - top, 1)
        if page == end_page:
            boxes.append((page, round(left, 1), round(top, 1), width, height))
        if len(boxes) == sum(box_counts):
            box_iterator = iter(boxes)
            return [tuple(next(box_iterator) for _ in range(count)) for count in box_counts]
    return []
