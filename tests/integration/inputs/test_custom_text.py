"""Tests of user-defined text, parts, questions, tables and images."""

import base64
import zipfile
from pathlib import Path

import pypdfium2
import pytest
from PIL import Image
from scipy import stats
from support.helpers import (
    ENGINES,
    MARKUP,
    capture_cli_error,
    extract_text,
    find_nodes,
    generate_instances,
    get_correct_option,
    get_parts_by_id,
    read_pdf_text,
    read_record_json,
    write_exam,
    write_file,
)

import probgen

LINE = {"type": "least-squares", "scenario": "bookstore-staff"}
OPENING = """Look at these.

![Two bars](bars.png)

| Shop | Sales $x$ |
|:--|--:|
| North & co | 12.5 |
"""
ILLUSTRATED = {
    "type": "question",
    "opening": OPENING,
    "parts": {"twice": {"prompt": "Double the sales.", "answer": 25}},
}
SCENARIO_PROBLEM_FILE = """
title = "Wear"
text = "{{person.name}} tests {{thing}}. {{person.they}} has {{n}} of them."
table = { x = "Age", y = "Wear" }
sample = { n = 6 }
[words]
thing = ["tyres", "brakes", "belts"]
person = [{ name = "Ana", they = "She" }, { name = "Bo", they = "He" }]
[formulas]
rise = "10 * slope"
[[plot]]
x = "x"
y = "y"
line = ["intercept", "slope"]
[[part]]
id = "rise"
prompt = "Find the rise over ten units."
"""


def fit_regression(problem):
    return stats.linregress(*([*map(float, problem["givens"][name])] for name in "xy"))


def test_build_applies_opening_and_part_overrides():
    edits = {
        "prediction": {"prompt": "And with {{at}} staff?", "points": 4, "room": 6},
        "gain": {"prompt": "And three more?", "formula": "3 * slope", "after": "slope"},
    }
    problem = LINE | {"opening": "We saw {{n}} shops.", "at": 14, "parts": edits}
    for version in generate_instances(problem | {"ask": ["slope", "intercept"]}, 4):
        parts, fit = get_parts_by_id(version), fit_regression(version)
        assert list(parts) == ["slope", "gain", "intercept", "prediction"]
        assert extract_text(version["intro"][0]) == f"We saw {len(version['givens']['x'])} shops."
        prediction = parts["prediction"]
        assert extract_text(prediction["task"]["prompt"]) == "And with 14 staff?"
        assert (prediction["points"], prediction["task"]["room"]) == (4, 6)
        assert float(prediction["answer"]) == pytest.approx(
            fit.intercept + 14 * fit.slope, abs=0.006
        )
        assert float(parts["gain"]["answer"]) == pytest.approx(3 * fit.slope, abs=0.006)


def test_build_prints_givens_omitted_from_custom_opening():
    (problem,) = generate_instances(
        {"type": "slope-test", "scenario": "office-rent", "opening": "Test the slope."}
    )
    text = extract_text(problem["intro"]).replace("−", "-").replace("{,}", "")
    assert text.startswith("Test the slope.")
    assert all(problem["givens"][name].lstrip("-") in text for name in ("n", "slope", "sxx"))


