"""Tests of the descriptive problem types: published values, user data, series and mistakes."""

import pytest
from support import invariants
from support.helpers import (
    build_versions,
    extract_text,
    find_nodes,
    generate_instances,
    get_correct_option,
    get_parts_by_id,
    read_record_json,
    write_exam,
    write_file,
)

import probgen
from probgen.engine.content import charts
from probgen.errors import ProbgenError
from probgen.model.document import Patch, Stroke

# NIST/SEMATECH e-Handbook of Statistical Methods, 7.2.6.2: the resistivities of twelve wafers.
WAFERS = [95.1772, 95.1567, 95.1937, 95.1959, 95.1442, 95.0610]
WAFERS += [95.1591, 95.1195, 95.1065, 95.0925, 95.1990, 95.1682]
# R's data set `women`: its weights, in pounds.
WEIGHTS = [115, 117, 120, 123, 126, 129, 132, 135, 139, 142, 146, 150, 154, 159, 164]
# R's data set `UCBAdmissions`, summed over departments.
BERKELEY = {"Admitted,Male": 1198, "Rejected,Male": 1493}
BERKELEY |= {"Admitted,Female": 557, "Rejected,Female": 1278}
# R's data set `sleep`: extra hours under each of two drugs.
SLEEP = {
    "One": [0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0],
    "Two": [1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4],
}


def create_data_problem(type_id, rows, heading="Weight (pounds)", **options):
    write_file("own.csv", "\n".join([heading, *map(str, rows)]))
    return {"type": type_id, "data": "own.csv", **options}


def generate_checked_instances(problem, versions=1):
    instances = generate_instances(problem, versions)
    for version in instances:
        invariants.assert_all_invariants(version, is_generated="data" not in problem)
    return instances


def get_float_values(problem, *names):
    return [float(problem["values"][name]["value"]) for name in names]


def get_part_ids_and_points(problem):
    return tuple((part["id"], part["points"]) for part in problem["parts"])


def test_summary_statistics_match_r_for_women_weights():
    [problem] = generate_checked_instances(
        create_data_problem("summary-statistics", WEIGHTS, quartiles="excel")
    )
    actual = get_float_values(problem, "q1", "median", "mean", "q3", "sd")
    assert actual == pytest.approx([124.5, 135, 136.7333, 148, 15.49869], abs=1e-4)
    assert "mode" not in get_parts_by_id(problem)


@pytest.mark.parametrize(
    ("rule", "quartiles"),
    [("ti-84", [2.5, 7.5]), ("tukey", [3, 7]), ("excel", [3, 7]), ("minitab", [2.5, 7.5])],
)
def test_quartiles_of_one_to_nine_match_each_rule(rule, quartiles):
    [problem] = generate_checked_instances(
        create_data_problem("summary-statistics", [4, 9, 1, 7, 2, 8, 5, 3, 6], quartiles=rule)
    )
    assert get_float_values(problem, "q1", "q3") == quartiles


@pytest.mark.parametrize("rule", ["ti-84", "tukey", "excel", "minitab"])
def test_summary_statistics_preserve_decimal_places_of_data(rule):
    [problem] = generate_checked_instances(
        create_data_problem("summary-statistics", WAFERS, "Resistivity", quartiles=rule)
    )
    assert get_parts_by_id(problem)["range"]["answer"] == "0.138"
    assert get_parts_by_id(problem)["range"]["task"]["places"] == 4


def test_summary_statistics_lists_population_variance_and_unsorted_median_mistakes():
    for problem in generate_instances({"type": "summary-statistics"}, 4):
        parts = get_parts_by_id(problem)
        assert "divided by n" in parts["variance"]["mistakes"][0]["why"]
        assert "in order" in parts["median"]["mistakes"][0]["why"]


def test_formula_sheet_omits_quantile_positions():
    exam = write_exam("summary-statistics", formula_sheet=True)
    probgen.build(exam, out="out", formats=["json"])
    appendix = extract_text(
        {key: value for key, value in read_record_json("out").items() if key != "versions"}
    )
    assert "IQR" in appendix
    assert "_{(" not in appendix


def test_two_way_table_matches_berkeley_admission_rates():
    rows = [row for row, count in BERKELEY.items() for _ in range(count)]
    [problem] = generate_checked_instances(
        create_data_problem("two-way-table", rows, "Admit,Gender", x="Admit", by="Gender")
    )
    actual = get_float_values(problem, "marginal", "conditional", "other_conditional")
    assert actual == pytest.approx([0.3878, 0.4452, 0.3035], abs=1e-4)
    assert get_correct_option(get_parts_by_id(problem)["association"]) == "Yes"


def test_two_way_table_compares_rows_with_unequal_totals():
    for problem in generate_instances({"type": "two-way-table"}, 8):
        assert problem["givens"]["row_total"] != problem["givens"]["other_total"]


