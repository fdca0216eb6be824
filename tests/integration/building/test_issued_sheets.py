"""Tests of sheet codes, archived records, build caches and matching responses to sheets."""

import json
import re
import shutil
import zipfile
from pathlib import Path

import pytest
from PIL import Image
from support.grading import (
    ROSTER_CSV,
    build_versions_by_id,
    get_correct_answers,
    get_max_points,
    grade_responses,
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
    REPOSITORY_DIRECTORY,
    capture_cli_error,
    read_directory_files,
    read_pdf_text,
    read_record_json,
    write_exam,
    write_file,
)

import probgen
from probgen.cli import main
from probgen.services.building import problem_cache, versions
from probgen.writers.markup.typst import TypstEngine

TWO_PROBLEMS = ["least-squares", "slope-test"]
CANVAS = (
    'Student,ID,SIS Login ID,Section\n"Muñoz, José",11,jm,1\n"Wu, Al",12,aw,1\n"Li, Bo",13,bl,2\n'
)


def get_sheet_codes(versions):
    return {name: version["code"] for name, version in versions.items()}


def run_build_command(capsys, *problems, formats=("json",), **settings):
    capsys.readouterr()
    options = [f"--format={name}" for name in formats]
    assert main(["build", str(write_exam(*problems, **settings)), "--out", "out", *options]) == 0
    return capsys.readouterr().out


def test_sheet_code_is_unchanged_by_new_student_or_mistake_credit():
    settings = {"shuffle": True, "formula_sheet": True, "tables": True, "sort": "surname"}
    before = get_sheet_codes(
        build_versions_by_id(*CORE_REGRESSION_TYPES, roster=ROSTER_CSV, **settings)
    )
    after = get_sheet_codes(
        build_versions_by_id(
            *CORE_REGRESSION_TYPES,
            roster=ROSTER_CSV + "Cy Abe,0074,2\n",
            mistake_credit=0.5,
            **settings,
        )
    )
    assert before.items() < after.items() and len(set(after.values())) == 4


@pytest.mark.parametrize(
    ("problems", "settings"),
    [
        (TWO_PROBLEMS[::-1], {}),
        ([TWO_PROBLEMS[0], {"type": TWO_PROBLEMS[1], "draw": 2}], {}),
        ([TWO_PROBLEMS[0], {"type": TWO_PROBLEMS[1], "points": 30}], {}),
        ([TWO_PROBLEMS[0], {"type": TWO_PROBLEMS[1], "ask": ["t"]}], {}),
        (TWO_PROBLEMS, {"title": "Another"}),
        (TWO_PROBLEMS, {"tables": True}),
        (TWO_PROBLEMS, {"large_print": True}),
    ],
)
def test_sheet_code_changes_with_sheet_content(problems, settings):
    assert get_sheet_codes(build_versions_by_id(*TWO_PROBLEMS)) != get_sheet_codes(
        build_versions_by_id(*problems, **settings)
    )


def test_data_row_edit_changes_only_codes_of_sheets_containing_it():
    data = "x,y\n" + "".join(f"{x},{x * x % 17 + 3 * x}\n" for x in range(1, 13))
    problem = {"type": "least-squares", "data": "data.csv", "sample": 5}
    write_file("data.csv", data)
    before, first = (
        build_versions_by_id(problem, versions=8),
        read_record_json("out")["exam"]["build"],
    )
    xs = {name: version["problems"][0]["data"]["x"] for name, version in before.items()}
    x = next(x for x_values in xs.values() for x in x_values if x not in xs["A"])
    write_file("data.csv", re.sub(rf"(?m)^{x},\d+", f"{x},99", data))
    result = probgen.build("exam.toml", out="out", formats=["json"])
    assert result.changed_ids == tuple(name for name in xs if x in xs[name])
    assert result.build != first


