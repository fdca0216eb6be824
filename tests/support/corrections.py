"""Simulations of handwritten answers and corrections, and of printer and scanner defects.

Each answer style takes a `SimulatedSheet`, a part's label and the text or letter to write.
Shapes, sizes and pressures come from the sheet's random generator. Lengths are in millimetres.
"""

import numpy as np
from PIL import Image, ImageChops, ImageDraw, ImageOps

from support.scan_simulation import MM

LIGHT_PENCIL, ERASED_PENCIL = (140, 205), (180, 220)
"""Ranges of grey levels."""


def draw_stroke(sheet, page, points, shade=None, width=None):
    """Draw a jittered, noisy polyline through `points`, in pixels, without lightening `page`."""
    generator = np.random.default_rng(sheet.rng.getrandbits(32))
    width = (width or generator.uniform(0.28, 0.55)) * MM
    points = np.array(points, float) + generator.normal(0, 0.05 * MM, (len(points), 2))
    origin = (points.min(axis=0) - 2 * width).astype(int)
    size = tuple((points.max(axis=0) - origin + 2 * width).astype(int).tolist())
    mask = Image.new("L", size)
    ImageDraw.Draw(mask).line([*map(tuple, points - origin)], 255, round(width), joint="curve")
    pressure = generator.uniform(0.8, 1.1, size[::-1])
    darkness = np.asarray(mask) / 255 * pressure * (255 - (shade or sheet.shade))
    layer = Image.fromarray((255 - darkness).clip(0, 255).astype(np.uint8))
    box = (*origin.tolist(), *(origin + size).tolist())
    page.paste(ImageChops.darker(page.crop(box), layer), box)


def sample_grey_level(sheet, levels=LIGHT_PENCIL):
    """Return a random grey level in the range `levels`."""
    return sheet.rng.randint(*levels)


def write_text(sheet, page, text, left, middle, shade=None, size=None):
    """Draw the number `text` from x = `left`, in pixels.

    Return the left x of each character, followed by the x after the last character.
    """
    uniform, size, edges = sheet.rng.uniform, (size or sheet.size) * MM, [left]
    shades = shade if isinstance(shade, list) else [shade or sheet.shade] * len(text)
    for character, level in zip(text, shades, strict=True):
        if character == "-":
            end = left + size * uniform(0.35, 0.6)
            draw_stroke(sheet, page, [(left, middle), (end, middle + uniform(-3, 3))], level)
        elif character == ".":
            radius = uniform(0.25, 0.4) * MM
            ImageDraw.Draw(page).circle((left + radius, middle + size * 0.42), radius, level)
            end = left + 2 * radius
        else:
            glyph = sheet.digit(character, sheet.rng)
            scale = size * uniform(0.9, 1.08) / max(glyph.size)
            glyph = glyph.resize([round(side * scale) for side in glyph.size], Image.LANCZOS)
            page.paste(level, (round(left), round(middle - glyph.height / 2)), glyph)
            end = left + glyph.width
        edges.append(left := end + size * uniform(0.1, 0.2))
    return edges


def write_in_box(sheet, label, text, shade=None):
    """Write `text` in the answer box of `label`, and return the character edges."""
    page, left, top, width, height = sheet.get_answer_box(label)
    size = min(sheet.size, (width / MM - 3) / len(text) * 1.05)
    start = left + sheet.rng.uniform(1.2, 3) * MM
    return write_text(sheet, page, text, start, top + height / 2, shade, size)


def get_bubble_geometry(sheet, label, letter):
    """Return the bubble's page, centre and radius."""
    page, left, top, size, _ = sheet.get_answer_box(label, ord(letter) - ord("A"))
    return page, np.array([left + size / 2, top + size / 2]), size / 2


def choose_other_letter(sheet, label, letter):
    """Return a random option letter of the part other than `letter`."""
    letters = "ABCDEFGH"[: len(sheet.parts[label]["boxes"])]
    return sheet.rng.choice(letters.replace(letter, ""))


def make_unit_vector(angle):
    """Return the unit vector at `angle` radians."""
    return np.array([np.cos(angle), np.sin(angle)])


