"""Tests of the gradebook after an upgrade, database loss or output directory rename."""

import shutil
from pathlib import Path

import pytest
from support.grading import (
    ROSTER_CSV,
    build_versions_by_id,
    get_correct_answers,
    grade_responses,
    read_csv_rows,
    read_feedback,
    read_totals,
    write_csv_rows,
    write_edited_review_csv,
)
from support.helpers import (
    REPOSITORY_DIRECTORY,
    capture_cli_error,
    read_directory_files,
    read_record_json,
    write_exam,
)
from support.moodle import format_cloze_response, write_moodle_report

import probgen
from probgen.grading.gradebook import open_gradebook
from probgen.grading.stored_decisions import encode_decision

QUIZ = {"type": "least-squares", "ask": ["slope", "slope_meaning"], "points": {"slope": 1}}
VIEWS = ("marks.csv", "to-mark.csv", "gradebook-import.csv")


@pytest.fixture
def sheets():
    """Build three versions, grade one with a manual grade and a comment, and return all by id."""
    sheets = build_versions_by_id(QUIZ, roster=ROSTER_CSV)
    grade_responses(
        write_csv_rows(
            "monday.csv", {"id": "0071", **get_correct_answers(sheets["0071"], "Words.")}
        )
    )
    grade_responses(marks=write_edited_review_csv("mine.csv", {("0071", "1b"): 0.5}))
    grade_responses(
        marks=write_edited_review_csv("mine.csv", {("0071", "1b"): "Give units."}, "comment")
    )
    return sheets


@pytest.mark.parametrize("lost", [[], [".probgen", "records", "feedback"], "truncated"])
def test_grade_changes_nothing_when_database_is_lost(sheets, lost, capsys):
    Path("out-marks/markbook.sqlite").unlink()
    if lost == "truncated":
        Path("out-marks/markbook.sqlite").touch()
    else:
        for name in lost:
            shutil.rmtree(Path("out-marks", name))
    before = read_directory_files("out-marks")
    message = capture_cli_error(capsys, "grade", "out")
    assert "markbook.sqlite: it is missing or empty" in message and "out-marks-old" in message
    assert read_directory_files("out-marks") == before

    Path("out-marks").rename("out-marks-old")
    grade_responses("monday.csv", marks="out-marks-old/to-mark.csv")
    assert read_totals() == {"0071": 1.5} and "Give units." in read_feedback("0071")


def test_grade_backs_up_newer_grades_when_older_database_is_restored(sheets):
    shutil.copy("out-marks/markbook.sqlite", "backup")
    tuesday = write_csv_rows(
        "tuesday.csv", {"id": "0072", **get_correct_answers(sheets["0072"], "Words.")}
    )
    grade_responses(tuesday)
    grade_responses(marks=write_edited_review_csv("mine.csv", {("0072", "1b"): 1}))
    shutil.copy("backup", "out-marks/markbook.sqlite")
    assert "markbook.sqlite is an older copy" in grade_responses().notes[0]
    (newer_marks,) = Path("out-marks").rglob("newer-to-mark.csv")
    assert not grade_responses(tuesday, marks=newer_marks).notes
    assert read_totals() == {"0071": 1.5, "0072": 2}


@pytest.mark.parametrize("is_name_reused", [False, True])
def test_grade_reuses_gradebook_of_renamed_output_directory(sheets, is_name_reused, capsys):
    Path("out").rename("week-3")
    assert "Its marks are safe in out-marks" in capture_cli_error(capsys, "grade", "out")
    if is_name_reused:
        build_versions_by_id("anova-table")
    result = probgen.grade("week-3", write_csv_rows("more.csv", {"id": "0072", "1a": "-", "1b": 1}))
    assert read_totals() == {"0071": 1.5, "0072": 1} and not Path("week-3-marks").exists()
    assert "renamed to week-3. Its marks are still in out-marks" in result.notes[0]
    Path("out-marks").rename("week-3-marks")
    result = probgen.grade("week-3")
    assert len(result.scripts) == 2 and not result.notes


def test_grade_reports_gradebook_of_copied_output_directory(sheets):
    shutil.copytree("out", "copy")
    result = probgen.grade("copy")
    assert result.gradebook_directory == Path("copy-marks") and "--out out-marks" in result.notes[0]
    assert read_totals() == {"0071": 1.5}


def read_csv_exports():
    """Return the rows of each CSV export, without class review items or question text."""
    views = {name: read_csv_rows(Path("out-marks", name)) for name in VIEWS}
    views["to-mark.csv"] = [
        row | {"question": ""} for row in views["to-mark.csv"] if row["id"] != "class"
    ]
    return views


def test_grade_preserves_decisions_and_refs_of_version_0_1_gradebook():
    """Check a stored gradebook whose exam was regenerated before the last row was entered."""
    shutil.copytree(REPOSITORY_DIRECTORY / "tests/records/markbook-1", ".", dirs_exist_ok=True)
    expected, old_copy = read_csv_exports(), shutil.copy("out-marks/to-mark.csv", "old-copy.csv")
    result = grade_responses()
    assert [student_result.id for student_result in result.scripts if student_result.is_held] == [
        "0074"
    ]
    assert read_csv_exports()["to-mark.csv"] == expected["to-mark.csv"]

    grade_responses(build=result.papers[1].code)
    assert read_csv_exports() == expected
    with open_gradebook(Path("out-marks")) as gradebook:
        assert [encode_decision(decision).ref for decision in gradebook.decisions] == Path(
            "refs.txt"
        ).read_text().split()
    unmarked = [row | {"mark": row["mark"] or 2} for row in read_csv_rows(old_copy)]
    grade_responses(marks=write_csv_rows(old_copy, *unmarked))
    assert read_totals() == {"0071": 5.5, "0072": 5, "0073": 6, "0074": 4.5}


def test_grade_reports_moodle_gradebook_of_renamed_output_directory():
    probgen.build(write_exam(QUIZ), out="out", formats=["moodle"])
    (problem,) = read_record_json("out", "moodle-record.json")["versions"][0]["problems"]
    file = write_moodle_report(["Ann", *format_cloze_response(problem)])
    probgen.grade("out", file)
    Path("out").rename("week-3")
    assert "out-moodle-marks has Moodle marks" in probgen.grade("week-3", file).notes[0]
