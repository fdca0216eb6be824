"""Tests of the build notes on exam file keys that have no effect."""

import tomllib

import pytest
import tomlkit
from support.helpers import REPOSITORY_DIRECTORY, build_and_join_notes, read_record_json, write_file

ROSTER = "Name,Section\nBo Wu,1\nAl Ek,2\n"
CONVERSION = {"amount": "# minutes", "factor": 60}


def read_first_scenario(path):
    return next(iter(tomllib.loads((REPOSITORY_DIRECTORY / path).read_text("utf-8")).values()))


@pytest.mark.parametrize("make_up", [0, 1])
@pytest.mark.parametrize(
    "options",
    [{"count": 2}, {"count": 1, "inference": False}, {"count": 1, "scenario": "frozen-yogurt"}],
)
def test_build_does_not_report_concept_filter_as_unused(options, make_up):
    notes = build_and_join_notes("least-squares", {"type": "concepts", **options}, make_up=make_up)
    assert "no effect" not in notes


def test_make_up_build_does_not_report_task_option_as_unused():
    assert "no effect" not in build_and_join_notes(
        {"type": "probability-rules", "task": "tree"}, make_up=1
    )


def test_make_up_build_reports_unused_option():
    problem = {"type": "slope-test", "ask": ["se_slope"], "confidence": 0.9}
    assert "confidence has no effect" in build_and_join_notes(problem, make_up=1)


def test_make_up_build_does_not_report_first_form_scenario_file_as_unused():
    problem = {"type": "least-squares", "scenario": "kite-line"}
    scenarios = str(REPOSITORY_DIRECTORY / "examples/own/scenarios.toml")
    assert "no effect" not in build_and_join_notes(problem, scenarios=scenarios, make_up=1)


def test_build_reports_concept_file_as_unused_only_if_no_form_uses_it():
    pairs = [{"text": str(number), "match": f"N{number}"} for number in range(7)]
    item = {"topic": "line", "kind": "matching", "question": "Match.", "pairs": pairs}
    write_file("items.toml", tomlkit.dumps({"own": item}))
    write_file("class.csv", ROSTER)
    problem = {"type": "concepts", "topics": ["line"], "kinds": ["matching"], "count": 1}
    settings = {"concepts": "items.toml", "roster": "class.csv", "sittings": True}
    for seed in "abcdefgh":
        notes = build_and_join_notes(problem, seed=seed, **settings)
        first_ids = [
            version["problems"][0]["parts"][0]["id"]
            for version in read_record_json("out")["versions"]
        ]
        assert ("concepts has no effect" in notes) == ("own_1" not in first_ids)


@pytest.mark.parametrize("type_id", ["chi-square-fit", "chi-square-table"])
def test_build_reports_given_data_as_unused_for_chi_square_types(type_id):
    assert 'given = "data" has no effect' in build_and_join_notes(
        {"type": type_id, "given": "data"}
    )
    explicit_problems = read_record_json("out")["versions"][0]["problems"]
    assert "no effect" not in build_and_join_notes(type_id)
    assert read_record_json("out")["versions"][0]["problems"] == explicit_problems


def test_build_reports_lms_only_as_unused_unless_output_has_lms_file():
    assert "lms_only has no effect" in build_and_join_notes("one-mean", lms_only=True)
    question = {"type": "question", "parts": {"why": {"prompt": "Why?", "answer": "Because."}}}
    assert "no effect" not in build_and_join_notes(question, lms_only=True, formats=["moodle"])
    assert "no effect" not in build_and_join_notes(question, lms_only=True)


@pytest.mark.parametrize(("key", "value"), [("alternative", "less"), ("outcome", "significant")])
def test_build_warns_of_hypothesis_test_option_in_interval_task(key, value):
    problem = {"type": "one-mean", key: value}
    assert f"so {key} can only change" in build_and_join_notes(problem | {"task": "interval"})
    assert key not in build_and_join_notes(problem)


@pytest.mark.parametrize(
    ("kind", "table", "fields", "expected_note"),
    [
        (None, "y", {"convert": CONVERSION}, "y.convert has no effect"),
        (None, "y", {"counts": "stop"}, "no built-in part uses y.counts"),
        (None, "x", {"convert": CONVERSION, "counts": "stop"}, None),
        ("measured", "x", {"convert": CONVERSION}, "x.convert has no effect"),
        ("measured", "x", {"counts": "stop"}, "no built-in part uses x.counts"),
        ("measured", None, {"lurking": "age"}, "no built-in part uses lurking"),
        ("categories", None, {"direction": "positive"}, "direction does not change"),
    ],
)
def test_build_reports_unused_scenario_field(kind, table, fields, expected_note):
    path = f"probgen/content/scenarios/{kind}.toml" if kind else "examples/own/scenarios.toml"
    scenario = read_first_scenario(path) | ({"kind": kind} if kind else {})
    (scenario[table] if table else scenario).update(fields)
    write_file("own.toml", tomlkit.dumps({"own": scenario}))
    notes = build_and_join_notes("one-mean", scenarios="own.toml")
    assert expected_note in notes if expected_note else 'Scenario "own"' not in notes
