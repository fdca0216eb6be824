"""Decoding of an instructor's images, and conversion to formats that all writers support."""

import hashlib
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from typing import TYPE_CHECKING

from probgen.errors import ErrorCode, ProbgenError
from probgen.model.document import Picture
from probgen.model.record import PICTURE_PREFIX

if TYPE_CHECKING:
    from PIL.Image import Image

FORMATS = ("PNG", "JPEG", "GIF", "BMP", "TIFF", "WEBP")
MAX_PIXEL_COUNT = 89_000_000
MAX_STORED_SIDE = 1500
"""The maximum side in pixels, which gives 300 dpi at the largest typical print size."""
MAX_UNCHANGED_LOGO_SIDE = 4000
SCREEN_DPI = 120
MAX_WIDTH, MAX_HEIGHT = 1250, 750
"""The maximum printed size of a picture, in tenths of a millimetre."""
DEFAULT_ALT = "A picture for this question."
_PHOTO_FORMATS = ("JPEG", "MPO", "WEBP")
_QUARTER_TURN_ORIENTATIONS = (5, 6, 7, 8)
_PORTABLE_MODES = ("1", "L", "LA", "P", "RGB", "RGBA")
_JPEG_QUALITY = 88


@contextmanager
def open_image(content: bytes) -> Iterator["Image"]:
    """Yield `content` as a lazily decoded image.

    Raises ProbgenError if it exceeds MAX_PIXEL_COUNT, or if decoding fails inside the block.
    """
    from PIL import Image

    size_error = ProbgenError(
        "a picture may have {max_pixel_count} million pixels, and this one has more. Save it at "
        "about {max_stored_side} pixels a side.",
        ErrorCode.LIMIT_EXCEEDED,
        max_pixel_count=MAX_PIXEL_COUNT // 10**6,
        max_stored_side=MAX_STORED_SIDE,
    )
    try:
        with warnings.catch_warnings(action="ignore"):
            image = Image.open(BytesIO(content), formats=FORMATS)
            if image.width * image.height > MAX_PIXEL_COUNT:
                raise size_error
            yield image
    except Image.DecompressionBombError:
        raise size_error from None
    except (OSError, ValueError, SyntaxError):
        raise ProbgenError(
            "it is not a picture that can be read. Save it as PNG or JPEG.", ErrorCode.INVALID_FILE
        ) from None


def validate_image_header(content: bytes) -> None:
    """Raise ProbgenError if the image header is invalid or exceeds MAX_PIXEL_COUNT."""
    with open_image(content):
        pass


def _reduce_bit_depth(image: "Image") -> "Image":
    """Return a 16-bit, 32-bit or float grayscale image scaled to 8 bits, without clipping."""
    import numpy as np
    from PIL import Image

    samples = np.nan_to_num(np.asarray(image, dtype="float32"), posinf=0, neginf=0)
    black, brightest = min(float(samples.min()), 0), float(samples.max())
    # 32-bit samples have no fixed white, so it is the smallest usual one that holds them.
    full_scales = {"F": (1, 255, 65535), "I": (255, 65535)}.get(image.mode, (65535,))
    white = next((scale for scale in full_scales if brightest <= scale), brightest)
    grey = Image.fromarray(np.rint((samples - black) * (255 / (white - black))).astype("uint8"))
    if "transparency" in image.info:
        grey.putalpha(Image.fromarray(samples != image.info["transparency"]).convert("L"))
    return grey


def flatten_image(image: "Image") -> "Image":
    """Return `image` as 8-bit RGB on a white background, with EXIF orientation applied."""
    from PIL import Image, ImageOps

    upright = ImageOps.exif_transpose(image)
    if upright.mode.startswith(("I", "F")):
        upright = _reduce_bit_depth(upright)
    background = Image.new("RGBA", upright.size, "white")
    return Image.alpha_composite(background, upright.convert("RGBA")).convert("RGB")


def encode_image(image: "Image", image_format: str) -> bytes:
    """Downscale `image` in place to MAX_STORED_SIDE, and return it encoded as `image_format`."""
    buffer = BytesIO()
    image.thumbnail((MAX_STORED_SIDE, MAX_STORED_SIDE))
    image.save(buffer, image_format, quality=_JPEG_QUALITY)
    return buffer.getvalue()


def _read_upright_size(image: "Image", content: bytes) -> tuple[int, int]:
    """Return the size that `flatten_image` gives `image`, which was opened from `content`."""
    from PIL import ExifTags

    # Pillow decodes a whole PNG to search it for metadata, and orients a TIFF's size itself.
    has_no_metadata = image.format == "PNG" and not any(
        marker in content for marker in (b"eXIf", b"Raw profile type exif", b"tiff:Orientation")
    )
    if has_no_metadata or image.format == "TIFF":
        return image.size
    is_turned = image.getexif().get(ExifTags.Base.Orientation) in _QUARTER_TURN_ORIENTATIONS
    return (image.height, image.width) if is_turned else image.size


def build_picture(content: bytes, alt: str = "", display_width: float | None = None) -> Picture:
    """Return the node for the image `content`, named by its hash. Only its header is read.

    `display_width` is in tenths of a millimetre. By default, the image is sized at SCREEN_DPI.
    """
    with open_image(content) as image:
        suffix = "jpg" if image.format in _PHOTO_FORMATS else "png"
        size = _read_upright_size(image, content)
    return fit_picture(content, suffix, size, alt, display_width)


def fit_picture(
    content: bytes, suffix: str, size: tuple[float, float], alt: str, display_width: float | None
) -> Picture:
    """Return the node of `build_picture` for an image of `size` pixels, stored with `suffix`."""
    width, height = size
    requested_scale = display_width / width if display_width else 254 / SCREEN_DPI
    scale = min(requested_scale, MAX_WIDTH / width, MAX_HEIGHT / height)
    return Picture(
        f"{PICTURE_PREFIX}{hashlib.sha256(content).hexdigest()[:16]}.{suffix}",
        alt or DEFAULT_ALT,
        max(round(width * scale), 1),
        max(round(height * scale), 1),
    )


def encode_picture(content: bytes) -> bytes:
    """Return the file that the record stores for the picture that `build_picture` returns."""
    with open_image(content) as image:
        image_format = "JPEG" if image.format in _PHOTO_FORMATS else "PNG"
        flattened_image = flatten_image(image)
    return encode_image(flattened_image, image_format)


def normalize_logo(content: bytes) -> bytes:
    """Return the logo as a PNG or JPEG that all writers render identically.

    A logo that needs no conversion is returned unchanged, since sheet codes hash its bytes.
    """
    from PIL import ExifTags

    with open_image(content) as image:
        image.load()
        is_upright = image.getexif().get(ExifTags.Base.Orientation, 1) == 1
        is_small = max(image.size) <= MAX_UNCHANGED_LOGO_SIDE
        if image.mode in _PORTABLE_MODES and is_upright and is_small:
            return content
        return encode_image(flatten_image(image), "PNG" if image.format == "PNG" else "JPEG")
