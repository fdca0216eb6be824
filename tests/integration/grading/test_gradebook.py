"""Tests of accumulating grades across runs, and of binding manual grades to answers."""

import errno
import sqlite3
from functools import partial
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from scipy import stats
from support.grading import (
    ROSTER_CSV,
    build_versions_by_id,
    get_correct_answers,
    get_max_points,
    grade_responses,
    list_version_parts,
    read_csv_rows,
    read_feedback,
    read_grades,
    read_pending_items,
    read_totals,
    write_csv_rows,
    write_edited_review_csv,
    write_saved_answers,
)
from support.helpers import (
    CORE_REGRESSION_TYPES,
    MARKUP,
    capture_cli_error,
    read_directory_files,
    read_pdf_text,
    strip_whitespace,
    write_file,
)

import probgen
from probgen.cli import main
from probgen.grading.gradebook import open_gradebook
from probgen.grading.reporting.item_analysis import analyze_items, compare_versions

ASKED = ["table", "slope", "intercept", "slope_meaning"]
QUIZ = {"type": "least-squares", "ask": ASKED, "points": dict.fromkeys(ASKED, 2)}


@pytest.fixture
def sheets():
    """Build a quiz with four parts of 2 points each, and return its versions by id.

    Part 1a is a table, 1b and 1c are numbers, and 1d is written.
    """
    return build_versions_by_id(QUIZ, roster=ROSTER_CSV)


def create_response_row(version, written=None, **changes):
    return {
        "id": version["id"],
        **get_correct_answers(version, written),
        **{k[1:]: v for k, v in changes.items()},
    }


def test_grade_accumulates_tables_and_saved_answers_across_runs(sheets):
    grade_responses(write_csv_rows("monday.csv", create_response_row(sheets["0071"], "Words.")))
    grade_responses(
        marks=write_edited_review_csv("mine.csv", {("0071", "1a"): 1, ("0071", "1d"): 0.5})
    )
    write_saved_answers(
        "tuesday/al.json",
        sheets["0072"],
        get_correct_answers(sheets["0072"], "Words.") | {"1a": ""},
    )
    write_csv_rows("tuesday/paper.csv", {"id": "0072", "1a": 1.5})
    write_file("tuesday/photo.jpg", "")
    result = grade_responses(
        "tuesday", write_csv_rows("monday.csv", create_response_row(sheets["0073"]))
    )
    assert read_totals() == {"0071": 5.5, "0072": 5.5, "0073": 8}
    assert read_pending_items() == [("0072", "1d")] and "5.5 of 8" in read_feedback("0071")
    assert len(result.rejections) == 1 and "photo.jpg: it is damaged" in result.rejections[0]
    before = read_grades(), read_feedback("0071"), read_csv_rows("out-marks/to-mark.csv")
    assert main(["grade", "out", "--encoding", "cp1250", "tuesday", "mine.csv"]) == 0
    assert (read_grades(), read_feedback("0071"), read_csv_rows("out-marks/to-mark.csv")) == before


def test_grade_leaves_results_incomplete_until_entry_grid_is_filled():
    versions = build_versions_by_id(*CORE_REGRESSION_TYPES[:2], roster=ROSTER_CSV, formats=["html"])

    def write_grid_copy(name, number):
        grid = read_csv_rows("out/teacher/entry.csv")
        selected_answers = (
            {n: a for n, a in get_correct_answers(versions[e["id"]]).items() if n[0] == number}
            for e in grid
        )
        return write_csv_rows(
            name, *(line | answers for line, answers in zip(grid, selected_answers, strict=True))
        )

    assert not any(
        student_result.is_complete
        for student_result in grade_responses(write_grid_copy("a/entry.csv", "1")).scripts
    )
    assert read_grades()["0071"]["2a"] == ""
    grade_responses(write_grid_copy("b/entry.csv", "2"))
    assert read_totals() == {name: get_max_points(version) for name, version in versions.items()}


