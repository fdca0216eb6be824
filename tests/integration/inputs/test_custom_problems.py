"""Tests of custom problem files and modules, their errors, and the `check` command."""

import json
import shutil
from pathlib import Path

import pytest
from scipy import stats
from statsmodels.stats.contingency_tables import Table2x2
from support import invariants
from support.helpers import (
    CORE_REGRESSION_TYPES,
    ENGINES,
    REPOSITORY_DIRECTORY,
    capture_cli_error,
    get_correct_option,
    get_parts_by_id,
    read_pdf_text,
    read_record_json,
    run_cli_subprocess,
    write_exam,
    write_file,
)

import probgen
from probgen.cli import main
from probgen.topics.regression.tests.oracle import parse_givens

EXAMPLES = REPOSITORY_DIRECTORY / "examples" / "own"
SMALL = """title = "Area"
text = "A square has side {{side}}."
[givens]
side = { range = [3, 9] }
[formulas]
area = { formula = "side**2", mistakes = { "4 * side" = "gave the perimeter" } }
[[part]]
id = "area"
prompt = "Find its area."
"""


def get_approx_value(problem, name):
    return pytest.approx(float(problem["values"][name]["value"]))


def test_example_problems_match_scipy():
    probgen.build(EXAMPLES / "exam.toml", out="out", versions=15, formats=["json"])
    for version in read_record_json("out")["versions"]:
        signs, odds, calls, crossing, _ = version["problems"]
        change = parse_givens(signs)["change"]
        p = stats.binomtest(int((change > 0).sum()), len(change), alternative="greater").pvalue
        assert p == get_approx_value(signs, "p")
        assert get_correct_option(get_parts_by_id(signs)["decision"]).startswith(
            "Rej" if p < 0.05 else "Do"
        )
        table = Table2x2([parse_givens(odds)[row] for row in ("soaked", "dry")])
        assert table.oddsratio == get_approx_value(odds, "ratio")
        assert table.oddsratio_confint()[0] == get_approx_value(odds, "low")
        assert stats.poisson.sf(1, parse_givens(calls)["rate"]) == get_approx_value(calls, "more")
        v = parse_givens(crossing)
        assert (v["target"] - v["intercept"]) / v["slope"] == get_approx_value(crossing, "crossing")
        assert crossing["scenario"] == "kite-line"
        for problem in (signs, odds, calls, crossing):
            invariants.assert_steps_recompute(problem)
            invariants.assert_accepts_valid_rounding(problem)
            invariants.assert_mistakes_are_rejected(problem)


@pytest.mark.parametrize("engine", ENGINES)
def test_build_typesets_example_problems_with_custom_template(engine):
    probgen.build(EXAMPLES / "exam.toml", out="out", engine=engine)
    text = read_pdf_text("out/students/A.pdf").lower()
    assert all(
        words in text for words in ("departmentofstatistics", "akiteclub", "unitsoftheslope")
    )


@pytest.mark.parametrize(
    ("old", "new", "expected_message"),
    [
        (
            '"side**2"',
            '"sid**2"',
            'line 6: there is no given or formula "sid". Did you mean "side"?',
        ),
        ('"side**2"', '"__import__(side)"', 'line 6: there is no function "__import__"'),
        ('"side**2"', '"side side"', "line 6: the formula"),
        ('"side**2"', '"area + 1"', "line 6: the formulas go in a circle"),
        ('"side**2"', '"9**9**9"', "a power in it is too large"),
        ('"4 * side"', '"4 * sides"', "line 6"),
        ("range", "rnage", 'line 4: there is no key "rnage"'),
        ("[3, 9]", "[9, 3]", "line 4: range must run from low to high"),
        ("{{side}}", "{{sied}}", 'line 2: there is no placeholder "sied"'),
        ("{{side}}", "{{side.real}}", "line 2: there is no placeholder"),
        ("{{side}}", r"$\\input{x}$", "line 2: there is no supported maths command"),
        ('id = "area"', 'id = "arae"', 'line 7: there is no part or quantity "arae"'),
        ("[givens]", 'conditions = ["side > 20"]\n[givens]', "side > 20 (own.toml, line 3)"),
    ],
)
def test_build_reports_cause_of_invalid_problem_file(capsys, old, new, expected_message):
    write_file("own.toml", SMALL.replace(old, new))
    message = capture_cli_error(capsys, "build", write_exam("own.toml"))
    assert "own" in message and expected_message in message


