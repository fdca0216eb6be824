"""Tests of the `build` and `reprint` commands: determinism, typesetting and output formats."""

import csv
import json
import os
import re
import subprocess
import zipfile
from contextlib import closing
from io import BytesIO
from pathlib import Path

import pypandoc
import pypdfium2
import pytest
from docx import Document
from support.helpers import (
    CORE_REGRESSION_TYPES,
    ENGINES,
    MARKUP,
    REPOSITORY_DIRECTORY,
    build_versions,
    capture_cli_error,
    read_directory_files,
    read_page_texts,
    read_pdf_text,
    read_record_json,
    run_cli_subprocess,
    skip_unless_installed,
    strip_whitespace,
    write_exam,
    write_file,
)
from support.variations import NOTATIONS, get_catalogue, list_option_variations

import probgen
from probgen.cli import main
from probgen.inputs.exam import content_library
from probgen.writers.word.pandoc import PandocConverter


def get_givens_and_answers(version):
    return {
        p["id"]: (p["givens"], [part["answer"] for part in p["parts"]]) for p in version["problems"]
    }


@pytest.mark.parametrize("engine", ENGINES)
def test_pdfs_contain_numbers_from_record(engine):
    probgen.build(write_exam(*CORE_REGRESSION_TYPES, versions=2), out="out", engine=engine)
    for version in read_record_json("out")["versions"]:
        sheet, key = (
            read_pdf_text(f"out/{directory}/{version['id']}.pdf")
            for directory in ("students", "teacher/keys")
        )
        for problem in version["problems"]:
            assert all(step["shown"] in key for step in problem["steps"])
            assert all(part["label"] in sheet for part in problem["parts"])
            assert all(
                cell in sheet for column in problem.get("data", {}).values() for cell in column
            )
            for part in (part for part in problem["parts"] if part["kind"] == "number"):
                assert all(
                    text in key
                    for text in (part["answer"], *(m["answer"] for m in part["mistakes"]))
                )
                assert part["answer"] in read_pdf_text("out/teacher/answers.pdf")
        for number, page in enumerate(
            map(strip_whitespace, read_page_texts(f"out/students/{version['id']}.pdf")), 1
        ):
            assert f"Version{version['id']}{version['code']}Page{number}of" in page
    for stack, directory in (("sheets", "students"), ("keys", "teacher/keys")):
        first, second = (read_page_texts(f"out/{directory}/{name}.pdf") for name in "AB")
        pages = read_page_texts(f"out/teacher/{stack}.pdf")
        assert pages[len(first) + len(first) % 2 :][: len(second)] == second
    header, *rows = csv.reader(Path("out/teacher/answers.csv").read_text().splitlines())
    slope = next(
        p
        for p in read_record_json("out")["versions"][1]["problems"][0]["parts"]
        if p["id"] == "slope"
    )
    assert rows[1][header.index(slope["label"])] == slope["answer"]


@pytest.mark.parametrize("engine", ENGINES)
def test_student_files_contain_no_answer_or_seed(engine):
    problems = [
        {"type": name, "numbers": "realistic"}
        for name in (*CORE_REGRESSION_TYPES, "intervals", "data-lab")
    ]
    probgen.build(
        write_exam(*problems, seed="hushhush"),
        out="out",
        engine=engine,
        formats=["pdf", "docx", "html"],
    )
    answers = [
        text
        for problem in read_record_json("out")["versions"][0]["problems"]
        for text in (
            *(
                step["shown"]
                for step in problem["steps"]
                if step["name"] not in problem["printed"]
                and not any(step["shown"] in str(g) for g in problem["givens"].values())
            ),
            *(
                strip_whitespace(part["answer"])[:30]
                for part in problem["parts"]
                if part["id"].endswith("meaning")
            ),
        )
        if len(text) > 6
    ]
    assert len(answers) > 20
    with zipfile.ZipFile("out/students/A.docx") as docx:
        word = "".join(
            docx.read(name).decode(errors="ignore")
            for name in docx.namelist()
            if name.endswith("xml")
        )
    texts = [
        read_pdf_text("out/students/A.pdf"),
        word,
        Path("out/teacher/latex/sheets.tex").read_text("utf-8"),
    ]
    texts += [
        content.decode(errors="ignore")
        for name, content in read_directory_files("out/students").items()
        if not name.endswith("docx")
    ]
    for text in map(strip_whitespace, texts):
        assert "hushhush" not in text
        assert not [
            answer for answer in answers if re.search(rf"(?<![\d.]){re.escape(answer)}(?!\d)", text)
        ]
    assert all(
        answer in read_pdf_text("out/teacher/keys/A.pdf")
        for answer in answers
        if answer[0].isdigit()
    )


