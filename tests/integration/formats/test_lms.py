"""Tests of Moodle and Canvas export limits, and of grading Moodle's Responses report."""

import csv
import html
import re
import shutil
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import pytest
from support.helpers import (
    CORE_REGRESSION_TYPES,
    capture_cli_error,
    get_parts_by_id,
    write_exam,
    write_file,
)
from support.moodle import (
    build_moodle_bank,
    format_cloze_response,
    format_essay_response,
    write_moodle_report,
)

import probgen
from probgen.services.editor.exam_repository import ExamRepository
from probgen.writers.lms.moodle import writer as moodle

SCENARIO = {"scenario": "frozen-yogurt"}
ROWS = "x,y\n" + "".join(f"{n}.25,{n * n % 17 + 3 * n}.5\n" for n in range(1, 41))


def build_canvas_files(*problems, **settings):
    probgen.build(write_exam(*problems, **settings), out="out", formats=["canvas"])
    with zipfile.ZipFile("out/teacher/canvas.zip") as archive:
        names = (name for name in archive.namelist() if re.match(r"q\w+/", name))
        return [ElementTree.fromstring(archive.read(name)) for name in names]


def test_canvas_export_hides_solutions_and_respects_length_limit():
    write_file("data.csv", ROWS)
    data_problem = {"type": "least-squares", "data": "data.csv"}
    quiz, settings = build_canvas_files(
        data_problem, "sums-of-squares", "one-way-anova", versions=1
    )
    assert settings.findtext("{*}hide_results") == "always"
    for item in quiz.iterfind(".//{*}item"):
        feedback = item.findtext("{*}itemfeedback//{*}mattext")
        assert len(item.findtext("{*}presentation//{*}mattext")) < 16_384
        assert "Answer" in feedback and len(feedback) < 5_120


def test_canvas_export_rejects_question_that_canvas_would_drop(capsys):
    exam = write_exam({"type": "least-squares", "opening": "{ " * 2400, **SCENARIO})
    assert "too long for Canvas" in capture_cli_error(capsys, "build", exam, "--format", "canvas")


def test_moodle_export_avoids_emoticons_unicode_minus_and_flat_categories():
    problem = {"type": "slope-test", "opening": "Note (n) and (y) :) at −3.", **SCENARIO}
    probgen.build(write_exam(problem, title="Week 3/"), out="out", formats=["moodle"])
    root_element = ElementTree.parse("out/teacher/moodle.xml").getroot()
    for text in (element.text for element in root_element.iterfind("question/questiontext/text")):
        assert not re.search(r"\([hny]\)|:\)|−", re.sub(r"\\\(.*?\\\)", "", text))
    for path in root_element.iterfind("question/category/text"):
        assert re.split(r"(?<!/)/(?!/)", path.text)[2].strip() == "Week 3//"


def test_moodle_export_splits_bank_over_size_limit_and_removes_stale_files(monkeypatch):
    monkeypatch.setattr(moodle, "MAX_FILE_BYTES", 150_000)
    probgen.build(write_exam(*CORE_REGRESSION_TYPES[:2], versions=8), out="out", formats=["moodle"])
    files = [Path("out/teacher/moodle.xml"), *Path("out/teacher/moodle-more").iterdir()]
    banks = [ElementTree.parse(file).getroot() for file in files]
    assert len(files) > 1 and all(file.stat().st_size < 155_000 for file in files)
    assert sum(len(bank.findall("question[@type='cloze']")) for bank in banks) == 16
    categories = [
        {element.text for element in bank.iterfind("question/category/text")} for bank in banks
    ]
    assert all(category_names <= categories[0] for category_names in categories)
    probgen.build(write_exam(*CORE_REGRESSION_TYPES[:2], versions=1), out="out", formats=["moodle"])
    assert not list(Path("out/teacher").glob("moodle-more/*"))


@pytest.fixture
def bank():
    return build_moodle_bank()


def get_verdicts(result):
    return {
        student_result.name: [part_grade.verdict for part_grade in student_result.marks]
        for student_result in result.scripts
    }


def test_moodle_report_is_graded_against_each_students_questions(bank):
    (a, test_a), (b, test_b), (c, _) = bank
    slope = float(get_parts_by_id(b)["slope"]["answer"]) + 1
    x_mean, y_mean = (float(b["values"][name]["value"]) for name in ("x_mean", "y_mean"))
    mistake = {"slope": slope, "intercept": f"{y_mean - slope * x_mean:.2f}"}
    file = write_moodle_report(
        [
            "Ann",
            *format_cloze_response(a),
            *format_essay_response(c, "It rises; by 2.\npart 2: no"),
            *format_cloze_response(test_b),
        ],
        [
            "Bo",
            *format_cloze_response(b, **mistake),
            *format_essay_response(a, "-"),
            *format_cloze_response(test_a, t="", decision=""),
        ],
        [
            "Ann",
            *format_cloze_response(b, slope="0"),
            *format_essay_response(c, "-"),
            *format_cloze_response(test_a, t="99"),
        ],
    )
    graded = probgen.grade("out", file)
    assert get_verdicts(graded) == {
        "Ann Lee": ["right", "right", "pending", "right", "right"],
        "Bo Lee": ["wrong", "follows", "blank", "blank", "blank"],
    }
    assert any("Ann Lee" in note for note in graded.rejections)
    assert graded.gradebook_directory == Path("out-moodle-marks") and not graded.queries

    # A late student comes in a report of their own, from a site in another language.
    late = [
        "Cy",
        *format_cloze_response(c, "Teil"),
        *format_essay_response(b, "-"),
        *format_cloze_response(test_a, "Teil"),
    ]
    write_file("marks.csv", "id,part,mark\nAnn@example.org,1c,1\n")
    again = probgen.grade(
        "out",
        write_moodle_report(late, column_prefixes=("Frage", "Antwort"), name="late.csv"),
        marks="marks.csv",
    )
    assert get_verdicts(again)["Cy Lee"] == ["right", "right", "blank", "right", "right"]
    assert not again.pending and len(probgen.grade("out").scripts) == 3
    assert "Cy@example.org" in (graded.gradebook_directory / "moodle-import.csv").read_text(
        "utf-8-sig"
    )