def test_grade_merges_partial_and_stale_review_csv_copies(sheets):
    grade_responses(
        write_csv_rows(
            "answers.csv",
            create_response_row(sheets["0071"], "Words."),
            create_response_row(sheets["0072"], "Words."),
        )
    )
    first = write_edited_review_csv("ann/to-mark.csv", {("0071", "1a"): 1, ("0072", "1a"): 2})
    second = write_edited_review_csv("ben/to-mark.csv", {("0071", "1d"): 2})
    grade_responses(marks=[first, second])
    outdated = write_edited_review_csv("ben/to-mark.csv", {("0072", "1d"): 1})
    result = grade_responses(marks=write_edited_review_csv("ann/to-mark.csv", {("0071", "1a"): 0}))
    assert result.notes == ("Your mark for 1a of 0071 is now 0, not 1.",)
    grade_responses(marks=outdated)
    assert read_totals() == {"0071": 6, "0072": 7}


@pytest.mark.parametrize("name", ["answers.csv", "correction.csv"])
@pytest.mark.parametrize("by_hand", [False, True])
def test_grade_regrades_corrected_answer(sheets, name, by_hand):
    grade_responses(
        write_csv_rows("answers.csv", create_response_row(sheets["0071"], _1c="19..41"))
    )
    edited_copy = write_edited_review_csv("mine.csv", {("0071", "1c"): 0})
    grade_responses(
        marks=write_file("mine.csv", "ID;Part;Mark\n71;1(c);0\n") if by_hand else edited_copy
    )
    assert (read_totals(), read_pending_items()) == ({"0071": 6}, [])
    result = grade_responses(
        write_csv_rows(name, create_response_row(sheets["0071"])), marks=edited_copy
    )
    assert read_totals() == {"0071": 8} and 'not "19..41"' in result.notes[0]
    grade_responses("answers.csv", marks=edited_copy)
    assert read_totals() == {"0071": 8}


def test_manual_grade_for_earlier_answer_does_not_apply_to_new_answer(sheets):
    grade_responses(
        write_saved_answers(
            "a.json", sheets["0071"], get_correct_answers(sheets["0071"], "First try.")
        )
    )
    late = write_edited_review_csv("late.csv", {("0071", "1d"): 2})
    grade_responses(
        write_saved_answers(
            "a.json", sheets["0071"], get_correct_answers(sheets["0071"], "Second try.")
        )
    )
    assert (
        'another answer than the present one: "First try."' in grade_responses(marks=late).notes[0]
    )
    assert (
        'you gave 2 for "First try."'
        in read_csv_rows("out-marks/to-mark.csv")[-1]["why it is here"]
    )


def test_manual_grade_matches_answer_after_spreadsheet_reformatting(sheets):
    grade_responses(
        write_csv_rows("answers.csv", create_response_row(sheets["0071"], _1b="1,250", _1c="=1/2"))
    )
    table = [
        r | {"id": "71", "answer": "2-Jan", "mark": "0,5"}
        for r in read_csv_rows("out-marks/to-mark.csv")
    ]
    grade_responses(marks=write_csv_rows("mine.csv", *table))
    assert (read_grades()["0071"]["1b"], read_pending_items()) == ("0.5", [])
    copied = table[0] | {"id": "0071", "part": "1d", "answer": "", "why it is here": "", "mark": 1}
    grade_responses(marks=write_csv_rows("mine.csv", copied))
    assert read_grades()["0071"]["1d"] == "1"
    grade_responses(marks=write_edited_review_csv("mine.csv", {("0071", "1d"): "auto"}))
    assert read_grades()["0071"]["1d"] == "2"


def test_grade_accepts_manual_grades_before_answers(sheets):
    grade_responses(marks=write_file("paper.csv", "id,part,mark\n0071,1a,2\n0071,1d,0\n"))
    assert read_totals() == {"0071": 2}
    grade_responses(
        write_saved_answers("a.json", sheets["0071"], get_correct_answers(sheets["0071"], "Words."))
    )
    assert (read_totals(), read_pending_items()) == ({"0071": 6}, [("0071", "1d")])


