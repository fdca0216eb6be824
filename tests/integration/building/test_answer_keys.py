"""Tests of accepted ranges, answer key wording, formula sheets and statistical tables."""

import re
import shutil
from decimal import Decimal
from pathlib import Path

import pytest
from scipy import stats
from support import invariants
from support.helpers import (
    REPOSITORY_DIRECTORY,
    build_versions,
    extract_text,
    find_nodes,
    generate_instances,
    get_parts_by_id,
    is_accepted,
    read_pdf_text,
    read_record_json,
    skip_unless_installed,
    write_exam,
    write_file,
)
from support.variations import NOTATIONS, get_catalogue, list_option_variations

import probgen

NORMAL_TAIL = """title = "A tail"
text = "Scores have mean 500 and standard deviation {{sd}}."
[givens]
sd = { range = [60, 140] }
cut = { range = [505, 640] }
[formulas]
z = "(cut - 500) / sd"
share = { formula = "z_tail(z)", places = 4 }
[[part]]
id = "share"
prompt = "What share of scores is above {{cut}}?"
"""


def build_appendix(*problems, **settings):
    build_versions(*problems, versions=1, formula_sheet=True, tables=True, **settings)
    sections = read_record_json("json")["exam"]["appendix"]
    return {section["title"]: section for section in sections}


def test_accepted_range_includes_table_lookup_with_z_to_two_decimals():
    write_file("own.toml", NORMAL_TAIL)
    for problem in generate_instances({"type": "own.toml"}, 60):
        invariants.assert_accepts_valid_rounding(problem)
        z = (float(problem["givens"]["cut"]) - 500) / float(problem["givens"]["sd"])
        assert is_accepted(problem["parts"][0], stats.norm.sf(round(z + 1e-9, 2)))


def test_accepted_range_includes_both_adjacent_table_rows_when_upper_is_nearer():
    (problem,) = generate_instances({"type": "slope-test", "n": 39})
    for row in (30, 37, 40):
        assert is_accepted(get_parts_by_id(problem)["t_critical"], stats.t.isf(0.025, row))


@pytest.mark.parametrize(
    ("old", "new"), [("4 * side", "4 * sid"), ('"side * side"', '"sid * side"')]
)
def test_check_fails_on_always_undefined_formula(old, new):
    source = """from probgen.authoring import Mistake, Options, Step, problem_type

@problem_type("Area")
def area(q, options: Options, library):
    q.given(side=int(q.rng.randint(5, 40)))
    perimeter = Mistake("4 * side", "gave the perimeter")
    q.formulas(Step("area = side**2", perimeter, also=["side * side"]))
    q.number("area", "A square has side {{side}}. Find its area.")
"""
    write_file("own.py", source)
    assert probgen.check(write_exam("own.py"), seeds=5).passed
    write_file("typo.py", source.replace(old, new))
    (report,) = probgen.check(write_exam("typo.py"), seeds=5).problems
    assert "never has a value" in report.failures[0].cause and "sid" in report.failures[0].cause


@pytest.mark.parametrize(
    "problem",
    [
        {"type": "correlation", "n": 4, "alpha": 0.01, "ask": ["t", "decision"]},
        {"type": "slope-test", "n": 5, "alpha": 0.001},
    ],
)
def test_problem_with_extreme_n_and_alpha_matches_oracle(problem):
    for version in generate_instances(problem, 4):
        invariants.assert_matches_oracle(version)


@pytest.mark.parametrize("notation", NOTATIONS)
def test_formula_sheet_lists_each_formula_once_in_symbols(notation):
    problems = [entry.id for entry in get_catalogue().types]
    lines = [
        node["tex"]
        for node in find_nodes(build_appendix(*problems, notation=notation)["Formulas"], "math")
    ]
    lefts = [line.removeprefix(r"\displaystyle ").partition(" = ") for line in lines]
    assert not any(left == right.replace("^{2}", "^2") for left, _, right in lefts)
    assert not re.search(r"\\text\{(sum|[a-z]+ [a-z]\d)", "".join(lines))
    assert (
        sum(
            bool(re.search(r"(MSE|MS\}_\{\\mathrm\{res|residual MS)\W*$", left))
            for left, _, _ in lefts
        )
        == 1
    )
    assert sum("interval" in line for line in lines) == 3


