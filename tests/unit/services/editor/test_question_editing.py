"""Tests of editing, previewing and checking a problem file through the editor service."""

import shutil
import tomllib
from pathlib import Path

import pytest
from support.helpers import write_file
from support.question_file import QuestionFile

from probgen.errors import ErrorCode, ProbgenError
from probgen.inputs.exam.loader import parse_exam
from probgen.inputs.toml_file import read_toml
from probgen.services.building.exam_metadata import generate_sample_problems
from probgen.services.check import run_check
from probgen.services.editor.edit_session import EditConflictError, RejectedValueError
from probgen.services.editor.questions.number_lists import parse_number_list
from probgen.services.editor.service import EditorService

EXAMPLES_DIRECTORY = Path(__file__).parents[4] / "examples" / "own"
HAND_WRITTEN = """# For week 3
title = "Sampling"
text = "Of {{N}} people, {{n}} are asked."
symbols = { n = "k" }

[givens]
N = { range = [500, 900] }  # the population
n = { range = [20, 40] }

[formulas.share]  # a fraction
formula = "n / N"
places = 3
also = ["1 - (N - n) / N"]

[[part]]
id = "share"
prompt = "What share is asked?"
"""


def test_edit_keeps_comments_and_unshown_keys():
    question = QuestionFile(HAND_WRITTEN)
    question.set_field("givens:N", "high", "950")
    question.set_field("formulas:share", "places", "4")
    assert question.text == HAND_WRITTEN.replace("900", "950").replace("places = 3", "places = 4")


def test_rename_updates_references_without_capturing_a_prefix():
    question, row_id = QuestionFile(HAND_WRITTEN), "givens:n"
    with pytest.raises(RejectedValueError, match="is in use"):
        question.set_field(row_id, "name", "N", group_id="typing")
    for name in ("Nu", "Num"):
        row_id = question.set_field(row_id, "name", name, group_id="typing").problem
    question.set_field("formulas:share", "name", "f")
    table = tomllib.loads(question.text)
    assert list(table["givens"]) == ["N", "Num"] and table["symbols"] == {"Num": "k"}
    assert table["text"] == "Of {{N}} people, {{Num}} are asked."
    assert table["formulas"]["f"]["also"] == ["1 - (N - Num) / N"]
    assert table["part"][0]["id"] == "f" and "[formulas.f]  # a fraction" in question.text
    question.apply_edit("undo")
    question.apply_edit("undo")
    assert question.text == HAND_WRITTEN


@pytest.mark.parametrize(
    ("row_id", "key", "value", "expected_error"),
    [
        ("givens:n", "low", "-", '"-" is not a number'),
        ("formulas:share", "formula", "n /", "cannot be read"),
        ("formulas:share", "places", "two", "whole number"),
        ("part:share", "prompt", "Of {{total}}?", 'Nothing is named "total"'),
        (None, "conditions", ["n >"], "cannot be read"),
    ],
)
def test_invalid_value_survives_restart_with_error_at_field(row_id, key, value, expected_error):
    QuestionFile(HAND_WRITTEN).set_field(row_id, key, value)
    field = QuestionFile(Path("q.toml").read_text()).get_field(row_id, key)
    assert field.value == value and expected_error in field.error


def test_edit_from_stale_tab_is_refused():
    question = QuestionFile(HAND_WRITTEN)
    question.set_field(None, "title", "First tab")
    with pytest.raises(EditConflictError):
        question.set_field(None, "title", "Second tab", previous_value="Sampling")


def test_engine_error_is_located_at_its_row():
    question = QuestionFile(HAND_WRITTEN)
    question.set_field("givens:N", "low", "950")
    error = question.get_preview_error()
    assert (error.problem, error.message) == ("givens:N", "Range must run from low to high.")


@pytest.mark.parametrize("kind", ["number", "choice", "multiple", "short", "matching", "written"])
def test_blank_part_is_previewed_and_fails_check(kind):
    question = QuestionFile(HAND_WRITTEN)
    question.apply_edit("add", None, [kind])
    assert question.get_preview_error() is None
    summary = question.service.check_question(question.name)
    assert not summary.passed and summary.failures == ["Part b › Question: Type the question."]
    assert [path.name for path in Path().glob("*.toml")] == [question.name]


def test_check_names_parts_by_letter():
    question = QuestionFile(HAND_WRITTEN)
    row_id = question.apply_edit("add", None, ["number"]).problem
    question.set_field(row_id, "prompt", "How many are not asked?")
    question.set_field(row_id, "formula", "N - n")
    question.set_field(row_id, "mistakes", {"N / (n - n)": "divided by zero"})
    summary = question.service.check_question(question.name)
    assert [label for label, _ in summary.answers] == ["Part a", "Part b"]
    assert not summary.passed and "answer_" not in str(summary)


def test_example_files_open_without_errors():
    shutil.copytree(EXAMPLES_DIRECTORY, ".", dirs_exist_ok=True)
    service = EditorService(Path())
    names = [choice.value for choice in service.search_gallery("")["files"]]
    assert "poisson.toml" in names and "exam.toml" not in names and "concepts.toml" not in names
    for name in names:
        fields = service.build_editor_state(name, "tab", None).question.iter_fields()
        assert [field for _, field in fields if field.error or field.requirement] == [], name


