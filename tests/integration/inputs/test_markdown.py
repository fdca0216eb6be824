"""Tests of the rendering and validation of Markdown in user-defined text."""

import zipfile
from pathlib import Path

import pypdfium2
import pytest
from support.helpers import (
    ENGINES,
    capture_cli_error,
    generate_instances,
    read_pdf_text,
    write_exam,
    write_file,
)

import probgen
from probgen.engine.content import interpolation
from probgen.model.document import Listing, Styled

URL = "https://example.org/~stat/_unit_2_/a*b*c?x=1&y=%202#top"
CODE = ("fit <- lm(df$y ~ df$x)  # 2*3*4", "", '    print("a|b", **c, \\d)')
OPENING = "Run `df$a_b$c` from [the notes]({}).\n\n```r\n{}\n```".format(URL, "\n".join(CODE))
QUESTION = {
    "type": "question",
    "opening": OPENING,
    "parts": {"output": {"prompt": "Run this.\n```\nsum(1:3)\n```", "answer": 6}},
}


def test_render_blocks_uses_ascii_minus_in_code_and_links():
    source = "[a](https://example.org/?z={{z}})\n\n```\npnorm({{z}})\n```"
    link, code = interpolation.render_blocks(source, lambda _: ("−1.5",), {})
    assert Styled("https://example.org/?z=-1.5", "link") in link.text
    assert code == Listing(("pnorm(-1.5)",))


def test_build_renders_list_in_prompt_as_bullets():
    parts = {"pick": {"prompt": "Choose:\n- a\n- b", "answer": "a"}}
    (part,) = generate_instances({"type": "question", "parts": parts})[0]["parts"]
    assert part["task"]["exhibit"] == [{"is": "bullets", "items": [["a"], ["b"]]}]


def test_build_rejects_code_block_in_option(capsys):
    options = [{"text": "```\na\n```", "right": True}, {"text": "b"}]
    question = {"type": "question", "parts": {"pick": {"prompt": "Which?", "options": options}}}
    assert "a code block can stand in" in capture_cli_error(capsys, "build", write_exam(question))


@pytest.mark.parametrize("engine", ENGINES)
def test_pdf_prints_code_and_links_verbatim(engine):
    probgen.build(write_exam(QUESTION), out="out", engine=engine)
    text = read_pdf_text("out/students/A.pdf").replace("˜", "~")
    for expected in (*CODE, "df$a_b$c", f"the notes ({URL})", "sum(1:3)"):
        assert "".join(expected.split()) in text
    assert "`" not in text


def test_build_exports_code_and_links_to_html_word_and_lms():
    exam = write_exam(QUESTION, lms_only=True)
    probgen.build(exam, out="out", formats=["html", "docx", "moodle", "canvas"])
    page = Path("out/students/A.html").read_text("utf-8")
    assert f'<a href="{URL.replace("&", "&amp;")}"' in page
    assert "<pre>fit &lt;- lm(df$y ~ df$x)  # 2*3*4\n\n    print(" in page
    with zipfile.ZipFile("out/students/A.docx") as document:
        assert URL.replace("&", "&amp;") in document.read("word/_rels/document.xml.rels").decode()
        assert "fit &lt;- lm(df$y ~ df$x)  # 2*3*4" in document.read("word/document.xml").decode()
    with zipfile.ZipFile(next(Path("out").rglob("*.zip"))) as package:
        canvas = b"".join(map(package.read, package.namelist())).decode()
    for bank in (canvas, next(Path("out").rglob("*.xml")).read_text("utf-8")):
        assert "pre>sum(1:3)" in bank.replace("&gt;", ">")
        assert 'a href="https://example.org/~stat/_unit_2_/' in bank


def test_pdf_prints_link_with_custom_blocks_template():
    source = (Path(probgen.__file__).parent.parent / "templates/typst/blocks.typ").read_text()
    write_file("mine/typst/blocks.typ", source)
    probgen.build(write_exam(QUESTION, templates="mine"), out="out")
    assert URL in read_pdf_text("out/students/A.pdf")


@pytest.mark.parametrize("engine", ENGINES)
def test_pdf_indents_bullets_under_numbered_item(engine):
    parts = {"why": {"prompt": "Why?", "answer": "Because."}}
    problem = {"type": "question", "opening": "- outer\n\n1. first\n   - inner", "parts": parts}
    probgen.build(write_exam(problem, versions=1), out="out", engine=engine)
    with pypdfium2.PdfDocument(next(Path("out/students").rglob("*.pdf"))) as pdf:
        page = pdf[0].get_textpage()
        outer_left, inner_left = (
            page.get_charbox(page.search(word).get_next()[0])[0] for word in ("outer", "inner")
        )
    assert inner_left - outer_left == pytest.approx(14, abs=1)  # 5 mm, in points
