"""Tests of answers and grades that a spreadsheet has converted to dates or errors."""

import datetime
import zipfile

import openpyxl
import pytest
from support.grading import (
    ROSTER_CSV,
    build_versions_by_id,
    get_correct_answers,
    grade_responses,
    read_csv_rows,
    read_grades,
    read_pending_items,
    write_csv_rows,
    write_edited_review_csv,
    write_saved_answers,
)
from support.helpers import write_file

from probgen.engine.numeric.spreadsheet_dates import is_converted_decimal
from probgen.inputs.tabular.table import read_tables

PARTS = ["slope", "intercept", "slope_meaning"]
QUIZ = {"type": "least-squares", "ask": PARTS, "points": dict.fromkeys(PARTS, 3)}


@pytest.fixture
def version():
    """Build a quiz with three parts of 3 points each, and return the version of student 0071.

    Parts 1a and 1b are numbers, and 1c is written.
    """
    return build_versions_by_id(QUIZ, roster=ROSTER_CSV)["0071"]


@pytest.mark.parametrize("text", ["01. Mai", "12.maj", "3 May", "03/04", "#NAME?", "###"])
def test_grade_holds_converted_answer(version, text):
    grade_responses(
        write_csv_rows("answers.csv", {"id": "0071", **get_correct_answers(version), "1b": text})
    )
    assert read_pending_items() == [("0071", "1b")]
    assert "a spreadsheet" in read_csv_rows("out-marks/to-mark.csv")[0]["why it is here"]


@pytest.mark.parametrize("cell", [datetime.date(2027, 5, 1), "#NAME?", "=3/2"])
def test_grade_holds_converted_xlsx_cell(version, cell):
    workbook = openpyxl.Workbook()
    workbook.active.append(["id", "1a", "1b", "1c"])
    workbook.active.append(["0071", get_correct_answers(version)["1a"], cell, cell])
    workbook.save("answers.xlsx")
    grade_responses("answers.xlsx")
    if cell == "=3/2":
        assert (
            read_grades()["0071"]["1b"] == "0"
            and read_csv_rows("out-marks/to-mark.csv")[0]["answer"] == "'=3/2"
        )
    else:
        assert read_pending_items() == [("0071", "1b"), ("0071", "1c")]


def test_read_tables_keeps_ods_date_and_error(tmp_path):
    cells = (
        '<table:table-cell office:value-type="date" office:date-value="2027-05-01"/>'
        '<table:table-cell table:formula="of:=x" office:value-type="string" office:string-value="" '
        'calcext:value-type="error"><text:p>#NAME?</text:p></table:table-cell>'
    )
    with zipfile.ZipFile(tmp_path / "answers.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr(
            "content.xml",
            '<office:document-content><office:body><office:spreadsheet><table:table table:name="A">'
            f"<table:table-row>{cells}</table:table-row></table:table></office:spreadsheet>"
            "</office:body></office:document-content>",
        )
    assert read_tables(tmp_path / "answers.ods")[0].rows[0].cells == ["2027-05-01", "#NAME?"]


@pytest.mark.parametrize(("text", "expected"), [("46508", ""), ("1500", ""), ("46509", "0")])
def test_grade_holds_integer_converted_from_correct_answer(text, expected):
    """Check the integers to which a spreadsheet can convert the correct answer 1.5.

    46508 is the date serial of 1 May 2027, and 1500 is "1.500" with a dot as thousands separator.
    """
    write_file(
        "half.toml",
        'title = "Half"\ntext = "A count is {{n}}."\n[givens]\nn = 3\n[formulas]\nhalf = "n / 2"\n'
        '[[part]]\nid = "half"\nprompt = "Halve it."\n',
    )
    build_versions_by_id("half.toml")
    grade_responses(write_csv_rows("answers.csv", {"id": "A", "1a": text}))
    assert read_grades()["A"]["1a"] == expected


@pytest.mark.parametrize("text", ["01. Mai", "01.05", "2027-05-01", "46508", "#NAME?", "1/2"])
def test_grade_holds_unreadable_manual_grade_and_imports_others(version, text):
    grade_responses(
        write_csv_rows("answers.csv", {"id": "0071", **get_correct_answers(version, "Words.")})
    )
    result = grade_responses(write_file("mine.csv", f"id,part,mark\n0071,1a,{text}\n0071,1c,2\n"))
    assert [read_grades()["0071"][label] for label in ("1a", "1b", "1c")] == ["", "3", "2"]
    assert f'your mark for 1a of 0071 is "{text}"' in result.notes[0]
    assert not result.scripts[0].is_complete
    grade_responses(write_edited_review_csv("again.csv", {("0071", "1a"): "1,5"}))
    assert read_grades()["0071"]["1a"] == "1.5"


@pytest.mark.parametrize("text", ["01. Mai", "01.05"])
def test_grade_holds_date_in_manual_grade_cell(version, text):
    grade_responses(
        write_csv_rows("answers.csv", {"id": "0071", **get_correct_answers(version, text)})
    )
    assert read_pending_items() == [("0071", "1c")]


def test_grade_ignores_unedited_grade_converted_to_date(version):
    grade_responses(
        write_csv_rows("answers.csv", {"id": "0071", **get_correct_answers(version, "Words.")})
    )
    grade_responses(write_edited_review_csv("first.csv", {("0071", "1c"): "1.5"}))
    to_mark = write_edited_review_csv("second.csv", {("0071", "1c"): "01. Mai"})
    grid = write_csv_rows(
        "third.csv", read_grades()["0071"] | {"1a": "2", "1c": "01. Mai", "total": "07. Mai"}
    )
    grade_responses(to_mark, grid)
    assert [read_grades()["0071"][label] for label in ("1a", "1b", "1c")] == ["2", "3", "1.5"]


@pytest.mark.parametrize(
    ("text", "decimal", "expected"),
    [
        ("01. Mai", "1.5", True),
        ("Jan 25", "1.25", True),
        ("2027-05-02", "2.5", True),
        ("01. Aug", "1.5", False),
        ("02. Mai", "1.5", False),
        ("1,5", "5.1", False),
    ],
)
def test_is_converted_decimal_detects_spreadsheet_dates(text, decimal, expected):
    assert is_converted_decimal(text, decimal) == expected


@pytest.mark.parametrize("length", [6000, 200_000])
def test_grade_stores_long_answer_without_truncation(version, length):
    essay = "word " * (length // 5) + "END"
    (student_result,) = grade_responses(
        write_saved_answers("a.json", version, get_correct_answers(version, essay))
    ).scripts
    assert student_result.marks[-1].answer == essay
    shown = read_csv_rows("out-marks/to-mark.csv")[0]["answer"]
    assert shown == essay if length == 6000 else f"of {len(essay)} characters" in shown[:100]
    grade_responses(write_edited_review_csv("mine.csv", {("0071", "1c"): 2}))
    assert read_grades()["0071"]["1c"] == "2"