def test_sheet_code_appears_in_every_format_and_lms_question():
    formats = ["pdf", "html", "docx", "moodle", "canvas"]
    code = build_versions_by_id("anova-table", formats=formats)["A"]["code"]
    for name in ("students/A.pdf", "teacher/keys/A.pdf", "teacher/answers.pdf"):
        assert code in read_pdf_text(f"out/{name}")
    for name in ("students/A.html", "teacher/latex/sheets.tex", "teacher/answers.csv"):
        assert code in Path("out", name).read_text("utf-8")
    with zipfile.ZipFile("out/students/A.docx") as docx:
        assert any(code.encode() in docx.read(name) for name in docx.namelist() if "footer" in name)
    with zipfile.ZipFile("out/teacher/canvas.zip") as archive:
        banks = {"canvas": b"".join(map(archive.read, archive.namelist()))}
    banks["moodle"] = Path("out/teacher/moodle.xml").read_bytes()
    for name, content in banks.items():
        (version,) = json.loads(Path(f"out/teacher/{name}-record.json").read_bytes())["versions"]
        assert f"Question code {version['problems'][0]['code']}".encode() in content


def test_build_summary_lists_sheets_to_reprint(capsys):
    write_file("names.txt", "José Muñoz\nAl Wu\nBo Li\n")
    assert "print" not in run_build_command(capsys, *TWO_PROBLEMS, roster="names.txt")
    assert "none needs printing again" in run_build_command(
        capsys, *TWO_PROBLEMS, roster="names.txt"
    )
    assert "Print them all again" in run_build_command(
        capsys, *TWO_PROBLEMS[::-1], roster="names.txt"
    )
    write_file("canvas.csv", CANVAS)
    output = run_build_command(capsys, *TWO_PROBLEMS[::-1], roster="canvas.csv")
    assert "Print them all again" in output and "are new" not in output
    run_build_command(capsys, *TWO_PROBLEMS[::-1], versions=2)
    write_file("canvas.csv", CANVAS + '"Ng, Cy",14,cn,2\n')
    output = run_build_command(capsys, *TWO_PROBLEMS[::-1], roster="canvas.csv", redraw=["aw"])
    assert "print them again: Al Wu (12).\n" in output and "so print them: Cy Ng (14).\n" in output


def test_corrected_key_applies_to_grading_without_reprint(capsys):
    problem = 'title="t"\ntext="Twice 20."\nformulas={a="%s"}\npart=[{id="a",prompt="Find it."}]'
    write_file("own.toml", problem % "20 * 3")
    run_build_command(capsys, "own.toml")
    assert (
        grade_responses(write_csv_rows("answers.csv", {"id": "A", "1a": 40})).scripts[0].total == 0
    )
    write_file("own.toml", problem % "20 * 2")
    output = run_build_command(capsys, "own.toml")
    assert "none needs printing again" in output and "their keys have changed: A." in output
    assert grade_responses().scripts[0].total == 1


def test_rebuild_archives_and_reports_only_stale_files_of_other_formats(capsys):
    everything = ["pdf", "docx", "html", "moodle", "canvas"]
    run_build_command(capsys, "data-lab", versions=2, practice=True, formats=everything)
    before = read_directory_files("out")
    output = run_build_command(
        capsys, "data-lab", versions=2, practice=True, redraw=["B"], formats=["pdf"]
    )
    after = read_directory_files("out")
    others = [name for name in before if re.search(r"docx|html|moodle|canvas|practice", name)]
    stale = [name for name in others if re.search(r"(students|keys)/B", name)]
    assert len(others) == 32 and len(stale) == 3
    assert all(after[name] == before[name] for name in others if name not in stale)
    assert all(name not in after and before[name] in after.values() for name in stale)
    assert "3 files (.docx, .html) no longer matched the exam" in output
    assert "without these changes: teacher/moodle.xml, teacher/canvas.zip, practice/." in output

    run_build_command(capsys, "anova-table", formats=["moodle"])
    assert (
        before["out/teacher/moodle-record.json"]
        in read_directory_files("out/teacher/records").values()
    )
    assert read_directory_files("out/students") == {
        n: c for n, c in after.items() if "out/students" in n
    }


def test_alternating_builds_store_each_record_once():
    for draw in (1, 2, 1, 2, 1):
        build_versions_by_id({"type": "anova-table", "draw": draw})
    assert len(read_directory_files("out/teacher/records")) == 2


