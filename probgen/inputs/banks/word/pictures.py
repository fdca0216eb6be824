"""Conversion of a Word document's drawings to pictures, as they are cropped and turned there."""

import re
from io import BytesIO
from xml.etree.ElementTree import Element

from probgen.errors import ProbgenError
from probgen.inputs.banks.images import BankImages
from probgen.inputs.banks.lists.source import UnreadableObject
from probgen.inputs.banks.word.package import R, WordPackage, parse_integer
from probgen.inputs.exam.images import flatten_image, open_image
from probgen.model.document import Picture

EMU_PER_TENTH_MM = 3600
_SIDES = {"l": "left", "t": "top", "r": "right", "b": "bottom"}
_SHAPE_NAMES = {"wsp", "chart", "relIds", "txbxContent", "line", "oval", "group", "contentPart"}
_Crop = tuple[float, ...]
"""The fractions that are removed from the left, top, right and bottom."""


def _read_crop(elements: dict[str, Element]) -> _Crop:
    if (rectangle := elements.get("srcRect")) is not None:
        return tuple(parse_integer(rectangle.get(side)) / 100_000 for side in _SIDES)
    legacy = elements.get("imagedata", Element(""))
    matches = (
        re.fullmatch(r"(\d*\.?\d+)(f?)", legacy.get(f"crop{s}", "")) for s in _SIDES.values()
    )
    return tuple(float(m[1]) / (65536 if m[2] else 1) if m else 0 for m in matches)


def _transform_image(content: bytes, crop: _Crop, transform: Element) -> bytes:
    """Return `content` as Word shows it, since the part that is cropped off can be an answer."""
    from PIL import ImageOps

    with open_image(content) as source:
        image = flatten_image(source)
        left, top, right, bottom = (
            round(fraction * size) for fraction, size in zip(crop, image.size * 2, strict=True)
        )
        image = ImageOps.crop(image, (left, top, right, bottom))
        if transform.get("flipH") in ("1", "true"):
            image = ImageOps.mirror(image)
        if transform.get("flipV") in ("1", "true"):
            image = ImageOps.flip(image)
        image = image.rotate(-_read_angle(transform), expand=True, fillcolor="white")
        image.save(buffer := BytesIO(), "JPEG" if source.format == "JPEG" else "PNG", quality=95)
    return buffer.getvalue()


def _read_angle(transform: Element) -> float:
    rotation = transform.get("rot", "")
    return parse_integer(rotation.lstrip("-")) / (-60_000 if rotation[:1] == "-" else 60_000)


def convert_drawing(
    drawing: Element, package: WordPackage, images: BankImages
) -> Picture | UnreadableObject | None:
    """Return the picture in a `w:drawing` or `w:pict`, or None if it is a horizontal rule."""
    names = [element.tag.rpartition("}")[2] for element in drawing.iter()]
    elements = dict(zip(names, drawing.iter(), strict=True))
    if any(key.endswith("}hr") for element in elements.values() for key in element.attrib):
        return None
    if names.count("blip") + names.count("imagedata") != 1 or _SHAPE_NAMES.intersection(names):
        return UnreadableObject(
            "it has a Word chart, shape or text box, which cannot be read. Replace it with "
            "ordinary text, or with a PNG picture"
        )
    reference = elements["blip" if "blip" in elements else "imagedata"]
    content = package.read_media(reference.get(f"{R}embed") or reference.get(f"{R}id", ""))
    if content is None:
        return UnreadableObject("its picture is linked, and is not in the document. Insert it")
    missing = Element("")
    crop, transform = _read_crop(elements), elements.get("xfrm", missing)
    side = "cy" if round(_read_angle(transform)) % 180 == 90 else "cx"
    width = parse_integer(elements.get("extent", missing).get(side)) / EMU_PER_TENTH_MM
    try:
        if any(crop) or not {"0", "false"}.issuperset(transform.attrib.values()):
            content = _transform_image(content, crop, transform)
        return images.add_image(
            content, elements.get("docPr", missing).get("descr", ""), width or None
        )
    except ProbgenError as error:
        return UnreadableObject(f"its picture cannot be used: {error}")
