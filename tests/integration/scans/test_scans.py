"""Tests of grading degraded scans, from the build to the gradebook export."""

import random
import sys
from pathlib import Path

import numpy as np
import pytest
import zxingcpp
from PIL import Image, ImageDraw
from support.grading import (
    get_max_points,
    grade_responses,
    list_version_parts,
    read_csv_rows,
    read_pending_items,
    read_totals,
    write_csv_rows,
    write_edited_review_csv,
)
from support.helpers import ENGINES, capture_cli_error, read_directory_files
from support.scan_simulation import (
    BUBBLE_STYLES,
    MM,
    simulate_photo,
    simulate_scan,
)
from support.scans import (
    build_printed_exam,
    create_simulated_sheet,
    get_verdicts,
    is_fully_recognized,
    resolve_page_review_items,
    write_simulated_scan_pdf,
)

import probgen
from probgen.services.grading_session import GradeInput, GradingSession


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("settings", [{}, {"paper": "a4"}, {"large_print": True}])
def test_each_page_has_code_and_box_positions_match_record(engine, settings):
    version = build_printed_exam(engine=engine, **settings)["71"]
    pages = create_simulated_sheet(version).pages
    barcode_texts = [[barcode.text for barcode in zxingcpp.read_barcodes(page)] for page in pages]
    assert barcode_texts == [[f"PG {version['code']}-{n}"] for n in range(1, len(pages) + 1)]
    for part in (part for part in list_version_parts(version) if part["kind"] != "text"):
        assert len(part["boxes"]) == (len(part["task"].get("options", ())) or 1)
        for page, *sides in part["boxes"]:
            left, top, width, height = (round(side * 300 / 72) for side in sides)
            ink, x, y = np.asarray(pages[page - 1]) < 160, left + width // 2, top + height // 2
            assert ink[y, left - 5 : left + 6].any() and ink[top + height - 5 :][:11, x].any()
            inset = round(height * 0.2)
            assert not ink[
                top + inset : top + height - inset, left + inset : left + width - inset
            ].any()
    assert is_fully_recognized(
        grade_responses(
            write_simulated_scan_pdf(
                "a.pdf", *create_simulated_sheet(version).answer_all_parts().pages
            )
        ),
        "71",
    )


@pytest.mark.parametrize(
    "how",
    [
        {"dpi": 150, "turn": 180, "skew": -3},
        {"dpi": 600, "skew": 0},
        {"dpi": 300, "is_bilevel": True, "shrink": 0.9},
        {"crop": 17.6, "skew": 0.3},
        {"crop": 17.6, "skew": -0.3, "turn": 180},
        {"turn": 90},
    ],
    ids=str,
)
def test_grade_reads_scans_in_any_order_and_orientation(how):
    sheets = build_printed_exam(paper="a4")
    pages = [
        page
        for version in sheets.values()
        for page in create_simulated_sheet(version).answer_all_parts().pages
    ]
    pages += [Image.new("L", pages[0].size, 255)]
    random.Random(1).shuffle(pages)
    result = grade_responses(write_simulated_scan_pdf("pile.pdf", *pages, **how))
    assert is_fully_recognized(result, "71") and is_fully_recognized(result, "72")
    assert result.notes[0] == "Read 5 pages, 1 blank." and not (
        result.queries or result.missing_pages
    )


def test_grade_accumulates_images_and_photos_across_batches():
    ann, al = (
        create_simulated_sheet(version).answer_all_parts().pages
        for version in build_printed_exam().values()
    )
    Path("phone").mkdir()
    simulate_photo(ann[0]).save("phone/IMG_1.JPG")
    assert grade_responses("phone").missing_pages == ("Ann Lee (71): page 2",)
    simulate_scan(ann[1]).convert("RGBA").save("two.png")
    first, second = (simulate_scan(page, dpi=300, is_bilevel=True) for page in al)
    first.save("al.tiff", save_all=True, append_images=[second], compression="group4")
    result = grade_responses("two.png", "al.tiff")
    assert (
        is_fully_recognized(result, "71")
        and is_fully_recognized(result, "72")
        and not result.missing_pages
    )