def test_grade_imports_in_place_edits_of_gradebook_files(sheets):
    grade_responses(
        write_csv_rows("monday.csv", create_response_row(sheets["0071"], "Words.", _1c="987"))
    )
    left_open = read_grades()["0071"]
    write_edited_review_csv("out-marks/to-mark.csv", {("0071", "1a"): 1})
    write_csv_rows("out-marks/marks.csv", left_open | {"id": "71", "1d": "1,5"})
    grade_responses(
        write_csv_rows(
            "tuesday.csv", {"id": "0071", "1c": get_correct_answers(sheets["0071"])["1c"]}
        )
    )
    assert read_totals() == {"0071": 6.5}
    write_csv_rows("out-marks/marks.csv", left_open)
    assert "had older marks for 1c of 0071" in grade_responses().notes[0]
    assert read_totals() == {"0071": 6.5}


def test_grade_preserves_gradebook_on_invalid_or_locked_file(sheets, capsys, monkeypatch):
    grade_responses(write_csv_rows("monday.csv", create_response_row(sheets["0071"], "Words.")))
    before, tuesday = (
        read_directory_files("out-marks"),
        write_csv_rows("tuesday.csv", create_response_row(sheets["0072"])),
    )
    faulty = write_edited_review_csv("mine.csv", {("0071", "1a"): 1, ("0071", "1d"): 9})
    error_message = capture_cli_error(capsys, "grade", "out", tuesday, "--marks", faulty)
    assert (
        'mine.csv, row 3: 1d of "0071" is marked 9' in error_message
        and read_directory_files("out-marks") == before
    )

    def raise_permission_error(*_):
        raise PermissionError(errno.EACCES, "In use", "marks.csv")

    with monkeypatch.context() as patch:
        patch.setattr(Path, "rename", raise_permission_error)
        assert "Close it" in capture_cli_error(capsys, "grade", "out", tuesday)
    grade_responses()
    assert read_totals() == {"0071": 4, "0072": 8}
    write_file("out-marks/markbook.sqlite", "damaged" * 50)
    assert "Restore it from a copy" in capture_cli_error(capsys, "grade", "out")


def test_empty_submission_has_no_result_and_paper_part_is_pending(sheets):
    blank = dict.fromkeys(get_correct_answers(sheets["0071"]), "")
    write_saved_answers("saved/empty.json", sheets["0072"], blank)
    write_saved_answers("saved/some.json", sheets["0073"], blank | {"1b": "987"})
    result = grade_responses("saved", write_csv_rows("answers.csv", {"id": "0071", **blank}))
    assert result.absent_students == ("José Muñoz (0071)", "Al Wu (0072)")
    assert result.rejections == ("empty.json: it holds no answers, so Al Wu (0072) has no script.",)
    assert [read_grades()["0073"][label] for label in blank] == ["", "0", "0", "0"]
    assert read_pending_items() == [("0073", "1a")]


def test_grade_holds_conflicting_submissions_until_attempt_is_selected(sheets):
    answers = get_correct_answers(sheets["0071"], "Words.")
    grade_responses(
        write_saved_answers("first.json", sheets["0071"], answers | {"1c": "987", "1d": ""})
    )
    (query,) = grade_responses(write_saved_answers("second.json", sheets["0071"], answers)).queries
    assert "1: first.json, saved " in query.text and "2: second.json, saved " in query.text
    assert (read_grades()["0071"]["1b"], read_grades()["0071"]["1c"]) == ("2", "")
    assert not grade_responses(
        marks=write_edited_review_csv("mine.csv", {("0071", "attempt"): 2})
    ).queries
    assert read_grades()["0071"]["1c"] == "2"
    grade_responses(marks=write_edited_review_csv("mine.csv", {("0071", "attempt"): 1}))
    assert (read_grades()["0071"]["1c"], read_grades()["0071"]["1d"]) == ("0", "0")


def test_grade_holds_student_with_two_sheets_until_attempt_is_selected(sheets):
    grade_responses(
        write_csv_rows(
            "answers.csv", create_response_row(sheets["0071"]), create_response_row(sheets["0072"])
        )
    )
    make_up = build_versions_by_id(QUIZ, roster=ROSTER_CSV, redraw=["0071"])["0071"]
    (query,) = grade_responses(
        write_csv_rows(
            "answers.csv", create_response_row(make_up, _1a=0) | {"code": make_up["code"]}
        )
    ).queries
    assert sheets["0071"]["code"] in query.text and make_up["code"] in query.text
    grade_responses(marks=write_edited_review_csv("mine.csv", {("0071", "attempt"): 2}))
    assert read_totals() == {"0071": 6, "0072": 8}


