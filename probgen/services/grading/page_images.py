"""Checks and rotation of the stored images of scanned pages, without the scan extra."""

from collections.abc import Iterable
from pathlib import Path

from probgen.errors import ErrorCode, ProbgenError, format_count, format_list
from probgen.model.gradebook_paths import GradebookPaths
from probgen.model.scans import ScannedPage
from probgen.writers.grades.page_files import has_page_image

ROTATED_JPEG_QUALITY = 90


def find_pages_without_image(
    gradebook_directory: Path, pages: Iterable[ScannedPage]
) -> list[ScannedPage]:
    """Return the pages whose image is missing or corrupt, except duplicate scans."""
    return [
        page
        for page in pages
        if not page.duplicate_of and not has_page_image(gradebook_directory, page.id)
    ]


def describe_missing_page_images(
    gradebook_directory: Path, pages: Iterable[ScannedPage]
) -> list[str]:
    """Return a note that names the scan files to reimport, or [] if no image is missing."""
    if not (lost_pages := find_pages_without_image(gradebook_directory, pages)):
        return []
    file_names = dict.fromkeys(page.file_name for page in lost_pages)
    return [
        f"{gradebook_directory / GradebookPaths.SCANS} lacks "
        f"{format_count(len(lost_pages), 'page image')}. No reading or "
        "mark is lost, but those pages cannot be shown or returned. To restore them, add these "
        f"scans again: {format_list(file_names)}."
    ]


def rotate_page_image(gradebook_directory: Path, page: ScannedPage | None) -> None:
    """Rotate the stored image of `page` clockwise by 90 degrees."""
    from PIL import Image

    if not page or not has_page_image(gradebook_directory, page.id):
        raise ProbgenError(
            "the image of this page is missing. Add its scan again.", ErrorCode.MISSING_FILE
        )
    if page.ocr_results is not None:
        raise ProbgenError(
            "this page was aligned by its corner marks, so it is already upright.",
            ErrorCode.CONFLICT,
        )
    path = gradebook_directory / page.image_path
    temp_path = path.with_suffix(".draft")
    with Image.open(path) as image:
        rotated = image.transpose(Image.Transpose.ROTATE_270)
    rotated.save(temp_path, "JPEG", quality=ROTATED_JPEG_QUALITY)
    temp_path.replace(path)