def test_moodle_report_is_graded_after_rebuild_separately_from_sheets(bank):
    (a, test), (b, _), _ = bank
    file = write_moodle_report(
        ["Ann", *format_cloze_response(a), *format_cloze_response(b), *format_cloze_response(test)]
    )
    probgen.build(write_exam("normal", versions=2), out="out", formats=["json", "moodle"])
    assert get_verdicts(probgen.grade("out", file)) == {"Ann Lee": ["right"] * 6}
    assert probgen.grade(
        "out", write_file("typed.csv", "id,1a\nA,1\n")
    ).gradebook_directory == Path("out-marks")


def test_grade_does_not_treat_gap_semicolons_as_csv_delimiters(bank):
    response_cells = [
        format_cloze_response(bank[0][0])[0][:21] + "; a choice" * 12,
        "part 1: 1; part 2: 1",
    ]
    graded = probgen.grade(
        "out",
        write_moodle_report(*([student, *response_cells] for student in ("Ann", "Bo", "Cy", "Di"))),
    )
    assert len(graded.scripts) == 4


def test_grade_reads_moodle_report_with_reordered_columns(bank):
    file = write_moodle_report(
        ["Ann", *format_cloze_response(bank[0][0])[::-1]], column_prefixes=("Response", "Question")
    )
    assert get_verdicts(probgen.grade("out", file)) == {"Ann Lee": ["right", "right"]}


def test_grade_accepts_several_questions_from_one_moodle_category(bank):
    file = write_moodle_report(
        ["Ann", *(cell for line, _ in bank for cell in format_cloze_response(line))]
    )
    (student_result,) = probgen.grade("out", file).scripts
    assert [mark.verdict for mark in student_result.marks] == ["right"] * 6
    assert len({mark.problem for mark in student_result.marks}) == 3


def test_grade_holds_response_truncated_by_moodle_at_less_than_sign(bank):
    line, test = bank[0]
    cut = [format_cloze_response(test)[0], "part 1: "]  # the student typed "<2"
    graded = probgen.grade(
        "out",
        write_moodle_report(
            ["Ann", *format_cloze_response(line), *format_essay_response(line, "As p"), *cut]
        ),
    )
    assert get_verdicts(graded)["Ann Lee"] == ["right", "right", "pending", "pending", "pending"]
    assert "HTML" in graded.rejections[0]
    file = write_moodle_report(
        [
            "Ann",
            *format_cloze_response(line),
            *format_essay_response(line, "As p<0.05"),
            *format_cloze_response(test),
        ]
    )
    rows = csv.reader(Path(file).read_text("utf-8-sig").splitlines(keepends=True))
    page = "".join(f"<tr>{''.join(f'<td>{html.escape(c)}</td>' for c in row)}</tr>" for row in rows)
    (student_result,) = probgen.grade(
        "out", write_file("r.html", f"<table>{page}</table>"), out="b"
    ).scripts
    assert student_result.marks[2].answer == "As p<0.05"


def test_grade_reports_cause_of_invalid_moodle_report(bank, capsys):
    question, response = format_cloze_response(bank[0][0])
    for row, column_prefixes, cause in [
        (["Ann", response, response], ("Response", "Right answer"), "question text"),
        (["Ann", question, response], ("Question", "Right answer"), "no responses"),
        (["Ann", "Question code BBBBBBB", response], ("Question", "Response"), "BBBBBBB"),
    ]:
        assert cause in capture_cli_error(
            capsys, "grade", "out", write_moodle_report(row, column_prefixes=column_prefixes)
        )
    assert "Responses report" in capture_cli_error(capsys, "grade", "out")


def test_rename_exam_renames_moodle_gradebook_directory(bank):
    line, test = bank[0]
    shutil.copytree("out", "output/exam")
    probgen.grade(
        "output/exam",
        write_moodle_report(
            [
                "Ann",
                *format_cloze_response(line),
                *format_essay_response(line, "Up."),
                *format_cloze_response(test),
            ]
        ),
    )
    ExamRepository(Path()).rename_exam("exam.toml", "Week 3")
    assert sorted(path.name for path in Path("output").iterdir()) == [
        "week-3",
        "week-3-moodle-marks",
    ]
