"""The images of a question bank, which are decoded only if an exam uses them."""

import re
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from probgen.errors import ErrorCode, ProbgenError
from probgen.inputs.banks.svg import rasterize_svg, read_svg_size
from probgen.inputs.banks.xml_tree import get_root_name
from probgen.inputs.exam.image_store import MAX_MEGABYTES
from probgen.inputs.exam.images import build_picture, encode_picture, fit_picture
from probgen.inputs.files import read_bytes
from probgen.model.document import Picture
from probgen.model.record import BANK_PICTURE_PREFIX, PICTURE_PREFIX

CSS_PIXEL = 254 / 96
"""The length of a CSS pixel, in tenths of a millimetre."""
_FILE_NAME = re.compile(r"\S\.(png|jpe?g|gif|bmp|tiff?|webp|svg|[ew]mf)\b", re.IGNORECASE)


def _is_svg(content: bytes) -> bool:
    return (
        content[:100].lstrip(b"\xef\xbb\xbf \t\r\n")[:1] == b"<" and get_root_name(content) == "svg"
    )


def _build_picture(content: bytes, alt: str, display_width: float | None) -> Picture:
    if not _is_svg(content):
        return build_picture(content, alt, display_width)
    size = read_svg_size(content)
    return fit_picture(content, "png", size, alt, display_width or size[0] * CSS_PIXEL)


class BankImages:
    """The original content of a bank's images, keyed by `Picture.name`.

    `directory` is the bank's directory. If it is None, no file can be read.
    """

    def __init__(self, directory: Path | None = None) -> None:
        self._directory = directory
        self._contents: dict[str, bytes] = {}
        self._pictures: dict[tuple[bytes, str, float | None], Picture] = {}
        self._files: dict[Path, bytes | None] = {}

    @property
    def external_paths(self) -> tuple[Path, ...]:
        """The files in the bank's directory that it references, including missing ones."""
        return tuple(self._files)

    def add_image(
        self, content: bytes, alt: str = "", display_width: float | None = None
    ) -> Picture:
        """Store the image `content` and return its node. Only its header is read.

        `display_width` is in tenths of a millimetre. An `alt` that has a file name is discarded,
        since it can reveal the answer. Raises ProbgenError if the header is invalid.
        """
        key = (content, "" if _FILE_NAME.search(alt) else " ".join(alt.split()), display_width)
        if key not in self._pictures:
            picture = _build_picture(*key)
            name = picture.name.replace(PICTURE_PREFIX, BANK_PICTURE_PREFIX)
            self._contents[name] = content
            self._pictures[key] = replace(picture, name=name)
        return self._pictures[key]

    def encode_image(self, name: str) -> bytes:
        """Return the file to store for the picture `name`, or raise ProbgenError if corrupt."""
        content = self._contents[name]
        return rasterize_svg(content) if _is_svg(content) else encode_picture(content)

    def read_file(self, name: str) -> bytes:
        """Return the file `name`, or raise ProbgenError unless it is in the bank's directory."""
        if path := self._resolve_path(name):
            if path not in self._files:
                self._files[path] = None
                with suppress(OSError):
                    self._files[path] = read_bytes(path, MAX_MEGABYTES) if path.is_file() else None
            if (content := self._files[path]) is not None:
                return content
        raise ProbgenError(
            'its picture "{name}" is neither in the bank nor in the bank\'s folder.',
            ErrorCode.MISSING_FILE,
            name=name[-80:],
        )

    def _resolve_path(self, name: str) -> Path | None:
        # Resolving a UNC path would connect to its host, so anchored names are refused first.
        if self._directory and not re.match(r"[/\\]|\w+:", name):
            with suppress(ValueError, OSError, RuntimeError):
                path = (self._directory / name).resolve()
                if path.is_relative_to(self._directory.resolve()):
                    return path
        return None