def test_build_is_deterministic_across_processes_and_worker_counts():
    exam = write_exam(
        *CORE_REGRESSION_TYPES, "concepts", "residual-plots", versions=5, shuffle=True
    )
    probgen.build(exam, out="here", workers=1)
    environment = {
        **os.environ,
        "PYTHONHASHSEED": "7",
        "LC_ALL": "C",
        "PYTHONUTF8": "0",
        "PYTHONCOERCECLOCALE": "0",
    }
    assert (
        run_cli_subprocess(
            "build", exam, "--out", "there", "--workers", 3, env=environment
        ).returncode
        == 0
    )
    for name in (
        "teacher/record.json",
        "students/B.pdf",
        "teacher/keys/C.pdf",
        "teacher/latex/keys.tex",
    ):
        assert Path("here", name).read_bytes() == Path("there", name).read_bytes(), name


def test_random_streams_match_pinned_values():
    problem = build_versions("least-squares", seed="golden")[0]["problems"][0]
    assert (problem["scenario"], problem["data"]) == (
        "free-throws",
        {"x": ["3", "4", "7", "9", "15", "16"], "y": ["43", "61", "52", "64", "70", "76"]},
    )


def test_editing_exam_preserves_numbers_of_unaffected_problems():
    before = build_versions("least-squares", "slope-test", versions=2)
    after = build_versions(
        "anova-table", {"type": "slope-test", "n": 9}, "least-squares", versions=3
    )
    for old, new in zip(before, after, strict=False):
        assert (
            get_givens_and_answers(old)["least-squares"]
            == get_givens_and_answers(new)["least-squares"]
        )
    redrawn = build_versions(
        {"type": "least-squares", "draw": 2}, "slope-test", versions=2, redraw=["B"]
    )
    same = [
        get_givens_and_answers(old)[name] == get_givens_and_answers(new)[name]
        for old, new in zip(before, redrawn, strict=True)
        for name in get_givens_and_answers(old)
    ]
    assert same == [False, True, False, False]


def test_json_format_writes_only_record_with_documented_schema(capsys):
    assert main(["build", str(write_exam("least-squares")), "--format", "json"]) == 0
    assert "output/exam" in capsys.readouterr().out.replace("\\", "/")
    assert list(read_directory_files("output")) == ["output/exam/teacher/record.json"]
    record = read_record_json("output/exam")
    version = record["versions"][0]
    assert (record["format"], version["id"], version["name"]) == (1, "A", None)
    problem = version["problems"][0]
    assert {"id", "type", "scenario", "data", "values", "steps", "parts"} <= problem.keys()
    assert {"id", "label", "kind", "points", "answer", "accept", "mistakes"} <= problem["parts"][
        0
    ].keys()
    assert all(
        re.fullmatch(r"-?\d+(\.\d+)?", quantity["value"]) for quantity in problem["values"].values()
    )


def test_build_reports_progress():
    calls = []
    probgen.build(
        write_exam("anova-table", versions=3),
        formats=["json"],
        progress=lambda *call: calls.append(call),
    )
    assert calls == [(1, 3), (2, 3), (3, 3)]


