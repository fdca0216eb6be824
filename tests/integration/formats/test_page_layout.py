"""Tests of page counts, answer space, points, duration, grading keys and alternate forms."""

import re
from pathlib import Path

import pytest
from pypdfium2 import PdfDocument
from support.grading import list_version_parts
from support.helpers import (
    CORE_REGRESSION_TYPES,
    ENGINES,
    REPOSITORY_DIRECTORY,
    build_versions,
    capture_cli_error,
    extract_text,
    generate_instances,
    get_parts_by_id,
    read_page_texts,
    read_pdf_text,
    read_record_json,
    skip_unless_installed,
    strip_whitespace,
    write_exam,
    write_file,
)

import probgen
from probgen.cli import main

COURSES = [path.stem for path in (REPOSITORY_DIRECTORY / "probgen/content/starters").glob("*.toml")]
COURSES.remove("header")
ROSTER_CSV = "Name,ID,Section\nZoe Abbot,1,1\nAl Wu,2,2\nBo Li,3,1\nCy Day,4,3\n"
MIXED = ["least-squares", "slope-test", {"type": "concepts", "count": 5}]


def count_pages(path="out/students/A.pdf"):
    return len(read_page_texts(path))


@pytest.mark.parametrize("course", COURSES)
def test_starter_fits_4_pages_and_50_minutes_and_compact_halves_pages(course, capsys):
    arguments = ["init", "exam.toml"]
    if course != "default":
        arguments += ["--course", course]
    assert main(arguments) == 0
    source = re.sub(r'(?m)^seed = ".*"', 'seed = "paper"', Path("exam.toml").read_text("utf-8"))
    capsys.readouterr()
    assert (
        main(["build", str(write_file("exam.toml", source)), "--versions", "2", "--out", "out"])
        == 0
    )
    output = capsys.readouterr().out
    assert count_pages() <= 4 and f"{count_pages()} pages" in output and "4 leaves" in output
    assert 20 <= int(re.search(r"about (\d+) minutes", output)[1]) <= 50
    compact = re.sub(r"(?m)^pages = .*", "", source).replace("\nseed", '\nlayout = "compact"\nseed')
    probgen.build(write_file("compact.toml", compact), out="compact", versions=1)
    assert 2 * count_pages("compact/students/A.pdf") <= count_pages()
    assert "ownpaper" in read_pdf_text("compact/students/A.pdf")


@pytest.mark.parametrize("engine", ENGINES)
def test_build_meets_page_limit_or_reports_overflow(engine, capsys):
    settings = {"versions": 3, "formula_sheet": True, "tables": True, "engine": engine}
    long = [{"type": "least-squares", "id": name, "n": 12, "ask": ["equation"]} for name in "abcd"]
    probgen.build(write_exam(*long, **settings), out="free")
    fewer = count_pages("free/students/A.pdf") - 1
    probgen.build(write_exam(*long, pages=fewer, **settings), out="out")
    assert {count_pages(f"out/students/{version_id}.pdf") for version_id in "ABC"} == {fewer}
    error_message = capture_cli_error(
        capsys, "build", write_exam(*CORE_REGRESSION_TYPES, pages=2, **settings)
    )
    assert re.search(r"\d\.\d\d of a page too long", error_message) and "handout" in error_message


@pytest.mark.parametrize("engine", ENGINES)
def test_handout_moves_formulas_and_tables_off_sheets(engine):
    exam = write_exam("slope-test", formula_sheet=True, tables=True, handout=True, engine=engine)
    probgen.build(exam, out="out", formats=["pdf", "docx"])
    assert count_pages("out/teacher/handout.pdf") == 1
    assert "Formulas" in read_pdf_text("out/teacher/handout.pdf")
    assert "Formulas" not in read_pdf_text("out/students/A.pdf")
    assert Path("out/teacher/handout.docx").exists()
    with PdfDocument("out/teacher/handout.pdf") as handout:
        assert handout.is_tagged() == (engine == "builtin")


@skip_unless_installed("pdflatex")
def test_pdflatex_font_maps_cover_every_font():
    kinds = "least-squares", "unusual-points", "read-output", "concepts", "binomial"
    exam = write_exam(*kinds, formula_sheet=True, tables=True, engine="latex")
    probgen.build(exam, out="out")
    for name in ("students/A.pdf", "teacher/keys/A.pdf"):
        fonts = set(re.findall(rb"/Subtype ?/(Type\d)", Path("out", name).read_bytes()))
        assert fonts == {b"Type1"}


@skip_unless_installed("pdflatex")
def test_custom_preamble_need_not_define_sheet_and_key_fonts():
    built_in_commands = (REPOSITORY_DIRECTORY / "templates/latex/commands.tex").read_text()
    older = re.sub(r"\\providecommand\{\\(plainbold|partnote)\}.*", "", built_in_commands)
    Path("own/latex").mkdir(parents=True)
    write_file(
        "own/latex/commands.tex", older.replace("plainbold", "textbf").replace("partnote", "note")
    )
    probgen.build(write_exam("least-squares", templates="own"), out="out")
    assert "Wronganswers" in read_pdf_text("out/teacher/keys/A.pdf")


def test_points_and_answer_space_scale_with_workload():
    (alone,) = generate_instances({"type": "least-squares", "n": 10, "ask": ["equation"]})[0][
        "parts"
    ]
    last = get_parts_by_id(generate_instances({"type": "least-squares", "n": 10})[0])["equation"]
    assert alone["points"] >= 4 and alone["task"]["scratch"] >= 10
    assert last["points"] == 1 and not last["task"].get("scratch")
    ends = get_parts_by_id(generate_instances("intervals")[0])
    assert (
        len({part["points"] for name, part in ends.items() if name.endswith(("low", "high"))}) == 1
    )