def test_reprint_finds_any_issued_sheet_by_code(capsys):
    first = build_versions_by_id("anova-table", versions=3, formats=["pdf"])
    printed = Path("out/students/B.pdf").read_bytes()
    build_versions_by_id("least-squares")
    assert main(["reprint", "out", "--code", first["B"]["code"].lower(), "--out", "again"]) == 0
    assert read_directory_files("again/students") == {"again/students/B.pdf": printed}
    assert "has the code BBBBBBB" in capture_cli_error(
        capsys, "reprint", "out", "--code", "BBBBBBB"
    )


def test_grade_reads_entry_grid_edited_in_place_before_rebuild():
    versions = build_versions_by_id(*TWO_PROBLEMS, roster=ROSTER_CSV, formats=["html"])
    grid = read_csv_rows("out/teacher/entry.csv")
    assert list(grid[0]) == ["id", "name", "code", *get_correct_answers(versions["0071"])]
    write_csv_rows(
        "out/teacher/entry.csv", {**grid[0], **get_correct_answers(versions["0071"])}, *grid[1:]
    )
    build_versions_by_id(*TWO_PROBLEMS[::-1], roster=ROSTER_CSV, formats=["html"])
    assert grade_responses("out/teacher/entry.csv").needs_paper
    result = grade_responses(build=versions["0071"]["code"])
    assert read_totals() == {"0071": get_max_points(versions["0071"])}
    assert result.absent_students == ("Al Wu (0072)", "Bo Li (0073)")
    assert not any(read_csv_rows("out/teacher/entry-2.csv")[0][label] for label in ("1a", "2c"))


@pytest.mark.parametrize(
    "edited",
    [
        CORE_REGRESSION_TYPES[::-1],
        [
            *CORE_REGRESSION_TYPES[:3],
            {"type": CORE_REGRESSION_TYPES[3], "draw": 2},
            CORE_REGRESSION_TYPES[4],
        ],
        CORE_REGRESSION_TYPES[1:],
        [{"type": name, "title": "Reworded"} for name in CORE_REGRESSION_TYPES],
    ],
)
@pytest.mark.parametrize("record", ["out", "out/teacher/record.json"])
def test_correct_answers_to_either_build_earn_full_points(edited, record):
    first, second = (
        build_versions_by_id(*CORE_REGRESSION_TYPES, versions=2),
        build_versions_by_id(*edited, versions=2),
    )
    answers = write_csv_rows(
        "answers.csv",
        {"id": "A", **get_correct_answers(first["A"])},
        {"id": "B", **get_correct_answers(second["B"])},
    )
    result = probgen.grade(record, answers, build="by-code")
    assert read_totals() == {"A": get_max_points(first["A"]), "B": get_max_points(second["B"])}
    assert all(student_result.is_complete for student_result in result.scripts)


def test_grade_accepts_answers_saved_before_roster_change():
    first = build_versions_by_id(*TWO_PROBLEMS, roster="José Muñoz\nAl Wu\n")
    write_saved_answers(
        "saved/al.json", first["al-wu"], get_correct_answers(first["al-wu"], "Words.")
    )
    build_versions_by_id(*TWO_PROBLEMS, roster="José Muñoz\nAl Wu\nBo Li\n")
    assert grade_responses("saved").absent_students == ("José Muñoz (jose-munoz)", "Bo Li (bo-li)")
    grade_responses(marks=write_edited_review_csv("mine.csv", {("al-wu", "1k"): 2}))
    total = read_totals()["al-wu"]
    build_versions_by_id(*TWO_PROBLEMS, roster=CANVAS)
    grade_responses(
        write_csv_rows("typed.csv", {"id": "jm", **get_correct_answers(first["jose-munoz"])})
    )
    grade_responses(build=first["jose-munoz"]["code"])
    assert read_totals() == {"11": get_max_points(first["jose-munoz"]), "12": total}
    assert read_grades()["12"]["1k"] == "2" and total > 15


