"""Tests that messages name problems and parts as the page does, and that blanks never print."""

import tomllib
from pathlib import Path

import pytest
from support.helpers import write_exam

import probgen
from probgen.errors import ProbgenError
from probgen.services.editor.edit_session import EditRequest
from probgen.services.editor.forms.custom_parts import NEW_PARTS
from probgen.services.editor.service import EditorService


def test_build_note_uses_problem_title_and_part_prompt():
    part = {"prompt": "What is half of four?", "answer": 2}
    path = write_exam({"type": "correlation", "title": "Warm-up", "parts": {"answer_1": part}})
    messages = probgen.build(path, formats=["json"]).messages
    notes = [EditorService(Path()).format_message(note, "exam.toml") for note in messages]
    assert any(note.startswith("“1. Warm-up”: your part “What is half of four?”") for note in notes)


def test_preview_note_uses_problem_titles():
    types = ("correlation", "summary-line")
    write_exam(*({"type": name, "scenario": "office-rent"} for name in types))
    (note,) = EditorService(Path()).render_preview("exam.toml", 0, ["sheet"]).preview.notes
    assert note.startswith("“1. Correlation” and “2. A line from summary statistics” both")
    assert "office-rent" not in note


@pytest.mark.parametrize("kind", NEW_PARTS)
def test_new_part_is_previewed_but_cannot_be_built(kind):
    service, path = EditorService(Path()), Path(write_exam("correlation")).resolve()
    service.editor.apply_edit(path, "tab", EditRequest("add", value="question"))
    if kind != "written":  # any other kind replaces the blank written part
        service.editor.apply_edit(path, "tab", EditRequest("add-part", "question", [kind]))
    (part_id,) = tomllib.loads(path.read_text())["problem"][1]["parts"]
    edit = EditRequest("set", "question", ["parts", part_id, "prompt"], "Why?", previous_value="")
    service.editor.apply_edit(path, "tab", edit)
    assert service.render_preview("exam.toml", 0, ["key"]).error is None
    with pytest.raises(ProbgenError):
        probgen.build(path, formats=["json"])
    with pytest.raises(ProbgenError, match=r"“2\. Question”: A part is not finished"):
        service.require_finished_exam("exam.toml")