@pytest.mark.parametrize("how", BUBBLE_STYLES)
def test_grade_holds_choice_unless_exactly_one_bubble_is_filled(how):
    ann, al = map(create_simulated_sheet, build_printed_exam().values())
    wrong = "AB"[ann.parts["2c"]["answer"] == "A"]
    ann.select_option("2b", ann.parts["2b"]["answer"], how)
    ann.select_option("2c", wrong, how)
    al.select_option("2b", "A", how), al.select_option("2b", "C", how)
    for simulated_sheet in (ann, al):
        simulated_sheet.write_number("2a", simulated_sheet.parts["2a"]["answer"])
    result = grade_responses(write_simulated_scan_pdf("a.pdf", ann.pages[1], al.pages[1]))
    actual = [
        get_verdicts(result, student)[label] for student in ("71", "72") for label in ("2b", "2c")
    ]
    expected = ["right", "wrong"] if how == "fill" else ["pending", "pending"]
    assert actual == [*expected, "pending", "pending"]


@pytest.mark.parametrize("how", ["line", "cross", "scribble"])
def test_grade_holds_scanned_wrong_blank_or_crossed_out_number(how):
    ann = create_simulated_sheet(build_printed_exam()["71"]).answer_all_parts(
        _1a="98.76", _1b=None, _2a=None
    )
    ann.cross_out("2a", ann.parts["2a"]["answer"], how)
    actual = get_verdicts(grade_responses(write_simulated_scan_pdf("a.pdf", *ann.pages)), "71")
    assert [actual[label] for label in ("1a", "1b", "1c", "2a")] == ["pending"] * 4
    assert [row["answer"] for row in read_csv_rows("out-marks/to-mark.csv")[:2]] == ["98.76", "'-"]


@pytest.mark.parametrize("gap", [-0.5, 0.2, 1, 3])
def test_grade_holds_number_with_minus_sign_outside_box(gap):
    ann = create_simulated_sheet(build_printed_exam()["71"]).answer_all_parts()
    page, left, top, _, height = ann.get_answer_box("1b")
    ann.draw_pen_line(page, *((left - (gap + more) * MM, top + height / 2) for more in (0, 2.5)))
    assert (
        get_verdicts(grade_responses(write_simulated_scan_pdf("a.pdf", page)), "71")["1b"]
        == "pending"
    )


@pytest.mark.parametrize("how", ["ring", "strike"])
def test_grade_holds_choice_with_circled_or_struck_option_text(how):
    ann = create_simulated_sheet(build_printed_exam()["71"]).answer_all_parts(_2c="A")
    page, left, top, size, _ = ann.get_answer_box("2c", int(how == "ring"))
    if how == "ring":
        around = left + 9 * MM, top - 1.5 * MM, left + 30 * MM, top + size + 1.5 * MM
        ImageDraw.Draw(page).ellipse(around, outline=30, width=5)
    else:
        ann.draw_pen_line(
            page, (left + 5 * MM, top + size / 2), (left + 28 * MM, top + size / 2 + 4)
        )
    assert (
        get_verdicts(grade_responses(write_simulated_scan_pdf("a.pdf", page)), "71")["2c"]
        == "pending"
    )


def test_grade_creates_review_items_for_rescan_with_new_strikethrough():
    ann = create_simulated_sheet(build_printed_exam()["71"]).answer_all_parts()
    grade_responses(write_simulated_scan_pdf("a.pdf", *ann.pages))
    page, left, top, width, height = ann.get_answer_box("1a")
    ann.draw_pen_line(page, (left + MM, top + height / 2), (left + width - MM, top + height / 2))
    result = grade_responses(write_simulated_scan_pdf("b.pdf", page))
    assert len(result.queries) == 2 and not result.missing_pages


def test_grading_session_overrides_csv_grade_and_rejects_stale_tab():
    grade_responses(
        write_simulated_scan_pdf(
            "a.pdf", *create_simulated_sheet(build_printed_exam()["71"]).answer_all_parts().pages
        )
    )
    Path(write_edited_review_csv("mine.csv", {("71", "1c"): 1})).replace("out-marks/to-mark.csv")
    screen = GradingSession(Path("out"))
    (card,) = screen.list_answer_views("least-squares", "slope_meaning")
    assert card.points == 1
    screen.submit_grades(
        [GradeInput("71", "1c", card.target_hash, card.revision, grade="0")], "first"
    )
    with pytest.raises(probgen.ProbgenError, match="has changed"):
        screen.submit_grades(
            [GradeInput("71", "1c", card.target_hash, card.revision, grade="2")], "second"
        )
    with pytest.raises(probgen.ProbgenError, match="another tab"):
        screen.undo_last_action("second")
    assert grade_responses().scripts[0].marks[2].points == 0


