"""Tests of detecting generated files among responses, and of importing corrections in them."""

import csv
import json
import os
import shutil
import sqlite3
import zipfile
from contextlib import closing
from itertools import count
from pathlib import Path

import openpyxl
import pytest
from msgspec.structs import replace
from PIL import Image
from support.graded_class import INITIAL_TOTALS, QUIZ, build_and_grade_quiz, write_edited_grades_csv
from support.grading import (
    ROSTER_CSV,
    build_versions_by_id,
    get_correct_answers,
    grade_responses,
    read_csv_rows,
    read_grades,
    read_totals,
    write_csv_rows,
    write_edited_review_csv,
)
from support.helpers import capture_cli_error, write_file

from probgen.model.gradebook_paths import GradebookPaths
from probgen.model.scans import AssignedPage
from probgen.writers.files.output_directory import open_output_directory
from probgen.writers.grades.annotated_scans import write_annotated_scans
from probgen.writers.grades.view_cache import ViewCache

drop_numbers = count()


@pytest.fixture
def versions():
    return build_and_grade_quiz()


def grade_uploaded_copies(*paths):
    """Simulate an upload: grade copies of `paths` with the same modification times.

    Return the grading result.
    """
    directory = Path(f"drop-{next(drop_numbers)}")
    directory.mkdir()
    return grade_responses(*(shutil.copy2(path, directory) for path in paths))


def write_review_csv_with_grade(source, target, student, label, mark):
    table = read_csv_rows(source)
    return write_csv_rows(
        target,
        *(r | {"mark": mark} if (r["id"], r["part"]) == (student, label) else r for r in table),
    )


def delete_grade_history():
    """Delete the grade history, which the previous release did not store."""
    with closing(sqlite3.connect("out-marks/markbook.sqlite")) as connection, connection:
        name = json.dumps(["marks history"]).encode()
        assert connection.execute("DELETE FROM facts WHERE name = ?", (name,)).rowcount == 1


def convert_csv_file(path, name):
    with Path(path).open(newline="", encoding="utf-8-sig") as file:
        table = list(csv.reader(file))
    if name.endswith(".xlsx"):
        workbook = openpyxl.Workbook()
        for row in table:
            workbook.active.append([int(cell) if cell.isdecimal() else cell for cell in row])
        workbook.save(name)
        return Path(name)
    return write_file(
        name, "".join(";".join(row).replace(".", ",") + "\r\n" for row in table), "cp1252"
    )


@pytest.mark.parametrize("name", ["entry.csv", "Noten (2).xlsx", "answers.txt"])
def test_grade_imports_only_changed_cells_of_grades_file(versions, name):
    copy = write_edited_grades_csv("out-marks/marks.csv", "copy.csv", "0072", _1b="1.5", _1c="2")
    result = grade_uploaded_copies(convert_csv_file(copy, name))
    assert read_totals() == INITIAL_TOTALS | {"0072": 6.5}
    assert [mark.verdict for mark in result.scripts[1].marks] == ["right", *["by-teacher"] * 2]
    assert result.scripts[1].marks[1].answer == "987" and not result.rejections


def test_grade_imports_grades_file_without_total_column(versions):
    table = read_csv_rows(
        write_edited_grades_csv("out-marks/marks.csv", "copy.csv", "0072", _1b="1")
    )
    grade_uploaded_copies(
        write_csv_rows(
            "copy.csv", *({k: v for k, v in row.items() if k != "total"} for row in table)
        )
    )
    assert read_totals() == INITIAL_TOTALS | {"0072": 4}


def test_grade_ignores_reformatted_cells_and_summary_row(versions):
    table = read_csv_rows("out-marks/marks.csv")
    table[0] |= {"1a": "3.00E+00", "1b": "３"}
    grade_responses(marks=write_file("later.csv", "id,part,mark\n0071,1a,1\n0071,1b,1\n"))
    grade_uploaded_copies(
        write_csv_rows("copy.csv", *table, {"id": "Average", "1a": "3", "1b": "2", "total": "5"})
    )
    assert read_totals() == INITIAL_TOTALS | {"0071": 2}


