"""Tests of edit operations on an exam file, through the editor's HTTP routes."""

import re
import tomllib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.helpers import MARKUP, write_exam, write_file
from support.variations import get_catalogue

from probgen.inputs.exam import content_library
from probgen.services.editor.toml_document import TomlDocument
from probgen.web.app import create_app

COMMENTED_EXAM = """# About the exam
Title = "Quiz"  # as on the timetable
seed = "s"  # secret
tables = true  # they asked

# Warm-up
[[problem]]
type = "least-squares"  # first
n = 7  # fits a page
ask = [
  "Slope",  # easy
  # "intercept",
  "slope-meaning",  # they forget units
]

[problem.points]  # out of 5
slope = 2  # one for method
slope_meaning = 3

[[problem]]
type = "anova-table"

# For next year

[symbols]
slope = "m"  # as the book has it
"""
COMMENTS = re.findall(r"# .*", COMMENTED_EXAM)
LINE, ANOVA = "least_squares", "anova_table"


class EditorTabClient:
    """A test client that sends the requests of one browser tab."""

    def __init__(self, client, name):
        self.client, self.name = client, name

    def send_request(self, route, query=(), **options):
        return self.client.open(
            f"/token/{route}",
            base_url="http://127.0.0.1:5000",
            method="POST" if options else "GET",
            query_string={"file": "exam.toml", "tab": self.name, **dict(query)},
            **options,
        )

    def send_edit(self, do, problem=None, *keys, status=200, **more):
        reply = self.send_request("edit", json={"do": do, "problem": problem, "keys": keys, **more})
        assert reply.status_code == status, reply.json
        return reply.json

    def set_field(self, problem, key, value, **more):
        source = TomlDocument(Path(), read_exam_text())
        index = problem and source.problem_names.index(problem)
        more = {"was": source.get_value(index, *key.split(".")), **more}
        return self.send_edit("set", problem, *key.split("."), value=value, **more)

    def get_form(self, problem):
        return self.send_request("outline", {"open": problem}).json["form"]

    def get_field_error(self):
        return self.send_request("preview").json["fault"]


@pytest.fixture
def tab():
    write_file("exam.toml", COMMENTED_EXAM)
    return EditorTabClient(create_app(Path(), "token").test_client(), "first")


def read_exam_text():
    return Path("exam.toml").read_text("utf-8")


def read_problem_tables():
    return tomllib.loads(read_exam_text())["problem"]


def list_asked_parts(form):
    return [part["id"] for part in form["parts"] if part["is_asked"]]


def test_edit_identifies_problem_by_name_after_reordering(tab):
    EditorTabClient(tab.client, "second").send_edit("move", ANOVA, "up")
    for _ in "twice":
        tab.send_edit("remove", ANOVA)
    assert [problem["type"] for problem in read_problem_tables()] == ["least-squares"]
    assert "elsewhere" in tab.send_edit("set", ANOVA, "n", value=9, status=409)["message"]


def test_edit_does_not_overwrite_concurrently_changed_field(tab):
    write_file("exam.toml", COMMENTED_EXAM.replace("Quiz", "Theirs"))
    tab.set_field(None, "title", "Mine", was="Quiz", status=409)
    tab.set_field(None, "course", "Mine")
    assert tomllib.loads(read_exam_text())["Title"] == "Theirs"


def test_edits_preserve_comments(tab):
    assert list_asked_parts(tab.get_form(LINE)) == ["slope", "slope_meaning"]
    tab.set_field(None, "title", None)
    tab.set_field(None, "title", MARKUP)
    tab.set_field(None, "tables", False)
    tab.set_field(None, "symbols.slope", None)
    tab.set_field(LINE, "n", None)
    tab.send_edit("ask", LINE, "residual", value=True)
    assert read_problem_tables()[0]["ask"] == ["Slope", "slope-meaning", "residual"]
    tab.set_field(LINE, "points.slope_meaning", "1,5", is_number=True)
    tab.send_edit("ask", LINE, "slope", value=False)
    assert read_problem_tables()[0] == {
        "type": "least-squares",
        "ask": ["slope-meaning", "residual"],
        "points": {"slope_meaning": 1.5},
    }
    tab.set_field(LINE, "points", 6)
    tab.send_edit("move", LINE, "down")
    assert [comment for comment in COMMENTS if comment not in read_exam_text()] == []
    assert (
        read_exam_text().index("anova")
        < read_exam_text().index("# Warm-up")
        < read_exam_text().index("# For next")
    )
    assert tab.get_field_error() is None


KEYS = [("n",), ("ask",), ("points",), ("points", "slope"), ("parts", "slope", "room"), ("parts",)]
VALUES = st.sampled_from(
    [None, 3, MARKUP, "a\n#b", ["a", "Slope"], ["slope-meaning"], {"a": {"b": 1}}]
)


