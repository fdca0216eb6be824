"""Tests of roster import, and of student names and ids in the output files."""

import csv
import shutil
from pathlib import Path

import openpyxl
import pytest
from support.helpers import (
    build_versions,
    capture_cli_error,
    read_page_texts,
    read_pdf_text,
    read_record_json,
    skip_unless_installed,
    write_exam,
    write_file,
)
from support.roster_exports import ROSTER_EXPORTS

import probgen
from probgen.cli import main
from probgen.writers.markup import fonts

NAMES = ["Inés Ibáñez", "Tom D'Arcy"]


def build_with_roster(text, encoding="utf-8", **settings):
    write_file("class.txt", text, encoding)
    return build_versions("anova-table", roster="class.txt", **settings)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
@pytest.mark.parametrize("export", ROSTER_EXPORTS)
def test_build_reads_ids_and_names_from_lms_roster_export(export, encoding):
    text, ids = ROSTER_EXPORTS[export]
    versions = build_with_roster(text if encoding == "utf-8" else text.lstrip("\ufeff"), encoding)
    assert [(version["id"], version["name"]) for version in versions] == list(
        zip(ids, NAMES, strict=True)
    )


def test_build_summary_reports_student_count_and_skipped_rows(capsys):
    write_file("class.csv", ROSTER_EXPORTS["canvas"][0])
    assert main(["build", str(write_exam("anova-table", spares=1)), "--roster", "class.csv"]) == 0
    summary = capsys.readouterr().out
    assert "Read 2 students" in summary
    assert 'row 2 ("Manual Posting"), row 3 ("Points Possible"), row 6 ("Student, Test")' in summary
    assert all(
        "InésIbáñez" in page.replace(" ", "")
        for page in read_page_texts("output/exam/students/11.pdf")
    )
    assert "Versionspare-1" in read_pdf_text("output/exam/students/spare-1.pdf")


def test_build_requires_roster_columns_for_unknown_headings(capsys):
    workbook = openpyxl.Workbook()
    for row in (
        ["Achternaam", "Voornaam", "Nummer"],
        ["Ibáñez", "Inés", 71],
        ["D'Arcy", "Tom", "0072"],
    ):
        workbook.active.append(row)
    workbook.save("class.xlsx")
    assert "roster_columns" in capture_cli_error(
        capsys, "build", write_exam("anova-table", roster="class.xlsx")
    )
    columns = {"last_name": "Achternaam", "first_name": "voornaam", "id": "Nummer"}
    versions = build_versions("anova-table", roster="class.xlsx", roster_columns=columns)
    assert [(version["id"], version["name"]) for version in versions] == [
        ("71", NAMES[0]),
        ("0072", NAMES[1]),
    ]


def test_build_accepts_duplicate_names_and_rejects_duplicate_ids(capsys):
    first, second = build_with_roster("Al Wu\nAl Wu\n")
    assert first["id"] != second["id"] and first["problems"] != second["problems"]
    write_file("class.csv", "Name,ID\nAl,a7\nBo,8\nCy,A7\n")
    assert 'rows 2 and 4: both have the id "A7"' in capture_cli_error(
        capsys, "build", "exam.toml", "--roster", "class.csv"
    )


def test_build_preserves_other_versions_after_roster_edit_sort_and_redraw():
    def index_problems_by_name(versions):
        return {version["name"]: version["problems"] for version in versions}

    before = index_problems_by_name(build_with_roster("Name,Section\nBo Zed,2\nAl Éluard,10\n"))
    after = build_with_roster(
        "Name,Section\nCy Fox,2\nBo Zed,2\nAl Éluard,10\n", sort="section", redraw=["al éluard"]
    )
    assert list(index_problems_by_name(after)) == ["Cy Fox", "Bo Zed", "Al Éluard"]
    assert index_problems_by_name(after)["Bo Zed"] == before["Bo Zed"]
    assert index_problems_by_name(after)["Al Éluard"] != before["Al Éluard"]
    assert list(
        index_problems_by_name(build_with_roster("Cy Fox\nBo Zed\nAl Éluard\n", sort="surname"))
    ) == [
        "Al Éluard",
        "Cy Fox",
        "Bo Zed",
    ]


def test_build_escapes_ids_in_filenames_and_names_in_spreadsheets():
    write_file("class.csv", "Name,ID\n=cmd(),../../up\nBo,CON\nCy,a/b\nDi,a-b\n")
    probgen.build(write_exam("anova-table", roster="class.csv"), out="out")
    names = [path.name for path in Path("out/students").iterdir()]
    assert len(names) == 4 and "CON.pdf" not in names
    rows = list(csv.reader(Path("out/teacher/answers.csv").read_text().splitlines()))
    assert rows[1][1] == "'=cmd()"


@pytest.mark.parametrize(
    ("engine", "hidden"),
    [
        ("builtin", ""),
        pytest.param("latex", "", marks=skip_unless_installed("xelatex")),
        pytest.param("latex", "xelatex", marks=skip_unless_installed("lualatex")),
    ],
)
def test_build_prints_names_in_multiple_scripts(engine, hidden, monkeypatch):
    names = ["Thảo Nguyễn", "王小明", "Иван Петров", "김민준", "محمد علي", "प्रिया शर्मा"]
    if not all(map(fonts.find_font_family, names)):
        pytest.skip("the Noto fonts are not installed")
    which = shutil.which
    monkeypatch.setattr(shutil, "which", lambda name: None if name == hidden else which(name))
    probgen.build(
        write_exam("anova-table"),
        roster=write_file("class.txt", "\n".join(names)),
        out="out",
        engine=engine,
    )
    assert [version["name"] for version in read_record_json("out")["versions"]] == names
    text = read_pdf_text("out/teacher/sheets.pdf")
    assert all(name.replace(" ", "") in text for name in names[:4])
    assert "xelatex" in Path("out/teacher/latex/latexmkrc").read_text()


@pytest.mark.parametrize(
    "engine", ["builtin", pytest.param("latex", marks=skip_unless_installed("xelatex"))]
)
def test_build_rejects_name_without_font_coverage(capsys, engine):
    write_file("class.txt", "Al Wu\nBo \U0010abc0\n")
    message = capture_cli_error(
        capsys, "build", write_exam("anova-table", roster="class.txt"), "--engine", engine
    )
    assert "the sheet of Bo" in message and "Install one for that script" in message


def test_build_rejects_name_that_requires_missing_tex_engine(capsys, monkeypatch):
    monkeypatch.setattr(shutil, "which", lambda name: name == "pdflatex")
    write_file("class.txt", "Al Wu\nThảo Nguyễn\n")
    message = capture_cli_error(
        capsys, "build", write_exam("anova-table", roster="class.txt"), "--engine", "latex"
    )
    assert "Thảo Nguyễn" in message and "xelatex or lualatex" in message
