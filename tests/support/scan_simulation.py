"""Simulated handwriting on printed sheets, and the degradation of copiers and cameras."""

import io
import math
import random
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
import pypdfium2
from PIL import Image, ImageDraw, ImageFont

DPI = 300
MM, PT = DPI / 25.4, DPI / 72
BUBBLE_STYLES = ("fill", "tick", "cross", "ring")


def render_font_digit(digit, rng):
    """Return a slightly rotated digit as a cropped mask with levels from 0 to 255."""
    glyph = Image.new("L", (120, 140))
    ImageDraw.Draw(glyph).text((20, 10), digit, 255, ImageFont.load_default(100), stroke_width=1)
    glyph = glyph.rotate(rng.uniform(-6, 6), Image.BICUBIC)
    return glyph.crop(glyph.getbbox())


class SimulatedSheet:
    """The page images of one student's sheet, on which answers can be written."""

    def __init__(self, pdf, version, seed=0, digit=render_font_digit):
        with pypdfium2.PdfDocument(pdf) as document:
            self.pages = [
                page.render(PT, grayscale=True).to_pil().convert("L") for page in document
            ]
        self.parts = {p["label"]: p for problem in version["problems"] for p in problem["parts"]}
        self.rng, self.digit = random.Random(f"{version['id']} {seed}"), digit
        self.shade, self.size = self.rng.randint(10, 95), self.rng.uniform(3.6, 5)

    def get_answer_box(self, label, index=0):
        """Return the page image, and the left, top, width and height of a box in pixels."""
        page, *sides = self.parts[label]["boxes"][index]
        return self.pages[page - 1], *(side * PT for side in sides)

    def draw_pen_line(self, page, *points):
        """Draw a polyline through `points`, in pixels, on the image `page`."""
        ImageDraw.Draw(page).line(points, self.shade, round(0.4 * MM), joint="curve")

    def write_number(self, label, text):
        """Write `text` in the box of `label`, and return the text's left x, right x, centre y."""
        page, left, top, width, height = self.get_answer_box(label)
        uniform, box_scale = self.rng.uniform, min(height / (8 * MM), 1.72)
        size = min(self.size * MM * box_scale, 1.05 * (width - 3 * MM) / len(text))
        start = x = left + 1.5 * MM + uniform(0, max(width - 4 * MM - size * len(text), 0))
        middle = top + min(height, 8 * MM * box_scale) / 2 + uniform(-0.6, 0.6) * MM
        for character in text:
            if character == "-":
                self.draw_pen_line(page, (x, middle), (x + size * 0.5, middle + uniform(-2, 2)))
                x += size * 0.7
            elif character == ".":
                y, radius = middle + size * uniform(0.35, 0.48), uniform(0.25, 0.4) * MM * box_scale
                ImageDraw.Draw(page).circle((x + radius, y), radius, self.shade)
                x += 2 * radius + size * uniform(0.1, 0.2)
            else:
                glyph = self.digit(character, self.rng)
                scale = size * uniform(0.9, 1.08) / max(glyph.size)
                glyph = glyph.resize([round(side * scale) for side in glyph.size], Image.LANCZOS)
                page.paste(
                    self.shade, (round(x), round(middle - glyph.height / 2 + uniform(-3, 3))), glyph
                )
                x += glyph.width + size * uniform(0.08, 0.22)
        return start, x, middle

    def cross_out(self, label, text, how="line"):
        """Write `text` in the box of `label`, and strike it with a line, cross or zigzag."""
        start, end, middle = self.write_number(label, text)
        rise, page = self.size * MM / 2, self.get_answer_box(label)[0]
        if how == "line":
            self.draw_pen_line(page, (start - MM, middle + 4), (end + MM, middle - 4))
        elif how == "cross":
            self.draw_pen_line(page, (start, middle - rise), (end, middle + rise))
            self.draw_pen_line(page, (start, middle + rise), (end, middle - rise))
        else:
            xs = np.arange(start, end + MM, 0.7 * MM)
            self.draw_pen_line(page, *((x, middle + rise * (-1) ** i) for i, x in enumerate(xs)))

    def write_words(self, label, text, font=None):
        """Write `text` in the box of `label`, and return the text's left x, right x, centre y.

        `font` is the path of a font file. Each letter's size, baseline and slant vary.
        """
        page, left, top, _, height = self.get_answer_box(label)
        uniform = self.rng.uniform
        start = x = left + uniform(2, 12) * MM
        baseline = top + height * uniform(0.62, 0.7)
        for character in text:
            size = round(self.size * MM * uniform(1.1, 1.25))
            face = ImageFont.truetype(font, size) if font else ImageFont.load_default(size)
            glyph = Image.new("L", (3 * size, 3 * size))
            ImageDraw.Draw(glyph).text((size, 2 * size), character, 255, face, "ls")
            glyph = glyph.rotate(uniform(-7, 7), Image.BICUBIC, center=(size, 2 * size))
            page.paste(
                self.shade, (round(x - size), round(baseline - 2 * size + uniform(-2, 2))), glyph
            )
            x += face.getlength(character) + uniform(0.1, 0.5) * MM
        return start, x, baseline - 0.3 * self.size * MM

    def select_option(self, label, letter, how="fill", row=0):
        """Fill, tick, cross or circle the bubble of `letter`, in the 0-based `row` of a table."""
        index = row * len(self.parts[label]["task"]["options"]) + ord(letter) - ord("A")
        page, left, top, size, _ = self.get_answer_box(label, index)
        uniform = self.rng.uniform
        x, y, r = (left + size * uniform(0.4, 0.6), top + size * uniform(0.4, 0.6), size / 2)
        if how == "fill" and self.parts[label]["kind"] == "multiple" and self.rng.random() < 0.5:
            r *= uniform(0.7, 1)
            ImageDraw.Draw(page).rounded_rectangle((x - r, y - r, x + r, y + r), r / 4, self.shade)
        elif how == "fill":
            ImageDraw.Draw(page).circle((x, y), r * uniform(0.65, 1.05), self.shade)
        elif how == "tick":
            reach = uniform(1, 1.6)
            self.draw_pen_line(
                page, (x - r * 0.8, y), (x - r * 0.2, y + r * 0.6), (x + r * reach, y - r * reach)
            )
        elif how == "cross":
            r *= uniform(0.7, 1.2)
            self.draw_pen_line(page, (x - r, y - r), (x + r, y + r))
            self.draw_pen_line(page, (x - r, y + r), (x + r, y - r))
        else:
            around = (
                x - r * uniform(1.5, 1.9),
                y - r * 1.4,
                x + r * uniform(1.5, 3.6),
                y + r * 1.4,
            )
            ImageDraw.Draw(page).ellipse(around, outline=self.shade, width=round(0.4 * MM))

    def answer_all_parts(self, **changes):
        """Write the correct answer to every part, and return this sheet.

        `changes` overrides answers by label, as in `_1a="2.5"`. None leaves the part blank.
        """
        for label, part in self.parts.items():
            text = changes.get(f"_{label}", part["answer"])
            if text is None:
                continue
            if part["kind"] == "matching":
                for row, letter in enumerate(text):
                    if letter != "-":
                        self.select_option(label, letter, row=row)
            elif part["kind"] in ("choice", "multiple"):
                for letter in text:
                    self.select_option(label, letter)
            elif "spellings" in part:
                self.write_words(label, text)
            elif part["kind"] == "number":
                self.write_number(label, text)
            elif part["task"].get("room") is not None:
                self.write_number(label, str(self.rng.randrange(10**8, 10**9)))
        return self