def test_grade_preserves_newer_grades_when_given_stale_grades_file(versions):
    download = shutil.copy("out-marks/marks.csv", "download.csv")
    first = write_edited_grades_csv(download, "first.csv", "0071", _1c="1")
    grade_uploaded_copies(first)
    grade_responses(marks=write_file("later.csv", "id,part,mark\n0071,1c,2\n0073,1a,0\n"))
    grade_responses(
        write_csv_rows(
            "correction.csv", {"id": "0072", "1b": get_correct_answers(versions["0072"])["1b"]}
        )
    )
    expected = {"0071": 8, "0072": 6, "0073": 3}
    assert "had older marks for 1b of 0072, 1a of 0073" in grade_uploaded_copies(download).notes[0]
    grade_uploaded_copies(first)
    assert read_totals() == expected
    grade_uploaded_copies(write_edited_grades_csv(first, "first.csv", "0073", _1c="1"))
    assert read_totals() == expected | {"0073": 4}


def test_grade_ignores_correction_for_replaced_answer(versions):
    copy = write_edited_grades_csv("out-marks/marks.csv", "copy.csv", "0072", _1b="1")
    grade_responses(
        write_csv_rows(
            "correction.csv", {"id": "0072", "1b": get_correct_answers(versions["0072"])["1b"]}
        )
    )
    assert "another answer" in grade_uploaded_copies(copy).notes[0]
    assert read_grades()["0072"]["1b"] == "3"


@pytest.mark.parametrize("is_fresh_download", [False, True])
@pytest.mark.parametrize("target", ["copy.csv", "out-marks/marks.csv"])
def test_grade_applies_alternating_grades_file_edits(versions, target, is_fresh_download):
    download = shutil.copy("out-marks/marks.csv", "download.csv")
    for mark in "13131":
        source = "out-marks/marks.csv" if is_fresh_download else download
        path = write_edited_grades_csv(source, target, "0071", _1a=mark)
        if target == "copy.csv":
            grade_uploaded_copies(path)
        else:
            grade_uploaded_copies()
        assert read_grades()["0071"]["1a"] == mark


@pytest.mark.parametrize("is_renamed", [False, True])
def test_grade_applies_alternating_review_csv_edits(versions, is_renamed):
    download = shutil.copy("out-marks/to-mark.csv", "download.csv")
    for number, mark in enumerate("1313"):
        grade_uploaded_copies(
            write_review_csv_with_grade(
                download, f"copy{number if is_renamed else ''}.csv", "0071", "1c", mark
            )
        )
        assert read_grades()["0071"]["1c"] == mark


def test_review_csv_copy_restores_downloaded_grade(versions):
    grade_uploaded_copies(write_edited_review_csv("first.csv", {("0071", "1c"): 1}))
    download = shutil.copy("out-marks/to-mark.csv", "download.csv")
    for mark in "31":
        grade_uploaded_copies(
            write_review_csv_with_grade(download, "to-mark.csv", "0071", "1c", mark)
        )
        assert read_grades()["0071"]["1c"] == mark


def test_grade_preserves_newer_grades_when_given_stale_review_csv(versions):
    download = shutil.copy("out-marks/to-mark.csv", "download.csv")
    older = write_review_csv_with_grade(download, "old/to-mark.csv", "0071", "1c", "1")
    grade_uploaded_copies(older)
    second_download = shutil.copy("out-marks/to-mark.csv", "second.csv")
    grade_uploaded_copies(
        write_review_csv_with_grade(download, "new/to-mark.csv", "0071", "1c", "3")
    )
    assert "had older marks for 1c of 0071" in grade_uploaded_copies(older).notes[0]
    grade_uploaded_copies(
        write_review_csv_with_grade(second_download, "ann/to-mark.csv", "0071", "1c", "2")
    )
    grade_uploaded_copies(
        write_review_csv_with_grade(second_download, "ben/to-mark.csv", "0072", "1c", "2")
    )
    assert [row["1c"] for row in read_grades().values()] == ["2", "2", ""]