def test_written_part_has_enough_lines_for_model_answer():
    written_parts = [
        part
        for version in build_versions(*CORE_REGRESSION_TYPES, versions=6)
        for part in list_version_parts(version)
        if part["kind"] == "text" and part["task"].get("room")
    ]
    assert written_parts
    for part in written_parts:
        assert part["task"]["room"] * 90 >= len(part["answer"]), part["id"]


@pytest.mark.parametrize("engine", ENGINES)
def test_grading_key_has_page_per_student_in_print_order(engine):
    exam = write_exam(
        *CORE_REGRESSION_TYPES, roster=str(write_file("class.csv", ROSTER_CSV)), engine=engine
    )
    probgen.build(exam, out="out")
    versions, keys = read_record_json("out")["versions"], read_page_texts("out/teacher/marking.pdf")
    stack = read_pdf_text("out/teacher/sheets.pdf")
    in_order = sorted(versions, key=lambda version: stack.index(version["code"]))
    for version, page in zip(in_order, map(strip_whitespace, keys), strict=True):
        assert version["code"] in page and strip_whitespace(version["name"]) in page
        numbers = [part for part in list_version_parts(version) if part["kind"] == "number"]
        for part in numbers:
            low, high = part["accept"]
            assert part["answer"] + (f"({low}to{high})" if low != high else "") in page
        meaning = get_parts_by_id(version["problems"][0])["slope_meaning"]
        assert strip_whitespace(extract_text(meaning["solution"]["marking"][0]))[:12] in page


def test_build_writes_one_merged_pdf_per_roster_section():
    probgen.build(
        write_exam("least-squares", roster=str(write_file("class.csv", ROSTER_CSV))), out="out"
    )
    stacks = sorted(Path("out/teacher/sections").iterdir())
    assert len(stacks) == 3
    first = read_pdf_text(stacks[0])
    assert "Section1" in first and "ZoeAbbot" in first and "BoLi" in first and "AlWu" not in first


def get_content_ids(version):
    scenarios = {problem["scenario"] for problem in version["problems"]} - {None}
    return scenarios | set(get_parts_by_id(version["problems"][-1]))


def get_workload(version):
    generated_parts = [
        (p["id"], p["points"]) for problem in version["problems"][:-1] for p in problem["parts"]
    ]
    return generated_parts, sum(part["points"] for part in list_version_parts(version))


def test_alternate_forms_share_no_scenario_or_item_and_have_equal_workload():
    roster = str(write_file("class.csv", ROSTER_CSV))
    together = {version["id"]: version for version in build_versions(*MIXED, roster=roster)}
    by_id = {
        version["id"]: version
        for version in build_versions(*MIXED, roster=roster, sittings=[[1, 3], [2]])
    }
    assert (
        get_content_ids(by_id["1"]) == get_content_ids(by_id["4"]) == get_content_ids(together["2"])
    )
    assert not get_content_ids(by_id["1"]) & get_content_ids(by_id["2"])
    assert get_workload(by_id["1"]) == get_workload(by_id["2"])


def test_build_rejects_section_without_alternate_form(capsys):
    exam = write_exam(*MIXED, roster=str(write_file("class.csv", ROSTER_CSV)), sittings=[[1], [2]])
    assert 'section "3"' in capture_cli_error(capsys, "build", exam)


def test_make_ups_share_no_content_with_other_forms():
    exam = write_exam(*MIXED, roster=str(write_file("class.csv", ROSTER_CSV)), sittings=True)
    for extra in ([], ["--make-up"], ["--make-up", "2"]):
        assert main(["build", str(exam), "--format", "json", *extra]) == 0
    main_versions, first, second = (
        read_record_json(f"output/exam{suffix}")["versions"]
        for suffix in ("", "-make-up", "-make-up-2")
    )
    seen = set().union(*map(get_content_ids, main_versions))
    assert not seen & get_content_ids(first[0]) and not get_content_ids(second[0]) & (
        seen | get_content_ids(first[0])
    )
    assert get_workload(main_versions[0]) == get_workload(first[0]) == get_workload(second[0])


@pytest.mark.parametrize(
    ("notation", "foreign"),
    [
        ("ap", r"SPSS|Excel|\$F|ANOVA"),
        ("business", "SPSS|Minitab"),
        ("psychology", "Excel|Minitab"),
    ],
)
def test_concept_items_use_exam_notation_and_software(notation, foreign):
    for seed in "abcd":
        (problem,) = generate_instances(
            {"type": "concepts", "count": 40}, notation=notation, seed=seed
        )
        assert not re.findall(foreign, extract_text([part["task"] for part in problem["parts"]]))


def test_concepts_problem_has_intro_only_when_item_uses_scenario():
    problems = [
        generate_instances({"type": "concepts", "count": 1}, seed=str(seed))[0]
        for seed in range(12)
    ]
    assert {bool(problem["intro"]) for problem in problems} == {True, False}
    assert all(bool(problem["intro"]) == bool(problem["scenario"]) for problem in problems)


def test_statistical_table_halves_are_side_by_side():
    exam = write_exam("slope-test", "chi-square-fit", "anova-table", tables=True)
    probgen.build(exam, out="out", formats=["json"])
    (section,) = read_record_json("out")["exam"]["appendix"]
    titles = [[table["title"][:10] for table in row["items"]] for row in section["blocks"]]
    assert titles == [["Critical t", "t: between", "Critical F", "F: numerat"], ["Critical c"]]