def _distort_page(page, dpi, turn, skew, shrink, crop):
    """Return the pixels of `page` scaled, rotated, cropped, blurred and resampled to `dpi`.

    OpenCV rotates and blurs many times faster than Pillow.
    """
    if shrink != 1:
        small = page.resize([round(side * shrink) for side in page.size], Image.LANCZOS)
        page = Image.new("L", page.size, 255)
        page.paste(small, ((page.width - small.width) // 2, 20))
    page = page.rotate(turn, expand=True)
    rotation = cv2.getRotationMatrix2D(((page.width - 1) / 2, (page.height - 1) / 2), skew, 1)
    size = page.width, page.height - round(crop * MM)
    pixels = cv2.warpAffine(np.asarray(page), rotation, size, borderValue=255)
    # Each of the two bilinear interpolations contributes a variance of 1/6 square pixel.
    antialiasing_variance = max(DPI / dpi, 1) ** 2 / 6
    pixels = cv2.GaussianBlur(pixels, (0, 0), math.sqrt(0.9**2 + antialiasing_variance - 2 / 6))
    return cv2.resize(pixels, [round(side * dpi / DPI) for side in size])


@lru_cache(maxsize=8)
def _generate_scan_noise(seed, shape):
    """Return Gaussian noise of `shape`, and the indices of dust specks."""
    rng = np.random.default_rng(seed)
    return 6 * rng.standard_normal(shape, np.float32), tuple(rng.integers(shape, size=(150, 2)).T)


def simulate_scan(page, seed=0, dpi=200, turn=0, skew=1, shrink=1, is_bilevel=False, crop=0):
    """Return a simulated copier scan of `page`, with `crop` millimetres cut off the bottom."""
    grey = _distort_page(page, dpi, turn, skew, shrink, crop) * np.float32(0.94)
    noise, speck_indices = _generate_scan_noise(seed, grey.shape)
    grey += noise
    grey[speck_indices] = 40
    if is_bilevel:
        return Image.fromarray(grey >= 165)
    return Image.fromarray(grey.clip(0, 255, out=grey).astype(np.uint8))


def simulate_photo(page, seed=0):
    """Return `page` in perspective on a dark background, lit from one side."""
    rng, (width, height) = np.random.default_rng(seed), page.size
    frame = np.array([(0, 0), (2250, 0), (2250, 3000), (0, 3000)])
    corners = frame * 0.84 + (180, 240) + rng.uniform(-110, 110, (4, 2))
    rows = []
    for (x, y), (u, v) in zip(
        corners, [(0, 0), (width, 0), (width, height), (0, height)], strict=True
    ):
        rows += [(x, y, 1, 0, 0, 0, -u * x, -u * y, u), (0, 0, 0, x, y, 1, -v * x, -v * y, v)]
    terms = np.linalg.solve(np.array(rows)[:, :8], np.array(rows)[:, 8])
    photo = cv2.warpPerspective(
        np.asarray(page),
        np.append(terms, 1).reshape(3, 3),
        (2250, 3000),
        flags=cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP,
        borderValue=70,
    )
    light = np.linspace(0.55, 0.92, 2250, dtype=np.float32)
    grey = cv2.GaussianBlur(photo, (0, 0), 1.1) * light
    grey = (grey + 4 * rng.standard_normal(grey.shape, np.float32)).clip(0, 255)
    return Image.fromarray(np.dstack([grey, grey * 0.96, grey * 0.88]).astype(np.uint8))


def write_scan_pdf(path, pages):
    """Write the images `pages` to a PDF, one per page, and return its path."""
    with pypdfium2.PdfDocument.new() as document:
        for page in pages:
            page.save(buffer := io.BytesIO(), "PDF", resolution=max(page.size) / 11)
            with pypdfium2.PdfDocument(buffer.getvalue()) as page_document:
                document.import_pages(page_document)
        document.save(path)
    return Path(path)
