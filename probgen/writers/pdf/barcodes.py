"""Computes a sheet's QR codes and registration marks for the Typst and LaTeX templates."""

import re

import numpy as np
import zxingcpp

from probgen.model.fiducials import (
    BARCODE_SIZE,
    FIDUCIAL_SIZE,
    compute_fiducial_layout,
    format_barcode_text,
)
from probgen.model.record import ExamMetadata

QR_MODULE_COUNT = 21
ModuleRuns = list[tuple[int, int, int]]
"""The column, row and length of each horizontal run of dark modules."""


def _encode_qr_runs(sheet_code: str, page_number: int) -> ModuleRuns:
    barcode = zxingcpp.create_barcode(
        format_barcode_text(sheet_code, page_number), zxingcpp.BarcodeFormat.QRCode, ec_level="Q"
    )
    pixels = np.asarray(barcode.to_image(add_quiet_zones=False)).tobytes()
    rows = (
        pixels[start : start + QR_MODULE_COUNT] for start in range(0, len(pixels), QR_MODULE_COUNT)
    )
    return [
        (run.start(), row, len(run[0]))
        for row, modules in enumerate(rows)
        for run in re.finditer(b"\0+", modules)
    ]


def build_registration_marks(metadata: ExamMetadata, page_count: int) -> dict[str, object] | None:
    """Return the template data for registration marks and QR codes, or None if disabled."""
    if not metadata.barcodes:
        return None
    # Encode one extra page, in case a custom header pushes a part onto a new page.
    barcodes = [
        _encode_qr_runs(metadata.build, page_number) for page_number in range(1, page_count + 2)
    ]
    sizes = {"corner": FIDUCIAL_SIZE, "side": BARCODE_SIZE, "modules": QR_MODULE_COUNT}
    return {**compute_fiducial_layout(metadata.paper)._asdict(), **sizes, "barcodes": barcodes}