def test_grade_reassigns_row_with_wrong_student_id(sheets):
    full = build_versions_by_id(*CORE_REGRESSION_TYPES, roster=ROSTER_CSV)
    mislabelled_rows = [
        create_response_row(full["0071"]) | {"id": "666"},
        create_response_row(full["0072"]) | {"id": "0073"},
    ]
    assert (
        len(
            grade_responses(
                write_csv_rows("answers.csv", *mislabelled_rows), build=full["0071"]["code"]
            ).queries
        )
        == 2
    )
    grade_responses(
        write_csv_rows(
            "answers.csv", create_response_row(full["0071"]), create_response_row(full["0072"])
        )
    )
    assert (
        read_totals() == dict.fromkeys(["0071", "0072"], get_max_points(full["0071"]))
        and not read_pending_items()
    )

    grade_responses(
        write_csv_rows(
            "more.csv", create_response_row(full["0073"]) | {"id": "Bobby"}, {"id": "test", "1a": 5}
        )
    )
    resolutions = {("Bobby", "student"): "73", ("test", "student"): "none"}
    assert not grade_responses(marks=write_edited_review_csv("mine.csv", resolutions)).rejections
    assert read_totals()["0073"] == get_max_points(full["0073"])
    grade_responses(marks=write_file("mine.csv", "id,part,mark\n0071,sheet,none\n"))
    assert list(read_totals()) == ["0072", "0073"]
    grade_responses(marks=write_edited_review_csv("mine.csv", {("0071", "sheet"): "auto"}))
    assert read_totals()["0071"] == get_max_points(full["0071"])


def test_grade_assigns_skipped_row_after_student_is_added_to_roster(sheets):
    spare = build_versions_by_id(QUIZ, roster=ROSTER_CSV + "Cy Ng,0074,2\n")["0074"]
    Path("out").rename("elsewhere")
    build_versions_by_id(QUIZ, roster=ROSTER_CSV)
    assert grade_responses(write_csv_rows("answers.csv", create_response_row(spare))).rejections
    build_versions_by_id(QUIZ, roster=ROSTER_CSV + "Cy Ng,0074,2\n")
    assert not grade_responses().rejections and read_totals() == {"0074": 8}


def test_grade_distinguishes_students_on_shared_version_across_runs():
    (version,) = build_versions_by_id(QUIZ).values()
    grade_responses(
        write_csv_rows("answers.csv", create_response_row(version, "Words.") | {"name": "Al Wu"})
    )
    grade_responses(marks=write_edited_review_csv("mine.csv", {("A", "1d"): 1}))
    grade_responses(write_csv_rows("answers.csv", create_response_row(version) | {"name": "Bo Li"}))
    grade_responses(write_saved_answers("al.json", version, {"1a": "On paper."}, "wu, al"))
    assert read_totals() == {"wu, al": 5, "Bo Li": 8}


def test_review_csv_includes_rubric_and_its_comment_appears_in_feedback():
    versions = build_versions_by_id("slope-test", QUIZ, roster=ROSTER_CSV, shuffle=True)
    grade_responses(
        write_csv_rows(
            "answers.csv",
            *(create_response_row(version, "Words.") for version in versions.values()),
        )
    )
    table = read_csv_rows("out-marks/to-mark.csv")
    first = [part for part in list_version_parts(versions["0071"]) if part["kind"] == "text"]
    assert [(r["id"], r["name"]) for r in table] == [
        (version["id"], version["name"]) for _ in first for version in versions.values()
    ]
    assert [r["part"] for r in table[::3]] == [part["label"] for part in first]
    meaning = next(r for r in table if r["question"] == "Interpret the slope in context.")
    assert meaning["model answer"].startswith("For each increase of 1")
    assert meaning["marking points"].startswith(
        "(1) Gives the size, direction and units, for one unit of x."
    )
    assert not any("\\" in cell for r in table for cell in r.values())
    assert any("(x − x̄)²: " in r["model answer"] for r in table)

    item_key = meaning["id"], meaning["part"]
    grade_responses(
        marks=write_edited_review_csv("mine.csv", {item_key: f"=Units! {MARKUP}"}, "comment")
    )
    grade_responses(marks=write_edited_review_csv("mine.csv", {item_key: 1}))
    assert "=Units! &lt;b&gt;" in read_feedback(item_key[0]) and "Units!" not in read_feedback(
        "0073"
    )
    assert (
        read_grades()[item_key[0]][item_key[1]] == "1"
        and read_grades()["0071"]["name"] == "José Muñoz"
    )


