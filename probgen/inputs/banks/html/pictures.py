"""Conversion of <img> elements to pictures or maths. Nothing is fetched."""

import base64
import re
from collections.abc import Callable
from pathlib import PurePosixPath
from urllib.parse import unquote, unquote_to_bytes

from lxml.etree import _Element

from probgen.errors import ErrorCode, ProbgenError
from probgen.inputs.banks.html.css import parse_style
from probgen.inputs.banks.images import CSS_PIXEL, BankImages
from probgen.model.document import Picture

FileReader = Callable[[str], bytes]
"""Returns the content of the file with a relative name, or raises ProbgenError."""

FILE_PREFIX = re.compile(r"(?:@@PLUGINFILE@@|\$IMS[-_]CC[-_]FILE_?BASE\$)/*")
"""The placeholders with which Moodle and Canvas refer to the files of an export."""
_REMOTE_URL = re.compile(r"(?:https?:|ftp:)?//|/(?:courses|users|assessment_questions)/", re.I)
_EQUATION_URL = re.compile(r"/equation_images/([^?]*)|latex\.codecogs\.com/[^?]*\?(.*)")


def decode_base64(text: str) -> bytes:
    """Return the content of an embedded file, or raise ProbgenError if it is corrupt."""
    try:
        return base64.b64decode(text + "==")
    except ValueError:
        raise ProbgenError("its embedded picture is damaged.", ErrorCode.INVALID_FILE) from None


def get_equation_source(image: _Element) -> str | None:
    """Return the TeX of an equation editor's `image`, or None if it is an ordinary picture."""
    if tex := image.get("data-equation-content"):
        return str(tex)
    if match := _EQUATION_URL.search(image.get("src", "")[:4000]):
        # Canvas encodes the formula twice.
        return unquote(unquote(match[1] or match[2] or "")).replace("&space;", " ")
    return None


def _get_display_width(image: _Element) -> float | None:
    width = parse_style(image.get("style", "")).declarations.get("width") or image.get("width", "")
    match = re.fullmatch(r"(\d{1,5}(?:\.\d+)?)(?:px)?", width.strip())
    return float(match[1]) * CSS_PIXEL if match else None


def load_picture(image: _Element, images: BankImages, read_file: FileReader) -> Picture:
    """Add the file of `image` to `images`. Raises ProbgenError if it is remote or unreadable."""
    url, alt = image.get("src", "").strip(), image.get("alt", "")
    if url[:5].lower() == "data:":
        header, _, payload = url.partition(",")
        is_base64 = header.lower().endswith("base64")
        name, content = (
            "",
            decode_base64(unquote(payload)) if is_base64 else unquote_to_bytes(payload),
        )
    elif _REMOTE_URL.match(url):
        raise ProbgenError(
            'its picture "{url}" is on the web, and pictures are not fetched. Embed it.',
            ErrorCode.INVALID_VALUE,
            url=url[:80],
        )
    else:
        name = FILE_PREFIX.sub("", unquote(url.partition("?")[0]), count=1)
        content = read_file(name)
    if re.sub(r"[\W_]", "", alt.lower()) == re.sub(r"[\W_]", "", PurePosixPath(name).stem.lower()):
        alt = ""
    try:
        return images.add_image(content, alt, _get_display_width(image))
    except ProbgenError as error:
        raise error.wrap_message(
            "its picture{name} cannot be used: {message}", name=name and f' "{name[-80:]}"'
        ) from None
