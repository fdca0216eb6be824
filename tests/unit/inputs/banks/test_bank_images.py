"""Tests of a bank's image store."""

from io import BytesIO

import pytest
from PIL import Image
from support.lms_banks import make_image

from probgen.errors import ProbgenError
from probgen.inputs.banks.images import BankImages
from probgen.inputs.exam.images import DEFAULT_ALT


@pytest.mark.parametrize("image_format", ["PNG", "JPEG", "TIFF", "WEBP"])
def test_add_sizes_rotated_image_as_encode_stores_it(image_format):
    images = BankImages()
    picture = images.add_image(
        make_image((200, 100), image_format, orientation=6), display_width=150
    )
    assert (picture.width, picture.height) == (150, 300)
    assert Image.open(BytesIO(images.encode_image(picture.name))).size == (100, 200)


def test_add_discards_file_name_as_alt():
    assert BankImages().add_image(make_image(), "skewed right.PNG").alt == DEFAULT_ALT
    assert BankImages().add_image(make_image(), "A  histogram").alt == "A histogram"


def test_encode_reports_truncation_that_add_does_not_decode():
    images = BankImages()
    picture = images.add_image(make_image()[:-40])
    with pytest.raises(ProbgenError, match="not a picture"):
        images.encode_image(picture.name)


def test_read_file_stays_inside_directory(tmp_path):
    directory, outside_path = tmp_path / "bank", tmp_path / "outside.png"
    directory.mkdir()
    outside_path.write_bytes(b"outside")
    (directory / "plot.png").write_bytes(b"inside")
    images = BankImages(directory)
    assert images.read_file("plot.png") == b"inside"
    for name in ("../outside.png", str(outside_path), outside_path.as_uri(), "missing.png"):
        with pytest.raises(ProbgenError, match="neither in the bank nor"):
            images.read_file(name)
    assert [path.name for path in images.external_paths] == ["plot.png", "missing.png"]


def make_svg(content):
    attributes = 'xmlns="http://www.w3.org/2000/svg" width="40mm" height="20mm" viewBox="0 0 2 1"'
    return f"<svg {attributes}>{content}</svg>".encode()


def test_encode_rasterizes_svg():
    images = BankImages()
    picture = images.add_image(make_svg('<rect width="1" height="1"/>'))
    image = Image.open(BytesIO(images.encode_image(picture.name))).convert("L")
    assert (picture.width, picture.height, image.size) == (400, 200, (1500, 750))
    assert (image.getpixel((300, 300)), image.getpixel((1200, 300))) == (0, 255)


@pytest.mark.parametrize("content", ['<image href="plot.png"/>', "<foreignObject/>"])
def test_add_refuses_svg_that_is_not_self_contained(content):
    with pytest.raises(ProbgenError, match="SVG image"):
        BankImages().add_image(make_svg(content))