def test_renumbered_roster_does_not_reassign_grades():
    first = build_versions_by_id(*TWO_PROBLEMS, roster="Name,ID\nAl Wu,1\nBo Li,2\n")
    grade_responses(
        write_csv_rows("answers.csv", {"id": 1, **get_correct_answers(first["1"], "Words.")})
    )
    grade_responses(marks=write_file("mine.csv", "id,part,mark\n1,1k,2\n"))
    late = write_edited_review_csv("late.csv", {("1", "1l"): 1})
    build_versions_by_id(*TWO_PROBLEMS, roster="Name,ID\nAbe Ng,1\nAl Wu,2\nBo Li,3\n")
    (student_result,) = grade_responses(marks=late).scripts
    assert (
        student_result.id,
        student_result.name,
        read_grades()["2"]["1k"],
        read_grades()["2"]["1l"],
    ) == (
        "2",
        "Al Wu",
        "2",
        "1",
    )
    (query,) = grade_responses(
        write_csv_rows("more.csv", {"id": 2, **get_correct_answers(first["2"])})
    ).queries
    assert '"2" could be any of Al Wu (2), Bo Li (3)' in query.text
    build_versions_by_id(*TWO_PROBLEMS, roster="Name,ID\nAbe Ng,1\nZed Ek,2\n")
    assert [student_result.id for student_result in grade_responses().scripts] == ["2 (earlier)"]
    assert not Path("out-marks/gradebook-import.csv").exists()


@pytest.mark.parametrize(
    "problem", [{"type": "anova-table", "ask": ["t"]}, {"type": "match-correlation"}]
)
def test_grade_does_not_penalize_earlier_paper_entered_in_latest_grid(problem):
    first = build_versions_by_id(TWO_PROBLEMS[0], problem, versions=4)
    build_versions_by_id(TWO_PROBLEMS[0], problem | {"draw": 2}, versions=4, formats=["html"])
    grid = (
        line | get_correct_answers(first[line["id"]])
        for line in read_csv_rows("out/teacher/entry.csv")
    )
    result = grade_responses(write_csv_rows("answers.csv", *grid))
    assert not [
        m for student_result in result.scripts for m in student_result.marks if m.verdict == "wrong"
    ]
    grade_responses(build=next(Path("out/teacher/records").iterdir()).stem)
    assert read_totals() == {name: get_max_points(version) for name, version in first.items()}


def test_grade_creates_review_item_for_answers_matching_several_sheets_or_none():
    first = build_versions_by_id(*TWO_PROBLEMS, versions=3)
    earlier = read_record_json("out")["exam"]["build"]
    build_versions_by_id(
        {"type": TWO_PROBLEMS[0], "points": 40}, {"type": TWO_PROBLEMS[1], "draw": 2}, versions=3
    )
    nonsense = dict.fromkeys(get_correct_answers(first["A"]), "") | {"1a": "987.6", "2c": "654.3"}
    some = {
        label: text
        for label, text in get_correct_answers(first["B"]).items()
        if label.startswith("1")
    }
    table = write_csv_rows("answers.csv", {"id": "A", **nonsense}, {"id": "B", **some})
    result = grade_responses(table, build="by-code")
    assert [(query.student, query.kind) for query in result.queries] == [
        ("A", "sheet"),
        ("B", "sheet"),
    ]
    assert (read_grades()["A"]["2c"], read_grades()["B"]["1a"]) == ("", "")
    assert first["B"]["code"] in result.queries[1].text and "Answer:" not in read_feedback("B")

    grade_responses(marks=write_edited_review_csv("mine.csv", {("B", "sheet"): first["B"]["code"]}))
    assert (read_grades()["A"]["2c"], read_grades()["B"]["1a"]) == ("", "1")
    assert not grade_responses(build=earlier).queries
    assert read_grades()["A"]["2c"] == "0"


def test_grade_applies_later_build_only_when_selected():
    (first,) = build_versions_by_id("anova-table").values()
    grade_responses(
        write_csv_rows(
            "answers.csv",
            {"id": "A", "code": first["code"], **get_correct_answers(first), "1a": "7"},
        )
    )
    before = read_grades()
    build_versions_by_id({"type": "anova-table", "points": 2 * get_max_points(first)})
    grade_responses("answers.csv")
    assert read_grades() == before
    grade_responses(build=read_record_json("out")["exam"]["build"])
    assert read_grades()["A"]["1b"] == "2"


