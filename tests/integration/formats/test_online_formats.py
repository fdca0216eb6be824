"""Tests of Moodle and Canvas question banks, and their independence from the printed exam."""

import base64
import html
import json
import re
import zipfile
from decimal import Decimal
from pathlib import Path
from xml.etree import ElementTree

from support.helpers import CORE_REGRESSION_TYPES, MARKUP, read_record_json, write_exam, write_file
from support.variations import get_catalogue

import probgen

EVERY_TYPE = [entry.id for entry in get_catalogue().types]
PLOTTED = ("match-correlation", "residual-plots")


def build_lms_bank(kind, *problems, **settings):
    result = probgen.build(write_exam(*problems, **settings), out="out", formats=[kind])
    return result, json.loads(Path(f"out/teacher/{kind}-record.json").read_bytes())["versions"]


def parse_cloze_gaps(text):
    """Yield each gap's weight, kind and alternatives, split at unescaped delimiters."""
    for weight, kind, body in re.findall(r"\{(\d*):([A-Z_]+):(.*?)(?<!\\)\}", text, re.S):
        alternatives = []
        for alternative in body.split("~"):
            mark, rest = re.fullmatch(r"(=|%0%)(.*)", alternative, re.S).groups()
            pieces = re.split(r"(?<![\\&])#", rest)
            decoded = [
                html.unescape(piece).replace(r"\}", "}").replace(r"\#", "#") for piece in pieces
            ]
            alternatives.append((mark == "=", *decoded, "")[:3])
        yield int(weight), kind, alternatives


def grade_numerical_gap(alternatives, response):
    for is_right, answer, feedback in alternatives:
        centre, tolerance = map(Decimal, answer.split(":"))
        if abs(Decimal(response) - centre) <= tolerance:
            return is_right, feedback
    return False, ""


def test_moodle_export_includes_every_part_of_every_type():
    result, versions = build_lms_bank("moodle", *EVERY_TYPE, versions=2)
    questions, category = {}, None
    files = Path("out/teacher").rglob("moodle*.xml")
    for question in (element for file in files for element in ElementTree.parse(file).getroot()):
        category = question.findtext("category/text") or category
        questions[question.findtext("name/text")] = question, category
        for field in question.findall("*[@format]"):
            files = {
                file.get("name"): base64.b64decode(file.text) for file in field.findall("file")
            }
            assert (
                set(re.findall(r'@@PLUGINFILE@@/([^"]+)', field.findtext("text"))) == files.keys()
            )
            assert all(
                ElementTree.fromstring(files[name]).tag.endswith("svg")
                for name in files
                if "svg" in name
            )
            assert not re.search(r'<img(?![^>]*alt="\w)', field.findtext("text"))
    for version in versions:
        for problem in version["problems"]:
            cloze, category = questions[f"{problem['id']} {version['id']}"]
            automatic_parts = [part for part in problem["parts"] if part["kind"] != "text"]
            points = sum(part["points"] for part in automatic_parts)
            name = f"{problem['number']:02} {problem['id']} ({points} m"
            assert category.startswith(f"$course$/top/Statistics/{name}")
            gaps = parse_cloze_gaps(cloze.findtext("questiontext/text"))
            for part, (weight, kind, alternatives) in zip(automatic_parts, gaps, strict=True):
                assert weight == part["points"]
                if part["kind"] == "choice":
                    rights = [
                        "ABCDEFGH"[index]
                        for index, alternative in enumerate(alternatives)
                        if alternative[0]
                    ]
                    assert (kind, rights, len(alternatives)) == (
                        "MULTICHOICE_V",
                        [part["answer"]],
                        len(part["task"]["options"]),
                    )
                    continue
                low, high = map(Decimal, part["accept"])
                unit = Decimal(10) ** -part["task"]["places"]
                verdicts = [
                    grade_numerical_gap(alternatives, boundary)[0]
                    for boundary in (low - unit, low, high, high + unit)
                ]
                assert verdicts == [False, True, True, False]
                for mistake in part["mistakes"]:
                    is_right, feedback = grade_numerical_gap(alternatives, mistake["answer"])
                    assert not is_right and feedback
            assert all(
                step["shown"] in cloze.findtext("generalfeedback/text") for step in problem["steps"]
            )
            for part in (part for part in problem["parts"] if part["kind"] == "text"):
                essay, _ = questions[f"{problem['id']} {part['id']} {version['id']}"]
                assert essay.get("type") == "essay"
                text = essay.findtext("questiontext/text").replace(f" {part['label']}<", "<", 1)
                assert text[:80] == cloze.findtext("questiontext/text")[:80]
    assert questions["data-lab A"][0].find("questiontext/file").get("name").endswith(".csv")
    assert any("least-squares table" in note and "intervals bands" in note for note in result.notes)