def test_known_mistake_earns_partial_credit_but_wrong_option_does_not():
    problems = QUIZ, {"type": "summary-line", "ask": ["slope"], "multiple_choice": True}
    (version,) = build_versions_by_id(*problems, mistake_credit=0.25).values()
    mistakes = {
        p["label"]: p["mistakes"][0]["answer"] for p in list_version_parts(version) if p["mistakes"]
    }
    grade_responses(write_csv_rows("answers.csv", {"id": "A", **mistakes, "1c": "987"}))
    assert [read_grades()["A"][label] for label in mistakes] == ["0.5", "0", "0"]
    assert main(["grade", "out", "--mistake-credit", "0.5"]) == 0
    grade_responses()
    assert read_grades()["A"]["1b"] == "1"
    build_versions_by_id(QUIZ, mistake_credit=0.25, formats=["moodle"])
    assert "~%25%" in Path("out/teacher/moodle.xml").read_text("utf-8")


def test_sheet_with_different_total_is_scaled_in_export(sheets):
    late = build_versions_by_id(QUIZ, "anova-table", roster=ROSTER_CSV)["0073"]
    result = grade_responses(
        write_csv_rows(
            "early.csv",
            *(
                create_response_row(sheets[name]) | {"code": sheets[name]["code"]}
                for name in ("0071", "0072")
            ),
        ),
        write_csv_rows("late.csv", create_response_row(late)),
        build="by-code",
    )
    assert [
        r["Statistics (out of 8)"] for r in read_csv_rows("out-marks/gradebook-import.csv")
    ] == ["8"] * 3
    assert "scaled to 8" in result.notes[0]


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        (
            "Marca temporal,Dirección de correo electrónico,Puntuación",
            "1/3/2027 9:05:11,al@x.test,1",
        ),
        ("Zeitstempel,Name", "02.01.2027,Al Wu"),
        ("Id,Begintijd,Tijd van voltooien,E-mail,Studentnummer", "1,1-3-27,1-3-27,anoniem,2"),
        ("Zeitstempel,Dein Name", '01.03.2027 09:05:11,"Wu, Al"'),
        ("タイムスタンプ,ユーザー名", "2027/03/01 9:05:11 午前,AL@x.test"),
        ("Horodateur,Prénom,Nom", '"46447,378600",Al,Wu'),
        (
            "ID,Startzeit,Fertigstellungszeit,E-Mail,Name,Gesamtpunktzahl,"
            "Matrikelnummer,Punkte – Matrikelnummer",
            "1,1.3.27 9:05,1.3.27 9:35,anonym,,3,2,1",
        ),
        (
            "ID,Start time,Completion time,Email,Name,Student ID,Points - Student ID",
            "3,3/1/27,3/1/27,anonymous,,2,1",
        ),
    ],
)
def test_grade_detects_form_export_by_content(header, cells):
    build_versions_by_id(
        QUIZ, roster="Name,ID,Email\nBo Li,1,bo@x.test\nAl Wu,2,al@x.test\nCy Ng,3,cy@x.test\n"
    )
    grade_responses(write_file("form.csv", f"{header},1d\n{cells},2\n"))
    assert list(read_grades()) == ["2"] and read_grades()["2"]["1d"] == ""


def test_grade_prefers_entered_id_to_anonymous_email_in_form_export():
    build_versions_by_id(QUIZ)
    header = "ID,Start time,Completion time,Email,Which version did you have?,Your student id,1d"
    lines = [f"{n},3/1/27 9:05,3/1/27 9:35,anonymous,Version A,s{n},2" for n in (1, 2)]
    grade_responses(write_file("form.csv", "\n".join([header, *lines])))
    assert list(read_grades()) == ["s1", "s2"]


def test_grade_does_not_treat_table_with_date_column_as_form_export(sheets):
    grade_responses(
        write_csv_rows("answers.csv", {"Date": "1/3/2027", **create_response_row(sheets["0071"])})
    )
    assert read_totals() == {"0071": 8}


