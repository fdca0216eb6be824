"""Tests of grading scans of an exam with 25 bank questions and two computed problems."""

from pathlib import Path

from support import corrections
from support.bank_class import build_bank_class, find_question, get_option_letters, write_gift_bank
from support.grading import grade_responses
from support.rubrics import PartDriver
from support.scans import create_simulated_sheet, get_verdicts, write_simulated_scan_pdf

PROBLEMS = (
    {"type": "least-squares", "ask": ["slope", "intercept"]},
    {"type": "slope-test", "ask": ["t", "decision"]},
)


def test_scans_credit_clean_answers_of_every_kind_and_hold_corrected_ones():
    write_gift_bank()
    versions = build_bank_class(2, *PROBLEMS, formats=("pdf",))
    clean = create_simulated_sheet(versions["s0"]).answer_all_parts()
    select_all, matching, text = (
        find_question(versions["s1"], words) for words in ("centre", "Match", "percentile")
    )
    corrected = create_simulated_sheet(versions["s1"]).answer_all_parts(
        **{
            f"_{select_all['label']}": select_all["answer"][1:],
            f"_{matching['label']}": matching["answer"][:2] + "-",
            f"_{text['label']}": "mode",
        }
    )
    corrections.cross_out_bubble(corrected, select_all["label"], select_all["answer"][0])

    result = grade_responses(write_simulated_scan_pdf("pile.pdf", *clean.pages, *corrected.pages))

    assert set(get_verdicts(result, "s0").values()) == {"right"}
    assert Path("out-marks/returned/s0.pdf").is_file()
    held = {
        grade.part.label: (grade.answer, grade.comment)
        for grade in result.scripts[1].marks
        if grade.verdict != "right"
    }
    assert held == {
        select_all["label"]: (select_all["answer"][1:], "something may be crossed out"),
        matching["label"]: (matching["answer"][:2] + "-", "a row looks blank"),
        text["label"]: ("mode", "as it was read, it is not an accepted answer"),
    }

    part = PartDriver(versions["s1"]["problems"][0]["id"], text["id"])
    part.submit_grade("s1", [part.add_item("No working", -0.5)])
    assert part.list_points() == [1, 0]


def test_scanned_select_all_waits_only_if_wrong_option_is_filled():
    write_gift_bank(0, "Which measure the centre? {~%50%Mean ~%50%Median ~Range ~IQR}")
    versions, pages = build_bank_class(2, formats=("pdf",)), []
    for student, texts in {"s0": ["Mean"], "s1": ["Mean", "Median", "IQR"]}.items():
        letters = get_option_letters(find_question(versions[student], "centre"), *texts)
        pages += create_simulated_sheet(versions[student]).answer_all_parts(_1=letters).pages

    result = grade_responses(write_simulated_scan_pdf("pile.pdf", *pages))

    assert [script.marks[0].points for script in result.scripts] == [0.5, None]
    assert "may have been cancelled" in result.scripts[1].marks[0].comment