def _find_page_overflows(path):
    with pypdfium2.PdfDocument(path) as pdf:
        for number, page in enumerate(pdf, 1):
            width, height = page.get_size()
            text = page.get_textpage()
            for left, bottom, right, top in map(text.get_rect, range(text.count_rects())):
                if left < 42 or right > width - 42 or bottom < 20 or top > height - 20:
                    words = text.get_text_bounded(left, bottom, right, top)
                    # A full line's last space hangs in the margin.
                    if not (words.endswith(" ") and width - 42 < right < width - 38):
                        yield number, words


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("notation", NOTATIONS)
def test_every_type_is_typeset_within_page_margins(engine, notation):
    turn = NOTATIONS.index(notation)
    problems = [
        {**problem, "id": f"{entry.id}-{index}"}
        for entry in get_catalogue().types
        for index, problem in enumerate(list_option_variations(entry.id))
        if index % len(NOTATIONS) == turn
    ]
    items = [
        name for name, item in content_library.load_concept_items().items() if not item.design
    ][turn :: len(NOTATIONS)]
    problems.append({"type": "concepts", "items": items})
    settings = [
        {},
        {"paper": "a4", "cover": True},
        {"layout": "compact"},
        {"large_print": True},
        {"paper": "a4"},
    ][turn]
    probgen.build(
        write_exam(*problems, notation=notation, formula_sheet=True, tables=True, **settings),
        out="out",
        engine=engine,
    )
    for name in ("students/A.pdf", "teacher/keys/A.pdf", "teacher/answers.pdf"):
        assert not list(_find_page_overflows(f"out/{name}")), name
    pages = read_page_texts("out/students/A.pdf")
    assert f"Page{len(pages)}of{len(pages)}" in strip_whitespace(pages[-1])
    assert not re.search(
        r"class\(|\\[a-z]+|\{\{", "".join(pages + read_page_texts("out/teacher/keys/A.pdf"))
    )


@pytest.mark.parametrize("engine", ENGINES)
def test_long_solutions_and_instructions_stay_within_page_margins(engine):
    problem_tables = []
    for cycle, name in enumerate(("least-squares", "intervals", "summary-line"), 7):
        rows = (
            f"{1_234_567.89 + i * i * 977.31:.2f},{9_876.543 - i * (i % cycle) * 3.217:.3f}"
            for i in range(40)
        )
        write_file(f"{name}.csv", "Turnover,Margin\n" + "\n".join(rows))
        problem_tables.append({"type": name, "data": f"{name}.csv"})
    problems = [
        *problem_tables,
        {"type": "sums-of-squares", "n": 20, "numbers": "realistic", "ask": ["r"]},
    ]
    exam = write_exam(
        *problems, versions=2, large_print=["B"], instructions=("Read this. " * 40 + "\n") * 6
    )
    probgen.build(exam, out="out", engine=engine)
    for name in ("students/A.pdf", "students/B.pdf", "teacher/keys/A.pdf"):
        assert not list(_find_page_overflows(f"out/{name}")), name
    assert read_pdf_text("out/students/B.pdf").count("Readthis") > 235


def _read_box_positions(path):
    with pypdfium2.PdfDocument(path) as pdf:
        return [
            (number, [round(value) for value in shape.get_bounds()])
            for number, page in enumerate(pdf)
            for shape in page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_PATH])
            if shape.get_bounds()[2] > 555
            and 21 < shape.get_bounds()[3] - shape.get_bounds()[1] < 26
        ]


@pytest.mark.parametrize("engine", ENGINES)
def test_answer_boxes_have_same_position_on_every_sheet(engine):
    write_file(
        "class.txt", "Al Wu\nMaximiliana Wolfeschlegelsteinhausen-Bergerdorff\nBo Li\nCy Ng\n"
    )
    exam = write_exam(*(entry.id for entry in get_catalogue().types), roster="class.txt", spares=1)
    probgen.build(exam, out="out", engine=engine)
    first, *others = map(_read_box_positions, Path("out/students").glob("*.pdf"))
    assert len(first) > 50
    assert others == [first] * 4


def test_shuffle_and_pools_vary_problems_but_not_page_count():
    pooled = [
        {"type": name, "pool": "tests", "points": 12}
        for name in ("slope-test", "anova-table", "intervals")
    ]
    exam = write_exam(
        "least-squares", "summary-line", *pooled, versions=8, shuffle=True, pools={"tests": 2}
    )
    probgen.build(exam, out="out")
    orders = [
        [p["id"] for p in version["problems"]] for version in read_record_json("out")["versions"]
    ]
    assert all(
        len(order) == 4 and {"least-squares", "summary-line"} < set(order) for order in orders
    )
    assert len({order[0] for order in orders}) > 2 and len(set(map(frozenset, orders))) > 1
    assert len({len(read_page_texts(path)) for path in Path("out/students").iterdir()}) == 1


