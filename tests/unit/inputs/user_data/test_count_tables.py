"""Tests of `solve` on tables that hold summary statistics, sample sizes or totals."""

import json
import re
import shlex

import numpy as np
import pytest
from scipy import stats
from support.helpers import build_versions, capture_cli_error, write_data_csv, write_exam

import probgen
from probgen.cli import main

LAYOUTS = [None, "line", "sample", "pairs", "groups", "categories", "table"]
TWO_GROUPS = [[30, 50], [18, 57]]
THREE_GROUPS = [*TWO_GROUPS, [22, 38]]


def solve_rows(text, layout=None, **options):
    return probgen.solve(write_data_csv(text), layout=layout, pdf=False, **options)


def get_approx_values(result, *names):
    return pytest.approx([float(result.values[name].value) for name in names])


def compute_chi_square(counts):
    return stats.chi2_contingency(counts, correction=False).statistic


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(
    "text",
    [
        "Group,n,Mean,SD|A,20,72,8|B,25,65,9",
        "Group,Mean,n|A,30,40|B,18,45",
        "Group,Mean|A,30|B,18",
        "Group,Mean score,Sample size|A,30,40|B,18,45|C,25,41",
        "Group,Median,IQR|A,30,5|B,18,4|C,20,3",
        "Group,M,SD|A,30,5|B,18,4",
        "Mean,SD,n|72,8,20",
        ",A,B|n,20,25|Mean,72,65|SD,8,9",
        "Statistic,Value|Mean,72|SD,8|n,20",
    ],
)
def test_solve_rejects_summary_statistics_in_every_layout(text, layout):
    with pytest.raises(probgen.ProbgenError, match="summary statistics"):
        solve_rows(text, layout)


def test_build_refuses_summary_statistics(capsys):
    write_data_csv("Group,Mean,SD,n|A,30,5,20|B,18,4,25")
    exam = write_exam({"type": "two-proportions", "data": "data.csv"})
    assert "summary statistics" in capture_cli_error(capsys, "build", exam)


def test_solve_does_not_weight_means_by_sample_sizes():
    text = "Group,Mean,n|A,10,40|B,20,45|C,30,41"
    assert get_approx_values(solve_rows(text, x="Mean"), "n", "sd") == [3, stats.tstd([10, 20, 30])]
    with pytest.raises(probgen.ProbgenError, match="summary statistics"):
        solve_rows(text, "sample", x="Mean", frequency="n")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Group,Percent cured,n|A,30,80|B,18,75", "number of successes"),
        ("Group,Cure rate,Patients|A,30,80|B,18,75", '"Cure rate" names a measure'),
        ("Group,Arm (cm),Leg (cm)|A,70,85|B,60,75", "names a measure"),
        (",Drug,Placebo|Cured,30,18|n,80,75|Percent,38,24", '"Percent" in row 4 names a measure'),
        ("Group,Cured|A,30/80|B,18/75", 'second column, headed "n"'),
        ("Group,Yes,No,n|A,30,50,70|B,18,57,75", "greater than its sample size"),
        (",Drug,Placebo|Cured,30,18|Total,20,75", "greater than its sample size"),
        ("Surgery,Days|Total,5|Total,7|Total,9|Partial,3|Partial,4", "rename the group"),
        ("Cured,n|30,80|18,75|48,155", "row 4: its counts are the sums"),
        ("Brand|Crest|Total|Crest|Aim|Total|Aim", "rename its category"),
    ],
)
def test_solve_reports_cause_of_invalid_count_table(text, expected):
    with pytest.raises(probgen.ProbgenError, match=expected):
        solve_rows(text)


def test_solve_rejects_table_whose_categories_occur_once():
    with pytest.raises(probgen.ProbgenError, match="each category occurs once"):
        solve_rows("Group,Cured|A,30/80|B,18/75", "table")


@pytest.mark.parametrize("headings", ["SD,D,A,SA", "NE,NW,SE,SW", "Q1,Q2,Q3,Q4", "S,M,L,XL"])
def test_solve_reads_homonyms_of_statistics_as_categories(headings):
    result = solve_rows(f"Sex,{headings}|M,3,5,8,9|F,6,7,3,2")
    assert get_approx_values(result, "chi2") == [compute_chi_square([[3, 5, 8, 9], [6, 7, 3, 2]])]


@pytest.mark.parametrize(
    "text",
    [
        ",Drug,Placebo|Cured,30,18|Total,80,75",
        ",Drug,Placebo|Cured,30,18|Sample size,80,75",
        ",Drug,Placebo|n,80,75|Cured,30,18",
        ",Drug,Placebo,Total|Cured,30,18,48|Total,80,75,155",
        ",Drug,Placebo|Cured,30,18|Not cured,50,57|n,80,75",
        "Arm,Outcome,Count|Drug,Cured,30|Drug,Total,80|Placebo,Cured,18|Placebo,Total,75",
        "Outcome,Arm,Count|Cured,Drug,30|n,Drug,80|Cured,Placebo,18|n,Placebo,75",
    ],
)
def test_solve_computes_proportions_from_sample_size_row(text):
    result = solve_rows(text)
    assert get_approx_values(result, "p_hat1", "p_hat2", "chi2") == [
        30 / 80,
        18 / 75,
        compute_chi_square(TWO_GROUPS),
    ]


