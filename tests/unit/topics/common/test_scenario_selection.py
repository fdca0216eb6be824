"""Tests of scenario selection for requested parts, and of conflicting options."""

import pytest
from support import invariants
from support.helpers import build_versions, generate_instances, get_parts_by_id, write_file

from probgen.errors import ProbgenError


@pytest.mark.parametrize("seed", ["one", "two", "three"])
@pytest.mark.parametrize(
    "root",
    [
        {"type": "least-squares"},
        {"type": "least-squares", "strength": "weak", "n": 12},
        {"type": "summary-line"},
        {"type": "data-lab", "outcome": "significant"},
    ],
)
def test_build_selects_root_scenario_that_supports_follow_up_parts(root, seed):
    part_ids = ["converted_prediction", "impossible"]
    follow_up = {"type": "use-the-line", "follows": True, "ask": part_ids}
    for version in build_versions(root, follow_up, versions=2, seed=seed):
        problem = version["problems"][1]
        assert list(get_parts_by_id(problem)) == part_ids
        invariants.assert_matches_oracle(problem)


@pytest.mark.parametrize("seed", ["one", "two", "three"])
def test_build_selects_supporting_scenario_for_problem_with_custom_id(seed):
    [problem] = generate_instances(
        {"type": "use-the-line", "id": "second", "ask": ["impossible"]}, seed=seed
    )
    assert "cannot be" in get_parts_by_id(problem)["impossible"]["answer"]


def test_impossible_part_reports_negative_prediction_for_data_file():
    write_file("own.csv", "Age,Price\n2,70\n5,61\n8,50\n11,44\n15,30\n")
    options = {"data": "own.csv", "scenario": "used-tractors", "ask": ["impossible"]}
    [problem] = generate_instances({"type": "use-the-line", **options})
    assert "cannot be negative" in get_parts_by_id(problem)["impossible"]["answer"]


def test_build_suggests_significant_outcome_for_unsatisfiable_impossible_part():
    follow_up = {"type": "use-the-line", "follows": True, "ask": ["impossible"]}
    with pytest.raises(ProbgenError, match='outcome = "significant"'):
        build_versions("data-lab", follow_up)


@pytest.mark.parametrize(
    ("problem", "setting"),
    [
        ({"type": "study-design", "scenario": "library-use"}, {"study": "comparison"}),
        ({"type": "probability-rules", "scenario": "movie-concessions"}, {"task": "tree"}),
        ({"type": "central-limit", "scenario": "flu-shots"}, {"parameter": "mean"}),
    ],
)
def test_build_rejects_option_that_contradicts_scenario(problem, setting):
    [(name, value)] = setting.items()
    with pytest.raises(ProbgenError, match=f'{name} = "{value}" needs another kind of scenario'):
        generate_instances(problem | setting)


@pytest.mark.parametrize(
    ("follow_up", "message"),
    [
        ({"type": "central-limit", "parameter": "proportion"}, "Remove parameter or follows"),
        ({"type": "read-a-plot", "plot": "boxplots"}, "boxplots need data of their own"),
    ],
)
def test_build_rejects_option_that_contradicts_series_root(follow_up, message):
    with pytest.raises(ProbgenError, match=message):
        build_versions("summary-statistics", follow_up | {"follows": True})