def test_inline_parts_can_be_edited():
    question = QuestionFile('title = "T"\npart = [{ id = "a", prompt = "Why?", answer = "So." }]\n')
    question.set_field("part:a", "prompt", "How?")
    assert tomllib.loads(question.text)["part"] == [{"id": "a", "prompt": "How?", "answer": "So."}]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1, 2.5, 3,", [1, 2.5, 3]),
        ("1,2,3", [1, 2, 3]),
        ("0,5; 0,9", [0.5, 0.9]),
        ("4\t5 6", [4, 5, 6]),
        ("118, 102, 105\n110, 120", [118, 102, 105, 110, 120]),
        ("98 102 105", [98, 102, 105]),
        ("1 2, 3 -4; 5", [1, 2, 3, -4, 5]),
        ("1.5,2.5\n100,200,300", [1.5, 2.5, 100, 200, 300]),
        ("10 %, 25%", [0.1, 0.25]),
        ("0, 5%, 10%", [0, 0.05, 0.1]),
        ("1.200; 1.350", [1.2, 1.35]),
        ("n + 1, n - 1", ["n + 1", "n - 1"]),
        ("1, max(a, b)", [1, "max(a, b)"]),
    ],
)
def test_parse_number_list_accepts_usual_separators(text, expected):
    assert parse_number_list(text) == expected


def test_unsatisfiable_condition_is_shown_at_its_field_and_in_exam_without_file_name():
    question = QuestionFile(HAND_WRITTEN)
    question.set_field(None, "conditions", ["n > N"])
    error = question.get_preview_error()
    assert error.keys == ("conditions",) and "n > N" in error.message
    write_file("exam.toml", 'seed = "s"\n[[problem]]\ntype = "q.toml"\n')
    exam_error = question.service.render_preview("exam.toml", 0, ["sheet"]).error
    assert exam_error.message == error.message and ".toml" not in error.message


@pytest.mark.parametrize(
    "text",
    ["1,200", "1,5", "1,200, 1,300", "1,2, 3", "1,200; 5", "1 000", "98 102 105, 110", "1,200.5"],
)
def test_ambiguous_list_is_kept_as_typed_and_cannot_be_drawn(text):
    question = QuestionFile(HAND_WRITTEN)
    question.set_field("givens:n", "kind", "choose")
    question.set_field("givens:n", "choose", text)
    field = question.get_field("givens:n", "choose")
    assert field.value == text and "one number or several" in field.error
    assert question.get_preview_error().keys == ("choose",)


def test_range_in_a_list_is_rejected():
    question = QuestionFile(HAND_WRITTEN)
    question.set_field("givens:n", "kind", "choose")
    question.set_field("givens:n", "choose", "5, 10-15")
    assert "From a range" in question.get_field("givens:n", "choose").error
    assert not question.service.check_question(question.name).passed


def test_percentage_has_a_notice_and_its_misprint_has_a_warning():
    question = QuestionFile(HAND_WRITTEN)
    question.set_field("givens:n", "kind", "choose")
    notice = question.set_field("givens:n", "choose", "10%, 25%").notice
    assert notice == "10% is stored as 0.1. Write {{n|percent}} to print it as 10%."
    assert question.get_field("givens:n", "choose").hint == "Read as 2 numbers: 0.1, 0.25."
    question.set_field(None, "text", "Of {{N}} people, {{n}}% are asked.")
    assert "{{n|percent}}" in question.get_field(None, "text").warning
    write_file("exam.toml", 'seed = "s"\n[[problem]]\ntype = "q.toml"\n')
    notes = question.service.render_preview("exam.toml", 0, ["sheet"]).preview.notes
    assert any("{{n|percent}}" in note for note in notes)
    question.set_field("formulas:share", "formula", "n / 100")
    assert not question.get_field(None, "text").warning


def test_messages_use_the_terms_of_the_form():
    question = QuestionFile(HAND_WRITTEN)
    question.set_field(None, "conditions", ["n > N"])
    assert "given" not in question.get_preview_error().message
    question.apply_edit("add", None, ["words"], "city")
    question.set_field("words:city", "choose", ["Leeds", "York"])
    question.set_field("formulas:share", "formula", "n / city")
    question.set_field(None, "conditions", ["city > 1"])
    question.set_field("formulas:share", "formula", "n / N")
    message = question.get_preview_error().message
    assert message.startswith("“city” is a word") and "[" not in message


def test_commas_in_a_single_line_have_a_warning():
    question = QuestionFile(HAND_WRITTEN)
    question.apply_edit("add", None, ["words"], "city")
    question.set_field("words:city", "choose", ["Leeds, York"])
    assert "its own line" in question.get_field("words:city", "choose").warning
    row_id = question.apply_edit("add", None, ["short"]).problem
    for line, has_warning in (("binomial, Bin", True), ("Bin(n, p)", False), ("1,200", False)):
        question.set_field(row_id, "accept", [line])
        assert bool(question.get_field(row_id, "accept").warning) == has_warning


