"""Merges PDFs into one file for printing, and splits a merged file into documents."""

from collections.abc import Iterator, Sequence
from io import BufferedWriter, BytesIO, FileIO
from pathlib import Path
from typing import Any

from pypdfium2 import PdfDocument


class _ErrorCapturingWriter(BufferedWriter):
    """A file that stores a write error, which PDFium's C caller would otherwise discard."""

    write_error: BaseException | None = None

    def write(self, data: Any) -> int:
        try:
            return 0 if self.write_error else super().write(data)
        except BaseException as error:
            self.write_error = error
            return 0


class MergedPdf:
    """A concatenation of PDFs, each padded to an even page count if two-sided."""

    def __init__(self, is_two_sided: bool = False) -> None:
        self.is_two_sided = is_two_sided
        self.document = PdfDocument.new()

    def append_pdf(self, pdf: bytes) -> None:
        """Append the pages of `pdf`, and a blank page if two-sided printing needs one."""
        with PdfDocument(pdf) as source_document:
            self.document.import_pages(source_document)
            if self.is_two_sided and len(source_document) % 2:
                self.document.new_page(*source_document.get_page_size(0)).close()

    def save_pdf(self, path: Path) -> None:
        """Write the merged PDF to `path`, and close it."""
        with self.document, _ErrorCapturingWriter(FileIO(path, "w")) as file:
            self.document.save(file)
            if file.write_error:
                raise file.write_error


def iter_page_ranges(page_counts: Sequence[int], is_two_sided: bool) -> Iterator[range]:
    """Yield the page indices of each document in a merged PDF."""
    start = 0
    for page_count in page_counts:
        yield range(start, start + page_count)
        start += page_count
        if is_two_sided:
            start += page_count % 2


def extract_pages(merged_document: PdfDocument, page_indices: range) -> bytes:
    """Return a PDF of the pages of `merged_document` at `page_indices`."""
    buffer = BytesIO()
    with PdfDocument.new() as extracted_document:
        extracted_document.import_pages(merged_document, list(page_indices))
        extracted_document.save(buffer)
    return buffer.getvalue()
