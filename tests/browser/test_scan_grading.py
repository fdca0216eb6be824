"""Tests of manual grading of scanned and typed answers, including the gradebook export."""

import json
import shutil
from pathlib import Path

import pypdfium2
import zxingcpp
from playwright.sync_api import expect
from support import corrections
from support.browser import list_accessibility_violations, serve_in_subprocess, serve_in_thread
from support.grading import (
    get_max_points,
    list_version_parts,
    read_csv_rows,
)
from support.helpers import (
    MARKUP,
    read_pdf_text,
    strip_whitespace,
    write_file,
)
from support.scan_simulation import (
    MM,
)
from support.scans import (
    LINE,
    build_printed_exam,
    compute_mistaken_answers,
    create_simulated_sheet,
    erase_qr_code,
    write_simulated_scan_pdf,
)

import probgen


def read_image_barcodes(path):
    with pypdfium2.PdfDocument(path) as pdf:
        kind = [pypdfium2.raw.FPDF_PAGEOBJ_IMAGE]
        images = (
            page_object.get_bitmap().to_pil()
            for page in pdf
            for page_object in page.get_objects(kind)
        )
        return [zxingcpp.read_barcodes(image)[0].text for image in images]


def test_grading_page_writes_scan_grades_to_export_and_annotated_pdfs(page):
    sheets = build_printed_exam(output_directory="output/exam", spares=1)
    mistake, intercept = compute_mistaken_answers(sheets["71"])
    ann = create_simulated_sheet(sheets["71"], output_directory="output/exam").answer_all_parts(
        _1a=mistake["answer"], _1b=intercept
    )
    al = create_simulated_sheet(sheets["spare-1"], output_directory="output/exam").answer_all_parts(
        _2a=None
    )
    scan_path = write_simulated_scan_pdf("pile.pdf", *ann.pages, *al.pages)
    heading, press = page.locator("#stage h2").first, page.keyboard.press

    with serve_in_thread() as url:
        page.goto(f"{url}#exam.toml/mark")
        page.locator("#responses").set_input_files(scan_path)
        expect(page.locator(".notes")).to_contain_text("Read 4 pages", timeout=60_000)
        page.get_by_role("link", name="Mark on screen").click()
        expect(heading).to_contain_text("needs a name")
        assert not list_accessibility_violations(page)
        page.keyboard.type("Al Wu\n")

        expect(heading).to_contain_text("1a · Ann Lee")
        expect(page.locator("#reading")).to_have_value(mistake["answer"])
        assert not list_accessibility_violations(page)
        press("Enter")
        expect(heading).to_contain_text("1b · Ann Lee")
        press("Enter")
        expect(heading).to_contain_text("1c · Ann Lee")
        page.keyboard.type("0\n")
        expect(heading).to_contain_text("1c · Al Wu")
        expect(page.locator("#where")).to_contain_text("2 waiting")

    with serve_in_subprocess(".") as url:
        page.goto(f"{url}marking#exam.toml")
        expect(heading).to_contain_text("1c · Al Wu")
        press("Control+z")
        expect(heading).to_contain_text("1c · Ann Lee")
        page.keyboard.type(f"m{MARKUP}\na")
        expect(page.locator("#status")).to_have_text("1 out of 2.")
        press("Enter")
        page.get_by_label("Hide names").check()
        expect(heading).to_contain_text("1c · Student 2")
        assert page.locator("#comments option").get_attribute("value") == MARKUP
        press("p")
        expect(page.locator("#leaves img")).to_have_count(2)
        page.keyboard.type("p=\n")
        expect(heading).to_contain_text("2a · Student 2")
        page.get_by_role("button", name="Blank boxes (1)").click()
        assert not list_accessibility_violations(page)
        page.locator("#confirm-all").click()
        expect(page.locator("#where")).to_contain_text("0 waiting")
        page.get_by_role("button", name="Write the marks").click()
        expect(heading).to_have_text("The marks are written", timeout=30_000)

    points = {part["label"]: part["points"] for part in list_version_parts(sheets["71"])}
    full, gradebook_directory = get_max_points(sheets["71"]), Path("output/exam-marks")
    imported = {
        row["ID"]: [*row.values()][-1]
        for row in read_csv_rows(gradebook_directory / "canvas-import.csv")
    }
    assert (imported["71"], imported["72"]) == (
        f"{full - points['1a'] - 1}",
        f"{full - points['2a']}",
    )
    text = read_pdf_text(gradebook_directory / "returned/71.pdf")
    assert (
        strip_whitespace(MARKUP) in text
        and strip_whitespace(mistake["why"]) in text
        and "follows" in text
    )
    assert strip_whitespace(list_version_parts(sheets["71"])[0]["answer"]) in text
    for student, sheet in (("71", "71"), ("72", "spare-1")):
        codes = [f"PG {sheets[sheet]['code']}-{number}" for number in (1, 2)]
        assert read_image_barcodes(gradebook_directory / f"returned/{student}.pdf") == codes


