"""Tests of two-page scans, missing QR codes, damaged scan files and missing page images."""

import shutil
from pathlib import Path

import pytest
from PIL import Image
from support import corrections
from support.grading import grade_responses, read_totals, write_edited_review_csv
from support.scan_simulation import MM, simulate_scan, write_scan_pdf
from support.scans import (
    LINE,
    build_printed_exam,
    count_quarter_turns,
    create_simulated_sheet,
    erase_qr_code,
    is_fully_recognized,
    resolve_page_review_items,
    write_simulated_scan_pdf,
)

import probgen
from probgen.services.grading_session import GradingSession


@pytest.mark.parametrize("turn", [0, 90])
def test_grade_assigns_each_page_of_two_page_scan_to_its_student(turn):
    ann, al = (
        create_simulated_sheet(version).answer_all_parts().pages
        for version in build_printed_exam().values()
    )
    spreads = corrections.join_pages(ann[0], al[1]), corrections.join_pages(al[0], ann[1])
    result = grade_responses(write_simulated_scan_pdf("a.pdf", *spreads, turn=turn, skew=0.5))
    assert is_fully_recognized(result, "71") and is_fully_recognized(result, "72")
    assert result.notes[0] == "Read 4 pages." and not result.queries
    assert grade_responses("a.pdf").notes[0] == "Read 4 pages, 4 scanned before."


def test_grade_creates_review_item_for_uncoded_half_of_two_page_scan():
    first, second = create_simulated_sheet(build_printed_exam()["71"]).answer_all_parts().pages
    result = grade_responses(
        write_simulated_scan_pdf("a.pdf", corrections.join_pages(first, erase_qr_code(second)))
    )
    assert [assigned_page.number for assigned_page in result.scripts[0].assigned_pages] == [1]
    assert [query.kind for query in result.queries] == ["page"]


def test_grade_detects_duplicate_scan_of_unassigned_page():
    page = (
        create_simulated_sheet(build_printed_exam(LINE, versions=1)["A"])
        .answer_all_parts()
        .pages[0]
    )
    result = grade_responses(
        write_scan_pdf(
            "a.pdf", [simulate_scan(page), simulate_scan(page, seed=1, turn=180, skew=-2)]
        )
    )
    assert result.notes[0] == "Read 2 pages, 1 scanned before."


def test_grade_counts_empty_page_with_streak_as_blank():
    build_printed_exam(LINE)
    back = corrections.add_streak(Image.new("L", (2550, 3300), 255), 900)
    assert (
        grade_responses(write_simulated_scan_pdf("a.pdf", back)).notes[0] == "Read 1 page, 1 blank."
    )


def test_grade_stores_page_without_qr_code_upright():
    page = erase_qr_code(
        create_simulated_sheet(build_printed_exam(LINE)["71"]).answer_all_parts().pages[0]
    )
    grade_responses(
        write_scan_pdf(
            "a.pdf", [simulate_scan(page, turn=turn, skew=0.5) for turn in (0, 90, 180, 270)]
        )
    )
    assert [count_quarter_turns(p, page) for p in Path("out-marks/scans").iterdir()] == [0] * 4


def test_rotate_page_rejects_aligned_page():
    result = grade_responses(
        write_simulated_scan_pdf(
            "a.pdf",
            *create_simulated_sheet(build_printed_exam(LINE)["71"]).answer_all_parts().pages,
        )
    )
    with pytest.raises(probgen.ProbgenError, match="already upright"):
        GradingSession(Path("out")).rotate_page(result.scripts[0].assigned_pages[0].page_id)


def test_grade_skips_damaged_scan_file_and_imports_others():
    good = write_simulated_scan_pdf(
        "good.pdf", *create_simulated_sheet(build_printed_exam()["71"]).answer_all_parts().pages
    )
    Path("cut.pdf").write_bytes(good.read_bytes()[:5000])
    result = grade_responses("cut.pdf", good)
    assert is_fully_recognized(result, "71")
    assert any(note.startswith("Set aside: cut.pdf: it is damaged") for note in result.notes)