@pytest.mark.parametrize(
    ("changes", "expected_message"),
    [
        ({"parts": {"prediction": {"prompt": "Predict."}}}, "must give {{at|x.amount}}"),
        ({"parts": {"slop": {"points": 2}}}, 'Did you mean "slope"?'),
        ({"parts": {"slope": {"formula": "2"}}}, "Give your own part another"),
        ({"parts": {"mine": {"prompt": "?", "formula": "2 * slop"}}}, 'Did you mean "slope"?'),
        ({"parts": {"mine": {"prompt": "?", "answer": 1, "after": "z"}}}, "part before it"),
        ({"opening": "It is {{slope}}."}, "which it also asks for"),
        ({"opening": "{{nothing}}"}, '"nothing"'),
        (
            {"at": 14, "parts": {"prediction": {"prompt": "And for 10?"}}},
            "than 14, which the key uses for at",
        ),
        (
            {"type": "slope-test", "parts": {"decision": {"prompt": "At 1%?"}}},
            "than 0.05, which the key uses for alpha",
        ),
        ({"type": "intervals", "opening": "Find 90% intervals."}, "than 0.95, which"),
        ({"points": 10, "parts": {"slope": {"points": 12}}}, "does not agree"),
        ({"type": "summary-line", "parts": {"z": {"prompt": "?", "formula": "s"}}}, "s cannot be"),
        ({"opening": "Let $a \ne 0$."}, "single quotes"),
        ({"opening": "Find $2\times 3$."}, "single quotes"),
        ({"opening": "| a | b |\n|-|-|\n| 1 | 2 | 3 |"}, "more cells"),
        ({"at": -3}, "Predict elsewhere"),
        ({"opening": "![x](gone.png)"}, "no such file"),
        ({"opening": "![x](exam.toml)"}, "not a picture"),
        ({"opening": "![x](https://example.org/a.png)"}, "not fetched"),
    ],
)
def test_build_reports_cause_of_invalid_override(capsys, changes, expected_message):
    assert expected_message in capture_cli_error(capsys, "build", write_exam(LINE | changes))


def test_build_rejects_custom_opening_without_scenario(capsys):
    exam = write_exam({"type": "least-squares", "opening": "A farmer has {{n}} fields."})
    assert "Set the scenario" in capture_cli_error(capsys, "build", exam)


def test_build_prints_alpha_omitted_from_custom_opening():
    edits = {"opening": "Test it.", "ask": ["t_critical"], "alpha": 0.01}
    assert "1% significance" in extract_text(
        generate_instances(LINE | {"type": "slope-test"} | edits)[0]["intro"]
    )


def test_build_distributes_points_remaining_after_explicit_part_points():
    edits = {"ask": ["slope", "intercept"], "points": 10, "parts": {"intercept": {"points": 8}}}
    assert [part["points"] for part in generate_instances(LINE | edits)[0]["parts"]] == [2, 8]


def test_build_includes_custom_part_in_practice_and_moodle_records():
    parts = {"thrice": {"prompt": "And thrice that?", "formula": "3 * slope"}}
    exam = write_exam(LINE | {"ask": ["slope"], "parts": parts}, practice=True)
    probgen.build(exam, out="out", formats=["html", "moodle"])
    for name in ("practice-record.json", "moodle-record.json"):
        assert "thrice" in get_parts_by_id(
            read_record_json("out", name)["versions"][0]["problems"][0]
        )


def test_markdown_preserves_literal_asterisks_pipes_and_dollar_signs():
    opening = (
        "Find 5*3*2.\n\n1. one\n1. two\n\n| $P(A|B)$ | $|x|$ | Cost |\n|-|-|-|\n| $5 | $6 | 7 |"
    )
    (problem,) = generate_instances(ILLUSTRATED | {"opening": opening})
    assert extract_text(problem["intro"]).split("\n") == [
        *("Find 5*3*2.", "1. one", "2. two", "$P(A|B)$", "$|x|$", "Cost", "$5", "$6", "7"),
    ]


def test_build_does_not_shuffle_options_that_reference_other_options():
    options = [{"text": "Mean"}, {"text": "Mode"}, {"text": "Both A and B", "right": True}]
    question = {"type": "question", "parts": {"which": {"prompt": "Which?", "options": options}}}
    assert {problem["parts"][0]["answer"] for problem in generate_instances(question, 6)} == {"C"}


def test_fixed_question_supports_number_choice_and_written_parts():
    options = [{"text": "Mean"}, {"text": "Median", "right": True}, {"text": "Range"}]
    parts = {
        "half": {"prompt": "Halve 5.", "answer": 2.5},
        "robust": {"prompt": "Which resists outliers?", "options": options},
        "why": {"prompt": "Why?", "answer": "It goes by rank.", "marking": ["Rank", "Not size"]},
    }
    for problem in generate_instances({"type": "question", "parts": parts}, 3):
        half, robust, why = problem["parts"]
        assert (half["answer"], half["accept"]) == ("2.5", ["2.5", "2.5"])
        assert get_correct_option(robust) == "Median"
        assert (why["answer"], why["points"]) == ("It goes by rank.", 2)


