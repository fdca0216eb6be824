"""The rows of to-mark.csv for scanned answers and pages."""

import pytest
from support import corrections
from support.grading import grade_responses, read_csv_rows, write_csv_rows
from support.scan_simulation import MM
from support.scans import (
    LINE,
    build_printed_exam,
    create_simulated_sheet,
    erase_qr_code,
    write_simulated_scan_pdf,
)

from probgen.cli_output import list_grading_notes


@pytest.mark.parametrize("has_ref", [True, False])
def test_reading_that_may_be_withdrawn_is_exported_as_scan_reference(has_ref):
    sheet = create_simulated_sheet(build_printed_exam()["71"])
    sheet.write_number("1a", "14.2")
    image, left, top, _, height = sheet.get_answer_box("1a")
    ends = [(left - gap * MM, top + height / 2) for gap in (1.5, 4)]
    corrections.draw_stroke(sheet, image, ends, shade=195, width=0.35)
    (result,) = grade_responses(write_simulated_scan_pdf("a.pdf", image)).scripts
    grade, row = result.marks[0], read_csv_rows("out-marks/to-mark.csv")[0]
    assert row["answer"] == f"(scan {grade.page})"
    assert result.build_exported_row(grade).answer == grade.answer != row["answer"]

    edited_row = row | {"mark": "1", "ref": row["ref"] if has_ref else ""}
    regraded = grade_responses(write_csv_rows("edited.csv", edited_row))
    assert regraded.scripts[0].marks[0].points == 1
    assert not [note for note in list_grading_notes(regraded) if "1a" in note]


def test_sample_reply_for_one_page_exam_names_page_1():
    sheet = create_simulated_sheet(build_printed_exam(LINE)["71"])
    (review_item,) = grade_responses(
        write_simulated_scan_pdf("a.pdf", erase_qr_code(sheet.pages[0]))
    ).queries
    assert '"page 1" or "extra"' in review_item.text
