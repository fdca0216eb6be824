"""Tests of propagating a problem file's edits to the exams that use it."""

import re
import tomllib
from pathlib import Path

import pytest
from support.helpers import write_file
from support.question_file import QuestionFile

from probgen.errors import ProbgenError
from probgen.services.editor.edit_session import EditRequest, RejectedValueError

QUESTION = """title = "Jars"
text = "A jar has {{n}} beans."

[givens]
n = { range = [20, 90] }

[formulas]
twice = "2 * n"

[[part]]
id = "twice"
prompt = "How many are in two jars?"

[[part]]
id = "answer_1"
prompt = "How many are in three jars?"
formula = "3 * n"

[[part]]
id = "answer_2"
prompt = "How many are in four jars?"
formula = "4 * n"
"""
EXAM = """seed = "s"

[[problem]]
type = "./q.toml"
ask = ["twice", "answer_2"]
multiple_choice = ["twice", "answer_2"]
points = { twice = 5 }

[problem.parts.twice]
prompt = "Double {{n}}."

[problem.parts.answer_2]
prompt = "Quadruple it."
after = "twice"
"""
EXAM_NAMES = ("exam.toml", "other.toml")


@pytest.fixture
def question():
    for name in EXAM_NAMES:
        write_file(name, EXAM)
    return QuestionFile(QUESTION)


def read_problem(name="exam.toml"):
    return tomllib.loads(Path(name).read_text())["problem"][0]


def test_removed_part_loses_its_settings_and_its_id_is_not_reused(question):
    result = question.apply_edit("remove", "part:answer_2")
    assert "exam.toml, other.toml" in result.notice
    new_id = question.apply_edit("add", None, ["number"]).problem.removeprefix("part:")
    assert new_id != "answer_2"
    for name in EXAM_NAMES:
        assert not re.search(r"answer_2\b", Path(name).read_text())
        assert read_problem(name)["ask"] == ["twice", new_id]
    question.apply_edit("undo")
    question.apply_edit("undo")
    assert [Path(name).read_text() for name in EXAM_NAMES] == [EXAM, EXAM]
    question.apply_edit("redo")
    assert read_problem()["ask"] == ["twice"]


def test_undo_restores_settings_in_an_exam_that_changed_since(question):
    expected = read_problem()
    question.apply_edit("remove", "part:answer_2")
    question.apply_edit("remove", "part:answer_1")
    write_file("exam.toml", 'title = "New"\n' + Path("exam.toml").read_text())
    question.apply_edit("undo")
    question.apply_edit("undo")
    assert read_problem() == expected and "New" in Path("exam.toml").read_text()


def test_rename_moves_settings_and_placeholders(question):
    expected, row_id = read_problem(), "formulas:twice"
    for name in ("t", "T", "t0"):
        row_id = question.set_field(row_id, "name", name, group_id="typing").problem
    question.set_field("givens:n", "name", "size")
    problem = read_problem("other.toml")
    assert problem["ask"] == problem["multiple_choice"] == ["t0", "answer_2"]
    assert problem["points"] == {"t0": 5} and problem["parts"]["answer_2"]["after"] == "t0"
    assert problem["parts"]["t0"] == {"prompt": "Double {{size}}."}
    question.apply_edit("undo")
    question.apply_edit("undo")
    assert read_problem() == expected


def test_rejected_name_rolls_back_the_exam(question):
    expected = read_problem()
    row_id = question.set_field("formulas:twice", "name", "t", group_id="typing").problem
    with pytest.raises(RejectedValueError):
        question.set_field(row_id, "name", "t!", group_id="typing")
    assert read_problem() == expected


def test_settings_follow_a_part_whose_answer_changes(question):
    new_id = question.set_field("part:twice", "formula", "n + n").problem.removeprefix("part:")
    assert read_problem()["points"] == {new_id: 5} and read_problem()["ask"][0] == new_id


def test_part_added_in_exam_does_not_override_a_part_of_the_question(question):
    edit = EditRequest("add-part", "./q.toml", ["number"])
    question.service.editor.apply_edit(Path("exam.toml").resolve(), "tab", edit)
    assert "answer_1" not in read_problem()["parts"] and len(read_problem()["parts"]) == 3


def test_read_only_exam_prevents_the_edit(question, monkeypatch):
    monkeypatch.setattr("os.access", lambda path, _: Path(path).name != "other.toml")
    with pytest.raises(ProbgenError, match=r"other\.toml.*read-only"):
        question.apply_edit("remove", "part:answer_2")
    assert question.text == QUESTION and Path("exam.toml").read_text() == EXAM