@given(
    st.lists(st.tuples(st.sampled_from([None, 0, 1]), st.sampled_from(KEYS), VALUES), max_size=6)
)
def test_replace_value_round_trips_and_preserves_comments(edits):
    source = TomlDocument(Path(), COMMENTED_EXAM)
    for problem, keys, value in edits:
        source = source.replace_value(problem, keys, value)
        assert source.get_value(problem, *keys) == value
    assert all(comment in source.text for comment in COMMENTS)


def test_edit_group_is_undone_and_redone_as_one_step(tab):
    for typed in (None, "M", "Mid"):
        tab.set_field(None, "title", typed, run="once")
    assert read_exam_text() == COMMENTED_EXAM.replace("Quiz", "Mid")
    assert not tab.send_edit("undo")["outline"]["can_undo"] and read_exam_text() == COMMENTED_EXAM
    tab.send_edit("redo")
    assert read_exam_text() == COMMENTED_EXAM.replace("Quiz", "Mid")


def test_undo_reverts_only_edits_of_same_tab(tab):
    tab.set_field(None, "title", "Mine")
    tab.send_edit("add", value="intervals")
    tab.send_edit("move", "intervals", "up")
    tab.send_edit("remove", LINE)
    tab.set_field(ANOVA, "n", 9)
    EditorTabClient(tab.client, "second").set_field(None, "course", "Theirs")
    write_file("exam.toml", read_exam_text().replace("n = 9", "n = 15") + "# by hand\n")
    assert "elsewhere" in tab.send_edit("undo", status=400)["message"]
    for _ in range(4):
        tab.send_edit("undo")
    expected = tomllib.loads(COMMENTED_EXAM) | {"course": "Theirs"}
    expected["problem"][1]["n"] = 15
    assert tomllib.loads(read_exam_text()) == expected
    assert all(comment in read_exam_text() for comment in [*COMMENTS, "# by hand"])


def test_edit_group_does_not_persist_intermediate_values(tab):
    for is_asked in (False, True):
        tab.send_edit("ask", LINE, "slope", value=is_asked, run="ticks")
    assert read_problem_tables() == tomllib.loads(COMMENTED_EXAM)["problem"]
    before = read_exam_text()
    tab.set_field(None, "versions", "25", is_number=True, run="typing")
    tab.set_field(None, "versions", "25x", is_number=True, run="typing", status=400)
    tab.send_edit("drop", run="typing")
    assert read_exam_text() == before


def test_remove_problem_preserves_unrelated_comments(tab):
    spare = '# [[problem]]\n# type = "concepts"\n'
    write_file(
        "exam.toml", f'seed = "s"\n{spare}[[problem]]\ntype = "anova-table"\n# n = 9\n# Ask Jo\n'
    )
    tab.send_edit("remove", ANOVA)
    assert read_exam_text() == f'seed = "s"\n{spare}# Ask Jo\n'


def test_preview_reports_error_if_problem_follows_concept_items(tab):
    write_exam("concepts", {"type": "correlation", "follows": "concepts"})
    assert "no data" in tab.get_field_error()["message"]


def test_edit_preserves_file_mode_and_line_endings_and_accepts_nbsp(tab):
    write_file("exam.toml", COMMENTED_EXAM.replace(" = ", "\u00a0= ").replace("\n", "\r\n")).chmod(
        0o600
    )
    tab.set_field(ANOVA, "alpha", ".05", is_number=True)
    tab.set_field(ANOVA, "alpha", "1%", is_number=True)
    saved = Path("exam.toml").read_bytes()
    assert saved.count(b"\n") == saved.count(b"\r\n") and read_problem_tables()[1]["alpha"] == 0.01
    assert Path("exam.toml").stat().st_mode & 0o777 == 0o600


def test_edit_rejects_invalid_value_and_leaves_file_unchanged(tab):
    assert tab.set_field(LINE, "n", "2", is_number=True, status=400)["message"] == (
        "This must be a whole number from 4 to 20."
    )
    assert read_exam_text() == COMMENTED_EXAM


def test_editor_attaches_error_to_field_and_still_lists_parts(tab):
    write_file("exam.toml", COMMENTED_EXAM.replace("n = 7", "n = 2"))
    tab.set_field(ANOVA, "title", "Sound")
    assert (tab.get_field_error()["problem"], tab.get_field_error()["keys"]) == (LINE, ["n"])
    assert "f" in list_asked_parts(tab.get_form(ANOVA)) and list_asked_parts(
        tab.get_form(LINE)
    ) == ["slope", "slope_meaning"]