def test_grading_page_stores_grades_for_typed_answers(page):
    build_printed_exam(LINE, output_directory="output/exam")
    for student, words in (("71", MARKUP), ("72", "It rises.")):
        write_file(f"in/{student}.json", json.dumps({"version": student, "answers": {"1c": words}}))
    probgen.grade("output/exam", ["in"])
    with serve_in_thread() as url:
        page.goto(f"{url}marking#exam.toml")
        page.get_by_role("button", name="1c").click()
        expect(page.locator(".typed")).to_have_text(MARKUP)
        page.keyboard.type("1\n2\n")
        expect(page.locator("#stage h2").first).to_contain_text("1a")
    result = probgen.grade("output/exam")
    assert [student_result.marks[2].points for student_result in result.scripts] == [1, 2]


def test_grading_page_rotates_scan_and_excludes_box_with_nearby_ink_from_blanks(page):
    ann, al = (
        create_simulated_sheet(version, output_directory="output/exam")
        for version in build_printed_exam(LINE, output_directory="output/exam").values()
    )
    image, left, top, _, height = ann.get_answer_box("1a")
    corrections.write_text(ann, image, "14.2", left - 20 * MM, top + height / 2)
    uncoded = erase_qr_code(image.copy())
    probgen.grade("output/exam", [write_simulated_scan_pdf("a.pdf", image, al.pages[0], uncoded)])
    with serve_in_thread() as url:
        page.goto(f"{url}marking#exam.toml")
        shown = page.locator("#stage img").first
        expect(shown).not_to_have_js_property("naturalWidth", 0)
        upright_height = shown.evaluate("image => image.naturalHeight")
        page.get_by_role("button", name="Turn the page").click()
        expect(shown).to_have_js_property("naturalWidth", upright_height)
        assert not list_accessibility_violations(page)

        page.get_by_role("button", name="1a").click()
        expect(page.locator("#status")).to_contain_text("there is writing near it")
        page.get_by_role("button", name="Blank boxes (1)").click()
        tile = page.locator(".tiles button")
        expect(tile).to_have_attribute("title", "Al Wu")
        expect(tile.locator("img")).to_have_js_property("naturalWidth", 1295)  # the whole width

    shutil.rmtree("output/exam-marks/scans")
    with serve_in_thread() as url:
        page.goto(f"{url}marking#exam.toml")
        expect(page.locator("#stage")).to_contain_text("lacks 3 page images")
        page.get_by_role("button", name="1a").click()
        page.get_by_role("button", name="Blank boxes (1)").click()
        expect(page.locator(".tiles")).to_contain_text("image of this page is missing")
        expect(page.locator("#confirm-all")).to_be_disabled()


def test_grading_page_preselects_missing_page_and_omits_ambiguous_ocr_text(page):
    ann = create_simulated_sheet(
        build_printed_exam(output_directory="output/exam")["71"], output_directory="output/exam"
    )
    ann.write_number("1a", "14.2")
    image, left, top, _, height = ann.get_answer_box("1a")
    ends = [(left - gap * MM, top + height / 2) for gap in (1.5, 4)]
    corrections.draw_stroke(ann, image, ends, shade=195, width=0.35)
    probgen.grade(
        "output/exam", [write_simulated_scan_pdf("a.pdf", image, erase_qr_code(ann.pages[1]))]
    )
    with serve_in_thread() as url:
        page.goto(f"{url}marking#exam.toml")
        expect(page.locator("#stage h2").first).to_contain_text("QR code is missing or unreadable")
        selector = page.get_by_label("Which page")
        expect(selector.locator("option")).to_have_text(["Extra paper", "Page 1", "Page 2"])
        page.keyboard.type("ann lee")
        expect(selector).to_have_value(" page 2")
        page.keyboard.press("Enter")

        expect(page.locator("#reading")).to_have_attribute("placeholder", "Type it")
        page.keyboard.press("Enter")
        expect(page.locator("#invalid")).to_contain_text("Type the number in the box")
        page.get_by_role("button", name="1b").click()
        expect(page.locator("#stage h2").first).to_contain_text("1b")
        page.get_by_role("button", name="1a").click()
        expect(page.locator("#stage h2").first).to_contain_text("1a")
        page.keyboard.type("-14.2\n")
        expect(page.locator("#stage h2").first).to_contain_text("1b")


def test_outline_of_choice_does_not_overlap_scan(page):
    sheet = create_simulated_sheet(
        build_printed_exam(output_directory="output/exam")["71"], output_directory="output/exam"
    )
    probgen.grade("output/exam", [write_simulated_scan_pdf("a.pdf", sheet.pages[1])])
    with serve_in_thread() as url:
        page.goto(f"{url}marking#exam.toml")
        page.get_by_role("button", name="2b").click()
        expect(page.locator("#stage h2").first).to_contain_text("2b")
        image = page.locator(".work img")
        expect(image).not_to_have_js_property("naturalWidth", 0)
        outline = page.locator(".answer-outline").bounding_box()
        assert outline["height"] > 10
        assert outline["x"] + outline["width"] <= image.bounding_box()["x"]
