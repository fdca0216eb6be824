"""Tests of error messages on the web page, and of their mapping to form fields."""

from pathlib import Path

import pytest
from support.helpers import write_file

from probgen.errors import (
    ErrorLocation,
    Message,
    OptionName,
    PartId,
    PerInterfaceMessage,
    ProbgenError,
)
from probgen.inputs.exam.content_library import get_display_name
from probgen.services.editor.field_errors import FieldError, WebMessageFormatter, build_field_error
from probgen.services.editor.service import EditorService
from probgen.services.editor.toml_document import read_toml_document
from probgen.web.app import create_app

EXAM_TEMPLATE = """seed = "s"
{settings}
[[problem]]
type = "anova-table"

[[problem]]
type = "least-squares"
{options}
"""


def get_preview_error(options="", settings=""):
    write_file("data.csv", "hours,score\n1,2\n2,5\n3,4\n4,9\n5,8\n6,13\n")
    write_file("exam.toml", EXAM_TEMPLATE.format(settings=settings, options=options))
    return EditorService(Path()).render_preview("exam.toml", 0, ["sheet"]).error


def test_preview_error_quotes_missing_column_name_verbatim():
    error = get_preview_error('data = "data.csv"\nx = "hours"\ny = "r_squared"')
    assert '"r_squared"' in error.message
    assert get_display_name("r_squared", "parts") not in error.message
    assert (error.problem, error.keys) == ("least_squares", ("data",))


@pytest.mark.parametrize(
    ("options", "keys", "expected_start"),
    [
        ("n = -1", ("n",), "This must be a whole number"),
        ("at = 1e10", ("at",), "This must be a number from -1000000000 to 1000000000"),
        ('data = "absent.csv"', ("data",), "absent.csv: there is no such file"),
        ('data = "data.csv"\nopening = "{{absent}}"', ("opening",), "There is no placeholder"),
        ('[problem.parts.extra]\nprompt = "Why?"', ("parts", "extra"), "It has no answer"),
        *(
            (f"[problem.parts.{part}]\n{values}", ("parts", part, key), "")
            for part, key, values in [
                ("slope", "prompt", 'prompt = "Find {{intercpt}}."'),
                ("extra", "prompt", 'prompt = "Find {{intercpt}}."\nformula = "3 * slope"'),
                ("extra", "formula", 'prompt = "Find it."\nformula = "3 * slop"'),
                ("extra", "formula", 'prompt = "Find it."\nformula = "3 *"'),
            ]
        ),
        ("formula_sheet = true", ("formula_sheet",), "“"),
        (
            '[problem.parts.extra]\noptions = ["Yes", "No"]',
            ("parts", "extra", "options"),
            'Each item of “Options” must be a table, such as { text = "…", right = true }.',
        ),
    ],
)
def test_preview_attaches_error_to_problem_field(options, keys, expected_start):
    error = get_preview_error(options)
    assert (error.problem, error.keys) == ("least_squares", keys)
    assert error.message.startswith(expected_start)


@pytest.mark.parametrize("key", ["roster", "notation", "scenarios"])
def test_preview_attaches_error_to_exam_setting(key):
    error = get_preview_error(settings=f'{key} = "absent.csv"')
    assert (error.problem, error.keys) == (None, (key,))


def test_format_sentence_uses_labels_only_for_part_ids_and_option_names():
    message = Message(
        '{column} is not "{part}". {advice}',
        column="r_squared",
        part=PartId("r_squared"),
        advice=PerInterfaceMessage(
            "Set {option} = true.", "Tick {option}.", option=OptionName("stand_in")
        ),
    )
    assert WebMessageFormatter(Path.cwd()).format_sentence(message) == (
        f"r_squared is not “{get_display_name('r_squared', 'parts')}”. "
        f"Tick “{get_display_name('stand_in', 'options')}”."
    )


def test_build_field_error_replaces_current_part_id_with_this_part():
    write_file("exam.toml", EXAM_TEMPLATE.format(settings="", options=""))
    path = Path("exam.toml").resolve()
    error = ProbgenError('the part "{part}" is wrong.', part=PartId("slope")).copy_with_locations(
        ErrorLocation(path, line=6, problem="least-squares"), ErrorLocation(part="slope")
    )
    assert build_field_error(error, read_toml_document(path)) == FieldError(
        "This part is wrong.", "least_squares", ("parts", "slope")
    )


def test_grade_route_reports_rejected_file_with_web_specific_advice():
    write_file("exam.toml", EXAM_TEMPLATE.format(settings="versions = 2", options=""))
    write_file("answers.csv", "id,1a\nA,1\n")
    write_file("other.csv", "id,name,1a,1b,total\nA,,1,1,2\nB,,1,0,1\n")
    client = create_app(Path(), "token").test_client()

    def run_job(name, **body):
        url = f"/token/{name}?file=exam.toml"
        return client.post(url, base_url="http://127.0.0.1:5000", json=body).json

    run_job("build", formats=["html"])
    (note,) = run_job("grade", responses=["answers.csv", "other.csv"])
    assert note.startswith("Set aside: other.csv: it holds marks")
    assert note.endswith("copy them into a fresh download of Marks.")