def test_paper_cover_compact_and_large_print_settings_change_layout():
    def build_sheet(**settings):
        probgen.build(write_exam(*CORE_REGRESSION_TYPES, **settings), out="out")
        with pypdfium2.PdfDocument("out/students/A.pdf") as pdf:
            return read_page_texts("out/students/A.pdf"), round(pdf.get_page_size(0)[0])

    usual, width = build_sheet()
    assert (width, build_sheet(paper="A4")[1]) == (612, 595)
    cover = build_sheet(cover=True)[0][0]
    assert "Total" in cover and "1a" not in cover
    assert (
        len(build_sheet(layout="compact")[0])
        < len(usual) - 1
        < len(build_sheet(large_print=["A"])[0]) - 3
    )


def test_sheets_and_keys_are_tagged_for_screen_readers():
    probgen.build(write_exam("least-squares"), out="out")
    for name in ("students/A.pdf", "teacher/keys/A.pdf"):
        with pypdfium2.PdfDocument(f"out/{name}") as pdf:
            assert pdf.is_tagged()
            pdf.save("plain.pdf")
        raw = Path("plain.pdf").read_bytes()
        assert b"pdfuaid:part" in raw
        assert all(
            re.search(rb"/S ?/" + tag + rb"\b", raw)
            for tag in (b"H1", b"H2", b"TH", b"Formula", b"Figure")
        )
        assert b"x bar" in raw and b"Scatterplot of" in raw


@pytest.mark.parametrize("engine", ENGINES)
def test_build_escapes_markup_in_user_text(engine):
    write_file("data.csv", f'"{MARKUP[:22]}",y_$%\n1,2\n2,5\n4,6\n5,9\n')
    write_file("class.txt", 'Name,ID\n"' + MARKUP.replace('"', '""') + '",7\n')
    problem = {"type": "least-squares", "data": "data.csv", "title": MARKUP}
    exam = write_exam(problem, title=MARKUP, course=MARKUP, instructions=MARKUP, roster="class.txt")
    probgen.build(exam, out="out", engine=engine)
    (sheet,) = Path("out/students").iterdir()
    text = read_pdf_text(sheet).replace("ˆ", "^").replace("˜", "~")
    assert text.count(strip_whitespace(MARKUP)) >= 5
    assert strip_whitespace(MARKUP[:22]) + "and" in text


@skip_unless_installed("pdflatex")
def test_generated_latex_compiles_unmodified():
    probgen.build(write_exam(*CORE_REGRESSION_TYPES), out="out")
    for name in ("sheets", "keys"):
        subprocess.run(
            ["pdflatex", "-halt-on-error", "-interaction=batchmode", name],
            cwd="out/teacher/latex",
            check=True,
            capture_output=True,
        )
        assert "Theleast-squaresline" in read_pdf_text(f"out/teacher/latex/{name}.pdf")


def test_convert_to_docx_raises_when_pandoc_fails_or_exits(tmp_path):
    with closing(PandocConverter(pypandoc.get_pandoc_path(), tmp_path)) as pandoc:
        assert (
            "Nguyễn"
            in Document(BytesIO(pandoc.convert_to_docx("<p>Nguyễn</p>"))).paragraphs[0].text
        )
        (result,) = tmp_path.glob("word-*.docx")
        result.unlink()
        result.mkdir()
        with pytest.raises(probgen.ProbgenError, match=f"pandoc failed: .*{result.name}"):
            pandoc.convert_to_docx("<p>a</p>")
        (process,) = pandoc.processes.values()
        process.kill()
        with pytest.raises(probgen.ProbgenError, match="ended early"):
            pandoc.convert_to_docx("<p>b</p>")


def test_word_files_have_native_equations_tables_and_plots():
    probgen.build(write_exam("least-squares", title=MARKUP), out="out", formats=["docx"])
    for name in ("students/A.docx", "teacher/keys/A.docx"):
        with zipfile.ZipFile(f"out/{name}") as docx:
            xml = docx.read("word/document.xml").decode()
            assert any(entry_name.endswith(".png") for entry_name in docx.namelist())
        assert "<m:oMath>" in xml and "<w:tbl>" in xml and 'descr="Scatterplot' in xml
        assert r"\input{x} #let $x$" in xml and r"\bar" not in xml
        assert ("<m:f>" in xml) == ("keys" in name)


