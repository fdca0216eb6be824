"""Tests of `probgen.catalogue` and of the `list` command."""

import json

from support.helpers import capture_cli_error

import probgen
from probgen.cli import main
from probgen.topics.registry import TOPIC_BY_TYPE_ID, TOPICS


def test_catalogue_and_list_command_filter_types_by_search_terms(capsys):
    def search_catalogue(words):
        return {kind.id for kind in probgen.catalogue(words).types}

    assert search_catalogue("T test") >= {"one-mean", "paired-means", "two-means", "slope-test"}
    assert "one-proportion" not in search_catalogue("t test")
    assert search_catalogue("boxplots") == {"read-a-plot"} and search_catalogue("bayes") == {
        "probability-rules"
    }
    assert search_catalogue("probability") >= {*TOPICS["probability"].types}
    main(["list", "one-mean", "--json"])
    listed = json.loads(capsys.readouterr().out)
    assert [(kind["id"], kind["topic"]) for kind in listed["types"]] == [("one-mean", "means")]
    assert len(listed["scenarios"]) >= 6
    assert "nothing matches" in capture_cli_error(capsys, "list", "astrology")


def test_catalogue_has_at_least_six_scenarios_per_type():
    scenario_types = [kind for scenario in probgen.catalogue().scenarios for kind in scenario.types]
    assert not [
        kind
        for kind in {*TOPIC_BY_TYPE_ID} - {"choose-the-procedure"}
        if scenario_types.count(kind) < 6
    ]


def test_list_command_prints_catalogue(capsys):
    assert main(["list", "--json"]) == 0
    listed = json.loads(capsys.readouterr().out)
    assert len(listed["types"]) == 37
    assert "frozen-yogurt" in [scenario["id"] for scenario in listed["scenarios"]]
    assert main(["list"]) == 0
    assert "rational: Make s" in capsys.readouterr().out