def test_grade_creates_review_item_when_answers_contradict_sheet_code():
    first, second = (
        build_versions_by_id(*TWO_PROBLEMS),
        build_versions_by_id(*TWO_PROBLEMS, seed="another"),
    )
    row = {"id": "A", "code": second["A"]["code"], **get_correct_answers(first["A"])}
    (query,) = grade_responses(write_csv_rows("answers.csv", row), build="by-code").queries
    assert first["A"]["code"] in query.text and read_grades()["A"]["1f"] == ""
    assert not grade_responses(
        write_csv_rows("answers.csv", row | {"code": first["A"]["code"]})
    ).queries
    assert read_totals() == {"A": get_max_points(first["A"])}


@pytest.mark.parametrize("shuffle", [False, True])
def test_grade_holds_answers_matching_another_students_sheet(shuffle):
    versions = build_versions_by_id(*CORE_REGRESSION_TYPES, roster=ROSTER_CSV, shuffle=shuffle)
    first_version, others = versions["0071"], versions["0072"]
    second_problem = {p["id"]: p for p in others["problems"]}["summary-line"]
    first_problem = {p["id"]: p for p in first_version["problems"]}["summary-line"]
    pairs = zip(first_problem["parts"], second_problem["parts"], strict=True)
    copied = {a["label"]: b["answer"] for a, b in pairs if a["kind"] == "number"}
    table = write_csv_rows(
        "answers.csv",
        {"id": "0071", **get_correct_answers(first_version), **copied},
        {"id": "0073", **get_correct_answers(others)},
    )
    result = grade_responses(table)
    assert [query.student for query in result.queries] == ["0071", "0073"]
    assert all("fit the sheet of Al Wu (0072)" in query.text for query in result.queries)
    assert {label for student, label in read_pending_items() if student == "0071"} == {
        "sheet",
        *copied,
    }
    assert not [
        m
        for student_result in result.scripts
        for m in student_result.marks
        if m.verdict == "follows"
    ]
    assert "Al Wu" not in read_feedback("0071")
    assert [
        row[-1]
        for row in map(list, map(dict.values, read_csv_rows("out-marks/gradebook-import.csv")))
    ] == ["", ""]

    replies = {("0071", "sheet"): first_version["code"], ("0073", "sheet"): others["code"]}
    result = grade_responses(marks=write_edited_review_csv("mine.csv", replies))
    assert {read_grades()["0071"][label] for label in copied} == {"0"}
    assert read_totals()["0073"] == get_max_points(others) and result.absent_students == (
        "Al Wu (0072)",
    )


def test_gradebook_persists_after_output_deletion_and_rejects_other_exam(capsys):
    first = build_versions_by_id(*TWO_PROBLEMS, versions=2, title="Quiz 1")
    grade_responses(write_csv_rows("answers.csv", {"id": "A", **get_correct_answers(first["A"])}))
    second = build_versions_by_id(*TWO_PROBLEMS, versions=2, title="Quiz 2", seed="another")
    for name in "AB":
        write_csv_rows("answers.csv", {"id": name, **get_correct_answers(second[name])})
        assert 'another exam, "Quiz 1"' in capture_cli_error(capsys, "grade", "out", "answers.csv")
    shutil.rmtree("out")
    build_versions_by_id("anova-table", title="Quiz 3", seed="a third")
    assert 'another exam, "Quiz 1"' in capture_cli_error(capsys, "grade", "out")
    build_versions_by_id(*TWO_PROBLEMS[::-1], versions=2, title="Quiz 1")
    grade_responses(
        write_csv_rows("late.csv", {"id": "B", **get_correct_answers(first["B"])}),
        build=first["B"]["code"],
    )
    assert read_totals() == dict.fromkeys("AB", get_max_points(first["A"]))