def fill_bubble(sheet, label, letter, shade=None):
    """Fill the bubble of `letter` solidly, by hatching or in a spiral, slightly off centre."""
    uniform, (page, centre, radius) = sheet.rng.uniform, get_bubble_geometry(sheet, label, letter)
    centre = centre + np.array([uniform(-0.12, 0.12), uniform(-0.12, 0.12)]) * radius
    style, radius = sheet.rng.choice(["solid", "hatched", "spiral"]), radius * uniform(0.75, 1.05)
    if style == "solid":
        ImageDraw.Draw(page).circle(tuple(centre), radius, shade or sheet.shade)
        return
    if style == "hatched":
        angle = uniform(0, np.pi)
        along, across = make_unit_vector(angle), make_unit_vector(angle + np.pi / 2)
        points = [
            centre + offset * across + (-1) ** i * along * uniform(0.85, 1.1) * half_chord
            for i, offset in enumerate(np.arange(-0.95 * radius, radius, uniform(0.12, 0.24) * MM))
            for half_chord in [np.sqrt(radius**2 - offset**2)]
        ]
    else:
        angles = np.linspace(0, radius / (uniform(0.25, 0.45) * MM) * 2 * np.pi, 90)
        points = [centre + 0.95 * radius * a / angles[-1] * make_unit_vector(a) for a in angles]
    draw_stroke(sheet, page, points, shade, uniform(0.38, 0.6))


def draw_through_bubble(sheet, label, letter, angles, shade=None):
    """Draw a line through the bubble of `letter` at each of `angles`."""
    uniform, (page, centre, radius) = sheet.rng.uniform, get_bubble_geometry(sheet, label, letter)
    for angle in angles:
        middle = centre + np.array([uniform(-0.2, 0.2), uniform(-0.2, 0.2)]) * radius
        direction = make_unit_vector(angle + uniform(-0.2, 0.2)) * radius
        ends = [middle - direction * uniform(1.4, 2.2), middle + direction * uniform(1.4, 2.2)]
        draw_stroke(sheet, page, ends, shade)


def cross_out_bubble(sheet, label, letter, shade=None):
    """Fill the bubble of `letter`, and draw a cross over it."""
    fill_bubble(sheet, label, letter)
    draw_through_bubble(sheet, label, letter, [np.pi / 4, -np.pi / 4], shade)


def cross_out_bubble_lightly(sheet, label, letter):
    """Fill the bubble of `letter`, and draw a cross over it in light pencil."""
    cross_out_bubble(sheet, label, letter, sample_grey_level(sheet))


def strike_bubble(sheet, label, letter):
    """Fill the bubble of `letter`, and draw one line through it."""
    fill_bubble(sheet, label, letter)
    draw_through_bubble(sheet, label, letter, [sheet.rng.uniform(-1, 0.2)])


def scribble_out_bubble(sheet, label, letter):
    """Fill the bubble of `letter`, and cover it with a wide zigzag."""
    fill_bubble(sheet, label, letter)
    uniform, (page, centre, radius) = sheet.rng.uniform, get_bubble_geometry(sheet, label, letter)
    angle, extent = uniform(0, np.pi), uniform(0.8, 1.4) * radius
    along, across = make_unit_vector(angle), make_unit_vector(angle + np.pi / 2)
    offsets = np.arange(-extent, extent, uniform(0.2, 0.7) * MM)
    points = [
        centre + offset * across + (-1) ** i * along * radius * uniform(1.3, 1.9)
        for i, offset in enumerate(offsets)
    ]
    draw_stroke(sheet, page, points)


def scribble_out_bubble_tightly(sheet, label, letter):
    """Fill the bubble of `letter`, and cover it with a zigzag of about its diameter."""
    fill_bubble(sheet, label, letter)
    uniform, (page, centre, radius) = sheet.rng.uniform, get_bubble_geometry(sheet, label, letter)
    offsets = [
        (x, (-1) ** i * uniform(0.9, 1.15)) for i, x in enumerate(np.linspace(-1.06, 1.02, 10))
    ]
    draw_stroke(sheet, page, centre + np.array(offsets) * radius, width=0.37)


def replace_choice(sheet, label, letter):
    """Cross out another option's bubble, and fill the bubble of `letter`."""
    cross_out_bubble(sheet, label, choose_other_letter(sheet, label, letter))
    fill_bubble(sheet, label, letter)


def draw_erased_choice(sheet, label, letter):
    """Fill the bubble of `letter` in the grey of erased pencil."""
    fill_bubble(sheet, label, letter, sample_grey_level(sheet, ERASED_PENCIL))


def strike_option_text(sheet, label, letter):
    """Fill the bubble of `letter`, and draw a line through the option's text."""
    fill_bubble(sheet, label, letter)
    uniform, (page, centre, radius) = sheet.rng.uniform, get_bubble_geometry(sheet, label, letter)
    ends = [(1.5 * radius, uniform(-0.6, 0.6) * MM), (uniform(8, 12) * radius, uniform(-1, 1) * MM)]
    draw_stroke(sheet, page, centre + ends)


