"""Tests of one student's script, history and PDF, and of the rivals of a review item."""

import shutil
from contextlib import chdir
from pathlib import Path

import pytest
from support.grading import write_csv_rows, write_saved_answers
from support.grouped_class import OUTPUT_DIRECTORY, create_answers, grade_typed_class
from support.helpers import (
    REPOSITORY_DIRECTORY,
    read_directory_files,
    read_pdf_text,
    read_record_json,
    strip_whitespace,
)
from support.rubrics import PartDriver

import probgen
from probgen.errors import ProbgenError
from probgen.services.grading_session import GradeInput, GradingSession
from probgen.services.grading_session.rivals import list_rivals
from probgen.services.grading_session.student_script import create_script_pdf, get_script


@pytest.fixture(scope="module")
def graded_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("class")
    with chdir(directory):
        grade_typed_class(3)
    return directory


@pytest.fixture
def session(graded_directory, tmp_path):
    shutil.copytree(graded_directory, tmp_path, dirs_exist_ok=True)
    return GradingSession(Path(OUTPUT_DIRECTORY))


def read_versions():
    return read_record_json(OUTPUT_DIRECTORY)["versions"]


def submit_grade(session, label, **fields):
    (card,) = (part.card for part in get_script(session, "1").parts if part.card.label == label)
    session.submit_grades([GradeInput("1", label, card.target_hash, card.revision, **fields)])


def test_history_lists_submissions_corrections_and_own_decisions_in_order(session):
    submit_grade(session, "1d", grade="1.5", comment="Units?")
    probgen.grade(OUTPUT_DIRECTORY, write_csv_rows("fix.csv", {"id": "1", "1a": "77"}))
    submit_grade(session, "1d", grade="2")
    history = get_script(session, "1").history
    slope = create_answers(read_versions()[0])["1a"]
    assert [(event.author, event.text) for event in history] == [
        ("Student", "Handed in."),
        ("Teacher", "1d: marked 1.5 of 2. Comment: “Units?”"),
        ("Teacher", f"Answers entered.\n1a: “77”, earlier “{slope}”."),
        ("Teacher", "1d: marked 2 of 2."),
    ]
    times = [event.time for event in history]
    assert all(times) and times == sorted(times)
    assert len(get_script(session, "2").history) == 1


def test_typed_script_pdf_has_grades_but_no_pending_key_and_writes_no_file(session):
    submit_grade(session, "1d", rubric_item_ids=("key1",), comment="#Mind $units$")
    files = read_directory_files("output")
    file_name, content = create_script_pdf(session, "1")
    assert read_directory_files("output") == files
    Path(file_name).write_bytes(content)
    text = read_pdf_text(file_name)
    for expected in (
        "Ann Lee",
        "We reject H0.",
        "Not marked yet",
        "#Mind $units$",
        "Met",
        "Missed",
    ):
        assert strip_whitespace(expected) in text
    assert "enoughevidence" not in text
    with pytest.raises(ProbgenError, match="already been marked"):
        probgen.grade(OUTPUT_DIRECTORY, file_name)


def test_get_script_rejects_unknown_student(session):
    with pytest.raises(ProbgenError, match='no script of "9"'):
        get_script(session, "9")


def test_rival_attempts_flag_differences_and_their_choice_resolves_the_item(session):
    version = read_versions()[0]
    answers = create_answers(version)
    probgen.grade(
        OUTPUT_DIRECTORY, write_saved_answers("late/1.json", version, answers | {"1a": "77"})
    )
    (review_item,) = session.get_overview().review_items
    rivals = list_rivals(session, review_item.ref)
    assert [
        [(row.answer, row.is_accepted) for row in rival.answers if row.is_different]
        for rival in rivals
    ] == [[(answers["1a"], True)], [("77", False)]]
    session.resolve_review_items(rivals[1].choices[0].replies)
    script = get_script(session, "1")
    assert script.parts[0].card.answer == "77"
    assert script.history[-1].text == "Rival attempts: number 2 chosen."


def test_rival_sheets_show_which_key_the_answers_fit(session):
    other_answers = create_answers(read_versions()[1])
    row = {"id": "1", "1a": other_answers["1a"], "1b": other_answers["1b"]}
    probgen.grade(OUTPUT_DIRECTORY, write_csv_rows("typed.csv", row))
    (review_item,) = session.get_overview().review_items
    rivals = list_rivals(session, review_item.ref)
    assert [sum(row.is_accepted for row in rival.answers) for rival in rivals] == [0, 2]
    assert "Bo Chen" in rivals[1].title


def test_unfinished_scanned_script_pdf_labels_its_total_as_provisional():
    shutil.copytree(REPOSITORY_DIRECTORY / "tests/records/markbook-scans", ".", dirs_exist_ok=True)
    part, expected = PartDriver("least-squares", "slope_meaning"), strip_whitespace("so far")
    Path("finished.pdf").write_bytes(create_script_pdf(part.session, "0071")[1])
    part.submit_grade("0071", ())
    Path("unfinished.pdf").write_bytes(create_script_pdf(part.session, "0071")[1])
    assert expected not in read_pdf_text("finished.pdf")
    assert expected in read_pdf_text("unfinished.pdf")