@pytest.mark.parametrize("plot", ["histogram", "dotplot", "stemplot"])
def test_read_a_plot_uses_data_file_values_as_givens(plot):
    problem = create_data_problem("read-a-plot", WEIGHTS, plot=plot)
    for instance in generate_checked_instances(problem):
        assert sorted(map(float, instance["givens"]["x"])) == sorted(map(float, WEIGHTS))


def test_boxplot_hinges_of_user_data_match_r():
    rows = [f"{extra},{drug}" for drug, extras in SLEEP.items() for extra in extras]
    options = create_data_problem(
        "read-a-plot", rows, "Extra,Drug", x="Extra", by="Drug", quartiles="tukey"
    )
    [problem] = generate_checked_instances(options)
    names = "least", "lower", "middle", "upper", "most"
    assert [float(problem["givens"][f"{name}1"]) for name in names] == [-1.6, -0.2, 0.35, 2, 3.7]
    with pytest.raises(ProbgenError, match="on the grid"):
        generate_instances(options | {"ask": ["median"]})


@pytest.mark.parametrize("type_id", ["summary-statistics", "read-a-plot"])
def test_describing_type_asks_same_parts_for_every_data_file_sample(type_id):
    rows = [n * n % 37 + n // 9 for n in range(120)]
    assert (
        len(
            {
                get_part_ids_and_points(instance)
                for instance in generate_checked_instances(
                    create_data_problem(type_id, rows, sample=14), 8
                )
            }
        )
        == 1
    )


def test_summary_statistics_rejects_part_that_user_data_cannot_answer():
    with pytest.raises(ProbgenError, match="more often than any other"):
        generate_instances(create_data_problem("summary-statistics", WEIGHTS, ask=["mode"]))
    with pytest.raises(ProbgenError, match="at least 7"):
        generate_instances(
            create_data_problem("summary-statistics", [1, 2, 4, 9], ask=["outlier_effect"])
        )


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({"type": "read-a-plot", "n": 20}, {"type": "summary-statistics"}),
        ({"type": "read-a-plot", "plot": "stemplot"}, {"type": "summary-statistics"}),
        ({"type": "summary-statistics"}, {"type": "read-a-plot", "plot": "dotplot"}),
        ({"type": "summary-statistics"}, {"type": "one-mean"}),
        ({"type": "two-way-table"}, {"type": "chi-square-table"}),
        ({"type": "chi-square-table"}, {"type": "two-way-table"}),
    ],
)
def test_describing_follow_up_inherits_data_printed_by_series_root(first, second):
    versions = build_versions(first, second | {"follows": first["type"]}, versions=4)
    for series_root, follow_up in (version["problems"] for version in versions):
        shared = "x" if "x" in series_root["givens"] else "row1"
        assert series_root["givens"][shared] == follow_up["givens"][shared]
        assert [
            *find_nodes(series_root["intro"], "table"),
            *find_nodes(series_root["intro"], "listing"),
        ]
        invariants.assert_matches_oracle(series_root)
        invariants.assert_matches_oracle(follow_up)
    assert len({get_part_ids_and_points(version["problems"][1]) for version in versions}) == 1


def test_boxplots_grid_lines_do_not_cross_box():
    marks = charts.boxplots(
        [charts.BoxplotSummary("", (1, 3, 4, 7, 9))], charts.ChartScale(0, 10, 1)
    ).marks
    [box] = (mark for mark in marks if isinstance(mark, Patch))
    (left, bottom), (width, height) = box.at, box.size
    grid_lines = [mark for mark in marks if isinstance(mark, Stroke) and mark.style == "grid"]
    assert grid_lines
    for line in grid_lines:
        (x, low), (_, high) = line.points
        assert not (left <= x <= left + width and low < bottom + height / 2 < high)


def test_read_a_plot_error_suggests_another_plot_for_unplottable_data():
    with pytest.raises(ProbgenError, match="Use a histogram"):
        generate_instances(create_data_problem("read-a-plot", WAFERS, plot="dotplot"))
    with pytest.raises(ProbgenError, match="Use a dotplot"):
        generate_instances(create_data_problem("read-a-plot", [1, 2, 4], plot="stemplot"))


def test_study_design_population_answer_is_scenario_population():
    [problem] = generate_checked_instances({"type": "study-design", "scenario": "library-use"})
    assert (
        get_correct_option(get_parts_by_id(problem)["population"])
        == "All adult residents of the town"
    )


def test_stemplot_splits_stems_when_data_span_two_stems():
    lines = charts.stemplot([11, 12, 17, 20, 29], 1, "Age").lines
    assert lines[2:6] == ("1 | 1 2", "1 | 7", "2 | 0", "2 | 9")


def test_study_design_gives_four_versions_distinct_scope_answers():
    versions = generate_checked_instances({"type": "study-design", "study": "comparison"}, 4)
    assert len({get_correct_option(get_parts_by_id(version)["scope"]) for version in versions}) == 4