def test_grade_imports_manual_grades_from_format_1_grades_file():
    shutil.copytree(REPOSITORY_DIRECTORY / "tests/records/format-1", ".", dirs_exist_ok=True)
    Path("marks").rename("out-marks")
    write_file("out-marks/marks.csv", "id,1a,1b,1c,total\n71,0.5,0,1.5,3.5\n")
    grade_responses("monday.csv")
    assert read_totals() == {"0071": 2}


def test_format_1_sheets_can_be_graded_and_reprinted_after_rebuild(capsys):
    shutil.copytree(REPOSITORY_DIRECTORY / "tests/records/format-1", ".", dirs_exist_ok=True)
    assert main(["build", "exam.toml", "--out", "out", "--format", "html"]) == 0
    assert "Every earlier sheet can still be marked" in capsys.readouterr().out
    Path("marks").rename("out-marks")
    result = grade_responses("answers-0072.json")
    assert read_totals() == {"0071": 3.5, "0072": 4} and result.absent_students == ("Bo Li (0073)",)
    assert not result.queries
    assert "QUHSFK" not in Path("out/students/0072.html").read_text("utf-8")
    assert any(
        b"It falls." in content for content in read_directory_files("out-marks/teacher").values()
    )
    grade_responses("monday.csv")
    assert read_totals()["0071"] == 3.5
    grade_responses(
        write_file("monday.csv", Path("monday.csv").read_text().replace("19..41", "36"))
    )
    assert read_totals()["0071"] == 5.5
    probgen.reprint("out", codes=["QUHSFK"], out="again")
    assert "QUHSFK" in read_pdf_text("again/students/0072.pdf")


def test_grade_suggests_output_directory_when_given_exam_file(capsys):
    assert str(Path("output/exam")) in capture_cli_error(capsys, "grade", write_exam(*TWO_PROBLEMS))


@pytest.fixture
def typst_sources(monkeypatch):
    """Return a list that records each source passed to Typst."""
    sources, pdf = [], TypstEngine.compile_pdf
    monkeypatch.setattr(
        TypstEngine, "compile_pdf", lambda t, s, **o: sources.append(s) or pdf(t, s, **o)
    )
    return sources


def read_pdf_files(output_directory):
    paths = (
        *Path(output_directory).glob("students/*.pdf"),
        *Path(output_directory).glob("teacher/keys/*.pdf"),
    )
    return {path.relative_to(output_directory): path.read_bytes() for path in paths}


def test_rebuild_typesets_only_added_version(typst_sources):
    exam = write_exam(*TWO_PROBLEMS)
    probgen.build(exam, out="out", versions=3, workers=1)
    probgen.build(exam, out="out", versions=3, formats=["json"])
    typst_sources.clear()
    late = probgen.build(exam, out="out", versions=4, workers=1)
    assert len(typst_sources) == 3 + 1  # and the list of answers
    assert not [path for path in late.files if ".probgen" in path.parts]
    probgen.build(exam, out="fresh", versions=4, workers=1)
    assert read_pdf_files("out") == read_pdf_files("fresh") and read_record_json(
        "out"
    ) == read_record_json("fresh")
    for stack in ("sheets", "keys", "marking"):
        assert read_pdf_text(f"out/teacher/{stack}.pdf") == read_pdf_text(
            f"fresh/teacher/{stack}.pdf"
        )


@pytest.fixture
def generated_streams(monkeypatch):
    stream_names, original = [], versions.generate_problems

    def record_stream_name(entries, purpose, *stream):
        stream_names.extend(stream[:1])
        return original(entries, purpose, *stream)

    monkeypatch.setattr(versions, "generate_problems", record_stream_name)
    return stream_names


SECTIONS = "id,name,section\n1,Ann Lee,A\n2,Bo Park,B\n3,Cy Diaz,B\n"


def build_json_record(output_directory, *problems, **settings):
    exam = write_exam(*problems or TWO_PROBLEMS, roster="class.csv", spares=0, **settings)
    probgen.build(exam, out=output_directory, formats=["json"], workers=1)
    return read_record_json(output_directory)


