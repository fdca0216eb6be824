"""Checks that the stored image of a scanned page is intact."""

import os
from pathlib import Path

from probgen.model.gradebook_paths import GradebookPaths

JPEG_END = b"\xff\xd9"


def has_page_image(gradebook_directory: Path, page_id: str) -> bool:
    """Return whether the JPEG image of `page_id` exists and is not truncated."""
    try:
        with (gradebook_directory / GradebookPaths.get_page_image_name(page_id)).open("rb") as file:
            file.seek(-len(JPEG_END), os.SEEK_END)
            return file.read() == JPEG_END
    except OSError:
        return False