@pytest.mark.parametrize(
    ("old", "new", "expected_message"),
    [
        ("study.draw()", "study.drw()", "line 8: AttributeError"),
        ("study.draw()", "study.draw(", "line 8: SyntaxError"),
        ("{{line}}", "{{lien}}", "line 17"),
    ],
)
def test_python_problem_error_includes_file_and_line(capsys, old, new, expected_message):
    write_file("own.py", (EXAMPLES / "break_even.py").read_text().replace(old, new))
    assert f"own.py, {expected_message}" in capture_cli_error(capsys, "build", write_exam("own.py"))


def test_scenario_error_includes_file_and_line(capsys):
    write_file(
        "own.toml", (EXAMPLES / "scenarios.toml").read_text().replace("[30, 60]", "[60, 30]")
    )
    message = capture_cli_error(capsys, "build", write_exam("least-squares", scenarios="own.toml"))
    assert "own.toml, line 7: range must run from low to high" in message


def test_check_passes_valid_exam_with_any_worker_count(capsys):
    shutil.copy(EXAMPLES / "break_even.py", ".")
    exam = write_exam(*CORE_REGRESSION_TYPES, "break_even.py")
    report = probgen.check(exam, seeds=70, workers=2)
    assert report.passed and report == probgen.check(exam, seeds=70, workers=1)
    assert main(["check", str(exam), "--seeds", "5"]) == 0
    assert "slope" in (printed := capsys.readouterr().out) and "median" in printed


def test_check_reports_duplicates_and_indistinguishable_mistakes(capsys):
    write_file("own.toml", SMALL.replace('"4 * side"', '"side * side"').replace("3, 9", "3, 12"))
    assert main(["check", str(write_exam("own.toml")), "--seeds", "60", "--json"]) == 0
    (report,) = json.loads(capsys.readouterr().out)["problems"]
    assert report["repeats"] == 50
    assert len(report["inseparable"]["area: gave the perimeter"]) == 60
    assert report["spreads"]["area"].startswith("9 to 144")


def test_check_reports_version_that_fails_to_build(capsys):
    write_file(
        "own.toml",
        SMALL.replace("[3, 9]", "[1, 900]").replace(
            "[givens]", 'conditions = ["side == 7"]\n[givens]'
        ),
    )
    exam = write_exam("own.toml")
    assert main(["check", str(exam), "--seeds", "6", "--json"]) == 1
    failure = json.loads(capsys.readouterr().out)["problems"][0]["failures"][0]
    assert "side == 7" in failure["cause"]
    assert "side == 7" in capture_cli_error(
        capsys, "build", exam, "--versions", ord(failure["version"]) - 64
    )


def test_check_reports_step_that_does_not_recompute(monkeypatch):
    monkeypatch.setattr(
        "probgen.engine.solutions.worked_steps.WorkedSolutionBuilder._adjust_input_decimal_places",
        lambda *_: True,
    )
    report = probgen.check(write_exam("slope-test"), seeds=20, workers=1)
    assert "the line for" in report.problems[0].failures[0].cause


def test_build_writes_same_record_after_worker_crash():
    # The parent sleeps until a worker has run a task.
    dying = """if multiprocessing.parent_process():
        open("lost", "w"), os._exit(1)
    time.sleep(0 if os.path.exists("lost") or os.path.exists("alone") else 0.1)
    study.draw()"""
    source = (EXAMPLES / "break_even.py").read_text().replace("study.draw()", dying)
    write_file("own.py", f"import multiprocessing, os, time\n{source}")
    exam = write_exam("own.py", versions=300)
    for workers, flag in ((1, write_file("alone", "")), (2, None)):
        options = ("--format", "json", "--out", workers, "--workers", workers)
        assert run_cli_subprocess("build", exam, *options).returncode == 0
        if flag:
            flag.unlink()
    assert Path("lost").exists()
    assert read_record_json("1") == read_record_json("2")
