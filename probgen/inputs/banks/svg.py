"""Validation, measurement and rasterization of a bank's SVG images."""

import re
from tempfile import TemporaryDirectory

from probgen.errors import ErrorCode, ProbgenError
from probgen.inputs.banks.xml_tree import decode_xml, parse_xml
from probgen.inputs.exam.images import MAX_STORED_SIDE

_PIXELS_PER_UNIT = {"": 1, "px": 1, "pt": 4 / 3, "in": 96, "cm": 96 / 2.54, "mm": 96 / 25.4}
_LENGTH = re.compile(r"\s*([0-9]{1,6}(?:\.[0-9]*)?)(px|pt|in|cm|mm|)\s*")
_INTERNAL_REFERENCE = re.compile(r"#|data:image/(?:png|jpeg|gif);")
_TYPST_SOURCE = """
#set page(width: {width}pt, height: {height}pt, margin: 0pt, fill: white)
#image(bytes(sys.inputs.svg), format: "svg", width: 100%, height: 100%, fit: "contain")
"""


def _build_svg_error(cause: str) -> ProbgenError:
    return ProbgenError(
        "it is an SVG image that {cause}. Save it as PNG.", ErrorCode.INVALID_FILE, cause=cause
    )


def _parse_length(text: str) -> float:
    match = _LENGTH.fullmatch(text)
    return float(match[1]) * _PIXELS_PER_UNIT[match[2]] if match else 0


def read_svg_size(content: bytes) -> tuple[float, float]:
    """Return the size in CSS pixels. Raises ProbgenError unless the image is self-contained."""
    root = parse_xml(decode_xml(content)).root
    for element in root.iter():
        if element.tag in ("foreignObject", "script"):
            raise _build_svg_error(f"has a <{element.tag}>")
        for name, value in element.items():
            if (
                name.endswith("href")
                and element.tag != "a"
                and not _INTERNAL_REFERENCE.match(value)
            ):
                raise _build_svg_error("refers to another file")
    view_box = root.get("viewBox", "").replace(",", " ").split()
    for lengths in ([root.get("width", ""), root.get("height", "")], view_box[2:]):
        match list(map(_parse_length, lengths)):
            case [width, height] if width and height:
                return width, height
    raise _build_svg_error("has no size")


def rasterize_svg(content: bytes) -> bytes:
    """Return the image `content` as a PNG whose longer side is MAX_STORED_SIDE."""
    import typst

    size = read_svg_size(content)
    width, height = (max(round(side * MAX_STORED_SIDE / max(size)), 1) for side in size)
    source = _TYPST_SOURCE.format(width=width, height=height).encode()
    inputs = {"svg": decode_xml(content).lstrip("\ufeff \t\n")}
    try:
        with TemporaryDirectory() as empty_directory:
            image = typst.Compiler(root=empty_directory).compile(
                input=source, format="png", ppi=72, sys_inputs=inputs
            )
    except typst.TypstError:
        raise _build_svg_error("cannot be drawn") from None
    assert isinstance(image, bytes)
    return image
