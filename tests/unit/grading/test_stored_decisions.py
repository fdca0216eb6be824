"""Tests of the conversion of decisions to and from the gradebook's JSON."""

import sqlite3
from contextlib import closing

import pytest
from msgspec.json import decode, encode
from support.helpers import REPOSITORY_DIRECTORY

from probgen.errors import ProbgenError
from probgen.grading.decisions import (
    AnswerCorrection,
    AttemptDecision,
    FitDecision,
    GradeDecision,
    ManualPageAssignment,
    PageDecision,
    PaperDecision,
    UnreadableGrade,
)
from probgen.grading.gradebook import open_gradebook
from probgen.grading.stored_decisions import StoredDecision, decode_decision, encode_decision
from probgen.model.grading import DecisionKeyword

TARGET = {"student": "A", "target_hash": "T"}


@pytest.mark.parametrize("fixture_name", ["markbook-1", "markbook-scans"])
def test_decision_round_trip_preserves_json_and_refs_of_release_0_1(fixture_name):
    directory = REPOSITORY_DIRECTORY / "tests/records" / fixture_name
    uri = f"{(directory / 'out-marks/markbook.sqlite').as_uri()}?immutable=1"
    with closing(sqlite3.connect(uri, uri=True)) as connection:
        bodies = [body for (body,) in connection.execute("SELECT ruling FROM rulings")]
    decisions = [decode_decision(decode(body, type=StoredDecision)) for body in bodies]
    stored = list(map(encode_decision, decisions))
    assert list(map(encode, stored)) == bodies
    assert [row.ref for row in stored] == (directory / "refs.txt").read_text().split()


@pytest.mark.parametrize(
    ("label", "json_fields", "expected"),
    [
        ("1a", '"mark":"0"', GradeDecision(**TARGET, label="1a", grade=0)),
        ("1a", '"mark":"auto"', GradeDecision(**TARGET, label="1a", grade=DecisionKeyword.UNDO)),
        (
            "1a",
            '"mark":"?","unreadable_text":"1-May"',
            GradeDecision(**TARGET, label="1a", grade=UnreadableGrade("1-May")),
        ),
        ("1a", '"reading":"1.5"', AnswerCorrection(**TARGET, label="1a", text="1.5")),
        (
            "page",
            '"mark":"Al page 2","restores":"P"',
            PageDecision(
                **TARGET,
                resolution=ManualPageAssignment("Al page 2", "Al", 2),
                restored_page_id="P",
            ),
        ),
        ("page", '"comment":"Torn."', PageDecision(**TARGET, comment="Torn.")),
        ("paper", '"mark":"by-code"', PaperDecision(**TARGET, resolution="by-code")),
        ("fit", '"mark":"yes"', FitDecision(**TARGET, resolution=DecisionKeyword.CONFIRM)),
        ("attempt", '"mark":"2"', AttemptDecision(**TARGET, resolution=2)),
    ],
)
def test_decode_and_encode_decision_match_stored_json(label, json_fields, expected):
    body = f'{{"student":"A","label":"{label}","subject":"T",{json_fields}}}'.encode()
    assert decode_decision(decode(body, type=StoredDecision)) == expected
    assert encode(encode_decision(expected)) == body


def test_open_gradebook_rejects_grade_that_is_not_a_number(tmp_path):
    with open_gradebook(tmp_path) as gradebook:
        gradebook.commit()
    body = encode(StoredDecision(**TARGET, label="1a", value="two"))
    with closing(sqlite3.connect(tmp_path / "markbook.sqlite")) as connection, connection:
        connection.execute("INSERT INTO rulings (ruling) VALUES (?)", (body,))
    with pytest.raises(ProbgenError, match="Restore it from a copy"), open_gradebook(tmp_path):
        pass