@pytest.mark.parametrize(
    "student",
    [
        {"Student": "Muñoz, José"},
        {"name": "jose munoz"},
        {"Last name": "MUÑOZ", "First name": "José"},
        {"Nombre": "José", "Apellidos": "Muñoz"},
        {"id": '="0071"'},
        {"id": "7.1E+16", "name": "José Muñoz"},
    ],
)
def test_grade_resolves_student_from_name_and_id_variants(sheets, student):
    grade_responses(write_csv_rows("answers.csv", student | get_correct_answers(sheets["0071"])))
    assert read_totals() == {"0071": 8}


def test_grade_reads_every_worksheet_and_percent_cells():
    problem = {"type": "least-squares", "scenario": "free-throws", "ask": ["y_mean"]}
    workbook = openpyxl.Workbook()
    for name, version in build_versions_by_id(problem, versions=2).items():
        sheet = workbook.create_sheet(name)
        sheet.append(["id", "1a"])
        sheet.append([name, float(get_correct_answers(version)["1a"]) / 100])
        sheet["B2"].number_format = "0.0%"
    workbook.save("answers.xlsx")
    grade_responses("answers.xlsx")
    assert read_totals() == {"A": 1, "B": 1}


def test_report_statistics_match_scipy():
    roster = "Name,ID,Section\n" + "".join(f"Kim N{i},{i},{'XY'[i % 2]}\n" for i in range(24))
    versions = build_versions_by_id("anova-table", roster=roster, spares=2)
    rng, table = np.random.RandomState(3), []
    for i in range(24):
        sheet = versions[f"spare-{1 + i // 12}"]
        skill = rng.uniform(0.1, 0.4) + 0.5 * (i < 12)
        answers = {
            n: a if rng.rand() < skill else "-" for n, a in get_correct_answers(sheet).items()
        }
        table.append({"id": i, "version": sheet["id"], **answers})
    scripts = grade_responses(write_csv_rows("answers.csv", *table)).scripts
    scores = np.array(
        [[mark.points for mark in student_result.marks] for student_result in scripts], dtype=float
    )
    points = [part["points"] for part in list_version_parts(sheet)]
    for item, item_statistics, max_points in zip(
        analyze_items(scripts), scores.T, points, strict=True
    ):
        assert item.compute_difficulty() == pytest.approx(item_statistics.mean() / max_points)
        assert item.compute_difficulty("Y") == pytest.approx(
            item_statistics[1::2].mean() / max_points
        )
        assert item.discrimination == pytest.approx(
            stats.pearsonr(item_statistics, scores.sum(1) - item_statistics)[0]
        )
    expected = stats.f_oneway(scores[:12].sum(1), scores[12:].sum(1)).pvalue
    assert compare_versions(scripts)[0].p == pytest.approx(expected, rel=1e-6)
    report = read_pdf_text("out-marks/report.pdf")
    assert strip_whitespace("more than chance would explain: Total, by version") in report
    assert f"X12{scores[::2].sum(1).mean():.1f}" in report


def test_grade_applies_repeated_edits_and_ignores_renamed_stale_copy(sheets):
    grade_responses(write_csv_rows("answers.csv", create_response_row(sheets["0071"], "Words.")))
    copy = write_edited_review_csv("ann.csv", {("0071", "1d"): 0})
    grade_responses(marks=copy)
    for name in ("out-marks/to-mark.csv", "mine.csv"):
        for mark in ("1", "2", "1", "2", "auto", "2"):
            grade_responses(marks=write_edited_review_csv(name, {("0071", "1d"): mark}))
            assert read_grades()["0071"]["1d"] == mark.replace("auto", "")
    grade_responses(marks=copy.rename("done.csv"))
    assert read_grades()["0071"]["1d"] == "2"


