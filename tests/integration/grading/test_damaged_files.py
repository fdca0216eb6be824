"""Tests of recovery from empty or truncated files, and of rejecting deeply nested TOML."""

import re
import tempfile
from pathlib import Path

import pytest
from support.grading import (
    ROSTER_CSV,
    build_versions_by_id,
    get_correct_answers,
    grade_responses,
    read_totals,
    write_csv_rows,
    write_edited_review_csv,
    write_saved_answers,
)
from support.helpers import capture_cli_error, read_directory_files, write_exam, write_file

import probgen
from probgen.model.output_paths import OutputPaths
from probgen.web.app import create_app
from probgen.writers.files.output_directory import (
    OutputDirectory,
    open_output_directory,
)
from probgen.writers.markup.templating import TemplateRenderer

QUIZ = {"type": "least-squares", "ask": ["slope", "intercept", "slope_meaning"]}
DEEP_TOML = {
    "heading": "[" + ".".join("a" * 3000) + "]",
    "dotted key": ".".join("a" * 40_000) + " = 1",
    "quoted key": " . ".join(['"a"'] * 20_000) + " = 1",
    "inline table": "a = " + "{a = " * 3000 + "1" + "}" * 3000,
    "mixed": "a = " + ("{" + ".".join("a" * 30) + " = ") * 30 + "1" + "}" * 30,
}


def truncate_file(path, fraction):
    content = Path(path).read_bytes()
    Path(path).write_bytes(content[: int(len(content) * fraction)])


@pytest.mark.parametrize("kind", DEEP_TOML)
def test_build_rejects_deeply_nested_toml(kind, capsys):
    write_file("deep.toml", f'seed = "s"\n{DEEP_TOML[kind]}\n')
    for exam in (
        "deep.toml",
        write_exam("deep.toml", name="problem.toml"),
        write_exam("anova-table", name="scenarios.toml", scenarios="deep.toml"),
        write_exam("anova-table", name="concepts.toml", concepts="deep.toml"),
    ):
        assert re.search(r"deep\.toml.*nests too deeply", capture_cli_error(capsys, "build", exam))


@pytest.mark.parametrize("kind", DEEP_TOML)
def test_editor_reports_deeply_nested_toml(kind):
    text = f'seed = "s"\n[[problem]]\ntype = "anova-table"\n{DEEP_TOML[kind]}\n'
    write_file("exam.toml", text)
    client = create_app(Path(), "token").test_client()
    options = {"base_url": "http://127.0.0.1:5000", "query_string": {"file": "exam.toml"}}
    for route in ("exams", "stamps", "builds", "marks", "preview"):
        assert client.get(f"/token/{route}", **options).status_code < 500, route
    assert "nests too deeply" in client.get("/token/outline", **options).text
    for edit in ({"do": "set", "keys": ["title"], "value": "T"}, {"do": "add", "value": "normal"}):
        assert "nests too deeply" in client.post("/token/edit", json=edit, **options).text
    assert Path("exam.toml").read_text() == text


def test_build_accepts_many_dots_in_toml_strings_and_comments():
    points = "." * 100
    text = f'seed = "s" # {points}\ntitle = "\\"{points}"\ninstructions = """\n{points}"""\n'
    exam = write_file(
        "exam.toml", f"{text}course = '{points}'\n[[problem]]\ntype = 'anova-table'\n"
    )
    assert probgen.build(exam, formats=["json"]).version_count == 1