def test_moodle_export_escapes_text_and_reports_half_points():
    special_text = json.dumps("=~#} %50% &amp;lt; `<i>` 5 \\\\(x")
    write_file(
        "own.toml",
        f'[q]\ntopic = "fit"\nkind = "choice"\nquestion = "{{1:SA:=a}}"\nanswer = '
        f'{special_text}\nwrong = [{{text = "b", why = {special_text}}}]',
    )
    problem = {"type": "concepts", "items": ["q"], "points": 1.5}
    build_lms_bank("moodle", problem, concepts="own.toml", title="a/b " + MARKUP)
    root_element = ElementTree.parse("out/teacher/moodle.xml").getroot()
    assert root_element.findtext("question/category/text").startswith("$course$/top/a//b <b>")
    ((weight, _, alternatives),) = parse_cloze_gaps(
        root_element.findtext("question[@type='cloze']/questiontext/text")
    )
    right = next(text for is_right, text, _ in alternatives if is_right)
    assert html.unescape(re.sub("</?(span|code)>", "", right)) == r"=~#} %50% &lt; <i> 5 \(x"
    assert "<i>" not in right and r"\(" not in right
    assert weight == 3 and "concepts (1.5 marks)" in "".join(root_element.itertext())


def test_canvas_export_has_group_per_part_and_self_contained_questions():
    result, versions = build_lms_bank("canvas", *EVERY_TYPE, versions=2, title=MARKUP)
    with zipfile.ZipFile("out/teacher/canvas.zip") as archive:
        listed = [
            file.get("href")
            for file in ElementTree.fromstring(archive.read("imsmanifest.xml")).findall(
                ".//{*}file"
            )
        ]
        assert sorted([*listed, "imsmanifest.xml"]) == sorted(archive.namelist())
        quiz = ElementTree.fromstring(archive.read(listed[0]))
        assert ElementTree.fromstring(archive.read(listed[1])).findtext("{*}title") == MARKUP
    groups = iter(quiz.findall("./{*}assessment/{*}section/{*}section"))
    for problems in zip(*(version["problems"] for version in versions), strict=True):
        for parts in zip(*(problem["parts"] for problem in problems), strict=True):
            group = next(groups)
            assert group.findtext(".//{*}selection_number") == "1"
            assert float(group.findtext(".//{*}points_per_item")) == parts[0]["points"]
            for problem, part, item in zip(problems, parts, group.findall("{*}item"), strict=True):
                text = item.findtext("{*}presentation/{*}material/{*}mattext")
                assert set(re.findall(r'FILEBASE%24/([^"]+)', text)) <= set(listed)
                if "data" in problem and not problem.get("attachment"):
                    assert all(f">{cell}<" in text for cell in problem["data"].get("y", ()))
                if part["id"] in ("plot_3", "explain") and problem["type"] in PLOTTED:
                    assert text.count("<img") >= 3
                assert len(item.findall(".//{*}setvar")) == (part["kind"] != "text")
                if part["kind"] == "choice":
                    assert "ABCDEFGH"[int(item.findtext(".//{*}varequal")) - 1] == part["answer"]
                elif part["kind"] == "number":
                    low, high = (
                        Decimal(item.findtext(f".//{{*}}conditionvar/{{*}}{tag}"))
                        for tag in ("vargte", "varlte")
                    )
                    assert low <= Decimal(part["accept"][0]) <= Decimal(part["accept"][1]) <= high
                    assert not any(
                        low <= Decimal(mistake["answer"]) <= high for mistake in part["mistakes"]
                    )
                    assert low.as_tuple().exponent >= -4
    assert next(groups, None) is None
    assert any("known mistakes" in note for note in result.notes)


def test_practice_and_banks_never_reuse_exam_instances():
    write_file("own.csv", "x,y\n1,2\n2,5\n4,6\n5,9\n")
    data_problem = {"type": "least-squares", "id": "own", "data": "own.csv"}
    exam = write_exam(*CORE_REGRESSION_TYPES, "concepts", data_problem, versions=4, practice=True)
    result = probgen.build(exam, out="out", formats=["html", "moodle", "canvas"])
    records = {
        path.name: json.loads(path.read_bytes())
        for path in Path("out/teacher").glob("*record.json")
    }
    drawn = {
        name: [p for v in record["versions"] for p in v["problems"]]
        for name, record in records.items()
    }
    givens = [
        str(p["givens"])
        for problems in drawn.values()
        for p in problems
        if p["id"] in CORE_REGRESSION_TYPES
    ]
    assert len(set(givens)) == len(givens) == (3 * 4 + 20) * 5
    items = {
        name: {part["id"] for p in problems if p["id"] == "concepts" for part in p["parts"]}
        for name, problems in drawn.items()
    }
    assert not items.pop("record.json") & set().union(*items.values())
    assert "own" not in {problem["id"] for problem in drawn["practice-record.json"]}
    assert sum(bool(re.search(r"answers.*\bown[.,]", note)) for note in result.notes) == 2


def test_lms_build_does_not_change_printed_exam():
    probgen.build(write_exam("anova-table"), out="out")
    before = read_record_json("out")
    build_lms_bank("moodle", "slope-test")
    assert read_record_json("out") == before and Path("out/students/A.pdf").exists()
