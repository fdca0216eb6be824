"""Tests of the error messages for invalid exam files, commands and oversized input."""

import sys

import openpyxl
import pytest
from support.helpers import (
    build_versions,
    capture_cli_error,
    read_directory_files,
    read_record_json,
    run_cli_subprocess,
    write_exam,
    write_file,
)

import probgen

START = 'seed = "s"\n[[problem]]\n'
LINE = START + 'type = "least-squares"\n'


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        (
            START + 'type = "least-sqares"',
            ('line 3: there is no problem type "least-sqares". Did you mean "least-squares"?'),
        ),
        (LINE + 'scenaro = "x"', 'line 4: there is no key "scenaro". Did you mean "scenario"?'),
        (LINE + 'scenario = "frozen-yoghurt"', 'Did you mean "frozen-yogurt"?'),
        (
            LINE + 'ask = ["slop"]',
            ('problem "least-squares": there is no part "slop". Did you mean "slope"?'),
        ),
        (LINE + 'ask = "slope"', "Make it a list in [brackets]"),
        (LINE + "ask = []", "no part is asked"),
        (LINE + 'numbers = "tidey"', 'Did you mean "tidy"?'),
        (LINE + "n = 2", "line 4: n cannot be 2. Make it a whole number from 4 to 20."),
        (LINE + "n = 6.5", "n cannot be 6.5"),
        (LINE + "points = 1", "cannot be shared among 12 parts"),
        (LINE + "points = nan", "points cannot be nan"),
        (LINE + 'multiple_choice = ["equation"]', "is not a number"),
        (LINE + "versions = 3", "Move it above the first problem"),
        (
            LINE + '[[problem]]\ntype = "least-squares"',
            ('line 4, problem "least-squares": another problem has this id'),
        ),
        (LINE + 'pool = "a"', "pools = {"),
        (LINE + "sample = 5", 'Add data = "file.csv"'),
        (LINE + 'data = "gone.csv"', "gone.csv: there is no such file"),
        (
            START + ('type = "slope-test"\nrational = true\nnumbers = "realistic"'),
            "needs tidy numbers",
        ),
        (
            START + ('type = "slope-test"\nalternative = "less"\nscenario = "frozen-yogurt"'),
            "has a positive trend",
        ),
        (START + 'type = "concepts"\ntopics = ["model"]\ncount = 40', "Lower it, or add a topic"),
        (START + "n = 5", "needs a type"),
        (START + 'type = "least-squares', "line 3: this is not valid TOML"),
        (START + "type = “least-squares”", "straight quotes"),
        ('seed = "s"\n[problem]\ntype = "least-squares"', "double brackets"),
        ('seed = "s"', "an exam needs problems"),
        ('[[problem]]\ntype = "least-squares"', 'Add this line at the top:\nseed = "'),
        ('titel = "x"\n' + LINE, 'line 1: there is no key "titel". Did you mean "title"?'),
        ('notation = "psych"\n' + LINE, 'Did you mean "psychology"?'),
        ("versions = 10001\n" + LINE, "from 1 to 10000"),
        ('redraw = ["Z"]\n' + LINE, 'no student or version "Z"'),
        ("symbols = { slope = '\\input{x}' }\n" + LINE, r'no supported maths command "\input"'),
        ('encoding = "klingon"\nroster = "exam.toml"\n' + LINE, "klingon"),
        (
            "pools = { a = 1 }\n"
            + LINE
            + ('pool = "a"\n[[problem]]\ntype = "concepts"\npool = "a"'),
            "differ in points",
        ),
        pytest.param(
            'seed = "s"\n' + ('[[problem]]\ntype = "concepts"\n') * 101,
            ("may have 100 problems"),
            id="problems",
        ),
        pytest.param("a = " + "[" * 5000, "nests too deeply", id="nesting"),
        pytest.param("#" * 2_100_000, "over the limit of 2 MB", id="size"),
    ],
)
def test_build_reports_cause_of_invalid_exam_file(capsys, text, expected_message):
    message = capture_cli_error(capsys, "build", write_file("exam.toml", text))
    assert message.startswith("probgen: exam.toml") and expected_message in message
    assert not read_directory_files("output")


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        (["build", "gone.toml"], "no such file"),
        (["build", "."], "cannot be read"),
        (["build", "exam.toml", "--format", "pfd"], 'Did you mean "pdf"?'),
        (["build", "exam.toml", "--engine", "tex"], 'Did you mean "latex"?'),
        (["build", "exam.toml", "--versions", "0"], "from 1 to 10000"),
        (["build", "exam.toml", "--out", "exam.toml"], "an --out that is a folder"),
        (["init", "exam.toml"], "already exists"),
        (["init", "new.toml", "--course", "bussiness"], 'Did you mean "business"?'),
        (["reprint", "exam.toml"], "it is an exam file"),
        (["reprint", "cut.json"], "not a whole probgen record"),
        (["reprint", "newer.json"], "from a newer probgen"),
    ],
)
def test_cli_reports_cause_of_invalid_arguments(capsys, arguments, expected_message):
    before = write_exam("anova-table").read_bytes()
    write_file("newer.json", '{"format": 2}')
    write_file("cut.json", '{"format": 1, "versions": [')
    assert expected_message in capture_cli_error(capsys, *arguments)
    assert read_directory_files(".")["exam.toml"] == before


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_build_accepts_exam_file_encoding_and_syntax_variants(encoding):
    clean = build_versions(
        {"type": "slope-test", "n": 9, "outcome": "not-significant"}, seed="año 7"
    )
    text = (
        'Seed = "año 7"\r\ndate = 2027-03-12\r\n[[Problem]]\r\nType = "Slope_Test"\r\nN = '
        '"9"\r\noutcome = "Not significant"\r\n'
    )
    probgen.build(write_file("typed.toml", text, encoding), out="typed", formats=["json"])
    assert read_record_json("typed")["versions"][0]["problems"] == clean[0]["problems"]


@pytest.mark.skipif(sys.platform != "linux", reason="the caps are Linux's")
def test_cli_rejects_oversized_input_within_memory_and_cpu_limits():
    import resource

    def set_resource_limits():
        resource.setrlimit(resource.RLIMIT_AS, (1500 * 2**20,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (30, 30))

    workbook = openpyxl.Workbook()
    workbook.active["A1"] = workbook.active["XFD1048576"] = 1
    workbook.save("sparse.xlsx")
    write_file("long.csv", "1,2\n" * 250_001)
    write_file("wide.csv", "," * 40_000_000)
    write_file("huge.csv", "1" * 50_000_001)
    write_file(
        "tower.toml", 'title="t"\ntext=""\nformulas={a="9**9**9"}\npart=[{id="a",prompt="?"}]'
    )
    write_exam("tower.toml")
    for arguments, expected_message in [
        (["solve", "sparse.xlsx"], "spans over"),
        (["solve", "long.csv"], "over 250000 rows"),
        (["solve", "wide.csv"], "spans over"),
        (["solve", "huge.csv"], "over the limit of 50 MB"),
        (["build", "exam.toml"], "too large"),
    ]:
        result = run_cli_subprocess(*arguments, preexec_fn=set_resource_limits)
        assert (result.returncode, expected_message in result.stderr) == (2, True), result.stderr