LETTER_STROKES = {
    "A": [[(0, 1), (0.4, 0), (0.8, 1)], [(0.15, 0.62), (0.65, 0.6)]],
    "B": [[(0, 1), (0, 0), (0.5, 0.1), (0.5, 0.35), (0.1, 0.5), (0.6, 0.6), (0.6, 0.9), (0, 1)]],
    "C": [[(0.7, 0.1), (0.3, 0), (0, 0.3), (0, 0.7), (0.3, 1), (0.7, 0.9)]],
    "D": [[(0, 1), (0, 0), (0.45, 0.1), (0.7, 0.5), (0.45, 0.9), (0, 1)]],
}


def write_other_letter_nearby(sheet, label, letter):
    """Write another option's letter in a margin, or left of the bubbles, or right of the text."""
    uniform, (page, centre, radius) = sheet.rng.uniform, get_bubble_geometry(sheet, label, letter)
    first_x, size = get_bubble_geometry(sheet, label, "A")[1][0], uniform(2.6, 5.5) * MM
    row = np.asarray(page)[round(centre[1] - 2 * radius) : round(centre[1] + 2 * radius)]
    text_end = np.nonzero((row[:, : page.width - round(18 * MM)] < 215).any(axis=0))[0][-1]
    x = sheet.rng.choice(
        [
            uniform(6, 13) * MM,
            page.width - uniform(10, 17) * MM,
            first_x - radius - uniform(6, 9) * MM,
            min(text_end + uniform(4, 30) * MM, page.width - 12 * MM),
        ]
    )
    origin = x, centre[1] - size / 2 + uniform(0, 1) * MM
    shade = sheet.rng.choice([sheet.shade, sample_grey_level(sheet, (120, 180))])
    for stroke in LETTER_STROKES.get(
        choose_other_letter(sheet, label, letter), LETTER_STROKES["B"]
    ):
        draw_stroke(sheet, page, np.array(stroke) * size + origin, shade)


def fill_bubble_and_write_other_letter(sheet, label, letter):
    """Fill the bubble of `letter`, and write another option's letter near it."""
    fill_bubble(sheet, label, letter)
    write_other_letter_nearby(sheet, label, letter)


def cross_bubble_and_write_other_letter(sheet, label, letter):
    """Cross the bubble of `letter`, and write another option's letter near it."""
    sheet.select_option(label, letter, "cross")
    write_other_letter_nearby(sheet, label, letter)


def strike_number(sheet, label, text, shade=None):
    """Write `text`, and cancel it with one line, two lines, a slash, a cross or a zigzag."""
    uniform, (start, *_, end) = sheet.rng.uniform, write_in_box(sheet, label, text)
    page, _, top, _, height = sheet.get_answer_box(label)
    start, end = start - uniform(0, 1.2) * MM, end + uniform(-0.4, 1) * MM
    middle, rise = top + height / 2, sheet.size * MM * uniform(0.35, 0.55)
    zigzag = [
        (x, (-1) ** i) for i, x in enumerate(np.arange(start, end + MM, uniform(0.6, 1.5) * MM))
    ]
    line = [
        (start, uniform(-0.4, 0.4)),
        ((start + end) / 2, uniform(-0.2, 0.2)),
        (end, uniform(-0.4, 0.4)),
    ]
    slash, backslash = [(start, 1), (end, -1)], [(start, -1), (end, 1)]
    double = [[(start, -0.3), (end, -0.4)], [(start, 0.4), (end, 0.3)]]
    for stroke in sheet.rng.choice([[line], [line], double, [slash], [slash, backslash], [zigzag]]):
        draw_stroke(sheet, page, [(x, middle + y * rise) for x, y in stroke], shade)


def strike_number_lightly(sheet, label, text):
    """Write `text`, and cancel it in light pencil."""
    strike_number(sheet, label, text, sample_grey_level(sheet))


def write_with_light_character(sheet, label, text, character, index):
    """Write `text`, with `character` inserted at `index` in light pencil."""
    shades = [sheet.shade] * len(text)
    shades.insert(index, sample_grey_level(sheet))
    write_in_box(sheet, label, text[:index] + character + text[index:], shades)


def add_light_minus(sheet, label, text):
    """Write the magnitude of `text` after a minus sign in light pencil."""
    write_with_light_character(sheet, label, text.lstrip("-"), "-", 0)


