"""Import of scanned files as gradebook pages."""

import hashlib
import logging
import os
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from probgen.answer_kinds.registry import get_answer_kind
from probgen.errors import ErrorCode, Message, ProbgenError, build_missing_extra_error, format_count
from probgen.grading.matching.sheet_index import SheetIndex
from probgen.inputs.files import read_prefix
from probgen.model.codes import compute_hash_code
from probgen.model.gradebook_paths import GradebookPaths
from probgen.model.record import ExamMetadata, Problem
from probgen.model.scans import (
    BLANK,
    CROSSED_OUT,
    MULTIPLE_SELECTED,
    UNRECOGNIZED_TEXT,
    OcrResult,
    ScannedPage,
)
from probgen.services.grading.page_images import find_pages_without_image
from probgen.services.progress import ProgressCallback
from probgen.writers.files.output_directory import OutputDirectory

try:
    from probgen.scans import handwriting
    from probgen.scans.duplicates import DuplicateScanDetector
    from probgen.scans.page_images import GreyImage, count_pages, iter_page_images
    from probgen.scans.reader import PageScanResult, read_pages, read_unaligned_page

    handwriting.get_model_path()
except ImportError:
    raise build_missing_extra_error("scans", "scan") from None

logger = logging.getLogger(__name__)

MAX_WORKER_THREADS = 6
_PendingImage = tuple[str, str, Future[list[PageScanResult]]]
"""An image's hash, its source, and the future of its recognized pages."""


def _are_results_incompatible(first: OcrResult, second: OcrResult) -> bool:
    """Return whether two OCR results cannot come from the same handwriting."""
    if first.warning and second.warning:
        return False
    warning = first.warning or second.warning
    return warning in (BLANK[1], CROSSED_OUT, MULTIPLE_SELECTED) if warning else first != second


