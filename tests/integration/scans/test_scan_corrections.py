"""Tests of OCR results for answers with handwritten corrections or scan defects."""

import copy
import random
from contextlib import chdir
from io import BytesIO

import numpy as np
import pytest
from PIL import Image
from support import corrections
from support.helpers import read_record_json, write_exam
from support.scan_simulation import MM, SimulatedSheet, simulate_scan

import probgen
from probgen.model.scans import (
    BLANK,
    CROSSED_OUT,
    STORED_PIXELS_PER_MM,
    STRAY_MARK,
    STREAKED,
    STREAKED_OR_CORRECTED,
    UNRECOGNIZED_TEXT,
    WRITING_OUTSIDE,
    OcrResult,
    is_possible_correction,
)
from probgen.scans.reader import read_pages
from probgen.services.grading.gradebook_directory import get_default_gradebook_directory
from probgen.services.grading.records import load_sheet_index

NUMBERS, CHOICES = ("1a", "1b", "1c"), ("2a", "2b", "2c")
PROBLEMS = (
    {"type": "summary-line", "ask": ["slope", "intercept", "prediction"]},
    {"type": "concepts", "count": 3, "kinds": ["choice"]},
)


@pytest.fixture(scope="module")
def sheet(tmp_path_factory):
    """Return a blank one-page simulated sheet, and a layout lookup function for it."""
    with chdir(directory := tmp_path_factory.mktemp("sheet")):
        probgen.build(write_exam(*PROBLEMS, pages=1), out="out")
        simulated_sheet = SimulatedSheet(
            "out/students/A.pdf", read_record_json("out")["versions"][0]
        )
    output_directory = directory / "out"
    (issued,) = load_sheet_index(
        output_directory, get_default_gradebook_directory(output_directory)
    )[0].sheets.values()
    return simulated_sheet, lambda _: (issued.metadata, issued.version.problems)


@pytest.fixture
def script(sheet):
    simulated_sheet = copy.copy(sheet[0])
    simulated_sheet.pages, simulated_sheet.rng = [simulated_sheet.pages[0].copy()], random.Random(1)
    simulated_sheet.shade, simulated_sheet.size = 50, 4.2
    return simulated_sheet


@pytest.fixture
def read_page(sheet):
    def read_image(page):
        (result,) = read_pages(np.asarray(simulate_scan(page)), sheet[1])
        return result.ocr_results

    return read_image


def write_uncorrected_answers(script):
    for label in NUMBERS:
        script.write_number(label, "14.2")
    for label in CHOICES:
        corrections.fill_bubble(script, label, "B")
    return dict.fromkeys(NUMBERS, OcrResult("14.2")) | dict.fromkeys(CHOICES, OcrResult("B"))


@pytest.mark.parametrize("style", corrections.CHOICE_CORRECTIONS)
def test_read_pages_flags_corrected_choice(script, read_page, style):
    for label in CHOICES:
        corrections.CHOICE_CORRECTIONS[style](script, label, "B")
    readings = read_page(script.pages[0])
    assert all(readings[label].warning not in ("", BLANK[1]) for label in CHOICES), readings


@pytest.mark.parametrize("style", corrections.NUMBER_CORRECTIONS)
def test_read_pages_never_accepts_original_of_corrected_number(script, read_page, style):
    for label in NUMBERS:
        assert corrections.NUMBER_CORRECTIONS[style](script, label, "142") is not False
    readings = read_page(script.pages[0])
    for label in NUMBERS:
        assert readings[label] not in (OcrResult("142"), BLANK), label


def test_read_pages_returns_replacement_choice_with_warning(script, read_page):
    corrections.replace_choice(script, "2a", "B")
    assert read_page(script.pages[0])["2a"] == OcrResult("B", CROSSED_OUT)


def test_read_pages_flags_choice_with_letter_in_margin(script, read_page):
    corrections.fill_bubble(script, "2a", "B")
    page, _, top, _, _ = script.get_answer_box("2a")
    for stroke in corrections.LETTER_STROKES["C"]:
        corrections.draw_stroke(script, page, np.array(stroke) * 4 * MM + (6 * MM, top - 11 * MM))
    assert read_page(page)["2a"] == OcrResult("B", STRAY_MARK)