def add_light_digit(sheet, label, text):
    """Write `text` with an extra leading digit in light pencil."""
    write_with_light_character(sheet, label, text, sheet.rng.choice("1127"), text.count("-"))


def add_light_point(sheet, label, text):
    """Write the digits of `text` with a decimal point in light pencil before the last."""
    digits = text.replace(".", "")
    write_with_light_character(sheet, label, digits, ".", len(digits) - 1)


def draw_erased_number(sheet, label, text):
    """Write `text` in the grey of erased pencil."""
    write_in_box(sheet, label, text, sample_grey_level(sheet, ERASED_PENCIL))


def write_number_nearby(sheet, label, text):
    """Write `text` in a blank area next to the answer box, and return whether it fitted."""
    uniform, (page, left, top, width, height) = sheet.rng.uniform, sheet.get_answer_box(label)
    text, size = text[:4].rstrip("."), uniform(3, 4.8)
    length, gap, half = len(text) * size * MM * 0.9, uniform(1.2, 3) * MM, size * MM * 0.55
    positions = [
        (left - length - uniform(1, 5) * MM, top + height / 2),
        (left + width + gap, top + height / 2),
        (left + uniform(0, 10) * MM, top - gap - half),
        (left + uniform(0, 10) * MM, top + height + gap + half),
    ]
    sheet.rng.shuffle(positions)
    for x, y in positions:
        area = page.crop((x - MM, y - half - 0.5 * MM, x + length + MM, y + half + 0.5 * MM))
        if area.getextrema()[0] > 200:
            write_text(sheet, page, text, x, y, size=size)
            return True
    return False


def correct_number_nearby(sheet, label, text):
    """Write `text` in the box and a random number next to it; return whether that fitted."""
    write_in_box(sheet, label, text)
    return write_number_nearby(sheet, label, str(sheet.rng.randrange(100, 999) / 10))


CHOICE_CORRECTIONS = {
    "bubble crossed out": cross_out_bubble,
    "bubble crossed out lightly": cross_out_bubble_lightly,
    "bubble struck through": strike_bubble,
    "bubble scribbled out": scribble_out_bubble,
    "bubble scribbled out tightly": scribble_out_bubble_tightly,
    "bubble erased": draw_erased_choice,
    "bubble replaced": replace_choice,
    "option text struck through": strike_option_text,
    "fill and a letter nearby": fill_bubble_and_write_other_letter,
    "cross and a letter nearby": cross_bubble_and_write_other_letter,
    "only a letter nearby": write_other_letter_nearby,
    "bubble ticked": lambda sheet, label, letter: sheet.select_option(label, letter, "tick"),
    "bubble crossed": lambda sheet, label, letter: sheet.select_option(label, letter, "cross"),
    "bubble circled": lambda sheet, label, letter: sheet.select_option(label, letter, "ring"),
}
NUMBER_CORRECTIONS = {
    "number struck through": strike_number,
    "number struck through lightly": strike_number_lightly,
    "light minus": add_light_minus,
    "light leading digit": add_light_digit,
    "light decimal point": add_light_point,
    "number erased": draw_erased_number,
    "correction outside the box": correct_number_nearby,
    "answer only outside the box": write_number_nearby,
}
"""None of these may be graded automatically, or listed as blank."""


def fade_page(page, darkest=170):
    """Return a lightened copy of `page`, in which black maps to the grey level `darkest`."""
    return page.point(lambda level: round(darkest + level * (255 - darkest) / 255))


def add_streak(page, x, shade=0, width=0.3):
    """Return a copy of `page` with a full-height vertical line at `x` pixels."""
    layer = Image.new("L", page.size, 255)
    ImageDraw.Draw(layer).line([(x, 0), (x, page.height)], shade, round(width * MM))
    return ImageChops.darker(page, layer)


def add_show_through(page, reverse, darkest=240):
    """Return a copy of `page` overlaid with a faint mirror image of `reverse`."""
    return ImageChops.multiply(page, fade_page(ImageOps.mirror(reverse), darkest))


def punch_hole(page, y):
    """Draw a punched hole in the left margin at `y` pixels."""
    ImageDraw.Draw(page).circle((11 * MM, y), 3.2 * MM, 20)


def join_pages(first, second):
    """Return two pages side by side, as on one scan."""
    joined = Image.new("L", (first.width + second.width, max(first.height, second.height)), 255)
    joined.paste(first, (0, 0))
    joined.paste(second, (first.width, 0))
    return joined