def test_grade_preserves_newer_grade_when_stale_copy_repeats_an_unrelated_edit(sheets):
    first_id, second_id = list(sheets)[:2]
    rows = [create_response_row(sheets[name], "Words.") for name in (first_id, second_id)]
    grade_responses(write_csv_rows("answers.csv", *rows))
    grade_responses(marks=write_edited_review_csv("initial.csv", {(first_id, "1d"): 0.5}))
    ann = write_edited_review_csv("ann.csv", {(second_id, "1d"): 1})
    bob = write_edited_review_csv("bob.csv", {(first_id, "1d"): 1})
    stale_rows = read_csv_rows(ann)
    grade_responses(marks=ann)
    grade_responses(marks=bob)
    grade_responses(marks=write_csv_rows("cy.csv", *stale_rows))
    assert read_grades()[first_id]["1d"] == "1"


def test_grade_updates_only_filled_cell_of_entry_grid_copy(sheets):
    monday = write_csv_rows("monday/entry.csv", create_response_row(sheets["0071"]))
    grade_responses(monday)
    blank = dict.fromkeys(get_correct_answers(sheets["0071"]), "")
    grade_responses(write_csv_rows("tuesday/entry.csv", {"id": "0071", **blank, "1d": 1}))
    grade_responses(monday)
    assert read_totals() == {"0071": 7}


def test_grade_restores_manual_grade_when_first_attempt_is_selected(sheets):
    answers = get_correct_answers(sheets["0071"], "Words.")
    grade_responses(write_saved_answers("monday/a.json", sheets["0071"], answers))
    grade_responses(write_csv_rows("mine.csv", {"id": "0071", "1d": 2}))
    (query,) = grade_responses(
        write_saved_answers("tuesday/a.json", sheets["0071"], answers | {"1d": "Nonsense."})
    ).queries
    assert (query.kind, read_grades()["0071"]["1d"]) == ("attempt", "")
    grade_responses(marks=write_edited_review_csv("to-mark.csv", {("0071", "attempt"): 1}))
    assert read_grades()["0071"]["1d"] == "2"


def test_grade_preserves_exclusion_when_rows_are_appended(sheets):
    grade_responses(write_csv_rows("answers.csv", create_response_row(sheets["0071"])))
    grade_responses(marks=write_file("mine.csv", "id,part,mark\n0071,sheet,none\n"))
    grade_responses(
        write_csv_rows(
            "answers.csv", create_response_row(sheets["0071"]), create_response_row(sheets["0072"])
        )
    )
    assert list(read_totals()) == ["0072"]


def test_two_rows_with_one_name_can_be_assigned_to_two_students():
    versions = build_versions_by_id(*CORE_REGRESSION_TYPES, roster=ROSTER_CSV + "Al Wu,0074,2\n")
    lines = [create_response_row(versions[name]) | {"id": "Al Wu"} for name in ("0072", "0074")]
    lines += [
        create_response_row(versions["0071"]),
        create_response_row(versions["0073"]) | {"id": "0071"},
    ]
    queries = grade_responses(write_csv_rows("answers.csv", *lines)).queries
    assert ["Al Wu (0072), Al Wu (0074)" in query.text for query in queries] == [True, True, False]
    assert "fits the sheet of Bo Li (0073)" in queries[2].text
    table = zip(read_csv_rows("out-marks/to-mark.csv"), ["0072", "0074", "0073"], strict=True)
    grade_responses(
        marks=write_csv_rows("mine.csv", *(line | {"mark": reply} for line, reply in table))
    )
    assert read_totals() == {name: get_max_points(version) for name, version in versions.items()}


def test_grade_matches_later_row_by_name_on_shared_version():
    (version,) = build_versions_by_id(QUIZ).values()
    grade_responses(
        write_csv_rows(
            "answers.csv",
            *(create_response_row(version) | {"name": name} for name in ("Al Wu", "Bo Li")),
        )
    )
    grade_responses(write_csv_rows("more.csv", {"id": "Bo Li", "1d": 0}))
    assert read_totals() == {"Al Wu": 8, "Bo Li": 6}


def test_open_gradebook_does_not_delete_new_database_locked_by_writer(monkeypatch):
    with open_gradebook(Path()) as first:
        first.set_fact("written", value=["yes"])
        monkeypatch.setattr(sqlite3, "connect", partial(sqlite3.connect, timeout=0))
        with pytest.raises(probgen.ProbgenError, match="locked"), open_gradebook(Path()):
            pass
        first.commit()
    with open_gradebook(Path()) as gradebook:
        assert gradebook.get_fact("written") == ["yes"]
