"""Loads the pages of a PDF or image file one at a time, as greyscale arrays."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps
from pypdfium2 import PdfDocument, PdfiumError, raw

from probgen.errors import ErrorCode, ProbgenError
from probgen.inputs.files import MEGABYTE, read_prefix

GreyImage = NDArray[np.uint8]
MAX_MEGABYTES, MAX_PAGE_COUNT = 2000, 5000
LONG_SIDE_PIXELS = 2300
"""About 200 dpi. A photo includes its background, and may keep a higher resolution."""
IMAGE_FORMATS = ("JPEG", "PNG", "TIFF")
PAGES_PER_PDF_OPEN = 25
"""PDFium retains the images of every rendered page until the document is closed."""


@contextmanager
def _translate_read_errors(path: Path) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="error", category=Image.DecompressionBombWarning):
            yield
    except (Image.DecompressionBombError, Image.DecompressionBombWarning):
        raise ProbgenError(
            "a page has too many pixels. Scan at 600 dpi or less.",
            ErrorCode.LIMIT_EXCEEDED,
            location=path,
        ) from None
    except (PdfiumError, OSError, ValueError, SyntaxError, EOFError, TypeError) as error:
        if getattr(error, "err_code", None) == raw.FPDF_ERR_PASSWORD:
            raise ProbgenError(
                "it has a password. Save a copy without one.",
                ErrorCode.INVALID_FILE,
                location=path,
            ) from None
        raise ProbgenError(
            "it is damaged, or is no PDF, TIFF, JPEG or PNG. Scan or copy it again.",
            ErrorCode.INVALID_FILE,
            location=path,
        ) from None


def count_pages(path: Path) -> int:
    """Return the page count of a scan file. Raise ProbgenError if it exceeds a limit."""
    read_prefix(path, 1)
    if path.stat().st_size > MAX_MEGABYTES * MEGABYTE:
        raise ProbgenError(
            "it is over the limit of {max_megabytes} MB. Split it.",
            ErrorCode.LIMIT_EXCEEDED,
            location=path,
            max_megabytes=MAX_MEGABYTES,
        )
    with _translate_read_errors(path):
        if path.suffix.lower() == ".pdf":
            with PdfDocument(path) as document:
                page_count = len(document)
        else:
            with Image.open(path, formats=IMAGE_FORMATS) as image:
                page_count = getattr(image, "n_frames", 1) if image.format == "TIFF" else 1
    if page_count > MAX_PAGE_COUNT:
        raise ProbgenError(
            "it has over {max_page_count} pages. Split it.",
            ErrorCode.LIMIT_EXCEEDED,
            location=path,
            max_page_count=MAX_PAGE_COUNT,
        )
    return page_count


def iter_page_images(path: Path, page_count: int) -> Iterator[GreyImage]:
    """Yield the first `page_count` pages of the file at `path` as greyscale images."""
    pages = (
        _render_pdf_pages(path, page_count)
        if path.suffix.lower() == ".pdf"
        else _load_image_frames(path, page_count)
    )
    for _ in range(page_count):
        with _translate_read_errors(path):
            page = next(pages)
        yield page


def _render_pdf_pages(path: Path, page_count: int) -> Iterator[GreyImage]:
    for start in range(0, page_count, PAGES_PER_PDF_OPEN):
        with PdfDocument(path) as document:
            for index in range(start, min(start + PAGES_PER_PDF_OPEN, page_count)):
                page = document[index]
                bitmap = page.render(LONG_SIDE_PIXELS / max(page.get_size()), grayscale=True)
                yield np.array(bitmap.to_numpy()).reshape(bitmap.height, bitmap.width)
                page.close()


def _load_image_frames(path: Path, page_count: int) -> Iterator[GreyImage]:
    with Image.open(path, formats=IMAGE_FORMATS) as image:
        for index in range(page_count):
            image.seek(index)
            x_dpi, y_dpi = image.info.get("dpi", (1, 1))
            image.draft("L", (LONG_SIDE_PIXELS * 2 // 3,) * 2)
            frame = _to_greyscale(ImageOps.exif_transpose(image))
            if x_dpi and y_dpi and x_dpi != y_dpi:  # as a fax's pixels are not square
                frame = frame.resize((frame.width, round(frame.height * float(x_dpi / y_dpi))))
            yield np.asarray(frame.reduce(max(max(frame.size) // LONG_SIDE_PIXELS, 1)))


def _to_greyscale(frame: Image.Image) -> Image.Image:
    if frame.mode.startswith("I"):
        return Image.fromarray((np.asarray(frame) >> 8).astype(np.uint8))
    if frame.has_transparency_data:
        frame = Image.alpha_composite(Image.new("RGBA", frame.size, "white"), frame.convert("RGBA"))
    return frame.convert("L")