class ScanImporter:
    """An importer of scans, which stages page images so that a failure leaves no files."""

    def __init__(
        self,
        directory: OutputDirectory,
        sheet_index: SheetIndex,
        known_pages: Sequence[ScannedPage],
    ) -> None:
        self.directory, self.sheet_index = directory, sheet_index
        self.pages_by_id = {page.id: page for page in known_pages}
        self.lost_ids = {
            page.id for page in find_pages_without_image(directory.root_directory, known_pages)
        }
        self.staging_directory = directory.scratch_directory / GradebookPaths.SCANS
        self.staging_directory.mkdir()
        self.duplicate_detector = DuplicateScanDetector(self._read_page_image)
        self.new_pages: list[ScannedPage] = []
        self.counts = Counter[str]()
        """The number of pages read, by outcome: new, blank, repeated or restored."""
        self.errors: list[ProbgenError] = []
        """An error for each file that could not be read."""

    def _read_page_image(self, page_id: str) -> bytes:
        staged_path = self.staging_directory.parent / GradebookPaths.get_page_image_name(page_id)
        stored_path = self.directory.root_directory / GradebookPaths.get_page_image_name(page_id)
        return (staged_path if staged_path.exists() else stored_path).read_bytes()

    def _find_sheet_content(self, code: str) -> tuple[ExamMetadata, Sequence[Problem]] | None:
        sheets = self.sheet_index.find_sheets_by_code(code)
        return (sheets[0].metadata, sheets[0].version.problems) if sheets else None

    def read_files(self, paths: Sequence[Path], progress: ProgressCallback | None) -> None:
        """Recognize the pages in `paths`, skipping corrupt files. Raise if no page is readable."""
        image_counts = []
        for path in paths:
            read_prefix(path, 1)  # A missing path is an error, and is not skipped.
            try:
                image_counts.append((path, count_pages(path)))
            except ProbgenError as error:
                self.errors.append(error)
        worker_count = min(os.cpu_count() or 1, MAX_WORKER_THREADS)
        total, pending = sum(count for _, count in image_counts), deque[_PendingImage]()
        logger.info("Reading %d scanned images with %d threads", total, worker_count)
        handwriting.preload_model()
        with ThreadPoolExecutor(worker_count) as pool:
            for completed, (source, scan) in enumerate(self._load_images(image_counts), 1):
                image_hash = hashlib.sha256(scan.tobytes()).hexdigest()
                known_page = self.pages_by_id.get(compute_hash_code(image_hash, length=10))
                if known_page and not self._is_image_missing(known_page):
                    self.counts["repeated"] += 1
                elif known_page and known_page.ocr_results is None and not known_page.duplicate_of:
                    pending.append((image_hash, source, pool.submit(read_unaligned_page, scan)))
                else:
                    pending.append(
                        (
                            image_hash,
                            source,
                            pool.submit(read_pages, scan, self._find_sheet_content),
                        )
                    )
                while len(pending) > 2 * worker_count:
                    self._add_image(*pending.popleft())
                if progress:
                    progress(completed, total)
            while pending:
                self._add_image(*pending.popleft())
        if self.errors and not self.counts:
            raise self.errors[0]
        self._require_matching_exam()

    def _load_images(
        self, image_counts: Sequence[tuple[Path, int]]
    ) -> Iterator[tuple[str, GreyImage]]:
        """Yield (source name, image) for each page. A corrupt file yields pages until its error."""
        for path, count in image_counts:
            try:
                for number, scan in enumerate(iter_page_images(path, count), 1):
                    yield f"{path.name}, page {number}" if count > 1 else path.name, scan
            except ProbgenError as error:
                self.errors.append(error)

    def _is_image_missing(self, page: ScannedPage) -> bool:
        return (page.duplicate_of or page.id) in self.lost_ids

    def _add_image(
        self, image_hash: str, source: str, future: Future[list[PageScanResult]]
    ) -> None:
        results = future.result()
        if not results:
            self.counts["blank"] += 1
        elif len(results) == 1:
            self._add_page(compute_hash_code(image_hash, length=10), source, results[0])
        else:
            for number, result in enumerate(results, 1):
                page_id = compute_hash_code(image_hash, number, length=10)
                self._add_page(page_id, f"{source} ({number} of {len(results)})", result)

    def _add_page(self, page_id: str, source: str, result: PageScanResult) -> None:
        if page := self.pages_by_id.get(page_id):
            original_id = page.duplicate_of or page.id
        else:
            original_id = self._find_original_page_id(result)
            page = self.pages_by_id[page_id] = ScannedPage(
                id=page_id,
                source=source,
                code=result.code,
                number=result.page_number,
                ocr_results=None if original_id else result.ocr_results,
                duplicate_of=original_id,
            )
            self.new_pages.append(page)
        if original_id and original_id not in self.lost_ids:
            self.counts["repeated"] += 1
            return
        self.counts["restored" if original_id else "new"] += 1
        self.lost_ids.discard(original_id)
        (
            self.staging_directory.parent
            / GradebookPaths.get_page_image_name(original_id or page_id)
        ).write_bytes(result.image)

    def _find_original_page_id(self, result: PageScanResult) -> str:
        """Return the id of the page of which `result` is a duplicate scan, or ""."""
        if (ocr_results := result.ocr_results) is None:
            return ""
        sheet = self.sheet_index.find_sheets_by_code(result.code)[0]
        has_handwriting = any(
            not get_answer_kind(sheet.parts[label][1]).has_options
            and ocr_result.text not in (BLANK[0], UNRECOGNIZED_TEXT)
            for label, ocr_result in ocr_results.items()
        )
        if not (sheet.examinee.name or has_handwriting):
            return ""  # Two students' bubbles can be indistinguishable.
        candidates = [
            page.id
            for page in self.pages_by_id.values()
            if (page.code, page.number) == (result.code, result.page_number)
            and page.ocr_results is not None
            and not any(
                _are_results_incompatible(old, ocr_results.get(label, old))
                for label, old in page.ocr_results.items()
            )
        ]
        # Without an image to compare, only a named sheet shows that it is the same paper.
        if sheet.examinee.name and len(candidates) == 1 and candidates[0] in self.lost_ids:
            return candidates[0]
        comparable = [page_id for page_id in candidates if page_id not in self.lost_ids]
        return self.duplicate_detector.find_original_page(
            result.image, comparable, bool(sheet.examinee.name)
        )

    def _require_matching_exam(self) -> None:
        codes = {page.code for page in self.new_pages} - {""}
        has_known_pages = self.counts["repeated"] or self.counts["restored"]
        if len(codes) > 1 and not has_known_pages and not codes & self.sheet_index.by_code.keys():
            raise ProbgenError(
                "these scans are of another exam. Name the output folder that their sheets were "
                "printed from.",
                ErrorCode.CONFLICT,
                location=self.new_pages[0].source,
            )

    def commit_images(self) -> None:
        """Move the staged images into the gradebook directory, before the database commit.

        If that commit fails, the unreferenced images are harmless.
        """
        (self.directory.root_directory / GradebookPaths.SCANS).mkdir(exist_ok=True)
        for image_path in self.staging_directory.iterdir():
            image_path.replace(
                self.directory.root_directory / GradebookPaths.SCANS / image_path.name
            )

    def iter_notes(self) -> Iterator[str | Message]:
        """Yield the page counts by outcome, and a note for each unreadable file."""
        names = {"blank": "blank", "repeated": "scanned before", "restored": "restored"}
        details = [f"{self.counts[key]} {name}" for key, name in names.items() if self.counts[key]]
        yield ", ".join([f"Read {format_count(self.counts.total(), 'page')}", *details]) + "."
        yield from (Message("Set aside: {error}", error=error) for error in self.errors)