def list_image_sizes(path):
    with pypdfium2.PdfDocument(path) as pdf:
        kind = [pypdfium2.raw.FPDF_PAGEOBJ_IMAGE]
        return [image.get_px_size() for page in pdf for image in page.get_objects(kind)]


@pytest.mark.parametrize("engine", ENGINES)
def test_build_and_reprint_render_images_and_tables_in_pdf(engine):
    Image.new("RGBA", (300, 120), (0, 0, 200, 90)).save("bars.png")
    probgen.build(write_exam(ILLUSTRATED), out="out", engine=engine)
    Path("bars.png").unlink()
    probgen.reprint("out", out="again")
    for path in ("out/students/A.pdf", "out/teacher/keys/A.pdf", "again/students/A.pdf"):
        assert list_image_sizes(path) == [(300, 120)]
        assert "North&co12.5" in read_pdf_text(path) and not {"|", "!"} & set(read_pdf_text(path))


def test_build_exports_images_and_tables_to_word_html_and_lms():
    Image.new("RGB", (300, 120), "navy").save("bars.png")
    exam = write_exam(ILLUSTRATED, lms_only=True)
    probgen.build(exam, out="out", formats=["docx", "html", "moodle", "canvas", "pdf"])
    (picture,) = read_record_json("out")["exam"]["design"].values()
    content = base64.b64decode(picture)
    (bank,), (quiz,) = Path("out").rglob("*.xml"), Path("out").rglob("*.zip")
    for page in (Path("out/students/A.html"), bank):
        text = page.read_text("utf-8")
        assert picture in "".join(text.split()) and "Two bars" in text and "/table" in text
    for package, table in ((Path("out/students/A.docx"), b"<w:tbl>"), (quiz, b"table")):
        with zipfile.ZipFile(package) as archive:
            files = [archive.read(name) for name in archive.namelist()]
        assert content in files and any(
            table in exported_file and b"North" in exported_file for exported_file in files
        )
    assert content in [path.read_bytes() for path in Path("out/teacher/latex").glob("*.png")]


def test_sheet_code_changes_with_image_content():
    def build_sheet_code(colour):
        Image.new("RGB", (30, 12), colour).save("bars.png")
        probgen.build(write_exam(ILLUSTRATED), out="out", formats=["json"])
        return read_record_json("out")["versions"][0]["code"]

    assert build_sheet_code("red") == build_sheet_code("red") != build_sheet_code("blue")


@pytest.mark.parametrize("engine", ENGINES)
def test_build_escapes_markup_in_table_cell_and_alt_text(engine):
    Image.new("RGB", (30, 12)).save("my fig#1%.png")
    cell = "".join(
        "\\" + character if character in "\\<$*`[]_" else character for character in MARKUP
    )
    opening = f"![{cell}](<my fig#1%.png>)\n\n| Heading |\n|--|\n| {cell} |"
    probgen.build(write_exam(ILLUSTRATED | {"opening": opening}), out="out", engine=engine)
    assert r"\input{x}#let$x$%" in read_pdf_text("out/students/A.pdf")
    assert list_image_sizes("out/students/A.pdf") == [(30, 12)]


def test_problem_file_supports_random_words_plot_and_sample():
    write_file("wear.toml", SCENARIO_PROBLEM_FILE)
    versions = generate_instances("wear.toml", 6)
    texts = [extract_text(version["intro"][0]) for version in versions]
    assert {text.split()[2] for text in texts} == {"tyres.", "brakes.", "belts."}
    assert {(text.split()[0], text.split()[3]) for text in texts} == {("Ana", "She"), ("Bo", "He")}
    for problem in versions:
        (figure,) = find_nodes(problem["intro"], "figure")
        assert any(len(mark.get("points", ())) == 6 for mark in figure["marks"])
        answer = float(problem["parts"][0]["answer"])
        assert answer == pytest.approx(10 * fit_regression(problem).slope, abs=0.006)