def test_rebuild_generates_problems_only_for_added_student(generated_streams):
    problems = [
        *TWO_PROBLEMS,
        shutil.copy(REPOSITORY_DIRECTORY / "tests/problems/t-test.toml", "own.toml"),
    ]
    write_file("class.csv", SECTIONS)
    build_json_record("out", *problems)
    write_file("class.csv", SECTIONS + "4,Al Abe,A\n")
    generated_streams.clear()
    late = build_json_record("out", *problems)
    assert generated_streams == ["4"]
    assert late == build_json_record("fresh", *problems)


@pytest.mark.parametrize("edited", ["own.toml", "d.csv", "program"])
def test_problem_cache_is_invalidated_by_dependency_change(edited, generated_streams):
    sample = 'sample = { Data = "d.csv" }' if edited == "d.csv" else "sample = {}"
    problem_source = (
        f'title="t"\n{sample}\ntable={{x="x",y="y"}}\nformulas={{a="slope * 9"}}\n'
        'part=[{id="a",prompt="Find it."}]'
    )
    write_file("own.toml", problem_source)
    write_file("d.csv", "x,y\n1,2\n2,5\n3,4\n4,8\n5,9\n")
    write_file("class.csv", SECTIONS)
    name = (
        str(REPOSITORY_DIRECTORY / "examples/own/break_even.py")
        if edited == "program"
        else "own.toml"
    )
    build_json_record("out", name)
    if edited != "program":
        write_file(edited, Path(edited).read_text().replace("9", "12"))
    generated_streams.clear()
    again = build_json_record("out", name)
    assert generated_streams == ["1", "2", "3"]
    assert again == build_json_record("fresh", name)


@pytest.mark.parametrize(
    "change", ["answer", "data", "section", "sitting", "redraw", "record", "upgrade"]
)
def test_problem_cache_discards_stale_or_altered_entries(change, monkeypatch, generated_streams):
    def build_exam(output_directory, answer="It rises.", last=9, roster=SECTIONS, **settings):
        write_file("class.csv", roster)
        write_file("d.csv", f"x,y\n1,2\n2,5\n3,4\n4,8\n5,{last}\n")
        line = {"type": "least-squares", "data": "d.csv"}
        line["parts"] = {"slope_meaning": {"answer": answer}}
        return build_json_record(output_directory, line, "one-mean", sittings=True, **settings)

    build_exam("out")
    now = {
        "answer": {"answer": "It falls."},
        "data": {"last": 12},
        "section": {"roster": SECTIONS.replace("Diaz,B", "Diaz,A")},
        "sitting": {"roster": SECTIONS + "4,Al Abe,0\n"},
        "redraw": {"redraw": ["2"]},
    }.get(change, {})
    if change == "record":
        path = Path("out/teacher/record.json")
        path.write_bytes(path.read_bytes().replace(b"It rises.", b"It jumps."))
    elif change == "upgrade":
        monkeypatch.setattr(problem_cache, "compute_installation_hash", lambda: "another")
    generated_streams.clear()
    again = build_exam("out", **now)
    assert "3" in generated_streams
    assert again == build_exam("fresh", **now)


@pytest.mark.parametrize("change", ["key", "logo", "swapped", "deleted", "seals"])
def test_pdf_cache_discards_stale_or_altered_files(change):
    def build_exam(output_directory, answer="It rises.", shade=0):
        Image.new("L", (40, 40), shade).save("logo.png")
        problem_table = {"type": "least-squares", "parts": {"slope_meaning": {"answer": answer}}}
        probgen.build(write_exam(problem_table, versions=2, logo="logo.png"), out=output_directory)
        return read_pdf_files(output_directory)

    build_exam("out")
    now = {"key": {"answer": "It falls."}, "logo": {"shade": 200}}.get(change, {})
    if change == "swapped":
        shutil.copy("out/teacher/keys/A.pdf", "out/students/A.pdf")
    elif change == "deleted":
        Path("out/students/A.pdf").unlink()
    elif change == "seals":
        write_file("out/.probgen/seals.json", "[")
    assert build_exam("out", **now) == build_exam("fresh", **now)