def test_grade_rejects_grades_of_other_exam_unless_passed_as_marks(versions, capsys):
    grid = write_file("other.csv", "id,1a,1b,1c,total\n0071,0,0,1,1\n0072,0,3,1,4\n0073,0,0,2,2\n")
    assert "matches no marks.csv of this exam" in capture_cli_error(capsys, "grade", "out", grid)
    foreign_cells = {"mark": 1, "model answer": "Another story.", "ref": "BCDFGHJKMN"}
    table = (row | foreign_cells for row in read_csv_rows("out-marks/to-mark.csv"))
    assert "of another exam" in capture_cli_error(
        capsys, "grade", "out", write_csv_rows("rows.csv", *table)
    )
    assert read_totals() == INITIAL_TOTALS
    grade_responses(marks=grid)
    assert read_totals() == {"0071": 1, "0072": 4, "0073": 2}


def test_grade_imports_review_csv_of_previous_gradebook(versions):
    grade_responses(
        write_edited_review_csv("mine.csv", {(student, "1c"): 1 for student in versions})
    )
    Path("out-marks").rename("old")
    grade_responses("answers.csv")
    grade_uploaded_copies("old/to-mark.csv")
    assert read_totals() == {student: total + 1 for student, total in INITIAL_TOTALS.items()}


def test_grade_rejects_data_file_as_response(capsys):
    build_versions_by_id("data-lab", formats=["html"])
    (data_file,) = Path("out/students").glob("*.csv")
    assert "it is a data file" in capture_cli_error(
        capsys, "grade", "out", shutil.copy(data_file, "a.csv")
    )


@pytest.mark.parametrize(("intercept", "expected_total"), [(None, 9), ("654", 3)])
def test_grade_reads_answer_table_with_total_column(versions, intercept, expected_total):
    answers = get_correct_answers(versions["0072"]) | (
        {"1a": "321", "1b": intercept} if intercept else {}
    )
    (_, student_result, _) = grade_responses(
        write_csv_rows("more.csv", {"id": "0072", **answers, "total": "3"})
    ).scripts
    assert (student_result.marks[1].answer, student_result.total) == (answers["1b"], expected_total)


def test_grade_migrates_history_from_manifest_of_previous_release(versions):
    download = shutil.copy("out-marks/marks.csv", "download.csv")
    grade_responses(marks=write_file("later.csv", "id,part,mark\n0072,1a,1\n"))
    cells = {
        student: {n: [row[n]] for n in ("1a", "1b", "1c")} for student, row in read_grades().items()
    }
    cells["0072"]["1a"] = ["3", "1"]
    path = Path("out-marks/.probgen/manifest.json")
    notes = {
        "marks": {f"number {int(student)}": cell_values for student, cell_values in cells.items()}
    }
    path.write_text(json.dumps(json.loads(path.read_text()) | {"notes": notes}))
    delete_grade_history()
    grade_uploaded_copies(write_edited_grades_csv(download, "copy.csv", "0073", _1b="0"))
    assert read_totals() == {"0071": 6, "0072": 1, "0073": 3}