def test_build_sets_givens_from_sample_size_row():
    write_data_csv(",Drug,Placebo|Cured,30,18|n,80,75")
    (version,) = build_versions({"type": "two-proportions", "data": "data.csv"})
    givens = version["problems"][0]["givens"]
    assert [givens[name] for name in ("count1", "n1", "count2", "n2")] == ["30", "80", "18", "75"]


def test_solve_reads_total_of_single_category_as_sample_size():
    result = solve_rows("Outcome,Count|Cured,30|Total,80")
    assert get_approx_values(result, "n", "p_hat") == [80, stats.binomtest(30, 80).statistic]


@pytest.mark.parametrize(
    "template",
    [
        "Hue,Count|red,10|blue,38|Total,{}",
        "Hue,Count|red,10|blue,38|n,{}",
        "Pets,Frequency|0,10|1,30|2,8|Total,{}",
        "Group,Yes,No|A,30,50|B,18,57|Total,{},107",
        "Group,Cured,n|A,30,80|B,18,75|Total,{},155",
        "Bus,Seat,Count|e,a,21|e,b,27|e,Total,{}|l,a,8|l,b,19|l,Total,27|Total,,75",
    ],
)
def test_solve_excludes_correct_total_and_rejects_incorrect_total(template):
    assert solve_rows(template.format(48)).left_out
    with pytest.raises(probgen.ProbgenError, match="the total 50 is not the sum"):
        solve_rows(template.format(50))


def test_solve_excludes_mean_row_of_frequency_table():
    assert solve_rows("Pets,Frequency|0,10|1,30|2,8|Mean,0.96").left_out == (5,)


def test_solve_warns_about_incorrect_measurement_total():
    note = 'The total of "Mass" in row 5 is not the sum of the other rows. Check the values.'
    assert note in solve_rows("Age,Mass|1,3|2,5|4,9|Total,99").notes
    assert note not in solve_rows("Age,Mass|1,3|2,5|4,9|Total,17").notes


@pytest.mark.parametrize(
    ("text", "counts"),
    [
        ("Group,Yes,Number surveyed|A,30,80|B,18,75|C,22,60", THREE_GROUPS),
        ("Player,Hits,At bats|A,30,80|B,18,75|C,22,60", THREE_GROUPS),
        ("Dose,Died,n|1,3,20|2,8,20|3,14,20", [[3, 17], [8, 12], [14, 6]]),
        ("Cured,n|30,80|18,75|22,60", THREE_GROUPS),
        ("Group,Cured,Not cured|A,30,50|B,18,57|C,22,38", THREE_GROUPS),
        ("Year,Passed,Total|2022,30,80|2023,18,75", TWO_GROUPS),
        ("Grade,Pass,Fail|9,30,50|10,18,57", TWO_GROUPS),
        ("Yes,No|30,50|18,57", TWO_GROUPS),
        ("30,50|18,57", TWO_GROUPS),
        ("Group,Yes,No,Rate|A,30,50,38|B,18,57,24", TWO_GROUPS),
        (",Drug,Placebo|Cured,30,18|Not cured,50,57|Total,80,75", TWO_GROUPS),
    ],
)
def test_solve_runs_chi_square_test_with_first_suggested_options(text, counts, capsys):
    path = write_data_csv(text)
    message = capture_cli_error(capsys, "solve", path, "--json")
    arguments = shlex.split(re.search(r'use ((--\w+ ("[^"]+"|\w+) ?)+)', message)[1])
    assert main(["solve", str(path), "--json", *arguments]) == 0
    values = json.loads(capsys.readouterr().out)["values"]
    assert float(values["chi2"]["value"]) == pytest.approx(compute_chi_square(counts))


def test_solve_does_not_weight_regression_by_sample_sizes():
    text = "Dose,Died,n|1,3,20|2,8,20|3,14,20|4,18,20"
    expected = stats.linregress([1, 2, 3, 4], [3, 8, 14, 18])
    result = solve_rows(text, x="Dose", y="Died")
    assert get_approx_values(result, "n", "p") == [4, expected.pvalue]
    with pytest.raises(probgen.ProbgenError, match="successes and sample sizes"):
        solve_rows(text, "line", frequency="n")


@pytest.mark.parametrize("counts", [[12, 8, 5, 2], [2, 5, 8, 12]])
@pytest.mark.parametrize("values", [[0, 1, 2, 3], [0, 1, 2, 5]])
def test_solve_infers_frequency_table_from_heading(values, counts):
    rows = "|".join(f"{value},{count}" for value, count in zip(values, counts, strict=True))
    sample = np.repeat(values, counts)
    result = solve_rows(f"Pets,Frequency|{rows}")
    assert get_approx_values(result, "n", "mean", "sd") == [27, sample.mean(), stats.tstd(sample)]
