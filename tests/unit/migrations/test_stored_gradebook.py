"""Tests of opening a gradebook that release 0.1.0 stored.

The fixture has typed and saved answers, a scanned sheet with an extra page, grades, comments,
a transcription, rubric items, a withdrawal, and a decision on each kind of review item that the
release had.
"""

import shutil
from pathlib import Path

import pytest
from support.grading import grade_responses, read_csv_rows, read_totals, write_csv_rows
from support.helpers import REPOSITORY_DIRECTORY

from probgen.services.grading_session import GradingSession

FIXTURE_DIRECTORY = REPOSITORY_DIRECTORY / "tests/records/markbook-scans"


@pytest.fixture(autouse=True)
def _copy_fixture(tmp_path):
    shutil.copytree(FIXTURE_DIRECTORY, tmp_path, dirs_exist_ok=True)


def read_exports(directory):
    """Return the rows of marks.csv and to-mark.csv, without the wording of the questions."""
    manual_rows = read_csv_rows(directory / "out-marks/to-mark.csv")
    return (
        read_csv_rows(directory / "out-marks/marks.csv"),
        [row | {"question": ""} for row in manual_rows],
    )


def test_grade_exports_same_grades_and_refs_as_release_0_1():
    result = grade_responses()
    assert read_exports(Path()) == read_exports(FIXTURE_DIRECTORY)
    assert (result.pending, result.queries, result.notes) == (3, (), ())
    assert [path.stem for path in Path("out-marks/returned").iterdir()] == ["0071"]


def test_grading_session_loads_stored_transcription_comment_and_rubric_items():
    session = GradingSession(Path("out"))
    intercept, meaning = (
        session.list_answer_views("least-squares", part_id)[0]
        for part_id in ("intercept", "slope_meaning")
    )
    assert (intercept.answer, intercept.comment) == ("77.7", "Check the sign.")
    assert (meaning.points, meaning.rubric_item_ids, meaning.extra_page_count) == (1, ("key1",), 1)
    assert {item.kind for item in session.get_overview().review_items if item.reply} == {
        "page",
        "student",
        "sheet",
        "attempt",
    }


def test_undo_last_action_reverts_grade_stored_by_release_0_1():
    session = GradingSession(Path("out"))
    assert session.undo_last_action() == ("0075", "least-squares", "slope_meaning")
    grade_responses()
    assert read_totals()["0075"] == 7


def test_grade_imports_edited_copy_of_stored_manual_grading_file():
    rows = read_csv_rows("out-marks/to-mark.csv")
    expected_totals = read_totals()
    edits = {("0073", "1c"): {"mark": "2"}, ("0075", "attempt"): {"mark": "1"}}
    edited_rows = (row | edits.get((row["id"], row["part"]), {}) for row in rows)
    grade_responses(marks=write_csv_rows("copy.csv", *edited_rows))
    assert read_totals() == expected_totals | {"0073": 7, "0075": 1}