@pytest.mark.parametrize(
    ("problem", "key", "value"),
    [
        ({"type": "concepts", "topics": ["line"], "count": 3}, "topics", ["fit"]),
        ({"type": "residual-plots"}, "samples", 2),
        ({"type": "read-output", "blanks": True}, "predictors", 2),
    ],
)
def test_edit_that_removes_parts_leaves_exam_valid(tab, problem, key, value):
    write_exam(problem)
    name = problem["type"].replace("-", "_")
    first, *_, last = list_asked_parts(tab.get_form(name))
    tab.send_edit("ask", name, first, value=False)
    tab.set_field(name, f"parts.{last}.points", 3)
    tab.set_field(name, key, value)
    assert tab.get_field_error() is None and len(list_asked_parts(tab.get_form(name))) > 1


def test_edit_keeps_series_valid_when_root_is_moved_renamed_or_removed(tab):
    write_exam(
        {"type": "least-squares", "scenario": "office-rent"},
        {"type": "sums-of-squares", "follows": True, "stand_in": True},
        {"type": "slope-test", "follows": "least-squares"},
    )
    assert "stays after" in tab.send_edit("move", "sums_of_squares", "up", status=400)["message"]
    assert tab.set_field(LINE, "id", "Line")["saved"]["problem"] == "line"
    tab.send_edit("remove", "line")
    assert read_problem_tables() == [
        {"type": "sums-of-squares", "scenario": "office-rent"},
        {"type": "slope-test", "follows": "sums-of-squares"},
    ]
    assert tab.get_field_error() is None


def test_edit_updates_pools_multiple_choice_and_custom_parts(tab):
    write_exam("slope-test", "anova-table")
    for name in ("slope_test", ANOVA):
        tab.set_field(name, "pool", "tests")
        tab.set_field(name, "points", 30)
    tab.send_edit("choice", ANOVA, "f", value=True)
    tab.send_edit("add", value="question")
    for kind in ("number", "choice"):
        tab.send_edit("add-part", "question", kind)
    assert tomllib.loads(read_exam_text())["pools"] == {"tests": 1} and read_problem_tables()[1][
        "multiple_choice"
    ] == ["f"]
    assert len(list_asked_parts(tab.get_form("question"))) == 2 and tab.get_field_error() is None
    tab.send_edit("remove", ANOVA)
    tab.set_field("slope_test", "pool", None)
    assert "pools" not in read_exam_text()


@pytest.mark.parametrize("key", ["roster", "logo"])
def test_edit_rejects_invalid_file_and_leaves_exam_unchanged(tab, key):
    write_file("class.csv", "Name,ID\nAl Wu,8\n")
    write_file("bad.csv", "Name,ID\nAl Wu,8\nBo Li,8\n")
    tab.set_field(None, "roster", "class.csv")
    before = read_exam_text()
    assert (
        "bad.csv" in tab.set_field(None, key, "bad.csv", status=400)["message"]
        and read_exam_text() == before
    )


@pytest.mark.parametrize(
    ("problem", "settings"),
    [
        ({"type": "slope-test", "pool": "a"}, {}),
        ({"type": "slope-test", "ask": 3}, {}),
        ({"type": "slope-test", "ask": []}, {}),
        ({"type": "slope-test", "ask": ["t"], "multiple_choice": ["se_slope"]}, {}),
        ({"type": "slope-test", "rational": True, "numbers": "realistic"}, {}),
        ({"type": "slope-test", "null_slope": 3}, {}),
        ({"type": "slope-test", "stand_in": True}, {}),
        ({"type": "slope-test", "points": 1}, {}),
        ({"type": "slope-test", "x": "a"}, {}),
        ({"type": "slope-test", "data": "three.csv"}, {}),
        ({"type": "question"}, {}),
        ({"type": "concepts", "count": 50, "topics": ["model"]}, {}),
        ("data-lab", {"pages": 1, "formula_sheet": True, "cover": True}),
        ("slope-test", {"seed": ""}),
        ("slope-test", {"pools": {"a": 2}}),
        ("slope-test", {"leave_out": "Al"}),
        ("slope-test", {"roster": "three.csv"}),
    ],
)
def test_preview_error_has_no_toml_syntax_or_cli_flag(tab, problem, settings):
    write_file("three.csv", "a,b,c\n1,2,4\n2,4,1\n3,5,9\n")
    write_exam(problem, **settings)
    assert not re.search(
        r"=|--|\[|\{|\w_\w|TOML|\btrue\b|in quotes|exam.toml", tab.get_field_error()["message"]
    )


def test_get_display_name_covers_every_part_and_symbol():
    parts = [(p.id, k.id) for k in get_catalogue().types if k.id != "concepts" for p in k.parts]
    parts += [(symbol, "") for symbol in content_library.load_notations()["business"].symbols]
    assert not [
        part_key
        for part_key in parts
        if not content_library.get_display_name(*part_key, "parts", fallback="")
    ]


