"""Caches rendered PDFs between builds, keyed by template context and installation hash."""

import hashlib
from contextlib import suppress
from pathlib import Path

import msgspec

from probgen.model.output_paths import OutputPaths
from probgen.model.record import Box
from probgen.writers.files.filenames import make_file_stem
from probgen.writers.files.fingerprint import compute_installation_hash

PDF_DIRECTORIES = {
    "sheet": OutputPaths.STUDENTS,
    "key": OutputPaths.KEYS,
    "marking": OutputPaths.GRADING_KEYS,
}
PartBoxes = list[tuple[Box, ...]]


def get_pdf_path(kind: str, version_id: str) -> str:
    """Return the path of a version's PDF of `kind`, relative to the output directory."""
    return f"{PDF_DIRECTORIES[kind]}/{make_file_stem(version_id)}.pdf"


def compute_pdf_hash(context: object, pdf: bytes) -> str:
    """Return a hash of `pdf`, its template `context` and the probgen installation."""
    return hashlib.sha256(
        msgspec.msgpack.encode([compute_installation_hash(), context, pdf])
    ).hexdigest()[:32]


class PdfCache:
    """The PDFs of the previous build, validated by their hashes."""

    def __init__(self, output_directory: Path) -> None:
        self.output_directory, self.boxes_by_hash = output_directory, dict[str, msgspec.Raw]()
        with suppress(OSError, msgspec.DecodeError):
            self.boxes_by_hash = msgspec.json.decode(
                (output_directory / OutputPaths.PDF_CACHE_INDEX).read_bytes(),
                type=dict[str, msgspec.Raw],
            )

    def find_pdf(self, name: str, context: object) -> tuple[bytes, str, PartBoxes] | None:
        """Return the cached PDF, its hash and its boxes, or None on a cache miss."""
        with suppress(OSError, KeyError, msgspec.DecodeError):
            pdf = (self.output_directory / name).read_bytes()
            pdf_hash = compute_pdf_hash(context, pdf)
            return pdf, pdf_hash, msgspec.json.decode(self.boxes_by_hash[pdf_hash], type=PartBoxes)
        return None
