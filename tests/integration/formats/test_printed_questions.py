"""Tests of question lists and the select-all, short-text and matching kinds in PDF and Word."""

import csv
import json
from importlib.resources import files

import pytest
from pypdfium2 import PdfDocument
from support import printed_questions as samples
from support.helpers import skip_unless_installed

from probgen.errors import ProbgenError
from probgen.inputs.banks.images import BankImages

PROBLEM = """
[[problem]]
type = "question"
[problem.parts.pairs]
prompt = "Match the plots."
pairs = [["Histogram", "One number"], ["Scatterplot", "Two numbers"]]
[problem.parts.word]
prompt = "Name the most frequent value."
accept = ["mode", "modal value"]
"""


def build_exam(directory, **options):
    images = BankImages()
    questions = samples.list_questions_of_each_kind() + samples.list_untidy_questions(images)
    return samples.build_bank_exam(
        directory, questions, "versions = 2", PROBLEM, images, workers=1, **options
    )


def read_parts(output_directory):
    record = json.loads((output_directory / "teacher/record.json").read_text("utf-8"))
    problems = record["versions"][0]["problems"]
    return [part for problem in problems for part in problem["parts"]]


def read_pages(path):
    with PdfDocument(path) as document:
        return [" ".join(page.get_textpage().get_text_range().split()) for page in document]


@pytest.fixture(scope="module")
def output_directory(tmp_path_factory):
    return build_exam(tmp_path_factory.mktemp("bank"))


def test_each_option_of_each_row_has_a_box_beside_its_letter(output_directory):
    with PdfDocument(output_directory / "students/A.pdf") as document:
        for part in read_parts(output_directory):
            options, premises = (part["task"].get(key, ()) for key in ("options", "premises"))
            assert len(part["boxes"]) == max(len(options), 1) * max(len(premises), 1)
            for letter, box in zip("ABCDEFGHIJKL"[: len(options)], part["boxes"], strict=False):
                page_number, left, top, size, _ = box
                page = document[page_number - 1]
                top = page.get_height() - top
                # A matching table has its letters above the first row of bubbles.
                bounds = (
                    (left, top, left + size, top + 18)
                    if premises
                    else (left + size, top - size, left + 2 * size, top)
                )
                assert page.get_textpage().get_text_bounded(*bounds).strip() == letter


def test_sheets_have_equal_page_counts_and_no_answers(output_directory):
    first, second = (read_pages(output_directory / f"students/{name}.pdf") for name in "AB")
    assert len(first) == len(second)
    assert first[-1].count(f"Page {len(first)} of {len(first)}") == 1
    text = " ".join(first)
    assert text.count("Selecting everything earns nothing") == 1
    assert not any(secret in text for secret in ("Q2", "modal", "1.25", "resistant summary"))


def test_keys_give_spellings_partial_credit_and_feedback(output_directory):
    key = " ".join(read_pages(output_directory / "teacher/keys/A.pdf"))
    for expected in ("median (or Q2)", "modal value", "50% credit", "One large value pulls it up"):
        assert expected in key
    grading_keys = read_pages(output_directory / "teacher/marking.pdf")
    assert len(grading_keys) == 2
    assert "50% credit: middle" in grading_keys[0]


def test_answer_table_has_every_answer_but_the_essay(output_directory):
    with (output_directory / "teacher/answers.csv").open(encoding="utf-8-sig") as file:
        row = next(csv.DictReader(file))
    for part in read_parts(output_directory):
        is_essay = part["kind"] == "text" and "spellings" not in part
        assert row.get(part["label"], "") == ("" if is_essay else part["answer"])


@skip_unless_installed("pdflatex")
def test_latex_boxes_equal_typst_boxes(output_directory, tmp_path):
    latex_parts = read_parts(build_exam(tmp_path, engine="latex"))
    for part, latex_part in zip(read_parts(output_directory), latex_parts, strict=True):
        for box, latex_box in zip(part["boxes"], latex_part["boxes"], strict=True):
            assert latex_box == pytest.approx(box, abs=0.5)


def test_copy_of_sheet_template_with_wider_font_keeps_text_off_the_bubbles(tmp_path):
    (tmp_path / "mine/typst").mkdir(parents=True)
    sheet = (files("probgen.templates") / "typst/sheet.typ").read_text("utf-8")
    preamble = '<% block preamble %>#set text(font: "DejaVu Sans Mono")<% endblock %>'
    (tmp_path / "mine/typst/sheet.typ").write_text(sheet + preamble, "utf-8")
    questions = samples.list_plain_questions(3)
    output_directory = samples.build_bank_exam(tmp_path, questions, 'templates = "mine"')
    bubbles = [box for part in read_parts(output_directory) for box in part["boxes"]]
    assert len(bubbles) == 12
    with PdfDocument(output_directory / "students/A.pdf") as document:
        text_page, height = document[0].get_textpage(), document[0].get_height()
        for _, left, top, size, _ in bubbles:
            bounds = left, height - top - size + 2, left + size, height - top - 2
            assert not text_page.get_text_bounded(*bounds).strip()


def test_word_sheet_has_controls_and_key_has_answers(tmp_path):
    docx = pytest.importorskip("docx")
    questions = samples.list_questions_of_each_kind()
    settings = "shuffle_questions = false"
    output_directory = samples.build_bank_exam(tmp_path, questions, "", settings, formats=["docx"])
    sheet = docx.Document(output_directory / "students/A.docx")
    numbers = [p.text.split("\t")[0] for p in sheet.paragraphs if p.style.name == "Question"]
    assert numbers == list("12345678")
    assert "".join(sheet.element.xpath("//w:t/text()")).count("☐") == 7
    (table,) = (table for table in sheet.tables if table.style.name == "Matching")
    assert [[cell.text for cell in row.cells[1:]] for row in table.rows] == [list("ABC")] * 3
    assert "Q2" not in sheet.element.xml
    key = docx.Document(output_directory / "teacher/keys/A.docx")
    assert "median (or Q2)" in "".join(key.element.xpath("//w:t/text()"))


def test_word_template_without_questions_is_refused(tmp_path):
    pytest.importorskip("docx")
    (tmp_path / "mine/html").mkdir(parents=True)
    (tmp_path / "mine/html/word.html").write_text("<h1><<exam.title>></h1>")
    questions = samples.list_plain_questions(1)
    with pytest.raises(ProbgenError, match=r"word\.html.*cannot print a question bank"):
        samples.build_bank_exam(tmp_path, questions, 'templates = "mine"', formats=["docx"])