@pytest.mark.parametrize("is_rescanned", [False, True])
def test_grade_reports_missing_page_images_and_restores_them_from_scan(is_rescanned):
    pages = create_simulated_sheet(build_printed_exam()["71"]).answer_all_parts().pages
    grade_responses(write_simulated_scan_pdf("monday.pdf", *pages))
    grade_responses(marks=write_edited_review_csv("mine.csv", {("71", "1c"): 1}))
    expected, returned = read_totals(), Path("out-marks/returned/71.pdf").read_bytes()
    if is_rescanned:
        shutil.rmtree("out-marks/scans")
    else:
        for size, path in zip((0, 5000), Path("out-marks/scans").iterdir(), strict=True):
            path.write_bytes(path.read_bytes()[:size])

    (note,) = (note for note in grade_responses().notes if "lacks 2 page images" in note)
    assert note.endswith("again: monday.pdf.") and read_totals() == expected
    assert [path.read_bytes() for path in Path("out-marks").rglob("71.pdf")] == [returned]

    result = grade_responses(
        write_simulated_scan_pdf("tuesday.pdf", *pages, turn=180) if is_rescanned else "monday.pdf"
    )
    assert result.notes[0] == "Read 2 pages, 2 restored."
    assert not result.queries and not any("lacks" in note for note in result.notes)
    assert read_totals() == expected and Path("out-marks/returned/71.pdf").exists()


@pytest.mark.parametrize(("had_code", "has_code"), [(False, False), (False, True), (True, False)])
def test_assigned_rescan_replaces_missing_image_and_preserves_grades(had_code, has_code):
    (coded,) = create_simulated_sheet(build_printed_exam(LINE)["71"]).answer_all_parts().pages
    uncoded = erase_qr_code(coded.copy())
    grade_responses(write_simulated_scan_pdf("monday.pdf", coded if had_code else uncoded))
    if not had_code:
        resolve_page_review_items({"monday.pdf": "Ann Lee page 1"})
    labels = ("1c",) if had_code else ("1a", "1b", "1c")
    grade_responses(
        marks=write_edited_review_csv("mine.csv", {("71", label): 1 for label in labels})
    )
    expected = read_totals()
    shutil.rmtree("out-marks/scans")

    result = grade_responses(
        write_simulated_scan_pdf("tuesday.pdf", coded if has_code else uncoded, turn=180)
    )
    assert read_totals() == expected and "other writing" not in result.queries[0].text
    result = resolve_page_review_items({"tuesday.pdf": "Ann Lee page 1"})
    assert read_totals() == expected and not result.queries
    assert not any("lacks" in note for note in result.notes)
    assert Path("out-marks/returned/71.pdf").exists()
    screen = GradingSession(Path("out"))
    assert not screen.get_overview().missing_page_notes
    (image,) = Path("out-marks/scans").iterdir()
    assert (
        screen.crop_page_image(result.scripts[0].assigned_pages[0].page_id, (0, 0, 1, 1))
        == image.read_bytes()
    )


def test_grade_detects_duplicate_scan_with_different_streak():
    page = create_simulated_sheet(build_printed_exam(LINE)["71"]).answer_all_parts().pages[0]
    result = grade_responses(
        write_simulated_scan_pdf("a.pdf", *(corrections.add_streak(page, x) for x in (700, 1300)))
    )
    assert result.notes[0] == "Read 2 pages, 1 scanned before."


def test_list_cards_includes_work_area_in_blank_check_and_context_region():
    ann, al = map(create_simulated_sheet, build_printed_exam(LINE).values())
    image, _, top, _, _ = ann.get_answer_box("1a")
    corrections.write_text(ann, image, "14.2", 45 * MM, top - 20 * MM, size=3.5)
    grade_responses(write_simulated_scan_pdf("a.pdf", image, al.pages[0]))
    screen = GradingSession(Path("out"))
    row = screen.get_overview().parts[0]
    written, blank = screen.list_answer_views(row.problem, row.part)
    assert "writing near it" in written.explanation and not written.is_blank
    assert (
        blank.is_blank
        and blank.context_region[1] == 0
        and blank.context_region[3] <= blank.box_region[3]
    )