def test_unfinished_pair_is_named_by_row():
    question = QuestionFile(HAND_WRITTEN)
    row_id = question.apply_edit("add", None, ["matching"]).problem
    question.set_field(row_id, "pairs", [["a", "b"], ["c", "d"], ["e", ""]])
    assert "row 3" in question.get_field(row_id, "pairs").requirement


def test_new_formula_has_a_symbol_that_follows_its_name_until_it_is_edited():
    question = QuestionFile(HAND_WRITTEN)
    row_id = question.apply_edit("add", None, ["formulas"]).problem
    for name, expected in (("se", "se"), ("t0", "t_0"), ("a_b_c", r"\text{a b c}")):
        row_id = question.set_field(row_id, "name", name).problem
        field = question.get_field(row_id, "symbol")
        assert (field.value, field.error) == (expected, "")
    question.set_field(row_id, "symbol", "z")
    row_id = question.set_field(row_id, "name", "score").problem
    assert question.get_field(row_id, "symbol").value == "z"


@pytest.mark.parametrize(
    "text",
    ["1.200; 1.350,5", "1.200 1.350,5", "1.200; 980,5", "1,2,3; 4", "10, 20, 30%", "10% 20 30"],
)
def test_parse_number_list_rejects_mixed_notation(text):
    with pytest.raises(ProbgenError) as raised:
        parse_number_list(text)
    assert raised.value.code == ErrorCode.AMBIGUOUS_INPUT


STANDARD_ERROR_PROBLEM = """title = "Error"
text = "The mean is {{mu}}."
givens = { mu = { range = [10, 90] } }
formulas = { se = "mu/2" }

[[part]]
id = "se"
prompt = "Find it."
"""


@pytest.mark.parametrize("initial_line", ["", 'formula = "se"\n'])
@pytest.mark.parametrize("group_id", ["", "typing"])
@pytest.mark.parametrize("answers", [["se"], ["mu/3"], ["mu/3", "s", "se"], ["", "se", "se*2"]])
def test_retyped_answer_never_redefines_a_formula(initial_line, group_id, answers):
    question, row_id = QuestionFile(STANDARD_ERROR_PROBLEM + initial_line), "part:se"
    for answer in answers:
        row_id = question.set_field(row_id, "formula", answer, group_id=group_id).problem
        (part,) = tomllib.loads(question.text)["part"]
        expected = (True, None) if answer == "se" else (False, answer)
        assert (part["id"] == "se", part.get("formula")) == expected


MISPRINTED_PROBLEM = """title = "Defects"
text = "{{rate}}% of {{size}} bulbs fail, so {{rate}}% or {{rate|percent}}% are lost."
givens = { rate = { choose = [0.1, 0.2] }, size = { range = [10, 90] } }
words = { city = ["Leeds, York, Hull"] }

[[part]]
id = "answer_1"
prompt = "How many fail?"
formula = "size * rate"

[[part]]
id = "answer_2"
prompt = "How many work?"
formula = "size * (1 - rate)"
"""


def test_each_warning_is_noted_once_in_each_interface():
    question = QuestionFile(MISPRINTED_PROBLEM)
    path = write_file("exam.toml", 'title = "Quiz"\nseed = "s"\n[[problem]]\ntype = "q.toml"\n')
    _, notes = run_check(Path(path), 2, 1, None)
    cli_text = "\n".join(map(str, notes))
    page_text = "\n".join(
        map(question.service.create_formatter("exam.toml").format_sentence, notes)
    )
    preview_notes = question.service.render_preview(question.name, 0, ["key"]).preview.notes
    for text in (cli_text, page_text, "\n".join(preview_notes)):
        for expected in ("{{rate}}% prints", "its own % sign", "counts as one item", "uses city"):
            assert text.count(expected) == 1
    assert "nothing in q.toml" in cli_text and "its own quotes" in cli_text
    assert "q.toml" not in page_text and "its own line" in page_text


def test_rejected_list_has_no_percentage_notice():
    question = QuestionFile(MISPRINTED_PROBLEM)
    assert not question.set_field("givens:rate", "choose", "10, 20, 30%").notice
    assert "Put % after every number" in question.get_preview_error().message


def test_errors_name_conditions_and_suggest_no_part_label():
    question = QuestionFile(MISPRINTED_PROBLEM)
    question.set_field(None, "conditions", ["size > 100"])
    assert "met this condition" in question.get_preview_error().message
    question.set_field(None, "conditions", None)
    question.set_field("part:answer_2", "formula", "unknown * 2")
    write_file("exam.toml", 'title = "Quiz"\nseed = "s"\n[[problem]]\ntype = "q.toml"\n')
    with pytest.raises(ProbgenError, match="answer_1") as raised:
        generate_sample_problems(parse_exam(*read_toml(Path("exam.toml"))))
    message = question.service.create_formatter("exam.toml").format_sentence(raised.value)
    assert message.endswith("Choose from: rate, size.")