def test_grade_reports_name_and_reason_of_each_skipped_file(capsys):
    build_and_grade_quiz(formats=["pdf", "html"])
    sources = {
        "out/teacher/answers.csv": "answer key",
        "out/teacher/record.json": "record of a build",
        "out/teacher/keys.pdf": "answer key",
        "out/teacher/marking.pdf": "answer key",
        "out/teacher/answers.pdf": "answer key",
        "out/teacher/sheets.pdf": "blank paper",
        "out-marks/gradebook-import.csv": "totals for your gradebook",
        "out-marks/report.pdf": "class report",
        "out-marks/feedback/0071.html": "web page",
        "class.csv": "row of headings",
        write_file("empty.csv", ""): "it is empty",
        write_file("broken.xlsx", "PK\x03\x04"): "cannot be opened",
        write_file("broken.zip", "PK"): "damaged",
        write_file("photo.heic", ""): "JPEG or PNG",
        convert_csv_file("out/teacher/answers.csv", "key.xlsx"): "answer key",
        convert_csv_file("out/teacher/answers.csv", "key.csv"): "answer key",
    }
    copies = [shutil.copy(path, f"file{n}{Path(path).suffix}") for n, path in enumerate(sources)]
    correction = write_csv_rows("correction.csv", {"id": "0071", "1b": "987"})
    result = grade_uploaded_copies(*copies, correction)
    assert read_totals() == INITIAL_TOTALS | {"0071": 3}
    for name, reason, note in zip(copies, sources.values(), result.rejections, strict=True):
        assert note.startswith(name) and reason in note
    assert "answer key" in capture_cli_error(capsys, "grade", "out", copies[0])
    assert "no such file" in capture_cli_error(capsys, "grade", "out", correction, "misspelt.csv")


def test_grade_skips_damaged_image_and_imports_manual_grades(versions):
    result = grade_uploaded_copies(
        write_file("photo.jpg", ""), write_edited_review_csv("mine.csv", {("0071", "1c"): 2})
    )
    assert "photo.jpg: it is damaged" in result.rejections[0]
    assert read_totals() == INITIAL_TOTALS | {"0071": 8}


def test_grade_imports_only_changed_rows_of_answer_key_csv():
    build_versions_by_id(QUIZ, roster=ROSTER_CSV, formats=["pdf"])
    table = read_csv_rows("out/teacher/answers.csv")
    result = grade_responses(
        write_csv_rows("typed.csv", *(row | {"1b": "987"} for row in table[:2]), table[2])
    )
    assert read_totals() == {"0071": 3, "0072": 3}
    assert "unchanged from the answer key: 4" in result.rejections[0]


def test_grade_ignores_stale_review_csv_in_zip(versions):
    older = write_edited_review_csv("old/to-mark.csv", {("0071", "1c"): 1})
    newer = write_edited_review_csv("new/to-mark.csv", {("0071", "1c"): 3})
    os.utime(older, (1e9, 1e9))
    grade_uploaded_copies(older)
    grade_uploaded_copies(newer)
    with zipfile.ZipFile("old.zip", "w") as archive:
        archive.write(older)
    grade_uploaded_copies("old.zip")
    assert read_grades()["0071"]["1c"] == "3"


@pytest.mark.parametrize("has_history", [True, False])
@pytest.mark.parametrize("manifest", [None, "", '{"files": {"marks', "[]"])
def test_grade_imports_in_place_edit_without_valid_manifest(versions, manifest, has_history):
    path = Path("out-marks/.probgen/manifest.json")
    path.unlink()
    if manifest is not None:
        path.write_text(manifest)
    if not has_history:
        delete_grade_history()
    write_edited_grades_csv("out-marks/marks.csv", "out-marks/marks.csv", "0072", _1b="1", _1c="2")
    grade_responses()
    assert read_totals() == INITIAL_TOTALS | {"0072": 6}


def test_grade_rejects_annotated_scan(versions, capsys):
    (student_result, *_) = grade_responses(
        write_edited_review_csv("mine.csv", {("0071", "1c"): 1})
    ).scripts
    picture = Path("book", GradebookPaths.get_page_image_name("PAGE"))
    picture.parent.mkdir(parents=True)
    Image.new("L", (85, 110), "white").save(picture)
    with open_output_directory(Path("book")) as directory:
        write_annotated_scans(
            ViewCache(directory),
            [replace(student_result, assigned_pages=(AssignedPage("PAGE", 1, True),))],
        )
        (returned,) = directory.commit_files()
    assert "already been marked" in capture_cli_error(
        capsys, "grade", "out", shutil.copy(returned, "a.pdf")
    )
