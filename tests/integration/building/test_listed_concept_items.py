"""Tests of explicitly listed concept items in alternate forms and make-up exams."""

import pytest
import tomlkit
from support.helpers import read_record_json, write_exam, write_file

import probgen

ITEM = {"topic": "line", "kind": "short", "question": "Why {{x.name}}?", "answer": "Because."}


def build_alternate_form_problems(*problems, **settings):
    """Build two alternate forms and a make-up exam, and return the last problem of each."""
    write_file("class.csv", "Name,Section\nBo Wu,1\nAl Ek,2\n")
    exam = write_exam(*problems, roster="class.csv", sittings=True, **settings)
    probgen.build(exam, out="out", formats=["json"])
    probgen.build(exam, out="make-up", formats=["json"], make_up=1, versions=1)
    versions = [*read_record_json("out")["versions"], *read_record_json("make-up")["versions"]]
    assert len(versions) == 3
    return [version["problems"][-1] for version in versions]


@pytest.mark.parametrize("question", ["Why {{x.name}}?", "Why?"])
def test_listed_item_has_same_text_in_every_form(question):
    write_file("items.toml", tomlkit.dumps({"own": ITEM | {"question": question}}))
    first, *others = build_alternate_form_problems(
        "least-squares", {"type": "concepts", "items": ["own"]}, concepts="items.toml"
    )
    for other in others:
        assert (other["intro"], other["parts"]) == (first["intro"], first["parts"])


def test_item_named_in_ask_appears_in_every_form():
    probgen.build(write_exam("concepts"), out="all", formats=["json"])
    part_id = read_record_json("all")["versions"][0]["problems"][0]["parts"][0]["id"]
    problems = build_alternate_form_problems({"type": "concepts", "ask": [part_id]})
    assert [[part["id"] for part in instance["parts"]] for instance in problems] == [[part_id]] * 3


def test_series_with_design_specific_item_has_distinct_scenario_per_form():
    write_file("items.toml", tomlkit.dumps({"own": ITEM | {"design": "experiment"}}))
    experiment_id = next(s.id for s in probgen.catalogue().scenarios if s.design == "experiment")
    problems = build_alternate_form_problems(
        {"type": "summary-line", "scenario": experiment_id},
        {"type": "concepts", "items": ["own"], "follows": True},
        concepts="items.toml",
    )
    assert len({problem["scenario"] for problem in problems}) == 3
