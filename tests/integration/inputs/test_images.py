"""Tests of the colour conversion, orientation and size limits of user images."""

import base64
import json
import struct
import zlib
from io import BytesIO
from pathlib import Path

import numpy as np
import pytest
from PIL import ExifTags, Image
from support.helpers import capture_cli_error, read_record_json, write_exam, write_file

import probgen

GREY, RED, WHITE = (128, 128, 128), (255, 0, 0), (255, 255, 255)
PARTS = {"count": {"prompt": "How many?", "answer": 2}}


def build_stored_image(name, *, is_logo=False):
    question = {"type": "question", "parts": PARTS, "opening": "" if is_logo else f"![A]({name})"}
    exam = write_exam(question, **({"logo": name} if is_logo else {}))
    probgen.build(exam, out="out", formats=["json"])
    (content,) = read_record_json("out")["exam"]["design"].values()
    return Image.open(BytesIO(base64.b64decode(content)))


def create_uniform_image(value, dtype):
    return Image.fromarray(np.full((8, 8), value, dtype))


def create_png_header(side):
    """Return a PNG whose header declares `side` by `side` pixels, with no pixel data."""

    def encode_chunk(content):
        return (
            struct.pack(">I", len(content) - 4) + content + struct.pack(">I", zlib.crc32(content))
        )

    header = b"IHDR" + struct.pack(">IIBBBBB", side, side, 1, 0, 0, 0, 0)
    return (
        b"\x89PNG\r\n\x1a\n" + encode_chunk(header) + encode_chunk(b"IDAT") + encode_chunk(b"IEND")
    )


@pytest.mark.parametrize(
    ("name", "image", "save_options", "expected_colour"),
    [
        ("16-bit grey.png", create_uniform_image(0x8080, "uint16"), {}, GREY),
        ("keyed.png", create_uniform_image(0x8080, "uint16"), {"transparency": 0x8080}, WHITE),
        ("big-endian.tif", create_uniform_image(0x8080, ">u2"), {}, GREY),
        ("32-bit.tif", create_uniform_image(0x8080, "int32"), {}, GREY),
        ("unit float.tif", create_uniform_image(0.502, "float32"), {}, GREY),
        ("byte float.tif", create_uniform_image(128, "float32"), {}, GREY),
        ("palette.png", Image.new("RGB", (8, 8), RED).quantize(), {}, RED),
        ("clear.gif", Image.new("P", (8, 8), 0), {"transparency": 0}, WHITE),
        ("alpha.png", Image.new("LA", (8, 8), (0, 127)), {}, GREY),
        ("cmyk.jpg", Image.new("CMYK", (8, 8), (0, 255, 255, 0)), {}, RED),
    ],
)
def test_build_preserves_image_colour(name, image, save_options, expected_colour):
    image.save(name, **save_options)
    assert build_stored_image(name).getpixel((4, 4)) == pytest.approx(expected_colour, abs=3)


@pytest.mark.parametrize("is_logo", [False, True])
def test_build_applies_exif_orientation(is_logo):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.new("RGB", (40, 20)).save("photo.jpg", exif=exif)
    assert build_stored_image("photo.jpg", is_logo=is_logo).size == (20, 40)


def test_build_stores_portable_logo_unchanged():
    Image.new("RGBA", (40, 20)).save("crest.png", compress_level=1)
    assert (
        build_stored_image("crest.png", is_logo=True).fp.getvalue()
        == Path("crest.png").read_bytes()
    )


@pytest.mark.parametrize("side", [10_000, 30_000])
@pytest.mark.parametrize(
    ("opening", "settings"),
    [("![A](mine/huge.png)", {}), ("", {"logo": "mine/huge.png"}), ("", {"templates": "mine"})],
)
def test_build_rejects_oversized_image(capsys, side, opening, settings):
    write_file("mine/typst/page.typ", '<% extends "typst/base.typ" %>')
    Path("mine/huge.png").write_bytes(create_png_header(side))
    exam = write_exam({"type": "question", "parts": PARTS, "opening": opening}, **settings)
    assert "huge.png: a picture may have 89 million pixels" in capture_cli_error(
        capsys, "build", exam
    )


def test_build_refuses_truncated_logo(capsys):
    Path("crest.png").write_bytes(create_png_header(100))
    exam = write_exam("least-squares", logo="crest.png")
    assert "crest.png: it is not a picture that can be read" in capture_cli_error(
        capsys, "build", exam
    )


def test_reprint_refuses_oversized_logo_in_record(capsys):
    Image.new("RGB", (4, 4)).save("crest.png")
    build_stored_image("crest.png", is_logo=True)
    record = read_record_json("out")
    record["exam"]["design"]["logo.png"] = base64.b64encode(create_png_header(30_000)).decode()
    path = write_file("record.json", json.dumps(record))
    assert "logo.png: a picture may have 89 million" in capture_cli_error(capsys, "reprint", path)