def test_editor_generates_form_for_custom_problem_type(tab):
    source = """
from probgen.authoring import Options, problem_type
class Own(Options, frozen=True):
    loud: bool = False
@problem_type("Own")
def own(q, options: Own, library):
    q.written("why", "Why so?", "Because.")
"""
    write_file("own.py", source)
    write_exam("own.py")
    form = tab.get_form("own.py")
    assert ("Loud", "toggle") in [(field["label"], field["control"]) for field in form["more"]]
    assert [part["label"] for part in form["parts"]] == ["Why so?"]


def test_editor_accesses_no_file_outside_served_directory():
    write_file("secret.csv", "x,y\n1,2\n2,3\n4,9\n")
    outside = write_exam("anova-table").read_bytes()
    Path("exams").mkdir()
    Path("exams/link.csv").symlink_to(Path("secret.csv").resolve())
    tab = EditorTabClient(create_app(Path("exams"), "token").test_client(), "")
    for data in ("../secret.csv", str(Path("secret.csv").resolve()), "link.csv"):
        write_exam({"type": "least-squares", "data": data}, name="exams/exam.toml")
        assert "outside the folder" in tab.get_field_error()["message"]
        assert (
            "outside the folder"
            in tab.send_request("build", json={"formats": ["json"]}).json["message"]
        )
    removal = {"do": "remove", "problem": ANOVA}
    assert tab.send_request("edit", {"file": "../exam.toml"}, json=removal).status_code == 400
    assert (
        tab.send_request("exams", json={"do": "remove", "name": "../exam.toml"}).status_code == 400
    )
    assert Path("exam.toml").read_bytes() == outside
    assert (
        tab.send_request("download", {"place": "../..", "label": "secret.csv"}).status_code == 400
    )
    assert (
        tab.send_request("upload", {"name": "../../up.csv", "folder": ".."}, data=b"1").json
        == "up.csv"
    )


def test_upload_limits_size_rejects_code_keeps_name_and_never_overwrites(tab):
    def upload_file(name, content=b"1"):
        return tab.send_request("upload", {"name": name}, data=content)

    assert {upload_file(name).status_code for name in ("problem.py", "page.tex", "page.typ")} == {
        400
    }
    assert upload_file("a.csv", bytes(50_000_001)).status_code == 413
    names = [upload_file("名单 Ελ.csv", file_content).json for file_content in (b"1", b"2", b"1")]
    assert names == ["名单 Ελ.csv", "名单 Ελ-2.csv", "名单 Ελ.csv"]


def test_static_route_ignores_system_mime_type_for_javascript(tab, monkeypatch):
    monkeypatch.setattr("mimetypes.guess_type", lambda *_, **__: ("text/plain", None))
    assert tab.send_request("static/main.js").mimetype == "text/javascript"


def test_rejected_edit_rolls_back_group_but_preserves_external_change(tab):
    tab.set_field(LINE, "n", "9", is_number=True, run="typing")
    write_file("exam.toml", read_exam_text().replace("Quiz", "By hand"))
    reply = tab.set_field(LINE, "n", "99", is_number=True, run="typing", status=400)
    assert reply["saved"]["value"] == 7 and read_exam_text() == COMMENTED_EXAM.replace(
        "Quiz", "By hand"
    )


def test_edit_back_to_original_value_restores_removed_settings(tab):
    write_exam({"type": "residual-plots", "samples": 3})
    last_part = list_asked_parts(tab.get_form("residual_plots"))[-1]
    tab.set_field("residual_plots", f"parts.{last_part}.points", 3)
    expected_text = read_exam_text()
    (label,) = tab.set_field("residual_plots", "samples", 2, run="slip")["saved"]["removed"]
    assert label.startswith("Problem 1 › ") and label.endswith(" › Points")
    tab.set_field("residual_plots", "samples", 3, run="correction")
    assert read_exam_text() == expected_text


def test_edit_of_roster_preserves_per_student_settings(tab):
    write_file("class.csv", "Name,ID\nAl Wu,8\n")
    write_exam("correlation", versions=3, large_print=["B"], redraw=["C"])
    tab.set_field(None, "roster", "class.csv")
    exam = tomllib.loads(read_exam_text())
    assert (exam["large_print"], exam["redraw"], tab.get_field_error()["keys"]) == (
        ["B"],
        ["C"],
        ["redraw"],
    )


@pytest.mark.parametrize(("part", "key"), [("residual", "prompt"), ("extra", "answer")])
def test_edit_that_clears_last_part_field_keeps_part_asked(tab, part, key):
    write_exam({"type": "least-squares", "ask": ["slope"], "parts": {part: {key: "Text."}}})
    tab.set_field(LINE, f"parts.{part}.{key}", None)
    assert list_asked_parts(tab.get_form(LINE)) == ["slope", part]