def test_grade_preserves_totals_after_duplicate_scan():
    pages = create_simulated_sheet(build_printed_exam()["71"]).answer_all_parts(_1a="98.76").pages
    grade_responses(write_simulated_scan_pdf("monday.pdf", *pages))
    grade_responses(marks=write_edited_review_csv("mine.csv", {("71", "1a"): 0.5, ("71", "1c"): 2}))
    before = read_totals()
    again = write_simulated_scan_pdf(
        "tuesday.pdf", *pages, dpi=300, turn=180, skew=-2, is_bilevel=True
    )
    result = grade_responses("monday.pdf", again)
    assert result.notes[0] == "Read 4 pages, 4 scanned before."
    assert read_totals() == before and not read_pending_items() and not result.queries


def test_grade_holds_conflicting_foreign_and_uncoded_pages_until_assigned():
    sheets, (other,) = (
        build_printed_exam(),
        build_printed_exam(output_directory="other", versions=1, title="Another").values(),
    )
    ann, twin = (
        create_simulated_sheet(sheets["71"], seed).answer_all_parts().pages for seed in (0, 1)
    )
    al = create_simulated_sheet(sheets["72"]).answer_all_parts().pages
    al[1].paste(255, (1800, 2900, 2550, 3300))
    extra = Image.new("L", al[0].size, 255)
    extra.paste(0, (600, 900, 1500, 910))
    result = grade_responses(
        write_simulated_scan_pdf(
            "a.pdf",
            *ann,
            twin[0],
            *al,
            create_simulated_sheet(other, output_directory="other").pages[0],
            extra,
        )
    )
    causes = ["other writing", "other writing", "QR code", "another exam", "QR code"]
    asked = sorted(query.text for query in result.queries)
    assert all(cause in text for cause, text in zip(causes, asked, strict=True))
    assert get_verdicts(result, "71")["1a"] == get_verdicts(result, "72")["2a"] == "pending"
    replies = {1: "Ann Lee", 3: "none", 5: "72 page 2", 6: "none", 7: "al extra"}
    result = resolve_page_review_items(
        {f"a.pdf, page {number}": text for number, text in replies.items()}
    )
    assert is_fully_recognized(result, "71") and not (result.queries or result.missing_pages)
    assert [assigned_page.number for assigned_page in result.scripts[1].assigned_pages] == [1, 2, 0]


def test_grade_holds_unnamed_pages_and_transfers_grades_on_reassignment():
    sheets = build_printed_exam(versions=2)
    copies = [
        create_simulated_sheet(sheets[name], seed).answer_all_parts().pages
        for seed, name in enumerate("ABB")
    ]
    result = grade_responses(
        write_simulated_scan_pdf("a.pdf", *(page for pages in copies for page in pages))
    )
    assert not result.scripts and len(result.queries) == 6
    names = {1: "Ann Le", 2: "Ann Le", 3: "Al Wu", 4: "Al Wu", 5: "Bo Li", 6: "Bo Li"}
    result = resolve_page_review_items(
        {f"a.pdf, page {number}": name for number, name in names.items()}
    )
    assert all(is_fully_recognized(result, name) for name in names.values())
    grade_responses(marks=write_edited_review_csv("mine.csv", {("Ann Le", "1c"): 2}))
    resolve_page_review_items({"a.pdf, page 1": "Ann Lee", "a.pdf, page 2": "Ann Lee"})
    assert read_totals()["Ann Lee"] == get_max_points(sheets["A"]) and "Ann Le" not in read_totals()


def test_grade_rejects_page_assignment_to_unknown_student():
    grade_responses(
        write_simulated_scan_pdf(
            "a.pdf",
            create_simulated_sheet(build_printed_exam(spares=1)["spare-1"])
            .answer_all_parts()
            .pages[0],
        )
    )
    with pytest.raises(probgen.ProbgenError, match='called "Ann Leee"'):
        resolve_page_review_items({"a.pdf": "Ann Leee"})
    assert get_verdicts(resolve_page_review_items({"a.pdf": "lee, ann"}), "71")["1a"] == "right"