def test_template_renderer_rebuilds_truncated_cache(monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))

    def load_template():
        return TemplateRenderer(str, {}).environment.get_template("html/sheet.html")

    load_template()
    (cache,) = tmp_path.rglob("*.cache")
    content = cache.read_bytes()
    for size in (0, 15, 16, 40, len(content) // 2):
        cache.write_bytes(content[:size])
        assert load_template().name == "html/sheet.html"
        assert cache.stat().st_size > len(content) // 2


@pytest.mark.parametrize("share", [0, 0.5])
@pytest.mark.parametrize("move_count", [0, 2, 5, 8, 10])
def test_output_directory_rolls_back_with_damaged_journal(monkeypatch, move_count, share):
    probgen.build(write_exam("anova-table", versions=2), out="out", formats=["html"])
    earlier, moves, move = read_directory_files("out"), [], OutputDirectory._move_file

    def move_file_or_interrupt(directory, source, target):
        if len(moves) == move_count:
            monkeypatch.setattr(OutputDirectory, "_roll_back_commit", lambda _: None)
            raise KeyboardInterrupt
        moves.append(move(directory, source, target))

    recover = OutputDirectory._roll_back_commit
    monkeypatch.setattr(OutputDirectory, "_move_file", move_file_or_interrupt)
    with pytest.raises(KeyboardInterrupt):
        probgen.build("exam.toml", out="out", formats=["html"], seed="another", versions=3)
    monkeypatch.setattr(OutputDirectory, "_move_file", move)
    monkeypatch.setattr(OutputDirectory, "_roll_back_commit", recover)
    truncate_file(f"out/{OutputPaths.JOURNAL}", share)
    with open_output_directory(Path("out")):
        pass
    assert {n: c for n, c in read_directory_files("out").items() if "/records/" not in n} == earlier


@pytest.fixture
def graded_totals():
    versions = build_versions_by_id(QUIZ, roster=ROSTER_CSV)
    answers = (
        {"id": name, **get_correct_answers(version, "Words.")} for name, version in versions.items()
    )
    grade_responses(write_csv_rows("answers.csv", *answers))
    grade_responses(write_edited_review_csv("mine.csv", {("0073", "1c"): 0.5}))
    return read_totals()


@pytest.mark.parametrize("share", [0, 0.6])
@pytest.mark.parametrize(
    "pattern", ["out*/.probgen/manifest.json", "out-marks/[mg]*.csv", "out-marks/records/*.json"]
)
def test_grade_rebuilds_damaged_file(graded_totals, pattern, share):
    earlier, paths = read_directory_files("out-marks/records"), list(Path().glob(pattern))
    assert paths
    for path in paths:
        truncate_file(path, share)
    grade_responses()
    assert read_totals() == graded_totals and read_directory_files("out-marks/records") == earlier


@pytest.mark.parametrize("name", ["marks.csv", "to-mark.csv"])
def test_grade_ignores_truncated_manual_grade(graded_totals, name):
    path = Path("out-marks", name)
    path.write_bytes(path.read_bytes().rpartition(b",0.5,")[0] + b",0")
    grade_responses()
    assert read_totals() == graded_totals


def test_grade_reports_review_csv_truncated_inside_quotes(graded_totals, capsys):
    path = Path("out-marks/to-mark.csv")
    path.write_bytes(path.read_bytes().rpartition(b'",')[0])
    assert "move the file elsewhere" in capture_cli_error(capsys, "grade", "out")
    path.unlink()
    grade_responses()
    assert read_totals() == graded_totals


@pytest.mark.parametrize("size", [0, 1, 50, 5000])
@pytest.mark.parametrize("name", ["out-marks/markbook.sqlite", "out/teacher/record.json"])
def test_grade_reports_truncated_database_or_record(graded_totals, capsys, name, size):
    content = Path(name).read_bytes()
    Path(name).write_bytes(content[:size])
    message = capture_cli_error(capsys, "grade", "out")
    assert Path(name).name in message and "Restore it from a copy" in message
    Path(name).write_bytes(content)
    grade_responses()
    assert read_totals() == graded_totals


@pytest.mark.parametrize("share", [0, 0.6])
def test_grade_skips_truncated_saved_answers(share):
    versions = build_versions_by_id(QUIZ, roster=ROSTER_CSV)
    paths = [
        write_saved_answers(f"{name}.json", version, get_correct_answers(version))
        for name, version in versions.items()
    ]
    truncate_file(paths[0], share)
    (note,) = grade_responses(*paths).rejections
    assert note.startswith("0071.json") and "incomplete" in note
    assert list(read_totals()) == ["0072", "0073"]
