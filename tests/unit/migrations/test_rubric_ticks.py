"""Tests of rubrics in gradebooks of schema version 1."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from support.grading import grade_responses, read_totals
from support.helpers import REPOSITORY_DIRECTORY, read_pdf_text, strip_whitespace
from support.rubrics import PartDriver

from probgen.grading.gradebook import SCHEMA_VERSION
from probgen.services.grading_session import GradingSession


def copy_fixture(name):
    shutil.copytree(REPOSITORY_DIRECTORY / "tests/records" / name, ".", dirs_exist_ok=True)


def execute_sql(statement):
    with closing(sqlite3.connect("out-marks/markbook.sqlite")) as connection, connection:
        return connection.execute(statement).fetchall()


@pytest.mark.parametrize("name", ["markbook-1", "markbook-scans"])
def test_upgrade_keeps_totals_and_stored_decisions(name):
    copy_fixture(name)
    expected_totals = read_totals()
    expected_rows = execute_sql("SELECT * FROM rulings")
    assert execute_sql("PRAGMA user_version") == [(1,)]
    session = GradingSession(Path("out"))
    # One row of markbook-1 has no code and was entered after a rebuild, so its paper is asked for.
    if (result := grade_responses()).needs_paper:
        grade_responses(build=result.papers[1].code)
    assert {row.id: row.total for row in session.get_grade_table().rows} == expected_totals
    row = session.get_overview().parts[0]
    PartDriver(row.problem, row.part, session).add_item("No working", -0.5)
    assert execute_sql("PRAGMA user_version") == [(SCHEMA_VERSION,)]
    assert execute_sql("SELECT * FROM rulings") == expected_rows


def test_stored_tick_keeps_its_points_until_its_item_is_reweighted():
    copy_fixture("markbook-scans")
    # The stored points differ from the item's share if the key was corrected after grading.
    execute_sql(
        "UPDATE rulings SET ruling = CAST(json_set(CAST(ruling AS TEXT), '$.mark', '0.9') AS BLOB) "
        "WHERE json_extract(CAST(ruling AS TEXT), '$.ticks') IS NOT NULL"
    )
    part = PartDriver("least-squares", "slope_meaning")
    part.apply_change("edit_item", item_id="key1", text="Gives #the *rate*, $b={{slope}}$")
    part.apply_change("edit_item", item_id="key2", text="Says on average", points=0.25)
    grade = part.list_grades()[0]
    assert (grade.points, grade.rubric_item_ids) == (0.9, ("key1",))
    part.apply_change("edit_item", item_id="key1", points=1.5)
    assert part.list_points()[0] == 1.5
    grade_responses()
    returned_text = read_pdf_text("out-marks/returned/0071.pdf")
    assert strip_whitespace("Met (+1.5): Gives #the rate") in returned_text
    assert strip_whitespace("Missed: Says on average.") in returned_text