def test_formula_sheet_omits_df_formula_if_another_problem_asks_df():
    def has_df_formula(*others):
        mean = {"type": "one-mean", "ask": ["p"]}
        probgen.build(write_exam(mean, *others, formula_sheet=True), out="out", formats=["json"])
        return "= n - 1" in str(read_record_json("out")["exam"]["appendix"])

    assert has_df_formula()
    assert not has_df_formula({"type": "chi-square-fit", "ask": ["df"]})


def test_appendix_includes_formulas_and_tables_of_custom_problems():
    for name in ("t-test", "chi-square"):
        text = (REPOSITORY_DIRECTORY / f"tests/problems/{name}.toml").read_text("utf-8")
        write_file(f"{name}.toml", re.sub(r"\bdf\b", "freedom", text))
    write_file("own.toml", NORMAL_TAIL)
    sections = build_appendix("t-test.toml", "chi-square.toml", "own.toml")
    assert r"\frac{s}{\sqrt{n}}" in extract_text(sections["Formulas"])
    tables = list(find_nodes(sections["Tables"], "table"))
    titles = " ".join(table.get("title", "") for table in tables)
    assert all(name in titles for name in ("Critical t", "Critical chi-square", "standard normal"))
    chi_square = next(table for table in tables if "chi-square" in table.get("title", ""))
    for df, *cells in (list(map(extract_text, row)) for row in chi_square["rows"]):
        areas = map(float, map(extract_text, chi_square["header"][1:]))
        assert cells == [f"{stats.chi2.isf(area, int(df)):.3f}" for area in areas]
    for z, *cells in (list(map(extract_text, row)) for row in tables[-1]["rows"]):
        assert cells == [f"{stats.norm.sf(float(z) + step / 100):.4f}" for step in range(10)]


def test_key_prints_absolute_value_in_probability_without_braces():
    shutil.copy(REPOSITORY_DIRECTORY / "tests/problems/t-test.toml", ".")
    probgen.build(write_exam("t-test.toml", versions=1), out="out")
    assert not {*"{}"} & {*read_pdf_text("out/teacher/keys/A.pdf")}


@skip_unless_installed("lualatex")
def test_latex_title_supports_mixed_scripts():
    exam = write_exam("least-squares", title="מבחן 回归测验", versions=1)
    probgen.build(exam, out="out", engine="latex")
    text = read_pdf_text("out/students/A.pdf")
    assert "回归测验" in text and "ח" in text


def test_a_level_notation_changes_built_in_wording_but_not_user_text():
    write_file("hills.csv", "Slope,Time\n1,3\n2,4\n3,8\n4,7\n5,12\n")
    write_file(
        "own.toml", '[q]\ntopic = "fit"\nkind = "short"\nquestion = "My slope?"\nanswer = "Up."'
    )
    custom_problems = [
        {"type": "least-squares", "id": "hills", "data": "hills.csv"},
        {"type": "concepts", "id": "mine", "items": ["q"]},
    ]
    built_in_problems = [list_option_variations(entry.id)[-1] for entry in get_catalogue().types]
    exam = write_exam(
        *built_in_problems,
        *custom_problems,
        notation="a-level",
        concepts="own.toml",
        formula_sheet=True,
    )
    probgen.build(exam, out="out", formats=["html"])
    *problems, hills, recorded_problems = read_record_json("out")["versions"][0]["problems"]

    def extract_problem_text(problem):
        shown = [[p["task"], p["solution"], p["mistakes"]] for p in problem["parts"]]
        return extract_text([[problem["title"]], problem["intro"], shown])

    assert not re.findall(
        r"(?i).*\b(?:slopes?|two-sided)\b.*", "\n".join(map(extract_problem_text, problems))
    )
    assert "value of Slope" in extract_problem_text(hills) and "My slope?" in extract_problem_text(
        recorded_problems
    )
    page = Path("out/students/A.html").read_text("utf-8")
    assert " marks</small>" in page and " points</small>" not in page


def test_generator_avoids_values_for_which_wrong_formula_is_accepted():
    problem = {"type": "summary-line", "scenario": "sleep-and-reaction"}
    for version in generate_instances(problem, 16, notation="ap"):
        assert Decimal(version["givens"]["sx"]) != abs(Decimal(version["givens"]["r"]))
    for version in generate_instances({"type": "unusual-points", "kind": "outlier"}, 16):
        assert float(get_parts_by_id(version)["leverage"]["accept"][0]) > 1 / 12 + 0.001