def test_read_pages_flags_light_minus_outside_box(script, read_page):
    script.write_number("1b", "14.2")
    page, left, top, _, height = script.get_answer_box("1b")
    ends = [(left - gap * MM, top + height / 2) for gap in (1.5, 4)]
    corrections.draw_stroke(script, page, ends, shade=195, width=0.35)
    assert read_page(page)["1b"].warning


def test_read_pages_flags_empty_box_with_writing_outside(script, read_page):
    page, left, top, _, height = script.get_answer_box("1c")
    corrections.write_text(script, page, "14.2", left - 70 * MM, top + height / 2)
    readings = read_page(page)
    assert readings.pop("1c") == OcrResult(UNRECOGNIZED_TEXT, WRITING_OUTSIDE)
    assert set(readings.values()) == {BLANK}


def test_read_pages_ignores_calculation_beside_answer_box(script, read_page):
    expected = write_uncorrected_answers(script)
    page, left, top, _, height = script.get_answer_box("1c")
    corrections.write_text(script, page, "3.25-1.125-14.2085", left - 62 * MM, top + height / 2)
    assert read_page(page) == expected


@pytest.mark.parametrize("fault", ["none", "pale print", "pale scan", "show-through", "holes"])
def test_read_pages_recognizes_answers_despite_scan_defect(script, read_page, fault):
    if fault == "pale print":
        script.pages = [corrections.fade_page(script.pages[0])]
    expected, page = write_uncorrected_answers(script), script.pages[0]
    if fault == "pale scan":
        page = corrections.fade_page(page)
    elif fault == "show-through":
        page = corrections.add_show_through(page, page)
    elif fault == "holes":
        corrections.punch_hole(page, script.get_answer_box("2a")[2])
    assert read_page(page) == expected


@pytest.mark.parametrize("shade", [0, 150])
def test_read_pages_ignores_streak_through_bubbles(script, read_page, shade):
    corrections.fill_bubble(script, "2a", "B")
    page, left, _, size, _ = script.get_answer_box("2a")
    readings = read_page(corrections.add_streak(page, left + size / 2, shade))
    assert [readings[label] for label in CHOICES] == [OcrResult("B"), BLANK, BLANK]


def test_read_pages_flags_number_adjacent_to_streak(script, read_page):
    start, _, _ = script.write_number("1c", "14.2")
    page = corrections.add_streak(script.pages[0], start - 0.8 * MM)
    assert read_page(page)["1c"].warning == STREAKED


@pytest.mark.parametrize(("indent_mm", "gap_mm"), [(0.3, 1.5), (9, 1), (9, 2.5), (30, 1)])
def test_read_pages_flags_letter_below_options(script, read_page, indent_mm, gap_mm):
    label = CHOICES[-1]
    corrections.fill_bubble(script, label, "B")
    page, left, *_ = script.get_answer_box(label)
    _, _, top, _, size = script.get_answer_box(label, -1)
    origin = left + indent_mm * MM, top + size + gap_mm * MM
    for stroke in corrections.LETTER_STROKES["D"]:
        corrections.draw_stroke(script, page, np.array(stroke) * 3.8 * MM + origin)
    assert read_page(page)[label] == OcrResult("B", STRAY_MARK)


def test_read_pages_preserves_streak_in_image_and_names_it_in_warning(sheet, script):
    corrections.add_light_minus(script, "1b", "14.2")
    page, left, _, width, _ = script.get_answer_box("1b")
    x = left + 0.5 * width
    (result,) = read_pages(np.asarray(simulate_scan(corrections.add_streak(page, x))), sheet[1])
    column = round(x / MM * STORED_PIXELS_PER_MM)
    stored = np.asarray(Image.open(BytesIO(result.image)))[50:-50, column - 4 : column + 5]
    assert (stored.min(axis=1) < 180).all()
    assert result.ocr_results["1b"].warning in (STREAKED, STREAKED_OR_CORRECTED)


def test_may_be_withdrawn_requires_letter_near_checkmark(script, read_page):
    for label in CHOICES[0], CHOICES[2]:
        script.select_option(label, "B", "tick")
    page, _, top, _, _ = script.get_answer_box("2a")
    for stroke in corrections.LETTER_STROKES["C"]:
        corrections.draw_stroke(script, page, np.array(stroke) * 4 * MM + (6 * MM, top))
    readings = read_page(page)
    assert is_possible_correction(readings["2a"].warning) and not is_possible_correction(
        readings["2c"].warning
    )