@pytest.mark.parametrize("engine", ENGINES)
def test_reprint_requires_only_record(engine):
    write_file(
        "own/typst/page.typ",
        '<% extends "typst/base.typ" %><% block logo %>OUR SCHOOL<% endblock %>',
    )
    write_file(
        "own/latex/page.tex",
        '<% extends "latex/base.tex" %><% block logo %>OUR SCHOOL\\par<% endblock %>',
    )
    exam = write_exam("least-squares", "data-lab", versions=2, templates="own", tables=True)
    probgen.build(exam, out="out", engine=engine)
    Path("own").rename("gone")
    exam.unlink()
    assert main(["reprint", "out/teacher/record.json", "--out", "again"]) == 0
    for name in ("students/B.pdf", "teacher/keys.pdf"):
        assert read_page_texts(f"again/{name}") == read_page_texts(f"out/{name}")
        assert "OURSCHOOL" in read_pdf_text(f"again/{name}")
    for name in ("teacher/record.json", "students/B-data-lab.csv"):
        assert Path("again", name).read_bytes() == Path("out", name).read_bytes()


def test_reprint_reproduces_format_1_record():
    probgen.reprint(REPOSITORY_DIRECTORY / "tests/records/format-1.json", out="again")
    stored = json.loads((REPOSITORY_DIRECTORY / "tests/records/format-1.json").read_bytes())
    key = read_pdf_text("again/teacher/keys.pdf")
    assert "InésIbáñez" in key
    assert all(s["shown"] in key for p in stored["versions"][0]["problems"] for s in p["steps"])

    def copy_without_added_fields(value):
        if isinstance(value, dict):
            added = ("bounds", "right", "option_values", "boxes")
            return {
                key: copy_without_added_fields(child)
                for key, child in value.items()
                if key not in added
            }
        return list(map(copy_without_added_fields, value)) if isinstance(value, list) else value

    assert copy_without_added_fields(read_record_json("again")["versions"]) == stored["versions"]


@pytest.mark.parametrize("engine", ENGINES)
def test_build_embeds_logo_in_sheet_pdf(engine):
    write_file("logo.png", "").write_bytes(
        (REPOSITORY_DIRECTORY / "docs/images/sheet-and-key.png").read_bytes()
    )
    probgen.build(write_exam("anova-table", logo="logo.png"), out="out", engine=engine)
    with pypdfium2.PdfDocument("out/students/A.pdf") as pdf:
        assert list(pdf[0].get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE]))


@skip_unless_installed("pdflatex")
def test_build_selects_latex_for_preamble_and_reports_latex_errors(capsys):
    write_file("preamble.tex", r"\newcommand{\x}{}\ifnum\pdfshellescape>0 \shellisopen\fi")
    exam = write_exam("anova-table", preamble="preamble.tex")
    probgen.build(exam, out="out")
    assert read_record_json("out")["exam"]["engine"] == "latex"
    before = read_directory_files("out")
    write_file("preamble.tex", r"\nosuchcommand")
    message = capture_cli_error(capsys, "build", exam, "--out", "out")
    assert "Undefined control sequence" in message and r"\nosuchcommand" in message
    assert read_directory_files("out") == before


@pytest.mark.parametrize(
    ("template", "expected_message"),
    [
        ("<% block logo %><<nope>><% endblock %>", "page.typ, line 2"),
        ("<% block logo %>", "page.typ, line 2"),
        ("<% block logo %>#nope<% endblock %>", "page.typ, line 2: unknown variable: nope"),
        ("<% block logo %><<exam.__class__.__init__>><% endblock %>", "unsafe"),
    ],
)
def test_build_reports_location_or_cause_of_template_error(capsys, template, expected_message):
    write_file("own/typst/page.typ", '<% extends "typst/base.typ" %>\n' + template)
    assert expected_message in capture_cli_error(
        capsys, "build", write_exam("anova-table", templates="own")
    )


def test_build_suggests_builtin_engine_when_tex_is_missing(capsys, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert "the builtin engine" in capture_cli_error(
        capsys, "build", write_exam("anova-table"), "--engine", "latex"
    )
    assert not read_directory_files("output")