def test_grade_reads_scans_after_rebuild_with_changed_sheets_or_no_pdf():
    ann, al = (
        create_simulated_sheet(version).answer_all_parts().pages
        for version in build_printed_exam().values()
    )
    probgen.build("exam.toml", out="out", formats=["json"])
    assert is_fully_recognized(grade_responses(write_simulated_scan_pdf("a.pdf", *ann)), "71")
    build_printed_exam(seed="another")
    result = grade_responses(write_simulated_scan_pdf("b.pdf", *al))
    assert is_fully_recognized(result, "71") and is_fully_recognized(result, "72")


def test_typed_answer_overrides_ocr_result():
    ann = create_simulated_sheet(build_printed_exam()["71"]).answer_all_parts(_1a="98.76")
    grade_responses(write_simulated_scan_pdf("a.pdf", *ann.pages))
    assert is_fully_recognized(
        grade_responses(write_csv_rows("t.csv", {"id": 71, "1a": ann.parts["1a"]["answer"]})), "71"
    )


def test_grade_reports_cause_of_invalid_scan_file_and_imports_nothing(capsys):
    ann, al = (
        create_simulated_sheet(version).answer_all_parts().pages
        for version in build_printed_exam().values()
    )
    grade_responses(write_simulated_scan_pdf("first.pdf", *ann))
    before, good = read_directory_files("out-marks"), write_simulated_scan_pdf("good.pdf", *al)
    Path("cut.pdf").write_bytes(good.read_bytes()[:5000])
    simulate_scan(al[0]).save("cut.png")
    Path("cut.png").write_bytes(Path("cut.png").read_bytes()[:50_000])
    Image.new("1", (15_000, 15_000)).save("huge.png")
    lock = f"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{'ab' * 32}>/U<{'cd' * 32}>>>/Root"
    Path("locked.pdf").write_bytes(good.read_bytes().replace(b"/Root", lock.encode()))
    Path("a.heic").write_bytes(b"\0\0\0\x18ftypheic")
    causes = {"cut.pdf": "damaged", "cut.png": "damaged", "huge.png": "too many pixels"}
    causes |= {"locked.pdf": "password", "gone.pdf": "no such file", "a.heic": "JPEG or PNG"}
    for name, cause in causes.items():
        assert cause in capture_cli_error(capsys, "grade", "out", name)
    build_printed_exam(output_directory="other", title="Another")
    both = write_simulated_scan_pdf("both.pdf", ann[0], al[0])
    assert "another exam" in capture_cli_error(capsys, "grade", "other", both)
    assert read_directory_files("out-marks") == before
    assert not Path("other-marks/markbook.sqlite").exists()


def test_missing_scans_extra_error_includes_install_command(capsys, monkeypatch):
    build_printed_exam()
    for name in [name for name in sys.modules if ".scans." in name or name.endswith("scan_import")]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, "cv2", None)
    Image.new("L", (850, 1100), 255).save("scan.png")
    assert 'pip install ".[docx,scan]"' in capture_cli_error(capsys, "grade", "out", "scan.png")


def test_build_omits_qr_code_when_barcodes_is_false():
    assert not zxingcpp.read_barcodes(
        create_simulated_sheet(build_printed_exam(barcodes=False)["71"]).pages[0]
    )


def test_stale_grading_session_rejects_grade_and_loads_new_answer():
    ann = create_simulated_sheet(build_printed_exam()["71"]).answer_all_parts(_1a="98.76")
    grade_responses(write_simulated_scan_pdf("a.pdf", *ann.pages))
    screen = GradingSession(Path("out"))
    (card,) = screen.list_answer_views("least-squares", "slope")
    grade_responses(write_csv_rows("t.csv", {"id": 71, "1a": "3.21"}))
    with pytest.raises(probgen.ProbgenError, match="has changed"):
        screen.submit_grades([GradeInput("71", "1a", card.target_hash, grade="1")])
    assert [card.answer for card in screen.list_answer_views("least-squares", "slope")] == ["3.21"]


def test_grade_reads_scanned_answers_of_non_regression_topics():
    plot = {"type": "read-a-plot", "ask": ["count", "shape"]}
    table = {"type": "chi-square-table", "ask": ["df", "decision"]}
    version = build_printed_exam(plot, table)["71"]
    result = grade_responses(
        write_simulated_scan_pdf(
            "scans.pdf", *create_simulated_sheet(version).answer_all_parts().pages
        )
    )
    marks = get_verdicts(result, "71")
    assert marks["1b"] == marks["2b"] == "right"
    assert {marks["1a"], marks["2a"]} <= {"right", "pending"}
