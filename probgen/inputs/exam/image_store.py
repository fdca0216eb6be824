"""Loading of the images that an instructor's Markdown references, for storage in the record."""

from pathlib import Path
from typing import Any

from probgen.engine.content.markdown import list_picture_names
from probgen.errors import ErrorCode, ProbgenError, prepend_error_location
from probgen.inputs.exam.images import build_picture, encode_picture
from probgen.inputs.files import MEGABYTE, read_bytes
from probgen.inputs.toml_file import iter_strings
from probgen.model.document import Picture

MAX_MEGABYTES = 20


class ImageStore:
    """An exam's encoded images, keyed by a file name derived from their content hash."""

    def __init__(self) -> None:
        self.files: dict[str, bytes] = {}

    def load_referenced_images(self, table: Any, base_directory: Path) -> dict[str, Picture]:
        """Load each image that a string in `table` references, and return them by name."""
        names = dict.fromkeys(
            name for _, text in iter_strings(table) for name in list_picture_names(text)
        )
        if url := next((name for name in names if "://" in name), None):
            raise ProbgenError(
                "pictures are not fetched. Save it, and name the file.",
                ErrorCode.INVALID_VALUE,
                location=url[:80],
            )
        return {name: self._add_image(base_directory / name) for name in names}

    def _add_image(self, path: Path) -> Picture:
        content = read_bytes(path, MAX_MEGABYTES)
        with prepend_error_location(path):
            picture = build_picture(content)
            self.files[picture.name] = encode_picture(content)
        require_total_size_limit(self.files)
        return picture


def require_total_size_limit(files: dict[str, bytes]) -> None:
    """Raise ProbgenError if the image `files` exceed MAX_MEGABYTES in total."""
    if sum(map(len, files.values())) > MAX_MEGABYTES * MEGABYTE:
        raise ProbgenError(
            "an exam's pictures may total {max_megabytes} MB. Use fewer.",
            ErrorCode.LIMIT_EXCEEDED,
            max_megabytes=MAX_MEGABYTES,
        )
